"""Which key gives which answer, and how an answer is shown."""

from itertools import count
from typing import NamedTuple

from sciread.records.labels import CANT_TELL, NOTHING_TO_CHECK, Label
from sciread.records.option_words import seems_best_first
from sciread.records.protocol import Protocol, Question, Support
from sciread.records.units import UnitKind
from sciread.screens.widgets.text_block import TextRun
from sciread.text.display import one_line

ABSTENTION_KEYS = {"x": CANT_TELL, "-": NOTHING_TO_CHECK}
NO_ANSWER_SIGN: TextRun = ("·", "muted")
_ABSTENTION_SIGNS = {CANT_TELL: "?", NOTHING_TO_CHECK: "–"}
_ABSTENTION_TEXTS = {CANT_TELL: "Can't tell", NOTHING_TO_CHECK: "Nothing to check"}
_DIGIT_KEYS = 10


class Choice(NamedTuple):
    """The target of an option's button: its key. With none, the answer is to be typed."""

    key: str


class _Look(NamedTuple):
    key: str
    sign: str
    tone: str


_SUPPORT_LOOKS = {
    Support.SUPPORTED: _Look("s", "✓", "good"),
    Support.PARTIAL: _Look("p", "◐", "fair"),
    Support.UNSUPPORTED: _Look("u", "✗", "bad"),
}


def option_keys(question: Question) -> dict[str, str]:
    """A question's options by their keys, in the order shown.

    Only the support question has letters, so a fast hand cannot run from claims into the rubric. Where
    several of its options have one meaning, the first gets the letter and the others get numbers. Above ten
    options the keys are numbers of several digits, which are typed and confirmed with Enter.
    """
    options = question.choices
    if question.is_support:
        keys: dict[str, str] = {}
        numbers = map(str, count(1))
        for option, meaning in zip(reversed(options), reversed(question.meanings), strict=True):
            letter = _SUPPORT_LOOKS[meaning].key
            keys[next(numbers) if letter in keys else letter] = option
        return keys
    typed = is_answered_by_typing(question)
    if all(option.isascii() and option.isdigit() for option in options):
        if typed or all(len(option) == 1 for option in options):
            return {option: option for option in options}
        if {*options} <= {*map(str, range(1, _DIGIT_KEYS + 1))}:  # The key 0 stands for 10.
            return {option[-1]: option for option in options}
    return {str(n if typed else n % _DIGIT_KEYS): option for n, option in enumerate(options, 1)}


def is_answered_by_typing(question: Question) -> bool:
    """Whether a question has too many options for one key each."""
    return len(question.options) > _DIGIT_KEYS


def answer_text(question: Question, value: str) -> str:
    """An answer on one line: its options or words, or the name of an abstention."""
    return _ABSTENTION_TEXTS.get(value) or one_line(question.in_words(value))


def _degrees(question: Question) -> dict[str, Support]:
    """How well each option finds a claim supported, or a key point covered. Empty for any other question."""
    if question.unit is not UnitKind.POINT or not question.ordered:
        return dict(zip(question.options, question.meanings, strict=False))
    worst, *between, best = question.options[:: -1 if seems_best_first(question) else 1]
    return {worst: Support.UNSUPPORTED, **dict.fromkeys(between, Support.PARTIAL), best: Support.SUPPORTED}


def answer_tone(question: Question, value: str) -> str:
    if (meaning := _degrees(question).get(value)) is not None:
        return _SUPPORT_LOOKS[meaning].tone
    return "heading" if value not in _ABSTENTION_TEXTS and question.offers(value) else "muted"


def answer_sign(question: Question, value: str) -> TextRun:
    """One cell that stands for an answer beside its claim."""
    meaning = _degrees(question).get(value)
    sign = _ABSTENTION_SIGNS.get(value, "✓") if meaning is None else _SUPPORT_LOOKS[meaning].sign
    return sign, answer_tone(question, value)


def sign_tells_answer(question: Question, value: str) -> bool:
    """Whether `answer_sign` leaves no doubt which answer was given."""
    degrees = _degrees(question)
    return bool(degrees) and sum(each is degrees.get(value) for each in degrees.values()) <= 1


def error_kind_keys(protocol: Protocol) -> dict[str, str]:
    """The kinds of error by their keys."""
    return {str(number % _DIGIT_KEYS): kind for number, kind in enumerate(protocol.error_kinds, 1)}


def question_name(name: str) -> str:
    """A question's name as the screen shows it: "claim support" for claim_support."""
    return one_line(name.replace("_", " "))


def reason_texts(label: Label, limit: int) -> list[str]:
    """A label's note of truth in the paper, and the passages that it cites, each cut to `limit` characters."""
    cited = [f"cites “{one_line(passage.text, limit)}”" for passage in label.evidence]
    return ["true in the paper", *cited] if label.true_in_paper else cited


def cursor_sign(in_browser: bool) -> str:
    """The sign of the cursor. A browser would draw the terminal's over the next cell, or as an emoji."""
    return "›" if in_browser else "▶"


def unsaved_sign(failing: bool) -> TextRun:
    """What stands in for an answer until it is on disk."""
    return ("!", "bad") if failing else ("…", "muted")
