"""Text in a CSV cell, which a spreadsheet must not run as a formula."""

import re

# Apostrophes are counted in, so that a text that already looks defused comes back as it was.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def defuse(text: str) -> str:
    """Put an apostrophe before a text that would start a formula. Numbers should not come through here."""
    return "'" + text if _FORMULA.match(text) else text


def restore(cell: str) -> str:
    """Undo `defuse`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
