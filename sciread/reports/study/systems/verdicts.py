"""Tests between systems or groups, and the verdicts that the study's design lets them give."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import rounded, row
from sciread.reports.study.basis.design import RETESTED, Doubt
from sciread.reports.study.systems.columns import MeasureColumn
from sciread.reports.study.systems.paper_gaps import PaperGaps, gaps_to_last
from sciread.stats.differences import Difference, means_by_paper, paired_differences
from sciread.stats.estimate import Floats, Ints, undefined
from sciread.stats.means import unpaired_difference
from sciread.stats.permutation import holm

MAX_COMPARED_SYSTEMS = 30
"""With more systems than this, only the best are compared."""
SIGNIFICANCE = 0.05
UNDECIDED, NOT_COMPARED = "cannot be told apart", "not compared"
MAX_LACKING_SHARE = 0.05
"""A win gets a warning where the winner lacks more papers than the loser, by this share of them."""


class PairDifference(NamedTuple):
    """The difference between two groups of outputs, such as two systems."""

    one: int
    other: int
    difference: Difference
    lacking: tuple[int, int]
    """How many of the second's papers the first lacks, and the other way round."""
    is_paired: bool = True


def holm_verdicts(differences: Sequence[Difference], sign: int | None) -> list[ReportRow]:
    """The fields `p`, `p_holm` and `verdict` for one family of tests. Without a `sign`, neither way is better."""
    fields = []
    for each, adjusted in zip(differences, holm(np.array([each.p for each in differences])), strict=True):
        value = each.estimate.value
        if value is None:
            verdict = NOT_COMPARED
        elif not adjusted < SIGNIFICANCE:
            verdict = UNDECIDED
        elif sign is None:
            verdict = "higher" if value > 0 else "lower"
        else:
            verdict = "better" if value * sign > 0 else "worse"
        fields.append({"p": rounded(each.p), "p_holm": rounded(adjusted), "verdict": verdict})
    return fields


def is_withheld(result: ReportRow) -> bool:
    """Whether a row of `differences` has no verdict because of the study's design."""
    return bool(result["verdict"] == NOT_COMPARED or result.get("reason") in RETESTED)


def _paper_means(column: MeasureColumn, values: Floats, groups: Ints, order: Sequence[int]) -> Floats:
    """Papers by the groups in `order`."""
    position = np.full(max(int(groups.max()), *order) + 1, -1)
    position[list(order)] = np.arange(len(order))
    kept = ~np.isnan(values) & (position[groups] >= 0)
    papers = column.analysis.data.outputs.paper
    return means_by_paper(values[kept], papers[kept], position[groups[kept]], len(order))


def _welch(column: MeasureColumn, values: Floats, groups: Ints, one: int, other: int) -> Difference:
    both, papers = ~np.isnan(values) & np.isin(groups, (one, other)), column.analysis.data.outputs.paper
    return Difference(*unpaired_difference(values[both], papers[both], groups[both] == one))


def compare_pairs(
    column: MeasureColumn, groups: Ints, order: Sequence[int], *, or_unpaired: bool = False
) -> list[PairDifference]:
    """The plain difference of each two of the groups in `order`. `groups` gives each output's group.

    It is paired by paper. With `or_unpaired`, groups that share no paper get Welch's test.
    """
    paper_means = _paper_means(column, column.measure.values, groups, order)
    first, second = np.array(list(combinations(range(len(order)), 2))).T
    present = ~np.isnan(paper_means)
    papers, shared = present.sum(0).tolist(), paper_means[present.sum(1) > 1]
    results = paired_differences(shared[:, first] - shared[:, second], column.analysis.resampling)
    pairs = []
    for one, other, result in zip(first, second, results, strict=True):
        n = int(result.estimate.n)
        is_paired = bool(n) or not or_unpaired
        tested = (
            result if is_paired else _welch(column, column.measure.values, groups, order[one], order[other])
        )
        pairs.append(
            PairDifference(order[one], order[other], tested, (papers[other] - n, papers[one] - n), is_paired)
        )
    return pairs


def _retests(
    column: MeasureColumn, groups: Ints, checks: Sequence[tuple[PairDifference, Floats]], family: int
) -> list[Difference]:
    """Each pair's test again, on other values."""
    tables = [_paper_means(column, values, groups, (pair.one, pair.other)) for pair, values in checks]
    differences = np.full((max(map(len, tables), default=0) + 1, len(checks)), np.nan)
    for index, table in enumerate(tables):
        differences[: len(table), index] = table[:, 0] - table[:, 1]
    paired = paired_differences(differences, column.analysis.resampling, family) if checks else []
    return [
        result if pair.is_paired else _welch(column, values, groups, pair.one, pair.other)
        for (pair, values), result in zip(checks, paired, strict=True)
    ]


def _held_to(plain: Difference, retest: Difference) -> Difference:
    """A difference that must survive a retest: it gets the larger p, and an interval that takes in both."""
    own, again = plain.estimate, retest.estimate
    is_same_way = (own.value or 0) * (again.value or 0) > 0
    if own.low is not None and own.high is not None and again.low is not None and again.high is not None:
        own = own._replace(low=min(own.low, again.low), high=max(own.high, again.high))
    return Difference(own, float(np.fmax(plain.p, retest.p)) if is_same_way else 1.0)


def _doubts(column: MeasureColumn, groups: Ints, pair: PairDifference) -> list[Doubt]:
    if column.design is None or pair.difference.estimate.value is None:
        return []
    return column.design.doubts(*(column.scope & (groups == side) for side in (pair.one, pair.other)))


def verdict_rows(column: MeasureColumn, groups: Ints, pairs: Sequence[PairDifference]) -> list[ReportRow]:
    """Each pair's estimate, test and verdict, with Holm's correction over the pairs.

    A verdict that the design cannot bear is withheld, with its `reason`.
    """
    results, reasons, checks = [pair.difference for pair in pairs], [""] * len(pairs), []
    for index, pair in enumerate(pairs):
        for reason, values in _doubts(column, groups, pair):
            if values is None:
                results[index] = Difference(undefined(reason, pair.difference.estimate.n))
                break
            checks.append((index, reason, np.where(column.scope, values, np.nan)))
    unchecked = holm_verdicts(results, column.sign)
    retests = _retests(column, groups, [(pairs[index], values) for index, _, values in checks], len(pairs))
    for (index, reason, _), retest in zip(checks, retests, strict=True):
        p, results[index] = results[index].p, _held_to(results[index], retest)
        if results[index].p > p:
            reasons[index] = reason
    rows = []
    for result, reason, before, test in zip(
        results, reasons, unchecked, holm_verdicts(results, column.sign), strict=True
    ):
        is_changed = reason and test["verdict"] != before["verdict"]
        rows.append(row(result.estimate._replace(reason=reason) if is_changed else result.estimate) | test)
    return rows


def difference_rows(column: MeasureColumn) -> list[ReportRow]:
    """The rows of `differences` for one measure: `all_pair_rows`, or each system against the baseline."""
    return _cached(_baseline_rows, column) if column.analysis.options.baseline else all_pair_rows(column)


def all_pair_rows(column: MeasureColumn) -> list[ReportRow]:
    """A row for each pair of systems, the one that ranks higher first."""
    return _cached(_all_pair_rows, column)


def _cached(make: Callable[[MeasureColumn], list[ReportRow]], column: MeasureColumn) -> list[ReportRow]:
    cache = column.analysis.once(_difference_cache)
    if (make, column) not in cache:
        cache[make, column] = make(column)
    return cache[make, column]


def _difference_cache(_: object) -> dict[tuple[object, MeasureColumn], list[ReportRow]]:
    return {}


def _all_pair_rows(column: MeasureColumn) -> list[ReportRow]:
    order = column.ranking[:MAX_COMPARED_SYSTEMS]
    if len(order) < 2:
        return []
    return _system_rows(column, compare_pairs(column, column.analysis.data.outputs.system, order))


def _with_baseline_last(column: MeasureColumn) -> tuple[list[int], Floats]:
    """The other systems in the order of the ranking and then the baseline, and papers by those systems."""
    data = column.analysis.data
    baseline = data.systems.index(column.analysis.options.baseline)
    order = [*(system for system in column.ranking if system != baseline), baseline]
    return order, _paper_means(column, column.measure.values, data.outputs.system, order)


def baseline_gaps(column: MeasureColumn) -> list[PaperGaps]:
    """The papers behind each of `difference_rows`, in a report with a baseline."""
    _, table = _with_baseline_last(column)
    papers = np.unique(column.analysis.data.outputs.paper[~np.isnan(column.measure.values)])
    return [
        PaperGaps(papers[both], own[both], table[both, -1], gap[both])
        for own, gap in zip(table.T, gaps_to_last(table, column.measure.measure).T, strict=False)
        for both in [~np.isnan(gap)]
    ]


def _baseline_rows(column: MeasureColumn) -> list[ReportRow]:
    """Each system against the baseline. Only these tests are made, so only they are corrected together."""
    (*others, baseline), table = _with_baseline_last(column)
    if not others:
        return []
    present = ~np.isnan(table)
    papers = present.sum(0).tolist()
    results = paired_differences(
        gaps_to_last(table, column.measure.measure)[present.sum(1) > 1], column.analysis.resampling
    )
    pairs = [
        PairDifference(system, baseline, result, (papers[-1] - n, own - n))
        for system, own, result in zip(others, papers, results, strict=False)
        for n in [int(result.estimate.n)]
    ]
    return [
        result | gaps.tally(column.sign)
        for result, gaps in zip(_system_rows(column, pairs), baseline_gaps(column), strict=True)
    ]


def _why_no_mean(column: MeasureColumn, system: int) -> str:
    """Why a system can be compared with none. Empty if it has a mean."""
    name = column.analysis.data.systems[system]
    if system not in column.estimates:
        has_outputs = (column.scope & (column.analysis.data.outputs.system == system)).any()
        return (
            f"{name} has no {('ratings' if column.is_human else 'scores') if has_outputs else 'outputs'} here"
        )
    mean = column.estimates[system]
    return f"for {name}, {mean.reason}" if mean.value is None else ""


def _system_rows(column: MeasureColumn, pairs: Sequence[PairDifference]) -> list[ReportRow]:
    data, measure, rows = column.analysis.data, column.measure, []
    for pair, result in zip(pairs, verdict_rows(column, data.outputs.system, pairs), strict=True):
        names = data.systems[pair.one], data.systems[pair.other]
        if reason := _why_no_mean(column, pair.other) or _why_no_mean(column, pair.one):
            result["reason"] = reason
        if result["verdict"] in ("better", "worse"):
            winner = int(result["verdict"] == "worse")
            lacking = pair.lacking[winner]
            if lacking - pair.lacking[1 - winner] > MAX_LACKING_SHARE * (result["n"] + lacking):
                result["warning"] = (
                    f"{names[winner]} lacks {lacking:,} of the papers, perhaps those it did worst on"
                )
        keys = {"task": measure.task, "measure": measure.name, "system": names[0], "other": names[1]}
        rows.append(keys | result | {"unpaired_papers": sum(pair.lacking)} | column.fields)
    return rows
