"""`import`: files of papers, outputs, labels or scores go into a study whole, or not at all."""

import getpass
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sciread.errors import NothingChangedError, SciReadError
from sciread.platform import shell
from sciread.progress import Notify, Progress, no_progress
from sciread.readers.formats.opening import FileOptions, check_file, open_table
from sciread.readers.formats.rows import InputRow, RowError, RowFaults
from sciread.readers.mapping.columns import ColumnMap, Pairs
from sciread.readers.mapping.labels import LabelRows
from sciread.readers.mapping.outputs import OutputRows
from sciread.readers.mapping.papers import PaperRows
from sciread.readers.mapping.scores import ScoreRows
from sciread.readers.protocol import read_protocol
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol
from sciread.store import imports, new_study, protocols, settings
from sciread.store.connection import Store
from sciread.workflows import protocol as protocol_changes
from sciread.workflows.importing.history import Receipt
from sciread.workflows.importing.labels import LabelImporter
from sciread.workflows.importing.matching import OutputFinder
from sciread.workflows.importing.outputs import OutputImporter
from sciread.workflows.importing.papers import identify, put_paper, put_paper_or_skip
from sciread.workflows.importing.ratings import (
    add_rated_outputs,
    gather_rated_outputs,
    note_stored_ids,
    with_rated_id,
)
from sciread.workflows.importing.run import ImportKind, ImportRun, begin_import
from sciread.workflows.importing.scores import put_score
from sciread.workflows.study import connect, is_study

_INPUT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".pdf")
_ROWS_PER_PROGRESS = 50
_MAX_LISTED_ANNOTATORS = 12


@dataclass
class _ImportJob:
    """The files and options of one import of tables."""

    run: ImportRun
    files: Sequence[Path]
    mapping: Pairs
    reading: FileOptions
    protocol: Protocol | None
    annotator: str | None
    answers: Pairs
    progress: Progress
    tell: Notify

    def each_row(self, columns: ColumnMap, take: Callable[[InputRow], None]) -> None:
        """Call `take` with each row. It goes on after a bad one, so that the refusal names them all."""
        table, faults = columns.table, RowFaults(columns.table.name)
        prefix = f"{table.name}, " if len(self.files) > 1 else ""
        for number, row in enumerate(table.rows(), 1):
            self.run.place = prefix + row.place
            try:
                take(row)
            except RowError as error:
                faults.add(row.place, str(error))
            if number % _ROWS_PER_PROGRESS == 0:
                self.progress(number, table.total or None)
        faults.check()

    def describe(self, columns: ColumnMap, free_heading: str) -> None:
        for line in columns.describe(free_heading):
            self.tell(line)


def _import_papers(job: _ImportJob) -> None:
    for path in job.files:
        rows = PaperRows(open_table(path, PaperRows.known(job.mapping), job.reading), job.mapping)
        job.describe(rows.columns, "Kept for --by and --where")
        job.each_row(rows.columns, partial(_take_paper, job.run, rows))


def _take_paper(run: ImportRun, rows: PaperRows, row: InputRow) -> None:
    paper = rows.read(row)
    put_paper(run, paper if paper.id else identify(run, paper))


def _import_outputs(job: _ImportJob) -> None:
    importer = OutputImporter(job.run)

    def take(rows: OutputRows, row: InputRow) -> None:
        for output in rows.read(row):
            importer.put(output, rows.columns.table.name)

    for path in job.files:
        rows = OutputRows(open_table(path, OutputRows.known(job.mapping), job.reading), job.mapping)
        job.describe(rows.columns, "Kept for --by and --where")
        job.each_row(rows.columns, partial(take, rows))
    importer.warn_of_missing_sources()
    job.run.final_writes.append(importer.choose_protocol)


def _import_scores(job: _ImportJob) -> None:
    finder = OutputFinder(job.run)

    def take(rows: ScoreRows, row: InputRow) -> None:
        for target, score, measure in rows.read(row):
            put_score(job.run, replace(score, output=finder.find(target).key), measure)

    if not imports.has_outputs(job.run.store):
        raise SciReadError(
            f"Scores need their outputs. First run: sciread import outputs {shell.quote(job.run.store.path)} FILE"
        )
    for path in job.files:
        rows = ScoreRows(open_table(path, ScoreRows.known(job.mapping), job.reading), job.mapping)
        job.describe(rows.columns, "Not read")
        job.each_row(rows.columns, partial(take, rows))


def _import_labels(job: _ImportJob) -> None:
    run, store = job.run, job.run.store
    protocol = job.protocol or protocols.current(store)
    if protocol is None or not (job.protocol or imports.has_outputs(store)):
        raise SciReadError(
            f"{store.path} has no outputs yet. Import them first, or make a study from the ratings alone "
            "by naming their questions with --protocol NAME or FILE."
        )
    questions, study_key = protocol.questions, settings.get(store, "key")
    known = LabelRows.known(job.mapping, questions)
    sheets = [
        LabelRows(open_table(path, known, job.reading), job.mapping, questions, job.answers, study_key)
        for path in job.files
    ]
    if job.annotator is None and sum(not rows.names_annotators for rows in sheets) > 1:
        raise SciReadError(
            "These files do not say whose labels they hold. If each is named for its annotator, add "
            "--map annotator=@file. If one person gave them all, add --as NAME."
        )
    for rows in sheets:
        job.describe(rows.columns, "Not read")
    ratings_only = job.protocol is not None and imports.is_ratings_only(store)
    if ratings_only:
        note_stored_ids(run)
        for rows in sheets:
            job.each_row(rows.columns, partial(_gather_row, run, rows))
        add_rated_outputs(run)
    importer = LabelImporter(run, job.annotator or getpass.getuser(), is_login_name=job.annotator is None)

    def take(rows: LabelRows, row: InputRow) -> None:
        for answer in rows.read(row, ratings_only):
            if ratings_only:
                answer = answer._replace(target=with_rated_id(run, answer.target))
            importer.put(answer, rows.names_annotators)

    for rows in sheets:
        job.each_row(rows.columns, partial(take, rows))
    importer.withdraw_rejected()
    if not run.counts:
        raise SciReadError(f"{job.files[0]} has no answers in the columns that were read.")
    names = list(importer.annotators)
    unlisted = len(names) - _MAX_LISTED_ANNOTATORS
    more = f" and {unlisted:,} more" if unlisted > 0 else ""
    job.tell(f"  Annotators: {', '.join(names[:_MAX_LISTED_ANNOTATORS])}{more}")


def _gather_row(run: ImportRun, rows: LabelRows, row: InputRow) -> None:
    gather_rated_outputs(run, rows.read(row, ratings_only=True))


_IMPORTERS = {
    "papers": _import_papers,
    "outputs": _import_outputs,
    "labels": _import_labels,
    "scores": _import_scores,
}


def _open_or_create(study: Path, create: bool = True) -> AbstractContextManager[Store]:
    """Open a study, or create it. One that was created is deleted again if nothing came of the import."""
    if create and not study.exists() and study.suffix.lower() in _INPUT_SUFFIXES:
        raise SciReadError(f"{study} is no name for a study. The study comes first, as in: study.db {study}")
    return new_study.open_for_import(study, create)


def _documents(files: Sequence[Path]) -> dict[Path, None]:
    """The paths that are PDFs, parsed documents or folders, as an ordered set."""
    from sciread.readers.papers.documents import is_document

    return dict.fromkeys(filter(is_document, files))


def import_files(
    study: Path,
    kind: ImportKind,
    files: Sequence[Path],
    *,
    mapping: Pairs = (),
    protocol: str | None = None,
    annotator: str | None = None,
    answers: Pairs = (),
    reading: FileOptions | None = None,
    progress: Progress = no_progress,
    tell: Notify,
) -> None:
    """Import files into a study, which is created if it is missing.

    `tell` gets the lines for the user: the mapping, warnings, and last the counts.
    """
    reading = reading or FileOptions()
    files = list(dict.fromkeys(files))
    if kind == "papers" and (documents := _documents(files)):
        from sciread.workflows.importing.documents import import_documents

        if tables := [path for path in files if path not in documents]:
            import_files(study, kind, tables, mapping=mapping, reading=reading, progress=progress, tell=tell)
        with _open_or_create(study) as store:
            import_documents(store, list(documents), progress, tell)
        return
    for path in files:
        check_file(path)
        if is_study(path):
            raise SciReadError(
                f"{path} is a study. To bring in its labels: sciread merge {shell.quote(study)} {shell.quote(path)}"
            )
    new_protocol = read_protocol(protocol) if protocol else None
    default_annotator = annotator if kind == "labels" else None
    receipt = Receipt(
        kind, files, [list(mapping), list(answers), default_annotator, reading.sheet, reading.encoding]
    )
    names = ", ".join(path.name for path in files)
    with _open_or_create(study) as store:
        comparison = receipt.compare(store)
        if comparison == "same" and new_protocol in (None, protocols.current(store)):
            tell(f"Imported before, and unchanged since: {names}.")
            return
        if comparison == "same" and new_protocol and kind == "outputs":
            protocol_changes.change(store, new_protocol)
            tell(f"Imported before, and unchanged since: {names}. The protocol is new.")
            return
        try:
            with begin_import(store, kind, names) as run:
                if new_protocol:
                    run.final_writes.append(lambda: protocol_changes.change(store, new_protocol))
                run.final_writes.append(lambda: receipt.save(store))
                _IMPORTERS[kind](
                    _ImportJob(run, files, mapping, reading, new_protocol, annotator, answers, progress, tell)
                )
        except NothingChangedError:
            raise
        except SciReadError as error:
            raise SciReadError(f"{error}\nNothing was imported.") from error
        except KeyboardInterrupt:
            if receipt.compare(store) != "same":
                tell("Stopped. Nothing was imported.")
            raise
        if comparison == "other options" and run.counts["output", "new"] and kind == "outputs":
            tell(
                f"What {names} gave with other options is still there. "
                f"To remove it: sciread import list {shell.quote(study)}"
            )
        for line in run.report():
            tell(line)


def step_after_papers(study: Path, files: Sequence[Path]) -> list[str | Path]:
    """The command that usually follows an import of these papers."""
    with connect(study) as store:
        if imports.has_outputs(store):
            return ["annotate", study]
    return ["resolve", study] if _documents(files) else ["import", "outputs", study, "FILE"]


def add_papers(
    study: Path,
    papers: Iterable[Paper],
    origin: str,
    *,
    create: bool = False,
    progress: Progress = no_progress,
) -> str:
    """Add papers from anywhere in one import, matched on their ids. Returns a line of counts."""
    with _open_or_create(study, create) as store:
        with begin_import(store, "papers", origin) as run:
            for number, paper in enumerate(papers, 1):
                put_paper_or_skip(run, paper)
                progress(number, None)
        return " ".join(run.report())
