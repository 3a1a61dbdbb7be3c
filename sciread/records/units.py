"""Units: the things that questions are about, such as one claim or a whole output."""

from enum import StrEnum
from typing import NamedTuple

from sciread.records.outputs import Output

WHOLE_OUTPUT = 0
"""The claim number of a whole output. Claims count from 1."""


class UnitKind(StrEnum):
    """What a question is asked of. The values are those of protocols and reports, in the order of asking."""

    CLAIM = "claim"
    OUTPUT = "output"

    @classmethod
    def of_number(cls, claim: int) -> "UnitKind":
        """The kind of unit that a claim number stands for."""
        return cls.OUTPUT if claim == WHOLE_OUTPUT else cls.CLAIM

    @property
    def is_numbered(self) -> bool:
        """Whether an output has several units of this kind, so that a label must say which."""
        return self is UnitKind.CLAIM

    def numbers(self, claim_count: int) -> range:
        """The numbers of the units of this kind in an output with so many claims."""
        return range(1, claim_count + 1) if self.is_numbered else range(WHOLE_OUTPUT, WHOLE_OUTPUT + 1)


class Unit(NamedTuple):
    """One claim or one whole output. Each field is also a field of `Label` and a column of the log."""

    output: str
    """The output's key."""
    claim: int = WHOLE_OUTPUT

    @property
    def kind(self) -> UnitKind:
        return UnitKind.of_number(self.claim)

    @property
    def order(self) -> tuple[bool, int]:
        """A sort key within an output: its claims in turn, then the whole."""
        return not self.kind.is_numbered, self.claim

    def text(self, output: Output) -> str:
        """Its words, given its output."""
        return output.claim_text(self.claim) if 0 < self.claim <= len(output.claims) else output.text

    def name(self, output_id: str) -> str:
        """How a report names it: "p1-bart, claim 2"."""
        return f"{output_id}, {self.kind} {self.claim}" if self.kind.is_numbered else output_id


class Place(NamedTuple):
    """One question about one unit: where the cursor rests, and where annotators' answers are compared."""

    unit: Unit
    question: str
