"""The claims that people found faulty, each with its evidence."""

import numpy as np

from sciread.records.labels import LABEL_KINDS, Label
from sciread.records.protocol import Support
from sciread.records.units import Unit
from sciread.reports.document import Cell, Table
from sciread.reports.human_value import Verdict, tally_verdicts
from sciread.reports.rows import note, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.reviewed import SECTION, reviewed
from sciread.reports.study.basis.wording import left_out, system_name
from sciread.stats.estimate import Estimate
from sciread.text.display import count, one_line

SHOWN, SHOWN_IN_BRIEF = 200, 3
"""The list holds every one. Only these get evidence found for them where `flag` stored none."""


def add(part: SectionContent, analysis: Analysis, answers: Answers) -> None:
    data, options = analysis.data, answers.question.options
    place = {key: number for number, key in enumerate(data.outputs.key)}
    verdicts = {
        claim: verdict
        for claim, verdict in _verdicts(answers).items()
        if answers.question.is_fault(verdict.value)
    }
    claims = sorted(verdicts, key=lambda c: (options.index(verdicts[c].value), place[c.output], c.claim))
    most = SHOWN_IN_BRIEF if analysis.brief else SHOWN
    wanted = claims[:most] if analysis.brief else claims
    keys = list(dict.fromkeys(key for key, _ in wanted))
    outputs, flags = data.read_outputs(keys), reviewed(data).flags(keys)
    evidence = {
        claim: flags[claim].evidence[0] for claim in wanted if claim in flags and flags[claim].evidence
    }
    evidence |= reviewed(data).evidence([claim for claim in claims[:most] if claim not in evidence])
    remarks: dict[Unit, list[Label]] = {}
    for label in data.remarks:
        if label.question == answers.name and label.kind != "model":
            remarks.setdefault(label.unit, []).append(label)

    rows, body = [], []
    for claim in (claim for claim in wanted if claim.output in outputs):
        output, flag, said = outputs[claim.output], flags.get(claim), remarks.get(claim, [])
        start, end = output.claims[claim.claim - 1]
        marks = [mark for label in said for mark in label.spans if start <= mark.start < mark.end <= end]
        passage = evidence[claim].text if claim in evidence else ""
        notes = [label.note for label in said if label.note]
        rows.append(
            row(
                Estimate(1, n=1),
                output=output.id,
                task=output.task,
                system=output.system,
                claim=claim.claim,
                text=output.text[start:end],
                label=verdicts[claim].value,
                decided_by=verdicts[claim].kind,
                kinds=sorted({mark.kind for mark in marks}),
                notes=notes,
                evidence=passage,
                risk=flag.risk if flag else None,
                reasons=[reason.text for reason in flag.reasons] if flag else [],
            )
        )
        text = Cell(
            output.text[start:end],
            marks=[(m.start - start, m.end - start) for m in marks],
            units=[claim],
            question=answers.name,
        )
        about = f"{verdicts[claim].value}: {one_line(output.id, 60)}, claim {claim.claim}"
        if output.system not in output.id:
            about += f", by {system_name(output.system)}"
        body.append(
            [
                Cell(about, units=[claim], question=answers.name),
                text,
                Cell(one_line(passage, 400)),
                Cell("; ".join(rows[-1]["kinds"] + notes)),
            ]
        )
    part.lists["hallucinations"] = rows
    _find(part, answers, [verdicts[claim] for claim in claims])
    if not body:
        return
    more = left_out(len(claims) - most, "claim", SECTION) if analysis.brief else ""
    if not analysis.brief and len(claims) > most:
        more = f"JSON and CSV have all {len(claims):,}."
    text_below = note("An adjudication decides, else a review, else most annotators.", more)
    width = 4 if any(line[3].text for line in body[:most]) else 3
    columns = ["Verdict", "Claim", "Closest passage", "Notes"][:width]
    shown = [line[:width] for line in body[:most]]
    part.blocks.append(Table("confirmed", "Confirmed hallucinations", columns, shown, text_below, prose=True))


def _verdicts(answers: Answers) -> dict[Unit, Verdict]:
    """The verdicts of the claims that any deciding label finds less than Supported."""
    labels = answers.deciding(with_reviews=True)
    unit, is_fault = answers.unit(labels), np.isin(labels.code, (Support.UNSUPPORTED, Support.PARTIAL))
    labels = labels.take(np.isin(unit, unit[is_fault]))
    units = answers.data.units(labels.output, labels.claim)
    values = (answer_text(answers.question, code) for code in labels.code)
    kinds = (LABEL_KINDS[kind] for kind in labels.kind)
    return tally_verdicts(zip(units, values, kinds, strict=True))


def _find(part: SectionContent, answers: Answers, verdicts: list[Verdict]) -> None:
    """Where a review is all there is, no other finding says what it found."""
    seen = answers.labels.of_kind("review")
    if len(seen):
        worst, partial = (
            sum(v == (option, "review") for v in verdicts) for option in answers.question.options[:2]
        )
        part.find(
            f"Of {count(len(np.unique(answers.unit(seen))), 'claim')} reviewed, {worst:,} proved Unsupported and"
            f" {partial:,} Partial. That is a count, not a rate: risky claims were likelier to be looked at."
        )
