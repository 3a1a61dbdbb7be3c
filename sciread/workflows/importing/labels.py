"""Adding labels to a study's log. A new answer is appended after the old one, never put in its place."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold, quote
from sciread.readers.mapping.labels import EarlierAnswer, ImportedAnswer
from sciread.records.keys import new_key, now
from sciread.records.labels import ERROR_KINDS, Label, Presentation, Slot, answer_before_others
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol
from sciread.records.units import Unit, UnitKind
from sciread.store import answer_sightings, imports, labels, outputs, papers, protocols, team
from sciread.store.ledger import LedgerTopic
from sciread.text.sources import paper_field, stored_text
from sciread.workflows.importing.claim_matching import find_answered_claim
from sciread.workflows.importing.claim_numbers import ClaimNumbers
from sciread.workflows.importing.label_rounds import RoundFinder
from sciread.workflows.importing.matching import OutputFinder
from sciread.workflows.importing.pair_matching import VoteReader
from sciread.workflows.importing.point_matching import PointFinder
from sciread.workflows.importing.run import ImportRun, RecordState

_PANDAS_ADVICE = "pandas empties NA (can't tell) unless it reads with keep_default_na=False."


class _SeenAnswer(NamedTuple):
    value: str | None
    place: str
    label_id: str
    """Empty unless the row is an entry of an exported log."""


class _RejectedAnswer(NamedTuple):
    slot: Slot
    output_id: str


_SEEN_ANSWERS = LedgerTopic[list[_SeenAnswer]]("answers")
"""By slot, the answers that this import has read."""
_REJECTED_ANSWERS = LedgerTopic[_RejectedAnswer]("rejected answers")
"""By slot."""
_REPEAT_COUNTS = LedgerTopic[int]("repeats")
"""By unit and question, how many rows have answered."""
_RESTORED_IDS = LedgerTopic[bool]("restored label ids")
"""The ids of the exported log entries that this import adds as they are."""


def _ledger_key(slot: Slot) -> str:
    return repr(tuple(slot.label_fields().values()))


def _same_answer(stored: Label, given: Label) -> bool:
    return (stored.value, stored.remarks) == (given.value, given.remarks)


class LabelImporter:
    """Adds the labels of one import to the log.

    `default_annotator` gave the answers that name no one. `is_login_name` says that it is only a guess.
    `protocol` is the one that the answers were read by, which may rename the options of stored labels.
    `is_model` says that it is a model, which gave them all.
    """

    def __init__(
        self,
        run: ImportRun,
        protocol: Protocol,
        claim_numbers: ClaimNumbers,
        default_annotator: str,
        is_login_name: bool,
        is_model: bool = False,
    ) -> None:
        self._run, self._finder = run, OutputFinder(run)
        self.votes, self._points = VoteReader(run), PointFinder(run)
        self._claim_numbers, self.is_model = claim_numbers, is_model
        self._name_in_file = ""
        """What the files call the model."""
        self.has_numbered_raters = False
        self.unclear_count = 0
        """How many answers were read as can't tell, and may be missing ones."""
        self._default_annotator, self._is_login_name = default_annotator, is_login_name
        self._stored_annotators = set(labels.annotators(run.store))
        run.add_known_names("annotator", team.people(run.store))
        self._log = lru_cache(maxsize=256)(self._read_log)
        self._rounds = RoundFinder(run, self._log)
        self._to_set_aside: set[str] = set()
        self.annotators: dict[str, None] = {}
        """Whose answers were read, in the order first met."""
        self.people: dict[str, None] = {}
        """Those of them who count as people, and are not known to be from a study's export."""
        self._protocol = protocol
        self._chosen: dict[str, set[str]] = {}
        """For each question that this import adds answers to, the options that they choose."""
        run.final_writes += [self._check_protocol, self._set_aside]

    def _check_protocol(self) -> None:
        """Refuse the import if the protocol was changed meanwhile, and has no place for its answers."""
        in_force = protocols.current(self._run.store) or self._protocol
        for name, options in self._chosen.items():
            asked, question = self._protocol.question(name), in_force.question(name)
            if not (
                asked and question and question.is_like(asked) and all(map(question.option_for, options))
            ):
                raise SciReadError(f"The question {name} was changed while this import ran. Run it again.")

    def _set_aside(self) -> None:
        """Set aside whoever the export had set aside, unless the study had their labels already."""
        for name in sorted(self._to_set_aside - self._stored_annotators):
            team.decide(self._run.store, team.DecisionTopic.ASIDE.about(name), True)

    def _read_log(self, output: str) -> dict[Slot, list[Label]]:
        slots: dict[Slot, list[Label]] = {}
        if self._stored_annotators:
            for entry in imports.log_of(self._run.store, [output]):
                slots.setdefault(entry.slot, []).append(self._protocol.reworded(entry))
        return slots

    def _annotator_of(self, answer: ImportedAnswer, named_in_file: bool) -> str:
        name = answer.label.annotator
        if self.is_model:
            self._name_in_file = self._name_in_file or name
            if answer.rater_number > 1 or fold(name) not in ("", fold(self._name_in_file)):
                raise RowError(
                    "it has another annotator's answer, and --model takes those of one. Name the model's "
                    "column with --map value=COLUMN, or leave the names out with --map annotator="
                )
            return self._default_annotator
        if answer.rater_number:
            self.has_numbered_raters = True
            name = f"{'rater' if self._is_login_name else self._default_annotator} {answer.rater_number}"
            self._run.remark(
                "answer",
                "Annotators are named by their place",
                name,
                "Kappa by pairs takes each place for one person.",
            )
        if not name and named_in_file and self._is_login_name:
            raise RowError(
                "it names no annotator. Fill the cell in, or say whose such rows are with --as NAME."
            )
        name = name or self._default_annotator
        return name if answer.is_log_entry else self._run.first_spelling("annotator", name)

    def _locate(self, answer: ImportedAnswer, named_in_file: bool) -> tuple[Label, Output]:
        """The answer's label with its unit, annotator and round filled in, and its output."""
        output, label = self._finder.find(answer.target, bool(answer.other)), answer.label
        if answer.other:
            other = self._finder.find(answer.other, True)
            unit, value = Unit(output.key, other=other.key), self.votes.value(answer, output, other)
        else:
            unit, value = answer.question.unit.unit(output.key, self._number(output, answer)), label.value
        if any(not 0 <= mark.start <= mark.end <= len(output.text) for mark in label.spans):
            raise RowError(f"its marked words lie outside the text of {output.id}.")
        annotator = self._annotator_of(answer, named_in_file)
        kind = "model" if self.is_model else label.kind
        label = replace(label, **unit._asdict(), value=value, annotator=annotator, kind=kind)
        return self._rounds.with_round(label, answer), output

    def _number(self, output: Output, answer: ImportedAnswer) -> int:
        """The number of the claim or point that an answer is about, if it is about either."""
        if answer.question.unit is UnitKind.POINT:
            return self._points.find(output, answer)
        try:
            claim = find_answered_claim(output, answer)
        except RowError:
            if not answer.rejected:
                self._claim_numbers.note_misfit(output, answer)
            raise
        if claim and answer.label.claim and not (answer.region.text.strip() or answer.rejected):
            self._claim_numbers.note_bare_number(output)
        return claim

    def end_file(self, name: str) -> None:
        """Settle what could only be told from all the rows of a file."""
        self._finder.end_file(name)
        self.votes.end_file(name)
        for answer, label in self._rounds.end_file(name):
            try:
                if output := outputs.get(self._run.store, label.output):
                    self._add(answer, label, output)
            except RowError as error:
                raise SciReadError(f"{name}, {self._run.place.removeprefix(f'{name}, ')}: {error}") from None

    def as_next_rater(self, answer: ImportedAnswer) -> ImportedAnswer:
        """An answer numbered by how many rows have answered the same question about the same unit."""
        label, _ = self._locate(answer, named_in_file=False)
        key = repr((*label.unit.either_way, label.question, label.round))
        number = (self._run.ledger.get(_REPEAT_COUNTS, key) or 0) + 1
        self._run.ledger.put(_REPEAT_COUNTS, key, number)
        return answer._replace(rater_number=number)

    def put(self, answer: ImportedAnswer, named_in_file: bool) -> None:
        """Add an answer unless the study has it. `named_in_file` says that its file names annotators."""
        if answer.rejected:
            self._note_rejected(answer)
            return
        label, output = self._locate(answer, named_in_file)
        may_be_pooled = not (named_in_file or answer.label.annotator or answer.rater_number)
        if not (self._is_repeat(label, output, may_be_pooled) or self._rounds.holds_back(label, answer)):
            self._add(answer, label, output)

    def _add(self, answer: ImportedAnswer, label: Label, output: Output) -> None:
        """Add an answer whose `label` has its slot, unless the study has it."""
        run, entries = self._run, self._log(output.key).get(label.slot, [])
        self._check_evidence(label, output)
        for mark in label.spans:
            if mark.kind not in (*self._protocol.error_kinds, *ERROR_KINDS):
                run.remark("mark", "Kept with a kind that is not among the protocol's error_kinds", mark.kind)
        self.unclear_count += answer.may_be_missing
        if label.point and (label.value is not None or label.revision > 1 or any(label.remarks)):
            self._points.note_labelled(output)
        self.annotators[label.annotator] = None
        if label.kind != "model" and not answer.is_log_entry:
            self.people[label.annotator] = None
        if answer.set_aside:
            self._to_set_aside.add(label.annotator)
        if answer.is_log_entry and any(
            entry.id == label.id and _same_answer(entry, label) for entry in entries
        ):
            run.counts["label", "unchanged"] += 1
        elif label.value is None and label.revision == 1 and not (entries or any(label.remarks)):
            run.remark("row", "Left out, with an empty value", output.id, _PANDAS_ADVICE)
        elif (
            answer.is_log_entry
            and not run.ledger.get(_RESTORED_IDS, label.id)
            and not imports.has_log_entry(run.store, label.id)
        ):
            run.ledger.put(_RESTORED_IDS, label.id, True)
            self._append(self._after_answer_before(label, entries, answer.before_others), "new")
        else:  # Made elsewhere, or edited since it was exported.
            if answer.is_log_entry and label.value is None and entries and entries[-1].value is not None:
                run.remark("label", "Left as answered, though the value is empty", output.id, _PANDAS_ADVICE)
            self._revise(
                label,
                entries,
                output,
                by_login_name=self._is_login_name and not answer.label.annotator,
                before=answer.before_others,
                may_clear_truth=answer.is_log_entry and answer.states_true_in_paper,
            )

    def _check_evidence(self, label: Label, output: Output) -> None:
        """Remark on passages that the paper lacks. They are kept: its text may have changed since they were cited."""
        if label.evidence:
            paper = papers.get(
                self._run.store, output.paper, {paper_field(each.field) for each in label.evidence}
            )
            if any(
                stored_text(paper, field, output)[start:end] != text
                for field, start, end, text in label.evidence
            ):
                self._run.remark(
                    "label",
                    f"A cited passage is not at its place in the {'output' if label.point else 'paper'}",
                    output.id,
                    "Its text is kept.",
                )

    def _is_repeat(self, label: Label, output: Output, may_be_pooled: bool) -> bool:
        """Whether an earlier row gave this answer. One that gave another is refused.

        An exported log has several entries for a slot. Any other file must give one answer.
        """
        ledger, key = self._run.ledger, _ledger_key(label.slot)
        seen = ledger.get(_SEEN_ANSWERS, key) or []
        for earlier in seen:
            if earlier.label_id and label.id and earlier.label_id != label.id:
                continue
            if earlier.value != label.value or may_be_pooled:
                self._run.note_clash(earlier.place)
            if earlier.value != label.value:
                other = outputs.get(self._run.store, label.other)
                unit = output.id + (f" and {other.id if other else 'the other'}" if label.other else "")
                if label.unit.number:
                    unit = f"{label.unit.kind} {label.unit.number} of {unit}"
                raise RowError(
                    f"{label.annotator} answers {label.question} for {unit} with "
                    f"{quote(label.value or '')}, but with {quote(earlier.value or '')} in {earlier.place}."
                )
            return True
        ledger.put(_SEEN_ANSWERS, key, [*seen, _SeenAnswer(label.value, self._run.place, label.id)])
        return False

    def _after_answer_before(self, label: Label, entries: list[Label], before: EarlierAnswer | None) -> Label:
        """Add the answer that its annotator gave before seeing others', unless the slot has it or a later entry.

        Returns `label` with a revision above that answer's.
        """
        known, highest = answer_before_others(entries), entries[-1].revision if entries else 0
        if before and len(self._run.ledger.get(_SEEN_ANSWERS, _ledger_key(label.slot)) or ()) > 1:
            return label  # A release has that answer in a row of its own.
        if before is None or (known and known.value == before.value) or label.revision <= highest:
            return label
        revision = max(label.revision - 1, highest + 1)
        earlier = replace(label, id=new_key(), revision=revision, others_seen="unknown")
        earlier = replace(earlier, note="", spans=(), evidence=(), true_in_paper=False)
        self._run.labels.append(replace(earlier, **before._asdict()))
        self._note_options(label.question, before.value)
        return replace(label, revision=revision + 1)

    def _revise(
        self,
        label: Label,
        entries: list[Label],
        output: Output,
        by_login_name: bool,
        before: EarlierAnswer | None,
        may_clear_truth: bool,
    ) -> None:
        """Append a label as the next revision after a slot's `entries`, unless it adds nothing to them.

        What it leaves empty stays as it was. So does `true_in_paper`, unless `may_clear_truth`.
        """
        run = self._run
        if not entries:
            if self._rounds.last_answered(label):
                label = self._with_looks(replace(label, redo=label.redo or self._rounds.redo(label)))
            self._append(self._after_answer_before(replace(label, id=new_key()), [], before), "new")
            return
        current = entries[-1]
        if any(entry.id == label.id and label.value not in (None, entry.value) for entry in entries):
            # The answer was edited in an export, so what its row says of the screen is about another.
            label = replace(
                label, seconds=None, others_seen="unknown", repeated=False, **Presentation()._asdict()
            )
            before = None
        label = replace(
            label,
            id=new_key(),
            revision=current.revision + 1,
            value=label.value or current.value,
            redo=label.redo or current.redo or self._rounds.redo(label),
            note=label.note or current.note,
            spans=label.spans or current.spans,
            evidence=label.evidence or current.evidence,
            true_in_paper=label.true_in_paper or (current.true_in_paper and not may_clear_truth),
            scores_seen="yes" if current.scores_seen == "yes" else label.scores_seen,
        )
        overrules = current.value not in (None, label.value)
        imported_values = [entry.value for entry in entries if not entry.was_asked_in_sciread]
        if _same_answer(current, label):
            run.counts["label", "unchanged"] += 1
        elif current.was_asked_in_sciread and label.value != current.value and label.value in imported_values:
            # This answer was imported before, and then corrected on screen.
            run.counts["label", "unchanged"] += 1
            run.remark("label", "Left as corrected in sciread since an earlier import", output.id)
        elif by_login_name and overrules:
            who = "your login name" if label.annotator == self._default_annotator else "who has only a number"
            raise RowError(
                f"it would change an answer by {label.annotator}, {who}. "
                "Say whose labels these are with --as NAME."
            )
        else:
            if overrules:
                run.remark("label", "Answered anew", output.id, "The earlier answers stay in the history.")
            self._append(self._after_answer_before(self._with_looks(label), entries, before), "changed")

    def _with_looks(self, label: Label) -> Label:
        """A second answer, marked if its annotator has been shown another's since the first."""
        seen = answer_sightings.places_seen(self._run.store, label.annotator, label.output)
        return replace(label, others_seen="yes") if label.place in seen else label

    def _note_rejected(self, answer: ImportedAnswer) -> None:
        self._run.remark("answer", "Left out as rejected work", answer.label.annotator)
        with suppress(RowError):  # Rejected work may make no sense.
            label, output = self._locate(answer, named_in_file=True)
            self._run.ledger.put(
                _REJECTED_ANSWERS, _ledger_key(label.slot), _RejectedAnswer(label.slot, output.id)
            )

    def withdraw_rejected(self) -> None:
        """Take back what came in before it was rejected, unless the worker has done it again."""
        for key, (slot, output_id) in self._run.ledger.items(_REJECTED_ANSWERS):
            last = next(reversed(self._log(slot.unit.output).get(slot, [])), None)
            if last and last.value is not None and not self._run.ledger.get(_SEEN_ANSWERS, key):
                self._append(
                    replace(
                        last,
                        id=new_key(),
                        revision=last.revision + 1,
                        value=None,
                        time=now(),
                        others_seen="unknown",
                    ),
                    "changed",
                )
                self._run.remark("label", "Taken back as rejected since an earlier import", output_id)

    def _append(self, label: Label, state: RecordState) -> None:
        self._run.counts["label", state] += 1
        self._run.labels.append(label)
        self._note_options(label.question, label.value)
        self._run.count_size(
            label.value or "", label.note, label.wording, *(each.text for each in label.evidence)
        )

    def _note_options(self, name: str, value: str | None) -> None:
        question = self._protocol.question(name)
        self._chosen.setdefault(name, set()).update(question.chosen(value) if question else ())
