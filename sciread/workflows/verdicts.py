"""The verdict that an exported output carries."""

from collections.abc import Sequence

from sciread.records.outputs import Output
from sciread.reports.verdicts import NOT_REVIEWED, output_verdict, settle_claims
from sciread.store import labels, protocols
from sciread.store.connection import Store


def verdicts(store: Store, outputs: Sequence[Output]) -> dict[str, tuple[str, list[str | None]]]:
    """By key, for a page of outputs: the verdict of the whole, and of each claim."""
    protocol = protocols.current(store)
    support = protocol and protocol.support
    if not support:
        return {output.key: (NOT_REVIEWED, [None] * len(output.claims)) for output in outputs}
    aside = labels.set_aside(store)
    given = labels.of_outputs(store, (output.key for output in outputs))
    settled = settle_claims((label for label in given if label.annotator not in aside), support)
    result = {}
    for output in outputs:
        found = (settled.get((output.key, number)) for number in range(1, len(output.claims) + 1))
        claims = [verdict.value if verdict else None for verdict in found]
        result[output.key] = output_verdict(claims, support), claims
    return result
