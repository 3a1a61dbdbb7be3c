"""What a merge does to assignments, known answers and the lead's other decisions."""

from sciread.store import labels, pairs, settings, team
from sciread.store.connection import Store
from sciread.store.pairs import PairWork
from sciread.store.team import UNDECIDED, DecisionTopic
from sciread.workflows.team.merge_texts import TextMerge


def merge_decisions(store: Store, texts: TextMerge) -> list[str]:
    """Adopt each decision that a full copy has revised further. Returns notes on those that change the work."""
    notes, keys = [], texts.keys
    ours, theirs = team.decisions(store), team.decisions(texts.other)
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
        team.replace_known_answers(store, _their_known_answers(texts))
        team.replace_assignments(store, _their_assignments(texts))
        pairs.replace_assignments(store, _their_pairs(texts))
        for name in team.assignees(store):  # Pairs may have been begun here before any were assigned.
            _keep_pairs(store, name, pairs.begun(store, name))
    elif their_version == our_version:
        team.put_known_answers(store, _their_known_answers(texts), "IGNORE")
        team.add_assignments(store, _their_assignments(texts))
        for name, work in _their_pairs(texts).items():
            pairs.add_assignments(store, name, work)
    return notes


def record_pack_return(store: Store, pack: Store) -> None:
    """Record that a pack has come back, unless a later one has been made for that person."""
    owner = settings.get(pack, "pack_for")
    subject = DecisionTopic.PACK.about(owner)
    if (ticket := team.decided_value(store, subject)) and ticket == settings.get(pack, "pack_ticket"):
        team.decide(store, subject, False)
        pairs.record_packed(store, owner, {})


def keep_begun_work(store: Store, texts: TextMerge) -> None:
    """Assign to each person what they have begun in another copy, even if the study has since reassigned it."""
    if not team.assignees(store):
        return
    begun = {(name, texts.keys.get(key), kind) for name, key, kind in team.begun_work(texts.other)}
    kept = {
        name: {key: kind for key, kind in own.items() if (name, key, kind) in begun}
        for name, own in _their_assignments(texts).items()
    }
    team.add_assignments(store, kept)
    item_keys = {key for own in kept.values() for key, kind in own.items() if kind != "independent"}
    item_keys -= {answer.unit.output for answer in team.known_answers(store, item_keys)}
    team.put_known_answers(
        store, (answer for answer in _their_known_answers(texts) if answer.unit.output in item_keys)
    )
    for name in labels.annotators(texts.other):
        _keep_pairs(store, name, _own_pairs(texts, pairs.begun(texts.other, name)))


def _keep_pairs(store: Store, name: str, work: PairWork) -> None:
    """Assign to someone those of some pairs whose outputs are theirs, in a study whose pairs are assigned."""
    if work and pairs.any_assigned(store):
        kinds = team.assigned_to(store, name)
        kept = {
            unit: kind for unit, kind in work.items() if all(kinds.get(key) == kind for key in unit.outputs)
        }
        pairs.add_assignments(store, name, kept)


def _their_assignments(texts: TextMerge) -> team.Assignments:
    return {
        name: {texts.keys[key]: kind for key, kind in own.items() if key in texts.keys}
        for name, own in team.assignments(texts.other).items()
    }


def _their_pairs(texts: TextMerge) -> dict[str, PairWork]:
    names = pairs.assignees(texts.other)
    return {name: _own_pairs(texts, pairs.assigned_to(texts.other, name)) for name in names}


def _own_pairs(texts: TextMerge, work: PairWork) -> PairWork:
    return {own: kind for unit, kind in work.items() if (own := texts.own_unit(unit))}


def _their_known_answers(texts: TextMerge) -> list[team.KnownAnswer]:
    return [
        answer._replace(unit=unit)
        for answer in team.known_answers(texts.other)
        if (unit := texts.own_unit(answer.unit))
    ]
