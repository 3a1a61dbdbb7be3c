"""When two numbers with the same digits say different things, and two with different digits the same."""

import re

from sciread.text.numbers import Number, bounds
from sciread.text.quantities import Quantity, quantity_of

_SAYS_MINUS = re.compile(
    r"\b(?:by|reduc|decreas|declin|lower|less|fewer|drop|fell|fall|los[st]|negativ|invers|below|differen|absolute)",
    re.I,
)
"""Words that stand for a minus, or that ask only for a size: "fell by 3" restates "a change of -3"."""
_P_VALUE = re.compile(r"\bp(?:[- ]?values?)?\s{0,2}[<>=≤≥]{1,2}\s{0,2}\Z", re.I)
_MAX_CALENDAR_ERROR = 0.09
"""Four weeks pass for a month."""


def difference(ours: Quantity, theirs: Quantity, claim: str, passage: str) -> str:
    """What sets apart two numbers with the same digits: "sign", "unit" or "inequality". Empty if nothing does."""
    if ours.is_negative != theirs.is_negative:
        unsigned, text = (theirs, passage) if ours.is_negative else (ours, claim)
        if unsigned.relation == "=" or not _SAYS_MINUS.search(text):
            return "sign"
    if ours.unit and theirs.unit and ours.unit != theirs.unit:
        return "unit"
    return "inequality" if {ours.relation, theirs.relation} == {"<", ">"} else ""


def restates(claimed: Number, claim: str, given: Number, passage: str) -> bool:
    """Whether a number is another in other terms: "2 years" for "24 months", or "p < 0.05" for "p = 0.003"."""
    if claimed.value == given.value:
        return False
    ours, theirs = quantity_of(claimed, claim), quantity_of(given, passage)
    if (
        ours.unit
        and theirs.unit
        and ours.unit.dimension == theirs.unit.dimension
        and ours.unit != theirs.unit
    ):
        low, high = bounds(claimed, claim)
        value = given.value * theirs.unit.size / ours.unit.size
        return low <= value <= high and abs(value - claimed.value) <= _MAX_CALENDAR_ERROR * claimed.value
    are_p_values = all(
        _P_VALUE.search(text, max(0, each.start - 16), each.start)
        for each, text in ((claimed, claim), (given, passage))
    )
    is_within = given.value < claimed.value if ours.relation == "<" else given.value > claimed.value
    return are_p_values and ours.relation != "=" and theirs.relation in (ours.relation, "=") and is_within
