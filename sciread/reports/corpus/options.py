"""What a corpus report is asked to hold."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sciread.reports.corpus.lexicons import ASSERTIVES, FORMULAIC, HEDGES
from sciread.text.eras import CHATGPT_RELEASE


@dataclass(frozen=True)
class CorpusOptions:
    """The options of `sciread corpus`."""

    where: Sequence[tuple[str, str]] = ()
    boundary: date = CHATGPT_RELEASE
    """The first day of the post-LLM era."""
    use_given_eras: bool = True
    hedges: Sequence[str] = HEDGES
    assertives: Sequence[str] = ASSERTIVES
    phrases: Sequence[str] = FORMULAIC
    """Counted whether or not they emerge here."""
    min_count: int = 10
    top: int = 15
    """How many keywords and emerging phrases are shown, and how many of those phrases are tested."""
    embedding_model: str | None = None
    """None leaves coherence out."""
    embedding_endpoint: str = ""
    """The server that has that model. An empty name then means its only one."""
    seed: int = 0
