"""A stored claim as it is read: without markup, and with the stem or the table header that it needs.

Only offsets are stored. The rest is found again from the text, so it also holds for claims that were cut
elsewhere.
"""

from bisect import bisect_right
from typing import NamedTuple

from sciread.records.outputs import Output, Span
from sciread.text.claims.cutting import Piece, cut_text
from sciread.text.claims.references import may_have_entries
from sciread.text.claims.titles import bare
from sciread.text.markup.parsing import ParsedText, parse_text
from sciread.text.markup.rendered import Rendered

_MAX_STEM_CHARS = 400


class Claim(NamedTuple):
    """One claim of an output, as people and checks read it."""

    span: Span
    shown: Rendered
    """Its own words. Those of a table's row follow their columns' names: "Treatment: Copper; Effect: none"."""
    stem: Span | None = None
    """The stored words that it completes."""
    stem_text: str = ""
    is_reference: bool = False
    """Whether it is an entry of a reference list, which exists or not, and counts in no rate of support."""

    @property
    def whole(self) -> Rendered:
        """The stem, if any, and the claim: what is judged."""
        if not self.stem_text:
            return self.shown
        return Rendered.joined([Rendered.added(f"{self.stem_text} ", self.span.start), self.shown])


def read_claim(output: Output, number: int) -> Claim:
    """A claim of an output, counting from 1."""
    span, parsed = output.claims[number - 1], parse_text(output.text)
    piece = _piece_at(output.text, span)
    if piece and piece.role == "row" and piece.stem:
        return Claim(span, _row_with_header(parsed, piece.span, piece.stem, span))
    shown = parsed.render(*span).stripped()
    if piece is None or piece.stem is None or piece.stem.end > span.start:
        return Claim(span, shown, is_reference=bool(piece and piece.role == "reference"))
    stem = bare(" ".join(parsed.render(*piece.stem).text.split())[-_MAX_STEM_CHARS:])
    return Claim(span, shown, piece.stem, stem if stem.endswith("?") else f"{stem.rstrip(';,')}:")


def reference_claims(output: Output) -> frozenset[int]:
    """The numbers of the claims that are entries of a reference list, or parts of one."""
    if not may_have_entries(output.text):
        return frozenset()
    pieces = enumerate((_piece_at(output.text, span) for span in output.claims), 1)
    return frozenset(number for number, piece in pieces if piece and piece.role == "reference")


def _piece_at(text: str, span: Span) -> Piece | None:
    """The piece of today's cut that holds most of a stretch."""
    pieces, middle = cut_text(text), (span.start + span.end) // 2
    place = bisect_right(pieces, middle, key=lambda piece: piece.span.start) - 1
    if place < 0:
        return None
    shared = min(span.end, pieces[place].span.end) - max(span.start, pieces[place].span.start)
    return pieces[place] if 2 * shared > span.end - span.start else None


def _row_with_header(parsed: ParsedText, row: Span, header: Span, claim: Span) -> Rendered:
    def cells(span: Span) -> tuple[Span, ...]:
        return parsed.blocks[bisect_right(parsed.blocks, span.start, key=lambda block: block.start) - 1].cells

    names = [parsed.render(*cell).text.strip() for cell in cells(header)]
    parts: list[Rendered] = []
    for column, (start, end) in enumerate(cells(row)):
        start, end = max(start, claim.start), min(end, claim.end)
        if start < end:
            name = f"{names[column]}: " if column < len(names) and names[column] else ""
            parts += [Rendered.added("; " * bool(parts) + name, start), parsed.render(start, end).stripped()]
    return Rendered.joined(parts) if parts else parsed.render(*claim)
