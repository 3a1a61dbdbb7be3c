"""A paper's outputs side by side, for people who may see which system wrote which."""

from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.records.outputs import Output
from sciread.records.scope import EVERYTHING, Scope
from sciread.records.units import Place, Unit
from sciread.reports.human_value import PRECEDENCE, unit_verdicts
from sciread.store import labels, outputs, team
from sciread.workflows.annotating import items
from sciread.workflows.annotating.items import Item, Viewer
from sciread.workflows.annotating.sightings import recorder_for
from sciread.workflows.annotating.start import has_blind_work
from sciread.workflows.study import connect, protocol_of


class ComparedOutput(NamedTuple):
    """One column of a comparison."""

    item: Item
    verdicts: dict[int, str]
    """What people made of each claim that they have judged."""
    judged_by_others: set[Place]
    """The places whose verdicts tell of someone else's answer."""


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
            self._viewer = Viewer(team.canonical_name(store, annotator), sees_others=True)
            self.protocol = protocol_of(store)
            for heading in outputs.headers(store, scope):
                pages.setdefault((heading.paper, heading.task), []).append(heading.key)
        if not pages:
            raise SciReadError("No output matches these filters.")
        self._pages = list(pages.values())

    def __len__(self) -> int:
        return len(self._pages)

    def page_of(self, output: Output) -> int:
        """The number of the page that has an output, or 0 if none has."""
        return next((number for number, keys in enumerate(self._pages) if output.key in keys), 0)

    def columns(self, page: int) -> list[ComparedOutput]:
        """Read a page's outputs, in the order of their systems' names."""
        with connect(self.study) as store:
            loaded = [items.load(store, Unit(key), self._viewer) for key in self._pages[page]]
        support = self.protocol.support
        columns = []
        for item in sorted(filter(None, loaded), key=lambda item: item.output.system):
            by_unit = unit_verdicts(item.labels, support) if support else {}
            by_claim = {unit.claim: verdict.value for unit, verdict in by_unit.items()}
            others = {
                label.place
                for label in item.labels_of_others(self._viewer.annotator)
                if support and label.question == support.name and label.value and label.kind in PRECEDENCE
            }
            columns.append(ComparedOutput(item, by_claim, others))
        return columns

    def note_others_seen(self, columns: list[ComparedOutput]) -> None:
        """Record that this person saw these outputs' verdicts. It returns at once."""
        recorder = recorder_for(self.study, self._viewer.annotator)
        recorder.note(place for column in columns for place in column.judged_by_others)

    def note_scores_seen(self, columns: list[ComparedOutput]) -> None:
        """Record that this person saw these outputs' scores, so that their later labels are not blind ones."""
        unseen = [column.item.output.key for column in columns if column.item.has_unseen_scores]
        if unseen:
            with connect(self.study) as store:
                labels.record_scores_seen(store, self._viewer.annotator, unseen)
