"""Which scores are an LLM judge's, and which question each one answers."""

import re
from collections.abc import Sequence

from sciread.records.protocol import Protocol
from sciread.reports.study.basis.data import MetricScores

_JUDGE_NAME = re.compile(r"judge|llm|gpt|claude|gemini|geval|g-eval", re.IGNORECASE)
Named = Sequence[tuple[str, str]]
"""The (question, score) pairs of `--judge`."""


def _words(name: str) -> str:
    return "_" + re.sub(r"[\W_]+", "_", name.casefold()) + "_"


def _may_judge(metric: MetricScores) -> bool:
    """Of the metrics that sciread computes, only the judge's do. An imported score may be anything."""
    return metric.base.startswith("judge_") or not metric.measure.signature


def answers_question(metric: MetricScores, question: str, protocol: Protocol, named: Named) -> bool:
    """By `--judge`, by the protocol's dimensions, or by a name such as gpt4o_coherence for coherence."""
    if any(score == metric.name for _, score in named):
        return (question, metric.name) in named
    if listed := [each.question for each in protocol.dimensions.values() if each.judge == metric.base]:
        return question in listed
    formula = any(metric.base in each.metrics for each in protocol.dimensions.values())
    return _may_judge(metric) and not formula and _words(question) in _words(metric.base)


def is_judge(metric: MetricScores, protocol: Protocol, named: Named) -> bool:
    return bool(_may_judge(metric) and _JUDGE_NAME.search(metric.base)) or any(
        answers_question(metric, question.name, protocol, named) for question in protocol.questions
    )
