"""What a guest's screen remembers from one connection to the next: the welcome, and an unfinished comment.

It is kept in the state folder of the account that serves. Nothing in it is an answer yet, so the study has none of it.
"""

import hashlib
import json
from contextlib import suppress
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.platform.files import state_folder
from sciread.workflows.result_files import save_text


class Draft(NamedTuple):
    """A comment that was being typed."""

    position: int
    """Its output's position in the study."""
    output: str
    claim: int
    question: str
    text: str


class GuestMemory:
    """One guest's memory in one study. Its file exists once they have been welcomed."""

    def __init__(self, study_key: str, name: str) -> None:
        digest = hashlib.sha256(f"{study_key}\0{name}".encode(errors="replace")).hexdigest()[:32]
        self._path = state_folder() / "guests" / f"{digest}.json"
        self.is_welcomed = False
        self.draft: Draft | None = None
        with suppress(OSError, ValueError, TypeError):
            stored = json.loads(self._path.read_text(encoding="utf-8"))
            self.is_welcomed, self.draft = True, stored and Draft(*stored)

    def keep(self, draft: Draft | None) -> None:
        """Note that the guest has been welcomed, and what they were typing. A failure must not stop their work."""
        if (True, draft) != (self.is_welcomed, self.draft):
            self.is_welcomed, self.draft = True, draft
            with suppress(OSError, SciReadError):
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                save_text(self._path, json.dumps(draft))
