"""The queues of a review: flagged claims, a random sample, disagreements, and where a judge differs."""

import random
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.flags import REASON_KINDS
from sciread.records.labels import LabelKind
from sciread.records.protocol import Protocol
from sciread.records.samples import Drawn, Sample
from sciread.records.scope import EVERYTHING, Scope
from sciread.records.units import Place, Unit, UnitKind
from sciread.store import inventory, labels, outputs, reviews, team, worklists
from sciread.store import scope as scopes
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows.annotating.items import Viewer
from sciread.workflows.annotating.session import ReviewQueue, Session
from sciread.workflows.annotating.start import has_blind_work
from sciread.workflows.annotating.worklist import Visit, Worklist
from sciread.workflows.kept_apart import KeptApart
from sciread.workflows.study import connect, is_blind, protocol_of

MIN_SAMPLE_SIZE = 10


def triage(study: Path, annotator: str, scope: Scope = EVERYTHING, reasons: Sequence[str] = ()) -> Session:
    """Start a review of the flagged claims, riskiest first."""
    with _connect_for_review(study, annotator) as store:
        question = _support_question(store)
        if not reviews.has_flags(store):
            raise SciReadError(f"The claims have no flags yet. First run: sciread flag {shell.quote(study)}")
        found = [claim for claim in _candidate_claims(store, scope, reasons) if claim.flagged]
        if not found:
            raise SciReadError(
                f"No claim is flagged{' there' if scope.where or reasons else ''}. Flags miss errors, so to "
                f"estimate their rate: sciread review {shell.quote(study)} --sample 100"
            )
        found.sort(key=lambda claim: -(claim.risk or 0))
        places = [Place(claim.unit, question) for claim in found]
        return _review_session(store, Viewer(annotator), "triage", "review", places)


def sample(
    study: Path,
    annotator: str,
    size: int,
    *,
    seed: int = 0,
    scope: Scope = EVERYTHING,
    reasons: Sequence[str] = (),
    blind: bool = False,
    tell: Callable[[str], None] = lambda _: None,
) -> Session:
    """Start a review of a random sample of claims. The same size, seed and filters resume an earlier one."""
    if size < MIN_SAMPLE_SIZE:
        raise SciReadError(f"--sample {size}: a rate needs at least {MIN_SAMPLE_SIZE} claims.")
    filters = [*scope.where, *(("reason", reason) for reason in reasons)]
    described = ", ".join(sorted(f"{name}={value}" for name, value in filters))
    with _connect_for_review(study, annotator) as store:
        question = _support_question(store)
        earlier = [other for other in reviews.samples(store) if other.scope == described]
        stored = next((other for other in earlier if (other.size, other.seed) == (size, seed)), None)
        request = Sample(size, seed, described, {}, ())
        apart = KeptApart(store)
        drawn = stored or _draw_sample(store, _candidate_claims(store, scope, reasons), request, apart)
        statements = apart.statements_among(claim.unit for claim in drawn.claims)
        share = f"{len(statements):,} of {sum(drawn.strata.values()):,}"
        tell(f"{'Resuming the' if stored else 'Drew a'} sample of {share} claims.")
        if entries := len(drawn.claims) - len(statements):
            passed_over = count(entries, "reference entry", "reference entries")
            tell(f"It passes over {passed_over}: whether a reference exists counts in no rate of support.")
        if not stored:
            for other in earlier:
                tell(
                    "The report will also have the rate of an earlier sample, which "
                    f"--sample {other.size} --seed {other.seed} resumes."
                )
            if not reviews.has_flags(store):
                tell("The claims have no flags, so it is a simple random sample, not one stratified by risk.")
        places = [Place(claim, question) for claim in statements]
        return _review_session(store, Viewer(annotator, blind or is_blind(store)), "sample", "review", places)


def disagreements(
    study: Path, annotator: str, scope: Scope = EVERYTHING, reasons: Sequence[str] = (), blind: bool = False
) -> Session:
    """Start adjudicating what annotators answered differently, unless someone else has adjudicated it."""
    with _connect_for_review(study, annotator) as store:
        order = {heading.key: index for index, heading in enumerate(outputs.headers(store, scope))}
        questions = [question.name for question in protocol_of(store).questions]
        disputed = inventory.disputed_places(store, team.canonical_name(store, annotator))
        places = [place for place in disputed if place.unit.output in order]
        places = _flagged_for(store, scope, reasons, places)
        if not places:
            raise SciReadError(
                "There is no open disagreement: no unit has different answers from two annotators."
            )
        places.sort(
            key=lambda place: (order[place.unit.output], place.unit.order, questions.index(place.question))
        )
        viewer = Viewer(annotator, blind or is_blind(store), sees_others=True)
        return _review_session(store, viewer, "disagreements", "adjudication", places)


def judge(
    study: Path,
    annotator: str,
    model: str = "",
    scope: Scope = EVERYTHING,
    reasons: Sequence[str] = (),
    blind: bool = False,
) -> Session:
    """Start a review of the units on which a judge and people differ, the widest gap first.

    Its answers are a review's and no adjudications, which would draw people's values towards the judge's.
    """
    from sciread.workflows.reporting.judge_differences import judge_differences

    with _connect_for_review(study, annotator) as store:
        name, places, is_score = judge_differences(store, scope, model)
        if is_score and blind:
            raise SciReadError(f"The answers of {name} are scores, which --blind would hide. Leave it out.")
        if not (places := _flagged_for(store, scope, reasons, places)):
            there = " there" if scope.where or reasons else ""
            raise SciReadError(f"{name} and people differ on no unit{there} that both have answered.")
        viewer = Viewer(annotator, (blind or is_blind(store)) and not is_score, sees_others=True)
        return _review_session(store, viewer, "judge", "review", places)


def inspect(study: Path, annotator: str, units: Iterable[Unit], question: str | None) -> Session:
    """Start a review of some units, such as those behind a cell of the results, with everyone's labels."""
    with _connect_for_review(study, annotator) as store:
        protocol = protocol_of(store)
        places = [_opening_place(protocol, unit, question) for unit in units]
        return _review_session(
            store, Viewer(annotator, sees_others=True), "adjudication", "adjudication", places
        )


def _opening_place(protocol: Protocol, unit: Unit, name: str | None) -> Place:
    """Where to open a unit. A question about another kind of unit opens on the output's first such one."""
    possible = [each for each in protocol.questions if unit.other or each.unit is not UnitKind.PAIR]
    if not possible:
        raise SciReadError("The protocol asks only about pairs, and this is one output by itself.")
    question = min(possible, key=lambda each: (each.name != name, each.unit is not unit.kind))
    if question.unit is not unit.kind:
        unit = question.unit.unit(unit.output, question.unit.numbers(1, 1)[0])
    return Place(unit, question.name)


def _connect_for_review(study: Path, annotator: str) -> Store:
    if has_blind_work(study, annotator):
        raise SciReadError(
            f"{annotator} still has blind work in {study}, and a review shows flags and others' labels. "
            f"Finish it first: {shell.command('annotate', study, '--as', annotator)}"
        )
    return connect(study)


def _support_question(store: Store) -> str:
    if question := protocol_of(store).support:
        return question.name
    raise SciReadError(
        "Reviewing claims needs a support question: one with the options Unsupported, Partial, Supported, or "
        "with a line such as support: {Yes: Supported, No: Unsupported}. Add that "
        f"to the YAML that `sciread protocol {shell.quote(store.path)}` prints, and give that file to the same command."
    )


def _candidate_claims(store: Store, scope: Scope, reasons: Sequence[str]) -> Iterable[reviews.ClaimRisk]:
    if unknown := [reason for reason in reasons if reason not in REASON_KINDS]:
        raise SciReadError(f"--reason {unknown[0]}: the reasons are {', '.join(REASON_KINDS)}.")
    quality_items = team.practice_and_check_keys(store)  # Check items hold planted errors.
    found = reviews.claims(store, scopes.of_outputs(store, scope), reasons)
    return (claim for claim in found if claim.unit.output not in quality_items)


def _flagged_for(store: Store, scope: Scope, reasons: Sequence[str], places: list[Place]) -> list[Place]:
    """Those of some places whose claims are flagged for one of some reasons. Without any reason, all of them."""
    if not reasons:
        return places
    flagged = {claim.unit for claim in _candidate_claims(store, scope, reasons)}
    return [place for place in places if place.unit in flagged]


def _draw_sample(
    store: Store, claims: Iterable[reviews.ClaimRisk], request: Sample, apart: KeptApart
) -> Sample:
    """Draw and store a sample with the size, seed and scope of `request`.

    Only the texts of drawn claims are read, and one more is drawn for each that proves a reference entry. The
    entries stay in the stored sample, since the estimate needs their share of each stratum.
    """
    from sciread.stats import sampling

    population = list(claims)
    if not population:
        raise SciReadError("No claim matches these filters.")
    strata = sampling.stratify([claim.risk for claim in population], [claim.flagged for claim in population])
    rng = random.Random(request.seed)
    chosen = sampling.draw_sample(strata, request.size, rng)
    wanted = len(chosen)
    while (found := len(apart.statements_among(population[n].unit for n in chosen))) < wanted:
        rest = sorted(set(range(len(population))).difference(chosen))
        if not rest:
            break
        further = sampling.draw_sample([strata[n] for n in rest], wanted - found, rng)
        chosen += (rest[n] for n in further[: wanted - found])
    if not found:
        raise SciReadError(
            "Only reference entries match these filters, and they count in no rate of support."
        )
    drawn = tuple(Drawn(population[n].unit.output, population[n].unit.claim, strata[n]) for n in chosen)
    result = Sample(request.size, request.seed, request.scope, dict(Counter(strata)), drawn)
    reviews.add_sample(store, result)
    return result


def _review_session(
    store: Store, viewer: Viewer, queue: ReviewQueue, kind: LabelKind, places: Collection[Place]
) -> Session:
    viewer = replace(viewer, annotator=team.canonical_name(store, viewer.annotator))
    positions = worklists.positions(store, {key for place in places for key in place.unit.outputs})
    own = [label for label in labels.current(store, viewer.annotator) if label.kind == kind]
    answered, sides = (
        {label.place for label in own if label.value},
        {label.place.either_way: label.place for label in own},
    )
    present = [
        sides.get(place.either_way, place) for place in places if positions.keys() >= {*place.unit.outputs}
    ]
    if not present:
        raise SciReadError("Those outputs are no longer in the study.")
    visits = [
        Visit(positions[place.unit.output], kind, place, other=positions.get(place.unit.other, 0))
        for place in present
    ]
    done = (index for index, place in enumerate(present) if place in answered)
    return Session(store, protocol_of(store), viewer, Worklist(visits, done), queue)
