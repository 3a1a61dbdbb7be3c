"""Agreement and correlations again, on the labels that were given with scores and flags hidden."""

from sciread.reports.rows import figure
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.metrics.correlation_rows import ceiling_rows, correlation_rows
from sciread.reports.study.metrics.ranking import levels_table, rankings
from sciread.reports.study.people.agreement import agreement_table, all_rows
from sciread.reports.study.writeup.overview import people_labels
from sciread.text.display import count


def section(analysis: Analysis) -> SectionContent:
    blind = analysis.blind
    lists = {
        "agreement_blind": all_rows,
        "correlations_blind": correlation_rows,
        "ceiling_blind": ceiling_rows,
    }
    part = SectionContent({name: blind.once(compute) for name, compute in lists.items()})
    hidden, given = len(people_labels(blind)), len(people_labels(analysis))
    if not given:
        return part
    if not hidden:
        part.say(
            "No label is known to have been given with scores hidden. For a blind study: sciread assign --blind"
        )
        return part
    if blind is analysis:
        part.say("Every label was given with scores and flags hidden, so all results are on blind labels.")
        return part
    part.say(
        f"{count(hidden, 'label')} of {given:,} ({figure(hidden / given, 'percent', 0)}) were given blind."
    )
    if any(answers.ratings.shared.any() for answers in blind.answers):
        title = "Agreement among annotators, blind labels only"
        part.blocks.append(
            agreement_table("agreement-blind", title, blind.answers, part.lists["agreement_blind"])
        )
    part.blocks += [
        levels_table("correlations-blind", ranking, suffix=", blind labels only")
        for ranking in blind.once(rankings)
        if ranking.defined
    ]
    return part
