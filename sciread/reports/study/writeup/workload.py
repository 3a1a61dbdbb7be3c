"""Sentences on who did how much: annotators, their overlap and comments, reviews and adjudications."""

import numpy as np

from sciread.reports.rows import format_number, format_range, join_sentences
from sciread.reports.study.people.comments import commented, text_answers
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count


def annotators(record: Record) -> str:
    sizes = np.bincount(record.labels.annotator)[record.people]
    if not len(sizes):
        return "None."
    noun = "label" if sizes.max() == 1 else "labels"
    return f"{count(len(sizes), 'annotator')}, with {format_range(sizes)} {noun}{' each' * (len(sizes) > 1)}."


def overlap(record: Record) -> str:
    """How many annotators labelled each unit that has a label."""
    people = len(record.data.annotators)
    raters = (np.unique(answers.rater_ids(answers.given)) for answers in record.questions)
    sizes = [np.unique(each // people, return_counts=True)[1] for each in raters]
    per_unit = np.concatenate([np.zeros(0, int), *sizes])
    if not len(per_unit):
        return ""
    if per_unit.min() == per_unit.max():
        return f"Each unit that was judged was labelled by {count(int(per_unit[0]), 'annotator')}."
    shared = int((per_unit > 1).sum())
    if shared == len(per_unit):
        return f"Each unit that was judged was labelled by {format_range(np.unique(per_unit))} annotators."
    share = format_number(shared / len(per_unit), "percent", 0)
    return (
        f"Of {len(per_unit):,} judged units over all questions, {shared:,} ({share}) were"
        f" labelled by two annotators or more (at most {per_unit.max()})."
    )


def review(record: Record) -> str:
    """The random samples and the other reviews of claims."""
    if not len(record.reviews):
        return ""
    keys, sentences = set(record.data.outputs.key), []
    for answered in record.data.review.samples:
        sample, done = answered.sample, len(answered.answered)
        if here := sum(drawn.output in keys for drawn in answered.answered):
            stratified = ", stratified by risk" if len(sample.strata) > 1 else ""
            part = f" ({here:,} of those in the outputs here)" if here < done else ""
            sentences.append(
                f"A random sample of {answered.size:,} of {answered.drawn_from} was drawn{stratified}"
                f" (seed {sample.seed}), and {done:,} of them were reviewed in turn{part}."
            )
    people = count(len(np.unique(record.reviews.annotator)), "reviewer")
    return join_sentences(
        *sentences, f"In all, {people} gave {count(len(record.reviews), 'answer')} in review."
    )


def adjudication(record: Record) -> str:
    """Who adjudicated, and whether they were annotators too."""
    labels = record.adjudications
    if not len(labels):
        return ""
    people = np.unique(labels.annotator)
    both = int(np.isin(people, record.people).sum())
    also = f" ({both:,} also among the annotators)" if both else ""
    return f"{count(len(people), 'person', 'people')}{also} gave {count(len(labels), 'adjudication')}."


def comments(record: Record) -> str:
    """How many comments people left, as the report lists them."""
    return f"{count(len(commented(record.analysis)), 'comment')}."


def free_text(record: Record) -> str:
    """How many answers people gave in their own words."""
    written = text_answers(record.analysis)
    return f"We collected {count(len(written), 'answer')} in free text, which no statistic counts." * bool(
        written
    )
