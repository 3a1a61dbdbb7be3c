"""Bringing packs and other copies of a study into it: all of them, or nothing."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.records.flags import RISK_METRICS
from sciread.records.labels import Label, Slot, latest
from sciread.records.protocol import Protocol
from sciread.records.units import Unit
from sciread.store import backup, batches, health, labels, merging, outputs, protocols, rounds, settings, team
from sciread.store.connection import Store
from sciread.store.permissions import why_unwritable
from sciread.text.display import count
from sciread.workflows.importing.cuts import split_behind
from sciread.workflows.rounds import reopen_late_disputes
from sciread.workflows.study import connect, drop_flags_of_other_source, drop_stale
from sciread.workflows.team.merge_decisions import keep_begun_work, merge_decisions, record_pack_return
from sciread.workflows.team.merge_labels import LabelMerge, LabelTarget, merge_labels
from sciread.workflows.team.merge_points import PointMerge
from sciread.workflows.team.merge_protocols import Arrival, FilePlan, plan_protocol
from sciread.workflows.team.merge_texts import TextMerge

_MAX_LISTED_DIFFERENCES = 5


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


class MergeConflict(NamedTuple):
    """A slot that one person answered differently in the study (`here`) and the file at `path` (`there`).

    The answers are in words, and those to a pair are for the slot's sides.
    """

    slot: Slot
    output_id: str
    here: str | None
    path: Path
    there: str | None
    winner: str | None
    """The answer that counts after the merge."""
    other_id: str = ""
    was_turned: bool = False
    """Whether the file showed the pair on the other sides."""


@dataclass
class MergeOutcome:
    """What `merge` did, for the command to print."""

    backup: Path
    """The study as it was before."""
    files: list[MergedFile]
    conflicts: list[MergeConflict]
    namesakes: list[list[str]]
    """Annotators whose names differ only in capitals, and who are likely one person."""


def merge(
    study: Path, files: Sequence[Path], anyway: bool = False, progress: Progress = no_progress
) -> MergeOutcome:
    """Merge packs and other copies into a study, after a dry run and a backup.

    With `anyway`, differing texts are no refusal: the study's stay, and labels of changed outputs stay out.
    Nor are full copies whose labels need different options: the other's keep a question of their own.
    """
    with ExitStack() as stack:
        store = stack.enter_context(connect(study))
        others = [stack.enter_context(_open_copy(store, path)) for path in files]
        if obstacle := why_unwritable(study):
            raise SciReadError(obstacle)
        # A dry run first, so that a refusal leaves the study as it was and makes no backup.
        points = PointMerge(store)
        tried = [_merge_file(store, other, None, points, anyway, progress) for other in others]
        protocol, plans = _plan(store, tried, anyway)
        saved = backup.back_up(store, "before-merge")
        with batches.begin(store, "merge", ", ".join(path.name for path in files)) as batch:
            points = PointMerge(store)
            merged_files = [
                _merge_file(
                    store, other, LabelTarget(batch, protocol, plan.kept_apart), points, anyway, progress
                )
                for other, plan in zip(others, plans, strict=True)
            ]
            batch.summary = count(sum(merged.labels.entries.total() for merged in merged_files), "label")
            with batch.finish():
                _merge_protocols(store, tried, merged_files, plans, anyway)
                points.fix()
                _merge_small_tables(store, merged_files)
        _note_earlier_rounds(store, merged_files)
        for number, merged in enumerate(merged_files, 1):
            _copy_computed(store, merged, merged_files[number:])
        return MergeOutcome(saved, merged_files, _conflicts(store, merged_files), _namesakes(store))


def _open_copy(store: Store, path: Path) -> Store:
    """Open a file to merge, refusing one that is damaged, of another study, or would unblind a pack."""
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


def _plan(store: Store, files: Sequence[MergedFile], anyway: bool) -> tuple[Protocol, list[FilePlan]]:
    """Plan the protocol, refusing full copies that cannot share one of its questions."""
    arrivals = [Arrival(file.texts.other, file.texts.is_full_copy, file.labels.answers) for file in files]
    protocol, plans = plan_protocol(store, arrivals)
    for file, plan in zip(files, plans, strict=True):
        if plan.clashes and not anyway:
            steps = shell.in_turn(
                shell.command("protocol", store.path) + " > protocol.yaml",
                shell.command("protocol", file.path, "protocol.yaml"),
            )
            raise SciReadError(
                f"{file.path} has another protocol: {'; '.join(dict.fromkeys(plan.clashes))}. Nothing was merged. "
                "With --anyway, answers that do not fit keep a question of their own. "
                f"If its answers still hold: {steps}"
            )
    return protocol, plans


def _merge_protocols(
    store: Store,
    tried: Sequence[MergedFile],
    merged_files: Sequence[MergedFile],
    followed: Sequence[FilePlan],
    anyway: bool,
) -> None:
    """Put the planned protocol in force. It is planned again, since people may have worked in the meantime."""
    protocol, plans = _plan(store, tried, anyway)
    source = protocols.source_choice(store)
    for before, merged, plan, earlier in zip(tried, merged_files, plans, followed, strict=True):
        answers = before.labels.answers
        foreseen = all(
            name in answers and new <= answers[name] for name, new in merged.labels.answers.items()
        )
        if plan.kept_apart != earlier.kept_apart or not foreseen:
            raise SciReadError(
                f"{merged.path} or the study changed meanwhile. Nothing was merged. Run it again."
            )
        merged.notes += plan.notes
        if (theirs := protocols.source_choice(merged.texts.other)) != protocol.source:
            merged.notes.append(
                f"its protocol has source: {theirs}, and the study's has {protocol.source}. "
                "Each label records what was shown"
            )
        if merged.texts.is_full_copy:
            merging.copy_protocols(merged.texts.other, store)
    protocols.put_if_new(store, protocol)
    if dropped := drop_flags_of_other_source(store, source):
        merged_files[-1].notes.append(dropped)


def _merge_file(
    store: Store,
    other: Store,
    target: LabelTarget | None,
    points: PointMerge,
    anyway: bool,
    progress: Progress,
) -> MergedFile:
    """Compare one file with the study and, given a `target`, add its papers, outputs, labels and imported scores."""
    batch = target.batch if target else None
    labelled = merging.labelled_outputs(other)
    is_full_copy = settings.get(other, "pack_for") == settings.get(store, "pack_for")
    texts = TextMerge(store, other, batch, is_full_copy)
    texts.run(set(labelled), progress)
    # A file rescued from damage can have labels whose outputs were lost.
    lost = [key for key in labelled if key not in texts.their_outputs]
    texts.keys |= {key: key for key in merging.claim_counts(store, lost)}
    on_points = points.compare(texts)
    differences = texts.differences[:_MAX_LISTED_DIFFERENCES]
    if more := len(texts.differences) - len(differences):
        differences.append(f"and {more:,} more")
    if differences and not anyway:
        raise SciReadError(
            "\n  ".join([f"{other.path} does not have the texts of {store.path}:", *differences])
            + _advice_on_cut(texts)
            + "\nNothing was merged. With --anyway the study keeps its texts: labels of changed outputs "
            + "and points " * bool(texts.shared_points)
            + "stay out, and those of changed papers come in."
        )
    merged = MergedFile(
        other.path, texts, merge_labels(store, texts, labelled, target), notes=differences + on_points
    )
    if twice := merged.labels.on_both_sides:
        merged.notes.append(
            f"counted once: {count(twice, 'answer')} to a pair that the same person had answered on the other sides"
        )
    if merged.labels.left_out:
        merged.notes.append(
            f"left out: {count(merged.labels.left_out, 'label')} of texts that the study does not have"
        )
    if batch and texts.is_full_copy:
        copied = merging.copy_scores(other, store, texts.keys, batch.id, batch.write)
        merged.scores = copied.added
        texts.kept_values["imported scores"] = copied.differing
    if kept := +texts.kept_values:
        which = ", ".join(
            f"{'kept columns' if name == 'extra' else name} ({times:,})" for name, times in kept.items()
        )
        merged.notes.append(f"differing values, where the study keeps its own: {which}")
    return merged


def _advice_on_cut(texts: TextMerge) -> str:
    """Why copies with other claims do not merge, and how to give them the same. Empty where they have."""
    if texts.cut_otherwise is None:
        return ""
    advice = "\nA label names its claim by number, so it would land on other words."
    ours, theirs = texts.cut_otherwise
    if split := split_behind(theirs):
        command = shell.command("claims", texts.store.path, "--recut", "--split", split)
        advice += f" To cut the study's outputs that are not in use as they are there: {command}"
    if texts.is_full_copy and (split := split_behind(ours)):
        advice += f"\nOr the other way round: {shell.command('claims', texts.other.path, '--recut', '--split', split)}"
    elif not texts.is_full_copy:
        advice += (
            f"\nOr remove the import that cut them again: {shell.command('import', 'list', texts.store.path)}"
        )
    return advice


def _merge_small_tables(store: Store, merged_files: Sequence[MergedFile]) -> None:
    """Merge sightings, measures, samples and decisions, in the merge's last commit."""
    for merged in merged_files:
        texts = merged.texts
        merging.copy_sightings(texts.other, store, texts.keys, texts.own_unit)
        if texts.is_full_copy:
            before = rounds.current(store)
            merging.copy_rounds(texts.other, store, texts.own_unit)
            if (number := rounds.current(store)) > before:
                merged.notes.append(f"round {number} was begun there, and now holds")
            merging.copy_measures(texts.other, store)
            merged.samples = merging.copy_samples(texts.other, store, texts.keys)
            for paper, names in texts.gained_fields.items():
                drop_stale(store, paper, names)
            merged.notes += merge_decisions(store, texts)
        else:
            record_pack_return(store, texts.other)
    # Only now, or one file's later plan would take away what was begun in another.
    for merged in merged_files:
        keep_begun_work(store, merged.texts)


def _note_earlier_rounds(store: Store, merged_files: Sequence[MergedFile]) -> None:
    """Say which files were still in an earlier round, and reopen what their answers have made disputed."""
    number = rounds.current(store)
    late = [merged for merged in merged_files if rounds.current(merged.texts.other) < number]
    for merged in late:
        note = f"it is of round {rounds.current(merged.texts.other)}, and so are its answers"
        if not merged.texts.is_full_copy:
            owner = settings.get(merged.texts.other, "pack_for")
            note += f". For round {number}: {shell.command('pack', store.path, '--for', owner, '-o', 'FILE')}"
        merged.notes.append(note)
    if late and (added := reopen_late_disputes(store)):
        late[-1].notes.append(
            f"reopened for round {number}: {count(added, 'more unit')} on which annotators differ"
        )
        late[-1].notes += [
            f"the pack that {name} has does not ask for those: make another once it is back"
            for name in sorted(team.packs_out(store))
        ]


def _copy_computed(store: Store, merged: MergedFile, later: Sequence[MergedFile]) -> None:
    """Copy the computed scores, flags and cached replies that the study lacks.

    These can be made again, so they follow the commit. Outputs of papers that a `later` file gave new
    fields are left out, and so are flags and risks that were made against another source.
    """
    texts = merged.texts
    if not texts.is_full_copy:
        return
    changed_papers = [paper for file in later for paper in file.texts.gained_fields]
    changed = {output.key for paper in changed_papers for output in outputs.of_paper(store, paper)}
    keys = {
        theirs: ours
        for theirs, ours in texts.keys.items()
        if theirs not in texts.outdated and ours not in changed
    }
    has_same_source = protocols.source_choice(texts.other) == protocols.source_choice(store)
    left_out = () if has_same_source else RISK_METRICS
    merged.scores += merging.copy_scores(texts.other, store, keys, 0, store.write, left_out).added
    merged.flags = merging.copy_flags(texts.other, store, keys) if has_same_source else 0
    merging.copy_cache(texts.other, store)


def _namesakes(store: Store) -> list[list[str]]:
    names = sorted(
        set(labels.annotators(store)) - labels.annotators_set_aside(store), key=lambda n: (n.casefold(), n)
    )
    groups = [list(group) for _, group in groupby(names, str.casefold)]
    return [group for group in groups if len(group) > 1]


def _conflicts(store: Store, merged_files: Sequence[MergedFile]) -> list[MergeConflict]:
    found, protocol = [], protocols.current(store) or Protocol(())
    for merged in merged_files:
        for slot, (here, there) in merged.labels.conflicts.items():
            ids = {key: output.id for key, output in outputs.get_many(store, slot.unit.outputs).items()}
            output_id, other_id = (ids.get(key, key) for key in (slot.unit.output, slot.unit.other))
            counting = [latest(labels.of_slot(store, each)) for each in {slot, there.slot}]
            winner = max(counting, key=lambda label: (label.value is not None, label.version))
            ours, theirs, counts = (_in_words(label, slot.unit, protocol) for label in (here, there, winner))
            found.append(
                MergeConflict(
                    slot, output_id, ours, merged.path, theirs, counts, other_id, there.slot != slot
                )
            )
    return sorted(
        found,
        key=lambda c: (
            c.slot.annotator,
            c.output_id,
            c.other_id,
            c.slot.unit.point,
            c.slot.unit.claim,
            c.slot.question,
        ),
    )


def _in_words(label: Label, unit: Unit, protocol: Protocol) -> str | None:
    value, question = protocol.on_sides(label, unit).value, protocol.question(label.question)
    return question.in_words(value) if question and value else value
