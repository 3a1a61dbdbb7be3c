"""Sharing a study out, again whenever the team changes, and setting someone's labels aside."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sciread.records import SciReadError
from sciread.store import labels, outputs, settings, team
from sciread.store.connection import Store
from sciread.store.permissions import sharing_advice
from sciread.workflows.dealer import Dealer, Outcome, Plan
from sciread.workflows.known_answers import read_known_answers
from sciread.workflows.study import connect, is_blind, protocol_of


def assign(
    study: Path,
    changes: dict[str, Any],
    blind: bool | None = None,
    practice: Path | None = None,
    checks: Path | None = None,
) -> Outcome:
    """Deal the study under its stored plan with `changes` to that plan's fields."""
    with connect(study) as store:
        _refuse_pack(store)
        protocol = protocol_of(store)
        earlier = Plan(**(team.decided(store, "plan") or {}))
        plan = replace(earlier, **changes)
        _check(study, plan)
        if blind is False and protocol.blind:
            raise SciReadError(
                f"The protocol has blind: true. Change it there: sciread protocol {study} FILE"
            )
        known: list[team.KnownAnswer] = []
        for name, file in (("practice", practice), ("checks", checks)):
            if file:
                answers = read_known_answers(store, protocol, file)
                plan = replace(plan, **{name: list(dict.fromkeys(a.output for a in answers))})  # type: ignore[arg-type]
                known += answers
        if both := set(plan.practice) & set(plan.checks):
            ids = ", ".join(sorted(output.id for output in outputs.get_many(store, both).values())[:5])
            raise SciReadError(f"{ids}: a practice item shows its answers, so it cannot be a check item too.")
        if plan.draw != earlier.draw:
            plan = replace(plan, drawn=())

        dealer = Dealer(store, plan)
        wanted, outcome = dealer.deal()
        with store.write():
            team.drop_known_answers(
                store, {a.output for a in known} | ({*earlier.practice, *earlier.checks} - dealer.gold)
            )
            team.put_known_answers(store, known)
            team.replace_assignments(store, wanted)
            team.decide(store, "plan", asdict(outcome.plan))
            if blind is not None:
                team.decide(store, "blind", blind)
        outcome.blind = is_blind(store)
    if len(plan.annotators) > 1 and not earlier.annotators and (advice := sharing_advice(study)):
        outcome.notes.append(advice)
    return outcome


def set_aside(study: Path, names: Sequence[str], aside: bool) -> None:
    """Leave these people's labels out of the results, or bring them back. The log keeps them either way."""
    with connect(study) as store, store.write():
        _refuse_pack(store)
        known = sorted(
            {*labels.annotators(store), *team.assignees(store)} if aside else labels.set_aside(store)
        )
        for name in names:
            if name not in known:
                who = "The study's annotators are" if aside else "Set aside are the labels of"
                what = "has no labels or assignments" if aside else "is not set aside"
                raise SciReadError(f"{name} {what}. {who}: {', '.join(known) or 'no one'}.")
            team.decide(store, f"aside:{name}", aside)


def _refuse_pack(store: Store) -> None:
    if name := settings.get(store, "pack_for"):
        raise SciReadError(f"{store.path} is a pack for {name}. Run this on the study that it was made from.")


def _check(study: Path, plan: Plan) -> None:
    if not plan.annotators:
        raise SciReadError(f"Name the annotators: sciread assign {study} --annotators ana,ben")
    if plan.readers > len(plan.annotators):
        raise SciReadError(
            f"--overlap {plan.readers} needs {plan.readers} annotators, and there are only "
            f"{', '.join(plan.annotators)}. Name more, or give --overlap {len(plan.annotators)}."
        )
    if plan.share < 1 and plan.readers == 1:
        raise SciReadError(
            "--share is the share of papers that several people judge, so it needs --overlap 2 or more."
        )
