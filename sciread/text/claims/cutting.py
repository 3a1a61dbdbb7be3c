"""Cut an output into claims, which are statements that can be true or false, and the context around them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sciread.records.outputs import Span
from sciread.text.claims import grammar, references, talk, titles
from sciread.text.claims.lines import Line, read_lines, sentences_of, split_at_items
from sciread.text.markup.parsing import ParsedText, parse_text

Role = Literal[
    "statement", "row", "reference",
    "heading", "label", "lead-in", "sign-off", "table header", "code", "comment", "reasoning", "token",
]  # fmt: skip
CLAIM_ROLES = ("statement", "row", "reference")
_WORDED = re.compile(r"[^\W_]")
_ONLY_CITATIONS = re.compile(r"(?:\[[\d,; –-]+\]|\W)*+\Z")
_MIN_CONTENT_WORDS = 5
"""A sentence that ends in a colon says something of its own if it has so many words about its subject."""


class Piece(NamedTuple):
    """A stretch of an output, and what it is."""

    span: Span
    role: Role
    stem: Span | None = None
    """The words that an item completes, or a row's header."""

    @property
    def is_claim(self) -> bool:
        return self.role in CLAIM_ROLES


class _Stem(NamedTuple):
    """Words that the items below them may complete."""

    span: Span
    depth: int
    """The depth of those items."""
    binds_all: bool = False
    """Whether an item that is a whole sentence needs it too."""


def split_claims(text: str) -> tuple[Span, ...]:
    """The claims of an output, in order."""
    return tuple(piece.span for piece in cut_text(text) if piece.is_claim)


@lru_cache(256)
def cut_text(text: str) -> Sequence[Piece]:
    """An output's claims and all that is left out of them but markup, in order."""
    parsed = parse_text(text)
    pieces = _Cutter(parsed).cut()
    if not any(piece.is_claim for piece in pieces):  # All that there is must be the answer.
        pieces = [piece._replace(role="statement") for piece in pieces if piece.role != "label"]
    pieces += (Piece(Span(start, end), kind) for start, end, kind in parsed.set_aside)
    pieces += (Piece(span, "comment") for span in parsed.comments)
    return sorted(pieces, key=lambda piece: piece.span)


class _Cutter:
    """Goes through the lines of one text, and keeps what the lines above mean for the next."""

    def __init__(self, parsed: ParsedText) -> None:
        self._parsed = parsed
        self._pieces: list[Piece] = []
        self._stems: list[_Stem] = []
        self._header: Span | None = None
        self._has_claims = False
        self._sign_off_start = len(parsed.text)

    def cut(self) -> list[Piece]:
        whole_lines = read_lines(self._parsed)
        entries = references.find_entries(whole_lines)
        lines: list[Line] = []
        place = 0
        while place < len(whole_lines):
            line = whole_lines[place]
            if place in entries:
                place = entries[place]
                self._add_entry(line, whole_lines[place])
            else:
                lines += split_at_items(line) if line.block.kind in ("paragraph", "item") else [line]
            place += 1
        self._sign_off_start = _sign_off_start(lines, len(self._parsed.text))
        is_one_line = len(whole_lines) == 1 and not whole_lines[0].is_item
        for place, line in enumerate(lines):
            below = lines[place + 1] if place + 1 < len(lines) else None
            if entries and references.HEADING.fullmatch(line.text):
                self._add(line, 0, len(line.text), "heading")
            else:
                self._read(line, below, lines[place - 1] if place else None, is_one_line)
        return self._pieces

    def _add(self, line: Line, start: int, end: int, role: Role, stem: Span | None = None) -> Span:
        span = self._with_marks(line.prose.to_stored(start, end))
        if _WORDED.search(line.text, start, end):
            self._pieces.append(Piece(span, role, stem))
            self._has_claims |= role in CLAIM_ROLES
        return span

    def _with_marks(self, span: Span) -> Span:
        """A stretch with the marks of the styles that lie wholly in it: `**Moss** grows`, not `Moss** grows`."""
        start, end = span
        for left, right, style in self._parsed.styles_in(start, end):
            if (left < start or right > end) and style != "heading" and (start - left) + (right - end) < 2000:
                outside = (
                    self._parsed.prose(min(left, span.start), span.start),
                    self._parsed.prose(span.end, max(right, span.end)),
                )
                if not any(each.text for each in outside):
                    start, end = min(start, left), max(end, right)
        return Span(start, end)

    def _add_entry(self, first: Line, last: Line) -> None:
        start = references.entry_start(first.text)
        self._add(first, 0, len(first.text[:start].rstrip()), "label")
        span = Span(first.prose.to_stored(start, start + 1).start, last.span.end)
        self._pieces.append(Piece(self._with_marks(span), "reference"))

    def _read(self, line: Line, below: Line | None, above: Line | None, is_one_line: bool) -> None:
        kind, size = line.block.kind, len(line.text)
        while self._stems and self._stems[-1].depth > line.depth and (line.opens_block or line.is_item):
            self._stems.pop()
        is_among_items = bool(
            above
            and above.is_item
            and above.depth == line.depth
            and self._pieces
            and self._pieces[-1].is_claim
        )
        if kind in ("header", "row"):
            self._read_row(line, below)
        elif kind == "code":
            self._add(line, 0, size, "code")
        elif line.span.start < self._sign_off_start and titles.is_title(line, below, is_among_items):
            self._stems.append(_Stem(self._add(line, 0, size, "heading"), line.depth + 1))
        else:
            self._read_sentences(line, below, is_one_line)

    def _read_row(self, line: Line, below: Line | None) -> None:
        span = Span(line.block.start, line.block.end)
        if line.block.kind == "header" and below and below.block.kind == "row":
            self._header = span
            self._pieces.append(Piece(span, "table header"))
        else:
            self._pieces.append(Piece(span, "row", self._header))
            self._has_claims = True
        if not (below and below.block.kind == "row"):
            self._header = None

    def _read_sentences(self, line: Line, below: Line | None, is_one_line: bool) -> None:
        sentences = list(self._unlabelled_sentences(line, is_one_line))
        for number, (start, end) in enumerate(sentences):
            text, is_last = line.text[start:end], number + 1 == len(sentences)
            if line.prose.starts[start] >= self._sign_off_start and not grammar.has_quantity(text):
                self._add(line, start, end, "sign-off")
            elif (
                not self._has_claims and not line.is_item and (below or not is_last) and talk.is_opening(text)
            ):
                self._add(line, start, end, "lead-in")
            elif is_last and below and text.rstrip("]0123456789[ ").endswith((":", "：")):
                self._read_stem(line, Span(start, end), below)
            elif line.block.kind == "caption" and not number and not titles.states_something(text):
                self._add(line, start, end, "heading")
            else:
                self._add(line, start, end, "statement", None if number else self._stem_for(line, text))

    def _unlabelled_sentences(self, line: Line, is_one_line: bool) -> Iterator[Span]:
        """A line's sentences. A run-in label is set apart, unless the words after it need it."""
        text = line.text
        emphases = {start: end for start, end, style in line.prose.styles if style in ("bold", "italic")}
        skip_to = 0
        for start, end in sentences_of(text):
            if end <= skip_to:
                continue
            start = max(start, skip_to)
            if label := titles.find_label(line.prose, start, emphases.get(start, 0), not is_one_line):
                words, rest = text[start : label.end], text[label.rest_start : end]
                if label.is_lead_in or not (rest and titles.needs_label(rest, words)):
                    self._add(line, start, label.end, "lead-in" if label.is_lead_in else "label")
                    start = skip_to = label.rest_start
            if start < end and not _ONLY_CITATIONS.match(text, start, end):
                yield Span(start, end)

    def _stem_for(self, line: Line, sentence: str) -> Span | None:
        if not (line.is_item and self._stems):
            return None
        stem = self._stems[-1]
        return stem.span if stem.binds_all or not grammar.has_subject_and_verb(sentence) else None

    def _read_stem(self, line: Line, span: Span, below: Line) -> None:
        """Note a sentence that ends in a colon. All that it says is judged: in itself, or with each item."""
        text = line.text[span.start : span.end]
        has_items = below.is_item and (below.depth > line.depth or not line.is_item)
        is_open, is_clause = grammar.is_left_open(text), grammar.has_subject_and_verb(text)
        content = 0 if talk.presents(text) else grammar.content_word_count(text)
        says_much = grammar.has_quantity(text) or content >= _MIN_CONTENT_WORDS
        stands_alone = says_much and is_clause and not is_open
        is_claim = stands_alone if has_items else says_much or (is_clause and content > 2)
        stored = self._add(line, *span, "statement" if is_claim else "lead-in")
        binds_all = not is_claim and content > 0 and (is_open or is_clause or says_much)
        self._stems.append(_Stem(stored, below.depth if has_items else line.depth + 1, binds_all))


def _sign_off_start(lines: Sequence[Line], size: int) -> int:
    """The stored offset from which the model only talks to its user. `size` if it never does."""
    start = size
    last_rule = max(
        (place for place, line in enumerate(lines) if line.block.kind == "rule"), default=len(lines)
    )
    for place in range(len(lines) - 1, -1, -1):
        line = lines[place]
        if line.block.kind not in ("paragraph", "item", "rule"):
            break
        in_italics = (0, len(line.text), "italic") in line.prose.styles
        sentences = sentences_of(line.text) if not line.text.islower() else []
        texts = [re.sub(r"\A\W*Note\W+", "", line.text[left:right]) for left, right in sentences]
        is_talk = [talk.is_closing(text, in_italics or place > last_rule) for text in texts]
        if place and is_talk[:1] == [True] and (place > last_rule or all(is_talk)):
            start = line.span.start
            continue
        for (left, _), talks in zip(sentences[:0:-1], is_talk[:0:-1], strict=True):
            if not talks:
                break
            start = line.prose.starts[left]
        is_option = line.is_item and start == size and len(lines) - place < 7
        if not (is_option or line.block.kind == "rule"):
            break
    return start
