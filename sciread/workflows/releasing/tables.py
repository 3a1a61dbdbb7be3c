"""The four tables of a release: an export's rows, made anonymous, with one type of value in each column."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice
from typing import Any

from sciread.progress import Progress
from sciread.readers.formats.rows import is_blank
from sciread.records.bleu_counts import counts_in
from sciread.records.columns import ColumnType, TypedTable
from sciread.records.protocol import Question
from sciread.records.units import Unit
from sciread.store import exports, flags, protocols, settings
from sciread.store.connection import Store
from sciread.text.quotes import QUOTE_WORDS
from sciread.text.redaction import is_secret_field
from sciread.workflows.export import table_rows
from sciread.workflows.importing.released import RELEASE_FIELD, Carried
from sciread.workflows.label_export import rows_in_log_order
from sciread.workflows.output_roles import ROLE_FIELD
from sciread.workflows.releasing.privacy import Redactor, told_apart
from sciread.workflows.study import protocol_of

TABLE_NAMES = ("papers", "outputs", "labels", "scores")
"""In the order of their import."""

_Row = dict[str, Any]
_WORK: ColumnType = {
    "title": str, "abstract": str, "authors": [str], "year": int, "label": str, "raw": str, "resolved": bool,
    "offered": bool,
}  # fmt: skip
_SPAN: dict[str, ColumnType] = {"start": int, "end": int}
_TYPES: dict[str, dict[str, ColumnType]] = {
    "papers": {
        **{name: [str] for name in ("authors", "contributions", "reference", "keywords", "doubts", "points")},
        "related": [_WORK],
        "bibliography": [_WORK],
        "sections": [{"title": str, "start": int}],
        "pages": [{"number": int, "start": int}],
    },
    "outputs": {
        "reference": [str],
        "inputs": [str],
        "claims": [_SPAN | {"text": str, "verdict": str, "stem": str, "is_reference": bool}],
        **dict.fromkeys(("generation", ROLE_FIELD, RELEASE_FIELD), object),
    },
    "labels": {
        "spans": [_SPAN | {"kind": str}],
        "evidence": [{"field": str, **_SPAN, "text": str}],
    },
    "scores": {"reads": [str]},
}
"""The types that an export's columns do not say. Any other is text."""
_OWN_COLUMNS = {("papers", "submitted"), ("papers", "points")}
"""Those whose type follows from their values, as that of a kept column does."""
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MAX_NAME_CHARS = 100
_OUTPUTS_PER_READ = 200


def _type_name(value: Any) -> str:
    """What a value that is not blank is, as a key of `_TYPES_OF_VALUES`, or "other"."""
    if isinstance(value, str):
        try:
            return "date" if _DATE.fullmatch(value) and date.fromisoformat(value) else "str"
        except ValueError:
            return "str"
    if isinstance(value, list):
        return "texts" if all(isinstance(item, str) for item in value) else "other"
    is_exact = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53)
    return type(value).__name__ if is_exact else "other"


_TYPES_OF_VALUES: list[tuple[set[str], ColumnType]] = [
    ({"date"}, date),
    ({"str", "date"}, str),
    ({"int"}, int),
    ({"int", "float"}, float),
    ({"bool"}, bool),
    ({"texts"}, [str]),
]
"""The first that has all of a column's values is its type."""


def _may_be_quoted(value: Any) -> bool:
    """Whether a kept value is more than a name or a number, and so may be a part of a paper."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return len(text) > _MAX_NAME_CHARS or len(text.split()) >= QUOTE_WORDS


def _typed(value: Any, kind: ColumnType) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if kind is object or kind is date:
        if is_blank(value):
            return None
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if isinstance(kind, list):
        return None if isinstance(value, str) else value
    return float(value) if kind is float and value is not None else value


class ReleaseTables:
    """Reads the tables from a cleaned copy of a study."""

    def __init__(self, store: Store, redactor: Redactor, with_sources: bool) -> None:
        self._store, self._redactor, self._with_sources = store, redactor, with_sources
        self._protocol = protocol_of(store)
        self.kept: dict[str, list[str]] = {}
        """By table, the kept columns that it has."""
        self.dropped: list[str] = []
        """The kept columns that are left out."""
        self.label_kinds: Counter[str] = Counter()
        """How many rows of labels have an answer, by their kind."""
        self.outside_protocol = 0
        """How many labels were left out, as `import` would refuse them."""

    def read(self, name: str, progress: Progress) -> tuple[TypedTable, Iterator[_Row]]:
        """One of `TABLE_NAMES`, whose rows each have all its columns."""
        if name == "labels":
            exported, rows = rows_in_log_order(self._store, progress)
        else:
            exported, rows = table_rows(self._store, name, progress=progress)
        columns: dict[str, ColumnType] = {
            column: _TYPES[name].get(column, str if kind is object else kind)
            for column, kind in exported.items()
        }
        if name == "papers":
            rows = self._with_kept(
                name, columns, map(_with_whole_works, rows), exports.paper_values(self._store)
            )
            table = TypedTable(name, columns, ("id",), searched=("title", "abstract", "source"))
        elif name == "outputs":
            rows = self._outputs(self._with_kept(name, columns, rows, exports.output_values(self._store)))
            columns[RELEASE_FIELD] = object
            table = TypedTable(name, columns, ("id",), {"paper": "papers"}, ("output",))
        elif name == "labels":
            rows = self._labels(rows)
            refers_to = {"output": "outputs", "other": "outputs"}
            table = TypedTable(name, columns, ("id",), refers_to, ("value", "note", "claim_text"))
        else:
            rows = map(self._score, rows)
            table = TypedTable(name, columns, ("output", "metric", "signature"), {"output": "outputs"})
        loose = {each: kind for each, kind in columns.items() if kind not in (str, int, bool)}
        blank = dict.fromkeys(columns)
        return table, (
            blank | row | {each: _typed(row.get(each), kind) for each, kind in loose.items()} for row in rows
        )

    def _with_kept(
        self,
        table: str,
        columns: dict[str, ColumnType],
        rows: Iterable[_Row],
        values: Iterable[tuple[str, Any]],
    ) -> Iterator[_Row]:
        """Rows whose kept columns can be published. `columns` gets their names and types from all their `values`."""
        found: dict[str, set[str]] = {}
        dropped = set()
        for name, value in values:
            found.setdefault(name, set()).update([] if is_blank(value) else [_type_name(value)])
            if not (self._with_sources or name in dropped) and _may_be_quoted(value):
                dropped.add(name)
        for name, kinds in found.items():
            if kinds and name in columns:
                columns[name] = next((kind for fits, kind in _TYPES_OF_VALUES if kinds <= fits), object)
        kept = [name for name in found if name in columns and (table, name) not in _OWN_COLUMNS]
        own = [name for name in found if (table, name) in _OWN_COLUMNS]
        dropped = {name for name in kept if name in dropped or is_secret_field(name)}
        names = told_apart(
            columns, lambda name: self._redactor.text(name, "kept columns") if name in kept else name
        )
        renamed = {names[name]: columns.pop(name) for name in list(columns) if name in kept}
        columns |= {names[name]: renamed[names[name]] for name in kept if name not in dropped}
        self.kept[table] = [names[name] for name in kept if name not in dropped]
        self.dropped += sorted(names[name] for name in dropped)

        def published(row: _Row) -> _Row:
            cells = {name: row.pop(name) for name in kept if name in row}
            row |= {name: None for name in own if row[name] in ("", ())}
            clean = partial(self._redactor.value, where="kept columns")
            return row | {names[name]: clean(cell) for name, cell in cells.items() if name not in dropped}

        return map(published, rows)

    def _outputs(self, rows: Iterator[_Row]) -> Iterator[_Row]:
        *earlier, _ = (protocol for _, protocol in protocols.history(self._store))
        of_study = Carried(protocols=earlier, notice=settings.get(self._store, "notice") or "").as_cell()
        while page := list(islice(rows, _OUTPUTS_PER_READ)):
            ids = exports.output_keys(self._store, [row["id"] for row in page])
            flags_of: dict[str, Carried] = {}
            for flag in flags.of_outputs(self._store, ids):
                own = flags_of.setdefault(ids[flag.output], Carried()).flags
                own.append(replace(flag, output=ids[flag.output], evidence=flag.evidence[:1]))
            for row in page:
                generation = row["generation"] if self._with_sources else _without_texts(row["generation"])
                yield row | {
                    "output": row["output"] if isinstance(row["output"], str) else "\n".join(row["output"]),
                    "generation": self._redactor.value(generation, "generation"),
                    RELEASE_FIELD: of_study
                    | (flags_of[row["id"]].as_cell() if row["id"] in flags_of else {}),
                }
                of_study = {}

    def _labels(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        pseudonyms, number = self._redactor.pseudonyms, 0
        questions = {question.name: question for question in self._protocol.questions}
        for row in rows:
            for column in ("value", "value_before_others"):
                if isinstance(row[column], list):
                    row[column] = Question.value_of(row[column])
            question = questions.get(row["question"])
            unit = Unit("", row["claim"] or 0, row["point"] or 0, row["other"])
            if not (question and question.unit is unit.kind and question.offers(row["value"])):
                self.outside_protocol += 1
                continue
            number += 1
            self.label_kinds[row["kind"]] += row["value"] is not None
            yield row | {"id": str(number), "annotator": pseudonyms.get(row["annotator"], row["annotator"])}

    def _score(self, row: _Row) -> _Row:
        return row | {
            "note": self._redactor.text(row["note"], "notes of scores")
            if self._with_sources or counts_in(row["note"])
            else ""
        }


def _with_whole_works(paper: _Row) -> _Row:
    """A paper whose works each have every key of `_WORK`, as a typed column needs."""
    lists = (name for name in ("related", "bibliography") if paper.get(name))
    return paper | {
        name: [work | {"offered": work.get("offered", True)} for work in paper[name]] for name in lists
    }


def _without_texts(record: Mapping[str, Any]) -> dict[str, Any]:
    """How an output was made, without the prompts, the reasoning and any other text."""
    inner = {
        name: _without_texts(value) if isinstance(value, dict) else value for name, value in record.items()
    }
    return {
        name: value
        for name, value in inner.items()
        if isinstance(value, dict) or not (name in ("prompt", "reasoning") or _may_be_quoted(value))
    }
