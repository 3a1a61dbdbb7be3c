"""Strays: answers that reached the study after their output had been corrected or removed.

They are kept among the settings, since the log holds only labels of outputs that the study has.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from sciread.records.labels import Label
from sciread.records.protocol import Question
from sciread.store import label_codec, protocols
from sciread.store.connection import Store, to_json

_PREFIX = "stray:"


class GivenAnswer(NamedTuple):
    """A label on its way to the log, with what was on the screen. Rescue files of format 2 have only the label."""

    label: Label
    asked: Question | None = None
    output_id: str = ""
    words: str = ""
    """The text of its unit."""
    digest: str = ""
    """A hash of its output's text and claims."""
    other_id: str = ""
    other_digest: str = ""
    """The same of a pair's second output."""
    points: Sequence[str] = ()
    """All the key points that were shown, if it is about one."""


def encode(answer: GivenAnswer) -> dict[str, object]:
    """The label's fields, and the rest under `about`."""
    asked = answer.asked and protocols.encode_question(answer.asked)
    return label_codec.encode(answer.label) | {"about": [asked, *answer[2:]]}


def decode(line: str) -> GivenAnswer:
    """The answer in the JSON of what `encode` gave."""
    stored = json.loads(line)
    asked, *rest = stored.get("about", [None])
    return GivenAnswer(label_codec.decode_fields(stored), asked and protocols.decode_question(asked), *rest)


def keep(store: Store, answer: GivenAnswer) -> bool:
    """Keep an answer as a stray. Says whether it was not one before."""
    row = {"name": _PREFIX + answer.label.id, "value": to_json(encode(answer))}
    return bool(store.insert("settings", [row], "IGNORE"))


def kept(store: Store) -> list[GivenAnswer]:
    """Every stray, oldest first."""
    found = map(decode, store.column("SELECT value FROM settings WHERE name GLOB ?", [_PREFIX + "*"]))
    return sorted(found, key=lambda answer: (answer.label.time, answer.label.revision))


def forget(store: Store, label_id: str) -> None:
    store.execute("DELETE FROM settings WHERE name = ?", [_PREFIX + label_id])


def has_arrived(store: Store, label_id: str) -> bool:
    """Whether the study has an answer, in the log or as a stray."""
    sql = "SELECT 1 FROM label_log WHERE id = ?1 UNION ALL SELECT 1 FROM settings WHERE name = ?2 || ?1"
    return store.row(sql, [label_id, _PREFIX]) is not None
