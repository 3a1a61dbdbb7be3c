"""The rows of the `agreement` list: all annotators together, and each pair."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.document import ReportRow
from sciread.reports.rows import row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.data import Labels
from sciread.stats.agreement import Ratings, agreement
from sciread.stats.estimate import Bools, Estimate, renumber
from sciread.stats.icc import intraclass

ALL_PAIRS_UP_TO = 15
"""With more annotators, only the pairs that share most units get rows."""
MOST_PAIRS, FEWEST_SHARED = 50, 10
_FROM_ALL_UNITS = ("fleiss_kappa", "gwet_ac1", "gwet_ac2")


def pairs_of(labels: Labels, answers: Answers) -> list[tuple[int, int]]:
    people = np.unique(labels.annotator).tolist()
    if len(people) <= ALL_PAIRS_UP_TO:
        return list(combinations(people, 2))
    from scipy import sparse

    took = sparse.csr_array((np.ones(len(labels)), (labels.annotator, renumber(answers.unit(labels))[0])))
    shared = sparse.triu(took @ took.T, 1).tocoo()
    order = np.lexsort((shared.col, shared.row, -shared.data))[:MOST_PAIRS]
    return sorted((int(shared.row[i]), int(shared.col[i])) for i in order if shared.data[i] >= FEWEST_SHARED)


def between(ratings: Ratings, pair: tuple[int, int]) -> Bools:
    """Which labels are those of two annotators, on the units that both labelled."""
    theirs = np.isin(ratings.rater, pair)
    both = np.bincount(ratings.rows[theirs], minlength=len(ratings.counts)) == 2
    return np.asarray(theirs & both[ratings.rows])


def _estimates(analysis: Analysis, ratings: Ratings, with_abstentions: Ratings | None) -> dict[str, Estimate]:
    results = agreement(ratings, analysis.resampling) | intraclass(ratings, analysis.resampling)
    if with_abstentions is not None:
        same = len(with_abstentions.code) == len(ratings.code)
        kept = results if same else agreement(with_abstentions, analysis.resampling)
        results["cohen_kappa_with_na"] = kept["cohen_kappa"]
    return results


def _of_pair(
    analysis: Analysis, ratings: Ratings, with_abstentions: Ratings | None, pair: tuple[int, int]
) -> dict[str, Estimate]:
    shared = None if with_abstentions is None else with_abstentions.take(between(with_abstentions, pair))
    results = _estimates(analysis, ratings.take(between(ratings, pair)), shared)
    apart = "they have no labelled unit in common"
    return {
        name: each if each.n or each.value is not None else each._replace(reason=apart)
        for name, each in results.items()
    }


def agreement_rows(
    analysis: Analysis, answers: Answers, by_worst: bool = False, pairs: bool = True
) -> list[ReportRow]:
    """With `by_worst`, agreement on whole outputs, each rated by its worst claim."""
    labels = answers.worst if by_worst else answers.rated
    ratings = answers.ratings_of(labels) if by_worst else answers.ratings
    with_abstentions = None if by_worst else answers.ratings_with_abstentions
    everyone = labels if by_worst else answers.given
    two = len(np.unique(everyone.annotator)) == 2
    found: dict[tuple[int, int] | None, dict[str, Estimate]] = {
        None: _estimates(analysis, ratings, with_abstentions)
    }
    for pair in pairs_of(everyone, answers) if pairs or two else ():
        found[pair] = _of_pair(analysis, ratings, with_abstentions, pair)
        if two and ratings.shared.any():  # One figure must not come with two intervals.
            found[None] |= {name: each for name, each in found[pair].items() if name not in _FROM_ALL_UNITS}
    return [
        row(
            estimate,
            question=answers.name,
            unit=UnitKind.OUTPUT if by_worst else answers.question.unit,
            annotators=None if pair is None else [analysis.data.annotators[person] for person in pair],
            statistic=statistic,
        )
        | seen
        for pair, estimates in found.items()
        for seen in [
            scores_seen_shares(
                labels.take(ratings.shared[ratings.rows] if pair is None else between(ratings, pair))
            )
        ]
        for statistic, estimate in estimates.items()
    ]


def for_one_label(ratings: Ratings, code: int) -> Ratings:
    """The ratings as yes or no to one label."""
    return replace(ratings, code=(ratings.code == code).astype(int), scale=(0.0, 1.0))
