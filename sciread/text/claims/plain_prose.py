"""A short cut for paragraphs of ordinary sentences, which most corpora are. It is five times quicker than parsing."""

from sciread.records.outputs import Span
from sciread.text.claims import references, talk, titles
from sciread.text.claims.grammar import is_title_case
from sciread.text.claims.lines import is_wordless, item_markers, sentences_of
from sciread.text.markup.parsing import has_markup

_MIN_FIRST_SENTENCE_CHARS = 60
"""A shorter one may be a label."""
_MIN_LINE_CHARS = 30
_LEADING_MARKS = frozenset(":：?")


def plain_sentences(text: str) -> tuple[Span, ...]:
    """A text's sentences, if each is sure to be a claim by itself and to be shown as it is stored. Else none."""
    paragraphs = text.split("\n\n")
    claims: list[Span] = []
    offset = 0
    for paragraph in paragraphs:
        if not paragraph.isprintable() or has_markup(paragraph) or item_markers(paragraph):
            return ()
        sentences = sentences_of(paragraph)
        texts = [paragraph[start:end] for start, end in sentences]
        if not texts or any(map(is_wordless, texts)) or ":" in paragraph[:250] or "：" in paragraph[:250]:
            return ()
        if (not offset and talk.is_opening(texts[0])) or (
            len(paragraphs) > 1 and _may_be_context(paragraph, texts)
        ):
            return ()
        claims += (Span(offset + start, offset + end) for start, end in sentences) if offset else sentences
        offset += len(paragraph) + 2
    last = texts[-talk.MAX_TALK_SENTENCES :] if len(paragraphs) > 1 else texts[-1:]
    return () if any(talk.is_closing(each, is_set_apart=False) for each in last) else tuple(claims)


def is_sentence_on_each_line(text: str) -> bool:
    """Whether a text is lines of ordinary sentences, as a list of claims is, so that none completes another."""
    return not has_markup(text) and all(
        len(line) >= _MIN_LINE_CHARS
        and line.isprintable()
        and line.rstrip("\"”'").endswith(".")
        and _LEADING_MARKS.isdisjoint(line)
        and not (item_markers(line) or references.starts_like_entry(line) or is_title_case(line))
        for line in text.split("\n")
    )


def _may_be_context(paragraph: str, sentences: list[str]) -> bool:
    """Whether one paragraph of several may be, or hold, a heading, a stem or an entry."""
    return (
        not paragraph.endswith(".")
        or "?" in paragraph
        or len(sentences[0]) < _MIN_FIRST_SENTENCE_CHARS
        or (len(paragraph) <= titles.MAX_TITLE_CHARS and is_title_case(paragraph))
        or paragraph.lstrip().startswith(("Table", "Fig"))
        or references.starts_like_entry(paragraph)
    )
