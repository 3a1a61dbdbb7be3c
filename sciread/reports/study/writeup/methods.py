"""A methods paragraph, written from the study's own facts."""

from sciread.reports.rows import join_sentences, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.writeup.facts import Facts
from sciread.stats.estimate import undefined

NOT_A_FIGURE = undefined("text, not a figure")


def section(analysis: Analysis) -> SectionContent:
    facts = analysis.once(Facts)
    text = join_sentences(
        facts.design(),
        facts.questions(),
        facts.entries(),
        facts.unjudged(),
        facts.sampling(),
        facts.checks(),
        facts.sources(),
        facts.overlap(),
        facts.interface(),
        facts.blinding(),
        facts.time(),
        facts.review(),
        facts.exclusions(),
        facts.aggregation(),
        facts.agreement(),
        facts.statistics(),
        facts.metrics(),
    )
    options = analysis.options
    settings = {"consensus": options.consensus, "resamples": options.resamples, "seed": options.seed}
    content = SectionContent({"methods": [row(NOT_A_FIGURE, text=text, **settings)]})
    content.add_paragraph(text)
    return content
