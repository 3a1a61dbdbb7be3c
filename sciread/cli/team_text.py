"""The wording of what `status`, `assign` and `merge` print."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sciread.text.display import count, one_line

if TYPE_CHECKING:
    from sciread.workflows.team.assigner import AssignOutcome
    from sciread.workflows.team.merge import MergeConflict, MergedFile, MergeOutcome
    from sciread.workflows.team.status import PersonStatus, StudyStatus

_BAR_CELLS = 12


def _aligned(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
    """Rows as aligned lines, never wrapped. A column with nothing under its heading is left out."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    filled = [column for column in zip(*rows, strict=True) if len(rows) == 1 or any(column[1:])]
    grid = Table.grid(padding=(0, 2))
    for row in zip(*filled, strict=True):
        grid.add_row(*(Text(one_line(cell)) for cell in row))
    for line in Console(width=sys.maxsize).render_lines(grid, pad=False):
        yield (indent + "".join(segment.text for segment in line)).rstrip()


def _first_few(names: Sequence[str], limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:,.1f} h"


def status_lines(status: StudyStatus) -> Iterator[str]:
    yield from _aligned(list(_status_facts(status)))
    if status.people:
        yield ""
        heading = ["Annotator", "Outputs", "Progress", "Labels", "Pace", "Left", "Practice", "Checks", ""]
        yield from _aligned([heading, *map(_person_row, status.people)])
    if status.notice:
        yield ""
        yield status.notice


def _status_facts(status: StudyStatus) -> Iterator[tuple[str, str]]:
    """The heading and text of each line about the study as a whole."""
    yield "Papers", f"{status.papers:,}"
    tasks = [f"{number:,} {task}" for task, number in status.tasks.most_common()]
    details = f" ({_first_few(tasks)}), with {count(status.claims, 'claim')}" if tasks else ""
    yield "Outputs", f"{status.outputs:,}{details}"
    if status.systems:
        # Annotators run `status` too, and in a blind study should not learn who is being judged.
        names = "" if status.blind else f": {_first_few(status.systems)}"
        yield "Systems", f"{len(status.systems)}{names}"
    if status.protocol:
        name = f"{status.protocol.name}: " if status.protocol.name else ""
        yield "Protocol", name + _first_few([question.name for question in status.protocol.questions])
        yield "Blind", "yes" if status.blind else "no: annotators see scores and flags"
    of_all = f"of {count(status.outputs, 'output')}"
    if status.outputs and not (status.pack_for and status.blind):
        scores = f"on {status.scored_outputs:,} {of_all}: {_first_few(status.metrics, 5)}"
        yield "Scores", scores if status.metrics else "none"
        flags = (
            f"{count(status.flagged_claims, 'claim')} flagged; {status.checked_outputs:,} {of_all} checked"
        )
        yield "Flags", flags if status.checked_outputs else "none"
    if status.assigned is not None:
        yield "Assigned", f"{status.assigned:,} {of_all}"
    kinds = [f"{number:,} {kind}" for kind, number in status.answers.most_common()]
    yield "Labels", ", ".join(kinds) or "none"
    if status.disagreements:
        yield "Disputed", f"{count(status.disagreements, 'unit')} not adjudicated"
    for sample in status.samples:
        yield "Sample", f"{sample.done:,} of {count(sample.total, 'claim')} reviewed"
    if status.judges:
        yield "Judges", f"{_first_few(status.judges)} (model-labelled)"
    if status.pack_for:
        yield "Pack for", status.pack_for
    for file in status.unfinished_imports:
        yield "Unfinished", f"an import of {file}, which is not counted here"


def _person_row(person: PersonStatus) -> list[str]:
    done, total, pace = person.progress
    idle = done == total or person.has_left
    filled = _BAR_CELLS * done // total if total else 0
    seconds_left = person.progress.seconds_left
    return [
        person.name,
        f"{done:,} of {total:,}" if total else "",
        "━" * filled + "·" * (_BAR_CELLS - filled) if total else "",
        f"{person.answers:,}",
        f"{_duration(pace)} each" if pace else "",
        _duration(seconds_left) if seconds_left and not idle else "",
        *(
            f"{accuracy.right} of {accuracy.answered} right" if accuracy else ""
            for accuracy in (person.practice, person.checks)
        ),
        ", ".join(person.states),
    ]


def assignment_lines(outcome: AssignOutcome) -> Iterator[str]:
    plan, readers = outcome.plan, outcome.plan.readers_per_paper
    if readers == 1:
        overlap = "each judged by one person"
    elif outcome.shared_papers < outcome.papers:
        overlap = f"{count(outcome.shared_papers, 'paper')} judged by {readers} people and the rest by one"
    else:
        overlap = f"each judged by {readers} people"
    yield f"{count(outcome.papers, 'paper')} with {count(outcome.outputs, 'output')}, {overlap} (seed {plan.seed})."
    if outcome.strata:
        sizes = [f"{one_line(name, 40)} {size:,}" for name, size in outcome.strata.items()]
        yield f"By {plan.stratify}: {_first_few(sizes)}."
    rows = [
        [name, count(papers, "paper"), count(outputs, "output")]
        for name, (papers, outputs) in outcome.workloads.items()
    ]
    yield from _aligned(rows, "  ")
    extras = []
    if plan.practice:
        extras.append(count(len(plan.practice), "practice item"))
    if plan.checks:
        extras.append(count(len(plan.checks), "hidden check item"))
    if extras:
        yield f"Everyone also gets {' and '.join(extras)}, which stay out of the results."


def merge_lines(outcome: MergeOutcome) -> Iterator[str]:
    for merged in outcome.files:
        nothing = "no new labels" if merged.notes else "nothing new"
        yield f"{merged.path}: {', '.join(_additions(merged)) or nothing}."
        yield from (f"  {note}" for note in merged.notes)
    if outcome.conflicts:
        yield ""
        yield "Answered differently in two copies. To settle one, that person answers it again:"
        heading = [
            "Annotator",
            "Output",
            "Claim",
            "Question",
            "In the study",
            "In the file",
            "File",
            "Counts now",
        ]
        yield from _aligned([heading, *map(_conflict_row, outcome.conflicts)], "  ")


def _additions(merged: MergedFile) -> Iterator[str]:
    """A phrase for each kind of thing that one file added to the study."""
    labels, texts = merged.labels, merged.texts
    for name in sorted(labels.entries):
        revised = f" and {labels.revised[name]:,} changed" if labels.revised[name] else ""
        if labels.new_answers[name] or revised:
            yield f"{count(labels.new_answers[name], 'new answer')}{revised} from {name}"
        else:
            yield f"{count(labels.entries[name], 'log entry', 'log entries')} from {name} and no changed answer"
    others = {
        "paper": texts.new_rows["paper_rows"],
        "paper field": sum(map(len, texts.gained_fields.values())),
        "output": texts.new_rows["output_rows"],
        "score": merged.scores,
        "checked claim": merged.flags,
        "review sample": merged.samples,
    }
    yield from (count(number, noun) for noun, number in others.items() if number)


def _conflict_row(conflict: MergeConflict) -> list[str]:
    slot, no_answer = conflict.slot, "(no answer)"
    return [
        slot.annotator,
        conflict.output_id,
        str(slot.unit.claim) if slot.unit.kind.is_numbered else "",
        slot.question,
        conflict.here or no_answer,
        conflict.there or no_answer,
        conflict.path.name,
        conflict.winner or no_answer,
    ]
