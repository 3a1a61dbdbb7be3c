"""Claims and sources as the checks and the metrics read them: as words, with their citations apart.

Plain prose is read as it is stored, so that its flags and scores stay valid. `reading_hash` tells all else.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sciread.records.outputs import Output, Span
from sciread.records.papers import Work
from sciread.text.citation_keys import find_citations_of
from sciread.text.citations import Citation, match_citation
from sciread.text.claims import Claim, cited_works, cut_text, read_claim, reference_entries
from sciread.text.claims.lines import item_markers
from sciread.text.claims.plain_prose import is_sentence_on_each_line, plain_sentences
from sciread.text.markup.parsing import has_markup, parse_source, parse_text
from sciread.text.markup.rendered import Rendered
from sciread.text.spans import blanked
from sciread.text.terms import terms

MIN_ENTRY_TERMS = 4
_ADDRESS = re.compile(r"(?:\bhttps?://|\bwww\.|\bdoi: ?10\.|\barXiv: ?(?=\d))[^\s<>\]]*[^\s<>\].,;:)]", re.I)
_LEFT_OF_LATEX = re.compile(r"\\[A-Za-z]+|‹[^‹›\s]+›")
"""A command that has no Unicode, and the key of a `\\ref`."""
_NOTATION_CUES = ("://", "www.", "doi", "arxiv", "\\", "‹")
_BEFORE_LINK_APART = re.compile(r"[(\[\].!?] ?\Z")
_NUMBERED_ENTRY = re.compile(r"(?:\A|\n)\W*\d[^\n]*\Z")
_LEFTOVERS = re.compile(r" ?[(\[](?:e\.g\.|see|cf\.|[\s,;])*[)\]]| (?=[.,;])")
_SOURCE_MARKS = (
    re.compile(r"\\\S"),
    re.compile(r"\$(?:[^\s$]{1,40}\$|[^$\n^_]{0,80}[\^_])"),
    re.compile(r"\*\*"),
    re.compile(r"\]\("),
    re.compile(r"</?[a-z]+[ /]*>"),
    re.compile(r"&#?\w{2,10};"),
)
"""Markup that changes a source's words. Bullets, headings and bars do not."""


class Cited(NamedTuple):
    """One work that a text cites, and what is known of it."""

    citation: Citation
    label: str
    work: int | None
    """Its position among the related papers."""
    form: Literal["plain", "raised", "key", "link"] = "plain"
    entry: str = ""
    """Its entry in the output's own list, as stored."""
    is_unlisted: bool = False
    """Whether it is a number that the output's own list lacks."""


class Statement(NamedTuple):
    """A claim without markup, after its stem or with its table's header. Offsets are into `text`."""

    text: str
    cited: tuple[Cited, ...] = ()
    notation: tuple[Span, ...] = ()
    """What shows, but is no word: addresses, commands, and the citations that only markup makes."""
    titles: tuple[Span, ...] = ()
    """The heading or the columns' names that were added. They tell the subject, and assert nothing."""
    stored: tuple[Span, ...] = ()
    """For each character, its stretch of the stored claim. Empty where the claim is stored as it is read."""
    kind: Literal["statement", "reference", "set aside"] = "statement"
    """Claims that were cut elsewhere may lie in the model's reasoning, or be a token."""

    @property
    def not_words(self) -> list[Span]:
        """The citations and the notation."""
        plain = (Span(*each.citation.span) for each in self.cited if each.form == "plain")
        return sorted({*plain, *self.notation}) if self.cited else list(self.notation)

    def without(self, spans: Sequence[Span]) -> str:
        """The text as a sentence without some of `not_words`: "Lee (2020) prunes" as "prior work prunes"."""
        text = self.text
        for start, end in reversed(spans):
            cited = self.text[start:end]
            narrative = not cited.startswith(("[", "(")) and cited.endswith((")", "]", "al.", "al"))
            text = text[:start] + ("prior work" if narrative else "") + text[end:]
        return " ".join(_LEFTOVERS.sub("", text).split()) if spans else text

    def to_stored(self, start: int, end: int) -> Span:
        """Offsets into `text` as offsets into the stored claim. Words that were added have an empty stretch."""
        if not self.stored or start == end:
            return Span(start, end)
        return Span(self.stored[start].start, self.stored[end - 1].end)


def entry_terms(entry: str) -> set[str]:
    """The terms of a reference entry, without its addresses, numbers and initials."""
    return {each for each in terms(_ADDRESS.sub(" ", entry)) if len(each) > 1 and not each[0].isdigit()}


def has_title(entry: str) -> bool:
    """Whether a reference entry has words enough to be looked for by its title."""
    return len(entry_terms(entry)) >= MIN_ENTRY_TERMS


def plain_citations(text: str, related: Sequence[Work]) -> tuple[Cited, ...]:
    """The citations of a text that has neither markup nor a list of its own."""
    found = find_citations_of(text, related)
    return tuple(Cited(each, each.label, match_citation(each, related)) for each in found)


def as_statement(claim: str | Statement, related: Sequence[Work] = ()) -> Statement:
    """A claim that is plain prose as a statement."""
    return Statement(claim, plain_citations(claim, related)) if isinstance(claim, str) else claim


def read_statements(output: Output, related: Sequence[Work] = ()) -> list[str | Statement]:
    """An output's claims, in order. One that is read just as it is stored is only its text."""
    stored = [output.text[start:end] for start, end in output.claims]
    if _is_plain_prose(output.text):
        return list(stored)
    read = (read_statement(output, number, related) for number in range(1, len(stored) + 1))
    return [
        text if _is_as_stored(each, text, related) else each for text, each in zip(stored, read, strict=True)
    ]


def reading_hash(claims: Sequence[str | Statement], sources: Iterable[str]) -> str:
    """A hash of how some claims and their sources were read. Empty if all are read as they are stored."""
    if all(isinstance(each, str) for each in claims) and not any(map(has_source_markup, sources)):
        return ""
    return hashlib.sha256(ascii(claims).encode()).hexdigest()[:16]


def read_statement(output: Output, number: int, related: Sequence[Work] = ()) -> Statement:
    """A claim of an output, counting from 1."""
    claim, parsed = read_claim(output, number), parse_text(output.text)
    whole, origin = claim.whole, claim.span.start
    aside = [whole.to_shown(a, b) for a, b, _ in parsed.set_aside if a < claim.span.end and origin < b]
    text = blanked(whole.text, aside)
    if aside and not any(map(str.isalnum, text)):
        return Statement(whole.text, kind="set aside")
    if claim.is_reference:
        entry = next(span for span in reference_entries(output.text) if span.end > origin)
        cited = Cited(Citation(0, 0), "the entry", None, entry=output.text[slice(*entry)])
        return Statement(text, (cited,), kind="reference")
    found = tuple(_placed_citations(output.text, claim, whole, related))
    apart = {Span(*each.citation.span) for each in found if _stands_apart(each, text)}
    rest = blanked(text, [*apart, *(each.citation.span for each in found if each.form == "plain")])
    apart.update(Span(*match.span()) for each in (_ADDRESS, _LEFT_OF_LATEX) for match in each.finditer(rest))
    stored: tuple[Span, ...] = ()
    if text != output.claim_text(number):
        stored = tuple(Span(a - origin, b - origin) for a, b in zip(whole.starts, whole.ends, strict=True))
    return Statement(text, found, tuple(sorted(apart)), _titles(output.text, claim), stored)


def citations_in(text: str, span: Span, related: Sequence[Work]) -> list[Cited]:
    """The citations in a stretch of an output, with their stored offsets."""
    marks = {(mark.start, mark.end): mark for mark in parse_text(text).citations_in(*span)}
    found = []
    for each in cited_works(text, span, related):
        cited = Cited(each.citation, each.label, each.work, entry=text[slice(*each.entry or (0, 0))])
        if mark := marks.get(each.span):
            cited = cited._replace(form="key" if mark.key else "link" if mark.number is None else "raised")
        is_number = each.citation.number is not None and cited.form != "link"
        # A line that starts with the number may be an entry that was taken for a statement.
        if is_number and not each.entry and _has_own_list(text) and f"\n{each.label} " not in text:
            cited = cited._replace(work=None, is_unlisted=True)
        found.append(cited)
    return found


@lru_cache(256)
def has_source_markup(text: str) -> bool:
    """Whether a source must be parsed to get at its words. Most are long, and need not be."""
    marks = [mark for mark in _SOURCE_MARKS if mark.search(text)]
    if marks and _SOURCE_MARKS[0] not in marks:  # Only LaTeX reaches from one paragraph into the next.
        text = "\n\n".join(each for each in text.split("\n\n") if any(mark.search(each) for mark in marks))
    shown = parse_source(text).render().text if marks else text
    return any(mark.findall(shown) != mark.findall(text) for mark in marks)


def read_source(text: str, start: int = 0, end: int | None = None) -> Rendered:
    """A stretch of a source without its markup, and with blanks for citation keys and raised numbers."""
    if not has_source_markup(text):
        return Rendered.raw(text, start, end)
    parsed, end = parse_source(text), len(text) if end is None else end
    if not parsed.shows_anything(start, end):
        return Rendered.raw(text, start, start)
    shown = parsed.render(start, end)
    spans = [shown.to_shown(mark.start, mark.end) for mark in parsed.citations_in(start, end) if not mark.url]
    spans += (Span(*match.span()) for match in _LEFT_OF_LATEX.finditer(shown.text))
    return Rendered(blanked(shown.text, spans), shown.starts, shown.ends)


def _is_plain_prose(text: str) -> bool:
    """Whether a text has no markup, address, stem or reference entry. This spares it the cut, which is slow."""
    lowered = text.lower()
    if any(cue in lowered for cue in _NOTATION_CUES):
        return False
    if text.isprintable():  # One line has no list of references, and a stem only before items.
        return not (has_markup(text) or item_markers(text))
    return is_sentence_on_each_line(text) or bool(plain_sentences(text))


def _is_as_stored(read: Statement, stored: str, related: Sequence[Work]) -> bool:
    is_bare = read == Statement(stored, read.cited)
    return is_bare and (not read.cited or read.cited == plain_citations(stored, related))


@lru_cache(32)
def _has_own_list(text: str) -> bool:
    """Whether an output lists its references. One entry with no number, such as "Source: …", is no list."""
    entries = reference_entries(text)
    return len(entries) > 1 or any(_NUMBERED_ENTRY.search(text[: start + 4]) for start, _ in entries)


def _placed_citations(text: str, claim: Claim, whole: Rendered, related: Sequence[Work]) -> Iterator[Cited]:
    """The citations of a claim and of its stem, with their offsets into `whole`."""

    def placed(cited: Cited, start: int, end: int) -> Cited:
        return cited._replace(citation=cited.citation._replace(start=start, end=end))

    for cited in citations_in(text, claim.stem, related) if claim.stem else ():
        shown = " ".join(parse_text(text).render(*cited.citation.span).text.split())
        if (start := claim.stem_text.find(shown)) >= 0:
            yield placed(cited, start, start + len(shown))
    for cited in citations_in(text, claim.span, related):
        yield placed(cited, *whole.to_shown(*cited.citation.span))


def _stands_apart(cited: Cited, text: str) -> bool:
    """Whether a citation made by markup is no part of its sentence, as the words of a link may be."""
    citation = cited.citation
    if cited.form != "link":
        return cited.form != "plain"
    before = _BEFORE_LINK_APART.search(text, max(citation.start - 2, 0), citation.start)
    is_bracketed = text.startswith(("(", "["), citation.start)
    return bool(citation.authors or citation.number is not None or before or is_bracketed)


def _titles(text: str, claim: Claim) -> tuple[Span, ...]:
    """Where a claim, as it is read, has the heading or label that is its stem, or the names of its row's columns."""
    if claim.stem:
        is_heading = any(
            piece.span == claim.stem and piece.role in ("heading", "label") for piece in cut_text(text)
        )
        return (Span(0, len(claim.stem_text)),) if is_heading else ()
    shown = claim.shown
    if isinstance(shown.starts, range):
        return ()
    is_added = bytes(start == end for start, end in zip(shown.starts, shown.ends, strict=True))
    return tuple(Span(*match.span()) for match in re.finditer(b"\x01+", is_added))
