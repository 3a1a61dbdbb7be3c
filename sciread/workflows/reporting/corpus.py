"""`sciread corpus`: reading a study's papers and outputs for the corpus analyses."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sciread.conversation import ChatSettings
from sciread.errors import SciReadError
from sciread.models import loading
from sciread.platform import shell
from sciread.progress import Notify, Progress, Stage, no_progress
from sciread.records.scope import Scope
from sciread.reports.corpus import coherence, description, eras, phrases, style, systems
from sciread.reports.corpus.builder import ReportBuilder
from sciread.reports.corpus.facts import LEVELS, Corpus, gather_corpus
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.tokens import Tokens, is_phrase
from sciread.reports.document import Report
from sciread.store import outputs, papers, settings
from sciread.store.connection import Store
from sciread.workflows.reporting.embedding import embed_levels
from sciread.workflows.study import connect

if TYPE_CHECKING:
    from sciread.services.embeddings import EmbeddingServer

T = TypeVar("T")
_AUTHORS_TEXTS = [*(level for level in LEVELS if level != "source"), "reference", "extra"]
_MAX_LIST_ENTRIES = 5000
_MAX_PATH_CHARACTERS = 250
"""A longer value of an option is not tried as the name of a file."""


def _silent_stage(title: str) -> AbstractContextManager[Progress]:
    return nullcontext(no_progress)


def read_word_list(option: str, given: str) -> list[str]:
    """The words or phrases of an option: those of a file, one a line, or else those that it lists with commas."""
    path = Path(given).expanduser() if len(given) < _MAX_PATH_CHARACTERS else Path()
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
    if not entries or len(entries) > _MAX_LIST_ENTRIES:
        raise SciReadError(
            f"{option} {given}: give from 1 to {_MAX_LIST_ENTRIES:,} words or phrases, one a line."
        )
    return entries


def _with_progress(items: Iterable[T], total: int | None, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        if not done % 200:
            progress(done, total)
        yield item


def _read_corpus(store: Store, scope: Scope, options: CorpusOptions, progress: Progress) -> Corpus:
    total = papers.count(store, scope)
    if not total and scope.where:
        raise SciReadError(f"No paper of {store.path} matches --where.")
    if not total:
        raise SciReadError(
            f"{store.path} has no papers yet. Add some: sciread import papers {shell.quote(store.path)} FILE"
        )
    return gather_corpus(_with_progress(papers.stream(store, scope), total, progress), options)


def _analyse(
    store: Store, options: CorpusOptions, stage: Stage, server: "EmbeddingServer | None"
) -> ReportBuilder:
    scope, builder = Scope(tuple(options.where)), ReportBuilder()
    with stage("Reading papers") as progress:
        corpus = _read_corpus(store, scope, options, progress)
    with stage("Counting words and phrases"):
        eras.add_section(builder, corpus, options)
        description.add_section(builder, corpus, options)
        tokens = Tokens(corpus.abstracts)
        style.add_section(builder, corpus, tokens, options)
        phrases.add_section(builder, corpus, tokens, options)
        del tokens
    with stage("Reading outputs") as progress:
        written = outputs.by_paper(store, scope, _AUTHORS_TEXTS) if outputs.count(store) else iter(())
        systems.add_section(builder, _with_progress(written, None, progress), options)
    embedded: coherence.EmbeddedTexts | coherence.NotEmbedded
    embedded = coherence.NotEmbedded("it needs an embedding model, which --coherence runs")
    if options.embedding_model is not None:
        with stage("Embedding texts") as progress:
            embedded = embed_levels(store, scope, corpus.ids, options.embedding_model, progress, server)
    with stage("Searching") as progress:
        coherence.add_section(builder, corpus, embedded, options.seed, progress)
    return builder


def build_corpus_report(
    study: Path,
    options: CorpusOptions | None = None,
    stage: Stage = _silent_stage,
    notify: Notify = lambda text: None,
) -> Report:
    """Run every corpus analysis on one consistent state of a study."""
    options = options or CorpusOptions()
    if options.embedding_model is not None and not options.embedding_endpoint:
        loading.require("Coherence across levels")
    with connect(study) as store, ExitStack() as stack:
        server = None
        if options.embedding_endpoint:
            from sciread.services import embeddings

            model, timeout = options.embedding_model or "", ChatSettings().timeout
            server = embeddings.EmbeddingServer(options.embedding_endpoint, model, timeout, notify)
            stack.callback(server.close)
        builder = store.consistent(lambda: _analyse(store, options, stage, server))
        notice = settings.get(store, "notice")
    conditions = " and ".join(f"{field} = {value}" for field, value in options.where)
    return builder.report(
        f"Corpus of {study.name}" + (f", where {conditions}" if conditions else ""),
        [notice] if notice else [],
    )
