"""Keeping each metric under one signature when a study gets its first output with reasoning or tokens.

From then on every signature says that these are set aside. The earlier scores that are still right take the new
signature, and the others are dropped, in the whole study whatever a run's scope.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from sciread.metrics.base import SET_ASIDE
from sciread.metrics.choices import MetricChoice
from sciread.records.flags import RISK_METRICS
from sciread.records.scope import EVERYTHING
from sciread.records.scores import Score
from sciread.store import outputs, scores
from sciread.store.connection import Store
from sciread.text.markup.set_aside import find_set_aside
from sciread.workflows.scoring.missing_scores import inputs_by_paper

_BATCH_OUTPUTS = 500


def sets_aside(store: Store) -> bool:
    """Whether the study's signatures say that reasoning and tokens are set aside. Once they do, they always do."""
    if any(signature.endswith(SET_ASIDE) for _, signature in scores.measures(store)):
        return True
    return any(find_set_aside(output.text) for output in outputs.stream(store))


def carry_over(store: Store, choices: Sequence[MetricChoice]) -> int:
    """Give the scores of these metrics their new signatures. Returns how many were stale, and are dropped."""
    declared = scores.measures(store)
    names = {name for name, signature in declared if _is_earlier(name, signature)}
    choices = [choice for choice in choices if choice.name in names]
    if not choices:
        return 0
    metrics = {choice.name: choice.metric for choice in choices}
    earlier = [measure for key, measure in declared.items() if key[0] in metrics and _is_earlier(*key)]
    scores.declare(
        store, [replace(each, signature=_new(each.signature)) for each in earlier], overwrite=False
    )
    dropped = 0
    remaining = chain.from_iterable(inputs_by_paper(store, EVERYTHING, choices))
    while items := {item.output.key: item for item in islice(remaining, _BATCH_OUTPUTS)}:
        found = [
            each for each in scores.of_outputs(store, items) if each.metric in metrics and _is_ours(each)
        ]
        valid = [each.inputs_hash == items[each.output].digest(metrics[each.metric]) for each in found]
        with store.write():
            for score, is_valid in zip(found, valid, strict=True):
                scores.move(store, score, _new(score.signature) if is_valid else None)
                dropped += not is_valid and score.value is not None
    scores.undeclare_unused(store, earlier)
    return dropped


def metrics_with_reasoning(store: Store) -> list[str]:
    """The metrics that still have a score for which an output's reasoning or tokens were read."""
    if not any(_is_earlier(*key) for key in scores.measures(store)):
        return []
    keys = (output.key for output in outputs.stream(store) if find_set_aside(output.text))
    names: dict[str, None] = {}
    while batch := list(islice(keys, _BATCH_OUTPUTS)):
        names |= {each.metric: None for each in scores.of_outputs(store, batch) if _is_ours(each)}
    return list(names)


def _new(signature: str) -> str:
    return f"{signature}|{SET_ASIDE}"


def _is_earlier(metric: str, signature: str) -> bool:
    return bool(signature) and not signature.endswith(SET_ASIDE) and metric not in RISK_METRICS


def _is_ours(score: Score) -> bool:
    """Whether sciread made it under an earlier signature. A value with no hash is another tool's, and stays."""
    return _is_earlier(score.metric, score.signature) and (bool(score.inputs_hash) or score.value is None)
