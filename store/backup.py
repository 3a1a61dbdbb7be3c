"""Consistent copies of a study, made while others may be working in it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path

from sciread.errors import SciReadError
from sciread.records.keys import new_key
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
        with new_file(target) as draft:
            draft.touch(0o600)
            store.rows("VACUUM INTO ?", [str(draft.absolute())])
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            shutil.copymode(store.path, draft)
    except (OSError, StoreError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.__cause__
        raise SciReadError(f"Could not copy {store.path} to {target}: {cause}.") from error


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    """Yield a draft that becomes `target` if the block ends well, and never in place of another file."""

    def need_free() -> None:
        if os.path.lexists(target):
            raise SciReadError(f"{target} already exists, and may hold labels. Choose another name.")

    need_free()
    if not target.absolute().parent.is_dir():
        raise SciReadError(f"Cannot make {target}: there is no folder {target.parent}.")
    draft = target.with_name(f".{target.name}.{new_key()}")
    try:
        yield draft
        need_free()
        draft.rename(target)
    finally:
        draft.unlink(missing_ok=True)
