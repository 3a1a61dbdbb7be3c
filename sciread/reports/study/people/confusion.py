"""The confusion matrix: which labels meet on the same unit."""

import numpy as np

from sciread.reports.document import Cell, HeatMap, Table
from sciread.reports.rows import note, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.wording import in_view
from sciread.reports.study.people.agreement_rows import between, pairs_of
from sciread.stats.agreement import Ratings
from sciread.stats.estimate import Estimate, Floats, totals

MOST_OPTIONS = 12
"""A longer scale is shown by its used points only, and has no rows for each pair of annotators."""


def _earlier(ratings: Ratings) -> Floats:
    """For each label, the counts of those that annotators earlier in the alphabet gave the same unit."""
    given = np.eye(len(ratings.scale), dtype=np.int32)[ratings.code]
    before = np.cumsum(given, 0, dtype=np.int32) - given
    return np.asarray(before - before[np.searchsorted(ratings.unit, ratings.unit)])


def _matrix(ratings: Ratings) -> Floats:
    return totals(ratings.code, _earlier(ratings), len(ratings.scale)).T


def add_confusion(part: SectionContent, analysis: Analysis, answers: Answers) -> None:
    ratings, options, names = answers.ratings, answers.question.options, analysis.data.annotators
    ratings = ratings.take(ratings.shared[ratings.rows])
    long = len(options) > MOST_OPTIONS
    codes = np.unique(ratings.code).tolist() if long else list(range(len(options)))
    matrices: list[tuple[list[str] | None, Floats]] = [(None, _matrix(ratings))]
    for pair in () if long or analysis.brief else pairs_of(answers.rated, answers):
        matrices.append(([names[person] for person in pair], _matrix(ratings.take(between(ratings, pair)))))
    part.lists["confusion"] += [
        row(
            Estimate(matrix[first, second], n=int(matrix.sum())),
            question=answers.name,
            annotators=annotators,
            first=options[first],
            second=options[second],
        )
        for annotators, matrix in matrices
        for first in codes
        for second in codes
        if matrix[first, second] or (matrix.any() and not long)
    ]
    if len(codes) > 2 * MOST_OPTIONS:
        return

    people = [names[person] for person in np.unique(ratings.rater)]
    one, other = people if len(people) == 2 else ("First", "Second")
    matrix, earlier = matrices[0][1], _earlier(ratings) > 0

    def counted(first: int, second: int) -> Cell:
        units = np.unique(ratings.unit[earlier[:, first] & (ratings.code == second)])
        opened = analysis.data.units(*answers.place(units))
        return Cell(f"{matrix[first, second]:,.0f}", units=opened, question=answers.name)

    labels = [options[code] for code in codes]
    body = [[Cell(options[first]), *(counted(first, second) for second in codes)] for first in codes]
    pooled = "Each pair of labels of one unit counts once; first is the annotator earlier in the alphabet."
    title, name = f"Confusion matrix for {answers.name}", f"confusion-{answers.name}"
    text = note(
        pooled if len(people) > 2 else f"Rows are {one}'s labels and columns {other}'s.",
        in_view([answers.compared]),
    )
    part.blocks += [
        Table(name, title, [one, *labels], body, text, groups=[(other, len(labels))]),
        HeatMap(
            f"{name}-map", title, labels, labels, matrix[np.ix_(codes, codes)].tolist(), "count", one, other
        ),
    ]
