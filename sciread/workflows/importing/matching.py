"""Finding the output that a row of labels or scores is about."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_number, fold, quote
from sciread.readers.mapping.field_sources import map_option
from sciread.readers.mapping.outputs import is_task
from sciread.readers.mapping.targets import OutputRef
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.store import imports, outputs, papers
from sciread.store.ledger import LedgerTopic
from sciread.text.claims import read_claim
from sciread.text.markup.parsing import has_markup, readable
from sciread.text.markup.set_aside import answer_text
from sciread.workflows.importing.run import ImportRun

EXTENDED_CLAIM_COUNTS = LedgerTopic[int]("extended claim counts")
"""By key, how many claims an output with no text will have once this import's ratings are in."""
GIVEN_ID = "given_id"
"""The kept column with the id that an output came with, where another system's output had that id."""
_BY_GIVEN_ID = LedgerTopic[list[str]]("given ids")
_MAX_IDS_PER_KEY = 201
_MIN_CUT_CHARS = 200
_MAX_LISTED = 4


class OutputIndex(NamedTuple):
    """A way to look outputs up by something other than their exact id."""

    topic: LedgerTopic[list[str]]
    key_of: Callable[[Output], str]


def _text_hash(text: str) -> str:
    return str(hash(fold(text)))


def _letters(text: str) -> str:
    """A text without what another tool may change: case, spacing, punctuation, tags and garbled accents."""
    letters = "".join(filter(str.isalnum, fold(re.sub(r"</?[a-zA-Z][^<>]{0,200}>", "", html.unescape(text)))))
    plain = letters.encode("ascii", "ignore").decode()
    return plain if 2 * len(plain) > len(letters) else letters


def _is_text_of(output: Output, text: str) -> bool:
    """Whether a row's text is the output, one of its claims, or a start that was cut short."""
    if text == output.text:
        return True
    given, own = _letters(text), _letters(output.text)
    is_cut = text.rstrip().endswith(("…", "...")) or (
        len(text) > _MIN_CUT_CHARS and text.rstrip()[-1].isalnum()
    )
    claims = (_letters(output.text[start:end]) for start, end in output.claims)
    return (
        given == own
        or (is_cut and own.startswith(given))
        or given in claims
        or (has_markup(output.text) and given in map(_letters, _as_shown(output)))
    )


def _as_shown(output: Output) -> Iterator[str]:
    """An output without its reasoning and tokens, then without its markup, and then each claim as it is read."""
    yield answer_text(output.text)
    yield readable(output.text)
    for number in range(1, len(output.claims) + 1):
        claim = read_claim(output, number)
        yield from (claim.shown.text, claim.whole.text)


def _as_spreadsheet_id(output_id: str) -> str:
    """What a spreadsheet makes of an id that looks like a number."""
    try:
        return repr(as_number(output_id) or output_id)
    except RowError:
        return output_id


_BY_FOLDED_ID = OutputIndex(LedgerTopic("folded ids"), lambda output: fold(output.id))
_BY_SPREADSHEET_ID = OutputIndex(LedgerTopic("numeric ids"), lambda output: _as_spreadsheet_id(output.id))
_BY_TEXT = OutputIndex(LedgerTopic("texts"), lambda output: _text_hash(output.text))


def _why_several_fit(chosen: list[Output], in_pair: bool) -> str:
    """What a row leaves open, and the options that say it. It names no id, so that like rows share one line."""
    tasks, systems = (
        sorted({each.task for each in chosen}),
        sorted({each.system or "none" for each in chosen}),
    )
    by_id = (
        "give the ids with --map output_a=COLUMN --map output_b=COLUMN"
        if in_pair
        else "give the id with --map output=COLUMN"
    ) + " (COLUMN+COLUMN joins two, and COLUMN[-6:] takes a part)."
    if len(systems) > 1:
        options = "--map system_a=COLUMN --map system_b=COLUMN" if in_pair else "--map system=COLUMN"
        listed = ", ".join(systems[:_MAX_LISTED]) + ", …" * (len(systems) > _MAX_LISTED)
        return f"it fits several outputs, by the systems {listed}. Add {options} (:NAME for all rows), or {by_id}"
    if len(tasks) > 1:
        choices = " or ".join(map_option("task", f":{task}") for task in tasks[:_MAX_LISTED])
        return (
            f"it fits several outputs, of different tasks. Add --map task=COLUMN, or for all rows {choices}"
        )
    return f"it fits several outputs of one system and task. To say which, {by_id}"


class OutputFinder:
    """Finds the one output that a row means: by its id, its paper and system, or its text."""

    def __init__(self, run: ImportRun) -> None:
        self._run, self._store = run, run.store
        self._indexed: set[OutputIndex] = set()
        self._has_given_ids: bool | None = None
        self._is_ratings_only = imports.is_ratings_only(run.store)
        self._has_matched_text = False
        self._unsure_mismatch = ""
        self.find = lru_cache(maxsize=256)(self._find)

    def _by_id(self, output_id: str) -> Output | None:
        output = outputs.find(self._store, output_id, self._run.batch.id)
        if output and (claim_count := self._run.ledger.get(EXTENDED_CLAIM_COUNTS, output.key)):
            return replace(output, claims=(Span(0, 0),) * claim_count)
        return output

    def look_up(self, index: OutputIndex, key: str) -> list[str]:
        """The ids of the outputs that have this key in an index, which is built when a row first needs it."""
        ledger = self._run.ledger
        if index not in self._indexed:
            self._indexed.add(index)
            for output in outputs.stream(self._store):
                own_key = index.key_of(output)
                earlier = ledger.get(index.topic, own_key) or []
                ledger.put(index.topic, own_key, [*earlier[: _MAX_IDS_PER_KEY - 1], output.id])
        return ledger.get(index.topic, key) or []

    def with_given_id(self, output_id: str) -> list[Output]:
        """The outputs that came with this id and got another, since a first system's output had it."""
        ledger = self._run.ledger
        if self._has_given_ids is None:
            self._has_given_ids = False
            for given_id, own_id in imports.kept_values(self._store, GIVEN_ID):
                self._has_given_ids = True
                ledger.put(_BY_GIVEN_ID, given_id, [*(ledger.get(_BY_GIVEN_ID, given_id) or ()), own_id])
        return self._load(ledger.get(_BY_GIVEN_ID, output_id) or []) if self._has_given_ids else []

    def _find(self, target: OutputRef, in_pair: bool = False) -> Output:
        output = self._candidate(target, in_pair)
        if not self._is_ratings_only:  # Those outputs are made from the sheets, which are held to each other.
            self._check_paper_and_task(target, output)
            if target.text.strip():
                self._check_text(target, output)
        return output

    def _check_paper_and_task(self, target: OutputRef, output: Output) -> None:
        """Refuse a row whose id is that of another paper's or task's output than it names."""
        if target.task != output.task and is_task(target.task) and output.task != "summary":
            raise RowError(f"{output.id} has the task {output.task}, not {target.task}.")
        if not (target.id and target.paper):
            return
        key = papers.key_of(self._store, target.paper)
        own_id = papers.get(self._store, output.paper, only=()).id if key != output.paper else ""
        if key and own_id:
            raise RowError(
                f"{output.id} is an output of the paper {own_id}, not of {target.paper}. If the ids are out of "
                "date, go by paper and system with --map output="
            )
        if own_id:
            self._run.remark(
                "output", "Found by id, though the study has no such paper", f"{output.id} of {target.paper}"
            )

    def _check_text(self, target: OutputRef, output: Output) -> None:
        """Refuse a row that was given for another text. A column that fits no output may hold something else."""
        if _is_text_of(output, target.text):
            self._has_matched_text = True
            return
        fault = (
            f"{output.id} is {quote(output.text)} in the study, not {quote(target.text)}. If the file is about "
            "an earlier text, import that under another id. To go by the id all the same, add --map text="
        )
        if target.text_is_sure or self._has_matched_text:
            raise RowError(fault)
        if not self._unsure_mismatch:
            paper = papers.get(self._store, output.paper)
            others = (paper.source, paper.abstract, paper.tldr, *paper.reference, *output.reference)
            if not any(fold(target.text)[:_MIN_CUT_CHARS] in fold(text) for text in others):
                self._unsure_mismatch = f"{self._run.place}: {fault}"

    def end_file(self, name: str) -> None:
        """Settle what a column with an unsure name held, now that all its rows are known."""
        mismatch, has_matched = self._unsure_mismatch, self._has_matched_text
        self._unsure_mismatch, self._has_matched_text = "", False
        self.find.cache_clear()
        if mismatch and has_matched:
            raise SciReadError(mismatch if mismatch.startswith(name) else f"{name}, {mismatch}")
        if mismatch:
            self._run.doubts.append(f"The texts in {name} are not those of the outputs. {mismatch}")

    def _candidate(self, target: OutputRef, in_pair: bool) -> Output:
        named = self._by_id(target.id) if target.id else None
        namesakes = self.with_given_id(target.id) if named and not target.is_own_id else []
        if named and not namesakes and (not named.system or fold(target.system) in ("", fold(named.system))):
            return named
        paper = target.id or target.paper  # An id may be that of a paper, as in Hugging Face data.
        key = papers.key_of(self._store, paper) if paper else None
        if target.source and not paper:
            key = papers.key_with_source(self._store, papers.fingerprint(Paper("", source=target.source)))
            paper = target.source
        if named and namesakes:
            found = [named, *namesakes]
        elif key:
            found = outputs.of_paper(self._store, key)
        elif target.id:
            found = self._load(self.look_up(_BY_FOLDED_ID, fold(target.id)))
        elif paper:
            raise RowError(f"the study has no paper {quote(paper)}.")
        else:
            found = self._load(self.look_up(_BY_TEXT, _text_hash(target.text)))
        chosen = [
            output
            for output in found
            if fold(target.system) in ("", fold(output.system)) and target.task in ("", output.task)
        ]
        if target.text.strip() and (len(chosen) > 1 or not target.system):
            chosen = [output for output in chosen if fold(output.text) == fold(target.text)]
        if len(chosen) == 1:
            return chosen[0]
        if chosen:
            raise RowError(_why_several_fit(chosen, in_pair))
        raise RowError(self._why_none_fits(target, found, in_pair))

    def _load(self, ids: list[str]) -> list[Output]:
        return list(filter(None, map(self._by_id, ids)))

    def _why_none_fits(self, target: OutputRef, found: list[Output], in_pair: bool) -> str:
        """Why no output fits a whole row. `found` are those of its id, paper or text."""
        by_system = [output for output in found if fold(target.system) in ("", fold(output.system))]
        if by_system and target.task and all(output.task != target.task for output in by_system):
            tasks = ", ".join(sorted({output.task for output in by_system}))
            return f"no output that fits it has the task {quote(target.task)}. The study has: {tasks}."
        if found and not by_system:
            systems = ", ".join(dict.fromkeys(output.system or "none" for output in found[:12]))
            advice = (
                "--map system_a=COLUMN[-6:] --map system_b=COLUMN[-6:] take parts of cells."
                if in_pair
                else "--map system=COLUMN[-6:] takes a part of a cell, and --map system= leaves the column out."
            )
            return (
                f"no output of it is by the system {quote(target.system)}. The study has: {systems}. {advice}"
            )
        if not target.id:
            return f"no output in the study fits it ({quote(target.paper or target.text)})."
        if near := self.look_up(_BY_SPREADSHEET_ID, _as_spreadsheet_id(target.id)):
            return (
                f"the study has no output {quote(target.id)}, but it has {quote(near[0])}. "
                "A spreadsheet may have turned the ids into numbers: format that column as text."
            )
        if imports.is_ratings_only(self._store):
            return "the study has no such output. To add outputs from ratings alone, give --protocol again."
        if target.paper or target.text:
            by = "paper and system" if target.paper else "the text"
            return f"the study has no output {quote(target.id)}. To go by {by}, add --map output="
        example = next(outputs.headers(self._store), None)
        hint = f" Its ids look like {example.id}." if example else ""
        return f"the study has no output {quote(target.id)}.{hint}"
