"""Which metric can be trusted? The rankings as findings, tables and plots."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.reports.document import HeatMap, Points
from sciread.reports.rows import figure, listing, phrase, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, FEW_PAPERS, MOST_FINDINGS, heading
from sciread.reports.study.metrics.correlation_rows import FEW_POINTS, ceiling_rows, correlation_rows
from sciread.reports.study.metrics.ranking import Ranking, levels_table, questions_table, rankings

BRIEF_METRICS, MOST_SCATTERS, MOST_POINTS = 10, 4, 2000


def _finding(ranking: Ranking) -> str:
    best, name = ranking.defined[0], COEFFICIENT_NAMES[ranking.analysis.options.statistic]
    stated = f"pooled {name} {phrase(ranking.found[best.name, 'pooled'], 'coefficient')}."
    if (people := ranking.ceiling["pooled"]["value"]) is not None:
        stated += f" Annotators reach {figure(people, 'coefficient')} with each other."
    if ranking.thin:
        return f"On {ranking.title}, the metric closest to people so far is {best.name}: {stated}"
    if ranking.clear_sign(best) < 1:
        return f"On {ranking.title}, no metric clearly follows people: the closest is {best.name}, {stated}"
    how = " most closely" * (len(ranking.defined) > 1) + ", lower being better" * (ranking.sign(best) < 0)
    return f"On {ranking.title}, {best.name} follows people{how}: {stated}"


def _merged(found: Sequence[Ranking]) -> Iterator[str]:
    """Rankings that are thin get only their warning."""
    won: dict[str, list[str]] = {}
    unclear = []
    for ranking in (each for each in found if not each.thin):
        best = ranking.defined[0]
        value = figure(ranking.found[best.name, "pooled"]["value"], "coefficient")
        if ranking.clear_sign(best) < 1:
            unclear.append(ranking.title)
        else:
            won.setdefault(best.name, []).append(f"{value} on {ranking.title}")
    name = COEFFICIENT_NAMES[found[0].analysis.options.statistic]
    for metric, said in won.items():
        yield f"{metric} follows people most closely, with a pooled {name} of {listing(said)}."
    if unclear:
        yield f"On {listing(unclear)}, no metric clearly follows people."


def _scatter(ranking: Ranking) -> Points:
    metric, human = ranking.defined[0], ranking.human
    has = np.flatnonzero(~np.isnan(metric.values) & ~np.isnan(human.values))
    drawn = np.sort(ranking.analysis.resampling.generator(5).permutation(has)[:MOST_POINTS])
    points = list(zip(metric.values[drawn].tolist(), human.values[drawn].tolist(), strict=True))
    sampled = f", {len(drawn):,} of {len(has):,} outputs" if len(drawn) < len(has) else ""
    name, title = f"scatter-{ranking.task}-{human.name}", f"{metric.name} against {ranking.title}{sampled}"
    return Points(name, title, heading(metric), f"{human.name} (people)", {"outputs": points})


def _heat_map(analysis: Analysis, task: str, found: Sequence[Ranking]) -> HeatMap:
    metrics = analysis.metrics(task)
    values = [[each.found[metric.name, "pooled"]["value"] for each in found] for metric in metrics]
    title = f"Pooled {COEFFICIENT_NAMES[analysis.options.statistic]} with people{analysis.within(task)}"
    questions = [each.answers.name for each in found]
    return HeatMap(
        f"correlation-map-{task}", title, list(map(heading, metrics)), questions, values, "correlation"
    )


def _add_warnings(part: SectionContent, found: Sequence[Ranking]) -> None:
    if thin := [each.title for each in found if each.defined and each.thin]:
        part.warn(
            f"Correlations on {listing(thin, 4)} rest on fewer than {FEW_POINTS['pooled'][0]} outputs or"
            f" {FEW_PAPERS} papers: too few to rank metrics by."
        )
    between = [row for each in found for row in select(each.found.values(), level="system")]
    if sizes := [row["n"] for row in between if "warning" in row]:
        part.warn(
            f"With only {max(sizes)} systems, a system-level correlation means little: one swap of ranks moves"
            " it far."
        )
    signs: dict[str, set[int]] = {}
    for ranking in found:
        for metric in (each for each in ranking.defined if each.direction == "unknown"):
            signs.setdefault(metric.name, set()).add(ranking.clear_sign(metric))
    if opposed := [name for name, own in signs.items() if own - {0} == {-1}]:
        part.warn(
            f"People prefer the outputs with lower {listing(opposed)}, for which higher was taken as better."
            f" If lower is, give --lower {opposed[0]}."
        )


def section(analysis: Analysis) -> SectionContent:
    found = analysis.once(rankings)
    ceiling = analysis.once(ceiling_rows) if found or not analysis.brief else []
    part = SectionContent({"correlations": analysis.once(correlation_rows), "ceiling": ceiling})
    most = BRIEF_METRICS if analysis.brief and not analysis.options.metrics else None
    for task in analysis.tasks:
        own = [ranking for ranking in found if ranking.task == task]
        usable = [ranking for ranking in own if ranking.defined]
        if len(usable) > 1:
            part.blocks.append(questions_table(usable, most))
        if len(usable) == 1 or most is None:
            part.blocks += [levels_table("correlations", ranking, most) for ranking in usable]
        for ranking in own:
            if not ranking.defined:
                why = ranking.found[ranking.metrics[0].name, "pooled"]["reason"]
                part.say(f"No correlation with people on {ranking.title}: {why}.")
        if usable:
            scatters = max(MOST_SCATTERS // len(analysis.tasks), 1)
            part.blocks += [_heat_map(analysis, task, usable), *map(_scatter, usable[:scatters])]
    usable = [ranking for ranking in found if ranking.defined]
    for text in map(_finding, usable) if len(usable) <= MOST_FINDINGS else _merged(usable):
        part.find(text)
    if most and usable and (len(usable) > 1 or len(usable[0].metrics) > 1):
        part.say("Every metric at each level, and tests between them: --sections metrics,comparisons")
    _add_warnings(part, found)
    return part
