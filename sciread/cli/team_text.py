"""The wording of what `status`, `assign`, `merge` and a new round print."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sciread.platform import shell
from sciread.records.labels import FIRST_ROUND
from sciread.records.units import UnitKind
from sciread.text.display import count, one_line

if TYPE_CHECKING:
    from pathlib import Path

    from sciread.records.protocol import Question
    from sciread.workflows.rounds import NewRound
    from sciread.workflows.team.assigner import AssignOutcome
    from sciread.workflows.team.merge import MergeConflict, MergedFile, MergeOutcome
    from sciread.workflows.team.status import PersonStatus, StudyStatus

_BAR_CELLS = 12
_MANY_PAIRS = 300
"""For one person. At a minute each, that is five hours."""
_MAX_ANSWER_CHARS = 80
_MAX_CHANGES = 12
_ASKED_AGAIN = {
    "all": ", which asks everything again",
    "disputed": ", which asks disputed units again",
    "": "",
}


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
        nouns = f"{status.work_noun.title()}s"
        heading = ["Annotator", nouns, "Progress", "Labels", "Pace", "Left", "Practice", "Checks", ""]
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
    if status.pairs is not None:
        assigned = "" if status.assigned_pairs is None else f", of which {status.assigned_pairs:,} assigned"
        yield "Pairs", f"{status.pairs:,}{assigned}"
    if status.outputs_with_points is not None:
        number = "" if status.points is None else f"{status.points:,}, "
        yield "Points", f"{number}for {status.outputs_with_points:,} of {count(status.outputs, 'output')}"
    if status.systems:
        # Annotators run `status` too, and in a blind study should not learn who is being judged.
        names = "" if status.blind else f": {_first_few(status.systems)}"
        yield "Systems", f"{len(status.systems)}{names}"
    if status.protocol:
        name = f"{status.protocol.name}: " if status.protocol.name else ""
        yield "Protocol", name + _first_few(list(map(_question_name, status.protocol.questions)))
        yield "Blind", "yes" if status.blind else "no: annotators see scores and flags"
    if status.round > FIRST_ROUND:
        yield "Round", f"{status.round}{_ASKED_AGAIN[status.redo]}"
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
    if status.replaced_answers:
        kinds.append(f"{status.replaced_answers:,} kept from earlier rounds")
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


def _question_name(question: Question) -> str:
    """Its name, with its kind unless it takes one option for a claim or an output."""
    kinds = [question.unit.value] if question.unit in (UnitKind.PAIR, UnitKind.POINT) else []
    kinds += [] if question.form == "one option" else [question.form]
    return f"{question.name} ({', '.join(kinds)})" if kinds else question.name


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
    work = count(outcome.outputs, "output")
    if outcome.pairs:
        work += f" {'in' if plan.work_noun == 'pair' else 'and'} {count(outcome.pairs, 'pair')}"
    yield f"{count(outcome.papers, 'paper')} with {work}, {overlap} (seed {plan.seed})."
    if outcome.pairs and (plan.pairs or plan.baseline):
        size = f"up to {plan.pairs:,}" if plan.pairs else "all"
        baseline = f" that have {one_line(plan.baseline)}" if plan.baseline else ""
        yield f"Pairs of each paper and task: {size}{baseline}."
    if outcome.strata:
        sizes = [f"{one_line(name, 40)} {size:,}" for name, size in outcome.strata.items()]
        yield f"By {plan.stratify}: {_first_few(sizes)}."
    rows = [
        [name, count(papers, "paper")]
        + [count(outputs, "output")] * (plan.work_noun != "pair")
        + [count(pairs, "pair")] * bool(outcome.pairs)
        for name, (papers, outputs, pairs) in outcome.workloads.items()
    ]
    yield from _aligned(rows, "  ")
    items = {"practice item": outcome.items["practice"], "hidden check item": outcome.items["check"]}
    extras = [count(number, noun) for noun, number in items.items() if number]
    if extras:
        yield f"Everyone also gets {' and '.join(extras)}, which stay out of the results."


def pair_advice(outcome: AssignOutcome) -> Iterator[str]:
    """What to do about too many pairs, or too few."""
    size, most = outcome.plan.pairs, max(load.pairs for load in outcome.workloads.values())
    if not size and most > _MANY_PAIRS and outcome.pairs > outcome.papers:
        yield (
            f"That is up to {count(most, 'pair')} for one person. --pairs N draws only N of each paper"
            + ("." if outcome.plan.baseline else ", and --baseline SYSTEM only those with one system.")
        )
    for task, systems in outcome.unlinked_systems.items():
        names = _first_few([one_line(name) or "(no system)" for name in systems])
        yield (
            f"No pair links {names} with the other systems ({one_line(task)}), so they cannot all be ranked together."
            + (f" --pairs {size + 1} draws more, and draws again those that are not begun." if size else "")
        )


def round_lines(outcome: NewRound, study: Path) -> Iterator[str]:
    number = outcome.number
    if number == FIRST_ROUND:
        yield f"{study} has no labels yet, so it stays in round 1."
        return
    if outcome.is_begun_anew:
        yield f"Round {number} had no labels yet, so it begins anew."
    kept = shell.command("report", study, "--round", number - 1)
    yield f"{study} is in round {number}{_ASKED_AGAIN[outcome.redo]}. Round {number - 1} is kept: {kept}"
    yield (
        "Annotators are told what has changed:"
        if outcome.changes
        else "The guidelines and questions are unchanged."
    )
    shown = outcome.changes[:_MAX_CHANGES]
    yield from (
        f"  {one_line(about)}, {state.lower()}: {one_line(words, 160)}" for about, state, words in shown
    )
    if more := len(outcome.changes) - len(shown):
        yield f"  and {more:,} more"
    if outcome.redo == "disputed" and outcome.disputed:
        yield f"Reopened: {count(outcome.disputed, 'disputed unit')}. A second try at those measures no reliability."
    elif outcome.redo == "disputed":
        yield "Nothing was reopened: no unit of a required question has different answers and no adjudication."
    left = {name: work.total - work.done for name, work in outcome.work.items()}
    yield from _aligned([[name, f"{count(size, outcome.noun)} to do"] for name, size in left.items()], "  ")
    if not any(left.values()):
        again = " or --redo disputed" * (not outcome.redo)
        yield f"Nobody has work to do. Run it again with --redo all{again}, or assign more papers."
    for name in outcome.packs_out:
        yield f"The pack of {name} is of an earlier round. Merge it when it comes back, and then make a new one."
    for name in outcome.had_packs:
        yield f"For a new pack: {shell.command('pack', study, '--for', name, '-o', 'FILE')}"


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
            "Point",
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
    slot = conflict.slot
    here, there, winner = (
        "(no answer)" if answer is None else one_line(answer, _MAX_ANSWER_CHARS)
        for answer in (conflict.here, conflict.there, conflict.winner)
    )
    return [
        slot.annotator,
        f"{conflict.output_id} (A) and {conflict.other_id} (B)" if slot.unit.other else conflict.output_id,
        *(str(number or "") for number in (slot.unit.claim, slot.unit.point)),
        slot.question,
        here,
        there + " (shown on the other sides)" * conflict.was_turned,
        conflict.path.name,
        winner,
    ]
