"""The imports that a study has had: listing them, removing one, and knowing a file again."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.store import batches, imports, protocols, settings, team
from sciread.store.batches import Import
from sciread.store.connection import Store
from sciread.workflows.importing.run import drop_all_stale
from sciread.workflows.study import connect

_SETTING = "imported_files"
_TRUST_TIME_ABOVE = 50_000_000
"""Bytes from which a file with the same size and time of change is taken as unchanged without reading it."""


def list_imports(study: Path) -> list[Import]:
    with connect(study) as store:
        return batches.finished(store)


def check_not_an_input(study: Path, target: Path | None, kind: str = "") -> None:
    """Refuse to write over a file that the study was made from, unless with that same `kind` of rows."""
    if target is None or not target.is_file():
        return
    for entry in list_imports(study):
        if entry.kind != kind and target.name in entry.file.split(", "):
            raise SciReadError(
                f"{target} would be lost, and {study} got {entry.kind} from a file of that name. "
                "Give -o another name."
            )


def remove_import(study: Path, number: int, tell: Callable[[str], None]) -> None:
    with connect(study) as store:
        found = next((entry for entry in batches.finished(store) if entry.id == number), None)
        if found is None:
            raise SciReadError(
                f"{study} has no import {number}. To list them: sciread import list {shell.quote(study)}"
            )
        packs = team.packs_out(store) if found.kind == "outputs" else set()
        if holders := packs & imports.holders(store, number):
            raise SciReadError(
                f"Import {number} may have labels in the packs of {', '.join(sorted(holders))}. "
                "Merge those first. Nothing was removed."
            )
        changed: dict[str, list[str]] = {}
        for paper, name in batches.changed_fields(store, number):
            changed.setdefault(paper, []).append(name)
        settings.put(store, _SETTING, {})
        batches.remove(store, number)
        drop_all_stale(store, iter(changed.items()))
    tell(f"Removed import {number} ({found.file}): {found.summary}.")
    if packs:
        tell(f"The packs of {', '.join(sorted(packs))} are still out, and may have labels of those outputs.")


class Receipt:
    """What some files held when they were read, and how they were read."""

    def __init__(self, kind: str, files: Sequence[Path], options: Sequence[Any]) -> None:
        self._kind, self._name = kind, _digest([kind, *(path.resolve() for path in files)])
        self._files = [_content(path) for path in files]
        self._options = _digest(options) if any(options) else ""

    def _content(self, store: Store) -> str:
        """A new question lets more of a sheet be read, and an output with new text has lost its scores."""
        protocol = protocols.current(store) if self._kind == "labels" else None
        replaced = imports.count_replaced(store) if self._kind == "scores" else 0
        return _digest([*self._files, protocol, replaced])

    def compare(self, store: Store) -> Literal["same", "other options", "new"]:
        """Options may be left out the second time, as when `annotate FILE` resumes."""
        content, options = settings.get(store, _SETTING, {}).get(self._name, ("", ""))
        if content != self._content(store):
            return "new"
        return "same" if self._options in ("", options) else "other options"

    def keep(self, store: Store) -> None:
        receipts = settings.get(store, _SETTING, {})
        settings.put(store, _SETTING, {**receipts, self._name: [self._content(store), self._options]})


def _digest(values: Sequence[Any]) -> str:
    return hashlib.sha256(repr(list(values)).encode()).hexdigest()[:32]


def _content(path: Path) -> str:
    status = path.stat()
    if status.st_size > _TRUST_TIME_ABOVE:
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
