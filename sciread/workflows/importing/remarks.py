"""What a user should hear of once, however often it happened."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sciread.text.display import count

_MAX_EXAMPLES = 3


class _Remark(NamedTuple):
    noun: str
    text: str
    advice: str


@dataclass
class _Occurrences:
    count: int = 0
    examples: list[str] = field(default_factory=list)


class Remarks:
    """Remarks with their counts and first examples, as in "Kept though empty: 2 outputs (a, b)"."""

    def __init__(self) -> None:
        self._seen: defaultdict[_Remark, _Occurrences] = defaultdict(_Occurrences)

    def add(self, noun: str, text: str, example: str, advice: str = "") -> None:
        seen = self._seen[_Remark(noun, text, advice)]
        seen.count += 1
        if len(seen.examples) < _MAX_EXAMPLES and example not in seen.examples:
            seen.examples.append(example)

    def lines(self) -> Iterator[str]:
        for remark, seen in self._seen.items():
            examples = ", ".join(seen.examples)
            if len(seen.examples) == _MAX_EXAMPLES and seen.count > _MAX_EXAMPLES:
                examples += ", …"
            yield f"{remark.text}: {count(seen.count, remark.noun)} ({examples}). {remark.advice}".strip()
