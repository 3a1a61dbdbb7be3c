"""Adding outputs to a study, without ever changing the text under a label."""

import hashlib
from dataclasses import replace
from typing import Any

from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.outputs import OutputRow
from sciread.readers.mapping.scores import NO_VALUE_NOTE
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.store import imports, labels, outputs, protocols, scores, settings
from sciread.text.claims import split_claims
from sciread.workflows import protocol
from sciread.workflows.importing.matching import OutputFinder
from sciread.workflows.importing.papers import differs, identify, put_paper
from sciread.workflows.importing.run import ImportRun
from sciread.workflows.importing.scores import put_score


def default_id(paper: str, task: str, system: str) -> str:
    return "-".join(part for part in (paper, task, system) if part)


def _words(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _authorship(output: Output) -> str:
    return str(hash((_words(output.text), output.system, output.task)))


class OutputImporter:
    def __init__(self, intake: ImportRun) -> None:
        self._intake = intake
        self._first_task = ""
        self._finder = OutputFinder(intake)
        self._had_outputs = imports.has_outputs(intake.store)
        intake.know("system", imports.systems(intake.store))
        intake.last_steps.append(self._describe_all)

    def put(self, row: OutputRow, file: str) -> None:
        intake, output = self._intake, row.output
        if not row.exported:
            output = replace(output, system=intake.spelling("system", output.system))
        paper = identify(intake, row.paper)
        if not paper.id:  # With no source to tell by, outputs are of one paper only if their reference is.
            text = "\n".join(output.reference) or output.id or output.text
            mark = hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
            paper = replace(paper, id=output.id if output.id and not output.reference else f"p{mark}")
        output = replace(
            output, paper=put_paper(intake, paper), id=output.id or self._new_id(paper, output, file)
        )
        self._first_task = self._first_task or output.task
        mark_of_row = hash((output.text, output.claims, output.paper, output.system, output.task))
        if earlier := intake.ledger.get("output", output.id):
            if earlier[0] != mark_of_row:
                advice = (
                    "paper=COLUMN --map id= if the ids are the papers'" if row.output.id else "system=@file"
                )
                raise RowError(
                    f"{earlier[1]} has another output with the id {output.id}. Try --map {advice}."
                )
            intake.remark("row", "Read once though given twice", output.id)
            key = earlier[2]
        else:
            key = self._store(output, row.has_claims)
            if self._had_outputs and key == output.key and not row.output.id and not row.paper.id:
                self._warn_if_twin(output)
            intake.ledger.put("output", output.id, [mark_of_row, intake.place, key])
        for metric, value in row.scores.items():
            score = Score(key, metric, value, note=NO_VALUE_NOTE if value is None else "")
            put_score(intake, score, is_new=key == output.key)

    def _warn_if_twin(self, output: Output) -> None:
        """With no ids, a row whose source was corrected looks like an output for another paper."""
        intake = self._intake
        twins = self._finder.alike("authorship", _authorship, _authorship(output))
        latest = outputs.find(intake.store, twins[-1]) if twins else None
        if output.text.strip() and latest and latest.paper != output.paper:
            advice = (
                f"If the source was corrected, take this import back "
                f"(sciread import list {shell.quote(intake.store.path)}), "
                "and give the new source to `import papers` under the paper's id."
            )
            intake.remark("output", "Added again, for another source", output.id, advice)

    def _new_id(self, paper: Paper, output: Output, file: str) -> str:
        """Further samples of one system for one paper are numbered in the order of their file."""
        alias = default_id(paper.id, output.task, output.system)
        number = (self._intake.ledger.get(f"samples in {file}", alias) or 0) + 1
        self._intake.ledger.put(f"samples in {file}", alias, number)
        return alias if number == 1 else f"{alias}-{number}"

    def _store(self, output: Output, has_claims: bool) -> str:
        intake = self._intake
        stored = outputs.find(intake.store, output.id) if self._had_outputs else None
        if stored:
            fault = _difference(stored, output, has_claims)
            if not fault:
                self._describe(stored, output)
                return stored.key
            self._check_replaceable(stored, fault)
            intake.replaced.append(stored.key)
            intake.remark(
                "output",
                f"Replaced by {fault}",
                output.id,
                "If these were other outputs, remove this import and give them their own --map system=:NAME",
            )
        output = replace(output, claims=output.claims if has_claims else split_claims(output.text))
        intake.counts["output", "changed" if stored else "new"] += 1
        if not output.text.strip():
            intake.remark("output", "Kept though empty", output.id)
        intake.outputs.append(output)
        intake.grew(output.text, *output.reference, output.extra, output.generation)
        return output.key

    def _check_replaceable(self, stored: Output, fault: str) -> None:
        store = self._intake.store
        if labels.any_on(store, stored.key):
            raise RowError(f"{fault} for {stored.id}, which has labels. Give it another id or system.")
        if imports.is_assigned(store, stored.key):
            raise RowError(
                f"{fault} for {stored.id}, which is assigned and may have labels in someone's copy. "
                "Give it another id or system."
            )

    def _describe(self, stored: Output, given: Output) -> None:
        """The same output keeps its key, and so its labels, scores and flags, when more is said about it."""
        said: dict[str, Any] = {
            "system": given.system,
            "reference": given.reference,
            "inputs": given.inputs,
            "generation": given.generation,
            "extra": {
                **stored.extra,
                **{n: v for n, v in given.extra.items() if differs(stored.extra.get(n), v)},
            },
        }
        changes = {name: value for name, value in said.items() if value and value != getattr(stored, name)}
        if given.copy_of != stored.copy_of and (given.copy_of or given.reference):
            changes["copy_of"] = given.copy_of
        self._intake.counts["output", "changed" if changes else "unchanged"] += 1
        if changes:
            self._intake.ledger.put("described", stored.key, changes)

    def _describe_all(self) -> None:
        store = self._intake.store
        compared = [key for key, measure in scores.measures(store).items() if "reference" in measure.reads]
        for key, changes in self._intake.ledger.items("described"):
            imports.describe_output(store, key, changes)
            if changes.keys() & {"reference", "copy_of"}:
                scores.drop(store, key, compared)

    def choose_protocol(self) -> None:
        """The task of the first outputs chooses, and chooses again if those were a mistake and are gone."""
        store = self._intake.store
        chosen = settings.get(store, "protocol_by_task") == len(protocols.history(store))
        if protocols.current(store) is None or (chosen and not self._had_outputs):
            protocol.change(store, protocol.default_for(self._first_task))
            settings.put(store, "protocol_by_task", len(protocols.history(store)))

    def warn_of_missing_sources(self) -> None:
        intake = self._intake
        for alias, (key, state, seen) in intake.ledger.items("paper"):
            if not seen.keys() & {"source", "abstract", "title"} and (
                state == "new" or not imports.has_source(intake.store, key)
            ):
                advice = f"Add it with: sciread import papers {shell.quote(intake.store.path)} FILE"
                intake.remark("paper", "No source to check against", alias, advice)


def _difference(stored: Output, given: Output, has_claims: bool) -> str:
    """What makes `given` another output. Line ends and outer space, which saving a file changes, do not."""
    if _words(stored.text) != _words(given.text):
        return "new text"
    if has_claims and _claims(stored) != _claims(given):
        return "new claims"
    if stored.paper != given.paper:
        return "another paper"
    return "another task" if stored.task != given.task else ""


def _claims(output: Output) -> list[str]:
    return [_words(output.text[start:end]) for start, end in output.claims]
