"""Outputs from rows: one to a row, or one for each system's column."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from sciread.readers.formats.rows import InputRow, InputTable, Known, RowError, is_blank
from sciread.readers.mapping import cells
from sciread.readers.mapping.cells import as_name, as_text, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, Source, bare, knows, option
from sciread.readers.mapping.literals import read_printed
from sciread.readers.mapping.papers import PAPER_FIELDS, PAPER_IDS, field_reader, kept_cells, kept_names
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.text.sources import reference_field

OUTPUT_TEXTS = (
    "prediction", "predictions", "pred", "generation", "generated", "generated_text", "generated_summary",
    "predicted_summary", "pred_summary", "model_output", "model_summary", "system_output", "system_summary",
    "machine_summary", "output_text", "outputs", "response", "completion", "hypothesis", "hyp", "candidate",
    "decoded", "generated_introduction", "generated_abstract", "generated_tldr", "generated_contributions",
)  # fmt: skip
SYSTEMS = ("model", "model_name", "system_name", "model_id", "system_id", "sys", "generator")
FIELDS: Aliases = {
    "output": OUTPUT_TEXTS,
    "id": ("output_id",),
    "paper": PAPER_IDS,
    "system": SYSTEMS,
    "task": (),
    "scores": ("metrics",),
    **PAPER_FIELDS,
}
STORED_FIELDS = ("claims", "listed", "copy_of", "inputs", "generation")
"""What an export adds so that nothing is lost. They are read only from a file that has them all."""
MAX_OUTPUT = 1_000_000
"""Characters. Its claims are held in memory."""
_METRIC = re.compile(r"^(?:rouge|bleu|meteor|chrf|cider|summac)|score(?:_f1?)?$", re.IGNORECASE)
_TASKS = ("introduction", "abstract", "contributions", "tldr", "summary")


class OutputRow(NamedTuple):
    paper: Paper
    """Its id is "" where the row names none."""
    output: Output
    """Its id is "" where the row gives none, and its `paper` is not yet a key."""
    has_claims: bool
    """Whether the row fixes the claims, so that the text is not to be split."""
    scores: dict[str, float | None]
    exported: bool
    """Whether a study wrote the row, so that its names are to be taken as they are."""


class _Text(NamedTuple):
    """One column of outputs."""

    source: Source
    system: str = ""
    copy_of: str = ""
    task: str = "summary"


def as_task(value: Any) -> str:
    name = as_name(value)
    return bare(name) if bare(name) in _TASKS else name


def join_claims(items: list[str]) -> tuple[str, tuple[Span, ...]]:
    """The text of an output that was given as a list, and where each item lies in it."""
    spans, start = [], 0
    for item in items:
        spans.append(Span(start, start + len(item)))
        start += len(item) + 1
    return "\n".join(items), tuple(spans)


class OutputRows:
    @staticmethod
    def known(mapping: Pairs) -> Known:
        return knows(FIELDS, mapping, ("summary", "text"))

    def __init__(self, table: InputTable, mapping: Pairs) -> None:
        columns = self.columns = ColumnMap(table)
        self._number = partial(cells.as_number, decimal_comma=cells.uses_decimal_comma(table))
        self._scores: dict[str, Source] = {}
        texts: list[tuple[str, Source]] = []
        for field, given in mapping:
            name, _, whose = field.partition(":")
            if bare(name) == "output" and given:
                texts += [(whose, source) for source in columns.sources("output", given)]
            elif bare(name) == "scores" and given:
                for source in columns.sources("scores", given):
                    self._scores[whose or source.label] = columns.use("scores", source)
            else:
                columns.apply(field, given, FIELDS)
        for whose, source in texts:
            columns.use(f"output of {whose or source.label}" if whose or len(texts) > 1 else "output", source)
        self._exported = set(STORED_FIELDS) <= set(table.columns)
        if self._exported:
            columns.recognise(dict.fromkeys(STORED_FIELDS, ()))
            columns.ignore("verdict")
        if not texts:
            texts = [("", self._find_output())]
        several = len(texts) > 1
        self._find_others(texts[0][1], several)
        self._texts = [
            self._text(whose or (source.label if several else ""), source) for whose, source in texts
        ]
        self._check_source()
        self._paper_fields = field_reader(columns)
        if likely := [name for name in columns.free if _METRIC.search(name)]:
            table.notes.append(f"To read columns as scores, add {option('scores', ','.join(likely))}")
        self._kept = kept_names(columns, (*FIELDS, *STORED_FIELDS, "verdict"))

    def _find_output(self) -> Source:
        columns = self.columns
        columns.find("output", "output")
        columns.find("output", *OUTPUT_TEXTS)
        if "output" not in columns.fields:
            usual = knows(FIELDS, (), ("summary", "text"))
            unknown = [name for name in columns.free if not usual(name) and columns.is_prose(name)]
            summary = columns.named("summary")
            if summary and unknown:
                raise columns.refusal(
                    f"{summary[0]} may be the output, or the reference with the output in {unknown[0]}. "
                    f"Choose with {option('output', summary[0])} or {option('output', unknown[0])}."
                )
            columns.find("output", "summary")
            if "output" not in columns.fields:
                likely = (
                    unknown or columns.named("text", "tldr", "contributions", "introduction") or ["COLUMN"]
                )
                raise columns.refusal(
                    f"no column is known to hold the output. Name it, as in {option('output', likely[0])}, "
                    "or name one column for each system: --map output=COLUMN,COLUMN"
                )
        return columns.fields.pop("output")

    def _find_others(self, output: Source, several: bool) -> None:
        columns = self.columns
        columns.settled.add("output")
        if self._exported:
            columns.recognise(dict.fromkeys(FIELDS, ()))
            return
        # In Hugging Face data `summary` is the reference, and `id` is the document's.
        columns.find("paper", "paper")
        if several or (
            output.column != "output" and "id" not in columns.settled and columns.named("summary")
        ):
            columns.find("paper", *PAPER_IDS)
            columns.find("paper", "id")
        if several:
            columns.settled.update(("id", "system"))
        columns.recognise(FIELDS)
        columns.find_in_index("id")
        columns.find("source", "text")
        columns.find("reference", "summary")
        for name in columns.free:  # As pandas.json_normalize flattens them.
            if name.startswith("scores."):
                self._scores[name.removeprefix("scores.")] = columns.use("scores", Source.of(name))

    def _text(self, system: str, source: Source) -> _Text:
        """An output that is read from a reference's own column is that reference, and has its task."""
        columns = self.columns
        for field in ("introduction", "abstract", "contributions", "tldr", "reference"):
            names = (field, *PAPER_FIELDS[field], *(["summary"] if field == "reference" else []))
            bound = columns.fields.get(field)
            task = "summary" if field == "reference" else field
            if bound and source.column and bound.column == source.column:
                return _Text(source, system, field, task)
            if bare(source.column) in map(bare, names):
                if field in columns.settled:
                    return _Text(source, system, "", task)
                if "system" not in columns.fields and (system or field != "reference"):
                    columns.bind(field, source)
                return _Text(source, system, field, task)
        named = bare(source.column).removeprefix("generated")
        return _Text(source, system, "", named if named in _TASKS else "summary")

    def _check_source(self) -> None:
        columns = self.columns
        if self._exported or columns.settled & {"source", "abstract", "paper"}:
            return
        if prose := [name for name in columns.free if columns.is_prose(name)]:
            raise columns.refusal(
                "no column is known to hold the source that the outputs are checked against. Name it, as in "
                f"{option('source', prose[0])}, or say there is none: --map source="
            )

    def read(self, row: InputRow) -> Iterator[OutputRow]:
        columns = self.columns
        fields = self._paper_fields(row)
        reference = fields.pop("reference", ())
        paper = Paper(columns.get(row, "paper", as_name), **fields)
        # Systems side by side share the task that one of their columns is named for.
        usual = next((text.task for text in self._texts if text.task != "summary"), "summary")
        task = columns.get(row, "task", as_task) or usual
        given = columns.get(row, "id", as_name)
        for text in self._texts:
            if text.source.column and text.source.column not in row.cells:
                if len(self._texts) > 1:
                    continue
                raise RowError(
                    f"it has no {text.source.column}. An output that is empty needs an empty value."
                )
            body, claims, listed = self._body(row, text.source)
            if not body.strip() and len(self._texts) == 1:
                columns.check_not_note(row)
            copy_of = text.copy_of if text.copy_of in (reference_field(task), "reference") else ""
            output = Output(
                id=f"{given}-{text.system}" if given and len(self._texts) > 1 else given,
                paper="",
                text=body,
                claims=claims or (),
                system=text.system or columns.get(row, "system", as_name),
                task=task,
                listed=listed,
                reference=reference,
                copy_of=columns.get(row, "copy_of", as_name) or copy_of,
                inputs=columns.get(row, "inputs", cells.as_texts),
                generation=columns.get(row, "generation", cells.as_mapping),
                extra=kept_cells(self._kept, row),
            )
            yield OutputRow(paper, output, claims is not None, self._read_scores(row), self._exported)

    def _body(self, row: InputRow, source: Source) -> tuple[str, tuple[Span, ...] | None, bool]:
        columns = self.columns
        listed = columns.get(row, "listed", cells.as_truth)
        value = source.read(row, _within_limit)
        if isinstance(value, str) and (listed if self._exported else columns.table.sheet):
            items = source.read(row, lambda cell: read_printed(cell) if cell.lstrip()[:1] == "[" else None)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                value = items
        if isinstance(value, list) or (listed and is_blank(value)):
            items = source.read(row, lambda _: [as_text(item) for item in value or ()])
            return *join_claims([item for item in items if self._exported or item.strip()]), True
        text = source.read(row, as_text)
        if not self._exported or (is_blank(row.cells.get("claims")) and text.strip()):
            return text, None, False
        return text, columns.get(row, "claims", lambda cell: _claims(cell, text)), False

    def _read_scores(self, row: InputRow) -> dict[str, float | None]:
        columns = self.columns
        given = dict(columns.get(row, "scores", cells.as_mapping))
        for name, source in self._scores.items():
            value = source.read(row, lambda cell: cell)
            if isinstance(value, dict) or str(value).startswith("{"):
                given |= source.read(row, cells.as_mapping)
            elif not is_blank(value):
                given[name] = value
        if given and len(self._texts) > 1:
            raise RowError("its scores cannot be told apart by system. Use `sciread import scores`.")
        return dict(cells.named_numbers(given, self._number))


def _within_limit(cell: Any) -> Any:
    if len(cell if isinstance(cell, str) else repr(cell)) > MAX_OUTPUT:
        raise RowError(f"an output has more than {MAX_OUTPUT:,} characters, which is the limit.")
    return cell


def _claims(cell: Any, text: str) -> tuple[Span, ...]:
    spans, end = [], 0
    for start, stop, words in cells.as_tuples(cell, "start", "end", "text"):
        span = Span(cells.as_whole(start) or 0, cells.as_whole(stop) or 0)
        if not end <= span.start <= span.end <= len(text) or text[span.start : span.end] != (words or ""):
            raise RowError(
                f"{quote(words)} is not at its place in the output. Empty the cell to split it anew."
            )
        spans.append(span)
        end = span.end
    return tuple(spans)
