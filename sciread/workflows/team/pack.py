"""A small study with one person's work, and nothing that would unblind them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.platform.files import atomic_write
from sciread.progress import Progress, no_progress
from sciread.records.keys import new_key
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import batches, inventory, outputs, packing, schema, scores, settings, team
from sciread.store.connection import Store
from sciread.store.permissions import explain
from sciread.text.display import count
from sciread.workflows.study import connect, is_blind, protocol_of


@dataclass
class Packed:
    annotator: str
    papers: int = 0
    outputs: int = 0
    labels: int = 0
    blind: bool = False
    notes: list[str] = field(default_factory=list)


def pack(study: Path, annotator: str, target: Path, progress: Progress = no_progress) -> Packed:
    with connect(study) as store:
        protocol_of(store)
        annotator = team.spelled(store, annotator)
        if (owner := settings.get(store, "pack_for")) is not None:
            raise SciReadError(f"{study} is a pack for {owner}. Pack the study that it was made from.")
        assignees = team.assignees(store)
        if assignees and annotator not in assignees:
            raise SciReadError(
                f"Nothing is assigned to {annotator}. The study's annotators are {', '.join(assignees)}."
            )
        ticket = new_key()
        with (
            atomic_write(target, overwrite=False) as draft,
            schema.create(draft, key=settings.get(store, "key")) as made,
        ):
            settings.put(made, "pack_ticket", ticket)
            packed = _fill(store, made, annotator, progress)
        if not explain(study):
            team.decide(store, f"pack:{annotator}", ticket)
    if not assignees:
        packed.notes.append(
            "Nothing is assigned, so the pack has every output. "
            f"To share the work: sciread assign {shell.quote(study)} --annotators {annotator},..."
        )
    return packed


def _fill(store: Store, made: Store, annotator: str, progress: Progress) -> Packed:
    kinds, protocol = team.assigned_to(store, annotator), protocol_of(store)
    scope = Scope(annotator=annotator) if kinds else EVERYTHING
    packed, total = Packed(annotator, blind=is_blind(store)), outputs.count(store, scope)
    mentions = _Mentions(packing.system_names(store))
    titles = {measure.name: measure.title for measure in scores.measures(store).values()}
    metrics = [] if packed.blind else inventory.metrics(store)
    telling = [name for name in metrics if mentions.finds(f"{name} {titles.get(name, '')}")]
    remaining = outputs.by_paper(store, scope, packing.PAPER_FIELDS)
    # No one else has the draft open, so one long transaction holds no one up.
    with batches.begin(made, "labels", "packed") as batch, batch.finish():
        packing.put_protocol(made, protocol, packed.blind)
        settings.put(made, "pack_for", annotator)
        settings.put(made, "blind", packed.blind)
        if notice := settings.get(store, "notice"):
            settings.put(made, "notice", notice)
        while page := list(islice(remaining, 50)):
            texts = [output for _, own in page for output in own]
            work = {key: kinds.get(key, "independent") for key in sorted(output.key for output in texts)}
            packing.put_texts(made, page)
            packed.labels += packing.put_work(store, made, annotator, work, batch.id)
            if not packed.blind:
                packing.put_scores(store, made, list(work), leaving_out=telling)
            for output in texts:
                mentions.look("output", output.text, only=output.system)
            packed.papers += len(page)
            packed.outputs += len(texts)
            progress(packed.outputs, total)
        packing.put_measures(store, made)
    mentions.look("guideline", protocol.guidelines)
    for question in protocol.questions:
        mentions.look("question", " ".join([question.name, question.prompt, *question.anchors.values()]))
    for answer in team.known_answers(made):
        mentions.look("explanation", answer.explanation)
    packed.notes += mentions.notes()
    if telling:
        packed.notes.append(f"Scores whose names hold a system's were left out: {', '.join(telling)}.")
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

    def finds(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self.patterns.values())

    def look(self, place: str, text: str, only: str | None = None) -> None:
        for name in self.patterns if only is None else self.patterns.keys() & {only}:
            self.found[name, place] += bool(self.patterns[name].search(text))

    def notes(self) -> list[str]:
        return [
            f'The system name "{name}" stands in the text of {count(times, place)}, which the pack carries unchanged.'
            for (name, place), times in sorted(self.found.items())
            if times
        ]
