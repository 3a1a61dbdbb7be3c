"""Making a pack: a small study with one person's work, and nothing that would unblind them."""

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
from sciread.store.permissions import why_unwritable
from sciread.store.team import DecisionTopic
from sciread.text.display import count
from sciread.text.mentions import SystemNames
from sciread.workflows.study import connect, is_blind, protocol_of


@dataclass
class PackOutcome:
    """What went into a pack, for the command to print."""

    annotator: str
    papers: int = 0
    outputs: int = 0
    labels: int = 0
    blind: bool = False
    notes: list[str] = field(default_factory=list)


def pack(study: Path, annotator: str, target: Path, progress: Progress = no_progress) -> PackOutcome:
    """Write one person's pack to `target`. If the study can be written, it records that the pack is out."""
    with connect(study) as store:
        protocol_of(store)
        annotator = team.canonical_name(store, annotator)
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
            schema.create(draft, key=settings.get(store, "key")) as new_pack,
        ):
            settings.put(new_pack, "pack_ticket", ticket)
            outcome = _fill(store, new_pack, annotator, progress)
        if not why_unwritable(study):
            team.decide(store, DecisionTopic.PACK.about(annotator), ticket)
    if not assignees:
        outcome.notes.append(
            "Nothing is assigned, so the pack has every output. "
            f"To share the work: sciread assign {shell.quote(study)} --annotators {annotator},..."
        )
    return outcome


def _fill(store: Store, new_pack: Store, annotator: str, progress: Progress) -> PackOutcome:
    """Copy one person's work into an empty pack."""
    kinds, protocol = team.assigned_to(store, annotator), protocol_of(store)
    scope = Scope(annotator=annotator) if kinds else EVERYTHING
    outcome, total = PackOutcome(annotator, blind=is_blind(store)), outputs.count(store, scope)
    mentions = _SystemMentions(packing.system_names(store))
    titles = {measure.name: measure.title for measure in scores.measures(store).values()}
    metrics = [] if outcome.blind else inventory.metrics(store)
    revealing_metrics = [name for name in metrics if mentions.occur_in(f"{name} {titles.get(name, '')}")]
    remaining = outputs.by_paper(store, scope, packing.PAPER_FIELDS)
    # No one else has the draft open, so one long transaction holds no one up.
    with batches.begin(new_pack, "labels", "packed") as batch, batch.finish():
        packing.put_protocol(new_pack, protocol, outcome.blind)
        settings.put(new_pack, "pack_for", annotator)
        settings.put(new_pack, "blind", outcome.blind)
        if notice := settings.get(store, "notice"):
            settings.put(new_pack, "notice", notice)
        while page := list(islice(remaining, 50)):
            page_outputs = [output for _, paper_outputs in page for output in paper_outputs]
            keys = sorted(output.key for output in page_outputs)
            work = {key: kinds.get(key, "independent") for key in keys}
            packing.put_texts(new_pack, page)
            outcome.labels += packing.put_work(store, new_pack, annotator, work, batch.id)
            if not outcome.blind:
                packing.put_scores(store, new_pack, keys, leaving_out=revealing_metrics)
            for output in page_outputs:
                mentions.scan("output", output.text, only=output.system)
            outcome.papers += len(page)
            outcome.outputs += len(page_outputs)
            progress(outcome.outputs, total)
        packing.put_measures(store, new_pack)
    mentions.scan("guideline", protocol.guidelines)
    mentions.scan("contact", protocol.contact)
    for question in protocol.questions:
        mentions.scan("question", " ".join([question.name, question.prompt, *question.anchors.values()]))
    for answer in team.known_answers(new_pack):
        mentions.scan("explanation", answer.explanation)
    outcome.notes += mentions.notes()
    if revealing_metrics:
        outcome.notes.append(
            f"Scores whose names hold a system's were left out: {', '.join(revealing_metrics)}."
        )
    return outcome


class _SystemMentions(SystemNames):
    """Counts system names in texts that a pack must carry as they are."""

    def __init__(self, systems: list[str]) -> None:
        super().__init__(systems)
        self.counts: Counter[tuple[str, str]] = Counter()

    def scan(self, noun: str, text: str, only: str | None = None) -> None:
        """Count the systems that a text names, or `only` one. `noun` is what the notes call such a text."""
        names = self.patterns.keys() if only is None else self.patterns.keys() & {only}
        for name in names:
            self.counts[name, noun] += bool(self.patterns[name].search(text))

    def notes(self) -> list[str]:
        return [
            f'The system name "{name}" stands in the text of {count(times, noun)}, which the pack carries unchanged.'
            for (name, noun), times in sorted(self.counts.items())
            if times
        ]
