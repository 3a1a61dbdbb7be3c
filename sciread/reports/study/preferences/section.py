"""Which system is preferred? The ranking, head-to-head tests and bias, as tables and plots."""

from collections.abc import Iterator

import numpy as np

from sciread.reports.document import Cell, Forest, HeatMap, Plot, Table
from sciread.reports.rows import (
    cell,
    format_p_value,
    index_by,
    join_sentences,
    join_words,
    ranks,
    select,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell, cut_short_note, system_name
from sciread.reports.study.preferences.answer import add_answer
from sciread.reports.study.preferences.bias import add_bias
from sciread.reports.study.preferences.contest import ONE_PAPER_ONLY, Contest, contests
from sciread.reports.study.systems.differences import HOLM_NOTE, verdict_cell
from sciread.reports.study.systems.section import MAX_BRIEF_SYSTEMS, MAX_PLOTS, MAX_PLOTTED_SYSTEMS
from sciread.text.display import count

MAX_BRIEF_MEETINGS, MAX_MEETINGS = 10, 45
"""How many rows the head-to-head table has. They are those of the systems that rank highest."""
MAX_MAPPED_SYSTEMS = 12


def _adjudication_note(contest: Contest) -> str:
    """Sentences on the votes that are an adjudicator's, since a table is often printed alone."""
    replaced, added, _ = contest.adjudications
    return join_sentences(
        f"An adjudication replaces each vote on its pair ({count(replaced, 'vote')} in all)."
        * bool(replaced),
        f"On a pair without a vote, an adjudication counts as one ({count(added, 'pair')})." * bool(added),
    )


def _left_out_note(contest: Contest) -> str:
    """Sentences on the votes and systems that are in no row, and on the votes that nobody cast."""
    answers, data, in_task = contest.answers, contest.analysis.data, contest.analysis.in_task(contest.task)
    abstained = int((answers.given.is_abstention & in_task[answers.given.output]).sum())
    voided = contest.adjudications.voided
    left_out = [
        f"{count(abstained, 'answer')} of can't tell or nothing to check" * bool(abstained),
        f"{count(voided, 'vote')} overruled by an adjudication of can't tell or nothing to check"
        * bool(voided),
        f"{count(contest.within_systems, 'vote')} between outputs of one system"
        * bool(contest.within_systems),
    ]
    unasked = answers.unasked.take(in_task[answers.unasked.output])
    equal = int(np.isin(answers.unit_ids(unasked), answers.unit_ids(contest.labels)).sum())
    absent = [
        system_name(data.systems[each]) for each in np.setdiff1d(data.outputs.system[in_task], contest.order)
    ]
    return join_sentences(
        f"Equal texts tied without being asked in {count(equal, 'vote')}." * bool(equal),
        f"Left out: {join_words(list(filter(None, left_out)))}." * any(left_out),
        f"No vote yet: {join_words(absent)}." * bool(absent),
    )


def _ranking_table(contest: Contest) -> Table:
    analysis, rows = contest.analysis, contest.preference_rows
    is_split, has_ties = len(contest.components) > 1, any(each.get("ties") for each in rows)
    lines = list(zip(rows[::2], rows[1::2], strict=True))
    limit = MAX_BRIEF_SYSTEMS if analysis.is_brief and not analysis.options.systems else len(lines)
    marks = ranks([None if is_split else round(strength["value"], 9) for _, strength in lines])
    body = [
        [
            *[Cell(f"Group {rate['component']}")] * is_split,
            Cell(system_name(rate["system"])),
            *(count_cell(rate[key]) for key in ("rank", "n", *["ties"] * has_ties)),
            cell(rate, "percent"),
            cell(strength, places=2, rank=mark),
        ]
        for (rate, strength), mark in zip(lines[:limit], marks, strict=False)
    ]
    text = join_sentences(
        f"The win rate is over a system's n votes{', with a tie as half' * has_ties}. Strength is Bradley-Terry's,"
        " as a natural logarithm centred on 0: a lead of 1 means winning 73% of the time.",
        "The systems did not all meet equally often, so compare strengths and not win rates."
        * (not contest.is_crossed and not is_split),
        "Groups never met, so only strengths within one can be compared." * is_split,
        "As some systems never lose or never win, 1/(systems - 1) of a tie was added to each two that met."
        * any(each.has_added_ties for each in contest.components),
        INTERVALS_NOTE,
        "Marked strengths need not differ significantly." * any(marks),
        _adjudication_note(contest),
        _left_out_note(contest),
        cut_short_note(len(body), len(lines), "system"),
    )
    keys = [*["Group"] * is_split, "System"]
    columns = [*keys, "Rank", "n", *["Ties"] * has_ties, "Win rate", "Strength"]
    name, title = (
        f"preferences-{contest.task}-{contest.answers.name}",
        f"Systems by preference on {contest.title}",
    )
    return Table(name, title, columns, body, text, len(keys), paper_role="preferences")


def _head_to_head_table(contest: Contest) -> Table:
    met = [each for each in contest.head_to_head if each["n"]]
    shown = met[: MAX_BRIEF_MEETINGS if contest.analysis.is_brief else MAX_MEETINGS]
    body = [
        [
            Cell(system_name(each["system"])),
            Cell(system_name(each["other"])),
            Cell(
                f"{each['n']:,}",
                units=contest.pairs_between(each["system"], each["other"]),
                question=contest.answers.name,
            ),
            count_cell(each["papers"]),
            cell(each, "percent"),
            Cell(format_p_value(each["p_holm"])),
            verdict_cell(each),
        ]
        for each in shown
    ]
    warnings = [each["warning"] for each in shown if "warning" in each]
    has_baseline = contest.baseline is not None
    text = join_sentences(
        "The first system's win rate in n votes against the second, with a permutation test over papers.",
        f"Over all that met{' the baseline' * has_baseline}, {HOLM_NOTE.replace('exclude 0', 'exclude 50%')}"
        * (len(met) > 1),
        _adjudication_note(contest),
        f"Not compared: {ONE_PAPER_ONLY}." * bool(select(shown, reason=ONE_PAPER_ONLY)),
        f"Beware: {'; '.join(warnings[:3])}." * bool(warnings),
        "Systems that never met have no row." * (not contest.have_all_met),
        cut_short_note(len(shown), len(met), "row"),
        "JSON and CSV have them all; for any two: --systems A,B" * (len(shown) < len(met)),
    )
    columns = ["System", "Against", "n", "Papers", "Win rate", "p", "Verdict"]
    name = f"head-to-head-{contest.task}-{contest.answers.name}"
    return Table(name, f"Head to head on {contest.title}", columns, body, text, 2)


def _plots(contest: Contest) -> Iterator[Plot]:
    name = f"{contest.task}-{contest.answers.name}"
    for number, ranking in enumerate(contest.rankings[:MAX_PLOTS], 1):
        group = f", group {number}" * (len(contest.rankings) > 1)
        estimates = [
            (system_name(contest.name(system)), own.value or 0, own.low, own.high)
            for system in ranking[:MAX_PLOTTED_SYSTEMS]
            for own in [contest.strength[system]]
        ]
        yield Forest(
            f"strengths-{name}{group}", f"Strengths on {contest.title}{group}", "Log strength", estimates, 0
        )
    if len(contest.order) > 2 and contest.baseline is None:
        systems, rows = (
            [contest.name(each) for each in contest.order[:MAX_MAPPED_SYSTEMS]],
            index_by(contest.head_to_head, "system", "other"),
        )
        leads = {two: 2 * each["value"] - 1 for two, each in rows.items() if each["n"]}
        leads |= {(other, one): -lead for (one, other), lead in leads.items()}
        values, names = (
            [[leads.get((one, other)) for other in systems] for one in systems],
            list(map(system_name, systems)),
        )
        title = f"Share of wins less share of losses on {contest.title}"
        yield HeatMap(
            f"head-to-head-map-{name}", title, names, names, values, "correlation", "System", "Against"
        )


def section(analysis: Analysis) -> SectionContent:
    content, found = SectionContent(), analysis.once(contests)
    if not analysis.pairs:
        if "preferences" in analysis.options.sections:
            content.add_paragraph(
                "No question here asks which of two outputs is better. See: sciread protocol"
            )
        return content
    content.lists["preferences"] = [each for contest in found for each in contest.preference_rows]
    content.lists["head_to_head"] = [each for contest in found for each in contest.head_to_head]
    ranked = [contest for contest in found if contest.order]
    tables = [make(contest) for contest in ranked for make in (_ranking_table, _head_to_head_table)]
    add_answer(content, analysis, found, tables[0].name if tables else "")
    content.blocks += [table for table in tables if table.rows]
    add_bias(content, analysis)
    content.blocks += [plot for contest in ranked[:MAX_PLOTS] for plot in _plots(contest)]
    return content
