"""Writing a file whole or not at all, and the folder in which sciread keeps a user's own state."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sciread.errors import SciReadError


def state_folder() -> Path:
    """The user's folder for unsaved answers, guests' links and logs. It may not exist yet."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "sciread"


@contextmanager
def atomic_write(target: Path, mode_of: Path | None = None, *, overwrite: bool) -> Iterator[Path]:
    """Yield the path of a draft, which is synced and renamed to `target` only if the block ends well.

    The block must close the draft, since Windows cannot rename an open file. The result gets the
    permissions of `mode_of`.
    """

    def refuse_if_taken() -> None:
        if not overwrite and os.path.lexists(target):
            raise SciReadError(f"{target} already exists, and may hold labels. Choose another name.")

    refuse_if_taken()
    if not target.absolute().parent.is_dir():
        raise SciReadError(f"Cannot make {target}: there is no folder {target.parent}.")
    draft = target.with_name(f".sciread-{os.urandom(12).hex()}")
    try:
        yield draft
        _sync(draft, os.O_RDWR)  # Windows syncs only a file that is open for writing.
        if mode_of:
            shutil.copymode(mode_of, draft)
        if overwrite or not _link(draft, target):
            refuse_if_taken()
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Makes the rename last. Windows and some mounts cannot sync a folder.
        _sync(target.parent, os.O_RDONLY)


def _link(draft: Path, target: Path) -> bool:
    """Give a file a second name. Unlike a rename, this cannot replace what another process has just put there.

    False if the name is taken, or the file system has no links, as on FAT and some shares.
    """
    try:
        os.link(draft, target)
    except OSError:
        return False
    return True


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
