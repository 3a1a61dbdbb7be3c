"""The title, authors, abstract and keywords at the front of a paper."""

import re
from typing import NamedTuple

from sciread.readers.papers.pdf.blocks import CAPTION, SENTENCE_END, Type, group, is_wordy
from sciread.readers.papers.pdf.headings import FRONT_LABEL
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import RAISED, SUPERSCRIPT, Vocabulary, flat, plain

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


class Front(NamedTuple):
    title: str
    authors: tuple[str, ...]
    abstract: list[Line]
    keywords: tuple[str, ...]
    rest: list[Line]
    """What follows these, up to the first heading."""
    labelled: bool
    """Whether the abstract stood under its name."""


def read_front(
    lines: list[Line], first_heading: int, body: Type, words: Vocabulary, stated_title: str
) -> Front:
    """`stated_title` is the one in the file's properties, which is often a template's or a file's name."""
    opening = [line for line in lines if line.page == lines[0].page]
    before = [line for line in lines[:first_heading] if line.page <= lines[0].page + 2]
    label = abstract_label(before, body)
    limit = label or (lines[first_heading] if first_heading < len(opening) else None)
    above = [line for line in opening if limit is None or limit.page > line.page or line.y < limit.y - 2]
    above.sort(key=lambda line: (round(line.y / 3), line.x0))
    title = _title(above, body, stated_title)
    below_title = [
        line for line in before if not title or line.page > title[0].page or line.y > title[-1].y + 2
    ]
    if label:
        start = next(index for index, line in enumerate(before) if line is label)
        abstract = _labelled_abstract(before[start:], body)
    else:
        abstract = _unlabelled_abstract(below_title, body)
    ceiling = abstract[0] if abstract and not label else None
    byline = [
        line
        for line in above
        if title
        and line.y > title[-1].y + 2
        and (not ceiling or ceiling.page > line.page or line.y < ceiling.y - 2)
    ]
    last = next(
        (index for index, line in enumerate(lines) if abstract and line is abstract[-1]), len(title) - 1
    )
    return Front(
        title=words.join(_title_text(line, title[0]) for line in title),
        authors=_authors(byline),
        abstract=abstract,
        keywords=_keywords(before, body, words),
        rest=lines[last + 1 : first_heading],
        labelled=label is not None,
    )


def abstract_label(lines: list[Line], body: Type) -> Line | None:
    """The line that says "Abstract". A title or a sentence may begin with "Abstract Meaning" too."""
    found = [line for line in lines if line.page <= lines[0].page + 2 and _ABSTRACT.match(plain(line.text))]
    alone = (line for line in found if FRONT_LABEL.match(plain(line.text)) or line.text.isalpha())
    return next(alone, None) or next((line for line in found if line.size < 1.15 * body.size), None)


def is_label(line: Line) -> bool:
    """Whether it opens with "Keywords" or the like, and not merely with a sentence about keywords."""
    match = FRONT_LABEL.match(line.text)
    if match is None or line.text[0].islower():
        return False
    return line.opens_bold or not re.match(r" (?!and )[a-z]|[a-z]", line.text[match.end() :])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _title(lines: list[Line], body: Type, stated: str) -> list[Line]:
    """The largest text, unless the file's stated title is printed large: a journal's name may be larger."""
    worded = [
        line for line in lines[:40] if sum(map(str.isalpha, line.text)) > 3 and not _BANNER.match(line.text)
    ]
    if not worded:
        return []
    # A paper's number is no title where a longer line is large too.
    if any(
        line.size > 1.12 * body.size and line.text.count(" ") > 3 and "," not in line.text for line in worded
    ):
        worded = [line for line in worded if " " in line.text or not re.search(r"\d{3}", line.text)]
    stated = _letters(stated)
    confirmed = [
        line
        for line in worded
        if line.size > 1.25 * body.size
        and len(start := _letters(plain(line.text))) > 15
        and stated.startswith(start)
    ]
    largest = max(line.size for line in confirmed or worded)
    title = [next(line for line in confirmed or worded if line.has_size(largest))]
    for line in lines:
        first = title[0]
        small_caps = first.cased != first.text and line.text.isupper() and line.has_size(0.8 * first.size)
        same = line.has_size(first.size) and (line.bold == first.bold or first.size > 1.3 * body.size)
        if line.page == first.page and 0 < line.y - title[-1].y < 2.1 * first.size and (same or small_caps):
            title.append(line)
    return title[:5]


def _title_text(line: Line, first: Line) -> str:
    text = line.text.lower() if line.size < 0.9 * first.size else line.cased
    # A mark at the end points to a note; one inside is part of a name, as in "S²ORC".
    return flat(re.sub(rf"{SUPERSCRIPT.pattern}$|[*∗†‡⋆]+$", "", text))


def _labelled_abstract(lines: list[Line], body: Type) -> list[Line]:
    label, *rest = lines
    text = " ".join(label.text.split())
    match = _ABSTRACT.match(text)
    if match and (opening := text[match.end() :]):
        label.text = opening
        if rest and rest[0].follows(label, 1.5 * body.leading):
            label.size = rest[0].size
        return _run(lines, body)
    start = next((i for i, line in enumerate(rest) if is_wordy(line) and not is_label(line)), len(rest))
    return _run(rest[start:], body)


def _unlabelled_abstract(lines: list[Line], body: Type) -> list[Line]:
    """The first paragraph of sentences under the title."""
    for block in group(lines, body):
        tokens = " ".join(line.text for line in block.lines).split()
        lower = sum(token.islower() and "@" not in token for token in tokens)
        first = block.lines[0]
        if FRONT_LABEL.match(first.text) or CAPTION.match(first.text) or first.text.startswith(RAISED):
            continue
        if len(tokens) >= _MIN_ABSTRACT_WORDS and lower > 0.6 * len(tokens):
            return _run(lines[next(i for i, line in enumerate(lines) if line is first) :], body)
    return []


def _run(lines: list[Line], body: Type) -> list[Line]:
    """The opening lines that are set alike, across a column or page break if a sentence is left open."""
    kept: list[Line] = []
    for block in group(lines, body):
        first = block.lines[0]
        if kept:
            unfinished = not SENTENCE_END.search(kept[-1].text)
            alike = first.has_size(kept[0].size) and is_wordy(first) and not CAPTION.match(first.text)
            if not alike and unfinished and not is_label(first):
                continue
            near = first.follows(kept[-1], 2.1 * body.leading) and first.x0 > min(k.x0 for k in kept) - 3
            if not alike or not (near or (unfinished and not kept[-1].is_short and first.y < kept[-1].y)):
                break
        for line in block.lines:
            if kept and is_label(line):
                return kept
            kept.append(line)
    return kept


def _keywords(lines: list[Line], body: Type, words: Vocabulary) -> tuple[str, ...]:
    for index, line in enumerate(lines):
        if is_label(line) and _KEYWORDS.match(line.text):
            listed = [line]
            for following in lines[index + 1 : index + 4]:
                if FRONT_LABEL.match(following.text) or not following.follows(listed[-1], 1.4 * body.leading):
                    break
                listed.append(following)
            text = _KEYWORDS.sub("", words.join(plain(line.text) for line in listed), count=1)
            return tuple(word for part in re.split(r"[,;·•]", text) if (word := part.strip(" .")))
    return ()


def _authors(lines: list[Line]) -> tuple[str, ...]:
    """The names in the lines that are set like the first line of names."""
    authors: list[str] = []
    model: Line | None = None
    previous: Line | None = None
    for line in lines:
        if model and not (line.has_size(model.size) and line.font == model.font):
            previous = None if line.y > model.y + 2 else previous
            continue
        if line.text.startswith(RAISED) and model:
            continue
        text = re.sub(r"[({][^(){}]*[)}]|[*∗†‡§¶⋆♠♣♦♢♡♥\d]", "\t", SUPERSCRIPT.sub("\t", line.cased))
        parts = [part.strip() for part in re.split(r"[\t,;·•&]|\b(?:and|AND)\b|  ", text)]
        parts = [part for part in parts if part]
        if parts and _INSTITUTION.search(parts[0]) and not line.bold:
            previous = line
            continue
        if previous and line.follows(previous, 1.5 * line.size):  # An address under its institution.
            previous = line
            continue
        names = [part for part in parts if _is_name(part)]
        if "," in line.text and line.text.partition(",")[0].isupper() and not line.text.isupper():
            names = [
                name for name in names if name.isupper()
            ]  # "ADA LEE and BO WU, Some Place, Some Country"
        if names:
            model = model or line
            authors += (name.title() if name.isupper() else name for name in names)
    return tuple(dict.fromkeys(authors))


def _is_name(text: str) -> bool:
    parts = text.split()
    if not (2 <= len(parts) <= 5 and _NAME.fullmatch(text)) or _INSTITUTION.search(text):
        return False
    return (
        parts[0][0].isupper() and parts[-1][0].isupper() and all(p[0].isupper() or len(p) < 4 for p in parts)
    )
