"""Choosing a study's protocol, and changing it without orphaning a label."""

from collections.abc import Mapping
from pathlib import Path

from sciread.errors import NothingChangedError
from sciread.readers.protocol import read_protocol, write_protocol
from sciread.records.protocol import Protocol, Question
from sciread.store import labels, protocols
from sciread.store.connection import Store
from sciread.workflows.study import connect, protocol_of


def default_for(task: str) -> Protocol:
    """The protocol of a study whose first outputs have this task."""
    return read_protocol("introduction" if task == "introduction" else "summary")


def ensure_protocol(store: Store, task: str) -> None:
    """Give a study that is getting its first outputs the default protocol, unless it has one."""
    with store.write():
        if protocols.current(store) is None:
            protocols.put(store, default_for(task))


def change(store: Store, new: Protocol) -> bool:
    """Put a protocol in force, unless labels would lose their meaning. Says whether anything changed."""
    with store.write():
        old = protocols.current(store)
        if old == new:
            return False
        if old is not None:
            check_change(old, new, labels.values_used(store))
        protocols.put(store, new)
        return True


def check_change(old: Protocol, new: Protocol, used: Mapping[str, set[str]]) -> None:
    """Refuse what would orphan or rescale labels. `used` has each labelled question's answers."""
    problems = []
    for before in old.questions:
        if before.name not in used:
            continue
        if problem := _harm_to_labels(before, new.question(before.name), used[before.name]):
            problems.append(problem)
    if problems:
        raise NothingChangedError(
            f"The study has labels that this protocol would orphan or change: {'; '.join(problems)}. "
            "Questions can be added or reworded. Nothing was changed."
        )


def _harm_to_labels(before: Question, after: Question | None, answers: set[str]) -> str | None:
    """How the change of one question would orphan or rescale the `answers` that it has had, if it would."""
    name = before.name
    if after is None:
        return f"it drops the question {name} (set optional: true to stop asking it)"
    if after.unit != before.unit:
        return f"it changes the unit of {name} from {before.unit} to {after.unit}"
    used = [option for option in before.options if option in answers]
    if lost := [option for option in used if option not in after.options]:
        return f"it drops the option {', '.join(lost)} of {name}"
    old_order = [option for option in before.options if option in after.options]
    new_order = [option for option in after.options if option in before.options]
    if new_order != old_order:
        return f"it reorders the options of {name}"
    if before.ordered and any(
        before.values[before.options.index(option)] != after.values[after.options.index(option)]
        for option in used
    ):
        return f"it moves answers to {name} to other points of the scale"
    return None


def protocol_yaml(study: Path) -> str:
    """The protocol in force, as the text of a YAML file."""
    with connect(study) as store:
        return write_protocol(protocol_of(store))


def replace_protocol(study: Path, name_or_file: str) -> bool:
    """`change` a study's protocol to a built-in one, or to the one in a file."""
    with connect(study) as store:
        return change(store, read_protocol(name_or_file))
