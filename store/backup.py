"""Consistent copies of a study, made while others may be working in it."""

from datetime import datetime
from itertools import count
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform.files import atomic_write
from sciread.store.connection import Store, StoreError


def back_up(store: Store, occasion: str = "backup") -> Path:
    """Copy the study to a new file beside it, named for the occasion and the time."""
    stem = f"{store.path.stem}.{occasion}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.db" for number in count(1))
    target = next(path for path in map(store.path.with_name, names) if not path.exists())
    copy(store, target)
    return target


def copy(store: Store, target: Path) -> None:
    """Write one committed state of the study to `target`."""
    try:
        with atomic_write(target, mode_of=store.path, overwrite=False) as draft:
            draft.touch(0o600)
            store.rows("VACUUM INTO ?", [str(draft.absolute())])
    except (OSError, StoreError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.__cause__
        raise SciReadError(f"Could not copy {store.path} to {target}: {cause}.") from error
