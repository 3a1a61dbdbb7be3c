"""Run every check that needs no model on the claims of one source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from sciread.flags import wording
from sciread.flags.attribution import AttributionCheck
from sciread.flags.case import MAX_CLOSEST_PASSAGES, MAX_EVIDENCE_PASSAGES, Case, Doubt
from sciread.flags.citations import CitationCheck
from sciread.flags.directions import check_directions
from sciread.flags.evidence import SourceIndex
from sciread.flags.names import NameCheck
from sciread.flags.negations import check_negations
from sciread.flags.numbers import NumberCheck
from sciread.flags.overclaims import check_causes, check_overclaims
from sciread.flags.passages import index_part, is_title
from sciread.flags.reading import as_asserted
from sciread.flags.references import KnownWorks
from sciread.flags.significance import check_significance
from sciread.records.flags import Passage, Reason
from sciread.records.papers import Work
from sciread.text.acronyms import defined_acronyms
from sciread.text.sources import SourcePart
from sciread.text.statements import Statement, as_statement

if TYPE_CHECKING:
    from sciread.flags.meaning import Embed

MAX_CLAIM_CHARS = 3000
_MIN_LOG_ODDS_TO_EXPLAIN = -1.1
"""Just under a risk of a quarter, below which `risk.make_flag` shows no reason about wording."""
_FOUND_ENTRY_LOG_ODDS = -5.0
_STRENGTH_TO_FLAG = 0.5
_MAX_ACRONYMS = 100
_PARTS_PER_SOURCE = 4
_CJK_SCRIPTS = ("Cjk", "Hiragana", "Katakana", "Hangul")


_Check = Callable[[Case], Iterator[Doubt]]
Acronyms = tuple[tuple[str, str], ...]
"""Acronyms, each with the words that it stands for."""


@dataclass(slots=True)
class Examined:
    """What is known of a claim so far. Models add to it, and `risk.make_flag` sums it up."""

    claim: str
    """As it is read. The offsets of the reasons are into the stored claim."""
    log_odds: float | None = None
    """That the claim is wrong, by its wording and any model's opinion. None if it could not be checked."""
    doubts: list[Doubt] = field(default_factory=list)
    weighed: frozenset[Doubt] = frozenset()
    """Those of the doubts that `log_odds` counts already."""
    wording_reason: Reason | None = None
    """Which words the source lacks, where the wording is far enough from it to say so."""
    evidence: list[Passage] = field(default_factory=list)
    context: list[Passage] = field(default_factory=list)
    """The passages next to the best evidence or, where nothing matches, the opening of the source."""
    statement: str = ""
    """The claim without its headings and citations."""
    copied: bool = False
    """The claim stands word for word in its evidence, and no check doubts it."""
    is_statement: bool = True
    """False for a reference entry or reasoning, which no model is asked about and no risk score counts."""

    @property
    def can_be_weighed(self) -> bool:
        """Whether a model's opinion of its support is wanted."""
        return self.is_statement and self.log_odds is not None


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

    def __init__(
        self, index: SourceIndex, embed: "Embed | None" = None, bibliography: Sequence[Work] = ()
    ) -> None:
        self.index = index
        self._known = KnownWorks(index.related, bibliography)
        self._citations = CitationCheck(index, self._known)
        numbers, attribution = NumberCheck(index), AttributionCheck(index)
        # A copy may have lost the "not" or the minus before its words, or credit them to another work.
        self._checks_of_copy: Sequence[_Check] = (numbers, attribution, check_negations)
        # Where two point at the same words, the earlier one gives the reason.
        self._checks: Sequence[_Check] = (
            numbers,
            attribution,
            NameCheck(index),
            check_significance,
            check_negations,
            check_directions,
            check_overclaims,
            check_causes,
        )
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

    def examine(self, claim: str | Statement, acronyms: Acronyms = ()) -> Examined:
        """Find a claim's evidence and all that speaks against it, or why it cannot be checked."""
        text = claim if isinstance(claim, str) else claim.text
        if len(text) > MAX_CLAIM_CHARS and (isinstance(claim, str) or claim.kind == "statement"):
            return _unchecked(Examined(text), f"the claim has over {MAX_CLAIM_CHARS:,} characters")
        read = as_statement(claim, self.index.related)
        if read.kind == "set aside":
            return _unchecked(
                Examined(text, is_statement=False), "the claim is the model's reasoning, or a token"
            )
        if read.kind == "reference":
            return self._look_up(read)
        result = self._check(as_asserted(read), acronyms)
        if read.stored:
            result.doubts = [Doubt(strength, _in_stored(reason, read)) for strength, reason in result.doubts]
            result.wording_reason = result.wording_reason and _in_stored(result.wording_reason, read)
        return result

    def _look_up(self, entry: Statement) -> Examined:
        """Examine a reference entry. Its evidence is the related paper that it names."""
        own = [self.index.positions_of_work(work) for work in self.index.works_of(entry)]
        evidence = [
            self.index.passages[each] for positions in own for each in positions[:MAX_CLOSEST_PASSAGES]
        ]
        doubt = self._known.doubt(entry.cited[0].entry, "")
        log_odds, doubts = (None, [doubt]) if doubt else (_FOUND_ENTRY_LOG_ODDS, [])
        return Examined(entry.text, log_odds, doubts, evidence=evidence, is_statement=False)

    def _check(self, claim: Statement, acronyms: Acronyms) -> Examined:
        problem, script = self._source_problem, main_script(claim.text)
        if problem is None and script not in ("Latin", None):
            problem = f"the claim is in {script} script"
        case = Case(claim, self.index, None if problem else self._ranker, dict(acronyms))
        passages = self.index.passages
        result = Examined(claim.text, evidence=[passages[position] for position in case.evidence])
        if problem:
            return _unchecked(result, problem)
        result.context = [passages[position] for position in case.surroundings[len(case.evidence) :]]
        beside = (each for each in result.context if not is_title(each))
        result.evidence += islice(beside, max(0, MAX_CLOSEST_PASSAGES - len(result.evidence)))
        if not case.evidence:
            result.context = passages[:MAX_EVIDENCE_PASSAGES]
        result.doubts = list(self._citations(case))
        if not case.terms:
            return _unchecked(result, "the claim has no words to look for")
        for check in self._checks_of_copy if case.copied else self._checks:
            result.doubts += [each for each in check(case) if not _is_said(each.reason, result.doubts)]
        result.log_odds = wording.log_odds(case)
        if result.log_odds > _MIN_LOG_ODDS_TO_EXPLAIN:
            result.wording_reason = wording.explain(case, [doubt.reason for doubt in result.doubts])
        result.statement = case.as_sentence(0, len(claim.text))
        result.copied = case.copied and not result.doubts
        return result


class OutputClaims(NamedTuple):
    """The claims of one output, with what they are checked against."""

    claims: Sequence[str | Statement]
    parts: tuple[SourcePart, ...]
    related: tuple[Work, ...] = ()
    bibliography: tuple[Work, ...] = ()
    """Further works that a reference entry may name."""


class Examiner:
    """Examines the claims of any outputs, in any order, and keeps the indexes of the last `sources` sources.

    Tasks share parts of a source, and systems write the same sentences. Each is worked on once.
    """

    def __init__(self, embed: "Embed | None" = None, sources: int | None = None) -> None:
        cached_index_part = lru_cache(sources and sources * _PARTS_PER_SOURCE)(index_part)

        @lru_cache(sources)
        def examiner_of(
            parts: tuple[SourcePart, ...], related: tuple[Work, ...], bibliography: tuple[Work, ...]
        ) -> Callable[[str | Statement, Acronyms], Examined]:
            return cache(Checker(SourceIndex(parts, related, cached_index_part), embed, bibliography).examine)

        self._examiner_of = examiner_of

    def examine(self, text: OutputClaims, numbers: Iterable[int] | None = None) -> list[Examined]:
        """Examine an output's claims: all of them, or those with these numbers, which start at 1."""
        examine = self._examiner_of(text.parts, text.related, text.bibliography)
        claims = list(zip(text.claims, _acronyms_of(text.claims), strict=True))
        found = (examine(*each) for each in (claims if numbers is None else (claims[n - 1] for n in numbers)))
        return [replace(each, doubts=list(each.doubts)) for each in found]  # Models add to these.


def examine_all(texts: Sequence[OutputClaims], embed: "Embed | None" = None) -> list[list[Examined]]:
    """Examine every claim of every output."""
    return list(map(Examiner(embed).examine, texts))


def _acronyms_of(claims: Sequence[str | Statement]) -> list[Acronyms]:
    """For each claim of an output, those of its acronyms that it or another of the claims defines."""
    texts = [claim if isinstance(claim, str) else claim.text for claim in claims]
    defined = {
        text[slice(*short)].removesuffix("s"): text[slice(*long)]
        for text in texts
        if "(" in text and len(text) <= MAX_CLAIM_CHARS
        for short, long in defined_acronyms(text)
    }
    kept = list(defined.items())[:_MAX_ACRONYMS]
    return [tuple(each for each in kept if each[0] in text) for text in texts]


def _is_said(reason: Reason, doubts: list[Doubt]) -> bool:
    """Whether a doubt that flags the claim already points at some of a reason's words."""
    return any(
        strength >= _STRENGTH_TO_FLAG and other.start < reason.end and reason.start < other.end
        for strength, other in doubts
    )


def _in_stored(reason: Reason, claim: Statement) -> Reason:
    return Reason(reason.kind, reason.text, *claim.to_stored(reason.start, reason.end))


def _unchecked(result: Examined, cause: str) -> Examined:
    result.doubts.append(Doubt(0.0, Reason("unchecked", f"could not check: {cause}")))
    return result
