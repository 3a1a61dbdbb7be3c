"""Choosing a study's protocol, and changing it without orphaning a label."""

from collections.abc import Mapping
from pathlib import Path

from sciread.errors import NothingChangedError
from sciread.readers.protocol import read_protocol, write_protocol
from sciread.records.protocol import Protocol
from sciread.store import labels, protocols
from sciread.store.connection import Store
from sciread.workflows.study import connect, protocol_of


def default_for(task: str) -> Protocol:
    """The protocol of a study whose first outputs have this task."""
    return read_protocol("introduction" if task == "introduction" else "summary")


def ensure(store: Store, task: str) -> None:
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
        after = new.question(before.name)
        if after is None:
            problems.append(f"it drops the question {before.name} (set optional: true to stop asking it)")
        elif after.unit != before.unit:
            problems.append(f"it changes the unit of {before.name} from {before.unit} to {after.unit}")
        elif lost := [o for o in before.options if o in used[before.name] and o not in after.options]:
            problems.append(f"it drops the option {', '.join(lost)} of {before.name}")
        elif [o for o in after.options if o in before.options] != [
            o for o in before.options if o in after.options
        ]:
            problems.append(f"it reorders the options of {before.name}")
        elif before.ordered and any(
            before.values[before.options.index(o)] != after.values[after.options.index(o)]
            for o in used[before.name].intersection(before.options)
        ):
            problems.append(f"it moves answers to {before.name} to other points of the scale")
    if problems:
        raise NothingChangedError(
            f"The study has labels that this protocol would orphan or change: {'; '.join(problems)}. "
            "Questions can be added or reworded. Nothing was changed."
        )


def show(study: Path) -> str:
    with connect(study) as store:
        return write_protocol(protocol_of(store))


def replace(study: Path, name_or_file: str) -> bool:
    with connect(study) as store:
        return change(store, read_protocol(name_or_file))
