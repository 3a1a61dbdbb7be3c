"""Values as spreadsheet cells, which must not run as formulas and must read back unchanged."""

import json
import re

# Text that already looks guarded gets one more apostrophe, so that `unescape_formula` is exact.
_FORMULA_START = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def escape_formula(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet could run it as a formula."""
    return "'" + text if _FORMULA_START.match(text) else text


def unescape_formula(text: str) -> str:
    """The text as it was before `escape_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text) else text


def cell_text(value: object) -> str:
    """Any value as one cell of text: lists and numbers as JSON, and nothing for None or an empty list."""
    if isinstance(value, str):
        return value
    return "" if value in (None, (), [], {}) else json.dumps(value, ensure_ascii=False)
