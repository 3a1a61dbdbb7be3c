"""Characters and words as their author typed them: accents, ligatures, superscripts and broken words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from itertools import pairwise

from sciread.text.sentences import word_set

SUP_START, SUP_END = "\ufdd0", "\ufdd1"
"""Noncharacters that bracket a superscript until it is known to be a note's mark, a citation or a power."""
SUPERSCRIPT = re.compile(f"{SUP_START}([^{SUP_START}{SUP_END}]*){SUP_END}")
_SPACED_MARK = re.compile(f" (?={SUP_START}[^{SUP_START}{SUP_END}]*{SUP_END}[,.;:])")

# TeX's older fonts draw an accent and then its letter.
_ACCENTS = dict(
    zip(
        "´`¨ˆ˜ˇ˘˙˚˝¯¸",
        "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u0307\u030a\u030b\u0304\u0327",
        strict=True,
    )
)
_ACCENTED = re.compile(f"([cCsStT])¸|(?: (?=[´¨ˇ˘˝][a-zı]))?([{''.join(_ACCENTS)}]) ?([A-Za-zı])")
_EARLY_ACCENT = re.compile("([\u0300-\u030c])([A-Za-z])")
# Where bitmap fonts in TeX's first encoding keep their ligatures.
_OLD_LIGATURES = dict(zip("\x0b\x0c\r\x0e\x0f", ("ff", "fi", "fl", "ffi", "ffl"), strict=True))
_OLD_LIGATURE = re.compile(
    "[\x0b-\x0f](?=[a-z]{2})|(?<=[A-Za-z])[\x0b-\x0f](?=[a-z-])|(?<=[a-z]{2})[\x0b-\x0f]"
)
_CHARACTER_FIXES = str.maketrans(
    dict.fromkeys(map(chr, [*range(9), *range(10, 32), *range(127, 160), 0x200B, 0xFEFF]), "")
    | {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
    # Where bitmap fonts in TeX's T1 encoding keep quotes, dashes and ligatures.
    | dict(
        zip(
            "\x10\x11\x15\x16\x1b\x1c\x1d\x1e\x1f",
            ["“", "”", "–", "—", "ff", "fi", "fl", "ffi", "ffl"],
            strict=True,
        )
    )
    | {"\xa0": " ", "\u2010": "-", "\u2011": "-", "\uf0b7": "•"}
    | dict.fromkeys(map(chr, range(0xD800, 0xE000)), "\ufffd")
)
_LETTER_SPACED = re.compile(r"((?:\d{1,2}\.?\s+)?)((?:[A-Za-z]{1,3}[ \t]{1,4}){5,40}[A-Za-z]{1,3})")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_WORD = re.compile(r"(-?)([^\W\d_]+)-$")
_FIRST_WORD = re.compile(r"([^\W\d_]+)(-?)")
_UNFINISHED_URL = re.compile(r"(?:https?:|www\.|doi:)(?:\S*[/_=#~-]|//[\w.]*\.)?$")
_CITATIONS = re.compile(r"\d{1,3}(?: ?[,–−-] ?\d{1,3})*")
_AFTER_WORD = re.compile(r"(?:[^\W\d_]{3}|[.,;:!?”’\"%]|[^\W\d_]{2}\)|\d{4}[a-z]?\)|\d\]) ?$")
_WORD_ENDINGS = word_set(
    "able ability age ages ally ance ant ate ated ates ball board book come comes ever fore form formed forms "
    "ful hood ing ings ion ions ity less line lines man ment ments ness out over point put puts self selves "
    "set sets ship side sides stand standing thing ties ward wards ware way ways where wise work works"
)
_WORD_BEGINNINGS = word_set(
    "any can com con dis for hyper inter how mis net not off out over per pre pro sub the there under where with"
)
_SUFFIX = re.compile(r"i[sz][aeit]|[ai]bilit|[at]t?ion|ment|ical|ific|ativ|ness|[aeiouy]..?l+y$")
_COMPOUND_LINKS = word_set("of the to by")
_COMPOUND_STARTS = word_set("self well cross semi zero")
_COMPOUND_ENDS = word_set(
    "based level specific aware driven scale free shot world oriented agnostic term grained"
)


def _compose_accent(match: re.Match[str]) -> str:
    letter, accent = (match[1], "¸") if match[1] else (match[3].replace("ı", "i"), match[2])
    composed = unicodedata.normalize("NFC", letter + _ACCENTS[accent])
    return composed if len(composed) == 1 else match[0]


def mend_characters(text: str) -> str:
    """The text with accents on their letters, ligatures split, spaced letters closed up and no control characters."""
    if not (text.isascii() and text.isprintable() and "`" not in text):
        text = _OLD_LIGATURE.sub(lambda match: _OLD_LIGATURES[match[0]], text)
        text = _ACCENTED.sub(_compose_accent, text.translate(_CHARACTER_FIXES)).replace(
            SUP_END + SUP_START, ""
        )
        text = unicodedata.normalize("NFC", text)
        # An accent that found no letter before it belongs to the one after it.
        text = unicodedata.normalize("NFC", _EARLY_ACCENT.sub(r"\2\1", text))
    text = text.strip()
    if (spaced := _LETTER_SPACED.fullmatch(text)) and spaced[2].count(" ") > 0.38 * len(spaced[2]):
        word = re.sub(r" (?! )", "", spaced[2])
        return spaced[1] + word[0].upper() + word[1:]
    return text


def drop_superscripts(text: str) -> str:
    """The text without its superscripts, and with single spaces."""
    return " ".join((SUPERSCRIPT.sub("", text) if SUP_START in text else text).split())


def flatten_superscripts(text: str) -> str:
    """The text with its superscripts as ordinary characters, and with single spaces."""
    return " ".join(text.replace(SUP_START, "").replace(SUP_END, "").split())


def letters_of(text: str) -> str:
    """Its letters and digits in lower case, by which two printings of one text are compared."""
    return "".join(filter(str.isalnum, text)).casefold()


def plain_words(text: str) -> list[str]:
    """Its words of two letters or more that are not symbols or abbreviations."""
    return [word for word in _WORD.findall(text) if len(word) > 1 and (word[1:].islower() or len(word) > 3)]


def excerpt(text: str, words: int = 6) -> str:
    """Its first words, for a message."""
    tokens = flatten_superscripts(mend_characters(text)).split()
    return " ".join(tokens[:words])[:120] + (" …" if len(tokens) > words else "")


def resolve_superscripts(
    text: str, note_marks: Container[str] = (), cites_by_superscript: bool = False
) -> str:
    """The text with each superscript written out, so that no number runs into another.

    The marks of footnotes are dropped, a citation becomes [3] and a power ^2.
    """

    def rewrite(match: re.Match[str]) -> str:
        mark, before = match[1], text[max(0, match.start() - 8) : match.start()]
        if mark in ("st", "nd", "rd", "th") or not mark.strip("′'◦®™"):
            return mark
        after_word = _AFTER_WORD.search(before) or not before
        if (
            cites_by_superscript
            and _CITATIONS.fullmatch(mark)
            and (after_word or re.search(r"[^\W\d_]{2}$|\)$", before))
        ):
            return f" [{mark}]"
        if after_word and not mark.strip("*∗†‡§¶⋆, "):
            return ""
        if mark.isdecimal() and re.search(r"[^\W\d_]{2}[.,;:]$", before):
            return ""
        is_note_mark = all(part.strip() in note_marks for part in mark.split(","))
        if is_note_mark and (after_word or re.search(r"\w[\w-]\w\)?$", before)):
            return ""
        return f"^{mark}"

    return flatten_superscripts(
        SUPERSCRIPT.sub(rewrite, _SPACED_MARK.sub("", text)) if SUP_START in text else text
    )


class Vocabulary:
    """A paper's own words, which tell a hyphen that breaks a word from one that belongs to it."""

    def __init__(self, lines: Iterable[str]) -> None:
        # A word that is broken over two lines is no evidence: it is marked with a final 0 and left out.
        text = re.sub(r"-\n\S*", "0", "\n".join(lines).lower())
        self._counts: Counter[str] = Counter()
        for token, times in Counter(text.split()).items():
            if token[-1] != "0":
                for word in (token,) if token.isalpha() else _WORD.findall(token):
                    self._counts[word] += times
        for word, times in list(self._counts.items()):
            if "-" in word:
                parts = word.split("-")
                self._counts.update({f"{a}-{b}": times for a, b in pairwise(parts)})
                self._counts.update(parts)

    def join(self, lines: Iterable[str]) -> str:
        """The lines as one text, with broken words mended."""
        pieces: list[str] = []
        for line in filter(None, lines):
            if pieces:
                pieces[-1], separator = self.join_pair(pieces[-1], line)
                pieces.append(separator)
            pieces.append(line)
        return "".join(pieces).replace("\xad", "")

    def join_pair(self, line: str, following: str) -> tuple[str, str]:
        """A line without the hyphen that broke its last word, and what goes between it and the next."""
        if line.endswith("\xad"):
            line = line[:-1] + "-"
        if _UNFINISHED_URL.search(line[-200:]) and not following[:1].isupper():
            return line, ""
        if not line.endswith(("-", "–", "—", "/")) or line[-2:-1] in ("", " "):
            return line, " "
        head, tail = _LAST_WORD.search(line[-40:]), _FIRST_WORD.match(following)
        if not head or not tail:
            return line, ""
        if self._is_one_word(head[2], tail[1], bool(head[1] or tail[2])):
            return line[:-1], ""
        return line, " " if tail[0] in ("and", "or") else ""  # "pre- and post-training"

    def _is_one_word(self, head: str, tail: str, in_compound: bool) -> bool:
        """Whether `head-` at the end of a line and `tail` on the next are one word without a hyphen."""
        first, second = head.lower(), tail.lower()
        joined, hyphenated = self._frequency(first + second), self._frequency(f"{first}-{second}")
        if joined or hyphenated:
            return joined >= hyphenated
        if tail[0].isupper() != head.isupper() or len(head) < 2 or tail in ("and", "or"):
            return False
        if (
            first in _COMPOUND_STARTS
            or second in _COMPOUND_ENDS
            or (in_compound and {first, second} & _COMPOUND_LINKS)
        ):
            return False
        if first.endswith("ly") and len(first) > 5 and second.endswith(("ed", "ing")):
            return False
        if second in _WORD_ENDINGS or first in _WORD_BEGINNINGS:
            return True
        if not self._frequency(first) or len(first) < 3:
            return True
        # A word of the paper, then what is or looks like another word.
        second_is_word = self._frequency(second) and (in_compound or len(second) > 2)
        return not (second_is_word or (len(first) > 3 and len(second) > 5 and not _SUFFIX.match(second)))

    def _frequency(self, word: str) -> int:
        """How often the paper has this word, in the singular or the plural."""
        return self._counts[word] + self._counts[word + "s"] + self._counts[word.removesuffix("s")]
