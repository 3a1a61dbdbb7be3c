"""The table of sections, and the report that they make together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.progress import Progress, no_progress
from sciread.reports.document import Block, Paragraph, Report, ReportRow, ReportSection
from sciread.reports.options import ALL_SECTIONS
from sciread.reports.study.baseline import section as baseline
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.names import names_in_words, report_title
from sciread.reports.study.hallucinations import references
from sciread.reports.study.hallucinations import section as hallucinations
from sciread.reports.study.metrics import blind, comparisons, dimensions, judge, outliers
from sciread.reports.study.metrics import section as metrics
from sciread.reports.study.people import annotators, comments, disagreements
from sciread.reports.study.people import label_shares as labels
from sciread.reports.study.people import section as agreement
from sciread.reports.study.preferences import section as preferences
from sciread.reports.study.systems import differences, omissions
from sciread.reports.study.systems import section as systems
from sciread.reports.study.writeup import datasheet, methods, overview


class SectionSpec(NamedTuple):
    """A section's title, the function that builds it, and when it is built."""

    title: str
    build: Callable[[Analysis], SectionContent]
    in_brief_report: bool = False
    """Whether the short report has it."""
    by_group: bool = True
    """Whether `--by` builds it once for each group. Otherwise it gets the whole study."""


SECTIONS = {
    "baseline": SectionSpec("Better than the baseline, and where?", baseline.section, in_brief_report=True),
    "preferences": SectionSpec("Which system is preferred?", preferences.section, in_brief_report=True),
    "agreement": SectionSpec("Do annotators agree?", agreement.section, in_brief_report=True),
    "labels": SectionSpec("What did they answer?", labels.section, in_brief_report=True),
    "hallucinations": SectionSpec(
        "What does the source not support?", hallucinations.section, in_brief_report=True
    ),
    "references": SectionSpec("Do the references exist?", references.section, in_brief_report=True),
    "omissions": SectionSpec("What do the outputs leave out?", omissions.section, in_brief_report=True),
    "systems": SectionSpec("Which system is better?", systems.section, in_brief_report=True, by_group=False),
    "metrics": SectionSpec("Which metric can be trusted?", metrics.section, in_brief_report=True),
    "annotators": SectionSpec("Where does the disagreement come from?", annotators.section),
    "disagreements": SectionSpec("Which units divide the annotators most?", disagreements.section),
    "comments": SectionSpec("What did the annotators say?", comments.section),
    "differences": SectionSpec(
        "Which differences between systems are real?", differences.section, by_group=False
    ),
    "comparisons": SectionSpec("Is one metric better than another?", comparisons.section),
    "outliers": SectionSpec("Where do metrics go most wrong?", outliers.section),
    "dimensions": SectionSpec("Do people, judge and formulas agree?", dimensions.section),
    "blind": SectionSpec("Do the results hold on blind labels?", blind.section),
    "judge": SectionSpec("Can an LLM judge stand in?", judge.section),
    "methods": SectionSpec("Methods", methods.section, in_brief_report=True, by_group=False),
    "datasheet": SectionSpec("Facts for a Human Evaluation Datasheet", datasheet.section, by_group=False),
}
FINDINGS = "findings"
_ALIASES = {"correlations": "metrics"}


def chosen_sections(names: Sequence[str]) -> list[str]:
    """The sections to build, in the report's order. Refuses an unknown name."""
    wanted = {_ALIASES.get(name.casefold(), name.casefold()) for name in names}
    if unknown := sorted(wanted - {*SECTIONS, *ALL_SECTIONS, FINDINGS}):
        known = ", ".join([FINDINGS, *sorted(SECTIONS), *ALL_SECTIONS])
        raise SciReadError(f"--sections {unknown[0]}: there is no such section. Choose from {known}.")
    if wanted & set(ALL_SECTIONS):
        return list(SECTIONS)
    if wanted <= {FINDINGS}:
        return [name for name, spec in SECTIONS.items() if spec.in_brief_report]
    return [name for name in SECTIONS if name in wanted]


def _paragraph_of_group(paragraph: Paragraph, group: str) -> Paragraph:
    table = paragraph.table and f"{paragraph.table}-{group}"
    return replace(paragraph, text=f"{group}: {paragraph.text}", table=table)


def _label_with_group(block: Block, group: str) -> Block:
    if isinstance(block, Paragraph):
        return _paragraph_of_group(block, group)
    return replace(block, name=f"{block.name}-{group}", title=f"{block.title}, {group}")


def _build_section(spec: SectionSpec, analysis: Analysis) -> SectionContent:
    """Builds a section, once for each group of `--by` if it goes by group."""
    if not analysis.groups:
        return spec.build(analysis)
    if not spec.by_group:
        content = spec.build(analysis)
        content.lists = {
            name: [{"group": None, **each} for each in rows] for name, rows in content.lists.items()
        }
        return content
    combined = SectionContent()
    for name, group in analysis.groups:
        content, group_title = spec.build(group), f"{analysis.options.by} {name}"
        for key, rows in content.lists.items():
            combined.lists.setdefault(key, []).extend({"group": name, **each} for each in rows)
        combined.blocks += [_label_with_group(block, group_title) for block in content.blocks]
        combined.findings += [_paragraph_of_group(each, group_title) for each in content.findings]
    return combined


def _with_unique_names(blocks: Sequence[Block], taken: set[str]) -> list[Block]:
    """Renames blocks whose names are `taken`, and adds theirs. Names hold users' words, so may collide."""
    result = []
    for block in blocks:
        if not isinstance(block, Paragraph):
            while block.name in taken:
                block = replace(block, name=f"{block.name}-2")
            taken.add(block.name)
        result.append(block)
    return result


def _place_among_findings(paragraph: Paragraph) -> tuple[int, int]:
    """The answers come first, then the warnings, shortest first, and then all else."""
    if paragraph.tone == "warning":
        return 1, len(paragraph.text)
    return 0 if paragraph.lead else 2, 0


def assemble_report(analysis: Analysis, progress: Progress = no_progress) -> Report:
    """Builds the chosen sections and puts their findings first."""
    names = baseline.with_section(chosen_sections(analysis.options.sections), analysis)
    lists: dict[str, list[ReportRow]] = {}
    taken: set[str] = set()
    sections, findings = [], overview.opening_paragraphs(analysis)
    for done, name in enumerate(names):
        progress(done, len(names))
        content = _build_section(SECTIONS[name], analysis)
        lists |= content.lists
        findings += content.findings
        if content.blocks:
            sections.append(
                ReportSection(name, SECTIONS[name].title, _with_unique_names(content.blocks, taken))
            )
    findings.sort(key=_place_among_findings)
    if {name.casefold() for name in analysis.options.sections} == {FINDINGS}:
        sections = []
    return Report(
        report_title(analysis),
        lists,
        [ReportSection(FINDINGS, "Findings", findings), *sections],
        analysis.data.notices,
        names_in_words(analysis),
    )
