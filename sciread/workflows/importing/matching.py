"""Finding the output and the claim that a row of labels or scores is about."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_number, fold, quote
from sciread.readers.mapping.label_tools import Region
from sciread.readers.mapping.targets import OutputRef
from sciread.records.outputs import Output, Span
from sciread.store import imports, outputs, papers
from sciread.text.display import count
from sciread.workflows.importing.run import ImportRun


def _digits(alias: str) -> str:
    """What a spreadsheet makes of an id that looks like a number."""
    try:
        return repr(as_number(alias) or alias)
    except RowError:
        return alias


class OutputFinder:
    def __init__(self, intake: ImportRun) -> None:
        self._intake, self._store = intake, intake.store
        self._indexed: set[str] = set()
        self.output = lru_cache(maxsize=256)(self._output)

    def _by_id(self, alias: str) -> Output | None:
        output = outputs.find(self._store, alias, self._intake.batch.id)
        if output and (claims := self._intake.ledger.get("claims", output.key)):  # See `add_rated`.
            return replace(output, claims=(Span(0, 0),) * claims)
        return output

    def alike(self, index: str, mark: Callable[[Output], str], wanted: str) -> list[str]:
        """The ids of outputs with some mark. An index is built only when a row needs it."""
        ledger = self._intake.ledger
        if index not in self._indexed:
            self._indexed.add(index)
            for output in outputs.stream(self._store):
                name = mark(output)
                ledger.put(index, name, [*(ledger.get(index, name) or ())[:200], output.id])
        return list(ledger.get(index, wanted) or ())

    def _output(self, target: OutputRef) -> Output:
        named = self._by_id(target.id) if target.id else None
        if named and (not named.system or fold(target.system) in ("", fold(named.system))):
            return named
        paper = target.id or target.paper  # An id may be that of a paper, as in Hugging Face data.
        key = papers.key_of(self._store, paper) if paper else None
        if key:
            found = outputs.of_paper(self._store, key)
        elif target.id:
            found = self._load(self.alike("folded ids", lambda output: fold(output.id), fold(target.id)))
        elif paper:
            raise RowError(f"the study has no paper {quote(paper)}.")
        else:
            text = str(hash(fold(target.text)))
            found = self._load(self.alike("texts", lambda output: str(hash(fold(output.text))), text))
        chosen = [
            output
            for output in found
            if fold(target.system) in ("", fold(output.system)) and target.task in ("", output.task)
        ]
        if target.text.strip() and (chosen[1:] or not target.system):
            chosen = [output for output in chosen if fold(output.text) == fold(target.text)]
        if len(chosen) == 1:
            return chosen[0]
        raise RowError(self._explain(target, chosen, found))

    def _load(self, aliases: list[str]) -> list[Output]:
        return [output for alias in aliases if (output := self._by_id(alias))]

    def _explain(self, target: OutputRef, chosen: list[Output], found: list[Output]) -> str:
        if chosen:
            return (
                f"it fits several outputs ({', '.join(output.id for output in chosen[:4])}). Add "
                "--map system=COLUMN, or give the id with --map output=COLUMN (COLUMN+COLUMN joins two, "
                "and COLUMN[-6:] takes a part)."
            )
        if found and target.system:
            systems = ", ".join(dict.fromkeys(output.system or "none" for output in found[:12]))
            return (
                f"no output of it is by the system {quote(target.system)}. The study has: {systems}. "
                "--map system=COLUMN[-6:] takes a part of a cell, and --map system= leaves the column out."
            )
        if not target.id:
            return f"no output in the study fits it ({quote(target.paper or target.text)})."
        if near := self.alike("numeric ids", lambda output: _digits(output.id), _digits(target.id)):
            return (
                f"the study has no output {quote(target.id)}, but it has {quote(near[0])}. "
                "A spreadsheet may have turned the ids into numbers: format that column as text."
            )
        if imports.is_ratings_only(self._store):
            return "the study has no such output. To add outputs from ratings alone, give --protocol again."
        if target.paper:
            return f"the study has no output {quote(target.id)}. To go by paper and system, add --map output="
        example = next(outputs.headings(self._store), None)
        return f"the study has no output {quote(target.id)}." + (
            f" Its ids look like {example.id}." if example else ""
        )


def find_claim(output: Output, number: int, region: Region) -> int:
    """The claim that has this number, these words or this place. Whatever is given must agree."""
    numbers = range(1, len(output.claims) + 1)
    words = fold(region.text)
    if number:
        if number not in numbers:
            raise RowError(f"{output.id} has {count(len(numbers), 'claim')}, so there is no claim {number}.")
        if words and output.text and words != fold(output.claim_text(number)):
            raise RowError(
                f"claim {number} of {output.id} is {quote(output.claim_text(number))}, "
                f"not {quote(region.text)}."
            )
        return number
    found = list(numbers)
    if words:
        found = [n for n in numbers if words == fold(output.claim_text(n))]
        if not found and region.start is not None:
            found = [n for n in numbers if words in fold(output.claim_text(n))]
    if region.start is not None and (found[1:] or not words):
        middle = (region.start + (region.end or region.start)) // 2
        found = [n for n in found if output.claims[n - 1].start <= middle < output.claims[n - 1].end]
    if len(found) == 1:
        return found[0]
    if words or region.start is not None:
        raise RowError(
            f"{quote(region.text or region.start)} is not within exactly one claim of {output.id}."
        )
    raise RowError(
        "it needs the number or the words of a claim: --map claim=COLUMN or --map claim_text=COLUMN."
    )
