"""Outputs from rows: one to a row, or one for each system's column."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.readers.formats.literals import read_printed
from sciread.readers.formats.paths import unprinted
from sciread.readers.formats.rows import InputRow, InputTable, IsKnownColumn, RowError, is_blank
from sciread.readers.mapping import cells, sciig
from sciread.readers.mapping.cells import as_name, as_text, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, known_column_test
from sciread.readers.mapping.field_sources import FieldSource, column_key, map_option
from sciread.readers.mapping.listed_outputs import join_claims, list_items
from sciread.readers.mapping.papers import (
    PAPER_FIELDS,
    PAPER_ID_ALIASES,
    field_reader,
    kept_cells,
    kept_names,
    misnamed_objects,
    note_unread_points,
    unlike_points,
)
from sciread.readers.mapping.text_paths import likely_maps, looks_like_prose, text_paths
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.text.sources import reference_field

OUTPUT_ALIASES = (
    "prediction", "predictions", "pred", "generation", "generated", "generated_text", "generated_summary",
    "predicted_summary", "pred_summary", "model_output", "model_summary", "system_output", "system_summary",
    "machine_summary", "output_text", "outputs", "response", "completion", "hypothesis", "hyp", "candidate",
    "decoded", "generated_introduction", "generated_abstract", "generated_tldr", "generated_contributions",
)  # fmt: skip
SYSTEM_ALIASES = ("model", "model_name", "system_name", "model_id", "system_id", "sys", "generator")
FIELDS: Aliases = {
    "output": OUTPUT_ALIASES,
    "id": ("output_id",),
    "paper": PAPER_ID_ALIASES,
    "system": SYSTEM_ALIASES,
    "task": (),
    "scores": ("metrics",),
    **PAPER_FIELDS,
}
EXPORT_FIELDS = ("claims", "listed", "copy_of", "inputs", "generation")
"""What an export adds so that nothing is lost. They are read only from a file that has them all."""
MAX_OUTPUT_CHARS = 1_000_000
"""The limit on one output, whose claims are held in memory."""
_METRIC_NAME = re.compile(r"^(?:rouge|bleu|meteor|chrf|cider|summac)|score(?:_f1?)?$", re.IGNORECASE)
_TASKS = ("introduction", "abstract", "contributions", "tldr", "summary")


class OutputRow(NamedTuple):
    """One output as a row gives it, with its paper and its scores."""

    paper: Paper
    """Its id is "" where the row names none."""
    output: Output
    """Its id is "" where the row gives none, and its `paper` is not yet a key."""
    has_claims: bool
    """Whether the row fixes the claims, so that the text is not to be split."""
    scores: dict[str, float | None]
    exported: bool
    """Whether a study wrote the row, so that its names are to be taken as they are."""
    has_task: bool = True
    """Whether the row or its columns tell the task, which is otherwise only the default."""


class _OutputColumn(NamedTuple):
    """One column of outputs, with what its name or `--map` says about all of them."""

    source: FieldSource
    system: str = ""
    copy_of: str = ""
    task: str = "summary"


class _OutputText(NamedTuple):
    text: str
    claims: tuple[Span, ...] | None
    """None where the text has yet to be split."""
    listed: bool


def as_task(value: Any) -> str:
    """A task's name: a built-in one however it is spelled, and any other as it is given."""
    name = as_name(value)
    return column_key(name) if is_task(name) else name


def is_task(name: str) -> bool:
    """Whether a name is that of a built-in task."""
    return column_key(name) in _TASKS


class OutputRows:
    """Reads the outputs in each row of a table, once its columns are mapped."""

    @staticmethod
    def known(mapping: Pairs) -> IsKnownColumn:
        """The test of a column's name that `open_table` needs."""
        return known_column_test(FIELDS, mapping, ("summary", "text"))

    def __init__(self, table: InputTable, mapping: Pairs) -> None:
        columns = self.columns = ColumnMap(table)
        if not mapping and sciig.is_corpus(table):
            raise SciReadError(f"{table.name} holds papers. Give it to `sciread import papers`.")
        self._to_number = partial(cells.as_number, decimal_comma=cells.uses_decimal_comma(table))
        self._scores: dict[str, FieldSource] = {}
        outputs: list[tuple[str, FieldSource]] = []
        for field, given in mapping:
            name, _, suffix = field.partition(":")
            if column_key(name) == "output" and given:
                outputs += [(suffix, source) for source in columns.sources("output", given)]
                columns.mapped.add("output")
            elif column_key(name) == "scores" and given:
                for source in columns.sources("scores", given):
                    self._scores[suffix or source.label] = columns.use("scores", source)
            else:
                columns.apply(field, given, [*FIELDS, "claim", "prompt"])
        for suffix, source in outputs:
            has_system = suffix or len(outputs) > 1
            columns.use(f"output of {suffix or source.name}" if has_system else "output", source)
        self.is_export = set(EXPORT_FIELDS) <= set(table.columns)
        if self.is_export:
            columns.recognise_exact(*EXPORT_FIELDS)
            columns.ignore("verdict")
        self._from_name = sciig.map_outputs(columns) if sciig.is_outputs(table, self.known(())) else {}
        """Kept columns that the file's name gives."""
        if not outputs:
            outputs = [("", self._find_output())]
        several = len(outputs) > 1
        _, first_source = outputs[0]
        self.output_label = first_source.label
        """What the first column of outputs is called."""
        entered = [name for _, source in outputs for name in source.entered_columns if name in columns.free]
        with columns.hiding([*self._unreadable_columns(), *entered]):
            self._find_other_fields(first_source, several)
        self._output_columns = [
            self._output_column(suffix or (source.name if several else source.matched), source)
            for suffix, source in outputs
        ]
        self._check_source()
        self._paper_fields = field_reader(columns)
        if metric_columns := [
            name for name in columns.free if _METRIC_NAME.search(name) and columns.is_numeric(name)
        ]:
            table.notes.append(
                f"To read columns as scores, add {map_option('scores', ','.join(metric_columns))}"
            )
        self.kept_names = kept_names(columns, (*FIELDS, *EXPORT_FIELDS, "verdict"), self.is_export)
        note_unread_points(columns)

    def _find_output(self) -> FieldSource:
        columns = self.columns
        nested = columns.nested
        with columns.hiding(nested):
            columns.find("output", "output")
            columns.find("output", *OUTPUT_ALIASES)
        for name in columns.named("output", *OUTPUT_ALIASES):  # As in {"output": {"completion": "..."}}.
            keys = {key for value in columns.table.samples[name] if isinstance(value, dict) for key in value}
            inner = [f"{name}.{key}" for key in keys & {"output", *OUTPUT_ALIASES}]
            if len(inner) == 1 and "output" not in columns.fields and self._holds_text(inner[0]):
                columns.bind("output", columns.source("output", inner[0]))
        if "output" not in columns.fields:
            usual = known_column_test(FIELDS, (), ("summary", "text"))
            unknown = [name for name in columns.free if not usual(name) and columns.is_prose(name)]
            summary = [name for name in columns.named("summary") if name not in nested]
            if summary and unknown:
                raise self._refusal(
                    f"{summary[0]} may be the output, or the reference with the output in {unknown[0]}. "
                    f"Choose with {map_option('output', summary[0])} or {map_option('output', unknown[0])}."
                )
            if not summary:
                raise self._refusal(
                    "no column is known to hold the output. Name it with --map output=COLUMN, or name one "
                    "column for each system: --map output=COLUMN,COLUMN."
                )
            columns.find("output", "summary")
        return columns.fields.pop("output")

    def _holds_text(self, path: str) -> bool:
        return any(
            found.path == path for found in text_paths(row.cells for row in self.columns.table.first_rows())
        )

    def _refusal(self, fault: str) -> SciReadError:
        """A refusal with the options that the look of the cells suggests."""
        columns = self.columns
        with columns.hiding(columns.nested):
            plain = {field for field, names in FIELDS.items() if columns.named(field, *names)}
        has_source = plain & {"abstract"} or columns.named("text")
        settled = columns.settled | plain | ({"source"} if has_source else set())
        advice = likely_maps(columns.rows_without_reference(), settled)
        return columns.refusal(f"{fault}{advice}")

    def _unreadable_columns(self) -> list[str]:
        """The columns that cannot be the fields which they are named for: objects, and scores that are no numbers."""
        columns = self.columns
        if self.is_export:
            return columns.named("points")  # An output's own kept column.
        scores = columns.named("scores", *FIELDS["scores"])
        wordy = [
            name
            for name in scores
            if not _holds_scores(row.cells.get(name) for row in columns.table.first_rows())
        ]
        return misnamed_objects(columns) + unlike_points(columns) + wordy

    def _find_other_fields(self, output: FieldSource, several: bool) -> None:
        columns = self.columns
        columns.settled.add("output")
        if self.is_export:
            columns.recognise_exact(*FIELDS)
            return
        # In Hugging Face data `summary` is the reference, and `id` is the document's.
        columns.find("paper", "paper")
        if several or (
            output.column != "output" and "id" not in columns.settled and columns.named("summary")
        ):
            columns.find("paper", *PAPER_ID_ALIASES)
            columns.find("paper", "id")
        if several:
            columns.settled.update(("id", "system"))
        columns.recognise(FIELDS)
        columns.find_in_index("id")
        columns.find("source", "text")
        columns.find("reference", "summary")
        for name in columns.named("label", "labels"):  # In a trainer's predictions, the text to be learnt.
            values = list(map(str, columns.table.samples[name]))
            is_text = columns.is_prose(name) and 2 * len(set(values)) > len(values)  # Classes repeat.
            if (
                is_text
                and output.column != "output"
                and not columns.settled & {"paper", "source", "abstract"}
            ):
                columns.find("reference", name)
        for name in columns.free:  # As pandas.json_normalize flattens them.
            if name.startswith("scores."):
                self._scores[name.removeprefix("scores.")] = columns.use("scores", FieldSource.of(name))

    def _output_column(self, system: str, source: FieldSource) -> _OutputColumn:
        """What a column of outputs implies. One that is a reference's own is that reference, with its task."""
        columns = self.columns
        for field in ("introduction", "abstract", "contributions", "tldr", "reference"):
            names = [field, *PAPER_FIELDS[field]]
            if field == "reference":
                names.append("summary")
            bound = columns.fields.get(field)
            task = "summary" if field == "reference" else field
            if bound and source.column and bound.column == source.column:
                return _OutputColumn(source, system, field, task)
            if column_key(source.column) in map(column_key, names):
                if field in columns.settled:
                    return _OutputColumn(source, system, "", task)
                if "system" not in columns.fields and (system or field != "reference"):
                    columns.bind(field, source)
                return _OutputColumn(source, system, field, task)
        named = column_key(source.column).removeprefix("generated")
        return _OutputColumn(source, system, "", named if named in _TASKS else "summary")

    def _check_source(self) -> None:
        """Refuse a table that has no source, but has unused prose which may be one."""
        columns = self.columns
        if self.is_export or columns.settled & {"source", "abstract"}:
            return
        prose = [name for name in columns.free if columns.is_prose(name) and "paper" not in columns.settled]
        if prose or set(columns.named("source", *FIELDS["source"])) & set(columns.nested):
            raise self._refusal(
                "no column is known to hold the source that the outputs are checked against. Name it with "
                "--map source=COLUMN, or say there is none: --map source="
            )

    def read(self, row: InputRow) -> Iterator[OutputRow]:
        columns = self.columns
        fields = self._paper_fields(row)
        reference = fields.pop("reference", ())
        paper = Paper(columns.get(row, "paper", as_name), **fields)
        # Systems side by side share the task that one of their columns is named for.
        column_task = next(
            (column.task for column in self._output_columns if column.task != "summary"), "summary"
        )
        given_task = columns.get(row, "task", as_task)
        task, has_task = given_task or column_task, bool(given_task) or column_task != "summary"
        generation = columns.get(row, "generation", cells.as_mapping)
        if prompt := columns.get(row, "prompt", as_text):
            generation = {**generation, "prompt": prompt}
        given_id = columns.get(row, "id", as_name)
        several = len(self._output_columns) > 1
        for column in self._output_columns:
            if column.source.column and column.source.column not in row.cells:
                if several:
                    continue
                raise RowError(
                    f"it has no {column.source.column}. An output that is empty needs an empty value."
                )
            text, claims, listed = self._read_text(row, column.source)
            if not text.strip() and not several:
                columns.check_not_total_or_remark(row)
            copy_of = column.copy_of if column.copy_of in (reference_field(task), "reference") else ""
            output = Output(
                id=f"{given_id}-{column.system}" if given_id and several else given_id,
                paper="",
                text=text,
                claims=claims or (),
                system=column.system or columns.get(row, "system", as_name),
                task=task,
                listed=listed,
                reference=reference,
                copy_of=columns.get(row, "copy_of", as_name) or copy_of,
                inputs=columns.get(row, "inputs", cells.as_texts),
                generation=generation,
                extra=self._from_name | kept_cells(self.kept_names, row),
            )
            yield OutputRow(
                paper, output, claims is not None, self._read_scores(row), self.is_export, has_task
            )

    def claim_number(self, row: InputRow) -> int:
        """A row's place in its output, where `--map claim` says that each row is one claim."""
        if (number := self.columns.get(row, "claim", cells.as_integer)) is None:
            raise RowError("it has no number for its claim.")
        return number

    def _read_text(self, row: InputRow, source: FieldSource) -> _OutputText:
        columns = self.columns
        listed = columns.get(row, "listed", cells.as_bool)
        value = source.read(row, _within_limit)
        if listed and isinstance(value, str):  # A release has a list's items as one text.
            with suppress(RowError):
                claims = _exported_claims(row.cells.get("claims"), value)
                if any(start < end for start, end in claims):
                    return _OutputText(value, claims, listed=True)
        may_be_printed_list = listed if self.is_export else columns.table.sheet
        if isinstance(value, str) and may_be_printed_list:
            items = source.read(row, lambda cell: read_printed(cell) if cell.lstrip()[:1] == "[" else None)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                value = items
        if isinstance(value, list) or (listed and is_blank(value)):
            items = source.read(row, lambda _: [as_text(item) for item in value or ()])
            text, claims = join_claims([item for item in items if self.is_export or item.strip()])
            return _OutputText(text, self._claims_within(row, text, claims), listed=True)
        text = source.read(row, as_text)
        if not self.is_export or (_is_empty_cell(row.cells.get("claims")) and text.strip()):
            return _OutputText(text, None, listed=False)
        claims = columns.fields["claims"].read(row, lambda cell: _exported_claims(cell, text))
        return _OutputText(text, claims, listed=False)

    def _claims_within(self, row: InputRow, text: str, items: tuple[Span, ...]) -> tuple[Span, ...]:
        """A list's items, or the claims that an export has in them. A list that was edited since wins."""
        if self.is_export and not _is_empty_cell(row.cells.get("claims")):
            with suppress(RowError):
                claims = _exported_claims(row.cells["claims"], text)
                if list_items(text, claims) == items:
                    return claims
        return items

    def _read_scores(self, row: InputRow) -> dict[str, float | None]:
        columns = self.columns
        given = dict(columns.get(row, "scores", cells.as_mapping))
        for name, source in self._scores.items():
            value = source.read(row, lambda cell: cell)
            if isinstance(value, dict) or str(value).startswith("{"):
                given |= source.read(row, cells.as_mapping)
            elif not is_blank(value):
                given[name] = value
        if given and len(self._output_columns) > 1:
            raise RowError("its scores cannot be told apart by system. Use `sciread import scores`.")
        return dict(cells.named_numbers(given, self._to_number))


def _holds_scores(values: Iterable[Any]) -> bool:
    """Whether cells are mostly names with numbers. A stray word must be refused, not hide its column."""

    def leaves(value: Any) -> list[Any]:
        return (
            [leaf for item in value.values() for leaf in leaves(item)] if isinstance(value, dict) else [value]
        )

    given = [unprinted(value) for value in values if not is_blank(value)]
    if given and not any(isinstance(value, dict) for value in given):
        return False
    found = [leaf for value in given for leaf in leaves(value) if not cells.is_missing(leaf)]
    words = sum(
        isinstance(leaf, list)
        or looks_like_prose(leaf)
        or (str(leaf).isalpha() and not isinstance(leaf, bool))
        for leaf in found
    )
    return words < 2 or 4 * words < len(found)


def _within_limit(cell: Any) -> Any:
    if len(cell if isinstance(cell, str) else repr(cell)) > MAX_OUTPUT_CHARS:
        raise RowError(f"an output has more than {MAX_OUTPUT_CHARS:,} characters, which is the limit.")
    return cell


def _is_empty_cell(cell: Any) -> bool:
    """Whether a cell says nothing. An empty list says that there are none."""
    return is_blank(cell) and cell != []


def _exported_claims(cell: Any, text: str) -> tuple[Span, ...]:
    """The claims that an export lists, each of which must be at its place in the text."""
    spans, end = [], 0
    for start, stop, words in cells.as_tuples(cell, "start", "end", "text"):
        span = Span(cells.as_integer(start) or 0, cells.as_integer(stop) or 0)
        if not end <= span.start <= span.end <= len(text) or text[span.start : span.end] != (words or ""):
            raise RowError(
                f"{quote(words)} is not at its place in the output. Empty the cell to split it anew."
            )
        spans.append(span)
        end = span.end
    return tuple(spans)
