"""The random key and the time stamp that a new record gets."""

import os
from datetime import UTC, datetime


def new_key() -> str:
    """A random key, so that copies of a study never hand out the same one."""
    return os.urandom(12).hex()


def now() -> str:
    """The present time in UTC, as ISO 8601 text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
