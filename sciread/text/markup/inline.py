"""Markdown within a block: emphasis and links.

markdown-it's inline tokens have no offsets, so its rules are wrapped here to note where each one matched.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from sciread.text.markup.findings import Findings
from sciread.text.markup.structure import CitationMark, Edit, Style, Styled

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

    _Rule = Callable[[StateInline, bool], bool]

_MARK = re.compile(r"[*_]|~~|\]\(|<http")
_PLAIN = re.compile(r"(?:[^*_~\[\]<!]++|(?<=\d)\*\*?(?=\d))++")
_ADDRESS = re.compile(r"\w+://|www\.|mailto:|doi:|arxiv:|[#/]|\S+\.[a-z]{2,4}(?:/|\Z)", re.I)
_STYLES: dict[str, Style] = {"em": "italic", "strong": "bold", "s": "struck"}
_MAX_PIECE_CHARS = 5000
"""A longer block is read in pieces, since some rules take quadratic time on marks that are never closed."""


def has_inline_marks(text: str) -> bool:
    return any(map(text.__contains__, "*_~]<")) and _MARK.search(text) is not None


def read_inline(found: Findings, masked: str, start: int, end: int) -> None:
    """Note the emphasis and the links in a block."""
    while start < end:
        stop = end
        if end - start > _MAX_PIECE_CHARS:
            limit = start + _MAX_PIECE_CHARS
            stop = max(masked.rfind("\n", start, limit), masked.rfind(". ", start, limit)) + 1 or limit
        if _MARK.search(masked, start, stop):
            tokens: list[Any] = []
            _parser().inline.parse(masked[start:stop], _parser(), {}, tokens)
            _note(found, tokens, start)
        start = stop


def _note(found: Findings, tokens: list[Any], offset: int) -> None:
    opened: list[int] = []
    for token in tokens:
        if "span" not in token.meta:
            continue
        start, end = (offset + each for each in token.meta["span"])
        if "words" in token.meta:
            words_start, words_end = (offset + each for each in token.meta["words"])
            found.edits += [Edit(start, words_start), Edit(words_end, end)]
            found.styles.append(Styled(start, end, "link"))
            if token.type != "image":
                found.citations.append(CitationMark(start, end, url=token.meta["url"]))
        elif not token.content:  # A mark that found its mate.
            found.edits.append(Edit(start, end))
            if token.nesting > 0:
                opened.append(start - (token.tag == "strong"))
            elif token.nesting < 0 and opened:
                found.styles.append(Styled(opened.pop(), end + (token.tag == "strong"), _STYLES[token.tag]))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt, rules_inline

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return _ADDRESS.match(url) is not None  # "x[i](t)" is no link.

        def normalizeLink(self, url: str) -> str:
            return url

        def normalizeLinkText(self, link: str) -> str:
            return link

    parser = Parser("zero").enable(["emphasis", "strikethrough", "link", "image", "autolink"])
    parser.disable("fragments_join")
    rules = parser.inline.ruler
    rules.at("text", _skip_plain)
    rules.at("emphasis", _placing_marks(rules_inline.emphasis.tokenize))
    rules.at("strikethrough", _placing_marks(rules_inline.strikethrough.tokenize))
    for name in ("link", "image", "autolink"):
        rules.at(name, _placing_link(getattr(rules_inline, name)))
    return parser


def _skip_plain(state: "StateInline", silent: bool) -> bool:
    plain = _PLAIN.match(state.src, state.pos, state.posMax)
    if plain:
        state.pos = plain.end()
        if not silent:
            state.pending = "text"  # Only that there are words matters.
    return plain is not None


def _next_token(state: "StateInline") -> int:
    """Where a rule's first token will be: after that of the text before it."""
    return len(state.tokens) + bool(state.pending)


def _placing_marks(rule: "_Rule") -> "_Rule":
    """A rule that makes a token of each mark in a run, with the offsets of each noted."""

    def placing(state: "StateInline", silent: bool) -> bool:
        position, first = state.pos, _next_token(state)
        known, is_in_word = (
            len(state.delimiters),
            state.src[position - 1 : position].encode(errors="replace").isalnum(),
        )
        matched = rule(state, silent)
        for delimiter in state.delimiters[known:] if is_in_word else ():
            delimiter.open = False  # In "2*x*3" the stars are signs, and without them it is another number.
        for token in state.tokens[first:]:
            token.meta["span"] = position, position + len(token.content)
            position += len(token.content)
        return matched

    return placing


def _placing_link(rule: "_Rule") -> "_Rule":
    """A rule for links, with the offsets of the link and of its words noted on its first token."""

    def placing(state: "StateInline", silent: bool) -> bool:
        start, first = state.pos, _next_token(state)
        if not rule(state, silent):
            return False
        if not silent:
            token, bracket = state.tokens[first], start + (state.src[start] == "!")
            is_bare = state.src[start] == "<"
            words_end = state.pos - 1 if is_bare else state.md.helpers.parseLinkLabel(state, bracket, False)
            token.meta.update(
                span=(start, state.pos), words=(bracket + 1, words_end), url=token.attrs.get("href")
            )
        return True

    return placing
