"""The imports that a study has had: listing them, removing one, and knowing a file again."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Notify
from sciread.readers.formats.text_files import is_text_file, visible_files
from sciread.records.keys import new_key, now
from sciread.records.labels import Label
from sciread.store import batches, imports, protocols, settings, team
from sciread.store.batches import Import
from sciread.store.connection import Store
from sciread.workflows.annotating.delivery import recover_strays
from sciread.workflows.importing.point_notes import points_that_stay
from sciread.workflows.importing.run import ImportKind, begin_import, drop_stale_of_papers
from sciread.workflows.study import connect

_MAX_HASHED_BYTES = 50_000_000
"""A larger file is taken as unchanged, without being read, if its size and time of change are the same."""


def list_imports(study: Path) -> list[Import]:
    with connect(study) as store:
        return batches.finished_imports(store)


def check_not_an_input(study: Path, target: Path | None, kind: str | None = None) -> None:
    """Refuse to write over a file that the study was made from, unless with that same `kind` of rows."""
    if target is None or not target.is_file():
        return
    for entry in list_imports(study):
        if entry.kind != kind and target.name in entry.file.split(", "):
            raise SciReadError(
                f"{target} would be lost, and {study} got {entry.kind} from a file of that name. "
                "Give -o another name."
            )


def remove_import(study: Path, number: int, tell: Notify, with_labels: bool = False) -> None:
    """Take an import back, unless its outputs have labels or may have some in a pack.

    An import of labels is taken back only `with_labels`.
    """
    with connect(study) as store:
        found = next((entry for entry in batches.finished_imports(store) if entry.id == number), None)
        if found is None:
            raise SciReadError(
                f"{study} has no import {number}. To list them: sciread import list {shell.quote(study)}"
            )
        if found.kind == "labels":
            if not with_labels:
                raise SciReadError(
                    f"Import {number} has labels, and labels are never deleted. Nothing was removed. "
                    "To take its answers back, and keep them only in the history, add --labels"
                )
            _take_back_answers(store, found, tell)
            return
        pack_owners = team.packs_out(store) if found.kind == "outputs" else set()
        # Where nothing is assigned, a pack has every output.
        holders = imports.assignees(store, number) if team.assignees(store) else pack_owners
        if assignees := pack_owners & holders:
            raise SciReadError(
                f"Import {number} may have labels in the packs of {', '.join(sorted(assignees))}. "
                "Merge those first. Nothing was removed."
            )
        changed: dict[str, list[str]] = {}
        for paper, name in batches.changed_fields(store, number):
            changed.setdefault(paper, []).append(name)
        batches.remove(store, number)
        drop_stale_of_papers(store, iter(changed.items()))
        recover_strays(store)
        notes = list(points_that_stay(store, changed.items()))
    for line in (f"Removed import {number} ({found.file}): {found.summary}.", *notes):
        tell(line)
    if pack_owners:
        tell(
            f"The packs of {', '.join(sorted(pack_owners))} are still out, and may have labels of those outputs."
        )


def _take_back_answers(store: Store, entry: Import, tell: Notify) -> None:
    """Log anew what counted before an import of labels. Answers that were changed since then stay."""
    with begin_import(store, "labels", f"import {entry.id} taken back") as run:
        for label, earlier in imports.answers_to_restore(store, entry.id):
            restored = earlier or Label.blank(label.slot)
            run.labels.append(replace(restored, id=new_key(), revision=label.revision + 1, time=now()))
            run.counts["label", "changed"] += 1
            run.count_size(restored.note)
        run.final_writes.append(lambda: settings.put(store, batches.RECEIPTS_SETTING, {}))
    tell(f"Took back import {entry.id} ({entry.file}): {run.summary()}. Its answers stay in the history.")


class Receipt:
    """Hashes of some files and of the options that they were read with, by which a repeated import is known.

    Studies store them, so what goes into a hash must not change.
    """

    def __init__(
        self,
        kind: ImportKind,
        files: Sequence[Path],
        options: Sequence[Any],
        aligned: Sequence[Path] = (),
        split: str | None = None,
    ) -> None:
        """`aligned` are further files that are read beside them."""
        self._kind, self._key = kind, _digest([kind, *(path.resolve() for path in files)])
        self._fingerprints = [_file_fingerprint(path) for path in (*files, *aligned)]
        self._options, self._split = options, split

    def _options_hash(self, store: Store) -> str:
        """A hash of the options. A cut that is asked for holds only until outputs are replaced or cut again."""
        options = [*self._options, *([self._split, imports.count_replaced(store)] if self._split else [])]
        return _digest(options) if any(options) else ""

    def _content_hash(self, store: Store) -> str:
        """A hash of the files and of what in the study decides how they are read.

        A new question lets more of a sheet be read, and an output with new text has lost its scores.
        """
        protocol = protocols.current(store) if self._kind == "labels" else None
        replaced = imports.count_replaced(store) if self._kind == "scores" else 0
        return _digest([*self._fingerprints, protocol, replaced])

    def compare(self, store: Store) -> Literal["same", "other options", "new"]:
        """How this import compares with the last one of these files.

        Options may be left out the second time, as when `annotate FILE` resumes.
        """
        content_hash, options_hash = settings.get(store, batches.RECEIPTS_SETTING, {}).get(
            self._key, ("", "")
        )
        if content_hash != self._content_hash(store):
            return "new"
        return "same" if self._options_hash(store) in ("", options_hash) else "other options"

    def save(self, store: Store) -> None:
        receipts = settings.get(store, batches.RECEIPTS_SETTING, {})
        settings.put(
            store,
            batches.RECEIPTS_SETTING,
            {**receipts, self._key: [self._content_hash(store), self._options_hash(store)]},
        )


def _digest(values: Sequence[Any]) -> str:
    return hashlib.sha256(repr(list(values)).encode()).hexdigest()[:32]


def _file_fingerprint(path: Path) -> str:
    if path.is_dir():
        return _digest(
            [
                (file.relative_to(path).parts, _file_fingerprint(file))
                for file in visible_files(path)
                if is_text_file(file)
            ]
        )
    status = path.stat()
    if status.st_size > _MAX_HASHED_BYTES:
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
