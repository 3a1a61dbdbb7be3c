"""A random sample of claims for review."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sciread.records.keys import new_key, now


class Drawn(NamedTuple):
    output: str
    claim: int
    stratum: str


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
