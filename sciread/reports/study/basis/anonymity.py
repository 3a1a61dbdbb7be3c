"""Pseudonyms for `--anonymous`: annotators as A, B, C."""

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
    """Each name's pseudonym: letters in turn, and `UNNAMED` for all who are set aside."""
    return {name: _letters(number) for number, name in enumerate(people)} | dict.fromkeys(set_aside, UNNAMED)


def anonymise_remarks(remarks: Iterable[Label], names: Mapping[str, str]) -> list[Label]:
    """The labels with pseudonyms for their annotators, also where a comment mentions someone.

    A name of one letter stays in comments, since it is also a word.
    """
    mentionable = sorted((name for name in names if len(name) > 1), key=len, reverse=True)
    folded = {name.casefold(): names[name] for name in mentionable}
    mention = re.compile(
        rf"(?<!\w)(?:{'|'.join(map(re.escape, mentionable)) or '(?!)'})(?!\w)", re.IGNORECASE
    )
    return [
        replace(
            label,
            annotator=names.get(label.annotator, label.annotator),
            note=mention.sub(lambda match: folded.get(match[0].casefold(), UNNAMED), label.note),
        )
        for label in remarks
    ]
