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
from sciread.readers.formats.rows import MAX_ROW
from sciread.readers.papers.anthology import anthology_papers
from sciread.readers.papers.grobid import s2orc_paper, tei_paper
from sciread.readers.papers.pdf.workers import parse_pdfs
from sciread.readers.papers.xml_tree import read_xml
from sciread.records.papers import Paper
from sciread.text.surrogates import replace_surrogates_in_json

_SUFFIXES = re.compile(r"(?:\.grobid|\.fulltext)?(?:\.tei)?\.(?:pdf|xml|tei|jsonl?)$", re.IGNORECASE)
_S2ORC_KEY = re.compile(rb'(?<!\\)"(?:cite_spans|pdf_parse|bib_entries)"\s*:')


class Unreadable(NamedTuple):
    path: Path
    cause: str


def is_document(path: Path) -> bool:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix in (".pdf", ".xml", ".tei"):
        return True
    if suffix not in (".json", ".jsonl") or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_S2ORC_KEY.search(file.read(2**18)))


def read_documents(
    paths: Sequence[Path], progress: Progress = no_progress, known: Container[str] = ()
) -> Iterator[Paper | Unreadable]:
    """A paper's id is its file's name. PDFs whose id is `known` are not read again."""
    listed: list[Path] = []
    for path in paths:
        found = _expand(path)
        if not found:
            yield Unreadable(path, "it holds no PDF, TEI, S2ORC or Anthology file.")
        listed += found
    files = _ids(listed)
    pdfs = [path for path, name in files.items() if _is_pdf(path) and name not in known]
    others = [path for path in files if not _is_pdf(path)]
    total = len(pdfs) + len(others)
    progress(0, total)
    for done, (result, path) in enumerate(zip(parse_pdfs(pdfs), pdfs, strict=True), 1):
        yield (
            Unreadable(path, result)
            if isinstance(result, str)
            else _from(path, replace(result, id=files[path]))
        )
        progress(done, total)
    for done, path in enumerate(others, len(pdfs) + 1):
        try:
            yield from _read_parsed(path, files[path])
        except SciReadError as error:
            yield Unreadable(path, str(error))
        except OSError as error:
            yield Unreadable(path, f"{error.strerror or error}.")
        progress(done, total)


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def _expand(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (
        f for f in path.rglob("*") if not any(part.startswith(".") for part in f.relative_to(path).parts)
    )
    return sorted(file for file in visible if file.is_file() and is_document(file))


def _ids(paths: list[Path]) -> dict[Path, str]:
    """Files of one name and kind in different folders are different papers, as in 17/paper.pdf."""
    namesakes = defaultdict(list)
    for path in {path.absolute(): path for path in paths}.values():
        namesakes[_SUFFIXES.sub("", path.name) or path.name, path.suffix.lower()].append(path)
    ids: dict[Path, str] = {}
    for (name, _), files in namesakes.items():
        shared = os.path.commonpath([file.absolute().parent for file in files])
        ids |= {file: (file.absolute().parent.relative_to(shared) / name).as_posix() for file in files}
    return ids


def _from(path: Path, paper: Paper) -> Paper:
    return replace(paper, extra={**paper.extra, "file": path.name})


def _read_parsed(path: Path, name: str) -> Iterator[Paper]:
    if path.suffix.lower() in (".json", ".jsonl"):
        yield from _read_s2orc(path, name)
        return
    with path.open("rb") as file:
        root = read_xml(file)
    if root.tag == "collection":
        papers = list(anthology_papers(root))
    elif root.tag == "TEI":
        papers = [_from(path, paper) for paper in [tei_paper(root, name)] if paper.title or paper.source]
    else:
        raise SciReadError(
            f"it starts with <{root.tag}>, not GROBID's <TEI> or the Anthology's <collection>."
        )
    if not papers:
        raise SciReadError("it holds no paper.")
    yield from papers


def _read_s2orc(path: Path, name: str) -> Iterator[Paper]:
    """doc2json cuts a `paper_id` at its first dot, so that id names only the papers of a file with several."""
    lines = path.suffix.lower() == ".jsonl"
    with path.open("rb") as file:
        for number, text in enumerate(
            iter(partial(file.readline if lines else file.read, MAX_ROW + 1), b""), 1
        ):
            place = f"line {number}" if lines else "it"
            if len(text) > MAX_ROW:
                raise SciReadError(
                    f"{place} is longer than {MAX_ROW:,} bytes, which is the limit for a paper."
                )
            if text.isspace():
                continue
            try:
                given = replace_surrogates_in_json(json.loads(text))
                several = lines or isinstance(given, list)
                papers = [
                    s2orc_paper(record, str(record.get("paper_id") or f"{name}-{n}") if several else name)
                    for n, record in enumerate(given if isinstance(given, list) else [given], number)
                ]
            except (ValueError, RecursionError) as error:
                raise SciReadError(f"{place} is not valid JSON: {error}.") from error
            except (AttributeError, KeyError, TypeError) as error:
                cause = f"a paragraph has no {error}" if isinstance(error, KeyError) else error
                raise SciReadError(f"{place} is not in S2ORC's layout: {cause}.") from error
            yield from (_from(path, paper) for paper in papers)
