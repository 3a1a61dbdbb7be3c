"""Pseudonyms for `--anonymous`: annotators as A, B, C."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from string import ascii_uppercase

from sciread.records.labels import ABSTENTIONS, Label

UNNAMED = "someone"


def _letters(number: int) -> str:
    """A to Z, then AA, AB..."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + ascii_uppercase[number % 26]


def pseudonyms(people: Iterable[str], set_aside: Iterable[str]) -> dict[str, str]:
    """Each name's pseudonym: letters in turn, and `UNNAMED` for all who are set aside."""
    return {name: _letters(number) for number, name in enumerate(people)} | dict.fromkeys(set_aside, UNNAMED)


def anonymise_remarks(
    remarks: Iterable[Label], names: Mapping[str, str], free_text: Container[str]
) -> list[Label]:
    """The labels with pseudonyms, also where a comment or an answer to a `free_text` question mentions someone.

    A name of one letter stays in comments, since it is also a word.
    """
    mentionable = sorted((name for name in names if len(name) > 1), key=len, reverse=True)
    folded = {name.casefold(): names[name] for name in mentionable}
    mention = re.compile(
        rf"(?<!\w)(?:{'|'.join(map(re.escape, mentionable)) or '(?!)'})(?!\w)", re.IGNORECASE
    )

    def unnamed(text: str) -> str:
        return mention.sub(lambda match: folded.get(match[0].casefold(), UNNAMED), text)

    def is_text(label: Label) -> bool:
        return label.question in free_text and label.value not in ABSTENTIONS

    return [
        replace(
            label,
            annotator=names.get(label.annotator, label.annotator),
            note=unnamed(label.note),
            value=unnamed(label.value) if label.value and is_text(label) else label.value,
        )
        for label in remarks
    ]
