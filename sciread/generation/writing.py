"""One output: from a paper and a recipe to the prompt, and from the reply to the record."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sciread.conversation import (
    DATA_RULE,
    Chat,
    ChatRequest,
    FittedReply,
    Reply,
    ask_fitted,
    cut_middle,
    fill_template,
    quote,
)
from sciread.generation import withholding
from sciread.generation.materials import Example, Materials, choose_materials
from sciread.generation.recipes import INTRODUCTION, Recipe
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Work
from sciread.text.claims import split_claims
from sciread.text.works import describe_by_key, describe_works, shorten_works

_SYSTEM = f"You write for scientific papers. {DATA_RULE}"
_MIN_LEAKED_SHARE = 0.8
_MIN_EXAMPLE_CHARS = 200
_SEPARATOR = "\x1e"
_REASONING = re.compile(r"<reasoning>(.*?)(?:</reasoning>|(?=<introduction>)|\Z)", re.DOTALL | re.IGNORECASE)
_FINAL = re.compile(r".*<introduction>(.*?)(?:</introduction>|\Z)", re.DOTALL | re.IGNORECASE)
_WRAPPED = re.compile(r"<(introduction|abstract|contributions|tldr)>(.*?)(?:</\1>)?", re.DOTALL)
_FINAL_HEADING = re.compile(
    r".*^[#* ]*(?:step \d\W{1,3})?(?:final )?introduction[*: ]*$", re.DOTALL | re.IGNORECASE | re.MULTILINE
)


class Skipped(NamedTuple):
    """Why a paper was left out, in words that follow its count."""

    reason: str


def _skip_reason(paper: Paper, recipe: Recipe, works: Sequence[Work]) -> str | None:
    """What the paper lacks for this recipe, if anything."""
    if "source" in recipe.fields:
        return None if paper.source.strip() else "no full text"
    if not paper.title.strip() and recipe.task == INTRODUCTION:
        return "no title"
    if "abstract" in recipe.fields and not paper.abstract.strip():
        return "no abstract"
    if "related" in recipe.fields and not works and not recipe.unresolved:
        if recipe.is_sciig:
            return "no related paper with a title, an abstract and authors"
        if paper.related:
            return "no related paper was resolved (see --unresolved)"
        return "no related papers (run resolve, or use --inputs abstract)"
    return None


def _format_example(example: Example, introduction: str, works: str) -> str:
    parts = (
        quote("title", example.paper.title),
        quote("abstract", example.paper.abstract),
        *([quote("related_papers", works)] if works else []),
        quote("introduction", introduction),
    )
    return "\n".join(["<example>", *parts, "</example>"])


def is_held_out(paper: Paper, examples: Sequence[Paper]) -> bool:
    """Whether the paper is one of the examples, or a second copy of one."""
    title = paper.title.casefold().split()
    return any(paper.key == each.key or title == each.title.casefold().split() for each in examples)


def write(chat: Chat, paper: Paper, recipe: Recipe, examples: Sequence[Paper]) -> Output | Skipped | Reply:
    """Have the model write one output.

    Returns it, the reason why the paper does not suit the recipe, or the reply that failed.
    """
    works, shown = materials = choose_materials(paper, recipe, examples)
    if reason := _skip_reason(paper, recipe, works):
        return Skipped(reason)
    describe = describe_by_key if recipe.is_sciig else describe_works
    long_text = describe(works) if works else ""
    if "source" in recipe.fields:
        body = _withheld_body(paper, recipe.task)
        if body is None:
            return Skipped("no introduction was found to withhold from the full text")
        if not (long_text := body.strip()):
            return Skipped(f"no full text besides the {recipe.task}")
    short_fields = [
        name for name in ("title", "abstract") if name in recipe.fields and getattr(paper, name).strip()
    ]

    # The parts that may be cut travel as one text, and are all cut by the same share.
    introductions = [example.paper.introduction for example in shown]
    cited = [(example.works, describe(example.works)) for example in shown if example.works]
    cuttable = _joined([long_text, *introductions, *(text for _, text in cited)])

    def shorten(whole: str, keep: int) -> str:
        long_chars = len(long_text) * keep // len(whole)
        text = shorten_works(works, long_chars, describe) if works else cut_middle(long_text, long_chars)
        # Titles are never cut, so the examples give up what the related papers could not.
        share = (keep - max(long_chars, len(text))) / max(len(whole) - len(long_text), 1)
        sizes = [max(int(len(introduction) * share), _MIN_EXAMPLE_CHARS) for introduction in introductions]
        lists = (shorten_works(own, int(len(listed) * share), describe) for own, listed in cited)
        return _joined([text, *map(cut_middle, introductions, sizes), *lists])

    def build(joined: str) -> ChatRequest:
        text, *sent = joined.split(_SEPARATOR)
        parts = [quote(name, getattr(paper, name)) for name in short_fields]
        if text:
            parts.append(quote("related_papers" if works else "full_text", text))
        lists = iter(sent[len(shown) :])
        written = (
            _format_example(example, introduction, next(lists) if example.works else "")
            for example, introduction in zip(shown, sent, strict=False)
        )
        values = {"paper": "\n".join(parts), "examples": "\n\n".join(written)}
        return ChatRequest(
            fill_template(recipe.template, values),
            _SYSTEM,
            max_tokens=recipe.max_tokens,
            temperature=recipe.temperature,
            top_p=recipe.top_p,
            seed=recipe.seed,
            model=recipe.model,
            split=split_plan if recipe.splits_reasoning else _unwrap,
        )

    if recipe.task == INTRODUCTION:
        # The last guard, for a parser that ran the abstract on, or an example that is this paper retitled.
        whole = build(cuttable).prompt
        if withholding.share_within(withholding.introduction_of(paper), whole) >= _MIN_LEAKED_SHARE:
            return Skipped("its own introduction would be in the prompt, through its abstract or an example")
    long_field = "related" if works else "source"
    long_fields = [long_field] if long_text else []
    cuttable_fields = [*long_fields, "examples"] if shown else long_fields
    fitted = ask_fitted(chat, build, cuttable, shorten)
    return _output(paper, recipe, fitted, (*short_fields, *long_fields), cuttable_fields, materials, examples)


def _joined(texts: Sequence[str]) -> str:
    return _SEPARATOR.join(text.replace(_SEPARATOR, " ") for text in texts)


def _withheld_body(paper: Paper, task: str) -> str | None:
    """The full text without what the task is to write. None if an introduction cannot be found in it."""
    if task == INTRODUCTION:
        return withholding.body_without_introduction(paper)
    return withholding.body_without_abstract(paper) if task == "abstract" else paper.source


def _unwrap(text: str) -> tuple[str, str]:
    """No reasoning, and the answer without the tags that a model may copy from the examples."""
    wrapped = _WRAPPED.fullmatch(text)
    return "", wrapped[2].strip() if wrapped else text


def split_plan(text: str) -> tuple[str, str]:
    """Split an AutoCoT reply into its reasoning and its introduction.

    The model may have used only some of the tags, or a heading.
    """
    if final := _FINAL.match(text):
        before, answer = text[: final.start(1) - len("<introduction>")], final[1]
    elif plan := _REASONING.search(text):
        before, answer = text[: plan.end()], text[plan.end() :]
    elif heading := _FINAL_HEADING.match(text):
        before, answer = heading[0].rstrip().rpartition("\n")[0], text[heading.end() :]
    else:
        before, _, answer = text.rpartition("</reasoning>")
    return re.sub("(?i)</?reasoning>", "", before).strip(), answer.strip()


def _output(
    paper: Paper,
    recipe: Recipe,
    fitted: FittedReply,
    fields_shown: tuple[str, ...],
    cuttable_fields: list[str],
    materials: Materials,
    held_out: Sequence[Paper],
) -> Output | Reply:
    """The record of a reply and of how it was obtained, or the reply itself if it is unusable."""
    reply = fitted.reply
    # A reply that ran into its cap is kept, as in both papers. Its finish reason tells.
    if reply.failure not in ("", "cut_off") or not reply.text:
        return reply
    style = {"style": recipe.style} if recipe.style else {}
    generation: dict[str, Any] = {
        "model": recipe.model,
        "served_model": reply.served_model,
        "system_fingerprint": reply.fingerprint,
        "strategy": recipe.strategy,
        "inputs": recipe.inputs,
        "examples": [example.paper.id for example in materials.examples],
        "system_prompt": fitted.request.system,
        "prompt": _recorded_prompt(fitted),
        "prompt_sha256": hashlib.sha256(fitted.request.prompt.encode()).hexdigest(),
        "settings": reply.settings,
        "truncation": {"of": cuttable_fields, "share_kept": round(fitted.share, 4)}
        if fitted.share < 1
        else None,
        "finish_reason": reply.finish_reason,
        "prompt_tokens": reply.prompt_tokens,
        "completion_tokens": reply.completion_tokens,
        "reasoning": reply.reasoning,
        "recipe": recipe.digest([each.id for each in held_out]),
        **style,
    }
    # Citation recall reads this where the paper's own marks would not tell what was given.
    if materials.works and (recipe.is_sciig or not all(work.offered for work in paper.related)):
        generation["related"] = [work.name for work in materials.works]
    return Output(
        id=f"{paper.id}-{recipe.task}-{recipe.system}",
        paper=paper.key,
        text=reply.text,
        claims=split_claims(reply.text),
        system=recipe.system,
        task=recipe.task,
        inputs=fields_shown,
        generation=generation,
        extra={"model": recipe.model, "strategy": recipe.strategy, "prompt_inputs": recipe.inputs, **style},
    )


def _recorded_prompt(fitted: FittedReply) -> str:
    """The prompt as sent, but for the middle of a full text.

    The study has that already, and need not hold it again for each output.
    """

    def abridged(match: re.Match[str]) -> str:
        text = match[0]
        return f"{text[:200]}[{len(text) - 400:,} characters not repeated here]{text[-200:]}"

    return re.sub(r"(?s)(?<=<full_text>\n).{1000,}?(?=\n</full_text>)", abridged, fitted.request.prompt)
