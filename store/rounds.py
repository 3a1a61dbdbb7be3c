"""The rounds of a study, and the places that they have reopened."""

from collections.abc import Iterable
from typing import get_args

from sciread.records.labels import EQUAL_TEXTS, FIRST_ROUND, REOPENED_KINDS, Redo
from sciread.records.rounds import Reopening, Round
from sciread.records.units import Place
from sciread.store import protocols
from sciread.store.connection import Store, to_json
from sciread.store.label_codec import PLACE_COLUMNS, place_in
from sciread.store.labels import equal_in

_ALL_SINCE = f"(SELECT coalesce(max(number), {FIRST_ROUND}) FROM rounds WHERE redo = 'all')"


def current(store: Store) -> int:
    """The round in force: the last that was begun here, or that has an answer."""
    return int(
        store.value(
            f"SELECT max(coalesce((SELECT max(number) FROM rounds), {FIRST_ROUND}),"
            " coalesce((SELECT round FROM round_labels WHERE round > 1 AND value IS NOT NULL"
            f" ORDER BY round DESC LIMIT 1), {FIRST_ROUND}))"
        )
    )


def begun(store: Store) -> list[Round]:
    """The rounds that were begun in this study, in order. One that only imported labels have is not among them."""
    rows = store.rows("SELECT number, time, redo, former FROM rounds ORDER BY number")
    return [Round(number, time, redo, protocols.decode(former)) for number, time, redo, former in rows]


def widest(choices: Iterable[Redo]) -> Redo:
    """Of some choices of what to ask again, the one that asks most."""
    return max(choices, key=get_args(Redo).index)


def time_of_first_label(store: Store, number: int) -> str | None:
    """When a person first answered in a round, by this file's order. None if nobody has."""
    by_index = "AND round > 1" * (number > FIRST_ROUND)  # Only later rounds have one.
    sql = f"SELECT time FROM history WHERE round = ? {by_index} AND kind != 'model' ORDER BY position LIMIT 1"
    time: str | None = store.value(sql, [number])
    return time


def worked_in(store: Store, annotator: str) -> set[int]:
    """The rounds in which someone has an entry of the kinds that can be reopened."""
    sql = f"SELECT DISTINCT round FROM history WHERE annotator = ? AND kind IN {REOPENED_KINDS!r} AND shown != ?"
    return set(store.column(sql, [annotator, EQUAL_TEXTS]))


def state(store: Store) -> tuple[object, ...]:
    """A value that changes when a round begins, or more is reopened."""
    return current(store), *store.rows("SELECT max(time), (SELECT count(*) FROM reopened) FROM rounds")[0]


def put(store: Store, begun: Round) -> None:
    """Begin a round, or say anew what it asks again."""
    store.insert("rounds", [begun._asdict() | {"former": protocols.encode(begun.former)}], "REPLACE")


def reopen(store: Store, number: int, places: Iterable[Place]) -> None:
    """Have a round ask some places again."""
    rows = (
        {**sides._asdict(), "question": question, "round": number}
        for unit, question in places
        for sides in {unit, unit.turned}
    )
    store.insert("reopened", rows, "IGNORE")


def close_again(store: Store, number: int) -> None:
    """Forget what a round has reopened as disputed."""
    store.execute("DELETE FROM reopened WHERE round = ?", [number])


def reopened(store: Store, keys: Iterable[str] | None = None) -> list[tuple[int, Place]]:
    """The places that were reopened as disputed, of some outputs or of all, each with its round, in their order."""
    of_outputs = "" if keys is None else "WHERE output IN (SELECT value FROM json_each(:keys))"
    rows = store.rows(
        f"SELECT * FROM reopened {of_outputs} ORDER BY round", {"keys": to_json(list(keys or ()))}
    )
    return [(row["round"], place_in(row)) for row in rows]


def reopening(store: Store, keys: Iterable[str] | None = None) -> Reopening:
    """What is asked again of some outputs, or of all."""
    if (number := current(store)) == FIRST_ROUND:
        return Reopening()
    disputed = {place: since for since, place in reopened(store, keys)}
    return Reopening(number, store.value(f"SELECT {_ALL_SINCE}"), disputed)


def is_outdated(store: Store, alias: str) -> str:
    """`Reopening.outdates` as an SQL condition on the labels under an alias."""
    if current(store) == FIRST_ROUND:
        return "0"
    return (
        f"({alias}.kind IN {REOPENED_KINDS!r} AND ({alias}.round < {_ALL_SINCE} OR EXISTS (SELECT 1 FROM reopened r"
        f" WHERE {equal_in(PLACE_COLUMNS, 'r', alias)} AND r.round > {alias}.round)))"
    )
