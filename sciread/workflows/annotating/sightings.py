"""Recording that someone was shown another's answer, off the screen's thread."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import log
from sciread.platform.files import atomic_write, state_folder
from sciread.records.keys import new_key, now
from sciread.records.units import Place, Unit
from sciread.store import answer_sightings, team
from sciread.workflows.study import connect

_RETRY_SECONDS = 1.0
_FLUSH_SECONDS = 0.2
"""How long `flush` waits for the commit before it writes the rescue file."""
_recorders: dict[tuple[Path, str], "SightingRecorder"] = {}


def recorder_for(study: Path, annotator: str) -> "SightingRecorder":
    """The recorder that all of this process's screens share, so that each knows what the others have shown."""
    key = study.absolute(), annotator
    if key not in _recorders:
        _recorders[key] = SightingRecorder(*key)
    return _recorders[key]


def flush_all() -> None:
    """`flush` every recorder, as the app ends."""
    for recorder in list(_recorders.values()):
        recorder.flush()


class SightingRecorder:
    """Commits one person's looks at others' answers on a thread of its own.

    Looks that the study cannot take go to a rescue file, which is read when that person next annotates.
    """

    def __init__(self, study: Path, annotator: str) -> None:
        self._study, self._annotator = study, annotator
        self.seen: set[Place] = set()
        """The places, `either_way`, at which another's answer is known to have been shown, committed or not."""
        self._waiting: dict[Place, str] = {}
        """The time of each look that is not yet committed."""
        self._rescue_files: list[Path] = []
        self._lock, self._rescue_lock = threading.Lock(), threading.Lock()
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()

    def note(self, places: Iterable[Place]) -> None:
        """Queue a look at others' answers, and return at once."""
        if new := {place.either_way for place in places} - self.seen:
            self.seen |= new
            self.note_verdicts(new)

    def note_verdicts(self, places: Iterable[Place]) -> None:
        """Queue a look at answers that may be the person's own. The study keeps it where another has answered."""
        self._queue(dict.fromkeys(places, now()))

    def take_up_rescued(self) -> None:
        """Queue the looks that an earlier process could not commit to this file."""
        for path in sorted(_rescue_folder().glob("*.json")):
            with suppress(OSError, ValueError):
                study, annotator, looks = json.loads(path.read_text(encoding="ascii"))
                if (study, annotator) == (str(self._study.resolve()), self._annotator):
                    times = {Place(Unit(*unit), question): time for unit, question, time, _ in looks}
                    self.seen.update(
                        Place(Unit(*unit), question) for unit, question, _, sure in looks if sure
                    )
                    self._queue(times)
                    with self._rescue_lock:
                        self._rescue_files.append(path)

    def flush(self) -> None:
        """Commit what is waiting if that takes a moment, and else keep it in the rescue file."""
        if thread := self._thread:
            self._stopping.set()
            thread.join(_FLUSH_SECONDS)
        if self._waiting or self._rescue_files:
            self._write_rescue_file()

    def _queue(self, times: dict[Place, str]) -> None:
        with self._lock:
            self._waiting = times | self._waiting
            self._stopping.clear()
            if self._waiting and self._thread is None:
                self._thread = threading.Thread(target=self._run, name="sightings", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        while True:
            batch = self._waiting
            is_saved = self._commit(batch)
            with self._lock:
                if is_saved:
                    self._waiting = {key: time for key, time in self._waiting.items() if key not in batch}
            if self._rescue_files or not is_saved:
                self._write_rescue_file()
            gives_up = not is_saved and self._stopping.wait(_RETRY_SECONDS)
            with self._lock:
                if gives_up or not self._waiting:
                    self._thread = None
                    return

    def _commit(self, batch: dict[Place, str]) -> bool:
        try:
            with connect(self._study) as store:
                answer_sightings.record(store, team.canonical_name(store, self._annotator), batch)
        except Exception as error:  # Whatever went wrong, the looks must be kept.
            log.failure("could not record a look at others' answers", error)
            return False
        return True

    def _write_rescue_file(self) -> None:
        """Make one rescue file hold just what is waiting."""
        with self._rescue_lock:
            looks = [[*place, time, place in self.seen] for place, time in self._waiting.items()]
            written = [_rescue_folder() / f"{new_key()}.json"] if looks else []
            try:
                for path in written:
                    path.parent.mkdir(0o700, parents=True, exist_ok=True)
                    content = json.dumps([str(self._study.resolve()), self._annotator, looks])
                    with atomic_write(path, overwrite=True) as draft:
                        draft.write_text(content, encoding="ascii")
                for path in self._rescue_files:
                    path.unlink(missing_ok=True)
                self._rescue_files = written
            except (OSError, SciReadError) as error:
                log.failure("could not write the rescue file", error)


def _rescue_folder() -> Path:
    return state_folder() / "unsaved-sightings"
