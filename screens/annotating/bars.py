"""The lines above and below the panes: progress, and the question with its options."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from textual.message import Message

from sciread.records.labels import ABSTENTIONS, FIRST_ROUND, TIE
from sciread.records.protocol import NONE_OF_THESE, Question
from sciread.records.units import UnitKind
from sciread.screens.annotating.answer_keys import (
    Choice,
    answer_text,
    is_answered_by_typing,
    option_keys,
    question_name,
    reason_texts,
)
from sciread.screens.annotating.marking import WordSelection
from sciread.screens.widgets.buttons import clipped, hint_buttons, spaced, width_of
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Button, Piece, TextBlock, TextRun, WrappedText
from sciread.text.display import one_line
from sciread.text.wrapping import clip, wrap
from sciread.workflows.annotating.claim_reading import REFERENCE_PROMPT
from sciread.workflows.annotating.session import Session

_MIN_COLUMN_WIDTH = 12
_MAX_COLUMN_WIDTH = 44
_MAX_NUMBERS_SHOWN = 21
_MOVES = hint_buttons("k", "Back", "button"), hint_buttons("j", "Next", "button")
_TEXT_CHANGED = (
    "The text that you judged had just been corrected or removed. Your answer is kept in the study, but counts "
    "only if that text comes back. Press g to go on with the texts as they are now."
)


class Room(NamedTuple):
    """The most columns and lines that a question may take, and whether the window is tall."""

    width: int
    height: int
    is_ample: bool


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

    def show_if(self, is_wanted: bool) -> None:
        if self.display != is_wanted:  # Setting it lays the screen out again.
            self.display = is_wanted

    def set(self, blocks: Sequence[TextBlock], min_height: int = 1, max_height: int = 12) -> None:
        """Show some blocks, in a bar from `min_height` to `max_height` lines tall."""
        self.show(blocks, top=False)
        height = min(max(len(self.lines), min_height), max_height)
        if self.styles.height is None or self.styles.height.value != height:
            self.styles.height = height


def left_right_line(left: Sequence[Piece], right: Sequence[Piece], width: int) -> TextBlock:
    """One line with `right` at its right edge. The end of `left` gives way."""
    kept = clipped(left, width - width_of(right) - 1)
    return TextBlock.of(*kept, (" " * max(width - width_of(right) - width_of(kept), 1), "plain"), *right)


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
        f"round {session.round.number}" * (session.round.number > FIRST_ROUND),
        "blind" if session.viewer.blind else "",
    ]
    names = [one_line(session.study.name, 28), *filter(None, names)]
    left = [("sciread · ", "key")] if width >= 100 else []
    return left_right_line([*left, (" · ".join(names), "plain")], right, width)


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under 1 min"
    return f"about {seconds / 60:.0f} min" if seconds < 90 * 60 else f"about {seconds / 3600:,.1f} h"


def question_lines(session: Session, room: Room, guest: bool) -> list[TextBlock]:
    """The question at the cursor above its options, or what to do if there is none."""
    question, place, width = session.question_as_put, session.place, room.width
    if question is None or place is None:
        return _lines_without_question(session, guest)
    if question.unit.is_numbered:
        where = (
            f"{question.unit} {place.unit.number} of {len(session.view.output.claims) if session.view else 0}"
        )
    elif place.unit.other and len(session.places) == 1:
        where = ""
    else:
        rubric = session.places if place.unit.other else session.rubric_places
        where = f"{one_line(question_name(question.name), 28)}, {rubric.index(place) + 1} of {len(rubric)}"
    label = session.label(place)
    value = label.value if label else None
    prompt: list[TextRun] = [(one_line(question.prompt), "heading")]
    if question.prompt == REFERENCE_PROMPT:
        prompt.append((" A reference: it counts apart from support.", "muted"))
    if question.optional:
        prompt.append((" (optional)", "muted"))
    if label and label.is_unasked:
        prompt.append((" The texts are the same, so they tie unasked.", "muted"))
    if value and (value in ABSTENTIONS or is_answered_by_typing(question) or not question.offers(value)):
        prompt += [("  ", "plain"), (answer_text(question, value), "chosen")]
    if label and not question.unit.is_numbered:
        remarks = [*reason_texts(label, 30), *([f"✎ {one_line(label.note, 60)}"] if label.note else [])]
        prompt += [(f"  {remark}", "muted") for remark in remarks]
    moves = spaced([[(where, "muted")], *_MOVES], " ")
    if width_of(prompt) + width_of(moves) < width:
        head = [left_right_line(prompt, moves, width)]
    else:
        head = [left_right_line([], moves, width), TextBlock.of(*prompt)]
    return [*head, *option_lines(question, value, room)]


def _lines_without_question(session: Session, guest: bool) -> list[TextBlock]:
    progress, back = session.worklist.work_progress, hint_buttons("k", "Back", "button")
    if session.is_interrupted:
        return [TextBlock(_TEXT_CHANGED, "fair"), TextBlock.of(*hint_buttons("g", "Go on", "button"))]
    if progress.done < progress.total:
        buttons = spaced([back, hint_buttons("n", "Next output", "button")])
        return [
            TextBlock("Nothing to answer here. Press n for the next output.", "muted"),
            TextBlock.of(*buttons),
        ]
    if session.saver.waiting:
        state = "Do not leave yet: the last answers are not saved."
    elif guest:
        state = "Every answer is saved, and you can close this page."
    else:
        state = "Every answer is saved." + " Quit, and send this file back." * session.is_pack
    row = [back]
    if not guest:
        row.append(hint_buttons("q", "Quit", "button"))
    if contact := session.protocol.contact:
        row.append([(f"Contact: {one_line(contact)}", "muted")])
    return [
        TextBlock.of(("✓ All done. Thank you! ", "good"), (state, "plain")),
        TextBlock.of(*spaced(row)),
    ]


def marking_lines(
    selection: WordSelection, kind_keys: Mapping[str, str], width: int, height: int
) -> list[TextBlock]:
    """The claim's clauses to choose from, above the kinds of error. They share lines where `height` is too low."""
    clauses = selection.clauses
    across = -(-len(clauses) // max(height - 2, 1)) or 1
    room = width // across - 4
    buttons = [
        hint_buttons(key, clip(one_line(text), room), "chosen" if selection.is_exactly(span) else "button")
        for key, (text, span) in clauses.items()
    ]
    kinds = (
        hint_buttons(key, one_line(kind, 24).replace(" ", "\xa0"), "button")
        for key, kind in kind_keys.items()
    )
    return [
        TextBlock("Choose the faulty words, then what kind of error they are.", "heading"),
        *(TextBlock.of(*spaced(buttons[at : at + across])) for at in range(0, len(buttons), across)),
        TextBlock.of(*spaced(kinds, "   ")),
    ]


def option_lines(question: Question, value: str | None, room: Room) -> list[TextBlock]:
    """The keys and options. The support question's anchors show only where the room is ample."""
    keys, chosen, lines = option_keys(question), question.chosen(value), []
    if question.text:
        written = (
            [(f"  {answer_text(question, value)}", "plain")] if value and value not in ABSTENTIONS else []
        )
        return [TextBlock.of(*hint_buttons("Enter", "Change" if written else "Write", "button"), *written)]
    if question.multiple:
        is_none = not chosen and value is not None and value not in ABSTENTIONS
        done = hint_buttons("Enter", "Done" if chosen else NONE_OF_THESE, "chosen" if is_none else "button")
        lines, room = (
            [TextBlock.of(*done, ("   Choose all that apply.", "muted"))],
            room._replace(height=room.height - 1),
        )
    elif is_answered_by_typing(question) and all(key == option for key, option in keys.items()):
        first, last = question.options[0], question.options[-1]
        lines = [
            TextBlock.of(Button(f"Type a number from {first} to {last}, then Enter.", "muted", Choice("")))
        ]
        if len(keys) > _MAX_NUMBERS_SHOWN and not question.anchors:
            return lines
    options = []
    for key, option in keys.items():
        anchor = (
            one_line(question.anchors.get(option, "")) if room.is_ample or not question.is_support else ""
        )
        name = "" if key == option else one_line(option)
        if question.multiple:
            name = ("[x]\xa0" if option in chosen else "[\xa0]\xa0") + name
        elif question.unit is UnitKind.PAIR and option != TIE:
            name = f"Text\xa0{option}"
        options.append(_ShownOption(key, name, anchor, option in chosen))
    return [*_laid_out(tuple(options), room), *lines]


@lru_cache(32)
def _laid_out(options: tuple[_ShownOption, ...], room: Room) -> list[TextBlock]:
    """In columns if no word would be broken, else a line each, else run together: the first that shows them all."""
    layouts = []
    if any(option.anchor for option in options):
        width = min(room.width // len(options), _MAX_COLUMN_WIDTH)
        words = (word for option in options for word in f"{option.name} {option.anchor}".split())
        if width >= max(_MIN_COLUMN_WIDTH, max(map(cell_len, words)) + len("10 ")):
            blank: list[Piece] = [(" " * width, "plain")]
            rows = zip_longest(*(_column(option, width) for option in options), fillvalue=blank)
            layouts.append([TextBlock.of(*chain.from_iterable(row)) for row in rows])
        layouts += [[_run_together([option]) for option in options], [_run_together(options)]]
    fitting = (each for each in layouts if len(WrappedText(each, room.width).lines) <= room.height - 2)
    return next(fitting, None) or [_run_together([option._replace(anchor="") for option in options])]


def _run_together(options: Sequence[_ShownOption]) -> TextBlock:
    buttons = (
        [
            Button(
                f"{key}\xa0" if name else f"\xa0{key}\xa0",
                "chosen" if chosen else "key" if name else "button",
                Choice(key),
            ),
            Button(name, "chosen" if chosen else "button", Choice(key)),
            Button(f" {anchor}" if anchor else "", "muted", Choice(key)),
        ]
        for key, name, anchor, chosen in options
    )
    return TextBlock.of(*spaced(buttons, "   "))


def _column(option: _ShownOption, width: int) -> list[list[Piece]]:
    """The lines of one option's column, each padded to `width`. All but the gap after it can be clicked."""
    key, name, anchor, chosen = option
    key_tone, text_tone = ("chosen", "chosen") if chosen else ("key", "button")
    indent = len(key) + 1
    gap = 2 if width > 24 else 1
    paragraphs = [(name, text_tone), (anchor, "muted")] if name else [(anchor or " ", text_tone)]
    lines: list[list[Piece]] = []
    for text, tone in paragraphs:
        for start, end in wrap(text, width - indent - gap) if text else ():
            lead = (" " * indent, "plain") if lines else (key + " ", key_tone)
            padded = set_cell_size(text[start:end], width - indent - gap)
            lines.append(
                [Button(*lead, Choice(key)), Button(padded, tone, Choice(key)), (" " * gap, "plain")]
            )
    return lines
