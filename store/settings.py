"""Single facts about a study, as JSON: its key, whether it is blind, whose pack it is, a notice."""

import json
from typing import Any

from sciread.store.connection import Store, to_json


def get(store: Store, name: str, default: Any = None) -> Any:
    value = store.value("SELECT value FROM settings WHERE name = ?", [name])
    return default if value is None else json.loads(value)


def put(store: Store, name: str, value: object) -> None:
    store.insert("settings", [{"name": name, "value": to_json(value)}], "REPLACE")


def drop(store: Store, name: str) -> None:
    store.execute("DELETE FROM settings WHERE name = ?", [name])
