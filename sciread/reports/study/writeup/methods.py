"""A methods paragraph, written from the study's own facts."""

from collections.abc import Callable

from sciread.reports.rows import join_sentences, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.writeup import (
    baseline,
    conditions,
    facts,
    material,
    pairs,
    questions,
    rounds,
    sources,
    workload,
)
from sciread.reports.study.writeup.record import Record
from sciread.stats.estimate import undefined

NOT_A_FIGURE = undefined("text, not a figure")
Statement = Callable[[Record], str]
"""A function that gives a sentence or two, or nothing where there is nothing to say."""
STATEMENTS: tuple[Statement, ...] = (
    material.scope,
    material.design,
    material.numbered_annotators,
    rounds.rounds,
    questions.questions,
    questions.guidelines,
    pairs.sides,
    pairs.votes,
    material.key_points,
    workload.free_text,
    material.entries,
    material.unjudged,
    material.sampling,
    pairs.assignment,
    conditions.checks,
    sources.sources,
    sources.paper_at_hand,
    sources.whole_paper,
    sources.related,
    workload.overlap,
    conditions.interface,
    conditions.aids,
    rounds.repeats,
    conditions.others_seen,
    conditions.blinding,
    conditions.time,
    workload.review,
    workload.adjudication,
    material.models,
    material.exclusions,
    facts.aggregation,
    facts.agreement,
    rounds.agreement_rounds,
    pairs.ranking,
    facts.tests,
    baseline.baseline,
    pairs.picks,
    facts.correlations,
    facts.intervals,
    facts.metrics,
)
"""The paragraph, in order."""


def section(analysis: Analysis) -> SectionContent:
    record = analysis.once(Record)
    text = join_sentences(*(statement(record) for statement in STATEMENTS))
    options = analysis.options
    settings = {"consensus": options.consensus, "resamples": options.resamples, "seed": options.seed}
    content = SectionContent({"methods": [row(NOT_A_FIGURE, text=text, **settings)]})
    content.add_paragraph(text)
    return content
