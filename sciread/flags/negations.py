"""Negations that a claim has added to its evidence, or dropped from it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sciread.flags.case import Case, Clause, Doubt
from sciread.records.flags import Reason
from sciread.text.display import one_line
from sciread.text.sentences import word_set
from sciread.text.terms import placed_terms, term, terms

_NEGATION = re.compile(
    r"(?:\b(?:not(?! (?:only|just|merely|least))|no(?![.\w]| (?:more|less|fewer) than| matter)|never|cannot|"
    r"neither|nor|none|without|unable|fail(?:s|ed)? to|lacks?|lack(?:ed|ing)|insufficient)|n['’]t)\b",
    re.I,
)
NEGATORS = word_set("not no never cannot neither nor none without unable fail fails failed t") | word_set(
    "lack lacks lacked lacking insufficient"
)
# Ways to deny something without a negator. Beside one of these, a negation on the other side is no surprise.
_DENIALS = NEGATORS | word_set(
    "free avoid avoids avoiding instead rather unlike little few rarely hardly unclear unknown uncertain "
    "absence absent eliminate eliminates eliminating remove removes removing prevent prevents refused "
    "denied denies non struggle struggles limited poor poorly impossible only whether if yet until unless nothing"
)
_CLAUSE_END = re.compile(r"[,;:.()]|\b(?:but|and|while|whereas|although|because|which|that|when)\b")
_NAMES_A_GROUP = re.compile(
    r"\b(?:(?:than|compared|versus|vs\.?)(?: with| to| in)?|between [^,;]{1,200} and) no\Z"
)
_CONTEXT_WORDS = 10
_MIN_SHARE_TO_COMPARE = 0.2
_MIN_SHARE_TO_RESTATE = 0.4
"""The share of a clause's wording that the evidence's must have to be taken as saying the same thing."""

_Stance = Literal["asserts", "denies"]


class _Negation(NamedTuple):
    """A negation in a text: its span, and the terms that it governs and follows."""

    start: int
    end: int
    term: str
    """The first term that it governs. `after` has the next two."""
    before: frozenset[str]
    after: frozenset[str]


@lru_cache(maxsize=1024)
def _find_negations(text: str) -> Sequence[_Negation]:
    found = []
    for match in _NEGATION.finditer(text):
        scope = text[match.end() : match.end() + 60]
        if stop := _CLAUSE_END.search(scope):
            scope = scope[: stop.start()]
        governed = [(each, end) for each, _, end in placed_terms(scope) if each][:3]
        if not governed or _NAMES_A_GROUP.search(text, 0, match.end()):
            continue
        (first, *after), ends = zip(*governed, strict=True)
        is_contraction = match.group()[-2] in "'’"
        start = text.rfind(" ", 0, match.start()) + 1 if is_contraction else match.start()
        end = match.end() + max(ends[:2])  # A reason quotes up to two of the terms.
        before = frozenset(terms(text[max(0, start - 60) : start])[-3:])
        found.append(_Negation(start, end, first, before, frozenset(after)))
    return found


def check_negations(case: Case) -> Iterator[Doubt]:
    """Doubt each clause that denies what the evidence's clause asserts, or asserts what that denies."""
    negated = (each for each in case.evidence if not NEGATORS.isdisjoint(case.index.words[each]))
    denied = {negation.term for each in negated for negation in _find_negations(case.passage_text(each))}
    if NEGATORS.isdisjoint(case.words) and denied.isdisjoint(case.terms):
        return
    for clause in case.clauses:
        if close := [other for other, share in case.matches(clause) if share >= _MIN_SHARE_TO_COMPARE]:
            yield from _check_clause(case, clause, close)


def _check_clause(case: Case, clause: Clause, close: list[Clause]) -> Iterator[Doubt]:
    def evidence_stances(negation: _Negation) -> set[_Stance]:
        return set().union(*(_stances(negation, other.words) for other in close))

    if not NEGATORS.isdisjoint(clause.words):
        for negation in _find_negations(clause.text):
            if evidence_stances(negation) == {"asserts"}:
                span = clause.start + negation.start, clause.start + negation.end
                text = f"the claim says “{case.quoted(*span)}”; the evidence has no such negation"
                yield Doubt(0.55, Reason("negation", text, *span))
        return
    (_, given, _, _), share = case.matches(clause)[0]
    for negation in _find_negations(given) if share >= _MIN_SHARE_TO_RESTATE else ():
        # Another sentence, or this one elsewhere, may assert what is denied here.
        if _stances(negation, clause.words) == {"asserts"} and "asserts" not in evidence_stances(negation):
            spans = (
                (a, b) for each, a, b in case.placed_terms if each == negation.term and a >= clause.start
            )
            text = f"the evidence says “{one_line(given[negation.start : negation.end])}”"
            yield Doubt(0.55, Reason("negation", f"{text}; the claim has no negation", *next(spans, (0, 0))))


def _stances(negation: _Negation, given: list[str]) -> set[_Stance]:
    """What some words do with the thing that a negation denies, wherever they speak of it."""
    found: set[_Stance] = set()
    given_terms = list(map(term, given))
    context = negation.before | negation.after
    about_it = not negation.before or not negation.before.isdisjoint(given_terms)
    for place in (place for place, each in enumerate(given_terms) if each == negation.term):
        nearby = set(given_terms[max(0, place - _CONTEXT_WORDS) : place + _CONTEXT_WORDS])
        if not _DENIALS.isdisjoint(given[max(0, place - 10) : place + 4]):
            found.add("denies")
        elif len(nearby & context) >= min(2, len(context)) and about_it:
            found.add("asserts")
    return found
