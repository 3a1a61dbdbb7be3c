"""How long a server's rate-limit headers ask a client to wait."""

from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time

_UNITS_PER_SECOND = {"retry-after-ms": 1000, "retry-after": 1, "ratelimit-reset": 1}
_MIN_UNIX_TIME = 1e9


def retry_after_seconds(headers: Mapping[str, str]) -> float | None:
    """The wait that the headers ask for, if any. Servers give a span, a Unix time or a date."""
    for name, units_per_second in _UNITS_PER_SECOND.items():
        value = headers.get(name, "")
        with suppress(ValueError):
            seconds = float(value) / units_per_second
            return max(0.0, seconds - time() if seconds > _MIN_UNIX_TIME else seconds)
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(value).timestamp() - time())
    return None
