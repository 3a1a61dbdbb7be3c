"""The import of each kind of table: open its files, say how they are read, and take their rows."""

import getpass
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Notify, Progress
from sciread.readers.formats.opening import FileOptions, open_table
from sciread.readers.formats.rows import InputRow, InputTable, IsKnownColumn, RowError, RowFaults
from sciread.readers.mapping import sciig
from sciread.readers.mapping.cells import fold
from sciread.readers.mapping.columns import ColumnMap, Pairs
from sciread.readers.mapping.field_sources import column_key, map_option
from sciread.readers.mapping.label_fields import known_label_column
from sciread.readers.mapping.labels import LabelRows
from sciread.readers.mapping.outputs import OutputRows
from sciread.readers.mapping.papers import PaperRows, may_join_points
from sciread.readers.mapping.scores import ScoreRows
from sciread.records.protocol import Protocol
from sciread.records.units import UnitKind
from sciread.store import imports, outputs, protocols, settings
from sciread.store.connection import StoreError
from sciread.workflows.importing.claim_numbers import ClaimNumbers
from sciread.workflows.importing.claim_rows import gather_claim, joined_outputs
from sciread.workflows.importing.cuts import Split
from sciread.workflows.importing.joining import PaperJoiner
from sciread.workflows.importing.label_doubts import doubts_about_labels, hints_for_refusal
from sciread.workflows.importing.labels import LabelImporter
from sciread.workflows.importing.matching import OutputFinder
from sciread.workflows.importing.output_doubts import doubts_about_outputs, doubts_about_papers
from sciread.workflows.importing.outputs import OutputImporter, put_late
from sciread.workflows.importing.ratings import (
    add_rated_outputs,
    gather_rated_outputs,
    note_stored_ids,
    with_rated_ids,
)
from sciread.workflows.importing.released import RELEASE_FIELD, CarriedImporter
from sciread.workflows.importing.run import ImportRun
from sciread.workflows.importing.scores import put_score
from sciread.workflows.importing.telling_apart import (
    column_behind,
    options_for_answers,
    options_for_outputs,
)
from sciread.workflows.output_roles import ROLE_FIELD, RoleImporter

_ROWS_PER_PROGRESS = 50
_MAX_LISTED_ANNOTATORS = 12

Mend = Callable[[str], str]
"""Gives the options that would read a column, or "" if it cannot tell."""


@dataclass
class ImportJob:
    """The files and options of one import of tables."""

    run: ImportRun
    files: Sequence[Path]
    mapping: Pairs
    reading: FileOptions
    protocol: Protocol | None
    annotator: str | None
    model: str | None
    answers: Pairs
    split: Split | None
    progress: Progress
    tell: Notify

    def open(self, path: Path, known: IsKnownColumn, text_field: str = "") -> InputTable:
        """A file's table. Plain text fills `text_field`, unless `--map` looks for that in a column."""
        is_mapped = any(column_key(name.partition(":")[0]) == text_field for name, _ in self.mapping)
        is_table = is_mapped and path.is_file() and self.reading.lines is None
        return open_table(path, known, self.reading, "" if is_table else text_field)

    def each_row(
        self,
        columns: ColumnMap,
        take: Callable[[InputRow], None],
        mend: Mend = lambda column: "",
        hints: Callable[[], list[str]] = list,
    ) -> None:
        """Call `take` with each row. It goes on after a bad one, so that the refusal names them all.

        Where rows clash, the user hears of the column that they differ in. `hints` are added to a refusal.
        """
        run, table, faults = self.run, columns.table, RowFaults(columns.table.name)
        prefix = f"{table.name}, " if len(self.files) > 1 else ""
        run.clashes.clear()
        try:
            for number, row in enumerate(table.rows(), 1):
                run.place = prefix + row.place
                try:
                    take(row)
                except RowError as error:
                    faults.add(row.place, str(error))
                if number % _ROWS_PER_PROGRESS == 0:
                    self.progress(number, table.total or None)
            faults.check()
        except StoreError:
            raise
        except SciReadError as error:
            lines = [str(error), *hints()]
            if run.clashes and (column := column_behind(run.clashes, columns, prefix)):
                options = f" To read it: {options}" if column and (options := mend(column)) else ""
                lines.append(f"Those rows differ in {column}, which was not read.{options}")
            elif run.clashes and run.kind != "outputs":
                is_anonymous = run.kind == "labels" and "annotator" not in columns.fields
                lines.append(
                    "Keep one." + " If each row is another rater's: --map annotator=@repeat" * is_anonymous
                )
            raise SciReadError("\n".join(lines)) from None
        if (
            run.clashes
            and (column := column_behind(run.clashes, columns, prefix))
            and (options := mend(column))
        ):
            run.doubts.append(
                f"Rows that differ in {column} were taken for one and the same. To read it: {options}"
            )

    def describe(self, columns: ColumnMap, free_heading: str) -> None:
        for line in columns.describe(free_heading):
            self.tell(line)

    @cached_property
    def _point_fields(self) -> tuple[str, ...]:
        """The fields of a paper that are taken as lists of key points."""
        protocol = self.protocol or protocols.current(self.run.store)
        is_asked = protocol and protocol.questions_on(UnitKind.POINT)
        return ("points", "contributions") if is_asked else ("points",)

    def note_joined_points(self, columns: ColumnMap, row: InputRow) -> None:
        """Remark on a cell such as "a; b; c". It stays one point, since a point may hold a semicolon."""
        for field in self._point_fields:
            if columns.get(row, field, may_join_points):
                self.run.remark(
                    "row",
                    f"Read as one key point, since ; and | do not separate {field}",
                    self.run.place,
                    'For several, put each on its own line of the cell or write ["First.", "Second."], and '
                    "import the file again before anyone labels them.",
                )


def import_papers(job: ImportJob) -> None:
    joiner = PaperJoiner(job.run)

    def take(rows: PaperRows, row: InputRow) -> None:
        paper = rows.read(row)
        job.note_joined_points(rows.columns, row)
        joiner.put(paper)

    for path in job.files:
        rows = PaperRows(job.open(path, PaperRows.known(job.mapping), "source"), job.mapping)
        job.describe(rows.columns, "Kept for --by and --where")
        job.each_row(rows.columns, partial(take, rows))
        job.run.doubts += doubts_about_papers(rows.columns)


def import_outputs(job: ImportJob) -> None:
    run, importer, roles = job.run, OutputImporter(job.run, job.split), RoleImporter(job.run)
    carried, first_rows = CarriedImporter(run), None

    def take(rows: OutputRows, row: InputRow) -> None:
        job.note_joined_points(rows.columns, row)
        for output in rows.read(row):
            if "claim" in rows.columns.fields:
                gather_claim(run, output, rows.claim_number(row), rows.columns.table.name)
            else:
                importer.put(carried.take(roles.take(output)), rows.columns.table.name)

    def hints(columns: ColumnMap) -> list[str]:
        if not (importer.has_id_of_two_systems and "id" in columns.fields):
            return []
        own_paper = "" if "paper" in columns.fields else f"{map_option('paper', columns.fields['id'].label)} "
        return [f"Each id stands for several systems' outputs. If it names their paper: {own_paper}--map id="]

    for path in job.files:
        table = job.open(path, OutputRows.known(job.mapping), "output")
        if sciig.is_failures(table):
            job.tell(f"{table.name}: passed over, as it lists requests that failed.")
            continue
        rows = OutputRows(table, job.mapping)
        rows.columns.ignore(ROLE_FIELD, RELEASE_FIELD)
        first_rows = first_rows or rows
        job.describe(rows.columns, "Kept for --by and --where")
        job.each_row(
            rows.columns,
            partial(take, rows),
            partial(options_for_outputs, columns=rows.columns),
            partial(hints, rows.columns),
        )
    if first_rows is None:
        raise SciReadError("None of the files has outputs.")
    put_late(run, joined_outputs(run), importer.put)
    importer.put_undecided()
    importer.recutter.write()
    importer.warn_of_missing_sources()
    run.final_writes += [importer.choose_protocol, carried.write]
    run.last_checks.append(partial(doubts_about_outputs, run.store, run.batch.id, first_rows, len(job.files)))


def import_scores(job: ImportJob) -> None:
    finder = OutputFinder(job.run)

    def take(rows: ScoreRows, row: InputRow) -> None:
        for target, score, measure in rows.read(row):
            put_score(job.run, replace(score, output=finder.find(target).key), measure)

    if not imports.has_outputs(job.run.store):
        raise SciReadError(
            f"Scores need their outputs. First run: sciread import outputs {shell.quote(job.run.store.path)} FILE"
        )
    for path in job.files:
        rows = ScoreRows(job.open(path, ScoreRows.known(job.mapping)), job.mapping)
        job.describe(rows.columns, "Not read")
        job.each_row(
            rows.columns,
            partial(take, rows),
            hints=partial(hints_for_refusal, job.run.store, rows.columns, ()),
        )
        finder.end_file(str(path))


def import_labels(job: ImportJob) -> None:
    run, store = job.run, job.run.store
    protocol = job.protocol or protocols.current(store)
    if protocol is None or not (job.protocol or imports.has_outputs(store)):
        raise SciReadError(
            f"{store.path} has no outputs yet. Import them first, or make a study from the ratings alone "
            "by naming their questions with --protocol NAME or FILE."
        )
    sheets = _open_sheets(job, protocol)
    ratings_only = job.protocol is not None and imports.is_ratings_only(store)
    questions, claim_numbers = [question.name for question in protocol.questions], ClaimNumbers(store)

    def each_row(rows: LabelRows, take: Callable[[LabelRows, InputRow], None]) -> None:
        mend = partial(
            options_for_answers, columns=rows.columns, questions=questions, makes_outputs=ratings_only
        )
        job.each_row(
            rows.columns,
            partial(take, rows),
            mend,
            lambda: (
                (rows.hints_on_pairs() or hints_for_refusal(store, rows.columns, rows.annotator_columns))
                + claim_numbers.hints()
            ),
        )

    if ratings_only:
        note_stored_ids(run)
        for rows in sheets:
            each_row(rows, lambda rows, row: gather_rated_outputs(run, rows.read(row, ratings_only=True)))
        add_rated_outputs(run)
    name = job.model or job.annotator
    importer = LabelImporter(
        run,
        protocol,
        claim_numbers,
        name or getpass.getuser(),
        is_login_name=name is None,
        is_model=bool(job.model),
    )

    def take(rows: LabelRows, row: InputRow) -> None:
        for answer in rows.read(row, ratings_only):
            if ratings_only:
                answer = with_rated_ids(run, answer)
            if rows.numbers_repeats and not answer.rejected:
                answer = importer.as_next_rater(answer)
            importer.put(answer, rows.names_annotators)

    for rows in sheets:
        each_row(rows, take)
        importer.end_file(rows.columns.table.name)
    importer.withdraw_rejected()
    if not run.counts:
        raise SciReadError(f"{job.files[0]} has no answers in the columns that were read.")
    names = list(importer.annotators)
    unlisted = len(names) - _MAX_LISTED_ANNOTATORS
    more = f" and {unlisted:,} more" if unlisted > 0 else ""
    job.tell(f"  {'Model' if job.model else 'Annotators'}: {', '.join(names[:_MAX_LISTED_ANNOTATORS])}{more}")
    run.doubts += doubts_about_labels(importer, sheets[0], ratings_only, job.reading.rows, run.doubts)
    run.doubts += claim_numbers.doubts()
    if any(rows.lists_winners for rows in sheets):
        run.notes.append(
            "Winners and losers do not say which was shown first. Each winner is stored as B, so the report's "
            "figure for the first position is left out. The ranking holds."
        )
    else:
        run.doubts += importer.votes.doubts()


def _open_sheets(job: ImportJob, protocol: Protocol) -> list[LabelRows]:
    store, questions = job.run.store, protocol.questions
    systems = set(map(fold, imports.systems(store)))

    def what_is_named(name: str) -> Literal["output", "system", ""]:
        return "output" if outputs.find(store, name) else "system" if fold(name) in systems else ""

    known, study_key = known_label_column(job.mapping, questions), settings.get(store, "key")
    sheets = [
        LabelRows(job.open(path, known), job.mapping, questions, job.answers, study_key, what_is_named)
        for path in job.files
    ]
    if not (job.annotator or job.model) and sum(not rows.names_annotators for rows in sheets) > 1:
        raise SciReadError(
            "These files do not say whose labels they hold. If each is named for its annotator, add "
            "--map annotator=@file. If one person gave them all, add --as NAME."
        )
    for rows in sheets:
        job.describe(rows.columns, "Not read")
    return sheets
