"""One import in progress: its rows on their way into the study, and the counts for the user."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import Any

from sciread.readers.mapping.cells import fold
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Measure, Score
from sciread.store import batches, labels, outputs, papers, scores
from sciread.store.connection import Store
from sciread.store.ledger import Ledger
from sciread.text.display import count
from sciread.workflows.study import drop_stale

_CHUNK = 2_000_000
"""Characters to a transaction, with each row counting for `_ROW` more."""
_ROW = 1_000
_NOUNS = ("paper", "output", "label", "score")


def _loosely(name: str) -> str:
    return fold(name).removesuffix(".")


class ImportRun:
    def __init__(self, batch: batches.Batch, ledger: Ledger) -> None:
        self.store, self.batch, self.ledger = batch.store, batch, ledger
        self.counts: Counter[tuple[str, str]] = Counter()
        """By noun and by what became of them: new, changed or unchanged."""
        self.place = ""
        """The file and row in hand."""
        self.last_steps: list[Callable[[], object]] = []
        """Writes that belong in the commit which makes the import visible."""
        self.measures: dict[tuple[str, str], Measure] = {}
        self._remarks: dict[tuple[str, str, str], list[Any]] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._clear()

    def _clear(self) -> None:
        self.papers: list[Paper] = []
        self.fields: list[tuple[str, dict[str, Any]]] = []
        self.replaced: list[str] = []
        self.outputs: list[Output] = []
        self.scores: list[Score] = []
        self.labels: list[Label] = []
        self._size = 0

    def grew(self, *values: Any) -> None:
        """Note a row that waits to be written, by those of its values that may be long."""
        self._size += _ROW + sum(len(value if isinstance(value, str) else repr(value)) for value in values)
        if self._size > _CHUNK:
            self.flush()

    def flush(self) -> None:
        store, number = self.store, self.batch.id
        with self.batch.write():
            papers.add(store, self.papers, number)
            for key, changes in self.fields:
                papers.update(store, key, changes, number)
            for key in self.replaced:
                outputs.replace(store, key, number)
            outputs.add(store, self.outputs, number)
            scores.put(store, self.scores, number)
            labels.restore(store, self.labels, number)
        self._clear()

    def spelling(self, what: str, name: str) -> str:
        """The first spelling of a system's, metric's or person's name, so that a capital makes no new one."""
        if (what, name) not in self._spellings:
            first = self._spellings.setdefault((f"folded {what}", _loosely(name)), name)
            self._spellings[what, name] = first
            if first != name:
                self.remark("name", f"Taken as the same {what}", f"{name} as {first}")
        return self._spellings[what, name]

    def know(self, what: str, names: Iterable[str]) -> None:
        """Names that the study has, which `spelling` keeps as they are."""
        for name in names:
            self._spellings[what, name] = name
            self._spellings.setdefault((f"folded {what}", _loosely(name)), name)

    def remark(self, noun: str, what: str, example: str, advice: str = "") -> None:
        """Count something that the user should hear of once, as in "3 outputs are empty (a, b, c)"."""
        tally = self._remarks.setdefault((noun, what, advice), [0, []])
        tally[0] += 1
        if len(tally[1]) < 3 and example not in tally[1]:
            tally[1].append(example)

    def report(self) -> Iterator[str]:
        """The lines for the user once the import has finished: remarks, and last the counts."""
        for (noun, what, advice), (number, examples) in self._remarks.items():
            such = f"{', '.join(examples)}{', …' if number > len(examples) == 3 else ''}"
            yield f"{what}: {count(number, noun)} ({such}). {advice}".strip()
        listed = any(entry.id == self.batch.id for entry in batches.finished(self.store))
        yield f"{self.store.path}{f', import {self.batch.id}' if listed else ''}: {self.summary()}."

    def summary(self, states: tuple[str, ...] = ("new", "changed", "unchanged")) -> str:
        parts = [
            count(self.counts[noun, state], f"{state} {noun}")
            for state in states
            for noun in _NOUNS
            if self.counts[noun, state]
        ]
        return ", ".join(parts) or "nothing"

    def finish(self) -> None:
        self.flush()
        self.batch.summary = self.summary(("new", "changed"))
        with self.batch.finish():
            scores.declare(self.store, [m for m in self.measures.values() if m.signature], overwrite=False)
            scores.declare(self.store, [m for m in self.measures.values() if not m.signature])
            for step in self.last_steps:
                step()
        drop_all_stale(self.store, self.ledger.items("changed paper"))


def drop_all_stale(store: Store, changed: Iterator[tuple[str, list[str]]]) -> None:
    """`drop_stale` for many papers, with one commit for a hundred."""
    while page := list(islice(changed, 100)):
        with store.write():
            for key, names in page:
                drop_stale(store, key, names)


@contextmanager
def begin(store: Store, kind: str, origin: str) -> Iterator[ImportRun]:
    """All of what the block brings becomes visible when it ends well, and none of it otherwise."""
    with batches.begin(store, kind, origin) as batch, closing(Ledger()) as ledger:
        intake = ImportRun(batch, ledger)
        yield intake
        intake.finish()
