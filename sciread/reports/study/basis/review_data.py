"""What the report reads besides the labels: flags, evidence, sources and samples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sciread.records.flags import Flag, Passage
from sciread.records.protocol import Question, Support
from sciread.records.samples import Drawn, Sample
from sciread.records.units import Unit
from sciread.text.display import count
from sciread.text.markup.rendered import Rendered

FAULTS = {"Unsupported": Support.UNSUPPORTED, "Unsupported or Partial": Support.PARTIAL}
"""Each sense of "faulty", with the best degree of support that it takes in."""


@dataclass(frozen=True)
class AnsweredSample:
    """A random sample of claims, with its reviewers' answers so far."""

    sample: Sample
    answers: Sequence[tuple[Drawn, Sequence[str]]]
    """The claims before the first unanswered statement, each with its reviewers' answers.

    Later ones are left out: they may have been answered in triage, which is no random choice. A reference entry
    is here without answers, like an abstention: it tells only how much of its stratum is no statement.
    """
    later_answers: int
    """How many later ones have an answer."""
    entries: int = 0
    """How many of the drawn claims are reference entries, which a review passes over."""

    @property
    def size(self) -> int:
        """How many statements were drawn."""
        return len(self.sample.claims) - self.entries

    @property
    def answered(self) -> list[Drawn]:
        """The statements among `answers`."""
        return [drawn for drawn, values in self.answers if values]

    @property
    def drawn_from(self) -> str:
        """The sample's population in words, such as "900 claims"."""
        scope = f" with {self.sample.scope}" if self.sample.scope else ""
        return (
            count(sum(self.sample.strata.values()), "claim")
            + " and reference entries" * bool(self.entries)
            + scope
        )


class SourceText(NamedTuple):
    """All that an output is checked against, as its reader sees it."""

    paper: str
    """The paper's id."""
    kind: str
    """Such as "full text" or "abstract only"."""
    text: str


@dataclass(frozen=True)
class ReviewData:
    """A study's random samples, and functions that read its flags and find evidence."""

    flags: Callable[[Sequence[str]], Mapping[Unit, Flag]] = lambda keys: {}
    """The flags of some outputs."""
    evidence: Callable[[Sequence[Unit]], Mapping[Unit, Passage | None]] = lambda claims: {}
    """The best passage for each claim that has a source, or None if none matches. It is slow, so ask for few."""
    read_passages: Callable[[Sequence[tuple[Unit, Passage]]], Sequence[Rendered]] = lambda passages: []
    """Some units' passages, in order, as a reader of their papers sees them. Ask for few."""
    samples: Sequence[AnsweredSample] = ()
    sources: Callable[[Sequence[str]], Mapping[str, SourceText]] = lambda keys: {}
    """The sources of some outputs. Ask for few."""


def faulty_share(answers: Sequence[str], question: Question, up_to: Support) -> float | None:
    """The share of answers that are no better than `up_to`. None if all are abstentions."""
    meanings = [meaning for meaning in map(question.meaning, answers) if meaning is not None]
    return sum(meaning <= up_to for meaning in meanings) / len(meanings) if meanings else None
