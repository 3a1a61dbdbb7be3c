"""Run every check that needs no model on the claims of one source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from sciread.flags import wording
from sciread.flags.case import CLOSEST, Case, Doubt
from sciread.flags.citations import CitationCheck
from sciread.flags.evidence import SourceIndex, read_part
from sciread.flags.names import NameCheck
from sciread.flags.numbers import NumberCheck
from sciread.flags.overclaims import check_overclaims
from sciread.flags.polarity import check_polarity
from sciread.records.flags import Passage, Reason
from sciread.records.papers import Work
from sciread.text.sources import SourcePart

if TYPE_CHECKING:
    from sciread.flags.meaning import Embed

LONGEST_CLAIM = 3000
_WORTH_EXPLAINING = -2.5
_DENSE_SCRIPTS = ("Cjk", "Hiragana", "Katakana", "Hangul")


@dataclass(slots=True)
class Examined:
    """What is known of a claim so far. Models add to it, and `risk.conclude` sums it up."""

    claim: str
    log_odds: float | None = None
    """From the wording, and from any model's opinion. None where the claim could not be checked."""
    doubts: list[Doubt] = field(default_factory=list)
    wording: Reason | None = None
    evidence: list[Passage] = field(default_factory=list)
    context: list[Passage] = field(default_factory=list)
    """The passages next to the best evidence."""
    statement: str = ""
    """The claim without its citations."""
    copied: bool = False
    """The claim stands word for word in its evidence, and no check doubts it."""


@cache
def _script_of(character: str) -> str:
    name = unicodedata.name(character, "").partition(" ")[0].title() if character.isalpha() else ""
    if name in ("Fullwidth", "Mathematical", "Modifier"):
        return "Latin"
    return "CJK" if name in _DENSE_SCRIPTS else name


def script(text: str) -> str:
    """The script that most of a text is written in, such as "Latin". Empty if it has no letters."""
    unusual = len(text) - len(text.encode("ascii", "ignore"))
    if 8 * unusual < len(text) and re.search("[A-Za-z]", text):
        return "Latin"
    counts = Counter(map(_script_of, text))
    del counts[""]
    counts["CJK"] *= 3  # One character says about as much as three letters.
    return max(+counts, key=counts.__getitem__, default="")


class Checker:
    def __init__(self, index: SourceIndex, embed: "Embed | None" = None) -> None:
        self.index = index
        self._citations = CitationCheck(index)
        self._checks = (NumberCheck(index), NameCheck(index), check_polarity, check_overclaims)
        self._meaning = None
        if embed is not None:
            from sciread.flags.meaning import Meaning

            self._meaning = Meaning(index, embed)

    @cached_property
    def _obstacle(self) -> str:
        """Why no claim can be checked against this source, if so."""
        written = script("\n".join(part.text for part in self.index.parts if part.field != "title"))
        if not written:
            titled = any(part.field == "title" for part in self.index.parts)
            return "the source is only a title" if titled else "the source is empty"
        return "" if written == "Latin" else f"the source is in {written} script"

    def examine(self, claim: str) -> Examined:
        if len(claim) > LONGEST_CLAIM:
            return _unchecked(Examined(claim), f"the claim has over {LONGEST_CLAIM:,} characters")
        written = script(claim)
        obstacle = self._obstacle or (
            f"the claim is in {written} script" if written not in ("Latin", "") else ""
        )
        case = Case(claim, self.index, None if obstacle else self._meaning)
        passages = self.index.passages
        result = Examined(claim, evidence=[passages[position] for position in case.found])
        if obstacle:
            return _unchecked(result, obstacle)
        result.context = [passages[position] for position in case.surroundings[len(case.found) :]]
        if len(result.evidence) < CLOSEST:
            spare = dict.fromkeys([*result.evidence, *result.context, *passages[:CLOSEST]])
            result.evidence = list(spare)[:CLOSEST]
        result.doubts = list(self._citations(case))
        if not case.terms:
            return _unchecked(result, "the claim has no words to look for")
        # A copy has the source's numbers and names, but may have lost the "not" before it.
        for check in (check_polarity,) if case.copied else self._checks:
            result.doubts += check(case)
        result.log_odds = wording.log_odds(case)
        if result.log_odds > _WORTH_EXPLAINING:
            result.wording = wording.explain(case, [doubt.reason for doubt in result.doubts])
        result.statement = case.statement
        result.copied = case.copied and not result.doubts
        return result


class OutputClaims(NamedTuple):
    """The claims of one output, with what they are checked against."""

    claims: Sequence[str]
    parts: tuple[SourcePart, ...]
    related: tuple[Work, ...] = ()


def examine_all(texts: Sequence[OutputClaims], embed: "Embed | None" = None) -> list[list[Examined]]:
    """Tasks share parts of a source, and systems write the same sentences. Each is worked on once."""
    read = cache(read_part)
    examiner = cache(lambda parts, related: cache(Checker(SourceIndex(parts, related, read), embed).examine))
    found = []
    for claims, parts, related in texts:
        examined = map(examiner(parts, related), claims)
        found.append([replace(each, doubts=list(each.doubts)) for each in examined])  # Models add to these.
    return found


def _unchecked(result: Examined, cause: str) -> Examined:
    result.doubts.append(Doubt(0.0, Reason("unchecked", f"could not check: {cause}")))
    return result
