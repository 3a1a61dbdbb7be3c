import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from sciread.stats.pair_draw import PaperToPair, draw_pairs, linked_groups, possible_pairs


def matches_of(papers, drawn):
    return [
        (paper.systems[a], paper.systems[b]) for paper, own in zip(papers, drawn, strict=True) for a, b in own
    ]


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


def group_count(matches, systems):
    met = np.zeros((len(systems), len(systems)))
    for one, other in matches:
        met[systems.index(one), systems.index(other)] = 1
    return connected_components(met, directed=False)[0]


@pytest.mark.parametrize(
    ("system_count", "paper_count", "size", "lacking"),
    [(4, 20, 1, 0), (5, 7, 2, 0), (6, 40, 3, 0.3), (60, 59, 1, 0), (60, 70, 1, 0.5), (60, 40, 3, 0.3)],
)
def test_systems_come_up_and_meet_evenly_and_stay_linked(system_count, paper_count, size, lacking):
    systems = [f"s{n:02}" for n in range(system_count)]
    for seed in range(2):
        rng = random.Random(seed)
        papers = [
            PaperToPair(tuple(s for s in systems if rng.random() >= lacking)) for _ in range(paper_count)
        ]
        matches = matches_of(papers, draw_pairs(papers, size, "", seed))
        assert spread(Counter(name for match in matches for name in match), systems) <= 2
        assert spread(Counter(matches), list(combinations(systems, 2))) <= 1
        assert group_count(matches, systems) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_system_with_one_paper_gets_that_papers_pair_wherever_it_stands(seed):
    papers = [PaperToPair(("a", "b", "c"))] * 6
    papers.insert(seed, PaperToPair(("a", "b", "c", "rare")))
    assert any("rare" in match for match in matches_of(papers, draw_pairs(papers, 1, "", seed)))


def test_the_seed_decides():
    papers = [PaperToPair(tuple("abcde"))] * 10
    assert draw_pairs(papers, 2, "", 1) == draw_pairs(papers, 2, "", 1) != draw_pairs(papers, 2, "", 2)


def test_two_outputs_of_one_system_come_last():
    papers = [PaperToPair(("a", "a", "a", "b"))] * 5
    assert set(matches_of(papers, draw_pairs(papers, 3, "", 0))) == {("a", "b")}


@given(
    st.lists(st.lists(st.sampled_from("abcde"), max_size=5), max_size=6),
    st.integers(0, 4),
    st.sampled_from(["", "a"]),
    st.randoms(use_true_random=False),
)
def test_each_paper_gets_its_number_of_distinct_pairs_and_priorities_hold(layouts, size, baseline, rng):
    papers = [
        PaperToPair(tuple(own), {pair: (rng.randrange(3),) for pair in combinations(range(len(own)), 2)})
        for own in layouts
    ]
    drawn = draw_pairs(papers, size, baseline, 0)
    for paper, own in zip(papers, drawn, strict=True):
        possible = set(possible_pairs(paper.systems, baseline))
        assert len(own) == len(possible.intersection(own)) == min(size or len(possible), len(possible))
        assert all(paper.priorities[a] >= paper.priorities[b] for a in own for b in possible.difference(own))
    matches = matches_of(papers, drawn)
    assert not baseline or all(match.count(baseline) == 1 for match in matches)
    assert len(linked_groups(matches, "abcde")) == group_count(matches, list("abcde"))
