"""Several answers in one cell: a list with one for each claim, point or rater, or a dictionary by rater."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from sciread.readers.formats.paths import unprinted
from sciread.readers.formats.rows import RowError, is_blank
from sciread.readers.mapping.cells import as_text
from sciread.readers.mapping.label_tools import Region, is_tool_result, read_regions
from sciread.records.protocol import Question


class Answer(NamedTuple):
    """One answer with the cells that describe it, each still as the file has it."""

    value: Any
    annotator: Any = None
    claim: Any = None
    claim_text: Any = None
    """For a question on key points, these two are the point's."""
    note: Any = None
    status: Any = None
    rater_number: int = 0
    """Its place from 1 in a list of raters who have no names."""
    claim_count: int = 0
    """The length of the list by claim that it stood in."""


BESIDE_FIELDS = ("annotator", "claim", "claim_text", "note", "status")
"""The cells that may be lists beside a list of answers, item for item."""


def is_list_of_answers(value: Any) -> bool:
    """Whether a cell holds several answers."""
    with suppress(RowError):  # It may be free text, and any other is refused with its row.
        value = unprinted(value)
    return isinstance(value, list | dict) and len(value) > 1 and not is_tool_result(value)


class _Whole(NamedTuple):
    """One answer that could pass for several: a list of options, or free text in brackets."""

    value: Any


def answers_in(cell: Any, question: Question, is_tool_export: bool) -> Any:
    """A cell in which every list and dictionary that is left holds several answers, or a tool's results."""
    if question.text and isinstance(cell, str):
        with suppress(RowError):
            if is_tool_export and is_tool_result(result := unprinted(cell)):
                return result
        return _Whole(cell)
    value = unprinted(cell)
    if question.form == "one option" or not isinstance(value, list | dict) or is_tool_result(value):
        return value
    if isinstance(value, dict):
        return {name: answers_in(item, question, is_tool_export) for name, item in value.items()}
    if question.multiple and not any(isinstance(item, list) for item in value):
        return _Whole(value)
    return [answers_in(item, question, is_tool_export) for item in value]


def regions_in(value: Any, question: Question) -> list[Region]:
    """The answers in what `single_answers` gave. A tool's ticks or lines of text at one place make one."""
    if isinstance(value, _Whole):
        return [Region(value.value)] if value.value == [] or not is_blank(value.value) else []
    regions = [region for region in read_regions(value) if not is_blank(region.answer)]
    if question.form == "one option":
        return regions
    by_place: dict[Region, list[Any]] = {}
    for region in regions:
        answer = region.answer.value if isinstance(region.answer, _Whole) else region.answer
        by_place.setdefault(region._replace(answer=None), []).append(answer)
    if question.text:
        return [place._replace(answer="\n".join(map(as_text, lines))) for place, lines in by_place.items()]
    return [place._replace(answer=ticks if ticks[1:] else ticks[0]) for place, ticks in by_place.items()]


def single_answers(
    answer: Answer, by_claim: bool, by_rater: bool, is_field: Callable[[str], bool]
) -> Iterator[Answer]:
    """The answers in a cell, each with its own annotator and claim.

    A list goes item for item with the lists beside it. Where those do not say what it counts, it counts
    claims if the question is `by_claim` and the row names none, and else raters if the row names none.
    `by_rater` says that other rows have lists, so that a list of one is the first rater's. A dictionary
    goes by rater, unless a key `is_field` or a question.
    """
    value = unprinted(answer.value)
    if not isinstance(value, list | dict) or not value or is_tool_result(value):
        yield answer
        return
    if isinstance(value, dict):
        if any(map(is_field, value)) or not is_blank(answer.annotator):
            raise RowError(
                f"it holds an object with the keys {', '.join(list(value)[:8])}. Name the answer by its path, "
                "as in COLUMN.KEY or, through a list, COLUMN.*.KEY"
            )
        for name, item in value.items():
            yield from single_answers(
                answer._replace(value=item, annotator=name), by_claim, by_rater, is_field
            )
        return
    beside = _lists_beside(answer, len(value))
    counted = {name for name, items in beside.items() if not any(isinstance(item, list) for item in items)}
    is_open = not counted & {"annotator", "claim", "claim_text"}
    lacks_claim = by_claim and is_blank(answer.claim) and is_blank(answer.claim_text)
    lacks_rater = is_blank(answer.annotator) and not answer.rater_number
    holds_lists = any(isinstance(item, list) and item[1:] for item in value)
    if is_open and lacks_claim and lacks_rater and holds_lists:
        raise RowError(
            "a list of lists may go by claim or by rater first. Map the list of claims or of raters beside it "
            "(--map claim_text=COLUMN, --map annotator=COLUMN), or take one rater at a time by a path."
        )
    for number, item in enumerate(value, 1):
        single = answer._replace(value=item, **{name: items[number - 1] for name, items in beside.items()})
        if is_open and lacks_claim:
            single = single._replace(claim=number, claim_count=len(value))
        elif is_open and lacks_rater and (by_rater or len(value) > 1):
            single = single._replace(rater_number=number)
        yield from single_answers(single, by_claim, holds_lists, is_field)


def _lists_beside(answer: Answer, length: int) -> dict[str, list[Any]]:
    """The cells that are lists too, by field. Each must be as long as the list of answers."""
    lists = {}
    for name in BESIDE_FIELDS:
        items = unprinted(getattr(answer, name))
        if not isinstance(items, list) or not items or is_tool_result(items):
            continue
        if len(items) == length:
            lists[name] = items
        elif name != "note":
            raise RowError(f"it has a list of {length} answers beside a list of {len(items)} for the {name}.")
    return lists
