"""The chat model as one more annotator: it answers the study's own questions."""

from collections.abc import Sequence

from sciread.conversation import Chat, ChatRequest, Reply, Schema, ask_fitted, object_schema, quote
from sciread.metrics.base import MetricInput
from sciread.metrics.judge import SYSTEM_PROMPT, describe_task, reference_text, source_text
from sciread.records.labels import CANT_TELL, NOTHING_TO_CHECK, Label
from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.text.sources import describe_source
from sciread.text.statements import read_statement, read_statements

MAX_CLAIMS_PER_REQUEST = 10
"""How many claims share a request, whose cost is mostly the source."""
_CUT_SUFFIX = ", cut to fit"


def _describe(item: MetricInput) -> str:
    return describe_source(item.paper, item.output, item.source_choice)


def is_current(label: Label, item: MetricInput, question: Question) -> bool:
    """Whether a model's label answers today's wording, about today's kind of source."""
    same_source = label.shown.removesuffix(_CUT_SUFFIX) == _describe(item)
    return label.value is not None and label.wording == question.prompt and same_source


def units_to_ask(item: MetricInput, question: Question) -> list[int]:
    """The units that the model is asked about. It cannot know whether a reference exists, so no entry is one."""
    claims = read_statements(item.output) if question.unit is UnitKind.CLAIM else []
    left_out = {
        n for n, each in enumerate(claims, 1) if not isinstance(each, str) and each.kind != "statement"
    }
    return [unit for unit in question.unit.numbers(len(item.output.claims)) if unit not in left_out]


def _option_meanings(question: Question) -> dict[str, str]:
    choices = {option: question.anchors.get(option, "") for option in question.options}
    choices.setdefault(CANT_TELL, "You cannot tell.")
    if question.unit is UnitKind.CLAIM:
        choices.setdefault(NOTHING_TO_CHECK, "Nothing to check: signposting or common knowledge.")
    return choices


def _task_and_schema(
    item: MetricInput, question: Question, claims: Sequence[int], guidelines: str
) -> tuple[str, Schema]:
    choices = _option_meanings(question)
    schema = object_schema(
        reason={"type": "string", "maxLength": 300}, answer={"type": "string", "enum": list(choices)}
    )
    shape = '{"reason": one sentence, "answer": one of the options}'
    parts = [quote("output", item.text)]
    if question.unit is UnitKind.CLAIM:
        names = [f"claim_{number}" for number in claims]
        parts += map(quote, names, (read_statement(item.output, number).text for number in claims))
        subject = "each of the claims above, which are taken from it"
        schema = object_schema(**dict.fromkeys(names, schema))
        shape = f"an object with the keys {', '.join(names)}, each holding {shape}"
    else:
        subject = "the output as a whole"
    if guidelines.strip():
        parts.append(f"Guidelines of the study:\n{guidelines.strip()}")
    options = "\n".join(f"- {option}: {meaning}".removesuffix(": ") for option, meaning in choices.items())
    parts += [
        f"The output is {describe_task(item.output.task)}. Answer this about {subject}: {question.prompt}",
        f"Options{', worst first' if question.ordered else ''}:\n{options}",
        f"Reply in JSON: {shape}",
    ]
    return "\n\n".join(parts), schema


def answer(
    chat: Chat, item: MetricInput, question: Question, claims: Sequence[int], guidelines: str
) -> list[Label] | Reply:
    """Labels of kind "model" for these units, or the reply that failed."""
    task, schema = _task_and_schema(item, question, claims, guidelines)
    # Annotators can open the reference, and a rubric may ask about it. Claims rest on the source alone.
    reference = reference_text(item) if question.unit is UnitKind.OUTPUT else ""
    rest = f"{quote('reference', reference)}\n\n{task}" if reference else task

    def build(source: str) -> ChatRequest:
        return ChatRequest(
            f"{quote('source', source)}\n\n{rest}", SYSTEM_PROMPT, schema, 60 + 100 * len(claims)
        )

    reply, _, share = ask_fitted(chat, build, source_text(item))
    if reply.failure:
        return reply
    answers = list(reply.data.values()) if question.unit is UnitKind.CLAIM else [reply.data]
    return [
        Label(
            item.output.key,
            claim,
            chat.model,
            question.name,
            given["answer"],
            kind="model",
            note=given["reason"].strip(),
            wording=question.prompt,
            shown=_describe(item) + (_CUT_SUFFIX if share < 1 else ""),
            scores_seen="no",
        )
        for claim, given in zip(claims, answers, strict=True)
    ]
