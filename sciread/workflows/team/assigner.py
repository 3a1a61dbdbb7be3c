"""Working out each person's assignments from a plan and the work done so far."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.records.labels import LabelKind
from sciread.records.papers import Paper
from sciread.records.scope import Scope
from sciread.stats.dealing import PaperToAssign, assign_readers, draw_order, pairs_without_overlap
from sciread.store import labels, outputs, papers, team
from sciread.store import scope as scopes
from sciread.store.connection import Store
from sciread.store.outputs import OutputHeader
from sciread.store.team import DecisionTopic
from sciread.text.display import count, one_line
from sciread.workflows.progress import finished_keys
from sciread.workflows.study import protocol_of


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

    @property
    def readers_per_paper(self) -> int:
        """`overlap`, or its default."""
        return self.overlap or min(2, len(self.annotators))

    @property
    def sample_settings(self) -> tuple[object, ...]:
        """What the sample depends on."""
        return self.sample, self.seed, self.stratify, sorted(map(tuple, self.where))

    @property
    def item_keys(self) -> set[str]:
        """The keys of the practice and check items."""
        return {*self.practice, *self.checks}


class Workload(NamedTuple):
    """How much one person is assigned, without practice and check items."""

    papers: int
    outputs: int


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


class Assigner:
    """Works out who gets which outputs. It reads the study and writes nothing."""

    def __init__(self, store: Store, plan: AssignmentPlan) -> None:
        self.store, self.plan = store, plan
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

    def run(self) -> tuple[team.Assignments, AssignOutcome]:
        """The assignments that should be in force, and an account of them."""
        plan = self.plan
        strata = self._strata()
        order = self._draw_sample(strata)
        readers = self._choose_readers(order, strata)
        papers_of = {name: [paper for paper in readers if name in readers[paper]] for name in plan.annotators}
        wanted: team.Assignments = {
            name: {header.key: "independent" for paper in own for header in self.pool[paper]}
            for name, own in papers_of.items()
        }
        outcome = AssignOutcome(
            plan=replace(plan, drawn=order if plan.sample else ()),
            papers=len(order),
            outputs=sum(len(self.pool[paper]) for paper in order),
            shared_papers=sum(len(readers[paper]) > 1 for paper in order),
            strata=dict(Counter(strata[paper] for paper in order).most_common()) if plan.stratify else {},
            workloads={name: Workload(len(papers_of[name]), len(wanted[name])) for name in plan.annotators},
            notes=self.notes,
        )
        item_kinds: dict[str, LabelKind] = dict.fromkeys(plan.practice, "practice")
        item_kinds.update(dict.fromkeys(plan.checks, "check"))
        for name, own in wanted.items():
            own.update((key, kind) for key, kind in item_kinds.items() if key not in self.begun[name])
        self._note_changes(wanted)
        return wanted, outcome

    def _strata(self) -> dict[str, str]:
        """Each paper's stratum. Under a field of outputs, it is the set of its outputs' values."""
        if not self.plan.stratify:
            return dict.fromkeys(self.pool, "")
        known = scopes.field_names(self.store)
        matches = [name for name in known if name.casefold() == self.plan.stratify.casefold()]
        if not matches:
            raise SciReadError(
                f"--stratify {self.plan.stratify}: the study has no such field. It has {', '.join(known)}."
            )
        name = self.plan.stratify if self.plan.stratify in matches else matches[0]
        return {paper.key: self._stratum(paper, name) for paper in papers.stream(self.store, only=[name])}

    def _stratum(self, paper: Paper, field: str) -> str:
        paper_value = papers.field_values(paper).get(field)
        values: set[str] = set()
        for header in self.pool.get(paper.key, ()):
            own = {"id": header.id, "system": header.system, "task": header.task, "paper": paper.id}
            value = {**header.extra, **own}.get(field, paper_value)
            items = value if isinstance(value, list | tuple) else [value]
            values.update(str(item) for item in items if item not in (None, ""))
        return one_line(", ".join(sorted(values)), 200) or "(none)"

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
        begun_outside = [
            PaperToAssign(paper, len(self.pool[paper]), 0, fixed[paper] & held[paper]) for paper in outside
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
                    len(self.pool[paper]),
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
                # Someone who has left fills a seat only with a whole paper.
                finished = finished_keys(self.store, protocol_of(self.store), name)
                keeps = {paper for paper in has if all(each.key in finished for each in self.pool[paper])}
            for paper in has:
                held[paper] |= {name}
            for paper in keeps:
                fixed[paper] |= {name}
        return fixed, held

    def _note_changes(self, wanted: team.Assignments) -> None:
        """Tell of people who are set aside, have left, or have a pack."""
        packed, aside = team.packs_out(self.store), labels.annotators_set_aside(self.store)
        for name in sorted(aside & wanted.keys()):
            self.notes.append(
                f"{name}'s labels are set aside. To give those papers to others, leave {name} out of --annotators."
            )
        for name in sorted(self.current.keys() - wanted.keys()):
            if self.current[name].keys() - self.begun[name] - self.item_keys:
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
            if was_packed and wanted[name] != self.current[name]:
                self.notes.append(f"{name}'s work has changed since it was packed: send a new pack.")
