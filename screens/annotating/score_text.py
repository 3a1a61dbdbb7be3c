"""Scores, flags, the rubric and others' labels, as text for the panes beside the output."""

from collections.abc import Sequence
from typing import Literal

from rich.cells import cell_len

from sciread.records.flags import RISK_METRICS
from sciread.records.units import Place
from sciread.screens.annotating.answer_keys import tone_of, words_for
from sciread.screens.widgets.document import Run, TextBlock
from sciread.text.display import one_line
from sciread.text.wrapping import clip
from sciread.workflows.annotating.items import ShownScore
from sciread.workflows.annotating.session import Session

_LEVELS = "▁▂▃▄▅▆▇"  # No full block: a column of them would run together.


def figure(value: float | None) -> str:
    if value is None:
        return "n/a"
    if value == int(value) and not 0 <= value <= 1 and abs(value) < 1e6:
        return str(int(value))
    if value and not 0.001 <= abs(value) < 1e4:
        return f"{value:.2g}"
    return f"{value:.{3 if abs(value) <= 1 else 2 if abs(value) < 10 else 1}f}"


def _name(shown: ShownScore) -> str:
    return one_line(shown.measure.title or shown.measure.name) + (
        " ↓" if shown.measure.direction == "lower" else ""
    )


def _level(shown: ShownScore) -> Run:
    return (" " if shown.place is None else _LEVELS[round(shown.place * (len(_LEVELS) - 1))]), "accent"


def _part_read(shown: ShownScore) -> str:
    share = None if shown.measure.name in RISK_METRICS else shown.score.share_read
    return f"read {int(share * 100)}% of the text" if share is not None and share < 1 else ""


def _row(name: Run, value: Run, width: int, *tail: Run, key: object = None) -> TextBlock:
    text = clip(value[0], max(width // 2, 12))
    room = width - cell_len(text) - sum(cell_len(piece) for piece, _ in tail) - 1
    left = clip(name[0], room)
    return TextBlock.of((left + " " * (room - cell_len(left) + 1), name[1]), (text, value[1]), *tail, key=key)


def _short(note: str, width: int) -> str:
    return one_line(note, 3 * width)


def score_blocks(
    scores: Sequence[ShownScore], width: int, notes: Literal["none", "short", "whole"] = "short"
) -> list[TextBlock]:
    """A row a score, with its place in the study's range. Unless `whole`, those with no value share a line."""
    blocks = []
    unscored: dict[str, list[str]] = {}
    for shown in scores:
        score = shown.score
        if score.value is None and notes != "whole":
            unscored.setdefault(score.note, []).append(_name(shown))
            continue
        value = (figure(score.value), "heading")
        blocks.append(_row((_name(shown), "plain"), value, width, (" ", "plain"), _level(shown)))
        if partly := _part_read(shown):
            blocks.append(TextBlock(partly, "fair", indent=1))
        if score.note and notes != "none":
            blocks.append(
                TextBlock(score.note if notes == "whole" else _short(score.note, width), "muted", indent=1)
            )
        if notes == "whole" and score.signature:
            blocks.append(TextBlock(score.signature, "muted", indent=1))
    for reason, names in unscored.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        blocks.append(TextBlock(f"{names[0]}{others}: {_short(reason, width) or 'no value'}", "muted"))
    return blocks


def note_blocks(scores: Sequence[ShownScore], width: int) -> list[TextBlock]:
    """The notes alone, each under its score's name."""
    return [
        block
        for shown in scores
        if shown.score.value is not None and shown.score.note
        for block in (TextBlock(_name(shown)), TextBlock(_short(shown.score.note, width), "muted", indent=1))
    ]


def score_lines(scores: Sequence[ShownScore], width: int) -> list[list[Run]]:
    """The scores that have a value, run together for a narrow terminal. None is cut by a line's end."""
    lines: list[list[Run]] = [[]]
    for shown in scores:
        if shown.score.value is not None:
            value = figure(shown.score.value) + ("* " if _part_read(shown) else " ")
            runs = [(clip(_name(shown), 24) + " ", "muted"), (value, "plain"), _level(shown), ("  ", "plain")]
            if lines[-1] and sum(cell_len(text) for text, _ in (*lines[-1], *runs)) > width:
                lines.append([])
            lines[-1] += runs
    return lines


def flag_runs(session: Session) -> list[list[Run]]:
    """Why the claim at the cursor is flagged, or could not be checked."""
    flag = session.item.flags.get(session.claim) if session.item and session.claim else None
    if flag is None or not (flag.flagged or flag.risk is None):
        return []
    sign, tone = ("⚑", "fair") if flag.flagged else ("○", "muted")
    return [[(f"{sign} {one_line(reason.text)}", tone)] for reason in flag.reasons]


def others_runs(session: Session) -> list[list[Run]]:
    """Everyone's answer and comment at the cursor. Only a review loads them."""
    question, item = session.question, session.item
    if not (session.view.others and question and item):
        return []
    lines = []
    for label in sorted(item.labels, key=lambda label: (label.kind != "independent", label.annotator)):
        own = label.annotator == session.view.annotator and label.kind == session.stop.kind
        if label.place == session.place and not own and (label.value or label.note):
            kind = "" if label.kind == "independent" else f" ({label.kind})"
            value = label.value or "no answer"
            line = [
                (f"{one_line(label.annotator)}{kind}: ", "plain"),
                (words_for(value), tone_of(question, value)),
            ]
            line += [
                (f" [{mark.kind}: {one_line(item.output.text[mark.start : mark.end])}]", "muted")
                for mark in label.spans
            ]
            lines.append(line + ([(f" ✎ {one_line(label.note)}", "muted")] if label.note else []))
    return lines


def _rubric_answer(session: Session, place: Place) -> Run:
    """An answer shows only once it is on disk."""
    label = session.label(place)
    if label and not session.is_saved(label):
        return ("!", "bad") if session.saver.problem else ("…", "muted")
    return (f"{words_for(label.value)} ✓", "heading") if label and label.value else ("·", "muted")


def rubric_blocks(session: Session, width: int) -> list[TextBlock]:
    blocks = []
    for place in session.rubric_places:
        label, here = session.label(place), place == session.place
        name = ("▶ " if here else "  ") + one_line(place.question.replace("_", " "))
        name += " ✎" if label and label.note else ""
        blocks.append(
            _row((name, "key" if here else "plain"), _rubric_answer(session, place), width, key=place)
        )
    return blocks


def rubric_line(session: Session) -> str:
    """The rubric's answers alone, for a terminal with no room for its pane."""
    answers = [
        "▶" * (place == session.place) + _rubric_answer(session, place)[0].replace(" ✓", "✓")
        for place in session.rubric_places
    ]
    return "  ".join(["rubric", *answers]) if answers else ""
