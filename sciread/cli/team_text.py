"""The wording of what `status`, `assign` and `merge` print."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sciread.text.display import count, one_line

if TYPE_CHECKING:
    from sciread.workflows.team.assigner import AssignOutcome
    from sciread.workflows.team.merge import Merged
    from sciread.workflows.team.status import Person, Status

_BAR = 12


def columns(rows: Sequence[Sequence[str]], indent: str = "") -> Iterator[str]:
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


def _some(names: Sequence[str], limit: int = 8) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:,.1f} h"


def status_lines(status: Status) -> Iterator[str]:
    facts = [["Papers", f"{status.papers:,}"]]
    tasks = [f"{number:,} {task}" for task, number in status.tasks.most_common()]
    facts.append(
        [
            "Outputs",
            f"{status.outputs:,}"
            + (f" ({_some(tasks)}), with {count(status.claims, 'claim')}" if tasks else ""),
        ]
    )
    if status.systems:
        # Annotators run `status` too, and in a blind study should not learn who is being judged.
        facts.append(
            ["Systems", str(len(status.systems)) + ("" if status.blind else f": {_some(status.systems)}")]
        )
    if status.protocol:
        name = f"{status.protocol.name}: " if status.protocol.name else ""
        facts.append(["Protocol", name + _some([question.name for question in status.protocol.questions])])
        facts.append(["Blind", "yes" if status.blind else "no: annotators see scores and flags"])
    if status.outputs and not (status.pack_for and status.blind):
        of_all = f"of {count(status.outputs, 'output')}"
        facts.append(
            [
                "Scores",
                f"on {status.scored:,} {of_all}: {_some(status.metrics, 5)}" if status.metrics else "none",
            ]
        )
        flags = f"{count(status.flagged, 'claim')} flagged; {status.checked:,} {of_all} checked"
        facts.append(["Flags", flags if status.checked else "none"])
    if status.assigned is not None:
        facts.append(["Assigned", f"{status.assigned:,} of {count(status.outputs, 'output')}"])
    kinds = [f"{number:,} {kind}" for kind, number in status.answers.most_common()]
    facts.append(["Labels", ", ".join(kinds) or "none"])
    if status.disagreements:
        facts.append(["Disputed", f"{count(status.disagreements, 'unit')} not adjudicated"])
    facts += (["Sample", f"{done:,} of {count(total, 'claim')} reviewed"] for done, total in status.samples)
    if status.judges:
        facts.append(["Judges", f"{_some(status.judges)} (model-labelled)"])
    if status.pack_for:
        facts.append(["Pack for", status.pack_for])
    for file in status.importing:
        facts.append(["Unfinished", f"an import of {file}, which is not counted here"])
    yield from columns(facts)
    if status.people:
        yield ""
        heading = ["Annotator", "Outputs", "Progress", "Labels", "Pace", "Left", "Practice", "Checks", ""]
        yield from columns([heading, *map(_person_row, status.people)])
    if status.notice:
        yield ""
        yield status.notice


def _person_row(person: Person) -> list[str]:
    done, total, pace = person.standing
    idle = done == total or "left" in person.states
    filled = _BAR * done // total if total else 0
    left = person.standing.seconds_left
    return [
        person.name,
        f"{done:,} of {total:,}" if total else "",
        "━" * filled + "·" * (_BAR - filled) if total else "",
        f"{person.answers:,}",
        f"{_duration(pace)} each" if pace else "",
        _duration(left) if left and not idle else "",
        *(f"{marks[0]} of {marks[1]} right" if marks else "" for marks in (person.practice, person.checks)),
        ", ".join(person.states),
    ]


def assignment_lines(outcome: AssignOutcome) -> Iterator[str]:
    plan = outcome.plan
    if plan.readers == 1:
        overlap = "each judged by one person"
    elif outcome.shared_papers < outcome.papers:
        overlap = (
            f"{count(outcome.shared_papers, 'paper')} judged by {plan.readers} people and the rest by one"
        )
    else:
        overlap = f"each judged by {plan.readers} people"
    yield f"{count(outcome.papers, 'paper')} with {count(outcome.outputs, 'output')}, {overlap} (seed {plan.seed})."
    if outcome.strata:
        sizes = [f"{one_line(name, 40)} {size:,}" for name, size in outcome.strata.items()]
        yield f"By {plan.stratify}: {_some(sizes)}."
    rows = [
        [name, count(papers, "paper"), count(outputs, "output")]
        for name, (papers, outputs) in outcome.loads.items()
    ]
    yield from columns(rows, "  ")
    extras = [
        count(len(keys), noun)
        for keys, noun in ((plan.practice, "practice item"), (plan.checks, "hidden check item"))
        if keys
    ]
    if extras:
        yield f"Everyone also gets {' and '.join(extras)}, which stay out of the results."


def merge_lines(merged: Merged) -> Iterator[str]:
    for arrival in merged.arrivals:
        union, new = arrival.labels, arrival.texts.new
        parts = []
        for name in sorted(union.entries):
            revised = f" and {union.revised[name]:,} changed" if union.revised[name] else ""
            if union.answers[name] or revised:
                parts.append(f"{count(union.answers[name], 'new answer')}{revised} from {name}")
            else:
                parts.append(
                    f"{count(union.entries[name], 'log entry', 'log entries')} from {name} and no changed answer"
                )
        others = {
            "paper": new["paper_rows"],
            "paper field": sum(map(len, arrival.texts.gained.values())),
            "output": new["output_rows"],
            "score": arrival.scores,
            "checked claim": arrival.flags,
            "review sample": arrival.samples,
        }
        parts += [count(number, noun) for noun, number in others.items() if number]
        yield f"{arrival.path}: {', '.join(parts) or ('no new labels' if arrival.notes else 'nothing new')}."
        yield from (f"  {note}" for note in arrival.notes)
    if merged.clashes:
        yield ""
        yield "Answered differently in two copies. To settle one, that person answers it again:"
        rows = [
            ["Annotator", "Output", "Claim", "Question", "In the study", "In the file", "File", "Counts now"]
        ]
        for clash in merged.clashes:
            here, there, counts = (
                value or "(no answer)" for value in (clash.here, clash.there, clash.counts)
            )
            slot = clash.slot
            rows.append(
                [
                    slot.annotator,
                    clash.output_id,
                    str(slot.unit.claim or ""),
                    slot.question,
                    here,
                    there,
                    clash.path.name,
                    counts,
                ]
            )
        yield from columns(rows, "  ")
