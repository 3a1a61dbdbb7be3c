"""An output's claims as the metrics read them."""

from collections.abc import Iterable

from sciread.metrics.base import MetricInput
from sciread.text.statements import read_statements, reading_hash


def statements(item: MetricInput) -> dict[int, str]:
    """The claims that a source can support, by number: no reference entries, and no markup or addresses."""
    return {
        number: claim if isinstance(claim, str) else claim.without(claim.notation)
        for number, claim in enumerate(read_statements(item.output), 1)
        if isinstance(claim, str) or claim.kind == "statement"
    }


def reading(item: MetricInput, sources: Iterable[str] = ()) -> str:
    """A `Metric.reading`, for a metric that holds the claims against these sources."""
    return reading_hash(item.output, read_statements(item.output), sources)
