"""The lines above and below the panes: progress, the question with its keys, and hints."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from textual.message import Message

from sciread.records.protocol import Question
from sciread.screens.annotating.answer_keys import answer_text, is_answered_by_typing, option_keys
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import TextBlock, TextRun
from sciread.text.display import one_line
from sciread.text.wrapping import clip, wrap
from sciread.workflows.annotating.claim_reading import REFERENCE_PROMPT
from sciread.workflows.annotating.session import Session

_MIN_COLUMN_WIDTH = 12
_MAX_COLUMN_WIDTH = 44
_TEXT_CHANGED = (
    "The text that you judged had just been corrected or removed. Your answer is kept in the study, but counts "
    "only if that text comes back. Press g to go on with the texts as they are now."
)


class _ShownOption(NamedTuple):
    key: str
    name: str
    """Empty where the key says it all."""
    anchor: str
    chosen: bool


class Bar(DocumentView):
    """Text without a frame, as tall as it needs to be."""

    class Resized(Message):
        """The bar's size has changed, so lines that were cut to the old width need setting again."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="bar")

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def set(self, blocks: Sequence[TextBlock], min_height: int = 1, max_height: int = 12) -> None:
        """Show some blocks, in a bar from `min_height` to `max_height` lines tall."""
        self.show(blocks, top=False)
        height = min(max(len(self.lines), min_height), max_height)
        if self.styles.height is None or self.styles.height.value != height:
            self.styles.height = height


def _width(runs: Sequence[TextRun]) -> int:
    return sum(cell_len(text) for text, _ in runs)


def left_right_line(left: Sequence[TextRun], right: Sequence[TextRun], width: int) -> TextBlock:
    """One line with `right` at its right edge. The end of `left` gives way."""
    room, kept = width - _width(right) - 1, []
    for text, tone in left:
        if room > 0:
            kept.append((clip(text, room), tone))
            room -= cell_len(kept[-1][0])
    return TextBlock.of(*kept, (" " * (room + 1), "plain"), *right)


def hint_line(pairs: Sequence[tuple[str, str]], width: int) -> TextBlock:
    """One line with as many keys and their meanings as fit, from the first on. The last one always shows."""
    return _hint_line(tuple(pairs), width)


@lru_cache(16)
def _hint_line(pairs: tuple[tuple[str, str], ...], width: int) -> TextBlock:
    entries = [[(key, "key"), (f" {text}  ", "muted")] for key, text in pairs]
    while len(entries) > 1 and sum(map(_width, entries)) > width + 2:  # The last two spaces are dropped.
        del entries[-2]
    *runs, (last_text, last_tone) = chain.from_iterable(entries)
    return TextBlock.of(*runs, (last_text.rstrip(), last_tone))


def raw_sign(raw: bool) -> list[TextRun]:
    """What a top line says while texts are shown as they are stored."""
    return [(" raw text (R) ", "hit"), ("  ", "plain")] if raw else []


def top_line(session: Session, width: int, raw: bool) -> TextBlock:
    """The line that names the study, queue and annotator, and shows the progress."""
    progress = session.worklist.work_progress
    bar_width = 24 if width >= 120 else 10
    filled = bar_width * progress.done // max(progress.total, 1)
    right: list[TextRun] = [
        *raw_sign(raw),
        (f"{session.index + 1:,} of {progress.total:,} ", "heading"),
        ("━" * filled, "accent"),
        ("─" * (bar_width - filled), "muted"),
        (f" {progress.done:,} done", "muted"),
    ]
    if progress.done < progress.total and (seconds := progress.seconds_left) is not None:
        right.append((f", {_duration(seconds)} left", "muted"))
    names = [
        session.queue or "",
        one_line(session.viewer.annotator, 24),
        "blind" if session.viewer.blind else "",
    ]
    names = [one_line(session.study.name, 28), *filter(None, names)]
    left = [("sciread · ", "key")] if width >= 100 else []
    return left_right_line([*left, (" · ".join(names), "plain")], right, width)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under 1 min"
    return f"about {seconds / 60:.0f} min" if seconds < 90 * 60 else f"about {seconds / 3600:,.1f} h"


def question_lines(session: Session, width: int, roomy: bool) -> list[TextBlock]:
    """The question at the cursor above its options, or what to do if there is none."""
    question, place = session.question_as_put, session.place
    if question is None or place is None:
        progress = session.worklist.work_progress
        if session.is_interrupted:
            return [TextBlock(_TEXT_CHANGED, "fair")]
        if progress.done < progress.total:
            return [TextBlock("Nothing to answer here. Press n for the next output.", "muted")]
        return [
            TextBlock.of(
                ("✓ All done. ", "good"), ("Press k to look back over your answers, or q to quit.", "plain")
            )
        ]
    if question.unit.is_numbered:
        where = f"claim {place.unit.claim} of {len(session.item.output.claims) if session.item else 0}"
    else:
        rubric = session.rubric_places
        where = f"{one_line(question.name.replace('_', ' '), 28)}, {rubric.index(place) + 1} of {len(rubric)}"
    label = session.label(place)
    value = label.value if label else None
    prompt: list[TextRun] = [(one_line(question.prompt), "heading")]
    if question.prompt == REFERENCE_PROMPT:
        prompt.append((" A reference: it counts apart from support.", "muted"))
    if question.optional:
        prompt.append((" (optional)", "muted"))
    if value and (value not in question.options or is_answered_by_typing(question)):
        prompt += [("  ", "plain"), (answer_text(value), "chosen")]
    if label and label.note and not question.unit.is_numbered:
        prompt.append((f"  ✎ {one_line(label.note, 60)}", "muted"))
    fits = _width(prompt) + len(where) < width
    head = left_right_line(prompt, [(where, "muted")], width) if fits else TextBlock.of(*prompt)
    return [head, *option_lines(question, value, width, roomy)]


def option_lines(question: Question, value: str | None, width: int, roomy: bool) -> list[TextBlock]:
    """The keys and options: in columns with their anchors where those fit, else run together.

    The support question's anchors show only on a `roomy` screen.
    """
    keys = option_keys(question)
    if (
        is_answered_by_typing(question)
        and all(key == option for key, option in keys.items())
        and not question.anchors
    ):
        first, last = question.options[0], question.options[-1]
        return [TextBlock(f"Type a number from {first} to {last}, then Enter.", "muted")]
    options = []
    for key, option in keys.items():
        anchor = one_line(question.anchors.get(option, "")) if roomy or not question.is_support else ""
        name = "" if key == option else one_line(option)
        options.append(_ShownOption(key, name, anchor, option == value))
    return _laid_out(tuple(options), width)


@lru_cache(32)
def _laid_out(options: tuple[_ShownOption, ...], width: int) -> list[TextBlock]:
    column_width = min(width // len(options), _MAX_COLUMN_WIDTH)
    if column_width < _MIN_COLUMN_WIDTH or not any(option.anchor for option in options):
        return [_run_together(options)]
    columns = [_column(option, column_width) for option in options]
    blank = [(" " * column_width, "plain")]
    return [TextBlock.of(*chain.from_iterable(row)) for row in zip_longest(*columns, fillvalue=blank)]


def _run_together(options: Sequence[_ShownOption]) -> TextBlock:
    runs: list[TextRun] = []
    for key, name, anchor, chosen in options:
        runs += [
            (key, "chosen" if chosen else "key"),
            (f"\xa0{name}" if name else "", "chosen" if chosen else "plain"),
            (f" {anchor}" if anchor else "", "muted"),
            ("   ", "plain"),
        ]
    return TextBlock.of(*runs[:-1])


def _column(option: _ShownOption, width: int) -> list[list[TextRun]]:
    """The lines of one option's column, each padded to `width`."""
    key, name, anchor, chosen = option
    key_tone, text_tone = ("chosen", "chosen") if chosen else ("key", "plain")
    indent = len(key) + 1
    gap = 2 if width > 16 else 1
    paragraphs = [(name, text_tone), (anchor, "muted")] if name else [(anchor, text_tone)]
    lines: list[list[TextRun]] = []
    for text, tone in paragraphs:
        if not text:
            continue
        for start, end in wrap(text, width - indent - gap):
            lead = (" " * indent, "plain") if lines else (key + " ", key_tone)
            line = [lead, (text[start:end], tone)]
            lines.append([*line, (" " * (width - _width(line)), "plain")])
    return lines or [[(key, key_tone), (" " * (width - len(key)), "plain")]]
