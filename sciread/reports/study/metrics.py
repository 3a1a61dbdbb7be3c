"""Which metric can be trusted? Metrics ranked by their correlation with people."""

from collections.abc import Sequence

import numpy as np

from sciread.reports.document import Block, Cell, HeatMap, Points, Row, Table
from sciread.reports.rows import cell, figure, index, listing, note, phrase, reasons, select
from sciread.reports.study.analysis import Analysis, Part
from sciread.reports.study.answers import Answers
from sciread.reports.study.correlation_rows import FEW_POINTS, ceiling_rows, correlation_rows
from sciread.reports.study.data import Metric
from sciread.reports.study.systems import ranks
from sciread.reports.study.wording import (
    COEFFICIENT_NAMES,
    FEW_PAPERS,
    INTERVALS,
    directions,
    heading,
    in_view,
    left_out,
    number,
    partly_read,
)
from sciread.stats.correlation import LEVELS

BRIEF_ROWS, BRIEF_QUESTIONS, MOST_SCATTERS, MOST_POINTS = 10, 4, 4, 2000
LEVEL_NAMES = {"pooled": "Pooled", "paper": "Within papers", "system": "Between systems"}


class Ranking:
    """One question's correlations in one task, by the coefficient that the report shows."""

    def __init__(self, analysis: Analysis, task: str, answers: Answers, human: Metric) -> None:
        self.analysis, self.task, self.answers, self.human = analysis, task, answers, human
        keys = {"task": task, "question": answers.name, "statistic": analysis.options.statistic}
        self.found = index(select(analysis.once(correlation_rows), **keys), "metric", "level")
        self.ceiling = index(select(analysis.once(ceiling_rows), **keys, annotator=None), "level")
        self.metrics = sorted(
            analysis.metrics(task), key=lambda metric: -_or_last(self.merit(metric, "pooled"))
        )
        self.title = f"{answers.name}{analysis.within(task)}"

    def sign(self, metric: Metric) -> int:
        """What turns the correlation so that higher is better. With no direction, either sign will do."""
        if metric.direction == "neither":
            return -1 if (self.found[metric.name, "pooled"]["value"] or 0) < 0 else 1
        return metric.sign * self.human.sign

    def merit(self, metric: Metric, level: str) -> float | None:
        value = self.found[metric.name, level]["value"]
        return None if value is None else float(self.sign(metric) * value)

    @property
    def defined(self) -> list[Metric]:
        return [metric for metric in self.metrics if self.merit(metric, "pooled") is not None]

    def lines(self, shown: Sequence[Metric], levels: Sequence[str]) -> list[list[Cell]]:
        """The ceiling, where there is one, then the first of `metrics`."""
        marks = {level: ranks([self.merit(metric, level) for metric in self.metrics]) for level in levels}
        lines = [
            [
                Cell(heading(metric)),
                number(self.found[metric.name, "pooled"]["n"]),
                *(
                    cell(self.found[metric.name, level], "coefficient", rank=marks[level][place])
                    for level in levels
                ),
            ]
            for place, metric in enumerate(shown)
        ]
        if (people := self.ceiling["pooled",])["value"] is None:
            return lines
        cells = (cell(self.ceiling[level,], "coefficient") for level in levels)
        return [[Cell("Human ceiling"), number(people["n"]), *cells], *lines]

    def finding(self) -> str:
        best, name = self.defined[0], COEFFICIENT_NAMES[self.analysis.options.statistic]
        result, people = self.found[best.name, "pooled"], self.ceiling["pooled",]["value"]
        stated = f"pooled {name} {phrase(result, 'coefficient')}"
        ceiling = (
            "" if people is None else f" Annotators reach {figure(people, 'coefficient')} with each other."
        )
        if result["low"] is None or min(self.sign(best) * result[end] for end in ("low", "high")) <= 0:
            return f"On {self.title}, no metric clearly follows people: the closest is {best.name}, {stated}.{ceiling}"
        how = " most closely" if len(self.defined) > 1 else ""
        return f"On {self.title}, {best.name} follows people{how}: {stated}.{ceiling}"

    def scatter(self) -> Points:
        metric = self.defined[0]
        has = np.flatnonzero(~np.isnan(metric.values) & ~np.isnan(self.human.values))
        drawn = np.sort(self.analysis.resampling.generator(5).permutation(has)[:MOST_POINTS])
        points = list(zip(metric.values[drawn].tolist(), self.human.values[drawn].tolist(), strict=True))
        sampled = f", {len(drawn):,} of {len(has):,} outputs" if len(drawn) < len(has) else ""
        name, title = (
            f"scatter-{self.task}-{self.answers.name}",
            f"{metric.name} against {self.title}{sampled}",
        )
        return Points(name, title, heading(metric), f"{self.answers.name} (people)", {"outputs": points})


def _or_last(merit: float | None) -> float:
    return -2 if merit is None else merit


def _counts(rows: Sequence[Row]) -> str:
    said = []
    for level, lead in (
        ("paper", "Within papers, the mean is over the {} where both vary"),
        ("system", "There are {}"),
    ):
        if sizes := sorted({each["n"] for each in select(rows, level=level) if each["value"] is not None}):
            fewest, noun = FEW_POINTS[level]
            span = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
            said.append(
                lead.format(f"{span} {noun}") + (": too few to mean much." if sizes[0] < fewest else ".")
            )
    return note(*said)


def ranking_table(name: str, found: Sequence[Ranking], most: int | None = None, suffix: str = "") -> Table:
    """The `most` best metrics for each of some questions of one task."""
    analysis, task, several = found[0].analysis, found[0].task, len(found) > 1
    shown = [(ranking, metric) for ranking in found for metric in ranking.metrics[:most]]
    every = [ranking.found[metric.name, level] for ranking, metric in shown for level in LEVELS]
    levels = [
        level for level in LEVELS if any(each.merit(metric, level) is not None for each, metric in shown)
    ]
    body = [
        [*[Cell(ranking.answers.name)] * several, *line]
        for ranking in found
        for line in ranking.lines(ranking.metrics[:most], levels)
    ]
    metrics = list({metric.name: metric for _, metric in shown}.values())
    opposed = any(metric.sign != ranking.human.sign for ranking, metric in shown)
    text = note(
        f"{COEFFICIENT_NAMES[analysis.options.statistic]}, best first; n counts outputs.",
        "The ceiling is each annotator against the others." if len(body) > len(shown) else "",
        directions(metrics),
        "Where lower is better for one side only, a negative value is good." if opposed else "",
        INTERVALS,
        _counts(every),
        reasons(every),
        partly_read(metrics),
        in_view(ranking.answers for ranking in found),
        left_out(len(found[0].metrics) - len(found[0].metrics[:most]), "metric", "metrics"),
    )
    keys = [*["Question"] * several, "Metric"]
    title = f"Correlation with people{analysis.within(task) if several else ' on ' + found[0].title}{suffix}"
    name = f"{name}-{task}" + ("" if several else f"-{found[0].answers.name}")
    return Table(name, title, [*keys, "n", *(LEVEL_NAMES[level] for level in levels)], body, text, len(keys))


def rankings(analysis: Analysis) -> list[Ranking]:
    return [
        Ranking(analysis, task, answers, human)
        for task in analysis.tasks
        if analysis.metrics(task)
        for answers, human in analysis.human_measures(task)
    ]


def _heat_map(analysis: Analysis, task: str, found: Sequence[Ranking]) -> Block:
    metrics = analysis.metrics(task)
    values = [[each.found[metric.name, "pooled"]["value"] for each in found] for metric in metrics]
    title = f"Pooled {COEFFICIENT_NAMES[analysis.options.statistic]} with people{analysis.within(task)}"
    questions = [each.answers.name for each in found]
    return HeatMap(
        f"correlation-map-{task}", title, list(map(heading, metrics)), questions, values, "correlation"
    )


def _add_warnings(part: Part, found: Sequence[Ranking]) -> None:
    best = [(each, each.found[each.defined[0].name, "pooled"]) for each in found if each.defined]
    if thin := [e.title for e, top in best if "warning" in top or top["papers"] < FEW_PAPERS]:
        part.warn(
            f"Correlations on {listing(thin)} rest on fewer than {FEW_POINTS['pooled'][0]} outputs or"
            f" {FEW_PAPERS} papers: too few to rank metrics by."
        )
    between = [row for each in found for row in each.found.values() if row["level"] == "system"]
    if sizes := [row["n"] for row in between if "warning" in row]:
        part.warn(
            f"A correlation between only {max(sizes)} systems means little: one swap of ranks moves it far."
        )


def section(analysis: Analysis) -> Part:
    found = analysis.once(rankings)
    ceiling = analysis.once(ceiling_rows) if found or not analysis.brief else []
    part = Part({"correlations": analysis.once(correlation_rows), "ceiling": ceiling})
    for task in analysis.tasks:
        own = [ranking for ranking in found if ranking.task == task]
        usable = [ranking for ranking in own if ranking.defined]
        if usable and analysis.brief and not analysis.options.metrics:
            part.blocks.append(ranking_table("correlations", usable, max(BRIEF_ROWS // len(usable), 2)))
        else:
            part.blocks += [ranking_table("correlations", [ranking]) for ranking in usable]
        for ranking in usable[:BRIEF_QUESTIONS]:
            part.find(ranking.finding())
        for ranking in own:
            if not ranking.defined:
                why = ranking.found[ranking.metrics[0].name, "pooled"]["reason"]
                part.say(f"No correlation with people on {ranking.title}: {why}.")
        if usable:
            most = max(MOST_SCATTERS // len(analysis.tasks), 1)
            part.blocks += [_heat_map(analysis, task, usable), *(each.scatter() for each in usable[:most])]
    _add_warnings(part, found)
    return part
