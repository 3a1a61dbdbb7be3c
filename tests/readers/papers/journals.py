"""One made-up paper, drawn in the manner of journals and word processors, so that its right parse is known."""

import random
import re
from functools import cache
from typing import NamedTuple

import pymupdf

from sciread.records.papers import Paper
from tests.readers.papers.typeset import paragraph

TITLE = "Sparse experts can be pruned without loss on difficult benchmarks"
AUTHORS = "Ada Lovelace, Charles Babbage and Mary Somerville"
ABSTRACT = f"Experts are costly. {paragraph('abstract', 9)} That concludes the summary."
INTRODUCTION = (
    f"Pruning has a long history [1,2] and many uses [3] today. {paragraph(0)}",
    f"{paragraph(1)} Others disagree [4-6] about this. {paragraph(2, 3)}",
    paragraph(3, 9),
    f"Here we prune them. {paragraph(4)} This sentence ends the introduction.",
)
SIDE_TEXT = (
    "Reviewers asked whether pruning by magnitude would have done as well, and we owe them an answer. "
)
_SURNAMES = ("Bayes", "Cantor", "Dirac", "Euler", "Fermi", "Gauss", "Hilbert", "Noether")
ENTRIES = tuple(
    f"{name}, A. & Turing, B. Pruning networks of kind {name[0]}. J. Examples {n + 3}, 10-19 ({2001 + n})."
    for n, name in enumerate(_SURNAMES)
)
_FONTS = ("tiro", "tibo", "tiit", "helv", "hebo")
_TOP, _BOTTOM = 70, 730


class Type(NamedTuple):
    font: str
    size: float
    indent: float = 0
    """Of the first line. A negative one hangs."""
    before: float = 0
    justified: bool = False


class Frame(NamedTuple):
    page: int
    x0: float
    x1: float
    top: float = _TOP
    bottom: float = _BOTTOM


class Box(NamedTuple):
    """Text outside the flow, which the columns avoid."""

    frame: Frame
    paragraphs: tuple[tuple[str, Type], ...]


class Layout(NamedTuple):
    columns: tuple[tuple[float, float], ...] = ((50, 298), (314, 562))
    body: Type = Type("tiro", 9.5, 10, justified=True)
    heading: Type = Type("hebo", 10.5, before=11)
    abstract: Type = Type("tiro", 9, before=5, justified=True)
    entry: Type = Type("tiro", 7.5, -12)
    references_heading: Type | None = None
    abstract_label: str = "Abstract"
    abstract_parts: tuple[str, ...] = ()
    abstract_frame: Frame | None = None
    """Where the abstract stands, if not in the columns."""
    keywords: str = ""
    start: float = 150
    """Where the columns start on the first page."""
    sections: tuple[str, ...] = ("Introduction", "Results", "Discussion", "References")
    """An empty one has no heading, and one that ends in a full stop is run in."""
    label: str = "{}. "
    raised: bool = False
    boxes: tuple[Box, ...] = ()
    entries: tuple[str, ...] = ENTRIES
    before_body: tuple[tuple[str, Type], ...] = ()
    """Paragraphs in the columns between the front matter and the introduction."""
    after_entries: tuple[tuple[str, Type], ...] = ()


@cache
def _width(word, font):
    return pymupdf.get_text_length(word, font, 1)


class _Sheets:
    """Pages as content streams."""

    def __init__(self, raised):
        self.streams, self._raised = [], raised

    def _pieces(self, text, type_):
        """The text, font, size and rise of each stretch. A run-in heading stands before "|"."""
        head, _, text = text.rpartition("|")
        yield head, "tibo", type_.size, 0
        for n, piece in enumerate(re.split(r" \[([\d,-]+)\]", text) if self._raised else [text]):
            yield (piece, type_.font, type_.size * 0.65, 3.5) if n % 2 else (piece, type_.font, type_.size, 0)

    def _measure(self, text, type_):
        pieces = self._pieces(text, type_)
        return sum(size * sum(_width(c, font) for c in piece) for piece, font, size, _ in pieces)

    def _draw(self, page, x, y, text, type_, room):
        self.streams += [""] * (page + 1 - len(self.streams))
        spacing = max(0, room - self._measure(text, type_)) / max(
            1, text.count(" ") - self._raised * text.count(" [")
        )
        shown = "".join(
            f"/{font} {size} Tf {rise} Ts <{piece.encode('latin-1').hex()}> Tj "
            for piece, font, size, rise in self._pieces(text, type_)
        )
        self.streams[page] += f"BT {spacing:.3f} Tw {x} {792 - y:.2f} Td {shown}ET\n"

    def flow(self, frames, paragraphs, obstacles=()):
        frames = iter(frames)
        frame = next(frames)
        y = frame.top
        for text, type_ in paragraphs:
            words, is_first = re.findall(r"[^|]*\|\S+|\S+(?: \[[\d,-]+\])?", text), True
            y += type_.before
            while words:
                y += 1.2 * type_.size
                if y > frame.bottom - (25 if type_.before > 8 and is_first else 0):
                    frame = next(frames)
                    y = frame.top + 1.2 * type_.size
                x0, x1 = frame.x0, frame.x1
                for box in obstacles:
                    if (
                        box.page == frame.page
                        and box.top - 8 < y < box.bottom + 15
                        and box.x0 < x1
                        and box.x1 > x0
                    ):
                        x0, x1 = (x0, box.x0 - 12) if box.x0 > x0 else (box.x1 + 12, x1)
                if x1 - x0 < 60:
                    continue
                x0 += max(0, type_.indent if is_first else -type_.indent)
                taken = 1
                while taken < len(words) and self._measure(" ".join(words[: taken + 1]), type_) < x1 - x0:
                    taken += 1
                line, words, is_first = " ".join(words[:taken]), words[taken:], False
                self._draw(frame.page, x0, y, line, type_, (x1 - x0) * bool(words and type_.justified))


def _abstract(layout):
    label = [(layout.abstract_label, layout.heading)] if layout.abstract_label else []
    if not layout.abstract_parts:
        return [*label, (ABSTRACT, layout.abstract)]
    part = Type("hebo", layout.heading.size, before=9)
    return label + [
        each
        for name in layout.abstract_parts
        for each in ((name, part), (paragraph(name, 3), layout.abstract))
    ]


def abstract_text(layout):
    return " ".join(text for text, _ in _abstract(layout)[bool(layout.abstract_label) :])


def wrong_parts(paper: Paper, layout: Layout) -> list[str]:
    """The names of the parts that were not read word for word."""
    right = {
        "title": paper.title == TITLE,
        "abstract": paper.abstract == abstract_text(layout),
        "introduction": paper.introduction.split() == " ".join(INTRODUCTION).split(),
        "bibliography": tuple(work.raw for work in paper.bibliography) == layout.entries,
    }
    return [name for name, is_right in right.items() if not is_right]


def _body(layout):
    yield from layout.before_body
    texts = (
        INTRODUCTION,
        [paragraph(n) for n in range(10, 17)],
        [paragraph(20), "This sentence ends the body."],
    )
    for name, (first, *others) in zip(layout.sections, texts, strict=False):
        if name.endswith("."):
            first = f"{name}| {first}"
        elif name:
            yield name, layout.heading
        yield first, layout.body._replace(before=4 if name else 8)
        yield from ((text, layout.body) for text in others)
    yield layout.sections[-1], layout.references_heading or layout.heading
    yield from ((layout.label.format(n) + entry, layout.entry) for n, entry in enumerate(layout.entries, 1))
    yield from layout.after_entries


def draw(layout: Layout) -> pymupdf.Document:
    """The open document."""
    sheets, left, right = _Sheets(layout.raised), layout.columns[0][0], layout.columns[-1][1]
    sheets.flow(
        [Frame(0, left, right, 55)], [(TITLE, Type("hebo", 19)), (AUTHORS, Type("helv", 10, before=8))]
    )
    front = [*_abstract(layout), (layout.keywords, Type("helv", 8, before=8))]
    if layout.abstract_frame:
        sheets.flow([layout.abstract_frame], front)
    frames = (
        Frame(page, *column, _TOP if page else layout.start)
        for page in range(20)
        for column in layout.columns
    )
    sheets.flow(
        frames,
        [*([] if layout.abstract_frame else front), *_body(layout)],
        [box.frame for box in layout.boxes],
    )
    for box in layout.boxes:
        sheets.flow([box.frame._replace(bottom=_BOTTOM + 20)], box.paragraphs)
    document = pymupdf.open()
    for number in range(len(sheets.streams)):
        sheets.flow(
            [Frame(number, left, right, 755, 790)],
            [(f"Drawn Letters, volume 7, page {number + 1}", Type("helv", 7))],
        )
        page = document.new_page(width=612, height=792)
        for font in _FONTS:
            page.insert_font(font)
        stream = document.get_new_xref()
        document.update_object(stream, "<<>>")
        document.update_stream(stream, sheets.streams[number].encode())
        page.set_contents(stream)
    return document


def _box(frame, type_, heading="", times=2):
    return Box(frame, ((heading, Type("hebo", type_.size + 1)), (SIDE_TEXT * times, type_)))


_ONE_COLUMN = Layout(
    columns=((72, 540),), body=Type("tiro", 11, 14, justified=True), heading=Type("tibo", 12, before=12)
)
_NATURE = Layout(
    abstract=Type("tibo", 9.5, justified=True),
    abstract_label="",
    sections=("", "Pruned routers", "Cheap experts", ""),
    raised=True,
)
_STATEMENT = Type("tiro", 7.5, before=6, justified=True)
_STATEMENTS = (
    ("Conflict of Interest:| The authors have none. " + SIDE_TEXT, _STATEMENT),
    ("Lovelace, A. (2020) holds the rights to this article.", _STATEMENT),
)


def _with_foot(text):
    """Two columns with a note in the body's type at the foot of the first."""
    foot = Box(Frame(0, 50, 298, 690, 730), ((text, Type("tiro", 9.5, justified=True)),))
    return Layout(abstract_frame=Frame(0, 50, 562, 130), start=480, boxes=(foot,))


LAYOUTS = {
    "small references heading": Layout(
        abstract_frame=Frame(0, 60, 552, 130),
        start=260,
        references_heading=Type("hebo", 7.5, before=9),
        sections=("Background", "Methods", "Conclusions", "References"),
    ),
    "side bar": _ONE_COLUMN._replace(
        columns=((190, 570),),
        boxes=(_box(Frame(0, 36, 165, 250, 600), Type("helv", 8), "Editor", 6),),
    ),
    "side bar over two columns": Layout(
        abstract_frame=Frame(0, 215, 562, 130),
        start=340,
        boxes=(_box(Frame(0, 50, 190, 140, 300), Type("helv", 8), "Edited by"),),
    ),
    "article info beside the abstract": _ONE_COLUMN._replace(
        abstract_label="a b s t r a c t",
        abstract=Type("tiro", 8, before=14, justified=True),
        abstract_frame=Frame(0, 230, 540, 140),
        start=310,
        boxes=(
            Box(
                Frame(0, 72, 205, 140, 260),
                (
                    ("a r t i c l e   i n f o", _ONE_COLUMN.heading),
                    ("Keywords:", Type("tiit", 8, before=14)),
                    *[("Pruning", Type("tiro", 8))] * 4,
                ),
            ),
        ),
    ),
    "abstract over a page's end": _ONE_COLUMN._replace(
        start=620,
        abstract=Type("tiro", 11, before=4, justified=True),
        keywords="Keywords: pruning; experts",
        boxes=(Box(Frame(0, 72, 540, 715, 730), (("* Some University, London", Type("tiro", 9)),)),),
    ),
    "structured abstract": _ONE_COLUMN._replace(
        heading=Type("hebo", 12, before=12),
        abstract_parts=("Background", "Methods", "Results", "Conclusions"),
    ),
    "numbered headings in the body's font": _ONE_COLUMN._replace(
        heading=Type("tiro", 11, before=12),
        body=Type("tiro", 11, before=5, justified=True),
        sections=("1 Introduction", "2 Pruned routers", "3 Discussion", "References"),
        label="[{}] ",
    ),
    "headings in the body's font": _ONE_COLUMN._replace(
        heading=Type("tiro", 11, before=12),
        sections=("Introduction", "Pruned routers", "Discussion", "References"),
    ),
    "margin comments": _ONE_COLUMN._replace(
        columns=((50, 400),),
        body=Type("tiro", 10, 14),
        boxes=(
            _box(Frame(0, 425, 595, 400, 450), Type("tiro", 10), times=1),
            _box(Frame(1, 425, 595, 90, 140), Type("helv", 7)),
        ),
    ),
    "box between columns": Layout(boxes=(_box(Frame(0, 226, 386, 400, 480), Type("tiit", 11), times=2),)),
    "box inside a column": _ONE_COLUMN._replace(
        boxes=(_box(Frame(0, 400, 540, 400, 480), Type("helv", 9), "Key idea"),)
    ),
    "numbered run-in headings": _ONE_COLUMN._replace(
        sections=("1. Introduction.", "2. Pruned routers.", "3. Outlook.", "References")
    ),
    "box across columns": Layout(boxes=(_box(Frame(0, 50, 562, 420, 480), Type("helv", 9.5), "Box 1", 4),)),
    "run-in headings": Layout(
        abstract_label="",
        abstract_frame=Frame(0, 100, 512, 130),
        start=250,
        label="[{}] ",
        sections=("Introduction.", "Pruned routers.", "Conclusion.", ""),
    ),
    "names and years with no heading": Layout(
        label="", sections=("Introduction", "Results", "Discussion", "")
    ),
    "arXiv ids with no years and no heading": Layout(
        label="[{}] ",
        sections=("Introduction", "Results", "Discussion", ""),
        entries=tuple(f"A. {name} and B. Turing, arXiv:1506.0{n}123." for n, name in enumerate(_SURNAMES)),
    ),
    "statements after numbered entries": Layout(after_entries=_STATEMENTS),
    "statements after names and years": Layout(label="", after_entries=_STATEMENTS),
    "addresses after names and years": Layout(
        label="",
        after_entries=tuple(
            (text, _STATEMENT) for text in ("Ada Lovelace", "Some University", "E-mail: ada@example.org")
        ),
    ),
    "conference's name under a column": _with_foot("3rd Conference on Drawn Papers (2020), London"),
    "thanks under a column": _with_foot("This work was supported in part by a fund for engines and looms."),
    "sections numbered from 1.0": _ONE_COLUMN._replace(
        sections=("1.0 Introduction", "2.0 Pruned routers", "3.0 Outlook", "References")
    ),
    "editor's note after the abstract": _ONE_COLUMN._replace(
        before_body=(("Editor's evaluation", _ONE_COLUMN.heading), (SIDE_TEXT * 3, _ONE_COLUMN.abstract))
    ),
    "letter-spaced headings over highlights": _ONE_COLUMN._replace(
        abstract_label="A B S T R AC T",
        abstract_frame=Frame(0, 72, 540, 220),
        start=350,
        sections=("1 I N T RO D U C T I O N", "2 R E S U LT S", "3 O U T L O O K", "R E F E R E N C E S"),
        boxes=(_box(Frame(0, 72, 540, 135, 200), Type("tiro", 9), "H I G H L I G H T S", 4),),
    ),
    "abstract that starts low in its column": Layout(
        boxes=(Box(Frame(0, 50, 298, 150, 480), (("Some University, London", Type("tiit", 8)),)),)
    ),
    "box across the abstract's column": Layout(
        start=400, boxes=(_box(Frame(0, 50, 562, 460, 500), Type("helv", 8)),)
    ),
}
"""Those that should be read with no doubt."""
UNHEADED = {
    "nature": _NATURE,
    "entries in a font of their own": _NATURE._replace(entry=Type("helv", 7.5, -12, before=6)),
    "pnas": _NATURE._replace(
        sections=("", "Results", "Discussion", ""),
        raised=False,
        keywords="pruning / experts / routers",
        boxes=(_box(Frame(0, 50, 298, 620, 730), Type("helv", 9.5), "Significance", 4),),
    ),
    "science": _NATURE._replace(
        columns=((36, 206), (221, 391), (406, 576)),
        abstract=Type("helv", 9),
        abstract_frame=Frame(0, 36, 576, 130),
        start=230,
        sections=("", "", "", "REFERENCES AND NOTES"),
        references_heading=Type("hebo", 7, before=9),
        raised=False,
    ),
    "physics letter": Layout(
        abstract_label="",
        abstract_frame=Frame(0, 100, 512, 130),
        start=250,
        label="[{}] ",
        sections=("", "", "", ""),
        entries=tuple(
            f"A. {name} and B. Turing, Phys. Rev. Lett. {90 + n}, 1234 ({2001 + n})."
            for n, name in enumerate(_SURNAMES)
        ),
    ),
}
"""Those with no heading over the introduction, which is therefore a guess."""


def random_layout(seed):
    """A layout with its columns, types, headings and side matter drawn by chance."""
    pick = random.Random(seed).choice
    columns = pick(
        [((72, 540),), ((190, 570),), ((50, 400),), *[Layout().columns] * 3, UNHEADED["science"].columns]
    )
    (left, _), (_, right) = columns[0], columns[-1]
    size, font = pick([9, 9.5, 10, 11]), pick(["tiro", "tiro", "helv"])
    body = Type(font, size, *pick([(12, 0), (0, 6)]), justified=pick([True, True, False]))
    heading = Type(pick(["hebo", "tibo"]), size + pick([0, 1, 3]), before=12)
    side, top = Type(pick(["helv", "tiro", "tiit"]), size - pick([0, 1.5, 2.5])), pick([440, 500, 560])
    places = [Frame(0, 20, left - 20, top, top + 150)] * (left > 150) + [
        Frame(0, right + 20, 600, top, top + 99)
    ] * (right < 450)
    if len(columns) == 2:
        side = side._replace(font="helv" if font == "tiro" else "tiro")
        places += [
            Frame(0, 226, 386, top, top + 95),
            Frame(0, left, right, top, top + 45),
            Frame(0, *columns[1], 655, 730),
        ]
    boxes = pick([(), *((_box(place, side, pick(["", "In brief"])),) for place in places)])
    names = pick(
        [
            ("Introduction", "Results", "Discussion"),
            ("1. Introduction", "2. Pruned routers", "3. Outlook"),
            ("INTRODUCTION", "PRUNED ROUTERS", "OUTLOOK"),
            ("", "Results", "Discussion"),
            ("", "Pruned routers", "Outlook"),
        ]
    )
    return Layout(
        columns=columns,
        body=body,
        heading=heading,
        boxes=boxes,
        start=pick([385, 400]),
        raised=pick([True, False]),
        abstract=Type(pick([font, "tibo", "helv"]), size - pick([0, 1]), before=5, justified=body.justified),
        abstract_label=pick(["Abstract", "ABSTRACT", "Summary", ""]),
        abstract_frame=pick([None, Frame(0, left, right, 140), Frame(0, left + 20, right - 20, 140)]),
        keywords=pick(["", "Keywords: pruning, experts"]),
        sections=(*names, pick(["References", "Literature Cited", ""])),
        entry=Type(font, size - pick([0, 1, 2]), -12),
        label=pick(["{}. ", "[{}] ", "({}) ", "{} "]),
    )
