"""A study's stored claims as annotators will read them, with what lies between them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sciread.progress import Progress, no_progress
from sciread.records.outputs import Output, Span
from sciread.records.scope import Scope
from sciread.store import outputs
from sciread.text.claims import Piece, cut_text, read_claim, reference_claims
from sciread.text.markup.parsing import parse_text
from sciread.workflows.importing.cuts import DEFAULT_SPLIT, cut_claims
from sciread.workflows.importing.holds import Holds
from sciread.workflows.importing.recut import why_kept
from sciread.workflows.study import connect, protocol_of

_MAX_SURVEYED_CHARS = 1_000_000
_OUTPUT_OVERHEAD_CHARS = 300
"""Together, these keep the count beyond the outputs that are shown to a few seconds."""


class CutLine(NamedTuple):
    """A claim, or a stretch that is in none."""

    number: int | None
    kind: str
    """For a claim, "claim" or "reference". For anything else, why it was left out."""
    text: str
    stem: str = ""


class OutputCut(NamedTuple):
    """One output's claims and what was left out, in the order of its text."""

    output: Output
    lines: list[CutLine]
    default_claim_count: int | None
    """How many claims the default cut would give, if it would give others."""


@dataclass
class CutSurvey:
    """Counts over the outputs that were looked at, which are the first in scope."""

    outputs: int = 0
    claims: int = 0
    references: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    cut_otherwise: int = 0
    """How many outputs the default cut would give other claims."""
    kept: Counter[str] = field(default_factory=Counter)
    """Those of them that cannot be cut again, by the reason."""
    outputs_in_scope: int = 0
    has_more_to_show: bool = False


def view_claims(
    study: Path,
    scope: Scope,
    survey: CutSurvey,
    *,
    limit: int | None,
    only_left_out: bool = False,
    survey_all: bool = False,
    progress: Progress = no_progress,
) -> Iterator[OutputCut]:
    """The first `limit` outputs that have anything to show, each as soon as it is read. Fills in `survey`."""
    with connect(study) as store:
        protocol_of(store)
        holds, shown_count, size = Holds(store), 0, 0
        total = outputs.count(store, scope) if survey_all and not scope.where else None
        for output in outputs.stream(store, scope):
            is_full = limit is not None and shown_count >= limit
            if is_full and size > _MAX_SURVEYED_CHARS and not survey_all:
                survey.has_more_to_show, survey.outputs_in_scope = True, outputs.count(store, scope)
                return
            size += len(output.text) + _OUTPUT_OVERHEAD_CHARS
            left_out = _left_out(output)
            default_claim_count = _add_to_survey(survey, output, left_out, holds)
            progress(survey.outputs, total)
            if only_left_out and not left_out:
                continue
            survey.has_more_to_show = is_full
            if not is_full:
                shown_count += 1
                yield OutputCut(output, _lines(output, left_out, only_left_out), default_claim_count)
        survey.outputs_in_scope = survey.outputs


def _add_to_survey(survey: CutSurvey, output: Output, left_out: list[Piece], holds: Holds) -> int | None:
    """Count an output. Returns how many claims the default cut would give it, if it would give others."""
    survey.outputs += 1
    survey.claims += len(output.claims)
    survey.references += len(reference_claims(output))
    survey.left_out.update(map(_reason, left_out))
    if not output.text or (claims := cut_claims(output, DEFAULT_SPLIT)) == output.claims:
        return None
    survey.cut_otherwise += 1
    if reason := why_kept(output, DEFAULT_SPLIT, holds):
        survey.kept[reason] += 1
    return len(claims)


def _reason(piece: Piece) -> str:
    """Why a stretch is in no claim. Claims that were cut otherwise may leave out a statement."""
    return "statement" if piece.is_claim else piece.role


def _left_out(output: Output) -> list[Piece]:
    """The worded parts of the default cut's pieces that lie in none of the stored claims."""
    text, claims, found = output.text, output.claims, []
    for piece in cut_text(text):
        start, end = piece.span
        place = bisect_right(claims, start, key=lambda claim: claim.end)
        while start < end:
            stop, after = claims[place] if place < len(claims) else (end, end)
            part = Span(start, min(stop, end))
            if part == piece.span or (part.start < part.end and _has_words(text, part)):
                found.append(piece._replace(span=part))
            start, place = after, place + 1
    return found


def _has_words(text: str, span: Span) -> bool:
    """Whether a reader sees more in a stretch than marks, such as the "and (ii)" between two items."""
    return sum(map(str.isalpha, parse_text(text).prose(*span).text)) > len("andviii")


def _lines(output: Output, left_out: list[Piece], only_left_out: bool) -> list[CutLine]:
    parsed = parse_text(output.text)
    lines = [
        (piece.span.start, CutLine(None, _reason(piece), parsed.render(*piece.span).text))
        for piece in left_out
    ]
    for number in () if only_left_out else range(1, len(output.claims) + 1):
        claim = read_claim(output, number)
        kind = "reference" if claim.is_reference else "claim"
        lines.append((claim.span.start, CutLine(number, kind, claim.shown.text, claim.stem_text)))
    return [line for _, line in sorted(lines, key=lambda pair: pair[0])]
