"""Consistent copies of a study, made while others may be working in it."""

from datetime import datetime
from pathlib import Path

from sciread.errors import FileTakenError, SciReadError
from sciread.platform.files import atomic_write
from sciread.store.connection import Store, StoreError


def back_up(store: Store, occasion: str = "backup") -> Path:
    """Copy the study to a new file beside it, named for the occasion and the time."""
    stem = f"{store.path.stem}.{occasion}-{datetime.now():%Y%m%d-%H%M%S}"
    target, number = store.path.with_name(f"{stem}.db"), 1
    while True:
        try:
            copy(store, target)
            return target
        except FileTakenError:  # Perhaps only while we copied, by another process.
            number += 1
            target = store.path.with_name(f"{stem}-{number}.db")


def copy(store: Store, target: Path) -> None:
    """Write one committed state of the study to `target`."""
    try:
        with atomic_write(target, mode_of=store.path, overwrite=False) as draft:
            draft.touch(0o600)
            store.rows("VACUUM INTO ?", [str(draft.absolute())])
    except (OSError, StoreError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.__cause__
        raise SciReadError(f"Could not copy {store.path} to {target}: {cause}.") from error
