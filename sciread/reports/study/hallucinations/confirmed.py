"""The claims that people found faulty, each with its evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from sciread.records.flags import Flag, Passage
from sciread.records.labels import Label, Mark
from sciread.records.outputs import Output, Span
from sciread.records.protocol import Support
from sciread.records.units import Place, Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.human_value import DISPUTED
from sciread.reports.quoting import quotation, read_comment, read_unit
from sciread.reports.rows import join_sentences, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.cited_passages import CitedPassage, cited_cell, cited_passages
from sciread.reports.study.basis.unit_cells import closest_passages, passage_cells, votes_text
from sciread.reports.study.basis.wording import more_rows_note, system_name
from sciread.reports.study.hallucinations.faults import Decision, Faults, faulty_verdicts
from sciread.reports.study.hallucinations.true_in_paper import NOTE_WORDS, noted_claims
from sciread.stats.estimate import Estimate
from sciread.text.display import count, one_line

MAX_SHOWN, MAX_SHOWN_IN_BRIEF = 200, 3
"""Claims in the table. The list holds every one, but only these get evidence found where `flag` stored none."""
ID_CHARS = 60
_DISPUTED_DEGREE = "Unsupported or Partial (degree disputed)"
_DECIDERS = {"adjudication": "Adjudication", "review": "Review", "independent": "Annotation"}


class Listing(NamedTuple):
    """The names under which some faulty claims are listed."""

    list_name: str
    table_name: str
    title: str
    section: str
    of_entries: bool = False
    """Whether they are reference entries, for which no passage of the source is evidence."""


_CONFIRMED = Listing(
    "hallucinations", "confirmed", "Claims that people judged not fully supported", "hallucinations"
)


class _FaultyClaim(NamedTuple):
    unit: Unit
    output: Output
    decision: Decision
    flag: Flag | None
    passage: Passage | None
    """The closest passage, where nobody cited any."""
    has_source: bool
    """Whether a passage was looked for in a source. If it then has none, none matches."""
    remarks: Sequence[Label]
    cited: Sequence[CitedPassage] | None
    """None in a study in which nobody cited a passage."""
    is_true_in_paper: bool | None
    """None in a study in which nobody used that note."""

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

    @property
    def reasons(self) -> list[str]:
        return [reason.text for reason in self.flag.reasons] if self.flag else []

    def as_row(self) -> ReportRow:
        evidence, later = self.passage.text if self.passage else "", dict[str, object]()
        if self.cited is not None:
            evidence = "\n".join(each.passage.text for each in self.cited) or evidence
            later["cited_by"] = list(dict.fromkeys(name for each in self.cited for name in each.annotators))
        if self.is_true_in_paper is not None:
            later["true_in_paper"] = self.is_true_in_paper
        return row(
            Estimate(1, n=1),
            output=self.output.id,
            task=self.output.task,
            system=self.output.system,
            claim=self.unit.claim,
            text=self.unit.text(self.output),
            label=self.decision.verdict.value,
            decided_by=self.decision.verdict.kind,
            kinds=self.error_kinds,
            notes=self.notes,
            evidence=evidence,
            risk=self.flag.risk if self.flag else None,
            reasons=self.reasons,
            annotators=self.decision.annotators,
            labels=self.decision.labels,
            **later,
        )

    def as_cells(self, question: str, passage: Cell, cited: Cell, of_entries: bool) -> dict[str, Cell]:
        """The cells of its row, by column."""
        unit, output, (verdict, annotators, labels) = self.unit, self.output, self.decision
        degree = _DISPUTED_DEGREE if verdict.value == DISPUTED else verdict.value
        about = f"{degree}: {unit.name(one_line(output.id, ID_CHARS))}"
        if output.system not in output.id:
            about += f", by {system_name(output.system)}"
        if self.is_true_in_paper:
            about += f" ({NOTE_WORDS})"
        claim = quotation(read_unit(unit, output), (Span(mark.start, mark.end) for mark in self.marks))
        notes = self.error_kinds + [read_comment(note).text for note in self.notes]
        return {
            "Verdict": Cell(about, units=[unit], question=question),
            "Entry" if of_entries else "Claim": replace(claim, units=[unit], question=question),
            "Cited passage": cited,
            "Closest passage": passage,
            "Automatic flags": Cell(
                "; ".join(each.removesuffix(".") for each in self.reasons), is_quotation=True
            ),
            "Decided by": Cell(f"{_DECIDERS[verdict.kind]} ({votes_text(annotators, labels)})"),
            "Notes": Cell("; ".join(notes), is_quotation=True),
        }


def add_confirmed_claims(content: SectionContent, analysis: Analysis, answers: Answers) -> None:
    """Adds the claims that people found faulty, and what a review found."""
    faults = faulty_verdicts(answers, Support.PARTIAL)
    _add_review_finding(content, answers, faults)
    add_listing(content, analysis, answers, faults, _CONFIRMED)


def _divided_note(divided: int, listing: Listing) -> str:
    if not divided:
        return ""
    what = (
        f"{count(divided, 'reference')} that some people found and others did not"
        if listing.of_entries
        else f"{count(divided, 'claim')} on which people are divided between Supported and less"
    )
    return f"Not listed: {what}. An adjudication would decide."


def add_listing(
    content: SectionContent, analysis: Analysis, answers: Answers, faults: Faults, listing: Listing
) -> None:
    """Adds the list and the table of the confirmed faults, worst first, and says how many are left undecided."""
    output_index = {key: index for index, key in enumerate(analysis.data.outputs.key)}
    question, decisions = answers.question, faults.confirmed
    order = {option: float(place) for place, option in enumerate(question.options)}
    order[DISPUTED] = question.meanings.count(Support.UNSUPPORTED) - 0.5
    units = sorted(
        decisions,
        key=lambda unit: (order[decisions[unit].verdict.value], output_index[unit.output], unit.claim),
    )
    limit = MAX_SHOWN_IN_BRIEF if analysis.is_brief else MAX_SHOWN
    listed = units[:limit] if analysis.is_brief else units
    claims = _read_claims(
        answers, {unit: decisions[unit] for unit in listed}, 0 if listing.of_entries else limit
    )
    content.lists[listing.list_name] = [claim.as_row() for claim in claims]
    divided = _divided_note(faults.divided, listing)
    if not claims:
        if divided:
            content.add_paragraph(divided)
        return

    if analysis.is_brief:
        more = more_rows_note(
            len(units) - limit, "reference" if listing.of_entries else "claim", listing.section
        )
    else:
        more = f"JSON and CSV have all {len(units):,}." if len(units) > limit else ""
    text = join_sentences(
        "" if listing.of_entries else "A claim that its source does not support may still be true.",
        "An adjudication decides, else a review, else most annotators.",
        "A closest passage is found automatically, where nobody cited one."
        if not listing.of_entries and any(claim.cited for claim in claims[:limit])
        else "",
        divided,
        more,
    )
    columns, body = _columns_and_rows(answers, claims[:limit], listing.of_entries)
    content.blocks.append(Table(listing.table_name, listing.title, columns, body, text, prose=True))


def _columns_and_rows(
    answers: Answers, claims: Sequence[_FaultyClaim], of_entries: bool
) -> tuple[list[str], list[list[Cell]]]:
    """The table of some claims, without the columns that would be empty."""
    evidence = {each.unit: each.passage for each in claims if each.has_source and not of_entries}
    review = answers.data.review
    passages = passage_cells(review, evidence)
    lines = [
        claim.as_cells(
            answers.name,
            passages.get(claim.unit, Cell("")),
            cited_cell(review, claim.unit, claim.cited or ()),
            of_entries,
        )
        for claim in claims
    ]
    columns = [name for name in lines[0] if any(line[name].text for line in lines)]
    return columns, [[line[name] for name in columns] for line in lines]


def _read_claims(
    answers: Answers, decisions: Mapping[Unit, Decision], max_searched: int
) -> list[_FaultyClaim]:
    """The claims with their texts, flags and remarks. Evidence is searched for only the first `max_searched`."""
    data, units = answers.data, list(decisions)
    keys = list(dict.fromkeys(unit.output for unit in units))
    outputs, flags = data.read_outputs(keys), data.review.flags(keys)
    cited, noted = cited_passages(data.remarks), noted_claims(answers, decisions)
    is_uncited = [Place(unit, answers.name) not in cited for unit in units]
    evidence = closest_passages(
        data.review, list(compress(units, is_uncited)), flags, sum(is_uncited[:max_searched])
    )
    remarks: dict[Unit, list[Label]] = {}
    for label in data.remarks:
        if label.question == answers.name and label.kind != "model":
            remarks.setdefault(label.unit, []).append(label)
    return [
        _FaultyClaim(
            unit,
            outputs[unit.output],
            decision,
            flags.get(unit),
            evidence.get(unit),
            unit in evidence,
            remarks.get(unit, []),
            cited.get(Place(unit, answers.name), []) if cited else None,
            None if noted is None else unit in noted,
        )
        for unit, decision in decisions.items()
        if unit.output in outputs
    ]


def _add_review_finding(content: SectionContent, answers: Answers, faults: Faults) -> None:
    """Adds what the review found. Where a review is all there is, no other finding says that."""
    reviews = answers.labels.of_kind("review")
    if len(reviews):
        units = set(answers.data.units(reviews.output, reviews.claim))
        verdicts = [each.verdict.value for unit, each in faults.confirmed.items() if unit in units]
        found = list(map(answers.question.meaning, verdicts))
        unsupported, partial = found.count(Support.UNSUPPORTED), found.count(Support.PARTIAL)
        reviewed = count(len(units), "claim")
        disputed = verdicts.count(DISPUTED)
        content.add_finding(
            join_sentences(
                f"Of {reviewed} reviewed, people judged {unsupported:,} Unsupported and {partial:,} Partial.",
                f"On {disputed:,} more they differ on which of the two it is." if disputed else "",
                "That is a count, not a rate: risky claims were likelier to be looked at.",
            )
        )
