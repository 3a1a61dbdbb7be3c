"""The claims that people found faulty, each with its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sciread.records.flags import Flag, Passage
from sciread.records.labels import LABEL_KINDS, Label, Mark
from sciread.records.outputs import Output, Span
from sciread.records.protocol import Support
from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.human_value import Verdict, tally_verdicts
from sciread.reports.quoting import excerpt, quotation, read_comment, read_unit
from sciread.reports.rows import join_sentences, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.wording import more_rows_note, system_name
from sciread.stats.estimate import Estimate
from sciread.text.display import count, one_line
from sciread.text.markup.rendered import Rendered

MAX_SHOWN, MAX_SHOWN_IN_BRIEF = 200, 3
"""Claims in the table. The list holds every one, but only these get evidence found where `flag` stored none."""
ID_CHARS, PASSAGE_CHARS = 60, 400


class Listing(NamedTuple):
    """The names under which some faulty claims are listed."""

    list_name: str
    table_name: str
    title: str
    section: str
    of_entries: bool = False
    """Whether they are reference entries, for which no passage of the source is evidence."""


_CONFIRMED = Listing("hallucinations", "confirmed", "Confirmed hallucinations", "hallucinations")


class _FaultyClaim(NamedTuple):
    unit: Unit
    output: Output
    verdict: Verdict
    flag: Flag | None
    passage: Passage | None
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
            evidence=self.passage.text if self.passage else "",
            risk=self.flag.risk if self.flag else None,
            reasons=[reason.text for reason in self.flag.reasons] if self.flag else [],
        )

    def as_cells(self, question: str, passage: Rendered | None) -> list[Cell]:
        unit, output = self.unit, self.output
        about = f"{self.verdict.value}: {unit.name(one_line(output.id, ID_CHARS))}"
        if output.system not in output.id:
            about += f", by {system_name(output.system)}"
        claim = quotation(read_unit(unit, output), (Span(mark.start, mark.end) for mark in self.marks))
        return [
            Cell(about, units=[unit], question=question),
            replace(claim, units=[unit], question=question),
            excerpt(passage, PASSAGE_CHARS) if passage else Cell(""),
            Cell("; ".join(self.error_kinds + [read_comment(note).text for note in self.notes])),
        ]


def add_confirmed_claims(content: SectionContent, analysis: Analysis, answers: Answers) -> None:
    """Adds the claims whose verdict is a fault, and what a review found."""
    verdicts = faulty_verdicts(answers, Support.PARTIAL)
    _add_review_finding(content, answers, list(verdicts.values()))
    add_listing(content, analysis, answers, verdicts, _CONFIRMED)


def add_listing(
    content: SectionContent,
    analysis: Analysis,
    answers: Answers,
    verdicts: Mapping[Unit, Verdict],
    listing: Listing,
) -> None:
    """Adds the list and the table of the claims with these verdicts, worst first."""
    output_index = {key: index for index, key in enumerate(analysis.data.outputs.key)}

    def worst_first(unit: Unit) -> tuple[int, int, int]:
        return answers.question.options.index(verdicts[unit].value), output_index[unit.output], unit.claim

    units = sorted(verdicts, key=worst_first)
    limit = MAX_SHOWN_IN_BRIEF if analysis.is_brief else MAX_SHOWN
    listed = units[:limit] if analysis.is_brief else units
    claims = _read_claims(
        answers, {unit: verdicts[unit] for unit in listed}, 0 if listing.of_entries else limit
    )
    content.lists[listing.list_name] = [claim.as_row() for claim in claims]
    if not claims:
        return

    if analysis.is_brief:
        more = more_rows_note(
            len(units) - limit, "reference" if listing.of_entries else "claim", listing.section
        )
    else:
        more = f"JSON and CSV have all {len(units):,}." if len(units) > limit else ""
    text = join_sentences("An adjudication decides, else a review, else most annotators.", more)
    shown = claims[:limit]
    passages = analysis.data.review.read_passages({each.unit: each.passage for each in shown if each.passage})
    body = [claim.as_cells(answers.name, passages.get(claim.unit)) for claim in shown]
    columns = (
        {0: "Verdict", 1: "Entry"} if listing.of_entries else {0: "Verdict", 1: "Claim", 2: "Closest passage"}
    )
    if any(notes.text for *_, notes in body):
        columns[3] = "Notes"
    body = [[line[column] for column in columns] for line in body]
    content.blocks.append(
        Table(listing.table_name, listing.title, [*columns.values()], body, text, prose=True)
    )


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
            unit, outputs[unit.output], verdict, flags.get(unit), evidence.get(unit), remarks.get(unit, [])
        )
        for unit, verdict in verdicts.items()
        if unit.output in outputs
    ]


def faulty_verdicts(answers: Answers, up_to: Support) -> dict[Unit, Verdict]:
    """The verdicts that are no better than a degree of support, reviews included."""
    labels, codes = answers.deciding(with_reviews=True), np.flatnonzero(answers.options_up_to(up_to))
    unit = answers.unit_ids(labels)
    labels = labels.take(np.isin(unit, unit[np.isin(labels.code, codes)]))
    units = answers.data.units(labels.output, labels.claim)
    values = (answer_text(answers.question, code) for code in labels.code)
    kinds = (LABEL_KINDS[kind] for kind in labels.kind)
    verdicts = tally_verdicts(zip(units, values, kinds, strict=True), answers.question)
    faults = {answers.question.options[code] for code in codes}
    return {unit: verdict for unit, verdict in verdicts.items() if verdict.value in faults}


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
