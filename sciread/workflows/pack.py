"""A small study with one person's work, and nothing that would unblind them."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sciread.records import EVERYTHING, Progress, SciReadError, Scope, new_key, no_progress
from sciread.store import batches, outputs, packing, schema, scores, settings, team
from sciread.store.connection import Store
from sciread.store.permissions import explain
from sciread.text.display import count
from sciread.workflows.study import connect, is_blind, protocol_of


@dataclass
class Packed:
    papers: int = 0
    outputs: int = 0
    labels: int = 0
    blind: bool = False
    notes: list[str] = field(default_factory=list)


def pack(study: Path, annotator: str, target: Path, progress: Progress = no_progress) -> Packed:
    if os.path.lexists(target):
        raise SciReadError(f"{target} already exists, and may hold labels. Give -o another name.")
    if not target.absolute().parent.is_dir():
        raise SciReadError(f"Cannot make {target}: there is no folder {target.parent}.")
    with connect(study) as store:
        protocol_of(store)
        if (owner := settings.get(store, "pack_for")) not in (None, annotator):
            raise SciReadError(f"{study} is a pack for {owner}. Pack the study that it was made from.")
        assignees = team.assignees(store)
        if assignees and annotator not in assignees:
            raise SciReadError(
                f"Nothing is assigned to {annotator}. The study's annotators are {', '.join(assignees)}."
            )
        draft = target.with_name(f".{target.name}.{new_key()}")
        try:
            with schema.create(draft, key=settings.get(store, "key")) as made:
                packed = _fill(store, made, annotator, progress)
            draft.rename(target)
        finally:
            draft.unlink(missing_ok=True)
        if not assignees:
            packed.notes.append(
                f"Nothing is assigned, so the pack has every output. To share the work: sciread assign {study}"
            )
        elif not explain(study):
            team.decide(store, f"pack:{annotator}", True)
    return packed


def _fill(store: Store, made: Store, annotator: str, progress: Progress) -> Packed:
    kinds = team.assigned_to(store, annotator)
    scope = Scope(annotator=annotator) if kinds else EVERYTHING
    packed, total, protocol = Packed(blind=is_blind(store)), outputs.count(store, scope), protocol_of(store)
    mentions = _Mentions(packing.system_names(store))
    remaining = outputs.by_paper(store, scope, packing.PAPER_FIELDS)
    # No one else has the draft open, so one long transaction holds no one up.
    with batches.begin(made, "labels", "packed") as batch, batch.finish():
        packing.put_protocol(made, protocol, packed.blind)
        settings.put(made, "pack_for", annotator)
        settings.put(made, "blind", packed.blind)
        if notice := settings.get(store, "notice"):
            settings.put(made, "notice", notice)
        while page := list(islice(remaining, 50)):
            keys = sorted(output.key for _, own in page for output in own)
            packing.put_texts(made, page)
            packed.labels += packing.put_work(store, made, annotator, keys, kinds, batch.id)
            if not packed.blind:
                packing.put_scores(store, made, keys)
            for _, own in page:
                for output in own:
                    mentions.look("output", output.text, only=output.system)
            packed.papers += len(page)
            packed.outputs += len(keys)
            progress(packed.outputs, total)
        packing.put_measures(store, made)
    mentions.look("guideline", protocol.guidelines)
    for answer in team.known_answers(made):
        mentions.look("explanation", answer.explanation)
    for name, _ in scores.measures(made):
        mentions.look("metric name", name)
    packed.notes += mentions.notes()
    return packed


class _Mentions:
    """Finds system names in texts that a pack must carry as they are."""

    def __init__(self, systems: list[str]) -> None:
        # Shorter names, such as "A" or "v2", are ordinary words.
        self.patterns = {
            name: re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.IGNORECASE)
            for name in systems
            if len(name) > 2
        }
        self.found: Counter[tuple[str, str]] = Counter()

    def look(self, place: str, text: str, only: str | None = None) -> None:
        for name in self.patterns if only is None else self.patterns.keys() & {only}:
            self.found[name, place] += bool(self.patterns[name].search(text))

    def notes(self) -> list[str]:
        return [
            f'The system name "{name}" stands in the text of {count(times, place)}, which the pack carries unchanged.'
            for (name, place), times in sorted(self.found.items())
            if times
        ]
