"""Who has been shown another's answer, and which entries of the log came after that."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from sciread.records.labels import FIRST_ROUND, Label
from sciread.records.units import Place
from sciread.store.connection import SqlRow, Store, to_json
from sciread.store.label_codec import PLACE_COLUMNS, place_in

_ON_OUTPUTS = "output IN (SELECT value FROM json_each(:keys))"
_PLACE = ", ".join(PLACE_COLUMNS)
_AT_PLACE = " AND ".join(f"{name} = :{name}" for name in PLACE_COLUMNS)
_AT_TURNED_PLACE = "output = :other AND other = :output AND question = :question"


def record(store: Store, annotator: str, times: Mapping[Place, str]) -> None:
    """Record someone's first look at some places. One where nobody else has an entry is left out."""
    sql = (
        f"INSERT INTO answer_sightings (annotator, time, {_PLACE}, revision)"
        f" SELECT :annotator, :time, :{', :'.join(PLACE_COLUMNS)},"
        f" (SELECT coalesce(max(revision), 0) FROM history WHERE {_AT_PLACE} AND annotator = :annotator"
        "  AND kind = 'independent')"
        f" WHERE (EXISTS (SELECT 1 FROM history WHERE {_AT_PLACE} AND annotator != :annotator)"
        f"  OR EXISTS (SELECT 1 FROM history WHERE {_AT_TURNED_PLACE} AND annotator != :annotator))"
        f" AND NOT EXISTS (SELECT 1 FROM answer_sightings WHERE {_AT_PLACE} AND annotator = :annotator)"
    )
    with store.write():
        for (unit, question), time in times.items():
            for sides in {unit, unit.turned}:  # Their own answer to a pair may be on either.
                store.execute(
                    sql, {"annotator": annotator, **sides._asdict(), "question": question, "time": time}
                )


def places_seen(store: Store, annotator: str, output: str) -> set[Place]:
    """The places of an output at which someone has been shown another's answer."""
    theirs = "output = :output AND annotator = :annotator"
    rows = store.rows(
        f"SELECT {_PLACE} FROM answer_sightings WHERE {theirs}"
        f" UNION ALL SELECT {_PLACE} FROM history WHERE {theirs} AND others_seen = 'yes'",
        {"output": output, "annotator": annotator},
    )
    return set(map(place_in, rows))


def rows_of(store: Store, keys: Iterable[str] | None = None) -> list[SqlRow]:
    """The sightings on some outputs, or all."""
    if keys is None:
        return store.rows("SELECT * FROM answer_sightings")
    return store.rows(f"SELECT * FROM answer_sightings WHERE {_ON_OUTPUTS}", {"keys": to_json(list(keys))})


def marking(store: Store, keys: Iterable[str] | None = None) -> Callable[[Label], Label] | None:
    """A function that sets `others_seen` on an entry whose screen could not know of a look. None if none needs it.

    That is one given in another window, or in a pack that was out. Only the clocks can place those, so an entry
    that the study already had at the look is never marked, nor one from a sheet, whose time is that of its import.
    """
    looks: dict[tuple[str, Place], list[tuple[int, str]]] = {}
    for row in rows_of(store, keys):
        looks.setdefault((row["annotator"], place_in(row)), []).append((row["revision"], row["time"]))

    def mark(label: Label) -> Label:
        own = looks.get((label.annotator, label.place))
        if own and label.kind == "independent" and label.was_asked_in_sciread:
            # Each round counts its revisions anew, so a look's tells nothing of a later round's entries.
            later_round = label.round > FIRST_ROUND
            is_later = any(
                (later_round or label.revision > revision) and label.time > time for revision, time in own
            )
            return replace(label, others_seen="yes") if is_later else label
        return label

    return mark if looks else None
