"""Papers from rows, and the paper fields that a flat file of outputs may carry."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from sciread.errors import SciReadError
from sciread.readers.formats.literals import read_printed
from sciread.readers.formats.paths import unprinted
from sciread.readers.formats.rows import InputRow, InputTable, IsKnownColumn, RowError, is_blank
from sciread.readers.mapping import cells, sciig
from sciread.readers.mapping.cells import as_list, as_name, as_text, as_texts, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, known_column_test
from sciread.readers.mapping.field_sources import column_key, map_option
from sciread.readers.mapping.text_paths import likely_source, looks_like_prose, text_paths
from sciread.records.papers import Page, Paper, Section, Work
from sciread.text.citations import citation_in_label
from sciread.text.eras import given_era

PAPER_ID_ALIASES = (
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
    "points": (),
}  # fmt: skip
FIELDS: Aliases = {"id": ("paper", *PAPER_ID_ALIASES), **PAPER_FIELDS}
PARSED_FIELDS = ("sections", "pages", "bibliography", "doubts")
"""What a PDF gives beside its text. They are read only from an export, which has them all."""
_WORK_TEXTS = {"title", "abstract", "raw", "label"}
_BULLET = re.compile(r"^\s*(?:[-*•–]|\(?\d{1,2}[.)])\s+")
_INNER_SEPARATOR = re.compile(r"\S\s*[;|•]\s*\S")


def _as_prose(value: Any) -> str:
    """A cell as one text. Data sets often hold one as sentences, paragraphs, or sections of sentences."""
    if isinstance(value, str) and value.startswith(("['", '["', "[[")) and value.rstrip().endswith("]"):
        items = read_printed(value)
        value = items if items and all(isinstance(item, str | list) for item in items) else value
    if not isinstance(value, list):
        return "" if is_blank(value) else as_text(value)
    return "\n".join(
        " ".join(map(as_text, item)) if isinstance(item, list) else as_text(item) for item in value
    )


def _as_authors(value: Any) -> tuple[str, ...]:
    items = as_list(value)
    if items is None:
        items = re.split(r";|\n| and | & ", as_text(value))
        by_comma = [name for item in items for name in item.split(",") if name.strip()]
        if all(" " in name.strip() for name in by_comma):  # Not "Lee, Ana".
            items = by_comma
    names = [_full_name(item) if isinstance(item, dict) else item for item in items]
    return tuple(name.strip() for name in as_texts(names))


def _full_name(author: dict[str, Any]) -> Any:
    return author.get("name") or " ".join(as_texts([author.get("first"), author.get("last")]))


def _as_keywords(value: Any) -> tuple[str, ...]:
    items = as_list(value)
    if items is None:
        text = as_text(value)
        items = [word.strip() for word in text.split(";" if ";" in text else ",")]
    return as_texts(items)


def _as_contributions(value: Any) -> tuple[str, ...]:
    items = as_list(value)
    if items is None:
        items = [_BULLET.sub("", line) for line in as_text(value).splitlines()]
    return as_texts(items)


def may_join_points(value: Any) -> bool:
    """Whether a cell is read as one point, though it has a sign that often separates several."""
    is_one_line = isinstance(value, str) and len(value.strip().splitlines()) == 1
    return is_one_line and as_list(value) is None and bool(_INNER_SEPARATOR.search(value))


def _holds_points(value: Any) -> bool:
    """Whether a cell may be key points: a list of texts, lines or a sentence, and not a number or a word."""
    with suppress(RowError):
        value = unprinted(value)
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str) and (looks_like_prose(value) or len(re.findall(r"[^\W\d]+", value)) > 2)


def _as_points(value: Any) -> tuple[str, ...]:
    points = _as_contributions(value)
    if points and not any(re.search(r"[^\W\d]", point) for point in points):
        raise RowError(f"{quote(value)} is no key point. To keep the column as it is: --map points=")
    return points


def _has_points(columns: ColumnMap, name: str) -> bool:
    return any(map(_holds_points, columns.table.samples[name]))


def unlike_points(columns: ColumnMap) -> list[str]:
    """The columns called `points` that hold something else, such as a score, and so are kept as they are."""
    samples = columns.table.samples
    return [name for name in columns.named("points") if samples[name] and not _has_points(columns, name)]


def note_unread_points(columns: ColumnMap) -> None:
    """Say how to read a column such as `key_points`, which is only kept."""
    for name in columns.named("key_points", "main_points") if "points" not in columns.settled else ():
        if _has_points(columns, name):
            columns.table.notes.append(f"To ask about these key points, add {map_option('points', name)}")


def _as_work(item: Any) -> Work:
    if not isinstance(item, dict):
        return Work(title=as_text(item))
    given = {column_key(name): value for name, value in item.items()}
    if not given.keys() & _WORK_TEXTS:
        raise RowError(f"a related paper needs a title or an abstract, but one is {quote(item)}.")
    return Work(
        title=as_text(given.get("title")),
        abstract=_as_prose(given.get("abstract")),
        authors=_as_authors(given.get("authors")),
        year=cells.as_integer(given.get("year")),
        label=as_text(given.get("label")),
        raw=as_text(given.get("raw")),
        resolved=None if given.get("resolved") is None else cells.as_bool(given["resolved"]),
        offered=given.get("offered") is None or cells.as_bool(given["offered"]),
    )


def _is_keyed(item: Any) -> bool:
    """Whether an object holds works under their citation keys, and is not one work itself."""
    return (
        isinstance(item, dict)
        and _WORK_TEXTS.isdisjoint(map(column_key, item))
        and all(isinstance(work, dict | None) for work in item.values())
    )


def _keyed_work(key: str, item: dict[str, Any]) -> Work:
    """A work under its key, which also tells its year.

    One that leaves its title, abstract or authors empty was not offered to the systems. SciIG's flags of a
    look-up may be stale, so they only tell that there was one.
    """
    work, names = _as_work({"label": key.strip(), **item}), set(map(column_key, item))
    citation = citation_in_label(work.label)
    is_found = bool(work.abstract.strip() or work.authors)
    return replace(
        work,
        year=work.year or (citation.year if citation else None),
        resolved=is_found if "fetchsuccess" in names else work.resolved,
        offered=work.is_complete or not names >= {"title", "abstract", "authors"},
    )


def _works_in(item: Any) -> list[Work]:
    if not _is_keyed(item):
        return [_as_work(item)]
    # Parquet gives each row the keys of all rows, with nothing under them.
    return [_keyed_work(key, work) for key, work in item.items() if work is not None]


def _holds_works(value: Any) -> bool:
    """Whether a cell holds works with titles, where its column's name leaves that open."""
    with suppress(RowError):
        items = unprinted(value)
        return any(work.title for work in _as_works(items)) and all(
            isinstance(item, dict) for item in (items if isinstance(items, list) else [items])
        )
    return False


def _find_neighbors(columns: ColumnMap) -> None:
    """Take `neighbors` for the related papers if it holds works. In a graph's data it holds ids."""
    for name in columns.named("neighbors", "neighbours"):
        if any(_holds_works(row.cells.get(name)) for row in columns.table.first_rows()):
            columns.find("related", name)


def _as_works(value: Any) -> tuple[Work, ...]:
    items = as_list(value)
    value = unprinted(value) if items is None else value
    if items is None and isinstance(value, dict):
        lists = [column for column in value.values() if isinstance(column, list)]
        if len(lists) < len(value) or len(set(map(len, lists))) > 1:
            items = [value]
        else:  # Hugging Face keeps a list of records as a record of lists.
            items = [dict(zip(value, item, strict=True)) for item in zip(*lists, strict=True)]
    if items is None:
        raise RowError(f"it should hold a list of papers, each with a title, but holds {quote(value)}.")
    return tuple(work for item in items if item is not None for work in _works_in(item))


def _as_era(value: Any) -> str:
    text = as_name(value)
    return given_era(text) or text


def _int_or_zero(value: Any) -> int:
    return cells.as_integer(value) or 0


def _as_sections(value: Any) -> tuple[Section, ...]:
    records = cells.as_tuples(value, "title", "start")
    return tuple(Section(as_text(title), _int_or_zero(start)) for title, start in records)


def _as_pages(value: Any) -> tuple[Page, ...]:
    records = cells.as_tuples(value, "number", "start")
    return tuple(Page(_int_or_zero(number), _int_or_zero(start)) for number, start in records)


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "title": lambda value: "" if is_blank(value) else as_text(value),
    "authors": _as_authors,
    "abstract": _as_prose,
    "source": _as_prose,
    "introduction": _as_prose,
    "contributions": _as_contributions,
    "tldr": _as_prose,
    "reference": as_texts,
    "related": _as_works,
    "keywords": _as_keywords,
    "venue": as_name,
    "year": cells.as_integer,
    "submitted": cells.as_date,
    "era": _as_era,
    "points": _as_points,
    "sections": _as_sections,
    "pages": _as_pages,
    "bibliography": _as_works,
    "doubts": as_texts,
}


def field_reader(columns: ColumnMap, exported: bool = False) -> Callable[[InputRow], dict[str, Any]]:
    """A function that reads the paper fields of a row. The texts of an export are never printed lists."""
    convert = {
        name: as_text if exported and read is _as_prose else read for name, read in _CONVERTERS.items()
    }
    if dates := columns.fields.get("submitted"):
        day_first = cells.puts_day_first(columns.table.samples.get(dates.column, []))
        convert["submitted"] = partial(cells.as_date, day_first=day_first)
    sources = {name: source for name, source in columns.fields.items() if name in convert}
    return lambda row: {name: source.read(row, convert[name]) for name, source in sources.items()}


def misnamed_objects(columns: ColumnMap) -> list[str]:
    """The columns of objects that no field takes whole, though one may be named like `doc` or `response`."""
    of_objects = (
        "related",
        "authors",
        *PAPER_FIELDS["related"],
        *PAPER_FIELDS["authors"],
        "scores",
        "metrics",
    )
    return [name for name in columns.nested if name not in columns.named(*of_objects)]


def kept_names(columns: ColumnMap, fields: Collection[str], exported: bool = False) -> dict[str, str]:
    """The free columns, each with the name to keep it under, which must not be a field's."""
    taken = {*fields, *_CONVERTERS}
    if "points" not in columns.fields and (exported or "points" in unlike_points(columns)):
        taken.remove("points")
    return {name: f"{name}_column" if name in taken else name for name in columns.free}


def kept_cells(names: dict[str, str], row: InputRow) -> dict[str, Any]:
    """A row's filled cells in the columns of `kept_names`, under the names that they are kept by."""
    return {kept: row.cells[name] for name, kept in names.items() if not is_blank(row.cells.get(name))}


class PaperRows:
    """Reads a paper from each row. One with no id of its own has the id ""."""

    @staticmethod
    def known(mapping: Pairs) -> IsKnownColumn:
        """The test of a column's name that `open_table` needs."""
        return known_column_test(FIELDS, mapping, ("text", "summary"))

    def __init__(self, table: InputTable, mapping: Pairs) -> None:
        columns = self.columns = ColumnMap(table)
        if not mapping and sciig.is_outputs(table, self.known(())):
            raise SciReadError(f"{table.name} holds outputs. Give it to `sciread import outputs`.")
        for field, given in mapping:
            columns.apply("id" if field == "paper" else field, given, FIELDS)
        exported = set(PARSED_FIELDS) <= set(table.columns)
        if exported:
            with columns.hiding(["points"] if self._has_kept_points() else ()):
                columns.recognise_exact(*FIELDS, *PARSED_FIELDS)
        else:
            with columns.hiding([*misnamed_objects(columns), *unlike_points(columns)]):
                columns.recognise(FIELDS)
                columns.find_in_index("id")
                columns.find("source", "text")
                columns.find("reference", "summary")
            _find_neighbors(columns)
        if not columns.fields.keys() & {"title", "abstract", "source"}:
            free = (
                {name: row.cells.get(name) for name in columns.free} for row in columns.table.first_rows()
            )
            prose = None if "source" in columns.settled else likely_source(text_paths(free))
            if prose or "id" not in columns.fields:
                raise columns.refusal(
                    "no column is known to hold a title, an abstract or a full text. Name one, as in "
                    f"{map_option('source', prose.path if prose else 'COLUMN')}, or for none: --map source="
                )
        self._read_fields = field_reader(columns, exported)
        self._kept_names = kept_names(
            columns, ("id", "paper", "system", "task"), exported and "points" not in columns.mapped
        )
        note_unread_points(columns)

    def _has_kept_points(self) -> bool:
        """Whether an export's `points` has a kept value for some paper, where key points are always a list."""
        values = self.columns.table.samples.get("points", ())
        return "points" in self.columns.free and not all(
            str(value).startswith(("['", '["')) for value in values
        )

    def read(self, row: InputRow) -> Paper:
        fields, kept = self._read_fields(row), kept_cells(self._kept_names, row)
        if isinstance(listed := unprinted(kept.get("points")), list) and _holds_points(listed):
            fields["points"] = _as_points(kept.pop("points"))
        paper = Paper(self.columns.get(row, "id", as_name), extra=kept, **fields)
        if not (paper.id or paper.title or paper.abstract or paper.source or paper.introduction):
            raise RowError("it has no id, title, abstract or source.")
        self.columns.check_not_total_or_remark(row)
        return paper
