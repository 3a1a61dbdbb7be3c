"""The parts of a paper, as blocks for the paper browser."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sciread.records.papers import Paper, Work
from sciread.screens.widgets.document import Highlight, TextBlock
from sciread.text.citations import find_citations
from sciread.text.display import count, one_line

_BLANK_LINE = TextBlock()
_PAGE_MARGIN_WIDTH = 7
_RESOLVED_MARKS = {True: ("✓ ", "good"), False: ("✗ ", "bad"), None: ("· ", "muted")}


def _overview(paper: Paper) -> Iterator[TextBlock]:
    yield TextBlock(one_line(paper.title) or "(no title)", "heading")
    yield TextBlock(one_line(", ".join(paper.authors)) or "(no authors)", "muted")
    for doubt in paper.doubts:
        yield TextBlock(one_line(doubt), "fair", indent=2, margin=[("! ", "fair")])
    yield _BLANK_LINE
    facts = {
        "id": paper.id,
        "venue": paper.venue,
        "year": paper.year,
        "submitted": paper.submitted,
        "era": paper.era,
        "keywords": ", ".join(paper.keywords),
        "full text": count(len(paper.source.split()), "word") if paper.source else "none",
        **paper.extra,
    }
    for name, value in facts.items():
        if value not in ("", None):
            yield TextBlock.of((one_line(name, 24) + "  ", "muted"), (one_line(str(value), 300), "plain"))
    texts = {
        "Abstract": paper.abstract,
        "TL;DR": paper.tldr,
        "Contributions": "\n".join(f"• {item}" for item in paper.contributions),
        "Reference": "\n\n".join(paper.reference),
        "Sections": "\n".join(one_line(section.title) for section in paper.sections),
    }
    for name, text in texts.items():
        if text:
            yield from (_BLANK_LINE, TextBlock(name, "key"), *map(TextBlock, text.split("\n")))


def _introduction(paper: Paper) -> Iterator[TextBlock]:
    cited = [Highlight(each.start, each.end, "accent") for each in find_citations(paper.introduction)]
    for start, line in _lines(paper.introduction):
        yield TextBlock(
            line, offset=start, highlights=[mark for mark in cited if start <= mark.start < start + len(line)]
        )


def _full_text(paper: Paper) -> Iterator[TextBlock]:
    """The full text's lines. The margin has the page on which a paragraph starts, wherever that changes."""
    headings = {section.start for section in paper.sections}
    indent = _PAGE_MARGIN_WIDTH if paper.pages else 0
    last_page = None
    for start, line in _lines(paper.source):
        pages_begun = bisect_right(paper.pages, start, key=lambda page: page.start)
        page = paper.pages[pages_begun - 1].number if pages_begun and line else last_page
        margin = [(f"p. {page}", "muted")] if page != last_page else []
        yield TextBlock(line, "key" if start in headings else "plain", indent=indent, margin=margin)
        last_page = page


def _related(paper: Paper) -> Iterator[TextBlock]:
    if paper.related:
        yield from (
            TextBlock("✓ found in Semantic Scholar   ✗ unresolved   · not looked up", "muted"),
            _BLANK_LINE,
        )
    for work in paper.related:
        yield TextBlock(_work_heading(work), "heading", indent=2, margin=[_RESOLVED_MARKS[work.resolved]])
        yield from _authors_and_year(work)
        if work.abstract:
            yield TextBlock(one_line(work.abstract), indent=2)
        yield _BLANK_LINE


def _bibliography(paper: Paper) -> Iterator[TextBlock]:
    for work in paper.bibliography:
        yield TextBlock(_work_heading(work), "heading")
        yield from _authors_and_year(work)
        if work.raw:
            yield TextBlock(one_line(work.raw, 1000), indent=2)
        yield _BLANK_LINE


def _work_heading(work: Work) -> str:
    title = work.title or ("(no title)" if work.raw else "(no bibliography entry)")
    return one_line(f"[{work.label}] {title}" if work.label else title)


def _authors_and_year(work: Work) -> Sequence[TextBlock]:
    text = " · ".join(filter(None, [one_line(", ".join(work.authors), 200), str(work.year or "")]))
    return [TextBlock(text, "muted", indent=2)] if text else []


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line of a text, after the offset at which it starts."""
    return ((match.start(), match[0]) for match in re.finditer("^.*$", text, re.MULTILINE) if text)


class PaperPart(NamedTuple):
    """One tab of the paper browser."""

    title: str
    blocks: Callable[[Paper], Iterator[TextBlock]]
    if_empty: str
    """What to say where a paper has no blocks."""


PARTS = (
    PaperPart("Overview", _overview, ""),
    PaperPart("Introduction", _introduction, "This paper has no introduction."),
    PaperPart(
        "Text", _full_text, "This paper has no full text. Import its PDF with `sciread import papers`."
    ),
    PaperPart("Related", _related, "This paper has no related papers. `sciread resolve` finds them."),
    PaperPart("Bibliography", _bibliography, "This paper has no bibliography."),
)
