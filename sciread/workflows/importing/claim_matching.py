"""Finding the claim that an answer is about: by its number, its words or its place."""

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold, quote
from sciread.readers.mapping.label_tools import Region
from sciread.readers.mapping.labels import ImportedAnswer
from sciread.records.outputs import Output
from sciread.records.units import WHOLE_OUTPUT, UnitKind
from sciread.text.claims import read_claim
from sciread.text.display import count
from sciread.text.markup.parsing import readable


def find_answered_claim(output: Output, answer: ImportedAnswer) -> int:
    """The number of the claim that an answer is about, or `WHOLE_OUTPUT`."""
    if answer.claim_count not in (0, len(output.claims)) and output.text:
        raise RowError(
            f"it has {count(answer.claim_count, 'answer')} in a list, but {output.id} has "
            f"{count(len(output.claims), 'claim')}. To fix the claims, import the output as a list. If the "
            "list is of raters, say which claim they judged with --map claim=:1"
        )
    if answer.question.unit is not UnitKind.CLAIM:
        return WHOLE_OUTPUT
    return _find_claim(output, answer.label.claim, answer.region)


def _is_shown_as(output: Output, number: int, text: str) -> bool:
    """Whether a claim reads as this text does, whatever the markup of either, and with or without its stem."""
    claim = read_claim(output, number)
    return not {fold(text), fold(readable(text))}.isdisjoint(map(fold, (claim.shown.text, claim.whole.text)))


def _find_claim(output: Output, number: int, region: Region) -> int:
    """The number of the claim with this number, these words or this place. Whatever is given must agree."""
    numbers = range(1, len(output.claims) + 1)
    words = fold(region.text)
    if number:
        if number not in numbers:
            raise RowError(f"{output.id} has {count(len(numbers), 'claim')}, so there is no claim {number}.")
        is_other = words and output.text and words != fold(output.claim_text(number))
        if is_other and not _is_shown_as(output, number, region.text):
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
        found = found or [n for n in numbers if _is_shown_as(output, n, region.text)]
    if region.start is not None and (len(found) > 1 or not words):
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
