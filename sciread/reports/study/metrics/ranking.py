"""One question's metrics, ranked by their correlation with people."""

from collections.abc import Sequence
from functools import cached_property

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, index, note, ranks, reasons, select, span
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.wording import (
    COEFFICIENT_NAMES,
    FEW_PAPERS,
    INTERVALS,
    directions,
    heading,
    in_view,
    number,
    partly_read,
    some_of,
)
from sciread.reports.study.metrics.correlation_rows import FEW_POINTS, ceiling_rows, correlation_rows
from sciread.stats.correlation import LEVELS

CEILING = "Human ceiling"
LEVEL_NAMES = {"pooled": "Pooled", "paper": "Within papers", "system": "Between systems"}


class Ranking:
    """One question's correlations in one task, by the coefficient that the report shows."""

    def __init__(self, analysis: Analysis, task: str, answers: Answers, human: MetricScores) -> None:
        self.analysis, self.task, self.answers, self.human = analysis, task, answers, human
        self.title = f"{answers.name}{analysis.within(task)}"
        self._keys = {"task": task, "question": answers.name, "statistic": analysis.options.statistic}
        self.found = index(select(analysis.once(correlation_rows), **self._keys), "metric", "level")
        merits = [(metric, self.merit(metric, "pooled")) for metric in analysis.metrics(task)]
        known = [(metric, merit) for metric, merit in merits if merit is not None]
        self.defined = [metric for metric, _ in sorted(known, key=lambda each: -each[1])]
        """The metrics that have a pooled correlation, best first."""
        self.metrics = self.defined + [metric for metric, merit in merits if merit is None]

    @cached_property
    def ceiling(self) -> dict[str, ReportRow]:
        """By level."""
        rows = select(self.analysis.once(ceiling_rows), **self._keys, annotator=None)
        return {each["level"]: each for each in rows}

    def sign(self, metric: MetricScores) -> int:
        """What turns the correlation so that higher is better. With no direction, either sign will do."""
        if metric.direction == "neither":
            return -1 if (self.found[metric.name, "pooled"]["value"] or 0) < 0 else 1
        return metric.sign * self.human.sign

    def merit(self, metric: MetricScores, level: str) -> float | None:
        value = self.found[metric.name, level]["value"]
        return None if value is None else float(self.sign(metric) * value)

    def clear_sign(self, metric: MetricScores) -> int:
        """1 or -1 where the whole pooled interval says that the metric follows or opposes people, else 0."""
        result = self.found[metric.name, "pooled"]
        if result["low"] is None or result["low"] <= 0 <= result["high"]:
            return 0
        return self.sign(metric) * (1 if result["low"] > 0 else -1)

    @property
    def thin(self) -> bool:
        """Whether it rests on too little to rank metrics by."""
        best = self.found[self.defined[0].name, "pooled"]
        return "warning" in best or best["papers"] < FEW_PAPERS

    def column(self, level: str) -> dict[str, Cell]:
        """Each metric's cell, by name."""
        marks = ranks([self.merit(metric, level) for metric in self.metrics])
        return {
            metric.name: cell(self.found[metric.name, level], "coefficient", rank=mark)
            for metric, mark in zip(self.metrics, marks, strict=True)
        }


def rankings(analysis: Analysis) -> list[Ranking]:
    return [
        Ranking(analysis, task, answers, human)
        for task in analysis.tasks
        if analysis.metrics(task)
        for answers, human in analysis.human_measures(task)
    ]


def _legend(found: Sequence[Ranking], metrics: Sequence[MetricScores], rows: Sequence[ReportRow]) -> str:
    opposed = any(metric.sign != ranking.human.sign for ranking in found for metric in metrics)
    return note(
        directions(metrics),
        "Where lower is better for one side only, a negative value is good." * opposed,
        "With no arrow, a metric is ranked by the size of its pooled value, whatever the sign."
        * any(metric.direction == "neither" for metric in metrics),
        INTERVALS,
        reasons(rows),
        partly_read(metrics),
        in_view(ranking.answers.behind(ranking.human) for ranking in found),
        some_of(len(metrics), len(found[0].metrics), "metric"),
    )


def _counts(rows: Sequence[ReportRow], lead: dict[str, str]) -> str:
    said = []
    for level, text in lead.items():
        if sizes := [each["n"] for each in select(rows, level=level) if each["value"] is not None]:
            fewest, noun = FEW_POINTS[level]
            few = ": too few to mean much" * (min(sizes) < fewest)
            said.append(text.format(f"{span(sizes)} {noun if max(sizes) > 1 else noun[:-1]}") + f"{few}.")
    return note(*said)


def levels_table(name: str, ranking: Ranking, most: int | None = None, suffix: str = "") -> Table:
    """One question: the `most` best metrics at each level, under the ceiling."""
    shown = ranking.metrics[:most]
    rows = [ranking.found[metric.name, level] for metric in shown for level in LEVELS]
    levels = [level for level in LEVELS if any(ranking.merit(metric, level) is not None for metric in shown)]
    columns = [ranking.column(level) for level in levels]
    body = [
        [
            Cell(heading(metric)),
            number(ranking.found[metric.name, "pooled"]["n"]),
            *(column[metric.name] for column in columns),
        ]
        for metric in shown
    ]
    people = (
        [ranking.ceiling[level] for level in levels] if ranking.ceiling["pooled"]["value"] is not None else []
    )
    if people:
        body.insert(0, [Cell(CEILING), number(people[0]["n"]), *(cell(e, "coefficient") for e in people)])
    thin = [each for each in people if "warning" in each]
    text = note(
        f"{COEFFICIENT_NAMES[ranking.analysis.options.statistic]}, best first; n counts outputs.",
        _counts(
            rows,
            {"paper": "Within papers, the mean is over the {} where both vary", "system": "There are {}"},
        ),
        "The ceiling is each annotator against the others." * bool(people),
        _counts(thin, {"paper": "Within papers it rests on {}"}),
        _legend([ranking], shown, rows + people),
    )
    title = f"Correlation with people on {ranking.title}{suffix}"
    heads = ["Metric", "n", *(LEVEL_NAMES[level] for level in levels)]
    return Table(f"{name}-{ranking.task}-{ranking.answers.name}", title, heads, body, text)


def questions_table(found: Sequence[Ranking], most: int | None = None) -> Table:
    """Several questions of one task: the pooled correlations of the metrics that are best at any of them."""
    analysis, task = found[0].analysis, found[0].task
    places = [{metric.name: place for place, metric in enumerate(each.metrics)} for each in found]
    best_first = sorted(
        analysis.metrics(task), key=lambda metric: sorted(each[metric.name] for each in places)
    )
    shown, columns = best_first[:most], [ranking.column("pooled") for ranking in found]
    lines = [[ranking.found[metric.name, "pooled"] for ranking in found] for metric in shown]
    body = [
        [Cell(heading(metric)), Cell(span(each["n"] for each in line)), *(c[metric.name] for c in columns)]
        for metric, line in zip(shown, lines, strict=True)
    ]
    people = [ranking.ceiling["pooled"] for ranking in found]
    if sizes := [each["n"] for each in people if each["value"] is not None]:
        body.insert(0, [Cell(CEILING), Cell(span(sizes)), *(cell(each, "coefficient") for each in people)])
        lines.append(people)
    text = note(
        f"Pooled {COEFFICIENT_NAMES[analysis.options.statistic]} on n outputs.",
        "The ceiling is each annotator against the others." * bool(sizes),
        _legend(found, shown, [each for line in lines for each in line]),
    )
    heads = ["Metric", "n", *(ranking.answers.name for ranking in found)]
    return Table(f"correlations-{task}", f"Correlation with people{analysis.within(task)}", heads, body, text)
