"""Scores, flags, the rubric and others' labels, as text for the panes beside the output."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from rich.cells import cell_len

from sciread.records.flags import RISK_METRICS, Passage
from sciread.records.labels import Mark
from sciread.records.units import Place
from sciread.screens.annotating.answer_keys import (
    NO_ANSWER_SIGN,
    answer_text,
    answer_tone,
    question_name,
    reason_texts,
    unsaved_sign,
)
from sciread.screens.widgets.buttons import spaced, width_of
from sciread.screens.widgets.text_block import Button, Piece, TextBlock, TextRun
from sciread.text.display import one_line
from sciread.text.markup.parsing import parse_text
from sciread.text.wrapping import clip
from sciread.workflows.annotating.items import Item, ShownScore
from sciread.workflows.annotating.session import Session

_LEVEL_SIGNS = "▁▂▃▄▅▆▇"  # No full block: a column of them would run together.


def format_score(value: float | None) -> str:
    """A score's value in few characters."""
    if value is None:
        return "n/a"
    if value == int(value) and not 0 <= value <= 1 and abs(value) < 1e6:
        return str(int(value))
    if value and not 0.001 <= abs(value) < 1e4:
        return f"{value:.2g}"
    if abs(value) <= 1:
        return f"{value:.3f}"
    return f"{value:.2f}" if abs(value) < 10 else f"{value:.1f}"


def _name(shown: ShownScore) -> str:
    name = one_line(shown.measure.title or shown.measure.name)
    return f"{name} ↓" if shown.measure.direction == "lower" else name


def _level_sign(shown: ShownScore) -> TextRun:
    return (
        " " if shown.level is None else _LEVEL_SIGNS[round(shown.level * (len(_LEVEL_SIGNS) - 1))]
    ), "accent"


def _partly_read_note(shown: ShownScore) -> str:
    share = None if shown.measure.name in RISK_METRICS else shown.score.share_read
    return f"read {int(share * 100)}% of the text" if share is not None and share < 1 else ""


def _row(name: TextRun, value: TextRun, width: int, *tail: TextRun, key: object = None) -> TextBlock:
    """One line with a name at its left, and a value and `tail` at its right."""
    (name_text, name_tone), (value_text, value_tone) = name, value
    value_text = clip(value_text, max(width // 2, 12))
    room = width - cell_len(value_text) - sum(cell_len(text) for text, _ in tail) - 1
    name_text = clip(name_text, room)
    padding = " " * (room - cell_len(name_text) + 1)
    return TextBlock.of((name_text + padding, name_tone), (value_text, value_tone), *tail, key=key)


def _shortened(note: str, width: int) -> str:
    return one_line(note, 3 * width)


def score_blocks(
    scores: Sequence[ShownScore], width: int, notes: Literal["none", "short", "whole"] = "short"
) -> list[TextBlock]:
    """One row for each score, with its level in the study's range.

    Unless `notes` is "whole", scores that lack a value for the same reason share a line.
    """
    blocks = []
    unscored: dict[str, list[str]] = {}
    for shown in scores:
        score = shown.score
        if score.value is None and notes != "whole":
            unscored.setdefault(score.note, []).append(_name(shown))
            continue
        value = (format_score(score.value), "heading")
        blocks.append(_row((_name(shown), "plain"), value, width, (" ", "plain"), _level_sign(shown)))
        if partly := _partly_read_note(shown):
            blocks.append(TextBlock(partly, "fair", indent=1))
        if score.note and notes != "none":
            blocks.append(
                TextBlock(
                    score.note if notes == "whole" else _shortened(score.note, width), "muted", indent=1
                )
            )
        if notes == "whole" and score.signature:
            blocks.append(TextBlock(score.signature, "muted", indent=1))
    for reason, names in unscored.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        blocks.append(TextBlock(f"{names[0]}{others}: {_shortened(reason, width) or 'no value'}", "muted"))
    return blocks


def note_blocks(scores: Sequence[ShownScore], width: int) -> list[TextBlock]:
    """The notes alone, each under its score's name."""
    blocks = []
    for shown in scores:
        if shown.score.value is not None and shown.score.note:
            blocks.append(TextBlock(_name(shown)))
            blocks.append(TextBlock(_shortened(shown.score.note, width), "muted", indent=1))
    return blocks


def score_lines(scores: Sequence[ShownScore], width: int) -> list[list[TextRun]]:
    """The scores that have a value, run together for a narrow terminal. None is cut by a line's end."""
    lines: list[list[TextRun]] = [[]]
    for shown in scores:
        if shown.score.value is not None:
            value = format_score(shown.score.value) + ("* " if _partly_read_note(shown) else " ")
            runs = [
                (clip(_name(shown), 24) + " ", "muted"),
                (value, "plain"),
                _level_sign(shown),
                ("  ", "plain"),
            ]
            if lines[-1] and sum(cell_len(text) for text, _ in (*lines[-1], *runs)) > width:
                lines.append([])
            lines[-1] += runs
    return lines


def flag_lines(session: Session) -> list[list[TextRun]]:
    """Why the claim at the cursor is flagged, or could not be checked."""
    flag = session.item.flags.get(session.claim) if session.item and session.claim else None
    if flag is None or not (flag.flagged or flag.risk is None):
        return []
    sign, tone = ("⚑", "fair") if flag.flagged else ("○", "muted")
    return [[(f"{sign} {one_line(reason.text)}", tone)] for reason in flag.reasons]


def others_label_lines(session: Session, raw: bool) -> list[list[TextRun]]:
    """Everyone's answer and comment at the cursor. Only a review loads them."""
    question, item = session.question, session.item
    if not (session.viewer.sees_others and question and item):
        return []
    lines = []
    for label in sorted(item.labels, key=lambda label: (label.kind != "independent", label.annotator)):
        own = label.annotator == session.viewer.annotator and label.kind == session.visit.kind
        if label.place == session.place and not own and (label.value or any(label.remarks)):
            kind = "" if label.kind == "independent" else f" ({label.kind})"
            value = label.value or "no answer"
            line = [
                (f"{one_line(label.annotator)}{kind}: ", "plain"),
                (answer_text(question, value), answer_tone(question, value)),
            ]
            line += [
                (f" [{mark.kind}: {_marked_words(item.output.text, mark, raw)}]", "muted")
                for mark in label.spans
            ]
            if label.note:
                line.append((f" ✎ {one_line(label.note)}", "muted"))
            lines.append([*line, *((f" · {text}", "muted") for text in reason_texts(label, 200))])
    return lines


def cited_passages(session: Session) -> dict[Passage, str]:
    """What is cited at the cursor and still stands in the paper, with who cited it."""
    item = session.item
    names: dict[Passage, list[str]] = {}
    others = item.labels_of_others(session.viewer.annotator) if item and session.viewer.sees_others else []
    for label in filter(None, [session.label_here, *others]):
        for passage in label.evidence if label.place == session.place else ():
            if session.view and session.view.passage(*passage[:3]) == passage:
                is_own = label.annotator == session.viewer.annotator
                names.setdefault(passage, []).append("you" if is_own else one_line(label.annotator, 24))
    return {passage: ", ".join(who) for passage, who in names.items()}


def _marked_words(text: str, mark: Mark, raw: bool) -> str:
    return one_line(
        text[mark.start : mark.end] if raw else parse_text(text).render(mark.start, mark.end).text
    )


def _rubric_answer(session: Session, place: Place) -> TextRun:
    """A rubric question's answer, which shows only once it is on disk."""
    label = session.label(place)
    if label and not session.is_saved(label):
        return unsaved_sign(failing=bool(session.saver.problem))
    if label and label.value and (question := session.protocol.question(label.question)):
        return f"{one_line(answer_text(question, label.value), 60)} ✓", "heading"
    return NO_ANSWER_SIGN


def _rubric_name(session: Session, place: Place, cursor: str) -> TextRun:
    label, here = session.label(place), place == session.place
    name = question_name(place.question) + (" ✎" if label and label.note else "")
    return (f"{cursor} {name}", "key") if here else (f"  {name}", "plain")


def rubric_blocks(session: Session, width: int, cursor: str) -> list[TextBlock]:
    """One row for each question about the whole output, with its answer."""
    return [
        replace(
            _row(_rubric_name(session, place, cursor), _rubric_answer(session, place), width, key=place),
            buttons=[(0, width, place)],
        )
        for place in session.rubric_places
    ]


def rubric_grid(session: Session, width: int, cursor: str) -> list[TextBlock]:
    """The rubric in a few lines, for a window with no column at the side."""
    lines: list[list[Piece]] = [[]]
    for place in session.rubric_places:
        (name, tone), (answer, look) = _rubric_name(session, place, cursor), _rubric_answer(session, place)
        cell = Button(clip(name, 30), tone, place), Button(f" {clip(answer, 12):<4}", look, place)
        if lines[-1] and width_of([*lines[-1], *cell]) > width:
            lines.append([])
        lines[-1] += cell
    return [TextBlock.of(*line) for line in lines]


def rubric_line(session: Session, width: int, cursor: str) -> list[Piece]:
    """The rubric in a pane's frame, for a window with no room for its rows. It has names only if they fit."""
    named: list[list[Piece]] = []
    bare: list[list[Piece]] = [[("rubric", "muted")]]
    for place in session.rubric_places:
        answer = _rubric_answer(session, place)[0].replace(" ✓", "✓")
        sign, tone = (cursor, "key") if place == session.place else (" ", "muted")
        named.append([Button(f"{sign}{question_name(place.question)} {answer}", tone, place)])
        bare.append([Button(f"{sign}{answer}", tone, place)])
    return spaced(named if width_of(spaced(named, " ")) <= width else bare, " ")


def detail_blocks(session: Session, item: Item, width: int, raw: bool) -> list[TextBlock]:
    """The page of details: others' labels, the rubric, every flag's reasons, and the scores with whole notes."""
    blocks = [TextBlock.of(*runs) for runs in others_label_lines(session, raw)]
    if rubric := rubric_blocks(session, width, " "):
        blocks += [TextBlock("Rubric", "heading"), *rubric]
    for flag in item.flags.values():
        if flag.reasons:
            risk = "not checked" if flag.risk is None else f"risk {flag.risk:.2f}"
            sign = " ⚑" if flag.flagged else ""
            blocks += [TextBlock(), TextBlock(f"Claim {flag.claim}: {risk}{sign}", "heading")]
            blocks += [TextBlock(reason.text, indent=1) for reason in flag.reasons]
    blocks.append(TextBlock())
    if session.viewer.blind or item.other:
        blocks.append(TextBlock("Scores and flags are hidden: you are judging blind.", "muted"))
    else:
        blocks += [TextBlock("Scores", "heading"), *score_blocks(item.scores, width, notes="whole")]
    return blocks
