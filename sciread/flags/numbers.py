"""Numbers of a claim that its evidence lacks, or gives otherwise.

A full paper holds nearly every small integer somewhere, so a number counts as found only where the words
around it are about the same thing.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from sciread.flags.case import Case, Doubt, comma_list
from sciread.flags.evidence import SourceIndex
from sciread.flags.quantities import difference, restates
from sciread.records.flags import Reason
from sciread.text.display import one_line
from sciread.text.numbers import Number, agrees, bounds, find_numbers, spaced_thousands
from sciread.text.quantities import Quantity, quantity_of
from sciread.text.terms import term, words

_CROSS_REFERENCE = re.compile(
    r"\b(?:tables?|tab|figures?|figs?|(?:sub)?sections?|sec|equations?|eqs?|appendix|algorithm|theorem|"
    r"lemma|definition|proposition|corollary|chapter)\.?\s?\(?\Z|(?:§\s?|[_^])\Z",
    re.I,
)
# The digits of "GPT-4" and "F1" are the check of names' business; those of "top-5" and "USD20" are ours.
_IN_NAME = re.compile(r"(?:[^\W\d_](?<!USD)(?<!EUR)(?<![ ~]x)|[A-Z][A-Za-z]*[-‐]|[A-Za-z]-?\d[\d.]*[-.])\Z")
_NUMBERING = re.compile(
    r"(?:(?<=\()|(?<=[:;,.] )|(?<=and )|\A)\d\)|\A\d(?:\.\d\.?|\.) [A-Z]|[1-4](?:-?D\b|-way)|t\w+-way"
)
_UNIT = re.compile(r"[ -]([^\W\d_]+)")
_DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_LOOSE_WORDS = ("one", "zero", "first", "second", "third", "half", "double", "triple", "triples")
_CURRENCIES = ("$", "£", "€")
_CONTEXT_CHARS = 45
_MAX_PASSAGES_SEARCHED = 24
_MAX_NUMBERS = 40
_SAME_SENTENCE_CLOSENESS = 3
_MAX_COMMON_INTEGER = 12
"""Every paper has the integers up to this."""


class Mention(NamedTuple):
    """A number with the terms around it, which tell what it is a number of."""

    number: Number
    text: str
    unit: str
    """What it counts: the currency sign before it, else the term just after it, if any."""
    before: frozenset[str]
    after: frozenset[str]
    in_name: bool
    """It is part of a name, as in "GPT-4"."""
    is_label: bool
    """It numbers something, as in "Table 2" and "(1)", or is a word's part, as in "3D"."""

    sentence: str
    """The text that it stands in."""

    @property
    def quantity(self) -> Quantity:
        return quantity_of(self.number, self.sentence)

    def closeness(self, other: "Mention") -> int:
        """How many of the terms around them two mentions share."""
        return len((self.before | self.after) & (other.before | other.after))

    def likeness(self, other: "Mention") -> int:
        """`closeness`, and one more for the same unit."""
        return self.closeness(other) + (self.unit == other.unit)


def _content_terms(text: str) -> list[str]:
    return [each for each in map(term, words(text)) if each and not each[0].isdigit()]


@lru_cache(maxsize=1024)
def _mention(text: str, number: Number) -> Mention:
    start, end = number.start, number.end
    unit = text[max(0, start - 2) : start].strip()[-1:]
    if unit not in _CURRENCIES:
        next_word = _UNIT.match(text, end)
        unit = term(next_word[1]) if next_word else ""
    return Mention(
        number,
        text[start:end],
        unit,
        frozenset(_content_terms(text[max(0, start - _CONTEXT_CHARS) : start])[-3:]),
        frozenset(_content_terms(text[end : end + _CONTEXT_CHARS])[:3]),
        bool(_IN_NAME.search(text, max(0, start - 16), start)),
        bool(_NUMBERING.match(text, start) or _CROSS_REFERENCE.search(text, max(0, start - 14), start)),
        text,
    )


class NumberCheck:
    """Checks a claim's numbers against the source. It reads a passage's only when a claim leads there."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._numbers_by_passage: dict[int, list[Number]] = {}

    def __call__(self, case: Case) -> Iterator[Doubt]:
        numbers = find_numbers(case.text, case.words)
        for joined in spaced_thousands(case.text) if len(numbers) > 1 and not case.copied else ():
            if next(self._agreeing_mentions(case, joined), None):
                apart = (each for each in numbers if not joined.start <= each.start < joined.end)
                numbers = sorted([*apart, joined])
        if len(numbers) > _MAX_NUMBERS:
            yield Doubt(0.0, Reason("unchecked", f"could not check the numbers after the {_MAX_NUMBERS}th"))
        claimed = [_mention(case.text, number) for number in numbers[:_MAX_NUMBERS]]
        for mention in claimed:
            if not _is_quantity(mention):
                continue
            doubt = self._doubt_quantity(case, mention)
            if doubt is None and not case.copied:
                doubt = self._doubt(case, mention, claimed)
            if doubt and not self._is_restated(case, mention):
                yield doubt

    def _numbers(self, position: int) -> list[Number]:
        if position not in self._numbers_by_passage:
            text = self._index.passages[position].text
            found = find_numbers(text, self._index.words[position])
            self._numbers_by_passage[position] = found + spaced_thousands(text) if len(found) > 1 else found
        return self._numbers_by_passage[position]

    @cached_property
    def _sorted_values(self) -> list[tuple[float, str]]:
        """The source's numeric terms, each after its value, in rising order."""
        return sorted((float(each), each) for each in filter(_DECIMAL.fullmatch, self._index.vocabulary))

    def _passages_in_range(self, case: Case, low: float, high: float) -> list[int]:
        """Passages whose digits could stand for a value in this range, at some scale. Likeliest first."""
        ranges = [(low / scale, high / scale) for scale in (1, 100, 0.01, 1e3, 1e6, 1e9)]
        ranges += [(tens, tens) for tens in {low // 10 * 10, high // 10 * 10} if 20 <= tens < 100]
        values = self._sorted_values
        positions: set[int] = set()
        for least, most in ranges:
            first, last = bisect_left(values, (least, "")), bisect_right(values, (most, "~"))
            for _, digits in values[first:last]:
                positions.update(self._index.positions_of(digits))
        return sorted(sorted(positions), key=case.overlap, reverse=True)[:_MAX_PASSAGES_SEARCHED]

    def _agreeing_mentions(self, case: Case, claimed: Number) -> Iterator[tuple[int, Mention]]:
        """The source's mentions of a claimed number, with their passages. Those near the evidence come first."""
        within = bounds(claimed, case.text)

        def positions() -> Iterator[int]:
            yield from case.surroundings
            yield from (
                each for each in self._passages_in_range(case, *within) if each not in case.surroundings
            )

        for position in positions():
            for given in self._numbers(position):
                if agrees(claimed, within, given):
                    yield position, _mention(case.passage_text(position), given)

    def _doubt_quantity(self, case: Case, mention: Mention) -> Doubt | None:
        """Doubt a number that the evidence has too, but with another sign, unit or inequality."""
        twins = [
            _mention(case.passage_text(position), given)
            for position in case.evidence
            for given in self._numbers(position)
            if given.value == mention.number.value
        ]
        twins.sort(key=mention.closeness, reverse=True)
        if not twins or not (best := mention.closeness(twins[0])):
            return None
        ours, differences = mention.quantity, []
        for twin in (each for each in twins if mention.closeness(each) >= max(1, best - 1)):
            differences.append(difference(ours, twin.quantity, case.text, twin.sentence))
            if not differences[-1]:
                return None
        theirs = twins[0].quantity
        given = one_line(twins[0].sentence[theirs.start : theirs.end])
        text = (
            f"another {differences[0]}: the evidence has “{given}”, not “{case.quoted(ours.start, ours.end)}”"
        )
        return Doubt(0.8, Reason("number", text, ours.start, ours.end))

    def _is_restated(self, case: Case, mention: Mention) -> bool:
        """Whether the evidence has the same quantity in another unit, or a p-value within the claim's bound."""
        ours = mention.quantity
        return bool(ours.unit or ours.relation) and any(
            restates(mention.number, case.text, given, case.passage_text(position))
            for position in case.closest
            for given in self._numbers(position)
        )

    def _doubt(self, case: Case, mention: Mention, claimed: list[Mention]) -> Doubt | None:
        number = mention.number
        in_source = False
        backing: list[Mention] = []
        rivals: list[Mention] = []
        for position, given in self._agreeing_mentions(case, number):
            in_source = True
            if mention.closeness(given) >= _SAME_SENTENCE_CLOSENESS and mention.unit == given.unit:
                return None
            if self._is_plausible(case, mention, position, given):
                backing.append(given)
                rivals = rivals or self._rival_mentions(case, mention, claimed)
                if not rivals:
                    return None
        rivals = rivals or self._rival_mentions(case, mention, claimed)
        if backing and not _fits_better(mention, rivals[0], backing):
            return None
        shown = case.quoted(number.start, number.end)
        if backing:
            text = f"the evidence has {rivals[0].text} here, not {shown}"
        else:
            text = f"{shown} is not in the {'evidence' if in_source else 'source'}"
            best = [each.text for each in rivals if mention.likeness(each) == mention.likeness(rivals[0])]
            text += f"; it has {comma_list(best, 2)}" if best else ""
        return Doubt(_strength(mention, rivals, in_source), Reason("number", text, number.start, number.end))

    def _is_plausible(self, case: Case, mention: Mention, position: int, given: Mention) -> bool:
        """Whether the number is more likely taken from this place than there by chance."""
        ours, theirs, closeness = mention.number, given.number, mention.closeness(given)
        if given.in_name or given.is_label:
            return closeness >= 2 and (given.in_name or mention.unit == given.unit)
        if ours.value == theirs.value and _is_distinctive(ours):
            return True
        if (ours.kind == "percent") != (theirs.kind == "percent") and min(ours.step, theirs.step) >= 1:
            return closeness >= 2 and not (given.unit if ours.kind == "percent" else mention.unit)
        if self._index.is_short:
            return True
        near, overlap = position in case.surroundings, case.overlap(position)
        if ours.kind == "year":
            return near or overlap > 0
        if mention.unit in given.after or given.unit in mention.after or mention.unit == given.unit != "":
            return (
                near
                or closeness >= 2
                or overlap >= 0.25
                or ours.value > _MAX_COMMON_INTEGER
                or mention.unit in _CURRENCIES
            )
        if ours.value <= _MAX_COMMON_INTEGER and ours.step >= 1 and ours.kind == "plain":
            return near and (closeness >= (2 if mention.unit else 1) or overlap >= 0.5)
        return overlap >= 0.4 or (near and overlap >= 0.2) or closeness >= (1 if near else 2)

    def _rival_mentions(self, case: Case, mention: Mention, claimed: list[Mention]) -> list[Mention]:
        """Numbers of the same kind that the evidence has among like words, the closest in wording first."""
        claimed_bounds = [(each, bounds(each.number, case.text)) for each in claimed]
        rivals = []
        for position in case.closest:
            for given in self._numbers(position):
                if given.kind != mention.number.kind:
                    continue
                rival = _mention(case.passage_text(position), given)
                restating = [each for each, within in claimed_bounds if agrees(each.number, within, given)]
                # The claim may use this number too, but for something else: two numbers have changed places.
                same_unit = rival.unit == mention.unit != ""
                swapped = same_unit and all(each.unit != rival.unit for each in restating)
                closeness = mention.closeness(rival)
                same_magnitude = given.value / 10 <= mention.number.value <= given.value * 10
                related = closeness >= 2 or (same_magnitude and (closeness or case.overlap(position) >= 0.3))
                if _is_small_count(mention):
                    related = related and (rival.unit in mention.after or mention.unit in rival.after)
                if related and (swapped or not restating) and _is_quantity(rival):
                    rivals.append(rival)
        return sorted(rivals, key=mention.likeness, reverse=True)


def _strength(mention: Mention, rivals: list[Mention], in_source: bool) -> float:
    """The risk from an unsupported number: higher where the evidence has another among the same words."""
    changed = bool(rivals) and mention.closeness(rivals[0]) >= 2
    if _is_small_count(mention):
        if changed:
            return 0.6
        return 0.5 if rivals else 0.15
    if in_source:
        return 0.6 if changed else 0.5
    return 0.85 if changed else 0.7


def _fits_better(mention: Mention, rival: Mention, backing: list[Mention]) -> bool:
    """Whether the claim's words belong to another number than the one that it gives."""
    closeness = mention.closeness(rival)
    if mention.unit not in ("", rival.unit) and any(each.unit == mention.unit for each in backing):
        return False
    if rival.unit == mention.unit != "" and all(mention.unit not in each.after for each in backing):
        return (
            closeness >= 2
            and closeness >= max(map(mention.closeness, backing))
            and any(each.unit for each in backing)
        )
    return closeness >= max(map(mention.closeness, backing)) + 2


def _is_distinctive(number: Number) -> bool:
    """Whether a number has too many significant digits to be in the source by chance."""
    significant = f"{number.value:.6e}".partition("e")[0].replace(".", "").strip("0")
    return number.kind != "year" and len(significant) >= 3


def _is_small_count(mention: Mention) -> bool:
    """Whether it is a count up to five: often the writer's own, of things that the source only lists."""
    number = mention.number
    return number.kind == "plain" and number.step == 1 and number.value <= 5


def _is_quantity(mention: Mention) -> bool:
    return not (mention.in_name or mention.is_label or mention.text.lower() in _LOOSE_WORDS)
