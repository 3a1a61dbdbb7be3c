"""A release's folder: written whole or not at all, and over nothing but an earlier release."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sciread.errors import SciReadError
from sciread.reports.rows import join_words

MANIFEST = ".sciread-release.json"
"""The checksum of each file, by which a later release knows that it may replace it."""
_DRAFT_PREFIX = ".sciread-draft-"


def _checksum(path: Path) -> list[int]:
    """A file's SHA-256 as numbers, since hexadecimal digits may spell a name."""
    with path.open("rb") as file:
        return list(hashlib.file_digest(file, "sha256").digest())


def _checksums_in(folder: Path) -> dict[str, object]:
    with suppress(OSError, ValueError):
        if isinstance(listed := json.loads((folder / MANIFEST).read_bytes()), dict):
            return listed
    return {}


def files_to_replace(folder: Path, draft: Path | None = None) -> list[str]:
    """The files of the release that is in a folder. Refuses a folder with any other, or with one that was edited.

    Hidden ones, such as git's, are left alone.
    """
    if not os.path.lexists(folder):
        if not folder.absolute().parent.is_dir():
            raise SciReadError(f"Cannot make {folder}: there is no folder {folder.parent}.")
        return []
    if not folder.is_dir():
        raise SciReadError(f"{folder} is a file. Give the name of a new or empty folder.")
    known = _checksums_in(folder)
    found = sorted(
        path
        for path in folder.iterdir()
        if path != draft and (path.name.startswith(_DRAFT_PREFIX) or not path.name.startswith("."))
    )
    if others := [path.name for path in found if path.name not in known or not path.is_file()]:
        raise SciReadError(
            f"{folder} has files that are not a release's: {join_words(others, 5)}. Nothing was written. "
            "Move them away, or give another folder."
        )
    if edited := [path.name for path in found if _checksum(path) != known[path.name]]:
        raise SciReadError(
            f"What was changed in {folder} since its release would be lost: {join_words(edited)}. Nothing was "
            "written. Move that away and carry your changes over afterwards, or give another folder."
        )
    return [path.name for path in found] + [MANIFEST] * (folder / MANIFEST).exists()


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files become those of `folder` only if the block ends well."""
    exists = folder.exists()
    try:
        with tempfile.TemporaryDirectory(
            prefix=_DRAFT_PREFIX, dir=folder if exists else folder.parent
        ) as made:
            scratch = (folder if exists else folder.parent) / Path(made).name
            (draft := scratch / "new").mkdir()
            yield draft
            checksums = {path.name: _checksum(path) for path in sorted(draft.iterdir())}
            (draft / MANIFEST).write_text(json.dumps(checksums), encoding="utf-8")
            if exists:
                _exchange(folder, files_to_replace(folder, scratch), draft, scratch)
            else:
                draft.rename(folder)
    except OSError as error:
        raise SciReadError(f"Cannot write {folder}: {error.strerror or error}. It is as it was.") from error


def _exchange(folder: Path, old: list[str], draft: Path, trash: Path) -> None:
    """Move the old files out and the draft's in, or else all back. The folder stays, as a shell may be in it."""
    moves = [(folder / name, trash / name) for name in old]
    moves += [(path, folder / path.name) for path in draft.iterdir()]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise
