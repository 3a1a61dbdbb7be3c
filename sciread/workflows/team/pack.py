"""Making a pack: a small study with one person's work, and nothing that would unblind them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.platform.files import atomic_write
from sciread.progress import Progress, no_progress
from sciread.records.keys import new_key
from sciread.records.labels import ERROR_KINDS, LabelKind
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol
from sciread.records.scope import EVERYTHING, Scope
from sciread.records.units import UnitKind
from sciread.store import (
    batches,
    inventory,
    outputs,
    packing,
    pairs,
    points,
    rounds,
    schema,
    scores,
    settings,
    team,
)
from sciread.store.connection import Store
from sciread.store.pairs import PairWork
from sciread.store.permissions import why_unwritable
from sciread.store.team import DecisionTopic
from sciread.text.display import count
from sciread.text.mentions import SystemNames
from sciread.workflows.pair_work import PairDealer, all_pairs
from sciread.workflows.progress import work_noun
from sciread.workflows.protocol_changes import differences
from sciread.workflows.study import connect, is_blind, protocol_of
from sciread.workflows.team.pair_assigner import with_sides


@dataclass
class PackOutcome:
    """What went into a pack, for the command to print."""

    annotator: str
    papers: int = 0
    outputs: int = 0
    pairs: int = 0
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
        ticket, kinds = new_key(), team.assigned_to(store, annotator)
        own_pairs = _pairs_to_pack(store, annotator, kinds)
        with (
            atomic_write(target, overwrite=False) as draft,
            schema.create(draft, key=settings.get(store, "key")) as new_pack,
        ):
            settings.put(new_pack, "pack_ticket", ticket)
            outcome = _fill(store, new_pack, annotator, kinds, own_pairs, progress)
        if not why_unwritable(study):
            with store.write():
                team.decide(store, DecisionTopic.PACK.about(annotator), ticket)
                pairs.record_packed(store, annotator, {} if pairs.any_assigned(store) else own_pairs)
    if not assignees:
        outcome.notes.append(
            "Nothing is assigned, so the pack has every output. "
            f"To share the work: sciread assign {shell.quote(study)} --annotators {annotator},..."
        )
    return outcome


def _pairs_to_pack(store: Store, annotator: str, kinds: Mapping[str, LabelKind]) -> PairWork:
    """Someone's pairs with their sides, which a pack could not balance itself, having no systems' names."""
    noun = work_noun(protocol_of(store))
    if noun == "output":
        return {}
    if pairs.any_assigned(store):
        found = PairDealer(store, annotator).among(store, kinds)
    else:
        headers = outputs.headers(store, Scope(annotator=annotator) if kinds else EVERYTHING)
        own = pairs.contestants(
            store, (each.key for each in headers if kinds.get(each.key, "independent") == "independent")
        )
        found = with_sides(store, annotator, all_pairs(own.values()), own, pairs.packed(store, annotator))
    if noun == "pair" and not found:
        raise SciReadError(
            f"The protocol asks about pairs, and {annotator} has none to compare. See: "
            f"{shell.command('status', store.path)}"
        )
    return found


def _fill(
    store: Store,
    new_pack: Store,
    annotator: str,
    kinds: Mapping[str, LabelKind],
    own_pairs: PairWork,
    progress: Progress,
) -> PackOutcome:
    """Copy one person's work into an empty pack. Without `kinds`, that is every output."""
    protocol = protocol_of(store)
    scope = Scope(annotator=annotator) if kinds else EVERYTHING
    outcome = PackOutcome(annotator, pairs=len(own_pairs), blind=is_blind(store))
    total, mentions = outputs.count(store, scope), _SystemMentions(packing.system_names(store), own_pairs)
    titles = {measure.name: measure.title for measure in scores.measures(store).values()}
    metrics = [] if outcome.blind else inventory.metrics(store)
    revealing_metrics = [name for name in metrics if mentions.occur_in(f"{name} {titles.get(name, '')}")]
    remaining = outputs.by_paper(store, scope, packing.PAPER_FIELDS)
    # No one else has the draft open, so one long transaction holds no one up.
    with batches.begin(new_pack, "labels", "packed") as batch, batch.finish():
        packing.put_protocol(new_pack, protocol, outcome.blind)
        packing.put_rounds(store, new_pack)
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
            mentions.scan_outputs(page_outputs)
            if protocol.questions_on(UnitKind.POINT):
                found = points.of_tasks(
                    store, sorted(points.PaperTask(o.paper, o.task) for o in page_outputs)
                )
                points.fix(new_pack, found)
                for point in chain(*found.values()):
                    mentions.scan("key point", point)
            outcome.papers += len(page)
            outcome.outputs += len(page_outputs)
            progress(outcome.outputs, total)
        packing.put_measures(store, new_pack)
        pairs.add_assignments(new_pack, annotator, own_pairs)
        if not own_pairs and work_noun(protocol) != "output":
            pairs.assign_none(new_pack)
    mentions.scan_protocol(protocol)
    for each in rounds.begun(new_pack):
        for change in differences(each.former, protocol):
            if change.state == "No longer":
                mentions.scan("earlier guideline", change.words)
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

    def __init__(self, systems: list[str], own_pairs: PairWork) -> None:
        super().__init__(systems)
        self.counts: Counter[tuple[str, str]] = Counter()
        self._rivals: dict[str, list[str]] = defaultdict(list)
        """By key, the outputs that each is compared with."""
        for unit in own_pairs:
            self._rivals[unit.output].append(unit.other)
            self._rivals[unit.other].append(unit.output)

    def scan_outputs(self, of_papers: list[Output]) -> None:
        """Count the outputs that name their own system, or that of one beside which they are shown."""
        systems = {output.key: output.system for output in of_papers}
        for output in of_papers:
            shown = (output.key, *self._rivals.get(output.key, ()))
            self.scan("output", output.text, only=[systems[key] for key in shown if key in systems])

    def scan_protocol(self, protocol: Protocol) -> None:
        self.scan("guideline", protocol.guidelines)
        self.scan("contact", protocol.contact)
        for question in protocol.questions:
            self.scan("question", " ".join([question.name, question.prompt, *question.anchors.values()]))
            for option in (*question.options, *question.former):
                self.scan("option", option)
        for kind in set(protocol.error_kinds).difference(ERROR_KINDS):
            self.scan("error kind", kind)

    def scan(self, noun: str, text: str, only: Iterable[str] | None = None) -> None:
        """Count the systems that a text names, or `only` some. `noun` is what the notes call such a text."""
        names = self.patterns.keys() if only is None else self.patterns.keys() & only
        for name in names:
            self.counts[name, noun] += bool(self.patterns[name].search(text))

    def notes(self) -> list[str]:
        return [
            f'The system name "{name}" stands in the text of {count(times, noun)}, which the pack carries unchanged.'
            for (name, noun), times in sorted(self.counts.items())
            if times
        ]
