"""The systems on one pair question in one task: win rates, strengths, the ranking and head-to-head tests."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sciread.records.units import Unit
from sciread.reports.document import ReportRow
from sciread.reports.rows import row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import Labels
from sciread.reports.study.basis.pair_answers import PairAnswers
from sciread.reports.study.basis.wording import system_name
from sciread.reports.study.systems.paper_gaps import PaperGaps
from sciread.reports.study.systems.verdicts import SIGNIFICANCE, holm_verdicts
from sciread.stats.bradley_terry import Votes, strengths
from sciread.stats.differences import Difference
from sciread.stats.distributions import t_quantile
from sciread.stats.estimate import Estimate, Floats, Ints, totals, undefined
from sciread.stats.means import Means, means
from sciread.stats.permutation import MAX_BLOCKS, sign_flip_test

NEVER_MET = "they never met"
ONE_PAPER_ONLY = "they met on only one paper"
ALL_PAIRS_UP_TO = 100
"""With more systems, only those that met get a row."""
EVEN_SHARE = 0.8
"""Systems met about equally often if the two with fewest votes have this share of the two with most."""
MAX_FIRST_SHARE = 0.75
"""A win gets a warning where the winner was shown as A, or as B, in more of the votes than this."""


class Adjudications(NamedTuple):
    """How many of a contest's votes adjudications account for."""

    replaced: int
    added: int
    """One for each adjudicated pair that has no vote."""
    voided: int
    """The votes on pairs that were adjudicated as can't tell or nothing to check."""


class Contest:
    """The votes between different systems on one question in one task. Get them all with `contests`."""

    def __init__(self, analysis: Analysis, answers: PairAnswers, task: str) -> None:
        self.analysis, self.answers, self.task = analysis, answers, task
        self.title = answers.name + analysis.task_suffix(task)
        outputs, labels = analysis.data.outputs, answers.votes
        in_task = analysis.in_task(task)[labels.output]
        is_between = outputs.system[labels.output] != outputs.system[labels.other]
        self.within_systems = int((in_task & ~is_between).sum())
        """How many votes set two outputs of one system against each other."""
        self.labels = labels = labels.take(in_task & is_between)
        one, other, paper = (
            outputs.system[labels.output],
            outputs.system[labels.other],
            outputs.paper[labels.output],
        )
        self.votes = Votes(one, other, answers.scale[labels.code], paper)
        self.components = strengths(self.votes, analysis.resampling)
        """The strengths in each group of systems that votes link. Those of two groups cannot be compared."""
        self.strength = {
            int(system): estimate
            for each in self.components
            for system, estimate in zip(each.systems, each.estimates, strict=True)
        }
        self.rankings = [
            sorted(each.systems.tolist(), key=lambda system: -self._merit(system)) for each in self.components
        ]
        """The systems of each component, strongest first."""
        self.order = [system for ranking in self.rankings for system in ranking]
        baseline = analysis.options.baseline
        self.baseline = analysis.data.systems.index(baseline) if baseline else None

    def _merit(self, system: int) -> float:
        return round(self.strength[system].value or 0, 9)

    def name(self, system: int) -> str:
        return self.analysis.data.systems[system]

    @cached_property
    def adjudications(self) -> Adjudications:
        answers, labels = self.answers, self.labels
        added = len(labels.of_kind("adjudication"))
        system, cast = self.analysis.data.outputs.system, answers.cast
        own = self.analysis.in_task(self.task)[cast.output] & (system[cast.output] != system[cast.other])
        replaced = int(answers.is_adjudicated(labels).sum()) - added
        return Adjudications(replaced, added, int((answers.is_adjudicated(cast) & own).sum()) - replaced)

    def _win_rates(self, votes: Votes, groups: Ints, size: int) -> Means:
        return means(votes.outcome, votes.paper, groups, size, (0, 1))

    @cached_property
    def preference_rows(self) -> list[ReportRow]:
        """Its rows of `preferences`: each system's win rate and then its strength, in the order of the ranking."""
        sides, size, rows = self.votes.from_both_sides(), len(self.analysis.data.systems), []
        rates = self._win_rates(sides, sides.one, size)
        tallies = {
            name: np.bincount(sides.one[sides.outcome == outcome], minlength=size)
            for name, outcome in (("wins", 1), ("ties", 0.5), ("losses", 0))
        }
        for number, (component, ranking) in enumerate(zip(self.components, self.rankings, strict=True), 1):
            merits = list(map(self._merit, ranking))
            for system in ranking:
                keys = {"task": self.task, "question": self.answers.name, "system": self.name(system)}
                place = {"rank": merits.index(self._merit(system)) + 1, "component": number}
                tally = {name: int(each[system]) for name, each in tallies.items()}
                rows.append(row(rates.at(system), **keys, statistic="win_rate") | place | tally)
                rows.append(
                    row(self.strength[system], **keys, statistic="log_strength")
                    | place
                    | {"added_ties": component.has_added_ties}
                )
        return rows

    @cached_property
    def _meetings(self) -> tuple[Votes, list[tuple[int, int]], Ints]:
        """The votes with the system that ranks higher as `one`; the two systems of each meeting; each vote's.

        The baseline, if there is one, is always `other`.
        """
        order = sorted(self.order, key=lambda system: system == self.baseline)
        size = len(order)
        place = np.zeros(len(self.analysis.data.systems), int)
        place[order] = np.arange(size)
        one, other, outcome, paper = self.votes
        is_turned = place[one] > place[other]
        one, other = np.where(is_turned, other, one), np.where(is_turned, one, other)
        cells, meeting = np.unique(place[one] * size + place[other], return_inverse=True)
        met = [(order[cell // size], order[cell % size]) for cell in cells.tolist()]
        return Votes(one, other, np.abs(is_turned - outcome), paper), met, meeting

    @property
    def have_all_met(self) -> bool:
        return len(self._meetings[1]) == len(self.order) * (len(self.order) - 1) // 2

    @property
    def is_crossed(self) -> bool:
        """Whether each two systems met about equally often. Otherwise a win rate depends on the opponents."""
        sizes = np.bincount(self._meetings[2])
        return self.have_all_met and bool(sizes.min() >= EVEN_SHARE * sizes.max())

    def _p_values(self) -> Floats:
        """For each meeting, the test that flips the sign of each paper's wins less losses."""
        (_, _, outcome, paper), met, meeting = self._meetings
        block, blocks = self.analysis.resampling.blocks(paper, MAX_BLOCKS)
        margins = totals(block * len(met) + meeting, outcome - 0.5, blocks * len(met)).reshape(
            blocks, len(met)
        )
        return sign_flip_test(margins, self.analysis.resampling)

    def _side_shares(self) -> Floats:
        """For each meeting, the shares of its decided votes with the higher-ranked system as A, as B, and unknown."""
        (one, _, outcome, _), met, meeting = self._meetings
        was_first, is_decided = (one == self.votes.one) != self.labels.turned, outcome != 0.5
        side = np.where(self.answers.has_sides(self.labels), ~was_first, 2)
        sizes = totals(meeting * 3 + side, is_decided, len(met) * 3).reshape(len(met), 3)
        return np.asarray(sizes / np.maximum(sizes.sum(1, keepdims=True), 1))

    def _tested_meetings(self) -> Iterator[tuple[tuple[int, int], ReportRow]]:
        votes, met, meeting = self._meetings
        found = self._win_rates(votes, meeting, len(met))
        rates = [found.at(index) for index in range(len(met))]
        leads = [
            Difference(Estimate((rate.value or 0) - 0.5), p)
            if rate.papers != 1 and self.baseline in (None, other)
            else Difference(undefined(""))
            for (_, other), rate, p in zip(met, rates, self._p_values().tolist(), strict=True)
        ]
        for two, rate, test, (as_first, as_second, unknown) in zip(
            met, rates, holm_verdicts(leads, 1), self._side_shares(), strict=True
        ):
            result = row(rate._replace(reason=ONE_PAPER_ONLY) if rate.papers == 1 else rate) | test
            if (
                test["verdict"] in ("better", "worse")
                and (share := max(as_first, as_second)) > MAX_FIRST_SHARE
            ):
                first, second = (
                    system_name(self.name(system)) for system in two[:: 1 if as_first > as_second else -1]
                )
                result["warning"] = (
                    f"{first} was A and {second} was B in {'at least ' * bool(unknown)}{share:.0%} of their"
                    " decided votes"
                )
            yield two, result

    @cached_property
    def head_to_head(self) -> list[ReportRow]:
        """Its rows of `head_to_head`: each two systems, the one that ranks higher first, or each and the baseline."""
        if not self.order:
            return []
        tested = dict(self._tested_meetings())
        unmet = row(undefined(NEVER_MET)) | holm_verdicts([Difference(undefined(NEVER_MET))], 1)[0]
        keys = {"task": self.task, "question": self.answers.name}
        if self.baseline is not None:
            return [
                keys
                | {"system": self.name(system), "other": self.name(self.baseline)}
                | tested.get((system, self.baseline), unmet)
                | self.baseline_gaps.get(system, PaperGaps.none()).tally(1)
                for system in self.order
                if system != self.baseline
            ]
        return [
            keys | {"system": self.name(one), "other": self.name(other)} | tested.get((one, other), unmet)
            for one, other in (combinations(self.order, 2) if len(self.order) <= ALL_PAIRS_UP_TO else tested)
        ]

    @cached_property
    def baseline_gaps(self) -> dict[int, PaperGaps]:
        """For each system that met the baseline, the two's shares of the votes on each paper."""
        (one, other, outcome, paper), found = self._meetings[0], {}
        for system in np.unique(one[other == self.baseline]).tolist():
            own = (one == system) & (other == self.baseline)
            papers, place = np.unique(paper[own], return_inverse=True)
            share = np.bincount(place, outcome[own]) / np.bincount(place)
            found[system] = PaperGaps(papers, share, 1 - share, 2 * share - 1)
        return found

    def votes_between(self, system: str, other: str) -> Labels:
        two = [self.analysis.data.systems.index(name) for name in (system, other)]
        return self.labels.take(np.isin(self.votes.one, two) & np.isin(self.votes.other, two))

    def pairs_between(self, system: str, other: str) -> list[Unit]:
        """The pairs of outputs on which two systems met."""
        return self.answers.units(np.unique(self.answers.unit_ids(self.votes_between(system, other))))

    @cached_property
    def clearly_weaker(self) -> list[int]:
        """The systems whose strength is clearly below the first's, with Bonferroni's correction for every two."""
        (systems, estimates, gap_errors, _), first = self.components[0], self.order[0]
        papers = np.array([each.papers or 0 for each in estimates])
        at, tests = systems.tolist().index(first), len(systems) * (len(systems) - 1) / 2
        freedom = np.minimum(papers, papers[at]) - 1
        margins = t_quantile(np.maximum(freedom, 1), 1 - SIGNIFICANCE / 2 / tests) * gap_errors[at]
        gaps = self._merit(first) - np.array([self._merit(system) for system in systems])
        clear = set(systems[(gaps > margins) & (freedom > 0) & (margins > 1e-6)].tolist())
        return [system for system in self.rankings[0] if system in clear]


def contests(analysis: Analysis) -> list[Contest]:
    """One for each pair question in each task where it has a vote."""
    return [
        Contest(analysis, answers, task)
        for task in analysis.tasks
        for answers in analysis.pairs
        if analysis.in_task(task)[answers.votes.output].any()
    ]
