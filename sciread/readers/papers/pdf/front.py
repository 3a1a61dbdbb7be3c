"""The title, authors, abstract and keywords at the front of a paper."""

import re
from typing import NamedTuple

from sciread.readers.papers.pdf.blocks import CAPTION, SENTENCE_END, BodyStyle, group_blocks, is_wordy
from sciread.readers.papers.pdf.headings import FRONT_LABEL
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import (
    SUP_START,
    SUPERSCRIPT,
    Vocabulary,
    drop_superscripts,
    flatten_superscripts,
)

_ABSTRACT = re.compile(
    r"(?:A(?i: ?b ?s ?t ?r ?a ?c ?t)|SUMMARY|Summary(?=$|[.:]))(?:\s*[.:—–-]+\s*|\s+(?![a-z]+ )|$)"
)
_KEYWORDS = re.compile(
    r"(?:additional )?(?:key ?words?(?: and phrases)?|index terms)\s*[.:—–-]*\s*", re.IGNORECASE
)
_INSTITUTION = re.compile(
    r"univ|institu|department|dept\b|school|college|laborator|\blabs?\b|cent(?:er|re)\b|research|academy|faculty"
    r"|\binc\b|\bltd\b|corporation|company|google|microsoft|amazon|deepmind|\bmeta\b|\bAI\b|technolog|science"
    r"|engineering|anonymous|author|\bpaper\b|submission|member|fellow|\bIEEE\b|\bUSA\b|\bgroup\b|affiliation"
    r"|united (?:states|kingdom)|january|february|september|october|november|december",
    re.IGNORECASE,
)
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[.'’ -]){2,50}")
_BANNER = re.compile(
    r"arxiv:|journal of|proceedings of|transactions on|(?:research|original) (?:article|paper)$", re.I
)
_MIN_ABSTRACT_WORDS = 25


class FrontMatter(NamedTuple):
    """The front matter of a paper: all that stands before its first heading."""

    title: str
    authors: tuple[str, ...]
    abstract: list[Line]
    keywords: tuple[str, ...]
    rest: list[Line]
    """What follows these, up to the first heading."""
    labelled: bool
    """Whether the abstract stood under its name."""


def read_front_matter(
    lines: list[Line], first_heading: int, style: BodyStyle, vocabulary: Vocabulary, stated_title: str
) -> FrontMatter:
    """Find the front matter among the lines before the index `first_heading`.

    `stated_title` is the one in the file's properties, which is often a template's or a file's name.
    """
    first_page = [line for line in lines if line.page == lines[0].page]
    front_lines = [line for line in lines[:first_heading] if line.page <= lines[0].page + 2]
    label = abstract_label(front_lines, style)
    limit = label or (lines[first_heading] if first_heading < len(first_page) else None)
    above = [line for line in first_page if _is_above(line, limit)]
    above.sort(key=lambda line: (round(line.y / 3), line.x0))
    title = _title_lines(above, style, stated_title)
    below_title = [
        line for line in front_lines if not title or line.page > title[0].page or line.y > title[-1].y + 2
    ]
    if label:
        start = next(index for index, line in enumerate(front_lines) if line is label)
        abstract = _labelled_abstract(front_lines[start:], style)
    else:
        abstract = _unlabelled_abstract(below_title, style)
    ceiling = abstract[0] if abstract and not label else None
    byline = [line for line in above if title and line.y > title[-1].y + 2 and _is_above(line, ceiling)]
    last = len(title) - 1
    if abstract:
        last = next((index for index, line in enumerate(lines) if line is abstract[-1]), last)
    return FrontMatter(
        title=vocabulary.join(_title_text(line, title[0]) for line in title),
        authors=_authors(byline),
        abstract=abstract,
        keywords=_keywords(front_lines, style, vocabulary),
        rest=lines[last + 1 : first_heading],
        labelled=label is not None,
    )


def _is_above(line: Line, limit: Line | None) -> bool:
    return limit is None or limit.page > line.page or line.y < limit.y - 2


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
    if match is None or line.text[0].islower():
        return False
    return line.opens_bold or not re.match(r" (?!and )[a-z]|[a-z]", line.text[match.end() :])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _title_lines(lines: list[Line], style: BodyStyle, stated: str) -> list[Line]:
    """The title's lines.

    They are the largest text, unless the file's stated title is printed large: a journal's name may be
    larger.
    """
    worded = [
        line for line in lines[:40] if sum(map(str.isalpha, line.text)) > 3 and not _BANNER.match(line.text)
    ]
    if not worded:
        return []
    # A paper's number is no title where a longer line is large too.
    if any(
        line.size > 1.12 * style.size and line.text.count(" ") > 3 and "," not in line.text for line in worded
    ):
        worded = [line for line in worded if " " in line.text or not re.search(r"\d{3}", line.text)]
    stated = _letters(stated)
    confirmed = [line for line in worded if line.size > 1.25 * style.size and _starts_title(line, stated)]
    largest = max(line.size for line in confirmed or worded)
    title = [next(line for line in confirmed or worded if line.has_size(largest))]
    for line in lines:
        first = title[0]
        small_caps = (
            first.cased_text != first.text and line.text.isupper() and line.has_size(0.8 * first.size)
        )
        same = line.has_size(first.size) and (line.bold == first.bold or first.size > 1.3 * style.size)
        if line.page == first.page and 0 < line.y - title[-1].y < 2.1 * first.size and (same or small_caps):
            title.append(line)
    return title[:5]


def _starts_title(line: Line, title_letters: str) -> bool:
    letters = _letters(drop_superscripts(line.text))
    return len(letters) > 15 and title_letters.startswith(letters)


def _title_text(line: Line, first: Line) -> str:
    text = line.text.lower() if line.size < 0.9 * first.size else line.cased_text
    # A mark at the end points to a note; one inside is part of a name, as in "S²ORC".
    return flatten_superscripts(re.sub(rf"{SUPERSCRIPT.pattern}$|[*∗†‡⋆]+$", "", text))


def _labelled_abstract(lines: list[Line], style: BodyStyle) -> list[Line]:
    """The abstract that follows the word "Abstract" in `lines[0]`. The word is cut from that line."""
    label, *rest = lines
    text = " ".join(label.text.split())
    match = _ABSTRACT.match(text)
    if match and (opening := text[match.end() :]):
        label.text = opening
        if rest and rest[0].follows(label, 1.5 * style.leading):
            label.size = rest[0].size
        return _opening_passage(lines, style)
    start = next(
        (i for i, line in enumerate(rest) if is_wordy(line) and not starts_with_front_label(line)), len(rest)
    )
    return _opening_passage(rest[start:], style)


def _unlabelled_abstract(lines: list[Line], style: BodyStyle) -> list[Line]:
    """The first paragraph of sentences under the title."""
    for block in group_blocks(lines, style):
        tokens = " ".join(line.text for line in block.lines).split()
        lower = sum(token.islower() and "@" not in token for token in tokens)
        first = block.lines[0]
        if FRONT_LABEL.match(first.text) or CAPTION.match(first.text) or first.text.startswith(SUP_START):
            continue
        if len(tokens) >= _MIN_ABSTRACT_WORDS and lower > 0.6 * len(tokens):
            return _opening_passage(lines[next(i for i, line in enumerate(lines) if line is first) :], style)
    return []


def _opening_passage(lines: list[Line], style: BodyStyle) -> list[Line]:
    """The opening lines that are set alike, across a column or page break if a sentence is left open."""
    kept: list[Line] = []
    for block in group_blocks(lines, style):
        first = block.lines[0]
        if kept:
            unfinished = not SENTENCE_END.search(kept[-1].text)
            alike = first.has_size(kept[0].size) and is_wordy(first) and not CAPTION.match(first.text)
            if not alike and unfinished and not starts_with_front_label(first):
                continue
            near = first.follows(kept[-1], 2.1 * style.leading) and first.x0 > min(k.x0 for k in kept) - 3
            across_break = unfinished and not kept[-1].is_short and first.y < kept[-1].y
            if not alike or not (near or across_break):
                break
        for line in block.lines:
            if kept and starts_with_front_label(line):
                return kept
            kept.append(line)
    return kept


def _keywords(lines: list[Line], style: BodyStyle, vocabulary: Vocabulary) -> tuple[str, ...]:
    for index, line in enumerate(lines):
        if starts_with_front_label(line) and _KEYWORDS.match(line.text):
            listed = [line]
            for following in lines[index + 1 : index + 4]:
                if FRONT_LABEL.match(following.text) or not following.follows(
                    listed[-1], 1.4 * style.leading
                ):
                    break
                listed.append(following)
            text = _KEYWORDS.sub(
                "", vocabulary.join(drop_superscripts(line.text) for line in listed), count=1
            )
            keywords = (part.strip(" .") for part in re.split(r"[,;·•]", text))
            return tuple(filter(None, keywords))
    return ()


def _authors(lines: list[Line]) -> tuple[str, ...]:
    """The names in the lines that are set like the first line of names."""
    authors: list[str] = []
    first_names: Line | None = None
    affiliation: Line | None = None
    for line in lines:
        if first_names and not (line.has_size(first_names.size) and line.font == first_names.font):
            affiliation = None if line.y > first_names.y + 2 else affiliation
            continue
        if line.text.startswith(SUP_START) and first_names:
            continue
        text = re.sub(r"[({][^(){}]*[)}]|[*∗†‡§¶⋆♠♣♦♢♡♥\d]", "\t", SUPERSCRIPT.sub("\t", line.cased_text))
        parts = [part.strip() for part in re.split(r"[\t,;·•&]|\b(?:and|AND)\b|  ", text)]
        parts = [part for part in parts if part]
        if parts and _INSTITUTION.search(parts[0]) and not line.bold:
            affiliation = line
            continue
        if affiliation and line.follows(affiliation, 1.5 * line.size):  # An address under its institution.
            affiliation = line
            continue
        names = [part for part in parts if _is_name(part)]
        if "," in line.text and line.text.partition(",")[0].isupper() and not line.text.isupper():
            # "ADA LEE and BO WU, Some Place, Some Country"
            names = [name for name in names if name.isupper()]
        if names:
            first_names = first_names or line
            authors += (name.title() if name.isupper() else name for name in names)
    return tuple(dict.fromkeys(authors))


def _is_name(text: str) -> bool:
    parts = text.split()
    if not (2 <= len(parts) <= 5 and _NAME.fullmatch(text)) or _INSTITUTION.search(text):
        return False
    return (
        parts[0][0].isupper() and parts[-1][0].isupper() and all(p[0].isupper() or len(p) < 4 for p in parts)
    )
