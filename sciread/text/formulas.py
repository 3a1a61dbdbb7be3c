"""Keeping a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""

import re

# Text that already looks guarded gets one more apostrophe, so that `unguard` is exact.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def guard(text: str) -> str:
    return "'" + text if _RISKY.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
