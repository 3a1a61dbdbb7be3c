"""What a system wrote for a paper, and where its claims lie."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sciread.records.keys import new_key


class Span(NamedTuple):
    """A stretch of a text, in code points."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Output:
    """One text that a system wrote for a paper, with its claims as offsets into it."""

    id: str
    paper: str
    """The paper's key."""
    text: str
    claims: tuple[Span, ...]
    system: str = ""
    task: str = "summary"
    key: str = field(default_factory=new_key)
    listed: bool = False
    """Given as a list: each claim is one item, and `text` is the items joined by newlines."""
    reference: tuple[str, ...] = ()
    """References from the output's own row, which win over the paper's."""
    copy_of: str = ""
    """The paper field that this output was taken from, and so must not be scored against."""
    inputs: tuple[str, ...] = ()
    """The paper fields that its system saw. Empty where unknown."""
    generation: Mapping[str, Any] = field(default_factory=dict)
    """How `generate` made it: model, prompt, settings, truncation, finish reason, reasoning."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Kept columns, as JSON values."""

    def claim_text(self, number: int) -> str:
        """The words of a claim, counting from 1."""
        start, end = self.claims[number - 1]
        return self.text[start:end]
