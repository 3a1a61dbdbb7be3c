"""The verdict that an exported output carries."""

from collections.abc import Sequence
from typing import NamedTuple

from sciread.records.labels import NOTHING_TO_CHECK
from sciread.records.outputs import Output
from sciread.records.protocol import Question
from sciread.records.units import Unit
from sciread.reports.human_value import NOT_REVIEWED, output_verdict, unit_verdicts
from sciread.store import labels, protocols
from sciread.store.connection import Store
from sciread.text.claims import reference_claims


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
        result[output.key] = OutputVerdicts(_whole_verdict(output, claims, support), claims)
    return result


def _whole_verdict(output: Output, claims: Sequence[str | None], support: Question) -> str:
    """The verdict from those of an output's statements. Whether its references exist is another matter."""
    if not any(claims):
        return NOT_REVIEWED
    entries = reference_claims(output)
    statements = [verdict for number, verdict in enumerate(claims, 1) if number not in entries]
    return output_verdict(statements or [NOTHING_TO_CHECK], support)
