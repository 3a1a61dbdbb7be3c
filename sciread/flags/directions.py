"""Claims that reverse their evidence: by a word's opposite, or by the sides of a comparison."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from sciread.flags.case import Case, Clause, Doubt, Match
from sciread.flags.negations import NEGATORS
from sciread.records.flags import Reason
from sciread.text.display import one_line
from sciread.text.findings import find_outcome
from sciread.text.sentences import word_set
from sciread.text.spans import blanked
from sciread.text.terms import term, terms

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
_COMPARISON = re.compile(
    r"\b(?:(?:outperform|surpass|beat|exceed)(?:e?s|ed|ing)?\b(?! by)|(?<!rather )than\b(?! ?\d)"
    r"|(?:compared|comparison|relative) (?:with|to)\b|(?<![\d%)] )(?:versus|vs)\b)",
    re.I,
)
_COMPARISON_CUES = word_set("than compared comparison relative versus vs") | {
    verb + ending
    for verb in ("outperform", "surpass", "beat", "exceed")
    for ending in ("", "s", "es", "ed", "ing")
}
_STATISTICS = re.compile(r"\([^()]*[\d][^()]*[<=>%][^()]*\)")
_SIDE_END = re.compile(r"[,;]|\Z")
_GRADES = word_set("greater larger higher more smaller less lower")
_CHANGES = word_set(
    "increase increases rise gain gains improvement improvements decrease decreases reduction reductions "
    "drop decline loss"
)
_DIRECTION_TERMS = frozenset(map(term, [*_DIRECTION_WORDS, "significantly"]))
_MIN_SHARE_TO_COMPARE = 0.15
_MIN_SHARE_TO_RESTATE = 0.6
_AS_GOOD = 0.15
"""A match within this of the best one may as well be what the claim restates."""


def check_directions(case: Case) -> Iterator[Doubt]:
    """Doubt each word of a direction that the clause of the evidence about the same thing has the other way."""
    given = set().union(*(case.index.words[position] for position in case.evidence))
    has_sides = not _COMPARISON_CUES.isdisjoint(case.words) and _COMPARISON.search(case.text) is not None
    poles = {
        word: found
        for word in case.words
        if (word not in given or word in _DIRECTION_WORDS)
        and (found := _synonyms_and_antonyms(word))
        and (has_sides or not given.isdisjoint(found[1]))
    }
    for clause in case.clauses if poles else ():
        for place, word in enumerate(clause.words):
            if word in poles and not _follows_negator(clause.words, place):
                yield from _check_word(case, clause, place, *poles[word])


def _check_word(
    case: Case, clause: Clause, place: int, same: frozenset[str], opposite: frozenset[str]
) -> Iterator[Doubt]:
    word, matches = clause.words[place], case.matches(clause)
    least = max(_MIN_SHARE_TO_COMPARE, matches[0].share - _AS_GOOD) if matches else 0
    contrary: list[tuple[Clause, str]] = []
    for match in matches if not _grades_a_change(clause.words) else ():
        if match.share >= least and (given := _counterpart(clause, place, match, same | opposite)):
            if (given in same) != _are_sides_crossed(case, clause, match.clause):
                return
            contrary.append((match.clause, given))
    if contrary:
        other, given = contrary[0]
        found = re.search(rf"\b{re.escape(word)}\b", clause.text, re.I)
        start, end = (clause.start + found.start(), clause.start + found.end()) if found else (0, 0)
        if given in opposite:
            text = f"the claim says “{word}”; the evidence says “{given}”"
        else:
            text = f"the evidence compares them the other way round: “{one_line(other.text, 120)}”"
        yield Doubt(0.65, Reason("negation", text, start, end))


def _counterpart(clause: Clause, place: int, match: Match, kin: frozenset[str]) -> str:
    """The word among `kin` that a clause of the evidence has in the place of the claim's. Empty if none."""
    word, given = clause.words[place], match.clause.words
    context, ours = _context_terms(clause.words, place), _object_terms(clause.words, place)
    # "high for A and low for B": the claim's other half may be what restates a word.
    halves = [
        _context_terms(clause.words, at)
        for at, each in enumerate(clause.words)
        if each in kin and at != place
    ]
    found = []
    for at, other in enumerate(given) if not _grades_a_change(given) else ():
        if other in kin and not _follows_negator(given, at):
            theirs = _context_terms(given, at)
            shared = len(context & theirs)
            is_taken = other != word and any(len(each & theirs) >= shared for each in halves)
            if not is_taken and not _are_different_things(ours, _object_terms(given, at)):
                found.append((shared, other == word, other))
    if not found:
        return ""
    shared, _, other = max(found)
    is_weak = not _WEAK_DIRECTIONS.isdisjoint((word, other)) or word not in _DIRECTION_WORDS
    needed = 1 + (is_weak or len(found) > 1) - (match.share >= _MIN_SHARE_TO_RESTATE)
    return other if other == word or shared >= min(needed, len(context) or 1) else ""


def _grades_a_change(given: list[str]) -> bool:
    """Whether a clause has the like of "a greater reduction", in which neither word tells the direction."""
    return any(
        word in _GRADES and not _CHANGES.isdisjoint(given[:place][-12:] + given[place + 1 : place + 3])
        for place, word in enumerate(given)
    )


def _sides(text: str) -> tuple[set[str], set[str]]:
    """The terms of what is compared, and those of what it is compared with."""
    text = _STATISTICS.sub(" ", text)
    comparison = _COMPARISON.search(text)
    if comparison is None:
        return set(terms(text)), set()
    stop = _SIDE_END.search(text, comparison.end())
    is_fronted = not terms(text[: comparison.start()])
    end = stop.start() if stop and (is_fronted or stop[0] == ";") else len(text)
    return set(terms(blanked(text, [(comparison.start(), end)]))), set(terms(text[comparison.end() : end]))


def _are_sides_crossed(case: Case, ours: Clause, theirs: Clause) -> bool:
    """Whether one clause compares A with B, and the other B with A."""
    outcome = find_outcome(ours.text)
    first, second = _sides(ours.text)
    if outcome and outcome.start == 0 and first - set(terms(ours.text[: outcome.end])) - _DIRECTION_TERMS:
        first -= set(terms(ours.text[: outcome.end]))
    given_first, given_second = _sides(theirs.text)
    first, second = first - second - _DIRECTION_TERMS, second - first
    given_first, given_second = given_first - given_second, given_second - given_first
    if not second or not given_second:
        return False
    straight = (first & given_first) | (second & given_second)
    crossed = (first & given_second) | (second & given_first)
    weight = case.index.weight
    return sum(map(weight, crossed)) > sum(map(weight, straight)) and not second.isdisjoint(given_first)


def _context_terms(given: list[str], place: int) -> set[str]:
    """The two terms on each side of a word."""
    before = [each for each in map(term, given[max(0, place - 5) : place]) if each]
    after = [each for each in map(term, given[place + 1 : place + 6]) if each]
    return {*before[-2:], *after[:2]}


def _follows_negator(given: list[str], place: int) -> bool:
    return not NEGATORS.isdisjoint(given[max(0, place - 3) : place])


def _object_terms(given: list[str], place: int) -> list[str]:
    """The terms after a word, up to the next stop word."""
    return list(takewhile(bool, map(term, given[place + 1 : place + 5])))


def _are_different_things(ours: list[str], theirs: list[str]) -> bool:
    """Whether two phrases overlap but each ends in a term that the other lacks.

    "annotator variance" and "annotator agreement" are such a pair.
    """
    return bool(set(ours) & set(theirs)) and ours[-1] not in theirs and theirs[-1] not in ours


@lru_cache(maxsize=20_000)
def _synonyms_and_antonyms(word: str) -> tuple[frozenset[str], frozenset[str]] | None:
    """The words that say the same as this one, and those that say the opposite."""
    if word in _DIRECTION_WORDS:
        return _DIRECTION_WORDS[word]
    if not _ADJECTIVE.fullmatch(word):
        return None
    bare = [word.removeprefix(prefix) for prefix in _NEGATING_PREFIXES if word.startswith(prefix)]
    return frozenset([word]), frozenset([*(prefix + word for prefix in _NEGATING_PREFIXES), *bare])
