"""Sentences on the conditions of the work: where labels were given, what was in view, and the time taken."""

from datetime import UTC, datetime

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.wording import rough_share
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count


def interface(record: Record) -> str:
    """How many labels were given in sciread."""
    own, total = len(record.in_sciread), len(record.labels)
    if not own:
        return "The labels were imported, and how they were collected was not recorded." if total else ""
    which = "The labels" if own == total else f"{own:,} of the {total:,} labels"
    rest = "" if own == total else "; the rest were imported"
    return f"{which} were given in sciread, whose annotation screen does not name the systems{rest}."


def aids(record: Record) -> str:
    """What sciread's screens for pairs and for key points show of their own accord."""
    labels, protocol = record.in_sciread, record.data.protocol
    sentences = {
        UnitKind.PAIR: "With a pair, sciread shows the source on request.",
        UnitKind.POINT: "With a key point, sciread marks the output's best matching passage, as a suggestion.",
    }
    return join_sentences(
        *(text for kind, text in sentences.items() if labels.are_about(kind, protocol).any())
    )


def others_seen(record: Record) -> str:
    """Whether annotators had seen others' answers, and what became of those that they gave afterwards."""
    labels, note = record.labels, record.after_others
    if not note and (not len(labels) or len(record.data.annotators) == 1):
        return ""
    unknown = int(labels.with_others_seen("unknown").sum())
    if unknown == len(labels) and not note:
        return "Whether annotators had seen each other's answers was not recorded."
    entries = record.of_chosen_questions(record.data.entry_labels).of_kind("independent")
    but = ", except to reference entries," if entries.with_others_seen("yes").any() else ""
    return join_sentences(
        note or f"The study records no answer{but} that was changed or first given after seeing another's.",
        f"For {count(unknown, 'label')} it was not recorded whether another's had been seen."
        if unknown
        else "",
    )


def blinding(record: Record) -> str:
    """Whether scores were in view, for annotators' labels and for the adjudications that overrule them."""
    labels = record.labels
    if not len(labels):
        return ""
    yes, unknown = (float(labels.with_scores_seen(state).mean()) for state in ("yes", "unknown"))
    if unknown == 1:
        text = "Whether automatic scores were in view was not recorded"
    elif not yes and not unknown:
        text = "Automatic scores and flags were hidden for every label that annotators gave"
    else:
        rest = f"; for {rough_share(unknown)} it was not recorded" if unknown else ""
        text = f"Automatic scores or flags were in view for {rough_share(yes)} of the labels{rest}"
    seen = int(record.adjudications.with_scores_seen("yes").sum())
    of_all = count(len(record.adjudications), "adjudication")
    return f"{text}. They were in view for {seen:,} of {of_all}." if seen else f"{text}."


def checks(record: Record) -> str:
    """The practice and check items that these annotators answered, whatever was planned."""
    names, phrases = {record.data.annotators[person] for person in record.people}, []
    for found, noun in (
        (record.left_out("practice", narrowed=False), "practice item"),
        (record.left_out("check", narrowed=False), "hidden check item"),
    ):
        if own := [each for each in found if each.annotator in names]:
            people = f"{len({each.annotator for each in own}):,} of {count(len(names), 'annotator')}"
            phrases.append(f"{count(len({each.output for each in own}), noun)} (answered by {people})")
    return f"There were also {join_words(phrases)}, whose labels are left out." if phrases else ""


def time(record: Record) -> str:
    """The time that sciread measured. An imported time may be that of a row with several answers, so has no sum."""
    own = record.in_sciread.seconds[record.in_sciread.is_timed]
    imported = record.imported
    given, limit, sentences = imported.seconds[imported.is_timed], record.provenance.max_seconds, []
    if len(own):
        total = float(own.sum())
        spent = f"{total / 3600:,.1f} hours" if total >= 3600 else f"{total / 60:.1f} minutes"
        which = (
            "Labelling"
            if len(own) == len(record.labels)
            else f"The {count(len(own), 'label')} that sciread timed"
        )
        judged = own[~record.in_sciread.repeated[record.in_sciread.is_timed]]  # A repeat takes only a key.
        but = " that was not repeated" * (len(judged) < len(own))
        median = f", a median of {np.median(judged):.1f} seconds a label{but}" if len(judged) else ""
        sentences.append(f"{which} took {spent}{median}.")
    if len(given):
        sentences.append(
            f"The times imported with {count(len(given), 'label')} have a median of {np.median(given):.1f} seconds;"
            " one time may cover several labels."
        )
    if (record.labels.seconds >= limit).any():
        sentences.append(f"No label counts for more than {limit / 60:g} minutes.")
    return join_sentences(*sentences)


def dates(record: Record) -> str:
    """When the labels given in sciread were last changed. An imported label may bear the date of its import."""
    times = record.in_sciread.time[record.in_sciread.time > 0]
    if not len(times):
        return ""
    days = [datetime.fromtimestamp(end, UTC).date().isoformat() for end in (times.min(), times.max())]
    unknown = len(record.labels) - len(times)
    rest = f" For {count(unknown, 'other label')} the date is not known." if unknown else ""
    return f"{' to '.join(dict.fromkeys(days))} (UTC), by each label's last change.{rest}"
