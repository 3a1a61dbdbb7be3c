"""Bringing packs and other copies of a study into it: all of them, or nothing."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from sciread.records import Progress, Protocol, SciReadError, no_progress
from sciread.store import backup, batches, labels, merging, outputs, protocols, settings, team
from sciread.store.batches import Batch
from sciread.store.connection import Store
from sciread.store.permissions import explain
from sciread.text.display import count
from sciread.workflows.merge_labels import Slot, Union, counting, unite
from sciread.workflows.merge_texts import Texts, option_differences
from sciread.workflows.study import connect, drop_stale

_LISTED = 5


@dataclass
class Arrival:
    """What came in from one file."""

    path: Path
    texts: Texts
    labels: Union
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
    arrivals: list[Arrival]
    clashes: list[Clash]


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
        _check_options(store, others)
        for other in others:
            _take(store, other, None, anyway, progress)
        saved = backup.back_up(store, "before-merge")
        with batches.begin(store, "merge", ", ".join(path.name for path in files)) as batch:
            arrivals = [_take(store, other, batch, anyway, progress) for other in others]
            batch.summary = count(sum(arrival.labels.entries.total() for arrival in arrivals), "label")
            with batch.finish():
                _check_options(store, others)
                for arrival in arrivals:
                    _take_decisions(store, arrival)
                _keep_questions(store, arrivals)
        for arrival in arrivals:
            _take_computed(store, arrival, arrivals)
        return Merged(saved, arrivals, _clashes(store, arrivals))


def _open(store: Store, path: Path) -> Store:
    if not path.exists():
        raise SciReadError(f"There is no file {path}. Nothing was merged.")
    if path.samefile(store.path):
        raise SciReadError(f"{path} is the study itself. Name the files that should go into it.")
    with ExitStack() as stack:
        other = stack.enter_context(connect(path))
        if settings.get(other, "key") != settings.get(store, "key"):
            raise SciReadError(
                f"{path} is from another study, not a pack or copy of {store.path}. Nothing was merged. If both "
                f"were made from the same outputs: sciread export labels {path} -o labels.jsonl "
                f"&& sciread import labels {store.path} labels.jsonl"
            )
        owner = settings.get(store, "pack_for")
        if owner is not None and settings.get(other, "pack_for") != owner:
            raise SciReadError(
                f"{store.path} is a pack for {owner}, and {path} would unblind it. Merge a pack into its study: "
                f"sciread merge STUDY {store.path}"
            )
        stack.pop_all()
    return other


def _check_options(store: Store, others: Sequence[Store]) -> None:
    known = protocols.current(store) or Protocol(())
    for other in others:
        theirs = protocols.current(other) or Protocol(())
        if differences := option_differences(known, theirs):
            raise SciReadError(
                f"{other.path} has another protocol: {'; '.join(differences)}. Nothing was merged. If its answers "
                f"still hold: sciread protocol {store.path} > protocol.yaml "
                f"&& sciread protocol {other.path} protocol.yaml"
            )
        known = Protocol(known.questions + theirs.questions)


def _take(store: Store, other: Store, batch: Batch | None, anyway: bool, progress: Progress) -> Arrival:
    """Compare one file with the study and, given a `batch`, add its papers, outputs, labels and imported scores."""
    labelled = merging.labelled_outputs(other)
    texts = Texts(store, other, batch, settings.get(other, "pack_for") == settings.get(store, "pack_for"))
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
    arrival = Arrival(other.path, texts, unite(store, other, labelled, texts.keys, batch), notes=differences)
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


def _take_decisions(store: Store, arrival: Arrival) -> None:
    """The small tables, in the merge's last commit. A pack decides nothing for its study."""
    other, keys = arrival.texts.other, arrival.texts.keys
    merging.copy_sightings(other, store, keys)
    if not arrival.texts.takes_new:
        if team.decided(store, subject := f"pack:{settings.get(other, 'pack_for')}"):
            team.decide(store, subject, False)
        return
    merging.copy_protocols(other, store)
    merging.copy_measures(other, store)
    arrival.samples = merging.copy_samples(other, store, keys)
    for paper, names in arrival.texts.gained.items():
        drop_stale(store, paper, names)

    ours, theirs = team.decisions(store), team.decisions(other)
    none = team.Decision(0, "", None)
    for subject, decision in theirs.items():
        if decision[:2] > ours.get(subject, none)[:2]:
            if subject == "plan":
                items = {
                    name: [keys[k] for k in decision.value[name] if k in keys]
                    for name in ("practice", "checks")
                }
                decision = decision._replace(value=decision.value | items)
            team.adopt(store, subject, decision)
            if subject.startswith("aside:"):
                now = "are set aside" if decision.value else "count again"
                arrival.notes.append(
                    f"the labels of {subject.removeprefix('aside:')} {now}, as decided there"
                )
    our_plan, their_plan = ours.get("plan", none)[:2], theirs.get("plan", none)[:2]
    wanted = {
        name: {keys[key]: kind for key, kind in own.items() if key in keys}
        for name, own in team.assignments(other).items()
    }
    known = [
        answer._replace(output=keys[answer.output])
        for answer in team.known_answers(other)
        if answer.output in keys
    ]
    if their_plan > our_plan:
        arrival.notes.append("its assignments are the later ones, and now hold")
        team.drop_known_answers(store, {answer.output for answer in known})
        team.replace_assignments(store, wanted)
    elif their_plan < our_plan:
        begun = {(name, keys.get(key), kind) for name, key, kind in team.touched(other)}
        wanted = {
            name: {k: kind for k, kind in own.items() if (name, k, kind) in begun}
            for name, own in wanted.items()
        }
        known = [answer for answer in known if any(answer.output in own for own in wanted.values())]
    team.add_assignments(store, wanted)
    team.put_known_answers(store, known, "IGNORE")


def _keep_questions(store: Store, arrivals: Sequence[Arrival]) -> None:
    """Put back, as optional, each question that has labels in some copy and is not in the protocol that won."""
    protocol = protocols.current(store)
    if protocol is None:
        return
    used = {name for arrival in arrivals for name in arrival.labels.questions}
    if any(arrival.texts.takes_new for arrival in arrivals):
        used.update(labels.values_used(store))
    if not (missing := used - {question.name for question in protocol.questions}):
        return
    copies = [*(arrival.texts.other for arrival in arrivals), store]
    known = {
        q.name: q for copy in copies for _, earlier in protocols.history(copy) for q in earlier.questions
    }
    added = tuple(replace(known[name], optional=True) for name in sorted(missing & known.keys()))
    if added:
        protocols.put(store, replace(protocol, questions=protocol.questions + added))
        names = ", ".join(question.name for question in added)
        arrivals[-1].notes.append(f"added to the protocol as optional, because it has labels: {names}")


def _take_computed(store: Store, arrival: Arrival, arrivals: Sequence[Arrival]) -> None:
    """Scores, flags and cached replies that the study lacks. These can be made again, so they follow the commit."""
    texts = arrival.texts
    if not texts.takes_new:
        return
    later = arrivals[[one is arrival for one in arrivals].index(True) + 1 :]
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


def _clashes(store: Store, arrivals: Sequence[Arrival]) -> list[Clash]:
    found = []
    for arrival in arrivals:
        for slot, (here, there) in arrival.labels.clashes.items():
            output = outputs.get(store, slot.output)
            winner = counting(labels.of_slot(store, *slot))
            found.append(
                Clash(
                    slot,
                    output.id if output else slot.output,
                    here.value,
                    arrival.path,
                    there.value,
                    winner.value,
                )
            )
    return sorted(
        found,
        key=lambda clash: (clash.slot.annotator, clash.output_id, clash.slot.claim, clash.slot.question),
    )
