"""Saves answers off the UI thread, and keeps every one that the study cannot take yet."""

import json
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import log
from sciread.platform.files import atomic_write, state_folder
from sciread.records.keys import new_key
from sciread.records.labels import Label
from sciread.store import label_codec, labels, worklists
from sciread.store.connection import Store
from sciread.workflows.study import connect

RETRY = 1.0
"""Seconds between tries while the study refuses writes."""
_open_savers: set["LabelSaver"] = set()


def rescue_folder(study_key: str) -> Path:
    """Where answers wait that a study could not take: with the user, as its own disk may be the trouble."""
    return state_folder() / "unsaved" / study_key


def close_all() -> None:
    """For a hang-up: save or rescue what is still on its way."""
    for saver in list(_open_savers):
        saver.close()


class LabelSaver:
    """One writer thread. `on_change` is called on it after each commit, failure and recovery.

    An answer is in `waiting` until its commit is durable. If a commit fails, `problem` says why, the
    waiting answers go to a rescue file, and the thread tries again. The next `LabelSaver` of the same study
    and annotator takes rescue files up.
    """

    def __init__(self, study: Path, study_key: str, annotator: str) -> None:
        self.on_change: Callable[[], object] = lambda: None
        self.problem = ""
        self.rescued_in: Path | None = None
        self._study, self._annotator = study, annotator
        self._file = rescue_folder(study_key) / f"{new_key()}.jsonl"
        self._adopted: list[Path] = []
        self.waiting: dict[str, Label] = self._adopt()
        self._old = set(self.waiting)
        self._sightings: set[str] = set()
        self._state = threading.Condition()
        self._rescuing = threading.Lock()
        self._closing = False
        self._store: Store | None = None
        self._thread = threading.Thread(target=self._run, name="saver", daemon=True)
        self._thread.start()
        _open_savers.add(self)

    def save(self, label: Label) -> None:
        with self._state:
            # Replaced, never changed, so that the screen can read it without the lock.
            self.waiting = {**self.waiting, label.id: label}
            self._state.notify()

    def note_sighting(self, output: str) -> None:
        with self._state:
            self._sightings.add(output)
            self._state.notify()

    def close(self, patience: float = 5.0) -> None:
        """Finish. Whatever is still `waiting` afterwards is in `rescued_in`, if that could be written."""
        with self._state:
            self._closing = True
            self._state.notify()
        self._thread.join(0.2)
        if self.waiting:
            self._rescue()
        self._thread.join(patience)
        _open_savers.discard(self)

    def _run(self) -> None:
        while True:
            with self._state:
                if self.problem and not self._closing:
                    self._state.wait(RETRY)
                self._state.wait_for(lambda: self.waiting or self._sightings or self._closing)
                batch, seen, last = list(self.waiting.values()), set(self._sightings), self._closing
            if batch or seen:
                self._attempt(batch, seen)
            if last:
                self._disconnect()
                return

    def _attempt(self, batch: Sequence[Label], seen: set[str]) -> None:
        try:
            saved = self._commit(batch, seen)
        except Exception as error:  # Whatever went wrong, the answers must be kept and the user told.
            log.failure("could not save answers", error)
            self.problem = str(error) if isinstance(error, SciReadError) else repr(error)
            self._disconnect()  # A connection that opened read-only would stay so.
        else:
            log.event("saved answers", saved=len(saved), waiting=len(batch))
            with self._state:
                self.waiting = {key: label for key, label in self.waiting.items() if key not in saved}
                self._sightings -= seen
            gone = "An output that you judged has since been removed from the study or replaced."
            self.problem = gone if len(saved) < len(batch) else ""
        if self.problem or self.rescued_in or self._adopted:
            self._rescue()
        self.on_change()

    def _commit(self, batch: Sequence[Label], seen: set[str]) -> set[str]:
        store = self._store = self._store or connect(self._study)
        with store.write():
            present = worklists.positions(store, {label.output for label in batch})
            ready = [label for label in batch if label.output in present]
            # A rescued answer keeps its revision, so that it never overrides one given since.
            labels.restore(store, [label for label in ready if label.id in self._old])
            labels.append(store, [label for label in ready if label.id not in self._old])
            if seen:
                labels.note_sightings(store, self._annotator, seen)
        return {label.id for label in ready}

    def _disconnect(self) -> None:
        if self._store:
            self._store.close()
        self._store = None

    def _rescue(self) -> None:
        """Make the rescue file hold just what is waiting."""
        with self._rescuing:
            waiting = self.waiting
            try:
                if waiting:
                    self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                    lines = "".join(
                        json.dumps(label_codec.encode(label)) + "\n" for label in waiting.values()
                    )
                    with atomic_write(self._file, overwrite=True) as draft:
                        draft.write_text(lines, encoding="ascii")
                else:
                    self._file.unlink(missing_ok=True)
                self.rescued_in = self._file if waiting else None
                while self._adopted:
                    self._adopted.pop().unlink(missing_ok=True)
            except (OSError, SciReadError) as error:
                log.failure("could not write the rescue file", error)
                self.rescued_in = None

    def _adopt(self) -> dict[str, Label]:
        found: dict[str, Label] = {}
        for path in sorted(self._file.parent.glob("*.jsonl")):
            lines = path.read_text(encoding="ascii").splitlines()
            entries = [label_codec.decode_fields(json.loads(line)) for line in lines]
            if all(entry.annotator == self._annotator for entry in entries):
                self._adopted.append(path)
                found |= {entry.id: entry for entry in entries}
        return found
