"""What is left of a text when some stretches are taken out of it."""

from collections.abc import Sequence

from sciread.records.outputs import Span


def blanked(text: str, spans: Sequence[tuple[int, int]], filler: str = " ") -> str:
    """A text with a filler for each character in some stretches, so that offsets still hold."""
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def between(text: str, spans: Sequence[tuple[int, int]]) -> list[Span]:
    """The stretches before, between and after some that are in order. One that is only space is left out."""
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return [Span(start, end) for start, end in zip(starts, ends, strict=True) if text[start:end].strip()]
