"""The confusion matrix: which labels meet on the same unit."""

from itertools import product

import numpy as np

from sciread.reports.document import Cell, HeatMap, Table
from sciread.reports.rows import join_sentences, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.round_notes import fair_tries_note
from sciread.reports.study.basis.wording import scores_seen_note
from sciread.reports.study.people.agreement_rows import annotator_pairs, labels_of_pair
from sciread.stats.agreement import Ratings
from sciread.stats.estimate import Estimate, Floats, totals

MAX_OPTIONS = 12
"""A longer scale is shown by its used points only, and has no rows for each pair of annotators."""
MAX_DRAWN_OPTIONS = 2 * MAX_OPTIONS


def _earlier_counts(ratings: Ratings) -> Floats:
    """For each label, the counts of those that annotators earlier in the alphabet gave the same unit."""
    given = np.eye(len(ratings.scale), dtype=np.int32)[ratings.code]
    before = np.cumsum(given, 0, dtype=np.int32) - given
    return np.asarray(before - before[np.searchsorted(ratings.unit, ratings.unit)])


def _matrix(ratings: Ratings) -> Floats:
    return totals(ratings.code, _earlier_counts(ratings), len(ratings.scale)).T


def add_confusion(content: SectionContent, analysis: Analysis, answers: Answers) -> None:
    """Adds one question's confusion matrix as rows and, unless it is huge, as a table and a heat map."""
    ratings, options, names = answers.ratings, answers.question.options, analysis.data.annotators
    ratings = ratings.take(ratings.shared[ratings.rows])
    is_long = len(options) > MAX_OPTIONS
    codes = np.unique(ratings.code).tolist() if is_long else list(range(len(options)))
    pooled = _matrix(ratings)
    matrices: list[tuple[list[str] | None, Floats]] = [(None, pooled)]
    if not is_long and not analysis.is_brief:
        for pair in annotator_pairs(answers.rated, answers):
            of_pair = ratings.take(labels_of_pair(ratings, pair))
            matrices.append(([names[person] for person in pair], _matrix(of_pair)))
    content.lists["confusion"] += [
        row(
            Estimate(matrix[first, second], n=int(matrix.sum())),
            question=answers.name,
            annotators=annotators,
            first=options[first],
            second=options[second],
        )
        for annotators, matrix in matrices
        for first, second in product(codes, codes)
        if matrix[first, second] or (matrix.any() and not is_long)
    ]
    if len(codes) <= MAX_DRAWN_OPTIONS:
        content.blocks += _table_and_map(answers, ratings, pooled, codes)


def _table_and_map(
    answers: Answers, ratings: Ratings, matrix: Floats, codes: list[int]
) -> tuple[Table, HeatMap]:
    options = answers.question.options
    people = [answers.data.annotators[person] for person in np.unique(ratings.rater)]
    one, other = people if len(people) == 2 else ("First", "Second")
    given_earlier = _earlier_counts(ratings) > 0

    def matrix_cell(first: int, second: int) -> Cell:
        unit_ids = np.unique(ratings.unit[given_earlier[:, first] & (ratings.code == second)])
        units = answers.units(unit_ids)
        return Cell(f"{matrix[first, second]:,.0f}", units=units, question=answers.name)

    labels = [options[code] for code in codes]
    body = [[Cell(options[first]), *(matrix_cell(first, second) for second in codes)] for first in codes]
    pooled = "Each pair of labels of one unit counts once; first is the annotator earlier in the alphabet."
    title, name = f"Confusion matrix for {answers.name}", f"confusion-{answers.name}"
    text = join_sentences(
        pooled if len(people) > 2 else f"Rows are {one}'s labels and columns {other}'s.",
        scores_seen_note([answers.compared]),
        fair_tries_note([answers]),
    )
    counts = matrix[np.ix_(codes, codes)].tolist()
    return (
        Table(name, title, [one, *labels], body, text, groups=[(other, len(labels))]),
        HeatMap(f"{name}-map", title, labels, labels, counts, "count", one, other),
    )
