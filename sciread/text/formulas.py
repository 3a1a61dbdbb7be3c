"""Values as spreadsheet cells, which must not run as formulas and must read back unchanged."""

import json
import re

# Text that already looks guarded gets one more apostrophe, so that `unguard` is exact.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guard(text: str) -> str:
    return "'" + text if _RISKY.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text


def cell_text(value: object) -> str:
    """Any value as one cell of text: lists and numbers as JSON, and nothing for None or an empty list."""
    if isinstance(value, str):
        return value
    return "" if value in (None, (), [], {}) else json.dumps(value, ensure_ascii=False)
