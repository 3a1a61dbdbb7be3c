"""What stands beside a number and changes its meaning: a sign, an inequality and a unit."""

import re
from typing import NamedTuple

from sciread.text.numbers import Number

_PREFIXES = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "d": 0.1, "": 1.0, "k": 1e3}
_PREFIX_WORDS = {"nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "centi": 1e-2, "": 1.0, "kilo": 1e3}
_LARGE_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_DAY = 86_400.0
_TIMES = {
    "ns nanosecond": 1e-9,
    "µs μs microsecond": 1e-6,
    "ms millisecond": 1e-3,
    "sec second": 1.0,
    "min minute": 60.0,
    "h hr hour": 3600.0,
    "day": _DAY,
    "wk week": 7 * _DAY,
    "month": 365.25 / 12 * _DAY,
    "yr year": 365.25 * _DAY,
    "decade": 3652.5 * _DAY,
}


class Unit(NamedTuple):
    """What a unit measures, and how much of that it is."""

    dimension: str
    size: float


def _scaled(dimension: str, prefixes: dict[str, float], *bases: str) -> dict[str, Unit]:
    return {prefix + base: Unit(dimension, size) for prefix, size in prefixes.items() for base in bases}


_UNITS = {
    **_scaled("mass", _PREFIXES | {"mc": 1e-6}, "g"),
    **_scaled("mass", _PREFIX_WORDS, "gram"),
    **_scaled("length", _PREFIXES, "m"),
    **_scaled("length", _PREFIX_WORDS, "metre", "meter"),
    **_scaled("volume", _PREFIXES, "l", "L"),
    **_scaled("volume", _PREFIX_WORDS, "litre", "liter"),
    **_scaled("amount", _PREFIXES, "mol"),
    **_scaled("concentration", {each: _PREFIXES[each] for each in "nµμum"}, "M"),
    **_scaled("data", {each: _LARGE_PREFIXES[each] for each in "kKMGT"}, "B"),
    **_scaled("frequency", _LARGE_PREFIXES, "Hz"),
    **_scaled("power", _LARGE_PREFIXES | {"m": 1e-3}, "W"),
    **{name: Unit("time", size) for names, size in _TIMES.items() for name in names.split()},
    **{name: Unit(name, 1.0) for name in ("°C", "°F")},
    "mile": Unit("length", 1609.344),
    "lb": Unit("mass", 453.592),
}
_UNIT = re.compile(r"(?:\s?(?:[-–±]|to|and|or)\s?\d[\d.]{0,9})?[\s-]?(°?[^\W\d_]{1,12})(?![^\W_]|\.[a-z])")
"""The unit after a number, or after the range or the spread that it opens."""
_BEFORE = re.compile(
    r"(?:(?P<below>[<≤⩽]=?|\b(?:less|fewer|lower) than|\bbelow|\bat most)"
    r"|(?P<above>[>≥⩾]=?|\b(?:more|greater|higher) than|\babove|\bat least)|(?P<equal>=))?\s{0,2}"
    r"(?P<minus>(?<![\w%)\]-])(?<![\d%] )[-−–]|(?<![\d%])(?<![\d%] )− ?|\b(?:minus|negative) )?\Z",
    re.I,
)
_NEGATED = re.compile(r"\b(?:no|not|never) \Z", re.I)


class Quantity(NamedTuple):
    """A number with its sign, its inequality and its unit, and the stretch of text that they fill."""

    start: int
    end: int
    is_negative: bool
    relation: str
    """One of "<", ">" and "=", or empty."""
    unit: Unit | None


def quantity_of(number: Number, text: str) -> Quantity:
    """Read what a text has on both sides of one of its numbers."""
    before = _BEFORE.search(text, max(0, number.start - 16), number.start)
    assert before is not None  # It matches nothing at all, too.
    relation = "<" if before["below"] else ">" if before["above"] else "=" if before["equal"] else ""
    if _NEGATED.search(text, max(0, before.start() - 6), before.start()):
        relation = {"<": ">", ">": "<"}.get(relation, "")
    start = before.start("minus") if before["minus"] else number.start
    if relation in ("<", ">"):
        start = before.start()
    unit, end = None, number.end
    if number.kind in ("percent", "factor"):
        unit = Unit(number.kind, 1.0)
    elif after := _UNIT.match(text, number.end):
        name = after[1].lower() if len(after[1]) > 3 else after[1]
        if unit := _UNITS.get(name) or (_UNITS.get(name.removesuffix("s")) if len(name) > 2 else None):
            end = after.end()
    is_bullet = start == 0 and text[0] != "−" and not relation
    return Quantity(start, end, bool(before["minus"]) and not is_bullet, relation, unit)
