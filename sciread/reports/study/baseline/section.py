"""Is each system better than the baseline, and on which papers? The section that `--baseline` adds."""

from collections.abc import Sequence

from sciread.reports.document import Table
from sciread.reports.rows import join_words
from sciread.reports.study.baseline.answer import add_answer
from sciread.reports.study.baseline.matches import Match, leading, matches
from sciread.reports.study.baseline.tables import Panel, panels, papers_table, tally_table
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.systems.differences import MAX_METRICS, MAX_ROWS
from sciread.reports.study.systems.section import MAX_BRIEF_SYSTEMS

NAME = "baseline"
_WITH_VERDICTS = {"preferences", "systems", "differences"}
BRIEF_PAPER_ROWS, PAPER_ROWS = 16, 80
"""About how many rows a table of papers has, within the next limits."""
MAX_BRIEF_PAPERS, MAX_PAPERS = 3, 10
"""How many gains of one system on one measure are listed, and how many losses."""


def with_section(names: list[str], analysis: Analysis) -> list[str]:
    """The sections to build. With a baseline, those that compare systems leave their verdicts to this one."""
    is_needed = analysis.options.baseline and NAME not in names and not _WITH_VERDICTS.isdisjoint(names)
    return [NAME, *names] if is_needed else names


def _shown(analysis: Analysis, found: Sequence[Match]) -> list[Match]:
    """All of one task's matches, but in the short report only the first few metrics that have a direction."""
    if not analysis.is_brief or analysis.options.metrics:
        return list(found)
    metrics = list(dict.fromkeys(each.measure for each in found if each.kind == "metric" and each.sign))
    return [each for each in found if each.kind != "metric" or each.measure in metrics[:MAX_METRICS]]


def _add_tables(content: SectionContent, analysis: Analysis, found: Sequence[Match]) -> None:
    """Adds one task's tables. The short report lists papers once, for measures that its answer rests on."""
    limit = MAX_BRIEF_SYSTEMS if analysis.is_brief and not analysis.options.systems else MAX_ROWS
    rows, most = (BRIEF_PAPER_ROWS, MAX_BRIEF_PAPERS) if analysis.is_brief else (PAPER_ROWS, MAX_PAPERS)
    leads = leading(found)
    for number, panel in enumerate(panels(found)):
        content.blocks.append(tally_table(panel, limit))
        listed = panel.matches[:limit]
        if analysis.is_brief:
            listed = [each for each in listed if each in leads and not number][: rows // 2]
        if listed:
            each_way = min(max(rows // 2 // len(listed), 1), most)
            content.blocks += filter(None, [papers_table(Panel(listed, panel.by_system), each_way)])


def section(analysis: Analysis) -> SectionContent:
    content = SectionContent()
    if not analysis.options.baseline:
        if NAME in analysis.options.sections:
            content.add_paragraph("To set every system against one, name it: --baseline SYSTEM")
        return content
    found = analysis.once(matches)
    content.lists["differences"] = [each.result for each in found if each.kind != "pair"]
    if analysis.pairs:
        content.lists["head_to_head"] = [each.result for each in found if each.kind == "pair"]
    if analysis.options.paper_rows:
        content.lists["baseline_papers"] = [result for each in found for result in each.paper_rows()]
    shown = {task: _shown(analysis, [each for each in found if each.task == task]) for task in analysis.tasks}
    for own in shown.values():
        _add_tables(content, analysis, own)
    add_answer(
        content,
        analysis,
        leading(found),
        next((each.name for each in content.blocks if isinstance(each, Table)), ""),
    )
    unordered = [each.name for each in analysis.on_single_outputs if not each.question.ordered]
    if unordered:
        content.add_paragraph(
            f"No answer is better than another on {join_words(unordered)}, so nobody wins there."
        )
    if analysis.is_brief and found:
        content.add_paragraph(
            "Every measure, and more papers: --sections baseline. CSV and JSON have every paper."
        )
    return content
