"""What the hallucination section reads besides the labels: flags, evidence and samples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sciread.records.flags import Flag, Passage
from sciread.records.samples import Drawn, Sample
from sciread.records.units import Unit
from sciread.reports.study.basis.data import StudyData
from sciread.text.display import count

SECTION = "hallucinations"
FAULTS = {"Unsupported": 1, "Unsupported or Partial": 2}
"""Each sense of "faulty", and how many of the support question's options, from the worst, it takes in."""


@dataclass(frozen=True)
class AnsweredSample:
    sample: Sample
    answers: Sequence[tuple[Drawn, Sequence[str]]]
    """The claims before the first unanswered one, each with its reviewers' answers.

    Later ones are left out: they may have been answered in triage, which is no random choice.
    """
    beyond: int
    """How many later ones have an answer."""

    @property
    def drawn_from(self) -> str:
        scope = f" with {self.sample.scope}" if self.sample.scope else ""
        return count(sum(self.sample.strata.values()), "claim") + scope


@dataclass(frozen=True)
class Reviewed:
    flags: Callable[[Sequence[str]], Mapping[Unit, Flag]] = lambda keys: {}
    """The flags of some outputs."""
    evidence: Callable[[Sequence[Unit]], Mapping[Unit, Passage]] = lambda claims: {}
    """The best passage for each of some claims, found now. It is slow, so ask for few."""
    samples: Sequence[AnsweredSample] = ()


def reviewed(data: StudyData) -> Reviewed:
    found: Reviewed = data.more.get(SECTION) or Reviewed()
    return found


def faultiness(answers: Sequence[str], options: Sequence[str], worst: int) -> float | None:
    """The share of answers among the `worst` options. None if all are abstentions."""
    codes = [options.index(answer) for answer in answers if answer in options]
    return sum(code < worst for code in codes) / len(codes) if codes else None
