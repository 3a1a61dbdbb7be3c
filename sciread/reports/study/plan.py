"""How many more must we label? Papers and hours for a margin on kappa, or to detect a difference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sciread.errors import SciReadError
from sciread.reports.document import Cell, Report, ReportRow, ReportSection, Table
from sciread.reports.rows import UNDEFINED, figure, phrase, rounded, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.wording import FEW_PAPERS, system_name
from sciread.reports.study.people.agreement import HEADINGS, kappa_name, overall
from sciread.reports.study.people.agreement_rows import agreement_rows
from sciread.reports.study.systems.rows import MeasureColumn, columns, compare
from sciread.stats.estimate import Estimate, undefined
from sciread.stats.planning import MOST_PAPERS, papers_for_difference, papers_for_margin
from sciread.text.display import count

MARGINS = (0.15, 0.1, 0.05)
SHARES_OF_SCALE = (0.1, 0.05, 0.025)
FEWEST_PAPERS = 5


@dataclass(frozen=True)
class Goal:
    """With neither a margin nor a difference, the plan offers a few of each."""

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


def _seconds_per_reading(analysis: Analysis, goal: Goal) -> float | None:
    """What one person spends on one output, all questions together."""
    labels = analysis.data.labels.of_kind("independent")
    timed = labels.seconds[~np.isnan(labels.seconds)]
    pace = goal.pace or (float(timed.mean()) if len(timed) else None)
    readings = len(np.unique(labels.output * len(analysis.data.annotators) + labels.annotator))
    return pace * len(labels) / readings if pace and readings else None


def _needed(papers: int, now: int, readings: float, seconds: float | None, **keys: object) -> ReportRow:
    """`readings` is how many times an output is read for each further paper."""
    if papers >= MOST_PAPERS:
        return row(undefined(f"it would take more than {MOST_PAPERS:,} papers", now), **keys)
    more = max(papers - now, 0)
    hours = None if seconds is None else round(more * readings * seconds / 3600, 2)
    return row(Estimate(papers, n=now), **keys) | {"more_papers": more, "hours": hours}


def _kappa_rows(
    analysis: Analysis, answers: Answers, goal: Goal, seconds: float | None
) -> Iterator[ReportRow]:
    kappa = overall(agreement_rows(analysis, answers, pairs=False), answers.name)[kappa_name(answers)]
    ratings = answers.ratings
    shared = answers.rated.take(ratings.shared[ratings.rows])
    papers = len(np.unique(ratings.papers[ratings.shared]))
    readings = len(np.unique(shared.output * len(analysis.data.annotators) + shared.annotator)) / max(
        papers, 1
    )
    for margin in MARGINS if goal.margin is None else (goal.margin,):
        keys = {"question": answers.name, "statistic": kappa["statistic"], "margin": margin}
        if kappa["value"] is None or papers < FEWEST_PAPERS:
            few = f"fewer than {FEWEST_PAPERS} papers were labelled by two annotators"
            yield row(undefined(kappa["reason"] if kappa["value"] is None else few, papers), **keys)
            continue
        needed = papers_for_margin((kappa["high"] - kappa["low"]) / 2, papers, margin)
        now = {"kappa": kappa["value"], "kappa_low": kappa["low"], "kappa_high": kappa["high"]}
        yield _needed(needed, papers, readings, seconds, **keys) | now


def _difference_rows(
    analysis: Analysis, column: MeasureColumn, goal: Goal, seconds: float | None
) -> Iterator[ReportRow]:
    """For the two best of the chosen systems."""
    data, measure, pair = analysis.data, column.measure, column.ranking[:2]
    found, _, deviation = compare(analysis, measure, data.outputs.system, pair)[0][2]
    labels = next(each for each in analysis.answers if each.name == measure.name).given
    labels = labels.take(
        np.isin(data.outputs.system[labels.output], pair) & ~np.isnan(measure.values[labels.output])
    )
    cells = np.unique(
        np.stack([data.outputs.paper[labels.output], data.outputs.system[labels.output]]), axis=1
    )
    readings = (
        2 * len(np.unique(labels.output * len(data.annotators) + labels.annotator)) / max(cells.shape[1], 1)
    )
    span = (measure.measure.high or 0) - (measure.measure.low or 0)
    for difference in (
        [span * share for share in SHARES_OF_SCALE] if goal.difference is None else [goal.difference]
    ):
        keys: ReportRow = {"task": measure.task, "question": measure.name}
        keys |= {"system": data.systems[pair[0]], "other": data.systems[pair[1]]}
        keys |= {"difference": rounded(difference), "power": goal.power}
        if difference > span:
            yield row(undefined(f"the scale spans only {span:g} points", found.n), **keys)
        elif found.value is None or found.high is None or found.n < FEWEST_PAPERS:
            few = f"the two systems share fewer than {FEWEST_PAPERS} labelled papers"
            reason = (
                few if found.n < FEWEST_PAPERS else "the difference has been the same in every paper so far"
            )
            yield row(undefined(reason, found.n), **keys)
        else:
            needed = papers_for_difference(deviation, difference, goal.power)
            now = {"observed": rounded(found.value), "deviation": rounded(deviation)}
            yield _needed(needed, found.n, readings, seconds, **keys) | now


def _cells(result: ReportRow) -> list[Cell]:
    hours = UNDEFINED if result["hours"] is None else f"{result['hours']:,.1f}"
    return [*(Cell(f"{result[key]:,.0f}") for key in ("n", "value", "more_papers")), Cell(hours)]


def _cost(result: ReportRow, how: str = "") -> str:
    if not result["more_papers"]:
        return f"the {count(result['n'], 'paper')} so far are enough"
    hours = "" if result["hours"] is None else f", about {result['hours']:,.1f} hours"
    return f"label {count(result['more_papers'], 'more paper')}{how} ({result['value']:,.0f} in all){hours}"


def _add_kappa(part: SectionContent, rows: Sequence[ReportRow]) -> None:
    made = [each for each in rows if each["value"] is not None]
    for each in (each for each in made if each["margin"] == rows[min(1, len(rows) - 1)]["margin"]):
        now = phrase(
            {"value": each["kappa"], "low": each["kappa_low"], "high": each["kappa_high"]}, "coefficient"
        )
        name = HEADINGS[each["statistic"]]
        part.find(
            f"On {each['question']}, {name} is {now}. For ± {each['margin']:g}, {_cost(each, ' with overlap')}."
        )
    if made:
        body = [[Cell(each["question"]), Cell(f"± {each['margin']:g}"), *_cells(each)] for each in made]
        columns = ["Question", "Margin", "Papers now", "Needed", "More", "Hours"]
        text = "Papers labelled by two annotators or more, as those so far were. The margin is half the 95% interval."
        part.blocks.append(Table("plan-kappa", "To narrow the interval on κ", columns, body, text, 2))


def _add_differences(part: SectionContent, analysis: Analysis, rows: Sequence[ReportRow], goal: Goal) -> None:
    made = [each for each in rows if each["value"] is not None]
    body = []
    for each in made:
        question = each["question"] + analysis.within(each["task"])
        pair = f"{system_name(each['system'])} and {system_name(each['other'])}"
        body.append([Cell(question), Cell(pair), Cell(f"{each['difference']:g}"), *_cells(each)])
        if each["difference"] == select(rows, task=each["task"], question=each["question"])[0]["difference"]:
            part.find(f"To detect {each['difference']:g} points between {pair} on {question}, {_cost(each)}.")
    if made:
        columns = ["Question", "Systems", "Difference", "Papers now", "Needed", "More", "Hours"]
        text = (
            f"A difference in points of the scale, found {figure(goal.power, 'percent', 0)} of the time by a paired"
            " test at 5% with no correction for other tests. The systems are the two best; --systems A,B chooses."
        )
        part.blocks.append(Table("plan-difference", "To detect a difference", columns, body, text, 3))


def plan(analysis: Analysis, goal: Goal) -> Report:
    if not analysis.answers:
        raise SciReadError(
            "A plan is made from the labels so far, and there are none. Label ten papers or so first."
        )
    seconds, kappas, differences = _seconds_per_reading(analysis, goal), [], []
    contested = [column for column in analysis.once(columns) if column.human and len(column.estimates) > 1]
    if goal.difference is not None and not contested:
        raise SciReadError("--difference needs two systems with labels for an ordered question in one task.")
    if goal.margin is not None or goal.difference is None:
        kappas = [
            each for answers in analysis.answers for each in _kappa_rows(analysis, answers, goal, seconds)
        ]
    if goal.difference is not None or goal.margin is None:
        differences = [
            each for column in contested for each in _difference_rows(analysis, column, goal, seconds)
        ]
    part = SectionContent({"kappa": kappas, "difference": differences})
    _add_kappa(part, kappas)
    _add_differences(part, analysis, differences, goal)
    for topic, rows in (("κ", kappas), ("a difference", differences)):
        for question, reason in dict.fromkeys(
            (e["question"], e["reason"]) for e in rows if e["value"] is None
        ):
            part.warn(f"No plan for {topic} on {question}: {reason}.")
    if made := [each for each in (*kappas, *differences) if each["value"] is not None]:
        if min(each["n"] for each in made) < FEW_PAPERS:
            part.warn(
                f"A plan from fewer than {FEW_PAPERS} papers can be out by half or more. Plan again later."
            )
        pace = f"{goal.pace:g} seconds a label" if goal.pace else "the pace so far"
        timed = f"Hours are those of all annotators together, for all questions, at {pace}."
        part.say(
            timed if seconds else "The labels were not timed. For hours, give --pace SECONDS for a label."
        )
    sections = [
        ReportSection("findings", "Findings", part.findings),
        ReportSection("plan", "How many more?", part.blocks),
    ]
    return Report(
        analysis.data.title, part.lists, [each for each in sections if each.blocks], analysis.data.notices
    )
