"""The chat model as one more annotator: it answers the study's own questions."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sciread.conversation import (
    SERVER_TEMPERATURE,
    Chat,
    ChatRequest,
    Reply,
    Schema,
    ask_fitted,
    estimate_tokens,
    object_schema,
    quote,
)
from sciread.metrics.base import MetricInput
from sciread.metrics.judge import SYSTEM_PROMPT, describe_task, reference_text, source_text
from sciread.records.labels import ABSTENTIONS, CANT_TELL, NOTHING_TO_CHECK, TIE, Label
from sciread.records.protocol import Question
from sciread.records.units import Unit, UnitKind
from sciread.text.sources import describe_source
from sciread.text.statements import read_statement, read_statements

MAX_UNITS_PER_REQUEST = 10
"""How many claims or key points share a request, whose cost is mostly the text that they are held against."""
_CUT_SUFFIX = ", cut to fit"
_SAMPLED_SUFFIX = f", at the {SERVER_TEMPERATURE}"
_POINTS_ONLY = "key points"
"""What the model is shown beside the output. It gets no source, which has every point and could pass for the output."""
_MAX_TEXT_CHARS = 1000
_NOTHING_TO_CHECK = {
    UnitKind.CLAIM: "Nothing to check: signposting or common knowledge.",
    UnitKind.POINT: "Nothing to check: the point says nothing about the paper.",
}
_SUBJECTS = {
    UnitKind.CLAIM: "each of the claims above, which are taken from it",
    UnitKind.POINT: "each of the paper's key points above",
    UnitKind.OUTPUT: "the output as a whole",
}


class Judged(NamedTuple):
    """The model's labels, and the reply that failed where some units got none."""

    labels: list[Label]
    failure: Reply | None = None


def _describe(item: MetricInput, question: Question) -> str:
    if question.unit is UnitKind.POINT:
        return _POINTS_ONLY
    return describe_source(item.paper, item.output, item.source_choice)


def is_current(label: Label, item: MetricInput, question: Question) -> bool:
    """Whether a model's label answers today's wording, about today's kind of source, as it may be answered today."""
    if label.value is None or label.is_unasked:
        return label.value is not None
    is_barred_tie = label.value == TIE and not question.ties
    same_source = label.shown.removesuffix(_SAMPLED_SUFFIX).removesuffix(_CUT_SUFFIX) == _describe(
        item, question
    )
    return label.wording == question.prompt and same_source and not is_barred_tie


def units_to_ask(item: MetricInput, question: Question, point_count: int = 0) -> list[int]:
    """The units that the model is asked about. It cannot know whether a reference exists, so no entry is one."""
    claims = read_statements(item.output) if question.unit is UnitKind.CLAIM else []
    left_out = {
        n for n, each in enumerate(claims, 1) if not isinstance(each, str) and each.kind != "statement"
    }
    numbers = question.unit.numbers(len(item.output.claims), point_count)
    return [unit for unit in numbers if unit not in left_out]


class _AnswerForm(NamedTuple):
    """How the model is to answer a question about one unit."""

    schema: Schema
    shape: str
    """The schema in words."""
    options: str
    max_tokens: int


def _answer_form(question: Question) -> _AnswerForm:
    choices = {option: question.anchors.get(option, "") for option in question.choices}
    choices.setdefault(CANT_TELL, "You cannot tell.")
    if question.unit in _NOTHING_TO_CHECK:
        choices.setdefault(NOTHING_TO_CHECK, _NOTHING_TO_CHECK[question.unit])
    answer: Schema = {"type": "string", "enum": list(choices)}
    shape, heading, tokens = "one of the options", "Options" + ", worst first" * question.ordered, 100
    if question.multiple:
        answer = {"type": "array", "items": answer}
        shape = "a list of all the options that apply, which is empty if none does"
        heading = (
            f"Options, of which {' or '.join(filter(ABSTENTIONS.__contains__, choices))} can only stand alone"
        )
        tokens += estimate_tokens(str(question.options))
    elif question.text:
        answer = {"type": "string", "minLength": 1, "maxLength": _MAX_TEXT_CHARS}
        shape, heading = "your answer, in at most 150 words", "Answer in your own words, or else with just"
        tokens += _MAX_TEXT_CHARS // 3
    options = "\n".join(f"- {option}: {meaning}".removesuffix(": ") for option, meaning in choices.items())
    return _AnswerForm(
        object_schema(reason={"type": "string", "maxLength": 300}, answer=answer),
        f'{{"reason": one sentence, "answer": {shape}}}',
        f"{heading}:\n{options}",
        tokens,
    )


def _value(question: Question, given: str | list[str]) -> str | None:
    """A label's value for the model's answer. None for a list that both abstains and chooses."""
    if isinstance(given, str):
        return given.strip()
    if set(given).isdisjoint(ABSTENTIONS):
        return question.value_of(given)
    return given[0] if len(set(given)) == 1 else None


def ask(
    chat: Chat,
    item: MetricInput,
    question: Question,
    units: Mapping[str, Unit],
    texts: Sequence[str],
    subject: str,
    guidelines: str,
) -> Judged:
    """Put one request about some units, given by their names in the reply. One that is not numbered has none.

    `texts` are quoted, and follow the source of `item`. `subject` leads in to the question.
    """
    schema, shape, options, tokens = _answer_form(question)
    if question.unit.is_numbered:
        schema = object_schema(**dict.fromkeys(units, schema))
        shape = f"an object with the keys {', '.join(units)}, each holding {shape}"
    rules = [f"Guidelines of the study:\n{guidelines.strip()}"] if guidelines.strip() else []
    parts = [*texts, *rules, f"{subject}: {question.prompt}", options, f"Reply in JSON: {shape}"]
    has_source = question.unit is not UnitKind.POINT

    def build(source: str) -> ChatRequest:
        prompt = "\n\n".join([quote("source", source)] * has_source + parts)
        return ChatRequest(prompt, SYSTEM_PROMPT, schema, 60 + tokens * len(units))

    reply, _, share = ask_fitted(chat, build, source_text(item) if has_source else "")
    if reply.failure:
        return Judged([], reply)
    answers: Mapping[str, Any] = reply.data if question.unit.is_numbered else dict.fromkeys(units, reply.data)
    found = [
        Label(
            **unit._asdict(),
            annotator=chat.model,
            question=question.name,
            value=value,
            kind="model",
            note=answers[name]["reason"].strip(),
            wording=question.prompt,
            shown=_describe(item, question) + _CUT_SUFFIX * (share < 1) + _SAMPLED_SUFFIX * reply.is_sampled,
            scores_seen="no",
        )
        for name, unit in units.items()
        if (value := _value(question, answers[name]["answer"])) is not None
    ]
    unusable = Reply(failure="malformed", problem="the reply has NA or NC beside another option")
    return Judged(found, unusable if len(found) < len(units) else None)


def answer(
    chat: Chat,
    item: MetricInput,
    question: Question,
    numbers: Sequence[int],
    guidelines: str,
    points: Sequence[str] = (),
) -> Judged:
    """Ask about some claims or key points of one output, or about the whole of it."""
    kind = question.unit
    units = {f"{kind}_{number}": kind.unit(item.output.key, number) for number in numbers}
    texts = [quote("output", item.text)]
    if kind is UnitKind.CLAIM:
        texts += (quote(name, read_statement(item.output, unit.claim).text) for name, unit in units.items())
    elif kind is UnitKind.POINT:
        texts += (quote(name, unit.text(item.output, points)) for name, unit in units.items())
    elif reference := reference_text(item):  # Annotators can open it, and a rubric may ask about it.
        texts.insert(0, quote("reference", reference))
    subject = f"The output is {describe_task(item.output.task)}. Answer this about {_SUBJECTS[kind]}"
    return ask(chat, item, question, units, texts, subject, guidelines)
