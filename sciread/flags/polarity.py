"""Claims that say the opposite of their evidence: by a negation, a direction or the sides of a comparison."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sciread.flags.case import Case, Doubt
from sciread.records import Reason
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
    "denied denies non struggle struggles limited impossible only whether if yet until unless nothing"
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
_RELATED = 0.2
_RESTATES = 0.4
"""The share of a claim's wording that a passage must have to be taken as saying the same thing."""


class Denied(NamedTuple):
    start: int
    end: int
    terms: tuple[str, ...]


def _denied(text: str) -> Iterator[Denied]:
    """Each negation, with the first terms that it governs."""
    for match in _NEGATION.finditer(text):
        scope = text[match.end() : match.end() + 60]
        stop = _CLAUSE_END.search(scope)
        governed = [each for each in placed_terms(scope[: stop.start()] if stop else scope) if each[0]][:2]
        if governed:
            start = text.rfind(" ", 0, match.start()) + 1 if match.group()[-2] in "'’" else match.start()
            yield Denied(start, match.end() + governed[-1][2], tuple(each[0] for each in governed))


def check_polarity(case: Case) -> Iterator[Doubt]:
    if case.copied and all(_NEGATORS.isdisjoint(case.index.words[each]) for each in case.closest):
        return
    close = [position for position in case.closest if case.overlap(position) >= _RELATED]
    if not close:
        return
    said = set().union(*(case.index.words[position] for position in close))
    if not case.copied:
        yield from _direction(case, close, said)
    best = max(close, key=case.overlap)
    if case.overlap(best) >= _RESTATES:
        yield from _negation(case, best, close, said)
        yield from _swapped(case, best)


def _negation(case: Case, best: int, close: list[int], said: set[str]) -> Iterator[Doubt]:
    passage, held = case.passage(best), case.index.terms[best]
    if not _NEGATORS.isdisjoint(case.words):
        for start, end, governed in _denied(case.text):
            restated = governed[0] in held and case.overlap(best) >= 0.6
            about = [each for each in close if governed[0] in case.index.terms[each]]
            if (
                (held.issuperset(governed) or restated)
                and about
                and not any(_denies(case, each, governed[0]) for each in about)
            ):
                text = f"the claim says “{case.quoted(start, end)}”; the evidence has no such negation"
                yield Doubt(0.55, Reason("negation", text, start, end))
    elif not _NEGATORS.isdisjoint(said) and _DENIALS.isdisjoint(case.words):
        for start, end, governed in _denied(passage):
            # Another sentence, or this one elsewhere, may assert what is denied here.
            asserted = terms(passage).count(governed[0]) > 1 or any(
                each != best and case.index.terms[each].issuperset(governed) for each in close
            )
            if case.wording.issuperset(governed) and not asserted:
                place = next((each[1:] for each in case.placed if each[0] == governed[0]), (0, 0))
                text = f"the evidence says “{one_line(passage[start:end])}”; the claim has no negation"
                yield Doubt(0.55, Reason("negation", text, *place))


def _denies(case: Case, position: int, governed: str) -> bool:
    """Whether a passage has some denial within a few words of a term."""
    given = case.index.words[position]
    places = (place for place, word in enumerate(given) if term(word) == governed)
    return any(not _DENIALS.isdisjoint(given[max(0, place - 10) : place + 4]) for place in places)


def _company(given: list[str], place: int) -> set[str]:
    before = [each for each in map(term, given[max(0, place - 5) : place]) if each]
    after = [each for each in map(term, given[place + 1 : place + 6]) if each]
    return {*before[-2:], *after[:2]}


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
        agreeing, contrary = 0, (0, "")
        for given in (case.index.words[position] for position in close):
            for at, other in enumerate(given):
                if other in same:
                    agreeing = max(agreeing, len(company & _company(given, at)))
                elif other in opposite and _NEGATORS.isdisjoint(given[max(0, at - 3) : at]):
                    contrary = max(contrary, (len(company & _company(given, at)), other))
        needed = 2 if contrary[1] in claimed or not said.isdisjoint(same) or word in _EVERYDAY else 1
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
