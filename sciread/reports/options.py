"""What a report is asked to hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from sciread.errors import SciReadError

Consensus = Literal["mean", "majority"]
Coefficient = Literal["pearson", "spearman", "kendall"]
ALL_SECTIONS = ("all",)
MIN_RESAMPLES, MAX_RESAMPLES = 10, 20_000


@dataclass(frozen=True)
class ReportOptions:
    """The options of `sciread report`, checked when they are made."""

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
    lower: Sequence[str] = ()
    """Metrics for which lower is better, which imported scores do not say."""
    judges: Sequence[tuple[str, str]] = ()
    """(question, score) pairs: scores that an LLM judge gave in answer to a question."""
    epsilon: float = 0.2
    """The alt-test's allowance for the judge: 0.2 against experts, 0.15 skilled people, 0.1 a crowd."""
    anonymous: bool = False
    resamples: int = 2000
    seed: int = 0
    round: int | None = None
    """Only the labels of this round. None for those that stand."""
    baseline: str = ""
    """The system that every other is set against."""
    paper_rows: bool = True
    """Whether to make the list `baseline_papers`, which is long, and which only CSV and JSON show."""

    def __post_init__(self) -> None:
        for name, choices in (("consensus", get_args(Consensus)), ("statistic", get_args(Coefficient))):
            if getattr(self, name) not in choices:
                raise SciReadError(f"--{name} {getattr(self, name)}: choose from {', '.join(choices)}.")
        if not MIN_RESAMPLES <= self.resamples <= MAX_RESAMPLES:
            limits = f"{MIN_RESAMPLES} to {MAX_RESAMPLES:,}"
            raise SciReadError(f"--resamples {self.resamples}: give a number from {limits}.")
        if not 0 <= self.epsilon < 1:
            raise SciReadError(f"--epsilon {self.epsilon}: give a number from 0 to below 1, such as 0.2.")
        if self.seed < 0:
            raise SciReadError(f"--seed {self.seed}: give 0 or more.")
