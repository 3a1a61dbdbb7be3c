"""Automatic scores, and what is known of their metrics."""

from dataclasses import dataclass
from typing import Literal

from sciread.records.bleu_counts import counts_in

Direction = Literal["higher", "lower", "neither", "unknown"]


@dataclass(frozen=True, slots=True)
class Measure:
    """What a study knows of a metric, so that showing a score needs no metric's code."""

    name: str
    signature: str
    """Everything that changes the value. Empty for scores imported without one."""
    title: str = ""
    direction: Direction = "unknown"
    low: float | None = None
    high: float | None = None
    reads: tuple[str, ...] = ()
    """Paper fields that it depends on; "source" and "reference" mean those of the output's task."""


@dataclass(frozen=True, slots=True)
class Score:
    """One metric's value for one output."""

    output: str
    """The output's key."""
    metric: str
    value: float | None
    """None where the output could not be scored, and `note` then says why."""
    signature: str = ""
    note: str = ""
    """For people: why there is no value, the judge's rationale, the matched phrases."""
    inputs_hash: str = ""
    share_read: float | None = None

    @property
    def is_counts(self) -> bool:
        """Whether it has no value because its note holds counts towards the system's corpus BLEU."""
        return self.value is None and counts_in(self.note) is not None
