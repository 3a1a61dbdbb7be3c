"""Labels from rows: one to a row, or a column for each question, claim, point or annotator."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from sciread.errors import SciReadError
from sciread.readers.formats.rows import (
    KEY_COLUMN,
    ClassName,
    InputRow,
    InputTable,
    RowError,
    is_blank,
)
from sciread.readers.mapping import cells, label_cells
from sciread.readers.mapping.answers import OptionMatcher, question_named
from sciread.readers.mapping.cells import as_name, as_text, fold, quote
from sciread.readers.mapping.columns import ColumnMap, Pairs, known_column_test
from sciread.readers.mapping.field_sources import REPEAT, with_column_name
from sciread.readers.mapping.label_fields import POINT_FIELDS, apply_mapping, find_fields
from sciread.readers.mapping.label_layout import (
    VALUE_ALIASES,
    AnswerColumn,
    AnswerLayout,
)
from sciread.readers.mapping.label_lists import BESIDE_FIELDS, Answer, answers_in, regions_in, single_answers
from sciread.readers.mapping.label_tools import (
    REJECTED_COLUMN,
    Region,
    Vocabulary,
    as_sheet,
    is_tool_result,
)
from sciread.readers.mapping.pair_columns import (
    WhatIsNamed,
    read_other,
)
from sciread.readers.mapping.pair_hints import hints_on_pairs
from sciread.readers.mapping.round_column import as_round, find_round
from sciread.readers.mapping.targets import (
    COLUMN_NAME_FIELDS,
    OutputRef,
    read_target,
)
from sciread.records.keys import now
from sciread.records.labels import (
    CANT_TELL,
    FIRST,
    FIRST_ROUND,
    SECOND,
    Label,
    ScoresSeen,
)
from sciread.records.protocol import Question
from sciread.records.units import WHOLE_OUTPUT, UnitKind
from sciread.text.display import one_line
from sciread.text.sources import OUTPUT_FIELD

T = TypeVar("T")

_WITHHELD_STATUSES = (
    "discarded",
    "draft",
    "pending",
    "rejected",
    "skipped",
    "cancelled",
    "canceled",
    "survey preview",
    "spam",
)


class EarlierAnswer(NamedTuple):
    """What an annotator had answered before seeing another's answer."""

    value: str
    scores_seen: ScoresSeen


class ImportedAnswer(NamedTuple):
    """One answer as a row gives it, before its output and claim are looked up in the study."""

    target: OutputRef
    label: Label
    """Its `output` and `other` are still empty. So are its number and `annotator` where the row has none."""
    question: Question
    region: Region
    """The words or place of its claim or point, where the row has them."""
    is_log_entry: bool
    """Whether it is an entry of a study's log, with its own id and revision."""
    rejected: bool
    """Whether the work was rejected, or never handed in."""
    set_aside: bool
    """Whether the study that exported it had set its annotator aside."""
    rater_number: int = 0
    """Its place from 1 in a list of raters who have no names."""
    claim_count: int = 0
    """How many claims or points the output must have, since it stood in a list with an answer for each."""
    may_be_missing: bool = False
    """Whether it was read as can't tell from the letters that R writes for a missing value."""
    before_others: EarlierAnswer | None = None
    states_true_in_paper: bool = False
    """Whether its row says true or false to that, where an empty cell says nothing."""
    other: OutputRef | None = None
    """The output shown as B, for a pair."""
    winner: str = ""
    """A vote as it was written, where that may be the id or the system of one of its outputs."""
    is_winner_a_name: bool = False
    """Whether `--map winner` says that it is, even if it also reads as a side."""
    states_round: bool = False
    """Whether its row says in which round it was given."""


def _as_it_is(value: Any) -> Any:
    return value


def _first_number(cell: Any) -> int | None:
    """The number in a cell, or the first of a list of them that is not empty."""
    return next(filter(None, map(cells.as_integer, cells.as_list(cell) or [cell])), None)


class LabelRows:
    """Reads the answers in each row of a table, once its columns are mapped."""

    def __init__(
        self,
        table: InputTable,
        mapping: Pairs,
        questions: Sequence[Question],
        recodes: Pairs = (),
        study_key: str = "",
        what_is_named: WhatIsNamed = lambda name: "",
    ) -> None:
        self._questions, self._matcher = questions, OptionMatcher(questions, recodes)
        self._recodes = recodes
        words = Vocabulary(
            lambda name: question_named(questions, name) is not None,
            lambda text: any(self._matcher.is_option(question, text) for question in questions),
        )
        converted = as_sheet(table, study_key, words)
        self._is_field = known_column_test(
            {"value": VALUE_ALIASES}, (), [question.name for question in questions]
        )
        self._is_tool_export = converted is not None
        columns = self.columns = ColumnMap(converted or table, COLUMN_NAME_FIELDS)
        layout = AnswerLayout(columns, questions, self._matcher, what_is_named)
        self._names_winners = "winner" in dict(mapping) and not words.is_question("winner")
        apply_mapping(columns, layout, mapping, questions)
        self._answer_columns, self._what_is_named = layout.found, what_is_named
        try:
            winners = find_fields(columns, questions, what_is_named, self._is_tool_export)
            layout.recognise(winners)
        except SciReadError as error:
            raise SciReadError("\n".join([str(error), *self.hints_on_pairs()])) from None
        find_round(columns, questions, [column.source for column in layout.found])
        self.lists_winners = bool(winners)
        """Whether its pairs are sorted by who won, and not by how they were shown."""
        self._may_be_from_r = (
            not any(fold(text) == "na" for text, _ in recodes) and self._has_no_empty_cells()
        )
        self._annotator_label = columns.fields["annotator"].label if "annotator" in columns.fields else ""
        self.numbers_repeats = self._annotator_label == REPEAT
        """Whether each further answer to a question about a unit is another rater's."""
        self.list_columns = [
            column.source.label for column in layout.found if column.has_lists and not column.beside
        ]
        """The columns whose cells hold lists of answers."""
        self.annotator_columns = [column.annotator for column in layout.found if column.annotator]
        """The annotators who have columns of their own."""
        self.names_annotators = "annotator" in columns.fields or all(
            map(self._names_annotators, layout.found)
        )
        """Whether the sheet says whose answers it holds."""

    def hints_on_pairs(self) -> list[str]:
        """Advice for a refusal, if the sheet seems to be about pairs and was not read so."""
        answered = [column.question for column in self._answer_columns if column.question] or self._questions
        is_of_pairs = all(question.unit is UnitKind.PAIR for question in answered)
        return hints_on_pairs(self.columns, self._questions, self._what_is_named, is_of_pairs)

    def _has_no_empty_cells(self) -> bool:
        """Whether this is a plain sheet with no empty answer or claim, as R saves one: it writes NA there."""
        columns = self.columns
        sources = [column.source for column in self._answer_columns] + [columns.fields.get("claim")]
        names = [source.column for source in sources if source and source.column]
        if not columns.table.sheet or "revision" in columns.fields:
            return False
        return not any(is_blank(row.cells.get(name)) for row in columns.table.first_rows() for name in names)

    def _names_annotators(self, column: AnswerColumn) -> bool:
        samples = self.columns.table.samples.get(column.source.column, ())
        is_by_name = any(isinstance(value, dict) and not is_tool_result(value) for value in samples)
        return bool(column.annotator or "annotator" in dict(column.beside) or is_by_name)

    def read(self, row: InputRow, ratings_only: bool = False) -> Iterator[ImportedAnswer]:
        """The answers in a row. `ratings_only` says that the study's outputs are made from the sheet."""
        if not self.columns.names_by_column:
            yield from self._read(row, self._answer_columns, ratings_only)
            return
        for column in self._answer_columns:
            if not self._is_empty(column.source.read(row, _as_it_is)):
                yield from self._read(with_column_name(row, column.name), [column], ratings_only)

    def _is_empty(self, cell: Any) -> bool:
        """Whether a cell has no answer. An empty list is one, to a question of several options."""
        return is_blank(cell) and not (cell == [] and any(question.multiple for question in self._questions))

    def _read(
        self, row: InputRow, answer_columns: list[AnswerColumn], ratings_only: bool
    ) -> Iterator[ImportedAnswer]:
        columns = self.columns
        in_row = Answer(None, *(columns.get(row, name, _as_it_is) for name in BESIDE_FIELDS))
        if self._annotator_label == KEY_COLUMN and isinstance(in_row.annotator, int):
            in_row = in_row._replace(annotator=None, rater_number=in_row.annotator)
        given = [
            (column, answer, region)
            for column in answer_columns
            for answer, region in self._single_answers(row, column, in_row)
        ]
        is_log_entry = "revision" in columns.fields and bool(columns.get(row, "id", as_name))
        has_note = (
            not isinstance(in_row.annotator, list) and columns.get(row, "note", label_cells.as_note).strip()
        )
        evidence = columns.get(row, "evidence", label_cells.as_passages)
        true_in_paper = columns.get(row, "true_in_paper", label_cells.as_stated_truth)
        if not given and not (is_log_entry or has_note or evidence or true_in_paper):
            return
        target = read_target(columns, row, ratings_only)
        other = read_other(columns, row, target)
        shared = self._shared_fields(row, is_log_entry)
        set_aside = columns.get(row, "set_aside", cells.as_bool)
        stated_round = columns.get(row, "round", as_round)
        for number, (column, answer, region) in enumerate(
            given or [(answer_columns[0], in_row, Region(None))]
        ):
            question = column.question or self._question(row)
            if not given:
                answer = self._with_own_unit(row, answer, question)
            status = self._convert("status", answer.status, as_text)
            rejected = bool(row.cells.get(REJECTED_COLUMN)) or fold(status) in _WITHHELD_STATUSES
            meant = None if rejected else self._name_or_code(question, region.answer)
            # A row's comment is kept once, with its first answer.
            is_told = number and answer.note is in_row.note
            has_reasons = len(given) < 2 or question.is_support
            # Beside several answers, a passage of the paper is for support, and one of the output for a point.
            is_on_point = question.unit is UnitKind.POINT
            cited = (
                each
                for each in evidence
                if len(given) < 2 or (is_on_point if each.field == OUTPUT_FIELD else has_reasons)
            )
            self._check_unit(row, column, question, is_pair=other is not None)
            value, winner = self._value_and_winner(question, meant)
            label = Label(
                **shared,
                **question.unit.unit("", self._number(answer, question))._asdict(),
                annotator=self._convert("annotator", answer.annotator, as_name),
                question=question.name,
                value=value,
                note="" if is_told else self._convert("note", answer.note, label_cells.as_note),
                evidence=tuple(cited),
                true_in_paper=has_reasons and bool(true_in_paper),
                round=stated_round or FIRST_ROUND,
            )
            if question.unit.is_numbered and region.start is None and column.claim is None:
                region = region._replace(
                    text=self._convert(f"{question.unit}_text", answer.claim_text, as_text)
                )
            is_empty = label.value is None and not (
                winner or label.note.strip() or label.evidence or label.true_in_paper
            )
            if not is_empty or is_log_entry or rejected:
                is_bare_na = label.value == region.answer == CANT_TELL and CANT_TELL not in question.options
                yield ImportedAnswer(
                    target,
                    label,
                    question,
                    region,
                    is_log_entry,
                    rejected,
                    set_aside,
                    rater_number=answer.rater_number,
                    claim_count=answer.claim_count,
                    may_be_missing=is_bare_na and self._may_be_from_r,
                    before_others=self._before_others(row, question, label),
                    states_true_in_paper=true_in_paper is not None,
                    other=other,
                    winner="" if is_log_entry and value else winner,
                    is_winner_a_name=self._names_winners,
                    states_round=stated_round is not None,
                )

    def _value_and_winner(self, question: Question, cell: Any) -> tuple[str | None, str]:
        """A label's value, and `ImportedAnswer.winner`. Only the study can tell whether a vote names an output."""
        if question.unit is not UnitKind.PAIR or question.text:
            return self._matcher.match(question, cell), ""
        text = as_text(cell).strip()
        if not self._matcher.fits(question, text):
            return None, text
        value = self._matcher.match(question, text)
        is_open = value in (FIRST, SECOND) and not self._matcher.is_recoded(question, text)
        return value, text if is_open else ""

    def _before_others(self, row: InputRow, question: Question, label: Label) -> EarlierAnswer | None:
        if label.others_seen != "yes" or "value_before_others" not in self.columns.fields:
            return None
        value = self.columns.get(row, "value_before_others", lambda cell: self._matcher.match(question, cell))
        scores_seen = self.columns.get(row, "scores_seen_before_others", label_cells.as_seen)
        return None if value is None else EarlierAnswer(value, scores_seen)

    def _with_own_unit(self, row: InputRow, in_row: Answer, question: Question) -> Answer:
        """A row's cells as a question reads them: one on key points has the point where others have the claim."""
        if question.unit is not UnitKind.POINT:
            return in_row
        number, text = (self.columns.get(row, field, _as_it_is) for field in POINT_FIELDS)
        return in_row._replace(claim=number, claim_text=text)

    def _single_answers(
        self, row: InputRow, column: AnswerColumn, in_row: Answer
    ) -> list[tuple[Answer, Region]]:
        """The answers in one cell. In a tool's export, a list is one person's ticks."""
        if self._is_empty(column.source.read(row, _as_it_is)):
            return []
        question = column.question or self._question(row)
        value = column.source.read(row, lambda cell: answers_in(cell, question, self._is_tool_export))
        own = {
            name: cell for name, source in column.beside if not is_blank(cell := source.read(row, _as_it_is))
        }
        if column.claim is not None:
            own["claim"] = column.claim
        if column.annotator:
            own["annotator"] = column.annotator
        answer = self._with_own_unit(row, in_row, question)._replace(value=value, **own)
        singles = [answer]
        if isinstance(value, list | dict) and not self._is_tool_export:
            is_numbered = question.unit.is_numbered
            singles = column.source.read(
                row, lambda _: list(single_answers(answer, is_numbered, column.has_lists, self._is_field))
            )
        return [(single, region) for single in singles for region in regions_in(single.value, question)]

    def _name_or_code(self, question: Question, answer: Any) -> Any:
        """A class's number where `--answer` gives numbers or no class's name is an option, and else the answer."""
        if not isinstance(answer, ClassName):
            return answer
        is_recoded = any(text.isdecimal() and text not in answer.names for text, _ in self._recodes)
        is_named = any(self._matcher.fits(question, name) for name in answer.names)
        return (
            answer.code
            if (is_recoded or not is_named) and self._matcher.fits(question, answer.code)
            else answer
        )

    def _convert(self, field: str, cell: Any, convert: Callable[[Any], T]) -> T:
        """A field's converted cell. A `RowError` is given the column's name."""
        try:
            return convert(cell)
        except RowError as error:
            source = self.columns.fields.get(field)
            raise RowError(f"column {one_line(source.label, 50) if source else field}: {error}") from None

    def _shared_fields(self, row: InputRow, is_log_entry: bool) -> dict[str, Any]:
        """The fields of a label that all the answers of a row have in common."""
        get = self.columns.get
        return {
            "kind": get(row, "kind", label_cells.as_kind),
            "spans": get(row, "spans", label_cells.as_marks),
            "revision": max(get(row, "revision", cells.as_integer) or 1, 1),
            "id": get(row, "id", as_name) if is_log_entry else "",
            "time": get(row, "time", label_cells.as_time) if "time" in self.columns.fields else now(),
            "seconds": get(row, "seconds", label_cells.as_seconds),
            "wording": get(row, "wording", as_text),
            "shown": get(row, "shown", as_text),
            "scores_seen": get(row, "scores_seen", label_cells.as_seen),
            "others_seen": get(row, "others_seen", label_cells.as_seen),
            "guidelines_hash": get(row, "guidelines_hash", as_text),
            "options_hash": get(row, "options_hash", as_text),
            "related_papers": get(row, "related_papers", cells.as_integer),
            "related_abstracts": get(row, "related_abstracts", cells.as_integer),
            "paper_at_hand": get(row, "paper_at_hand", cells.as_bool),
            "redo": get(row, "redo", label_cells.as_redo),
            "repeated": get(row, "repeated", cells.as_bool),
        }

    def _question(self, row: InputRow) -> Question:
        name = self.columns.get(row, "question", as_name)
        if question := question_named(self._questions, name):
            return question
        raise RowError(
            f"the protocol has no question {quote(name)}. It has: "
            f"{', '.join(q.name for q in self._questions)}. For other questions, give --protocol NAME or FILE."
        )

    def _check_unit(self, row: InputRow, column: AnswerColumn, question: Question, is_pair: bool) -> None:
        """Refuse a row that is about another kind of unit than its question."""
        if is_pair and question.unit is not UnitKind.PAIR:
            raise RowError(
                f"it names two outputs, but {question.name} is asked of {question.unit.phrase}. Give such answers "
                "in rows that name only the output that they are about."
            )
        if question.unit is UnitKind.PAIR and not is_pair:
            raise RowError(
                f"{question.name} is asked of a pair, but it names no second output. Give the two with --map "
                "output_a=COLUMN --map output_b=COLUMN, or beside their paper --map system_a=COLUMN --map "
                "system_b=COLUMN."
            )
        if column.question:
            return  # A sheet with a row for each claim may rate the whole output in any of them.
        for unit in (UnitKind.CLAIM, UnitKind.POINT):
            if unit is not question.unit and self.columns.get(row, unit, _first_number):
                raise RowError(
                    f"{question.name} is asked of {question.unit.phrase}, so its {unit} must be empty."
                )

    def _number(self, answer: Answer, question: Question) -> int:
        """The number of the claim or point that an answer is about, or 0 where the row gives none."""
        if not question.unit.is_numbered:
            return WHOLE_OUTPUT
        number = self._convert(question.unit, answer.claim, cells.as_integer)
        if number is not None and number < 1:
            raise RowError(f"{question.unit}s count from 1, and this one is {number}.")
        return number or 0
