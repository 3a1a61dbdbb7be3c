"""What a merge does to assignments, known answers and the lead's other decisions.

`keys` maps the other copy's output keys to the study's.
"""

from collections.abc import Mapping

from sciread.store import settings, team
from sciread.store.connection import Store
from sciread.store.team import UNDECIDED, DecisionTopic


def merge_decisions(store: Store, other: Store, keys: Mapping[str, str]) -> list[str]:
    """Adopt each decision that a full copy has revised further. Returns notes on those that change the work."""
    notes = []
    ours, theirs = team.decisions(store), team.decisions(other)
    for subject, decision in theirs.items():
        own = ours.get(subject, UNDECIDED)
        if decision.version <= own.version:
            continue
        topic, name = team.split_subject(subject)
        if topic == DecisionTopic.PLAN:
            items = {
                kind: [keys[key] for key in decision.value[kind] if key in keys]
                for kind in ("practice", "checks")
            }
            decision = decision._replace(value=decision.value | items)
            notes.append("its assignments are the later ones, and now hold")
        elif topic == DecisionTopic.ASIDE and decision.value != bool(own.value):
            notes.append(
                f"the labels of {name} {'are set aside' if decision.value else 'count again'}, as decided there"
            )
        elif topic == DecisionTopic.BLIND and decision.value != bool(own.value):
            notes.append(f"the study is {'now' if decision.value else 'no longer'} blind, as decided there")
        team.adopt(store, subject, decision)

    our_version = ours.get(DecisionTopic.PLAN, UNDECIDED).version
    their_version = theirs.get(DecisionTopic.PLAN, UNDECIDED).version
    if their_version > our_version:
        known = _their_known_answers(other, keys)
        team.drop_known_answers(store, {answer.unit.output for answer in known})
        team.put_known_answers(store, known)
        team.prune_known_answers(store)
        team.replace_assignments(store, _their_assignments(other, keys))
    elif their_version == our_version:
        team.put_known_answers(store, _their_known_answers(other, keys), "IGNORE")
        team.add_assignments(store, _their_assignments(other, keys))
    return notes


def record_pack_return(store: Store, pack: Store) -> None:
    """Record that a pack has come back, unless a later one has been made for that person."""
    subject = DecisionTopic.PACK.about(settings.get(pack, "pack_for"))
    if (ticket := team.decided_value(store, subject)) and ticket == settings.get(pack, "pack_ticket"):
        team.decide(store, subject, False)


def keep_begun_work(store: Store, other: Store, keys: Mapping[str, str]) -> None:
    """Assign to each person what they have begun in another copy, even if the study has since reassigned it."""
    if not team.assignees(store):
        return
    begun = {(name, keys.get(key), kind) for name, key, kind in team.begun_work(other)}
    kept = {
        name: {key: kind for key, kind in own.items() if (name, key, kind) in begun}
        for name, own in _their_assignments(other, keys).items()
    }
    team.add_assignments(store, kept)
    item_keys = {key for own in kept.values() for key, kind in own.items() if kind != "independent"}
    item_keys -= {answer.unit.output for answer in team.known_answers(store, item_keys)}
    team.put_known_answers(
        store, (answer for answer in _their_known_answers(other, keys) if answer.unit.output in item_keys)
    )


def _their_assignments(other: Store, keys: Mapping[str, str]) -> team.Assignments:
    return {
        name: {keys[key]: kind for key, kind in own.items() if key in keys}
        for name, own in team.assignments(other).items()
    }


def _their_known_answers(other: Store, keys: Mapping[str, str]) -> list[team.KnownAnswer]:
    return [
        answer._replace(unit=unit)
        for answer in team.known_answers(other)
        if (unit := answer.unit.rekeyed(keys))
    ]
