"""What a study holds, how far each person has come, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from sciread.records.protocol import Protocol
from sciread.store import inventory, labels, papers, protocols, settings, team
from sciread.store.connection import Store
from sciread.workflows.progress import WorkProgress, standing
from sciread.workflows.study import connect, is_blind


@dataclass(frozen=True)
class Person:
    name: str
    standing: WorkProgress
    answers: int
    practice: tuple[int, int] | None
    """Right answers, and answers given."""
    checks: tuple[int, int] | None
    states: list[str]


@dataclass(frozen=True)
class Status:
    papers: int
    outputs: int
    claims: int
    tasks: Counter[str]
    systems: list[str]
    protocol: Protocol | None
    blind: bool
    metrics: list[str]
    scored: int
    checked: int
    flagged: int
    assigned: int | None
    """None until the study is shared out."""
    deal_is_stale: bool
    answers: Counter[str]
    """By kind, or "set aside"."""
    disagreements: int
    samples: list[tuple[int, int]]
    """Claims answered, and all."""
    judges: list[str]
    people: list[Person]
    pack_for: str | None
    notice: str
    importing: list[str]

    def next_step(self, study: Path, me: str) -> tuple[str, list[object]]:
        """A sentence, which may be empty, and the words of a command, which may be none."""
        if not self.outputs:
            return "", ["import", "outputs", study, "FILE"]
        active = [person for person in self.people if not {"set aside", "left"} & set(person.states)]
        behind = [person for person in active if person.standing.done < person.standing.total]
        if self.pack_for:
            return ("", ["annotate", study]) if behind else (f"All done. Send {study.name} back.", [])
        if self.deal_is_stale:
            return "Outputs have come or gone since the work was shared out.", ["assign", study]
        for person in behind:
            if person.name.casefold() == me.casefold() and "has a pack" not in person.states:
                return "", ["annotate", study, "--as", person.name]
        if out := [person.name for person in behind if "has a pack" in person.states]:
            return f"Packs are out with {', '.join(out)}.", ["merge", study, "PACK"]
        if self.answers["review"] and not self.answers["independent"] and not behind:
            return "", ["report", study]
        if self.disagreements and not behind:
            return "Adjudicating is optional, and leaves kappa as it is.", [
                "review",
                study,
                "--disagreements",
            ]
        if not self.answers["independent"]:
            return "", ["annotate", study, *(["--as", behind[0].name] if behind else [])]
        waiting = f"Not finished yet: {', '.join(person.name for person in behind[:8])}{', ...' * (len(behind) > 8)}."
        return waiting if behind else "", ["report" if self.metrics or not self.claims else "score", study]


def status(study: Path) -> Status:
    with connect(study) as store:
        return store.consistent(lambda: _read(store))


def _read(store: Store) -> Status:
    groups, answers = inventory.output_groups(store), inventory.answers(store)
    protocol, pack_for = protocols.current(store), settings.get(store, "pack_for")
    tasks: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for group in groups:
        tasks[group.task] += group.outputs
    aside, plan = labels.set_aside(store), team.plan(store)
    for (name, kind), number in answers.items():
        # In a pack, check items must look like any other.
        shown = "independent" if pack_for and kind == "check" else kind
        kinds["set aside" if name in aside else shown] += number
    assigned = team.assigned_count(store) if plan else None
    return Status(
        papers=papers.count(store),
        outputs=tasks.total(),
        claims=sum(group.claims for group in groups),
        tasks=tasks,
        systems=sorted({group.system for group in groups} - {""}),
        protocol=protocol,
        blind=is_blind(store),
        metrics=inventory.metrics(store),
        scored=inventory.outputs_with(store, "score_rows"),
        checked=inventory.outputs_with(store, "flags"),
        flagged=inventory.flagged_claims(store),
        assigned=assigned,
        deal_is_stale=bool(plan) and (not assigned or plan.get("study_size") != tasks.total()),
        answers=kinds,
        disagreements=inventory.open_disagreements(store),
        samples=inventory.sample_progress(store),
        judges=sorted(name for name, kind in answers if kind == "model"),
        people=_people(store, protocol, answers) if protocol else [],
        pack_for=pack_for,
        notice=settings.get(store, "notice") or "",
        importing=inventory.unfinished_imports(store),
    )


def _people(store: Store, protocol: Protocol, answers: Counter[tuple[str, str]]) -> list[Person]:
    assigned = team.assignees(store)
    members = team.plan(store).get("annotators", assigned)
    aside, packed, marks = labels.set_aside(store), team.packs_out(store), team.marks(store)
    names = {*assigned, *members, *packed, *(name for name, kind in answers if kind in team.OWN_KINDS)}
    people = []
    for name in sorted(names):
        states = {
            "set aside": name in aside,
            "left": name in assigned and name not in members,
            "nothing assigned": bool(assigned) and name not in assigned,
            "has a pack": name in packed,
        }
        people.append(
            Person(
                name,
                standing(store, protocol, name),
                sum(answers[name, kind] for kind in team.OWN_KINDS),
                marks.get((name, "practice")),
                marks.get((name, "check")),
                [state for state, holds in states.items() if holds],
            )
        )
    return people
