"""What parsing finds in a text. Every offset is into the text as it is stored."""

from typing import Literal, NamedTuple

from sciread.records.outputs import Span

BlockKind = Literal["paragraph", "item", "heading", "caption", "header", "row", "code", "entry", "rule"]
"""An "item" is the first paragraph of a list's item, a "header" a table's, and an "entry" a `\\bibitem`."""
Style = Literal["bold", "italic", "struck", "code", "link", "maths", "heading"]


class Edit(NamedTuple):
    """A stretch that a reader sees as something else, or not at all."""

    start: int
    end: int
    text: str = ""
    prose: str | None = None
    """What stands for it where sentences are split, if not `text`: a formula is one word there."""
    is_latex: bool = False
    """Whether `text` has yet to be turned into Unicode, which is slow and only done for a reader."""


class Styled(NamedTuple):
    """A stretch in a style, with the marks that give it that style."""

    start: int
    end: int
    style: Style


class Block(NamedTuple):
    """A paragraph, heading, item or table row, without the marks that make it one."""

    kind: BlockKind
    start: int
    end: int
    depth: int = 0
    """How many lists it lies in."""
    marker: str = ""
    """An item's bullet or number as a reader sees it, or an entry's key."""
    cells: tuple[Span, ...] = ()


class Boundary(NamedTuple):
    """A mark outside Markdown, such as `\\item` or `<p>`, that ends one block and starts another."""

    start: int
    end: int
    kind: BlockKind = "paragraph"
    depth: int | None = None
    marker: str = ""


class CitationMark(NamedTuple):
    """A citation that only markup makes one: a superscript, a footnote, a link or a `\\cite`.

    It names one work, by number, key or address. `\\citep{a,b}` is two marks with one span.
    """

    start: int
    end: int
    number: int | None = None
    key: str = ""
    url: str = ""
