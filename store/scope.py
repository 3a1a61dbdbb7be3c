"""`--where` and `--assigned` as SQL conditions."""

from dataclasses import dataclass, field
from typing import Any

from sciread.errors import SciReadError
from sciread.records.scope import Scope
from sciread.store.connection import Store

_OUTPUT_COLUMNS = ("id", "system", "task")


@dataclass
class Condition:
    """An SQL condition with its named parameters. By default it is true of every row."""

    sql: str = "1"
    parameters: dict[str, Any] = field(default_factory=dict)

    def bind(self, value: object) -> str:
        """Add a parameter, and return its placeholder."""
        name = f"scope_{len(self.parameters)}"
        self.parameters[name] = value
        return f":{name}"


def of_outputs(store: Store, scope: Scope) -> Condition:
    """A condition on the view `outputs`, named `o`. Refuses a field that the study does not have."""
    condition = Condition()
    for name, values in _values_by_field(store, scope).items():
        matches = _is_one_of(condition, values)
        if name in _OUTPUT_COLUMNS:
            test = f"o.{name} {matches}"
        elif name == "paper":
            test = f"(SELECT id FROM paper_rows WHERE key = o.paper) {matches}"
        else:
            test = f"({_output_has(condition, name, matches)} OR {_paper_has(condition, name, matches, 'o.paper')})"
        condition.sql += f" AND {test}"
    if scope.annotator:
        person = condition.bind(scope.annotator)
        condition.sql += (
            f" AND EXISTS (SELECT 1 FROM assignments WHERE annotator = {person} AND output = o.key)"
        )
    elif scope.assigned:
        condition.sql += " AND EXISTS (SELECT 1 FROM assignments WHERE output = o.key)"
    return condition


def of_papers(store: Store, scope: Scope) -> Condition:
    """A condition on the view `papers`, named `p`. A field of outputs selects papers that have such a one."""
    condition = Condition()
    for name, values in _values_by_field(store, scope).items():
        matches = _is_one_of(condition, values)
        some_output = "EXISTS (SELECT 1 FROM outputs o WHERE o.paper = p.key AND {})"
        if name in ("id", "paper"):
            test = f"p.id {matches}"
        elif name in _OUTPUT_COLUMNS:
            test = some_output.format(f"o.{name} {matches}")
        else:
            own = _paper_has(condition, name, matches, "p.key")
            test = f"({own} OR {some_output.format(_output_has(condition, name, matches))})"
        condition.sql += f" AND {test}"
    return condition


def field_names(store: Store) -> list[str]:
    """Every name that `--where` and `--by` can use."""
    sql = (
        "SELECT position, (SELECT group_concat(key, char(0)) FROM json_each(extra)) AS names FROM outputs"
        " WHERE position > :after ORDER BY position"
    )
    kept: set[str] = set()
    for row in store.pages(sql, size=10_000):
        if row["names"]:
            kept.update(row["names"].split("\0"))
    kept.discard("")
    return [*_OUTPUT_COLUMNS, "paper", *sorted(kept | set(_paper_fields(store)))]


def _paper_fields(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT name FROM field_rows WHERE batch NOT IN hidden")


def _values_by_field(store: Store, scope: Scope) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, value in scope.where:
        grouped.setdefault(_resolve_field(store, name), []).append(value)
    return grouped


def _resolve_field(store: Store, name: str) -> str:
    """A field's name as the study spells it. Refuses a field that the study does not have."""
    if name in (*_OUTPUT_COLUMNS, "paper") or store.row(
        "SELECT 1 FROM field_rows WHERE name = :name"
        " UNION ALL SELECT 1 FROM outputs, json_each(extra) WHERE json_each.key = :name LIMIT 1",
        {"name": name},
    ):
        return name
    names = field_names(store)
    for known in names:
        if known.casefold() == name.casefold():
            return known
    raise SciReadError(f"--where {name}: the study has no such field. It has {', '.join(names)}.")


def _is_one_of(condition: Condition, values: list[str]) -> str:
    """The SQL that, after an expression, tests it for any of `values`, whatever its case."""
    return f"COLLATE NOCASE IN ({', '.join(map(condition.bind, values))})"


def _as_text(item: str) -> str:
    """The SQL for an item of `json_each` as the text that a user would type."""
    return f"iif({item}.type IN ('true', 'false'), {item}.type, CAST({item}.value AS TEXT))"


def _output_has(condition: Condition, name: str, matches: str) -> str:
    """The SQL condition that a kept column of the output `o`, or an item of it, `matches`."""
    in_list = f"EXISTS (SELECT 1 FROM json_each(k.value) i WHERE {_as_text('i')} {matches})"
    return (
        f"EXISTS (SELECT 1 FROM json_each(o.extra) k WHERE k.key = {condition.bind(name)}"
        f" AND ({_as_text('k')} {matches} OR k.type = 'array' AND {in_list}))"
    )


def _paper_has(condition: Condition, name: str, matches: str, key: str) -> str:
    """The SQL condition that a field of a paper, or an item of it, `matches`. `key` is SQL for its key."""
    # json_each gives a single value as it is, and a list item by item.
    return (
        f"EXISTS (SELECT 1 FROM fields f, json_each(f.value) i WHERE f.paper = {key}"
        f" AND f.name = {condition.bind(name)} AND {_as_text('i')} {matches})"
    )
