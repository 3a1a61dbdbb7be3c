"""One batch of scoring work. It is the same in this process, in a worker and on a cluster."""

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sciread.errors import RejectedTextError, SciReadError
from sciread.metrics.base import ONLY_REASONING, MetricInput, MetricResult, require_finite
from sciread.metrics.choices import MetricChoice
from sciread.metrics.judge import as_sampled
from sciread.models import loading
from sciread.records.scores import Score
from sciread.text.display import one_line


class MissingScore(NamedTuple):
    """A score that the study lacks."""

    item: MetricInput
    signature: str
    inputs_hash: str


ScoreJob = Mapping[str, Sequence[MissingScore]]
"""The missing scores to compute, by the key of each choice."""

# A Dask worker may have several threads, and tokenizers are not safe to share between them.
_scoring_lock = threading.Lock()
_loaded_models: set[str] = set()


def run(choices: Sequence[MetricChoice], job: ScoreJob) -> list[Score]:
    """Compute a job's scores. Models that an earlier job loaded and this one does not use are released."""
    with _scoring_lock:
        models = {choice.settings.model for choice in choices}
        if models != _loaded_models:
            loading.release()
            _loaded_models.clear()
            _loaded_models.update(models)
        return [score for choice in choices for score in _score_missing(choice, job.get(choice.key, ()))]


def scores_of_lost_job(choices: Sequence[MetricChoice], job: ScoreJob) -> list[Score]:
    """What to store for a job that took its worker down, each time that it was tried."""
    result = MetricResult(None, "the worker that was scoring it died, perhaps for lack of memory", retry=True)
    return [_to_score(choice, due, result) for choice in choices for due in job.get(choice.key, ())]


def _score_missing(choice: MetricChoice, missing: Sequence[MissingScore]) -> list[Score]:
    for task, signature in {(due.item.output.task, due.signature) for due in missing}:
        if (worker_signature := choice.signature(task)) != signature:
            raise SciReadError(
                f"A worker would compute {choice.name} as {worker_signature}, not {signature}. "
                "Give every worker the same sciread and the same models."
            )
    skip_reasons = [due.item.skip_reason(choice.metric) for due in missing]
    scorable = [due.item for due, reason in zip(missing, skip_reasons, strict=True) if not reason]
    results = iter(_results(choice, scorable))
    return [
        _to_score(choice, due, MetricResult(None, reason) if reason else next(results))
        for due, reason in zip(missing, skip_reasons, strict=True)
    ]


def _results(choice: MetricChoice, items: Sequence[MetricInput]) -> list[MetricResult]:
    """Score the items. A failing batch is halved until only the outputs at fault have no score."""
    if not items:
        return []
    try:
        return [require_finite(result) for result in choice.metric.score(items, choice.settings)]
    except SciReadError:
        raise
    except Exception as error:
        if len(items) == 1:
            reason = (
                str(error) if isinstance(error, RejectedTextError) else f"{type(error).__name__}: {error}"
            )
            return [MetricResult(None, one_line(reason, 300), retry=True)]
    half = len(items) // 2
    return _results(choice, items[:half]) + _results(choice, items[half:])


def _to_score(choice: MetricChoice, due: MissingScore, result: MetricResult) -> Score:
    if result.is_sampled:
        due = due._replace(signature=as_sampled(due.signature))
    # With no hash, the next run takes the score for missing.
    inputs_hash = "" if result.retry else due.inputs_hash
    key = due.item.output.key
    note = result.note or (ONLY_REASONING if due.item.is_only_reasoning else "")
    return Score(key, choice.name, result.value, due.signature, note, inputs_hash, result.share_read)
