"""The safety net: backups on request, verifying a study, and rescuing a damaged one."""

import glob
from dataclasses import dataclass, field
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.platform.files import atomic_write
from sciread.store import backup, health, inventory, protocols, schema, settings, strays
from sciread.store.connection import Store, StoreError
from sciread.store.permissions import sharing_advice, why_unwritable
from sciread.text.display import count, one_line
from sciread.workflows.annotating.rescue import waiting_notes
from sciread.workflows.study import connect


@dataclass
class CheckResult:
    """What `check` found. A study with no faults is sound."""

    faults: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What to do about the faults."""
    notes: list[str] = field(default_factory=list)
    contents: str = ""
    """What a sound study holds, in words."""


def back_up(study: Path, target: Path | None = None) -> Path:
    """Copy a study to `target`, or else to a dated file beside it. Returns the copy's path."""
    with connect(study) as store:
        if target is None:
            return backup.back_up(store)
        backup.copy(store, target)
        return target


def check(study: Path) -> CheckResult:
    """Verify the file and what it holds. Damage is reported, never mended in place."""
    result = _examine(study)
    if result.faults:
        result.advice = _recovery_steps(study)
    elif obstacle := why_unwritable(study) or sharing_advice(study):
        result.notes.append(obstacle)
    return result


def rescue(study: Path, target: Path) -> str:
    """Write what can be read of a study to a new file, and say what that holds."""
    if not study.is_file():
        raise SciReadError(f"There is no study {study}.")
    if not schema.is_study(study):
        raise SciReadError(f"{study} is not a study, or its first page is lost. Nothing can be read from it.")
    with atomic_write(target, overwrite=False) as draft, health.DamagedStore(study) as damaged:
        if damaged.value("PRAGMA user_version") > schema.format_version():
            raise SciReadError(f"{study} is from a newer sciread. Upgrade sciread to open it.")
        health.salvage(damaged, draft)
    with connect(target) as store:
        return _describe_contents(store)


def _examine(study: Path) -> CheckResult:
    if study.is_file() and not schema.is_study(study):
        return CheckResult([f"{study} is not a sciread study, or its first page is lost"])
    result = CheckResult()
    try:
        with connect(study) as store:
            result.faults = health.structure_faults(store) or [
                f"the {part} is missing" for part in health.missing_parts(store)
            ]
            if result.faults:
                return result
            faults = health.content_faults(store, protocols.current(store))
            result.faults = [f"{rule}: {number:,}" for rule, number in faults]
            result.contents = _describe_contents(store)
            for file in inventory.unfinished_imports(store):
                result.notes.append(
                    f"An import of {file} is running or was cut off. It stays unseen until it has run to its end."
                )
            result.notes += waiting_notes(store, str(settings.get(store, "key")))
            result.notes += _stray_notes(store)
    except StoreError as error:
        if obstacle := why_unwritable(study):
            raise SciReadError(obstacle) from error
        result.faults.append(str(error.__cause__))
    except (ValueError, KeyError, TypeError):
        result.faults.append("the protocol or the settings cannot be read")
    return result


def _stray_notes(store: Store) -> list[str]:
    """The answers that came too late for their text, a line for each."""
    lines = []
    for stray in strays.kept(store):
        label = stray.label
        unit = label.unit.name(stray.output_id or label.output, stray.other_id)
        value = stray.asked.in_words(label.value) if stray.asked and label.value else label.value
        said = [value or "no answer", label.note, f'("{one_line(stray.words, 80)}")' * bool(stray.words)]
        lines.append(f"  {label.annotator}, {unit}, {label.question}: {one_line(' '.join(said))}")
    lead = (
        f"Kept, but in no result: {count(len(lines), 'answer')} to a text that had been corrected or removed. "
        "Such answers count if that text comes back."
    )
    return [lead, *lines] if lines else []


def _describe_contents(store: Store) -> str:
    entries, people = health.log_size(store)
    output_count = sum(group.outputs for group in inventory.output_groups(store))
    log = f"{count(entries, 'entry', 'entries')} in the log of labels, from {count(people, 'annotator')}"
    return f"{count(output_count, 'output')} and {log}"


def _recovery_steps(study: Path) -> list[str]:
    rescued, restored = (study.with_name(f"{study.stem}.{ending}.db") for ending in ("rescued", "restored"))
    steps = [f"Stop work in {study}. Keep it as it is, with {study.name}-journal if there is one."]
    readable, sound_backup = schema.is_study(study), _newest_sound_backup(study)
    if readable:
        steps.append(f"Save what can be read: {shell.command('check', study, '--rescue', rescued)}")
    if sound_backup:
        steps.append(f"Go on from the newest sound backup: {shell.copy_command(sound_backup, restored)}")
        if readable:
            steps.append(
                f"Add the labels given since: {shell.command('merge', restored, rescued, '--anyway')}"
            )
    elif readable:
        steps.append(
            f"No backup was found beside it. Go on with the rescued file, after: {shell.command('check', rescued)}"
        )
    else:
        steps.append(
            "No backup was found beside it. If this was a study, get another copy from whoever sent it."
        )
    return [
        *steps,
        "Packs and other copies hold labels too. Merge each of them again: that never doubles a label.",
    ]


def _newest_sound_backup(study: Path) -> Path | None:
    day, time = "[0-9]" * 8, "[0-9]" * 6  # As `backup.back_up` names them.
    found = study.parent.glob(f"{glob.escape(study.stem)}.*-{day}-{time}*.db")
    for path in sorted(found, key=lambda path: path.stat().st_mtime, reverse=True):
        try:
            with Store(path) as store:
                if schema.is_study(path) and not health.structure_faults(store):
                    return path
        except SciReadError:
            continue
    return None
