"""Removing what stands beside the running text: side bars, comments in the margin, and boxes in the text."""

import re
from collections import Counter
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from sciread.readers.papers.body import INTRODUCTION, REFERENCES, split_number
from sciread.readers.papers.pdf.blocks import CAPTION
from sciread.readers.papers.pdf.lines import MIN_COLUMN_CHARS, Line

_HANGING_LABEL = re.compile(
    r"[\[(]?(?:[A-Z]?[\d.]{1,8}|[IVXA-H]{1,4}\.?|\W)[\])]?|\[[^\]]{1,30}\]|(?i:abstract\W?)"
)
_MIN_WIDTH_SHARE = 0.75
"""Text is a column's if it has this share of the usual column's width."""
_MIN_SIDE_BAR_POINTS = 70
_MIN_TITLE_SIZE = 13.2
_FRONT_PAGES = 2


class _Stack(NamedTuple):
    """Three or more long lines of one size under each other, as in a paragraph."""

    lines: list[Line]
    x0: float
    x1: float
    """Where its lines end, but for one that may stick out."""

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    def is_level_with(self, line: Line, within: float) -> bool:
        return self.lines[0].y - within < line.y < self.lines[-1].y + within


class _Column(NamedTuple):
    x0: float
    x1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0


def split_side_matter(pages: list[list[Line]]) -> tuple[list[list[Line]], list[Line]]:
    """The pages without the runs of text that would else be read into the sentences beside them, and those runs."""
    stacks = [_stacks(page) for page in pages]
    columns = _columns([stack for page in stacks for stack in page])
    if not columns:
        return pages, []
    min_width = _MIN_WIDTH_SHARE * columns[0].width
    half = (max(column.x1 for column in columns) - min(column.x0 for column in columns)) / 2
    kept: list[list[Line]] = []
    beside: list[Line] = []
    for index, (page, own) in enumerate(zip(pages, stacks, strict=True)):
        wide = [stack for stack in own if stack.width > min_width]
        aside = _in_margins(page, wide, columns, index == 0) + _boxes(page, own, columns)
        if index < _FRONT_PAGES:
            paragraphs = (stack for stack in own if stack.width > min(min_width, half))
            aside += [line for stack in paragraphs for line in _side_bar(page, stack, columns)]
        dropped = {line.draw_order for line in aside if not _belongs_to_text(line, page)}
        kept.append([line for line in page if line.draw_order not in dropped])
        beside += (line for line in aside if line.draw_order in dropped)
    return kept, beside


def _groups(lines: Iterable[Line]) -> list[list[Line]]:
    """Lines of one size that start under each other, from the top."""
    groups: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.y):
        for group in groups[:-7:-1]:
            last = group[-1]
            is_under = abs(line.x0 - last.x0) < 3.5 * line.size and line.y - last.y < 2.7 * line.size
            if is_under and line.has_size(last.size):
                group.append(line)
                break
        else:
            groups.append([line])
    return groups


def _stacks(page: list[Line]) -> list[_Stack]:
    groups = _groups(line for line in page if len(line.text) >= MIN_COLUMN_CHARS)
    return [
        _Stack(group, min(line.x0 for line in group), sorted(line.x1 for line in group)[-2])
        for group in groups
        if len(group) > 2
    ]


def _columns(stacks: list[_Stack]) -> list[_Column]:
    """Where the paper's running text stands, the fullest column first."""
    characters: Counter[int] = Counter()
    for stack in stacks:
        characters[round(stack.x0 / 8)] += sum(len(line.text) for line in stack.lines)
    columns = []
    for start, _ in (each for each in characters.most_common() if each[1] > 0.08 * characters.total()):
        alike = [stack for stack in stacks if round(stack.x0 / 8) == start for _ in stack.lines]
        columns.append(_Column(median(each.x0 for each in alike), median(each.x1 for each in alike)))
    return [each for each in columns if each.width > 0.4 * columns[0].width]


def _in_margins(page: list[Line], wide: list[_Stack], columns: list[_Column], is_first: bool) -> list[Line]:
    """The runs left or right of all running text, and level with some. A table may reach into the margin."""
    spans: list[_Stack | _Column] = [*wide, *columns]
    left, right = min(each.x0 for each in spans), max(each.x1 for each in spans)
    outside = [line for line in page if line.x1 < left - 2 or line.x0 > right + 2]
    if len(outside) > 3:  # A page of references may have two columns where the others have one.
        texts = [each for each in _stacks(outside) if each.width > 0.6 * (right - left)]
        outside = [] if texts else outside
    return [
        line for line in outside if (is_first and wide) or any(each.is_level_with(line, 60) for each in wide)
    ]


def _side_bar(page: list[Line], stack: _Stack, columns: list[_Column]) -> list[Line]:
    """The narrow strip of dates, keywords or authors beside a paragraph that is not in the paper's columns."""
    top, bottom = stack.lines[0].y - 40, stack.lines[-1].y + 3.5 * stack.lines[0].size  # From its heading on.
    level = [line for line in page if top < line.y < bottom]
    left = [line for line in level if line.x1 < stack.x0 - 4]
    right = [line for line in level if line.x0 > stack.x1 + 4]
    found = []
    for strip, is_column in (
        (left, any(column.x1 < stack.x0 for column in columns)),
        (right, any(column.x0 > stack.x1 for column in columns)),
    ):
        if not strip or is_column or any(CAPTION.match(line.text) for line in strip):
            continue
        if any(_is_one_line(line, other) for line in strip for other in stack.lines):
            continue
        x0, x1 = min(line.x0 for line in strip), max(line.x1 for line in strip)
        reach = max(stack.x0 - x0, x1 - stack.x1)
        if reach > _MIN_SIDE_BAR_POINTS and x1 - x0 < _MIN_WIDTH_SHARE * stack.width:
            found += _with_lines_below(page, strip, x0 - 3, stack.x0 if strip is left else 1e9)
    return [line for line in found if line.size < _MIN_TITLE_SIZE]


def _is_one_line(run: Line, other: Line) -> bool:
    """Whether two runs are parted only by the wide space of a justified line."""
    return (
        abs(run.draw_order - other.draw_order) == 1
        and abs(run.y - other.y) < 0.5
        and _look(run) == _look(other)
    )


def _with_lines_below(page: list[Line], strip: list[Line], x0: float, x1: float) -> list[Line]:
    """A strip, with as much of it as goes on under the paragraph that it is beside."""
    strip = sorted(strip, key=lambda line: line.y)
    for line in sorted(page, key=lambda line: line.y):
        last = strip[-1]
        if line.follows(last, 2 * last.size) and line.has_size(last.size) and x0 < line.x0 < line.x1 < x1:
            strip.append(line)
    return strip


def _boxes(page: list[Line], stacks: list[_Stack], columns: list[_Column]) -> list[Line]:
    """The runs of boxes that the running text flows round, within a column or between two."""
    looks = Counter(_look(line) for stack in stacks for line in stack.lines)
    if not looks:
        return []
    [(body, _)] = looks.most_common(1)
    text = [line for line in page if _look(line) == body]
    others = [
        line for line in page if _look(line) != body and line.text.count(" ") > 1 and not line.math_chars
    ]
    usual = [each for each in columns if abs(each.width - columns[0].width) < 0.15 * each.width]
    found: list[Line] = []
    for box in _groups(others):
        x0, x1 = min(line.x0 for line in box) - 3, max(line.x1 for line in box) + 3
        is_column = any(abs(each.x0 - x0) < 20 and abs(each.x1 - x1) < 0.2 * each.width for each in columns)
        if len(box) < 3 or is_column or sum(line.text[0].islower() for line in box) < 0.3 * len(box):
            continue
        entered = [each for each in usual if min(each.x1, x1) - max(each.x0, x0) > 20]
        level = [line for line in text if box[0].y - 30 < line.y < box[-1].y + 20]
        beside = [
            (line, column)
            for column in entered
            for line in level
            if column.x0 - 3 < line.x0 < column.x1
            and (x0 - 60 < line.x1 < x0 + 3 or x1 - 3 < line.x0 < x1 + 20)
        ]
        inside = [
            line
            for line in page
            if box[0].y - 30 < line.y < box[-1].y + 20 and x0 < line.x0 < line.x1 < x1 and _look(line) != body
        ]
        is_flanked = sum(box[0].y - 5 < line.y < box[-1].y + 5 for line, _ in beside) > 0.5 * len(box)
        if is_flanked and not any(CAPTION.match(line.text) for line in inside):
            _widen(beside, x0, level)
            found += inside
    return found


def _widen(beside: list[tuple[Line, _Column]], box_x0: float, text: list[Line]) -> None:
    """Give the lines that a box shortens their column's width back, so that they start and end no paragraph."""
    for line, column in beside:
        row = [run for run in text if abs(run.y - line.y) < 2 and column.x0 - 3 < run.x0 < column.x1]
        if line.x0 < box_x0 and all(run.x0 <= line.x0 for run in row):
            line.x1 = column.x1
        elif line.x0 > box_x0 and all(run.x0 >= line.x0 for run in row):
            line.x0 = column.x0


def _look(line: Line) -> tuple[str, int]:
    return line.font, round(line.size)


def _belongs_to_text(line: Line, page: list[Line]) -> bool:
    """Whether it is a heading, or the number of a heading or an entry, that hangs in the margin."""
    name = split_number(line.text)[1]
    if INTRODUCTION.fullmatch(name) or REFERENCES.match(name):
        return True
    return bool(_HANGING_LABEL.fullmatch(line.text)) and any(
        abs(other.y - line.y) < 2 and other.x0 > line.x1 and other.size < 1.2 * line.size for other in page
    )
