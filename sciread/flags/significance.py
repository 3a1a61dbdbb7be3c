"""Findings that the evidence calls not significant, and differences that the claim denies."""

from collections.abc import Iterator

from sciread.flags.case import Case, Clause, Doubt
from sciread.records.flags import Reason
from sciread.text.display import one_line
from sciread.text.findings import Verdict, find_outcome, find_verdicts
from sciread.text.terms import placed_terms, terms

_MIN_SHARE = 0.45
_AS_GOOD = 0.05
"""A match within this of the best one may as well be what the claim restates."""
_NEARLY_AS_GOOD = 0.2


def check_significance(case: Case) -> Iterator[Doubt]:
    """Doubt each clause whose verdict on a difference is not that of the evidence's clause about the same thing."""
    if not any(find_verdicts(case.text)):
        return
    for clause in case.clauses:
        ours = next(find_verdicts(clause.text), None)
        if ours is None:
            continue
        outcome = set(terms(clause.text[slice(*find_outcome(clause.text) or (0, 0))]))
        judged = [
            (share, other, verdict)
            for other, share in case.matches(clause)
            if share >= _MIN_SHARE and (verdict := _verdict_on(outcome, other))
        ]
        if not judged or judged[0][2].is_significant == ours.is_significant:
            continue
        best, other, theirs = judged[0]
        agreeing = max(
            (share for share, _, each in judged if each.is_significant == ours.is_significant), default=0
        )
        if agreeing < best - _AS_GOOD:
            start, end = clause.start + ours.start, clause.start + ours.end
            given = one_line(other.text[theirs.start : theirs.end])
            text = f"the claim says “{case.quoted(start, end)}”; the evidence says “{given}”"
            strength = 0.65 if agreeing < best - _NEARLY_AS_GOOD else 0.35
            yield Doubt(strength, Reason("negation", text, start, end))


def _verdict_on(outcome: set[str], clause: Clause) -> Verdict | None:
    """A clause's verdict. Of several that differ, it is the p-value that follows the outcome."""
    verdicts = list(find_verdicts(clause.text))
    in_words = {each.is_significant for each in verdicts if not each.is_p_value}
    if len(in_words) == 1 or len({each.is_significant for each in verdicts}) == 1:
        return verdicts[0]
    named = next((end for each, _, end in placed_terms(clause.text) if each in outcome), len(clause.text))
    return next((each for each in verdicts if each.is_p_value and each.start >= named), None)
