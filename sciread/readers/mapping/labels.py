"""Labels from rows: one to a row, or a column for each question, claim or annotator."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple, get_args

from sciread.readers.formats.rows import InputRow, InputTable, Known, RowError, is_blank
from sciread.readers.mapping import cells
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.cells import as_name, as_text, fold, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, knows
from sciread.readers.mapping.label_layout import NOTES, VALUES, AnswerColumn, Layout, question_named
from sciread.readers.mapping.label_tools import ITEM, REJECTED, TOOL_COLUMNS, Region, as_sheet, regions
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

_OWN: Aliases = {
    "claim": ("claim_number", "claim_no", "claim_id", "claim_index", "sentence", "sentence_number"),
    "claim_text": ("sentence_text",),
    "annotator": (
        "rater", "judge", "coder", "worker", "labeler", "labeller", "evaluator", "reviewer", "user",
        "username", "annotator_id", "annotator_name", "rater_id", "user_id", "worker_id",
    ),
    "question": ("criterion", "dimension", "aspect", "question_name"),
    "note": NOTES,
}  # fmt: skip
FIELDS: Aliases = {**TARGET_FIELDS, **_OWN, "value": VALUES, "kind": (), "scores_seen": (), "seconds": ()}
STORED_FIELDS = ("id", "revision", "time", "seconds", "wording", "shown", "scores_seen", "spans", "kind")
"""What an export adds so that nothing is lost."""


class Answer(NamedTuple):
    target: OutputRef
    label: Label
    """Its `output` is still empty. So are its `claim` and `annotator` where the row has none."""
    question: Question
    region: Region
    """The claim's words or place, where the row has them."""
    logged: bool
    """Whether it is an entry of a study's log, with its own id and revision."""
    rejected: bool
    set_aside: bool


def _one_of(value: Any, names: Sequence[str]) -> Any:
    if (name := fold(as_text(value))) and name not in names:
        raise RowError(f"{quote(value)} is not one of {', '.join(names)}.")
    return name


def _time(value: Any) -> str:
    """Times never decide anything, so one that cannot be read becomes the time of the import."""
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(as_text(value))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    return now()


def _seconds(value: Any) -> float | None:
    with suppress(RowError):
        return cells.as_number(value)
    return None


def _marks(value: Any) -> tuple[Mark, ...]:
    return tuple(
        Mark(cells.as_whole(start) or 0, cells.as_whole(end) or 0, _one_of(kind, ERROR_KINDS) or "other")
        for start, end, kind in cells.as_tuples(value, "start", "end", "kind")
    )


def _note(value: Any) -> str:
    return (
        "\n".join(as_text(region.answer) for region in regions(value))
        if isinstance(value, list)
        else as_text(value)
    )


class LabelRows:
    @staticmethod
    def known(mapping: Pairs, questions: Sequence[Question]) -> Known:
        asked = [text for question in questions for text in (question.name, question.prompt) if text]
        return knows(FIELDS, mapping, ("id", *TOOL_COLUMNS, *asked))

    def __init__(
        self,
        table: InputTable,
        mapping: Pairs,
        questions: Sequence[Question],
        recodes: Pairs = (),
        salt: str = "",
    ) -> None:
        converted = as_sheet(table, salt)
        columns = self.columns = ColumnMap(converted or table)
        self._questions, self._answers = questions, OptionMatcher(questions, recodes)
        layout = Layout(columns, questions, self._answers)
        for field, given in sorted(mapping, key=lambda pair: pair[0] not in FIELDS):
            if field in FIELDS.keys() - {"value"} or not layout.apply(field, given):
                columns.apply(field, given, [*FIELDS, *(question.name for question in questions)])
        columns.ignore(ITEM, REJECTED)
        if {"output", "id", "revision"} <= set(table.columns):
            columns.recognise(dict.fromkeys(("output", *STORED_FIELDS, "set_aside"), ()))
        columns.recognise(dict.fromkeys(("time", "seconds") if converted else (), ()))
        for field, names in (("kind", LABEL_KINDS), ("scores_seen", get_args(ScoresSeen))):
            if any(
                fold(str(v)) in names for name in columns.named(field) for v in columns.table.samples[name]
            ):
                columns.find(field, field)
        columns.find("claim_text", *(n for n in columns.named("claim", "sentence") if columns.is_prose(n)))
        asked = [name for name in columns.free if name not in FIELDS and question_named(questions, name)]
        with columns.hiding(asked):
            columns.recognise(_OWN)
            with columns.hiding(columns.named(*VALUES)):
                find_target(columns, ITEM if ITEM in columns.table.samples else "")
        layout.recognise()
        self._answer_columns = layout.found
        self.names_annotators = "annotator" in columns.fields or all(c.annotator for c in layout.found)

    def read(self, row: InputRow, new_study: bool = False) -> Iterator[Answer]:
        columns = self.columns
        note, rejected = columns.get(row, "note", _note), bool(row.cells.get(REJECTED))
        given = [
            (column, region)
            for column in self._answer_columns
            for region in column.source.read(row, regions)
            if not is_blank(region.answer)
        ]
        logged = "revision" in columns.fields and bool(columns.get(row, "id", as_name))
        if not given and not (logged or note.strip()):
            return
        target = read_target(columns, row, new_study)
        shared = self._shared(row, logged)
        for column, region in given or [(self._answer_columns[0], Region(None))]:
            question = column.question or self._question(row)
            claim = self._claim(row, column, question)
            label = replace(
                shared,
                claim=claim,
                annotator=column.annotator or shared.annotator,
                question=question.name,
                value=None if rejected else self._answers.match(question, region.answer),
                note=(column.note.read(row, _note) if column.note else "") or note,
            )
            note = ""  # A row's comment is kept once, with its first answer.
            if question.unit.is_numbered and region.start is None and column.claim is None:
                region = region._replace(text=columns.get(row, "claim_text", as_text))
            if label.value is not None or label.note.strip() or logged or rejected:
                aside = columns.get(row, "set_aside", cells.as_truth)
                yield Answer(target, label, question, region, logged, rejected, aside)

    def _shared(self, row: InputRow, logged: bool) -> Label:
        get = self.columns.get
        return Label(
            "",
            0,
            get(row, "annotator", as_name),
            "",
            None,
            kind=get(row, "kind", lambda value: _one_of(value, LABEL_KINDS)) or "independent",
            spans=get(row, "spans", _marks),
            revision=max(get(row, "revision", cells.as_whole) or 1, 1),
            id=get(row, "id", as_name) if logged else "",
            time=get(row, "time", _time) if "time" in self.columns.fields else now(),
            seconds=get(row, "seconds", _seconds),
            wording=get(row, "wording", as_text),
            shown=get(row, "shown", as_text),
            scores_seen=get(row, "scores_seen", lambda value: _one_of(value, get_args(ScoresSeen)))
            or "unknown",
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
        if not question.unit.is_numbered and column.question:
            return WHOLE_OUTPUT  # A sheet with a row for each claim may rate the whole output in any of them.
        number = self.columns.get(row, "claim", cells.as_whole) if column.claim is None else column.claim
        if not question.unit.is_numbered and number:
            raise RowError(f"{question.name} is asked of a whole output, so its claim must be empty.")
        if question.unit.is_numbered and number is not None and number < 1:
            raise RowError(f"claims count from 1, and this one is {number}.")
        return number or 0
