"""Recent results of a batched function, for metrics that share their costly step."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Recent(Generic[Key, Value]):
    def __init__(self, compute: Callable[[list[Key]], Iterable[Value]], size: int = 4096) -> None:
        self._compute = compute
        self._size = size
        self._kept: dict[Key, Value] = {}

    def __call__(self, keys: Sequence[Key]) -> dict[Key, Value]:
        """The value of each key. Those not kept are computed in one call."""
        if new := [key for key in dict.fromkeys(keys) if key not in self._kept]:
            self._kept.update(zip(new, self._compute(new), strict=True))
        found = {key: self._kept.pop(key) for key in dict.fromkeys(keys)}
        self._kept.update(found)
        for key in list(self._kept)[: -self._size]:
            del self._kept[key]
        return found
