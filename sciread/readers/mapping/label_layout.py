"""Which columns of a sheet hold answers, and to which question, on which claim or point, and by whom."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sciread.platform import shell
from sciread.readers.formats.paths import unprinted
from sciread.readers.formats.rows import is_blank
from sciread.readers.mapping.answers import OptionMatcher, question_named
from sciread.readers.mapping.cells import is_missing
from sciread.readers.mapping.columns import ColumnMap, is_total
from sciread.readers.mapping.field_sources import FieldSource, column_key, map_option
from sciread.readers.mapping.label_hints import suggested_maps
from sciread.readers.mapping.label_lists import is_list_of_answers
from sciread.readers.mapping.label_tools import read_regions
from sciread.readers.mapping.option_columns import find_option_columns
from sciread.readers.mapping.pair_columns import SIDE_FIELDS, column_of_votes, is_pair_sheet
from sciread.records.labels import SECOND
from sciread.records.protocol import Question
from sciread.records.units import UnitKind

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
VOTE_ALIASES = (
    "winner", "preference", "preferred", "vote", "better", "best", "chosen", "selected", "verdict", "pairwise",
    "comparison",
)  # fmt: skip
"""What the column of answers is also called in a sheet of pairs."""
NOTE_ALIASES = ("note", "notes", "comment", "comments", "remark", "remarks")
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_NOT_AN_ANNOTATOR = re.compile(
    r".*(?:consensus|majority|adjudicat|agree|difference|average|median).*|final\w*|gold\w*|mean\w*|diff|match"
    r"|batch|round|fold|seed|run|group|order|position|rank|index|idx|no|number|page|version|condition|split|set"
    r"|status|progress|finished|duration.*"
)
_BESIDE_ENDINGS = {
    "note": NOTE_ALIASES,
    "annotator": ("users", "raters", "annotators", "workers"),
    "status": ("status",),
}
"""How the name of a column that belongs to one column of answers ends, as in `fluency_comment`."""
_UNIT_WORDS = {UnitKind.CLAIM: ("claim", "sentence", "sent"), UnitKind.POINT: ("point", "keypoint")}
"""What stands beside the number in the name of a column for one claim or point."""


class AnswerColumn(NamedTuple):
    """A column of answers. Its rows must give the question, claim or annotator that it leaves None."""

    source: FieldSource
    question: Question | None = None
    claim: int | None = None
    """The number of its claim or point."""
    annotator: str | None = None
    name: str = ""
    """What it calls the output, paper or system that it is about, where there is a column for each."""
    beside: tuple[tuple[str, FieldSource], ...] = ()
    """The fields that it has columns of its own for, such as its notes."""
    has_lists: bool = False


class AnswerLayout:
    """Finds the answer columns of a sheet, by `--map` and then by their names and values."""

    def __init__(
        self,
        columns: ColumnMap,
        questions: Sequence[Question],
        answers: OptionMatcher,
        is_in_study: Callable[[str], object],
    ) -> None:
        self._is_in_study = is_in_study
        """Whether a name is that of an output or a system."""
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
            unit = question.unit if question and question.unit.is_numbered else None
            if self._columns.names_by_column:
                self._add(AnswerColumn(source, question, name=suffix or source.name))
            elif suffix.isdecimal() and unit:
                self._add(AnswerColumn(source, question, claim=int(suffix)))
            elif len(sources) > 1 and unit and not self._has_column_for(unit):
                claim = int(source.matched) if source.matched.isdecimal() else number
                self._add(AnswerColumn(source, question, claim=claim))
            else:
                annotator = suffix or (source.name if len(sources) > 1 else source.matched or None)
                self._add(AnswerColumn(source, question, annotator=annotator))
        return True

    def _has_column_for(self, unit: UnitKind) -> bool:
        return bool(self._columns.named(unit.value, f"{unit}_text")) or unit in self._columns.fields

    def _add(self, column: AnswerColumn) -> None:
        role = column.question.name if column.question else "value"
        if column.question and column.claim is not None:
            role += f" of {column.question.unit} {column.claim}"
        if column.annotator:
            role += f" by {column.annotator}"
        if column.name:
            role += f" of {column.name}"
        self._columns.use(role, column.source)
        self._keep(column)

    def _keep(self, column: AnswerColumn) -> None:
        """Keep a column of answers, with the columns that are named after it or its question."""
        columns, source = self._columns, column.source
        has_lists = source.takes_every_item or any(
            map(is_list_of_answers, columns.table.samples.get(source.column, ()))
        )
        is_only_one = column.question and not (column.claim or column.annotator or column.name)
        stems = [source.label, *([column.question.name] if column.question and is_only_one else [])]
        beside = []
        for field, endings in _BESIDE_ENDINGS.items():
            found = columns.named(*(stem + ending for stem in stems for ending in endings))
            if field != "note":
                found = [
                    name
                    for name in found
                    if all(isinstance(unprinted(cell), list) for cell in columns.table.samples[name])
                ]
            if found and field not in columns.mapped:
                beside.append((field, columns.use(f"{field} of {stems[-1]}", FieldSource.of(found[0]))))
        self.found.append(column._replace(beside=tuple(beside), has_lists=has_lists))

    def recognise(self, winners: str = "") -> None:
        """Find the answer columns that no `--map` named. A sheet with none is refused.

        `winners` is the column of the outputs on side B, where they stand there for having won.
        """
        columns = self._columns
        if winners:
            self._take_winners(winners)
        elif columns.names_by_column:
            if not self.found:
                self._find_columns_by_output()
        elif not any(column.question is None for column in self.found):
            if "question" not in columns.fields:
                self._find_question_columns()
            # A column of free text may only explain the answers, as `why` does beside `winner`.
            if self._has_only_free_text():
                columns.find("value", "value")
                columns.find("value", *VOTE_ALIASES if is_pair_sheet(columns) else ())
                columns.find("value", *VALUE_ALIASES)
                if "value" in columns.fields:
                    self._keep(AnswerColumn(columns.fields["value"]))
                    self.found.insert(0, self.found.pop())  # A row's note goes with its first answer.
            if not self.found and "annotator" not in columns.fields:
                self._find_annotator_columns()
        if not (self.found or self._askable or is_pair_sheet(columns)):
            raise columns.refusal(
                "the protocol asks only about pairs, and no two columns are known to name one."
            )
        if not self.found:
            names = [question.name for question in self._questions]
            maps = suggested_maps(columns, self._questions, self._askable, self._mostly_fits)
            raise columns.refusal(
                f"no column is known to hold answers. The protocol's questions are: {', '.join(names)}. "
                f"Name the column of each that was asked, as in {maps}, or a column "
                "for each annotator: --map value=COLUMN,COLUMN. For other questions, give --protocol FILE."
            )
        if "question" not in columns.fields and any(column.question is None for column in self.found):
            self._settle_question()

    @property
    def _askable(self) -> list[Question]:
        """The questions that the sheet's rows can answer: those on pairs only if they name two outputs."""
        is_of_pairs = is_pair_sheet(self._columns)
        return [each for each in self._questions if (each.unit is UnitKind.PAIR) == is_of_pairs]

    def _take_winners(self, winners: str) -> None:
        """Read every row as a vote for B. It is refused if another column may say otherwise, as of a tie."""
        columns = self._columns
        if "question" not in columns.fields:
            self._find_question_columns()
        votes = [each.source for each in self.found if not (each.question and each.question.text)]
        rivals = [source.label for source in votes if source.column != winners]
        if rival := rivals[0] if rivals else column_of_votes(columns):
            sides = " ".join(
                map_option(name, columns.fields[field].label)
                for name, field in SIDE_FIELDS.items()
                if field in columns.fields
            )
            raise columns.refusal(
                f"{winners} names the winner of each row, but {rival} may hold ties or other votes. Give each row "
                "its two sides and one vote, as in paper,system_a,system_b,winner. If every row is a win all the "
                f"same: {sides} --map value=:{SECOND}"
            )
        if not votes and not all(question.text for question in self._askable):
            columns.bind("value", columns.source("value", f":{SECOND}"))
            self.found.insert(0, AnswerColumn(columns.fields["value"]))

    def _has_only_free_text(self) -> bool:
        """Whether no column of answers is known but those of free text, while the protocol asks for more."""
        asks_more = not (self.found and all(question.text for question in self._questions))
        return asks_more and all(column.question and column.question.text for column in self.found)

    def _find_question_columns(self) -> None:
        """Take the columns that are named for a question which no `--map` has settled."""
        mapped = {column.question.name for column in self.found if column.question} | self._skipped_questions
        questions = [question for question in self._questions if question.name not in mapped]
        for question in questions:
            self._find_column_of(question)
        self._find_claim_columns([question for question in questions if question.unit.is_numbered])
        answered = [column.question for column in self.found]
        self._find_option_columns(
            [each for each in self._askable if each in questions and each not in answered]
        )

    def _find_option_columns(self, questions: list[Question]) -> None:
        """Take the columns of ticks that are named for options, such as `winner_model_a` or `faults [Wordy]`."""
        columns, groups = self._columns, []
        for question in questions:
            # With --answer 1=B, the numbers are votes and no ticks. A plain column of votes also comes first.
            is_vote = question.unit is UnitKind.PAIR and not (
                question.text
                or self._answers.is_recoded(question, "1")
                or columns.named("value", *VOTE_ALIASES)
            )
            stems = (question.name, question.prompt, *(VOTE_ALIASES if is_vote else ()))
            if (is_vote or question.multiple) and (
                source := find_option_columns(columns, question, stems, self._answers)
            ):
                groups.append((question, source))
        for question, source in groups:
            names = [name for name, _ in source.options]
            if not set(names) <= set(columns.free):
                raise columns.refusal(
                    f"{source.label} could answer {question.name} or another question. Leave out those that they do "
                    f"not answer, as in --map {shell.quote(question.name)}="
                )
            columns.ignore(*names)
            self._add(AnswerColumn(source, question))
            if question.multiple:
                columns.table.notes.append(
                    f"A row with all these cells empty has no answer to {question.name}. For none of these, write 0."
                )

    def _find_column_of(self, question: Question) -> None:
        """Take a question's own column."""
        columns = self._columns
        alike = [name for name in columns.free if question_named(self._questions, name) is question]
        names = columns.named(*alike)
        if not names:
            return
        if len(names) > 1:
            numbers = (columns.table.columns.index(name) + 1 for name in names)
            choices = " or ".join(f"--map {question.name}=#{number}" for number in numbers)
            raise columns.refusal(f"more than one column could be {question.name}. Choose with {choices}.")
        self._add(AnswerColumn(FieldSource.of(names[0]), question))

    def _find_claim_columns(self, questions: list[Question]) -> None:
        """Take the columns that are numbered by claim or point, such as `support 1` or `Claim 2`."""
        columns = self._columns
        for name in columns.free:
            match = _NUMBERED.fullmatch(column_key(name))
            if not match:
                continue
            words = match[1] + match[3]
            for question in questions:
                own, nouns = column_key(question.name), _UNIT_WORDS[question.unit]
                named = [own, *(noun + own for noun in nouns), *(own + noun for noun in nouns)]
                is_alone = sum(each.unit is question.unit for each in questions) == 1
                may_be_its_text = columns.is_prose(name) and not (
                    words in named and question.form != "one option"
                )
                if (words in named or (words in nouns and is_alone)) and not may_be_its_text:
                    self._add(AnswerColumn(FieldSource.of(name), question, claim=int(match[2])))

    def _mostly_fits(self, question: Question, values: list[Any]) -> bool:
        """Whether at least half of the answers are options. A typo must be refused, not hide its column."""
        given = [
            region.answer for value in values for region in read_regions(value) if not is_blank(region.answer)
        ]
        return 2 * sum(self._answers.is_option(question, answer) for answer in given) >= max(len(given), 1)

    def _find_columns_by_output(self) -> None:
        """Take the columns that are named for an output or system of the study, or else those that hold options."""
        columns = self._columns
        for question in self._questions:  # As in "out1_fluency".
            for source in columns.matching(f"*_{question.name}") or columns.matching(f"{question.name}_*"):
                self._add(AnswerColumn(source, question, name=source.name))
        if self.found:
            return
        for name in list(filter(self._is_in_study, columns.free)) or self._columns_of_options():
            self._add(AnswerColumn(FieldSource.of(name), name=name))

    def _columns_of_options(self) -> list[str]:
        columns = self._columns
        questions = self._askable
        return [
            name
            for name in columns.free
            if not (is_total(name) or _NOT_AN_ANNOTATOR.fullmatch(column_key(name)))
            and any(self._mostly_fits(question, columns.table.samples[name]) for question in questions)
        ]

    def _find_annotator_columns(self) -> None:
        """Take the columns that hold options as one for each annotator."""
        names = self._columns_of_options()
        # One such column, or names such as "fluency A", could as well be questions.
        asked = [column_key(question.name) for question in self._questions]
        mentions_question = any("?" in name or key in column_key(name) for name in names for key in asked)
        if len(names) > 1 and not mentions_question:
            for name in names:
                self._add(AnswerColumn(FieldSource.of(name), annotator=name))

    def _unit_of_rows(self) -> UnitKind:
        """The kind of unit that the sheet's other columns name."""
        columns = self._columns
        for unit in _UNIT_WORDS:
            sources = filter(None, map(columns.fields.get, (unit.value, f"{unit}_text")))
            if any(columns.table.samples.get(source.column) for source in sources):
                return unit
        return UnitKind.PAIR if is_pair_sheet(columns) else UnitKind.OUTPUT

    def _settle_question(self) -> None:
        """Choose the one question that the answers can be to, where no column names it."""
        columns = self._columns
        samples = columns.table.samples
        unit = self._unit_of_rows()
        with_columns = [column.question for column in self.found if column.question and column.question.text]
        questions = [
            question for question in self._questions if question not in with_columns
        ] or self._questions
        on_that_unit = [question for question in questions if question.unit is unit]
        possible = on_that_unit
        # A cell may hold a list, with an answer for each claim.
        if unit in (UnitKind.CLAIM, UnitKind.OUTPUT):
            possible = [question for question in questions if question.unit is not UnitKind.PAIR]
        likely = on_that_unit or possible or list(questions)
        if unit is UnitKind.PAIR:  # Votes that name their winner are no options, and no free text either.
            likely = [question for question in likely if not question.text] or likely
        if len(likely) > 1 or likely[0].text:
            sources = [column.source for column in self.found if column.question not in with_columns]
            values = [value for source in sources for value in samples.get(source.column, ())]
            values = [value for value in values if not is_missing(value)] or values  # NA fits any question.
            likely = [question for question in possible if self._mostly_fits(question, values)] or likely
        if len(likely) > 1:
            raise columns.refusal(
                f"no column says which question was answered ({', '.join(q.name for q in likely)}). "
                f"Give --map question=COLUMN, or for all rows --map question=:{likely[0].name}"
            )
        columns.bind("question", columns.source("question", f":{likely[0].name}"))
