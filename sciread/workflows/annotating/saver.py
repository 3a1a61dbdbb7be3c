"""Saves answers off the UI thread, and keeps every one that the study cannot take yet."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import log
from sciread.records.keys import new_key
from sciread.records.labels import Label
from sciread.records.protocol import Question
from sciread.store import labels, settings, strays
from sciread.store.connection import Store
from sciread.store.strays import GivenAnswer
from sciread.workflows.annotating import rescue, sightings
from sciread.workflows.annotating.delivery import deliver, given_on
from sciread.workflows.annotating.items import Item
from sciread.workflows.annotating.rescue import Home, rescue_folder
from sciread.workflows.study import connect

RETRY_SECONDS = 1.0
"""The pause between tries while the study refuses writes."""
_RESCUE_AFTER_SECONDS = 0.2
"""How long closing waits for the last commit before it also writes the rescue file."""
_AFTER_A_MOVE = "Put it back, or quit and open it where it is now."
_open_savers: set["LabelSaver"] = set()


def close_all() -> None:
    """Close every open saver, as after a hang-up, to save or rescue what is still on its way."""
    for saver in list(_open_savers):
        saver.close()
    sightings.flush_all()


class LabelSaver:
    """Commits one annotator's answers on a thread of its own.

    `on_change` is called on that thread after each commit, failure and recovery.

    An answer is in `waiting` until its commit is durable. If a commit fails, `problem` says why, the
    waiting answers go to a rescue file, and the thread tries again. The next `LabelSaver` of the same file
    and annotator takes rescue files up.
    """

    def __init__(self, study: Path, study_key: str, annotator: str) -> None:
        self.on_change: Callable[[], object] = lambda: None
        self.problem: str | None = None
        self.rescued_in: Path | None = None
        self.strays: frozenset[str] = frozenset()
        """The ids of the answers that came too late for their text, and are in the study but not in its log."""
        self._study, self._study_key, self._annotator = study, study_key, annotator
        self._home = Home.at(study)
        self._rescue_file = rescue_folder(study_key) / f"{new_key()}.jsonl"
        self._adopted_files: list[Path] = []
        self.waiting: dict[str, GivenAnswer] = self._adopt_rescue_files()
        """The answers that are not yet committed, by id."""
        self._adopted_ids = set(self.waiting)
        self._committed: list[GivenAnswer] = []
        """This sitting's answers, for the case that an older copy is put in the study's place."""
        self._seen_outputs: set[str] = set()
        """The keys of outputs whose scores were seen, until that is committed."""
        self._condition = threading.Condition()
        self._rescue_lock = threading.Lock()
        self._closing = False
        self._store: Store | None = None
        self._thread = threading.Thread(target=self._run, name="saver", daemon=True)
        self._thread.start()
        _open_savers.add(self)

    def save(self, label: Label, asked: Question | None = None, item: Item | None = None) -> None:
        """Queue an answer and return at once. With its question and item as shown, it outlasts changes to them."""
        answer = given_on(item, asked, label) if item and asked else GivenAnswer(label)
        with self._condition:
            # Replaced, never changed, so that the screen can read it without the lock.
            self.waiting = {**self.waiting, label.id: answer}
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
            elif self._committed:  # Closing, and the file may have been replaced since the last answer.
                with suppress(SciReadError), connect(self._study) as store:
                    if self._lost_answers(store):
                        self._commit([], set())
            if closing:
                self._disconnect()
                return

    def _try_to_save(self, batch: Sequence[GivenAnswer], seen_outputs: set[str]) -> None:
        try:
            self._commit(batch, seen_outputs)
        except Exception as error:  # Whatever went wrong, the answers must be kept and the user told.
            log.failure("could not save answers", error)
            self.problem = str(error) if isinstance(error, SciReadError) else repr(error)
            self._disconnect()  # A connection that opened read-only would stay so.
        else:
            log.event("saved answers", saved=len(batch))
            saved = {answer.label.id for answer in batch}
            with self._condition:
                self.waiting = {key: answer for key, answer in self.waiting.items() if key not in saved}
                self._seen_outputs -= seen_outputs
            self.problem = None
        if self.problem or self.rescued_in or self._adopted_files:
            self._write_rescue_file()
        self.on_change()

    def _commit(self, batch: Sequence[GivenAnswer], seen_outputs: set[str]) -> None:
        """Write the answers into whichever copy of the study now has its name."""
        is_replaced = self._find_file().inode != self._home.inode
        if is_replaced:
            self._disconnect()
        store = self._store = self._store or connect(self._study)
        with store.write():
            if settings.get(store, "key") != self._study_key:
                raise SciReadError(f"{self._study} is now another study. {_AFTER_A_MOVE}")
            lost = self._lost_answers(store)
            rescued = self._adopted_ids.union(answer.label.id for answer in lost)
            new_strays = deliver(store, [*lost, *batch], rescued)
            if seen_outputs:
                labels.record_scores_seen(store, self._annotator, seen_outputs)
        if is_replaced and batch:  # The file that they were given in may only have been moved aside.
            with suppress(OSError, SciReadError):
                rescue.write(self._rescue_file.with_stem(new_key()), batch, self._home)
        self._committed += batch
        self.strays = self.strays.union(new_strays)
        with suppress(OSError):  # It has been moved again, which the next answer will find.
            if (file := Home.at(self._study)).inode == self._home.inode or is_replaced:
                self._home = file

    def _lost_answers(self, store: Store) -> list[GivenAnswer]:
        """This sitting's answers, if the file no longer has the last of them."""
        is_lost = self._committed and not strays.has_arrived(store, self._committed[-1].label.id)
        return self._committed if is_lost else []

    def _find_file(self) -> Home:
        try:
            return Home.at(self._study)
        except FileNotFoundError:
            raise SciReadError(f"{self._study} has been moved or deleted. {_AFTER_A_MOVE}") from None
        except OSError as error:
            raise SciReadError(f"{self._study} cannot be reached: {error.strerror}.") from None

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
                    rescue.write(self._rescue_file, waiting.values(), self._home)
                else:
                    self._rescue_file.unlink(missing_ok=True)
                self.rescued_in = self._rescue_file if waiting else None
                while self._adopted_files:
                    self._adopted_files.pop().unlink(missing_ok=True)
            except (OSError, SciReadError) as error:
                log.failure("could not write the rescue file", error)
                self.rescued_in = None

    def _adopt_rescue_files(self) -> dict[str, GivenAnswer]:
        """Take up this annotator's rescue files, and return their answers by id.

        A rescue file is deleted only by the very file that its answers were given in.
        """
        found: dict[str, GivenAnswer] = {}
        for file in rescue.files_of(self._study_key):
            if file.annotator == self._annotator and file.may_go_into(self._home):
                found |= {answer.label.id: answer for answer in file.answers}
                if file.was_given_in(self._home):
                    self._adopted_files.append(file.path)
        return found
