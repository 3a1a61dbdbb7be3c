"""Sheets whose claim numbers may be those of another cut than the study's."""

from dataclasses import replace
from typing import NamedTuple

from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.records.outputs import Output, Span
from sciread.store.connection import Store
from sciread.text.display import count
from sciread.text.markup.parsing import parse_text
from sciread.workflows.importing.claim_matching import find_answered_claim
from sciread.workflows.importing.cuts import Split, cut_claims, other_split, split_behind
from sciread.workflows.importing.holds import Holds


class _OtherCut(NamedTuple):
    """An output as the cut that it does not have would give it."""

    split: Split
    output: Output


def _shown_letters(text: str, span: Span) -> str:
    return "".join(filter(str.isalnum, parse_text(text).render(*span).text))


def _other_cut(output: Output, own: Split | None) -> _OtherCut | None:
    """None where the claims were cut elsewhere, or each number names the same words in both cuts."""
    if own is None:
        return None
    other = replace(output, claims=cut_claims(output, other_split(own)))
    is_alike = len(other.claims) == len(output.claims) and all(
        ours == theirs or _shown_letters(output.text, ours) == _shown_letters(output.text, theirs)
        for ours, theirs in zip(output.claims, other.claims, strict=True)
    )
    return None if is_alike else _OtherCut(other_split(own), other)


class ClaimNumbers:
    """Holds the claims that a sheet names against the other cut of their outputs."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._looked_at: set[str] = set()
        self._unsure_count = 0
        """How many outputs have answers by number alone, and other numbers in the plain cut."""
        self._example = ""
        self._fitting: _OtherCut | None = None
        """The first cut that would have taken an answer which the study's refused."""
        self._is_held = False

    def note_bare_number(self, output: Output) -> None:
        """Note an answer that has nothing but its number to say which claim it is about."""
        if output.key in self._looked_at or not output.text:
            return
        self._looked_at.add(output.key)
        if split_behind(output) == "structured" and (other := _other_cut(output, "structured")):
            self._unsure_count += 1
            self._example = self._example or _contrast(output, other.output)

    def note_misfit(self, output: Output, answer: ImportedAnswer) -> None:
        """Note an answer that fits no claim of its output."""
        other = None if self._is_held or not output.text else _other_cut(output, split_behind(output))
        if other is None:
            return
        try:
            find_answered_claim(other.output, answer)
        except RowError:
            return
        self._fitting = self._fitting or other
        self._is_held = bool(Holds(self._store).on([output.key]))

    def hints(self) -> list[str]:
        """Advice for a refused sheet, if it would fit the other cut."""
        if self._fitting is None:
            return []
        split, output = self._fitting
        if self._is_held:
            mend = f"Outputs that are in use keep their claims, so make a new study: {_import_anew(split)}"
        elif output.listed:
            mend = (
                f"To get those: {shell.command('import', 'outputs', self._store.path)} FILE --split {split}"
            )
        else:
            mend = f"To get those: {shell.command('claims', self._store.path)} --recut --split {split}"
        return [
            f"Some of these rows would fit the claims of --split {split}, of which {output.id} has "
            f"{len(output.claims):,}. {mend}"
        ]

    def doubts(self) -> list[str]:
        """The warning for a sheet that went in by numbers which the two cuts give to other words."""
        if not self._unsure_count:
            return []
        return [
            f"The sheet names claims by number alone, and --split plain numbers those of "
            f"{count(self._unsure_count, 'output')} otherwise ({self._example}). If its numbers are those of "
            f"`{shell.command('claims', self._store.path)}`, all is well. If it was made for plain sentences, as "
            "an earlier sciread cut them, its answers are now on other claims: make a new study with "
            f"`{_import_anew('plain')}`, and import the sheet there. A claim_text column would settle it."
        ]


def _import_anew(split: Split) -> str:
    return f"sciread import outputs NEW.db FILE --split {split}"


def _contrast(output: Output, other: Output) -> str:
    if len(other.claims) == len(output.claims):
        return f"{output.id} has other words in its {count(len(output.claims), 'claim')}"
    return f"{output.id} has {count(len(output.claims), 'claim')} here and {len(other.claims):,} there"
