"""Matching an answer, as someone typed it or another tool wrote it, to an option of a question."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_text, fold, quote
from sciread.readers.mapping.columns import Pairs
from sciread.records.labels import ABSTENTIONS, CANT_TELL, NOTHING_TO_CHECK
from sciread.records.protocol import Question, Support

_SYNONYMS = (
    ("partial", "partially", "partly", "partially supported", "partly supported", "partial support"),
    ("unsupported", "not supported"),
    ("supported", "fully supported"),
    ("yes", "y", "true"),
    ("no", "n", "false"),
)
_ABSTENTION_SPELLINGS = {
    **dict.fromkeys(
        ("na", "n/a", "n.a", "can't tell", "cant tell", "cannot tell", "not applicable"), CANT_TELL
    ),
    **dict.fromkeys(("nc", "nothing to check"), NOTHING_TO_CHECK),
}
_PRINTED_BLANKS = ("nan", "<na>", "null", "#n/a")
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d{1,15})?")
_LEADING_CODE = re.compile(rf"\(?({_NUMBER.pattern})\)? ?[:.=)(–—-] ?(?=[^\W\d])")
_GLOSS_SEPARATOR = re.compile(r" ?(?:--|[–—:(]| - ) ?")
_MAX_MATCHED_CHARS = 1000
_MAX_SUGGESTED_CHARS = 200


def _answer_key(text: str) -> str:
    """An answer in the form that is compared: `4,0` is `4`, and `Not_supported.` is `not supported`."""
    text = fold(text.replace("_", " ")).replace("−", "-")
    if re.fullmatch(rf"{_NUMBER.pattern}(?:e[-+]?\d\d?)?", text):
        return repr(float(text.replace(",", ".")))
    return re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text).removesuffix(".")


def _options_by_key(question: Question) -> dict[str, str]:
    """Each accepted spelling, as its `_answer_key`, with the option or abstention that it means."""
    options = dict(_ABSTENTION_SPELLINGS)
    texts = {**question.former, **{option: option for option in question.options}}
    own = {_answer_key(text): option for text, option in texts.items()}
    for meaning in Support:
        meant = [option for option in question.options if question.meaning(option) is meaning]
        if len(meant) == 1:  # The meaning's name and its key on the annotation screen.
            own.setdefault(meaning.word.lower(), meant[0])
            options[meaning.word[0].lower()] = meant[0]
    for synonyms in _SYNONYMS:
        meant = list({own[name] for name in synonyms if name in own})
        if len(meant) == 1:
            options |= dict.fromkeys(synonyms, meant[0])
    return options | own


def _readings(text: str, options: Collection[str]) -> list[str]:
    """The keys that an answer may stand for, the likeliest first.

    Forms write "2: Yes--no errors", "4 (good)" or "N/A: none given": a code, an answer and a gloss.
    """
    folded = fold(text)
    code = _LEADING_CODE.match(folded)
    parts = _GLOSS_SEPARATOR.split(folded[code.end() :] if code else folded, maxsplit=1)
    answer, *gloss = (_answer_key(part.rstrip(")")) for part in parts)
    if code:
        return [_answer_key(text), answer, _answer_key(code[1])]
    if gloss and (_answer_key(gloss[0]) in options or not gloss[0][:1].isalpha()):
        return [_answer_key(text)]  # "Yes (somewhat)" and "3 - 4" are two answers.
    return [_answer_key(text), answer]


class OptionMatcher:
    """Matches answers to the options of a protocol's questions, and never guesses.

    `recodes` are the pairs of `--answer`: a text, and the option that it stands for ("" for no answer).
    """

    def __init__(self, questions: Sequence[Question], recodes: Pairs = ()) -> None:
        self._questions = {question.name: question for question in questions}
        self._options = {question.name: _options_by_key(question) for question in questions}
        self._recodes: dict[str, dict[str, str | None]] = {name: {} for name in self._options}
        for text, option in recodes:
            question_names = [
                name
                for name, options in self._options.items()
                if not option or _answer_key(option) in options
            ]
            if not question_names:
                all_options = dict.fromkeys(option for question in questions for option in question.options)
                raise SciReadError(
                    f"--answer {text}={option}: no question has the option {option}. "
                    f"The options are: {', '.join([*all_options, *ABSTENTIONS])}."
                )
            for name in question_names:
                self._recodes[name][_answer_key(text)] = self._options[name].get(_answer_key(option))
        self._match = lru_cache(maxsize=1024)(self._find)

    def match(self, question: Question, value: Any) -> str | None:
        """The option or abstention that a cell means, or None for no answer. Raises `RowError` otherwise."""
        text = as_text(value).strip()
        return self._match(question.name, text[:_MAX_MATCHED_CHARS]) if text else None

    def fits(self, question: Question, value: Any) -> bool:
        """Whether `match` accepts the value."""
        try:
            self.match(question, value)
        except RowError:
            return False
        return True

    def _find(self, name: str, text: str) -> str | None:
        question, options, recodes = self._questions[name], self._options[name], self._recodes[name]
        if (option := question.option_for(text)) and _answer_key(text) not in recodes:
            return option
        for reading in _readings(text, options):
            if reading in recodes:
                return recodes[reading]
            if reading in options:
                return options[reading]
        if fold(text) in _PRINTED_BLANKS:
            return None
        recode = "TEXT=OPTION"
        if len(text) < _MAX_SUGGESTED_CHARS:
            recode = shell.quote(" ".join(text.split()) + "=OPTION")
        raise RowError(
            f"{quote(text)} is not an option of {name} ({', '.join(question.options)}, or NA for "
            f"can't tell). To say what it means, add --answer {recode}"
        )
