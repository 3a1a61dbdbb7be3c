"""How a model's server is reached: with which key, and whether through the environment's proxy."""

import os
from collections.abc import Sequence
from urllib.parse import urlsplit

from sciread.errors import SciReadError


class ApiKey:
    """The key in the first of some environment variables that is set. Empty if none is."""

    def __init__(self, variables: Sequence[str]) -> None:
        self._preferred = variables[0]
        self.variable = next((name for name in variables if os.environ.get(name, "").strip()), "")
        self.secret = os.environ.get(self.variable, "").strip()
        if not (self.secret.isascii() and self.secret.isprintable()):
            raise SciReadError(f"${self.variable} holds characters that no key has. Set it again.")

    @property
    def advice(self) -> str:
        """What to do if a server refuses it."""
        return f"Check ${self.variable}." if self.secret else f"Put its key in ${self._preferred}."

    def redact(self, text: str) -> str:
        """The text without the key, which servers quote back when it is wrong.

        Short keys stay: they are placeholders such as "none", and common words.
        """
        return text.replace(self.secret, "[key]") if len(self.secret) >= 8 else text


def is_local(endpoint: str) -> bool:
    """Whether it is on this machine, so that no proxy may get its requests."""
    return urlsplit(endpoint).hostname in ("localhost", "127.0.0.1", "::1")
