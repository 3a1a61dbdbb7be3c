"""An annotator's answer to one question."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sciread.records.keys import new_key, now

LabelKind = Literal["independent", "adjudication", "review", "model", "practice", "check"]
ScoresSeen = Literal["yes", "no", "unknown"]
CANT_TELL = "NA"
NOTHING_TO_CHECK = "NC"
ABSTENTIONS = (CANT_TELL, NOTHING_TO_CHECK)
WHOLE_OUTPUT = 0
"""The claim number of an answer about a whole output. Claims count from 1."""
ERROR_KINDS = ("number", "entity", "citation", "overclaim", "other")


class Mark(NamedTuple):
    """Faulty words, as offsets into the output's text, and one of `ERROR_KINDS`."""

    start: int
    end: int
    kind: str


@dataclass(frozen=True, slots=True)
class Label:
    """One entry of the append-only log. The highest `(revision, id)` of a slot counts."""

    output: str
    """The output's key."""
    claim: int
    annotator: str
    question: str
    value: str | None
    """An option's text or one of `ABSTENTIONS`. None is no answer: taken back, or only a note so far."""
    kind: LabelKind = "independent"
    note: str = ""
    spans: tuple[Mark, ...] = ()
    revision: int = 1
    id: str = field(default_factory=new_key)
    time: str = field(default_factory=now)
    seconds: float | None = None
    wording: str = ""
    """The question's prompt as it was shown."""
    shown: str = ""
    """The source that was shown, such as "abstract only"."""
    scores_seen: ScoresSeen = "unknown"
