"""Which columns of a sheet hold answers, and to which question, on which claim and by whom."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sciread.platform import shell
from sciread.readers.formats.rows import is_blank
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.columns import ColumnMap, Source, bare, is_total
from sciread.readers.mapping.label_tools import regions
from sciread.records.protocol import Question

VALUES = ("label", "answer", "rating", "judgement", "judgment", "score", "response", "choice", "annotation")
NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(\D*)")
_NO_PERSON = re.compile(
    r".*(?:consensus|majority|adjudicat|agree|difference|average|median).*|final\w*|gold\w*|mean\w*|diff|match"
    r"|batch|round|fold|seed|run|group|order|position|rank|index|idx|no|number|page|version|condition|split|set"
)
_CLAIM_WORDS = ("claim", "sentence", "sent")


class AnswerColumn(NamedTuple):
    """What the column does not settle, its rows must say."""

    source: Source
    question: Question | None = None
    claim: int | None = None
    annotator: str = ""
    note: Source | None = None


def question_named(questions: Sequence[Question], name: str) -> Question | None:
    exact = [question for question in questions if question.name == name]
    alike = [q for q in questions if bare(name) in (bare(q.name), bare(q.prompt or q.name))]
    return next(iter(exact or (alike if len(alike) == 1 else ())), None)


class Layout:
    def __init__(self, columns: ColumnMap, questions: Sequence[Question], answers: OptionMatcher) -> None:
        self._columns, self._questions, self._answers = columns, questions, answers
        self.found: list[AnswerColumn] = []
        self._left_out: set[str] = set()

    def apply(self, field: str, given: str) -> bool:
        """Follow a `--map` if its field is `value` or a question, perhaps with `:ANNOTATOR` or `:CLAIM`."""
        name, _, which = field.partition(":")
        question = None if name == "value" else question_named(self._questions, name)
        if question is None and bare(name) != "value":
            return False
        if question and not given:
            self._left_out.add(question.name)
            return True
        sources = self._columns.sources(name, given)
        for number, source in enumerate(sources, 1):
            per_claim = question is not None and question.unit.is_numbered
            if which.isdecimal() and per_claim:
                self._add(AnswerColumn(source, question, claim=int(which)))
            elif len(sources) > 1 and per_claim and not self._has_claims():
                self._add(AnswerColumn(source, question, claim=number))
            else:
                self._add(
                    AnswerColumn(source, question, None, which or (source.label if sources[1:] else ""))
                )
        return True

    def _has_claims(self) -> bool:
        return bool(self._columns.named("claim", "claim_text")) or "claim" in self._columns.fields

    def _add(self, column: AnswerColumn) -> None:
        role = column.question.name if column.question else "value"
        role += f" of claim {column.claim}" if column.claim is not None else ""
        role += f" by {column.annotator}" if column.annotator else ""
        self._columns.use(role, column.source)
        self.found.append(column)

    def recognise(self) -> None:
        columns = self._columns
        if not any(column.question is None for column in self.found):
            if "question" not in columns.fields:
                self._by_question()
            if not self.found:
                columns.find("value", "value")
                columns.find("value", *VALUES)
                if "value" in columns.fields:
                    self.found.append(AnswerColumn(columns.fields["value"]))
            if not self.found and "annotator" not in columns.fields:
                self._by_annotator()
        if not self.found:
            names = [question.name for question in self._questions]
            raise columns.refusal(
                f"no column is known to hold answers. The protocol's questions are: {', '.join(names)}. "
                f"Name the column of each that was asked, as in {self._suggestion()}, or a column "
                "for each annotator: --map value=COLUMN,COLUMN. For other questions, give --protocol FILE."
            )
        if "question" not in columns.fields and any(column.question is None for column in self.found):
            self._settle_question()

    def _suggestion(self) -> str:
        """The columns whose headings mention a question. The user must confirm them."""
        options = []
        for question in self._questions:
            stem = bare(question.name)[:5]
            likely = [n for n, name in enumerate(self._columns.table.columns, 1) if stem in bare(name)]
            options += [f"--map {shell.quote(question.name)}=#{likely[0]}"] if len(likely) == 1 else []
        return " ".join(options) or f"--map {shell.quote(self._questions[0].name)}=COLUMN"

    def _by_question(self) -> None:
        columns = self._columns
        mapped = {column.question.name for column in self.found if column.question} | self._left_out
        questions = [question for question in self._questions if question.name not in mapped]
        on_claims = [question for question in questions if question.unit.is_numbered]
        for question in questions:
            names = [name for name in columns.free if question_named(self._questions, name) is question]
            if len(names := columns.named(*names)) > 1:
                choices = " or ".join(
                    f"--map {question.name}=#{columns.table.columns.index(n) + 1}" for n in names
                )
                raise columns.refusal(
                    f"more than one column could be {question.name}. Choose with {choices}."
                )
            notes = columns.named(*(question.name + word for word in NOTES)) if names else []
            note = columns.use(f"note on {question.name}", Source.of(notes[0])) if notes else None
            if names:
                self._add(AnswerColumn(Source.of(names[0]), question, note=note))
        for name in columns.free:
            if not (match := _NUMBERED.fullmatch(bare(name))) or columns.is_prose(name):
                continue
            words = match[1] + match[3]
            for question in on_claims:
                own = bare(question.name)
                named = [own, *(word + own for word in _CLAIM_WORDS), *(own + word for word in _CLAIM_WORDS)]
                if words in named or (words in _CLAIM_WORDS and len(on_claims) == 1):
                    self._add(AnswerColumn(Source.of(name), question, claim=int(match[2])))

    def _fits(self, question: Question, values: list[Any]) -> bool:
        """Mostly options: a slip must be refused, not make us pass the column by."""
        given = [
            region.answer for value in values for region in regions(value) if not is_blank(region.answer)
        ]
        return 2 * sum(self._answers.fits(question, answer) for answer in given) >= max(len(given), 1)

    def _by_annotator(self) -> None:
        columns = self._columns
        names = [
            name
            for name in columns.free
            if not (is_total(name) or _NO_PERSON.fullmatch(bare(name)))
            and any(self._fits(question, columns.table.samples[name]) for question in self._questions)
        ]
        # One such column, or names such as "fluency A", could as well be questions.
        asked = [bare(question.name) for question in self._questions]
        if len(names) > 1 and not any("?" in name or q in bare(name) for name in names for q in asked):
            for name in names:
                self._add(AnswerColumn(Source.of(name), annotator=name))

    def _settle_question(self) -> None:
        columns = self._columns
        names_claims = any(columns.table.samples.get(s.column) for s in self._claim_sources())
        likely = [
            question for question in self._questions if question.unit.is_numbered == names_claims
        ] or list(self._questions)
        if len(likely) > 1:
            samples = columns.table.samples
            values = [value for column in self.found for value in samples.get(column.source.column, ())]
            likely = [question for question in self._questions if self._fits(question, values)] or likely
        if len(likely) > 1:
            raise columns.refusal(
                f"no column says which question was answered ({', '.join(q.name for q in likely)}). "
                f"Give --map question=COLUMN, or for all rows --map question=:{likely[0].name}"
            )
        columns.bind("question", columns.source("question", f":{likely[0].name}"))

    def _claim_sources(self) -> list[Source]:
        return [source for name, source in self._columns.fields.items() if name in ("claim", "claim_text")]
