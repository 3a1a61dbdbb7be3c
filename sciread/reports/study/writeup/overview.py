"""What the report is about, and the cautions that concern all of it."""

import numpy as np

from sciread.records.option_words import order_doubt, seems_best_first
from sciread.reports.document import Paragraph
from sciread.reports.rows import join_words
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.round_notes import rounds_in_words
from sciread.reports.study.basis.wording import rough_share
from sciread.reports.study.writeup.record import Record
from sciread.reports.study.writeup.round_cautions import round_cautions
from sciread.reports.study.writeup.sources import source_cautions
from sciread.text.display import count


def opening_paragraphs(analysis: Analysis) -> list[Paragraph]:
    """The study's size, and warnings about its sources, its rounds and scores in view."""
    data, options, record = analysis.data, analysis.options, analysis.once(Record)
    outputs, labels = data.outputs, record.labels
    limits = [f"{name}={value}" for name, value in options.where]
    text = (
        f"{count(len(outputs), 'output')} of {count(len(np.unique(outputs.system)), 'system')}"
        f" for {count(len(np.unique(outputs.paper)), 'paper')}"
        + (f", where {join_words(limits)}." if limits else ".")
    )
    labelled = labels.all_outputs
    if len(labels):
        people = count(len(np.unique(labels.annotator)), "annotator")
        text += f" {people} gave {count(len(labels), 'label')} to {count(len(labelled), 'output')}"
        text += f" in {rounds_in_words(np.unique(labels.round).tolist())}." if data.has_rounds else "."
        if len(labels) > len(record.standing):
            text += f" Of those, {len(labels) - len(record.standing):,} gave way to a later round's."
    paragraphs = [Paragraph(text)]
    paragraphs += [
        Paragraph(f"{order_doubt(answers.question)}. See: sciread protocol", "warning")
        for answers in analysis.answers
        if seems_best_first(answers.question)
    ]
    paragraphs += [
        Paragraph(caution, "warning") for caution in (*source_cautions(analysis), *round_cautions(record))
    ]
    group = outputs.group
    if apart := int((group[labels.output] != group[labels.other]).sum()):
        text = f"No group has the {count(apart, 'label')} on pairs whose two outputs differ in {options.by}."
        paragraphs.append(Paragraph(text, "warning"))
    if seen := int(labels.with_scores_seen("yes").sum()):
        text = (
            f"{rough_share(seen / len(labels))} of the labels were given with scores in view, which may"
            " raise agreement and correlations."
        )
        if labels.with_scores_seen("no").any():
            text += " For the others alone: --sections blind."
        paragraphs.append(Paragraph(text, "warning"))
    return paragraphs
