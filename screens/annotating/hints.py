"""The two rows of hints at the foot of the annotation screen. Each hint is a button."""

from sciread.records.labels import Label
from sciread.records.protocol import Support
from sciread.records.units import Place
from sciread.screens.annotating.answer_keys import answer_sign, answer_text, question_name
from sciread.screens.widgets.buttons import Hint, fitting_hints, hint_buttons, spaced, width_of
from sciread.screens.widgets.text_block import Piece
from sciread.text.display import one_line
from sciread.workflows.annotating.session import Session

MARKING_HINTS = (
    ("← →", "Word"),
    ("Space", "Stretch"),
    ("d", "Remove marks"),
    ("Esc", "Cancel"),
)
_READING_HINTS = (
    ("/", "Search"), ("o", "Outputs"), ("e", "Evidence"), ("Tab", "Source"), ("Space", "Scroll"), ("i", "Details"),
)  # fmt: skip
_PAIR_HINTS = (("Tab", "Source"), ("Space", "Scroll"), ("/", "Search"), ("o", "Pairs"))
_PLACE_OF_MARKUP_HINTS = 3
_MIN_WIDTH_FOR_ALL = 88
_MIN_WIDTH_FOR_ONE_ROW = 146
"""From this width, what can be done with the last answer stands in the upper row."""


def place_name(place: Place) -> str:
    """How a place is named in a prompt: "claim 3", or its question."""
    if place.unit.number:
        return f"{place.unit.kind} {place.unit.number}"
    if place.unit.other:
        return "the pair"
    return one_line(question_name(place.question), 28)


def may_be_true_in_paper(session: Session, question: str, value: str | None) -> bool:
    """Whether an answer leaves room for "true in the paper, but not in the input"."""
    asked, item = session.protocol.question(question), session.item
    if not (asked and asked.is_support and item) or item.has_full_source:
        return False
    return asked.meaning(value) is not Support.SUPPORTED


def hint_rows(
    session: Session, width: int, markup: tuple[Hint, ...], leaving: tuple[Hint, ...]
) -> tuple[list[Piece], list[Piece]]:
    """What can be done at the cursor; then with the last answer, and to read. Help is always there."""
    upper = spaced(hint_buttons(*hint) for hint in _hints_at_cursor(session))
    last = _last_answer_hints(session, has_room=width >= _MIN_WIDTH_FOR_ALL)
    if width >= _MIN_WIDTH_FOR_ONE_ROW and (gap := width - width_of(upper) - width_of(last)) > 2:
        upper, last = [*upper, (" " * gap, "plain"), *last], []
    elif last:
        last = [*last, (" │ ", "frame")]
    reading = _PAIR_HINTS if session.visit.other else _READING_HINTS
    first, rest = reading[:_PLACE_OF_MARKUP_HINTS], reading[_PLACE_OF_MARKUP_HINTS:]
    hints = (*first, *markup, *rest, *leaving, ("?", "Help"))
    room = width - width_of(last)
    return upper, [
        *last,
        *fitting_hints(hints, room if room >= len("? Help") else width),
    ]  # Else the row wraps.


def about_comment(session: Session) -> list[Piece]:
    """What an open comment is about, and the way to the last answer, for which it may be meant."""
    if session.place is None or session.question is None:
        return []
    value = session.value(session.place)
    name = place_name(session.place)
    about = f"About {name}, " + (
        f"answered {one_line(answer_text(session.question, value), 20)}." if value else "not yet answered."
    )
    last = session.last_answer
    earlier = last and ("the last answer" if place_name(last.place) == name else place_name(last.place))
    instead = [hint_buttons("↑", f"About {earlier} instead", "button")] if earlier else []
    return spaced([[(about, "muted" if value or not last else "fair")], *instead])


def _hints_at_cursor(session: Session) -> tuple[Hint, ...]:
    place = session.place
    if place is None:
        return ()
    hints: tuple[Hint, ...] = (("x", "Can't tell"), ("-", "Nothing to check"), ("c", "Comment"))
    if place.unit.other or place.unit.point:
        return (*hints, ("y", "Cite")) if place.unit.point else hints
    hints += (("m", "Mark"), ("y", "Cite"))
    is_offered = may_be_true_in_paper(session, place.question, session.value(place))
    return (*hints, ("a", "True in paper")) if is_offered else hints


def _last_answer_hints(session: Session, has_room: bool) -> list[Piece]:
    label = session.last_answer
    if label is None:
        return hint_buttons("z", "Undo")
    hints = [("z", "Undo"), (";", "Comment")]
    support = session.protocol.support
    if support and support.name == label.question:
        is_fault = support.is_fault(label.value)
        is_offered = is_fault and may_be_true_in_paper(session, label.question, label.value)
        hints += [("M", "Mark")] * is_fault + [("Y", "Cite")] * (has_room or not is_offered)
        hints += [("A", "True in paper")] * is_offered
    return spaced([_last_answer_name(session, label), *(hint_buttons(*hint) for hint in hints)])


def _last_answer_name(session: Session, label: Label) -> list[Piece]:
    question = session.protocol.question(label.question)
    assert question is not None and label.value is not None
    name = "Last:" if label.other else one_line(place_name(label.place), 14)
    name = f"#{label.unit.number}" if label.unit.number else name
    tone = answer_sign(question, label.value)[1]
    return [(f"{name} ", "plain"), (one_line(answer_text(question, label.value), 12), tone)]
