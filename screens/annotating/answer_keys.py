"""Which key gives which answer, and how an answer is shown."""

from sciread.records.labels import CANT_TELL, NOTHING_TO_CHECK
from sciread.records.protocol import Question
from sciread.screens.widgets.document import TextRun

ABSTENTION_KEYS = {"x": CANT_TELL, "-": NOTHING_TO_CHECK}
NO_ANSWER_SIGN: TextRun = ("·", "muted")
_ABSTENTION_SIGNS = {CANT_TELL: "?", NOTHING_TO_CHECK: "–"}
_ABSTENTION_TEXTS = {CANT_TELL: "Can't tell", NOTHING_TO_CHECK: "Nothing to check"}
_DIGIT_KEYS = 10


def option_keys(question: Question) -> dict[str, str]:
    """A question's options by their keys, in the order shown.

    Only the support question has letters, so a fast hand cannot run from claims into the rubric. Above ten
    options the keys are numbers of several digits, which are typed and confirmed with Enter.
    """
    options = question.options
    if question.is_support:
        return dict(zip("spu", reversed(options), strict=True))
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


def answer_text(value: str) -> str:
    """An answer in words: its option, or the name of an abstention."""
    return _ABSTENTION_TEXTS.get(value, value)


def answer_tone(question: Question, value: str) -> str:
    if value not in question.options:
        return "muted"
    return ("bad", "fair", "good")[question.options.index(value)] if question.is_support else "heading"


def answer_sign(question: Question, value: str) -> TextRun:
    """One cell that stands for an answer beside its claim."""
    if value in _ABSTENTION_SIGNS:
        sign = _ABSTENTION_SIGNS[value]
    elif question.is_support and value in question.options:
        sign = "✗◐✓"[question.options.index(value)]
    else:
        sign = "✓"
    return sign, answer_tone(question, value)


def unsaved_sign(failing: bool) -> TextRun:
    """What stands in for an answer until it is on disk."""
    return ("!", "bad") if failing else ("…", "muted")
