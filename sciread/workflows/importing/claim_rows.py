"""Outputs that a file gives as a row for each claim."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.listed_outputs import join_claims
from sciread.readers.mapping.outputs import MAX_OUTPUT_CHARS, OutputRow
from sciread.store import papers
from sciread.store.ledger import LedgerTopic
from sciread.workflows.importing.run import ImportRun


class _FirstRow(NamedTuple):
    row: OutputRow
    file: str
    place: str


_FIRST_ROWS = LedgerTopic[_FirstRow]("first rows of claims", may_be_long=True)
_CLAIMS = LedgerTopic[dict[int, tuple[str, str]]]("claims of rows", may_be_long=True)
"""For each output, its claims' words and places by their numbers in the file."""


def gather_claim(run: ImportRun, row: OutputRow, number: int, file: str) -> None:
    """Note a row as one claim of the output with its paper, task and system, or else with its id."""
    output = row.output
    paper = row.paper.id or papers.fingerprint(row.paper)
    key = repr((file, paper, output.task, output.system, output.id))
    claims = run.ledger.get(_CLAIMS, key) or {}
    if not claims:
        run.ledger.put(_FIRST_ROWS, key, _FirstRow(row, file, run.place))
    words, place = claims.setdefault(number, (output.text, run.place))
    if words != output.text:
        run.note_clash(place)
        raise RowError(f"{place} has other words for claim {number} of this output.")
    if sum(len(words) for words, _ in claims.values()) > MAX_OUTPUT_CHARS:
        raise RowError(f"its output has more than {MAX_OUTPUT_CHARS:,} characters, which is the limit.")
    run.ledger.put(_CLAIMS, key, claims)


def joined_outputs(run: ImportRun) -> Iterator[tuple[OutputRow, str, str]]:
    """Each gathered output with its claims in the order of their numbers, and its first row's file and place."""
    for key, (row, file, place) in run.ledger.items(_FIRST_ROWS):
        claims = run.ledger.get(_CLAIMS, key) or {}
        text, spans = join_claims([words for _, (words, _) in sorted(claims.items()) if words.strip()])
        output = replace(row.output, text=text, claims=spans, listed=True)
        yield row._replace(output=output, has_claims=True), file, place
