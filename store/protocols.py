"""The protocol in force, and every wording before it."""

import json
from dataclasses import asdict

from sciread.records.keys import new_key, now
from sciread.records.protocol import Dimension, Protocol, Question
from sciread.store.connection import Store, to_json


def current(store: Store) -> Protocol | None:
    """The protocol in force. None until the study has outputs, or was given a protocol."""
    body = store.value("SELECT body FROM protocols ORDER BY revision DESC, id DESC LIMIT 1")
    return None if body is None else _parse(body)


def history(store: Store) -> list[tuple[str, Protocol]]:
    """Each protocol with the time from which it held, oldest first."""
    rows = store.rows("SELECT time, body FROM protocols ORDER BY revision, id")
    return [(time, _parse(body)) for time, body in rows]


def put(store: Store, protocol: Protocol) -> None:
    """Put a protocol in force with no checks. Unless the study is new, call `workflows.protocol.change`."""
    store.execute(
        "INSERT INTO protocols SELECT ?, coalesce(max(revision), 0) + 1, ?, ? FROM protocols",
        [new_key(), now(), to_json(asdict(protocol))],
    )


def _parse(body: str) -> Protocol:
    data = json.loads(body)
    data["questions"] = tuple(
        Question(**{**question, "options": tuple(question["options"])}) for question in data["questions"]
    )
    data["dimensions"] = {
        name: Dimension(**{**dimension, "metrics": tuple(dimension["metrics"])})
        for name, dimension in data["dimensions"].items()
    }
    return Protocol(**data)
