"""Papers from one of the ACL Anthology's XML files."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from sciread.errors import SciReadError
from sciread.readers.papers.xml_tree import text_of
from sciread.records.papers import Paper


def anthology_papers(collection: Element, only_venue: str = "") -> Iterator[Paper]:
    """The papers of a <collection>, or of one venue's volumes in it.

    Front matter is left out, and so are papers that were removed or retracted.
    """
    collection_id = collection.get("id", "")
    if not collection_id:
        raise SciReadError("its <collection> has no id, so it is not the ACL Anthology's.")
    for volume in collection.iterfind("volume"):
        year = text_of(volume.find("meta/year"))
        venues = [text_of(venue).upper() for venue in volume.iterfind("meta/venue")]
        if only_venue and only_venue.upper() not in venues:
            continue
        venue = only_venue.upper() or next(
            (v for v in venues if v != "WS"), collection_id.partition(".")[2].upper()
        )
        for paper in volume.iterfind("paper"):
            if paper.find("removed") is not None or paper.find("retracted") is not None:
                continue
            extra = {"volume": volume.get("id", ""), "doi": text_of(paper.find("doi"))}
            yield Paper(
                id=_anthology_id(collection_id, volume.get("id", ""), paper.get("id", "")),
                title=text_of(paper.find("title")),
                authors=tuple(_author_name(author) for author in paper.iterfind("author")),
                abstract=_abstract_text(paper.find("abstract")),
                venue=venue,
                year=int(year) if re.fullmatch(r"\d{4}", year) else None,
                extra={"accepted": True, **{key: value for key, value in extra.items() if value}},
            )


def _anthology_id(collection: str, volume: str, paper: str) -> str:
    if collection[0].isdigit():
        return f"{collection}-{volume}.{paper}"
    # Before 2020 volume and paper shared four digits; where volumes were many, they took two.
    if collection[0] == "W" or collection == "C69" or (collection == "D19" and volume.zfill(2) >= "05"):
        return f"{collection}-{volume:0>2}{paper:0>2}"
    return f"{collection}-{volume}{paper:0>3}"


def _author_name(author: Element) -> str:
    return f"{text_of(author.find('first'))} {text_of(author.find('last'))}".strip() or text_of(author)


def _abstract_text(abstract: Element | None) -> str:
    if abstract is None:
        return ""
    for paragraph_break in abstract.iter("par"):
        paragraph_break.text = "\0"  # XML itself cannot hold this character.
    return "\n\n".join(filter(None, map(str.strip, text_of(abstract).split("\0"))))
