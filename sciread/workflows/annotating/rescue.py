"""Rescue files: answers that a study could not take, and which of its copies they were given in.

Backups and packs share their study's key, so each file also names its home.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sciread.platform.files import atomic_write, state_folder
from sciread.store import strays
from sciread.store.connection import Store
from sciread.store.strays import GivenAnswer
from sciread.text.display import count


class Home(NamedTuple):
    """A study's file, as it can be known again after a move."""

    path: str
    inode: int
    modified_ns: int

    @classmethod
    def at(cls, study: Path) -> "Home":
        status = study.stat()
        return cls(str(study.resolve()), status.st_ino, status.st_mtime_ns)


class RescueFile(NamedTuple):
    """One annotator's waiting answers."""

    path: Path
    answers: list[GivenAnswer]
    home: Home | None
    """None in a file of format 2."""

    @property
    def annotator(self) -> str:
        return self.answers[0].label.annotator

    def was_given_in(self, file: Home) -> bool:
        """Whether that is the very file, under any name."""
        return self.home is None or self.home.inode == file.inode

    def may_go_into(self, file: Home) -> bool:
        """Whether that is the file, has taken its place, or is what a move to another disk makes of it."""
        return self.home is None or any(ours == theirs for ours, theirs in zip(self.home, file, strict=True))


def rescue_folder(study_key: str) -> Path:
    """The folder for answers that a study could not take. It is the user's: the study's disk may be the trouble."""
    return state_folder() / "unsaved" / study_key


def write(path: Path, answers: Iterable[GivenAnswer], home: Home) -> None:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    lines = "".join(json.dumps(strays.encode(answer) | {"home": home}) + "\n" for answer in answers)
    with atomic_write(path, overwrite=True) as draft:
        draft.write_text(lines, encoding="ascii")


def files_of(study_key: str) -> Iterator[RescueFile]:
    """The rescue files of a study and all its copies."""
    for path in sorted(rescue_folder(study_key).glob("*.jsonl")):
        with suppress(FileNotFoundError):  # Another screen has just emptied it.
            if lines := path.read_text(encoding="ascii").splitlines():
                home = json.loads(lines[0]).get("home")
                yield RescueFile(path, list(map(strays.decode, lines)), home and Home(*home))


def waiting_notes(store: Store, study_key: str, stranger_only: bool = False) -> Iterator[str]:
    """A sentence on each rescue file with answers that this copy of the study lacks.

    With `stranger_only`, just on those that it will not take.
    """
    here = Home.at(store.path)
    for file in files_of(study_key):
        if missing := sum(not strays.has_arrived(store, answer.label.id) for answer in file.answers):
            lead = f"Waiting in {file.path}: {count(missing, 'answer')} of {file.annotator} that could not be saved."
            if file.home and not file.may_go_into(here):
                yield (
                    f"{lead} They belong to another copy of this study, which was {file.home.path}. They go into "
                    "that file when it is opened, wherever it is now, or into any copy that is given its name."
                )
            elif not stranger_only:
                yield f"{lead} `sciread annotate` under that name takes them in."
