"""How a measure's figures are shown: support and coverage as shares, and anything else on its own scale."""

from dataclasses import dataclass

from sciread.records.option_words import seems_best_first
from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow
from sciread.reports.rows import NumberStyle, Rank, cell, format_estimate, format_number, join_words


def _is_coverage(question: Question) -> bool:
    """Whether a question on key points has a no, a yes and at most an in part between them."""
    is_short_scale = question.ordered and len(question.options) <= 3 and not seems_best_first(question)
    return question.unit is UnitKind.POINT and is_short_scale


@dataclass(frozen=True)
class Display:
    """Turns a measure's means and differences into what people read. A report's rows keep their own values."""

    question: Question | None = None
    """None for a metric."""
    places: int | None = None
    """The decimal places, unless it is a share."""

    @property
    def is_share(self) -> bool:
        """Whether this is support or coverage, whose words count as 0, 1 and 2 only inside the report."""
        if (question := self.question) is None or question.has_numbers:
            return False
        return (question.is_support or _is_coverage(question)) and max(question.values) > 0

    @property
    def _share_of(self) -> tuple[str, str]:
        """What a share is of, and what it says of them."""
        return (
            ("key points", "covered")
            if self.question and _is_coverage(self.question)
            else ("claims", "supported")
        )

    def scaled(self, value: float) -> float:
        return value / max(self.question.values) if self.question and self.is_share else value

    def plotted(self, value: float) -> float:
        """A value as a plot has it: a share is in percent."""
        return 100 * self.scaled(value) if self.is_share else value

    def axis(self, otherwise: str) -> str:
        return f"% of {' '.join(self._share_of)}" if self.is_share else otherwise

    def _arguments(self, result: ReportRow) -> tuple[ReportRow, NumberStyle, int | None]:
        ends = {end: result[end] and self.scaled(result[end]) for end in ("value", "low", "high")}
        return (ends, "percent", None) if self.is_share else (ends, "number", self.places)

    def cell(self, result: ReportRow | None, rank: Rank = None) -> Cell:
        return cell(*self._arguments(result), rank) if result else cell(None)

    def estimate(self, result: ReportRow) -> str:
        """A value and its interval, for a sentence."""
        return format_estimate(*self._arguments(result))

    def gap(self, value: float) -> str:
        """A difference with its unit: "5% of claims" or "0.4 points"."""
        if self.is_share:
            return (
                f"{format_number(self.scaled(value), 'percent').replace('.0%', '%')} of {self._share_of[0]}"
            )
        return f"{value:g} points" if self.places is None else f"{value:.{self.places}f} points"

    @property
    def scale(self) -> str:
        """The words that follow a mean and say what it is a mean of. Empty for a metric."""
        if self.question is None:
            return ""
        options, values = self.question.options, self.question.values
        if self.is_share:
            half = [option for option, value in zip(options, values, strict=True) if 0 < value < max(values)]
            return f"of {' '.join(self._share_of)}" + (
                f", counting {join_words(half)} as half" if half else ""
            )
        ends = [
            f"{values[end]:g}" + ("" if self.question.has_numbers else f" ({options[end]})")
            for end in (0, -1)
        ]
        return f"on a scale from {ends[0]} to {ends[1]}"

    @property
    def note(self) -> str:
        """A sentence for a table that shows the measure, if its numbers need one."""
        question = self.question
        if question is None or question.has_numbers:
            return ""
        if self.is_share:
            return f"On {question.name}, a figure is the mean share {self.scale}."
        values = zip(question.options, question.values, strict=True)
        return f"Options count as {', '.join(f'{option} {value:g}' for option, value in values)}."
