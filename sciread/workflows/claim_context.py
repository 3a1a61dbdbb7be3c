"""What a reader of an exported claim needs beside its words."""

from bisect import bisect_right
from typing import NamedTuple

from sciread.records.outputs import Output
from sciread.text.claims import cut_text, read_claim
from sciread.text.claims.lines import item_markers
from sciread.text.markup.parsing import has_markup, parse_text


class ClaimContext(NamedTuple):
    """Its fields' names are part of the exports."""

    stem: str = ""
    """The words that the claim completes, or its table's header, without markup."""
    is_reference: bool = False


NO_CONTEXT = ClaimContext()


def claim_contexts(output: Output) -> list[ClaimContext]:
    """The context of each of an output's claims."""
    text = output.text
    if "\n" in text or has_markup(text) or item_markers(text):
        pieces = [piece for piece in cut_text(text) if piece.stem or piece.role == "reference"]
    else:
        pieces = []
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
