"""Papers from files that are not tables: PDFs, GROBID TEI, S2ORC JSON, Anthology XML, and folders of them."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.progress import Progress, no_progress
from sciread.readers.formats.rows import MAX_ROW_CHARS
from sciread.readers.formats.text_files import visible_files
from sciread.readers.papers.anthology import anthology_papers
from sciread.readers.papers.grobid import s2orc_paper, tei_paper
from sciread.readers.papers.pdf.workers import parse_pdfs
from sciread.readers.papers.xml_tree import read_xml
from sciread.records.papers import Paper
from sciread.text.surrogates import replace_surrogates_in_json

_SUFFIXES = re.compile(r"(?:\.grobid|\.fulltext)?(?:\.tei)?\.(?:pdf|xml|tei|jsonl?)$", re.IGNORECASE)
_S2ORC_KEY = re.compile(rb'(?<!\\)"(?:cite_spans|pdf_parse|bib_entries)"\s*:')


class UnreadableFile(NamedTuple):
    """A file or folder that gave no paper, and why."""

    path: Path
    cause: str


def is_document(path: Path) -> bool:
    """Whether a path is for `read_documents`, and is no table. JSON is told by S2ORC's keys in it."""
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".pdf", ".xml", ".tei"):
        return True
    if suffix not in (".json", ".jsonl") or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_S2ORC_KEY.search(file.read(2**18)))


def read_documents(
    paths: Sequence[Path], progress: Progress = no_progress, known_ids: Container[str] = ()
) -> Iterator[Paper | UnreadableFile]:
    """The papers in these files and folders, PDFs first, with an `UnreadableFile` for each failure.

    A paper's id is its file's name. PDFs with one of `known_ids` are not read again.
    """
    listed: list[Path] = []
    for path in paths:
        found = _list_documents(path)
        if not found:
            yield UnreadableFile(path, "it holds no PDF, TEI, S2ORC or Anthology file.")
        listed += found
    ids = _paper_ids(listed)
    pdfs = [path for path, paper_id in ids.items() if _is_pdf(path) and paper_id not in known_ids]
    others = [path for path in ids if not _is_pdf(path)]
    total = len(pdfs) + len(others)
    progress(0, total)
    for done, (result, path) in enumerate(zip(parse_pdfs(pdfs), pdfs, strict=True), 1):
        if isinstance(result, str):
            yield UnreadableFile(path, result)
        else:
            yield _with_file_name(path, replace(result, id=ids[path]))
        progress(done, total)
    for done, path in enumerate(others, len(pdfs) + 1):
        try:
            yield from _read_xml_or_json(path, ids[path])
        except SciReadError as error:
            yield UnreadableFile(path, str(error))
        except OSError as error:
            yield UnreadableFile(path, f"{error.strerror or error}.")
        progress(done, total)


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def _list_documents(path: Path) -> list[Path]:
    """The file itself, or the documents in a folder and below it that are not hidden."""
    if not path.is_dir():
        return [path]
    return list(filter(is_document, visible_files(path)))


def _paper_ids(paths: list[Path]) -> dict[Path, str]:
    """Each file's paper id. Namesakes in different folders are different papers, as in 17/paper.pdf."""
    namesakes = defaultdict(list)
    for path in {path.absolute(): path for path in paths}.values():
        namesakes[_SUFFIXES.sub("", path.name) or path.name, path.suffix.lower()].append(path)
    ids: dict[Path, str] = {}
    for (name, _), files in namesakes.items():
        shared = os.path.commonpath([file.absolute().parent for file in files])
        ids |= {file: (file.absolute().parent.relative_to(shared) / name).as_posix() for file in files}
    return ids


def _with_file_name(path: Path, paper: Paper) -> Paper:
    return replace(paper, extra={**paper.extra, "file": path.name})


def _read_xml_or_json(path: Path, paper_id: str) -> Iterator[Paper]:
    if path.suffix.lower() in (".json", ".jsonl"):
        yield from _read_s2orc(path, paper_id)
        return
    with path.open("rb") as file:
        root = read_xml(file)
    if root.tag == "collection":
        papers = list(anthology_papers(root))
    elif root.tag == "TEI":
        paper = tei_paper(root, paper_id)
        papers = [_with_file_name(path, paper)] if paper.title or paper.source else []
    else:
        raise SciReadError(
            f"it starts with <{root.tag}>, not GROBID's <TEI> or the Anthology's <collection>."
        )
    if not papers:
        raise SciReadError("it holds no paper.")
    yield from papers


def _read_s2orc(path: Path, paper_id: str) -> Iterator[Paper]:
    """The papers of an S2ORC JSON or JSONL file.

    doc2json cuts a `paper_id` at its first dot, so that id names only the papers of a file with several.
    """
    is_jsonl = path.suffix.lower() == ".jsonl"
    with path.open("rb") as file:
        read = file.readline if is_jsonl else file.read
        for number, text in enumerate(iter(partial(read, MAX_ROW_CHARS + 1), b""), 1):
            place = f"line {number}" if is_jsonl else "it"
            if len(text) > MAX_ROW_CHARS:
                raise SciReadError(
                    f"{place} is longer than {MAX_ROW_CHARS:,} bytes, which is the limit for a paper."
                )
            if text.isspace():
                continue
            try:
                given = replace_surrogates_in_json(json.loads(text))
                several = is_jsonl or isinstance(given, list)
                papers = [
                    s2orc_paper(
                        record, str(record.get("paper_id") or f"{paper_id}-{n}") if several else paper_id
                    )
                    for n, record in enumerate(given if isinstance(given, list) else [given], number)
                ]
            except (ValueError, RecursionError) as error:
                raise SciReadError(f"{place} is not valid JSON: {error}.") from error
            except (AttributeError, KeyError, TypeError) as error:
                cause = f"a paragraph has no {error}" if isinstance(error, KeyError) else error
                raise SciReadError(f"{place} is not in S2ORC's layout: {cause}.") from error
            yield from (_with_file_name(path, paper) for paper in papers)
