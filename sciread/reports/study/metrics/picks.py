"""How often each metric picks the same winner of a pair as people do."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    cell,
    format_number,
    format_share,
    join_sentences,
    join_words,
    ranks,
    row,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.pair_answers import PairAnswers
from sciread.reports.study.basis.wording import (
    FEW_PAPERS,
    INTERVALS_NOTE,
    count_cell,
    cut_short_note,
    directions_note,
    metric_heading,
    partly_read_note,
)
from sciread.reports.study.metrics.ranking import CEILING
from sciread.stats.estimate import Estimate, Floats, Ints, ratio, totals, undefined
from sciread.stats.means import means
from sciread.text.display import count

NO_WINNER = "no pair has both a winner among people and two scores"


def _same_winner(people: Floats, picked: Floats, papers: Ints, among: int = 1) -> tuple[Estimate, int]:
    """The share of pairs on which two leads have one sign, and the number on which only `picked` is level.

    Those count half. A pair on which people are level, or a lead is NaN, is left out.
    """
    people = np.round(people, 9)
    counts = (np.abs(people) > 0) & ~np.isnan(picked)
    hits = (1 + np.sign(people[counts]) * np.sign(picked[counts])) / 2
    estimate = means(hits, papers[counts], np.zeros(len(hits), int), 1, (0, 1), among=among).at(0)
    return estimate if len(hits) else undefined(NO_WINNER), int((hits == 0.5).sum())


class Picks:
    """The metrics of one task against people's choices on one pair question."""

    def __init__(self, analysis: Analysis, answers: PairAnswers, task: str) -> None:
        self.analysis, self.answers, self.task = analysis, answers, task
        self.title = answers.name + analysis.task_suffix(task)
        scored = [(metric, self._row(metric)) for metric in analysis.metrics(task)]
        self.ranked = sorted(scored, key=lambda each: -(-1 if each[1]["value"] is None else each[1]["value"]))
        """Each metric with its row, best first."""

    def _keys(self, metric: str | None) -> ReportRow:
        return {"task": self.task, "question": self.answers.name, "metric": metric}

    def _row(self, metric: MetricScores, among: int = 1) -> ReportRow:
        output, further, _ = self.answers.unit_shares
        lead = metric.sign * (metric.values[output] - metric.values[output + further])
        people, papers = self.answers.unit_values - 0.5, self.analysis.data.outputs.paper[output]
        (estimate, ties), is_lower = _same_winner(people, lead, papers, among), metric.sign < 0
        if metric.direction == "neither" and estimate.value is not None and estimate.value < 0.5:
            (estimate, ties), is_lower = _same_winner(people, -lead, papers, among), True
        about: ReportRow = {
            "picks": "lower" if is_lower else "higher",
            "ties": ties,
            "direction": metric.direction,
        }
        about["signature"] = metric.measure.signature
        return row(estimate, **self._keys(metric.name)) | about

    @cached_property
    def ceiling(self) -> ReportRow:
        """The same figure for one annotator's choice, against the winner among the others."""
        labels, ratings = self.answers.rated, self.answers.ratings
        lead, size = self.answers.scale[labels.code] - 0.5, len(ratings.counts)
        others = ratio(
            totals(ratings.rows, lead, size)[ratings.rows] - lead, ratings.counts.sum(1)[ratings.rows] - 1
        )
        own = self.analysis.in_task(self.task)[labels.output]
        estimate, ties = _same_winner(others[own], lead[own], ratings.paper[own])
        if estimate.value is None:
            estimate = undefined("no pair has a winner among an annotator's peers")
        return row(estimate, **self._keys(None)) | {"ties": ties}

    @property
    def rows(self) -> list[ReportRow]:
        """Its rows of `metric_picks`. That of the ceiling has no metric."""
        return [self.ceiling, *(result for _, result in self.ranked)]

    @cached_property
    def _as_best(self) -> list[tuple[MetricScores, ReportRow]]:
        """The metrics that have an interval, which is widened as for the best of all."""
        among = sum(len(each.ranked) for each in self.analysis.once(all_picks))
        return [
            (metric, self._row(metric, among)) for metric, result in self.ranked if result["low"] is not None
        ]

    @property
    def following(self) -> list[MetricScores]:
        """The metrics that clearly do better than a coin, best first."""
        return [metric for metric, result in self._as_best if result["low"] > 0.5]

    @property
    def opposing(self) -> list[MetricScores]:
        """Those that clearly do worse."""
        return [metric for metric, result in self._as_best if result["high"] < 0.5]

    def sentence(self) -> str:
        """The result, to follow "On better,"."""
        papers = max(result.get("papers", 0) for _, result in self.ranked)
        if not papers:
            return f"it cannot be said yet: {NO_WINNER}."
        if not self.following:
            so_far = f", on {count(papers, 'paper')} so far" * (papers < FEW_PAPERS)
            return f"no metric clearly picks people's winner more often than a coin would{so_far}."
        best, result = next(each for each in self._as_best if each[0] is self.following[0])
        close = [
            metric.name
            for metric, own in self._as_best
            if metric is not best and own["high"] >= result["value"]
        ]
        name = best.name + ", lower being better," * (result["picks"] == "lower")
        people = self.ceiling["value"]
        return join_sentences(
            f"{name} picks people's winner in {format_share(result)} of {count(result['n'], 'pair')}, where a coin"
            " would in half.",
            f"{join_words(close, 4)} may do as well." * bool(close),
            ""
            if people is None
            else f"One annotator picks the others' winner in {format_number(people, 'percent')}.",
        )

    def table(self, limit: int | None) -> Table:
        shown = self.ranked[:limit]
        marks = ranks([result["value"] if self.following else None for metric, result in shown])
        metrics = [
            replace(metric, direction=result["picks"]) if metric.direction == "neither" else metric
            for metric, result in shown
        ]
        lines = list(zip(map(metric_heading, metrics), (result for _, result in shown), marks, strict=True))
        if has_ceiling := self.ceiling["value"] is not None:
            lines.insert(0, (CEILING, self.ceiling, None))
        body = [
            [
                Cell(name),
                count_cell(result["n"]),
                count_cell(result["ties"]),
                cell(result, "percent", rank=mark),
            ]
            for name, result, mark in lines
        ]
        either_way = [metric.name for metric, _ in shown if metric.direction == "neither"]
        text = join_sentences(
            "Of the n pairs that have a winner among people, the share in which it has the better score. Equal scores"
            " are ties, and count half, so chance gives 50%.",
            "An adjudication decides its pair's winner."
            * bool(self.analysis.in_task(self.task)[self.answers.adjudicated.output].any()),
            "The ceiling is each of n votes against the winner among the other annotators." * has_ceiling,
            directions_note(metrics),
            f"For {join_words(either_way)}, neither is better in itself, so the arrow is the way that does better."
            * bool(either_way),
            INTERVALS_NOTE,
            undefined_note(result for _, result in shown),
            partly_read_note(metrics),
            cut_short_note(len(shown), len(self.ranked), "metric"),
        )
        name, title = (
            f"picks-{self.task}-{self.answers.name}",
            f"Metrics against people's choices on {self.title}",
        )
        return Table(name, title, ["Metric", "n", "Ties", "Same winner"], body, text, paper_role="picks")


def all_picks(analysis: Analysis) -> list[Picks]:
    """One for each pair question in each task that has both metrics and choices."""
    return [
        Picks(analysis, answers, task)
        for task in analysis.tasks
        for answers in analysis.pairs
        if analysis.metrics(task) and analysis.in_task(task)[answers.unit_shares.output].any()
    ]
