"""What one output adds to its system's corpus BLEU.

The counts are stored as the note of a score with no value, so that nothing can average or correlate them, and
an export, a merge or a release carries them as it does any note.
"""

import re

_NOTE = (
    "counts towards its system's corpus BLEU: {} of {} words, {} of {} bigrams, {} of {} trigrams and {} of {}"
    " 4-grams match a reference of {} words"
)
_COUNTS = re.compile(re.escape(_NOTE).replace(r"\{\}", "([0-9]{1,15})"))
COUNTS_PER_OUTPUT = _NOTE.count("{}")


def note_of(counts: list[int]) -> str:
    """The note for the matched and all n-grams of each order in turn, and then the reference's length."""
    return _NOTE.format(*counts)


def counts_in(note: str) -> list[int] | None:
    """The counts that `note_of` was given, or None for any other note."""
    found = _COUNTS.fullmatch(note)
    return list(map(int, found.groups())) if found else None
