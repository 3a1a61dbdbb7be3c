"""Bringing packs and other copies of a study into it: all of them, or nothing."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.records.labels import Slot, latest
from sciread.records.protocol import Protocol, Question
from sciread.store import backup, batches, health, labels, merging, outputs, protocols, settings
from sciread.store.batches import Batch
from sciread.store.connection import Store
from sciread.store.permissions import explain
from sciread.text.display import count
from sciread.workflows.study import connect, drop_stale
from sciread.workflows.team.merge_decisions import keep_begun_work, take_back_pack, take_decisions
from sciread.workflows.team.merge_labels import LabelMerge, unite
from sciread.workflows.team.merge_texts import TextMerge, option_differences

_LISTED = 5


@dataclass
class MergedFile:
    """What came in from one file."""

    path: Path
    texts: TextMerge
    labels: LabelMerge
    scores: int = 0
    flags: int = 0
    samples: int = 0
    notes: list[str] = field(default_factory=list)


class Clash(NamedTuple):
    """Answers that one person gave differently in two copies."""

    slot: Slot
    output_id: str
    here: str | None
    path: Path
    there: str | None
    counts: str | None


@dataclass
class Merged:
    backup: Path
    arrivals: list[MergedFile]
    clashes: list[Clash]
    namesakes: list[list[str]]
    """Annotators whose names differ only in capitals, and who are likely one person."""


def merge(
    study: Path, files: Sequence[Path], anyway: bool = False, progress: Progress = no_progress
) -> Merged:
    """With `anyway`, differing texts are no refusal: the study's stay, and labels of changed outputs stay out."""
    with ExitStack() as stack:
        store = stack.enter_context(connect(study))
        others = [stack.enter_context(_open(store, path)) for path in files]
        if obstacle := explain(study):
            raise SciReadError(obstacle)
        # A dry run first, so that a refusal leaves the study as it was and makes no backup.
        _common_questions(store, others)
        for other in others:
            _take(store, other, None, anyway, progress)
        saved = backup.back_up(store, "before-merge")
        with batches.begin(store, "merge", ", ".join(path.name for path in files)) as batch:
            arrivals = [_take(store, other, batch, anyway, progress) for other in others]
            batch.summary = count(sum(arrival.labels.entries.total() for arrival in arrivals), "label")
            with batch.finish():
                _settle(store, arrivals)
        for number, arrival in enumerate(arrivals, 1):
            _take_computed(store, arrival, arrivals[number:])
        return Merged(saved, arrivals, _clashes(store, arrivals), _namesakes(store))


def _open(store: Store, path: Path) -> Store:
    if not path.exists():
        raise SciReadError(f"There is no file {path}. Nothing was merged.")
    if path.samefile(store.path):
        raise SciReadError(f"{path} is the study itself. Name the files that should go into it.")
    with ExitStack() as stack:
        other = stack.enter_context(connect(path))
        if settings.get(other, "key") != settings.get(store, "key"):
            steps = shell.in_turn(
                shell.command("export", "labels", path, "-o", "labels.jsonl"),
                shell.command("import", "labels", store.path, "labels.jsonl"),
            )
            raise SciReadError(
                f"{path} is from another study, not a pack or copy of {store.path}. Nothing was merged. If both "
                f"were made from the same outputs: {steps}"
            )
        owner = settings.get(store, "pack_for")
        if owner is not None and settings.get(other, "pack_for") != owner:
            raise SciReadError(
                f"{store.path} is a pack for {owner}, and {path} would unblind it. Merge a pack into its study: "
                f"sciread merge STUDY {shell.quote(store.path)}"
            )
        # A broken index would hide labels and raise no error.
        if health.structure_faults(other):
            raise SciReadError(
                f"{path} is damaged. Nothing was merged. Ask for it again, or see: sciread check {shell.quote(path)}"
            )
        stack.pop_all()
    return other


def _common_questions(store: Store, others: Sequence[Store]) -> Sequence[Question]:
    """The questions of all the copies, which must agree on the options of each."""
    known = protocols.current(store) or Protocol(())
    for other in others:
        theirs = protocols.current(other) or Protocol(())
        if differences := option_differences(known, theirs):
            steps = shell.in_turn(
                shell.command("protocol", store.path) + " > protocol.yaml",
                shell.command("protocol", other.path, "protocol.yaml"),
            )
            raise SciReadError(
                f"{other.path} has another protocol: {'; '.join(differences)}. Nothing was merged. If its answers "
                f"still hold: {steps}"
            )
        known = Protocol(known.questions + theirs.questions)
    return known.questions


def _take(store: Store, other: Store, batch: Batch | None, anyway: bool, progress: Progress) -> MergedFile:
    """Compare one file with the study and, given a `batch`, add its papers, outputs, labels and imported scores."""
    labelled = merging.labelled_outputs(other)
    texts = TextMerge(store, other, batch, settings.get(other, "pack_for") == settings.get(store, "pack_for"))
    texts.walk(set(labelled), progress)
    differences = texts.differences[:_LISTED]
    if more := len(texts.differences) - len(differences):
        differences.append(f"and {more:,} more")
    if differences and not anyway:
        raise SciReadError(
            "\n  ".join([f"{other.path} does not have the texts of {store.path}:", *differences])
            + "\nNothing was merged. With --anyway the study keeps its texts: labels of changed outputs stay "
            "out, and those of changed papers come in."
        )
    # A file rescued from damage can have labels whose outputs were lost.
    lost = [key for key in labelled if key not in texts.claims]
    texts.keys |= {key: key for key in merging.claim_counts(store, lost)}
    arrival = MergedFile(
        other.path, texts, unite(store, other, labelled, texts.keys, batch), notes=differences
    )
    if arrival.labels.left_out:
        arrival.notes.append(
            f"left out: {count(arrival.labels.left_out, 'label')} of texts that the study does not have"
        )
    if batch and texts.takes_new:
        arrival.scores, texts.kept["imported scores"] = merging.copy_scores(
            other, store, texts.keys, batch.id, batch.write
        )
    if kept := +texts.kept:
        which = ", ".join(
            f"{'kept columns' if name == 'extra' else name} ({times:,})" for name, times in kept.items()
        )
        arrival.notes.append(f"differing values, where the study keeps its own: {which}")
    return arrival


def _settle(store: Store, arrivals: Sequence[MergedFile]) -> None:
    """The small tables, in the merge's last commit."""
    questions = _common_questions(store, [arrival.texts.other for arrival in arrivals])
    for arrival in arrivals:
        texts = arrival.texts
        merging.copy_sightings(texts.other, store, texts.keys)
        if texts.takes_new:
            merging.copy_protocols(texts.other, store)
            merging.copy_measures(texts.other, store)
            arrival.samples = merging.copy_samples(texts.other, store, texts.keys)
            for paper, names in texts.gained.items():
                drop_stale(store, paper, names)
            arrival.notes += take_decisions(store, texts.other, texts.keys)
        else:
            take_back_pack(store, texts.other)
    # Only now, or one file's later deal would take away what was begun in another.
    for arrival in arrivals:
        keep_begun_work(store, arrival.texts.other, arrival.texts.keys)
    _keep_questions(store, arrivals, questions)


def _keep_questions(store: Store, arrivals: Sequence[MergedFile], questions: Sequence[Question]) -> None:
    """Put back, as optional, each question that has labels in some copy and is not in the protocol that won."""
    protocol = protocols.current(store) or Protocol(())
    missing = {question.name: question for question in questions if not protocol.question(question.name)}
    if not missing:
        return
    used = {*labels.values_used(store), *(name for arrival in arrivals for name in arrival.labels.questions)}
    if added := tuple(replace(missing[name], optional=True) for name in sorted(missing.keys() & used)):
        protocols.put(store, replace(protocol, questions=protocol.questions + added))
        names = ", ".join(question.name for question in added)
        arrivals[-1].notes.append(f"added to the protocol as optional, because it has labels: {names}")


def _take_computed(store: Store, arrival: MergedFile, later: Sequence[MergedFile]) -> None:
    """Scores, flags and cached replies that the study lacks. These can be made again, so they follow the commit."""
    texts = arrival.texts
    if not texts.takes_new:
        return
    changed = {
        output.key for one in later for paper in one.texts.gained for output in outputs.of_paper(store, paper)
    }
    keys = {
        theirs: ours
        for theirs, ours in texts.keys.items()
        if theirs not in texts.outdated and ours not in changed
    }
    arrival.scores += merging.copy_scores(texts.other, store, keys, 0, store.write)[0]
    arrival.flags = merging.copy_flags(texts.other, store, keys)
    merging.copy_cache(texts.other, store)


def _namesakes(store: Store) -> list[list[str]]:
    names = sorted(set(labels.annotators(store)) - labels.set_aside(store), key=lambda n: (n.casefold(), n))
    return [alike for _, group in groupby(names, str.casefold) if len(alike := list(group)) > 1]


def _clashes(store: Store, arrivals: Sequence[MergedFile]) -> list[Clash]:
    found = []
    for arrival in arrivals:
        for slot, (here, there) in arrival.labels.clashes.items():
            output = outputs.get(store, slot.unit.output)
            winner = latest(labels.of_slot(store, slot))
            found.append(
                Clash(
                    slot,
                    output.id if output else slot.unit.output,
                    here.value,
                    arrival.path,
                    there.value,
                    winner.value,
                )
            )
    return sorted(
        found,
        key=lambda clash: (clash.slot.annotator, clash.output_id, clash.slot.unit.claim, clash.slot.question),
    )
