"""The page that a guest sees once: the task, the study's guidelines, and what the scores mean."""

from sciread.records.scores import Measure
from sciread.records.units import UnitKind
from sciread.screens.annotating.help import guideline_blocks
from sciread.screens.widgets.text_block import Button, TextBlock
from sciread.text.display import count, one_line
from sciread.workflows.annotating.session import Session
from sciread.workflows.progress import work_noun

_HOW = (
    "Click or tap an answer, or press the key before it. It is saved at once, and the next question comes. "
    "Back and Undo let you change it. Everything at the foot of the screen can be clicked. You can close this "
    "page at any time: your link goes on where you stopped."
)
_ABOUT_PAPER = (
    "The tab Whole paper has text that the system was not given. If only that supports a claim, answer for the "
    "source alone, and add True in paper."
)
_ABOUT_SCORES = (
    "Programs have scored each text, and ⚑ marks a claim that one of them doubts. They are often wrong: the "
    "study wants your judgement. The small bar shows where a score lies among this study's texts."
)
_DIRECTIONS = {
    "higher": "Higher is better.",
    "lower": "Lower is better.",
    "neither": "Neither end is better.",
}
_MEANINGS = {
    "rouge": "How many words or phrases it shares with the authors' own text.",
    "bleu": "How many of its phrases are in the authors' own text.",
    "risk": "How much the automatic checks doubt its claims.",
    "judge": "A language model's rating.",
    "length": "How long it is.",
    "compression": "How many times shorter than its source it is.",
    "perplexity": "How unusual a language model finds its wording.",
    "citation": "How well its citations match the related papers.",
    "novel": "How much of its wording is not in the source.",
}
"""By the start of a metric's name. Any other is described by what it reads."""


def welcome_blocks(session: Session) -> list[TextBlock]:
    protocol, item = session.protocol, session.item
    how = [_HOW, _ABOUT_PAPER] if item and item.has_further_text and protocol.support else [_HOW]
    blocks = [
        *_section("Your task", *_task(session)),
        *guideline_blocks(protocol),
        *_section("How to answer", *how),
    ]
    if item and (item.scores or item.flags):
        names: dict[str, list[str]] = {}
        for measure in (shown.measure for shown in item.scores):
            names.setdefault(_meaning(measure), []).append(one_line(measure.title or measure.name))
        meanings = (f"  • {', '.join(alike)}: {meaning}" for meaning, alike in names.items())
        blocks += _section("The scores", _ABOUT_SCORES, *meanings)
    if protocol.contact:
        blocks += _section("If you have a question", protocol.contact)
    return [
        *blocks,
        TextBlock.of(Button("   Start   ", "chosen", "enter"), ("  Help has the guidelines too.", "muted")),
    ]


def _section(title: str, *paragraphs: str) -> list[TextBlock]:
    return [TextBlock(title, "heading"), *map(TextBlock, paragraphs), TextBlock()]


def _task(session: Session) -> list[str]:
    protocol = session.protocol
    total, noun = session.worklist.total, work_noun(protocol)
    work = {
        "output": f"judge {count(total, 'text')} about papers, each beside its source.",
        "pair": f"compare {count(total, 'pair')} of texts about papers. The button Source shows the paper.",
        "item": f"judge texts about papers, in pairs and one at a time: {total:,} in all.",
    }
    lines = [f"You will {work[noun]}"]
    for kind, lead in (
        (UnitKind.PAIR, "For two texts side by side:"),
        (UnitKind.CLAIM, "For each claim of a text:"),
        (UnitKind.POINT, "For each key point of the paper, which stands beside the text:"),
        (UnitKind.OUTPUT, "For the text as a whole:"),
    ):
        if questions := protocol.questions_on(kind):
            lines += [lead, *(f"  • {one_line(each.prompt or each.name)}" for each in questions)]
    return lines


def _meaning(measure: Measure) -> str:
    known = next((text for start, text in _MEANINGS.items() if measure.name.startswith(start)), "")
    if "reference" in measure.reads:
        known = known or "How close it is to the authors' own text."
    elif measure.reads:
        known = known or "How it compares with the paper."
    has_range = measure.low is not None and measure.high is not None
    scale = f"From {measure.low:g} to {measure.high:g}." if has_range else ""
    return " ".join(filter(None, [known, scale, _DIRECTIONS.get(measure.direction)])) or "A program's score."
