"""What an output is checked against and compared with, as the blocks of the source pane's tabs."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from sciread.records.outputs import Span
from sciread.records.papers import Section, Work
from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.screens.widgets.text_block import Highlight, TextBlock
from sciread.screens.widgets.typesetting import output_blocks, text_blocks, typesetter_of
from sciread.text.citations import has_other_authors
from sciread.text.sources import OUTPUT_FIELD, paper_field, references
from sciread.workflows.annotating.items import Item
from sciread.workflows.annotating.session import Session

_GAP = TextBlock()
_HEADING = re.compile(
    r"^(?:#{1,6} +\S.{0,100}|\d{1,2}(?:\.\d{1,2}){0,2}\.? +[A-Z][^\n.]{2,70})$", re.MULTILINE
)

_ABOUT_REFERENCE = re.compile(
    r"\b(?:the|its|a) (?:reference\b(?! list| section| entr)|(?:published|original|gold|real|true|authors?['’]s?|"
    r"human-written)(?: own)? (?:introduction|abstract|summary|tl;?dr|contributions|reference))",
    re.IGNORECASE,
)

TabKind = Literal["source", "reference", "paper", "output"]
"""What claims are checked against, what the output is compared with, a full text that its system was not given, or
the output, which key points are checked against."""


class Tab(NamedTuple):
    """One tab of the source pane."""

    name: str
    blocks: Sequence[TextBlock]
    kind: TabKind = "source"


def tabs_of(item: Item, raw: bool = False, hides_reference: bool = False) -> list[Tab]:
    """A tab for each kind of source that an output has, then its references, then any rest of the paper.

    The first has the title. Beside key points, the output comes before them all.
    """
    paper, output, texts_by_field = item.paper, item.turned_from or item.output, dict(item.parts)
    fields = set(map(paper_field, texts_by_field))
    title = [*_blocks(paper.title, "title", raw, "heading"), _GAP] if "title" in fields else []
    tabs = []
    if "abstract" in fields:
        tabs.append(Tab("Abstract", [*title, *_blocks(texts_by_field["abstract"], "abstract", raw)]))
    if "related" in fields:
        works = _related_blocks(tuple(paper.related), raw)
        tabs.append(Tab(f"Related ({len(paper.related)})", works if tabs else title + works))
    if "source" in fields:
        body = _section_blocks(texts_by_field["source"], tuple(paper.sections), raw)
        tabs.append(Tab("Full text", body if tabs else title + body))
    if not tabs:
        nothing = TextBlock("There is no source text for this output.", "muted", indent=1)
        tabs.append(Tab("No source", [*title, nothing]))
    texts = [text for text in references(paper, output) if not (output.copy_of and text == output.text)]
    if texts and not hides_reference:
        blocks = []
        for number, text in enumerate(texts, 1):
            if len(texts) > 1:
                blocks.append(TextBlock(f"Reference {number}", "heading", indent=1))
            blocks += [*_blocks(text, f"reference[{number}]", raw), _GAP]
        tabs.append(
            Tab("Reference" if len(texts) == 1 else f"References ({len(texts)})", blocks, "reference")
        )
    if item.has_further_text:
        tabs.append(Tab("Whole paper", _section_blocks(paper.source, tuple(paper.sections), raw), "paper"))
    if item.turned_from:
        tabs.insert(0, Tab("Output", output_blocks(output.text, OUTPUT_FIELD, raw), "output"))
    return tabs


def kind_asked_about(session: Session) -> TabKind | None:
    """The kind of tab that the question at the cursor needs. None for one that any may help with."""
    question = session.question
    if question and question.unit is UnitKind.POINT:
        return "output"
    if question and is_about_reference(question):
        return "reference"
    return "source" if session.claim else None


def is_about_reference(question: Question) -> bool:
    return not question.is_support and bool(_ABOUT_REFERENCE.search(question.prompt))


def opens_section(block: TextBlock) -> bool:
    """Whether a block is a heading, or starts with one."""
    return block.tone == "heading" or any(each.tone == "heading" for each in block.highlights)


@lru_cache(64)
def _blocks(text: str, key: str, raw: bool, tone: str = "plain") -> list[TextBlock]:
    return text_blocks(text, key, raw=raw, tone=tone, indent=1)


@lru_cache(8)
def _related_blocks(related: tuple[Work, ...], raw: bool) -> list[TextBlock]:
    return [block for index, work in enumerate(related) for block in _work_blocks(index, work, raw)]


def _work_blocks(index: int, work: Work, raw: bool) -> list[TextBlock]:
    people = ", ".join(work.authors[:4]) + (" et al." if len(work.authors) > 4 else "")
    shows_key = not work.label or work.label.isdigit() or has_other_authors(work)
    cited_as = f"[{work.label or index + 1}]" if shows_key else ""
    credit = " ".join(filter(None, [cited_as, people or work.label, f"({work.year})" if work.year else ""]))
    key = f"related[{index}]"
    abstract = text_blocks(work.abstract, f"{key}.abstract", raw=raw, indent=1)
    return [
        *text_blocks(work.title or work.raw, f"{key}.title", raw=raw, tone="heading", indent=1),
        TextBlock(credit, "muted", f"{key}.credit", indent=1),
        *(abstract if work.abstract.strip() else [TextBlock("No abstract.", "muted", indent=1)]),
        _GAP,
    ]


@lru_cache(8)
def _section_blocks(text: str, parsed: tuple[Section, ...], raw: bool) -> list[TextBlock]:
    """The full text, cut at its sections: the parser's, else its markup's, else lines that are plainly headings."""
    setter = None if raw else typesetter_of(text)
    sections = list(parsed)
    if not (sections or (setter and any(each.block.kind == "heading" for each in setter.paragraphs))):
        sections = [Section(match.group(), match.start()) for match in _HEADING.finditer(text)]
    if not sections or sections[0].start > 0:
        sections.insert(0, Section("", 0))
    blocks = []
    ends = [*(section.start for section in sections[1:]), len(text)]
    for (title, start), end in zip(sections, ends, strict=True):
        body = text_blocks(text, "source", raw=raw, indent=1, within=Span(start, end))
        first_line = text[start:end].partition("\n")[0]
        if title and title in first_line and len(first_line) < len(title) + 12 and body:
            heading = body[0].shown_highlights([Highlight(start, start + len(first_line), "heading")])
            body[0] = replace(body[0], highlights=[*body[0].highlights, *heading])
        elif title and not (body and body[0].tone == "heading"):
            blocks += text_blocks(title, raw=raw, tone="heading", indent=1)
        blocks += [*body, _GAP]
    return blocks
