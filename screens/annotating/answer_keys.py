"""Which key gives which answer, and how an answer is shown."""

from sciread.records.labels import CANT_TELL, NOTHING_TO_CHECK
from sciread.records.protocol import Question
from sciread.screens.widgets.document import Run

ABSTAIN = {"x": CANT_TELL, "-": NOTHING_TO_CHECK}
_ABSTENTIONS = {CANT_TELL: ("?", "Can't tell"), NOTHING_TO_CHECK: ("–", "Nothing to check")}


def option_keys(question: Question) -> dict[str, str]:
    """Key to option, in the order shown.

    Only the support question has letters, so a fast hand cannot run from claims into the rubric. Above ten
    options the keys are numbers of several digits, which are typed and confirmed with Enter.
    """
    options = question.options
    if question.is_support:
        return dict(zip("spu", reversed(options), strict=True))
    if all(option.isascii() and option.isdigit() for option in options):
        if len(options) > 10 or all(len(option) == 1 for option in options):
            return {option: option for option in options}
        if {*options} <= {*map(str, range(1, 11))}:
            return {option[-1]: option for option in options}
    return {str(n if len(options) > 10 else n % 10): option for n, option in enumerate(options, 1)}


def is_typed(question: Question) -> bool:
    return len(question.options) > 10


def words_for(value: str) -> str:
    return _ABSTENTIONS[value][1] if value in _ABSTENTIONS else value


def tone_of(question: Question, value: str) -> str:
    if value not in question.options:
        return "muted"
    return ("bad", "fair", "good")[question.options.index(value)] if question.is_support else "heading"


def sign_of(question: Question, value: str) -> Run:
    """One cell that stands for an answer beside its claim."""
    if value in _ABSTENTIONS:
        sign = _ABSTENTIONS[value][0]
    elif question.is_support and value in question.options:
        sign = "✗◐✓"[question.options.index(value)]
    else:
        sign = "✓"
    return sign, tone_of(question, value)
