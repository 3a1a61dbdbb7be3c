"""Agreement and correlations again, on the labels that were given with scores and flags hidden."""

from sciread.reports.rows import format_number
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.metrics.correlation_rows import ceiling_rows, correlation_rows
from sciread.reports.study.metrics.ranking import levels_table, rankings
from sciread.reports.study.people.agreement import agreement_table, all_agreement_rows
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count


def section(analysis: Analysis) -> SectionContent:
    blind = analysis.blind
    lists = {
        "agreement_blind": all_agreement_rows,
        "correlations_blind": correlation_rows,
        "ceiling_blind": ceiling_rows,
    }
    content = SectionContent({name: blind.once(compute) for name, compute in lists.items()})
    blind_count, total = len(blind.once(Record).labels), len(analysis.once(Record).labels)
    if not total:
        return content
    if not blind_count:
        content.add_paragraph(
            "No label is known to have been given with scores hidden. For a blind study: sciread assign --blind"
        )
        return content
    if blind is analysis:
        content.add_paragraph(
            "Every label was given with scores and flags hidden, so all results are on blind labels."
        )
        return content
    share = format_number(blind_count / total, "percent", 0)
    content.add_paragraph(f"{count(blind_count, 'label')} of {total:,} ({share}) were given blind.")
    if any(answers.has_overlap for answers in blind.answers):
        title = "Agreement among annotators, blind labels only"
        content.blocks.append(
            agreement_table("agreement-blind", title, blind.parts, content.lists["agreement_blind"])
        )
    content.blocks += [
        levels_table("correlations-blind", ranking, suffix=", blind labels only")
        for ranking in blind.once(rankings)
        if ranking.defined
    ]
    return content
