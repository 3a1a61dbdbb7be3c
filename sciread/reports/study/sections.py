"""The table of sections, and the report that they make together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.progress import Progress, no_progress
from sciread.reports.document import Block, Paragraph, Report, ReportRow, ReportSection
from sciread.reports.options import ALL_SECTIONS
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.hallucinations import section as hallucinations
from sciread.reports.study.metrics import blind, comparisons, dimensions, judge, outliers
from sciread.reports.study.metrics import section as metrics
from sciread.reports.study.people import agreement, annotators, remarks
from sciread.reports.study.people import label_shares as labels
from sciread.reports.study.systems import differences
from sciread.reports.study.systems import section as systems
from sciread.reports.study.writeup import datasheet, methods, overview


class Topic(NamedTuple):
    title: str
    build: Callable[[Analysis], SectionContent]
    brief: bool = False
    """Whether the short report has it."""
    by_group: bool = True
    """Whether `--by` builds it once for each group. Otherwise it gets the whole study."""


SECTIONS = {
    "agreement": Topic("Do annotators agree?", agreement.section, brief=True),
    "labels": Topic("What did they answer?", labels.section, brief=True),
    "hallucinations": Topic("What did the systems make up?", hallucinations.section, brief=True),
    "systems": Topic("Which system is better?", systems.section, brief=True, by_group=False),
    "metrics": Topic("Which metric can be trusted?", metrics.section, brief=True),
    "annotators": Topic("Where does the disagreement come from?", annotators.section),
    "disagreements": Topic("Which units divide the annotators most?", remarks.disagreements),
    "comments": Topic("What did the annotators say?", remarks.comments),
    "differences": Topic("Which differences between systems are real?", differences.section, by_group=False),
    "comparisons": Topic("Is one metric better than another?", comparisons.section),
    "outliers": Topic("Where do metrics go most wrong?", outliers.section),
    "dimensions": Topic("Do people, judge and formulas agree?", dimensions.section),
    "blind": Topic("Do the results hold on blind labels?", blind.section),
    "judge": Topic("Can an LLM judge stand in?", judge.section),
    "methods": Topic("Methods", methods.section, brief=True, by_group=False),
    "datasheet": Topic("Facts for a Human Evaluation Datasheet", datasheet.section, by_group=False),
}
FINDINGS = "findings"
_ALIASES = {"correlations": "metrics"}


def chosen_sections(names: Sequence[str]) -> list[str]:
    """The sections to build, in the report's order. Refuses a name that is none."""
    wanted = {_ALIASES.get(name.casefold(), name.casefold()) for name in names}
    if unknown := sorted(wanted - {*SECTIONS, *ALL_SECTIONS, FINDINGS}):
        known = ", ".join([FINDINGS, *SECTIONS, *ALL_SECTIONS])
        raise SciReadError(f"--sections {unknown[0]}: there is no such section. Choose from {known}.")
    if wanted & set(ALL_SECTIONS):
        return list(SECTIONS)
    if wanted <= {FINDINGS}:
        return [name for name, topic in SECTIONS.items() if topic.brief]
    return [name for name in SECTIONS if name in wanted]


def _of_group(block: Block, group: str) -> Block:
    if isinstance(block, Paragraph):
        return replace(block, text=f"{group}: {block.text}")
    return replace(block, name=f"{block.name}-{group}", title=f"{block.title}, {group}")


def _build(topic: Topic, analysis: Analysis) -> SectionContent:
    if not analysis.groups:
        return topic.build(analysis)
    if not topic.by_group:
        part = topic.build(analysis)
        part.lists = {name: [{"group": None, **each} for each in rows] for name, rows in part.lists.items()}
        return part
    whole = SectionContent()
    for name, group in analysis.groups:
        part, words = topic.build(group), f"{analysis.options.by} {name}"
        for key, rows in part.lists.items():
            whole.lists.setdefault(key, []).extend({"group": name, **each} for each in rows)
        whole.blocks += [_of_group(block, words) for block in part.blocks]
        whole.findings += [replace(each, text=f"{words}: {each.text}") for each in part.findings]
    return whole


def _named_once(blocks: Sequence[Block], taken: set[str]) -> list[Block]:
    """Users' names are part of tables' names, and may collide."""
    result = []
    for block in blocks:
        if not isinstance(block, Paragraph):
            while block.name in taken:
                block = replace(block, name=f"{block.name}-2")
            taken.add(block.name)
        result.append(block)
    return result


def assemble(analysis: Analysis, progress: Progress = no_progress) -> Report:
    names = chosen_sections(analysis.options.sections)
    lists: dict[str, list[ReportRow]] = {}
    taken: set[str] = set()
    sections, findings = [], overview.opening(analysis)
    for done, name in enumerate(names):
        progress(done, len(names))
        part = _build(SECTIONS[name], analysis)
        lists |= part.lists
        findings += part.findings
        if part.blocks:
            sections.append(ReportSection(name, SECTIONS[name].title, _named_once(part.blocks, taken)))
    findings.sort(key=lambda paragraph: paragraph.tone == "warning")
    if {name.casefold() for name in analysis.options.sections} == {FINDINGS}:
        sections = []
    return Report(
        analysis.data.title,
        lists,
        [ReportSection(FINDINGS, "Findings", findings), *sections],
        analysis.data.notices,
    )
