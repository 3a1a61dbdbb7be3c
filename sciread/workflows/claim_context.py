"""What a reader of an exported claim needs beside its words."""

import re
from bisect import bisect_right
from typing import NamedTuple

from sciread.records.outputs import Output
from sciread.text.claims import cut_text, read_claim
from sciread.text.markup.parsing import parse_text


class ClaimContext(NamedTuple):
    """Its fields' names are part of the exports."""

    stem: str = ""
    """The words that the claim completes, or its table's header, without markup."""
    is_reference: bool = False


NO_CONTEXT = ClaimContext()
_PROSE_START = re.compile(r"\s*+(?:\Z|[^\W\d_][^.:()|]{0,80}? [a-z]+ [a-z]+ [a-z])")
"""A few lower-case words before any stop or bracket, as no item, row, heading or list of authors has."""


def _is_running_prose(output: Output) -> bool:
    """Whether an output is only sentences, and so has no items, rows or entries. It spares most the parser."""
    text, position = output.text, 0
    if "<" in text or "\\" in text:
        return False
    for start, end in output.claims:
        if text[position:start].strip():  # The marker of an item lies between claims.
            return False
        position = end
    lines = text.splitlines()
    return len(lines) == 1 or all(map(_PROSE_START.match, lines))


def claim_contexts(output: Output) -> list[ClaimContext]:
    """The context of each of an output's claims."""
    text = output.text
    cut = () if _is_running_prose(output) else cut_text(text)
    pieces = [piece for piece in cut if piece.stem or piece.role == "reference"]
    if not pieces:
        return [NO_CONTEXT] * len(output.claims)
    contexts = []
    for number, (start, end) in enumerate(output.claims, 1):
        middle = (start + end) // 2
        piece = pieces[max(bisect_right(pieces, middle, key=lambda piece: piece.span.start) - 1, 0)]
        if not piece.span.start <= middle < piece.span.end:
            contexts.append(NO_CONTEXT)
        elif piece.role == "row" and piece.stem:
            contexts.append(ClaimContext(parse_text(text).render(*piece.stem).text.strip()))
        else:
            claim = read_claim(output, number)
            contexts.append(ClaimContext(claim.stem_text, claim.is_reference))
    return contexts


class ContextsByOutput:
    """The contexts of claims that are asked for output by output."""

    def __init__(self) -> None:
        self._key = ""
        self._contexts: list[ClaimContext] = []

    def of(self, output: Output, claim: int) -> ClaimContext:
        if claim and output.key != self._key:
            self._key, self._contexts = output.key, claim_contexts(output)
        return self._contexts[claim - 1] if claim else NO_CONTEXT
