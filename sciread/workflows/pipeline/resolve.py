"""`resolve`: each paper's `related`, from its introduction's citations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.readers.papers.bibliography import cites_by_place
from sciread.records.papers import Paper, Work
from sciread.records.scope import EVERYTHING, Scope
from sciread.services import semantic_scholar
from sciread.services.semantic_scholar import SemanticScholar, share_an_author
from sciread.services.web import WebClient
from sciread.store import cache, papers
from sciread.store.connection import Store
from sciread.text import cited
from sciread.text.display import count
from sciread.workflows.chat import open_chat
from sciread.workflows.pipeline.browse import require_papers
from sciread.workflows.study import connect, drop_stale

_SERVICE = "semantic scholar"
_FIELDS = ("introduction", "bibliography", "related")
_PAPERS_PER_BATCH = 25
"""Their cited works' ids are asked for in one request."""
_MAX_IDS_SHOWN = 5


@dataclass(frozen=True)
class ScholarOptions:
    """How to reach Semantic Scholar."""

    url: str = ""
    key: str = field(default="", repr=False)
    rate: float = 1.0
    """Requests a second."""


@dataclass
class ResolveOutcome:
    """What `resolve` did. The counts are of cited works, unless they say otherwise."""

    online: bool
    papers_citing: int = 0
    papers_not_citing: int = 0
    papers_incomplete: int = 0
    """Without an introduction or without a bibliography."""
    works: int = 0
    identified: int = 0
    """Matched to an entry of the bibliography."""
    identified_by_chat: int = 0
    chat_failures: int = 0
    resolved: int = 0
    """Found in Semantic Scholar."""
    came_with_abstract: int = 0
    without_abstract: int = 0
    untitled: int = 0
    """Printed with a journal and page alone, and not found by an id."""
    other_authors: int = 0
    none_resolved: list[str] = field(default_factory=list)
    """Ids of the papers that cite works, none of which is usable."""

    def lines(self) -> list[str]:
        """The summary to print."""
        lines = [f"{count(self.works, 'cited work')} in {count(self.papers_citing, 'paper')}."]
        if self.works:
            by_chat = self.identified_by_chat
            how = f", {by_chat:,} of them by the chat model" if by_chat else ""
            lines.append(f"Matched to an entry: {self._share(self.identified)}{how}.")
        if self.works and (self.online or self.resolved):
            lines.append(f"Resolution rate: {self._share(self.resolved)} found in Semantic Scholar.")
        notes = {
            "Not looked up, as they came with an abstract": self.came_with_abstract,
            "Found, and kept without an abstract": self.without_abstract,
            "Printed without a title, so that only a DOI or an arXiv id can find them": self.untitled,
            "Found by title but with other authors, so worth a look": self.other_authors,
            "Papers left as they were, for want of an introduction or a bibliography": self.papers_incomplete,
            "Papers whose introduction cites nothing": self.papers_not_citing,
            "Citations on which the chat model gave no usable answer": self.chat_failures,
        }
        lines += (f"{note}: {number:,}." for note, number in notes.items() if number)
        if self.none_resolved:
            more = ", ..." if len(self.none_resolved) > _MAX_IDS_SHOWN else ""
            lines.append(
                f"Papers with no resolved work, which `generate` leaves out: {len(self.none_resolved):,} "
                f"({', '.join(self.none_resolved[:_MAX_IDS_SHOWN])}{more})."
            )
        return lines

    def _share(self, number: int) -> str:
        return f"{number:,} of {self.works:,} ({number / self.works:.1%})"


class _Linked(NamedTuple):
    """One paper's citations, matched to its bibliography."""

    links: list[cited.CitationLink]
    answers: list[tuple[cited.CitationLink, Reply | None]]
    """With a chat model: each link, and the reply where the model was asked about it."""


class _StudyCache:
    """Semantic Scholar's replies, kept in the study."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, request: str) -> str | None:
        return cache.get(self._store, _SERVICE, request)

    def put(self, request: str, reply: str) -> None:
        cache.put(self._store, _SERVICE, request, reply)


def resolve(
    study: Path,
    scholar_options: ScholarOptions | None,
    settings: ChatSettings,
    notify: Callable[[str], None],
    scope: Scope = EVERYTHING,
    progress: Progress = no_progress,
) -> ResolveOutcome:
    """Store the works that each paper's introduction cites, a paper at a time.

    Without `scholar_options`, only the bibliography and earlier answers serve.
    """
    with ExitStack() as stack:
        store = stack.enter_context(connect(study))
        total = require_papers(store, scope)
        chat: Chat | None = None
        if settings.wanted:
            chat = stack.enter_context(open_chat(store, settings, notify))
        scholar = SemanticScholar(_StudyCache(store))
        result = ResolveOutcome(online=scholar_options is not None and not settings.dry_run)
        if scholar_options and result.online:
            url = scholar_options.url or semantic_scholar.URL
            notify(
                f"The titles and ids of cited works go to {url}, at most {scholar_options.rate:g} a second."
            )
            web = stack.enter_context(closing(WebClient("Semantic Scholar", scholar_options.rate, notify)))
            scholar = SemanticScholar(_StudyCache(store), web, url, scholar_options.key)
        done = 0
        progress(done, total)
        stream = papers.stream(store, scope, _FIELDS)
        while group := list(islice(stream, _PAPERS_PER_BATCH)):
            found = list(_cited_works(group, chat, result))
            scholar.prefetch(work for _, works in found for work in works if _needs_look_up(work))
            for number, (paper, works) in enumerate(found):
                progress(done + number, total)
                related = tuple(_look_up(work, scholar, result) for work in works)
                if related and all(work.resolved is False for work in related):
                    result.none_resolved.append(paper.id)
                if related != paper.related and not settings.dry_run:
                    with store.write():
                        papers.update(store, paper.key, {"related": related})
                        drop_stale(store, paper.key, ["related"])
            done += len(group)
    if not result.papers_citing and not result.papers_not_citing:
        raise SciReadError(
            "No paper has an introduction and a bibliography, or related papers to look up. "
            f"Add their PDFs: sciread import papers {shell.quote(study)} FOLDER"
        )
    return result


def _cited_works(
    group: Sequence[Paper], chat: Chat | None, result: ResolveOutcome
) -> Iterator[tuple[Paper, Sequence[Work]]]:
    """Each paper with the works that it cites, but for the papers that lack the parts to tell.

    Related papers that came with the paper stay; only those made here are made again.
    """
    link = partial(_link_citations, chat=chat)
    linked = chat.each(link, group) if chat else map(link, group)
    for paper, (links, answers) in zip(group, linked, strict=True):
        for answered, reply in answers:
            if reply is not None:
                result.identified_by_chat += answered.entry is not None
                result.chat_failures += reply.failure not in ("", "dry_run")
        works: Sequence[Work]
        if _has_imported_related(paper):
            works = paper.related
        elif paper.introduction and paper.bibliography:
            works = [_without_false_title(cited.cited_work(each, paper.bibliography)) for each in links]
        else:
            result.papers_incomplete += 1
            continue
        if works:
            result.papers_citing += 1
        else:
            result.papers_not_citing += 1
        yield paper, works


def _without_false_title(work: Work) -> Work:
    """The work without the journal and page that an earlier release, or GROBID, took for its title."""
    is_false = work.title and work.title in work.raw and cites_by_place(work.raw)
    return replace(work, title="") if is_false else work


def _link_citations(paper: Paper, chat: Chat | None) -> _Linked:
    links = (
        [] if _has_imported_related(paper) else cited.link_citations(paper.introduction, paper.bibliography)
    )
    links = [cited.keep_earlier_choice(link, paper.related, paper.bibliography) for link in links]
    answers = []
    if chat:
        answers = [cited.ask_for_entry(link, paper.introduction, paper.bibliography, chat) for link in links]
        links = [link for link, _ in answers]
    return _Linked(cited.distinct_links(links), answers)


def _has_imported_related(paper: Paper) -> bool:
    """Whether the paper's related papers were imported, and not made by `resolve`.

    Works made here carry their printed entry, or are entries themselves, or are bare labels.
    """
    entries = {(work.raw, work.title) for work in paper.bibliography}
    printed = {raw for raw, _ in entries if raw}
    made_here = (
        work.raw in printed
        or not work.title
        or ("", work.title) in entries
        or (work.resolved and not printed)
        for work in paper.related
    )
    return bool(paper.related) and not (paper.introduction and paper.bibliography and all(made_here))


def _needs_look_up(work: Work) -> bool:
    return bool(work.title or work.raw) and not work.abstract


def _look_up(work: Work, scholar: SemanticScholar, result: ResolveOutcome) -> Work:
    """The work as Semantic Scholar has it, if it does. It is counted in `result`."""
    result.works += 1
    result.identified += bool(work.title or work.raw)
    if _needs_look_up(work):
        if found := scholar.look_up(work):
            result.other_authors += not share_an_author(work, found)
            work = found
        elif result.online:
            work = replace(work, resolved=False)
    result.untitled += bool(work.raw and not work.title)
    result.resolved += bool(work.resolved)
    result.came_with_abstract += bool(work.abstract and not work.resolved)
    result.without_abstract += bool(work.resolved and not work.abstract)
    return work
