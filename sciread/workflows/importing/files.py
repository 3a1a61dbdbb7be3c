"""`import`: files of papers, outputs, labels or scores go into a study whole, or not at all."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from sciread.errors import NothingChangedError, SciReadError
from sciread.platform import shell
from sciread.progress import Notify, Progress, no_progress
from sciread.readers.formats.opening import FileOptions, check_file
from sciread.readers.formats.text_files import is_text_file, visible_files
from sciread.readers.mapping.columns import Pairs
from sciread.readers.protocol import read_protocol
from sciread.records.papers import Paper
from sciread.store import imports, new_study, protocols
from sciread.store.connection import Store
from sciread.workflows import protocol as protocol_changes
from sciread.workflows.importing import tables
from sciread.workflows.importing.cuts import Split
from sciread.workflows.importing.history import Receipt
from sciread.workflows.importing.papers import put_paper_or_skip
from sciread.workflows.importing.point_notes import outputs_without_points
from sciread.workflows.importing.run import ImportKind, begin_import
from sciread.workflows.study import connect, is_study

_INPUT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".parquet", ".pdf")


_IMPORTERS = {
    "papers": tables.import_papers,
    "outputs": tables.import_outputs,
    "labels": tables.import_labels,
    "scores": tables.import_scores,
}


def _open_or_create(study: Path, create: bool = True) -> AbstractContextManager[Store]:
    """Open a study, or create it. One that was created is deleted again if nothing came of the import."""
    if create and not study.exists() and study.suffix.lower() in _INPUT_SUFFIXES:
        raise SciReadError(f"{study} is no name for a study. The study comes first, as in: study.db {study}")
    return new_study.open_for_import(study, create)


def _documents(files: Sequence[Path]) -> dict[Path, None]:
    """The paths that are PDFs, parsed documents or folders, as an ordered set. A folder of plain text is none."""
    from sciread.readers.papers.documents import is_document

    def is_plain_text(folder: Path) -> bool:
        listed = visible_files(folder)
        return any(map(is_text_file, listed)) and not any(map(is_document, listed))

    return dict.fromkeys(
        path for path in files if is_document(path) and not (path.is_dir() and is_plain_text(path))
    )


def import_files(
    study: Path,
    kind: ImportKind,
    files: Sequence[Path],
    *,
    mapping: Pairs = (),
    protocol: str | None = None,
    annotator: str | None = None,
    model: str | None = None,
    answers: Pairs = (),
    reading: FileOptions | None = None,
    split: Split | None = None,
    progress: Progress = no_progress,
    tell: Notify,
) -> list[str]:
    """Import files into a study, which is created if it is missing. Returns its doubts about how they were read.

    `tell` gets the lines for the user: the mapping, warnings, and last the counts. Only with a `split` are
    outputs that the study has cut again.
    """
    reading = reading or FileOptions()
    files = list(dict.fromkeys(files))
    if kind == "papers" and (documents := _documents(files)):
        from sciread.workflows.importing.documents import import_documents

        if others := [path for path in files if path not in documents]:
            import_files(study, kind, others, mapping=mapping, reading=reading, progress=progress, tell=tell)
        with _open_or_create(study) as store:
            import_documents(store, list(documents), progress, tell)
        return []
    for path in [*files, *(aligned.path for aligned in reading.lines or ())]:
        if path.is_dir() and kind in ("papers", "outputs") and reading.lines is None:
            continue
        check_file(path)
        if is_study(path):
            raise SciReadError(
                f"{path} is a study. To bring in its labels: sciread merge {shell.quote(study)} {shell.quote(path)}"
            )
    new_protocol = read_protocol(protocol) if protocol else None
    options: list[object] = [
        list(mapping),
        list(answers),
        annotator if kind == "labels" else None,
        reading.sheet,
        reading.encoding,
    ]
    line_fields = None if reading.lines is None else ["output", *(aligned.field for aligned in reading.lines)]
    if any(further := [model, reading.rows, line_fields]):  # Stored receipts have only the first five.
        options += further
    receipt = Receipt(kind, files, options, [aligned.path for aligned in reading.lines or ()], split)
    names = ", ".join(path.resolve().name if path.is_dir() else path.name for path in files)
    with _open_or_create(study) as store:
        new_protocol = new_protocol and protocol_changes.as_successor(store, new_protocol)
        comparison = receipt.compare(store)
        if comparison == "same" and new_protocol in (None, protocols.current(store)):
            tell(f"Imported before, and unchanged since: {names}.")
            return []
        if comparison == "same" and new_protocol and kind == "outputs":
            protocol_changes.change(store, new_protocol, tell)
            tell(f"Imported before, and unchanged since: {names}. The protocol is new.")
            for line in outputs_without_points(store):
                tell(line)
            return []
        try:
            with begin_import(store, kind, names) as run:
                if new_protocol:
                    run.final_writes.append(lambda: protocol_changes.change(store, new_protocol, tell))
                run.final_writes.append(lambda: receipt.save(store))
                _IMPORTERS[kind](
                    tables.ImportJob(
                        run,
                        files,
                        mapping,
                        reading,
                        new_protocol,
                        annotator,
                        model,
                        answers,
                        split,
                        progress,
                        tell,
                    )
                )
        except NothingChangedError:
            raise
        except SciReadError as error:
            raise SciReadError(f"{error}\nNothing was imported.") from error
        except KeyboardInterrupt:
            if receipt.compare(store) != "same":
                tell("Stopped. Nothing was imported.")
            raise
        if comparison == "other options" and (
            kind == "labels" or (kind == "outputs" and run.counts["output", "new"])
        ):
            tell(
                f"What {names} gave with other options is still there. "
                f"To remove it: sciread import list {shell.quote(study)}"
            )
        for line in run.report():
            tell(line)
        return run.doubts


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
