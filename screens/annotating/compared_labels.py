"""A column of a comparison with people's labels in it: why an output gained or lost."""

from collections.abc import Iterator, Sequence
from itertools import chain

from sciread.records.labels import FIRST, SECOND, Label
from sciread.records.protocol import Protocol, Question
from sciread.records.units import UnitKind
from sciread.screens.annotating.answer_keys import answer_text, answer_tone, question_name, reason_texts
from sciread.screens.annotating.claim_layout import ClaimLayout
from sciread.screens.widgets.buttons import spaced
from sciread.screens.widgets.text_block import Piece, TextBlock, TextRun
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line
from sciread.workflows.annotating.compare import ComparedOutput

_MAX_CITED_CHARACTERS = 120


class LabelledColumn:
    """The blocks that tell of one output's labels. Those on `measure` come first."""

    def __init__(self, column: ComparedOutput, protocol: Protocol, measure: str) -> None:
        self._item, self._measure = column.item, measure
        self._questions = sorted(protocol.questions, key=lambda question: question.name != measure)
        self._labels: dict[tuple[str, int], list[Label]] = {}
        for label in sorted(column.labels, key=lambda label: (label.kind != "independent", label.annotator)):
            self._labels.setdefault((label.question, label.unit.number), []).append(label)

    def _answered(self, *kinds: UnitKind, number: int = 0) -> Iterator[tuple[Question, list[Label]]]:
        for question in self._questions:
            if question.unit in kinds and (own := self._labels.get((question.name, number))):
                yield question, own

    def _answer(self, question: Question, label: Label) -> TextRun:
        """An answer in words. A vote says whether it went to this output."""
        if label.value is None:
            return "", "muted"
        is_first = label.output == self._item.output.key
        if label.other and question.text:
            return f"(this was {FIRST if is_first else SECOND}) {one_line(label.value)}", "plain"
        if label.other and label.value in (FIRST, SECOND):
            return ("this one", "good") if is_first == (label.value == FIRST) else ("the other", "bad")
        return answer_text(question, label.value), "plain" if question.text else answer_tone(
            question, label.value
        )

    def _said(self, question: Question, label: Label) -> list[Piece]:
        kind = f" ({label.kind})" * (label.kind != "independent")
        remarks = [
            *dict.fromkeys(mark.kind for mark in label.spans),
            *reason_texts(label, _MAX_CITED_CHARACTERS),
            *[f"✎ {one_line(label.note)}"] * bool(label.note),
        ]
        who = f"{one_line(label.annotator, 24)}{kind}\xa0"
        return [(who, "muted"), self._answer(question, label), *((f", {text}", "muted") for text in remarks)]

    def _line(self, question: Question, labels: Sequence[Label], indent: int = 0) -> TextBlock:
        """Everyone's answer to one question on one unit, with what they added to it."""
        name = [(f"{question_name(question.name)}: ", "key" if question.name == self._measure else "plain")]
        said = spaced((self._said(question, label) for label in labels), " · ", "muted")
        return TextBlock.of(*name * (not question.is_support), *said, indent=indent)

    def claim_lines(self, number: int, indent: int = 0) -> list[TextBlock]:
        """A claim's labels. Where all simply find it supported, its sign says so."""
        return [
            self._line(question, own, indent)
            for question, own in self._answered(UnitKind.CLAIM, number=number)
            if not question.is_support
            or any(any(each.remarks) or answer_tone(question, each.value or "") != "good" for each in own)
        ]

    def _point_blocks(self, question: Question) -> Iterator[TextBlock]:
        for number, point in enumerate(self._item.points, 1):
            if own := self._labels.get((question.name, number)):
                yield TextBlock(f"Point {number}: {title_line(point, raw=False)}", "muted")
                yield self._line(question, own, indent=2)

    def _in_short(self, question: Question, labels: Sequence[Label]) -> list[Piece]:
        answers = ([self._answer(question, label)] for label in labels if label.value)
        return [(f"{question_name(question.name)}\xa0", "muted"), *spaced(answers, ",\xa0", "muted")]

    def above_text(self) -> list[TextBlock]:
        """The answers on the measure, and the other ratings in short."""
        whole = list(self._answered(UnitKind.OUTPUT, UnitKind.PAIR))
        blocks = [self._line(question, own) for question, own in whole if question.name == self._measure]
        for question in self._questions[:1]:
            if question.name == self._measure and question.unit is UnitKind.POINT:
                blocks += self._point_blocks(question)
        others = [
            self._in_short(each, own) for each, own in whole if each.name != self._measure and not each.text
        ]
        return blocks + [TextBlock.of(*spaced(others, " · ", "muted"))] * bool(others)

    def with_text(self, layout: ClaimLayout) -> list[TextBlock]:
        """The output, with each claim's labels under it."""
        return list(
            chain.from_iterable(
                [
                    block,
                    *(
                        self.claim_lines(layout.last_blocks[at], block.indent)
                        if at in layout.last_blocks
                        else ()
                    ),
                ]
                for at, block in enumerate(layout.blocks)
            )
        )

    def below_text(self) -> list[TextBlock]:
        """The answers to the other questions, with who gave them and what they wrote."""
        whole = self._answered(UnitKind.OUTPUT, UnitKind.PAIR)
        blocks = [self._line(question, own) for question, own in whole if question.name != self._measure]
        for question in self._questions:
            if question.unit is UnitKind.POINT and question.name != self._measure:
                blocks += self._point_blocks(question)
        return blocks
