"""Units: the things that questions are about: a claim, a key point, a whole output or a pair of outputs."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from sciread.records.outputs import Output

WHOLE_OUTPUT = 0
"""The number of a unit that is no claim or point. Those count from 1."""


class UnitKind(StrEnum):
    """What a question is asked of. The values are those of protocols and reports, in the order of asking."""

    PAIR = "pair"
    CLAIM = "claim"
    POINT = "point"
    OUTPUT = "output"

    @property
    def is_numbered(self) -> bool:
        """Whether an output has several units of this kind, so that a label must say which."""
        return self in (UnitKind.CLAIM, UnitKind.POINT)

    @property
    def phrase(self) -> str:
        """How a message names one unit of this kind."""
        return "a whole output" if self is UnitKind.OUTPUT else f"a {self}"

    def numbers(self, claim_count: int, point_count: int = 0) -> range:
        """The numbers of the units of this kind in one output by itself, which has no pairs."""
        if self is UnitKind.OUTPUT:
            return range(WHOLE_OUTPUT, WHOLE_OUTPUT + 1)
        return range(1, {UnitKind.CLAIM: claim_count, UnitKind.POINT: point_count}.get(self, 0) + 1)

    def unit(self, output: str, number: int) -> "Unit":
        """An output's unit of this kind that has one of `numbers`."""
        return Unit(output, point=number) if self is UnitKind.POINT else Unit(output, number)


class Unit(NamedTuple):
    """What one answer is about. Each field is also a field of `Label` and a column of the log."""

    output: str
    """The output's key. Of a pair, that of the one shown as A."""
    claim: int = WHOLE_OUTPUT
    point: int = WHOLE_OUTPUT
    """One of the key points of the output's paper and task."""
    other: str = ""
    """The key of the output shown as B."""

    @property
    def kind(self) -> UnitKind:
        if self.claim:
            return UnitKind.CLAIM
        return UnitKind.POINT if self.point else UnitKind.PAIR if self.other else UnitKind.OUTPUT

    @property
    def number(self) -> int:
        """That of its claim or point."""
        return self.claim or self.point

    @property
    def outputs(self) -> tuple[str, ...]:
        """The keys of its one or two outputs."""
        return (self.output, self.other) if self.other else (self.output,)

    @property
    def order(self) -> tuple[int, int, str]:
        """A sort key within an output, in the order of asking."""
        return list(UnitKind).index(self.kind), self.number, self.other

    @property
    def turned(self) -> "Unit":
        """A pair with its sides exchanged. Any other unit is the same."""
        return Unit(self.other, other=self.output) if self.other else self

    @property
    def either_way(self) -> "Unit":
        """What a pair and the pair `turned` have in common."""
        return min(self, self.turned)

    def rekeyed(self, keys: Mapping[str, str]) -> "Unit | None":
        """The unit under another study's keys of outputs. None if that lacks one."""
        if not all(key in keys for key in self.outputs):
            return None
        return self._replace(output=keys[self.output], other=self.other and keys[self.other])

    def text(self, output: Output, points: Sequence[str] = ()) -> str:
        """Its words, given its output and that one's key points."""
        if self.point:
            return points[self.point - 1] if self.point <= len(points) else ""
        return output.claim_text(self.claim) if 0 < self.claim <= len(output.claims) else output.text

    def name(self, output_id: str, other_id: str = "") -> str:
        """How a report names it: "p1-bart, claim 2", or "p1-bart and p1-t5"."""
        if self.other:
            return f"{output_id} and {other_id or 'another'}"
        return f"{output_id}, {self.kind} {self.number}" if self.number else output_id


class Place(NamedTuple):
    """One question about one unit: where the cursor rests, and where annotators' answers are compared."""

    unit: Unit
    question: str

    @property
    def either_way(self) -> "Place":
        """The same place, whichever sides a pair is on."""
        return self._replace(unit=self.unit.either_way) if self.unit.other else self
