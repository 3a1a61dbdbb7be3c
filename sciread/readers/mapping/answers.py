"""Matching an answer, as someone typed it or another tool wrote it, to an option of a question."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import as_text, fold, quote
from sciread.readers.mapping.columns import Pairs
from sciread.records.labels import ABSTENTIONS, CANT_TELL, NOTHING_TO_CHECK
from sciread.records.protocol import Question

_SAME = (
    ("partial", "partially", "partly", "partially supported", "partly supported", "partial support"),
    ("unsupported", "not supported"),
    ("supported", "fully supported"),
    ("yes", "y", "true"),
    ("no", "n", "false"),
)
_ABSTAINING = {
    **dict.fromkeys(
        ("na", "n/a", "n.a", "can't tell", "cant tell", "cannot tell", "not applicable"), CANT_TELL
    ),
    **dict.fromkeys(("nc", "nothing to check"), NOTHING_TO_CHECK),
}
_PRINTED_BLANKS = ("nan", "<na>", "null", "#n/a")
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:[.,]\d{1,15})?")
_CODED = re.compile(rf"\(?({_NUMBER.pattern})\)? ?[:.=)(–—-] ?(?=[^\W\d])")
_EXPLAINED = re.compile(r" ?(?:--|[–—:(]| - ) ?")


def _key(text: str) -> str:
    text = fold(text.replace("_", " ")).replace("−", "-")
    if re.fullmatch(rf"{_NUMBER.pattern}(?:e[-+]?\d\d?)?", text):
        return repr(float(text.replace(",", ".")))
    return re.sub(r"(?<=[a-z])-(?=[a-z])", " ", text).removesuffix(".")


def _options(question: Question) -> dict[str, str]:
    options = dict(_ABSTAINING)
    own = {_key(option): option for option in question.options}
    for names in _SAME:
        if len(meant := [own[name] for name in names if name in own]) == 1:
            options |= dict.fromkeys(names, meant[0])
    if question.is_support:  # The keys of the annotation screen.
        options |= dict(zip("ups", question.options, strict=True))
    return options | own


class OptionMatcher:
    """`recodes` are the pairs of `--answer`: a text, and the option that it stands for ("" for no answer)."""

    def __init__(self, questions: Sequence[Question], recodes: Pairs = ()) -> None:
        self._questions = {question.name: question for question in questions}
        self._options = {question.name: _options(question) for question in questions}
        self._recodes: dict[str, dict[str, str | None]] = {name: {} for name in self._options}
        for text, option in recodes:
            takers = [
                name for name, options in self._options.items() if not option or _key(option) in options
            ]
            if not takers:
                every = dict.fromkeys(option for question in questions for option in question.options)
                raise SciReadError(
                    f"--answer {text}={option}: no question has the option {option}. "
                    f"The options are: {', '.join([*every, *ABSTENTIONS])}."
                )
            for name in takers:
                self._recodes[name][_key(text)] = self._options[name].get(_key(option))
        self._match = lru_cache(maxsize=1024)(self._find)

    def match(self, question: Question, value: Any) -> str | None:
        """The option, an abstention, or None where there is no answer."""
        text = as_text(value).strip()
        return self._match(question.name, text[:1000]) if text else None

    def fits(self, question: Question, value: Any) -> bool:
        try:
            self.match(question, value)
        except RowError:
            return False
        return True

    def _find(self, name: str, text: str) -> str | None:
        question, options, recodes = self._questions[name], self._options[name], self._recodes[name]
        if text in question.options and _key(text) not in recodes:
            return text
        # Forms write "2: Yes--no errors", "4 (good)" or "N/A: none given": a code, an answer, a gloss.
        whole = fold(text)
        code = _CODED.match(whole)
        head, *gloss = (
            _key(part.rstrip(")")) for part in _EXPLAINED.split(whole[code.end() if code else 0 :], 1)
        )
        readings = [_key(text)]
        if code or not (gloss and (_key(gloss[0]) in options or not gloss[0][:1].isalpha())):
            readings += [head, *([_key(code[1])] if code else [])]
        for reading in readings:
            if reading in recodes:
                return recodes[reading]
            if reading in options:
                return options[reading]
        if whole in _PRINTED_BLANKS:
            return None
        recode = shell.quote(" ".join(text.split()) + "=OPTION") if len(text) < 200 else "TEXT=OPTION"
        raise RowError(
            f"{quote(text)} is not an option of {name} ({', '.join(question.options)}, or NA for "
            f"can't tell). To say what it means, add --answer {recode}"
        )
