"""Papers that GROBID has parsed: its own TEI, and the S2ORC JSON that is made from it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from sciread.readers.papers.bibliography import author_year_label, parse_entry
from sciread.readers.papers.body import APPENDIX, INTRODUCTION, BodyBuilder
from sciread.readers.papers.xml_tree import text_of
from sciread.records.papers import Paper, Work

_YEAR = re.compile(r"\b(?:1[6-9]|20)\d\d")
_CITED_NUMBER = re.compile(r"[\[(,; ]*(\d{1,3})[\]),; ]*")
_SPACE_BEFORE_STOP = re.compile(r" (?=[,.;:)](?: |$))")
_UNNUMBERED_SUBSECTION = "."
"""Stands for the number, so that the section is not taken as one of the top level."""


class _Division(NamedTuple):
    """A section of any level."""

    number: str
    heading: str
    paragraphs: list[str]


def tei_paper(tei: Element, paper_id: str) -> Paper:
    """The paper in GROBID's <TEI> element."""
    divisions = []
    for division in tei.iterfind("text/body//div"):
        head = division.find("head")
        paragraphs = [_tei_paragraph(paragraph) for paragraph in division.iterfind("p")]
        divisions.append(_Division("" if head is None else head.get("n", ""), text_of(head), paragraphs))
    entries = {
        entry.get("xml:id", f"entry {index}"): _work(
            text_of(entry.find("analytic/title"))
            or text_of(
                next((each for each in entry.iterfind("monogr/title") if each.get("level") != "j"), None)
            ),
            _tei_names(entry, "analytic/author") or _tei_names(entry, "monogr/author"),
            next((date.get("when", "") for date in entry.iterfind("monogr/imprint/date")), ""),
            text_of(entry.find("note[@type='raw_reference']")),
        )
        for index, entry in enumerate(tei.iterfind("text//listBibl/biblStruct"))
    }
    cited = (
        (ref.get("target", "").lstrip("#"), text_of(ref)) for ref in tei.iterfind("text//ref[@type='bibr']")
    )
    abstract = tei.find("teiHeader/profileDesc/abstract")
    parts = [] if abstract is None else [_tei_paragraph(paragraph) for paragraph in abstract.iter("p")]
    dates = tei.iterfind("teiHeader/fileDesc/publicationStmt/date")
    paper = Paper(
        id=paper_id,
        title=text_of(tei.find("teiHeader/fileDesc/titleStmt/title")),
        authors=_tei_names(tei, "teiHeader/fileDesc/sourceDesc//author"),
        abstract="\n\n".join(parts) or text_of(abstract),
        keywords=tuple(map(text_of, tei.iterfind("teiHeader/profileDesc/textClass/keywords/term"))),
        year=_year(next((date.get("when", "") for date in dates), "")),
        bibliography=_with_numbers(entries, cited),
    )
    return _build_body(divisions).fill(paper)


def s2orc_paper(record: Mapping[str, Any], paper_id: str) -> Paper:
    """The paper in doc2json's output, with or without `pdf_parse` around the text, or in S2ORC's 2020 release."""
    parse = record.get("pdf_parse") or record.get("latex_parse") or record
    metadata = {**(record.get("metadata") or {}), **record}
    divisions = _s2orc_divisions(parse.get("body_text") or ())
    entries = {
        key: _work(
            entry.get("title") or "", _s2orc_names(entry), str(entry.get("year")), entry.get("raw_text") or ""
        )
        for key, entry in (parse.get("bib_entries") or {}).items()
    }
    cited = (
        (span.get("ref_id") or "", span.get("text") or "")
        for paragraph in parse.get("body_text") or ()
        for span in paragraph.get("cite_spans") or ()
    )
    abstract = metadata.get("abstract") or parse.get("abstract") or ""
    paper = Paper(
        id=paper_id,
        title=(metadata.get("title") or "").strip(),
        authors=_s2orc_names(metadata),
        abstract=abstract if isinstance(abstract, str) else "\n\n".join(part["text"] for part in abstract),
        venue=(metadata.get("venue") or "").strip(),
        year=_year(str(metadata.get("year"))),
        bibliography=_with_numbers(entries, cited),
    )
    return _build_body(divisions).fill(paper)


def _s2orc_divisions(paragraphs: Iterable[Mapping[str, Any]]) -> list[_Division]:
    """Paragraphs grouped by their section, which a subsection gives as "Outer::Inner"."""
    divisions: list[_Division] = []
    for paragraph in paragraphs:
        outer, _, inner = (paragraph.get("section") or "").strip().rpartition("::")
        outermost = outer.partition("::")[0]
        number = str(paragraph.get("sec_num") or "")
        if outer and not any(division.heading == outermost for division in divisions[-50:]):
            divisions.append(_Division(number.partition(".")[0], outermost, []))
        if not divisions or divisions[-1].heading != inner or (divisions[-1].number != number and not outer):
            divisions.append(_Division(number or (_UNNUMBERED_SUBSECTION if outer else ""), inner, []))
        if (text := " ".join((paragraph["text"] or "").split())) != "EQUATION":
            divisions[-1].paragraphs.append(_SPACE_BEFORE_STOP.sub("", text))
    return divisions


def _tei_paragraph(paragraph: Element) -> str:
    for child in paragraph.iter():
        if child.tag == "s":  # With segmentSentences, nothing stands between sentences.
            child.tail = " "
        elif child.tag == "ref" and child.get("type") == "foot":
            child.text = ""
    return text_of(paragraph)


def _tei_names(element: Element, path: str) -> tuple[str, ...]:
    people = element.iterfind(f"{path}/persName")
    names = (
        " ".join(text_of(part) for part in person if part.tag in ("forename", "surname")) for person in people
    )
    return tuple(filter(None, names))


def _s2orc_names(record: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(filter(None, map(_s2orc_name, record.get("authors") or ())))


def _s2orc_name(author: str | Mapping[str, Any]) -> str:
    if isinstance(author, str):
        return author
    return " ".join(filter(None, [author.get("first"), *(author.get("middle") or ()), author.get("last")]))


def _year(text: str) -> int | None:
    match = _YEAR.search(text)
    return int(match[0]) if match else None


def _work(title: str, authors: tuple[str, ...], date: str, raw: str) -> Work:
    """GROBID's fields, with the gaps filled from the printed entry. Only that has the "a" of "2020a"."""
    printed = parse_entry(raw)
    year, authors = _year(date) or printed.year, authors or printed.authors
    return Work(
        title=title.strip() or printed.title,
        authors=authors,
        year=year,
        label=printed.label or author_year_label(authors, str(year or "")),
        raw=raw,
    )


def _with_numbers(entries: Mapping[str, Work], cited: Iterable[tuple[str, str]]) -> tuple[Work, ...]:
    """The entries, labelled with numbers if most citations are numbers.

    Entries do not keep their printed numbers; the citations that point to them tell what these were.
    """
    linked = [(key, _CITED_NUMBER.fullmatch(text)) for key, text in cited if key in entries]
    numbers = {key: int(match[1]) for key, match in reversed(linked) if match}
    if 2 * sum(match is not None for _, match in linked) <= len(linked):
        return tuple(entries.values())
    works, number, taken = [], 0, set(numbers.values())
    for key, work in entries.items():
        number = numbers.get(key, number + 1)
        works.append(replace(work, label=str(number) if key in numbers or number not in taken else ""))
    return tuple(works)


def _build_body(divisions: list[_Division]) -> BodyBuilder:
    """The sections up to the appendix.

    Sections come flat: only a number tells a subsection, and stray text often has a heading without one.
    """
    body = BodyBuilder()
    numbered = sum(bool(division.number.strip(".")) for division in divisions) > 1
    roman = any(division.number.rstrip(".") == "II" for division in divisions)
    for number, heading, paragraphs in divisions:
        bare = number.rstrip(".")
        if APPENDIX.match(heading) or (numbered and bare == "A" and not roman):
            break
        if heading:
            if bare:
                top = bare.isdecimal() or set(bare) <= set("IVX")
            else:
                top = not (number or numbered) or bool(INTRODUCTION.match(heading))
            body.add_heading(f"{bare} {heading}".strip(), top)
        for paragraph in paragraphs:
            body.add_text(paragraph)
    return body
