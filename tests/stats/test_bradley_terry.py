"""Strengths against choix, and their jackknife against one that refits with choix."""

import choix
import numpy as np
import pytest
from scipy import stats

from sciread.stats import bradley_terry
from sciread.stats.bradley_terry import Votes, strengths
from sciread.stats.resampling import Resampling


def random_votes(seed, systems=5, papers=12, size=300, spread=1.0):
    random = np.random.default_rng(seed)
    one = random.integers(systems, size=size)
    other = (one + random.integers(1, systems, size=size)) % systems
    merit = random.normal(0, spread, systems)
    seen = merit[one] - merit[other] + random.logistic(size=size)
    return Votes(one, other, np.where(np.abs(seen) < 0.5, 0.5, seen > 0), random.integers(papers, size=size))


def votes_of(*rows):
    return Votes(*map(np.array, zip(*rows, strict=True)))


def by_choix(votes, size, added_ties=0.0):
    wins = np.zeros((size, size))
    np.add.at(wins, (votes.one, votes.other), votes.outcome)
    np.add.at(wins, (votes.other, votes.one), 1 - votes.outcome)
    return choix.ilsr_pairwise_dense(wins + (wins + wins.T > 0) * added_ties / 2, tol=1e-12, max_iter=10_000)


def values(found):
    return [each.value for each in found.estimates]


@pytest.mark.parametrize("seed", range(6))
def test_strengths_with_ties_and_their_intervals_equal_choix_refitted_without_each_paper(seed):
    votes = random_votes(seed)
    (found,) = strengths(votes, Resampling())
    assert not found.has_added_ties
    assert values(found) == pytest.approx(by_choix(votes, 5), abs=1e-8)
    refitted = np.array([by_choix(votes.take(votes.paper != paper), 5) for paper in range(12)])
    margin = stats.t.ppf(0.975, 11) * np.sqrt(11 * refitted.var(0))
    assert [each.high - each.value for each in found.estimates] == pytest.approx(margin, abs=1e-7)
    assert found.gap_errors[0, 1] == pytest.approx(np.sqrt(11 * (refitted[:, 0] - refitted[:, 1]).var()))


def test_fitting_a_few_replicates_at_a_time_changes_nothing(monkeypatch):
    (whole,) = strengths(random_votes(0), Resampling())
    monkeypatch.setattr(bradley_terry, "_CELLS_AT_ONCE", 5 * 25)
    assert strengths(random_votes(0), Resampling())[0].gap_errors == pytest.approx(whole.gap_errors)


def test_a_long_chain_of_lopsided_meetings_converges():
    rows = [(system, system + 1, float(vote > 0), vote) for system in range(29) for vote in range(40)]
    (found,) = strengths(votes_of(*rows), Resampling())
    assert -np.diff(values(found)) == pytest.approx(np.log(39))


def test_two_systems_that_never_lose_to_the_other_two_get_added_ties():
    rows = [(a, b, paper % 2, paper) for a, b in ((0, 1), (2, 3)) for paper in range(10)]
    votes = votes_of(*rows, *((1, 2, 1, paper) for paper in range(10)))
    (found,) = strengths(votes, Resampling())
    assert found.has_added_ties
    assert values(found) == pytest.approx(by_choix(votes, 4, added_ties=1 / 3), abs=1e-8)


def test_always_winning_is_not_taken_for_certainty():
    (found,) = strengths(votes_of(*((0, 1, 1.0, paper) for paper in range(20))), Resampling())
    winner = found.estimates[0]
    assert winner.value == pytest.approx(np.log(20.5 / 0.5) / 2)
    assert winner.high - winner.low > 2


def test_a_system_whose_only_loss_or_only_link_is_on_one_paper():
    rows = [(0, 1, float(paper > 0), paper) for paper in range(10)]
    (found,) = strengths(votes_of(*rows, (1, 2, 0.5, 3)), Resampling())
    assert not found.has_added_ties
    assert found.estimates[0].low < found.estimates[0].value < found.estimates[0].high < 10
    assert (found.estimates[2].low, found.estimates[2].papers) == (None, 1)


def test_groups_that_never_met_are_fitted_apart_with_the_largest_first():
    large = random_votes(1, systems=3)
    small = random_votes(2, systems=2)
    both = Votes(*map(np.append, small, large._replace(one=large.one + 4, other=large.other + 4)))
    first, second = strengths(both, Resampling())
    assert (first.systems.tolist(), second.systems.tolist()) == ([4, 5, 6], [0, 1])
    assert values(first) + values(second) == pytest.approx(
        [*by_choix(large, 3), *by_choix(small, 2)], abs=1e-8
    )


def test_nothing_but_ties_gives_equal_strengths_and_no_interval():
    (found,) = strengths(votes_of(*((0, 1, 0.5, paper) for paper in range(5))), Resampling())
    assert [(each.value, each.low) for each in found.estimates] == [(0, None)] * 2
