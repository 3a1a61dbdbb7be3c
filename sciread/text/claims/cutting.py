"""Cut an output into claims, which are statements that can be true or false, and the context around them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Literal, NamedTuple

from sciread.records.outputs import Span
from sciread.text.claims import grammar, references, stems, talk, titles
from sciread.text.claims.lines import Line, is_wordless, read_lines, sentences_of, split_at_items
from sciread.text.claims.plain_prose import plain_sentences
from sciread.text.markup.parsing import ParsedText, parse_text
from sciread.text.sentences import trim

Role = Literal[
    "statement", "row", "reference",
    "heading", "label", "lead-in", "sign-off", "table header", "code", "comment", "reasoning", "token",
]  # fmt: skip
CLAIM_ROLES = ("statement", "row", "reference")
_WORDED = re.compile(r"[^\W_]")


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
    line: Line
    hold: stems.Hold = stems.Hold.FRAGMENTS

    def reaches(self, line: Line, above: Line | None) -> bool:
        """Whether a line is one of its items, or lies among them, or directly follows it."""
        is_sibling = self.line.is_item and line.is_item and line.depth <= self.line.depth
        if is_sibling and self.line.is_numbered == line.is_numbered:
            return self.depth == line.depth and not line.is_numbered
        return line.depth >= self.depth or self.line is above


def split_claims(text: str) -> tuple[Span, ...]:
    """The claims of an output, in order."""
    return plain_sentences(text) or tuple(piece.span for piece in cut_text(text) if piece.is_claim)


def reference_entries(text: str) -> list[Span]:
    """The entries of an output's own list of references, in order."""
    return [piece.span for piece in cut_text(text) if piece.role == "reference"]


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
        self._above: Line | None = None
        self._titles: Counter[str] = Counter()
        self._has_claims = self._is_one_line = False
        self._question: Span | None = None
        self._sign_offs: list[Span] = []
        self._held_statements: set[Span] = set()
        """Stems that say something. One that no item takes up is a claim itself."""

    def cut(self) -> list[Piece]:
        whole_lines = read_lines(self._parsed)
        entries = (
            references.find_entries(whole_lines) if references.may_have_entries(self._parsed.text) else {}
        )
        lines: list[Line] = []
        place = 0
        while place < len(whole_lines):
            line = whole_lines[place]
            if place in entries:
                place = entries[place]
                self._add_entry(line, whole_lines[place])
            else:
                lines += (
                    split_at_items(self._parsed, line) if line.block.kind in ("paragraph", "item") else [line]
                )
            place += 1
        self._sign_offs = talk.find_sign_offs(lines)
        self._is_one_line = len(whole_lines) == 1 and not whole_lines[0].is_item
        self._titles = Counter(titles.bare(line.text) for line in lines if len(line.text) < 100)
        for line, below in zip_longest(lines, lines[1:]):
            if entries and references.HEADING.fullmatch(line.text):
                self._add(line, 0, len(line.text), "heading")
            else:
                self._read(line, below)
            self._above = line
        unjudged = self._held_statements - {piece.stem for piece in self._pieces}
        return [
            piece._replace(role="statement") if piece.span in unjudged else piece for piece in self._pieces
        ]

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
        return trim(self._parsed.text, start, end)

    def _add_entry(self, first: Line, last: Line) -> None:
        start = references.entry_start(first.text)
        self._add(first, 0, len(first.text[:start].rstrip()), "label")
        span = Span(first.prose.to_stored(start, start + 1).start, last.span.end)
        self._pieces.append(Piece(self._with_marks(span), "reference"))

    def _is_sign_off(self, offset: int) -> bool:
        place = bisect_right(self._sign_offs, offset, key=lambda span: span.start)
        return place > 0 and offset < self._sign_offs[place - 1].end

    def _read(self, line: Line, below: Line | None) -> None:
        while self._stems and not self._stems[-1].reaches(line, self._above):
            self._stems.pop()
        if line.block.kind in ("header", "row"):
            self._read_row(line, below)
        elif line.block.kind == "code":
            self._add(line, 0, len(line.text), "code")
        elif not self._is_one_line and titles.is_aside(line.text):
            self._add(line, 0, len(line.text), "label")
        elif not self._is_sign_off(line.span.start) and self._is_heading(line, below):
            is_beside = below and below.depth == line.depth and _is_other_list(line, below)
            depth, span = max(line.depth + (not is_beside), 1), self._add(line, 0, len(line.text), "heading")
            is_label = (line.is_item or stems.ends_in_colon(line.text)) and titles.names_subject(line.text)
            hold = stems.Hold.UNLABELLED if is_label and below and below.is_item else stems.Hold.FRAGMENTS
            hold = stems.Hold.SENTENCES if stems.changes_meaning(line.text) else hold
            self._stems.append(_Stem(span, depth, line, hold))
        else:
            self._read_sentences(line, below)

    def _is_heading(self, line: Line, below: Line | None) -> bool:
        if not titles.is_title(line, below):
            return False
        if not (line.is_item and below):
            return True
        # An item is a heading only with a text of its own below it, or in a table of contents.
        if line.block.marker[:1].isdigit() and self._titles[titles.bare(line.text)] > 1:
            return True
        if below.is_item:
            return below.depth > line.depth or (below.depth == line.depth and _is_other_list(line, below))
        above = self._above
        in_list = above and above.is_item and above.depth == line.depth and not _is_other_list(line, above)
        follows_claim = in_list and self._pieces and self._pieces[-1].is_claim
        return below.depth >= line.depth or (line.is_numbered and not follows_claim)

    def _read_row(self, line: Line, below: Line | None) -> None:
        span = trim(self._parsed.text, line.block.start, line.block.end)
        if line.block.kind == "header" and below and below.block.kind == "row":
            self._header = span
            self._pieces.append(Piece(span, "table header"))
        elif (
            self._header
            and not any(end > start for start, end in line.block.cells[1:])
            and titles.is_name(line.text)
        ):
            self._pieces.append(Piece(span, "heading"))  # "Panel A", over the rows below it.
        else:
            self._pieces.append(Piece(span, "row", self._header))
            self._has_claims = True
        if not (below and below.block.kind == "row"):
            self._header = None

    def _read_sentences(self, line: Line, below: Line | None) -> None:
        sentences = list(self._unlabelled_sentences(line))
        for number, ((start, end), label) in enumerate(sentences):
            text, is_last = line.text[start:end], number + 1 == len(sentences)
            may_lead = not line.is_item and bool(below or not is_last)
            if self._is_sign_off(line.prose.starts[start]) and not talk.tells_a_figure(text):
                self._add(line, start, end, "sign-off")
            elif may_lead and not self._has_claims and talk.is_opening(text):
                self._add(line, start, end, "lead-in")
            elif may_lead and not self._is_one_line and stems.is_rhetorical(text):
                self._question = self._add(line, start, end, "lead-in")
            elif is_last and below and stems.ends_in_colon(text):
                self._read_stem(line, Span(start, end), below)
            elif not number and titles.is_caption(line, text):
                self._add(line, start, end, "heading")
            else:
                self._read_statement(line, Span(start, end), not number, below, label)

    def _read_statement(
        self, line: Line, sentence: Span, is_first: bool, below: Line | None, label: Span | None
    ) -> None:
        text = line.text[sentence.start : sentence.end]
        is_held = is_first or self._hold_on(line) is stems.Hold.SENTENCES
        stem = label or (self._stem_for(line, text) if is_held else None)
        if self._question and self._pieces[-1].span == self._question and not grammar.stands_alone(text):
            stem = self._question  # "Only partly."
        span = self._add(line, *sentence, "statement", stem)
        if line.is_item and is_first and below and below.depth > line.depth:
            self._stems.append(_Stem(span, below.depth, line))

    def _unlabelled_sentences(self, line: Line) -> Iterator[tuple[Span, Span | None]]:
        """A line's sentences, each with the stored label that is its stem, if any.

        A label stays in the claim if the words after it are a fragment, or complete another stem.
        """
        text = line.text
        emphases = {start: end for start, end, style in line.prose.styles if style in ("bold", "italic")}
        skip_to, stem = 0, None
        for start, end in sentences_of(text):
            if end <= skip_to:
                continue
            start = max(start, skip_to)
            emphasis_end = emphases.get(start + titles.ornament_size(text[start : start + 8]), 0)
            if label := titles.find_label(line.prose, start, emphasis_end, not self._is_one_line):
                words, rest = text[start : label.end], text[label.rest_start : end]
                hold = stems.Hold.FRAGMENTS if start else self._hold_on(line)
                is_needed = hold is stems.Hold.SENTENCES or (rest and titles.needs_label(rest, words))
                if label.is_lead_in or not (rest and is_needed):
                    span = self._add(line, start, label.end, "lead-in" if label.is_lead_in else "label")
                    is_stem = not label.is_lead_in and hold < stems.Hold.ITEMS and titles.names_subject(words)
                    stem = span if is_stem and stems.ends_in_colon(words) else None
                    start = skip_to = label.rest_start
            if start < end and not is_wordless(text[start:end]):
                yield Span(start, end), stem
                stem = None

    def _hold_on(self, line: Line) -> stems.Hold:
        return self._stems[-1].hold if line.is_item and self._stems else stems.Hold.FRAGMENTS

    def _stem_for(self, line: Line, sentence: str) -> Span | None:
        """The stem that the first sentence of a line is judged with."""
        stem = self._stems[-1] if self._stems else None
        if not (stem and (line.is_item or stem.line is self._above)):
            return None
        if stem.hold > stems.Hold.FRAGMENTS:
            return stem.span
        if ": " in sentence[:80] or grammar.is_whole_sentence(sentence):  # It has a label of its own.
            return None
        return stem.span if line.is_item or grammar.opens_as_fragment(sentence) else None

    def _read_stem(self, line: Line, span: Span, below: Line) -> None:
        has_items = below.is_item and (
            below.depth > line.depth or not line.is_item or _is_other_list(line, below)
        )
        is_prose = below.block.kind == "paragraph" and not below.is_item and not titles.is_title(below, below)
        is_claim, hold = stems.read_stem(line.text[span.start : span.end], has_items or is_prose)
        stored = self._add(line, *span, "statement" if is_claim else "lead-in")
        if hold is stems.Hold.ITEMS:
            self._held_statements.add(stored)
        self._stems.append(_Stem(stored, below.depth, line, hold))


def _is_other_list(line: Line, below: Line) -> bool:
    """Whether one item has a number and the other a bullet. A model often forgets to indent the bullets."""
    return line.is_numbered and not below.is_numbered
