"""What a merge does to assignments, known answers and the lead's other decisions.

`keys` maps the other copy's output keys to the study's.
"""

from collections.abc import Mapping

from sciread.store import settings, team
from sciread.store.connection import Store

_UNDECIDED = team.Decision(0, "", None)


def take_decisions(store: Store, other: Store, keys: Mapping[str, str]) -> list[str]:
    """Adopt each decision that a full copy has revised further. Says which of them change the work."""
    notes = []
    ours, theirs = team.decisions(store), team.decisions(other)
    for subject, decision in theirs.items():
        own = ours.get(subject, _UNDECIDED)
        if decision[:2] <= own[:2]:
            continue
        topic, _, name = subject.partition(":")
        if topic == "plan":
            items = {
                kind: [keys[key] for key in decision.value[kind] if key in keys]
                for kind in ("practice", "checks")
            }
            decision = decision._replace(value=decision.value | items)
            notes.append("its assignments are the later ones, and now hold")
        elif topic == "aside" and decision.value != bool(own.value):
            notes.append(
                f"the labels of {name} {'are set aside' if decision.value else 'count again'}, as decided there"
            )
        elif topic == "blind" and decision.value != bool(own.value):
            notes.append(f"the study is {'now' if decision.value else 'no longer'} blind, as decided there")
        team.adopt(store, subject, decision)

    our_plan, their_plan = ours.get("plan", _UNDECIDED)[:2], theirs.get("plan", _UNDECIDED)[:2]
    if their_plan > our_plan:
        known = _known_answers(other, keys)
        team.drop_known_answers(store, {answer.output for answer in known})
        team.put_known_answers(store, known)
        team.prune_known_answers(store)
        team.replace_assignments(store, _assignments(other, keys))
    elif their_plan == our_plan:
        team.put_known_answers(store, _known_answers(other, keys), "IGNORE")
        team.add_assignments(store, _assignments(other, keys))
    return notes


def take_back_pack(store: Store, pack: Store) -> None:
    """Note that a pack has come back, unless a later one has been made for that person."""
    subject = f"pack:{settings.get(pack, 'pack_for')}"
    if (ticket := team.decided(store, subject)) and ticket == settings.get(pack, "pack_ticket"):
        team.decide(store, subject, False)


def keep_begun_work(store: Store, other: Store, keys: Mapping[str, str]) -> None:
    """What someone has begun in another copy is theirs, even if the study has dealt it away meanwhile."""
    if not team.assignees(store):
        return
    begun = {(name, keys.get(key), kind) for name, key, kind in team.touched(other)}
    kept = {
        name: {key: kind for key, kind in own.items() if (name, key, kind) in begun}
        for name, own in _assignments(other, keys).items()
    }
    team.add_assignments(store, kept)
    marked = {key for own in kept.values() for key, kind in own.items() if kind != "independent"}
    marked -= {answer.output for answer in team.known_answers(store, marked)}
    team.put_known_answers(store, (a for a in _known_answers(other, keys) if a.output in marked))


def _assignments(other: Store, keys: Mapping[str, str]) -> team.Assignments:
    return {
        name: {keys[key]: kind for key, kind in own.items() if key in keys}
        for name, own in team.assignments(other).items()
    }


def _known_answers(other: Store, keys: Mapping[str, str]) -> list[team.KnownAnswer]:
    return [a._replace(output=keys[a.output]) for a in team.known_answers(other) if a.output in keys]
