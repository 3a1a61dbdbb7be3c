"""What an annotator needs to know of each claim beyond its words: its stem, what it cites, and what is asked."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.protocol import Question, Support

if TYPE_CHECKING:
    from sciread.text.claims import Claim

REFERENCE_PROMPT = "Does this work exist as cited?"
_REFERENCE_ANCHORS = {
    Support.SUPPORTED: "It exists, with this title and these details.",
    Support.PARTIAL: "It exists, but a detail is wrong.",
    Support.UNSUPPORTED: "There is no such work.",
}


class Cited(NamedTuple):
    """Where one of a claim's citations leads."""

    label: str
    entry: Span | None
    """Its entry in the output's own list."""
    work: int | None
    """Its position among the related papers."""


class ClaimReadings:
    """The claims of one output as they are read. Each is worked out once, by whichever thread asks first."""

    def __init__(self, output: Output, paper: Paper) -> None:
        self._output, self._paper = output, paper
        self._claims: dict[int, Claim] = {}
        self._cited: dict[int, list[Cited]] = {}

    def prepare(self) -> None:
        """Work them all out ahead of need."""
        for number in range(1, len(self._output.claims) + 1):
            self.claim(number)
            self.entries(number)

    def claim(self, number: int) -> "Claim":
        if number not in self._claims:
            from sciread.text.claims import read_claim

            self._claims[number] = read_claim(self._output, number)
        return self._claims[number]

    def cited(self, number: int) -> list[Cited]:
        """The works that a claim cites, each once. A reference entry cites the related paper that it names."""
        if number not in self._cited:
            from sciread.text.claims import cited_works, work_named_in

            text, related, claim = self._output.text, self._paper.related, self.claim(number)
            if claim.is_reference:
                found = [Cited("This entry", None, work_named_in(self._output.claim_text(number), related))]
            else:
                spans = filter(None, (claim.span, claim.stem))
                works = (each for span in spans for each in cited_works(text, span, related))
                found = [Cited(each.label, each.entry, each.work) for each in works]
            by_target = {each.label if each[1:] == (None, None) else each[1:]: each for each in found}
            self._cited[number] = list(by_target.values())
        return self._cited[number]

    def entries(self, number: int) -> list[Span]:
        """The entries of the output's own list that a claim cites."""
        return [each.entry for each in self.cited(number) if each.entry] if self.has_list else []

    @cached_property
    def has_list(self) -> bool:
        """Whether the output has a list of references."""
        from sciread.text.claims import reference_entries

        return bool(reference_entries(self._output.text))

    def asked(self, question: Question, number: int | None) -> Question:
        """A question as it is put about a claim. Of a reference entry, support means that the work exists."""
        if not (number and question.is_support and self.claim(number).is_reference):
            return question
        anchors = zip(question.options, (_REFERENCE_ANCHORS[each] for each in question.meanings), strict=True)
        return replace(question, prompt=REFERENCE_PROMPT, anchors=dict(anchors))
