"""The lines of a bibliography, cut into entries."""

import re
from collections import Counter
from itertools import pairwise

from sciread.readers.papers.bibliography import parse_entry
from sciread.readers.papers.pdf.blocks import CAPTION, Type, group
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import LOWERED, RAISED, Vocabulary, flat
from sciread.records.papers import Work

_RAISED = re.compile(rf"{RAISED}(\d{{1,4}}){LOWERED}\s*")
_NUMBERED = (
    re.compile(r"\[(\d{1,4})\]\s*"),
    re.compile(r"(\d{1,4})\.(?:\s+|(?=[A-Z]))"),
    re.compile(r"\((\d{1,4})\)\s+"),
    _RAISED,
    re.compile(r"(\d{1,4})\s+"),
)
_KEYED = re.compile(r"\[([^\[\]]{2,60})\]\s*")


def unheaded_start(lines: list[Line]) -> int | None:
    """Where a numbered bibliography without a heading begins, as in physics journals."""
    for style in (_NUMBERED[0], _RAISED):
        starts = [(i, int(match[1])) for i, line in enumerate(lines) if (match := style.match(line.text))]
        for place in reversed(range(len(starts))):
            run = starts[place : place + 5]
            close = run[-1][0] - run[0][0] < 25 and run[0][0] > len(lines) / 4
            if close and [number for _, number in run] == [1, 2, 3, 4, 5]:
                return run[0][0]
    return None


def read_references(lines: list[Line], body: Type, words: Vocabulary) -> tuple[Work, ...]:
    lines = _entry_lines(lines, body)
    if not lines:
        return ()
    labels = _labels(lines)
    starts = sorted(labels) or _unlabelled_starts(lines)
    works: list[Work] = []
    for start, end in pairwise([*starts, len(lines)]):
        entry = [lines[start]]
        for line in lines[start + 1 : end]:
            # What follows the last entry, such as biographies, stands further off or ends the indent.
            moved_on = not line.follows(entry[-1], 2 * max(body.leading, 1.2 * line.size))
            if moved_on and entry[-1].text.endswith(".") and (entry[-1].is_short or line.indent < 3):
                break
            entry.append(line)
        label, cut = labels.get(start, ("", 0))
        raw = words.join([flat(entry[0].text[cut:]), *(flat(line.text) for line in entry[1:])])
        work = parse_entry(raw, label, works[-1].authors if works else ())
        if label or (work.authors and (work.year or (work.title and len(work.authors[0].split()) < 5))):
            works.append(work)
    return tuple(works)


def _entry_lines(lines: list[Line], body: Type) -> list[Line]:
    """Without the figures, tables and footnotes that stand among the entries."""
    opening = Counter(round(line.size, 1) for line in lines[:12] if len(line.text) > 20)
    if not opening:
        return []
    size = opening.most_common(1)[0][0]
    blocks = [block.lines for block in group(lines, body) if not CAPTION.match(block.lines[0].text)]
    kept = [line for block in blocks for line in block if line.has_size(size)]
    return [line for line in kept if line.indent < 8 * size and (line.gaps < 3 or not line.is_short)]


def _labels(lines: list[Line]) -> dict[int, tuple[str, int]]:
    """The printed label of each line that starts an entry, and its length."""
    for style in _NUMBERED:
        labels: dict[int, tuple[str, int]] = {}
        last = 0
        for index, line in enumerate(lines):
            match = style.match(line.text)
            if match and last < int(match[1]) <= last + (3 if style is _NUMBERED[0] else 1):
                labels[index], last = (match[1], match.end()), int(match[1])
        if labels and min(labels) < 4 and len(labels) > min(2, len(lines) / 8):
            return labels
    if _KEYED.match(lines[0].text):
        keyed = ((index, _KEYED.match(line.text)) for index, line in enumerate(lines) if line.indent < 12)
        return {index: (flat(match[1]), match.end()) for index, match in keyed if match}
    return {}


def _unlabelled_starts(lines: list[Line]) -> list[int]:
    """Entries hang, or else are indented, spaced, or end in a short line."""
    margin = lines[0].indent
    shifted = [abs(line.indent - margin) > 0.4 * line.size for line in lines]
    if sum(shifted[:30]) > 0.15 * len(shifted[:30]):
        return [index for index, is_shifted in enumerate(shifted) if not is_shifted]
    steps = [below.y - above.y for above, below in pairwise(lines) if below.follows(above, 4 * below.size)]
    leading = min(steps, default=0.0)
    spaced = max(steps, default=0.0) > 1.2 * leading
    return [0] + [
        index
        for index, (above, line) in enumerate(pairwise(lines), 1)
        if (
            line.y - above.y > 1.2 * leading
            if spaced and line.follows(above, 4 * line.size)
            else above.is_short and above.text.endswith(".")
        )
    ]
