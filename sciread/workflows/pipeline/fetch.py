"""`fetch`: a venue's papers, and then their PDFs, from OpenReview or the ACL Anthology.

Lists and PDFs are kept in a folder beside the study, so that a second run asks only for what is missing.
"""

import hashlib
import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from sciread.errors import SciReadError
from sciread.progress import Progress, no_progress
from sciread.readers.papers.anthology import anthology_papers
from sciread.readers.papers.pdf.workers import parse_pdfs
from sciread.readers.papers.xml_tree import read_xml
from sciread.records.papers import Paper
from sciread.services import anthology, openreview
from sciread.services.web import ReplyTooLargeError, WebClient
from sciread.store import papers
from sciread.workflows.importing.documents import with_listed_details
from sciread.workflows.importing.files import add_papers
from sciread.workflows.result_files import atomic_result_file
from sciread.workflows.study import connect

_Service = Literal["openreview", "anthology"]
_Download = Callable[[Paper], bytes | str]
"""Gives a paper's PDF, or why there is none."""
_DOWNLOADS_PER_BATCH = 20
"""How many PDFs are downloaded before they are parsed and stored."""
_MAX_BATCH_FILES = 200
"""The most PDFs that are parsed and stored together, those of an earlier run included."""


@dataclass(frozen=True)
class FetchOptions:
    """The options of `sciread fetch`. An empty address stands for the service's usual one."""

    venue: str
    year: int | None
    folder: Path
    service: _Service | None = None
    all_submissions: bool = False
    """Rejected and undecided submissions too."""
    volumes: tuple[str, ...] = ()
    limit: int | None = None
    pdfs: bool = True
    refresh: bool = False
    rate: float = 1.0
    """Requests a second."""
    login: openreview.Login = field(default_factory=openreview.Login)
    openreview_url: str = ""
    openreview_v1_url: str = ""
    anthology_url: str = ""
    anthology_xml_url: str = ""


class PaperNote(NamedTuple):
    """Something to tell the user about one paper."""

    paper_id: str
    text: str


@dataclass
class FetchOutcome:
    """What `fetch` did."""

    listed: int = 0
    imported: str = ""
    """The import's line of counts."""
    with_text: int = 0
    failures: list[PaperNote] = field(default_factory=list)
    """Why papers have no full text."""
    doubts: list[PaperNote] = field(default_factory=list)


class _ListCache:
    """A cache of the service's lists of papers, as files."""

    def __init__(self, folder: Path, refresh: bool) -> None:
        self._folder, self._refresh = folder / ".lists", refresh
        self._used: list[Path] = []

    def _path(self, request: str) -> Path:
        self._used.append(self._folder / f"{hashlib.sha256(request.encode()).hexdigest()[:24]}.json")
        return self._used[-1]

    def get(self, request: str) -> str | None:
        path = self._path(request)
        return path.read_text(encoding="utf-8") if path.exists() and not self._refresh else None

    def put(self, request: str, reply: str) -> None:
        _save(self._path(request), reply.encode())

    def forget(self) -> None:
        """Delete the lists that this run used, so that the next does not take an empty one as the answer."""
        for path in self._used:
            path.unlink(missing_ok=True)


def fetch(
    study: Path, options: FetchOptions, notify: Callable[[str], None], progress: Progress = no_progress
) -> FetchOutcome:
    """Add a venue's papers to a study, which is created if need be, once there are papers to put in it."""
    if study.exists():
        connect(study).close()
    elif not study.parent.is_dir():
        raise SciReadError(f"Cannot create {study}: there is no folder {study.parent}.")
    from_openreview = _choose_service(options) == "openreview"
    lists = _ListCache(options.folder, options.refresh)
    with closing(
        WebClient("OpenReview" if from_openreview else "The ACL Anthology", options.rate, notify)
    ) as web:
        list_papers = _list_openreview if from_openreview else _list_anthology
        found, download = list_papers(options, web, lists)
        try:
            listed = list(islice(found, options.limit))
        except openreview.NothingListedError:
            lists.forget()
            raise
        origin = f"{options.venue} {options.year or ''}".strip()
        result = FetchOutcome(len(listed), add_papers(study, listed, origin, create=True))
        if options.pdfs:
            _add_full_texts(study, listed, options.folder, download, result, progress)
    return result


def _choose_service(options: FetchOptions) -> _Service:
    if options.year is None and "/" not in options.venue:
        raise SciReadError(f"Which year of {options.venue}? Give it with --year.")
    if options.service:
        return options.service
    # EMNLP is on both, so the address that was given says which is meant.
    only_openreview = bool(options.openreview_url or options.openreview_v1_url) and not (
        options.anthology_url or options.anthology_xml_url
    )
    if openreview.hosts_venue(options.venue) and (
        only_openreview or not anthology.hosts_venue(options.venue)
    ):
        return "openreview"
    if anthology.hosts_venue(options.venue):
        return "anthology"
    raise SciReadError(
        f"Where is {options.venue}? Add --from anthology, or give OpenReview's id as the venue, "
        "as in ICLR.cc/2025/Conference."
    )


def _list_openreview(
    options: FetchOptions, web: WebClient, lists: _ListCache
) -> tuple[Iterator[Paper], _Download]:
    if options.volumes:
        raise SciReadError("--volume is for the ACL Anthology; OpenReview has no volumes.")
    # With one address replaced, the login must not go to the other's default.
    v2 = options.openreview_url or options.openreview_v1_url or openreview.V2_URL
    v1 = options.openreview_v1_url or options.openreview_url or openreview.V1_URL
    client = openreview.OpenReview(web, lists, options.login, v2, v1)
    return client.papers(
        openreview.venue_id(options.venue, options.year), options.all_submissions
    ), client.pdf


def _list_anthology(
    options: FetchOptions, web: WebClient, lists: _ListCache
) -> tuple[Iterator[Paper], _Download]:
    if options.all_submissions:
        raise SciReadError("--all-submissions is for OpenReview; the ACL Anthology has only accepted papers.")
    client = anthology.Anthology(
        web,
        options.anthology_url or options.anthology_xml_url or anthology.PDF_URL,
        options.anthology_xml_url or options.anthology_url or anthology.XML_URL,
    )
    collections = anthology.collection_ids(options.venue, options.year or 0)
    for collection in collections:
        with suppress(anthology.NoCollectionError):
            if found := _papers_of_collection(client, collection, options.venue, lists):
                break
    else:
        raise SciReadError(
            f"The ACL Anthology has no collection {' or '.join(collections)} with papers of {options.venue} "
            f"({client.address(collections[0])}). Check the venue and year: not every venue meets each year."
        )
    volumes = list(dict.fromkeys(str(paper.extra.get("volume")) for paper in found))
    if unknown := [volume for volume in options.volumes if volume not in volumes]:
        raise SciReadError(f"--volume {unknown[0]}: {collection} has the volumes {', '.join(volumes)}.")
    return (p for p in found if not options.volumes or p.extra.get("volume") in options.volumes), client.pdf


def _papers_of_collection(
    client: anthology.Anthology, collection: str, venue: str, lists: _ListCache
) -> list[Paper]:
    """A venue's papers in one of the Anthology's files. Empty only where the file is of several venues."""
    address, only_venue = client.address(collection), venue if anthology.is_shared(collection) else ""
    cached = lists.get(address)
    content = json.loads(cached).encode("latin-1") if cached else client.xml(collection)
    try:
        found = list(anthology_papers(read_xml(io.BytesIO(content)), only_venue))
    except SciReadError as error:
        raise SciReadError(f"{address}: {error}") from error
    if not (found or only_venue):
        raise SciReadError(f"{address} lists no papers. The proceedings may not be out yet.")
    if found and not cached:
        lists.put(address, json.dumps(content.decode("latin-1")))
    return found


def _add_full_texts(
    study: Path,
    listed: Sequence[Paper],
    folder: Path,
    download: _Download,
    result: FetchOutcome,
    progress: Progress,
) -> None:
    """Download, parse and store the PDFs of the papers without full text, a batch at a time."""
    with connect(study) as store:
        with_source = papers.keys_with_field(store, "source")
        missing = [paper for paper in listed if papers.key_of(store, paper.id) not in with_source]
    result.with_text = len(listed) - len(missing)
    waiting: dict[Path, Paper] = {}
    downloads = 0
    try:
        for done, paper in enumerate(missing, result.with_text):
            progress(done, len(listed))
            path = folder / f"{quote(paper.id, safe='')}.pdf"
            if not path.exists():
                downloads += 1
                if cause := _download(download, paper, path):
                    result.failures.append(PaperNote(paper.id, cause))
                    continue
            waiting[path] = paper
            if downloads >= _DOWNLOADS_PER_BATCH or len(waiting) >= _MAX_BATCH_FILES:
                ready, waiting, downloads = waiting, {}, 0
                _store_parsed(study, ready, result)
    except SciReadError:
        _store_parsed(study, waiting, result)
        raise
    _store_parsed(study, waiting, result)


def _download(download: _Download, paper: Paper, path: Path) -> str | None:
    """Save a paper's PDF at `path`. Returns why that failed, or None."""
    try:
        content = download(paper)
    except ReplyTooLargeError as error:
        return str(error)
    if isinstance(content, str):
        return content
    _save(path, content)
    return None


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_result_file(path) as draft:
        draft.write_bytes(content)


def _store_parsed(study: Path, files: dict[Path, Paper], result: FetchOutcome) -> None:
    complete = []
    for parsed, (path, listed) in zip(parse_pdfs(list(files)), files.items(), strict=True):
        if isinstance(parsed, str):
            result.failures.append(PaperNote(listed.id, f"{path}: {parsed}"))
            continue
        complete.append(replace(with_listed_details(listed, parsed), extra={"file": path.name}))
        if complete[-1].doubts:
            result.doubts.append(PaperNote(listed.id, "; ".join(complete[-1].doubts)))
    if complete:
        add_papers(study, complete, str(next(iter(files)).parent))
        result.with_text += len(complete)
