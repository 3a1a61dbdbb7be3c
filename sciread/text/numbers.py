"""Read the numbers in a text however they are written, and say when two of them agree."""

import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from sciread.text.terms import NUMBER_WORDS

NumberKind = Literal["plain", "percent", "year", "ordinal", "factor"]


class Number(NamedTuple):
    """A number in a text: where it stands, its value, and how precisely it is written."""

    start: int
    end: int
    value: float
    step: float
    """What the last written digit counts: 0.1 for "2.5", 100,000 for "2.5 million"."""
    kind: NumberKind = "plain"


_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
ORDINAL_WORDS = {
    word: value
    for value, word in enumerate(
        re.split(" ", "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"), 1
    )
}
_FACTORS = {"twice": 2, "double": 2, "doubles": 2, "doubled": 2, "triple": 3, "triples": 3, "tripled": 3}
_DENOMINATORS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_NUMBER_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_SCALE = "|".join(_SCALES)
_SPELLED = (
    rf"(?:{_NUMBER_WORD}|a(?= (?:{_SCALE})))"
    rf"(?:(?<=ty)[ -](?:{_NUMBER_WORD})\b|[ -](?:{_SCALE})\b(?: (?:and )?(?:{_NUMBER_WORD})\b)?){{0,6}}"
)
_IN_DIGITS = (
    r"(?P<digits>(?<!\d)\d{1,3}(?:(?:,|\{,\}|[\u2009\u202f\xa0])\d{3}){1,6}(?!\d)(?:\.\d{1,18})?"
    r"|(?<!\d)\d{1,30}(?!\d)(?:(?<!\d\.\d)(?<!\d\.\d\d)[.·]\d{1,18}+(?!\.\d)|,\d{1,2}(?= ?%))?"
    r"|(?<![\w.)\]])\.\d{1,18})"
    r"(?:(?:e|\s?(?:[×x*]|\\times)\s?10(?:\^\{?|(?=[-−⁻⁰¹²³⁴-⁹]))"
    r"|(?P<power_of_ten>(?<=(?<![\d.,])10)(?:\^\{?|(?=[⁻⁰¹²³⁴-⁹]))))(?P<power>[-−⁻+]?[\d⁰¹²³⁴-⁹]{1,2})\}?"
    rf"|[ -]?(?P<scale>{_SCALE})s?\b|(?P<short>k|mn?|bn?| bn| k|(?-i: [MB]))\b(?!-)|(?P<nth>st|nd|rd|th)\b)?"
)
_IN_WORDS = (
    r"(?P<fraction>(?:(?:one|two|three|four|a)[ -](?:third|quarter|fifth|tenth)s?|half|halve[sd])\b)"
    r"|(?P<tenfold>an order of magnitude)"
    rf"|(?P<spelled>{_SPELLED})(?:\b|(?=fold))|(?P<word>{'|'.join([*ORDINAL_WORDS, *_FACTORS])})\b"
)
_PERCENT_OR_FACTOR = (
    r"(?:(?P<percent> ?(?:\\?[%％]|per ?cent(?:age)?\b|pct\b))|(?P<factor> ?(?:×|x\b|times\b)|[ -]?fold\b))?"
)
_NUMBER = re.compile(rf"(?:{_IN_DIGITS}|\b(?=[adefhnostqz])(?:{_IN_WORDS})){_PERCENT_OR_FACTOR}", re.I)
_DIGITS_ONLY = re.compile(rf"(?=[\d.]){_IN_DIGITS}{_PERCENT_OR_FACTOR}", re.I)
_SPACED_THOUSANDS = re.compile(r"\d(?<![\w.,-]\d)(?<!\d \d)\d{0,2}(?: \d{3}){1,4}(?![.,]?\d| \d)")
_SPELLING_CUES = {
    *NUMBER_WORDS,
    *ORDINAL_WORDS,
    *_FACTORS,
    *_SCALES,
    *_DENOMINATORS,
    "halves",
    "halved",
    "magnitude",
}
_SPELLING_CUES |= {word + "fold" for word in NUMBER_WORDS}
_MIN_YEAR, _MAX_YEAR = 1500, 2100
_POWER_DIGITS = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_HEDGE = re.compile(
    r"(?:(?P<above>over|above|more than|at least|exceed\w*|upwards of|[>≥])"
    r"|(?P<below>under|below|less than|fewer than|at most|within|[<≤])"
    r"|about|around|roughly|approximately|approx\.|nearly|almost|some|close to|[~∼≈])\s?[$£€]?\s?\Z",
    re.I,
)


def find_numbers(text: str, text_words: Iterable[str] | None = None) -> list[Number]:
    """Each number, without its sign: "1,200", "12 percent", "twenty-five", "1.2M", "3e-4", "half", "2nd".

    Giving the text's `terms.words` spares most sentences the search for numbers that are spelled out.
    """
    pattern = _DIGITS_ONLY if text_words is not None and _SPELLING_CUES.isdisjoint(text_words) else _NUMBER
    return [_parse_number(match) for match in pattern.finditer(text)]


def spaced_thousands(text: str) -> list[Number]:
    """Digits that may be one number, as "12 500" may be. `find_numbers` reads them as several."""
    return [
        Number(*match.span(), float(match[0].replace(" ", "")), 1.0)
        for match in _SPACED_THOUSANDS.finditer(text)
    ]


def _parse_number(match: re.Match[str]) -> Number:
    kind: NumberKind = "plain"
    if match["percent"]:
        kind = "percent"
    elif match["factor"]:
        kind = "factor"
    step = 1.0
    if digits := match["digits"]:
        value, step = _parse_digits(match)
        if match["nth"]:
            kind = "ordinal"
        elif len(match.group()) == 4 and digits.isdecimal() and _MIN_YEAR <= value <= _MAX_YEAR:
            kind = "year"
    elif match["fraction"]:
        numerator, *rest = re.split("[ -]", match["fraction"].casefold())
        denominator = _DENOMINATORS.get("".join(rest).rstrip("s"), 2)  # "half" has no second word.
        value, kind = 100 * NUMBER_WORDS.get(numerator, 1) / denominator, "percent"
        step = value / 8
    elif match["tenfold"]:
        value, step, kind = 10, 5, "factor"
    elif match["spelled"]:
        value, step = _parse_spelled(match["spelled"].casefold())
    elif (word := match["word"].casefold()) in _FACTORS:
        value, kind = _FACTORS[word], "factor"
    else:
        value, kind = ORDINAL_WORDS.get(word, 0), "ordinal"
    return Number(*match.span(), value, step, kind)


def _parse_digits(match: re.Match[str]) -> tuple[float, float]:
    """The value and the step of a number in digits, with its exponent or scale."""
    digits = "1" if match["power_of_ten"] is not None else match["digits"]
    if not digits.isdecimal():
        with_point = re.sub(r"·|,(?=\d{1,2}\Z)", ".", digits)
        digits = re.sub(r"[^\d.]", "", with_point)
    scale = 1.0
    if match["power"]:
        scale = 10.0 ** int(match["power"].translate(_POWER_DIGITS))
    elif match["scale"] or match["short"]:
        name = (match["scale"] or match["short"]).strip().casefold()
        scale = _SCALES.get(name) or _SHORT_SCALES.get(name, 1)
    decimals = len(digits.partition(".")[2])
    return float(digits) * scale, 10.0**-decimals * scale


def _parse_spelled(text: str) -> tuple[float, float]:
    """The value and the step of a number in words, such as "two hundred and five"."""
    total, group, step = 0.0, 0.0, 1.0
    for word in re.split("[ -]", text):
        step = _SCALES.get(word, 1)
        if step > 100:
            total, group = total + (group or 1) * step, 0
        elif step > 1:
            group = (group or 1) * step
        else:
            group += NUMBER_WORDS.get(word, 0)
    return total + group, step


def bounds(number: Number, text: str = "") -> tuple[float, float]:
    """The values that a writer could fairly give as this number, in the light of the words before it.

    "12" stands for 11.5 to 12.5, "1,200" for 1,150 to 1,250, "over 50" for up to 62.5, and a year for itself.
    """
    value = number.value
    if number.kind in ("year", "ordinal"):
        decade = value % 10 == 0 and text.startswith(("s", "'s", "’s"), number.end)
        return value, value + (9 if decade else 0)
    rounded_to = 0.0  # What its trailing zeros suggest: 100 for "1,200".
    if value >= 100:
        whole = f"{value:.0f}"
        rounded_to = 10.0 ** (len(whole) - len(whole.rstrip("0")))
    # One digit is a coarse rounding: "1 million" does not stand for 0.5 million, nor "200" for 240.
    slack = max(min(number.step / 2, value / 4), min(rounded_to / 2, value / 20)) * (1 + 1e-9)
    low, high = value - slack, value + slack
    hedge = _HEDGE.search(text, max(0, number.start - 18), number.start)
    if hedge is None or (number.step < 1 and value >= 1):
        return low, high
    if hedge["above"]:
        return low, max(high, value * 1.25)
    if hedge["below"]:
        return min(low, value * 0.8), high
    return min(low, value * 0.9), max(high, value * 1.1)


def agrees(claimed: Number, within: tuple[float, float], given: Number) -> bool:
    """Whether a claim's number, with its `bounds`, restates one from the source. 12% restates 0.12."""
    low, high = within
    if math.isclose(claimed.value, given.value):
        return True
    if given.kind in ("year", "ordinal"):
        return claimed.kind == "year" and low <= given.value <= high
    if claimed.kind == "percent" and given.kind == "plain" and given.step < 1 and given.value <= 1:
        return low <= given.value * 100 <= high or low <= given.value <= high
    if claimed.kind == "plain" and given.kind == "percent" and claimed.step < 1 and claimed.value <= 1:
        return low <= given.value / 100 <= high or low <= given.value <= high
    return low <= given.value <= high
