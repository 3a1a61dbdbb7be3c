"""Keys, random or made from a text, and the time stamp that a new record gets."""

import hashlib
import os
from datetime import UTC, datetime


def new_key() -> str:
    """A random key, so that copies of a study never hand out the same one."""
    return os.urandom(12).hex()


def key_of_text(text: str) -> str:
    """A key that is the same for the same text, and does not give it away. Stored ones rely on how it is made."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def now() -> str:
    """The present time in UTC, as ISO 8601 text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def text_digest(text: str) -> str:
    """What two texts share if they differ in no more than the space around them."""
    return key_of_text(text.strip())
