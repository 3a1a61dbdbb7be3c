"""Repair of lone surrogates: halves of characters, which JSON can spell but no file or tokenizer takes.

A model that is cut off inside an emoji leaves one.
"""

import json
import re
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")


def replace_surrogates(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, so that offsets still hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def replace_surrogates_in_json(value: Any) -> Any:
    """A decoded JSON value with every string in it repaired. The same object if none needed it."""
    text = json.dumps(value, ensure_ascii=False)
    repaired = replace_surrogates(text)
    return value if repaired == text else json.loads(repaired)
