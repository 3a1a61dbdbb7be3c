"""The protocol in force, and every wording before it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import reduce
from typing import Any

from sciread.records.keys import new_key, now
from sciread.records.labels import ERROR_KINDS, Label
from sciread.records.protocol import Dimension, Protocol, Question, SourceChoice
from sciread.records.renames import succeed
from sciread.store.connection import Store, to_json

_LATER_DEFAULTS = {
    "source": "inputs",
    "contact": "",
    "error_kinds": ERROR_KINDS,
    "support": {},
    "former": {},
    "multiple": False,
    "text": False,
    "ties": True,
}
"""The fields of a protocol and of a question that format 2 lacks, each with the value at which it is not stored."""
_LATEST = (
    "SELECT revision, id, (SELECT count(*) FROM protocols) FROM protocols ORDER BY 1 DESC, 2 DESC LIMIT 1"
)
_in_force: dict[tuple[Any, ...], Protocol] = {}
"""By the row of `_LATEST`, whose id is random. Every read of labels asks for the protocol."""


def current(store: Store) -> Protocol | None:
    """The protocol in force. None until the study has outputs, or was given a protocol."""
    if (latest := store.row(_LATEST)) is None:
        return None
    if known := _in_force.get(tuple(latest)):
        return known
    with store.read():
        key, revisions = tuple(store.rows(_LATEST)[0]), [protocol for _, protocol in history(store)]
    # Format 2 recorded no former texts. They follow from its history, unless a merge has forked that.
    revision, _, number = key
    _in_force[key] = reduce(succeed, revisions) if revision == number else revisions[-1]
    return _in_force[key]


def source_choice(store: Store) -> SourceChoice:
    """What the protocol in force has claims checked against."""
    return (current(store) or Protocol(())).source


def version(store: Store) -> tuple[int, str]:
    """The sort key by which, of two copies' protocols, the later holds."""
    revision, key, _ = store.row(_LATEST) or (0, "", 0)
    return revision, key


def rewording(store: Store) -> Callable[[Label], Label]:
    """A function that gives a stored label with its option's text of today."""
    protocol = current(store)
    if protocol and any(question.former for question in protocol.questions):
        return protocol.reworded
    return lambda label: label


def history(store: Store) -> list[tuple[str, Protocol]]:
    """Each protocol with the time from which it held, oldest first."""
    rows = store.rows("SELECT time, body FROM protocols ORDER BY revision, id")
    return [(time, decode(body)) for time, body in rows]


def put(store: Store, protocol: Protocol) -> None:
    """Put a protocol in force with no checks. Unless the study is new, call `workflows.protocol.change`."""
    store.execute(
        "INSERT INTO protocols SELECT ?, coalesce(max(revision), 0) + 1, ?, ? FROM protocols",
        [new_key(), now(), encode(protocol)],
    )


def put_if_new(store: Store, protocol: Protocol) -> None:
    """`put` a protocol, unless it is in force with all its former texts."""
    with store.write():
        if asdict(protocol) != asdict(current(store) or Protocol(())):
            put(store, protocol)


def encode_question(question: Question) -> dict[str, Any]:
    return _stored_fields(question)


def _stored_fields(record: Protocol | Question) -> dict[str, Any]:
    return {name: value for name, value in asdict(record).items() if value != _LATER_DEFAULTS.get(name)}


def decode_question(stored: dict[str, Any]) -> Question:
    return Question(**{**stored, "options": tuple(stored["options"])})


def encode(protocol: Protocol) -> str:
    return to_json(_stored_fields(protocol) | {"questions": list(map(encode_question, protocol.questions))})


def decode(body: str) -> Protocol:
    data = json.loads(body)
    data["questions"] = tuple(map(decode_question, data["questions"]))
    data["dimensions"] = {
        name: Dimension(**{**dimension, "metrics": tuple(dimension["metrics"])})
        for name, dimension in data["dimensions"].items()
    }
    return Protocol(**data | {"error_kinds": tuple(data.get("error_kinds", ERROR_KINDS))})
