"""Papers from rows, and the paper fields that a flat file of outputs may carry."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from sciread.readers.formats.rows import InputRow, InputTable, Known, RowError, is_blank
from sciread.readers.mapping import cells
from sciread.readers.mapping.cells import as_list, as_name, as_text, as_texts, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, bare, knows, option
from sciread.readers.mapping.literals import read_printed
from sciread.records.papers import Page, Paper, Section, Work
from sciread.text.eras import given_era

PAPER_IDS = (
    "paper_id", "doc_id", "document_id", "article_id", "source_id", "arxiv_id", "acl_id", "paper_key", "pmid",
)  # fmt: skip
PAPER_FIELDS: Aliases = {
    "title": ("paper_title",),
    "authors": ("author",),
    "abstract": ("paper_abstract",),
    "source": (
        "full_text", "source_text", "document", "doc", "article", "body", "body_text", "paper_text",
        "input", "input_text", "src", "source_document", "article_text", "context",
    ),
    "introduction": ("intro",),
    "contributions": (),
    "tldr": (),
    "reference": (
        "references", "ref", "refs", "target", "targets", "tgt", "gold", "gold_summary", "reference_summary",
        "target_summary", "target_text", "ground_truth", "highlights", "human_summary", "reference_text",
    ),
    "related": ("related_papers", "related_works"),
    "keywords": (),
    "venue": ("conference",),
    "year": ("publication_year",),
    "submitted": ("submission_date", "submitted_at"),
    "era": (),
}  # fmt: skip
FIELDS: Aliases = {"id": ("paper", *PAPER_IDS), **PAPER_FIELDS}
PARSED_FIELDS = ("sections", "pages", "bibliography", "doubts")
"""What a PDF gives beside its text. They are read only from an export, which has them all."""
_BULLET = re.compile(r"^\s*(?:[-*•–]|\(?\d{1,2}[.)])\s+")


def _prose(value: Any) -> str:
    """Data sets often hold a text as its sentences, its paragraphs, or sections of sentences."""
    if isinstance(value, str) and value.startswith(("['", '["', "[[")) and value.rstrip().endswith("]"):
        items = read_printed(value)
        value = items if items and all(isinstance(item, str | list) for item in items) else value
    if not isinstance(value, list):
        return "" if is_blank(value) else as_text(value)
    return "\n".join(
        " ".join(map(as_text, item)) if isinstance(item, list) else as_text(item) for item in value
    )


def _authors(value: Any) -> tuple[str, ...]:
    items = as_list(value)
    if items is None:
        items = re.split(r";|\n| and | & ", as_text(value))
        by_comma = [name for item in items for name in item.split(",") if name.strip()]
        if all(" " in name.strip() for name in by_comma):  # Not "Lee, Ana".
            items = by_comma
    names = (
        item.get("name") or " ".join(as_texts([item.get("first"), item.get("last")]))
        if isinstance(item, dict)
        else item
        for item in items
    )
    return tuple(name.strip() for name in as_texts(list(names)))


def _keywords(value: Any) -> tuple[str, ...]:
    items = as_list(value)
    if items is None:
        text = as_text(value)
        items = [word.strip() for word in text.split(";" if ";" in text else ",")]
    return as_texts(items)


def _contributions(value: Any) -> tuple[str, ...]:
    items = as_list(value)
    return as_texts(
        [_BULLET.sub("", line) for line in as_text(value).splitlines()] if items is None else items
    )


def _work(item: Any) -> Work:
    if not isinstance(item, dict):
        return Work(title=as_text(item))
    given = {bare(name): value for name, value in item.items()}
    if not given.keys() & {"title", "abstract", "raw", "label"}:
        raise RowError(f"a related paper needs a title or an abstract, but one is {quote(item)}.")
    return Work(
        title=as_text(given.get("title")),
        abstract=_prose(given.get("abstract")),
        authors=_authors(given.get("authors")),
        year=cells.as_whole(given.get("year")),
        label=as_text(given.get("label")),
        raw=as_text(given.get("raw")),
        resolved=None if given.get("resolved") is None else cells.as_truth(given["resolved"]),
    )


def _works(value: Any) -> tuple[Work, ...]:
    items = as_list(value)
    if items is None and isinstance(value, dict):
        lists = [column for column in value.values() if isinstance(column, list)]
        if len(lists) < len(value) or len(set(map(len, lists))) > 1:
            items = [value]
        else:  # Hugging Face keeps a list of records as a record of lists.
            items = [dict(zip(value, item, strict=True)) for item in zip(*lists, strict=True)]
    if items is None:
        raise RowError(f"it should hold a list of papers, each with a title, but holds {quote(value)}.")
    return tuple(_work(item) for item in items if item is not None)


def _era(value: Any) -> str:
    text = as_name(value)
    return given_era(text) or text


def _offset(value: Any) -> int:
    return cells.as_whole(value) or 0


_CONVERT: dict[str, Callable[[Any], Any]] = {
    "title": lambda value: "" if is_blank(value) else as_text(value),
    "authors": _authors,
    "abstract": _prose,
    "source": _prose,
    "introduction": _prose,
    "contributions": _contributions,
    "tldr": _prose,
    "reference": as_texts,
    "related": _works,
    "keywords": _keywords,
    "venue": as_name,
    "year": cells.as_whole,
    "submitted": cells.as_date,
    "era": _era,
    "sections": lambda v: tuple(
        Section(as_text(a), _offset(b)) for a, b in cells.as_tuples(v, "title", "start")
    ),
    "pages": lambda v: tuple(Page(_offset(a), _offset(b)) for a, b in cells.as_tuples(v, "number", "start")),
    "bibliography": _works,
    "doubts": as_texts,
}


def field_reader(columns: ColumnMap, exported: bool = False) -> Callable[[InputRow], dict[str, Any]]:
    """Reads the paper fields of a row. The texts of an export are never printed lists."""
    convert = {name: as_text if exported and read is _prose else read for name, read in _CONVERT.items()}
    if dates := columns.fields.get("submitted"):
        order = cells.puts_day_first(columns.table.samples.get(dates.column, []))
        convert["submitted"] = partial(cells.as_date, day_first=order)
    sources = {name: source for name, source in columns.fields.items() if name in convert}
    return lambda row: {name: source.read(row, convert[name]) for name, source in sources.items()}


def kept_names(columns: ColumnMap, fields: Collection[str]) -> dict[str, str]:
    """The other columns, each with the name to keep it under, which must not be a field's."""
    taken = {*fields, *_CONVERT}
    return {name: f"{name}_column" if name in taken else name for name in columns.free}


def kept_cells(names: dict[str, str], row: InputRow) -> dict[str, Any]:
    return {kept: value for name, kept in names.items() if not is_blank(value := row.cells.get(name))}


class PaperRows:
    """Reads a paper from each row. One with no id of its own has the id ""."""

    @staticmethod
    def known(mapping: Pairs) -> Known:
        return knows(FIELDS, mapping, ("text", "summary"))

    def __init__(self, table: InputTable, mapping: Pairs) -> None:
        columns = self.columns = ColumnMap(table)
        for field, given in mapping:
            columns.apply("id" if field == "paper" else field, given, FIELDS)
        if exported := set(PARSED_FIELDS) <= set(table.columns):
            columns.recognise(dict.fromkeys([*FIELDS, *PARSED_FIELDS], ()))
        else:
            columns.recognise(FIELDS)
            columns.find_in_index("id")
            columns.find("source", "text")
            columns.find("reference", "summary")
        if not columns.fields.keys() & {"title", "abstract", "source"}:
            prose = [
                name for name in columns.free if columns.is_prose(name) and "source" not in columns.settled
            ]
            if prose or "id" not in columns.fields:
                raise columns.refusal(
                    "no column is known to hold a title, an abstract or a full text. Name one, as in "
                    f"{option('source', prose[0] if prose else 'COLUMN')}, or for none: --map source="
                )
        self._fields = field_reader(columns, exported)
        self._kept = kept_names(columns, ("id", "paper", "system", "task"))

    def read(self, row: InputRow) -> Paper:
        fields = self._fields(row)
        paper = Paper(self.columns.get(row, "id", as_name), extra=kept_cells(self._kept, row), **fields)
        if not (paper.id or paper.title or paper.abstract or paper.source):
            raise RowError("it has no id, title, abstract or source.")
        self.columns.check_not_note(row)
        return paper
