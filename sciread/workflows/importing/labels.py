"""Adding labels to a study's log. A new answer is appended after the old one, never put in its place."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import quote
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.records.keys import new_key, now
from sciread.records.labels import Label, Slot
from sciread.records.outputs import Output
from sciread.records.units import WHOLE_OUTPUT
from sciread.store import imports, labels, team
from sciread.workflows.importing.matching import OutputFinder, find_claim
from sciread.workflows.importing.run import ImportRun

_PANDAS = "pandas empties NA (can't tell) unless it reads with keep_default_na=False."


def _ledger_key(slot: Slot) -> str:
    return repr(tuple(slot.label_fields().values()))


def _same(stored: Label, given: Label) -> bool:
    return (stored.value, stored.note, stored.spans) == (given.value, given.note, given.spans)


class LabelImporter:
    """`annotator` is who gave the answers that name no one. `assumed` says that it is only the login name."""

    def __init__(self, intake: ImportRun, annotator: str, assumed: bool) -> None:
        self._intake, self._finder = intake, OutputFinder(intake)
        self._annotator, self._assumed = annotator, assumed
        self._known = set(labels.annotators(intake.store))
        intake.know("annotator", team.people(intake.store))
        self._log = lru_cache(maxsize=256)(self._read_log)
        self._aside: set[str] = set()
        self.annotators: dict[str, None] = {}
        intake.last_steps.append(self._set_aside)

    def _set_aside(self) -> None:
        """Whoever came set aside stays so, unless the study had their labels already."""
        for name in sorted(self._aside - self._known):
            team.decide(self._intake.store, f"aside:{name}", True)

    def _read_log(self, output: str) -> dict[Slot, list[Label]]:
        slots: dict[Slot, list[Label]] = {}
        for entry in imports.log_of(self._intake.store, [output]) if self._known else ():
            slots.setdefault(entry.slot, []).append(entry)
        return slots

    def _who(self, answer: ImportedAnswer, named_in_file: bool) -> str:
        name = answer.label.annotator
        if not name and named_in_file and self._assumed:
            raise RowError(
                "it names no annotator. Fill the cell in, or say whose such rows are with --as NAME."
            )
        name = name or self._annotator
        return name if answer.is_log_entry else self._intake.spelling("annotator", name)

    def _place(self, answer: ImportedAnswer, named_in_file: bool) -> tuple[Label, Output]:
        output, label = self._finder.output(answer.target), answer.label
        claim = (
            find_claim(output, label.claim, answer.region)
            if answer.question.unit.is_numbered
            else WHOLE_OUTPUT
        )
        if any(not 0 <= mark.start <= mark.end <= len(output.text) for mark in label.spans):
            raise RowError(f"its marked words lie outside the text of {output.id}.")
        return replace(
            label, output=output.key, claim=claim, annotator=self._who(answer, named_in_file)
        ), output

    def put(self, answer: ImportedAnswer, named_in_file: bool) -> None:
        if answer.rejected:
            self._note_rejected(answer)
            return
        intake = self._intake
        label, output = self._place(answer, named_in_file)
        entries = self._log(output.key).get(label.slot, [])
        if self._is_repeat(label, output):
            return
        self.annotators[label.annotator] = None
        if answer.set_aside:
            self._aside.add(label.annotator)
        if answer.is_log_entry and any(entry.id == label.id and _same(entry, label) for entry in entries):
            intake.counts["label", "unchanged"] += 1
        elif label.value is None and label.revision == 1 and not (entries or label.note or label.spans):
            intake.remark("row", "Left out, with an empty value", output.id, _PANDAS)
        elif (
            answer.is_log_entry
            and not intake.ledger.get("entry", label.id)
            and not imports.has_entry(intake.store, label.id)
        ):
            intake.ledger.put("entry", label.id, True)
            self._append(label, "new")
        else:  # Made elsewhere, or edited since it was exported.
            if answer.is_log_entry and label.value is None and entries and entries[-1].value is not None:
                intake.remark("label", "Left as answered, though the value is empty", output.id, _PANDAS)
            self._revise(label, entries, output, assumed=self._assumed and not answer.label.annotator)

    def _is_repeat(self, label: Label, output: Output) -> bool:
        """An exported log has several entries for a slot. Any other file must give one answer."""
        ledger, slot = self._intake.ledger, _ledger_key(label.slot)
        earlier = ledger.get("answer", slot) or []
        for value, place, entry in earlier:
            if not (entry and label.id) or entry == label.id:
                if value != label.value:
                    unit = f"claim {label.claim} of {output.id}" if label.claim else output.id
                    raise RowError(
                        f"{label.annotator} answers {label.question} for {unit} with "
                        f"{quote(label.value or '')}, but with {quote(value or '')} in {place}. Keep one."
                    )
                return True
        ledger.put("answer", slot, [*earlier, [label.value, self._intake.place, label.id]])
        return False

    def _revise(self, label: Label, entries: list[Label], output: Output, assumed: bool) -> None:
        intake = self._intake
        if not entries:
            self._append(replace(label, id=new_key()), "new")
            return
        current = entries[-1]
        label = replace(
            label,
            id=new_key(),
            revision=current.revision + 1,
            value=label.value or current.value,
            note=label.note or current.note,
            spans=label.spans or current.spans,
            scores_seen="yes" if current.scores_seen == "yes" else label.scores_seen,
        )
        if _same(current, label):
            intake.counts["label", "unchanged"] += 1
        elif current.was_asked_in_sciread and any(
            not e.was_asked_in_sciread and e.value == label.value != current.value for e in entries
        ):
            # This answer was imported before, and then corrected on screen.
            intake.counts["label", "unchanged"] += 1
            intake.remark("label", "Left as corrected in sciread since an earlier import", output.id)
        elif assumed and current.value not in (None, label.value):
            raise RowError(
                f"it would change an answer by {label.annotator}, your login name. "
                "Say whose labels these are with --as NAME."
            )
        else:
            if current.value not in (None, label.value):
                intake.remark("label", "Answered anew", output.id, "The earlier answers stay in the history.")
            self._append(label, "changed")

    def _note_rejected(self, answer: ImportedAnswer) -> None:
        self._intake.remark("answer", "Left out as rejected work", answer.label.annotator)
        with suppress(RowError):  # Rejected work may make no sense.
            label, output = self._place(answer, named_in_file=True)
            self._intake.ledger.put("rejected", _ledger_key(label.slot), (label.slot, output.id))

    def withdraw_rejected(self) -> None:
        """Take back what came in before it was rejected, unless the worker has done it again."""
        for key, (slot, alias) in self._intake.ledger.items("rejected"):
            last = next(reversed(self._log(slot.unit.output).get(slot, [])), None)
            if last and last.value is not None and not self._intake.ledger.get("answer", key):
                self._append(
                    replace(last, id=new_key(), revision=last.revision + 1, value=None, time=now()), "changed"
                )
                self._intake.remark("label", "Taken back as rejected since an earlier import", alias)

    def _append(self, label: Label, state: str) -> None:
        self._intake.counts["label", state] += 1
        self._intake.labels.append(label)
        self._intake.grew(label.note, label.wording)
