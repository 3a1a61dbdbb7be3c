from collections import Counter
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.stats.dealing import PaperToAssign, assign_readers, draw_order, pairs_without_overlap

NAMES = list("abcdefgh")


def loads(dealt, lots, team):
    return [sum(lot.size for lot in lots if name in dealt[lot.paper]) for name in team]


@given(
    st.integers(1, 7),
    st.integers(1, 4),
    st.lists(st.integers(1, 5), min_size=1, max_size=40),
    st.integers(0, 9),
)
def test_every_paper_gets_its_readers_and_every_pair_meets(people, seats, sizes, seed):
    team, seats = NAMES[:people], min(seats, people)
    lots = [PaperToAssign(f"p{number}", size, seats) for number, size in enumerate(sizes)]
    dealt = assign_readers(lots, team, seed)
    assert all(len(readers) == seats for readers in dealt.values())
    if seats > 1 and len(lots) >= comb(people, 2):
        assert pairs_without_overlap(dealt.values(), team) == []
    if len(lots) >= 2 * comb(people, 2):
        assert max(loads(dealt, lots, team)) - min(loads(dealt, lots, team)) <= max(sizes)
    assert assign_readers(lots, team[::-1], seed) == dealt


@pytest.mark.parametrize("people", range(2, 9))
@pytest.mark.parametrize("seats", [1, 2, 3])
def test_equal_papers_give_loads_within_one_paper(people, seats):
    team = NAMES[:people]
    for papers in (3, 7, 20, 50):
        lots = [PaperToAssign(f"p{number}", 4, min(seats, people)) for number in range(papers)]
        shares = loads(assign_readers(lots, team, 0), lots, team)
        assert max(shares) - min(shares) <= 4


def test_ten_papers_in_threes_cover_the_21_pairs_of_seven_people():
    dealt = assign_readers([PaperToAssign(f"p{number}", 1, 3) for number in range(10)], NAMES[:7], 0)
    assert pairs_without_overlap(dealt.values(), NAMES[:7]) == []


@given(st.integers(0, 50), st.sets(st.integers(0, 29), max_size=12))
def test_a_newcomer_takes_only_unstarted_papers_and_meets_everyone(seed, started):
    before = assign_readers([PaperToAssign(f"p{number}", 2, 2) for number in range(30)], NAMES[:3], seed)
    lots = [
        PaperToAssign(paper, 2, 2, fixed=readers if int(paper[1:]) in started else frozenset(), held=readers)
        for paper, readers in before.items()
    ]
    after = assign_readers(lots, NAMES[:4], seed)
    assert all(after[f"p{number}"] == before[f"p{number}"] for number in started)
    assert pairs_without_overlap(after.values(), NAMES[:4]) == []
    assert max(loads(after, lots, NAMES[:4])) - min(loads(after, lots, NAMES[:4])) <= 2
    assert sum(len(after[paper] - before[paper]) for paper in after) <= 17  # The newcomer's own are 15.


def test_finished_work_of_someone_who_left_fills_a_seat():
    lots = [
        PaperToAssign("done", 1, 2, fixed=frozenset("z")),
        PaperToAssign("open", 1, 2, held=frozenset("az")),
    ]
    dealt = assign_readers(lots, ["a", "b"], 0)
    assert dealt == {"done": {"z", "b"}, "open": {"a", "b"}} or dealt == {
        "done": {"z", "a"},
        "open": {"a", "b"},
    }


def test_every_prefix_of_the_draw_is_proportional():
    strata = {
        f"p{number}": "ICLR" if number < 60 else "ACL" if number < 90 else "ICML" for number in range(100)
    }
    order = draw_order(strata, 3)
    for size in range(1, 101):
        found = Counter(strata[paper] for paper in order[:size])
        assert all(abs(found[venue] - size * share) < 1 for venue, share in [("ICLR", 0.6), ("ACL", 0.3)])
    assert draw_order(dict(reversed(strata.items())), 3) == order != draw_order(strata, 4)


def test_each_paper_is_drawn_equally_often():
    strata = {f"p{number}": "" for number in range(10)}
    drawn = Counter(paper for seed in range(2000) for paper in draw_order(strata, seed)[:3])
    assert len(drawn) == 10
    assert sum((times - 600) ** 2 / 600 for times in drawn.values()) < 27.9  # Chi-squared, 9 df, p = 0.001.


@pytest.mark.parametrize("people, papers, seats", [(200, 500, 2), (100, 200, 3), (60, 40, 5)])
def test_a_team_too_large_for_all_pairs_to_meet_has_even_loads_and_repeats_no_pair(people, papers, seats):
    team = [f"n{number}" for number in range(people)]
    lots = [PaperToAssign(f"p{number}", 1 + number % 3, seats) for number in range(papers)]
    dealt = assign_readers(lots, team, 0)
    assert {len(readers) for readers in dealt.values()} == {seats}
    assert max(loads(dealt, lots, team)) - min(loads(dealt, lots, team)) <= 3
    assert len(pairs_without_overlap(dealt.values(), team)) == comb(people, 2) - papers * comb(seats, 2)


def test_newcomers_to_a_large_team_get_their_share_and_meet_everyone():
    team = [f"n{number}" for number in range(44)]
    before = assign_readers([PaperToAssign(f"p{number}", 2, 3) for number in range(600)], team[:40], 0)
    lots = [
        PaperToAssign(paper, 2, 3, fixed=readers if int(paper[1:]) % 4 == 0 else frozenset(), held=readers)
        for paper, readers in before.items()
    ]
    after = assign_readers(lots, team, 0)
    assert all(lot.fixed <= after[lot.paper] for lot in lots)
    assert pairs_without_overlap(after.values(), team) == []
    assert max(loads(after, lots, team)) - min(loads(after, lots, team)) <= 2


@pytest.mark.parametrize(
    "seed, expected",
    [(0, "acd cfg bcd ace abf aeg bdg beg def acf"), (1, "abd aeg acf adf cdg bde abc cef bfg deg")],
)
def test_a_seed_keeps_its_deal_from_release_to_release(seed, expected):
    lots = [PaperToAssign(f"p{number}", 1 + number % 3, 3) for number in range(10)]
    dealt = assign_readers(lots, NAMES[:7], seed)
    assert " ".join("".join(sorted(dealt[lot.paper])) for lot in lots) == expected
