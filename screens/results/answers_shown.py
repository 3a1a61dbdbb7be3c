"""Recording the answers that a table of the results shows."""

from pathlib import Path

from sciread.records.units import Place
from sciread.reports.document import Plot, Table
from sciread.workflows.annotating.sightings import recorder_for


def note_answers_shown(study: Path, annotator: str, figure: Table | Plot | None) -> None:
    """Record a look at a table that names units with their labels, verdicts or comments. It returns at once.

    Those are the prose tables, and rows whose cells say what they tell. One of figures, such as a confusion matrix,
    tells nothing of any one unit. A row shows only its cell's first unit; Enter goes on to the others.
    """
    if isinstance(figure, Table):
        cells = [cell for row in figure.rows for cell in row]
        places = [place for cell in cells for place in cell.tells]
        if figure.prose:
            places += [
                Place(unit, cell.question) for cell in cells if cell.question for unit in cell.units[:1]
            ]
        if places:
            recorder_for(study, annotator).note_verdicts(places)
