"""The lines above and below the panes: progress, the question with its keys, and hints."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from textual.message import Message

from sciread.records.protocol import Question
from sciread.screens.annotating.answer_keys import is_typed, option_keys, words_for
from sciread.screens.widgets.document import DocumentView, Run, TextBlock
from sciread.text.display import one_line
from sciread.text.wrapping import clip, wrap
from sciread.workflows.annotating.session import Session

_NARROWEST_COLUMN = 12


class Bar(DocumentView):
    """Text without a frame, as tall as it needs to be."""

    class Resized(Message):
        """Lines that were cut to the old width need setting again."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="bar")

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def set(self, blocks: Sequence[TextBlock], least: int = 1, most: int = 12) -> None:
        self.show(blocks, top=False)
        height = min(max(len(self.lines), least), most)
        if self.styles.height is None or self.styles.height.value != height:
            self.styles.height = height


def _width(runs: Sequence[Run]) -> int:
    return sum(cell_len(text) for text, _ in runs)


def spread(left: Sequence[Run], right: Sequence[Run], width: int) -> TextBlock:
    """One line with `right` at its right edge. The end of `left` gives way."""
    room, kept = width - _width(right) - 1, []
    for text, tone in left:
        if room > 0:
            kept.append((clip(text, room), tone))
            room -= cell_len(kept[-1][0])
    return TextBlock.of(*kept, (" " * (room + 1), "plain"), *right)


def hints(pairs: Sequence[tuple[str, str]], width: int) -> TextBlock:
    """As many keys as fit, from the first on. The last one always shows."""
    runs = [[(key, "key"), (f" {text}  ", "muted")] for key, text in pairs]
    while len(runs) > 1 and sum(map(_width, runs)) > width + 2:
        del runs[-2]
    flat = [run for pair in runs for run in pair]
    return TextBlock.of(*flat[:-1], (flat[-1][0].rstrip(), "muted"))


def top_line(session: Session, width: int) -> TextBlock:
    standing = session.worklist.standing
    length = 24 if width >= 120 else 10
    filled = length * standing.done // max(standing.total, 1)
    right: list[Run] = [
        (f"{session.index + 1:,} of {standing.total:,} ", "heading"),
        ("━" * filled, "accent"),
        ("─" * (length - filled), "muted"),
        (f" {standing.done:,} done", "muted"),
    ]
    if standing.done < standing.total and (seconds := standing.seconds_left) is not None:
        right.append((f", {_duration(seconds)} left", "muted"))
    names = [session.queue or "", one_line(session.view.annotator, 24), "blind" if session.view.blind else ""]
    names = [one_line(session.study.name, 28), *filter(None, names)]
    left = [("sciread · ", "key")] if width >= 100 else []
    return spread([*left, (" · ".join(names), "plain")], right, width)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under 1 min"
    return f"about {seconds / 60:.0f} min" if seconds < 90 * 60 else f"about {seconds / 3600:,.1f} h"


def question_lines(session: Session, width: int, roomy: bool) -> list[TextBlock]:
    question, place = session.question, session.place
    if question is None or place is None:
        standing = session.worklist.standing
        if standing.done < standing.total:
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
    prompt: list[Run] = [(one_line(question.prompt), "heading")]
    if question.optional:
        prompt.append((" (optional)", "muted"))
    if value and (value not in question.options or is_typed(question)):
        prompt += [("  ", "plain"), (words_for(value), "chosen")]
    if label and label.note and not question.unit.is_numbered:
        prompt.append((f"  ✎ {one_line(label.note, 60)}", "muted"))
    fits = _width(prompt) + len(where) < width
    head = spread(prompt, [(where, "muted")], width) if fits else TextBlock.of(*prompt)
    return [head, *option_lines(question, value, width, roomy)]


def option_lines(question: Question, value: str | None, width: int, roomy: bool) -> list[TextBlock]:
    """The keys and options: in columns with their anchors where those fit, else run together."""
    keys = option_keys(question)
    if is_typed(question) and all(key == option for key, option in keys.items()) and not question.anchors:
        return [
            TextBlock(
                f"Type a number from {question.options[0]} to {question.options[-1]}, then Enter.", "muted"
            )
        ]
    cells = []
    for key, option in keys.items():
        anchor = one_line(question.anchors.get(option, "")) if roomy or not question.is_support else ""
        name = "" if key == option else one_line(option)
        cells.append((key, name, anchor, option == value))
    column = min(width // len(cells), 44)
    if column < _NARROWEST_COLUMN or not any(anchor for _, _, anchor, _ in cells):
        runs: list[Run] = []
        for key, name, anchor, chosen in cells:
            runs += [
                (key, "chosen" if chosen else "key"),
                (f"\xa0{name}" if name else "", "chosen" if chosen else "plain"),
            ]
            runs += [(f" {anchor}" if anchor else "", "muted"), ("   ", "plain")]
        return [TextBlock.of(*runs[:-1])]
    columns = [_column(*cell, column) for cell in cells]
    blank = [(" " * column, "plain")]
    return [
        TextBlock.of(*(run for cell in row for run in cell)) for row in zip_longest(*columns, fillvalue=blank)
    ]


def _column(key: str, name: str, anchor: str, chosen: bool, width: int) -> list[list[Run]]:
    indent = len(key) + 1
    texts = [(name, "plain"), (anchor, "muted")] if name else [(anchor, "plain")]
    lines: list[list[Run]] = []
    for text, tone in texts:
        for start, end in wrap(text, width - indent - (2 if width > 16 else 1)) if text else ():
            picked = chosen and tone == "plain"
            lead = (" " * indent, "plain") if lines else (key + " ", "chosen" if chosen else "key")
            line = [lead, (text[start:end], "chosen" if picked else tone)]
            lines.append([*line, (" " * (width - _width(line)), "plain")])
    return lines or [[(key, "chosen" if chosen else "key"), (" " * (width - len(key)), "plain")]]
