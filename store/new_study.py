"""A study that imports may have to make: whoever is first creates it, and it goes again if all are refused."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sciread.errors import FileTakenError, SciReadError
from sciread.platform.files import folder_lock
from sciread.store import batches, protocols, schema, settings
from sciread.store.connection import Store, StoreError

_IMPORTERS = "first_importers"
"""The setting that counts the imports which have a new study open. It goes once one of them has ended well."""


@contextmanager
def open_for_import(path: Path, create: bool = True) -> Iterator[Store]:
    """Open a study, or create it. A new one is deleted again by the last import to leave, if nothing came of any."""
    # No one may hold the file uncounted when it is deleted. SQLite would take the journal of the next study
    # of that name for the deleted one's, and remove it.
    with folder_lock(path.parent, exclusive=False):
        store = _join_or_create(path, create)
    with store:
        try:
            yield store
        except BaseException:
            with suppress(StoreError):
                _leave_refused(store)
            raise
        with suppress(StoreError):
            if settings.get(store, _IMPORTERS) is not None:
                settings.drop(store, _IMPORTERS)


def _join_or_create(path: Path, create: bool) -> Store:
    """Open or create the study, and try again if another import created or deleted it in that very moment."""
    while True:
        found = _file_number(path)
        try:
            return schema.create(path, facts={_IMPORTERS: 1}) if create and found is None else _join(path)
        except FileTakenError:
            continue
        except SciReadError:
            if _file_number(path) == found:
                raise


def _file_number(path: Path) -> int | None:
    """What tells the file at a path from another that takes its place. None if there is no file."""
    try:
        return path.lstat().st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None


def _join(path: Path) -> Store:
    """Open a study, and be counted among its importers if it is still new. Any other is not written to."""
    with ExitStack() as stack:
        store = stack.enter_context(schema.connect(path))
        if settings.get(store, _IMPORTERS) is not None:
            with store.write():  # SQLite refuses to change a file that has been deleted.
                if (importers := settings.get(store, _IMPORTERS)) is not None:
                    settings.put(store, _IMPORTERS, importers + 1)
        stack.pop_all()
    return store


def _leave_refused(store: Store) -> None:
    """Be counted no longer, and delete a new study that is empty and that no one else has open."""
    store.roll_back()
    if settings.get(store, _IMPORTERS) is None:
        return
    with folder_lock(store.path.parent, exclusive=True), store.write():
        importers = settings.get(store, _IMPORTERS)
        if importers is None or batches.finished_imports(store) or protocols.current(store):
            settings.drop(store, _IMPORTERS)
            return
        is_unused = importers == 1 and not batches.running_import(store)
        if is_unused and _delete(store.path):  # Under the locks, so that no one joins meanwhile.
            return
        settings.put(store, _IMPORTERS, importers - 1)
    if is_unused:
        store.close()  # Windows deletes a file only if no one has it open, which serves as well as a lock.
        _delete(store.path)


def _delete(path: Path) -> bool:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        return False
    return True
