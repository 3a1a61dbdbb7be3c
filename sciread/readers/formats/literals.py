"""Lists and dictionaries that Python, NumPy or JSON printed into a cell.

NumPy leaves the commas out, so `ast.literal_eval` would fuse `['a' 'b']` into one item.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from sciread.readers.formats.rows import (
    MAX_DEPTH,
    MAX_VALUES,
    TOO_MANY_VALUES,
    RowError,
    has_too_many_values,
    to_json_value,
)

_TOKEN = re.compile(
    r"""[\s,]*+(?:
        (?P<text>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
      | (?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)
      | (?P<word>None|True|False|nan|NaN)
      | (?P<call>(?:array|list|np\.\w++)\()
      | (?P<dtype>dtype=(?:\w++|'[^']*+'))
      | (?P<mark>[\[\](){}:]|\.\.\.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_CLOSING_BRACKETS = {"[": "]", "(": ")", "{": "}"}
_Tokens = Iterator[tuple[str, str]]


def _tokenize(text: str) -> _Tokens:
    """Each token as the name of its group in `_TOKEN` and its text. Raises `ValueError` for other text."""
    position = count = 0
    while match := _TOKEN.match(text, position):
        count += 1
        if count > MAX_VALUES:
            raise RowError(TOO_MANY_VALUES)
        position, kind = match.end(), str(match.lastgroup)
        if kind != "dtype":
            yield kind, match[kind]
    if position < len(text):
        raise ValueError(text[position])


def _parse_value(kind: str, token: str, tokens: _Tokens, depth: int) -> Any:
    """The value that starts with `token`, taking the rest of it from `tokens`."""
    if kind == "text":
        if "\\" not in token:
            return token[1:-1]
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(token.replace("\r", "\\r").replace("\n", "\\n"))
    if kind == "number":
        return int(token) if token.lstrip("+-").isdigit() else float(token)
    if kind == "word":
        return {"True": True, "False": False}.get(token)
    if depth > MAX_DEPTH or (kind == "mark" and token not in _CLOSING_BRACKETS):
        raise ValueError(token)
    items: list[Any] = []
    for next_kind, next_token in tokens:
        if next_token == _CLOSING_BRACKETS.get(token, ")"):
            break
        if next_token == "..." and items:
            raise RowError("the list was printed with ... in place of some items. Save the file as JSONL.")
        if next_token != ":" or token != "{":
            items.append(_parse_value(next_kind, next_token, tokens, depth + 1))
    else:
        raise ValueError(token)
    if kind == "call":
        (item,) = items
        return item
    return dict(zip(map(str, items[::2]), items[1::2], strict=True)) if token == "{" else items


def read_printed(text: str) -> list[Any] | dict[str, Any] | None:
    """Parse a text that is one list or dictionary from end to end. None if it is other text."""
    text = text.strip()
    if text[-1:] != _CLOSING_BRACKETS.get(text[:1]):
        return None
    if has_too_many_values(text, 0, len(text)):
        raise RowError(TOO_MANY_VALUES)
    try:
        try:
            value = json.loads(text)
        except ValueError:
            tokens = _tokenize(text)
            value = _parse_value(*next(tokens), tokens, 0)
            if next(tokens, None):
                return None
        json.dumps(value, ensure_ascii=False).encode()  # Half a character cannot be stored.
    except (ValueError, SyntaxError, RecursionError):
        return None
    result: list[Any] | dict[str, Any] = to_json_value(value)
    return result
