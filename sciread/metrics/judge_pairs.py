"""The chat model compares two outputs, in both orders, since models favour a position."""

from dataclasses import replace

from sciread.conversation import Chat, quote
from sciread.metrics.base import MetricInput
from sciread.metrics.judge import describe_task
from sciread.metrics.judge_protocol import Judged, ask
from sciread.records.labels import Slot
from sciread.records.protocol import Question
from sciread.records.units import Unit


def shared_input(first: MetricInput, second: MetricInput) -> MetricInput:
    """An input whose source serves both outputs in either order: all that either was given, and neither's text."""
    a, b = first.output, second.output
    both = replace(
        a,
        inputs=(*a.inputs, *b.inputs),
        reference=tuple(sorted({*a.reference, *b.reference})),
        copy_of=max(a.copy_of, b.copy_of, key=lambda field: (field == "abstract", field)),
    )
    return replace(first, output=both)


def compare(
    chat: Chat, first: MetricInput, second: MetricInput, question: Question, guidelines: str
) -> Judged:
    """A label for each order of two outputs. If either request fails there is none, as one alone would be biased.

    The model gets no reference, which may be one of the two.
    """
    item = shared_input(first, second)
    subject = f"Outputs A and B are each {describe_task(item.output.task)}. Answer this about the two"
    orders = [
        ask(
            chat,
            item,
            question,
            {"": Unit(a.output.key, other=b.output.key)},
            [quote("output_A", a.text), quote("output_B", b.text)],
            subject,
            guidelines,
        )
        for a, b in ((first, second), (second, first))
    ]
    if failure := next((order.failure for order in orders if order.failure), None):
        return Judged([], failure)
    return Judged([label for order in orders for label in order.labels])


def tie_unasked(chat: Chat, pair: Unit, question: Question) -> Judged:
    """The labels of a pair of equal texts. It has one for each order, to weigh as much as any other pair."""
    slots = (Slot(unit, chat.model, question.name, "model") for unit in (pair, pair.turned))
    return Judged(list(map(question.unasked_tie, slots)))
