"""Adding scores that were computed elsewhere."""

from dataclasses import replace

from sciread.readers.formats.rows import RowError
from sciread.records.scores import Measure, Score
from sciread.store import imports
from sciread.workflows.importing.run import ImportRun


def put_score(intake: ImportRun, score: Score, measure: Measure | None = None, is_new: bool = False) -> None:
    """`is_new` says that the output comes with this import, so that it can have no scores yet."""
    if not score.signature:
        score = replace(score, metric=intake.spelling("metric", score.metric))
        measure = measure and replace(measure, name=score.metric)
    slot = f"{score.output}\n{score.metric}\n{score.signature}"
    if earlier := intake.ledger.get("score", slot):
        if earlier[0] != score.value:
            raise RowError(f"{earlier[1]} has another value of {score.metric} for this output.")
        return
    intake.ledger.put("score", slot, [score.value, intake.place])
    if measure and measure != Measure(measure.name, measure.signature):
        intake.measures[measure.name, measure.signature] = measure
    stored = None if is_new else imports.score_of(intake.store, score.output, score.metric, score.signature)
    state = "new" if stored is None else "unchanged" if _same(stored, score) else "changed"
    intake.counts["score", state] += 1
    if score.value is None:
        intake.remark("score", "Stored as not scored, for want of a value", score.metric)
    if state != "unchanged":
        intake.scores.append(score)
    intake.grew(score.note)


def _same(stored: Score, given: Score) -> bool:
    return stored.value == given.value and given.note in ("", stored.note)
