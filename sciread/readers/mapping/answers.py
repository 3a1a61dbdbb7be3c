"""Matching an answer, as someone typed it or another tool wrote it, to an option of a question."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.paths import unprinted
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_text, fold, quote
from sciread.readers.mapping.columns import Pairs
from sciread.readers.mapping.field_sources import column_key
from sciread.readers.mapping.pair_words import vote_in_words, why_no_vote
from sciread.readers.mapping.several_options import split_options
from sciread.records.labels import ABSTENTIONS, CANT_TELL, FIRST, NOTHING_TO_CHECK, SECOND
from sciread.records.protocol import NONE_OF_THESE, Question, Support
from sciread.records.units import UnitKind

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
_NO_OPTION = Question.value_of(())
_NO_OPTION_SPELLINGS = (NONE_OF_THESE.lower(), "none of the above", "none")
_PRINTED_BLANKS = ("nan", "<na>", "null", "#n/a")
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d{1,15})?")
_LEADING_CODE = re.compile(rf"\(?({_NUMBER.pattern})\)? ?[:.=)(–—-] ?(?=[^\W\d])")
_GLOSS_SEPARATOR = re.compile(r" ?(?:--|[–—:(]| - ) ?")
_MAX_MATCHED_CHARS = 1000
_MAX_SUGGESTED_CHARS = 200


def question_named(questions: Sequence[Question], name: str) -> Question | None:
    """The question with this name, or else the only one whose name or prompt is like it."""
    for question in questions:
        if question.name == name:
            return question
    alike = [q for q in questions if column_key(name) in (column_key(q.name), column_key(q.prompt or q.name))]
    return alike[0] if len(alike) == 1 else None


def _answer_key(text: str) -> str:
    """An answer in the form that is compared: `4,0` is `4`, and `Not_supported.` is `not supported`."""
    text = fold(text.replace("_", " ")).replace("−", "-")
    if re.fullmatch(rf"{_NUMBER.pattern}(?:e[-+]?\d\d?)?", text):
        return repr(float(text.replace(",", ".")))
    return re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text).removesuffix(".")


def _options_by_key(question: Question) -> dict[str, str]:
    """Each accepted spelling, as its `_answer_key`, with the option or abstention that it means."""
    options = dict(_ABSTENTION_SPELLINGS)
    if question.multiple:
        options |= dict.fromkeys(_NO_OPTION_SPELLINGS, _NO_OPTION)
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
        self._match_several = lru_cache(maxsize=1024)(self._find_several)

    def match(self, question: Question, value: Any) -> str | None:
        """The value of the label that a cell means, or None for no answer. Raises `RowError` otherwise."""
        if question.multiple and isinstance(items := unprinted(value), list):
            return self._value_of(question.name, [as_text(item).strip() for item in items])
        if not (text := as_text(value).strip()):
            return None
        if question.text:  # Only `--answer NA=` applies, which says that the letters are R's missing value.
            is_missing = text == CANT_TELL and self._recodes[question.name].get("na", text) is None
            return None if is_missing else text if text in ABSTENTIONS else as_text(value)
        if question.multiple:
            return self._match_several(question.name, text)
        return self._match(question.name, text[:_MAX_MATCHED_CHARS])

    def fits(self, question: Question, value: Any) -> bool:
        """Whether `match` accepts the value."""
        try:
            self.match(question, value)
        except RowError:
            return False
        return True

    def is_option(self, question: Question, value: Any) -> bool:
        """Whether a value `fits` a question that has options, and so tells something of its column."""
        return not question.text and self.fits(question, value)

    def is_recoded(self, question: Question, text: str) -> bool:
        """Whether `--answer` says what a text means."""
        return _answer_key(text) in self._recodes[question.name]

    def _find_several(self, name: str, text: str) -> str | None:
        recoded = {key: option or "" for key, option in self._recodes[name].items()}
        spellings = self._options[name] | recoded
        return self._value_of(
            name, split_options(text, spellings, lambda item: spellings.get(_answer_key(item)))
        )

    def _value_of(self, name: str, items: list[str]) -> str | None:
        """The answer that some of several options make. No item at all says that none applies."""
        found = {self._match(name, item[:_MAX_MATCHED_CHARS]) for item in items if item}
        chosen = set(filter(None, found))
        if not (alone := chosen & {*ABSTENTIONS, _NO_OPTION}):
            return Question.value_of(chosen) if chosen or not items else None
        if len(chosen) > 1:
            word = min(alone).replace(_NO_OPTION, NONE_OF_THESE)
            raise RowError(f"{quote('; '.join(items))} has {word} beside another answer to {name}. Keep one.")
        return alone.pop()

    def _find(self, name: str, text: str) -> str | None:
        question, options, recodes = self._questions[name], self._options[name], self._recodes[name]
        if (option := question.option_for(text)) and _answer_key(text) not in recodes:
            return option
        is_pair = question.unit is UnitKind.PAIR
        if is_pair and _answer_key(text) not in recodes:
            # Once `--answer` gives a side another number, 1 and 2 no longer speak for themselves.
            is_renumbered = any(
                side in (FIRST, SECOND) and re.search(r"\d", key) for key, side in recodes.items()
            )
            if vote := vote_in_words(text, with_numbers=not is_renumbered):
                return vote
        for reading in _readings(text, options):
            if reading in recodes:
                return recodes[reading]
            if reading in options:
                return options[reading]
        if fold(text) in _PRINTED_BLANKS:
            return None
        if is_pair:
            raise RowError(why_no_vote(question, text))
        recode = "TEXT=OPTION"
        if len(text) < _MAX_SUGGESTED_CHARS:
            recode = shell.quote(" ".join(text.split()) + "=OPTION")
        raise RowError(
            f"{quote(text)} is not an option of {name} ({', '.join(question.options)}, or NA for "
            f"can't tell). To say what it means, add --answer {recode}"
        )
