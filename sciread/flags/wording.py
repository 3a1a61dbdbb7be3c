"""How far a claim's words stray from its source."""

import math
from itertools import groupby, pairwise

from rapidfuzz.distance import LCSseq

from sciread.flags.case import Case, listing
from sciread.records import Reason

# Round weights, chosen on the tuning halves of WiCE and SummEval together. The first carries abstractive
# text, and the second text that is copied and spliced. See docs/flags.md.
_MISSING, _REPHRASED, _APART, _BIAS = 2.0, 3.0, 1.0, -5.0


def _lacking(case: Case) -> set[str]:
    return set(case.terms).difference(*(case.index.terms[position] for position in case.closest))


def _apart(case: Case) -> list[int]:
    """The places of the terms that no sentence of the source has together with the next one."""
    holding = case.index.holding
    pairs = enumerate(pairwise(case.terms))
    return [place for place, (one, other) in pairs if set(holding(one)).isdisjoint(holding(other))]


def log_odds(case: Case) -> float:
    """That the claim is not fully supported, by its wording alone. From -5 for a copy to 1."""
    if case.copied:
        return _BIAS
    weight, sentences = case.index.weight, [case.index.words[position] for position in case.closest]
    missing = sum(map(weight, _lacking(case))) / sum(map(weight, set(case.terms)))
    known = set().union(*map(pairwise, sentences))
    new_pairs = sum(pair not in known for pair in pairwise(case.words)) / max(1, len(case.words) - 1)
    in_order = max((LCSseq.similarity(case.words, sentence) for sentence in sentences), default=0)
    rephrased = math.sqrt((new_pairs + 1 - in_order / len(case.words)) / 2)
    apart = len(_apart(case)) / max(1, len(case.terms) - 1)
    return _BIAS + _MISSING * missing + _REPHRASED * rephrased + _APART * apart


def explain(case: Case) -> Reason:
    """The words that the source, or else the evidence, does not have. Marks their longest run."""
    lacking = _lacking(case)
    absent = {each for each in lacking if not case.index.holding(each)}
    wanted = absent if 2 * len(absent) >= len(lacking) else lacking
    runs = [list(run) for strays, run in groupby(case.placed, lambda each: each[0] in wanted) if strays]
    if not runs:
        return Reason("wording", "the source has these words, but not in this order")
    runs.sort(key=len, reverse=True)
    shown = listing([f"“{case.quoted(run[0][1], run[-1][2])}”" for run in runs])
    text = f"little support: the {'source' if wanted is absent else 'evidence'} lacks {shown}"
    return Reason("wording", text, runs[0][0][1], runs[0][-1][2])
