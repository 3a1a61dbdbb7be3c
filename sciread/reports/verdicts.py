"""What people made of a claim, and of a whole output, once every kind of label is taken into account."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sciread.records.labels import ABSTENTIONS, CANT_TELL, Label
from sciread.records.protocol import Question

NOT_REVIEWED = "not reviewed"
DISPUTED = "disputed"
_AUTHORITY = ("adjudication", "review", "independent")


class Verdict(NamedTuple):
    value: str
    """An option, an abstention, or `DISPUTED` where the votes are tied."""
    kind: str
    """The kind of the labels that decided it."""


def settle_claims(labels: Iterable[Label], support: Question) -> dict[tuple[str, int], Verdict]:
    """By output and claim: the adjudicated answer, else the reviewers', else most annotators'."""
    votes: dict[tuple[str, int], dict[str, Counter[str]]] = {}
    for label in labels:
        if label.question == support.name and label.value and label.kind in _AUTHORITY:
            votes.setdefault((label.output, label.claim), {}).setdefault(label.kind, Counter())[
                label.value
            ] += 1
    return {unit: _verdict(by_kind) for unit, by_kind in votes.items()}


def _verdict(by_kind: dict[str, Counter[str]]) -> Verdict:
    kind = next(kind for kind in _AUTHORITY if kind in by_kind)
    counts = by_kind[kind]
    ranked = [pair for pair in counts.most_common() if pair[0] not in ABSTENTIONS]
    if not ranked:
        return Verdict(min(counts), kind)
    return Verdict(DISPUTED if len(ranked) > 1 and ranked[0][1] == ranked[1][1] else ranked[0][0], kind)


def output_verdict(claims: Sequence[str | None], support: Question) -> str:
    """From each claim's verdict, None where it has none. Only a wholly judged output is "supported"."""
    unsupported, partial, supported = support.options
    if not any(claims):
        return NOT_REVIEWED
    for value, verdict in (
        (unsupported, "unsupported"),
        (None, "partly reviewed"),
        (DISPUTED, DISPUTED),
        (partial, "partial"),
        (CANT_TELL, "can't tell"),
        (supported, "supported"),
    ):
        if value in claims:
            return verdict
    return "nothing to check"
