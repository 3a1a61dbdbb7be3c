"""The verdict that an exported output carries."""

from collections.abc import Sequence
from typing import NamedTuple

from sciread.records.outputs import Output
from sciread.records.units import Unit
from sciread.reports.human_value import NOT_REVIEWED, output_verdict, unit_verdicts
from sciread.store import labels, protocols
from sciread.store.connection import Store


class OutputVerdicts(NamedTuple):
    """The verdict on a whole output, and that on each of its claims (None where there is none)."""

    whole: str
    claims: list[str | None]


def verdicts(store: Store, outputs: Sequence[Output]) -> dict[str, OutputVerdicts]:
    """The verdicts on a page of outputs, by key. Annotators who were set aside do not count."""
    protocol = protocols.current(store)
    support = protocol and protocol.support
    if not support:
        return {output.key: OutputVerdicts(NOT_REVIEWED, [None] * len(output.claims)) for output in outputs}
    aside = labels.annotators_set_aside(store)
    given = labels.of_outputs(store, (output.key for output in outputs))
    settled = unit_verdicts((label for label in given if label.annotator not in aside), support)
    result = {}
    for output in outputs:
        found = (settled.get(Unit(output.key, number)) for number in support.unit.numbers(len(output.claims)))
        claims = [verdict.value if verdict else None for verdict in found]
        result[output.key] = OutputVerdicts(output_verdict(claims, support), claims)
    return result
