"""Comparing another copy's papers and outputs with the study's, and bringing in the new ones."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from sciread.progress import Progress
from sciread.records.keys import new_key
from sciread.records.outputs import Output
from sciread.records.units import Unit
from sciread.store import merging, outputs, papers
from sciread.store.batches import Batch
from sciread.store.connection import SqlRow, Store
from sciread.store.merging import TextTable
from sciread.text.display import one_line

_SOURCE_FIELDS = ("title", "abstract", "source", "related")
"""The fields that claims are checked against. A label given on another source is about something else."""
_TRANSACTION_CHARS = 1_000_000
"""Characters of new text that make one transaction."""
_ROW_OVERHEAD_CHARS = 500
"""What a row counts for besides its text, so that many short rows also end a transaction."""


@dataclass
class TextMerge:
    """The merge of another copy's papers and outputs, and what it found. Without a `batch` nothing is written."""

    store: Store
    other: Store
    batch: Batch | None
    is_full_copy: bool
    """Whether the other copy may add to the study. A pack has only cut-down copies of the study's texts."""
    keys: dict[str, str] = field(default_factory=dict)
    """The study's key for each of the other's outputs."""
    paper_keys: dict[str, str] = field(default_factory=dict)
    """The same of its papers."""
    shared_points: dict[str, set[int]] = field(default_factory=dict)
    """For the other's outputs that have other key points here, the numbers of those that are the same."""
    their_outputs: set[str] = field(default_factory=set)
    """The key of every output of the other copy."""
    outdated: set[str] = field(default_factory=set)
    """The other's outputs whose computed scores and flags rest on other inputs than the study has."""
    gained_fields: dict[str, set[str]] = field(default_factory=dict)
    """The names of the fields that each of the study's papers gets."""
    differences: list[str] = field(default_factory=list)
    """Each difference in the texts that stops a merge without `--anyway`, in words."""
    cut_otherwise: tuple[Output, Output] | None = None
    """The first output that has other claims there, as the study and the other copy have it."""
    kept_values: Counter[str] = field(default_factory=Counter)
    """Other fields that differ, where the study keeps its own value."""
    new_rows: Counter[TextTable] = field(default_factory=Counter)
    _pending_rows: dict[TextTable, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    _pending_chars: int = 0

    @property
    def _batch_id(self) -> int:
        return self.batch.id if self.batch else 0

    def own_unit(self, unit: Unit) -> Unit | None:
        """One of the other copy's units under the study's keys. None if the study does not have its text."""
        if unit.point and unit.point not in self.shared_points.get(unit.output, [unit.point]):
            return None
        return unit.rekeyed(self.keys)

    def run(self, labelled: set[str], progress: Progress) -> None:
        """Go through the other copy's papers. `labelled` has the keys of its outputs that have labels."""
        total = papers.count(self.other)
        for number, header in enumerate(merging.paper_headers(self.other), 1):
            own = merging.matching_paper(self.store, header, self.is_full_copy, self._batch_id)
            key = self.paper_keys[header["key"]] = own["key"] if own else header["key"]
            if own is None and self.is_full_copy:
                self._queue_row("paper_rows", dict(header))
            fields_agree = self._merge_fields(header["key"], key, own["id"] if own else None)
            own_rows = merging.output_rows(self.store, key, self._batch_id) if own else []
            their_rows = [row for row in merging.output_rows(self.other, header["key"]) if row["current"]]
            for row in their_rows:
                self.their_outputs.add(row["key"])
                self._merge_output(row, key, own_rows, their_rows, row["key"] in labelled)
                if not fields_agree:
                    self.outdated.add(row["key"])
            if self._pending_chars > _TRANSACTION_CHARS:
                self._flush()
            progress(number, total)
        self._flush()

    def _merge_fields(self, their_key: str, key: str, alias: str | None) -> bool:
        """Compare a paper's fields, and take those that the study lacks. Returns whether the two then agree.

        `alias` is the paper's id in the study, or None for a paper that the study does not have.
        """
        ours = merging.paper_values(self.store, key, self._batch_id) if alias is not None else {}
        theirs = merging.paper_values(self.other, their_key)
        for name, value in theirs.items():
            if name not in ours and self.is_full_copy:
                self._queue_row("field_rows", {"paper": key, "name": name, "value": value})
                if alias is not None:
                    self.gained_fields.setdefault(key, set()).add(name)
            elif ours.get(name, value) != value:
                if name in _SOURCE_FIELDS and _source_text(ours[name]) != _source_text(value):
                    contrast = quote_difference(_source_text(ours[name]), _source_text(value))
                    what = "related papers" if name == "related" else name
                    self.differences.append(f"paper {alias} differs in its {what}: {contrast}")
                elif self.is_full_copy:
                    self.kept_values[name] += 1
        return all(theirs.get(name) == value for name, value in ours.items() if name in papers.FIELDS)

    def _merge_output(
        self, row: SqlRow, paper: str, own_rows: list[SqlRow], their_rows: list[SqlRow], is_labelled: bool
    ) -> None:
        """Match one of the other copy's outputs with the study's, add it, or record how it differs."""
        own = self._counterpart(row, own_rows, their_rows)
        if own is None:
            if not self.is_full_copy:
                if is_labelled:
                    self.differences.append(
                        f'the study no longer has the output "{one_line(row["text"], 60)}", or cannot tell which it is'
                    )
            elif outputs.find(self.store, row["id"], self._batch_id):
                self.differences.append(f"output {row['id']} belongs to another paper there")
            else:
                # A key can be left over from a text that an import has replaced.
                taken = any(earlier["key"] == row["key"] for earlier in own_rows)
                self.keys[row["key"]] = new_key() if taken else row["key"]
                self._queue_row("output_rows", {**dict(row), "key": self.keys[row["key"]], "paper": paper})
        elif own["text"] != row["text"]:
            self.differences.append(
                f"output {own['id']} differs in its text: {quote_difference(own['text'], row['text'])}"
            )
        elif own["claims"] != row["claims"]:
            self.differences.append(
                f"output {own['id']} is split into other claims ({row['claim_count']} there, {own['claim_count']} here)"
            )
            self.cut_otherwise = self.cut_otherwise or (outputs.from_row(own), outputs.from_row(row))
        elif own["task"] != row["task"]:
            self.differences.append(
                f"output {own['id']} has the task {row['task']} there and {own['task']} here"
            )
        else:
            self.keys[row["key"]] = own["key"]
            if self.is_full_copy:
                self.kept_values.update(
                    name for name in ("system", "reference", "extra") if own[name] != row[name]
                )
                if own["reference"] != row["reference"]:
                    self.outdated.add(row["key"])

    def _counterpart(self, row: SqlRow, own_rows: list[SqlRow], their_rows: list[SqlRow]) -> SqlRow | None:
        """The study's row for one of the other copy's outputs. None unless exactly one fits."""
        alias = next((own["id"] for own in own_rows if own["key"] == row["key"]), row["id"])
        current = [own for own in own_rows if own["current"]]
        found = [own for own in current if own["id"] == alias]
        # A pack has no ids to go by after a removal and a new import. Its text serves, unless that repeats.
        if not found and not self.is_full_copy and len(_with_same_text(row, their_rows)) == 1:
            found = _with_same_text(row, current)
        return found[0] if len(found) == 1 else None

    def _queue_row(self, table: TextTable, row: dict[str, Any]) -> None:
        self.new_rows[table] += 1
        if self.batch:
            self._pending_rows[table].append(row)
            self._pending_chars += _ROW_OVERHEAD_CHARS + sum(
                len(value) for value in row.values() if isinstance(value, str)
            )

    def _flush(self) -> None:
        if self.batch and self._pending_chars:
            with self.batch.write():
                for table in ("paper_rows", "field_rows", "output_rows"):
                    merging.add_rows(self.store, table, self._pending_rows.pop(table, ()), self.batch.id)
        self._pending_chars = 0


def _with_same_text(row: SqlRow, among: list[SqlRow]) -> list[SqlRow]:
    return [other for other in among if (other["text"], other["task"]) == (row["text"], row["task"])]


def _source_text(stored: str) -> str:
    """The text of a source field, given its JSON. Of related papers, only titles and abstracts count."""
    value = json.loads(stored)
    if isinstance(value, str):
        return value
    return "\n".join(f"{work['title']}: {work['abstract']}" for work in value)


def quote_difference(here: str, there: str) -> str:
    """Quote both texts from just before their first difference."""
    common_length = sum(1 for _ in takewhile(bool, map(str.__eq__, here, there)))
    start = max(0, common_length - 20)

    def excerpt(text: str) -> str:
        return ("…" if start else "") + one_line(text[start : start + 200], 60)

    return f'"{excerpt(there)}" there, "{excerpt(here)}" here'
