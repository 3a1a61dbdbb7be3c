"""The claims that people found faulty, each with its evidence."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sciread.records.flags import Flag
from sciread.records.labels import LABEL_KINDS, Label, Mark
from sciread.records.outputs import Output
from sciread.records.protocol import Support
from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.human_value import Verdict, tally_verdicts
from sciread.reports.rows import join_sentences, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.wording import more_rows_note, system_name
from sciread.stats.estimate import Estimate
from sciread.text.display import count, one_line

MAX_SHOWN, MAX_SHOWN_IN_BRIEF = 200, 3
"""Claims in the table. The list holds every one, but only these get evidence found where `flag` stored none."""
ID_CHARS, PASSAGE_CHARS = 60, 400


class _FaultyClaim(NamedTuple):
    unit: Unit
    output: Output
    verdict: Verdict
    flag: Flag | None
    passage: str
    remarks: Sequence[Label]

    @property
    def marks(self) -> list[Mark]:
        """The words that people marked within the claim."""
        start, end = self.output.claims[self.unit.claim - 1]
        return [
            mark for label in self.remarks for mark in label.spans if start <= mark.start < mark.end <= end
        ]

    @property
    def error_kinds(self) -> list[str]:
        return sorted({mark.kind for mark in self.marks})

    @property
    def notes(self) -> list[str]:
        return [label.note for label in self.remarks if label.note]

    def as_row(self) -> ReportRow:
        return row(
            Estimate(1, n=1),
            output=self.output.id,
            task=self.output.task,
            system=self.output.system,
            claim=self.unit.claim,
            text=self.unit.text(self.output),
            label=self.verdict.value,
            decided_by=self.verdict.kind,
            kinds=self.error_kinds,
            notes=self.notes,
            evidence=self.passage,
            risk=self.flag.risk if self.flag else None,
            reasons=[reason.text for reason in self.flag.reasons] if self.flag else [],
        )

    def as_cells(self, question: str) -> list[Cell]:
        unit, output = self.unit, self.output
        about = f"{self.verdict.value}: {unit.name(one_line(output.id, ID_CHARS))}"
        if output.system not in output.id:
            about += f", by {system_name(output.system)}"
        start, _ = output.claims[unit.claim - 1]
        marks = [(mark.start - start, mark.end - start) for mark in self.marks]
        return [
            Cell(about, units=[unit], question=question),
            Cell(unit.text(output), marks=marks, units=[unit], question=question),
            Cell(one_line(self.passage, PASSAGE_CHARS)),
            Cell("; ".join(self.error_kinds + self.notes)),
        ]


def add_confirmed_claims(content: SectionContent, analysis: Analysis, answers: Answers) -> None:
    """Adds the list and the table of the claims whose verdict is a fault, worst first."""
    question = answers.question
    output_index = {key: index for index, key in enumerate(analysis.data.outputs.key)}
    verdicts = {
        unit: verdict for unit, verdict in _verdicts(answers).items() if question.is_fault(verdict.value)
    }

    def worst_first(unit: Unit) -> tuple[int, int, int]:
        return question.options.index(verdicts[unit].value), output_index[unit.output], unit.claim

    units = sorted(verdicts, key=worst_first)
    limit = MAX_SHOWN_IN_BRIEF if analysis.is_brief else MAX_SHOWN
    listed = units[:limit] if analysis.is_brief else units
    claims = _read_claims(answers, {unit: verdicts[unit] for unit in listed}, limit)
    content.lists["hallucinations"] = [claim.as_row() for claim in claims]
    _add_review_finding(content, answers, list(verdicts.values()))
    if not claims:
        return

    if analysis.is_brief:
        more = more_rows_note(len(units) - limit, "claim", "hallucinations")
    else:
        more = f"JSON and CSV have all {len(units):,}." if len(units) > limit else ""
    text = join_sentences("An adjudication decides, else a review, else most annotators.", more)
    columns = ["Verdict", "Claim", "Closest passage", "Notes"]
    body = [claim.as_cells(answers.name) for claim in claims[:limit]]
    if not any(notes.text for *_, notes in body):
        columns, body = columns[:-1], [line[:-1] for line in body]
    content.blocks.append(Table("confirmed", "Confirmed hallucinations", columns, body, text, prose=True))


def _read_claims(answers: Answers, verdicts: Mapping[Unit, Verdict], max_searched: int) -> list[_FaultyClaim]:
    """The claims with their texts, flags and remarks. Evidence is searched for only the first `max_searched`."""
    data, units = answers.data, list(verdicts)
    keys = list(dict.fromkeys(unit.output for unit in units))
    outputs, flags = data.read_outputs(keys), data.review.flags(keys)
    evidence = {unit: flags[unit].evidence[0] for unit in units if unit in flags and flags[unit].evidence}
    evidence |= data.review.evidence([unit for unit in units[:max_searched] if unit not in evidence])
    remarks: dict[Unit, list[Label]] = {}
    for label in data.remarks:
        if label.question == answers.name and label.kind != "model":
            remarks.setdefault(label.unit, []).append(label)
    return [
        _FaultyClaim(
            unit,
            outputs[unit.output],
            verdict,
            flags.get(unit),
            evidence[unit].text if unit in evidence else "",
            remarks.get(unit, []),
        )
        for unit, verdict in verdicts.items()
        if unit.output in outputs
    ]


def _verdicts(answers: Answers) -> dict[Unit, Verdict]:
    """The verdicts of the claims that any deciding label finds less than Supported."""
    labels = answers.deciding(with_reviews=True)
    unit, is_fault = (
        answers.unit_ids(labels),
        np.isin(labels.code, np.flatnonzero(answers.options_up_to(Support.PARTIAL))),
    )
    labels = labels.take(np.isin(unit, unit[is_fault]))
    units = answers.data.units(labels.output, labels.claim)
    values = (answer_text(answers.question, code) for code in labels.code)
    kinds = (LABEL_KINDS[kind] for kind in labels.kind)
    return tally_verdicts(zip(units, values, kinds, strict=True), answers.question)


def _add_review_finding(content: SectionContent, answers: Answers, verdicts: list[Verdict]) -> None:
    """Adds what the review found. Where a review is all there is, no other finding says that."""
    reviews = answers.labels.of_kind("review")
    if len(reviews):
        found = [answers.question.meaning(verdict.value) for verdict in verdicts if verdict.kind == "review"]
        unsupported, partial = found.count(Support.UNSUPPORTED), found.count(Support.PARTIAL)
        reviewed = count(len(np.unique(answers.unit_ids(reviews))), "claim")
        content.add_finding(
            f"Of {reviewed} reviewed, {unsupported:,} proved Unsupported and"
            f" {partial:,} Partial. That is a count, not a rate: risky claims were likelier to be looked at."
        )
