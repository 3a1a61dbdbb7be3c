"""`sciread corpus`: reading a study's papers and outputs for the corpus analyses."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TypeVar

from sciread.errors import SciReadError
from sciread.models import loading
from sciread.platform import shell
from sciread.progress import Progress, Stage, no_progress
from sciread.records.scope import Scope
from sciread.reports.corpus import coherence, description, eras, phrases, style, systems
from sciread.reports.corpus.draft import Draft
from sciread.reports.corpus.facts import LEVELS, Corpus, gather
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.tokens import Tokens, is_phrase
from sciread.reports.document import Report
from sciread.store import outputs, papers, settings
from sciread.store.connection import Store
from sciread.workflows.reporting.embedding import embed_levels
from sciread.workflows.study import connect

T = TypeVar("T")
_AUTHORS_TEXTS = [*(level for level in LEVELS if level != "source"), "reference", "extra"]
_LIST_LIMIT = 5000


def _unseen(title: str) -> AbstractContextManager[Progress]:
    return nullcontext(no_progress)


def read_word_list(option: str, given: str) -> list[str]:
    """Words or phrases: those of a file, one a line, or else those that `given` lists with commas."""
    path = Path(given).expanduser() if len(given) < 250 else Path()
    text = given
    if path.is_file():
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise SciReadError(f"{option} {given}: the file is not UTF-8 text. Save it as UTF-8.") from None
    elif "," not in given and ("/" in given or path.suffix[1:].isalpha()):
        raise SciReadError(f"{option} {given}: there is no such file. Give a file, or words with commas.")
    lines = [line.partition("#")[0].replace(";", ",").replace("\t", ",") for line in text.splitlines()]
    entries = [entry.strip().strip("\"'") for line in lines for entry in line.split(",")]
    entries = [entry for entry in entries if is_phrase(entry)]
    if not entries or len(entries) > _LIST_LIMIT:
        raise SciReadError(f"{option} {given}: give from 1 to {_LIST_LIMIT:,} words or phrases, one a line.")
    return entries


def _counted(items: Iterable[T], total: int | None, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        if not done % 200:
            progress(done, total)
        yield item


def _read(store: Store, scope: Scope, options: CorpusOptions, progress: Progress) -> Corpus:
    total = papers.count(store, scope)
    if not total and scope.where:
        raise SciReadError(f"No paper of {store.path} matches --where.")
    if not total:
        raise SciReadError(
            f"{store.path} has no papers yet. Add some: sciread import papers {shell.quote(store.path)} FILE"
        )
    return gather(_counted(papers.stream(store, scope), total, progress), options)


def _draft(store: Store, options: CorpusOptions, stage: Stage) -> Draft:
    scope, draft = Scope(tuple(options.where)), Draft()
    with stage("Reading papers") as progress:
        corpus = _read(store, scope, options, progress)
    with stage("Counting words and phrases"):
        eras.write(draft, corpus, options)
        description.write(draft, corpus, options)
        tokens = Tokens(corpus.abstracts)
        style.write(draft, corpus, tokens, options)
        phrases.write(draft, corpus, tokens, options)
        del tokens
    with stage("Reading outputs") as progress:
        written = outputs.by_paper(store, scope, _AUTHORS_TEXTS) if outputs.count(store) else iter(())
        systems.write(draft, _counted(written, None, progress), options)
    embedded: coherence.Embedded | str = "it needs an embedding model, which --coherence runs"
    if options.embedding_model is not None:
        with stage("Embedding texts") as progress:
            embedded = embed_levels(store, scope, corpus.ids, options.embedding_model, progress)
    with stage("Searching") as progress:
        coherence.write(draft, corpus, embedded, options.seed, progress)
    return draft


def build_corpus_report(study: Path, options: CorpusOptions | None = None, stage: Stage = _unseen) -> Report:
    options = options or CorpusOptions()
    if options.embedding_model is not None:
        loading.require("Coherence across levels")
    with connect(study) as store:
        draft = store.consistent(lambda: _draft(store, options, stage))
        notice = settings.get(store, "notice")
    only = " and ".join(f"{field} = {value}" for field, value in options.where)
    return draft.report(
        f"Corpus of {study.name}" + (f", where {only}" if only else ""), [notice] if notice else []
    )
