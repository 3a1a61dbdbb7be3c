"""What rows and tables of single units have beside their text: their names, people's answers, and the source."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sciread.records.flags import Flag, Passage
from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow
from sciread.reports.quoting import excerpt
from sciread.reports.study.basis.data import StudyData
from sciread.reports.study.basis.review_data import ReviewData
from sciread.text.display import count

MAX_NAMED_VOTES = 5
PASSAGE_CHARS = 400


class RowWithUnit(NamedTuple):
    """A row of the report that has a `question` and the `unit_fields`, and its unit."""

    result: ReportRow
    unit: Unit

    @property
    def cell(self) -> Cell:
        """The unit's name, which opens it."""
        name = self.unit.name(self.result["output"], self.result.get("other", ""))
        return Cell(name, units=[self.unit], question=self.result["question"])


def unit_fields(data: StudyData, unit: Unit, output: int, other: int) -> ReportRow:
    """The fields of a row that name a unit, given the indices of its output and of a pair's other."""
    outputs = data.outputs
    fields = {
        "output": outputs.id[output],
        "claim": unit.claim or None,
        "system": data.systems[outputs.system[output]],
    }
    if unit.point:
        return fields | {"point": unit.point, "point_text": data.points_of(output).text(unit.point)}
    if unit.other:
        return fields | {"other": outputs.id[other], "other_system": data.systems[outputs.system[other]]}
    return fields


def votes_text(annotators: Sequence[str], labels: Sequence[str]) -> str:
    """Who gave which answer, or for a crowd how many gave each."""
    if len(labels) <= MAX_NAMED_VOTES:
        return ", ".join(f"{name}: {label}" for name, label in zip(annotators, labels, strict=True))
    return ", ".join(f"{label} ×{times}" for label, times in Counter(labels).most_common())


def closest_passages(
    review: ReviewData, claims: Sequence[Unit], flags: Mapping[Unit, Flag], max_searched: int
) -> dict[Unit, Passage | None]:
    """Each claim's passage as its flag has it. Where none has, it is searched for the first `max_searched`."""
    stored = {unit: flags[unit].evidence[0] for unit in claims if unit in flags and flags[unit].evidence}
    return {**stored, **review.evidence([unit for unit in claims[:max_searched] if unit not in stored])}


def passage_cells(review: ReviewData, passages: Mapping[Unit, Passage | None]) -> dict[Unit, Cell]:
    """A cell for each claim's passage, or one that says that it has none."""
    found = {unit: passage for unit, passage in passages.items() if passage}
    shown = dict(zip(found, review.read_passages(list(found.items())), strict=True))
    return {
        unit: excerpt(shown[unit], PASSAGE_CHARS) if unit in shown else Cell("No passage matches.")
        for unit in passages
    }


def source_cells(review: ReviewData, units: Sequence[Unit]) -> dict[Unit, Cell]:
    """For a claim, its closest passage. For an output or a pair, what its source is, with all of it folded away."""
    claims, wholes = [unit for unit in units if unit.claim], [unit for unit in units if not unit.number]
    flags = review.flags(list(dict.fromkeys(unit.output for unit in claims)))
    cells = passage_cells(review, closest_passages(review, claims, flags, len(claims)))
    sources = review.sources([unit.output for unit in wholes])
    for unit in wholes:
        if source := sources.get(unit.output):
            size = f", {count(len(source.text.split()), 'word')}" if source.text else ""
            cells[unit] = Cell(f"Paper {source.paper}: {source.kind}{size}", folded=source.text)
    return cells
