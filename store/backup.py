"""Consistent copies of a study, made while others may be working in it."""

import os
import shutil
from datetime import datetime
from itertools import count
from pathlib import Path

from sciread.records import SciReadError, new_key
from sciread.store.connection import Store, StoreError


def back_up(store: Store, occasion: str = "backup") -> Path:
    """Copy the study to a new file beside it, named for the occasion and the time."""
    stem = f"{store.path.stem}.{occasion}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.db" for number in count(1))
    target = next(path for path in map(store.path.with_name, names) if not path.exists())
    copy(store, target)
    return target


def copy(store: Store, target: Path) -> None:
    """Write one committed state of the study to `target`, whole or not at all."""
    if target.exists():
        raise SciReadError(f"{target} already exists. Choose another name.")
    draft = target.with_name(f".{target.name}.{new_key()}")
    try:
        draft.touch(0o600)
        store.rows("VACUUM INTO ?", [str(draft.absolute())])
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        shutil.copymode(store.path, draft)
        draft.rename(target)
    except (OSError, StoreError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.__cause__
        raise SciReadError(f"Could not copy {store.path} to {target}: {cause}.") from error
    finally:
        draft.unlink(missing_ok=True)
