"""Finding the words that a text has taken from some others, and hiding them."""

import re
import unicodedata
from collections.abc import Iterable

QUOTE_WORDS = 6
"""This many words in a row are a quote. Case and punctuation make no difference."""
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_LETTERS = re.compile(r"(\\[A-Za-z]+)|[^\W_]+")


def _words(text: str) -> list[str]:
    return [
        word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()
        for word in _WORD.findall(text)
    ]


def _runs(words: list[str]) -> Iterable[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(QUOTE_WORDS)), strict=False)


class QuoteFinder:
    """Knows every run of words in some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._runs: set[tuple[str, ...]] = set()
        for words in filter(None, map(_words, texts)):
            self._runs.update(_runs(words) if len(words) >= QUOTE_WORDS else [tuple(words)])

    def quoted(self, text: str) -> list[bool]:
        """For each word of a text, whether it is in a quote. A shorter text is one if it is a whole one of ours."""
        words = _words(text)
        found = [tuple(words) in self._runs] * len(words)
        for start, run in enumerate(_runs(words)):
            if run in self._runs:
                found[start : start + QUOTE_WORDS] = [True] * QUOTE_WORDS
        return found

    def without_quotes(self, text: str, stand_in: str) -> str:
        """A text with `stand_in` for each quote."""
        pieces, done, is_within = [], 0, False
        for word, is_quoted in zip(_WORD.finditer(text), self.quoted(text), strict=True):
            if is_quoted:
                pieces += [] if is_within else [text[done : word.start()], stand_in]
                done = word.end()
            is_within = is_quoted
        return "".join([*pieces, text[done:]])


def masked(text: str) -> str:
    """A text with x for each letter and 0 for each digit. Its length, markup and number of words stay."""
    return _LETTERS.sub(
        lambda match: match[1] or "".join("0" if each.isdigit() else "x" for each in match[0]), text
    )
