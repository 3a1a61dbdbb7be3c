"""Writing a file whole or not at all, and the folder in which sciread keeps a user's own state."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sciread.errors import FileTakenError, SciReadError

_MAX_LOCK_SECONDS = 3.0


def state_folder() -> Path:
    """The user's folder for unsaved answers, guests' links and logs. It may not exist yet."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "sciread"


@contextmanager
def atomic_write(target: Path, mode_of: Path | None = None, *, overwrite: bool) -> Iterator[Path]:
    """Yield the path of a draft, which is synced and renamed to `target` only if the block ends well.

    The block must close the draft, since Windows cannot rename an open file. The result gets the
    permissions of `mode_of`.
    """

    if not overwrite and os.path.lexists(target):
        raise _taken(target)
    if not target.absolute().parent.is_dir():
        raise SciReadError(f"Cannot make {target}: there is no folder {target.parent}.")
    draft = target.with_name(f".sciread-{os.urandom(12).hex()}")
    try:
        yield draft
        _sync(draft, os.O_RDWR)  # Windows syncs only a file that is open for writing.
        if mode_of:
            shutil.copymode(mode_of, draft)
        if overwrite:
            draft.replace(target)
        else:
            _put_at_free_name(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Makes the rename last. Windows and some mounts cannot sync a folder.
        _sync(target.parent, os.O_RDONLY)


def _taken(target: Path) -> FileTakenError:
    return FileTakenError(f"{target} already exists, and may hold labels. Choose another name.")


def _put_at_free_name(draft: Path, target: Path) -> None:
    """Link a file into place, since a rename would replace what another process has just put there."""
    try:
        os.link(draft, target)
    except OSError as error:
        if isinstance(error, FileExistsError) or os.path.lexists(target):
            raise _taken(target) from None
        draft.replace(target)  # FAT and some shares have no links.


@contextmanager
def folder_lock(folder: Path, *, exclusive: bool) -> Iterator[None]:
    """Hold a brief advisory lock on a folder, which leaves no file behind.

    The block runs without it where there is none, as on Windows, or where another program keeps it, as
    `flock FOLDER sciread ...` does.
    """
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                deadline = time.monotonic() + _MAX_LOCK_SECONDS
                while time.monotonic() < deadline:
                    with suppress(BlockingIOError):
                        fcntl.flock(
                            descriptor, fcntl.LOCK_NB | (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
                        )
                        break
                    time.sleep(0.005)
        yield


def _sync(path: Path, access: int) -> None:
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
            import fcntl

            with suppress(OSError):  # Network shares do not have it.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)
