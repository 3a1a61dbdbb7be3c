"""A paper's texts with an output's reference blanked out, so that no claim is checked against the reference."""

import re
from functools import lru_cache

from sciread.records.outputs import Span
from sciread.text.copies import CopyFinder

_TEXTS_KEPT = 64
_GAP = re.compile(r"\n +\n")


@lru_cache(_TEXTS_KEPT)  # The outputs of a paper come together, and nearly always have one reference.
def without_references(
    text: str, references: tuple[str, ...], section: Span | None = None, *, in_part: bool = True
) -> str:
    """A text with white space for every copy of some references, so that its offsets still hold.

    `section` is where headings say that the reference is. They are less sure than its words, so it counts only
    if the first of `references` is not found. `in_part` is as for `CopyFinder.find`.
    """
    finder = CopyFinder(text)
    found = [finder.find(reference, in_part=in_part) for reference in references]
    spans = [span for copies in found for span in copies]
    if section and not (found and found[0]):
        spans.append(section)
    pieces, position = [], 0
    for start, end in sorted(spans):
        if (size := min(end, len(text)) - max(start, position)) > 0:
            # A blank line, so that what stands on either side is not read as one sentence, or as indented code.
            pieces += [text[position:start], f"\n{' ' * (size - 2)}\n"[:size]]
            position = end
    return "".join([*pieces, text[position:]])


def without_gaps(text: str) -> str:
    """A text with an empty line for each stretch that was blanked, for a reader who needs no offsets."""
    return _GAP.sub("\n\n", text)
