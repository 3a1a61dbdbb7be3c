"""SciZoom's three stages: the authors' own list, checked by the chat model, or else one that it writes."""

import re
from typing import Literal, NamedTuple

from sciread.conversation import (
    DATA_RULE,
    Chat,
    ChatRequest,
    Reply,
    ask_fitted,
    fill_template,
    object_schema,
    quote,
)
from sciread.generation.stated import StatedList, find_stated
from sciread.generation.templates import Templates
from sciread.generation.withholding import introduction_of
from sciread.generation.writing import Skipped
from sciread.records.papers import Paper

Origin = Literal["rule", "rule_validated", "llm_generated"]
"""Where a list came from: the authors, the authors with the model's approval, or the model."""

_SYSTEM = f"You find the contributions of scientific papers. {DATA_RULE}"
_VERDICT_SCHEMA = object_schema(reason={"type": "string", "maxLength": 200}, valid={"type": "boolean"})
_LIST_SCHEMA = object_schema(
    contributions={
        "type": "array",
        "items": {"type": "string", "minLength": 15, "maxLength": 400},
        "minItems": 2,
        "maxItems": 5,
    }
)
_OPENING_CHARS = 15_000
"""Characters of a full text in which authors state their contributions."""
_MAX_PARAGRAPH_CHARS = 3000
_BULLET = re.compile(r"\A(?:[-*•]|\(?\d\)|\d\.)\s+")


class Contributions(NamedTuple):
    """A paper's list of contributions."""

    items: tuple[str, ...]
    origin: Origin


def _stated_list(paper: Paper) -> StatedList | None:
    """The authors' own list, if they give one.

    It is sought in the introduction, and then in the opening of the full text, where it may have a section.
    """
    return find_stated(introduction_of(paper)) or find_stated(paper.source[:_OPENING_CHARS])


def _last_paragraph(introduction: str) -> str:
    paragraphs = re.split(r"\n\s*\n", introduction.strip())
    return paragraphs[-1][-_MAX_PARAGRAPH_CHARS:]


def extract(paper: Paper, chat: Chat | None, templates: Templates) -> Contributions | Skipped | Reply:
    """The paper's contributions, the reason why it is skipped, or the reply that failed.

    A failed request decides nothing: a list is replaced only where the model really rejected it.
    """
    stated = _stated_list(paper)
    if chat is None:
        return Contributions(stated.items, "rule") if stated else Skipped("no list by the authors was found")
    if stated:
        listed = "\n".join(f"- {item}" for item in stated.items)
        values = {"context": quote("context", stated.context), "items": quote("items", listed)}
        reply = chat(
            ChatRequest(
                fill_template(templates["validate-contributions"], values), _SYSTEM, _VERDICT_SCHEMA, 150
            )
        )
        if reply.failure:
            return reply
        if reply.data["valid"]:
            return Contributions(stated.items, "rule_validated")
    return _ask_for_list(paper, chat, templates["write-contributions"])


def _ask_for_list(paper: Paper, chat: Chat, template: str) -> Contributions | Skipped | Reply:
    def build(ending: str) -> ChatRequest:
        parts = {"abstract": paper.abstract, "end_of_introduction": ending}
        material = "\n".join(quote(name, text) for name, text in parts.items() if text.strip())
        return ChatRequest(fill_template(template, {"paper": material}), _SYSTEM, _LIST_SCHEMA)

    ending = _last_paragraph(introduction_of(paper))
    if not ending and not paper.abstract.strip():
        return Skipped("no abstract and no introduction")
    reply = ask_fitted(chat, build, ending).reply
    if reply.failure:
        return reply
    items = (_BULLET.sub("", " ".join(item.split())) for item in reply.data["contributions"])
    return Contributions(tuple(dict.fromkeys(items)), "llm_generated")
