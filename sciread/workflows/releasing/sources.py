"""`--no-sources`: the papers' words, wherever a study has them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from sciread.progress import Progress
from sciread.records.flags import Flag, Passage
from sciread.records.papers import Paper
from sciread.reports.study.basis.data import StudyData
from sciread.store import outputs, papers, points
from sciread.store.points import PaperTask
from sciread.store.rewriting import ScratchCopy
from sciread.text.quotes import QuoteFinder, masked
from sciread.text.sources import OUTPUT_FIELD
from sciread.workflows.kept_apart import read_outputs

LEFT_OUT = "[left out]"
FIELDS_THAT_STAY = ("title", "authors", "venue", "year", "submitted", "era")
_MIN_SHARE_OF_A_COPY = 0.9
"""An output with this much of its words in quotes is the paper's text."""


def _texts(paper: Paper) -> Iterator[str]:
    yield from (paper.abstract, paper.source, paper.introduction, paper.tldr)
    yield from (*paper.contributions, *paper.reference, *paper.points)
    yield from (work.abstract for work in (*paper.related, *paper.bibliography))


def _numbered(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"[key point {number}]" for number in range(1, len(texts) + 1))


class SourceRemover:
    """Takes the papers' words out of a copy of a study, and first finds the outputs that are made of them."""

    def __init__(self, copy: ScratchCopy, progress: Progress) -> None:
        self._copy, self._store = copy, copy.store
        self._finder_of_paper = lru_cache(maxsize=16)(self._read_finder)
        self.copies: set[str] = set()
        """The keys of the outputs that are masked."""
        self.quoting = 0
        """How many others quote their paper."""
        total = papers.count(self._store)
        for done, paper in enumerate(papers.keys(self._store), 1):
            for output in outputs.of_paper(self._store, paper):
                quoted = self._finder_of_paper(paper).quoted(output.text)
                if output.copy_of or (quoted and sum(quoted) >= _MIN_SHARE_OF_A_COPY * len(quoted)):
                    self.copies.add(output.key)
                else:
                    self.quoting += any(quoted)
            progress(done, total)

    def _read_finder(self, paper: str) -> QuoteFinder:
        own = outputs.of_paper(self._store, paper)
        fixed = points.fixed(self._store, {PaperTask(paper, output.task) for output in own})
        return QuoteFinder(
            {
                *_texts(papers.get(self._store, paper)),
                *(text for texts in fixed.values() for text in texts),
                *(text for output in own for text in output.reference),
                *(output.text for output in own if output.copy_of),
            }
        )

    def without_quotes(self, text: str, key: str) -> str:
        """What someone wrote about an output, without what it quotes of the paper."""
        output = outputs.get(self._store, key) if text else None
        return self._finder_of_paper(output.paper).without_quotes(text, LEFT_OUT) if output else text

    def passage(self, cited: Passage, key: str) -> Passage:
        """A passage that was cited for an output. Its place stays, for whoever has the paper."""
        if cited.field != OUTPUT_FIELD:
            return cited._replace(text=LEFT_OUT)
        return cited._replace(text=masked(cited.text)) if key in self.copies else cited

    @staticmethod
    def flag(flag: Flag) -> Flag:
        """A flag with only the kinds of its reasons, whose words are often the paper's."""
        return replace(
            flag, evidence=(), reasons=tuple(each._replace(text=each.kind) for each in flag.reasons)
        )

    def remove(self, data: StudyData) -> StudyData:
        """Take the texts out of the copy, and out of a report's data.

        That was read while they were there, so its figures, and what it says of the sources, are the study's.
        """
        self._copy.drop_fields(set(papers.FIELDS) - set(FIELDS_THAT_STAY))
        self._copy.rewrite_points(_numbered)
        self._copy.put_texts((each.key, masked(each.text)) for each in read_outputs(self._store, self.copies))
        return replace(
            data,
            points={key: each._replace(texts=_numbered(each.texts)) for key, each in data.points.items()},
            review=replace(data.review, evidence=lambda claims: {}, sources=lambda keys: {}),
        )
