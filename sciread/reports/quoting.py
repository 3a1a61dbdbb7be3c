"""Users' text in a table's cell, as its reader would see it."""

import re
from collections.abc import Iterable

from sciread.records.outputs import Output, Span
from sciread.records.units import Unit
from sciread.reports.document import Cell
from sciread.text.claims import read_claim
from sciread.text.display import one_line, printable
from sciread.text.markup.parsing import parse_text
from sciread.text.markup.rendered import Rendered
from sciread.text.markup.structure import Styled

_WORD = re.compile(r"\S+")


def read_unit(unit: Unit, output: Output) -> Rendered:
    """A claim with its stem or its table's header, or a whole output."""
    if 0 < unit.claim <= len(output.claims):
        return read_claim(output, unit.claim).whole
    return parse_text(output.text).render()


def read_comment(comment: str) -> Rendered:
    """An annotator's comment. One that names a tag or a token stays as typed, since that is what it is about."""
    parsed = parse_text(comment)
    is_about_markup = "<" in comment or parsed.set_aside or parsed.comments
    return Rendered.raw(comment) if is_about_markup else parsed.render()


def quotation(shown: Rendered, marks: Iterable[Span] = ()) -> Cell:
    """A cell with a text and its styles. `marks` are stretches of the stored text to highlight."""
    highlights = [shown.to_shown(*mark) for mark in marks]
    return Cell(shown.text, marks=highlights, styles=shown.styles, is_quotation=True)


def excerpt(shown: Rendered, limit: int | None = None) -> Cell:
    """A cell with a text and its styles, with single spaces and cut to `limit` characters."""
    line = one_line(shown.text, limit)
    if not shown.styles:
        return Cell(line, is_quotation=True)
    words = _WORD.finditer(printable(shown.text))
    places = [place for word in words for place in range(word.start(), word.end() + 1)][: len(line)]
    squeezed = Rendered(line, places, [place + 1 for place in places])
    styles = [Styled(*squeezed.to_shown(start, end), style) for start, end, style in shown.styles]
    return Cell(line, styles=styles, is_quotation=True)


def joined(*parts: str | Cell) -> Cell:
    """One cell of plain words and excerpts, in which those keep their styles."""
    text, styles = "", list[Styled]()
    for part in (Cell(each) if isinstance(each, str) else each for each in parts):
        styles += (Styled(start + len(text), end + len(text), style) for start, end, style in part.styles)
        text += part.text
    return Cell(text, styles=styles, is_quotation=True)
