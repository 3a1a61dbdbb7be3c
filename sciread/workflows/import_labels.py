"""Adding labels to a study's log. A new answer is appended after the old one, never put in its place."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from sciread.readers.cells import fold, quote
from sciread.readers.label_rows import Answer
from sciread.readers.output_rows import join_claims
from sciread.readers.rows import RowError
from sciread.readers.targets import Target
from sciread.records import Label, Output, Paper, Span, new_key
from sciread.store import imports, labels, outputs
from sciread.workflows.finding import Finder, find_claim
from sciread.workflows.import_outputs import default_id
from sciread.workflows.import_papers import put_paper
from sciread.workflows.intake import Intake

MAX_CLAIMS = 10_000
"""Of an output that is known from its ratings alone."""


def _slot(label: Label) -> str:
    return "\n".join((label.output, str(label.claim), label.annotator, label.question, label.kind))


def _same(stored: Label, given: Label) -> bool:
    return (stored.value, stored.note, stored.spans) == (given.value, given.note, given.spans)


class LabelWriter:
    """`annotator` is who gave the answers that name no one. `assumed` says that it is only the login name."""

    def __init__(self, intake: Intake, annotator: str, assumed: bool) -> None:
        self._intake, self._finder = intake, Finder(intake)
        self._annotator, self._assumed = annotator, assumed
        known = labels.annotators(intake.store)
        self._exact, self._spellings = set(known), {fold(name): name for name in known}
        self._log = lru_cache(maxsize=256)(self._read_log)
        self._aside: set[str] = set()
        self.annotators: dict[str, None] = {}
        intake.last_steps.append(lambda: imports.set_aside(intake.store, self._aside - self._exact))

    def _read_log(self, output: str) -> dict[str, list[Label]]:
        slots: dict[str, list[Label]] = {}
        for entry in imports.log_of(self._intake.store, [output]) if self._exact else ():
            slots.setdefault(_slot(entry), []).append(entry)
        return slots

    def _who(self, answer: Answer, named_in_file: bool) -> str:
        name = answer.label.annotator
        if not name and named_in_file and self._assumed:
            raise RowError(
                "it names no annotator. Fill the cell in, or say whose such rows are with --as NAME."
            )
        name = name or self._annotator
        if name in self._exact or answer.logged:
            return name
        spelled = self._spellings.setdefault(fold(name), name)
        if spelled != name:
            self._intake.remark("label", "Taken as by the same person", f"{name} as {spelled}")
        return spelled

    def put(self, answer: Answer, named_in_file: bool) -> None:
        intake = self._intake
        output = self._finder.output(answer.target)
        claim = (
            find_claim(output, answer.label.claim, answer.region) if answer.question.unit == "claim" else 0
        )
        label = replace(
            answer.label, output=output.key, claim=claim, annotator=self._who(answer, named_in_file)
        )
        if any(not 0 <= mark.start <= mark.end <= len(output.text) for mark in label.spans):
            raise RowError(f"its marked words lie outside the text of {output.id}.")
        entries = self._log(output.key).get(_slot(label), [])
        if answer.rejected:
            self._withdraw(label, entries, output)
            return
        if self._is_repeat(label, output):
            return
        self.annotators[label.annotator] = None
        if answer.set_aside:
            self._aside.add(label.annotator)
        if answer.logged and any(entry.id == label.id and _same(entry, label) for entry in entries):
            intake.counts["label", "unchanged"] += 1
        elif (
            answer.logged
            and not intake.ledger.get("entry", label.id)
            and not imports.has_entry(intake.store, label.id)
        ):
            intake.ledger.put("entry", label.id, True)
            self._append(label, "new")
        else:  # Made elsewhere, or edited since it was exported.
            self._revise(
                label,
                entries,
                output,
                assumed=self._assumed and not answer.label.annotator,
                edited=answer.logged,
            )

    def _is_repeat(self, label: Label, output: Output) -> bool:
        """An exported log has several entries for a slot. Any other file must give one answer."""
        ledger, slot = self._intake.ledger, _slot(label)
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

    def _revise(
        self, label: Label, entries: list[Label], output: Output, assumed: bool, edited: bool
    ) -> None:
        intake = self._intake
        if not entries:
            self._append(replace(label, id=new_key()), "new")
            return
        current = entries[-1]
        label = replace(
            label,
            id=new_key(),
            revision=current.revision + 1,
            value=label.value or (None if edited else current.value),
            note=label.note or current.note,
            spans=label.spans or current.spans,
            scores_seen="yes" if current.scores_seen == "yes" else label.scores_seen,
        )
        if _same(current, label):
            intake.counts["label", "unchanged"] += 1
        elif current.wording and any(
            not e.wording and e.value == label.value != current.value for e in entries
        ):
            # Only an answer given on screen has a wording, so this one was imported and then corrected.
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

    def _withdraw(self, label: Label, entries: list[Label], output: Output) -> None:
        self._intake.remark("answer", "Left out as rejected work", label.annotator)
        if entries and entries[-1].value is not None:  # Imported before it was rejected.
            blank = replace(label, id=new_key(), revision=entries[-1].revision + 1, value=None, note="")
            self._append(blank, "changed")
            self._intake.remark("label", "Taken back as rejected since an earlier import", output.id)

    def _append(self, label: Label, state: str) -> None:
        self._intake.counts["label", state] += 1
        self._intake.labels.append(label)
        self._intake.grew(len(label.note))


def with_id(target: Target) -> Target:
    """The id of an output that is known from its ratings alone."""
    if not (target.id or target.paper):
        raise RowError(
            "a new study needs an id for each output: --map output=COLUMN (or COLUMN+COLUMN), or else "
            "--map paper=COLUMN --map system=COLUMN."
        )
    return target._replace(id=target.id or default_id(target.paper, target.task or "summary", target.system))


def note_rated(intake: Intake, answers: Iterable[Answer]) -> None:
    """Gather what a sheet of ratings says about the outputs themselves, for `add_rated`."""
    for answer in answers:
        if answer.rejected:
            continue
        target, number = with_id(answer.target), answer.label.claim
        facts = intake.ledger.get("rated", target.id) or ["", "", "", []]
        for index, name in enumerate(("paper", "system", "task")):
            given = getattr(target, name)
            if given and facts[index] not in ("", given):
                raise RowError(
                    f"{target.id} has the {name} {quote(given)} here and {quote(facts[index])} above. "
                    "If the id alone does not tell outputs apart, join columns: --map output=COLUMN+COLUMN."
                )
            facts[index] = facts[index] or given
        claims, words = facts[3], answer.region.text
        if answer.question.unit == "claim":
            if number > MAX_CLAIMS:
                raise RowError(f"claim {number:,} is past the limit of {MAX_CLAIMS:,} claims in an output.")
            if words and not number and fold(words) not in map(fold, claims):
                number = len(claims) + 1
            claims += [""] * (max(number, 1) - len(claims))
            if number:
                claims[number - 1] = claims[number - 1] or words
        intake.ledger.put("rated", target.id, facts)


def add_rated(intake: Intake) -> None:
    """Outputs with no text, each its own paper unless one was named."""
    for alias, (paper, system, task, claims) in intake.ledger.items("rated"):
        if outputs.find(intake.store, alias):
            continue
        listed = any(claims)
        text, spans = join_claims(claims) if listed else ("", (Span(0, 0),) * len(claims))
        key = put_paper(intake, Paper(paper or alias))
        intake.outputs.append(Output(alias, key, text, spans, system, task or "summary", listed=listed))
        intake.counts["output", "new"] += 1
        intake.grew(len(text))
    intake.flush()
