"""The lines of a bibliography, cut into entries."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from sciread.readers.papers.bibliography import parse_entry
from sciread.readers.papers.pdf.blocks import CAPTION, BodyStyle, group_blocks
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
_KEY = re.compile(r"\[([^\[\]]{2,60})\]\s*")


class _Label(NamedTuple):
    """An entry's printed number or key."""

    text: str
    end: int
    """Where the rest of the entry starts in its line."""


def unheaded_start(lines: list[Line]) -> int | None:
    """Where a numbered bibliography without a heading begins, as in physics journals."""
    for pattern in (_BRACKETED_NUMBER, _RAISED_NUMBER):
        starts = [index for index, line in enumerate(lines) if pattern.match(line.text)]
        numbers = [int(pattern.findall(lines[index].text)[0]) for index in starts]
        for place in reversed(range(len(starts) - 4)):
            first, fifth = starts[place], starts[place + 4]
            if (
                numbers[place : place + 5] == [1, 2, 3, 4, 5]
                and fifth - first < 25
                and first > len(lines) / 4
            ):
                return first
    return None


def read_references(lines: list[Line], style: BodyStyle, vocabulary: Vocabulary) -> tuple[Work, ...]:
    """The works in a bibliography's lines. An entry without a label counts only if it parses as a work."""
    lines = _entry_lines(lines, style)
    if not lines:
        return ()
    labels = _labels(lines)
    starts = sorted(labels) or _unlabelled_starts(lines)
    works: list[Work] = []
    for start, end in pairwise([*starts, len(lines)]):
        entry = [lines[start]]
        for line in lines[start + 1 : end]:
            # What follows the last entry, such as biographies, stands further off or ends the indent.
            moved_on = not line.follows(entry[-1], 2 * max(style.leading, 1.2 * line.size))
            if moved_on and entry[-1].text.endswith(".") and (entry[-1].is_short or line.indent < 3):
                break
            entry.append(line)
        label, label_end = labels.get(start, _Label("", 0))
        raw = vocabulary.join(
            [
                flatten_superscripts(entry[0].text[label_end:]),
                *(flatten_superscripts(line.text) for line in entry[1:]),
            ]
        )
        work = parse_entry(raw, label, works[-1].authors if works else ())
        if label or (work.authors and (work.year or (work.title and len(work.authors[0].split()) < 5))):
            works.append(work)
    return tuple(works)


def _entry_lines(lines: list[Line], style: BodyStyle) -> list[Line]:
    """The lines without the figures, tables and footnotes that stand among the entries."""
    opening = Counter(round(line.size, 1) for line in lines[:12] if len(line.text) > 20)
    if not opening:
        return []
    size = opening.most_common(1)[0][0]
    blocks = [block.lines for block in group_blocks(lines, style) if not CAPTION.match(block.lines[0].text)]
    kept = [line for block in blocks for line in block if line.has_size(size)]
    return [line for line in kept if line.indent < 8 * size and (line.cell_gaps < 3 or not line.is_short)]


def _labels(lines: list[Line]) -> dict[int, _Label]:
    """The label of each line that starts an entry, by the line's index. Empty if entries have none."""
    for pattern in _NUMBER_STYLES:
        labels: dict[int, _Label] = {}
        last = 0
        for index, line in enumerate(lines):
            match = pattern.match(line.text)
            if match and last < int(match[1]) <= last + (3 if pattern is _BRACKETED_NUMBER else 1):
                labels[index], last = _Label(match[1], match.end()), int(match[1])
        if labels and min(labels) < 4 and len(labels) > min(2, len(lines) / 8):
            return labels
    if _KEY.match(lines[0].text):
        keyed = ((index, _KEY.match(line.text)) for index, line in enumerate(lines) if line.indent < 12)
        return {index: _Label(flatten_superscripts(match[1]), match.end()) for index, match in keyed if match}
    return {}


def _unlabelled_starts(lines: list[Line]) -> list[int]:
    """The index of each entry's first line. Entries hang, or else are indented, spaced, or end in a short line."""
    margin = lines[0].indent
    shifted = [abs(line.indent - margin) > 0.4 * line.size for line in lines]
    if sum(shifted[:30]) > 0.15 * len(shifted[:30]):
        return [index for index, is_shifted in enumerate(shifted) if not is_shifted]
    steps = [below.y - above.y for above, below in pairwise(lines) if below.follows(above, 4 * below.size)]
    leading = min(steps, default=0.0)
    spaced = max(steps, default=0.0) > 1.2 * leading

    def starts_entry(above: Line, line: Line) -> bool:
        if spaced and line.follows(above, 4 * line.size):
            return line.y - above.y > 1.2 * leading
        return above.is_short and above.text.endswith(".")

    return [0] + [index for index, pair in enumerate(pairwise(lines), 1) if starts_entry(*pair)]
