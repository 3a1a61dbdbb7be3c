"""The help page of the results screen."""

from textual import events

from sciread.screens.annotating.help import help_entry
from sciread.screens.widgets.text_block import TextBlock
from sciread.screens.widgets.text_screen import TextScreen

_KEYS = {
    "The results": {
        "n b": "The next and the previous table or plot.",
        "Tab": "The contents.",
        "h j k l": "Move in a table, or scroll. The arrows do the same.",
        "Enter": "Open what is behind a cell marked ›.",
        "v": "Choose or change the baseline. Every other system is then set against it: its wins, ties and losses by"
        " paper, and the papers that gained and lost most. Enter opens those side by side.",
        "c": "Switch between the results and the corpus report.",
        "r": "Compute again, to take in labels that others have given.",
        "q": "Close.",
    },
    "Papers side by side": {
        "n b": "The next and the previous paper of the list.",
        "j k": "Scroll the outputs. Ratings in full, comments and scores are under the text.",
        "e E": "The next and the previous claim with labels under it, and its evidence in the source.",
        "Space Tab": "Scroll the source, and switch between its parts.",
        "w": "Give the source more room, then none, then some again.",
        "← →": "Further outputs, where a system has several.",
        "R": "The texts as they are stored.",
        "✓ ◐ ✗ ≠": "People found the claim supported, partly supported, unsupported, or were evenly divided.",
    },
}


class HelpScreen(TextScreen):
    """The keys of the results, and of the papers that they open."""

    def __init__(self) -> None:
        blocks = []
        for title, keys in _KEYS.items():
            entries = (help_entry(shown, text) for shown, text in keys.items())
            blocks += [TextBlock(title, "heading"), *entries, TextBlock()]
        super().__init__("Keys", blocks)

    def on_key(self, event: events.Key) -> None:
        event.stop()  # Or the key that closes this page would also act on the results.
