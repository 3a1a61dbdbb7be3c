"""Assigning a study's outputs and pairs, again whenever the team changes, and setting someone's labels aside."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.protocol import Protocol
from sciread.records.units import UnitKind
from sciread.store import labels, outputs, packing, pairs, points, settings, team
from sciread.store.connection import Store
from sciread.store.permissions import sharing_advice
from sciread.store.team import DecisionTopic
from sciread.text.display import count
from sciread.workflows.progress import work_noun
from sciread.workflows.study import connect, is_blind, protocol_of
from sciread.workflows.team.assigner import Assigner, AssignmentPlan, AssignOutcome
from sciread.workflows.team.known_answers import read_known_answers

ItemField = Literal["practice", "checks"]
"""The fields of a plan that list items with known answers."""


def assign(
    study: Path,
    changes: dict[str, Any],
    blind: bool | None = None,
    items: Mapping[ItemField, Path | None] | None = None,
) -> AssignOutcome:
    """Assign the study's outputs under its stored plan, with `changes` to that plan's fields.

    `items` has the file of known answers for "practice" or "checks", or None to end those.
    """
    with connect(study) as store:
        _refuse_pack(store)
        protocol, was_blind = protocol_of(store), is_blind(store)
        earlier = AssignmentPlan(**team.plan(store))
        plan = replace(earlier, **changes)
        plan = replace(plan, annotators=team.canonical_names(store, plan.annotators))
        _check_plan(study, plan)
        plan = _with_checked_pairs(store, protocol, plan, changes)
        if blind is False and protocol.blind:
            raise SciReadError(
                f"The protocol has blind: true. Change it there: sciread protocol {shell.quote(study)} FILE"
            )
        plan, known = _with_known_answers(store, protocol, plan, items or {})
        if plan.sample_settings != earlier.sample_settings:
            plan = replace(plan, drawn=())

        renewed = {key for answer in known for key in answer.unit.outputs}
        known_units = [
            answer.unit for answer in team.known_answers(store) if answer.unit.output not in renewed
        ]
        known_units += (answer.unit for answer in known)
        wanted, outcome = Assigner(store, replace(plan, study_size=outputs.count(store)), known_units).run()
        with store.write():
            team.decide(store, DecisionTopic.PLAN, asdict(outcome.plan))
            team.replace_known_answers(store, known)
            # Like a label, a known answer names its point by number.
            with_points = outputs.get_many(store, {each.unit.output for each in known if each.unit.point})
            tasks = {points.PaperTask(output.paper, output.task) for output in with_points.values()}
            points.fix(store, points.of_tasks(store, tasks))
            team.replace_assignments(store, wanted.outputs)
            if wanted.pairs is not None:
                pairs.replace_assignments(store, wanted.pairs)
            if blind is not None:
                team.decide(store, DecisionTopic.BLIND, blind)
        outcome.blind = is_blind(store)
        if outcome.blind and not was_blind and (packed := team.packs_out(store)):
            outcome.notes.append(
                f"The packs that are out ({', '.join(sorted(packed))}) still show scores and flags: send new ones."
            )
        if number := team.independent_answer_count(store, plan.item_keys - earlier.item_keys):
            outcome.notes.append(
                f"The new practice and check items already had {count(number, 'label')}. These stay in the study, "
                'and out of the results until --practice "" or --checks "" ends the items.'
            )
    if len(plan.annotators) > 1 and not earlier.annotators and (advice := sharing_advice(study)):
        outcome.notes.append(advice)
    return outcome


def _with_checked_pairs(
    store: Store, protocol: Protocol, plan: AssignmentPlan, changes: Mapping[str, Any]
) -> AssignmentPlan:
    """The plan with its baseline as the study spells it. Refuses settings for pairs that cannot hold."""
    if work_noun(protocol) == "output":
        if given := [f"--{name}" for name in ("pairs", "baseline") if changes.get(name)]:
            has = "only optional ones" if protocol.questions_on(UnitKind.PAIR) else "none"
            raise SciReadError(
                f"{given[0]} needs a question with unit: pair, and the protocol has {has}. Add one to the YAML "
                f"that `{shell.command('protocol', store.path)}` prints, and give that file to the same command."
            )
        return plan
    systems = packing.system_names(store) if plan.baseline else []
    if not plan.baseline or plan.baseline in systems:
        return plan
    alike = [name for name in systems if name.casefold() == plan.baseline.casefold()]
    if len(alike) != 1:
        raise SciReadError(
            f"--baseline {plan.baseline}: the study has no such system. "
            f'It has {", ".join(systems) or "none"}. For no baseline, give --baseline "".'
        )
    return replace(plan, baseline=alike[0])


def _with_known_answers(
    store: Store, protocol: Protocol, plan: AssignmentPlan, items: Mapping[ItemField, Path | None]
) -> tuple[AssignmentPlan, list[team.KnownAnswer]]:
    """The plan with its new practice and check items and without removed ones, and the new known answers."""
    known: list[team.KnownAnswer] = []
    keys: dict[ItemField, Sequence[str]] = {"practice": plan.practice, "checks": plan.checks}
    for field, file in items.items():
        answers = read_known_answers(store, protocol, file) if file else []
        keys[field] = list(dict.fromkeys(key for answer in answers for key in answer.unit.outputs))
        known += answers
    found = outputs.get_many(store, [*keys["practice"], *keys["checks"]])
    practice = [key for key in keys["practice"] if key in found]
    checks = [key for key in keys["checks"] if key in found]
    if both := sorted(found[key].id for key in set(practice) & set(checks)):
        raise SciReadError(
            f"{', '.join(both[:5])}: a practice item shows its answers, so it cannot be a check item too."
        )
    return replace(plan, practice=practice, checks=checks), known


def set_aside(study: Path, given: Sequence[str], aside: bool) -> list[str]:
    """Leave these people's labels out of the results, or bring them back. Returns their names in the study."""
    with connect(study) as store, store.write():
        _refuse_pack(store)
        names = team.canonical_names(store, given)
        known = team.people(store) if aside else sorted(labels.annotators_set_aside(store))
        for name in names:
            if name not in known:
                who = "The study's annotators are" if aside else "Set aside are the labels of"
                what = "has no labels or assignments" if aside else "is not set aside"
                raise SciReadError(f"{name} {what}. {who}: {', '.join(known) or 'no one'}.")
            team.decide(store, DecisionTopic.ASIDE.about(name), aside)
    return names


def _refuse_pack(store: Store) -> None:
    if name := settings.get(store, "pack_for"):
        raise SciReadError(f"{store.path} is a pack for {name}. Run this on the study that it was made from.")


def _check_plan(study: Path, plan: AssignmentPlan) -> None:
    if not plan.annotators:
        raise SciReadError(f"Name the annotators: sciread assign {shell.quote(study)} --annotators ana,ben")
    if plan.readers_per_paper > len(plan.annotators):
        raise SciReadError(
            f"--overlap {plan.readers_per_paper} needs {plan.readers_per_paper} annotators, and there are only "
            f"{', '.join(plan.annotators)}. Name more, or give --overlap {len(plan.annotators)}."
        )
    if plan.share < 1 and plan.readers_per_paper == 1:
        raise SciReadError(
            "--share is the share of papers that several people judge, so it needs --overlap 2 or more. "
            "For no overlap, give --overlap 1 --share 100%."
        )
