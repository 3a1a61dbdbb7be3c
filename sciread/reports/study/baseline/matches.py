"""Each system against the baseline on each measure: its verdict, and the papers behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from sciread.records.keys import text_digest
from sciread.records.units import Place, Unit, UnitKind
from sciread.reports.document import Cell, ReportRow
from sciread.reports.rows import cell, rounded, row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.wording import metric_heading, system_name
from sciread.reports.study.preferences.contest import Contest, contests
from sciread.reports.study.systems.columns import MeasureColumn, task_columns
from sciread.reports.study.systems.paper_gaps import PaperGaps
from sciread.reports.study.systems.verdicts import baseline_gaps, difference_rows
from sciread.stats.estimate import Bools, Estimate, Floats, Ints

_TEXTS_PER_READ = 500
_OUTCOMES = {1: "win", 0: "tie", -1: "loss"}
_UNDIRECTED_OUTCOMES = {1: "higher", 0: "tie", -1: "lower"}


@dataclass(frozen=True, eq=False)
class Match:
    """One system against the baseline, on one measure of one task. Get them all with `matches`."""

    analysis: Analysis
    measure: str
    kind: Literal["pair", "question", "metric"]
    result: ReportRow
    """Its row of `differences`, or of `head_to_head`."""
    gaps: PaperGaps
    sign: int | None
    """1 if higher is better, -1 if lower is, and None if neither."""
    counted: Bools
    """The outputs that have a value, of these two systems and perhaps of others."""
    heading: str
    display: Display
    answers: Answers | None = None
    """People's, unless it is a metric."""

    @property
    def task(self) -> str:
        return str(self.result["task"])

    @property
    def system(self) -> str:
        return system_name(self.result["system"])

    @property
    def title(self) -> str:
        return self.measure + self.analysis.task_suffix(self.task)

    @property
    def difference(self) -> ReportRow:
        """`result`, with a win rate turned into the share of votes won less the share lost."""
        if self.kind != "pair" or self.result["value"] is None:
            return self.result
        ends = {end: self.result[end] for end in ("value", "low", "high")}
        return self.result | {end: None if rate is None else 2 * rate - 1 for end, rate in ends.items()}

    def cell(self, result: ReportRow) -> Cell:
        """A value or a difference on its measure's scale."""
        return cell(result, "percent") if self.kind == "pair" else self.display.cell(result)

    def figure(self, value: float) -> str:
        return self.cell(row(Estimate(value))).text

    @cached_property
    def gains(self) -> Floats:
        """The gaps, turned so that higher is better."""
        return self.gaps.gap * (self.sign or 1)

    def places(self, outcome: int) -> Ints:
        """The places in `gaps` of the wins (1), ties (0) or losses (-1), the largest first."""
        own = np.flatnonzero(np.sign(self.gains) == outcome)
        sizes = np.round(np.abs(self.gains[own]) / np.abs(self.gains[own]).max(initial=1e-300), 12)
        return own[np.argsort(-sizes, kind="stable")]

    def paper(self, place: int) -> str:
        """The id of the paper at a place in `gaps`."""
        return self.analysis.data.papers[int(self.gaps.paper[place])]

    @cached_property
    def _sides(self) -> Sequence[tuple[Ints, Ints, Ints]]:
        """For the baseline and for the system: their outputs that count, and where each paper's start and end."""
        data, sides = self.analysis.data, []
        for name in (self.result["other"], self.result["system"]):
            own = np.flatnonzero(self.counted & (data.outputs.system == data.systems.index(name)))
            papers = data.outputs.paper[own]
            sides.append(
                (own, papers.searchsorted(self.gaps.paper), papers.searchsorted(self.gaps.paper, "right"))
            )
        return sides

    def outputs(self, place: int) -> list[list[str]]:
        """The keys of the baseline's outputs and of the system's, which gave the values at a place in `gaps`."""
        keys = self.analysis.data.outputs.key
        return [keys[own[starts[place] : ends[place]]].tolist() for own, starts, ends in self._sides]

    @cached_property
    def same_text(self) -> Bools:
        """The papers on which people judged the very same text under both names. A metric's are not looked for."""
        if self.answers is None:
            return np.zeros(len(self.gains), bool)
        text = self.analysis.once(_text_numbers)
        both = [
            [{*text[own[start:end]].tolist()} for start, end in zip(starts, ends, strict=True)]
            for own, starts, ends in self._sides
        ]
        return np.array([one == other for one, other in zip(*both, strict=True)], bool)

    def answers_told(self, place: int) -> list[Place]:
        """The answers that a paper's two values give away: those on whole outputs and on pairs."""
        if self.answers is None or self.answers.question.unit.is_numbered:
            return []
        first, second = self.outputs(place)
        if self.answers.question.unit is UnitKind.PAIR:
            return [
                Place(Unit(one, other=other).either_way, self.measure) for one in first for other in second
            ]
        return [Place(Unit(key), self.measure) for key in first + second]

    def paper_rows(self) -> Iterator[ReportRow]:
        """Its rows of `baseline_papers`, from the largest gain to the largest loss."""
        keys = {"task": self.task, "measure": self.measure, "kind": self.kind}
        keys |= {"system": self.result["system"], "other": self.result["other"]}
        own, baseline, gap = (values.tolist() for values in self.gaps[1:])
        for outcome, word in (_OUTCOMES if self.sign else _UNDIRECTED_OUTCOMES).items():
            for place in self.places(outcome)[:: outcome or 1].tolist():
                yield row(Estimate(gap[place], n=1), **keys, paper=self.paper(place), outcome=word) | {
                    "system_value": rounded(own[place]),
                    "other_value": rounded(baseline[place]),
                    "same_text": None if self.answers is None else bool(self.same_text[place]),
                }


def _text_numbers(analysis: Analysis) -> Ints:
    """For each output that people judged, a number that it shares with those of the same text."""
    data, numbers = analysis.data, np.arange(len(analysis.data.outputs))
    judged = np.union1d(data.labels.all_outputs, data.unasked.all_outputs)
    first_with_text: dict[str, int] = {}
    for start in range(0, len(judged), _TEXTS_PER_READ):
        indices = {data.outputs.key[index]: index for index in judged[start : start + _TEXTS_PER_READ]}
        for key, output in data.read_outputs(list(indices)).items():
            numbers[indices[key]] = first_with_text.setdefault(text_digest(output.text), indices[key])
    return numbers


def _of_column(column: MeasureColumn) -> Iterator[Match]:
    analysis, measure = column.analysis, column.measure
    answers, display = column.design.answers if column.design else None, column.display
    sign, counted = column.sign, ~np.isnan(measure.values)
    kind: Literal["question", "metric"] = "question" if answers else "metric"
    for result, gaps in zip(difference_rows(column), baseline_gaps(column), strict=True):
        yield Match(
            analysis,
            measure.name,
            kind,
            result,
            gaps,
            sign,
            counted,
            metric_heading(measure),
            display,
            answers,
        )


def _of_contest(contest: Contest) -> Iterator[Match]:
    analysis, name = contest.analysis, contest.answers.name
    for result in contest.head_to_head:
        system = analysis.data.systems.index(result["system"])
        votes = contest.votes_between(result["system"], result["other"])
        counted = np.isin(np.arange(len(analysis.data.outputs)), votes.all_outputs)
        gaps = contest.baseline_gaps.get(system, PaperGaps.none())
        yield Match(analysis, name, "pair", result, gaps, 1, counted, name, Display(), contest.answers)


def matches(analysis: Analysis) -> Sequence[Match]:
    """For each task, those on pairs, on people's other questions and on metrics. The best system comes first."""
    found: list[Match] = []
    for task in analysis.tasks:
        for contest in analysis.once(contests):
            found += _of_contest(contest) if contest.task == task else ()
        for column in task_columns(analysis, task):
            found += _of_column(column)
    return found


def leading(found: Sequence[Match]) -> list[Match]:
    """Those that say whether a system is better: people's, or in a task that nobody rated the first metric's."""
    chosen: list[Match] = []
    for task in dict.fromkeys(each.task for each in found):
        own = [each for each in found if each.task == task and each.sign]
        by_people = [each for each in own if each.answers]
        by_metric = (each for each in own if each.measure == own[0].measure)
        chosen += by_people or (each for each in by_metric if not each.analysis.rests_on_preferences)
    return chosen
