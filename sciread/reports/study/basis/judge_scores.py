"""Which scores are an LLM judge's, and which question each one answers."""

import re
from collections.abc import Sequence

from sciread.records.protocol import Protocol
from sciread.records.units import UnitKind
from sciread.reports.study.basis.data import MetricScores

_JUDGE_NAME = re.compile(r"judge|llm|gpt|claude|gemini|geval|g-eval", re.IGNORECASE)
NamedJudges = Sequence[tuple[str, str]]
"""The (question, score) pairs of `--judge`."""


def _delimited_words(name: str) -> str:
    """A name's words between underscores, so that `in` matches only whole words."""
    return "_" + re.sub(r"[\W_]+", "_", name.casefold()) + "_"


def _may_be_judge(metric: MetricScores) -> bool:
    """Whether a score could be a judge's: it is from one of sciread's judge metrics, or it was imported."""
    return metric.base.startswith("judge_") or not metric.measure.signature


def answers_question(metric: MetricScores, question: str, protocol: Protocol, named: NamedJudges) -> bool:
    """Whether a score is a judge's answer to the question.

    That is decided by `--judge`, else by the protocol's dimensions, else by a name such as gpt4o_coherence for
    coherence. A score of one output cannot choose between two, choose several options or be a text.
    """
    asked = protocol.question(question)
    if asked and (asked.unit is UnitKind.PAIR or asked.form != "one option"):
        return False
    if any(score == metric.name for _, score in named):
        return (question, metric.name) in named
    if listed := [each.question for each in protocol.dimensions.values() if each.judge == metric.base]:
        return question in listed
    is_formula = any(metric.base in each.metrics for each in protocol.dimensions.values())
    return (
        _may_be_judge(metric)
        and not is_formula
        and _delimited_words(question) in _delimited_words(metric.base)
    )


def is_judge(metric: MetricScores, protocol: Protocol, named: NamedJudges) -> bool:
    """Whether a score is an LLM judge's, by its name or because it answers a question."""
    return bool(_may_be_judge(metric) and _JUDGE_NAME.search(metric.base)) or any(
        answers_question(metric, question.name, protocol, named) for question in protocol.questions
    )
