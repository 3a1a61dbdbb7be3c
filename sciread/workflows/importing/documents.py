"""Papers from PDFs and parsed documents. Parsing is slow, so what has been read is kept on the way."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Progress
from sciread.readers.papers.documents import Unreadable, read_documents
from sciread.records.papers import Paper
from sciread.store import papers
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows.importing import run as intakes
from sciread.workflows.importing.papers import put_whole_paper

_FRONT = ("title", "authors", "abstract", "keywords")
_SAVE_EVERY = 120.0
"""Seconds of parsing PDFs after which one import ends and the next begins."""


def _is_pdf(paper: Paper) -> bool:
    return str(paper.extra.get("file", "")).lower().endswith(".pdf")


def completed(listed: Paper, parsed: Paper) -> Paper:
    """What the authors typed into a publisher's form is surer than what is read from their PDF."""
    known = {name: value for name in _FRONT if (value := getattr(listed, name))}
    moot = [f"no {name} found" for name in known] + ["the abstract has"] * ("abstract" in known)
    doubts = tuple(doubt for doubt in parsed.doubts if not doubt.startswith(tuple(moot)))
    return replace(parsed, id=listed.id, doubts=doubts, **known)


def _merged(found: Iterator[Paper]) -> Iterator[Paper]:
    """One paper from the files that share a name, such as its TEI and its JSON. The last has the say."""
    for _, (*earlier, paper) in groupby(found, lambda paper: paper.id):
        for other in earlier:
            own = papers.values(paper)
            fields = {name: getattr(other, name) for name in papers.FIELDS if name not in own}
            kept = fields.keys() - ({"sections", "pages", "doubts"} if paper.source else set())
            paper = replace(paper, **{name: fields[name] for name in kept})
        yield paper


class _Reading:
    """The papers of some files, up to a Ctrl-C, with each bad file and doubtful parse told as it comes."""

    def __init__(self, results: Iterator[Paper | Unreadable], tell: Callable[[str], None]) -> None:
        self._results, self._tell = results, tell
        self.unreadable = self.doubtful = 0
        self.interrupted = False

    def __iter__(self) -> Iterator[Paper]:
        try:
            for result in self._results:
                if isinstance(result, Unreadable):
                    self.unreadable += 1
                    self._tell(f"{result.path}: not read: {result.cause}")
                    continue
                if result.doubts:
                    self.doubtful += 1
                    self._tell(f"{result.id}: {'; '.join(result.doubts)}")
                yield result
        except KeyboardInterrupt:
            self.interrupted = True


def import_documents(
    store: Store, paths: Sequence[Path], progress: Progress, tell: Callable[[str], None]
) -> None:
    parsed = papers.having(store, "file") & papers.having(store, "source")
    known = {paper.id for paper in papers.stream(store, only=()) if paper.key in parsed}

    def with_listed(result: Paper | Unreadable) -> Paper | Unreadable:
        if isinstance(result, Paper) and _is_pdf(result) and (key := papers.key_of(store, result.id)):
            return completed(papers.get(store, key, _FRONT), result)
        return result

    reading = _Reading(map(with_listed, read_documents(paths, progress, known)), tell)
    origin, imported = ", ".join(path.resolve().name for path in paths), False
    for from_pdfs, found in groupby(_merged(iter(reading)), _is_pdf):
        for first in found:
            with intakes.begin(store, "papers", origin) as intake:
                deadline = time.monotonic() + _SAVE_EVERY
                for paper in chain([first], found):
                    put_whole_paper(intake, paper)
                    if from_pdfs and time.monotonic() > deadline:
                        break
                if reading.interrupted and not from_pdfs:
                    raise KeyboardInterrupt
            imported = True
            for line in intake.report():
                tell(line)
    if reading.interrupted:
        tell("Stopped. Run the same command to go on from here.")
        raise KeyboardInterrupt
    if reading.unreadable and not imported and not known:
        raise SciReadError("No paper could be read. Nothing was imported.")
    if not imported:
        tell(f"{store.path}: no new papers. A PDF whose name the study knows is not read again.")
    if reading.unreadable:
        tell(f"{count(reading.unreadable, 'file')} could not be read.")
    if reading.doubtful:
        tell(
            f"{count(reading.doubtful, 'doubtful parse')}. To look at them: sciread papers {shell.quote(store.path)}"
        )
