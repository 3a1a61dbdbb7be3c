"""A model's reasoning and control tokens, which are no part of its answer and are neither judged nor scored."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sciread.text.spans import between

_REASONING_TAG = "think|thinking|thought|reasoning|tool_calls?|tool_response"
_OPENING = re.compile(rf"<({_REASONING_TAG})>|\[(THINK)\]|◁(think)▷|<\|channel\|>analysis<\|message\|>", re.I)
# Some chat templates put the opening tag into the prompt.
_LONE_CLOSING = re.compile(r"(?<![ `])</think>|</think>(?=[ \t]*(?:\r?\n|\{|\Z))")
_ROLE = r"(?:assistant|model|user|system)"
_TOKEN = re.compile(
    rf"<\|start_header_id\|>\w{{1,20}}<\|end_header_id\|>|<\|channel\|>\w{{1,20}}(?=<)"
    rf"|(?:<\|(?:im_)?start\|>|<start_of_turn>){_ROLE}(?=[\r\n<])"
    r"|<[|｜][^\s<>]{1,40}[|｜]>|</?[nqts]>|<(?:pad|eos|bos|sep|cls|(?:start|end)_of_turn|extra_id_\d{1,3})>"
    r"|</?(?:final_)?answer>|\[(?:/?INST|SEP|CLS|PAD|EOS|X_SEP|cite_start)\]",
)
_BRACKETED_TOKEN = re.compile(r"\[(?:[/A-Z][A-Z_]{2}|cite_)")
_BEFORE_MENTION = re.compile(r"(?:[^\W\d],? |[`\"'“‘(])\Z")
_AFTER_MENTION = re.compile(r"[`\"'”’),.;:-]| [a-z(]")


class SetAside(NamedTuple):
    """A stretch of reasoning, with its tags, or one token."""

    start: int
    end: int
    kind: Literal["reasoning", "token"]


def find_set_aside(text: str) -> list[SetAside]:
    """The reasoning and the tokens of a text, in order. Tags that it only talks about are neither."""
    if "<" not in text and "◁" not in text and not ("[" in text and _BRACKETED_TOKEN.search(text)):
        return []
    found: list[SetAside] = []
    answer_start = 0
    for reasoning, _ in _reasoning(text):
        found += [*_tokens(text, answer_start, reasoning.start), reasoning]
        answer_start = reasoning.end
    return found + _tokens(text, answer_start, len(text))


def answer_text(text: str) -> str:
    """A text without its reasoning and tokens: what is scored. A token between sentences becomes a line break."""
    found = find_set_aside(text)
    if not found:
        return text
    kept = between(text, [(start, end) for start, end, _ in found])
    return "\n".join(text[start:end].strip() for start, end in kept)


def split_thinking(content: str) -> tuple[str, str]:
    """A chat model's reply as its reasoning, without the tags, and its answer."""
    thoughts, answer, position = [], [], 0
    for (start, end, _), thought in _reasoning(content):
        thoughts.append(thought.strip())
        answer.append(content[position:start])
        position = end
    return "\n\n".join(thoughts), "".join([*answer, content[position:]]).strip()


def _reasoning(text: str) -> Iterator[tuple[SetAside, str]]:
    """Each stretch of reasoning, with its words. Only one that opens the text may lack a tag."""
    position = 0
    thinking_start = text.find("<think>")
    lone = None
    for lone in _LONE_CLOSING.finditer(text, 0, len(text) if thinking_start < 0 else thinking_start):
        position = lone.end()
    if lone:
        yield SetAside(0, lone.end(), "reasoning"), text[: lone.start()]
    is_first = not lone
    while opening := _OPENING.search(text, position):
        before = text[position : opening.start()]
        opens_text = is_first and not _TOKEN.sub("", before).strip()
        is_first, position = False, opening.end()
        if not (opens_text or before.rstrip(" \t")[-1:] in "\n>"):
            continue
        closing = re.compile(re.escape(_closing_tag(opening)), re.I).search(text, position)
        if not (closing or opens_text):
            return
        words_end, position = closing.span() if closing else (len(text), len(text))
        yield SetAside(opening.start(), position, "reasoning"), text[opening.end() : words_end]


def _closing_tag(opening: re.Match[str]) -> str:
    tag = opening.group()
    return f"{tag[0]}/{tag[1:]}" if opening.lastindex else "<|end|>"


def _tokens(text: str, start: int, end: int) -> list[SetAside]:
    """The tokens in a stretch. One that only ever stands where a word could ("the <s> token") is a word."""
    matches = list(_TOKEN.finditer(text, start, end))
    used = {
        match.group()
        for match in matches
        if not (
            _BEFORE_MENTION.search(text, max(match.start() - 3, 0), match.start())
            and _AFTER_MENTION.match(text, match.end())
        )
    }
    return [SetAside(*match.span(), "token") for match in matches if match.group() in used]
