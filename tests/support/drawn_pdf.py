"""A small two-column paper drawn line by line, in an order and with faults that TeX would not produce."""

import textwrap

import pymupdf

from tests.readers.papers.typeset import paragraph

TITLE = "Drawing Papers by Hand"
ABSTRACT = "We draw a paper. " + paragraph("drawn", 3)
INTRODUCTION = [
    "Memory matters (Hochreiter and Schmidhuber, 1997). " + paragraph(1, 14),
    paragraph(2, 16),
    paragraph(3, 14) + " This ends the introduction.",
]
ENTRIES = [
    "Leo Breiman. 2001. Random forests. Machine Learning, 45(1):5-32.",
    "Sepp Hochreiter and Jürgen Schmidhuber. 1997. Long short-term memory. Neural Computation, 9(8):1735-1780.",
]
_ROWS = 52


def _lines():
    """Text, indent and font."""

    def heading(text):
        return [("", 0, "tiro"), (text, 0, "tibo"), ("", 0, "tiro")]

    def prose(text, first=12, rest=0):
        return [(line, rest if n else first, "tiro") for n, line in enumerate(textwrap.wrap(text, 52))]

    yield from [*heading("Abstract"), *prose(ABSTRACT, 0), *heading("1 Introduction")]
    for text in INTRODUCTION:
        yield from prose(text)
    yield from [
        *heading("2 Method"),
        *prose(paragraph(4, 30) + " This ends the body."),
        *heading("References"),
    ]
    for entry in ENTRIES:
        yield from prose(entry, 0, 12)
    yield from [*heading("Appendix A: Proofs"), *prose("Only the appendix says this. " + paragraph(5, 20))]


def second_page_opening():
    return next(text for text, _, _ in list(_lines())[2 * _ROWS :] if text)


def draw(order="columns", numbered=False, turned=False):
    """The file's bytes. `order` is "columns", "rows" (across both columns) or "backwards"."""
    lines = list(_lines())
    document = pymupdf.open()
    for number, first in enumerate(range(0, len(lines), 2 * _ROWS), 1):
        marks = [(250, 40, "Journal of Drawn Papers", 9, "tiit"), (300, 770, str(number + 100), 10, "tiro")]
        if number == 1:
            marks += [(200, 75, TITLE, 17, "tibo"), (220, 98, "Ada Lovelace and Charles Babbage", 11, "tiro")]
        for index, (text, indent, font) in enumerate(lines[first : first + 2 * _ROWS]):
            column, row = divmod(index, _ROWS)
            marks.append(
                (60 + 255 * column + indent, 120 + 12 * row, text, 12 if font == "tibo" else 10, font)
            )
            if numbered:
                marks.append((25 + 545 * column, 120 + 12 * row, f"{first + index:03}", 8, "hebo"))
        if order != "columns":
            marks.sort(key=lambda mark: mark[1::-1], reverse=order == "backwards")
        page = document.new_page(width=792 if turned else 612, height=612 if turned else 792)
        page.set_rotation(90 * turned)
        shape = page.new_shape()
        for x, y, text, size, font in marks:
            point = pymupdf.Point(x, y) * page.derotation_matrix
            shape.insert_text(point, text, fontsize=size, fontname=font, rotate=90 * turned)
        shape.commit()
    return document.tobytes()
