"""What annotators wrote: their answers in free text, and their comments."""

from collections.abc import Callable, Iterable, Sequence

from sciread.records.labels import ABSTENTIONS, Label
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.quoting import quotation, read_comment
from sciread.reports.rows import join_sentences, join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.data import reading_order
from sciread.reports.study.basis.unit_cells import RowWithUnit, unit_fields
from sciread.reports.study.basis.wording import cut_short_note, system_name
from sciread.stats.estimate import undefined
from sciread.text.display import count, one_line

MAX_SHOWN = 20
"""How many comments or answers each system's table shows."""
MAX_TABLES = 20
ANSWER_CHARS = 80
"""What a table of comments shows of the free text that one goes with."""
_PAIRS = "pairs of outputs"


def _peoples_remarks(analysis: Analysis) -> Iterable[Label]:
    """Those of every round that the report takes in."""
    chosen, data = analysis.options.questions, analysis.data
    return (
        each
        for each in (*data.remarks, *data.replaced_remarks)
        if each.kind != "model" and (not chosen or each.question in chosen)
    )


def commented(analysis: Analysis) -> list[Label]:
    """People's labels that have a comment."""
    return [label for label in _peoples_remarks(analysis) if label.note.strip()]


def text_answers(analysis: Analysis) -> list[Label]:
    """People's answers in their own words, but for abstentions."""
    asked = {(each.name, each.unit) for each in analysis.questions if each.text}
    remarks = _peoples_remarks(analysis) if asked else ()
    return [
        each
        for each in remarks
        if each.value and each.value not in ABSTENTIONS and (each.question, each.unit.kind) in asked
    ]


def _by_subject(
    analysis: Analysis, labels: Sequence[Label], noun: str, said: Callable[[Label], ReportRow]
) -> list[tuple[str, list[RowWithUnit]]]:
    """A row for each label, with the fields of `said`, under its system's name. Those on pairs come last, as one."""
    data = analysis.data
    index = {key: number for number, key in enumerate(data.outputs.key)} if labels else {}
    found: dict[tuple[bool, str], list[RowWithUnit]] = {}
    for label in sorted(labels, key=reading_order(index)):
        unit = unit_fields(data, label.unit, index[label.output], index[label.other or label.output])
        keys = {"system": unit["system"]} | unit | {"annotator": label.annotator, "kind": label.kind}
        if data.has_rounds:
            keys["round"] = label.round
        result = row(undefined(f"{noun}, not a figure", 1), **keys, question=label.question, **said(label))
        subject = (True, _PAIRS) if label.other else (False, unit["system"])
        found.setdefault(subject, []).append(RowWithUnit(result, label.unit))
    return [(system_name(name), found[is_pair, name]) for is_pair, name in sorted(found)]


def _note(found: Sequence[RowWithUnit], noun: str) -> str:
    sides = "A is the output that is named first." if found[0].unit.other else ""
    return join_sentences(sides, cut_short_note(MAX_SHOWN, len(found), noun))


def _annotator_cell(result: ReportRow) -> Cell:
    return Cell(result["annotator"] + (f", round {result['round']}" if "round" in result else ""))


def _answer_cell(analysis: Analysis, result: ReportRow) -> Cell:
    """The question that a comment goes with, and the answer to it."""
    question, answer = analysis.data.protocol.question(result["question"]), result["label"]
    if not answer:
        return Cell(result["question"])
    if question and question.text:
        return Cell(f"{question.name}: {one_line(answer, ANSWER_CHARS)}", is_quotation=True)
    return Cell(f"{result['question']}: {question.in_words(answer) if question else answer}")


def _comment_table(analysis: Analysis, subject: str, found: Sequence[RowWithUnit]) -> Table:
    body = [
        [
            each.cell,
            _annotator_cell(each.result),
            _answer_cell(analysis, each.result),
            quotation(read_comment(each.result["note"])),
        ]
        for each in found[:MAX_SHOWN]
    ]
    columns, text = ["Unit", "Annotator", "Answer", "Comment"], _note(found, "comment")
    return Table(f"comments-{subject}", f"Comments on {subject}", columns, body, text, prose=True)


def _text_table(question: str, subject: str, found: Sequence[RowWithUnit]) -> Table:
    body = [
        [each.cell, _annotator_cell(each.result), quotation(read_comment(each.result["text"]))]
        for each in found[:MAX_SHOWN]
    ]
    name, title = f"answers-{question}-{subject}", f"Answers to {question} on {subject}"
    return Table(name, title, ["Unit", "Annotator", "Answer"], body, _note(found, "answer"), prose=True)


def _add_counts(
    content: SectionContent, found: Sequence[tuple[str, list[RowWithUnit]]], noun: str, to: str = ""
) -> None:
    if len(found) > 1:
        counts = [f"{len(own):,} on {subject}" for subject, own in found]
        total = count(sum(len(own) for _, own in found), noun)
        content.add_paragraph(f"{total}{to and f' to {to}'}: {join_words(counts, 12)}.")


def section(analysis: Analysis) -> SectionContent:
    content, written = SectionContent(), text_answers(analysis)
    for name in (each.name for each in analysis.questions if each.text):
        labels = [label for label in written if label.question == name]
        found = _by_subject(analysis, labels, "an answer in words", lambda label: {"text": label.value})
        content.lists.setdefault("text_answers", []).extend(result for _, own in found for result, _ in own)
        _add_counts(content, found, "answer", name)
        content.blocks += [_text_table(name, *each) for each in found[:MAX_TABLES]]
    found = _by_subject(
        analysis, commented(analysis), "a comment", lambda label: {"label": label.value, "note": label.note}
    )
    content.lists["comments"] = [result for _, own in found for result, _ in own]
    _add_counts(content, found, "comment")
    content.blocks += [_comment_table(analysis, *each) for each in found[:MAX_TABLES]]
    return content
