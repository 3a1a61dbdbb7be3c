"""`resolve`: each paper's `related`, from its introduction's citations."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from sciread.conversation import Chat, ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.records.papers import Paper, Work
from sciread.records.scope import EVERYTHING, Scope
from sciread.services import semantic_scholar
from sciread.services.semantic_scholar import SemanticScholar, share_an_author
from sciread.services.web import Web
from sciread.store import cache, papers
from sciread.store.connection import Store
from sciread.text import cited
from sciread.text.display import count
from sciread.workflows.chat import open_chat
from sciread.workflows.pipeline.browse import count_papers
from sciread.workflows.study import connect, drop_stale

_SERVICE = "semantic scholar"
_FIELDS = ("introduction", "bibliography", "related")
_PAPERS_AT_ONCE = 25
"""Their cited works' ids are asked for in one request."""


@dataclass(frozen=True)
class LookUp:
    """How to reach Semantic Scholar."""

    url: str = ""
    key: str = field(default="", repr=False)
    rate: float = 1.0


@dataclass
class Resolution:
    online: bool
    counts: Counter[str] = field(default_factory=Counter)
    none_resolved: list[str] = field(default_factory=list)
    """Ids of the papers that cite works, none of which is usable."""

    def lines(self) -> list[str]:
        n = self.counts
        lines = [f"{count(n['works'], 'cited work')} in {count(n['papers'], 'paper')}."]
        if n["works"]:
            by_chat = f", {n['by chat']:,} of them by the chat model" if n["by chat"] else ""
            lines.append(f"Matched to an entry: {self._share('identified')}{by_chat}.")
        if n["works"] and (self.online or n["resolved"]):
            lines.append(f"Resolution rate: {self._share('resolved')} found in Semantic Scholar.")
        notes = {
            "given": "Not looked up, as they came with an abstract",
            "no abstract": "Found, and kept without an abstract",
            "other authors": "Found by title but with other authors, so worth a look",
            "no introduction": "Papers left as they were, for want of an introduction or a bibliography",
            "no citations": "Papers whose introduction cites nothing",
            "chat failed": "Citations on which the chat model gave no usable answer",
        }
        lines += (f"{note}: {n[name]:,}." for name, note in notes.items() if n[name])
        if self.none_resolved:
            more = ", ..." if len(self.none_resolved) > 5 else ""
            lines.append(
                f"Papers with no resolved work, which `generate` leaves out: {len(self.none_resolved):,} "
                f"({', '.join(self.none_resolved[:5])}{more})."
            )
        return lines

    def _share(self, name: str) -> str:
        return f"{self.counts[name]:,} of {self.counts['works']:,} ({self.counts[name] / self.counts['works']:.1%})"


class _StudyCache:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, request: str) -> str | None:
        return cache.get(self._store, _SERVICE, request)

    def put(self, request: str, reply: str) -> None:
        cache.put(self._store, _SERVICE, request, reply)


def resolve(
    study: Path,
    look_up: LookUp | None,
    settings: ChatSettings,
    notify: Callable[[str], None],
    scope: Scope = EVERYTHING,
    progress: Progress = no_progress,
) -> Resolution:
    """Without `look_up`, the bibliography and earlier answers serve. Each paper is stored when it is done."""
    with ExitStack() as stack:
        store = stack.enter_context(connect(study))
        total = count_papers(store, scope)
        chat: Chat | None = None
        if settings.wanted:
            chat = stack.enter_context(open_chat(store, settings, notify))
        scholar = SemanticScholar(_StudyCache(store))
        result = Resolution(online=look_up is not None and not settings.dry_run)
        if look_up and result.online:
            url = look_up.url or semantic_scholar.URL
            notify(f"The titles and ids of cited works go to {url}, at most {look_up.rate:g} a second.")
            web = stack.enter_context(closing(Web("Semantic Scholar", look_up.rate, notify)))
            scholar = SemanticScholar(_StudyCache(store), web, url, look_up.key)
        done = 0
        progress(done, total)
        stream = papers.stream(store, scope, _FIELDS)
        while group := list(islice(stream, _PAPERS_AT_ONCE)):
            found = list(_cited_works(group, chat, result.counts))
            scholar.prefetch(work for _, works in found for work in works if _needs_look_up(work))
            for number, (paper, works) in enumerate(found):
                progress(done + number, total)
                related = tuple(_looked_up(work, scholar, result) for work in works)
                if related and all(work.resolved is False for work in related):
                    result.none_resolved.append(paper.id)
                if related != paper.related and not settings.dry_run:
                    with store.write():
                        papers.update(store, paper.key, {"related": related})
                        drop_stale(store, paper.key, ["related"])
            done += len(group)
    if not result.counts["papers"] and not result.counts["no citations"]:
        raise SciReadError(
            "No paper has an introduction and a bibliography, or related papers to look up. "
            f"Add their PDFs: sciread import papers {shell.quote(study)} FOLDER"
        )
    return result


def _cited_works(
    group: Sequence[Paper], chat: Chat | None, counts: Counter[str]
) -> Iterator[tuple[Paper, Sequence[Work]]]:
    """Related papers that came with the paper stay; only those made here are made again."""

    def link(paper: Paper) -> tuple[list[cited.Link], list[tuple[cited.Link, Reply | None]]]:
        links = [] if _is_given(paper) else cited.link_citations(paper.introduction, paper.bibliography)
        links = [cited.as_before(each, paper.related, paper.bibliography) for each in links]
        asked = [
            cited.ask_for_entry(each, paper.introduction, paper.bibliography, chat) for each in links if chat
        ]
        return cited.first_of_each([each for each, _ in asked] or links), asked

    for paper, (links, asked) in zip(
        group, chat.each(link, group) if chat else map(link, group), strict=True
    ):
        counts["by chat"] += sum(reply is not None and each.entry is not None for each, reply in asked)
        counts["chat failed"] += sum(
            reply is not None and reply.failure not in ("", "dry_run") for _, reply in asked
        )
        works = (
            paper.related
            if _is_given(paper)
            else [cited.cited_work(each, paper.bibliography) for each in links]
        )
        if not _is_given(paper) and not (paper.introduction and paper.bibliography):
            counts["no introduction"] += 1
        else:
            counts["papers" if works else "no citations"] += 1
            yield paper, works


def _is_given(paper: Paper) -> bool:
    """Works made here carry their printed entry, or are entries themselves, or are bare labels."""
    entries = {(work.raw, work.title) for work in paper.bibliography}
    printed = {raw for raw, _ in entries if raw}
    ours = (
        work.raw in printed
        or not work.title
        or ("", work.title) in entries
        or (work.resolved and not printed)
        for work in paper.related
    )
    return bool(paper.related) and not (paper.introduction and paper.bibliography and all(ours))


def _needs_look_up(work: Work) -> bool:
    return bool(work.title or work.raw) and not work.abstract


def _looked_up(work: Work, scholar: SemanticScholar, result: Resolution) -> Work:
    counts = result.counts
    counts["works"] += 1
    counts["identified"] += bool(work.title or work.raw)
    if _needs_look_up(work):
        if found := scholar.look_up(work):
            counts["other authors"] += not share_an_author(work, found)
            work = found
        elif result.online:
            work = replace(work, resolved=False)
    counts["resolved"] += bool(work.resolved)
    counts["given"] += bool(work.abstract and not work.resolved)
    counts["no abstract"] += bool(work.resolved and not work.abstract)
    return work
