"""Characters and words as their author typed them: accents, ligatures, superscripts and broken words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable
from itertools import pairwise

from sciread.text.sentences import word_set

RAISED, LOWERED = "\ufdd0", "\ufdd1"
"""Noncharacters that bracket a superscript until it is known to be a note's mark, a citation or a power."""
SUPERSCRIPT = re.compile(f"{RAISED}([^{RAISED}{LOWERED}]*){LOWERED}")
_SPACED_MARK = re.compile(f" (?={RAISED}[^{RAISED}{LOWERED}]*{LOWERED}[,.;:])")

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
_CHARACTERS = str.maketrans(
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
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST_WORD = re.compile(r"(-?)([^\W\d_]+)-$")
_FIRST_WORD = re.compile(r"([^\W\d_]+)(-?)")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.|doi:)(?:\S*[/_=#~-]|//[\w.]*\.)?$")
_CITATIONS = re.compile(r"\d{1,3}(?: ?[,–−-] ?\d{1,3})*")
_AFTER_WORD = re.compile(r"(?:[^\W\d_]{3}|[.,;:!?”’\"%]|[^\W\d_]{2}\)|\d{4}[a-z]?\)|\d\]) ?$")
_ENDINGS = word_set(
    "able ability age ages ally ance ant ate ated ates ball board book come comes ever fore form formed forms "
    "ful hood ing ings ion ions ity less line lines man ment ments ness out over point put puts self selves "
    "set sets ship side sides stand standing thing ties ward wards ware way ways where wise work works"
)
_BEGINNINGS = word_set(
    "any can com con dis for hyper inter how mis net not off out over per pre pro sub the there under where with"
)
_SUFFIX = re.compile(r"i[sz][aeit]|[ai]bilit|[at]t?ion|ment|ical|ific|ativ|ness|[aeiouy]..?l+y$")
_LINKS = word_set("of the to by")
_COMPOUND_STARTS = word_set("self well cross semi zero")
_COMPOUND_ENDS = word_set(
    "based level specific aware driven scale free shot world oriented agnostic term grained"
)


def _accent(match: re.Match[str]) -> str:
    letter, accent = (match[1], "¸") if match[1] else (match[3].replace("ı", "i"), match[2])
    composed = unicodedata.normalize("NFC", letter + _ACCENTS[accent])
    return composed if len(composed) == 1 else match[0]


def mend_characters(text: str) -> str:
    if not (text.isascii() and text.isprintable() and "`" not in text):
        text = _ACCENTED.sub(_accent, text.translate(_CHARACTERS)).replace(LOWERED + RAISED, "")
        text = unicodedata.normalize("NFC", text)
        # An accent that found no letter before it belongs to the one after it.
        text = unicodedata.normalize("NFC", _EARLY_ACCENT.sub(r"\2\1", text))
    return text.strip()


def plain(text: str) -> str:
    """Without superscripts, and with single spaces."""
    return " ".join((SUPERSCRIPT.sub("", text) if RAISED in text else text).split())


def flat(text: str) -> str:
    """With superscripts on the line, and with single spaces."""
    return " ".join(text.replace(RAISED, "").replace(LOWERED, "").split())


def settle_superscripts(text: str, notes: Container[str], citing: bool) -> str:
    """Drop the marks of `notes`; write citations as [3] and powers as ^2, so that no number runs into another."""

    def settle(match: re.Match[str]) -> str:
        mark, before = match[1], text[max(0, match.start() - 8) : match.start()]
        if mark in ("st", "nd", "rd", "th") or not mark.strip("′'◦®™"):
            return mark
        after_word = _AFTER_WORD.search(before) or not before
        if citing and _CITATIONS.fullmatch(mark) and (after_word or re.search(r"[^\W\d_]{2}$|\)$", before)):
            return f" [{mark}]"
        if after_word and not mark.strip("*∗†‡§¶⋆, "):
            return ""
        if mark.isdecimal() and re.search(r"[^\W\d_]{2}[.,;:]$", before):
            return ""
        is_mark = all(part.strip() in notes for part in mark.split(","))
        return "" if is_mark and (after_word or re.search(r"\w[\w-]\w\)?$", before)) else f"^{mark}"

    return flat(SUPERSCRIPT.sub(settle, _SPACED_MARK.sub("", text)) if RAISED in text else text)


class Vocabulary:
    """A paper's own words, which tell a hyphen that breaks a word from one that belongs to it."""

    def __init__(self, lines: Iterable[str]) -> None:
        text = re.sub(r"-\n\S*", "0", "\n".join(lines).lower())
        self._counts = Counter(
            word for token in text.split() if token[-1] != "0" for word in _WORD.findall(token)
        )
        for word, times in list(self._counts.items()):
            if "-" in word:
                parts = word.split("-")
                self._counts.update({f"{a}-{b}": times for a, b in pairwise(parts)})
                self._counts.update(parts)

    def join(self, lines: Iterable[str]) -> str:
        pieces: list[str] = []
        for line in filter(None, lines):
            if pieces:
                pieces[-1], joint = self.link(pieces[-1], line)
                pieces.append(joint)
            pieces.append(line)
        return "".join(pieces).replace("\xad", "")

    def link(self, line: str, following: str) -> tuple[str, str]:
        """A line without the hyphen that broke its last word, and what goes between it and the next."""
        if line.endswith("\xad"):
            line = line[:-1] + "-"
        if _OPEN_ADDRESS.search(line[-200:]) and not following[:1].isupper():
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
        first, second = head.lower(), tail.lower()
        joined, hyphenated = self._uses(first + second), self._uses(f"{first}-{second}")
        if joined or hyphenated:
            return joined >= hyphenated
        if tail[0].isupper() != head.isupper() or len(head) < 2 or tail in ("and", "or"):
            return False
        if (
            first in _COMPOUND_STARTS
            or second in _COMPOUND_ENDS
            or (in_compound and {first, second} & _LINKS)
        ):
            return False
        if first.endswith("ly") and len(first) > 5 and second.endswith(("ed", "ing")):
            return False
        if second in _ENDINGS or first in _BEGINNINGS:
            return True
        if not self._uses(first) or len(first) < 3:
            return True
        # A word of the paper, then what is or looks like another word.
        whole = self._uses(second) and (in_compound or len(second) > 2)
        return not (whole or (len(first) > 3 and len(second) > 5 and not _SUFFIX.match(second)))

    def _uses(self, word: str) -> int:
        return self._counts[word] + self._counts[word + "s"] + self._counts[word.removesuffix("s")]
