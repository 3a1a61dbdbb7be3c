"""Writing a result to a file: whole or not at all, and never over a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform.files import atomic_write
from sciread.workflows.study import is_study


def check_target(path: Path) -> None:
    """Refuse a file that a result must not or cannot be written to. Call it before long work."""
    if path.is_dir():
        raise SciReadError(f"{path} is a folder. Give -o the name of a file.")
    if not path.parent.is_dir():
        raise SciReadError(f"Cannot write {path}: there is no folder {path.parent}.")
    if is_study(path):
        raise SciReadError(f"{path} is a study, which would be lost. Give -o another name.")


@contextmanager
def atomic_result_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` only if the block ends well."""
    check_target(path)
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        yield path
        return
    target = path.resolve()
    try:
        with atomic_write(target, mode_of=target if target.exists() else None, overwrite=True) as draft:
            yield draft
    except OSError as error:
        raise SciReadError(f"Cannot write {path}: {error.strerror or error}. It is as it was.") from error


def save_text(path: Path, text: str) -> None:
    """Write a text as UTF-8 with its line ends as they are, whole or not at all."""
    with atomic_result_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
