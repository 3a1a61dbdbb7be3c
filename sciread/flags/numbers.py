"""Numbers of a claim that its evidence lacks, or gives otherwise.

A full paper holds nearly every small integer somewhere, so a number counts as found only where the words
around it are about the same thing.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from sciread.flags.case import SHORT_SOURCE, Case, Doubt, listing
from sciread.flags.evidence import SourceIndex
from sciread.records.flags import Reason
from sciread.text.numbers import Number, agrees, bounds, find_numbers
from sciread.text.terms import term, words

_POINTER = re.compile(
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
_NEARBY = 45
_MOST_LOOKED_AT = 24
_MOST_NUMBERS = 40
_SAME_SENTENCE = 3
_EVERYWHERE = 12
"""Every paper has the integers up to this."""


class Mention(NamedTuple):
    number: Number
    text: str
    unit: str
    """The term just after it: what it counts."""
    before: frozenset[str]
    after: frozenset[str]
    in_name: bool
    is_label: bool
    """It numbers something, as in "Table 2" and "(1)", or is a word's part, as in "3D"."""

    def closeness(self, other: "Mention") -> int:
        return len((self.before | self.after) & (other.before | other.after))

    def likeness(self, other: "Mention") -> int:
        return self.closeness(other) + (self.unit == other.unit)


def _wording(text: str) -> list[str]:
    return [each for each in map(term, words(text)) if each and not each[0].isdigit()]


@lru_cache(maxsize=1024)
def _mention(text: str, number: Number) -> Mention:
    start, end = number[:2]
    unit, currency = _UNIT.match(text, end), text[max(0, start - 2) : start].strip()[-1:]
    return Mention(
        number,
        text[start:end],
        currency if currency in _CURRENCIES else term(unit[1]) if unit else "",
        frozenset(_wording(text[max(0, start - _NEARBY) : start])[-3:]),
        frozenset(_wording(text[end : end + _NEARBY])[:3]),
        bool(_IN_NAME.search(text, max(0, start - 16), start)),
        bool(_NUMBERING.match(text, start) or _POINTER.search(text, max(0, start - 14), start)),
    )


class NumberCheck:
    """Reads the numbers of a passage only when a claim leads there."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._read: dict[int, list[Number]] = {}

    def __call__(self, case: Case) -> Iterator[Doubt]:
        numbers = find_numbers(case.text, case.words)
        if len(numbers) > _MOST_NUMBERS:
            yield Doubt(0.0, Reason("unchecked", f"could not check the numbers after the {_MOST_NUMBERS}th"))
        claimed = [_mention(case.text, number) for number in numbers[:_MOST_NUMBERS]]
        for mention in claimed:
            if _is_quantity(mention) and (doubt := self._doubt(case, mention, claimed)):
                yield doubt

    def _numbers(self, position: int) -> list[Number]:
        if position not in self._read:
            self._read[position] = find_numbers(
                self._index.passages[position].text, self._index.words[position]
            )
        return self._read[position]

    @cached_property
    def _values(self) -> list[tuple[float, str]]:
        return sorted((float(each), each) for each in filter(_DECIMAL.fullmatch, self._index.vocabulary))

    def _elsewhere(self, case: Case, low: float, high: float) -> list[int]:
        """Passages whose digits could stand for a value in this range, at some scale. Likeliest first."""
        ranges = [(low / scale, high / scale) for scale in (1, 100, 0.01, 1e3, 1e6, 1e9)]
        ranges += [(tens, tens) for tens in {low // 10 * 10, high // 10 * 10} if 20 <= tens < 100]
        wanted = {
            each
            for least, most in ranges
            for _, each in self._values[
                bisect_left(self._values, (least, "")) : bisect_right(self._values, (most, "~"))
            ]
        }
        holding = sorted({position for each in wanted for position in self._index.holding(each)})
        return sorted(holding, key=case.overlap, reverse=True)[:_MOST_LOOKED_AT]

    def _agreeing(self, case: Case, claimed: Number) -> Iterator[tuple[int, Mention]]:
        within = bounds(claimed, case.text)

        def places() -> Iterator[int]:
            yield from case.surroundings
            yield from (each for each in self._elsewhere(case, *within) if each not in case.surroundings)

        for position in places():
            for given in self._numbers(position):
                if agrees(claimed, within, given):
                    yield position, _mention(case.passage(position), given)

    def _doubt(self, case: Case, mention: Mention, claimed: list[Mention]) -> Doubt | None:
        number = mention.number
        anywhere = False
        backing: list[Mention] = []
        rivals: list[Mention] = []
        for position, given in self._agreeing(case, number):
            anywhere = True
            if mention.closeness(given) >= _SAME_SENTENCE and mention.unit == given.unit:
                return None
            if self._is_plausible(case, mention, position, given):
                backing.append(given)
                rivals = rivals or self._rivals(case, mention, claimed)
                if not rivals:
                    return None
        rivals = rivals or self._rivals(case, mention, claimed)
        if backing and not _fits_better(mention, rivals[0], backing):
            return None
        shown = case.quoted(number.start, number.end)
        if backing:
            text = f"the evidence has {rivals[0].text} here, not {shown}"
        else:
            text = f"{shown} is not in the {'evidence' if anywhere else 'source'}"
            best = [each.text for each in rivals if mention.likeness(each) == mention.likeness(rivals[0])]
            text += f"; it has {listing(best, 2)}" if best else ""
        changed = bool(rivals and mention.closeness(rivals[0]) >= 2)
        if _is_tally(mention):
            strength = 0.6 if changed else 0.5 if rivals else 0.15
        else:
            strength = (0.6 if changed else 0.5) if anywhere else (0.85 if changed else 0.7)
        return Doubt(strength, Reason("number", text, number.start, number.end))

    def _is_plausible(self, case: Case, mention: Mention, position: int, given: Mention) -> bool:
        """Whether the number is more likely taken from this place than there by chance."""
        ours, theirs, closeness = mention.number, given.number, mention.closeness(given)
        if given.in_name or given.is_label:
            return closeness >= 2 and (given.in_name or mention.unit == given.unit)
        if ours.value == theirs.value and _is_distinctive(ours):
            return True
        if (ours.kind == "percent") != (theirs.kind == "percent") and min(ours.step, theirs.step) >= 1:
            return closeness >= 2 and not (given.unit if ours.kind == "percent" else mention.unit)
        if len(self._index.passages) <= SHORT_SOURCE:
            return True
        near, overlap = position in case.surroundings, case.overlap(position)
        if ours.kind == "year":
            return near or overlap > 0
        if mention.unit in given.after or given.unit in mention.after or mention.unit == given.unit != "":
            return (
                near
                or closeness >= 2
                or overlap >= 0.25
                or ours.value > _EVERYWHERE
                or mention.unit in _CURRENCIES
            )
        if ours.value <= _EVERYWHERE and ours.step >= 1 and ours.kind == "plain":
            return near and (closeness >= (2 if mention.unit else 1) or overlap >= 0.5)
        return overlap >= 0.4 or (near and overlap >= 0.2) or closeness >= (1 if near else 2)

    def _rivals(self, case: Case, mention: Mention, claimed: list[Mention]) -> list[Mention]:
        """Numbers of the same kind that the evidence has among like words, the closest in wording first."""
        used = [(each, bounds(each.number, case.text)) for each in claimed]
        rivals = []
        for position in case.closest:
            for given in self._numbers(position):
                if given.kind != mention.number.kind:
                    continue
                rival = _mention(case.passage(position), given)
                users = [each for each, within in used if agrees(each.number, within, given)]
                # The claim may use this number too, but for something else: two numbers have changed places.
                swapped = rival.unit == mention.unit != "" and all(each.unit != rival.unit for each in users)
                closeness = mention.closeness(rival)
                alike = given.value / 10 <= mention.number.value <= given.value * 10
                related = closeness >= 2 or (alike and (closeness or case.overlap(position) >= 0.3))
                if _is_tally(mention):
                    related = related and (rival.unit in mention.after or mention.unit in rival.after)
                if related and (swapped or not users) and _is_quantity(rival):
                    rivals.append(rival)
        return sorted(rivals, key=mention.likeness, reverse=True)


def _fits_better(mention: Mention, rival: Mention, backing: list[Mention]) -> bool:
    """Whether the claim's words belong to another number than the one that it gives."""
    closeness = mention.closeness(rival)
    if rival.unit == mention.unit != "" and all(mention.unit not in each.after for each in backing):
        return (
            closeness >= 2
            and closeness >= max(map(mention.closeness, backing))
            and any(each.unit for each in backing)
        )
    return closeness >= max(map(mention.closeness, backing)) + 2


def _is_distinctive(number: Number) -> bool:
    return (
        number.kind != "year"
        and len(f"{number.value:.6e}".partition("e")[0].replace(".", "").strip("0")) >= 3
    )


def _is_tally(mention: Mention) -> bool:
    """A small count is often the writer's own, of things that the source only lists."""
    number = mention.number
    return number.kind == "plain" and number.step == 1 and number.value <= 5


def _is_quantity(mention: Mention) -> bool:
    return not (mention.in_name or mention.is_label or mention.text.lower() in _LOOSE_WORDS)
