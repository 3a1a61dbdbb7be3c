"""What a report is asked to hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Consensus = Literal["mean", "majority"]
Coefficient = Literal["pearson", "spearman", "kendall"]
ALL_SECTIONS = ("all",)


@dataclass(frozen=True)
class ReportOptions:
    sections: Sequence[str] = ()
    """Empty for the short report, `ALL_SECTIONS` for everything. Only their lists are computed."""
    questions: Sequence[str] = ()
    metrics: Sequence[str] = ()
    systems: Sequence[str] = ()
    where: Sequence[tuple[str, str]] = ()
    by: str = ""
    consensus: Consensus = "mean"
    statistic: Coefficient = "spearman"
    """The correlation that tables show and metrics are compared by. The lists hold all three."""
    judges: Sequence[tuple[str, str]] = ()
    """(question, score) pairs: scores that an LLM judge gave in answer to a question."""
    epsilon: float = 0.2
    """The alt-test's allowance for the judge: 0.2 against experts, 0.15 skilled people, 0.1 a crowd."""
    anonymous: bool = False
    resamples: int = 2000
    seed: int = 0
