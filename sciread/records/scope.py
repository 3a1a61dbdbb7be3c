"""The part of a study that a command works on."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Scope:
    """The part of a study that a command works on."""

    where: Sequence[tuple[str, str]] = ()
    """`--where` pairs. Values of one field are alternatives; different fields must all match."""
    assigned: bool = False
    """Only outputs that are assigned to someone."""
    annotator: str = ""
    """Only outputs that are assigned to this person."""


EVERYTHING = Scope()
