"""Annotators as A, B, C."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from string import ascii_uppercase

from sciread.records.labels import Label

UNNAMED = "someone"


def _letters(number: int) -> str:
    """A to Z, then AA, AB..."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + ascii_uppercase[number % 26]


def pseudonyms(people: Iterable[str], set_aside: Iterable[str]) -> dict[str, str]:
    return {name: _letters(number) for number, name in enumerate(people)} | dict.fromkeys(set_aside, UNNAMED)


def renamed(remarks: Iterable[Label], names: Mapping[str, str]) -> list[Label]:
    """Also where a comment mentions someone. A name of one letter stays there: it is also a word."""
    long = sorted((name for name in names if len(name) > 1), key=len, reverse=True)
    folded = {name.casefold(): names[name] for name in long}
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, long)) or '(?!)'})(?!\w)", re.IGNORECASE)
    return [
        replace(
            label,
            annotator=names.get(label.annotator, label.annotator),
            note=mention.sub(lambda match: folded.get(match[0].casefold(), UNNAMED), label.note),
        )
        for label in remarks
    ]
