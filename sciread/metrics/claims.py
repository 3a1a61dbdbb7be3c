"""An output's claims as the metrics read them."""

from collections.abc import Iterable

from sciread.metrics.base import MetricInput
from sciread.text.claims import split_claims, split_plain_claims
from sciread.text.statements import read_statements, reading_hash


def statements(item: MetricInput) -> dict[int, str]:
    """The claims that a source can support, by number: no reference entries, and no markup or addresses."""
    return {
        number: claim if isinstance(claim, str) else claim.without(claim.notation)
        for number, claim in enumerate(read_statements(item.output), 1)
        if isinstance(claim, str) or claim.kind == "statement"
    }


def reading(item: MetricInput, sources: Iterable[str] = ()) -> str:
    """A `Metric.reading`, for a metric that holds the claims against these sources.

    It also tells today's cut from the plain one, where they differ.
    """
    text, spans = item.output.text, item.output.claims
    is_cut_anew = not item.output.listed and spans != split_plain_claims(text) and spans == split_claims(text)
    return reading_hash(read_statements(item.output), sources) + (repr(spans) if is_cut_anew else "")
