"""The kinds of doubt that a parser has about a paper. A study stores each as the sentence that users read."""

import re
from collections.abc import Container, Iterable
from enum import Enum


class ParseDoubt(Enum):
    """A kind of doubt: the field that it is about, and its wording.

    Stored doubts are known by these wordings, so a wording stays once it is released.
    """

    NO_TITLE = "title", "no title found"
    ODD_TITLE = "title", "the title may be cut short, or be something else"
    NO_ABSTRACT = "abstract", "no abstract found"
    UNHEADED_ABSTRACT = "abstract", "the abstract has no heading, so the first paragraph was taken"
    ABSTRACT_LENGTH = "abstract", "the abstract has {} words"
    ABSTRACT_CUT = "abstract", "the abstract {} in mid-sentence"
    ABSTRACT_GOES_ON = "abstract", "the abstract may go on with “{}”"
    ABSTRACT_MIXED = "abstract", "the abstract may have lost text or gained other matter at “{}”"
    NO_INTRODUCTION = "introduction", "no introduction found"
    OTHER_SECTION_TAKEN = "introduction", '"{}" was taken as the introduction'
    UNHEADED_INTRODUCTION = "introduction", "the text before the first section was taken as the introduction"
    OPENING_TAKEN = "introduction", "no heading ends the introduction, so the first paragraphs were taken"
    INTRODUCTION_LENGTH = "introduction", "the introduction has {} words"
    INTRODUCTION_CUT = "introduction", "the introduction {} in mid-sentence"
    INTRODUCTION_MIXED = "introduction", "the introduction may have lost text or gained other matter at “{}”"
    INTRODUCTION_RUNS_ON = "introduction", "the introduction may run on past the heading “{}”"
    INTRODUCTION_GOES_ON = "introduction", "the introduction may go on after “{}”"
    NO_SECOND_SECTION = "introduction", "no section follows the introduction"
    SECTION_2_MISSED = "introduction", "section 2 was not found, so the introduction may run on"
    NO_BIBLIOGRAPHY = "bibliography", "no bibliography found"
    UNTITLED_ENTRIES = "bibliography", "many bibliography entries have no title"
    MERGED_ENTRIES = "bibliography", "bibliography entries may have run together, as at “{}”"
    MISSED_ENTRIES = "bibliography", "the bibliography may lack entries, such as “{}”"
    UNMATCHED_CITATIONS = "bibliography", "{} of {} cited works are not in the bibliography, such as {}"
    DAMAGED = "source", "the file is damaged, so text may be missing"
    SCANNED_PAGES = "source", "{} with an image and no text"
    UNREADABLE = "source", "{} of the characters are unreadable"
    TEXT_LOST = "source", "only {} of the body's words were kept"
    HIDDEN_TEXT = "source", "hidden text on page {} was left out: “{}”"

    def __init__(self, field: str, wording: str) -> None:
        self.field = field
        self._wording = wording
        self._pattern = re.compile(".*".join(map(re.escape, wording.split("{}"))), re.DOTALL)

    def say(self, *details: object) -> str:
        """The doubt as it is shown and stored."""
        return self._wording.format(*details)

    @classmethod
    def of(cls, text: str) -> "ParseDoubt | None":
        """The kind of a stored doubt. None for one that came in a table."""
        return next((kind for kind in cls if kind._pattern.fullmatch(text)), None)


def doubts_beyond(doubts: Iterable[str], settled_fields: Container[str]) -> tuple[str, ...]:
    """The doubts that are about none of these fields."""
    return tuple(
        text for text in doubts if not ((kind := ParseDoubt.of(text)) and kind.field in settled_fields)
    )
