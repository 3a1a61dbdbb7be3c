"""What a guest's screen remembers from one connection to the next: the welcome, the place, an unfinished comment.

It is kept in the state folder of the account that serves. Nothing in it is an answer yet, so the study has none of it.
"""

import json
import time
from contextlib import suppress
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.platform.files import state_folder
from sciread.records.keys import key_of_text
from sciread.records.units import Place, Unit
from sciread.workflows.result_files import save_text

_MAX_BREAK_SECONDS = 3600


class Draft(NamedTuple):
    """The comment or answer that a guest was typing."""

    place: Place
    text: str
    is_answer: bool


def _read_place(stored: list[Any]) -> Place:
    unit, question = stored
    return Place(Unit(*unit), question)


class GuestMemory:
    """One guest's memory in one study. Its file exists once they have been welcomed."""

    def __init__(self, study_key: str, name: str) -> None:
        key = key_of_text(f"{study_key}\0{name}")
        self._path = state_folder() / "guests" / f"{key}.json"
        self.is_welcomed = False
        self.cursor: Place | None = None
        """Where they were a moment ago. After a longer break they go on with the first unanswered place."""
        self.draft: Draft | None = None
        with suppress(OSError, ValueError, TypeError):
            left, cursor, draft = json.loads(self._path.read_text(encoding="utf-8"))
            self.is_welcomed, self.draft = True, draft and Draft(_read_place(draft[0]), *draft[1:])
            self.cursor = _read_place(cursor) if cursor and time.time() - left < _MAX_BREAK_SECONDS else None

    def keep(self, cursor: Place | None = None, draft: Draft | None = None) -> None:
        """Note that the guest has been welcomed, and what they were doing. A failure must not stop their work."""
        self.is_welcomed = True
        with suppress(OSError, SciReadError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            save_text(self._path, json.dumps([time.time(), cursor, draft]))
