"""SciIG's five LLM-judge dimensions: a score from 0 to 1, with the judge's rationale as its note."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from sciread.conversation import (
    DATA_RULE,
    SERVER_TEMPERATURE,
    Chat,
    ChatRequest,
    ask_fitted,
    object_schema,
    quote,
)
from sciread.metrics.base import Metric, MetricInput, MetricResult, MetricSettings
from sciread.text.withheld import without_gaps
from sciread.text.works import describe_works, shorten_works

SYSTEM_PROMPT = (
    f"You assess scientific writing strictly, and only by the criterion that you are given. {DATA_RULE}"
)
# The rationale comes first so that the score follows from it. Listing the scores lets a server that
# constrains its decoding rule out other scales; any number in the range is accepted.
_SCHEMA = object_schema(
    rationale={"type": "string", "maxLength": 600},
    score={"type": "number", "minimum": 0, "maximum": 1, "enum": [step / 20 for step in range(21)]},
)
_BEFORE_MODEL = re.compile(r"(?:\|greedy|(?<=by chat))(?=\|model=)")
_TASK_DESCRIPTIONS = {
    "introduction": "an introduction written for a paper",
    "abstract": "an abstract written for a paper",
    "contributions": "a list of a paper's contributions",
    "tldr": "a one-sentence summary of a paper",
}


class Criterion(NamedTuple):
    """One dimension that the judge scores."""

    title: str
    against: Literal["source", "reference", "related"] | None
    """What the judge reads beside the output, if anything."""
    question: str


CRITERIA = {
    "judge_coverage": Criterion(
        "Judge: coverage",
        "source",
        "How much of what matters in the source does the output convey, as far as a text of its kind can: "
        "the problem, the approach and the findings? 1 means all of it, 0.5 about half, 0 none.",
    ),
    "judge_faithfulness": Criterion(
        "Judge: faithfulness",
        "source",
        "Is what the output states backed by the source? Check numbers, names and the strength of each "
        "claim, and ignore what it leaves out. 1 means every statement is backed, 0.5 that some important "
        "ones are not, 0 that it is mostly invented or contradicts the source.",
    ),
    "judge_consistency": Criterion(
        "Judge: consistency",
        "reference",
        "Does the output agree with the reference, which people wrote, on the problem, the claims and the "
        "terms? Other wording is no fault. 1 means full agreement, 0.5 that important points differ, 0 that "
        "it contradicts the reference or is about something else.",
    ),
    "judge_citations": Criterion(
        "Judge: citations",
        "related",
        "Does each citation in the output refer to one of the related papers, describe that paper "
        "correctly, and stand where it supports the argument? 1 means all do, 0.5 about half, 0 that none "
        "does or that the output cites nothing.",
    ),
    "judge_narrative": Criterion(
        "Judge: narrative",
        None,
        "How well is the output written, in grammar, logical flow, academic tone and readability? Ignore "
        "whether it is true. 1 means ready to publish, 0.5 that it needs real editing, 0 unreadable.",
    ),
}


def describe_task(task: str) -> str:
    """What an output of this task is, in words for a prompt."""
    return _TASK_DESCRIPTIONS.get(task, "a summary")


def source_text(item: MetricInput) -> str:
    """The source as annotators see it, with each part named."""
    named = [
        f"{'Text' if part.field == 'source' else part.field.capitalize()}: {part.text}"
        for part in item.parts
        if not part.field.startswith("related")
    ]
    if len(named) < len(item.parts):
        named.append(f"Related papers: {describe_works(item.paper.related)}")
    text = "\n\n".join(named)
    return without_gaps(text) if item.source_choice == "full" else text


def reference_text(item: MetricInput) -> str:
    """The reference for a prompt, or a JSON list where there are several."""
    many = len(item.references) > 1
    return json.dumps(item.references, ensure_ascii=False, indent=0) if many else "".join(item.references)


def request_for(prompt: str) -> ChatRequest:
    """The request for one score and its rationale."""
    return ChatRequest(prompt, SYSTEM_PROMPT, _SCHEMA, max_tokens=300)


def as_sampled(signature: str) -> str:
    """A chat metric's signature for a score whose reply was written at the server's temperature."""
    return _BEFORE_MODEL.sub(f"|{SERVER_TEMPERATURE}", signature, count=1)


def _judge(criterion: Criterion, chat: Chat, item: MetricInput) -> MetricResult:
    def build(material: str) -> ChatRequest:
        # What a paper's outputs share comes first, where a server's prefix cache can reuse it.
        parts = [quote(criterion.against, material)] if criterion.against else []
        parts += [
            quote("output", item.text),
            f"The output is {describe_task(item.output.task)}. {criterion.question}",
            'Reply in JSON: {"rationale": two or three sentences, "score": a number from 0 to 1}',
        ]
        return request_for("\n\n".join(parts))

    if criterion.against == "related":
        works = item.paper.related
        fitted = ask_fitted(chat, build, describe_works(works), lambda _, keep: shorten_works(works, keep))
    elif criterion.against == "source":
        fitted = ask_fitted(chat, build, source_text(item))
    else:
        fitted = ask_fitted(chat, build, reference_text(item) if criterion.against else "")
    reply = fitted.reply
    if reply.failure:
        # Asking again is free where the reply was cached, and a setting may have changed.
        return MetricResult(None, reply.problem, retry=True, is_sampled=reply.is_sampled)
    rationale = reply.data["rationale"].strip()
    return MetricResult(reply.data["score"], rationale, fitted.share, is_sampled=reply.is_sampled)


def _score(
    criterion: Criterion, items: Sequence[MetricInput], settings: MetricSettings
) -> list[MetricResult]:
    return list(settings.chat.each(partial(_judge, criterion, settings.chat), items))


def _model_detail(settings: MetricSettings, task: str) -> str:
    return f"model={settings.chat.model}"


METRICS = tuple(
    Metric(
        name,
        criterion.title,
        "judge",
        partial(_score, criterion),
        inputs=(criterion.against,) if criterion.against else (),
        variant="prompt 1|greedy",
        detail=_model_detail,
        chat=True,
        combines=False,
    )
    for name, criterion in CRITERIA.items()
)
