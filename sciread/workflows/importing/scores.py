"""Adding scores that were computed elsewhere."""

from dataclasses import replace
from typing import NamedTuple

from sciread.readers.formats.rows import RowError
from sciread.records.scores import Measure, Score
from sciread.store import imports
from sciread.store.ledger import LedgerTopic
from sciread.workflows.importing.run import ImportRun, RecordState


class _SeenScore(NamedTuple):
    value: float | None
    place: str


_SEEN_SCORES = LedgerTopic[_SeenScore]("scores")
"""By output, metric and signature, the scores that this import has read."""


def put_score(
    run: ImportRun, score: Score, measure: Measure | None = None, output_is_new: bool = False
) -> None:
    """Add or change a score. `output_is_new` says that its output comes with this import, so has none yet."""
    if not score.signature:
        score = replace(score, metric=run.first_spelling("metric", score.metric))
        measure = measure and replace(measure, name=score.metric)
    key = f"{score.output}\n{score.metric}\n{score.signature}"
    if earlier := run.ledger.get(_SEEN_SCORES, key):
        if earlier.value != score.value:
            run.note_clash(earlier.place)
            raise RowError(f"{earlier.place} has another value of {score.metric} for this output.")
        return
    run.ledger.put(_SEEN_SCORES, key, _SeenScore(score.value, run.place))
    if measure and measure != Measure(measure.name, measure.signature):
        run.measures[measure.name, measure.signature] = measure
    stored = None
    if not output_is_new:
        stored = imports.score_of(run.store, score.output, score.metric, score.signature)
    state = _state(stored, score)
    run.counts["score", state] += 1
    if score.value is None and not score.is_counts:
        run.remark("score", "Stored as not scored, for want of a value", score.metric)
    if state != "unchanged":
        run.scores.append(score)
    run.count_size(score.note)


def _state(stored: Score | None, given: Score) -> RecordState:
    if stored is None:
        return "new"
    return "unchanged" if stored.value == given.value and given.note in ("", stored.note) else "changed"
