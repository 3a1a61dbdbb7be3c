"""The words in which files of votes say which of two outputs won."""

import re

from sciread.platform import shell
from sciread.readers.mapping.cells import fold, quote
from sciread.records.labels import FIRST, SECOND, TIE
from sciread.records.protocol import Question

SIDE_NAMES = (("a", "b"), ("1", "2"), ("left", "right"), ("first", "second"))
"""What files call the two sides, in the names of columns and in votes."""
OUTCOME_NAMES = (
    ("loser", "winner"), ("losing", "winning"), ("lost", "won"), ("worse", "better"), ("rejected", "chosen"),
    ("rejected", "preferred"),
)  # fmt: skip
"""What files call the two outputs where they sort them by who won."""
_SIDES = {name: side for names in SIDE_NAMES for name, side in zip(names, (FIRST, SECOND), strict=True)}
_FILLERS = (
    "the", "model", "system", "output", "summary", "response", "text", "answer", "option", "candidate", "one",
    "side", "is", "are", "was", "i", "prefer", "preferred", "better", "best", "wins", "win", "much", "slightly",
)  # fmt: skip
_TIE = re.compile(
    r"(?:tied?|draw)\b.*|equal(?:ly)?(?: good| bad)?|(?:about )?same|both ?(?:equal(?:ly)? ?)?(?:good|bad)?"
    r"|neither|no (?:preference|difference)"
)
_COMPARISON = re.compile(r"([ab]) ?(>+|<+|=) ?(?!\1)([ab])")


def vote_in_words(text: str, with_numbers: bool = True) -> str | None:
    """A, B or Tie for a vote such as `left`, `model_b`, `A>B` or `tie (bothbad)`. None for other text."""
    folded = fold(text)
    if match := _COMPARISON.fullmatch(folded):
        return TIE if match[2] == "=" else _SIDES[match[1] if ">" in match[2] else match[3]]
    words = re.findall(r"[^\W\d_]+|[-−]?\d+(?:[.,]\d+)?|[^\w\s.()\[\]-]", re.sub(r"(?<=\w)-", " ", folded))
    said = " ".join(word for word in words if word not in _FILLERS)
    if _TIE.fullmatch(said) or said == "=":
        return TIE
    return _SIDES.get(re.sub(r"(?<=\d)[.,]0$", "", said)) if with_numbers or said.isalpha() else None


def why_no_vote(question: Question, text: str) -> str:
    """What to tell of a cell that is no answer to a choice between two outputs."""
    if re.fullmatch(r"[-+−]?\d+(?:[.,]\d+)?|true|false", fold(text)):
        return (
            f"{quote(text)} does not say which output won, since files count the sides in different ways. "
            "Say what each value means, as in --answer 0=A --answer 1=B, or --answer 3=Tie"
        )
    recode = shell.quote(" ".join(text.split())[:200] + "=OPTION")
    return (
        f"{quote(text)} is not an option of {question.name} ({', '.join(question.choices)}, or NA for can't "
        f"tell), nor the id or system of one of its two outputs. To say what it means, add --answer {recode}"
    )
