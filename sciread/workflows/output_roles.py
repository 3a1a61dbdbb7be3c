"""An output's role in its study's design, as `export outputs` writes it and `import outputs` takes it back.

A report rests on more than papers, outputs, labels and scores: practice and check items stay out of it, samples
are weighted back, and labels name key points as they were fixed. Each output's row carries its own part of that,
and names no annotator.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_mapping
from sciread.readers.mapping.outputs import OutputRow
from sciread.records.outputs import Output
from sciread.records.samples import Drawn, Sample
from sciread.records.units import Unit
from sciread.store import exports, outputs, papers, points, reviews, team
from sciread.store.connection import Store
from sciread.store.points import PaperTask
from sciread.store.scope import Condition
from sciread.store.team import DecisionTopic, KnownAnswer
from sciread.text.points import POINT_FIELDS, key_points
from sciread.workflows.importing.run import ImportRun

if TYPE_CHECKING:
    from pydantic import TypeAdapter

ROLE_FIELD = "sciread_role"
"""The export's column. Its name is ours, so that it hides no kept column."""
_PLAN_FIELDS = {"practice": "practice", "check": "checks"}
"""The field of the plan that lists each kind of item."""
_PARTIAL_ADVICE = "The file has only a part of it, which would give wrong estimates."


@dataclass(frozen=True)
class _Answer:
    claim: int
    question: str
    value: str
    explanation: str
    point: int = 0
    other: str = ""
    """The id of the output shown as B. These two are left out where they are empty."""


@dataclass(frozen=True)
class _PaperSample:
    """The sample that `assign` drew: its options, and how many `papers` it has."""

    sample: int
    seed: int
    stratify: str
    where: tuple[tuple[str, str], ...]
    papers: int


@dataclass(frozen=True)
class _PaperTurn:
    """The place of an output's paper in the draw, from 0."""

    turn: int
    of: _PaperSample


@dataclass(frozen=True)
class _ClaimSample:
    """The sample that `review` drew: the fields of its `Sample`, and how many `claims` it has."""

    id: str
    time: str
    size: int
    seed: int
    scope: str
    strata: dict[str, int]
    claims: int


@dataclass(frozen=True)
class _ClaimTurn:
    claim: int
    turn: int
    stratum: str


@dataclass(frozen=True)
class _ClaimTurns:
    """The places of an output's claims in one sample."""

    turns: list[_ClaimTurn]
    of: _ClaimSample


@dataclass
class _Role:
    """What the column holds. Its fields' names are part of the export, and those that are empty are left out."""

    item: Literal["practice", "check", None] = None
    known_answers: list[_Answer] = field(default_factory=list)
    paper_sample: _PaperTurn | None = None
    review_samples: list[_ClaimTurns] = field(default_factory=list)
    points: list[str] = field(default_factory=list)
    """Its fixed key points, where its paper's fields no longer give them or a known answer names one."""


@cache
def _role_adapter() -> "TypeAdapter[_Role]":
    from pydantic import TypeAdapter  # Most files have no roles.

    return TypeAdapter(_Role)


class ExportedRoles:
    """The roles of a study's outputs, read once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._roles: defaultdict[str, _Role] = defaultdict(_Role)
        plan = team.plan(store)
        for kind in ("practice", "check"):
            for key in plan.get(_PLAN_FIELDS[kind], ()):
                self._roles[key].item = kind
        known = team.known_answers(store)
        ids = {"": ""} | exports.output_ids(store, {answer.unit.other for answer in known}, Condition())
        for (key, claim, point, other), question, value, explanation in known:
            if other in ids:
                answer = _Answer(claim, question, value, explanation, point, ids[other])
                self._roles[key].known_answers.append(answer)
        for role in self._roles.values():  # Keys are random, and two exports of one design should be equal.
            role.known_answers.sort(key=lambda answer: (answer.claim, answer.point, answer.other))
        self._fixed_points = points.fixed(store)
        for sample in reviews.samples(store):
            self._add_claim_sample(sample)
        self._paper_turns = _paper_turns(store, plan) if plan.get("sample") else {}

    def _add_claim_sample(self, sample: Sample) -> None:
        described = _ClaimSample(
            sample.id,
            sample.time,
            sample.size,
            sample.seed,
            sample.scope,
            dict(sample.strata),
            len(sample.claims),
        )
        turns: defaultdict[str, list[_ClaimTurn]] = defaultdict(list)
        for turn, drawn in enumerate(sample.claims):
            turns[drawn.output].append(_ClaimTurn(drawn.claim, turn, drawn.stratum))
        for key, own in turns.items():
            self._roles[key].review_samples.append(_ClaimTurns(own, described))

    def of(self, output: Output) -> dict[str, Any] | None:
        """An output's cell. None if it is an output like any other."""
        role = self._roles.get(output.key, _Role())
        texts = self._points_to_carry(output, is_needed=any(answer.point for answer in role.known_answers))
        if output.key not in self._roles and output.paper not in self._paper_turns and not texts:
            return None
        cell = asdict(replace(role, paper_sample=self._paper_turns.get(output.paper), points=list(texts)))
        cell["known_answers"] = [
            {name: value for name, value in answer.items() if value or name not in ("point", "other")}
            for answer in cell["known_answers"]
        ]
        return {name: value for name, value in cell.items() if value}

    def _points_to_carry(self, output: Output, is_needed: bool) -> points.Points:
        if is_needed:
            return points.of_task(self._store, output.paper, output.task)
        fixed = self._fixed_points.get(PaperTask(output.paper, output.task), ())
        if fixed and key_points(papers.get(self._store, output.paper, POINT_FIELDS), output) != fixed:
            return fixed
        return ()


def _paper_turns(store: Store, plan: dict[str, Any]) -> dict[str, _PaperTurn]:
    """By key, the papers of the plan's sample. One with no output has no row to carry it."""
    with_outputs = {header.paper for header in outputs.headers(store)}
    drawn = [key for key in plan["drawn"] if key in with_outputs]
    where = tuple((name, value) for name, value in plan["where"])
    sample = _PaperSample(plan["sample"], plan["seed"], plan["stratify"], where, len(drawn))
    return {key: _PaperTurn(turn, sample) for turn, key in enumerate(drawn)}


class RoleImporter:
    """Gives the outputs that are new in an import the roles that their rows name.

    An output that the study has keeps its own, so an old export undoes no later decision.
    """

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self._roles: dict[str, _Role] = {}
        """By the output's id."""
        run.final_writes.append(self._write)

    def take(self, row: OutputRow) -> OutputRow:
        """Note a row's role, and return the row without it among the kept columns."""
        if ROLE_FIELD not in row.output.extra:
            return row
        kept = dict(row.output.extra)
        role = _read_role(kept.pop(ROLE_FIELD))
        if not row.output.id:
            self._run.remark("row", f"{ROLE_FIELD} is not read without an id", self._run.place)
        elif outputs.find(self._run.store, row.output.id) is None:
            self._roles[row.output.id] = role
        return row._replace(output=replace(row.output, extra=kept))

    def _write(self) -> None:
        store = self._run.store
        items: defaultdict[str, list[str]] = defaultdict(list)
        drawn_papers: defaultdict[_PaperSample, dict[int, str]] = defaultdict(dict)
        claims: defaultdict[str, dict[int, Drawn]] = defaultdict(dict)
        samples: dict[str, _ClaimSample] = {}
        for alias, role in self._roles.items():
            if (output := outputs.find(store, alias, self._run.batch.id)) is None:
                continue
            numbers = range(len(output.claims) + 1)
            if role.item:
                items[_PLAN_FIELDS[role.item]].append(output.key)
            team.put_known_answers(
                store, list(self._known_answers(output, role, self._fix_points(output, role)))
            )
            if role.paper_sample:
                drawn_papers[role.paper_sample.of][role.paper_sample.turn] = output.paper
            for part in role.review_samples:
                sample = samples.setdefault(part.of.id, part.of)
                for each in part.turns:
                    if each.claim in numbers[1:] and sample.strata.get(each.stratum, 0) > 0:
                        claims[sample.id][each.turn] = Drawn(output.key, each.claim, each.stratum)
        self._write_plan(items, drawn_papers)
        for sample in samples.values():
            if drawn := self._whole("claims", sample.seed, claims[sample.id], sample.claims):
                fields: dict[str, Any] = asdict(sample) | {"claims": tuple(drawn)}
                reviews.restore_sample(store, Sample(**fields))

    def _fix_points(self, output: Output, role: _Role) -> bool:
        """Fix the key points that a role carries. Says whether they are its output's now."""
        if not role.points:
            return False
        carried = {PaperTask(output.paper, output.task): tuple(role.points)}
        points.fix(self._run.store, carried)
        if not (is_fixed := points.fixed(self._run.store, carried) == carried):
            self._run.remark(
                "output", "The study has other key points than the file, and keeps them", output.id
            )
        return is_fixed

    def _known_answers(self, output: Output, role: _Role, has_points: bool) -> Iterator[KnownAnswer]:
        """A role's known answers, but for those whose claim, point or second output the study lacks."""
        for each in role.known_answers:
            other = outputs.find(self._run.store, each.other, self._run.batch.id) if each.other else None
            is_pair = (
                other and other.key != output.key and (other.paper, other.task) == (output.paper, output.task)
            )
            if (
                0 <= each.claim <= len(output.claims)
                and 0 <= each.point <= len(role.points) * has_points
                and (is_pair or not each.other)
            ):
                unit = Unit(output.key, each.claim, each.point, other.key if other else "")
                yield KnownAnswer(unit, each.question, each.value, each.explanation)

    def _write_plan(self, items: dict[str, list[str]], samples: dict[_PaperSample, dict[int, str]]) -> None:
        """Add the items to the plan. A study that is assigned, or has two samples to choose from, gets no sample."""
        from sciread.workflows.team.assigner import AssignmentPlan

        earlier = AssignmentPlan(**team.plan(self._run.store))
        changes: dict[str, Any] = {name: [*getattr(earlier, name), *keys] for name, keys in items.items()}
        if len(samples) == 1 and not earlier.annotators:
            ((sample, turns),) = samples.items()
            if drawn := self._whole("papers", sample.seed, turns, sample.papers):
                changes |= asdict(sample) | {"drawn": drawn}
                del changes["papers"]
        if changes:
            team.decide(self._run.store, DecisionTopic.PLAN, asdict(replace(earlier, **changes)))

    def _whole(self, nouns: str, seed: int, by_turn: dict[int, Any], size: int) -> list[Any]:
        """What a sample drew, in turn. Empty, with a remark, unless the import has all of it."""
        if len(by_turn) == size:
            return [by_turn[turn] for turn in sorted(by_turn)]
        self._run.remark("sample", "Left out", f"{size:,} {nouns}, seed {seed}", _PARTIAL_ADVICE)
        return []


def _read_role(cell: Any) -> _Role:
    try:
        return _role_adapter().validate_python(as_mapping(cell))
    except (RowError, ValueError):
        raise RowError(
            f"its {ROLE_FIELD} is not as `export` wrote it. Restore the cell, or empty it."
        ) from None
