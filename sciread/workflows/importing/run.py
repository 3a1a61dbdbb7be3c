"""One import in progress: its rows on their way into the study, and the counts for the user."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import Any, Literal, get_args

from sciread.platform import shell
from sciread.readers.mapping.cells import fold
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Measure, Score
from sciread.store import batches, imports, labels, outputs, papers, scores
from sciread.store.connection import Store
from sciread.store.ledger import Ledger, LedgerTopic
from sciread.text.display import count
from sciread.workflows.importing.point_notes import outputs_without_points, points_that_stay
from sciread.workflows.importing.remarks import Remarks
from sciread.workflows.importing.telling_apart import MAX_CLASHES, Clash
from sciread.workflows.study import drop_stale

ImportKind = Literal["papers", "outputs", "labels", "scores"]
RecordNoun = Literal["paper", "output", "label", "score"]
RecordState = Literal["new", "changed", "unchanged"]
"""What an import made of a record, compared with what the study had."""
NameKind = Literal["system", "metric", "annotator"]

CHANGED_FIELDS = LedgerTopic[list[str]]("changed fields")
"""By a paper's key, the names of the fields that this import changes."""

_CHARS_PER_COMMIT = 4_000_000
_ROW_OVERHEAD_CHARS = 1_000
_PAPERS_PER_COMMIT = 100


def _spelling_key(name: str) -> str:
    return fold(name).removesuffix(".")


class ImportRun:
    """One import in progress.

    Importers append records to its lists and call `count_size`. The lists are written in batches, which stay
    hidden until `finish`.
    """

    def __init__(self, batch: batches.Batch, kind: ImportKind, ledger: Ledger) -> None:
        self.kind = kind
        self.store, self.batch, self.ledger = batch.store, batch, ledger
        self.counts: Counter[tuple[RecordNoun, RecordState]] = Counter()
        self.place = ""
        """The file and row that are being read, as messages name them."""
        self.final_writes: list[Callable[[], object]] = []
        """Writes that belong in the commit which makes the import visible."""
        self.measures: dict[tuple[str, str], Measure] = {}
        """What the files say of their metrics, by name and signature."""
        self.had_papers = imports.has_papers(self.store)
        self.doubts: list[str] = []
        """What looks wrong with how the files were read, though it may be meant."""
        self.last_checks: list[Callable[[], list[str]]] = []
        """Each gives further doubts, once the import is visible."""
        self.papers_of_new_references: set[str] = set()
        """The keys of the papers of stored outputs that this import gives another reference."""
        self.clashes: list[Clash] = []
        """The first pairs of rows in this file that were taken to be about the same thing."""
        self.remarks = Remarks()
        self.notes: list[str] = []
        """Further lines for the user, which follow the remarks."""
        self._spellings: dict[tuple[NameKind, str], str] = {}
        """Each name as it was given, with the spelling that it is stored in."""
        self._first_spellings: dict[tuple[NameKind, str], str] = {}
        """By `_spelling_key`."""
        self._clear()

    def _clear(self) -> None:
        self.papers: list[Paper] = []
        self.fingerprints: dict[str, str] = {}
        """Of the waiting papers, by key."""
        self.paper_changes: list[tuple[str, dict[str, Any]]] = []
        self.replaced_outputs: list[str] = []
        self.outputs: list[Output] = []
        self.scores: list[Score] = []
        self.labels: list[Label] = []
        self._pending_chars = 0

    def count_size(self, *values: Any) -> None:
        """Add a waiting row to the size of the batch, by its values that may be long. A full one is written."""
        self._pending_chars += _ROW_OVERHEAD_CHARS + sum(
            len(value if isinstance(value, str) else repr(value)) for value in values
        )
        if self._pending_chars > _CHARS_PER_COMMIT:
            self.flush()

    def flush(self) -> None:
        """Write the waiting records in one transaction."""
        store, batch_id = self.store, self.batch.id
        with self.batch.write():
            papers.add(store, self.papers, batch_id, self.fingerprints)
            for key, changes in self.paper_changes:
                papers.update(store, key, changes, batch_id)
            for key in self.replaced_outputs:
                outputs.replace(store, key, batch_id)
            outputs.add(store, self.outputs, batch_id)
            scores.put(store, self.scores, batch_id)
            labels.restore(store, self.labels, batch_id)
        self._clear()

    def first_spelling(self, kind: NameKind, name: str) -> str:
        """The first spelling of a system's, metric's or person's name, so that a capital makes no new one."""
        if (kind, name) not in self._spellings:
            first = self._first_spellings.setdefault((kind, _spelling_key(name)), name)
            self._spellings[kind, name] = first
            if first != name:
                self.remark("name", f"Taken as the same {kind}", f"{name} as {first}")
        return self._spellings[kind, name]

    def add_known_names(self, kind: NameKind, names: Iterable[str]) -> None:
        """Note names that the study has, which `first_spelling` keeps as they are."""
        for name in names:
            self._spellings[kind, name] = name
            self._first_spellings.setdefault((kind, _spelling_key(name)), name)

    def remark(self, noun: str, text: str, example: str, advice: str = "") -> None:
        """Count something that the user should hear of once, as in "Kept though empty: 2 outputs (a, b)"."""
        self.remarks.add(noun, text, example, advice)

    def note_clash(self, earlier_place: str) -> None:
        """Note that this row and an earlier one were taken to be about the same thing."""
        if len(self.clashes) < MAX_CLASHES:
            self.clashes.append((earlier_place, self.place))

    def report(self) -> Iterator[str]:
        """The lines for the user once the import has finished: remarks, doubts, and last the counts."""
        yield from self.remarks.lines()
        yield from self.notes
        is_listed = any(entry.id == self.batch.id for entry in batches.finished_imports(self.store))
        yield from (f"Warning: {doubt}" for doubt in self.doubts)
        if self.doubts and is_listed:
            undo = shell.command(
                "import",
                "remove",
                self.store.path,
                self.batch.id,
                *(["--labels"] if self.kind == "labels" else []),
            )
            yield f"To mend that, first take this import back: {undo}"
        number = f", import {self.batch.id}" if is_listed else ""
        yield f"{self.store.path}{number}: {self.summary()}."

    def summary(self, states: tuple[RecordState, ...] = get_args(RecordState)) -> str:
        """The counts in words: "2 new papers, 1 changed output"."""
        parts = [
            count(self.counts[noun, state], f"{state} {noun}")
            for state in states
            for noun in get_args(RecordNoun)
            if self.counts[noun, state]
        ]
        return ", ".join(parts) or "nothing"

    def finish(self) -> None:
        """Write what is left, make the import visible, and drop the scores and flags that it made stale."""
        self.flush()
        with self.batch.finish():
            scores.declare(self.store, [m for m in self.measures.values() if m.signature], overwrite=False)
            scores.declare(self.store, [m for m in self.measures.values() if not m.signature])
            for write in self.final_writes:
                write()
            self.batch.summary = self.summary(("new", "changed"))
        drop_stale_of_papers(self.store, self.ledger.items(CHANGED_FIELDS))
        new_references = ((key, ["reference"]) for key in self.papers_of_new_references)
        self.notes += points_that_stay(self.store, chain(self.ledger.items(CHANGED_FIELDS), new_references))
        if self.kind in ("papers", "outputs"):
            self.notes += outputs_without_points(self.store)
        self.doubts += [doubt for check in self.last_checks for doubt in check()]


def drop_stale_of_papers(store: Store, changed: Iterator[tuple[str, list[str]]]) -> None:
    """Call `drop_stale` for many papers, given by key with their changed fields, in few commits."""
    while page := list(islice(changed, _PAPERS_PER_COMMIT)):
        with store.write():
            for key, names in page:
                drop_stale(store, key, names)


@contextmanager
def begin_import(store: Store, kind: ImportKind, origin: str) -> Iterator[ImportRun]:
    """Start an import. All of it becomes visible when the block ends well, and none of it otherwise."""
    with batches.begin(store, kind, origin) as batch, closing(Ledger()) as ledger:
        run = ImportRun(batch, kind, ledger)
        yield run
        run.finish()
