"""Labels from rows: one to a row, or a column for each question, claim or annotator."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, get_args

from sciread.readers.formats.rows import InputRow, InputTable, IsKnownColumn, RowError, is_blank
from sciread.readers.mapping import cells
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.cells import as_name, as_text, fold, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, known_column_test
from sciread.readers.mapping.label_layout import (
    NOTE_ALIASES,
    VALUE_ALIASES,
    AnswerColumn,
    AnswerLayout,
    question_named,
)
from sciread.readers.mapping.label_tools import (
    ITEM_COLUMN,
    REJECTED_COLUMN,
    TOOL_COLUMNS,
    Region,
    as_sheet,
    read_regions,
)
from sciread.readers.mapping.targets import TARGET_FIELDS, OutputRef, find_target, read_target
from sciread.records.keys import now
from sciread.records.labels import (
    ERROR_KINDS,
    LABEL_KINDS,
    Label,
    Mark,
    ScoresSeen,
)
from sciread.records.protocol import Question
from sciread.records.units import WHOLE_OUTPUT

_LABEL_FIELDS: Aliases = {
    "claim": ("claim_number", "claim_no", "claim_id", "claim_index", "sentence", "sentence_number"),
    "claim_text": ("sentence_text",),
    "annotator": (
        "rater", "judge", "coder", "worker", "labeler", "labeller", "evaluator", "reviewer", "user",
        "username", "annotator_id", "annotator_name", "rater_id", "user_id", "worker_id",
    ),
    "question": ("criterion", "dimension", "aspect", "question_name"),
    "note": NOTE_ALIASES,
}  # fmt: skip
FIELDS: Aliases = {
    **TARGET_FIELDS,
    **_LABEL_FIELDS,
    "value": VALUE_ALIASES,
    "kind": (),
    "scores_seen": (),
    "seconds": (),
}
EXPORT_FIELDS = ("id", "revision", "time", "seconds", "wording", "shown", "scores_seen", "spans", "kind")
"""What an export adds so that nothing is lost."""


class ImportedAnswer(NamedTuple):
    """One answer as a row gives it, before its output and claim are looked up in the study."""

    target: OutputRef
    label: Label
    """Its `output` is still empty. So are its `claim` and `annotator` where the row has none."""
    question: Question
    region: Region
    """The claim's words or place, where the row has them."""
    is_log_entry: bool
    """Whether it is an entry of a study's log, with its own id and revision."""
    rejected: bool
    """Whether the work was rejected on MTurk."""
    set_aside: bool
    """Whether the study that exported it had set its annotator aside."""


def _one_of(value: Any, names: Sequence[str]) -> Any:
    if (name := fold(as_text(value))) and name not in names:
        raise RowError(f"{quote(value)} is not one of {', '.join(names)}.")
    return name


def _as_kind(value: Any) -> Any:
    return _one_of(value, LABEL_KINDS) or "independent"


def _as_scores_seen(value: Any) -> Any:
    return _one_of(value, get_args(ScoresSeen)) or "unknown"


def _as_time(value: Any) -> str:
    """An ISO time in UTC. Times never decide anything, so one that cannot be read becomes the present."""
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(as_text(value))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    return now()


def _as_seconds(value: Any) -> float | None:
    with suppress(RowError):
        return cells.as_number(value)
    return None


def _as_marks(value: Any) -> tuple[Mark, ...]:
    return tuple(
        Mark(cells.as_integer(start) or 0, cells.as_integer(end) or 0, _one_of(kind, ERROR_KINDS) or "other")
        for start, end, kind in cells.as_tuples(value, "start", "end", "kind")
    )


def _as_note(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(as_text(region.answer) for region in read_regions(value))
    return as_text(value)


class LabelRows:
    """Reads the answers in each row of a table, once its columns are mapped."""

    @staticmethod
    def known(mapping: Pairs, questions: Sequence[Question]) -> IsKnownColumn:
        """The test of a column's name that `open_table` needs."""
        asked = [text for question in questions for text in (question.name, question.prompt) if text]
        return known_column_test(FIELDS, mapping, ("id", *TOOL_COLUMNS, *asked))

    def __init__(
        self,
        table: InputTable,
        mapping: Pairs,
        questions: Sequence[Question],
        recodes: Pairs = (),
        study_key: str = "",
    ) -> None:
        converted = as_sheet(table, study_key)
        columns = self.columns = ColumnMap(converted or table)
        self._questions, self._matcher = questions, OptionMatcher(questions, recodes)
        layout = AnswerLayout(columns, questions, self._matcher)
        for field, given in sorted(mapping, key=lambda pair: pair[0] not in FIELDS):
            if field in FIELDS.keys() - {"value"} or not layout.apply(field, given):
                columns.apply(field, given, [*FIELDS, *(question.name for question in questions)])
        is_own_export = {"output", "id", "revision"} <= set(table.columns)
        self._find_fields(is_own_export, is_tool_export=converted is not None)
        layout.recognise()
        self._answer_columns = layout.found
        self.names_annotators = "annotator" in columns.fields or all(c.annotator for c in layout.found)
        """Whether the sheet says whose answers it holds."""

    def _find_fields(self, is_own_export: bool, is_tool_export: bool) -> None:
        """Bind the fields other than the answers that no `--map` has settled."""
        columns, samples = self.columns, self.columns.table.samples
        columns.ignore(ITEM_COLUMN, REJECTED_COLUMN)
        if is_own_export:
            columns.recognise_exact("output", *EXPORT_FIELDS, "set_aside")
        if is_tool_export:
            columns.recognise_exact("time", "seconds")
        for field, choices in (("kind", LABEL_KINDS), ("scores_seen", get_args(ScoresSeen))):
            values = (value for name in columns.named(field) for value in samples[name])
            if any(fold(str(value)) in choices for value in values):
                columns.find(field, field)
        columns.find("claim_text", *filter(columns.is_prose, columns.named("claim", "sentence")))
        asked = [
            name for name in columns.free if name not in FIELDS and question_named(self._questions, name)
        ]
        with columns.hiding(asked):
            columns.recognise(_LABEL_FIELDS)
            with columns.hiding(columns.named(*VALUE_ALIASES)):
                find_target(columns, ITEM_COLUMN if ITEM_COLUMN in samples else None)

    def read(self, row: InputRow, ratings_only: bool = False) -> Iterator[ImportedAnswer]:
        """The answers in a row. `ratings_only` says that the study's outputs are made from the sheet."""
        columns = self.columns
        note, rejected = columns.get(row, "note", _as_note), bool(row.cells.get(REJECTED_COLUMN))
        given = [
            (column, region)
            for column in self._answer_columns
            for region in column.source.read(row, read_regions)
            if not is_blank(region.answer)
        ]
        is_log_entry = "revision" in columns.fields and bool(columns.get(row, "id", as_name))
        if not given and not (is_log_entry or note.strip()):
            return
        target = read_target(columns, row, ratings_only)
        shared = self._shared_label(row, is_log_entry)
        for column, region in given or [(self._answer_columns[0], Region(None))]:
            question = column.question or self._question(row)
            claim = self._claim(row, column, question)
            label = replace(
                shared,
                claim=claim,
                annotator=column.annotator or shared.annotator,
                question=question.name,
                value=None if rejected else self._matcher.match(question, region.answer),
                note=(column.note.read(row, _as_note) if column.note else "") or note,
            )
            note = ""  # A row's comment is kept once, with its first answer.
            if question.unit.is_numbered and region.start is None and column.claim is None:
                region = region._replace(text=columns.get(row, "claim_text", as_text))
            if label.value is not None or label.note.strip() or is_log_entry or rejected:
                set_aside = columns.get(row, "set_aside", cells.as_bool)
                yield ImportedAnswer(target, label, question, region, is_log_entry, rejected, set_aside)

    def _shared_label(self, row: InputRow, is_log_entry: bool) -> Label:
        """A label with what all the answers of a row have in common."""
        get = self.columns.get
        return Label(
            output="",
            claim=WHOLE_OUTPUT,
            annotator=get(row, "annotator", as_name),
            question="",
            value=None,
            kind=get(row, "kind", _as_kind),
            spans=get(row, "spans", _as_marks),
            revision=max(get(row, "revision", cells.as_integer) or 1, 1),
            id=get(row, "id", as_name) if is_log_entry else "",
            time=get(row, "time", _as_time) if "time" in self.columns.fields else now(),
            seconds=get(row, "seconds", _as_seconds),
            wording=get(row, "wording", as_text),
            shown=get(row, "shown", as_text),
            scores_seen=get(row, "scores_seen", _as_scores_seen),
        )

    def _question(self, row: InputRow) -> Question:
        name = self.columns.get(row, "question", as_name)
        if question := question_named(self._questions, name):
            return question
        raise RowError(
            f"the protocol has no question {quote(name)}. It has: "
            f"{', '.join(q.name for q in self._questions)}. For other questions, give --protocol NAME or FILE."
        )

    def _claim(self, row: InputRow, column: AnswerColumn, question: Question) -> int:
        """The number of the claim that an answer is about, or 0 where the row gives none."""
        if not question.unit.is_numbered and column.question:
            return WHOLE_OUTPUT  # A sheet with a row for each claim may rate the whole output in any of them.
        number = self.columns.get(row, "claim", cells.as_integer) if column.claim is None else column.claim
        if not question.unit.is_numbered and number:
            raise RowError(f"{question.name} is asked of a whole output, so its claim must be empty.")
        if question.unit.is_numbered and number is not None and number < 1:
            raise RowError(f"claims count from 1, and this one is {number}.")
        return number or 0
