"""Changing what a throwaway copy of a study says, so that all that is read from it can be published."""

import json
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from sciread.records.flags import Flag
from sciread.records.keys import new_key
from sciread.records.labels import Label
from sciread.records.protocol import Protocol
from sciread.store import backup, flags, label_codec, protocols, schema
from sciread.store.connection import Store, to_json

_ROWS_PER_WRITE = 2000


class ScratchCopy:
    """One committed state of a study, in a file that nobody else has. Only here may a label be changed."""

    def __init__(self, store: Store) -> None:
        self.store = store
        store.rows("PRAGMA synchronous = OFF")
        store.execute("DROP TRIGGER label_log_no_update")

    def _update(self, table: str, key: str, changed: Iterable[Mapping[str, Any]]) -> None:
        """Write rows, each of which has its `key` and the new values of the same columns."""
        remaining = iter(changed)
        while page := list(islice(remaining, _ROWS_PER_WRITE)):
            values = ", ".join(f"{name} = :{name}" for name in page[0] if name != key)
            with self.store.write():
                self.store.connection.executemany(f"UPDATE {table} SET {values} WHERE {key} = :{key}", page)

    def people(self) -> list[str]:
        """Everyone who has given a label as a person, in the order of their first."""
        sql = "SELECT annotator FROM history WHERE kind != 'model' GROUP BY 1 ORDER BY min(position)"
        return self.store.column(sql)

    def rewrite_labels(self, change: Callable[[Label], Label]) -> None:
        """Put what `change` makes of each entry in its place. That must keep its id and its slot."""
        sql = f"SELECT {label_codec.COLUMNS}, position FROM history WHERE position > :after ORDER BY position"
        pairs = ((label, change(label)) for label in label_codec.decode_all(self.store.pages(sql)))
        self._update("label_log", "id", (label_codec.encode(new) for old, new in pairs if new != old))

    def rewrite_protocols(self, change: Callable[[Protocol], Protocol]) -> None:
        """Rewrite every wording. Their ids change too, in the same order, since the one in force is cached by id."""
        ending = new_key()
        for key, body in self.store.rows("SELECT id, body FROM protocols"):
            new = protocols.encode(change(protocols.decode(body)))
            self.store.execute("UPDATE protocols SET id = ?, body = ? WHERE id = ?", [key + ending, new, key])

    def rewrite_explanations(self, change: Callable[[str, str], str]) -> None:
        """Rewrite why each known answer is right. `change` gets the text and its output's key."""
        rows = self.store.rows("SELECT rowid, explanation, output FROM known_answers")
        changed = ({"rowid": number, "explanation": change(text, key)} for number, text, key in rows)
        self._update("known_answers", "rowid", changed)

    def rewrite_flags(self, change: Callable[[Flag], Flag]) -> None:
        sql = "SELECT key, position FROM outputs WHERE position > :after ORDER BY position"
        keys = (key for key, _ in self.store.pages(sql))
        while page := list(islice(keys, _ROWS_PER_WRITE // 10)):
            pairs = ((flag, change(flag)) for flag in flags.of_outputs(self.store, page))
            flags.put(self.store, [new for old, new in pairs if new != old])

    def signatures(self) -> list[str]:
        """The signature of every score, flag and metric."""
        tables = ("score_rows", "flags", "measures")
        return self.store.column(" UNION ".join(f"SELECT signature FROM {table}" for table in tables))

    def rename_signature(self, old: str, new: str) -> None:
        """Give a signature a text that no other has."""
        for table in ("score_rows", "flags", "measures"):
            self.store.execute(f"UPDATE {table} SET signature = ? WHERE signature = ?", [new, old])

    def rewrite_points(self, change: Callable[[Sequence[str]], Sequence[str]]) -> None:
        """Rewrite each list of fixed key points."""
        sql = "SELECT rowid AS position, texts FROM fixed_points WHERE rowid > :after ORDER BY rowid"
        changed = (
            {"rowid": number, "texts": to_json(list(change(json.loads(texts))))}
            for number, texts in self.store.pages(sql)
        )
        self._update("fixed_points", "rowid", changed)

    def put_texts(self, texts: Iterable[tuple[str, str]]) -> None:
        """Give outputs, by key, other texts of the same length."""
        self._update("output_rows", "key", ({"key": key, "text": text} for key, text in texts))

    def drop_fields(self, names: Collection[str]) -> None:
        """Delete some fields of every paper, and the references that outputs brought."""
        sql = "DELETE FROM field_rows WHERE name IN (SELECT value FROM json_each(?))"
        self.store.rows("PRAGMA secure_delete = OFF")  # Nothing of this file is published.
        self.store.execute(sql, [to_json(list(names))])
        self.store.execute("UPDATE output_rows SET reference = '[]' WHERE reference != '[]'")


@contextmanager
def scratch_copy(study: Store) -> Iterator[ScratchCopy]:
    """A copy of a study in a private temporary folder, which is deleted when the block ends."""
    with tempfile.TemporaryDirectory(prefix="sciread-") as folder:
        path = Path(folder, "copy.db")
        backup.copy(study, path)
        path.chmod(0o600)  # The study may be read-only.
        with schema.connect(path) as store:
            yield ScratchCopy(store)
