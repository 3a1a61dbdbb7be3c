"""Paired tests of one metric against another, by their correlation with people."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, index, listing, note, p_value, reasons, rounded, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import scores_seen_shares
from sciread.reports.study.basis.correlator import Correlator
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, in_view, number
from sciread.reports.study.metrics.ranking import Ranking, rankings
from sciread.reports.study.systems.rows import UNDECIDED, verdicts
from sciread.stats.differences import Difference, between_metrics, paired, pooled_difference, williams
from sciread.stats.estimate import Floats, undefined

ALL_PAIRS_UP_TO, SHOWN = 12, 8
"""With more metrics than the first, only the best is tested against the others."""


def _pooled(ranking: Ranking, one: MetricScores, other: MetricScores) -> tuple[Difference, ReportRow, Floats]:
    """On the outputs that have both metrics: the pooled test, Williams's, and each paper's difference."""
    analysis, coefficient = ranking.analysis, ranking.analysis.options.statistic
    both = ~np.isnan(one.values) & ~np.isnan(other.values)
    first, second = (analysis.once(Correlator)(ranking.human, metric, both) for metric in (one, other))
    sample, signs = first.x.sample, (ranking.sign(one), ranking.sign(other))
    if min(first.x.levels, first.y.levels, second.y.levels) < 2:
        reason = (
            "too few outputs have both metrics"
            if sample.n < 3
            else "a measure is constant where both are known"
        )
        return Difference(undefined(reason, sample.n)), {"williams_t": None, "williams_p": None}, np.zeros(0)
    r_one, r_other = signs[0] * first.pooled["pearson"][0], signs[1] * second.pooled["pearson"][0]
    t, p = williams(r_one, r_other, between_metrics(first, second, signs, False), sample.n) or (None, None)
    within = signs[0] * first.paper[coefficient] - signs[1] * second.paper[coefficient]
    tested = pooled_difference(first, second, signs, coefficient)
    return tested, {"williams_t": rounded(t), "williams_p": rounded(p)}, np.round(within, 12)


def _rows(ranking: Ranking) -> list[ReportRow]:
    analysis, metrics = ranking.analysis, ranking.defined
    pairs = list(combinations(metrics, 2))[: None if len(metrics) <= ALL_PAIRS_UP_TO else len(metrics) - 1]
    if not pairs:
        return []
    pooled, extras, by_paper = zip(*(_pooled(ranking, *pair) for pair in pairs), strict=True)
    table = np.full((max(map(len, by_paper)) or 1, len(pairs)), np.nan)
    for column, differences in enumerate(by_paper):
        table[: len(differences), column] = differences
    too_few = "fewer than two papers have a correlation for both metrics"
    within = [
        each if each.estimate.n > 1 else Difference(undefined(too_few, each.estimate.n))
        for each in paired(table, analysis.resampling)
    ]
    keys = {"task": ranking.task, "question": ranking.answers.name}
    seen = scores_seen_shares(ranking.answers.behind(ranking.human))
    return [
        row(
            result.estimate,
            **keys,
            metric=one.name,
            other=other.name,
            level=level,
            statistic=analysis.options.statistic,
        )
        | test
        | (extra if level == "pooled" else {})
        | seen
        for level, results in (("pooled", list(pooled)), ("paper", within))
        for (one, other), result, test, extra in zip(
            pairs, results, verdicts(results, 1), extras, strict=True
        )
    ]


def _table(ranking: Ranking, rows: Sequence[ReportRow]) -> Table:
    analysis, within = ranking.analysis, index(select(rows, level="paper"), "metric", "other")
    pooled = select(rows, level="pooled")
    if not analysis.options.metrics:
        pooled = select(pooled, metric=ranking.defined[0].name)[:SHOWN]
    shown = [(each, within[each["metric"], each["other"]]) for each in pooled]
    levels = 2 if any(within["value"] is not None for _, within in shown) else 1
    body = [
        [
            *(Cell(pair[0][key]) for key in ("metric", "other")),
            number(pair[0]["n"]),
            *(
                c
                for each in pair[:levels]
                for c in (cell(each, "coefficient"), Cell(p_value(each["p_holm"])))
            ),
        ]
        for pair in shown
    ]
    text = note(
        f"A gap is the first metric's {COEFFICIENT_NAMES[analysis.options.statistic]} with people less the"
        " second's, each turned so that higher is better, on the n outputs that have both.",
        "Pooled gaps have a paired bootstrap over papers"
        + (", and those within papers a permutation test." if levels == 2 else "."),
        "p is adjusted by Holm's method over the pairs tested for a question; the 95% intervals are not.",
        reasons(each for pair in shown for each in pair[:levels]),
        in_view([ranking.answers.behind(ranking.human)]),
    )
    name, title = (
        f"comparisons-{ranking.task}-{ranking.answers.name}",
        f"One metric against another on {ranking.title}",
    )
    heads = ["Metric", "Against", "n", *["Gap", "p"] * levels]
    groups = [("", 1), ("Pooled", 2), ("Within papers", 2)][: levels + 1]
    return Table(name, title, heads, body, text, 2, groups=groups)


def section(analysis: Analysis) -> SectionContent:
    found = [(ranking, rows) for ranking in analysis.once(rankings) if (rows := _rows(ranking))]
    part = SectionContent(
        {"metric_comparisons": [each for _, rows in found for each in rows]}, [_table(*e) for e in found]
    )
    if not analysis.options.metrics and any(len(ranking.defined) > 2 for ranking, _ in found):
        part.say("For any other two: --metrics A,B")
    if close := [ranking.title for ranking, rows in found if rows[0]["verdict"] == UNDECIDED]:
        part.find(f"The two best metrics {UNDECIDED} on {listing(close)}.")
    return part
