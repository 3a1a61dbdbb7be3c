"""Do annotators agree? The answer, the tables and the confusion matrices."""

from dataclasses import replace

from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.people.agreement import (
    MAX_BRIEF_PAIRS,
    agreement_table,
    all_agreement_rows,
    kappa_name,
    pair_count,
    pair_table,
)
from sciread.reports.study.people.answer import add_answer
from sciread.reports.study.people.by_round import add_by_round
from sciread.reports.study.people.confusion import add_confusion


def section(analysis: Analysis) -> SectionContent:
    rows = analysis.once(all_agreement_rows)
    content = SectionContent({"agreement": rows, "confusion": []})
    add_answer(content, analysis, rows)
    if not any(answers.has_overlap for answers in analysis.answers):
        add_by_round(content, analysis)
        return content
    table = agreement_table("agreement", "Agreement among annotators", analysis.parts, rows)
    content.blocks.append(replace(table, paper_role="agreement"))
    add_by_round(content, analysis)
    more_than_two = any(kappa_name(answers) == "fleiss_kappa" for answers in analysis.answers)
    if more_than_two and (pairs := pair_table(analysis, rows)):
        content.blocks.append(pairs)
    compared = [
        each for each in analysis.on_single_outputs if each.has_overlap and not each.question.multiple
    ]
    for answers in compared[:1] if analysis.is_brief else compared:
        add_confusion(content, analysis, answers)
    if analysis.is_brief and (len(compared) > 1 or pair_count(analysis) > MAX_BRIEF_PAIRS):
        matrices = ", and every confusion matrix" * bool(compared)
        content.add_paragraph(f"Each pair of annotators{matrices}: --sections agreement")
    return content
