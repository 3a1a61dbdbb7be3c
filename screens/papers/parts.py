"""The parts of a paper, as blocks for the paper browser."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sciread.records.outputs import Span
from sciread.records.papers import Paper, Work
from sciread.screens.widgets.text_block import Highlight, TextBlock
from sciread.screens.widgets.typesetting import text_blocks, title_line, typesetter_of
from sciread.text.citations import find_citations
from sciread.text.display import count, one_line
from sciread.workflows.pipeline.browse import TaskPoints

_BLANK_LINE = TextBlock()
_PAGE_MARGIN_WIDTH = 7
_MAX_POINT_CHARS = 2000
_RESOLVED_MARKS = {True: ("✓ ", "good"), False: ("✗ ", "bad"), None: ("· ", "muted")}


def _overview(paper: Paper, raw: bool) -> Iterator[TextBlock]:
    yield TextBlock(title_line(paper.title, raw=raw) or "(no title)", "heading")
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
        "Sections": "\n".join(title_line(section.title, raw=raw) for section in paper.sections),
    }
    for name, text in texts.items():
        if text:
            yield from (
                _BLANK_LINE,
                TextBlock(name, "key"),
                *text_blocks(text, name, raw=raw or name == "Sections"),
            )


def point_blocks(by_task: Sequence[TaskPoints], raw: bool) -> Iterator[TextBlock]:
    """The key points that end the overview, with the numbers that labels know them by."""
    for task, texts, is_fixed in by_task:
        heading = filter(None, ["Key points", one_line(task, 40), "fixed" * is_fixed])
        yield from (_BLANK_LINE, TextBlock(" · ".join(heading), "key"))
        for number, text in enumerate(texts, 1):
            yield TextBlock(
                title_line(text, _MAX_POINT_CHARS, raw), indent=4, margin=[(f"{number}.", "muted")]
            )
        if not texts:
            yield TextBlock("None. Give the paper points, contributions or a reference.", "fair")


def _introduction(paper: Paper, raw: bool) -> Iterator[TextBlock]:
    for block in text_blocks(paper.introduction, "introduction", raw=raw) if paper.introduction else ():
        cited = (Highlight(each.start, each.end, "accent") for each in find_citations(block.text))
        yield replace(block, highlights=[*block.highlights, *cited])


def _full_text(paper: Paper, raw: bool) -> Iterator[TextBlock]:
    """The full text. The margin has the page on which a paragraph starts, wherever that changes."""
    text, headings = paper.source, sorted(section.start for section in paper.sections)
    indent = _PAGE_MARGIN_WIDTH if paper.pages else 0
    if not raw and typesetter_of(text):
        blocks = text_blocks(text, "source", indent=indent)
    else:
        lines = (Span(*match.span()) for match in re.finditer("^.*$", text, re.MULTILINE) if text)
        blocks = [text_blocks(text, "source", raw=True, indent=indent, within=line)[0] for line in lines]
    last_page, position = None, -1
    for block in blocks:
        if block.text:
            start, end = block.stored
            pages_begun = bisect_right(paper.pages, start, key=lambda page: page.start)
            page = paper.pages[pages_begun - 1].number if pages_begun else last_page
            starts_section = bisect_right(headings, start) > bisect_right(headings, position)
            is_heading = block.tone == "heading" or (starts_section and "\n" not in text[start:end])
            margin = [(f"p. {page}", "muted")] if page != last_page else []
            block = replace(block, tone="key" if is_heading else block.tone, margin=margin)
            last_page, position = page, end - 1
        yield block


def _related(paper: Paper, raw: bool) -> Iterator[TextBlock]:
    if paper.related:
        yield from (
            TextBlock("✓ found in Semantic Scholar   ✗ unresolved   · not looked up", "muted"),
            _BLANK_LINE,
        )
    for index, work in enumerate(paper.related):
        yield TextBlock(
            _work_heading(work, raw), "heading", index, indent=2, margin=[_RESOLVED_MARKS[work.resolved]]
        )
        yield from _authors_and_year(work)
        if work.abstract:
            yield from text_blocks(
                work.abstract if typesetter_of(work.abstract) else one_line(work.abstract), raw=raw, indent=2
            )
        yield _BLANK_LINE


def _bibliography(paper: Paper, raw: bool) -> Iterator[TextBlock]:
    for index, work in enumerate(paper.bibliography):
        yield TextBlock(_work_heading(work, raw), "heading", index)
        yield from _authors_and_year(work)
        if work.raw:
            yield TextBlock(title_line(work.raw, 1000, raw), indent=2)
        yield _BLANK_LINE


def _work_heading(work: Work, raw: bool) -> str:
    title = title_line(work.title, raw=raw) or ("(no title)" if work.raw else "(no bibliography entry)")
    return one_line(f"[{work.label}] {title}" if work.label else title)


def _authors_and_year(work: Work) -> Sequence[TextBlock]:
    text = " · ".join(filter(None, [one_line(", ".join(work.authors), 200), str(work.year or "")]))
    return [TextBlock(text, "muted", indent=2)] if text else []


class PaperPart(NamedTuple):
    """One tab of the paper browser."""

    title: str
    blocks: Callable[[Paper, bool], Iterator[TextBlock]]
    """From a paper, and whether its texts are to be raw."""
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
