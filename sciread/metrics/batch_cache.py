"""A cache around a batched function, for metrics that share their costly step."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class BatchCache(Generic[Key, Value]):
    """Keeps the `size` most recently used results of a function that takes a list of keys."""

    def __init__(self, compute: Callable[[list[Key]], Iterable[Value]], size: int = 4096) -> None:
        self._compute = compute
        self._size = size
        self._values: dict[Key, Value] = {}

    def __call__(self, keys: Sequence[Key]) -> dict[Key, Value]:
        """The value of each key. Those not kept are computed in one call."""
        if new := [key for key in dict.fromkeys(keys) if key not in self._values]:
            self._values.update(zip(new, self._compute(new), strict=True))
        found = {key: self._values.pop(key) for key in dict.fromkeys(keys)}
        self._values.update(found)
        for key in list(self._values)[: -self._size]:
            del self._values[key]
        return found
