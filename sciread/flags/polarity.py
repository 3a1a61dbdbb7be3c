"""Claims that say the opposite of their evidence: by a negation, a direction or the sides of a comparison."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from sciread.flags.case import Case, Doubt
from sciread.records.flags import Reason
from sciread.text.display import one_line
from sciread.text.sentences import word_set
from sciread.text.terms import placed_terms, term, terms, words

_NEGATION = re.compile(
    r"(?:\b(?:not(?! (?:only|just|merely|least))|no(?![.\w]| (?:more|less|fewer) than| matter)|never|cannot|"
    r"neither|nor|none|without|unable|fail(?:s|ed)? to|lacks?|lack(?:ed|ing)|insufficient)|n['’]t)\b",
    re.I,
)
_NEGATORS = word_set("not no never cannot neither nor none without unable fail fails failed t") | word_set(
    "lack lacks lacked lacking insufficient"
)
# Ways to deny something without a negator. Beside one of these, a negation on the other side is no surprise.
_DENIALS = _NEGATORS | word_set(
    "free avoid avoids avoiding instead rather unlike little few rarely hardly unclear unknown uncertain "
    "absence absent eliminate eliminates eliminating remove removes removing prevent prevents refused "
    "denied denies non struggle struggles limited poor poorly impossible only whether if yet until unless nothing"
)
_CLAUSE_END = re.compile(r"[,;:.()]|\b(?:but|and|while|whereas|although|because|which|that|when)\b")
_OPPOSITES = (
    (
        "increase increases increased increasing raise raises raised rise rises rose higher highest more "
        "larger largest greater grows grew boosts gain gains up",
        "decrease decreases decreased decreasing reduce reduces reduced reducing reduction lower lowers lowered "
        "lowest less fewer smaller smallest drop drops dropped decline declines declined falls fell shrinks down",
    ),
    (
        "improve improves improved improving improvement improvements better best outperform outperforms "
        "outperformed outperforming superior surpasses helps enhances benefits stronger",
        "worse worst worsen worsens worsened degrade degrades degraded degradation underperform underperforms "
        "underperformed underperforming inferior hurt hurts harms impairs weaker",
    ),
    ("high", "low"),
    ("large", "small"),
    ("faster quicker fast accelerates", "slower slow slows"),
    ("longer long", "shorter short"),
    ("easier easy", "harder hard difficult"),
    ("positive positively", "negative negatively"),
    ("maximize maximizes maximizing maximum", "minimize minimizes minimizing minimum"),
    ("overestimate overestimates", "underestimate underestimates"),
    ("succeeds succeeded success", "fails failed failure"),
    ("won wins", "lost loses"),
    ("converge converges", "diverge diverges"),
    ("before earlier", "after later"),
    ("above", "below"),
)
_POLES = {
    word: (word_set(own), word_set(other))
    for pair in _OPPOSITES
    for own, other in (pair, pair[::-1])
    for word in own.split()
}
_EVERYDAY = word_set("more less up down high low large small long short before after above below best")
_PREFIXES = ("un", "in", "im", "ir", "dis", "non")
_ADJECTIVE = re.compile(r".{2,}(?:ed|ble|ive|ent|ant|ate|ar|al|ect|ete|afe|air|cit|ely)")
_COMPARISON = re.compile(r"\b(?:(?:outperform|surpass|beat|exceed)(?:e?s|ed|ing)?\b(?! by)|than\b)", re.I)
_REACH = 10
_RELATED = 0.2
_RESTATES = 0.4
"""The share of a claim's wording that a passage must have to be taken as saying the same thing."""


class Denied(NamedTuple):
    start: int
    end: int
    term: str
    """The first that the negation governs."""
    before: frozenset[str]
    after: frozenset[str]


def _denied(text: str) -> Iterator[Denied]:
    for match in _NEGATION.finditer(text):
        scope = text[match.end() : match.end() + 60]
        stop = _CLAUSE_END.search(scope)
        governed = [each for each in placed_terms(scope[: stop.start()] if stop else scope) if each[0]][:3]
        if governed:
            start = text.rfind(" ", 0, match.start()) + 1 if match.group()[-2] in "'’" else match.start()
            before = frozenset(terms(text[max(0, start - 60) : start])[-3:])
            first, *after = (each[0] for each in governed)
            yield Denied(start, match.end() + governed[:2][-1][2], first, before, frozenset(after))


def check_polarity(case: Case) -> Iterator[Doubt]:
    if case.copied and all(_NEGATORS.isdisjoint(case.index.words[each]) for each in case.closest):
        return
    close = [position for position in case.closest if case.overlap(position) >= _RELATED]
    if not close:
        return
    said = set().union(*(case.index.words[position] for position in close))
    if not case.copied:
        yield from _direction(case, close, said)
    yield from _negation(case, close, said)
    best = max(close, key=case.overlap)
    if case.overlap(best) >= _RESTATES:
        yield from _swapped(case, best)


def _negation(case: Case, close: list[int], said: set[str]) -> Iterator[Doubt]:
    if not _NEGATORS.isdisjoint(case.words):
        for denied in _denied(case.text):
            places = [_restated(denied, case.index.words[position]) for position in close]
            if any(False in each for each in places) and not any(True in each for each in places):
                text = f"the claim says “{case.quoted(*denied[:2])}”; the evidence has no such negation"
                yield Doubt(0.55, Reason("negation", text, *denied[:2]))
    elif not _NEGATORS.isdisjoint(said):
        best = max(close, key=case.overlap)
        passage = case.passage(best)
        for denied in _denied(passage):
            if _restated(denied, case.words) != {False}:
                continue
            # Another sentence, or this one elsewhere, may assert what is denied here.
            if not any(False in _restated(denied, case.index.words[position]) for position in close):
                place = next((each[1:] for each in case.placed if each[0] == denied.term), (0, 0))
                text = f"the evidence says “{one_line(passage[denied.start : denied.end])}”"
                yield Doubt(0.55, Reason("negation", f"{text}; the claim has no negation", *place))


def _restated(denied: Denied, given: list[str]) -> set[bool]:
    """For each place where some words speak of the same thing, whether they deny it too."""
    found, its_terms = set(), list(map(term, given))
    company = denied.before | denied.after
    about_it = not denied.before or not denied.before.isdisjoint(its_terms)
    for place in (place for place, each in enumerate(its_terms) if each == denied.term):
        nearby = set(its_terms[max(0, place - _REACH) : place + _REACH])
        if not _DENIALS.isdisjoint(given[max(0, place - 10) : place + 4]):
            found.add(True)
        elif len(nearby & company) >= min(2, len(company)) and about_it:
            found.add(False)
    return found


def _company(given: list[str], place: int) -> set[str]:
    before = [each for each in map(term, given[max(0, place - 5) : place]) if each]
    after = [each for each in map(term, given[place + 1 : place + 6]) if each]
    return {*before[-2:], *after[:2]}


def _object(given: list[str], place: int) -> list[str]:
    """The terms after a word, up to the next stop word."""
    return list(takewhile(bool, map(term, given[place + 1 : place + 5])))


def _of_other_things(ours: list[str], theirs: list[str]) -> bool:
    """As "annotator variance" and "annotator agreement" are: each ends in a term that the other lacks."""
    return bool(set(ours) & set(theirs)) and ours[-1] not in theirs and theirs[-1] not in ours


def _opposites(word: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """The words that say the same as this one, and those that say the opposite."""
    if word in _POLES:
        return _POLES[word]
    if not _ADJECTIVE.fullmatch(word):
        return None
    bare = [word.removeprefix(prefix) for prefix in _PREFIXES if word.startswith(prefix)]
    return frozenset([word]), frozenset([*(prefix + word for prefix in _PREFIXES), *bare])


def _direction(case: Case, close: list[int], said: set[str]) -> Iterator[Doubt]:
    claimed = set(case.words)
    for place, word in enumerate(case.words):
        if (word in said and word not in _POLES) or (poles := _opposites(word)) is None:
            continue
        same, opposite = poles
        if said.isdisjoint(opposite) or not _NEGATORS.isdisjoint(case.words[max(0, place - 3) : place]):
            continue
        company = _company(case.words, place)
        other_halves = [_company(case.words, at) for at, other in enumerate(case.words) if other in opposite]
        agreeing, contrary = 0, (0, "")
        for given in (case.index.words[position] for position in close):
            for at, other in enumerate(given):
                if other in same:
                    agreeing = max(agreeing, len(company & _company(given, at)))
                elif other in opposite and _NEGATORS.isdisjoint(given[max(0, at - 3) : at]):
                    theirs = _company(given, at)
                    shared = len(company & theirs)
                    # "high for A and low for B": the claim's other half may be what restates this.
                    restated = any(len(each & theirs) >= shared for each in other_halves)
                    if not restated and not _of_other_things(_object(case.words, place), _object(given, at)):
                        contrary = max(contrary, (shared, other))
        weak = word in _EVERYDAY or word not in _POLES
        needed = 2 if weak or contrary[1] in claimed or not said.isdisjoint(same) else 1
        if contrary[0] >= min(needed, len(company) or 1) and contrary[0] > agreeing:
            match = re.search(rf"\b{re.escape(word)}\b", case.text, re.I)
            text = f"the claim says “{word}”; the evidence says “{contrary[1]}”"
            yield Doubt(0.65, Reason("negation", text, *(match.span() if match else (0, 0))))


def _swapped(case: Case, best: int) -> Iterator[Doubt]:
    """A claim that "A outperforms B", where the evidence has "B outperforms A"."""
    ours = _COMPARISON.search(case.text)
    theirs = list(_COMPARISON.finditer(passage := case.passage(best))) if ours else []
    if ours is None or len(theirs) != 1 or (ours.group().lower() == "than") != (theirs[0].group() == "than"):
        return
    left, right = set(terms(case.text[: ours.start()])), terms(case.text[ours.end() :])[:3]
    before, after = set(terms(passage[: theirs[0].start()])), terms(passage[theirs[0].end() :])[:3]
    # "B is slower than A" restates "A is faster than B".
    same_way = _POLES.keys() & set(words(case.text[: ours.start()])) <= set(case.index.words[best])
    if same_way and (left - before) & set(after) and (before - left) & set(right) and right[0] not in after:
        quoted = one_line(passage[max(0, theirs[0].start() - 30) : theirs[0].end() + 30])
        text = f"the evidence compares them the other way round: “…{quoted}…”"
        yield Doubt(0.6, Reason("negation", text, *ours.span()))
