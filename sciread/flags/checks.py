"""Run every check that needs no model on the claims of one source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from sciread.flags import wording
from sciread.flags.case import MAX_CLOSEST_PASSAGES, Case, Doubt
from sciread.flags.citations import CitationCheck
from sciread.flags.evidence import SourceIndex, index_part
from sciread.flags.names import NameCheck
from sciread.flags.numbers import NumberCheck
from sciread.flags.overclaims import check_overclaims
from sciread.flags.polarity import check_polarity
from sciread.records.flags import Passage, Reason
from sciread.records.papers import Work
from sciread.text.sources import SourcePart

if TYPE_CHECKING:
    from sciread.flags.meaning import Embed

MAX_CLAIM_CHARS = 3000
_MIN_LOG_ODDS_TO_EXPLAIN = -2.5
_CJK_SCRIPTS = ("Cjk", "Hiragana", "Katakana", "Hangul")


@dataclass(slots=True)
class Examined:
    """What is known of a claim so far. Models add to it, and `risk.make_flag` sums it up."""

    claim: str
    log_odds: float | None = None
    """That the claim is wrong, by its wording and any model's opinion. None if it could not be checked."""
    doubts: list[Doubt] = field(default_factory=list)
    wording_reason: Reason | None = None
    """Which words the source lacks, where the wording is far enough from it to say so."""
    evidence: list[Passage] = field(default_factory=list)
    context: list[Passage] = field(default_factory=list)
    """The passages next to the best evidence."""
    statement: str = ""
    """The claim without its citations."""
    copied: bool = False
    """The claim stands word for word in its evidence, and no check doubts it."""


@cache
def _script_of(character: str) -> str:
    """The script of a letter. Empty for any other character."""
    name = unicodedata.name(character, "").partition(" ")[0].title() if character.isalpha() else ""
    if name in ("Fullwidth", "Mathematical", "Modifier"):
        return "Latin"
    return "CJK" if name in _CJK_SCRIPTS else name


def main_script(text: str) -> str | None:
    """The script that most of a text is written in, such as "Latin". None if it has no letters."""
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if 8 * non_ascii < len(text) and re.search("[A-Za-z]", text):
        return "Latin"
    counts = Counter(map(_script_of, text))
    del counts[""]
    counts["CJK"] *= 3  # One character says about as much as three letters.
    return max(+counts, key=counts.__getitem__, default=None)


class Checker:
    """Runs the checks on claims against one source. With `embed`, evidence is ranked by meaning too."""

    def __init__(self, index: SourceIndex, embed: "Embed | None" = None) -> None:
        self.index = index
        self._citations = CitationCheck(index)
        self._checks = (NumberCheck(index), NameCheck(index), check_polarity, check_overclaims)
        self._ranker = None
        if embed is not None:
            from sciread.flags.meaning import SemanticRanker

            self._ranker = SemanticRanker(index, embed)

    @cached_property
    def _source_problem(self) -> str | None:
        """Why no claim can be checked against this source, if so."""
        script = main_script("\n".join(part.text for part in self.index.parts if part.field != "title"))
        if script is None:
            titled = any(part.field == "title" for part in self.index.parts)
            return "the source is only a title" if titled else "the source is empty"
        return None if script == "Latin" else f"the source is in {script} script"

    def examine(self, claim: str) -> Examined:
        """Find a claim's evidence and all that speaks against it, or why it cannot be checked."""
        if len(claim) > MAX_CLAIM_CHARS:
            return _unchecked(Examined(claim), f"the claim has over {MAX_CLAIM_CHARS:,} characters")
        problem, script = self._source_problem, main_script(claim)
        if problem is None and script not in ("Latin", None):
            problem = f"the claim is in {script} script"
        case = Case(claim, self.index, None if problem else self._ranker)
        passages = self.index.passages
        result = Examined(claim, evidence=[passages[position] for position in case.evidence])
        if problem:
            return _unchecked(result, problem)
        result.context = [passages[position] for position in case.surroundings[len(case.evidence) :]]
        if len(result.evidence) < MAX_CLOSEST_PASSAGES:
            padded = dict.fromkeys([*result.evidence, *result.context, *passages[:MAX_CLOSEST_PASSAGES]])
            result.evidence = list(padded)[:MAX_CLOSEST_PASSAGES]
        result.doubts = list(self._citations(case))
        if not case.terms:
            return _unchecked(result, "the claim has no words to look for")
        # A copy has the source's numbers and names, but may have lost the "not" before it.
        checks = (check_polarity,) if case.copied else self._checks
        for check in checks:
            result.doubts += check(case)
        result.log_odds = wording.log_odds(case)
        if result.log_odds > _MIN_LOG_ODDS_TO_EXPLAIN:
            result.wording_reason = wording.explain(case, [doubt.reason for doubt in result.doubts])
        result.statement = case.statement
        result.copied = case.copied and not result.doubts
        return result


class OutputClaims(NamedTuple):
    """The claims of one output, with what they are checked against."""

    claims: Sequence[str]
    parts: tuple[SourcePart, ...]
    related: tuple[Work, ...] = ()


def examine_all(texts: Sequence[OutputClaims], embed: "Embed | None" = None) -> list[list[Examined]]:
    """Examine every claim of every output.

    Tasks share parts of a source, and systems write the same sentences. Each is worked on once.
    """
    cached_index_part = cache(index_part)

    @cache
    def examiner(parts: tuple[SourcePart, ...], related: tuple[Work, ...]) -> Callable[[str], Examined]:
        return cache(Checker(SourceIndex(parts, related, cached_index_part), embed).examine)

    results = []
    for claims, parts, related in texts:
        examined = map(examiner(parts, related), claims)
        results.append([replace(each, doubts=list(each.doubts)) for each in examined])  # Models add to these.
    return results


def _unchecked(result: Examined, cause: str) -> Examined:
    result.doubts.append(Doubt(0.0, Reason("unchecked", f"could not check: {cause}")))
    return result
