"""Claims that say the opposite of their evidence: by a negation, a direction or the sides of a comparison."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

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
_ANTONYM_PAIRS = (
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
_DIRECTION_WORDS = {
    word: (word_set(own), word_set(other))
    for pair in _ANTONYM_PAIRS
    for own, other in (pair, pair[::-1])
    for word in own.split()
}
"""For each word of `_ANTONYM_PAIRS`, its synonyms and its antonyms."""
_WEAK_DIRECTIONS = word_set("more less up down high low large small long short before after above below best")
_NEGATING_PREFIXES = ("un", "in", "im", "ir", "dis", "non")
_ADJECTIVE = re.compile(r".{2,}(?:ed|ble|ive|ent|ant|ate|ar|al|ect|ete|afe|air|cit|ely)")
_COMPARISON = re.compile(r"\b(?:(?:outperform|surpass|beat|exceed)(?:e?s|ed|ing)?\b(?! by)|than\b)", re.I)
_CONTEXT_WORDS = 10
_MIN_OVERLAP_TO_COMPARE = 0.2
_MIN_OVERLAP_TO_RESTATE = 0.4
"""The share of a claim's wording that a passage must have to be taken as saying the same thing."""


_Stance = Literal["asserts", "denies"]


class _Negation(NamedTuple):
    """A negation in a text: its span, and the terms that it governs and follows."""

    start: int
    end: int
    term: str
    """The first term that it governs. `after` has the next two."""
    before: frozenset[str]
    after: frozenset[str]


def _find_negations(text: str) -> Iterator[_Negation]:
    for match in _NEGATION.finditer(text):
        scope = text[match.end() : match.end() + 60]
        if stop := _CLAUSE_END.search(scope):
            scope = scope[: stop.start()]
        governed = [(each, end) for each, _, end in placed_terms(scope) if each][:3]
        if not governed:
            continue
        (first, *after), ends = zip(*governed, strict=True)
        is_contraction = match.group()[-2] in "'’"
        start = text.rfind(" ", 0, match.start()) + 1 if is_contraction else match.start()
        end = match.end() + max(ends[:2])  # A reason quotes up to two of the terms.
        before = frozenset(terms(text[max(0, start - 60) : start])[-3:])
        yield _Negation(start, end, first, before, frozenset(after))


def check_polarity(case: Case) -> Iterator[Doubt]:
    """Doubt a claim that reverses a direction, a negation or a comparison of its evidence."""
    if case.copied and all(_NEGATORS.isdisjoint(case.index.words[each]) for each in case.closest):
        return
    close = [position for position in case.closest if case.overlap(position) >= _MIN_OVERLAP_TO_COMPARE]
    if not close:
        return
    evidence_words = set().union(*(case.index.words[position] for position in close))
    if not case.copied:
        yield from _check_direction(case, close, evidence_words)
    yield from _check_negation(case, close, evidence_words)
    best = max(close, key=case.overlap)
    if case.overlap(best) >= _MIN_OVERLAP_TO_RESTATE:
        yield from _check_comparison(case, best)


def _check_negation(case: Case, close: list[int], evidence_words: set[str]) -> Iterator[Doubt]:
    """Doubt a negation that the claim has added to its evidence, or dropped from it."""

    def evidence_stances(negation: _Negation) -> set[_Stance]:
        return set().union(*(_stances(negation, case.index.words[position]) for position in close))

    if not _NEGATORS.isdisjoint(case.words):
        for negation in _find_negations(case.text):
            if evidence_stances(negation) == {"asserts"}:
                span = negation.start, negation.end
                text = f"the claim says “{case.quoted(*span)}”; the evidence has no such negation"
                yield Doubt(0.55, Reason("negation", text, *span))
    elif not _NEGATORS.isdisjoint(evidence_words):
        passage = case.passage_text(max(close, key=case.overlap))
        for negation in _find_negations(passage):
            # Another sentence, or this one elsewhere, may assert what is denied here.
            if _stances(negation, case.words) == {"asserts"} and "asserts" not in evidence_stances(negation):
                spans = ((start, end) for each, start, end in case.placed_terms if each == negation.term)
                text = f"the evidence says “{one_line(passage[negation.start : negation.end])}”"
                span = next(spans, (0, 0))
                yield Doubt(0.55, Reason("negation", f"{text}; the claim has no negation", *span))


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


def _context_terms(given: list[str], place: int) -> set[str]:
    """The two terms on each side of a word."""
    before = [each for each in map(term, given[max(0, place - 5) : place]) if each]
    after = [each for each in map(term, given[place + 1 : place + 6]) if each]
    return {*before[-2:], *after[:2]}


def _follows_negator(given: list[str], place: int) -> bool:
    return not _NEGATORS.isdisjoint(given[max(0, place - 3) : place])


def _object_terms(given: list[str], place: int) -> list[str]:
    """The terms after a word, up to the next stop word."""
    return list(takewhile(bool, map(term, given[place + 1 : place + 5])))


def _are_different_things(ours: list[str], theirs: list[str]) -> bool:
    """Whether two phrases overlap but each ends in a term that the other lacks.

    "annotator variance" and "annotator agreement" are such a pair.
    """
    return bool(set(ours) & set(theirs)) and ours[-1] not in theirs and theirs[-1] not in ours


def _synonyms_and_antonyms(word: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """The words that say the same as this one, and those that say the opposite."""
    if word in _DIRECTION_WORDS:
        return _DIRECTION_WORDS[word]
    if not _ADJECTIVE.fullmatch(word):
        return None
    bare = [word.removeprefix(prefix) for prefix in _NEGATING_PREFIXES if word.startswith(prefix)]
    return frozenset([word]), frozenset([*(prefix + word for prefix in _NEGATING_PREFIXES), *bare])


def _check_direction(case: Case, close: list[int], evidence_words: set[str]) -> Iterator[Doubt]:
    """Doubt a word whose opposite the evidence has among the same terms."""
    claimed = set(case.words)
    for place, word in enumerate(case.words):
        if word in evidence_words and word not in _DIRECTION_WORDS:
            continue
        if (poles := _synonyms_and_antonyms(word)) is None:
            continue
        same, opposite = poles
        if evidence_words.isdisjoint(opposite) or _follows_negator(case.words, place):
            continue
        context = _context_terms(case.words, place)
        other_halves = [
            _context_terms(case.words, at) for at, other in enumerate(case.words) if other in opposite
        ]
        # The most context terms shared with a synonym, and with an antonym.
        agreeing, contrary, antonym = 0, 0, ""
        for given in (case.index.words[position] for position in close):
            for at, other in enumerate(given):
                if other in same:
                    agreeing = max(agreeing, len(context & _context_terms(given, at)))
                elif other in opposite and not _follows_negator(given, at):
                    theirs = _context_terms(given, at)
                    shared = len(context & theirs)
                    # "high for A and low for B": the claim's other half may be what restates this.
                    restated = any(len(each & theirs) >= shared for each in other_halves)
                    objects = _object_terms(case.words, place), _object_terms(given, at)
                    if not restated and not _are_different_things(*objects):
                        contrary, antonym = max((contrary, antonym), (shared, other))
        weak = word in _WEAK_DIRECTIONS or word not in _DIRECTION_WORDS
        needed = 2 if weak or antonym in claimed or not evidence_words.isdisjoint(same) else 1
        if contrary >= min(needed, len(context) or 1) and contrary > agreeing:
            match = re.search(rf"\b{re.escape(word)}\b", case.text, re.I)
            text = f"the claim says “{word}”; the evidence says “{antonym}”"
            yield Doubt(0.65, Reason("negation", text, *(match.span() if match else (0, 0))))


def _check_comparison(case: Case, best: int) -> Iterator[Doubt]:
    """Doubt a claim that "A outperforms B", where the evidence has "B outperforms A"."""
    claimed = _COMPARISON.search(case.text)
    if claimed is None:
        return
    passage = case.passage_text(best)
    comparisons = list(_COMPARISON.finditer(passage))
    if len(comparisons) != 1:
        return
    (given,) = comparisons
    if (claimed.group().lower() == "than") != (given.group() == "than"):
        return
    left, right = set(terms(case.text[: claimed.start()])), terms(case.text[claimed.end() :])[:3]
    given_left, given_right = set(terms(passage[: given.start()])), terms(passage[given.end() :])[:3]
    # "B is slower than A" restates "A is faster than B".
    directions = _DIRECTION_WORDS.keys() & set(words(case.text[: claimed.start()]))
    same_way = directions <= set(case.index.words[best])
    crossed = (left - given_left) & set(given_right) and (given_left - left) & set(right)
    if same_way and crossed and right[0] not in given_right:
        quoted = one_line(passage[max(0, given.start() - 30) : given.end() + 30])
        text = f"the evidence compares them the other way round: “…{quoted}…”"
        yield Doubt(0.6, Reason("negation", text, *claimed.span()))
