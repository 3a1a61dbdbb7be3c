"""What a release adds to its outputs' rows, so that a study made from its rows reports the same.

That is each output's flags, and in the first row the study's notice and its earlier protocols.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_mapping
from sciread.readers.mapping.outputs import OutputRow
from sciread.records.flags import Flag
from sciread.records.protocol import Protocol
from sciread.store import flags, imports, outputs, settings
from sciread.store.ledger import LedgerTopic
from sciread.workflows.importing.run import ImportRun

if TYPE_CHECKING:
    from pydantic import TypeAdapter

RELEASE_FIELD = "sciread_release"


@dataclass
class Carried:
    """What the column holds. Its fields' names are part of a release, and those that are empty are left out."""

    flags: list[Flag] = field(default_factory=list)
    """Their `output` is the row's id."""
    protocols: list[Protocol] = field(default_factory=list)
    """The wordings before the one in force, in which labels' hashes find their texts."""
    notice: str = ""

    def as_cell(self) -> dict[str, Any]:
        cell: dict[str, Any] = _adapter().dump_python(self, mode="json", exclude_defaults=True)
        return cell


_CARRIED = LedgerTopic[Carried]("carried by a release", may_be_long=True)
"""By the output's id."""


@cache
def _adapter() -> "TypeAdapter[Carried]":
    from pydantic import TypeAdapter  # Few files are releases.

    return TypeAdapter(Carried)


class CarriedImporter:
    """Gives new outputs their flags, and a study that had no outputs the notice and the earlier protocols."""

    def __init__(self, run: ImportRun) -> None:
        self._run, self._is_new_study = run, not imports.has_outputs(run.store)

    def take(self, row: OutputRow) -> OutputRow:
        """Note what a row carries, and return the row without it among the kept columns."""
        if RELEASE_FIELD not in row.output.extra:
            return row
        kept = dict(row.output.extra)
        try:
            carried = _adapter().validate_python(as_mapping(kept.pop(RELEASE_FIELD)))
        except (RowError, ValueError):
            raise RowError(
                f"its {RELEASE_FIELD} is not as `release` wrote it. Restore the cell, or empty it."
            ) from None
        if outputs.find(self._run.store, row.output.id) is None:
            self._run.ledger.put(_CARRIED, row.output.id, carried)
        return row._replace(output=replace(row.output, extra=kept))

    def write(self) -> None:
        """Write it all. Call it in the import's last commit, once the study has its protocol."""
        store = self._run.store
        for alias, carried in self._run.ledger.items(_CARRIED):
            if output := outputs.find(store, alias, self._run.batch.id):
                own = (flag for flag in carried.flags if 1 <= flag.claim <= len(output.claims))
                flags.put(store, (replace(flag, output=output.key) for flag in own))
            if self._is_new_study:
                imports.add_earlier_protocols(store, carried.protocols)
                if carried.notice:
                    settings.put(store, "notice", carried.notice)
