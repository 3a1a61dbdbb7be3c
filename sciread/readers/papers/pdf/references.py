"""Where the bibliography stands, and its lines cut into entries."""

import re
from collections import Counter
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from sciread.readers.papers.bibliography import parse_entry
from sciread.readers.papers.body import APPENDIX, REFERENCES
from sciread.readers.papers.pdf.blocks import CAPTION, BodyStyle, group_blocks
from sciread.readers.papers.pdf.headings import Heading
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import SUP_END, SUP_START, Vocabulary, flatten_superscripts
from sciread.records.papers import Work

_RAISED_NUMBER = re.compile(rf"{SUP_START}(\d{{1,4}}){SUP_END}\s*")
_BRACKETED_NUMBER = re.compile(r"\[(\d{1,4})\]\s*")
_NUMBER_STYLES = (
    _BRACKETED_NUMBER,
    re.compile(r"(\d{1,4})\.(?:\s+|(?=[A-Z]))"),
    re.compile(r"\((\d{1,4})\)\s+"),
    _RAISED_NUMBER,
    re.compile(r"(\d{1,4})\s+"),
)
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b")
_DATED = re.compile(rf"{_YEAR.pattern}|arXiv:|\b10\.\d{{4,5}}/")
_SURNAME_AND_INITIAL = re.compile(r"[A-Z][\w'’-]+,? [A-Z]{1,3}[., ]")
_METHODS = re.compile(r"(?:online |materials and )?methods", re.IGNORECASE)
_MAX_LINES_BETWEEN_ENTRIES = 40
_KEY = re.compile(r"\[([^\[\]]{2,60})\]\s*")
_AFTER_THE_LIST = re.compile(
    r"©|(?:Acknowledge?ments?|Author(?:s?['’]s?)? [Cc]ontributions|Conflicts? of [Ii]nterests?|Competing [Ii]nterests"
    r"|Publisher['’]s [Nn]ote|Open Access|Funding|Received|Submitted|Accepted|Copyright|Citation|Disclaimer)"
    r"(?::|\.? [A-Z\d©]|$)|(?:How to c|C)ite this |.{5,70} received (?:the|his|her|an?) "
)
"""The start of a statement or a biography, which publishers set in the entries' type."""


class _Label(NamedTuple):
    """An entry's printed number or key."""

    text: str
    end: int
    """Where the rest of the entry starts in its line."""


class BackMatter(NamedTuple):
    """What follows the body."""

    start: int
    """The index of the first line after the body."""
    works: tuple[Work, ...]
    unread: list[Line]
    """The lines among the entries that went into none."""
    has_heading: bool = False
    methods: range = range(0)
    """The lines of a section on methods that follows the entries, as in Nature."""


def find_back_matter(
    lines: list[Line], headings: list[Heading], style: BodyStyle, vocabulary: Vocabulary
) -> BackMatter:
    """Where the body ends, and the bibliography."""
    tops = [heading for heading in headings if heading.top]
    numbered = bool(tops) and (tops[0].number == "I" or tops[0].number.isdecimal())
    appendix_starts = [h.start for h in tops[1:] if APPENDIX.match(h.name) or (numbered and h.number == "A")]

    def read_from(heading_start: int, start: int) -> BackMatter:
        stop = next((h.start for h in tops if h.start > start and not REFERENCES.match(h.name)), len(lines))
        works, unread = _read_entries(lines[start:stop], style, vocabulary)
        ends = [
            h.start for h in tops if h.start > stop and (REFERENCES.match(h.name) or APPENDIX.match(h.name))
        ]
        if works and works[-1].label.isdecimal():  # Nature's list goes on after the methods.
            last = int(works[-1].label)
            if (more := _numbered_start(lines, stop, last + 1)) is not None:
                works += _read_entries(lines[more:], style, vocabulary, last)[0]
                ends.append(more)
        end = min(ends, default=len(lines))
        methods = next((h.start for h in tops if stop <= h.start < end and _METHODS.fullmatch(h.text)), end)
        return BackMatter(heading_start, works, unread, heading_start < start, range(methods, end))

    found = [read_from(h.start, h.end) for h in [h for h in tops if REFERENCES.match(h.name)][:4]]
    if max(map(_likelihood, found), default=(0,))[0] < 5:
        start = _numbered_start(lines, len(lines) // 4, 1) or _alphabetical_start(lines)
        found += [read_from(start, start)] if start else []
    best = max(found, key=_likelihood, default=BackMatter(len(lines), (), []))
    return best._replace(start=min([best.start, *appendix_starts]))


def _likelihood(candidate: BackMatter) -> tuple[int, bool, int]:
    """A sort key that is highest for the paper's own bibliography.

    A section may be about references. Of two real lists, the second is the supplement's.
    """
    dated = sum(bool(_DATED.search(work.raw)) for work in candidate.works)
    return min(dated, 5), candidate.has_heading, -candidate.start


def _numbered_start(lines: list[Line], after: int, first: int) -> int | None:
    """Where dated entries count up from `first`, as they do without a heading in Nature, PNAS and physics."""
    for index in range(after, len(lines)):
        if str(first) not in lines[index].text[:6]:
            continue
        for pattern in _NUMBER_STYLES:
            if (match := pattern.match(lines[index].text)) and int(match[1]) == first:
                stretch = lines[index : index + 40]
                starts = list(_numbered_labels(stretch, pattern, first - 1))[:6]
                entries = (stretch[a : min(b, a + 6)] for a, b in pairwise([*starts, len(stretch)]))
                dated = sum(any(_DATED.search(line.text) for line in entry) for entry in entries)
                if dated >= (4 if first == 1 else 2) and starts[1] < 12:
                    return index
    return None


def _alphabetical_start(lines: list[Line]) -> int | None:
    """Where entries that open with a surname, in the alphabet's order, stand without a heading."""
    starts = [
        index
        for index in range(len(lines) // 4, len(lines))
        if lines[index].is_flush_left
        and _SURNAME_AND_INITIAL.match(lines[index].text)
        and any(_YEAR.search(line.text) for line in lines[index : index + 3])
    ]
    for place in range(len(starts) - 4):
        names = [lines[index].text[:2].lower() for index in starts[place : place + 5]]
        if starts[place + 4] - starts[place] < 25 and names == sorted(names):
            return starts[place]
    return None


def _read_entries(
    lines: list[Line], style: BodyStyle, vocabulary: Vocabulary, last_number: int = 0
) -> tuple[tuple[Work, ...], list[Line]]:
    """The works in a bibliography's lines, and the lines among them that went into none.

    An entry without a label counts only if it parses as a work.
    """
    kept = _entry_lines(lines, style)
    if not kept:
        return (), []
    labels = _labels(kept, last_number)
    starts = sorted(labels) or _unlabelled_starts(kept)
    found: list[tuple[Work, list[Line]]] = []
    for start, end in pairwise([*starts, len(kept)]):
        entry = _entry(kept[start:end], style, end == len(kept))
        label, label_end = labels.get(start, _Label("", 0))
        texts = [entry[0].text[label_end:], *(line.text for line in entry[1:])]
        authors = found[-1][0].authors if found else ()
        found.append((parse_entry(vocabulary.join(map(flatten_superscripts, texts)), label, authors), entry))
    if labels:
        return tuple(work for work, _ in found), []
    # The list ends where addresses or notices, of which some parse as works, begin to outweigh the works.
    scores = accumulate(_weight_as_entry(work) for work, _ in found)
    _, count = max((score, count) for count, score in enumerate(scores, 1))
    found = [(work, entry) for work, entry in found[:count] if _is_work(work)]
    read = {id(line) for _, entry in found for line in entry}
    last = max((index for index, line in enumerate(lines) if id(line) in read), default=0)
    unread = [line for line in lines[:last] if id(line) not in read and not line.cell_gaps]
    return tuple(work for work, _ in found), unread


def _entry(lines: list[Line], style: BodyStyle, is_last: bool) -> list[Line]:
    """The lines of the entry that starts these. Other matter stands further off, or ends the indent."""
    for index, (above, line) in enumerate(pairwise(lines), 1):
        moved_on = not line.follows(above, 2 * max(style.leading, 1.2 * line.size))
        is_closed = above.text.endswith(".") or (is_last and above.is_short)
        is_indented = 3 < line.indent - lines[0].indent < 4 * line.size
        hangs = is_indented and line.y < above.y
        if moved_on and is_closed and not hangs and (above.is_short or line.indent < 3):
            return lines[:index]
        if line.text[0] == "©" or (not is_indented and _AFTER_THE_LIST.match(line.text)):
            return lines[:index]
    return lines


def _weight_as_entry(work: Work) -> int:
    """How much an unlabelled entry says for, or against, the list's going on as far as it."""
    if _AFTER_THE_LIST.match(work.raw):
        return -8
    if not _is_work(work) or sum(word.islower() for word in work.authors[0].split()) > 2:
        return -1
    return 2 if work.year else 0


def _is_work(work: Work) -> bool:
    if not work.authors or work.year:
        return bool(work.authors)
    return " " in work.title and len(work.authors[0].split()) < 5


def _entry_lines(lines: list[Line], style: BodyStyle) -> list[Line]:
    """The lines without the figures, tables and footnotes that stand among the entries."""
    opening = Counter(round(line.size, 1) for line in lines[:12] if len(line.text) > 20)
    if not opening:
        return []
    size = opening.most_common(1)[0][0]
    blocks = [block.lines for block in group_blocks(lines, style) if not CAPTION.match(block.lines[0].text)]
    kept: list[Line] = []
    for line in chain.from_iterable(blocks):
        if (
            line.has_size(size)
            or (kept and _is_small_address(line, kept[-1], size))
            or (line.bold and _AFTER_THE_LIST.fullmatch(line.text))
        ):
            kept.append(line)
    return [line for line in kept if line.indent < 10 * size and (line.cell_gaps < 3 or not line.is_short)]


def _is_small_address(line: Line, above: Line, size: float) -> bool:
    """Whether it is an entry's line that has another size only for the web address in it."""
    is_in_list = line.follows(above, 2.5 * size) or line.text[0] == "["
    return ("/" in line.text or "www." in line.text) and 0.8 < line.size / size < 1.1 and is_in_list


def _numbered_labels(lines: list[Line], pattern: re.Pattern[str], last: int) -> dict[int, _Label]:
    """The labels of one style that count up from `last`. One or two may be missing where the style is plain."""
    labels: dict[int, _Label] = {}
    last_index = 0
    for index, line in enumerate(lines):
        if not (match := pattern.match(line.text)):
            continue
        is_near = index - last_index < _MAX_LINES_BETWEEN_ENTRIES
        is_aligned = bool(labels) and is_near and abs(line.indent - lines[last_index].indent) < 2
        if last < int(match[1]) <= last + (3 if pattern is _BRACKETED_NUMBER or is_aligned else 1):
            labels[index], last, last_index = _Label(match[1], match.end()), int(match[1]), index
    return labels


def _labels(lines: list[Line], last_number: int) -> dict[int, _Label]:
    """The label of each line that starts an entry, by the line's index. Empty if entries have none."""
    for pattern in _NUMBER_STYLES:
        labels = _numbered_labels(lines, pattern, last_number)
        if labels and min(labels) < 4 and len(labels) > min(2, len(lines) / 8) - bool(last_number):
            return labels
    if _KEY.match(lines[0].text):
        keyed = ((index, _KEY.match(line.text)) for index, line in enumerate(lines) if line.indent < 12)
        return {index: _Label(flatten_superscripts(match[1]), match.end()) for index, match in keyed if match}
    return {}


def _is_line_each(lines: list[Line], shifted: list[bool]) -> bool:
    """Whether nearly every line at the margin has a year, as where entries without titles seldom wrap."""
    flush = [line for line, is_shifted in zip(lines[:30], shifted, strict=False) if not is_shifted]
    return sum(bool(_YEAR.search(line.text)) for line in flush) > 0.8 * len(flush)


def _unlabelled_starts(lines: list[Line]) -> list[int]:
    """The index of each entry's first line. Entries hang, or else are indented, spaced, or end in a short line."""
    margin = lines[0].indent
    shifted = [abs(line.indent - margin) > 0.4 * line.size for line in lines]
    if sum(shifted[:30]) > 0.15 * len(shifted[:30]) or _is_line_each(lines, shifted):
        return [index for index, is_shifted in enumerate(shifted) if not is_shifted]
    steps = [below.y - above.y for above, below in pairwise(lines) if below.follows(above, 4 * below.size)]
    leading = min(steps, default=0.0)
    spaced = max(steps, default=0.0) > 1.2 * leading

    def starts_entry(above: Line, line: Line) -> bool:
        if spaced and line.follows(above, 4 * line.size):
            return line.y - above.y > 1.2 * leading
        return above.is_short and above.text.endswith(".")

    return [0] + [index for index, pair in enumerate(pairwise(lines), 1) if starts_entry(*pair)]
