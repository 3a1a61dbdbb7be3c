"""How many more must we label? Papers and hours for a margin on kappa, or to detect a difference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sciread.errors import SciReadError
from sciread.reports.document import Cell, Report, ReportRow, ReportSection, Table
from sciread.reports.rows import UNDEFINED, format_estimate, format_number, join_words, rounded, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, question_title
from sciread.reports.study.basis.data import Attempt, Labels
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.round_notes import rounds_note
from sciread.reports.study.basis.wording import FEW_PAPERS, NO_LABELS, system_name, why_no_answers
from sciread.reports.study.people.agreement import STATISTIC_HEADINGS, kappa_name, overall_rows
from sciread.reports.study.people.agreement_rows import agreement_rows
from sciread.reports.study.plan_overlap import PapersNeeded, add_overlap_advice
from sciread.reports.study.systems.columns import MeasureColumn, measure_columns
from sciread.reports.study.systems.verdicts import compare_pairs
from sciread.stats.estimate import Estimate, undefined
from sciread.stats.planning import MAX_PAPERS, papers_for_difference, papers_for_margin
from sciread.text.display import count

DEFAULT_MARGINS = (0.15, 0.1, 0.05)
DEFAULT_SHARES_OF_SCALE = (0.1, 0.05, 0.025)
MIN_PAPERS = 5


@dataclass(frozen=True)
class Goal:
    """What a plan aims at: a margin on κ, a difference between systems, or with neither a few of each."""

    margin: float | None = None
    difference: float | None = None
    power: float = 0.8
    pace: float | None = None
    """Seconds for a label, in place of the study's own timings."""

    def __post_init__(self) -> None:
        if self.margin is not None and not 0 < self.margin < 1:
            raise SciReadError(
                f"--margin {self.margin:g}: give a number between 0 and 1, such as 0.1 for κ ± 0.1."
            )
        if not 0.5 <= self.power < 1:
            raise SciReadError(f"--power {self.power:g}: give a number from 0.5 to below 1, such as 0.8.")
        for name, value in (("difference", self.difference), ("pace", self.pace)):
            if value is not None and not 0 < value < math.inf:
                raise SciReadError(f"--{name} {value:g}: give a number above 0.")


def _count_readings(analysis: Analysis, labels: Labels) -> int:
    """How many readings gave these labels. A reading is one person's work on one output, alone or in pairs."""
    people = len(analysis.data.annotators)
    return len(
        np.union1d(labels.output * people + labels.annotator, labels.other * people + labels.annotator)
    )


def _seconds_per_reading(analysis: Analysis, goal: Goal) -> float | None:
    """What one person spends on one output, all questions together. A second try is quicker than a new paper."""
    labels = analysis.data.work.of_kind("independent")
    if (is_first := labels.attempt == Attempt.FIRST).any():
        labels = labels.take(is_first)
    timed = labels.seconds[labels.is_timed]
    pace = goal.pace or (float(timed.mean()) if len(timed) else None)
    readings = _count_readings(analysis, labels)
    return pace * len(labels) / readings if pace and readings else None


def _needed_row(papers: int, now: int, readings: float, seconds: float | None, **keys: object) -> ReportRow:
    """The row for a plan that needs `papers` in all. `readings` is how many each further paper takes."""
    if papers >= MAX_PAPERS:
        return row(undefined(f"it would take more than {MAX_PAPERS:,} papers", now), **keys)
    more = max(papers - now, 0)
    hours = None if seconds is None else round(more * readings * seconds / 3600, 2)
    return row(Estimate(papers, n=now), **keys) | {"more_papers": more, "hours": hours}


def _kappa_rows(
    analysis: Analysis, answers: Answers, goal: Goal, seconds: float | None
) -> Iterator[ReportRow]:
    kappa = overall_rows(agreement_rows(analysis, answers, pairs=False), answers)[kappa_name(answers)]
    ratings = answers.ratings
    papers = len(np.unique(ratings.papers[ratings.shared]))
    readings = _count_readings(analysis, answers.compared) / max(papers, 1)
    margins = DEFAULT_MARGINS if goal.margin is None else (goal.margin,)
    for margin in margins:
        keys = answers.keys | {"statistic": kappa["statistic"], "margin": margin}
        if kappa["value"] is None or papers < MIN_PAPERS:
            few = f"fewer than {MIN_PAPERS} papers were labelled by two annotators"
            yield row(undefined(kappa["reason"] if kappa["value"] is None else few, papers), **keys)
            continue
        needed = papers_for_margin((kappa["high"] - kappa["low"]) / 2, papers, margin)
        now = {"kappa": kappa["value"], "kappa_low": kappa["low"], "kappa_high": kappa["high"]}
        yield _needed_row(needed, papers, readings, seconds, **keys) | now


def _difference_rows(
    analysis: Analysis, column: MeasureColumn, goal: Goal, seconds: float | None
) -> Iterator[ReportRow]:
    """The papers needed to detect a difference between the two best of the chosen systems."""
    data, measure, pair = analysis.data, column.measure, column.ranking[:2]
    observed, _, deviation = compare_pairs(column, data.outputs.system, pair)[0].difference
    labels = next(each for each in analysis.answers if each.name == measure.name).given
    labels = labels.take(
        np.isin(data.outputs.system[labels.output], pair) & ~np.isnan(measure.values[labels.output])
    )
    papers_and_systems = np.stack([data.outputs.paper[labels.output], data.outputs.system[labels.output]])
    labelled_pairs = np.unique(papers_and_systems, axis=1).shape[1]
    readings = len(pair) * _count_readings(analysis, labels) / max(labelled_pairs, 1)
    span = (measure.measure.high or 0) - (measure.measure.low or 0)
    defaults = [span * share for share in DEFAULT_SHARES_OF_SCALE]
    differences = defaults if goal.difference is None else [goal.difference]
    for difference in differences:
        keys: ReportRow = {"task": measure.task, "question": measure.name}
        keys |= {"system": data.systems[pair[0]], "other": data.systems[pair[1]]}
        keys |= {"difference": rounded(difference), "power": goal.power}
        if difference > span:
            yield row(undefined(f"the scale spans only {span:g} points", observed.n), **keys)
        elif observed.n < MIN_PAPERS:
            reason = f"the two systems share fewer than {MIN_PAPERS} labelled papers"
            yield row(undefined(reason, observed.n), **keys)
        elif observed.value is None or observed.high is None:
            yield row(undefined("the difference has been the same in every paper so far", observed.n), **keys)
        else:
            needed = papers_for_difference(deviation, difference, goal.power)
            now = {"observed": rounded(observed.value), "deviation": rounded(deviation)}
            yield _needed_row(needed, observed.n, readings, seconds, **keys) | now


def _cells(result: ReportRow) -> list[Cell]:
    hours = UNDEFINED if result["hours"] is None else f"{result['hours']:,.1f}"
    return [*(Cell(f"{result[key]:,.0f}") for key in ("n", "value", "more_papers")), Cell(hours)]


def _cost_phrase(result: ReportRow, how: str = "") -> str:
    if not result["more_papers"]:
        return f"the {count(result['n'], 'paper')} so far are enough"
    hours = "" if result["hours"] is None else f", about {result['hours']:,.1f} hours"
    return f"label {count(result['more_papers'], 'more paper')}{how} ({result['value']:,.0f} in all){hours}"


def _add_kappa_plan(content: SectionContent, rows: Sequence[ReportRow]) -> None:
    planned = [each for each in rows if each["value"] is not None]
    if not planned:
        return
    for each in _stated(rows, "margin"):
        now = format_estimate(
            {"value": each["kappa"], "low": each["kappa_low"], "high": each["kappa_high"]}, "coefficient"
        )
        name = STATISTIC_HEADINGS[each["statistic"]]
        content.add_finding(
            f"On {question_title(each)}, {name} is {now}. For ± {each['margin']:g},"
            f" {_cost_phrase(each, ' with overlap')}."
        )
    body = [[Cell(question_title(each)), Cell(f"± {each['margin']:g}"), *_cells(each)] for each in planned]
    columns = ["Question", "Margin", "Papers now", "Needed", "More", "Hours"]
    text = "Papers labelled by two annotators or more, as those so far were. The margin is half the 95% interval."
    content.blocks.append(Table("plan-kappa", "To narrow the interval on κ", columns, body, text, 2))


def _add_difference_plan(
    content: SectionContent, analysis: Analysis, rows: Sequence[ReportRow], goal: Goal
) -> None:
    planned = [each for each in rows if each["value"] is not None]
    body, displays = [], {answers.name: Display(answers.question) for answers in analysis.answers}
    for each in planned:
        gap = displays[each["question"]].gap(each["difference"])
        question = each["question"] + analysis.task_suffix(each["task"])
        pair = f"{system_name(each['system'])} and {system_name(each['other'])}"
        body.append([Cell(question), Cell(pair), Cell(gap), *_cells(each)])
        if each in _stated(rows, "difference"):
            content.add_finding(
                f"To detect a gap of {gap} between {pair} on {question}, {_cost_phrase(each)}."
            )
    if planned:
        columns = ["Question", "Systems", "Difference", "Papers now", "Needed", "More", "Hours"]
        text = (
            f"A difference that is found {format_number(goal.power, 'percent', 0)} of the time"
            " by a paired test at 5% with no correction for other tests."
            " The systems are the two best; --systems A,B chooses."
        )
        content.blocks.append(Table("plan-difference", "To detect a difference", columns, body, text, 3))


def _stated(rows: Sequence[ReportRow], key: str) -> list[ReportRow]:
    """The plans that get a sentence: for the goal, else for the middle margin or the largest difference."""
    chosen = {}
    for each in rows:
        own = select(rows, task=each.get("task"), question=each["question"], option=each.get("option"))
        chosen[each.get("task"), question_title(each)] = own[min(key == "margin", len(own) - 1)]
    return [each for each in chosen.values() if each["value"] is not None]


def _more_papers(rows: Sequence[ReportRow], key: str) -> int:
    return max((int(each["more_papers"]) for each in _stated(rows, key)), default=0)


def plan(analysis: Analysis, goal: Goal) -> Report:
    """The report of `sciread plan`. Refuses a study whose labels allow no plan."""
    if not analysis.answers:
        why = why_no_answers(analysis)
        why = "there are none. Label ten papers or so first" if why == NO_LABELS else why
        raise SciReadError(f"A plan is made from the labels so far, and {why}.")
    seconds, kappas, differences = _seconds_per_reading(analysis, goal), [], []
    contested = [
        column for column in analysis.once(measure_columns) if column.is_human and len(column.estimates) > 1
    ]
    if goal.difference is not None and not contested:
        on_pairs = " Votes on pairs get only a plan for κ: give --margin." * bool(analysis.pairs)
        raise SciReadError(
            f"--difference needs two systems with labels for an ordered question in one task.{on_pairs}"
        )
    if goal.margin is not None or goal.difference is None:
        kappas = [
            each for answers in analysis.parts for each in _kappa_rows(analysis, answers, goal, seconds)
        ]
    if goal.difference is not None or goal.margin is None:
        differences = [
            each for column in contested for each in _difference_rows(analysis, column, goal, seconds)
        ]
    content = SectionContent({"kappa": kappas, "difference": differences})
    _add_kappa_plan(content, kappas)
    if kappas and (note := rounds_note(analysis.answers)):
        content.add_paragraph(note)
    _add_difference_plan(content, analysis, differences, goal)
    needs = PapersNeeded(
        _more_papers(differences, "difference"), _more_papers(kappas, "margin"), goal.margin is not None
    )
    add_overlap_advice(content, analysis, needs, seconds)
    for topic, rows in (("κ", kappas), ("a difference", differences)):
        refusals = dict.fromkeys(
            (question_title(each), each["reason"]) for each in rows if each["value"] is None
        )
        for question, reason in refusals:
            content.add_warning(f"No plan for {topic} on {question}: {reason}.")
    if analysis.pairs and (goal.difference is not None or goal.margin is None):
        names = join_words([answers.name for answers in analysis.pairs])
        content.add_warning(f"No plan for a difference on {names}: votes on pairs get only a plan for κ.")
    if planned := [each for each in (*kappas, *differences) if each["value"] is not None]:
        if min(each["n"] for each in planned) < FEW_PAPERS:
            content.add_warning(
                f"A plan from fewer than {FEW_PAPERS} papers can be out by half or more. Plan again later."
            )
        pace = f"{goal.pace:g} seconds a label" if goal.pace else "the pace so far"
        timed = f"Hours are those of all annotators together, for all questions, at {pace}."
        content.add_paragraph(
            timed if seconds else "The labels were not timed. For hours, give --pace SECONDS for a label."
        )
    sections = [
        ReportSection("findings", "Findings", content.findings),
        ReportSection("plan", "How many more?", content.blocks),
    ]
    return Report(
        analysis.data.title, content.lists, [each for each in sections if each.blocks], analysis.data.notices
    )
