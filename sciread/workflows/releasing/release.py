"""`release`: a study's rows, protocol, report and card in a folder that can be published."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Notify, Progress, no_progress
from sciread.readers.protocol import write_protocol
from sciread.records.columns import TypedTable
from sciread.reports import card
from sciread.reports.document import Report
from sciread.reports.options import ALL_SECTIONS, ReportOptions
from sciread.reports.renderers import render
from sciread.reports.rows import join_words
from sciread.reports.sheets import WRITERS
from sciread.reports.study.basis.selection import build_analysis
from sciread.reports.study.sections import assemble_report
from sciread.store import plain_tables, settings
from sciread.store.rewriting import ScratchCopy, scratch_copy
from sciread.text.display import count, one_line
from sciread.text.redaction import without_machine_details
from sciread.workflows.releasing.folder import drafting, files_to_replace
from sciread.workflows.releasing.privacy import Redactor, clean_copy
from sciread.workflows.releasing.sources import SourceRemover
from sciread.workflows.releasing.tables import TABLE_NAMES, ReleaseTables
from sciread.workflows.reporting.data import load_study_data
from sciread.workflows.study import connect, protocol_of
from sciread.workflows.team.status import status

Stage = Callable[[str], AbstractContextManager[Progress]]
"""Shows the progress of one step, given its title."""

_ROWS_PER_WRITE = 200
_NAME_COLUMNS = {"id", "system", "annotator", "metric"}
"""Those that figures are filed under, and that may have been made from a path or an endpoint."""
_MARKUP = re.compile(r"<style.*?</style>|<[^>]*>", re.DOTALL)


@dataclass(frozen=True)
class ReleaseOptions:
    """The options of `sciread release`."""

    anonymous: bool = True
    sources: bool = True
    title: str = ""
    """By default, the folder's name."""
    license: str = ""


def release(
    study: Path,
    folder: Path,
    options: ReleaseOptions,
    tell: Notify,
    stage: Stage = lambda title: nullcontext(no_progress),
) -> None:
    """Write a release, whole or not at all, from one state of a study that others may be working in."""
    with connect(study) as store:
        if owner := settings.get(store, "pack_for"):
            raise SciReadError(
                f"{study} is the pack of {owner}, which has only a part of its study. Merge it, and release that: "
                f"sciread merge STUDY {shell.quote(study)}"
            )
        protocol_of(store)
        files_to_replace(folder)
        with scratch_copy(store) as copy, drafting(folder) as draft:
            warnings = list(_unfinished_work(copy.store.path))
            writer = _ReleaseWriter(copy, draft, options, stage)
            writer.write(options.title or folder.resolve().name)
    for line in (*writer.summary(folder), *warnings):
        tell(line)


def _unfinished_work(study: Path) -> Iterator[str]:
    found = status(study)
    if away := [person.name for person in found.people if person.has_pack]:
        yield f"Warning: The packs of {join_words(away)} are still out. Their labels are not in the release."
    is_shared_out = found.assigned is not None or found.blind
    if awaited := [person.name for person in found.people if person.is_awaited and is_shared_out]:
        yield (
            f"Warning: The work of {join_words(awaited)} is not finished."
            + (" The study is blind, and the release would show them systems, scores and others' answers.")
            * found.blind
        )


class _ReleaseWriter:
    """Cleans a copy of a study, and writes every file of its release from that."""

    def __init__(self, copy: ScratchCopy, draft: Path, options: ReleaseOptions, stage: Stage) -> None:
        self._store, self._draft, self._options, self._stage = copy.store, draft, options, stage
        with stage("Reading the study") as progress:
            self._redactor = Redactor(copy, options.anonymous)
            self._remover = None if options.sources else SourceRemover(copy, progress)
        with stage("Taking out what is private") as progress:
            clean_copy(copy, self._redactor, self._remover, progress)
        self._tables = ReleaseTables(copy.store, self._redactor, options.sources)
        self._sizes: dict[str, int] = {}
        self._names_left: dict[str, set[str]] = {}
        """The names that each column or file still has."""
        self._paths_left: dict[str, None] = {}

    def write(self, title: str) -> None:
        title = one_line(self._redactor.text(title, "the title"))
        report = self._report(title)
        self._save(card.REPORT_FILE, page := render(report, "html"), _MARKUP.sub(" ", page))
        self._save(card.PROTOCOL_FILE, protocol := write_protocol(protocol_of(self._store)))
        with plain_tables.create(self._draft / card.DATABASE_FILE) as database:
            tables = [self._write_table(name, database) for name in TABLE_NAMES]
        facts = card.CardFacts(
            title=title,
            tables=tables,
            sizes=self._sizes,
            label_kinds=self._tables.label_kinds,
            kept_columns=self._tables.kept,
            protocol=protocol,
            report=report,
            anonymous=self._options.anonymous,
            masked_outputs=len(self._remover.copies) if self._remover else None,
            license=one_line(self._options.license),
            version=version("sciread"),
        )
        self._save(card.CARD_FILE, card.write_card(facts))

    def _report(self, title: str) -> Report:
        chosen = ReportOptions(sections=ALL_SECTIONS, anonymous=self._options.anonymous)
        with self._stage("Computing the report") as progress:
            data = replace(load_study_data(self._store, chosen), title=title)
            data = self._remover.remove(data) if self._remover else data
            return assemble_report(build_analysis(data, chosen), progress)

    def _save(self, name: str, text: str, words: str = "") -> None:
        """Write a file. `words` are what its reader sees, if that is not all of it."""
        (self._draft / name).write_text(text, encoding="utf-8", newline="")
        self._note_names(name, words or text)

    def _note_names(self, where: str, text: str) -> None:
        if found := self._redactor.names_in(text):
            self._names_left.setdefault(where, set()).update(found)

    def _write_table(self, name: str, database: plain_tables.PlainTables) -> TypedTable:
        self._sizes[name] = 0
        with self._stage(f"Writing {name}") as progress:
            table, rows = self._tables.read(name, progress)
            with (self._draft / table.file).open("wb") as file:

                def written() -> Iterator[dict[str, Any]]:
                    while page := list(islice(rows, _ROWS_PER_WRITE)):
                        WRITERS["jsonl"](file, {}, page)
                        self._sizes[name] += len(page)
                        self._search(table, page)
                        yield from page

                database.add(table, written())
        return table

    def _search(self, table: TypedTable, rows: list[dict[str, Any]]) -> None:
        """Note what is private and is still in some rows."""
        for column in table.columns if self._options.anonymous else _NAME_COLUMNS & table.columns.keys():
            text = "\n".join(set(_texts_in([row[column] for row in rows])))
            self._note_names(where := f"{column} in {table.file}", text)
            if column in _NAME_COLUMNS and without_machine_details(text) != text:
                self._paths_left[where] = None

    def summary(self, folder: Path) -> Iterator[str]:
        """What was written, and what to check."""
        tables, remover = self._tables, self._remover
        sizes = join_words([count(size, name.removesuffix("s")) for name, size in self._sizes.items()], 4)
        yield (
            f"Wrote {folder}: {sizes} as JSONL and in {card.DATABASE_FILE}, with {card.PROTOCOL_FILE}, "
            f"{card.REPORT_FILE} and the card, {card.CARD_FILE}."
        )
        if tables.outside_protocol:
            yield f"Left out: {count(tables.outside_protocol, 'label')} that the protocol has no place for."
        if tables.dropped:
            yield f"Columns left out, as they may hold keys or the papers' words: {join_words(tables.dropped, 20)}."
        if remover and remover.copies:
            yield f"Masked with x, as the papers' own words: {count(len(remover.copies), 'output')}."
        if changed := [where for where, number in self._redactor.changed.items() if number]:
            yield f"Names, addresses or paths were taken out of {join_words(changed, 10)}."
        yield "Before you publish it:"
        yield from (f"  - {line}" for line in self._to_check())

    def _to_check(self) -> Iterator[str]:
        if self._options.anonymous:
            yield (
                "Annotators are A, B, C, as in report --anonymous. Read the comments and free-text answers, which "
                "may identify people in other ways, as may the times of their labels."
            )
        else:
            yield "Annotators are named, beside their comments and times. Have their consent."
        if replaced := sorted(self._redactor.names_in_protocol):
            yield f"Read {card.PROTOCOL_FILE}, in which these were taken for names: {join_words(replaced, 10)}."
        by_name: dict[str, list[str]] = {}
        for where, names in self._names_left.items():
            for name in sorted(names):
                by_name.setdefault(name, []).append(where)
        for name, places in by_name.items():
            yield (
                f"\"{name}\" is still in {join_words(places, 6)}. Papers' and outputs' own texts, ids, and the "
                "names of systems, models, metrics and options are never altered."
            )
        if self._paths_left:
            yield f"A path or an address is still in {join_words(list(self._paths_left))}, whose names are not altered."
        if kept := list(dict.fromkeys(name for names in self._tables.kept.values() for name in names)):
            yield f"Your files' own columns are in it: {join_words(kept, 20)}."
        if self._remover is None:
            yield "It has the papers' texts, whose licence sciread does not know. To leave them out: --no-sources"
        elif self._remover.quoting:
            yield f"Quotes of the papers stay within {count(self._remover.quoting, 'output')}, as they were written."
        if not self._options.license:
            yield "The card gives no licence. To give one: --license cc-by-4.0"


def _texts_in(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        elif value and isinstance(value, list | tuple | dict):
            yield from _texts_in(value.values() if isinstance(value, dict) else value)
