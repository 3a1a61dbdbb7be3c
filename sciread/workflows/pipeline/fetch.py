"""`fetch`: a venue's papers, and then their PDFs, from OpenReview or the ACL Anthology.

Lists and PDFs are kept in a folder beside the study, so that a second run asks only for what is missing.
"""

import hashlib
import io
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from sciread.errors import SciReadError
from sciread.progress import Progress, no_progress
from sciread.readers.papers.anthology import anthology_papers
from sciread.readers.papers.pdf.workers import parse_pdfs
from sciread.readers.papers.xml_tree import read_xml
from sciread.records.papers import Paper
from sciread.services import anthology, openreview
from sciread.services.web import ReplyTooLargeError, Web
from sciread.store import papers
from sciread.workflows.importing.documents import completed
from sciread.workflows.importing.files import add_papers
from sciread.workflows.result_files import whole_file
from sciread.workflows.study import connect

Download = Callable[[Paper], bytes | str]
_DOWNLOADS_AT_ONCE = 20
"""How many PDFs are downloaded before they are parsed and stored."""
_LOCAL_AT_ONCE = 200


@dataclass(frozen=True)
class FetchOptions:
    venue: str
    year: int | None
    folder: Path
    service: Literal["openreview", "anthology"] | None = None
    everything: bool = False
    """Rejected and undecided submissions too."""
    volumes: tuple[str, ...] = ()
    limit: int | None = None
    pdfs: bool = True
    refresh: bool = False
    rate: float = 1.0
    login: openreview.Login = field(default_factory=openreview.Login)
    openreview_url: str = ""
    openreview_v1_url: str = ""
    anthology_url: str = ""
    anthology_xml_url: str = ""


@dataclass
class Fetched:
    listed: int = 0
    imported: str = ""
    """The import's line of counts."""
    with_text: int = 0
    failures: list[tuple[str, str]] = field(default_factory=list)
    """A paper's id, and why it has no full text."""
    doubts: list[tuple[str, str]] = field(default_factory=list)


class _Lists:
    """The service's lists, as files. They count as answers only until a run finds nothing in them."""

    def __init__(self, folder: Path, refresh: bool) -> None:
        self._folder, self._refresh = folder / ".lists", refresh
        self.used: list[Path] = []

    def _path(self, request: str) -> Path:
        self.used.append(self._folder / f"{hashlib.sha256(request.encode()).hexdigest()[:24]}.json")
        return self.used[-1]

    def get(self, request: str) -> str | None:
        path = self._path(request)
        return path.read_text(encoding="utf-8") if path.exists() and not self._refresh else None

    def put(self, request: str, reply: str) -> None:
        _save(self._path(request), reply.encode())

    def forget(self) -> None:
        for path in self.used:
            path.unlink(missing_ok=True)


def fetch(
    study: Path, order: FetchOptions, notify: Callable[[str], None], progress: Progress = no_progress
) -> Fetched:
    """Creates the study if need be, once there are papers to put in it."""
    if study.exists():
        connect(study).close()
    elif not study.parent.is_dir():
        raise SciReadError(f"Cannot create {study}: there is no folder {study.parent}.")
    from_openreview = _service(order) == "openreview"
    lists = _Lists(order.folder, order.refresh)
    with closing(Web("OpenReview" if from_openreview else "The ACL Anthology", order.rate, notify)) as web:
        found, download = (_openreview if from_openreview else _anthology)(order, web, lists)
        try:
            listed = list(islice(found, order.limit))
        except openreview.NothingListedError:
            lists.forget()
            raise
        origin = f"{order.venue} {order.year or ''}".strip()
        result = Fetched(len(listed), add_papers(study, listed, origin, create=True))
        if order.pdfs:
            _add_full_texts(study, listed, order.folder, download, result, progress)
    return result


def _service(order: FetchOptions) -> str:
    if order.year is None and "/" not in order.venue:
        raise SciReadError(f"Which year of {order.venue}? Give it with --year.")
    if order.service:
        return order.service
    # EMNLP is on both, so the address that was given says which is meant.
    only_openreview = bool(order.openreview_url or order.openreview_v1_url) and not (
        order.anthology_url or order.anthology_xml_url
    )
    if openreview.hosts(order.venue) and (only_openreview or not anthology.hosts(order.venue)):
        return "openreview"
    if anthology.hosts(order.venue):
        return "anthology"
    raise SciReadError(
        f"Where is {order.venue}? Add --from anthology, or give OpenReview's id as the venue, "
        "as in ICLR.cc/2025/Conference."
    )


def _openreview(order: FetchOptions, web: Web, lists: _Lists) -> tuple[Iterator[Paper], Download]:
    if order.volumes:
        raise SciReadError("--volume is for the ACL Anthology; OpenReview has no volumes.")
    # With one address replaced, the login must not go to the other's default.
    v2 = order.openreview_url or order.openreview_v1_url or openreview.V2_URL
    v1 = order.openreview_v1_url or order.openreview_url or openreview.V1_URL
    client = openreview.OpenReview(web, lists, order.login, v2, v1)
    return client.papers(openreview.venue_id(order.venue, order.year), order.everything), client.pdf


def _anthology(order: FetchOptions, web: Web, lists: _Lists) -> tuple[Iterator[Paper], Download]:
    if order.everything:
        raise SciReadError("--all-submissions is for OpenReview; the ACL Anthology has only accepted papers.")
    client = anthology.Anthology(
        web,
        order.anthology_url or order.anthology_xml_url or anthology.PDF_URL,
        order.anthology_xml_url or order.anthology_url or anthology.XML_URL,
    )
    collection = anthology.collection_id(order.venue, order.year or 0)
    address = client.address(collection)
    kept = lists.get(address)
    content = json.loads(kept).encode("latin-1") if kept else client.xml(collection)
    try:
        found = list(anthology_papers(read_xml(io.BytesIO(content))))
    except SciReadError as error:
        raise SciReadError(f"{address}: {error}") from error
    if not found:
        raise SciReadError(f"{address} lists no papers. The proceedings may not be out yet.")
    if not kept:
        lists.put(address, json.dumps(content.decode("latin-1")))
    volumes = list(dict.fromkeys(str(paper.extra.get("volume")) for paper in found))
    if unknown := [volume for volume in order.volumes if volume not in volumes]:
        raise SciReadError(f"--volume {unknown[0]}: {collection} has the volumes {', '.join(volumes)}.")
    return (p for p in found if not order.volumes or p.extra.get("volume") in order.volumes), client.pdf


def _add_full_texts(
    study: Path,
    listed: Sequence[Paper],
    folder: Path,
    download: Download,
    result: Fetched,
    progress: Progress,
) -> None:
    with connect(study) as store:
        whole = papers.having(store, "source")
        missing = [paper for paper in listed if papers.key_of(store, paper.id) not in whole]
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
                    result.failures.append((paper.id, cause))
                    continue
            waiting[path] = paper
            if downloads >= _DOWNLOADS_AT_ONCE or len(waiting) >= _LOCAL_AT_ONCE:
                ready, waiting, downloads = waiting, {}, 0
                _store_parsed(study, ready, result)
    except SciReadError:
        _store_parsed(study, waiting, result)
        raise
    _store_parsed(study, waiting, result)


def _download(download: Download, paper: Paper, path: Path) -> str:
    """Why there is no file, or nothing."""
    try:
        content = download(paper)
    except ReplyTooLargeError as error:
        return str(error)
    if isinstance(content, str):
        return content
    _save(path, content)
    return ""


def _save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as draft:
        draft.write_bytes(content)


def _store_parsed(study: Path, files: dict[Path, Paper], result: Fetched) -> None:
    complete = []
    for parsed, (path, listed) in zip(parse_pdfs(list(files)), files.items(), strict=True):
        if isinstance(parsed, str):
            result.failures.append((listed.id, f"{path}: {parsed}"))
            continue
        complete.append(replace(completed(listed, parsed), extra={"file": path.name}))
        if complete[-1].doubts:
            result.doubts.append((listed.id, "; ".join(complete[-1].doubts)))
    if complete:
        add_papers(study, complete, str(next(iter(files)).parent))
        result.with_text += len(complete)
