"""How often systems say what the source does not: rates, the sample's estimate and kinds of error."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from sciread.records.option_words import suggested_support
from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    cell,
    complement,
    distinct,
    format_share,
    index_by,
    join_sentences,
    row,
    select,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.review_data import FAULTS, AnsweredSample, faulty_share
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell, system_name
from sciread.reports.study.hallucinations.confirmed import add_confirmed_claims
from sciread.reports.study.hallucinations.faults import scopes_of
from sciread.reports.study.hallucinations.flag_accuracy import add_flag_accuracy
from sciread.reports.study.hallucinations.true_in_paper import add_true_in_paper
from sciread.stats.estimate import Estimate
from sciread.stats.means import mean
from sciread.stats.sampling import stratified_rate
from sciread.text.display import count


def section(analysis: Analysis) -> SectionContent:
    support = analysis.data.protocol.support
    if support is None:
        return _without_support(analysis)
    if analysis.options.questions and support.name not in analysis.options.questions:
        return SectionContent()
    answers = Answers(analysis.data, support, analysis.options.consensus)
    rates = list(_rate_rows(answers))
    content = SectionContent({"hallucination_rates": rates, "sample_rates": []})
    repeats_the_labels = analysis.is_brief and len(analysis.data.systems) == len(analysis.data.tasks) == 1
    if not repeats_the_labels:
        for task in distinct(rates, "task"):
            content.blocks.append(_rate_table(analysis, task, select(rates, task=task)))
    for number, sample in enumerate(analysis.data.review.samples, 1):
        _add_sample(content, answers, number, sample)
    add_true_in_paper(content, analysis, answers)
    _add_error_kinds(content, analysis)
    add_flag_accuracy(content, analysis, answers)
    add_confirmed_claims(content, analysis, answers)
    return content


def _without_support(analysis: Analysis) -> SectionContent:
    """Says why there are no hallucination rates, where claims were judged or the section was asked for."""
    content = SectionContent()
    questions = (answers.question for answers in analysis.answers)
    judged = [each for each in questions if each.unit is UnitKind.CLAIM and not each.multiple]
    if not judged and "hallucinations" not in analysis.options.sections:
        return content
    text = (
        "No question of the protocol is marked as support, so there are no hallucination rates, and exported"
        " outputs have no verdict."
    )
    if likely := next(filter(suggested_support, judged), None):
        mend = f"If {likely.name} is that question, add to it {suggested_support(likely)}"
    else:
        mend = "To mark one, say what its options mean, as in support: {Yes: Supported, No: Unsupported}"
    content.add_warning(f"{text} {mend} and keep its labels. See: sciread protocol")
    return content


def _rate_rows(answers: Answers) -> Iterator[ReportRow]:
    for unit, rated in ((UnitKind.CLAIM, answers.unit_shares), (UnitKind.OUTPUT, answers.worst_claim_shares)):
        papers = answers.data.outputs.paper[rated.output]
        for keys, own in scopes_of(answers.data, rated.output):
            for fault, up_to in FAULTS.items():
                shares = rated.shares[own][:, answers.options_up_to(up_to)].sum(1)
                yield row(mean(shares, papers[own], (0, 1)), **keys, unit=unit, fault=fault)


def _rate_table(analysis: Analysis, task: str, rows: list[ReportRow]) -> Table:
    by_key, systems = index_by(rows, "system", "unit", "fault"), distinct(rows, "system")
    if len(systems) <= 2:  # The total of one system would repeat it.
        systems = systems[:1]
    body = []
    for unit in (UnitKind.CLAIM, UnitKind.OUTPUT):
        for system in systems:
            rates = [by_key.get((system, unit, fault)) for fault in FAULTS]
            if rates[0]:
                name = Cell("All" if system is None else system_name(system))
                body.append(
                    [
                        Cell(f"{unit.capitalize()}s"),
                        name,
                        count_cell(rates[0]["n"]),
                        *(cell(rate, "percent") for rate in (rates[-1] and complement(rates[-1]), *rates)),
                    ]
                )
    text = join_sentences(
        "An Unsupported claim is not in the source, and may still be true.",
        "An output counts by its worst claim, leaving out can't tell.",
        "Reviews are not counted.",
        INTERVALS_NOTE,
    )
    title = f"Support from the source{analysis.task_suffix(task)}"
    return Table(
        f"hallucinations-{task}",
        title,
        ["Unit", "System", "n", "Supported", *FAULTS],
        body,
        text,
        2,
        paper_role="support",
    )


def _sample_rows(
    answers: Answers, number: int, answered: AnsweredSample, system_of: Mapping[str, str]
) -> list[ReportRow]:
    """The estimated rate of each fault: for each system if there are several, and last for all."""
    sample = answered.sample
    systems = sorted({system_of[drawn.output] for drawn in answered.answered if drawn.output in system_of})
    scopes = [*systems, None] if len(systems) > 1 else [None]
    rows = []
    for system in scopes:
        for fault, up_to in FAULTS.items():
            by_stratum: dict[str, list[float | None]] = {}
            for drawn, values in answered.answers:
                is_counted = drawn.output in system_of and system in (None, system_of[drawn.output])
                share = faulty_share(values, answers.question, up_to) if is_counted else None
                by_stratum.setdefault(drawn.stratum, []).append(share)
            rate = stratified_rate(sample.strata, by_stratum)
            rows.append(row(rate, sample=number, scope=sample.scope, system=system, fault=fault))
    return rows


def _add_sample(content: SectionContent, answers: Answers, number: int, answered: AnsweredSample) -> None:
    data, statements = answers.data, answered.answered
    system_of = dict(zip(data.outputs.key, (data.systems[code] for code in data.outputs.system), strict=True))
    rows = _sample_rows(answers, number, answered, system_of)
    content.lists["sample_rates"] += rows
    drawn_from = answered.drawn_from
    progress = f"{len(statements):,} of {answered.size:,} answered"
    unsupported, either = rows[-2:]
    if unsupported["value"] is None:
        content.add_warning(f"The sample ({progress}) gives no rate yet: {unsupported['reason']}.")
        return
    in_scope = sum(drawn.output in system_of for drawn in statements)
    narrowed = f"the {count(in_scope, 'claim')} of these outputs in " if in_scope < len(statements) else ""
    content.add_finding(
        f"An estimated {format_share(unsupported)} of claims are Unsupported, and {format_share(either)} Unsupported"
        f" or Partial. That is from {narrowed}a random sample ({progress}) of {drawn_from}."
    )
    systems = {data.systems[code] for code in np.unique(data.outputs.system)}
    total_name = system_name(*systems) if narrowed and len(systems) == 1 else "All"
    abstained = in_scope - unsupported["n"]
    body = [
        [
            Cell(total_name if first["system"] is None else system_name(first["system"])),
            count_cell(first["n"]),
            cell(first, "percent"),
            cell(second, "percent"),
        ]
        for first, second in zip(rows[::2], rows[1::2], strict=True)
    ]
    text = join_sentences(
        f"Drawn from {drawn_from}, stratified by risk and weighted back; {progress}.",
        f"Of those, {in_scope:,} belong to these outputs." if narrowed else "",
        f"Passed over as reference entries: {answered.entries:,}." if answered.entries else "",
        f"Left out as can't tell or nothing to check: {abstained:,}." if abstained else "",
        f"{count(answered.later_answers, 'answer')} after the first gap will count once it is filled."
        if answered.later_answers
        else "",
        "Brackets are 95% intervals for these claims, of all tasks together, not for other papers.",
        undefined_note(rows),
    )
    title = "Estimated share of claims"
    if len(data.review.samples) > 1:
        title += f", sample {number}"
    content.blocks.append(Table(f"sample-{number}", title, ["System", "n", *FAULTS], body, text))


def _add_error_kinds(content: SectionContent, analysis: Analysis) -> None:
    data = analysis.data
    marked = {
        (label.unit, mark.kind)
        for label in data.remarks
        for mark in label.spans
        if label.kind != "model" and label.unit not in data.entries and not (label.point or label.other)
    }
    system_of = dict(zip(data.outputs.key, data.outputs.system, strict=True)) if marked else {}
    counts = Counter((data.systems[system_of[unit.output]], kind) for unit, kind in marked)
    marked_units = {unit for unit, _ in marked}
    units = Counter(data.systems[system_of[unit.output]] for unit in marked_units)
    kinds = list(dict.fromkeys([*data.protocol.error_kinds, *sorted(kind for _, kind in counts)]))
    content.lists["error_kinds"] = [
        row(Estimate(counts[system, kind], n=units[system]), system=system, kind=kind)
        for system in sorted(units)
        for kind in kinds
    ]
    if marked:
        body = [
            [
                Cell(system_name(system)),
                count_cell(units[system]),
                *(count_cell(counts[system, kind]) for kind in kinds),
            ]
            for system in sorted(units)
        ]
        text = "Claims in which someone marked words as that kind of error. A claim may have several kinds."
        content.blocks.append(
            Table("error-kinds", "Kinds of error", ["System", "Marked", *kinds], body, text)
        )
