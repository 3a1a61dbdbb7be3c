"""XML as a tree, within limits."""

from typing import IO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from sciread.records import SciReadError

MAX_BYTES = 100 * 2**20
MAX_ELEMENTS = 1_000_000
MAX_DEPTH = 100


def read_xml(file: IO[bytes]) -> Element:
    """The root element. Tags lose their namespace."""
    if file.seek(0, 2) > MAX_BYTES:
        raise SciReadError(f"it is larger than {MAX_BYTES // 2**20} MB, which is the limit for XML.")
    file.seek(0)
    depth, elements = 0, 0
    element = Element("")
    try:
        for event, element in iterparse(file, events=("start", "end")):
            if event == "end":
                depth -= 1
                continue
            element.tag = element.tag.rpartition("}")[2]
            depth, elements = depth + 1, elements + 1
            if depth > MAX_DEPTH:
                raise SciReadError(f"it is nested more than {MAX_DEPTH} deep, which is the limit.")
            if elements > MAX_ELEMENTS:
                raise SciReadError(f"it has more than {MAX_ELEMENTS:,} elements, which is the limit.")
    except DefusedXmlException as error:
        raise SciReadError("it declares XML entities, which can expand without end. Remove them.") from error
    except (ParseError, LookupError, ValueError) as error:
        raise SciReadError(f"it is not well-formed XML: {error}.") from error
    return element


def text_of(element: Element | None) -> str:
    """Markup may stand in the middle of a word, so nothing is put in its place."""
    return "" if element is None else " ".join("".join(element.itertext()).split())
