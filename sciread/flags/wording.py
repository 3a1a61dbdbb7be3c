"""How far a claim's words stray from its source."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from sciread.flags.case import Case, comma_list
from sciread.records.flags import Reason
from sciread.records.outputs import Span
from sciread.text.terms import terms

# Round weights, chosen on the sets of docs/flags.md together. The share of missing words carries abstractive
# text, their number a long claim with one unfounded clause, and the other two text that is copied and spliced.
_MISSING_WEIGHT, _COUNT_WEIGHT, _REPHRASED_WEIGHT, _APART_WEIGHT, _BIAS = 2.0, 0.5, 3.0, 1.0, -6.0
# Words with which any summary reports what a paper says. A source need not have them.
_REPORTING_TERMS = frozenset(
    terms(
        "paper article work study authors propose present introduce describe show demonstrate find report "
        "provide suggest indicate reveal summarize contribution novel new approach method technique framework "
        "use utilize employ leverage based called named namely able allow enable including specifically "
        "particularly especially overall finally therefore hence follows respectively e g ie eg etc"
    )
)
_WITHIN_PHRASE = re.compile(r"[ -](?:of[ -](?:the[ -])?)?|/|")


def _terms_not_in_evidence(case: Case) -> set[str]:
    return set(case.terms).difference(
        _REPORTING_TERMS, *(case.index.terms[position] for position in case.closest)
    )


def _count_pairs_apart(case: Case) -> int:
    """How many pairs of neighbouring terms no sentence of the source has together."""
    positions_of = case.index.positions_of
    return sum(set(positions_of(one)).isdisjoint(positions_of(other)) for one, other in pairwise(case.terms))


def log_odds(case: Case) -> float:
    """The log odds that the claim is not fully supported, by its wording alone. From -6 for a copy to about 1."""
    if case.copied:
        return _BIAS
    weight, sentences = case.index.weight, [case.index.words[position] for position in case.closest]
    lacking = sum(map(weight, _terms_not_in_evidence(case)))
    missing, count = (
        lacking / sum(map(weight, set(case.terms))),
        math.log1p(lacking / case.index.weight_of_absent),
    )
    known = set().union(*map(pairwise, sentences))
    new_pairs = sum(pair not in known for pair in pairwise(case.words)) / max(1, len(case.words) - 1)
    in_order = max((LCSseq.similarity(case.words, sentence) for sentence in sentences), default=0)
    rephrased = math.sqrt((new_pairs + 1 - in_order / len(case.words)) / 2)
    apart = _count_pairs_apart(case) / max(1, len(case.terms) - 1)
    return (
        _BIAS
        + _MISSING_WEIGHT * missing
        + _COUNT_WEIGHT * count
        + _REPHRASED_WEIGHT * rephrased
        + _APART_WEIGHT * apart
    )


def explain(case: Case, named: Sequence[Reason] = ()) -> Reason | None:
    """A reason that quotes the words that the source, or else the evidence, lacks.

    Words that the `named` reasons already point at are left out. So are numbers, which have many spellings.
    """
    lacking = _terms_not_in_evidence(case)
    absent = {each for each in lacking if not case.index.positions_of(each)}
    wanted = absent if 2 * len(absent) >= len(lacking) else lacking
    runs: list[Span] = []
    for each, start, end in case.placed_terms:
        if (
            each not in wanted
            or each[0].isdigit()
            or any(reason.start < end and start < reason.end for reason in named)
        ):
            continue
        joined = runs and _WITHIN_PHRASE.fullmatch(case.text, runs[-1].end, start)
        runs.append(Span(runs.pop().start if joined else start, end))
    longest = sorted((run for run in runs if run.end - run.start > 1), key=lambda run: run.start - run.end)
    if not longest:
        return None if lacking else Reason("wording", "the source has these words, but not in this order")
    shown = comma_list([f"“{case.quoted(*run)}”" for run in sorted(longest[:3])])
    text = f"little support: the {'source' if wanted is absent else 'evidence'} lacks {shown}"
    return Reason("wording", text, *longest[0])
