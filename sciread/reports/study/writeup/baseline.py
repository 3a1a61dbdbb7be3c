"""The sentences on how systems were set against a baseline."""

from sciread.reports.rows import join_sentences
from sciread.reports.study.baseline.matches import matches
from sciread.reports.study.writeup.record import Record


def baseline(record: Record) -> str:
    if not (record.options.baseline and record.reports("baseline", "preferences", "systems", "differences")):
        return ""
    groups = record.analysis.groups_or_whole
    found = [each for _, group in groups for each in group.once(matches) if len(each.gains)]
    return join_sentences(
        f"Each system is set against {record.options.baseline} alone, and wins, ties or loses each paper on which both"
        " have a value." * bool(found),
        "Holm's correction is over those comparisons only."
        * any(each.result["p"] is not None for each in found),
    )
