"""Adding outputs to a study, without ever changing the text under a label."""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.outputs import OutputRow
from sciread.readers.mapping.scores import NO_VALUE_NOTE
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.store import imports, labels, outputs, protocols, scores, settings
from sciread.store.ledger import LedgerTopic
from sciread.text.claims import split_claims
from sciread.workflows import protocol
from sciread.workflows.importing.matching import OutputFinder, OutputIndex
from sciread.workflows.importing.papers import SEEN_PAPERS, differs, identify, put_paper
from sciread.workflows.importing.run import ImportRun
from sciread.workflows.importing.scores import put_score


class _SeenOutput(NamedTuple):
    content_hash: int
    place: str
    key: str


_SEEN_OUTPUTS = LedgerTopic[_SeenOutput]("outputs")
"""By id, the outputs that this import has read."""
_SAMPLE_COUNTS = LedgerTopic[int]("sample counts")
"""By file and default id, how many outputs have come with no id of their own."""
_OUTPUT_CHANGES = LedgerTopic[dict[str, Any]]("output changes")
"""By key, new values for the fields of stored outputs."""


def default_id(paper: str, task: str, system: str) -> str:
    """The id of an output that was given none: `p1-summary-bart`."""
    return "-".join(part for part in (paper, task, system) if part)


def _comparable_text(text: str) -> str:
    """Text without what saving a file changes: its line ends and outer space."""
    return text.replace("\r\n", "\n").strip()


def _twin_key(output: Output) -> str:
    """A key that is equal for outputs with the same text, system and task, whatever their paper."""
    return str(hash((_comparable_text(output.text), output.system, output.task)))


_BY_TWIN_KEY = OutputIndex(LedgerTopic("twins"), _twin_key)


class OutputImporter:
    """Adds the outputs of one import, with their papers and scores."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self._first_task = ""
        self._finder = OutputFinder(run)
        self._had_outputs = imports.has_outputs(run.store)
        run.add_known_names("system", imports.systems(run.store))
        run.final_writes.append(self._write_changes)

    def put(self, row: OutputRow, file: str) -> None:
        run, output = self._run, row.output
        if not row.exported:
            output = replace(output, system=run.first_spelling("system", output.system))
        paper = identify(run, row.paper)
        if not paper.id:  # With no source to tell by, outputs are of one paper only if their reference is.
            text = "\n".join(output.reference) or output.id or output.text
            digest = hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
            paper = replace(paper, id=output.id if output.id and not output.reference else f"p{digest}")
        output = replace(
            output, paper=put_paper(run, paper), id=output.id or self._new_id(paper, output, file)
        )
        self._first_task = self._first_task or output.task
        content_hash = hash((output.text, output.claims, output.paper, output.system, output.task))
        if earlier := run.ledger.get(_SEEN_OUTPUTS, output.id):
            if earlier.content_hash != content_hash:
                advice = (
                    "paper=COLUMN --map id= if the ids are the papers'" if row.output.id else "system=@file"
                )
                raise RowError(
                    f"{earlier.place} has another output with the id {output.id}. Try --map {advice}."
                )
            run.remark("row", "Read once though given twice", output.id)
            key = earlier.key
        else:
            key = self._add_or_replace(output, row.has_claims)
            if self._had_outputs and key == output.key and not row.output.id and not row.paper.id:
                self._warn_if_twin(output)
            run.ledger.put(_SEEN_OUTPUTS, output.id, _SeenOutput(content_hash, run.place, key))
        for metric, value in row.scores.items():
            score = Score(key, metric, value, note=NO_VALUE_NOTE if value is None else "")
            put_score(run, score, output_is_new=key == output.key)

    def _warn_if_twin(self, output: Output) -> None:
        """Warn if another paper has this output. With no ids, a corrected source looks like a new paper."""
        run = self._run
        twins = self._finder.look_up(_BY_TWIN_KEY, _twin_key(output))
        latest = outputs.find(run.store, twins[-1]) if twins else None
        if output.text.strip() and latest and latest.paper != output.paper:
            advice = (
                f"If the source was corrected, take this import back "
                f"(sciread import list {shell.quote(run.store.path)}), "
                "and give the new source to `import papers` under the paper's id."
            )
            run.remark("output", "Added again, for another source", output.id, advice)

    def _new_id(self, paper: Paper, output: Output, file: str) -> str:
        """An id for an output with none. Further samples of one system and paper are numbered in file order."""
        base_id = default_id(paper.id, output.task, output.system)
        key = repr((file, base_id))
        number = (self._run.ledger.get(_SAMPLE_COUNTS, key) or 0) + 1
        self._run.ledger.put(_SAMPLE_COUNTS, key, number)
        return base_id if number == 1 else f"{base_id}-{number}"

    def _add_or_replace(self, output: Output, has_claims: bool) -> str:
        """Add an output, or update or replace the stored one with its id. Returns the key that it has then."""
        run = self._run
        stored = outputs.find(run.store, output.id) if self._had_outputs else None
        if stored:
            difference = _difference(stored, output, has_claims)
            if difference is None:
                self._queue_changes(stored, output)
                return stored.key
            self._check_replaceable(stored, difference)
            run.replaced_outputs.append(stored.key)
            run.remark(
                "output",
                f"Replaced by {difference}",
                output.id,
                "If these were other outputs, remove this import and give them their own --map system=:NAME",
            )
        output = replace(output, claims=output.claims if has_claims else split_claims(output.text))
        run.counts["output", "changed" if stored else "new"] += 1
        if not output.text.strip():
            run.remark("output", "Kept though empty", output.id)
        run.outputs.append(output)
        run.count_size(output.text, *output.reference, output.extra, output.generation)
        return output.key

    def _check_replaceable(self, stored: Output, difference: str) -> None:
        store = self._run.store
        if labels.has_entries(store, stored.key):
            raise RowError(f"{difference} for {stored.id}, which has labels. Give it another id or system.")
        if imports.is_assigned(store, stored.key):
            raise RowError(
                f"{difference} for {stored.id}, which is assigned and may have labels in someone's copy. "
                "Give it another id or system."
            )

    def _queue_changes(self, stored: Output, given: Output) -> None:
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
        self._run.counts["output", "changed" if changes else "unchanged"] += 1
        if changes:
            self._run.ledger.put(_OUTPUT_CHANGES, stored.key, changes)

    def _write_changes(self) -> None:
        """Write the queued changes, and drop the scores that rested on a reference that has changed."""
        store = self._run.store
        reference_metrics = [
            key for key, measure in scores.measures(store).items() if "reference" in measure.reads
        ]
        for key, changes in self._run.ledger.items(_OUTPUT_CHANGES):
            imports.update_output(store, key, changes)
            if changes.keys() & {"reference", "copy_of"}:
                scores.drop(store, key, reference_metrics)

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


def _difference(stored: Output, given: Output, has_claims: bool) -> str | None:
    """What makes `given` another output than `stored`, in words for a message. None if it is the same."""
    if _comparable_text(stored.text) != _comparable_text(given.text):
        return "new text"
    if has_claims and _claim_texts(stored) != _claim_texts(given):
        return "new claims"
    if stored.paper != given.paper:
        return "another paper"
    return "another task" if stored.task != given.task else None


def _claim_texts(output: Output) -> list[str]:
    return [_comparable_text(output.text[start:end]) for start, end in output.claims]
