"""The lines of the abstract, with or without that word over it."""

import re
from itertools import takewhile

from sciread.readers.papers.pdf.blocks import CAPTION, SENTENCE_END, BodyStyle, group_blocks, is_wordy
from sciread.readers.papers.pdf.headings import ABSTRACT_PART, FRONT_LABEL
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import SUP_START, drop_superscripts

_ABSTRACT = re.compile(
    r"(?:A(?i: ?b ?s ?t ?r ?a ?c ?t)|SUMMARY|Summary(?=$|[.:]))"
    r"(?: \(\d+(?: words)?\))?(?:\s*[.:—–-]+\s*|\s+(?![a-z]+ )|$)"
)
_NOTICE = re.compile(
    r"(?:Crown |Copyright )*(?:©|c ?[⃝○]|⃝c|[Ó\ufffd] ?\d{4})|\(?Dated:|Edited by "
    r"|\(?(?:Received|Accepted|Published|Submitted)(?: online)?:? (?:\d{1,2}\w{0,2} [A-Z]|[A-Z][a-z]+\.? \d)"
    r"|(?:Citation|Copyright|Funding|Editor|Competing [Ii]nterests|Correspondence|Contact):|(?:To|How to) cite this"
    r"|This (?:is an [Oo]pen[- ][Aa]ccess|is a PDF|article is (?:licensed|distributed|protected))"
)
"""The start of a publisher's note, which may be set like the abstract."""
_INLINE_NOTICE = re.compile(r"(?<=\.)\s+\(?(?:Copyright )?(?:©|⃝c|c ?⃝)")
_MIN_ABSTRACT_WORDS = 25


def abstract_label(lines: list[Line], style: BodyStyle) -> Line | None:
    """The line that says "Abstract". A title or a sentence may begin with "Abstract Meaning" too."""
    found = [
        line
        for line in lines
        if line.page <= lines[0].page + 2 and _ABSTRACT.match(drop_superscripts(line.text))
    ]
    alone = (line for line in found if FRONT_LABEL.match(drop_superscripts(line.text)) or line.text.isalpha())
    return next(alone, None) or next((line for line in found if line.size < 1.15 * style.size), None)


def starts_with_front_label(line: Line) -> bool:
    """Whether it opens with "Keywords" or the like, and not merely with a sentence about keywords."""
    match = FRONT_LABEL.match(line.text)
    if match is None or (line.text[0].islower() and not line.opens_bold):
        return False
    return line.opens_bold or not re.match(r" (?!and )[a-z]|[a-z]", line.text[match.end() :])


def find_abstract(lines: list[Line], label: Line | None, style: BodyStyle, is_bounded: bool) -> list[Line]:
    """The lines after `label`, from which the word is cut, or else the first paragraph of sentences.

    `is_bounded` says that the lines end where the introduction begins.
    """
    first = label or next(
        (
            block.lines[0]
            for block in group_blocks(lines, style)
            if is_sentences(block.lines, _MIN_ABSTRACT_WORDS)
        ),
        None,
    )
    if first is None:
        return []
    start = next(index for index, line in enumerate(lines) if line is first)
    if label:
        text = " ".join(label.text.split())
        if (match := _ABSTRACT.match(text)) and text[match.end() :]:
            label.text = text[match.end() :]
            for below in lines[start + 1 : start + 2]:
                if below.follows(label, 1.5 * style.leading):
                    label.size, label.font = below.size, below.font
        else:
            wordy = (
                i for i in range(start + 1, len(lines)) if is_wordy(lines[i]) and not _is_label(lines[i])
            )
            start = next(wordy, len(lines))
    return _opening_passage(lines[start:], style, is_bounded)


def is_sentences(lines: list[Line], min_words: int) -> bool:
    """Whether a block is a paragraph of the authors' prose: not names, addresses, a caption or a notice."""
    first = lines[0]
    if _is_label(first) or CAPTION.match(first.text) or first.text.startswith(SUP_START):
        return False
    tokens = " ".join(line.text for line in lines).split()
    return len(tokens) >= min_words and sum(t.islower() and "@" not in t for t in tokens) > 0.6 * len(tokens)


def has_own_type(abstract: list[Line], style: BodyStyle) -> bool:
    """Whether it differs from the running text in font or size."""
    return all(line.font != style.font or not line.has_size(style.size) for line in abstract)


def more_prose(abstract: list[Line], rest: list[Line], style: BodyStyle) -> Line | None:
    """The first of the lines in `rest` that may be more of the abstract, before any keywords or notice."""
    if not abstract:
        return None
    for block in group_blocks(list(takewhile(lambda line: not _is_label(line), rest)), style):
        first = block.lines[0]
        if first.has_size(abstract[-1].size) and is_sentences(block.lines, 15):
            return first
    return None


def _is_label(line: Line) -> bool:
    return starts_with_front_label(line) or bool(_NOTICE.match(line.text))


def _opening_passage(lines: list[Line], style: BodyStyle, is_bounded: bool) -> list[Line]:
    """The opening lines that are set alike, across a column or page break, and past what stands at its foot."""
    kept: list[Line] = []
    prose: list[Line] = []  # Without the headings of a structured abstract.
    for block in group_blocks(lines, style):
        first = block.lines[0]
        is_structured = not prose or ABSTRACT_PART.match(kept[0].text)
        if is_structured and len(block.lines) == 1 and ABSTRACT_PART.match(first.text):
            kept.append(first)
            continue
        if prose and starts_with_front_label(first):
            break
        if prose and not _goes_on(block.lines, kept[-1], prose, style, is_bounded):
            if is_bounded or not SENTENCE_END.search(kept[-1].text):
                continue
            break
        for line in block.lines:
            if kept and (_is_label(line) or _changes_type(prose, line, style)):
                return kept
            kept.append(line)
            prose.append(line)
            if notice := _INLINE_NOTICE.search(line.text):
                line.text = line.text[: notice.start()]
                return kept
    return kept


def _goes_on(block: list[Line], last: Line, prose: list[Line], style: BodyStyle, is_bounded: bool) -> bool:
    """Whether a block is more of the abstract: set like it, and under it or at the top of the next column."""
    first, fonts = block[0], {line.font for line in prose}
    is_alike = first.has_size(prose[0].size) and any(line.font in fonts for line in block)
    if not is_alike or not is_wordy(first) or CAPTION.match(first.text) or _is_label(first):
        return False
    if first.page > last.page or first.y < last.y:
        return not SENTENCE_END.search(last.text) or (is_bounded and is_sentences(block, 12))
    is_near = first.follows(last, 2.1 * style.leading) and first.x0 > min(line.x0 for line in prose) - 3
    resumes = first.text[0].islower() and not SENTENCE_END.search(last.text) and first.column == last.column
    return is_near or resumes or bool(ABSTRACT_PART.match(last.text))


def _changes_type(prose: list[Line], line: Line, style: BodyStyle) -> bool:
    """Whether the body's own type starts with `line`, straight after a paragraph in bold or another font."""
    is_body = line.font == style.font and line.has_size(style.size)
    return (
        is_body
        and len(prose) > 2
        and has_own_type(prose, style)
        and bool(SENTENCE_END.search(prose[-1].text))
    )
