"""Papers from PDFs and parsed documents. Parsing is slow, so what has been read is kept on the way."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Notify, Progress
from sciread.readers.papers.documents import UnreadableFile, read_documents
from sciread.records.papers import Paper
from sciread.records.parse_doubts import doubts_beyond
from sciread.store import papers
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.workflows.importing.papers import put_paper_or_skip
from sciread.workflows.importing.run import begin_import

_FRONT_MATTER = ("title", "authors", "abstract", "keywords")
_SAVE_INTERVAL_SECONDS = 120.0
"""How long PDFs are parsed before one import ends and the next begins."""


def _is_pdf(paper: Paper) -> bool:
    return str(paper.extra.get("file", "")).lower().endswith(".pdf")


def with_listed_details(listed: Paper, parsed: Paper) -> Paper:
    """A parsed paper with the id and front matter of its listing.

    What the authors typed into a publisher's form is surer than what is read from their PDF.
    """
    known = {name: getattr(listed, name) for name in _FRONT_MATTER if getattr(listed, name)}
    return replace(parsed, id=listed.id, doubts=doubts_beyond(parsed.doubts, known), **known)


def _merge_same_id(found: Iterator[Paper]) -> Iterator[Paper]:
    """One paper from the files that share a name, such as its TEI and its JSON. The last one's values win."""
    for _, (*earlier, paper) in groupby(found, lambda paper: paper.id):
        for other in earlier:
            own = papers.field_values(paper)
            missing = {name for name in papers.FIELDS if name not in own}
            if paper.source:  # These describe the other file's text.
                missing -= {"sections", "pages", "doubts"}
            paper = replace(paper, **{name: getattr(other, name) for name in missing})
        yield paper


class _PaperStream:
    """The papers of some files, up to a Ctrl-C, with each bad file and doubtful parse told as it comes."""

    def __init__(self, results: Iterator[Paper | UnreadableFile], tell: Notify) -> None:
        self._results, self._tell = results, tell
        self.unreadable = self.doubtful = 0
        self.interrupted = False

    def __iter__(self) -> Iterator[Paper]:
        try:
            for result in self._results:
                if isinstance(result, UnreadableFile):
                    self.unreadable += 1
                    self._tell(f"{result.path}: not read: {result.cause}")
                    continue
                if result.doubts:
                    self.doubtful += 1
                    self._tell(f"{result.id}: {'; '.join(result.doubts)}")
                yield result
        except KeyboardInterrupt:
            self.interrupted = True


def import_documents(store: Store, paths: Sequence[Path], progress: Progress, tell: Notify) -> None:
    """Import the papers in documents and folders. A Ctrl-C keeps the PDFs that have been parsed."""
    parsed_keys = papers.keys_with_field(store, "file") & papers.keys_with_field(store, "source")
    parsed_ids = {paper.id for paper in papers.stream(store, only=()) if paper.key in parsed_keys}

    def with_listed(result: Paper | UnreadableFile) -> Paper | UnreadableFile:
        if isinstance(result, Paper) and _is_pdf(result) and (key := papers.key_of(store, result.id)):
            return with_listed_details(papers.get(store, key, _FRONT_MATTER), result)
        return result

    stream = _PaperStream(map(with_listed, read_documents(paths, progress, parsed_ids)), tell)
    origin, imported = ", ".join(path.resolve().name for path in paths), False
    for from_pdfs, found in groupby(_merge_same_id(iter(stream)), _is_pdf):
        for first in found:
            with begin_import(store, "papers", origin) as run:
                deadline = time.monotonic() + _SAVE_INTERVAL_SECONDS
                for paper in chain([first], found):
                    put_paper_or_skip(run, paper)
                    if from_pdfs and time.monotonic() > deadline:
                        break
                if stream.interrupted and not from_pdfs:
                    raise KeyboardInterrupt
            imported = True
            for line in run.report():
                tell(line)
    if stream.interrupted:
        tell("Stopped. Run the same command to go on from here.")
        raise KeyboardInterrupt
    if stream.unreadable and not imported and not parsed_ids:
        raise SciReadError("No paper could be read. Nothing was imported.")
    if not imported:
        tell(f"{store.path}: no new papers. A PDF whose name the study knows is not read again.")
    if stream.unreadable:
        tell(f"{count(stream.unreadable, 'file')} could not be read.")
    if stream.doubtful:
        tell(
            f"{count(stream.doubtful, 'doubtful parse')}. To look at them: sciread papers {shell.quote(store.path)}"
        )
