"""Pseudonyms for `--anonymous`: annotators as A, B, C."""

from collections.abc import Callable, Container, Iterable, Mapping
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
    remarks: Iterable[Label],
    names: Mapping[str, str],
    free_text: Container[str],
    unnamed: Callable[[str], str],
) -> list[Label]:
    """The labels with pseudonyms, and with comments and answers to `free_text` questions `unnamed`."""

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
