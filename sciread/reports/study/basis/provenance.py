"""What a study recorded of how its labels came about, for the methods paragraph and the datasheet."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sciread.records.labels import MIN_VOTES_AS_EVIDENCE, Presentation
from sciread.records.protocol import Protocol
from sciread.records.units import Unit

LeftOutReason = Literal["practice", "check", "on an item", "set aside", "outside the protocol"]
"""Why an answer is in no result. One "on an item" is of another kind, and its output now a practice or check item."""


class LeftOut(NamedTuple):
    """Some answers that are in no result."""

    reason: LeftOutReason
    annotator: str
    question: str
    output: str
    """The output's key."""


@dataclass(frozen=True)
class Provenance:
    """The records behind a study's labels that no figure is computed from."""

    presentations: Sequence[Presentation] = (Presentation(),)
    """What `Labels.presentation` indexes. The first is that of a label from a sheet."""
    protocols: Sequence[Protocol] = ()
    """Every protocol that the study has had, in which a label's hashes find their texts."""
    left_out: Mapping[LeftOut, int] = field(default_factory=dict)
    """How many answers each stands for. No option of the report narrows them."""
    sampled_papers: Collection[int] = ()
    """The papers that `assign --sample` drew, as in `Outputs.paper`."""
    numbered_annotators: Collection[str] = ()
    """Those whose names may be what an import makes of a place in a list of answers."""
    answered_questions: Collection[str] = ()
    """Those that an annotator answered about any output. No option of the report narrows them."""
    imported_wins: Mapping[tuple[str, str], Counter[str]] = field(default_factory=dict)
    """By question and model, or "" for people, the imported votes for A and for B. No option narrows them."""
    assigned_pairs: Collection[Unit] = ()
    """Those that `assign --pairs` or `--baseline` chose, as `Unit.either_way`."""
    rounds: Sequence[int] = ()
    """Those in which a person gave an answer that counts, in order. No option of the report narrows them."""
    max_seconds: float = float("inf")
    """The most that one label's time counts as."""

    def why_no_sides(self, question: str, model: str = "") -> str:
        """A clause on why imported votes do not say which text was shown as A. Empty if they may.

        A file of winners and losers gives the same votes as people who always chose one side, so neither gets a figure.
        """
        wins = self.imported_wins.get((question, model), Counter())
        if len(wins) != 1:
            return ""
        ((side, size),) = wins.items()
        how = "were evidently not" if size >= MIN_VOTES_AS_EVIDENCE else "may not have been"
        return f"no imported vote goes against {side}, so their sides {how} recorded"
