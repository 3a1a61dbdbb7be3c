"""Adding outputs to a study, without ever changing the text under a label."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.listed_outputs import without_set_aside
from sciread.readers.mapping.outputs import OutputRow
from sciread.readers.mapping.scores import NO_VALUE_NOTE
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.store import imports, labels, outputs, protocols, scores, settings, team, worklists
from sciread.store.ledger import LedgerTopic
from sciread.text.claims import split_plain_claims
from sciread.workflows import protocol
from sciread.workflows.importing.cut_remarks import CutRemarks
from sciread.workflows.importing.cuts import DEFAULT_SPLIT, Split, cut_claims
from sciread.workflows.importing.holds import Holds
from sciread.workflows.importing.joining import PaperFinder
from sciread.workflows.importing.matching import GIVEN_ID, OutputFinder
from sciread.workflows.importing.output_doubts import has_long_item
from sciread.workflows.importing.papers import SEEN_PAPERS, differs, identify, put_paper
from sciread.workflows.importing.recut import Recutter, remark_kept
from sciread.workflows.importing.run import ImportRun
from sciread.workflows.importing.scores import put_score
from sciread.workflows.study import drop_flags_on_reference


class _SeenOutput(NamedTuple):
    content_hash: int
    place: str
    key: str
    system: str
    file: str


_SEEN_OUTPUTS = LedgerTopic[_SeenOutput]("outputs")
"""By id, the outputs that this import has read."""
_SAMPLE_COUNTS = LedgerTopic[int]("sample counts")
"""By file and default id, how many outputs have come with no id of their own."""
_OWN_IDS = LedgerTopic[str]("own ids")
"""By system and given id, the id that an output got because another system's had the given one."""
_UNDECIDED = LedgerTopic[tuple[OutputRow, str, str]]("undecided outputs", may_be_long=True)
"""Rows that give a stored id and text another system, each with its file and place."""
_OUTPUT_CHANGES = LedgerTopic[dict[str, Any]]("output changes", may_be_long=True)
"""By key, new values for the fields of stored outputs."""


def default_id(paper: str, task: str, system: str) -> str:
    """The id of an output that was given none: `p1-summary-bart`."""
    return "-".join(part for part in (paper, task, system) if part)


def _comparable_text(text: str) -> str:
    """Text without what saving a file changes: its line ends and outer space."""
    return text.replace("\r\n", "\n").strip()


class OutputImporter:
    """Adds the outputs of one import, with their papers and scores.

    `split` is the cut that the user asked for. Without one, the outputs that the study has keep their claims.
    """

    def __init__(self, run: ImportRun, split: Split | None = None) -> None:
        self._run, self._split = run, split
        self._cut_remarks, self._holds = CutRemarks(run), Holds(run.store)
        self.recutter = Recutter(run)
        self._first_task = ""
        self.has_id_of_two_systems = False
        self._finder, self._paper_finder = OutputFinder(run), PaperFinder(run)
        self._had_outputs = imports.has_outputs(run.store)
        self._second_systems: set[tuple[str, str]] = set()
        """Pairs of a stored system and another that has come with the same ids for other texts."""
        run.add_known_names("system", imports.systems(run.store))
        run.final_writes.append(self._write_changes)

    def put(self, row: OutputRow, file: str) -> None:
        run, output, given_id = self._run, row.output, row.output.id
        paper = identify(run, row.paper)
        if not paper.id:
            paper_id, task = self._paper_finder.find(output, row.has_task)
            paper, output = replace(paper, id=paper_id), replace(output, task=task)
        system = output.system if row.exported else run.first_spelling("system", output.system)
        output_id = output.id or self._new_id(default_id(paper.id, output.task, system), file)
        # Where the study may have the output already, it is split only once it proves to be new.
        claims = output.claims if self._had_outputs else self._claims_of(row)
        output = replace(output, id=output_id, paper=put_paper(run, paper), system=system, claims=claims)
        self._first_task = self._first_task or output.task
        row = row._replace(paper=paper, output=output)
        first_system = self._other_system_with_id(output, file) if given_id else None
        if first_system is None:
            self._put(row, file)
        elif self._may_be_renamed(output):
            row = row._replace(paper=Paper(paper.id))  # Its texts are in the study already.
            run.ledger.put(_UNDECIDED, output.key, (row, file, run.place))
        else:
            self._second_systems.add((first_system, system))
            self._put(self._with_own_id(row), file)

    def _claims_of(self, row: OutputRow) -> tuple[Span, ...]:
        """The claims of a row's output. Those of an export win over any cut."""
        if row.has_claims and row.exported:
            return row.output.claims
        return cut_claims(row.output, self._split or DEFAULT_SPLIT)

    def _other_system_with_id(self, output: Output, file: str) -> str | None:
        """The system of another file's output with this id, if it is another. Each numbers its outputs alike."""
        if not output.system:
            return None
        if earlier := self._run.ledger.get(_SEEN_OUTPUTS, output.id):
            return earlier.system if earlier.system != output.system and earlier.file != file else None
        stored = self._stored(output.id)
        return stored.system if stored and stored.system != output.system else None

    def _may_be_renamed(self, output: Output) -> bool:
        """Whether the study's output with this id has this text, so that the row may only name its system anew."""
        stored = self._stored(output.id)
        return (
            stored is not None
            and _comparable_text(stored.text) == _comparable_text(output.text)
            and not self._run.ledger.get(_SEEN_OUTPUTS, output.id)
            and all(other.system != output.system for other in self._finder.with_given_id(output.id))
        )

    def put_undecided(self) -> None:
        """Add the rows that waited: as a second system's if any of its texts differed, and else as a new name."""

        def put(row: OutputRow, file: str) -> None:
            first_system = self._other_system_with_id(row.output, file)
            earlier = self._run.ledger.get(_SEEN_OUTPUTS, row.output.id)
            is_taken = first_system is not None and earlier is not None
            is_second = is_taken or (first_system, row.output.system) in self._second_systems
            self._put(self._with_own_id(row) if is_second else row, file)

        put_late(self._run, (waiting for _, waiting in self._run.ledger.items(_UNDECIDED)), put)

    def _with_own_id(self, row: OutputRow) -> OutputRow:
        """A second system's output under the id that it got before, or else under a default one."""
        run, output = self._run, row.output
        key = repr((output.system, output.id))
        stored_ids = (
            other.id for other in self._finder.with_given_id(output.id) if other.system == output.system
        )
        own_id = run.ledger.get(_OWN_IDS, key) or next(stored_ids, None)
        if own_id is None:
            base_id = default_id(row.paper.id, output.task, output.system)
            candidates = (base_id if number == 1 else f"{base_id}-{number}" for number in count(1))
            own_id = next(candidate for candidate in candidates if self._is_free(candidate, output))
            run.remark(
                "output",
                "Given new ids, as another system's outputs have theirs",
                f"{output.id} as {own_id}",
                "Labels and scores for those ids must name the system.",
            )
        run.ledger.put(_OWN_IDS, key, own_id)
        return row._replace(output=replace(output, id=own_id, extra={**output.extra, GIVEN_ID: output.id}))

    def _is_free(self, output_id: str, output: Output) -> bool:
        """Whether no other output than this very one has an id."""
        stored = self._stored(output_id)
        is_other = stored and (stored.text != output.text or GIVEN_ID in stored.extra)
        return not (is_other or self._run.ledger.get(_SEEN_OUTPUTS, output_id))

    def _put(self, row: OutputRow, file: str) -> None:
        run, output = self._run, row.output
        content_hash = hash((output.text, output.claims, output.paper, output.system, output.task))
        if earlier := run.ledger.get(_SEEN_OUTPUTS, output.id):
            if earlier.content_hash != content_hash:
                if earlier.system == output.system:
                    run.note_clash(earlier.place)
                else:
                    self.has_id_of_two_systems = True
                advice = _advice_on_same_id(earlier, output, file)
                raise RowError(f"{earlier.place} has another output with the id {output.id}.{advice}")
            run.remark("row", "Read once though given twice", output.id)
            key = earlier.key
        else:
            key = self._add_or_replace(row)
            run.ledger.put(
                _SEEN_OUTPUTS, output.id, _SeenOutput(content_hash, run.place, key, output.system, file)
            )
        for metric, value in row.scores.items():
            score = Score(key, metric, value, note=NO_VALUE_NOTE if value is None else "")
            put_score(run, score, output_is_new=key == output.key)

    def _stored(self, output_id: str) -> Output | None:
        return outputs.find(self._run.store, output_id) if self._had_outputs else None

    def _new_id(self, base_id: str, file: str) -> str:
        """An id for an output with none. Further samples of one system and paper are numbered in file order."""
        key = repr((file, base_id))
        number = (self._run.ledger.get(_SAMPLE_COUNTS, key) or 0) + 1
        self._run.ledger.put(_SAMPLE_COUNTS, key, number)
        return base_id if number == 1 else f"{base_id}-{number}"

    def _add_or_replace(self, row: OutputRow) -> str:
        """Add an output, or update or replace the stored one with its id. Returns the key that it has then."""
        run, output, has_claims = self._run, row.output, row.has_claims
        stored = self._stored(output.id)
        if stored:
            difference = _difference(stored, row)
            if difference is None and not has_claims and self._was_one_long_claim(stored):
                difference = "new claims"
            if difference is None:
                self._queue_changes(stored, output, self._cut_again(stored, row))
                return stored.key
            self._check_replaceable(stored, difference)
            run.replaced_outputs.append(stored.key)
            run.remark(
                "output",
                f"Replaced by {difference}",
                output.id,
                "If these were other outputs, remove this import and give them their own --map system=:NAME",
            )
        if self._had_outputs:
            output = replace(output, claims=self._claims_of(row))
        self._cut_remarks.note(output)
        if output.listed and not row.exported and has_long_item(output):
            run.remark("output", "One claim holds several sentences, as an item of a list", output.id)
        run.counts["output", "changed" if stored else "new"] += 1
        if not output.text.strip():
            run.remark("output", "Kept though empty", output.id)
        run.outputs.append(output)
        run.count_size(output.text, *output.reference, output.extra, output.generation)
        return output.key

    def _cut_again(self, stored: Output, row: OutputRow) -> bool:
        """Give a stored output the cut that was asked for, if that is another and it may. Says whether it did."""
        if self._split is None or (row.has_claims and row.exported) or not stored.text:
            return False
        is_same_list = stored.listed and row.output.listed and stored.text == row.output.text
        if (stored.listed or row.output.listed) and not is_same_list:
            return False
        claims = cut_claims(row.output if is_same_list else stored, self._split)
        if claims == stored.claims:
            return False
        if reason := self._holds.on([stored.key]).get(stored.key):
            remark_kept(self._run.remarks, stored.id, reason)
        else:
            self.recutter.put(stored, claims)
        return not reason

    def _was_one_long_claim(self, stored: Output) -> bool:
        """Whether an output came as a list of one text with several claims, and can still be split."""
        store = self._run.store
        return (
            stored.listed
            and len(stored.claims) == 1 < len(split_plain_claims(stored.text))
            and not (labels.has_entries(store, stored.key) or imports.is_assigned(store, stored.key))
            and not team.packs_out(store)
        )

    def _check_replaceable(self, stored: Output, difference: str) -> None:
        store = self._run.store
        if labels.has_entries(store, stored.key):
            raise RowError(f"{difference} for {stored.id}, which has labels. Give it another id or system.")
        if imports.is_assigned(store, stored.key):
            raise RowError(
                f"{difference} for {stored.id}, which is assigned and may have labels in someone's copy. "
                "Give it another id or system."
            )
        # Where nothing is assigned, a pack has every output.
        if (owners := team.packs_out(store)) and not worklists.has_assignments(store):
            raise RowError(
                f"{difference} for {stored.id}, which may have labels in the pack of {', '.join(sorted(owners))}. "
                "Merge that first, or give it another id or system."
            )

    def _queue_changes(self, stored: Output, given: Output, is_cut_again: bool) -> None:
        """Note what else is said of a stored output. It keeps its key, and so its labels, scores and flags."""
        new_extra = {
            name: value for name, value in given.extra.items() if differs(stored.extra.get(name), value)
        }
        values: dict[str, Any] = {
            "system": given.system,
            "reference": given.reference,
            "inputs": given.inputs,
            "generation": given.generation,
            "extra": {**stored.extra, **new_extra},
        }
        changes = {name: value for name, value in values.items() if value and value != getattr(stored, name)}
        if given.copy_of != stored.copy_of and (given.copy_of or given.reference):
            changes["copy_of"] = given.copy_of
        self._run.counts["output", "changed" if changes or is_cut_again else "unchanged"] += 1
        if "reference" in changes:
            self._run.papers_of_new_references.add(stored.paper)
        if changes:
            self._run.ledger.put(_OUTPUT_CHANGES, stored.key, changes)

    def _write_changes(self) -> None:
        """Write the queued changes, and drop the scores that rested on a reference that has changed."""
        store = self._run.store
        reference_metrics = [
            key for key, measure in scores.measures(store).items() if "reference" in measure.reads
        ]
        for stored_key, changes in self._run.ledger.items(_OUTPUT_CHANGES):
            for key in filter(None, [stored_key, self.recutter.successor_key(stored_key)]):
                imports.update_output(store, key, changes)
                if changes.keys() & {"reference", "copy_of"}:
                    scores.drop(store, key, reference_metrics)
                if "reference" in changes:
                    drop_flags_on_reference(store, key)

    def choose_protocol(self) -> None:
        """Set the protocol by the task of the first outputs, and again if those were a mistake and are gone."""
        store = self._run.store
        chosen_by_task = settings.get(store, "protocol_by_task") == len(protocols.history(store))
        if protocols.current(store) is None or (chosen_by_task and not self._had_outputs):
            protocol.change(store, protocol.default_for(self._first_task))
            settings.put(store, "protocol_by_task", len(protocols.history(store)))

    def warn_of_missing_sources(self) -> None:
        run = self._run
        for paper_id, seen in run.ledger.items(SEEN_PAPERS):
            if seen.fields.keys() & {"source", "abstract", "title"}:
                continue
            if seen.state == "new" or not imports.has_source(run.store, seen.key):
                advice = f"Add it with: sciread import papers {shell.quote(run.store.path)} FILE"
                run.remark("paper", "No source to check against", paper_id, advice)


def put_late(
    run: ImportRun, rows: Iterable[tuple[OutputRow, str, str]], put: Callable[[OutputRow, str], None]
) -> None:
    """Put rows that waited for the end of the files, each given with its file and place."""
    for row, file, place in rows:
        run.place = place
        try:
            put(row, file)
        except RowError as error:
            raise SciReadError(f"{file}, {place.removeprefix(f'{file}, ')}: {error}") from None


def _advice_on_same_id(earlier: _SeenOutput, output: Output, file: str) -> str:
    if earlier.file != file:
        return f" Try --map system={'@folder' if Path(earlier.file).stem == Path(file).stem else '@file'}."
    return (
        ""
        if earlier.system != output.system
        else " Try --map paper=COLUMN --map id= if the ids are the papers'."
    )


def _difference(stored: Output, row: OutputRow) -> str | None:
    """What makes a row's output another than `stored`, in words for a message. None if it is the same."""
    given = row.output
    if _comparable_text(stored.text) != _comparable_text(given.text):
        return "new text"
    # A list's items are the same whether or not its cut took the reasoning and tokens off them.
    if row.has_claims and _claim_texts(stored, row.exported) != _claim_texts(given, row.exported):
        return "new claims"
    if stored.paper != given.paper:
        return "another paper"
    return "another task" if stored.task != given.task else None


def _claim_texts(output: Output, with_set_aside: bool) -> list[str]:
    claims = output.claims if with_set_aside else without_set_aside(output.text, output.claims)
    return [_comparable_text(output.text[start:end]) for start, end in claims]
