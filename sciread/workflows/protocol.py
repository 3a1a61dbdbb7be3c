"""Choosing a study's protocol, and changing it without orphaning a label."""

from collections.abc import Mapping
from pathlib import Path

from sciread.errors import NothingChangedError
from sciread.platform import shell
from sciread.progress import Notify
from sciread.readers.protocol import read_protocol, write_protocol
from sciread.records.option_words import order_doubt, seems_best_first
from sciread.records.protocol import Protocol, Question
from sciread.records.renames import succeed
from sciread.records.units import UnitKind
from sciread.store import labels, protocols, rounds, team
from sciread.store.connection import Store
from sciread.workflows.importing.point_notes import outputs_without_points
from sciread.workflows.progress import required_questions
from sciread.workflows.study import connect, drop_flags_of_other_source, protocol_of


def default_for(task: str) -> Protocol:
    """The protocol of a study whose first outputs have this task."""
    return read_protocol("introduction" if task == "introduction" else "summary")


def ensure_protocol(store: Store, task: str) -> None:
    """Give a study that is getting its first outputs the default protocol, unless it has one."""
    with store.write():
        if protocols.current(store) is None:
            protocols.put(store, default_for(task))


def as_successor(store: Store, new: Protocol) -> Protocol:
    """A protocol as it would be in force in a study, with the former texts of its options."""
    return succeed(protocols.current(store) or new, new)


def change(store: Store, new: Protocol, tell: Notify = lambda _: None) -> bool:
    """Put a protocol in force, unless labels would lose their meaning. Says whether anything changed.

    `tell` gets each rename, each doubt about the order of a question's options, and what a new source has dropped.
    """
    with store.write():
        old, new = protocols.current(store), as_successor(store, new)
        if old is not None and old != new:
            _check_change(old, new, _answers_at_stake(store, old, new))
        if old != new:
            protocols.put(store, new)
        dropped = drop_flags_of_other_source(store, (old or new).source)
    if dropped:
        tell(dropped)
    if old and (gone := set(old.error_kinds).difference(new.error_kinds)):
        for kind in sorted(gone & labels.error_kinds_used(store)):
            tell(
                f"Words that are marked as {kind} keep that kind, and the report counts it beside the new ones."
            )
    for after in new.questions:
        before = old.question(after.name) if old else None
        for option in before.options if before else ():
            if option in after.former:
                tell(
                    f"Renamed in {after.name}: {option} is now {after.former[option]}, and its labels follow."
                )
        if seems_best_first(after):
            tell(f"{order_doubt(after)}.")
    asked = {question.unit is UnitKind.PAIR for question in required_questions(new)}
    for question in new.questions:
        if (is_pair := question.unit is UnitKind.PAIR) not in asked:
            tell(
                f"The screen will not ask {question.name}: it is optional, and no question that is not is about "
                f"{'a pair' if is_pair else 'one output'}."
            )
    return old != new


def _answers_at_stake(store: Store, old: Protocol, new: Protocol) -> dict[str, set[str]]:
    """Each question's answers in the log, and the former texts that a pack may hold and `new` gives to others."""
    used = labels.values_used(store)
    for before in old.questions if team.packs_out(store) else ():
        after = new.question(before.name)
        for text, option in before.former.items():
            if after and text in after.options and after.option_for(option) not in (None, text):
                used.setdefault(before.name, set()).add(text)
    return used


def _check_change(old: Protocol, new: Protocol, used: Mapping[str, set[str]]) -> None:
    """Refuse what would orphan or rescale labels. `used` has each labelled question's answers."""
    problems = []
    for before in old.questions:
        if before.name not in used:
            continue
        if problem := harm_to_labels(before, new.question(before.name), used[before.name]):
            problems.append(problem)
    if problems:
        raise NothingChangedError(
            f"The study has labels that this protocol would orphan or change: {'; '.join(problems)}. "
            "Questions can be added or reworded, and an option renamed in its place. For another scale, add a question "
            "with a new name and make the old one optional. Nothing was changed."
        )


def harm_to_labels(before: Question, after: Question | None, answers: set[str]) -> str | None:
    """How the change of one question would orphan or rescale the `answers` that it has had, if it would.

    `answers` are as the log has them, and `after` knows its former texts.
    """
    name = before.name
    if after is None:
        return f"it drops the question {name} (set optional: true to stop asking it)"
    if after.unit != before.unit:
        return f"it changes the unit of {name} from {before.unit} to {after.unit}"
    if after.form != before.form:
        return f"it changes the answers to {name} from {before.form} to {after.form}"
    answers = {option for answer in answers for option in before.chosen(answer)}
    successors = {option: new for option in before.options if (new := after.option_for(option))}
    used = [option for option in before.options if not answers.isdisjoint(before.texts(option))]
    if lost := [option for option in used if option not in successors]:
        advice = "" if successors else " (to rename them all, keep one text until a second change)"
        return f"it drops the option {', '.join(lost)} of {name}{advice}"
    for text, option in before.former.items():
        if text in answers and after.option_for(text) != successors[option]:
            return f"earlier answers to {name} say {text} for what is now {option} (choose another text)"
    if before.multiple and (
        added := [option for option in after.options if option not in successors.values()]
    ):
        return f"it adds {added[0]} to {name}, which earlier answers would seem to deny (ask it in a new question)"
    if before.form != "one option":
        return None
    old_order = list(successors.values())
    # These two say what the options have meant all along.
    if (after.support and set(after.options) == set(old_order)) or (
        seems_best_first(before) and after.options == tuple(reversed(old_order))
    ):
        return None
    if old_order != [option for option in after.options if option in old_order]:
        return f"it reorders the options of {name}"
    old_points, new_points = (dict(zip(q.options, q.values, strict=True)) for q in (before, after))
    # Words count from 0, so renaming 1, 2, 3 to words moves every answer alike.
    shift = after.values[0] - before.values[0] if before.has_numbers != after.has_numbers else 0
    if before.ordered and any(
        old_points[option] + shift != new_points[successors[option]] for option in used
    ):
        return f"it moves answers to {name} to other points of the scale"
    return None


def protocol_yaml(study: Path) -> str:
    """The protocol in force, as the text of a YAML file."""
    with connect(study) as store:
        return write_protocol(protocol_of(store))


def replace_protocol(study: Path, name_or_file: str, tell: Notify = lambda _: None) -> bool:
    """`change` a study's protocol to a built-in one, or to the one in a file."""
    with connect(study) as store:
        old = protocols.current(store)
        has_changed = change(store, read_protocol(name_or_file), tell)
        is_under_way = old and rounds.time_of_first_label(store, rounds.current(store))
        if old and is_under_way and old.guidelines_hash != protocol_of(store).guidelines_hash:
            tell(
                "Answers under the earlier guidelines stand. To tell annotators, and have them judge again: "
                + shell.command("protocol", study, "--new-round", "--redo", "all")
            )
        for line in outputs_without_points(store):
            tell(line)
        return has_changed
