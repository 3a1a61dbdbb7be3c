"""Working out each person's assignments from a plan and the work done so far."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.records.labels import LabelKind
from sciread.records.scope import Scope
from sciread.records.units import Unit, UnitKind
from sciread.stats.dealing import PaperToAssign, assign_readers, draw_order, pairs_without_overlap
from sciread.store import inventory, labels, outputs, papers, team
from sciread.store.connection import Store
from sciread.store.outputs import OutputHeader
from sciread.store.pairs import PairWork
from sciread.store.team import DecisionTopic
from sciread.text.display import count
from sciread.workflows.progress import finished_keys, work_noun
from sciread.workflows.study import protocol_of
from sciread.workflows.team.pair_assigner import PairAssigner, PairDesign
from sciread.workflows.team.strata import strata_of


@dataclass(frozen=True)
class AssignmentPlan:
    """How a study is shared out.

    It is stored under its fields' names, so a later `assign` need only name what changes.
    """

    annotators: Sequence[str] = ()
    overlap: int | None = None
    """How many people judge a shared paper. None is two, or one for a team of one."""
    share: float = 1.0
    """The share of papers that `overlap` people judge. The others get one."""
    sample: int = 0
    """How many papers to draw. 0 takes every paper."""
    seed: int = 0
    stratify: str = ""
    where: Sequence[Sequence[str]] = ()
    drawn: Sequence[str] = ()
    """The keys of the sample's papers, so that importing more papers does not change it."""
    practice: Sequence[str] = ()
    """The keys of the outputs that are practice items. `checks` has those of the check items."""
    checks: Sequence[str] = ()
    study_size: int = 0
    """How many outputs the study had when it was assigned, so that `status` can tell when to assign again."""
    pairs: int = 0
    """How many pairs to draw of each paper and task. 0 takes every pair."""
    baseline: str = ""
    """The system that is in every pair, if any."""
    work_noun: str = "output"
    """What the protocol had people judge when it was assigned, for the same purpose as `study_size`."""

    @property
    def readers_per_paper(self) -> int:
        """`overlap`, or its default."""
        return self.overlap or min(2, len(self.annotators))

    @property
    def sample_settings(self) -> tuple[object, ...]:
        """What the sample depends on."""
        return self.sample, self.seed, self.stratify, sorted(map(tuple, self.where))

    @property
    def pair_design(self) -> PairDesign:
        return PairDesign(self.pairs, self.baseline, self.seed)

    def draws_pairs_as(self, other: "AssignmentPlan") -> bool:
        """Whether both have the settings that a paper's pairs depend on."""
        return self.pair_design == other.pair_design and {*map(tuple, self.where)} == {
            *map(tuple, other.where)
        }

    @property
    def item_keys(self) -> set[str]:
        """The keys of the practice and check items."""
        return {*self.practice, *self.checks}


class Workload(NamedTuple):
    """How much one person is assigned, without practice and check items."""

    papers: int
    outputs: int
    pairs: int = 0


class AssignedWork(NamedTuple):
    """What should be in force: each person's outputs and, if the protocol asks about any, their pairs."""

    outputs: team.Assignments
    pairs: dict[str, PairWork] | None


@dataclass
class AssignOutcome:
    """What `assign` did, for the command to print."""

    plan: AssignmentPlan
    papers: int
    outputs: int
    shared_papers: int
    strata: dict[str, int]
    """The number of papers in each stratum, largest first. Empty without `--stratify`."""
    workloads: dict[str, Workload]
    notes: list[str]
    blind: bool = False
    pairs: int = 0
    items: Counter[LabelKind] = field(default_factory=Counter)
    """How many practice and check items there are."""
    unlinked_systems: dict[str, list[str]] = field(default_factory=dict)
    """By task, the systems that no pair links with most others."""


class Assigner:
    """Works out who gets which outputs and pairs. It reads the study and writes nothing."""

    def __init__(self, store: Store, plan: AssignmentPlan, known_units: Iterable[Unit] = ()) -> None:
        """`known_units` are those that will have a known answer."""
        self.protocol = protocol_of(store)
        self.store, self.plan = store, replace(plan, work_noun=work_noun(self.protocol))
        self.has_singles = self.plan.work_noun != "pair"
        """Whether outputs are judged one at a time."""
        self.item_kinds: dict[str, LabelKind] = dict.fromkeys(plan.practice, "practice")
        self.item_kinds.update(dict.fromkeys(plan.checks, "check"))
        self.item_pairs: PairWork = {
            unit: kind
            for unit in known_units
            if (kind := self.item_kinds.get(unit.other)) and kind == self.item_kinds.get(unit.output)
        }
        self.notes: list[str] = []
        self.current = team.assignments(store)
        self.begun: dict[str, set[str]] = defaultdict(set)
        """For each person, the outputs on which they have an independent label."""
        self.item_keys = plan.item_keys
        """Outputs that stay out of the results, also those that were practice or checks only earlier."""
        for name, key, kind in team.begun_work(store):
            if kind == "independent":
                self.begun[name].add(key)
            elif kind in ("practice", "check"):
                self.item_keys.add(key)
        self.pool: dict[str, list[OutputHeader]] = {}
        """The outputs to assign, by paper."""
        self.papers_with_items: set[str] = set()
        for header in outputs.headers(store, Scope([(name, value) for name, value in plan.where])):
            if header.key in self.item_keys:
                self.papers_with_items.add(header.paper)
            else:
                self.pool.setdefault(header.paper, []).append(header)
        if not self.pool:
            if self.papers_with_items:
                which = " but practice and check items"
            else:
                which = " that matches --where" if plan.where else ""
            raise SciReadError(f"{store.path} has no output{which}, so there is nothing to assign.")
        self.pairing = None if self.plan.work_noun == "output" else self._start_pairing()

    def _start_pairing(self) -> PairAssigner:
        """Where only pairs are judged, this takes the papers that have none out of the pool."""
        plan, earlier = self.plan, AssignmentPlan(**team.plan(self.store))
        pairing = PairAssigner(
            self.store, self.pool, plan.annotators, plan.pair_design, plan.draws_pairs_as(earlier)
        )
        unpaired = [paper for paper in self.pool if not pairing.count_of(paper)]
        if len(unpaired) == len(self.pool):
            self._refuse_or_note_no_pair("No paper" + " that matches --where" * bool(plan.where))
        elif unpaired:
            fate = "No pairs for" if self.has_singles else "Left out:"
            self.notes.append(f"{fate} {count(len(unpaired), 'paper')} without {self._what_a_pair_needs}.")
        for paper in () if self.has_singles else unpaired:
            del self.pool[paper]
        return pairing

    @property
    def _what_a_pair_needs(self) -> str:
        if self.plan.baseline:
            return f"outputs of {self.plan.baseline} and of another system for one task"
        return "two outputs of one task"

    def _refuse_or_note_no_pair(self, no_paper: str) -> None:
        message = f"{no_paper} has {self._what_a_pair_needs}, so there is no pair to compare."
        if self.plan.pairs or self.plan.baseline or not self.has_singles:
            raise SciReadError(message)
        self.notes.append(message)

    def run(self) -> tuple[AssignedWork, AssignOutcome]:
        """The assignments that should be in force, and an account of them."""
        plan, pairing = self.plan, self.pairing
        strata = strata_of(self.store, self.pool, plan.stratify)
        order = self._draw_sample(strata)
        if pairing:
            pairing.draw(order)
            if not any(pairing.drawn.values()) and any(map(pairing.count_of, self.pool)):
                self._refuse_or_note_no_pair("No paper of the sample")
        readers = self._choose_readers(order, strata)
        papers_of = {name: [paper for paper in readers if name in readers[paper]] for name in plan.annotators}
        pairs_of = self._choose_pairs(pairing, papers_of) if pairing else {}
        wanted: team.Assignments = {
            name: dict.fromkeys(self._outputs_needed(own, pairs_of.get(name, ())), "independent")
            for name, own in papers_of.items()
        }
        drawn_pairs = [unit for paper in order for unit in pairing.drawn[paper]] if pairing else []
        drawn_outputs = self._outputs_needed(order, drawn_pairs)
        outcome = AssignOutcome(
            plan=replace(plan, drawn=order if plan.sample else ()),
            papers=len(order),
            outputs=len(drawn_outputs),
            shared_papers=sum(len(readers[paper]) > 1 for paper in order),
            strata=dict(Counter(strata[paper] for paper in order).most_common()) if plan.stratify else {},
            workloads={
                name: Workload(len(papers_of[name]), len(wanted[name]), len(pairs_of.get(name, ())))
                for name in plan.annotators
            },
            notes=self.notes,
            pairs=len(drawn_pairs),
            items=Counter(self.item_kinds.values() if self.has_singles else ()),
            unlinked_systems=pairing.unlinked_systems(order) if pairing else {},
        )
        outcome.items.update(self.item_pairs.values() if pairing else ())
        for name, own in wanted.items():
            self._add_items(name, own, pairs_of.get(name))
        self._note_lacking_points(drawn_outputs)
        self._note_changes(wanted, pairs_of)
        return AssignedWork(wanted, pairs_of if pairing else None), outcome

    def _choose_pairs(self, pairing: PairAssigner, papers_of: dict[str, list[str]]) -> dict[str, PairWork]:
        """The pairs of each of the team, and those that someone who has left keeps."""
        pairing.draw(sorted({paper for own in papers_of.values() for paper in own} - pairing.drawn.keys()))
        pairs_of = {}
        for name in {*papers_of, *self.current}:
            had = self.current.get(name, {}).keys() - (self.item_keys - self.begun[name])
            pairs_of[name] = pairing.work_of(name, set(papers_of.get(name, ())), had)
        return pairs_of

    def _outputs_needed(self, papers: Iterable[str], pairs: Iterable[Unit]) -> list[str]:
        """The keys of the outputs that are judged one at a time on some papers, or in some pairs."""
        singles = [header.key for paper in papers for header in self.pool[paper]] if self.has_singles else []
        return list(dict.fromkeys([*singles, *(key for unit in pairs for key in unit.outputs)]))

    def _add_items(self, name: str, own: dict[str, LabelKind], own_pairs: PairWork | None) -> None:
        """Give someone the practice and check items, but for outputs that they have judged in earnest."""
        begun = self.begun[name]
        if self.has_singles:
            own.update((key, kind) for key, kind in self.item_kinds.items() if key not in begun)
        for unit, kind in self.item_pairs.items():
            if own_pairs is not None and begun.isdisjoint(unit.outputs):
                own_pairs[unit] = kind
                own.update(dict.fromkeys(unit.outputs, kind))

    def _note_lacking_points(self, keys: Sequence[str]) -> None:
        if self.protocol.questions_on(UnitKind.POINT) and (
            number := inventory.outputs_without_points(self.store, keys)
        ):
            self.notes.append(
                f"There are no key points for {number:,} of the {count(len(keys), 'output')}. "
                "To give them some, import their papers' points, contributions or reference."
            )

    def _size(self, paper: str) -> int:
        """What a paper adds to someone's load: its outputs that are judged one at a time, and its pairs."""
        return len(self.pool[paper]) * self.has_singles + (
            self.pairing.count_of(paper) if self.pairing else 0
        )

    def _draw_sample(self, strata: dict[str, str]) -> list[str]:
        """The keys of the papers to assign, in the order of the draw. A stored sample is kept."""
        plan = self.plan
        if kept := [paper for paper in plan.drawn if paper in self.pool]:
            return kept
        key_by_id = {p.id: p.key for p in papers.stream(self.store, only=()) if p.key in self.pool}
        order = []
        # A paper with a practice or check item lacks an output in the results, so those come last.
        for has_items in (False, True):
            part = {
                alias: strata[key]
                for alias, key in key_by_id.items()
                if (key in self.papers_with_items) == has_items
            }
            order += [key_by_id[alias] for alias in draw_order(part, plan.seed)]
        if plan.sample > len(order):
            self.notes.append(
                f"--sample {plan.sample} is more than there are: all {count(len(order), 'paper')} were taken."
            )
        return order[: plan.sample or None]

    def _choose_readers(self, order: list[str], strata: dict[str, str]) -> dict[str, frozenset[str]]:
        """Who judges each paper. More papers overlap than `share` asks, if every pair needs that to share one."""
        plan, members = self.plan, self.plan.annotators
        fixed, held = self._current_readers()
        # Papers that were begun under an earlier sample stay with those who began them.
        outside = sorted(paper for paper in self.pool.keys() - set(order) if fixed[paper] & held[paper])
        sizes = {paper: self._size(paper) for paper in (*order, *outside)}
        begun_outside = [
            PaperToAssign(paper, sizes[paper], 0, fixed[paper] & held[paper]) for paper in outside
        ]
        if begun_outside:
            self.notes.append(
                f"{count(len(begun_outside), 'paper')} outside the sample had been begun, and stay assigned."
            )
        # Until work begins, who reads what depends on nothing but the plan.
        work_has_begun = any(fixed[paper] & held[paper] for paper in self.pool)
        shared_count = asked_count = math.ceil(round(plan.share * len(order), 6))
        while True:
            to_assign = [
                PaperToAssign(
                    paper,
                    sizes[paper],
                    plan.readers_per_paper if rank < shared_count else 1,
                    fixed[paper],
                    held[paper] if work_has_begun else frozenset(),
                    strata[paper],
                )
                for rank, paper in enumerate(order)
            ]
            readers = assign_readers(to_assign + begun_outside, members, plan.seed)
            pairs_apart = (
                pairs_without_overlap(readers.values(), members) if plan.readers_per_paper > 1 else []
            )
            if not pairs_apart or shared_count == len(order):
                break
            shared_count = min(
                len(order), shared_count + math.ceil(len(pairs_apart) / math.comb(plan.readers_per_paper, 2))
            )
        if shared_count > asked_count:
            self.notes.append(
                f"--share gives {count(asked_count, 'paper')}, too few for every pair to share one, "
                f"so {shared_count} overlap."
            )
        if pairs_apart:
            pairs = "; ".join(" and ".join(pair) for pair in pairs_apart[:5])
            if len(pairs_apart) > 5:
                pairs += "; ..."
            self.notes.append(
                f"Too few papers are free for every pair to share one ({pairs} share none). "
                "Raise --sample or --overlap."
            )
        return readers

    def _current_readers(self) -> tuple[dict[str, frozenset[str]], dict[str, frozenset[str]]]:
        """For each paper, who must keep it, and who has it now."""
        fixed: dict[str, frozenset[str]] = defaultdict(frozenset)
        held: dict[str, frozenset[str]] = defaultdict(frozenset)
        aside, packed = labels.annotators_set_aside(self.store), team.packs_out(self.store)
        paper_of = {header.key: paper for paper, headers in self.pool.items() for header in headers}
        for name in {*self.current, *self.plan.annotators}:
            has = {paper_of[key] for key in self.current.get(name, ()) if key in paper_of}
            if name in self.plan.annotators:
                keeps = {paper_of[key] for key in self.begun[name] if key in paper_of}
                if name in packed:
                    keeps |= has
            elif name in aside:
                keeps = set()
            else:
                keeps = self._finished_papers(name, has)  # Someone who has left fills a seat only with those.
            for paper in has:
                held[paper] |= {name}
            for paper in keeps:
                fixed[paper] |= {name}
        return fixed, held

    def _finished_papers(self, name: str, among: set[str]) -> set[str]:
        if self.has_singles:
            finished = finished_keys(self.store, self.protocol, name)
            among = {paper for paper in among if all(each.key in finished for each in self.pool[paper])}
        return self.pairing.finished_papers(name, among) if self.pairing else among

    def _note_changes(self, wanted: team.Assignments, pairs_of: dict[str, PairWork]) -> None:
        """Tell of people who are set aside, have left, or have a pack."""
        packed, aside = team.packs_out(self.store), labels.annotators_set_aside(self.store)
        with_other_pairs = {
            name for name, own in pairs_of.items() if self.pairing and self.pairing.has_changed(name, own)
        }
        for name in sorted(aside & wanted.keys()):
            self.notes.append(
                f"{name}'s labels are set aside. To give those papers to others, leave {name} out of --annotators."
            )
        for name in sorted(self.current.keys() - wanted.keys()):
            if self.current[name].keys() - self.begun[name] - self.item_keys or name in with_other_pairs:
                out = " Merge the pack that is still out, then assign again." if name in packed else ""
                self.notes.append(
                    f"{name} has left. Finished work stays, and the rest went to the others.{out}"
                )
        for name in sorted(wanted.keys() & self.current.keys()):
            if name in packed:
                self.notes.append(
                    f"{name} has a pack that may hold finished work, so none of those papers moved."
                )
            was_packed = team.decided_value(self.store, DecisionTopic.PACK.about(name)) is not None
            if was_packed and (wanted[name] != self.current[name] or name in with_other_pairs):
                self.notes.append(f"{name}'s work has changed since it was packed: send a new pack.")
