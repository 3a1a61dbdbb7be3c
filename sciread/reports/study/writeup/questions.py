"""Sentences on what was asked: the questions, their options and anchors, and the guidelines, as they were shown."""

from collections import Counter

import numpy as np

from sciread.records.option_words import seems_best_first
from sciread.records.protocol import Protocol, Question
from sciread.records.units import UnitKind
from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.writeup.record import Record, by_labels
from sciread.text.display import count

MAX_LISTED_OPTIONS = 7
_TEXT_IS_LOST = "whose text the study does not hold"


def _scale(question: Question) -> str:
    options, any_of = question.choices, "any of " * question.multiple
    if question.text:
        return question.form
    if len(options) <= MAX_LISTED_OPTIONS:
        return any_of + ", ".join(options)
    ends = f" from {options[0]} to {options[-1]}" if question.ordered else ""
    return f"{any_of}{len(options)} options{ends}"


def _protocols(record: Record) -> tuple[Protocol, ...]:
    return *record.provenance.protocols, record.data.protocol


def _forms_shown(record: Record, answers: Answers) -> list[tuple[Question | None, int]]:
    """The recorded forms of a question's options and anchors, each with its number of labels.

    A form is None where the study never had it, as when a pack's protocol was edited.
    """
    known = {form.options_hash: form for protocol in _protocols(record) for form in protocol.questions}
    sizes = record.tally(answers.ever_given, lambda shown: shown.options_hash)
    return [(known.get(key), size) for key, size in sizes.items() if key]


def question(record: Record, answers: Answers) -> str:
    """A question with its wordings, its scale and the number of its units."""
    asked = answers.question
    wordings = record.tally(answers.ever_given, lambda shown: shown.wording and f"“{shown.wording}”")
    other_scales: Counter[str] = Counter()
    for form, size in _forms_shown(record, answers):
        if form and form.choices != asked.choices:
            other_scales[_scale(form)] += size
    scales = [
        _scale(asked),
        *(f"shown as {scale} for {count(n, 'label')}" for scale, n in other_scales.items()),
    ]
    units = count(len(np.unique(answers.unit_ids(answers.ever_given))), asked.unit)
    if asked.unit is UnitKind.POINT:
        units += ", each counted once an output"
    return f"{asked.name} ({'; '.join([by_labels(wordings, 'wording not recorded'), *scales, units])})"


def questions(record: Record) -> str:
    phrases = [question(record, answers) for answers in record.questions]
    lead = "The questions were" if len(phrases) > 1 else "The question was"
    return f"{lead} {join_words(phrases, 30)}." if phrases else ""


def _anchors(form: Question | None) -> str:
    if form is None:
        return f"those of a protocol {_TEXT_IS_LOST}."
    return " ".join(f"{option}: {text.rstrip('.')}." for option, text in form.anchors.items()) or "none."


def _anchors_shown(record: Record, answers: Answers) -> str:
    sizes: Counter[str] = Counter()
    for form, size in _forms_shown(record, answers):
        sizes[_anchors(form)] += size
    unknown = len(answers.ever_given) - sizes.total()
    if len(sizes) == 1 and not unknown:
        return f"Anchors: {next(iter(sizes))}"
    return join_sentences(
        *(f"Anchors for {count(size, 'label')}: {text}" for text, size in sizes.items()),
        f"For {count(unknown, 'label')}, the options and anchors that were shown were not recorded."
        * bool(unknown),
    )


def criterion(record: Record, answers: Answers) -> str:
    """All that is known of one question."""
    asked = answers.question
    order = "ordered from worst to best" if asked.ordered else "unordered"
    if seems_best_first(asked):
        order = "ordered, and seemingly listed from best to worst"
    answer = {
        "one option": f"counts as one of {len(asked.choices)} options, {order}",
        "several options": f"chooses any number of {len(asked.options)} options",
        "free text": "is in the annotator's own words",
    }
    return join_sentences(
        f"{question(record, answers)}.",
        f"A label is about one {asked.unit}, and {answer[asked.form]}.",
        "The protocol now has it as optional." if asked.optional else "",
        "" if asked.text else _anchors_shown(record, answers),
    )


def _guidelines_shown(record: Record) -> tuple[list[tuple[str | None, int]], int]:
    """Each recorded text of the guidelines with its number of labels, and the number of labels that have none.

    A text is None where the study never had it.
    """
    known = {
        protocol.guidelines_hash: record.data.unnamed(protocol.guidelines.strip())
        for protocol in _protocols(record)
    }
    sizes = record.tally(record.judged, lambda shown: shown.guidelines_hash)
    return [(known.get(key), size) for key, size in sizes.items() if key], sizes[""]


def guidelines(record: Record) -> str:
    """That the guidelines changed, or are not known for some labels."""
    versions, unknown = _guidelines_shown(record)
    sizes = join_words([f"{size:,}" for _, size in versions], 30)
    which = count(unknown, "label") if versions else "the labels"
    return join_sentences(
        f"The guidelines changed during the study: their {len(versions)} versions, in order of first use, were"
        f" in force for {sizes} labels."
        if len(versions) > 1
        else "",
        f"The guidelines for {which} were not recorded." if unknown else "",
    )


def instructions(record: Record) -> str:
    """The text of each version of the guidelines, with the labels that were given under it."""
    versions, unknown = _guidelines_shown(record)
    if len(versions) == 1 and not unknown and versions[0][0] is not None:
        return versions[0][0] or "The protocol had no guidelines."

    def words(text: str | None) -> str:
        return f"guidelines {_TEXT_IS_LOST}." if text is None else f"“{text}”" if text else "no guidelines."

    today = record.data.unnamed(record.data.protocol.guidelines.strip())
    is_unused = today and today not in (text for text, _ in versions)
    return join_sentences(
        *(f"For {count(size, 'label')}: {words(text)}" for text, size in versions),
        f"For {count(unknown, 'label')}, imported or given before sciread kept this: not recorded."
        * bool(unknown),
        f"No label is known to have been given under today's guidelines: {words(today)}" if is_unused else "",
    )
