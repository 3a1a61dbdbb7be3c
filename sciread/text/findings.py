"""Findings: sentences that say how an outcome differed, and whether the difference was significant."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sciread.records.outputs import Span
from sciread.text.sentences import word_set
from sciread.text.terms import words

_COMPARING = word_set(
    "significant significantly nonsignificant nonsignificantly insignificant insignificantly differ differs differed "
    "different difference differences similar comparable higher lower lowers lowered greater fewer better worse worsen "
    "worsens worsened longer shorter larger smaller faster slower improve improves improved improvement improvements "
    "increase increases increased decrease decreases decreased reduce reduces reduced reduction reductions outperform "
    "outperforms outperformed associated correlate correlates correlated correlation correlations"
)
_ANY_COMPARING = "|".join(sorted(_COMPARING))
_FINDING = re.compile(
    rf"\b(?:non-)?(?:{_ANY_COMPARING})\b(?: (?:{_ANY_COMPARING}|more|less|effects?|change[sd]?|affect(?:s|ed)?)\b)*",
    re.I,
)
_COMPARISON = _COMPARING | word_set("than compared versus vs")
_AFTER_SUBJECT = re.compile(r"(?<![Tt]here) (?:is|are|was|were|(?:has|have) been) (?:not |\w+ly )*\Z")
_OBJECT = re.compile(r"(?: (?:in|on|of))? (?!(?:than|between|with|to|by|from|across|among|and|or)\b)[^\W\d]")
_OBJECT_END = re.compile(
    r"[,;:(]|\.(?!\d)|\Z| (?:than|compared|versus|vs|between|with|by|from|across|among)\b"
)
_P = r"[pP](?<!\w.)s?(?:[- ]?values?)?\s{0,2}"
_P_VALUE = re.compile(
    _P + r"(?P<sign>[<>=≤≥⩽⩾]{1,2})\s{0,2}(?P<value>[01]?[.·]\d{1,9})(?!\d|\s?[×xe]\s?[-−1])"
)
_STATISTIC = re.compile(_P + r"[<>=≤≥⩽⩾]|C(?<!\w.)I\b|confidence interval")
_MEASUREMENT = re.compile(r"\d(?:\s?[%±]|[.·]\d)")
_WITHIN_CLAUSE = r"(?:(?!but\b|only\b|and\b)[\w-]+,? )"
_VERDICT = re.compile(
    rf"\b(?P<null>(?:no|not|neither|nor|none|without|\w+n['’]t|fail(?:s|ed)? to) {_WITHIN_CLAUSE}{{0,5}}?"
    r"(?:significan(?:t|tly|ce)|differ(?:s|ed|ent|ences?)?)"
    r"|no (?:\w+ )?(?:effects?|changes?|benefits?|associations?|improvements?)|not (?:affect|change|improve)d?(?:ed)?"
    r"|(?:non-? ?|in)significant(?:ly)?|unchanged|(?:is|are|was|were|remained) (?:\w+ )?(?:similar|comparable))\b"
    r"|\bsignificant(?:ly)?\b",
    re.I,
)
_VERDICT_CUE = re.compile(
    "significan|differ|effect|change|benefit|associat|improve|affect|similar|comparable"
)
"""Every verdict in words has one of these, and they are much quicker to look for."""
_SIGNIFICANCE_LEVEL = 0.05


class Verdict(NamedTuple):
    """Words or a p-value that call a difference significant, or deny that there is one."""

    start: int
    end: int
    is_significant: bool
    is_p_value: bool = False


@lru_cache(maxsize=256)
def find_outcome(text: str) -> Span | None:
    """Where a finding names what it measured. None if the text is no finding.

    It is "wear" in both "Wear was lower with sprays" and "Sprays reduce wear".
    """
    finding = None if _COMPARING.isdisjoint(words(text)) else _FINDING.search(text)
    if finding is None:
        return None
    start, end = finding.span()
    if _AFTER_SUBJECT.search(text, max(0, start - 40), start) or not _OBJECT.match(text, end):
        return Span(0, start)
    stop = _OBJECT_END.search(text, end)
    return Span(end, stop.start() if stop else len(text))


def marks_of_result(text: str, its_words: Iterable[str]) -> tuple[bool, bool, bool]:
    """Whether a text has a test's statistic, a measured value, and a comparison."""
    measured = _MEASUREMENT.search(text) is not None
    return measured and _STATISTIC.search(text) is not None, measured, not _COMPARISON.isdisjoint(its_words)


def find_verdicts(text: str) -> Iterator[Verdict]:
    """The verdicts in a text: first those in words, then the p-values."""
    for match in _VERDICT.finditer(text) if _VERDICT_CUE.search(text.lower()) else ():
        yield Verdict(*match.span(), match["null"] is None)
    for match in _P_VALUE.finditer(text):
        value, sign = float(match["value"].replace("·", ".")), match["sign"][0]
        if value >= _SIGNIFICANCE_LEVEL if sign in ">≥⩾" else sign == "=" and value > _SIGNIFICANCE_LEVEL:
            yield Verdict(*match.span(), False, True)
        elif value <= _SIGNIFICANCE_LEVEL and sign not in ">≥⩾":
            yield Verdict(*match.span(), True, True)
