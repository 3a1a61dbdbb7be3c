"""The annotation screen's keys, and the help page made from them and the protocol."""

import re
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from sciread.records.protocol import Protocol
from sciread.records.units import UnitKind
from sciread.screens.annotating.answer_keys import option_keys
from sciread.screens.widgets.text_block import TextBlock
from sciread.screens.widgets.text_screen import KeyBelow


class KeyHelp(NamedTuple):
    """One line of the help page, and the actions of the keys that it names."""

    shown: str
    text: str
    actions: dict[str, str]
    """Textual's name of each key, and the screen's action for it."""


def _both_ways(action: str, forward: str, back: str) -> dict[str, str]:
    """Bind the keys named in `forward` to `action(1)`, and those in `back` to `action(-1)`."""
    return dict.fromkeys(forward.split(), f"{action}(1)") | dict.fromkeys(back.split(), f"{action}(-1)")


KEY_GROUPS = {
    "Answer": [
        KeyHelp("s p u", "Supported, Partial, Unsupported. One key answers, saves and moves on.", {}),
        KeyHelp("1 2 3", "Of a pair: the left text, the right one, or a tie.", {}),
        KeyHelp("digits", "Answer any other question.", {}),
        KeyHelp(
            "Enter", "Write an answer in words, or go on after choosing several options.", {"enter": "enter"}
        ),
        KeyHelp("x  -", "Can't tell. Nothing to check (signposting, common knowledge).", {}),
        KeyHelp(
            ".",
            "Repeat your answer to the very same sentence in another output of this paper. The screen offers it.",
            {"full_stop": "repeat"},
        ),
        KeyHelp("z", "Take back the last answer and return to it.", {"z": "undo", "super+z": "undo"}),
        KeyHelp("Z", "Take back all the answers that a held key has just given.", {"Z": "take_back_run"}),
        KeyHelp(
            "Delete",
            "Clear the answer at the cursor. To change it, just answer again.",
            {"delete": "clear_answer"},
        ),
    ],
    "Give a reason": [
        KeyHelp(
            "c ;",
            "Comment on the claim or question at the cursor, or on the one just answered.",
            {"c": "comment", "semicolon": "on_last_answer('comment')"},
        ),
        KeyHelp(
            "m M",
            "Mark a faulty clause or words, and their kind: at the cursor, or in the claim just answered. "
            "Or drag over them with the mouse.",
            {"m": "mark", "M": "on_last_answer('mark')"},
        ),
        KeyHelp(
            "y Y",
            "Cite the marked passage of the source, or one that you have clicked, selected or found: for the "
            "claim at the cursor, or the one just answered.",
            {"y": "cite", "Y": "cite_for_last_answer"},
        ),
        KeyHelp(
            "a A",
            "True in the paper, but not in the input: at the cursor, or of the claim just answered. "
            "It stands beside your answer.",
            {"a": "true_in_paper", "A": "on_last_answer('true_in_paper')"},
        ),
    ],
    "Move": [
        KeyHelp(
            "j k  ↓ ↑",
            "Next and previous claim or question. On a pair, the arrows scroll its texts.",
            _both_ways("step_place", "j", "k") | _both_ways("arrow", "down", "up"),
        ),
        KeyHelp("n b", "Next and previous output or pair.", _both_ways("step_output", "n", "b")),
        KeyHelp("g", "Go to the first unanswered one.", {"g": "resume"}),
        KeyHelp("o", "List the outputs, to filter and jump.", {"o": "list_outputs"}),
    ],
    "Read": [
        KeyHelp("e E", "Next and previous evidence.", _both_ways("step_evidence", "e", "E")),
        KeyHelp(
            "C", "Next work that the claim cites: its entry, and its related paper.", {"C": "follow_citation"}
        ),
        KeyHelp(
            "Tab  → ←",
            "Next and previous tab of the source. On a pair, open and close the source.",
            _both_ways("step_tab", "tab right l", "shift+tab left h"),
        ),
        KeyHelp(
            "Space PgUp",
            "Scroll the source by a page.",
            _both_ways("scroll_pages", "space pagedown", "pageup backspace"),
        ),
        KeyHelp(
            "J K", "Scroll the source by lines.", _both_ways("scroll_lines", "J shift+down", "K shift+up")
        ),
        KeyHelp(
            "} {",
            "Next and previous section or related paper.",
            _both_ways("step_section", "right_curly_bracket", "left_curly_bracket"),
        ),
        KeyHelp(
            "] [",
            "Scroll the output.",
            _both_ways("scroll_output", "right_square_bracket", "left_square_bracket"),
        ),
        KeyHelp(
            "/",
            "Search the source; so does Ctrl+F. Escape clears the search.",
            {"slash": "search", "escape": "clear_search", "super+a": "select_all"},
        ),
        KeyHelp("f F", "Next and previous match.", _both_ways("step_match", "f", "F")),
        KeyHelp("i", "All scores, with their notes, and all flags.", {"i": "details"}),
        KeyHelp("R", "The raw text, with its markup and reasoning, and back.", {"R": "toggle_raw"}),
        KeyHelp("w", "Widen the source, then the output, then neither.", {"w": "widen"}),
    ],
    "Other": [
        KeyHelp("r", "Results so far.", {"r": "results"}),
        KeyHelp("v", "In a review: this paper's outputs side by side.", {"v": "compare"}),
        KeyHelp("t", "Light or dark.", {"t": "theme"}),
        KeyHelp("?", "This page.", {"question_mark": "help", "f1": "help"}),
        KeyHelp("q", "Quit. The next start goes on where you stopped.", {"q": "leave", "ctrl+c": "leave"}),
    ],
}
"""Every key of the annotation screen, under the headings of the help page."""
KEY_ACTIONS = {
    key: action for entry in chain.from_iterable(KEY_GROUPS.values()) for key, action in entry.actions.items()
}
KEYS_HIDDEN_FROM_GUESTS = ("r", "v")

_SIGNS = [
    ("✓ ◐ ✗ ? –", "Saved as Supported, Partial, Unsupported, can't tell, nothing to check."),
    ("· … !", "Not answered. Being saved. Could not be saved yet."),
    ("⚑", "Flagged by a program. A suggestion, often wrong."),
    ("┄┄┄", "Parts the text from a stem, a table's header or a cited entry that is kept in view."),
    ("▁ ▄ ▇  ↓", "A score's place between the study's lowest and highest. Lower is better."),
    ("system B", "The second output of this paper for you. Letters do not follow systems."),
]
_POINT_SIGNS = ("✓ ◐ ✗", "Beside a key point: the best answer, one in between, the worst.")


def guideline_blocks(protocol: Protocol) -> list[TextBlock]:
    """The study's guidelines under their heading, if it has any."""
    # Lines that were wrapped in the YAML file are joined. Lists keep their lines.
    text = re.sub(r"(?<=\S)\n(?![-*•\s]|\d+[.)] |$)", " ", protocol.guidelines.strip())
    return [TextBlock("Guidelines", "heading"), TextBlock(text), TextBlock()] if text else []


def help_blocks(protocol: Protocol, guest: bool) -> list[TextBlock]:
    """The help page: the guidelines, the keys, the signs, and each question's options."""
    blocks = guideline_blocks(protocol)
    if protocol.contact:
        blocks += [TextBlock(f"Contact: {protocol.contact}"), TextBlock()]
    hidden = {*_keys_without_use(protocol), *KEYS_HIDDEN_FROM_GUESTS * guest}
    for title, group in KEY_GROUPS.items():
        entries = [entry for entry in group if entry.shown not in hidden]
        blocks.append(TextBlock(title, "heading"))
        blocks += map(_key_entry, entries)
        blocks.append(TextBlock())
    signs = [*_SIGNS, _POINT_SIGNS] if protocol.questions_on(UnitKind.POINT) else _SIGNS
    blocks += [TextBlock("Signs", "heading"), *(help_entry(*sign) for sign in signs), TextBlock()]
    for question in protocol.questions:
        blocks.append(TextBlock(question.prompt, "heading"))
        for key, option in option_keys(question).items():
            words = ["" if key == option else option, question.anchors.get(option, "")]
            if any(words):
                blocks.append(help_entry(key, ": ".join(filter(None, words))))
        blocks.append(TextBlock())
    return blocks


def _keys_without_use(protocol: Protocol) -> list[str]:
    """The lines of the help that none of a protocol's questions needs."""
    units, forms = {each.unit for each in protocol.questions}, {each.form for each in protocol.questions}
    needs = {
        ("s p u", "a A"): protocol.support is not None,
        (".",): UnitKind.CLAIM in units,
        ("1 2 3",): UnitKind.PAIR in units,
        ("Enter",): forms != {"one option"},
        ("m M", "C"): not units.isdisjoint((UnitKind.CLAIM, UnitKind.OUTPUT)),
        ("digits", "e E", "i"): units != {UnitKind.PAIR},
    }
    return [shown for lines, is_needed in needs.items() if not is_needed for shown in lines]


def _key_entry(entry: KeyHelp) -> TextBlock:
    """A line of the help. A click on it presses its first key."""
    buttons = [(0, len(entry.text), KeyBelow(key)) for key in list(entry.actions)[:1]]
    return replace(help_entry(entry.shown, entry.text), buttons=buttons)


def help_entry(keys: str, text: str) -> TextBlock:
    """A line of a help page, with its keys in the margin."""
    return TextBlock(text, indent=12, margin=[(keys, "key")])
