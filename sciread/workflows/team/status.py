"""What a study holds, how far each person has come, and what to do next."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from sciread.records.labels import FIRST_ROUND, Redo
from sciread.records.protocol import Protocol, Question
from sciread.records.units import UnitKind
from sciread.store import inventory, labels, pairs, papers, protocols, rounds, settings, team
from sciread.store.connection import Store
from sciread.store.inventory import AnswerKind
from sciread.store.scope import Condition
from sciread.workflows.progress import WorkProgress, required_questions, work_noun, work_progress
from sciread.workflows.study import connect, is_blind

_ON_ADJUDICATING = "Adjudicating is optional, and leaves kappa as it is."
_MAX_NAMES = 8
_MAX_UNFIXED_POINT_LISTS = 1000
"""Points that are not fixed may have to be cut from a reference, so those of more papers are not counted."""

AnswerGroup = AnswerKind | Literal["set aside"]
"""What an answer is counted under: its kind, unless its annotator is set aside."""


class PersonState(StrEnum):
    """What there is to say about an annotator besides progress. The values are printed."""

    SET_ASIDE = "set aside"
    LEFT = "left"
    NOTHING_ASSIGNED = "nothing assigned"
    HAS_PACK = "has a pack"


@dataclass(frozen=True)
class PersonStatus:
    """How far one annotator has come, and how they did on the items with known answers."""

    name: str
    progress: WorkProgress
    answers: int
    practice: team.Accuracy | None
    checks: team.Accuracy | None
    states: list[PersonState]

    @property
    def has_left(self) -> bool:
        return PersonState.LEFT in self.states

    @property
    def has_pack(self) -> bool:
        return PersonState.HAS_PACK in self.states

    @property
    def is_awaited(self) -> bool:
        """Whether the study still waits for this person's work."""
        is_active = not self.has_left and PersonState.SET_ASIDE not in self.states
        return is_active and self.progress.done < self.progress.total


class NextStep(NamedTuple):
    """What to do next: the words of a command, and a sentence to print before it. Either may be missing."""

    command: list[object] | None
    remark: str | None = None


@dataclass(frozen=True)
class StudyStatus:
    """Everything that `sciread status` shows."""

    papers: int
    outputs: int
    claims: int
    pairs: int | None
    """How many the outputs make, or in a pack how many it has. None unless the protocol asks about pairs."""
    assigned_pairs: int | None
    outputs_with_points: int | None
    """None unless the protocol asks about points."""
    points: int | None
    """None also where counting them would take long."""
    work_noun: str
    tasks: Counter[str]
    systems: list[str]
    protocol: Protocol | None
    round: int
    redo: Redo
    """What that round asks again."""
    blind: bool
    metrics: list[str]
    scored_outputs: int
    checked_outputs: int
    """How many outputs `sciread flag` has gone through."""
    flagged_claims: int
    assigned: int | None
    """How many outputs are assigned. None until the study is shared out."""
    needs_reassigning: bool
    has_other_work: bool
    """Whether the pairs were assigned under a protocol that had people judge other things."""
    answers: Counter[AnswerGroup]
    replaced_answers: int
    """How many more are kept in earlier rounds."""
    disagreements: int
    samples: list[inventory.SampleProgress]
    judges: list[str]
    """The models that have given labels."""
    people: list[PersonStatus]
    packs_returned: set[str]
    """Those whose latest pack has been merged."""
    pack_for: str | None
    """Whose pack this file is. None for a whole study."""
    notice: str
    unfinished_imports: list[str]

    def next_step(self, study: Path, me: str) -> NextStep:
        """What the person `me` should do next."""
        if not self.outputs:
            return NextStep(["import", "outputs", study, "FILE"])
        awaited = [person for person in self.people if person.is_awaited]
        if self.pack_for and awaited:
            return NextStep(["annotate", study])
        if self.pack_for:
            return NextStep(None, f"All done. Send {study.name} back.")
        if self.needs_reassigning:
            return NextStep(["assign", study], "Outputs have come or gone since the work was shared out.")
        if self.has_other_work:
            return NextStep(["assign", study], "The protocol has changed since the work was shared out.")
        if step := self._step_for_lack_of_units(study):
            return step
        if awaited:
            return self._step_while_waiting(study, me, awaited)
        if self.answers["review"] and not self.answers["independent"]:
            return NextStep(["report", study])
        if self.disagreements:
            return NextStep(["review", study, "--disagreements"], _ON_ADJUDICATING)
        if not self.answers["independent"]:
            return NextStep(["annotate", study])
        return NextStep(self._results_command(study))

    def _step_for_lack_of_units(self, study: Path) -> NextStep | None:
        """What to import where the protocol asks only about pairs or points, and the study has none."""
        kinds = {question.unit for question in required_questions(self.protocol or Protocol(()))}
        if self.pairs or self.outputs_with_points or not kinds <= {UnitKind.PAIR, UnitKind.POINT}:
            return None
        if UnitKind.POINT in kinds:
            remark = "No paper has key points to ask about. They are its points, contributions or reference."
            return NextStep(["import", "papers", study, "FILE"], remark)
        remark = "No paper has two outputs of one task, so there is no pair to compare."
        return NextStep(["import", "outputs", study, "FILE"], remark) if kinds else None

    def _step_while_waiting(self, study: Path, me: str, awaited: list[PersonStatus]) -> NextStep:
        for person in awaited:
            if person.name.casefold() == me.casefold() and not person.has_pack:
                return NextStep(["annotate", study, "--as", person.name])
        for person in awaited if self.round > FIRST_ROUND else ():
            if person.name in self.packs_returned:
                remark = f"{person.name} has work in round {self.round}, and no pack."
                return NextStep(["pack", study, "--for", person.name, "-o", "FILE"], remark)
        if with_packs := [person.name for person in awaited if person.has_pack]:
            return NextStep(["merge", study, "PACK"], f"Packs are out with {', '.join(with_packs)}.")
        if not self.answers["independent"] or self.redo:
            return NextStep(["annotate", study, "--as", awaited[0].name])
        names = ", ".join(person.name for person in awaited[:_MAX_NAMES])
        if len(awaited) > _MAX_NAMES:
            names += ", ..."
        remark = f"Not finished yet: {names}."
        if not all(map(_rates_one_text, self._questions)):
            # Those whose labels all came from a file may never have been meant to do the rest.
            at_work = [each.name for each in awaited if self.assigned is not None or each.progress.pace]
            if at_work:
                remark += " The report can be read meanwhile" + (
                    ", and disputes adjudicated with review --disagreements." if self.disagreements else "."
                )
                return NextStep(["annotate", study, "--as", at_work[0]], remark)
            if self.disagreements:
                return NextStep(["review", study, "--disagreements"], f"{remark} {_ON_ADJUDICATING}")
        return NextStep(self._results_command(study), remark)

    @property
    def _questions(self) -> tuple[Question, ...]:
        return self.protocol.questions if self.protocol else ()

    def _results_command(self, study: Path) -> list[object]:
        """`score` comes first only where there are ratings to hold the scores against."""
        has_ratings = not self._questions or any(map(_rates_one_text, self._questions))
        return ["score" if has_ratings and self.claims and not self.metrics else "report", study]


def _rates_one_text(question: Question) -> bool:
    """Whether a question takes one option for a claim or an output."""
    return question.form == "one option" and question.unit in (UnitKind.CLAIM, UnitKind.OUTPUT)


def status(study: Path) -> StudyStatus:
    with connect(study) as store:
        return store.consistent(lambda: _read(store))


def _read(store: Store) -> StudyStatus:
    groups, answers = inventory.output_groups(store), inventory.answer_counts(store)
    protocol, pack_for = protocols.current(store), settings.get(store, "pack_for")
    tasks: Counter[str] = Counter()
    kinds: Counter[AnswerGroup] = Counter()
    for group in groups:
        tasks[group.task] += group.outputs
    aside, plan = labels.annotators_set_aside(store), team.plan(store)
    for (name, kind), number in answers.items():
        # In a pack, check items must look like any other.
        shown: AnswerKind = "independent" if pack_for and kind == "check" else kind
        kinds["set aside" if name in aside else shown] += number
    round_number = rounds.current(store)
    replaced = inventory.round_answer_count(store) - answers.total() if round_number > FIRST_ROUND else 0
    is_shared_out = bool(plan.get("annotators"))  # A rebuilt study has a plan with no team.
    assigned = team.assigned_count(store) if is_shared_out else None
    asked = {question.unit for question in protocol.questions} if protocol else set()
    noun = work_noun(protocol) if protocol else "output"
    pair_count = assigned_pairs = with_points = point_count = None
    if UnitKind.PAIR in asked:
        pair_count = pairs.count_possible(store, "", Condition())
        assigned_pairs = pairs.assigned_count(store) if pairs.any_assigned(store) else None
        if pack_for and assigned_pairs is not None:
            pair_count, assigned_pairs = assigned_pairs, None
    if UnitKind.POINT in asked:
        with_points = tasks.total() - inventory.outputs_without_points(store)
        point_count = inventory.point_count(store, _MAX_UNFIXED_POINT_LISTS)
    return StudyStatus(
        papers=papers.count(store),
        outputs=tasks.total(),
        claims=sum(group.claims for group in groups),
        pairs=pair_count,
        assigned_pairs=assigned_pairs,
        outputs_with_points=with_points,
        points=point_count,
        work_noun=noun,
        tasks=tasks,
        systems=sorted({group.system for group in groups} - {""}),
        protocol=protocol,
        round=round_number,
        redo=next((each.redo for each in rounds.begun(store) if each.number == round_number), ""),
        blind=is_blind(store),
        metrics=inventory.metrics(store),
        scored_outputs=inventory.outputs_with(store, "score_rows"),
        checked_outputs=inventory.outputs_with(store, "flags"),
        flagged_claims=inventory.flagged_claims(store),
        assigned=assigned,
        needs_reassigning=is_shared_out and (not assigned or plan.get("study_size") != tasks.total()),
        has_other_work=is_shared_out
        and pairs.any_assigned(store)
        and plan.get("work_noun", "output") != noun,
        answers=kinds,
        replaced_answers=replaced,
        disagreements=sum(1 for _ in inventory.disputed_places(store)),
        samples=inventory.sample_progress(store),
        judges=sorted(name for name, kind in answers if kind == "model"),
        people=_people(store, protocol, answers) if protocol else [],
        packs_returned=team.packs_returned(store),
        pack_for=pack_for,
        notice=settings.get(store, "notice") or "",
        unfinished_imports=inventory.unfinished_imports(store),
    )


def _people(store: Store, protocol: Protocol, answers: Counter[tuple[str, AnswerKind]]) -> list[PersonStatus]:
    assigned = team.assignees(store)
    members = team.plan(store).get("annotators", assigned)
    aside, packed, accuracies = (
        labels.annotators_set_aside(store),
        team.packs_out(store),
        team.accuracies(store),
    )
    names = {*assigned, *members, *packed, *(name for name, kind in answers if kind in team.ASSIGNED_KINDS)}
    people = []
    for name in sorted(names):
        states = {
            PersonState.SET_ASIDE: name in aside,
            PersonState.LEFT: name in assigned and name not in members,
            PersonState.NOTHING_ASSIGNED: bool(assigned) and name not in assigned,
            PersonState.HAS_PACK: name in packed,
        }
        people.append(
            PersonStatus(
                name,
                work_progress(store, protocol, name),
                sum(answers[name, kind] for kind in team.ASSIGNED_KINDS),
                accuracies.get((name, "practice")),
                accuracies.get((name, "check")),
                [state for state, holds in states.items() if holds],
            )
        )
    return people
