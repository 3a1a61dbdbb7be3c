"""Automatic suspicions about claims, with their reasons and evidence."""

from dataclasses import dataclass
from typing import NamedTuple

from sciread.records.units import Unit

REASON_KINDS = ("number", "entity", "citation", "negation", "overclaim", "wording", "nli", "judge")
"""What a claim can be flagged for. A reason of the kind "unchecked" says what could not be looked at."""
RISK_METRICS = {"risk_mean": "Mean risk", "risk_max": "Worst risk"}
"""An output's scores from its flags, with their titles. Their `share_read` is that of claims checked."""


class Passage(NamedTuple):
    """A stretch of one part of the source. `field` is a `text.sources.SourcePart.field`."""

    field: str
    start: int
    end: int
    text: str


class Reason(NamedTuple):
    """Why a claim is suspect. `start` and `end` are offsets into the claim; equal if no words stand out."""

    kind: str
    text: str
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Flag:
    """A suggestion about one claim. Never a label."""

    output: str
    """The output's key."""
    claim: int
    risk: float | None
    """From 0 to 1. None where the claim could not be checked, and `reasons` then says why."""
    flagged: bool
    reasons: tuple[Reason, ...] = ()
    evidence: tuple[Passage, ...] = ()
    signature: str = ""

    @property
    def unit(self) -> Unit:
        return Unit(self.output, self.claim)
