"""From a plan and the work done so far to each person's assignments."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sciread.errors import SciReadError
from sciread.records.scope import Scope
from sciread.stats.dealing import Lot, deal, draw_order, strangers
from sciread.store import labels, outputs, papers, team
from sciread.store import scope as scopes
from sciread.store.connection import Store
from sciread.store.outputs import OutputHeader
from sciread.text.display import count, one_line
from sciread.workflows.progress import finished_keys
from sciread.workflows.study import protocol_of


@dataclass(frozen=True)
class Plan:
    """How a study is shared out. It is stored, so a later `assign` need only name what changes."""

    annotators: Sequence[str] = ()
    overlap: int | None = None
    """None is two, or one for a team of one."""
    share: float = 1.0
    """The share of papers that `overlap` people judge. The others get one."""
    sample: int = 0
    """0 takes every paper."""
    seed: int = 0
    stratify: str = ""
    where: Sequence[Sequence[str]] = ()
    drawn: Sequence[str] = ()
    """The keys of the sample's papers, so that importing more papers does not change it."""
    practice: Sequence[str] = ()
    checks: Sequence[str] = ()
    study_size: int = 0
    """The study's outputs at the deal, so that `status` can tell when another is due."""

    @property
    def readers(self) -> int:
        return self.overlap or min(2, len(self.annotators))

    @property
    def draw(self) -> tuple[object, ...]:
        """What the sample depends on."""
        return self.sample, self.seed, self.stratify, sorted(map(tuple, self.where))


@dataclass
class AssignOutcome:
    plan: Plan
    papers: int
    outputs: int
    shared_papers: int
    strata: dict[str, int]
    loads: dict[str, tuple[int, int]]
    """Each person's papers and outputs, practice and checks aside."""
    notes: list[str]
    blind: bool = False


class Assigner:
    def __init__(self, store: Store, plan: Plan) -> None:
        self.store, self.plan = store, plan
        self.notes: list[str] = []
        self.current = team.assignments(store)
        self.started: dict[str, set[str]] = defaultdict(set)
        self.gold = {*plan.practice, *plan.checks}
        """Outputs that stay out of the results, also those that were practice or checks only earlier."""
        for name, key, kind in team.touched(store):
            if kind == "independent":
                self.started[name].add(key)
            elif kind in ("practice", "check"):
                self.gold.add(key)
        self.pool: dict[str, list[OutputHeader]] = {}
        self.with_gold = set()
        for heading in outputs.headings(store, Scope([(name, value) for name, value in plan.where])):
            if heading.key in self.gold:
                self.with_gold.add(heading.paper)
            else:
                self.pool.setdefault(heading.paper, []).append(heading)
        if not self.pool:
            which = (
                " but practice and check items"
                if self.with_gold
                else " that matches --where" * bool(plan.where)
            )
            raise SciReadError(f"{store.path} has no output{which}, so there is nothing to assign.")

    def deal(self) -> tuple[team.Assignments, AssignOutcome]:
        plan = self.plan
        strata = self._strata()
        order = self._draw(strata)
        readers = self._share_out(order, strata)
        given = {name: [paper for paper in readers if name in readers[paper]] for name in plan.annotators}
        wanted = {
            name: {heading.key: "independent" for paper in own for heading in self.pool[paper]}
            for name, own in given.items()
        }
        outcome = AssignOutcome(
            plan=replace(plan, drawn=order if plan.sample else ()),
            papers=len(order),
            outputs=sum(len(self.pool[paper]) for paper in order),
            shared_papers=sum(len(readers[paper]) > 1 for paper in order),
            strata=dict(Counter(strata[paper] for paper in order).most_common()) if plan.stratify else {},
            loads={name: (len(given[name]), len(wanted[name])) for name in plan.annotators},
            notes=self.notes,
        )
        for name, own in wanted.items():
            items = dict.fromkeys(plan.practice, "practice") | dict.fromkeys(plan.checks, "check")
            own.update((key, kind) for key, kind in items.items() if key not in self.started[name])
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
        strata = {}
        for paper in papers.stream(self.store, only=[name]):
            own = papers.values(paper).get(name)
            found = [
                getattr(heading, name) if name in ("system", "task") else heading.extra.get(name, own)
                for heading in self.pool.get(paper.key, ())
            ]
            values = {
                str(item) for one in found for item in (one if isinstance(one, list | tuple) else [one])
            }
            strata[paper.key] = one_line(", ".join(sorted(values - {"None", ""})), 200) or "(none)"
        return strata

    def _draw(self, strata: dict[str, str]) -> list[str]:
        plan = self.plan
        if kept := [paper for paper in plan.drawn if paper in self.pool]:
            return kept
        keys = {p.id: p.key for p in papers.stream(self.store, only=()) if p.key in self.pool}
        order = []
        # A paper with a practice or check item lacks an output in the results, so those come last.
        for lacking in (False, True):
            part = {alias: strata[key] for alias, key in keys.items() if (key in self.with_gold) == lacking}
            order += [keys[alias] for alias in draw_order(part, plan.seed)]
        if plan.sample > len(order):
            self.notes.append(
                f"--sample {plan.sample} is more than there are: all {count(len(order), 'paper')} were taken."
            )
        return order[: plan.sample or None]

    def _share_out(self, order: list[str], strata: dict[str, str]) -> dict[str, frozenset[str]]:
        plan, members = self.plan, self.plan.annotators
        fixed, held = self._holders()
        # Papers that were begun under an earlier sample stay with those who began them.
        outside = sorted(paper for paper in self.pool.keys() - set(order) if fixed[paper] & held[paper])
        earlier = [Lot(paper, len(self.pool[paper]), 0, fixed[paper] & held[paper]) for paper in outside]
        if earlier:
            self.notes.append(
                f"{count(len(earlier), 'paper')} outside the sample had been begun, and stay assigned."
            )
        # Until work begins, a deal depends on nothing but the plan.
        begun = any(fixed[paper] & held[paper] for paper in self.pool)
        shared = asked = math.ceil(round(plan.share * len(order), 6))
        while True:
            lots = [
                Lot(
                    paper,
                    len(self.pool[paper]),
                    plan.readers if rank < shared else 1,
                    fixed[paper],
                    held[paper] if begun else frozenset(),
                    strata[paper],
                )
                for rank, paper in enumerate(order)
            ]
            readers = deal(lots + earlier, members, plan.seed)
            apart = strangers(readers.values(), members) if plan.readers > 1 else []
            if not apart or shared == len(order):
                break
            shared = min(len(order), shared + math.ceil(len(apart) / math.comb(plan.readers, 2)))
        if shared > asked:
            self.notes.append(
                f"--share gives {count(asked, 'paper')}, too few for every pair to share one, so {shared} overlap."
            )
        if apart:
            pairs = "; ".join(" and ".join(pair) for pair in apart[:5]) + "; ..." * (len(apart) > 5)
            self.notes.append(
                f"Too few papers are free for every pair to share one ({pairs} share none). "
                "Raise --sample or --overlap."
            )
        return readers

    def _holders(self) -> tuple[dict[str, frozenset[str]], dict[str, frozenset[str]]]:
        """For each paper, who must keep it, and who has it now."""
        fixed: dict[str, frozenset[str]] = defaultdict(frozenset)
        held: dict[str, frozenset[str]] = defaultdict(frozenset)
        aside, packed = labels.set_aside(self.store), team.packs_out(self.store)
        paper_of = {heading.key: paper for paper, headings in self.pool.items() for heading in headings}
        for name in {*self.current, *self.plan.annotators}:
            has = {paper_of[key] for key in self.current.get(name, ()) if key in paper_of}
            if name in self.plan.annotators:
                keeps = {paper_of[key] for key in self.started[name] if key in paper_of}
                keeps |= has if name in packed else set()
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
        packed, aside = team.packs_out(self.store), labels.set_aside(self.store)
        for name in sorted(aside & wanted.keys()):
            self.notes.append(
                f"{name}'s labels are set aside. To give those papers to others, leave {name} out of --annotators."
            )
        for name in sorted(self.current.keys() - wanted.keys()):
            if self.current[name].keys() - self.started[name] - self.gold:
                out = " Merge the pack that is still out, then assign again." if name in packed else ""
                self.notes.append(
                    f"{name} has left. Finished work stays, and the rest went to the others.{out}"
                )
        for name in sorted(wanted.keys() & self.current.keys()):
            if name in packed:
                self.notes.append(
                    f"{name} has a pack that may hold finished work, so none of those papers moved."
                )
            if team.decided(self.store, f"pack:{name}") is not None and wanted[name] != self.current[name]:
                self.notes.append(f"{name}'s work has changed since it was packed: send a new pack.")
