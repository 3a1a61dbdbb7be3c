"""Holding another copy's protocol, papers and outputs against the study's, and bringing in the new ones."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from sciread.progress import Progress
from sciread.records.keys import new_key
from sciread.records.protocol import Protocol
from sciread.store import merging, outputs, papers
from sciread.store.batches import Batch
from sciread.store.connection import SqlRow, Store
from sciread.text.display import one_line

_SOURCE = ("title", "abstract", "source", "related")
"""What claims are checked against. A label given on another source is about something else."""
_WRITE_AT = 1_000_000
"""Characters of new text that make one transaction."""


def option_differences(ours: Protocol, theirs: Protocol) -> list[str]:
    """How the questions that both protocols have differ, wording aside."""
    found = []
    for other in theirs.questions:
        own = ours.question(other.name) or other
        if own.options != other.options:
            found.append(
                f"the options of {own.name} are {', '.join(other.options)} there and {', '.join(own.options)} here"
            )
        elif own.unit != other.unit:
            found.append(f"{own.name} is asked of each {other.unit} there and of each {own.unit} here")
        elif own.ordered != other.ordered:
            found.append(f"the options of {own.name} are ordered {'here' if own.ordered else 'there'} only")
    return found


@dataclass
class TextMerge:
    """What a walk through another copy's papers found. Without a `batch` nothing is written."""

    store: Store
    other: Store
    batch: Batch | None
    takes_new: bool
    """False for a pack, whose papers and outputs are only cut-down copies of the study's."""
    keys: dict[str, str] = field(default_factory=dict)
    """The study's key for each of the other's outputs."""
    claims: dict[str, int] = field(default_factory=dict)
    """Every output of the other copy, with its number of claims."""
    outdated: set[str] = field(default_factory=set)
    """The other's outputs whose computed scores and flags rest on other inputs than the study has."""
    gained: dict[str, set[str]] = field(default_factory=dict)
    """Fields that the study's papers get."""
    differences: list[str] = field(default_factory=list)
    kept: Counter[str] = field(default_factory=Counter)
    """Other fields that differ, where the study keeps its own value."""
    new: Counter[str] = field(default_factory=Counter)
    _waiting: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    _size: int = 0

    @property
    def _batch_id(self) -> int:
        return self.batch.id if self.batch else 0

    def walk(self, labelled: set[str], progress: Progress) -> None:
        total = papers.count(self.other)
        for number, head in enumerate(merging.paper_heads(self.other), 1):
            own = merging.same_paper(self.store, head, self.takes_new, self._batch_id)
            key = own["key"] if own else head["key"]
            if own is None and self.takes_new:
                self._add("paper_rows", dict(head))
            alike = self._fields(head["key"], key, own["id"] if own else None)
            own_rows = merging.output_rows(self.store, key, self._batch_id) if own else []
            their_rows = [row for row in merging.output_rows(self.other, head["key"]) if row["current"]]
            for row in their_rows:
                self.claims[row["key"]] = row["claim_count"]
                self._output(row, key, own_rows, their_rows, row["key"] in labelled)
                if not alike:
                    self.outdated.add(row["key"])
            if self._size > _WRITE_AT:
                self._write()
            progress(number, total)
        self._write()

    def _fields(self, their_key: str, key: str, alias: str | None) -> bool:
        """Compare a paper's fields, and take those that the study lacks. Says if the two then agree."""
        ours = merging.paper_values(self.store, key, self._batch_id) if alias is not None else {}
        theirs = merging.paper_values(self.other, their_key)
        for name, value in theirs.items():
            if name not in ours and self.takes_new:
                self._add("field_rows", {"paper": key, "name": name, "value": value})
                if alias is not None:
                    self.gained.setdefault(key, set()).add(name)
            elif ours.get(name, value) != value:
                if name in _SOURCE and (here := _readable(ours[name])) != (there := _readable(value)):
                    what = "related papers" if name == "related" else name
                    self.differences.append(f"paper {alias} differs in its {what}: {_contrast(here, there)}")
                elif self.takes_new:
                    self.kept[name] += 1
        return all(theirs.get(name) == value for name, value in ours.items() if name in papers.FIELDS)

    def _output(
        self, row: SqlRow, paper: str, own_rows: list[SqlRow], their_rows: list[SqlRow], labelled: bool
    ) -> None:
        own = self._counterpart(row, own_rows, their_rows)
        if own is None:
            if not self.takes_new:
                if labelled:
                    self.differences.append(
                        f'the study no longer has the output "{one_line(row["text"], 60)}", or cannot tell which it is'
                    )
            elif outputs.find(self.store, row["id"], self._batch_id):
                self.differences.append(f"output {row['id']} belongs to another paper there")
            else:
                # A key can be left over from a text that an import has replaced.
                taken = any(earlier["key"] == row["key"] for earlier in own_rows)
                self.keys[row["key"]] = new_key() if taken else row["key"]
                self._add("output_rows", {**dict(row), "key": self.keys[row["key"]], "paper": paper})
        elif own["text"] != row["text"]:
            self.differences.append(
                f"output {own['id']} differs in its text: {_contrast(own['text'], row['text'])}"
            )
        elif own["claims"] != row["claims"]:
            self.differences.append(
                f"output {own['id']} is split into other claims ({row['claim_count']} there, {own['claim_count']} here)"
            )
        elif own["task"] != row["task"]:
            self.differences.append(
                f"output {own['id']} has the task {row['task']} there and {own['task']} here"
            )
        else:
            self.keys[row["key"]] = own["key"]
            if self.takes_new:
                self.kept.update(name for name in ("system", "reference", "extra") if own[name] != row[name])
                if own["reference"] != row["reference"]:
                    self.outdated.add(row["key"])

    def _counterpart(self, row: SqlRow, own_rows: list[SqlRow], their_rows: list[SqlRow]) -> SqlRow | None:
        alias = next((own["id"] for own in own_rows if own["key"] == row["key"]), row["id"])
        current = [own for own in own_rows if own["current"]]
        found = [own for own in current if own["id"] == alias]
        # A pack has no ids to go by after a removal and a new import. Its text serves, unless that repeats.
        if not found and not self.takes_new and len(_twins(row, their_rows)) == 1:
            found = _twins(row, current)
        return found[0] if len(found) == 1 else None

    def _add(self, table: str, row: dict[str, Any]) -> None:
        self.new[table] += 1
        if self.batch:
            self._waiting[table].append(row)
            self._size += 500 + sum(len(value) for value in row.values() if isinstance(value, str))

    def _write(self) -> None:
        if self.batch and self._size:
            with self.batch.write():
                for table in ("paper_rows", "field_rows", "output_rows"):
                    merging.add_rows(self.store, table, self._waiting.pop(table, ()), self.batch.id)
        self._size = 0


def _twins(row: SqlRow, among: list[SqlRow]) -> list[SqlRow]:
    return [other for other in among if (other["text"], other["task"]) == (row["text"], row["task"])]


def _readable(stored: str) -> str:
    value = json.loads(stored)
    return (
        value
        if isinstance(value, str)
        else "\n".join(f"{work['title']}: {work['abstract']}" for work in value)
    )


def _contrast(here: str, there: str) -> str:
    """Both texts from just before where they part."""
    alike = sum(1 for _ in takewhile(bool, map(str.__eq__, here, there)))
    start = max(0, alike - 20)
    shown = [("…" if start else "") + one_line(text[start : start + 200], 60) for text in (there, here)]
    return f'"{shown[0]}" there, "{shown[1]}" here'
