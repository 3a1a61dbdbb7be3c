"""Sentences on the sources that people were shown, and the caution where those were thin."""

from collections import Counter

import numpy as np

from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import Labels
from sciread.reports.study.writeup.record import Record, by_labels
from sciread.stats.estimate import Ints
from sciread.text.display import count
from sciread.text.sources import THIN_SOURCES, has_related_papers, is_whole_paper

_RISK = "a claim that the full paper supports may count as unsupported"


def sources(record: Record) -> str:
    """The source that was on the screen, label by label."""
    sizes = record.tally(record.judged, lambda shown: shown.shown)
    if set(sizes) == {""}:
        return "What source was shown with the outputs was not recorded."
    return f"The source shown was {by_labels(sizes)}." if sizes else ""


def paper_at_hand(record: Record) -> str:
    """That the whole paper could be read beside a source that lacks it."""
    size = len(record.where_shown(record.judged, lambda shown: shown.paper_at_hand))
    when = "" if size == len(record.judged) else f", for {size:,} of {count(len(record.judged), 'label')}"
    return f"The whole paper could also be read, marked as not given to the system{when}." if size else ""


def _with_whole_paper(record: Record, labels: Labels) -> int:
    """How many of some labels were given against the full text less the reference."""
    return len(record.where_shown(labels, lambda shown: is_whole_paper(shown.shown)))


def whole_paper(record: Record) -> str:
    """What was withheld where the source was the whole paper, and what those who overrule annotators were shown."""
    if not _with_whole_paper(record, record.human):
        return ""
    sentences = []
    shown_to_annotators = record.tally(record.judged, lambda shown: shown.shown)
    for name, labels in (("review", record.reviews), ("adjudication", record.adjudications)):
        sizes = record.tally(labels, lambda shown: shown.shown)
        if len(record.labels) and sizes and len({*sizes, *shown_to_annotators}) > 1:
            sentences.append(f"In {name} the source was {by_labels(sizes)}.")
    descriptions = record.tally(record.human, lambda shown: shown.shown)
    is_introduction = all(each.endswith("introduction") for each in descriptions if is_whole_paper(each))
    withheld = "The paper's own introduction" if is_introduction else "The reference"
    return join_sentences(
        *sentences,
        f"{withheld} was withheld from that full text wherever it was found in it, and the rest may hold more than"
        " the systems were given.",
    )


def _mixed_caution(record: Record, labels: Labels) -> list[str]:
    """The warning where some of people's labels were given against the whole paper, and some were not."""
    whole = _with_whole_paper(record, labels)
    others = len(record.where_shown(labels, lambda shown: shown.shown)) - whole
    if not (whole and others):
        return []
    return [
        f"The source was the whole paper, less the reference, for {count(whole, 'label')} and another for"
        f" {others:,}. The figures pool them, though a claim may be supported by one source and not by the other."
    ]


def _titles_only(record: Record, labels: Labels) -> str:
    """How many of the related papers lacked an abstract when some label was given. Empty if none did."""
    labels = record.where_shown(labels, lambda shown: shown.related_papers)
    presentations = record.provenance.presentations
    pairs = np.unique(record.data.outputs.paper[labels.output] * len(presentations) + labels.presentation)
    by_paper: dict[int, set[tuple[int, int]]] = {}
    for paper, index in zip(*np.divmod(pairs, len(presentations)), strict=True):
        works, abstracts = (
            presentations[index].related_papers or 0,
            presentations[index].related_abstracts or 0,
        )
        by_paper.setdefault(paper, set()).add((works - abstracts, works))
    bare, total = (sum(max(states)[n] for states in by_paper.values()) for n in (0, 1))
    when = " for some of the labels" if any(len(states) > 1 for states in by_paper.values()) else ""
    return f"Of the {count(total, 'related paper')} shown, {bare:,} had only a title{when}" if bare else ""


def related(record: Record) -> str:
    """How much of the related papers there was to see."""
    labels = record.judged
    bare = _titles_only(record, labels)
    unknown = len(
        record.where_shown(
            labels, lambda shown: has_related_papers(shown.shown) and shown.related_papers is None
        )
    )
    return join_sentences(
        f"{bare}." if bare else "",
        f"For {count(unknown, 'label')} it was not recorded whether the related papers had more than a title."
        if unknown
        else "",
    )


def _held(record: Record, outputs: Ints) -> Counter[str]:
    return Counter(record.data.outputs.source[outputs].tolist())


def held_sources(record: Record) -> str:
    """What the study now holds for the outputs of which it is not known what was shown."""
    unknown = record.where_shown(record.judged, lambda shown: not shown.shown)
    held = _held(record, np.unique(unknown.output)).most_common()
    phrases = [f"{name} ({count(size, 'output')})" for name, size in held]
    return f"Where it was not recorded, the study now holds: {join_words(phrases)}." if held else ""


def _may_be_of_support(question: Question) -> bool:
    """Whether a question could ask what the source bears out: it is on claims, or is a rating of outputs."""
    is_rating = question.unit is UnitKind.OUTPUT and not question.multiple
    return (question.unit is UnitKind.CLAIM or is_rating) and not question.text


def source_cautions(analysis: Analysis) -> list[str]:
    """The report's warnings about sources that differ, or that lack the paper's text or related papers' abstracts."""
    record = analysis.once(Record)
    if not any(map(_may_be_of_support, analysis.questions)):
        return []
    is_concerned = np.array(list(map(_may_be_of_support, record.data.protocol.questions)))
    labels = record.human.take(is_concerned[record.human.question])
    cautions = _mixed_caution(record, labels)
    if not len(labels):
        held, which = (
            _held(record, np.arange(len(record.data.outputs))),
            count(len(record.data.outputs), "output"),
        )
        return [
            f"For {held[name]:,} of {which} the source is {name}: {_RISK}."
            for name in THIN_SOURCES
            if held[name]
        ]
    which = count(len(np.unique(labels.output)), "labelled output")
    held = _held(record, np.unique(record.where_shown(labels, lambda shown: not shown.shown).output))
    descriptions = np.array([shown.shown for shown in record.provenance.presentations], object)
    for name in THIN_SOURCES:
        if size := len(np.unique(labels.output[(descriptions == name)[labels.presentation]])):
            cautions.append(f"For {size:,} of {which} the source shown was {name}: {_RISK}.")
        if held[name]:
            cautions.append(
                f"For {held[name]:,} of {which} the study holds {name}, and what annotators saw was not recorded."
                f" If they saw no more, {_RISK}."
            )
    if bare := _titles_only(record, labels):
        cautions.append(f"{bare}: a true claim about one of those may count as unsupported.")
    return cautions
