"""Which metric can be trusted? The answer, and the rankings as tables and plots."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sciread.reports.document import HeatMap, Points, Table
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, metric_heading
from sciread.reports.study.metrics.answer import add_answer
from sciread.reports.study.metrics.correlation_rows import ceiling_rows, correlation_rows
from sciread.reports.study.metrics.picks import all_picks
from sciread.reports.study.metrics.ranking import Ranking, levels_table, questions_table, rankings

MAX_BRIEF_METRICS = 10
MAX_SCATTERS = 4
MAX_SCATTER_POINTS = 2000


def _scatter(ranking: Ranking) -> Points:
    metric, human = ranking.defined[0], ranking.human
    scored = np.flatnonzero(~np.isnan(metric.values) & ~np.isnan(human.values))
    drawn = np.sort(ranking.analysis.resampling.generator(5).permutation(scored)[:MAX_SCATTER_POINTS])
    display = Display(ranking.answers.question)
    points = list(
        zip(metric.values[drawn].tolist(), map(display.plotted, human.values[drawn].tolist()), strict=True)
    )
    sampled = f", {len(drawn):,} of {len(scored):,} outputs" if len(drawn) < len(scored) else ""
    name, title = f"scatter-{ranking.task}-{human.name}", f"{metric.name} against {ranking.title}{sampled}"
    return Points(
        name, title, metric_heading(metric), display.axis(f"{human.name} (people)"), {"outputs": points}
    )


def _heat_map(analysis: Analysis, task: str, ranked: Sequence[Ranking]) -> HeatMap:
    metrics = analysis.metrics(task)
    values = [[each.rows[metric.name, "pooled"]["value"] for each in ranked] for metric in metrics]
    title = f"Pooled {COEFFICIENT_NAMES[analysis.options.statistic]} with people{analysis.task_suffix(task)}"
    questions = [each.answers.name for each in ranked]
    merits = [[each.merit(metric, "pooled") for each in ranked] for metric in metrics]
    names = list(map(metric_heading, metrics))
    return HeatMap(f"correlation-map-{task}", title, names, questions, values, "correlation", merits=merits)


def section(analysis: Analysis) -> SectionContent:
    ranked = analysis.once(rankings)
    ceiling = analysis.once(ceiling_rows) if ranked or not analysis.is_brief else []
    content = SectionContent({"correlations": analysis.once(correlation_rows), "ceiling": ceiling})
    limit = MAX_BRIEF_METRICS if analysis.is_brief and not analysis.options.metrics else None
    if analysis.pairs:
        content.lists["metric_picks"] = [result for each in analysis.once(all_picks) for result in each.rows]
        content.blocks += [each.table(limit) for each in analysis.once(all_picks)]
    for task in analysis.tasks:
        own = [ranking for ranking in ranked if ranking.task == task]
        usable = [ranking for ranking in own if ranking.defined]
        tables = [questions_table(usable, limit)] if len(usable) > 1 else []
        if len(usable) == 1 or limit is None:
            tables += [levels_table("correlations", ranking, limit) for ranking in usable]
        content.blocks += [*(replace(first, paper_role="correlations") for first in tables[:1]), *tables[1:]]
        for ranking in own:
            if not ranking.defined:
                why = ranking.rows[ranking.metrics[0].name, "pooled"]["reason"]
                content.add_paragraph(f"No correlation with people on {ranking.title}: {why}.")
        if usable:
            scatters = max(MAX_SCATTERS // len(analysis.tasks), 1)
            content.blocks += [_heat_map(analysis, task, usable), *map(_scatter, usable[:scatters])]
    usable = [ranking for ranking in ranked if ranking.defined]
    if limit and usable and (len(usable) > 1 or len(usable[0].metrics) > 1):
        content.add_paragraph(
            "Every metric at each level, and tests between them: --sections metrics,comparisons"
        )
    blocks, content.blocks = content.blocks, []
    add_answer(content, analysis, ranked, next((each.name for each in blocks if isinstance(each, Table)), ""))
    content.blocks += blocks
    return content
