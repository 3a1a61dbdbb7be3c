"""One part of a source as passages, with the words and terms that each is found by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sciread.records.flags import Passage
from sciread.text.acronyms import defined_acronyms
from sciread.text.sentences import split_sentences, trim
from sciread.text.sources import SourcePart
from sciread.text.statements import has_source_markup, read_source
from sciread.text.terms import term, terms, words

_MAX_PASSAGE_CHARS = 700
_MAX_ACRONYMS = 300
_PIECE = re.compile(r"(?s).{1,400}(?:\Z|(?<=\s))|.{400}")
_HEADING = re.compile(r"#{1,6} .*|[^a-z]*[A-Z]{3}[^a-z]*:")


class IndexedPart(NamedTuple):
    """One part of a source, as passages with their words and terms."""

    passages: list[Passage]
    words: list[list[str]]
    terms: list[set[str]]
    """Where the part defines an acronym, a passage with it or with its words has the terms of both."""
    postings: dict[str, list[int]]
    """For each term, which of these passages hold it."""


def index_part(part: SourcePart) -> IndexedPart:
    """Split one part of a source into passages, and index their terms."""
    passages = list(_passages(*part))
    if has_source_markup(part.text):
        passages = list(_as_read(passages, part.text))
    passage_words = [words(passage.text) for passage in passages]
    passage_terms = [set(map(term, each)) for each in passage_words]
    postings = defaultdict[str, list[int]](list)
    for position, own_terms in enumerate(passage_terms):
        for each in own_terms:
            postings[each].append(position)
    postings.pop("", None)
    indexed = IndexedPart(passages, passage_words, passage_terms, postings)
    _join_acronyms(indexed)
    return indexed


def is_title(passage: Passage) -> bool:
    """Whether a passage is a paper's title, or a heading that is marked as one."""
    return passage.field.endswith("title") or _HEADING.fullmatch(passage.text) is not None


def as_stored(passages: Iterable[Passage], parts: Sequence[SourcePart]) -> list[Passage]:
    """Passages of an index with the stored text that their offsets enclose."""
    texts = dict(parts)
    return [Passage(field, start, end, texts[field][start:end]) for field, start, end, _ in passages]


def _passages(field: str, text: str) -> Iterator[Passage]:
    for start, end in split_sentences(text):
        if end - start <= _MAX_PASSAGE_CHARS:
            yield Passage(field, start, end, text[start:end])
        else:  # A table, or text without punctuation.
            pieces = (trim(text, *piece.span()) for piece in _PIECE.finditer(text, start, end))
            yield from (Passage(field, a, b, text[a:b]) for a, b in pieces if a < b)


def _as_read(passages: Iterable[Passage], text: str) -> Iterator[Passage]:
    """Passages with their words in place of their stored text. Those that are only markup are left out."""
    for passage in passages:
        if shown := read_source(text, passage.start, passage.end).text.strip():
            yield passage._replace(text=shown)


def _join_acronyms(part: IndexedPart) -> None:
    """Let "CRP" be found by "C-reactive protein", and the other way round."""
    meanings: dict[str, set[str]] = {}
    for text in (passage.text for passage in part.passages if "(" in passage.text):
        for short, long in defined_acronyms(text) if len(meanings) < _MAX_ACRONYMS else ():
            meanings.setdefault(text[slice(*short)].removesuffix("s"), set(terms(text[slice(*long)])))

    def holding(wanted: set[str]) -> list[int]:
        rarest = min((part.postings.get(each, []) for each in wanted), key=len, default=[])
        return [position for position in rarest if wanted <= part.terms[position]]

    additions = []
    for acronym, long_terms in meanings.items():
        short_terms = set(terms(acronym))
        additions += [(at, long_terms) for at in holding(short_terms) if acronym in part.passages[at].text]
        additions += [(at, short_terms) for at in holding(long_terms)]
    for position, added in additions:
        for each in added - part.terms[position]:
            part.terms[position].add(each)
            part.postings[each].append(position)
