"""A paper's outputs side by side, for people who may see which system wrote which."""

from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.records.outputs import Output
from sciread.records.scope import EVERYTHING, Scope
from sciread.reports.human_value import unit_verdicts
from sciread.store import labels, outputs, team
from sciread.workflows.annotating import items
from sciread.workflows.annotating.items import Item, Viewer
from sciread.workflows.annotating.start import has_blind_work
from sciread.workflows.study import connect, protocol_of


class ComparedOutput(NamedTuple):
    item: Item
    verdicts: dict[int, str]
    """What people made of each claim that they have judged."""


class Comparison:
    """Pages of outputs that share a paper and a task."""

    def __init__(self, study: Path, annotator: str, scope: Scope = EVERYTHING) -> None:
        if has_blind_work(study, annotator):
            raise SciReadError(
                f"{annotator} still has blind work in {study}, and this view names the systems."
            )
        self.study = study
        pages: dict[tuple[str, str], list[str]] = {}
        with connect(study) as store:
            self._view = Viewer(team.spelled(store, annotator), others=True)
            self.protocol = protocol_of(store)
            for heading in outputs.headings(store, scope):
                pages.setdefault((heading.paper, heading.task), []).append(heading.key)
        if not pages:
            raise SciReadError("No output matches these filters.")
        self._pages = list(pages.values())

    def __len__(self) -> int:
        return len(self._pages)

    def page_of(self, output: Output) -> int:
        return next((number for number, keys in enumerate(self._pages) if output.key in keys), 0)

    def columns(self, page: int) -> list[ComparedOutput]:
        with connect(self.study) as store:
            found = [item for key in self._pages[page] if (item := items.load(store, key, self._view))]
        support = self.protocol.support
        columns = []
        for item in sorted(found, key=lambda item: item.output.system):
            settled = unit_verdicts(item.labels, support) if support else {}
            columns.append(
                ComparedOutput(item, {unit.claim: verdict.value for unit, verdict in settled.items()})
            )
        return columns

    def note_seen(self, columns: list[ComparedOutput]) -> None:
        """Labels that this person gives later on these outputs are not blind ones."""
        unseen = [c.item.output.key for c in columns if not c.item.seen and (c.item.scores or c.item.flags)]
        if unseen:
            with connect(self.study) as store:
                labels.note_sightings(store, self._view.annotator, unseen)
