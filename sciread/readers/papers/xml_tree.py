"""XML as a tree, within limits."""

from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sciread.errors import SciReadError

MAX_BYTES = 32 * 2**20
MAX_NODES = 1_000_000
MAX_DEPTH = 100


class _Builder:
    """Expat's handlers, which build the tree and refuse one that is too deep or too large."""

    def __init__(self) -> None:
        self.tree = TreeBuilder()
        self._depth = self._nodes = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth, self._nodes = self._depth + 1, self._nodes + 1 + len(attributes)
        if self._depth > MAX_DEPTH:
            raise SciReadError(f"it is nested more than {MAX_DEPTH} deep, which is the limit.")
        if self._nodes > MAX_NODES:
            raise SciReadError(f"it has more than {MAX_NODES:,} elements and attributes, which is the limit.")
        self.tree.start(tag.rpartition(":")[2], attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self.tree.end(tag.rpartition(":")[2])


def _refuse_declarations(*_: object) -> None:
    raise SciReadError("it uses XML entities or attribute defaults of its own, which can expand without end.")


def read_xml(file: IO[bytes]) -> Element:
    """The root element. Tags lose their prefix.

    ElementTree's and defusedxml's parsers copy attribute defaults and namespaces into every element,
    so that a file of one megabyte can fill the memory.
    """
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise SciReadError(f"it is larger than {MAX_BYTES // 2**20} MB, which is the limit for XML.")
    parser, builder = expat.ParserCreate(), _Builder()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.tree.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = _refuse_declarations
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise SciReadError(f"it is not well-formed XML: {error}.") from error
    return builder.tree.close()


def text_of(element: Element | None) -> str:
    """All the text in an element, with single spaces. Markup may stand inside a word, so it leaves no space."""
    return "" if element is None else " ".join("".join(element.itertext()).split())
