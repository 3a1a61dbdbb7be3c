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

RETRY_SECONDS = 1.0
"""The pause between tries while the study refuses writes."""
_RESCUE_AFTER_SECONDS = 0.2
"""How long closing waits for the last commit before it also writes the rescue file."""
_open_savers: set["LabelSaver"] = set()


def rescue_folder(study_key: str) -> Path:
    """The folder for answers that a study could not take. It is the user's: the study's disk may be the trouble."""
    return state_folder() / "unsaved" / study_key


def close_all() -> None:
    """Close every open saver, as after a hang-up, to save or rescue what is still on its way."""
    for saver in list(_open_savers):
        saver.close()


class LabelSaver:
    """Commits one annotator's answers on a thread of its own.

    `on_change` is called on that thread after each commit, failure and recovery.

    An answer is in `waiting` until its commit is durable. If a commit fails, `problem` says why, the
    waiting answers go to a rescue file, and the thread tries again. The next `LabelSaver` of the same study
    and annotator takes rescue files up.
    """

    def __init__(self, study: Path, study_key: str, annotator: str) -> None:
        self.on_change: Callable[[], object] = lambda: None
        self.problem: str | None = None
        self.rescued_in: Path | None = None
        self._study, self._annotator = study, annotator
        self._rescue_file = rescue_folder(study_key) / f"{new_key()}.jsonl"
        self._adopted_files: list[Path] = []
        self.waiting: dict[str, Label] = self._adopt_rescue_files()
        """The answers that are not yet committed, by id."""
        self._adopted_ids = set(self.waiting)
        self._seen_outputs: set[str] = set()
        """The keys of outputs whose scores were seen, until that is committed."""
        self._condition = threading.Condition()
        self._rescue_lock = threading.Lock()
        self._closing = False
        self._store: Store | None = None
        self._thread = threading.Thread(target=self._run, name="saver", daemon=True)
        self._thread.start()
        _open_savers.add(self)

    def save(self, label: Label) -> None:
        """Queue an answer and return at once."""
        with self._condition:
            # Replaced, never changed, so that the screen can read it without the lock.
            self.waiting = {**self.waiting, label.id: label}
            self._condition.notify()

    def note_scores_seen(self, output: str) -> None:
        """Queue the record that the annotator has seen the scores of the output with this key."""
        with self._condition:
            self._seen_outputs.add(output)
            self._condition.notify()

    def close(self, timeout_seconds: float = 5.0) -> None:
        """Save what is left and stop.

        Whatever is still `waiting` afterwards is in `rescued_in`, if that could be written.
        """
        with self._condition:
            self._closing = True
            self._condition.notify()
        self._thread.join(_RESCUE_AFTER_SECONDS)
        if self.waiting:
            self._write_rescue_file()
        self._thread.join(timeout_seconds)
        _open_savers.discard(self)

    def _run(self) -> None:
        while True:
            with self._condition:
                if self.problem and not self._closing:
                    self._condition.wait(RETRY_SECONDS)
                self._condition.wait_for(lambda: self.waiting or self._seen_outputs or self._closing)
                batch, seen_outputs = list(self.waiting.values()), set(self._seen_outputs)
                closing = self._closing
            if batch or seen_outputs:
                self._try_to_save(batch, seen_outputs)
            if closing:
                self._disconnect()
                return

    def _try_to_save(self, batch: Sequence[Label], seen_outputs: set[str]) -> None:
        try:
            saved = self._commit(batch, seen_outputs)
        except Exception as error:  # Whatever went wrong, the answers must be kept and the user told.
            log.failure("could not save answers", error)
            self.problem = str(error) if isinstance(error, SciReadError) else repr(error)
            self._disconnect()  # A connection that opened read-only would stay so.
        else:
            log.event("saved answers", saved=len(saved), tried=len(batch))
            with self._condition:
                self.waiting = {key: label for key, label in self.waiting.items() if key not in saved}
                self._seen_outputs -= seen_outputs
            gone = "An output that you judged has since been removed from the study or replaced."
            self.problem = gone if len(saved) < len(batch) else None
        if self.problem or self.rescued_in or self._adopted_files:
            self._write_rescue_file()
        self.on_change()

    def _commit(self, batch: Sequence[Label], seen_outputs: set[str]) -> set[str]:
        """Write the answers whose outputs are still in the study, and return their ids."""
        store = self._store = self._store or connect(self._study)
        with store.write():
            present = worklists.positions(store, {label.output for label in batch})
            ready = [label for label in batch if label.output in present]
            # A rescued answer keeps its revision, so that it never overrides one given since.
            labels.restore(store, [label for label in ready if label.id in self._adopted_ids])
            labels.append(store, [label for label in ready if label.id not in self._adopted_ids])
            if seen_outputs:
                labels.record_scores_seen(store, self._annotator, seen_outputs)
        return {label.id for label in ready}

    def _disconnect(self) -> None:
        if self._store:
            self._store.close()
        self._store = None

    def _write_rescue_file(self) -> None:
        """Make the rescue file hold just what is waiting."""
        with self._rescue_lock:
            waiting = self.waiting
            try:
                if waiting:
                    self._rescue_file.parent.mkdir(0o700, parents=True, exist_ok=True)
                    lines = "".join(
                        json.dumps(label_codec.encode(label)) + "\n" for label in waiting.values()
                    )
                    with atomic_write(self._rescue_file, overwrite=True) as draft:
                        draft.write_text(lines, encoding="ascii")
                else:
                    self._rescue_file.unlink(missing_ok=True)
                self.rescued_in = self._rescue_file if waiting else None
                while self._adopted_files:
                    self._adopted_files.pop().unlink(missing_ok=True)
            except (OSError, SciReadError) as error:
                log.failure("could not write the rescue file", error)
                self.rescued_in = None

    def _adopt_rescue_files(self) -> dict[str, Label]:
        """Take over this annotator's rescue files, and return their answers by id."""
        found: dict[str, Label] = {}
        for path in sorted(self._rescue_file.parent.glob("*.jsonl")):
            lines = path.read_text(encoding="ascii").splitlines()
            entries = [label_codec.decode_fields(json.loads(line)) for line in lines]
            if all(entry.annotator == self._annotator for entry in entries):
                self._adopted_files.append(path)
                found |= {entry.id: entry for entry in entries}
        return found
