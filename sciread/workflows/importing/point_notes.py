"""What a change of papers or outputs means for a study's key points, in lines for the user."""

from collections.abc import Collection, Iterable, Iterator

from sciread.platform import shell
from sciread.records.units import UnitKind
from sciread.store import imports, papers, points, protocols
from sciread.store.connection import Store
from sciread.text.points import POINT_FIELDS
from sciread.workflows.importing.remarks import Remarks


def points_that_stay(store: Store, changed: Iterable[tuple[str, Collection[str]]]) -> Iterator[str]:
    """A line on fixed points that their fields no longer give. `changed` has papers' keys, with changed fields."""
    remarks, touched = Remarks(), {key for key, names in changed if not set(names).isdisjoint(POINT_FIELDS)}
    fixed = points.fixed(store) if touched else {}
    outdated = (
        owner.paper
        for owner, texts in fixed.items()
        if owner.paper in touched and points.from_fields(store, [owner]).get(owner, texts) != texts
    )
    for key in dict.fromkeys(outdated):
        remarks.add(
            "paper",
            "The key points stay as they were, since labels name them by number",
            papers.get(store, key, only=()).id,
            f"To see them: {shell.command('export', 'points', store.path)}",
        )
    return remarks.lines()


def outputs_without_points(store: Store) -> Iterator[str]:
    """A line on the outputs that a protocol's questions on key points cannot be asked of, if there are any."""
    remarks, protocol = Remarks(), protocols.current(store)
    if protocol and protocol.questions_on(UnitKind.POINT):
        advice = (
            "Give their papers points, contributions or a reference: "
            f"{shell.command('import', 'papers', store.path)} FILE"
        )
        for output_id in imports.ids_without_points(store):
            remarks.add("output", "No key points to ask about", output_id, advice)
    return remarks.lines()
