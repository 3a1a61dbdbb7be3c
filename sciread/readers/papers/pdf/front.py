"""The title, authors, abstract and keywords at the front of a paper."""

import re
from itertools import takewhile
from typing import NamedTuple

from sciread.readers.papers.body import INTRODUCTION
from sciread.readers.papers.pdf.abstract import (
    abstract_label,
    find_abstract,
    has_own_type,
    is_sentences,
    more_prose,
    starts_with_front_label,
)
from sciread.readers.papers.pdf.blocks import BodyStyle, group_blocks
from sciread.readers.papers.pdf.extraction import PdfContent
from sciread.readers.papers.pdf.headings import FRONT_LABEL, Heading
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import (
    SUP_START,
    SUPERSCRIPT,
    Vocabulary,
    drop_superscripts,
    flatten_superscripts,
    letters_of,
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
_TITLE_LABEL = re.compile(r"^(?:full |article )?title ?: ", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d_](?:[^\W\d_]|[.'’ -]){2,50}")
_BANNER = re.compile(
    r"arxiv:|journal of|proceedings of|transactions on"
    r"|(?:(?:research|original|review|regular) )+(?:article|paper|research)s?$"
    r"|(?:accepted|author) manuscript$|journal pre-proofs?$|open(?: access)?$|articles?$|letters?$"
    r"|.*\b\d+, \w?\d{3,}(?:\(R\))? \((?:19|20)\d\d\)",
    re.I,
)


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
    is_set_apart: bool
    """Whether the abstract is the only prose before the introduction, or has a type or width of its own."""
    passed_over: Line | None
    """The start of more prose in the abstract's type, before the keywords and the first heading."""
    is_title_sure: bool
    """Whether the title stands out, and no other is both stated in the file and printed."""


def read_front_matter(
    lines: list[Line], heading: Heading | None, style: BodyStyle, vocabulary: Vocabulary, content: PdfContent
) -> FrontMatter:
    """Find the front matter among the lines before the first heading."""
    end = heading.start if heading else len(lines)
    front_lines = [line for line in lines[:end] if line.page <= lines[0].page + 3]
    label = abstract_label(front_lines, style)
    limit = label or (lines[end] if heading else None)
    above, title = _title_page(lines, limit, style, content)
    below_title = [
        line for line in front_lines if not title or (line.page, line.y) > (title[0].page, title[-1].y + 2)
    ]
    is_bounded = heading is not None and bool(INTRODUCTION.match(heading.name) or heading.number)
    abstract = find_abstract(front_lines if label else below_title, label, style, is_bounded)
    ceiling = abstract[0] if abstract and not label else None
    byline = [line for line in above if title and line.y > title[-1].y + 2 and _is_above(line, ceiling)]
    last = next(
        (index for index, line in enumerate(lines) if abstract and line is abstract[-1]), len(title) - 1
    )
    rest = lines[last + 1 : end]
    text = _TITLE_LABEL.sub("", vocabulary.join(_title_text(line, title[0]) for line in title))
    passed_over = more_prose(abstract, rest, style)
    return FrontMatter(
        title=text,
        authors=_authors(byline),
        abstract=abstract,
        keywords=_keywords(front_lines, style, vocabulary),
        rest=rest,
        labelled=label is not None,
        is_set_apart=bool(abstract)
        and (is_bounded or has_own_type(abstract, style))
        and not _has_prose(list(takewhile(lambda line: line is not abstract[0], below_title)), style),
        passed_over=passed_over,
        is_title_sure=bool(title) and _is_title_sure(text, title[0], above, style, content.stated_title),
    )


def _has_prose(lines: list[Line], style: BodyStyle) -> bool:
    return any(is_sentences(block.lines, 12) for block in group_blocks(lines, style))


def _title_page(
    lines: list[Line], limit: Line | None, style: BodyStyle, content: PdfContent
) -> tuple[list[Line], list[Line]]:
    """The lines above `limit` on the title's page, and those of the title.

    The first page is a repository's cover if it quotes a title that stands out on a later page, before the abstract.
    """

    def read(page: int) -> tuple[list[Line], list[Line]]:
        above = [line for line in lines if line.page == page and _is_above(line, limit)]
        above.sort(key=lambda line: (round(line.y / 3), line.x0))
        return above, _title_lines(above, style, content)

    first = read(lines[0].page)
    for page in range(lines[0].page + 1, min(limit.page if limit else 0, lines[0].page + 2) + 1):
        above, title = read(page)
        letters = letters_of(_TITLE_LABEL.sub("", " ".join(drop_superscripts(line.text) for line in title)))
        is_quoted = len(letters) > 20 and letters in letters_of("".join(line.text for line in first[0]))
        if is_quoted and (title[0].size > 1.15 * style.size or title[0].bold):
            return above, title
    return first


def _is_title_sure(title: str, first: Line, above: list[Line], style: BodyStyle, stated: str) -> bool:
    stands_out = first.bold or first.size > 1.1 * style.size or first.text.isupper()
    letters = letters_of(stated)
    is_printed = len(letters) > 25 and letters in letters_of("".join(line.text for line in above))
    is_logo = len(title.split()) < 4 and any(
        line.size > 1.25 * style.size and not line.has_size(first.size) and _is_title_like(line)
        for line in above
    )
    return (
        stands_out
        and not is_logo
        and not (is_printed and letters not in letters_of(title) and not _BANNER.match(stated))
    )


def _is_above(line: Line, limit: Line | None) -> bool:
    return limit is None or limit.page > line.page or line.y < limit.y - 2


def _is_journal_name(line: Line, printed: str) -> bool:
    """Whether it is a banner, or a few words that the first pages also print before a volume's number."""
    name = " ".join(line.text.split())
    cited = rf"(?:^|/ |\| ){re.escape(name)},? (?:\(?(?:19|20)\d\d\b|Vol|\d+[ ,:(]|xxx)"
    return bool(_BANNER.match(name) or (name.count(" ") < 7 and re.search(cited, printed, re.I | re.M)))


def _title_lines(lines: list[Line], style: BodyStyle, content: PdfContent) -> list[Line]:
    """The title's lines.

    They are the largest text, unless the file's stated title is printed large: a journal's name may be
    larger.
    """
    printed = "\n".join(
        line.text for page in content.pages[:2] for line in page if line.size < 1.1 * style.size
    )
    worded = [line for line in lines[:40] if sum(map(str.isalpha, line.text)) > 3]
    worded = [
        line for line in worded if not _is_journal_name(line, printed if line.size > 1.1 * style.size else "")
    ]
    if not worded:
        return []
    worded = _before_the_prose(worded, style)
    # A paper's number is no title where a longer line is large too.
    if any(
        line.size > 1.12 * style.size and line.text.count(" ") > 3 and "," not in line.text for line in worded
    ):
        worded = [line for line in worded if " " in line.text or not re.search(r"\d{3}", line.text)]
    stated = letters_of(content.stated_title)
    confirmed = [line for line in worded if line.size > 1.25 * style.size and _starts_title(line, stated)]
    largest = max(line.size for line in confirmed or worded)
    title = [next(line for line in confirmed or worded if line.has_size(largest))]
    alike = [line for line in worded if line.has_size(largest)]
    if not confirmed and sum(len(line.text.split()) for line in alike) < 3:  # A logo, as of "materials".
        longer = [line for line in worded if line.size > 1.3 * style.size and _is_title_like(line)]
        title = [max(longer, key=lambda line: round(line.size), default=title[0])]
    for line in lines:
        first = title[0]
        small_caps = (
            first.cased_text != first.text and line.text.isupper() and line.has_size(0.8 * first.size)
        )
        same = line.has_size(first.size) and (line.bold == first.bold or first.size > 1.3 * style.size)
        is_subtitle = title[-1].text.endswith(":") and line.size > style.size
        reach = max(2.1 * first.size, 0 if title[-1].is_short else 1.1 * style.leading)  # Double spacing.
        if (
            line.page == first.page
            and 0 < line.y - title[-1].y < reach
            and (same or small_caps or is_subtitle)
        ):
            title.append(line)
    return title[:5]


def _before_the_prose(lines: list[Line], style: BodyStyle) -> list[Line]:
    """The lines down to the paragraph that follows a large one. A formula's brackets below it may be larger still."""
    large = next(
        (i for i, line in enumerate(lines) if line.size > 1.5 * style.size and _is_title_like(line)),
        len(lines),
    )
    prose = [
        i for i in range(large, len(lines)) if lines[i].text[0].islower() and lines[i].size < 1.1 * style.size
    ]
    return lines[: prose[3]] if len(prose) > 3 else lines


def _is_title_like(line: Line) -> bool:
    return line.text.count(" ") > 3 and not re.search(f"[,{SUP_START}]", line.text) and not _authors([line])


def _starts_title(line: Line, title_letters: str) -> bool:
    letters = letters_of(drop_superscripts(line.text))
    return len(letters) > 15 and title_letters.startswith(letters)


def _title_text(line: Line, first: Line) -> str:
    text = line.text.lower() if line.size < 0.9 * first.size else line.cased_text
    badge, _, rest = text.partition("\t")
    text = rest if rest and _BANNER.fullmatch(badge) else text
    # A mark at the end points to a note; one inside is part of a name, as in "S²ORC".
    return flatten_superscripts(re.sub(rf"{SUPERSCRIPT.pattern}$|[*∗†‡⋆]+$", "", text))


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
        text = re.sub(
            r"^(?i:authors?:|by )|[({][^(){}]*[)}]|[*∗†‡§¶⋆♠♣♦♢♡♥\d]",
            "\t",
            SUPERSCRIPT.sub("\t", line.cased_text),
        )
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
