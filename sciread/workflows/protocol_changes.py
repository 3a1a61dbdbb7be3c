"""How one protocol differs from an earlier one, in words for annotators."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sciread.records.protocol import Protocol, Question
from sciread.text.sentences import split_sentences

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)]) )")
_SOURCES = {"inputs": "what the system was given", "full": "the whole paper"}


class Difference(NamedTuple):
    """Words that annotators now read, or no longer do, and where they stand."""

    about: str
    state: Literal["New", "No longer"]
    words: str


def differences(former: Protocol, protocol: Protocol) -> list[Difference]:
    """What has changed of the guidelines, the questions, the source and the kinds of error."""
    found = list(_changed("Guidelines", _sentences(former.guidelines), _sentences(protocol.guidelines)))
    for name in dict.fromkeys(question.name for question in (*protocol.questions, *former.questions)):
        before, after = former.question(name), protocol.question(name)
        found += _changed(f"Question {name}", _statements(before), _statements(after))
    found += _changed("Claims are checked against", [_SOURCES[former.source]], [_SOURCES[protocol.source]])
    found += _changed("Kinds of error", list(former.error_kinds), list(protocol.error_kinds))
    return found


def _changed(about: str, before: list[str], after: list[str]) -> Iterator[Difference]:
    yield from (Difference(about, "New", words) for words in after if words not in before)
    yield from (Difference(about, "No longer", words) for words in before if words not in after)


def _sentences(text: str) -> list[str]:
    """The sentences and list items of a text, which wrapping its lines anew does not change."""
    paragraphs = (" ".join(each.split()) for each in _PARAGRAPH_BREAK.split(text))
    return [each[start:end] for each in paragraphs for start, end in split_sentences(each)]


def _statements(question: Question | None) -> list[str]:
    """All that annotators are told of a question, in parts that can change by themselves."""
    if question is None:
        return []
    told = [
        question.prompt or question.name,
        f"The answers are {', '.join(question.choices)}." if question.choices else "",
        *(
            f"{option}: {question.anchors[option]}"
            for option in question.choices
            if option in question.anchors
        ),
        "It need not be answered." * question.optional,
    ]
    return [" ".join(words.split()) for words in told if words]
