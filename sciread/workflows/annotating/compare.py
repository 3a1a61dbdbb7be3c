"""A paper's outputs side by side, for people who may see which system wrote which."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.scope import EVERYTHING, Scope
from sciread.records.units import Place, Unit
from sciread.reports.document import SideBySide
from sciread.reports.human_value import PRECEDENCE, unit_verdicts
from sciread.store import labels, outputs, packing, team
from sciread.store.connection import Store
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
    """The places whose verdicts or `labels` tell of someone else's answer."""
    labels: Sequence[Label] = ()
    """People's labels, with their votes against the other system, where those are shown one by one."""


def _refuse_if_blind(study: Path, annotator: str) -> None:
    if has_blind_work(study, annotator):
        raise SciReadError(f"{annotator} still has blind work in {study}, and this view names the systems.")


def system_names(study: Path, annotator: str) -> list[str]:
    """The systems among which someone may choose a baseline."""
    _refuse_if_blind(study, annotator)
    with connect(study) as store:
        return packing.system_names(store)


class Comparison:
    """Pages of outputs that share a paper and a task: all of a scope, or those that a report has `listed`.

    Listed pages show people's labels one by one: those that stand, or those of the report's `round`.
    """

    def __init__(
        self,
        study: Path,
        annotator: str,
        scope: Scope = EVERYTHING,
        listed: Sequence[SideBySide] = (),
        round: int | None = None,
    ) -> None:
        _refuse_if_blind(study, annotator)
        self.study, self.listed, self._round = study, listed, round
        pages: dict[tuple[str, str], list[str]] = {}
        with connect(study) as store:
            self._viewer = Viewer(team.canonical_name(store, annotator), sees_others=True)
            self.protocol = protocol_of(store)
            for heading in () if listed else outputs.headers(store, scope):
                pages.setdefault((heading.paper, heading.task), []).append(heading.key)
        if not (pages or listed):
            raise SciReadError("No output matches these filters.")
        self._pages = list(pages.values())

    def __len__(self) -> int:
        return len(self.listed or self._pages)

    def page_of(self, output: Output) -> int:
        """The number of the page that has an output, or 0 if none has."""
        return next((number for number, keys in enumerate(self._pages) if output.key in keys), 0)

    def columns(self, page: int) -> list[ComparedOutput]:
        """Read a page's outputs, in the order of their systems' names unless they are listed."""
        if self.listed:
            return self._labelled_columns(self.listed[page])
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

    def _labelled_columns(self, page: SideBySide) -> list[ComparedOutput]:
        with connect(self.study) as store:
            loaded = list(filter(None, (items.load(store, Unit(key), self._viewer) for key in page.outputs)))
            said = self._peoples_labels(store, page.outputs)
        systems = {item.output.key: item.output.system for item in loaded}
        said = [
            label
            for label in said
            if not label.other
            or systems.get(label.output) != systems.get(label.other, systems.get(label.output))
        ]
        columns, support = [], self.protocol.support
        for item in loaded:
            own = [label for label in said if item.output.key in label.unit.outputs]
            by_claim = (
                {unit.claim: each.value for unit, each in unit_verdicts(own, support).items()}
                if support
                else {}
            )
            others = {label.place for label in own if label.annotator != self._viewer.annotator}
            columns.append(ComparedOutput(item, by_claim, others, own))
        return columns

    def _peoples_labels(self, store: Store, keys: Sequence[str]) -> list[Label]:
        """The answers and comments on some outputs, of the people whose labels count."""
        if self._round is None:
            found = labels.of_outputs(store, keys)
        else:
            found = [
                each for each in labels.of_outputs_in_every_round(store, keys) if each.round == self._round
            ]
        set_aside = labels.annotators_set_aside(store)
        return [
            label
            for label in found
            if label.kind in PRECEDENCE
            and label.annotator not in set_aside
            and (label.value or any(label.remarks))
            and self.protocol.question(label.question)
        ]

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
