"""A random sample of claims for review."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sciread.records.keys import new_key, now
from sciread.records.units import Unit


class Drawn(NamedTuple):
    """A claim of a sample, with the stratum that it was drawn from."""

    output: str
    claim: int
    stratum: str

    @property
    def unit(self) -> Unit:
        return Unit(self.output, self.claim)


@dataclass(frozen=True, slots=True)
class Sample:
    """A random sample of claims, in the order in which a review shows them."""

    size: int
    """As asked for."""
    seed: int
    scope: str
    """What it was drawn from, in words. Empty for every claim."""
    strata: Mapping[str, int]
    """How many claims each stratum had."""
    claims: tuple[Drawn, ...]
    id: str = field(default_factory=new_key)
    time: str = field(default_factory=now)
