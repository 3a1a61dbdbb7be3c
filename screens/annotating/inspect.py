"""The items behind a cell of the results, with everyone's labels. An answer here adjudicates."""

from collections.abc import Sequence
from pathlib import Path

from sciread.records.units import Unit
from sciread.screens.annotating.screen import AnnotationScreen
from sciread.workflows.annotating import review


def inspect_screen(
    study: Path, annotator: str, units: Sequence[Unit], question: str | None = None
) -> AnnotationScreen:
    """The annotation screen on a review of these units."""
    return AnnotationScreen(review.inspect(study, annotator, units, question))
