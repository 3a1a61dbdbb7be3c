"""How often systems say what the source does not: rates, the sample's estimate and kinds of error."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from sciread.records.labels import ERROR_KINDS
from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, distinct, index, note, phrase, reasons, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.reviewed import FAULTS, AnsweredSample, faultiness, reviewed
from sciread.reports.study.basis.wording import INTERVALS, number, system_name
from sciread.reports.study.hallucinations import confirmed
from sciread.reports.study.hallucinations import flag_accuracy as flagger
from sciread.stats.estimate import Estimate
from sciread.stats.means import mean
from sciread.stats.sampling import stratified_rate
from sciread.text.display import count


def section(analysis: Analysis) -> SectionContent:
    support = analysis.data.protocol.support
    if support is None or (analysis.options.questions and support.name not in analysis.options.questions):
        return SectionContent()
    answers = Answers(analysis.data, support, analysis.options.consensus)
    part = SectionContent({"hallucination_rates": list(_rate_rows(answers)), "sample_rates": []})
    repeats_the_labels = analysis.brief and len(analysis.data.systems) == len(analysis.data.tasks) == 1
    for task in () if repeats_the_labels else distinct(part.lists["hallucination_rates"], "task"):
        part.blocks.append(_rate_table(analysis, task, select(part.lists["hallucination_rates"], task=task)))
    for place, sample in enumerate(reviewed(analysis.data).samples, 1):
        _add_sample(part, answers, place, sample)
    _add_kinds(part, analysis)
    flagger.add(part, analysis, answers)
    confirmed.add(part, analysis, answers)
    return part


def _rate_rows(answers: Answers) -> Iterator[ReportRow]:
    data = answers.data
    for unit, found in ((UnitKind.CLAIM, answers.units), (UnitKind.OUTPUT, answers.worst_units)):
        outputs = data.outputs.take(found.output)
        for task in np.unique(outputs.task):
            inside = outputs.task == task
            for system in (*np.unique(outputs.system[inside]), None):
                own = inside if system is None else inside & (outputs.system == system)
                for fault, worst in FAULTS.items():
                    yield row(
                        mean(found.shares[own, :worst].sum(1), outputs.paper[own], (0, 1)),
                        task=data.tasks[task],
                        system=None if system is None else data.systems[system],
                        unit=unit,
                        fault=fault,
                    )


def _rate_table(analysis: Analysis, task: str, rows: list[ReportRow]) -> Table:
    found, systems = index(rows, "system", "unit", "fault"), distinct(rows, "system")
    body = []
    for unit in (UnitKind.CLAIM, UnitKind.OUTPUT):
        for system in systems if len(systems) > 2 else systems[:1]:
            own = [found.get((system, unit, fault)) for fault in FAULTS]
            if own[0]:
                name = Cell("All" if system is None else system_name(system))
                body.append(
                    [
                        Cell(f"{unit.capitalize()}s"),
                        name,
                        number(own[0]["n"]),
                        *(cell(r, "percent") for r in own),
                    ]
                )
    text = note(
        "An output counts by its worst claim that could be judged.",
        "Reviews are not counted.",
        INTERVALS,
    )
    title = f"Hallucination rates{analysis.within(task)}"
    return Table(f"hallucinations-{task}", title, ["Unit", "System", "n", *FAULTS], body, text, 2)


def _add_sample(part: SectionContent, answers: Answers, place: int, answered: AnsweredSample) -> None:
    data, sample = answers.data, answered.sample
    system_of = dict(zip(data.outputs.key, (data.systems[code] for code in data.outputs.system), strict=True))
    systems = sorted({system_of[drawn.output] for drawn, _ in answered.answers if drawn.output in system_of})
    rows = []
    for system in [*(systems if len(systems) > 1 else ()), None]:
        for fault, worst in FAULTS.items():
            given: dict[str, list[float | None]] = {}
            for drawn, values in answered.answers:
                counts = drawn.output in system_of and system in (None, system_of[drawn.output])
                share = faultiness(values, answers.question.options, worst) if counts else None
                given.setdefault(drawn.stratum, []).append(share)
            rows.append(
                row(
                    stratified_rate(sample.strata, given),
                    sample=place,
                    scope=sample.scope,
                    system=system,
                    fault=fault,
                )
            )
    part.lists["sample_rates"] += rows
    drawn_from = answered.drawn_from
    progress = f"{len(answered.answers):,} of {len(sample.claims):,} answered"
    unsupported, either = rows[-2:]
    if unsupported["value"] is None:
        part.warn(f"The sample ({progress}) gives no rate yet: {unsupported['reason']}.")
        return
    inside = sum(drawn.output in system_of for drawn, _ in answered.answers)
    narrowed = f"the {count(inside, 'claim')} of these outputs in " * (inside < len(answered.answers))
    part.find(
        f"From {narrowed}a random sample ({progress}) of {drawn_from}, {phrase(unsupported, 'percent')} are"
        f" estimated to be Unsupported and {phrase(either, 'percent')} Unsupported or Partial."
    )
    only = {data.systems[code] for code in np.unique(data.outputs.system)}
    everyone = system_name(*only) if narrowed and len(only) == 1 else "All"
    abstained = inside - unsupported["n"]
    body = [
        [
            Cell(everyone if first["system"] is None else system_name(first["system"])),
            number(first["n"]),
            cell(first, "percent"),
            cell(second, "percent"),
        ]
        for first, second in zip(rows[::2], rows[1::2], strict=True)
    ]
    text = note(
        f"Drawn from {drawn_from}, stratified by risk and weighted back; {progress}.",
        f"Of those, {inside:,} belong to these outputs." * bool(narrowed),
        f"Left out as can't tell or nothing to check: {abstained:,}." * bool(abstained),
        f"{count(answered.beyond, 'answer')} after the first gap will count once it is filled."
        * bool(answered.beyond),
        "Brackets are 95% intervals for these claims, of all tasks together, not for other papers.",
        reasons(rows),
    )
    title = "Estimated share of claims" + f", sample {place}" * (len(reviewed(data).samples) > 1)
    part.blocks.append(Table(f"sample-{place}", title, ["System", "n", *FAULTS], body, text))


def _add_kinds(part: SectionContent, analysis: Analysis) -> None:
    data = analysis.data
    marked = {
        (label.output, label.claim, mark.kind)
        for label in data.remarks
        for mark in label.spans
        if label.kind != "model"
    }
    system_of = dict(zip(data.outputs.key, data.outputs.system, strict=True)) if marked else {}
    counts = Counter((data.systems[system_of[key]], kind) for key, _, kind in marked)
    units = Counter(data.systems[system_of[key]] for key, _ in {each[:2] for each in marked})
    kinds = [*ERROR_KINDS, *sorted({kind for _, kind in counts} - {*ERROR_KINDS})]
    part.lists["error_kinds"] = [
        row(Estimate(counts[system, kind], n=units[system]), system=system, kind=kind)
        for system in sorted(units)
        for kind in kinds
    ]
    if marked:
        body = [
            [Cell(system_name(s)), number(units[s]), *(number(counts[s, kind]) for kind in kinds)]
            for s in sorted(units)
        ]
        text = "Claims in which someone marked words as that kind of error. A claim may have several kinds."
        part.blocks.append(Table("error-kinds", "Kinds of error", ["System", "Marked", *kinds], body, text))
