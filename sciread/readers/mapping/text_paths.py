"""Where the texts in nested rows lie, and which of them look like the output, the source and the reference.

This only feeds advice. Nothing is read from a path until the user has named it.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any

from sciread.platform import shell
from sciread.readers.formats.paths import EVERY_ITEM, Keys, unprinted
from sciread.readers.formats.rows import KEY_COLUMN, RowError

_OUTPUT_WORDS = re.compile(
    r"output|pred|generat|complet|resp|choices|assistant|hyp|candidate|decoded|machine"
)
_SUMMARY_WORDS = re.compile(r"summar|(?<![a-z])sum(?![a-z])|answer|tldr|introduction|contributions")
_REFERENCE_WORDS = re.compile(
    r"reference|(?<![a-z])refs?(?![a-z])|target|gold|highlights|truth|human|labels?$"
)
_SOURCE_WORDS = re.compile(
    r"source|src|article|doc|input|user|context|transcript|abstract|dialog|paper|evidence"
)
_PROMPT_WORDS = re.compile(r"prompt|instruction|argument| system$")
_REMARK_WORDS = re.compile(
    r"reason|rationale|justif|thinking|explanation|feedback|error|note|comment|title|keyword"
)
_PLURAL_OF_OUTPUT = re.compile(
    r"summaries|outputs|predictions|generations|responses|completions", re.IGNORECASE
)
_CLAIM_WORDS = re.compile(r"sent|claim")
_OTHER_ID = re.compile(r"(?:custom|request|instance|example|item|question)_?id", re.IGNORECASE)
_TIME = re.compile(r"\d\d:\d\d:\d\d")
_ROLE_KEYS = ("role", "from")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}
_SYSTEM_KEYS = ("system", "model", "model_name", "model_id", "system_name", "generator")
_FIRST_CJK_CHAR = "\u2e80"
_MAX_ITEMS = 50
_MAX_PATHS = 500
_MAX_LISTED = 6


def looks_like_prose(value: Any) -> bool:
    """Whether a value, or a list of them, is running text."""
    text = " ".join(map(str, value)) if isinstance(value, list) else value
    if not isinstance(text, str) or text.startswith(("{", "[{")):
        return False
    is_sentence = " " in text and text.endswith((".", "!", "?"))
    return is_sentence or text.count(" ") >= 3 or sum(letter >= _FIRST_CJK_CHAR for letter in text[:400]) >= 8


@dataclass
class TextPath:
    """A place in the rows that holds text, with what the rows have there."""

    keys: Keys
    """With `EVERY_ITEM` for a list of objects that has several in some row."""
    words: str = ""
    """What the place is called: its keys and, in a chat, the role of the message."""
    lengths: list[int] = field(default_factory=list)
    hashes: set[int] = field(default_factory=set)
    prose_count: int = 0
    is_keyed: bool = False
    """Whether its `EVERY_ITEM` goes through a dictionary."""

    @property
    def path(self) -> str:
        return ".".join(self.keys)

    @property
    def length(self) -> float:
        return sum(self.lengths) / len(self.lengths)

    @property
    def is_prose(self) -> bool:
        return 2 * self.prose_count > len(self.lengths)

    @property
    def is_constant(self) -> bool:
        """Whether many rows have the very same text, as with an instruction."""
        return len(self.hashes) == 1 and len(self.lengths) > 2

    @property
    def is_named_as_reference(self) -> bool:
        return bool(_REFERENCE_WORDS.search(self.words))

    @property
    def is_named_as_output(self) -> bool:
        return bool(_OUTPUT_WORDS.search(self.words)) and not (self.is_named_as_reference or self.is_aside)

    @property
    def is_named_as_source(self) -> bool:
        return bool(_SOURCE_WORDS.search(self.words))

    @property
    def is_aside(self) -> bool:
        """Whether its name says that it is none of the three texts, as a prompt or a comment is."""
        return bool(_PROMPT_WORDS.search(self.words) or _REMARK_WORDS.search(self.words))


def _role_of(message: Any) -> str:
    """Who speaks in a message of a chat. Empty for anything else."""
    role = (
        next((message[key] for key in _ROLE_KEYS if key in message), "") if isinstance(message, dict) else ""
    )
    return _ROLES.get(role, role) if isinstance(role, str) else ""


def _is_keyed_by_name(value: dict[str, Any], keys: Keys) -> bool:
    """Whether a dictionary holds several things of one kind, such as each system's output."""
    items = list(value.values())
    if not keys or len(items) < 2:
        return False
    if all(isinstance(item, dict) and item.keys() == items[0].keys() for item in items):
        return True
    return bool(_PLURAL_OF_OUTPUT.search(keys[-1])) and all(isinstance(item, str) for item in items)


def _texts(value: Any, keys: Keys, role: str, several: dict[Keys, type]) -> Iterator[tuple[Keys, str, str]]:
    """Each text in a value, with its path and its message's role.

    `several` gets the paths that hold more than one thing of a kind, each with `list` or `dict`.
    """
    with suppress(RowError):
        value = unprinted(value)
    if isinstance(value, str):
        yield keys, role, value
    elif isinstance(value, dict) and not _is_keyed_by_name(value, keys):
        for key, item in islice(value.items(), _MAX_PATHS):
            yield from _texts(item, (*keys, key), role, several)
    elif not isinstance(value, list | dict) or not value:
        return
    elif isinstance(value, list) and all(map(_role_of, value)):
        # Counted from the end, since only some chats start with a system message.
        for position in range(-1, -min(len(value), 4) - 1, -1):
            yield from _texts(value[position], (*keys, str(position)), _role_of(value[position]), several)
    elif (
        isinstance(value, list)
        and isinstance(value[-1], dict)
        and value[-1].get("type") in ("text", "output_text")
    ):
        yield from _texts(
            value[-1], (*keys, "-1"), role, several
        )  # A reply's last part, after any reasoning.
    elif isinstance(value, list) and len(value) > 1 and all(isinstance(item, str) for item in value):
        yield keys, role, " ".join(value)
    else:
        if len(value) > 1:
            several[keys] = type(value)
        for item in islice(value.values() if isinstance(value, dict) else value, _MAX_ITEMS):
            yield from _texts(item, (*keys, EVERY_ITEM), role, several)


def text_paths(rows: Iterable[Mapping[str, Any]]) -> list[TextPath]:
    """Every place in some rows that holds text, the shallowest first."""
    found: dict[Keys, TextPath] = {}
    several: dict[Keys, type] = {}
    for row in rows:
        for keys, role, text in _texts(dict(row), (), "", several):
            if text.strip() and keys != (KEY_COLUMN,) and (keys in found or len(found) < _MAX_PATHS):
                place = found.setdefault(
                    keys, TextPath(keys, " ".join([*keys, role]).strip().casefold().removeprefix("input."))
                )
                place.lengths.append(len(text))
                place.hashes.add(hash(text.strip()))
                place.prose_count += looks_like_prose(text) and not _TIME.search(text[:40])
    for keys, place in found.items():
        place.is_keyed = any(several.get(keys[:at]) is dict for at in range(len(keys)))
        place.keys = tuple(
            "0" if key == EVERY_ITEM and keys[:at] not in several else key for at, key in enumerate(keys)
        )
    return sorted(found.values(), key=lambda place: len(place.keys))


def likely_output(places: Iterable[TextPath]) -> TextPath | None:
    """The prose that is named most like an output, or else the shortest that is not named for something else."""
    prose = [
        place for place in places if place.is_prose and not (place.is_named_as_reference or place.is_aside)
    ]
    if named := [place for place in prose if place.is_named_as_output]:
        return named[0]
    unnamed = [place for place in prose if not (place.is_named_as_source or place.is_constant)]
    prose = [place for place in prose if _SUMMARY_WORDS.search(place.words)] or unnamed
    return min(prose, key=lambda place: place.length, default=None)


def likely_source(places: Iterable[TextPath]) -> TextPath | None:
    """The longest prose that is not named for an output, a reference or a remark. A prompt comes last."""
    prose = [
        place
        for place in places
        if place.is_prose
        and not (place.is_named_as_reference or place.is_named_as_output or place.is_constant)
        and not _REMARK_WORDS.search(place.words)
        and (place.is_named_as_source or not _SUMMARY_WORDS.search(place.words))
    ]
    return max(prose, key=lambda place: (not place.is_aside, place.length), default=None)


def likely_maps(rows: Iterable[Mapping[str, Any]], settled: Collection[str]) -> str:
    """Advice for a refusal: the options that would read the fields which are not `settled`. It may be empty."""
    places = text_paths(rows)
    output = None if "output" in settled else likely_output(places)
    others = [place for place in places if not (output and place.hashes == output.hashes)]
    reference = next((place for place in others if place.is_prose and place.is_named_as_reference), None)
    chosen = {
        "output": output,
        "source": likely_source(
            place for place in others if not reference or place.hashes != reference.hashes
        ),
        "reference": reference,
        "system": next(
            (place for place in places if place.keys[-1] in _SYSTEM_KEYS and not place.is_prose), None
        ),
    }
    if not (chosen["source"] or "source" in settled):  # It then lies in another file, under some id.
        chosen["paper"] = next((place for place in places if _OTHER_ID.fullmatch(place.path)), None)
    options: list[str] = []
    row_keys: Keys = ()
    if output and EVERY_ITEM in output.keys and not _CLAIM_WORDS.search(output.words):
        row_keys = output.keys[: output.keys.index(EVERY_ITEM) + 1]
        options.append(f"--rows {shell.quote('.'.join(row_keys[:-1]))}")
    for name, place in chosen.items():
        if place and name not in settled:
            shared = len(
                list(takewhile(lambda pair: pair[0] == pair[1], zip(place.keys, row_keys, strict=False)))
            )
            options.append(f"--map {name}={shell.quote('.'.join(place.keys[shared:] or row_keys[-2:-1]))}")
    if output and output.is_keyed and row_keys and not chosen["system"]:
        options.append("--map system=@key")
    if not options:
        return ""
    taken = [place.hashes for place in chosen.values() if place]
    unused = [place.path for place in places if output and place.is_prose and place.hashes not in taken]
    more = f"\nOther text is in: {', '.join(unused[:_MAX_LISTED])}" if unused else ""
    return f"\nBy the look of its cells: {' '.join(options)}{more}"
