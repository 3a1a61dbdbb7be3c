"""The annotation screen's keys, and the help page made from them and the protocol."""

import re
from typing import NamedTuple

from sciread.records.protocol import Protocol
from sciread.screens.annotating.answer_keys import option_keys
from sciread.screens.widgets.document import TextBlock


class Keys(NamedTuple):
    shown: str
    text: str
    actions: dict[str, str]
    """Textual's name of each key, and the screen's action for it."""


def _pair(action: str, forward: str, back: str) -> dict[str, str]:
    return dict.fromkeys(forward.split(), f"{action}(1)") | dict.fromkeys(back.split(), f"{action}(-1)")


GROUPS = {
    "Answer": [
        Keys("s p u", "Supported, Partial, Unsupported. One key answers, saves and moves on.", {}),
        Keys("digits", "Answer any other question.", {}),
        Keys("x  -", "Can't tell. Nothing to check (signposting, common knowledge).", {}),
        Keys("z", "Take back the last answer and return to it.", {"z": "undo"}),
        Keys(
            "Delete", "Clear the answer at the cursor. To change it, just answer again.", {"delete": "clear"}
        ),
        Keys("c", "Comment.", {"c": "comment"}),
        Keys("m", "Mark the faulty words and their kind. Or drag over them with the mouse.", {"m": "mark"}),
    ],
    "Move": [
        Keys("j k  ↓ ↑", "Next and previous claim or question.", _pair("step", "j down", "k up")),
        Keys("n b", "Next and previous output.", _pair("turn", "n", "b")),
        Keys("g", "Go to the first unanswered one.", {"g": "resume"}),
        Keys("o", "List the outputs, to filter and jump.", {"o": "list"}),
    ],
    "Read": [
        Keys("e E", "Next and previous evidence.", _pair("evidence", "e", "E")),
        Keys(
            "Tab  → ←",
            "Next and previous tab of the source.",
            _pair("tab", "tab right l", "shift+tab left h"),
        ),
        Keys(
            "Space PgUp", "Scroll the source by a page.", _pair("page", "space pagedown", "pageup backspace")
        ),
        Keys("J K", "Scroll the source by lines.", _pair("lines", "J shift+down", "K shift+up")),
        Keys(
            "} {",
            "Next and previous section or related paper.",
            _pair("section", "right_curly_bracket", "left_curly_bracket"),
        ),
        Keys("] [", "Scroll the output.", _pair("output", "right_square_bracket", "left_square_bracket")),
        Keys("/", "Search the source. Escape clears the search.", {"slash": "search", "escape": "escape"}),
        Keys("f F", "Next and previous match.", _pair("match", "f", "F")),
        Keys("i", "All scores, with their notes, and all flags.", {"i": "details"}),
        Keys("w", "Widen the source, then the output, then neither.", {"w": "widen"}),
    ],
    "Other": [
        Keys("r", "Results so far.", {"r": "results"}),
        Keys("v", "In a review: this paper's outputs side by side.", {"v": "compare"}),
        Keys("t", "Light or dark.", {"t": "theme"}),
        Keys("?", "This page.", {"question_mark": "help", "f1": "help"}),
        Keys("q", "Quit. The next start goes on where you stopped.", {"q": "leave", "ctrl+c": "leave"}),
    ],
}
ACTIONS = {key: action for group in GROUPS.values() for keys in group for key, action in keys.actions.items()}

_SIGNS = [
    ("✓ ◐ ✗ ? –", "Saved as Supported, Partial, Unsupported, can't tell, nothing to check."),
    ("· … !", "Not answered. Being saved. Could not be saved yet."),
    ("⚑", "Flagged by a program. A suggestion, often wrong."),
    ("▁ ▄ ▇  ↓", "A score's place between the study's lowest and highest. Lower is better."),
    ("system B", "The second output of this paper for you. Letters do not follow systems."),
]


def help_blocks(protocol: Protocol, guest: bool) -> list[TextBlock]:
    blocks = []
    if protocol.guidelines.strip():
        # Lines that were wrapped in the YAML file are joined. Lists keep their lines.
        text = re.sub(r"(?<=\S)\n(?![-*•\s]|\d+[.)] |$)", " ", protocol.guidelines.strip())
        blocks += [TextBlock("Guidelines", "heading"), TextBlock(text), TextBlock()]
    for title, group in GROUPS.items():
        shown = [keys for keys in group if not (guest and keys.shown in ("r", "v"))]
        blocks += [
            TextBlock(title, "heading"),
            *(_entry(keys.shown, keys.text) for keys in shown),
            TextBlock(),
        ]
    blocks += [TextBlock("Signs", "heading"), *(_entry(*sign) for sign in _SIGNS), TextBlock()]
    for question in protocol.questions:
        blocks.append(TextBlock(question.prompt, "heading"))
        for key, option in option_keys(question).items():
            words = ["" if key == option else option, question.anchors.get(option, "")]
            blocks += [_entry(key, ": ".join(filter(None, words)))] if any(words) else []
        blocks.append(TextBlock())
    return blocks


def _entry(keys: str, text: str) -> TextBlock:
    return TextBlock(text, indent=12, margin=[(keys, "key")])
