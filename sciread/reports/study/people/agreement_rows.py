"""The rows of the `agreement` list: all annotators together, and each pair."""

from copy import copy
from dataclasses import replace
from itertools import combinations

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.document import ReportRow
from sciread.reports.rows import row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.data import Labels
from sciread.reports.study.basis.round_notes import ONLY_SECOND_TRIES, has_only_second_tries
from sciread.stats.agreement import Ratings, agreement
from sciread.stats.estimate import Bools, Estimate, renumber, undefined
from sciread.stats.icc import intraclass

ALL_PAIRS_UP_TO = 15
"""With more annotators, only the pairs that share most units get rows."""
MAX_PAIRS = 50
MIN_SHARED_UNITS = 10
_FROM_ALL_UNITS = ("fleiss_kappa", "gwet_ac1", "gwet_ac2")


def annotator_pairs(labels: Labels, answers: Answers) -> list[tuple[int, int]]:
    """The pairs of annotators that get rows: all, or in a crowd those that share most units."""
    people = np.unique(labels.annotator).tolist()
    if len(people) <= ALL_PAIRS_UP_TO:
        return list(combinations(people, 2))
    from scipy import sparse

    labelled = sparse.csr_array(
        (np.ones(len(labels)), (labels.annotator, renumber(answers.unit_ids(labels))[0]))
    )
    shared = sparse.triu(labelled @ labelled.T, 1).tocoo()
    order = np.lexsort((shared.col, shared.row, -shared.data))[:MAX_PAIRS]
    return sorted(
        (int(shared.row[i]), int(shared.col[i])) for i in order if shared.data[i] >= MIN_SHARED_UNITS
    )


def labels_of_pair(ratings: Ratings, pair: tuple[int, int]) -> Bools:
    """Which labels are those of two annotators, on the units that both labelled."""
    by_either = np.isin(ratings.rater, pair)
    both = np.bincount(ratings.rows[by_either], minlength=len(ratings.counts)) == 2
    return np.asarray(by_either & both[ratings.rows])


def _estimates(analysis: Analysis, ratings: Ratings, with_abstentions: Ratings | None) -> dict[str, Estimate]:
    results = agreement(ratings, analysis.resampling) | intraclass(ratings, analysis.resampling)
    if with_abstentions is not None:
        same = len(with_abstentions.code) == len(ratings.code)
        kept = results if same else agreement(with_abstentions, analysis.resampling)
        results["cohen_kappa_with_na"] = kept["cohen_kappa"]
    return results


def _pair_estimates(
    analysis: Analysis, ratings: Ratings, with_abstentions: Ratings | None, pair: tuple[int, int]
) -> dict[str, Estimate]:
    shared = (
        None if with_abstentions is None else with_abstentions.take(labels_of_pair(with_abstentions, pair))
    )
    results = _estimates(analysis, ratings.take(labels_of_pair(ratings, pair)), shared)
    no_overlap = "they have no labelled unit in common"
    return {
        name: each if each.n or each.value is not None else each._replace(reason=no_overlap)
        for name, each in results.items()
    }


def agreement_rows(
    analysis: Analysis, answers: Answers, by_worst: bool = False, pairs: bool = True
) -> list[ReportRow]:
    """One question's agreement among all annotators and, with `pairs`, between each two.

    With `by_worst` it is agreement on whole outputs, each rated by its worst claim.
    """
    if by_worst:
        labels = all_labels = answers.worst_labels
        ratings, with_abstentions = answers.ratings_of(labels), None
    else:
        labels, all_labels = answers.rated, answers.independent
        ratings, with_abstentions = answers.ratings, answers.ratings_with_abstentions
    only_two = len(np.unique(all_labels.annotator)) == 2
    by_pair: dict[tuple[int, int] | None, dict[str, Estimate]] = {
        None: _estimates(analysis, ratings, with_abstentions)
    }
    if has_only_second_tries(answers):
        by_pair[None] = dict.fromkeys(by_pair[None], undefined(ONLY_SECOND_TRIES))
    if pairs or only_two:
        for two in annotator_pairs(all_labels, answers):
            by_pair[two] = _pair_estimates(analysis, ratings, with_abstentions, two)
            if only_two and ratings.shared.any():  # One figure must not come with two intervals.
                by_pair[None] |= {
                    name: each for name, each in by_pair[two].items() if name not in _FROM_ALL_UNITS
                }

    unit = UnitKind.OUTPUT if by_worst else answers.question.unit
    rows = []
    for pair, estimates in by_pair.items():
        used = ratings.shared[ratings.rows] if pair is None else labels_of_pair(ratings, pair)
        seen = scores_seen_shares(labels.take(used))
        names = None if pair is None else [analysis.data.annotators[person] for person in pair]
        rows += [
            row(estimate, **answers.keys, unit=unit, annotators=copy(names), statistic=statistic) | seen
            for statistic, estimate in estimates.items()
        ]
    return rows


def one_against_rest(ratings: Ratings, code: int) -> Ratings:
    """The ratings as yes or no to one label."""
    return replace(ratings, code=(ratings.code == code).astype(int), scale=(0.0, 1.0))
