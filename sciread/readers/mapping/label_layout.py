"""Which columns of a sheet hold answers, and to which question, on which claim and by whom."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sciread.platform import shell
from sciread.readers.formats.rows import is_blank
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.columns import ColumnMap, FieldSource, column_key, is_total
from sciread.readers.mapping.label_tools import read_regions
from sciread.records.protocol import Question

VALUE_ALIASES = (
    "label",
    "answer",
    "rating",
    "judgement",
    "judgment",
    "score",
    "response",
    "choice",
    "annotation",
)
NOTE_ALIASES = ("note", "notes", "comment", "comments", "remark", "remarks")
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_NOT_AN_ANNOTATOR = re.compile(
    r".*(?:consensus|majority|adjudicat|agree|difference|average|median).*|final\w*|gold\w*|mean\w*|diff|match"
    r"|batch|round|fold|seed|run|group|order|position|rank|index|idx|no|number|page|version|condition|split|set"
)
_CLAIM_WORDS = ("claim", "sentence", "sent")


class AnswerColumn(NamedTuple):
    """A column of answers. Its rows must give the question, claim or annotator that it leaves None."""

    source: FieldSource
    question: Question | None = None
    claim: int | None = None
    annotator: str | None = None
    note: FieldSource | None = None


def question_named(questions: Sequence[Question], name: str) -> Question | None:
    """The question with this name, or else the only one whose name or prompt is like it."""
    for question in questions:
        if question.name == name:
            return question
    alike = [q for q in questions if column_key(name) in (column_key(q.name), column_key(q.prompt or q.name))]
    return alike[0] if len(alike) == 1 else None


class AnswerLayout:
    """Finds the answer columns of a sheet, by `--map` and then by their names and values."""

    def __init__(self, columns: ColumnMap, questions: Sequence[Question], answers: OptionMatcher) -> None:
        self._columns, self._questions, self._answers = columns, questions, answers
        self.found: list[AnswerColumn] = []
        self._skipped_questions: set[str] = set()

    def apply(self, field: str, given: str) -> bool:
        """Apply a `--map` whose field is `value` or a question, perhaps with `:ANNOTATOR` or `:CLAIM`.

        Returns False, and does nothing, for any other field.
        """
        name, _, suffix = field.partition(":")
        question = None if name == "value" else question_named(self._questions, name)
        if question is None and column_key(name) != "value":
            return False
        if question and not given:
            self._skipped_questions.add(question.name)
            return True
        sources = self._columns.sources(name, given)
        for number, source in enumerate(sources, 1):
            per_claim = question is not None and question.unit.is_numbered
            if suffix.isdecimal() and per_claim:
                self._add(AnswerColumn(source, question, claim=int(suffix)))
            elif len(sources) > 1 and per_claim and not self._has_claims():
                self._add(AnswerColumn(source, question, claim=number))
            else:
                annotator = suffix or (source.label if len(sources) > 1 else None)
                self._add(AnswerColumn(source, question, annotator=annotator))
        return True

    def _has_claims(self) -> bool:
        return bool(self._columns.named("claim", "claim_text")) or "claim" in self._columns.fields

    def _add(self, column: AnswerColumn) -> None:
        role = column.question.name if column.question else "value"
        if column.claim is not None:
            role += f" of claim {column.claim}"
        if column.annotator:
            role += f" by {column.annotator}"
        self._columns.use(role, column.source)
        self.found.append(column)

    def recognise(self) -> None:
        """Find the answer columns that no `--map` named. A sheet with none is refused."""
        columns = self._columns
        if not any(column.question is None for column in self.found):
            if "question" not in columns.fields:
                self._find_question_columns()
            if not self.found:
                columns.find("value", "value")
                columns.find("value", *VALUE_ALIASES)
                if "value" in columns.fields:
                    self.found.append(AnswerColumn(columns.fields["value"]))
            if not self.found and "annotator" not in columns.fields:
                self._find_annotator_columns()
        if not self.found:
            names = [question.name for question in self._questions]
            raise columns.refusal(
                f"no column is known to hold answers. The protocol's questions are: {', '.join(names)}. "
                f"Name the column of each that was asked, as in {self._suggested_maps()}, or a column "
                "for each annotator: --map value=COLUMN,COLUMN. For other questions, give --protocol FILE."
            )
        if "question" not in columns.fields and any(column.question is None for column in self.found):
            self._settle_question()

    def _suggested_maps(self) -> str:
        """`--map` options for the columns whose headings mention a question. The user must confirm them."""
        options = []
        for question in self._questions:
            stem = column_key(question.name)[:5]
            likely = [n for n, name in enumerate(self._columns.table.columns, 1) if stem in column_key(name)]
            if len(likely) == 1:
                options.append(f"--map {shell.quote(question.name)}=#{likely[0]}")
        return " ".join(options) or f"--map {shell.quote(self._questions[0].name)}=COLUMN"

    def _find_question_columns(self) -> None:
        """Take the columns that are named for a question which no `--map` has settled."""
        mapped = {column.question.name for column in self.found if column.question} | self._skipped_questions
        questions = [question for question in self._questions if question.name not in mapped]
        for question in questions:
            self._find_column_of(question)
        self._find_claim_columns([question for question in questions if question.unit.is_numbered])

    def _find_column_of(self, question: Question) -> None:
        """Take a question's own column, and that of the notes on it."""
        columns = self._columns
        alike = [name for name in columns.free if question_named(self._questions, name) is question]
        names = columns.named(*alike)
        if not names:
            return
        if len(names) > 1:
            numbers = (columns.table.columns.index(name) + 1 for name in names)
            choices = " or ".join(f"--map {question.name}=#{number}" for number in numbers)
            raise columns.refusal(f"more than one column could be {question.name}. Choose with {choices}.")
        notes = columns.named(*(question.name + word for word in NOTE_ALIASES))
        note = columns.use(f"note on {question.name}", FieldSource.of(notes[0])) if notes else None
        self._add(AnswerColumn(FieldSource.of(names[0]), question, note=note))

    def _find_claim_columns(self, questions: list[Question]) -> None:
        """Take the columns that are numbered by claim, such as `support 1` or `Claim 2`."""
        columns = self._columns
        for name in columns.free:
            match = _NUMBERED.fullmatch(column_key(name))
            if not match or columns.is_prose(name):
                continue
            words = match[1] + match[3]
            for question in questions:
                own = column_key(question.name)
                named = [own, *(word + own for word in _CLAIM_WORDS), *(own + word for word in _CLAIM_WORDS)]
                if words in named or (words in _CLAIM_WORDS and len(questions) == 1):
                    self._add(AnswerColumn(FieldSource.of(name), question, claim=int(match[2])))

    def _mostly_fits(self, question: Question, values: list[Any]) -> bool:
        """Whether at least half of the answers are options. A typo must be refused, not hide its column."""
        given = [
            region.answer for value in values for region in read_regions(value) if not is_blank(region.answer)
        ]
        return 2 * sum(self._answers.fits(question, answer) for answer in given) >= max(len(given), 1)

    def _find_annotator_columns(self) -> None:
        """Take the columns that hold options as one for each annotator."""
        columns = self._columns
        names = [
            name
            for name in columns.free
            if not (is_total(name) or _NOT_AN_ANNOTATOR.fullmatch(column_key(name)))
            and any(self._mostly_fits(question, columns.table.samples[name]) for question in self._questions)
        ]
        # One such column, or names such as "fluency A", could as well be questions.
        asked = [column_key(question.name) for question in self._questions]
        mentions_question = any("?" in name or key in column_key(name) for name in names for key in asked)
        if len(names) > 1 and not mentions_question:
            for name in names:
                self._add(AnswerColumn(FieldSource.of(name), annotator=name))

    def _settle_question(self) -> None:
        """Choose the one question that the answers can be to, where no column names it."""
        columns = self._columns
        samples = columns.table.samples
        claim_sources = [source for name, source in columns.fields.items() if name in ("claim", "claim_text")]
        names_claims = any(samples.get(source.column) for source in claim_sources)
        on_that_unit = [question for question in self._questions if question.unit.is_numbered == names_claims]
        likely = on_that_unit or list(self._questions)
        if len(likely) > 1:
            values = [value for column in self.found for value in samples.get(column.source.column, ())]
            likely = [
                question for question in self._questions if self._mostly_fits(question, values)
            ] or likely
        if len(likely) > 1:
            raise columns.refusal(
                f"no column says which question was answered ({', '.join(q.name for q in likely)}). "
                f"Give --map question=COLUMN, or for all rows --map question=:{likely[0].name}"
            )
        columns.bind("question", columns.source("question", f":{likely[0].name}"))
