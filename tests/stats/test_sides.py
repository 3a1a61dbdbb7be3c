import random
from collections import Counter
from itertools import combinations

import pytest

from sciread.stats.sides import Sides


def placed(sides, matches):
    return [
        match[::-1] if turned else match for match, turned in zip(matches, sides.place(matches), strict=True)
    ]


def leads(matches):
    lead = Counter(left for left, _ in matches)
    lead.subtract(right for _, right in matches)
    return lead


def some_matches(rng):
    """Papers that lack systems, of which some pairs are drawn."""
    systems, matches = [f"s{n}" for n in range(rng.choice([2, 3, 4, 7, 20]))], []
    for _ in range(rng.randint(1, 25)):
        possible = list(combinations(rng.sample(systems, rng.randint(2, len(systems))), 2))
        matches += rng.sample(possible, rng.randint(1, min(len(possible), 8)))
    return matches


@pytest.mark.parametrize("seed", range(4))
def test_every_system_is_on_each_side_equally_often_give_or_take_one(seed):
    rng = random.Random(seed)
    for run in range(60):
        matches = some_matches(rng)
        found = placed(Sides(str(run)), matches)
        assert list(map(sorted, found)) == list(map(sorted, matches))
        assert max(map(abs, leads(found).values())) <= 1


def test_the_balance_is_reached_again_whichever_pairs_have_been_answered():
    rng = random.Random(0)
    for run in range(150):
        first = placed(Sides(str(run)), some_matches(rng))
        rng.shuffle(first)
        cut = rng.randrange(len(first))
        rest = placed(Sides("later", first[:cut]), [tuple(sorted(match)) for match in first[cut:]])
        assert max(map(abs, leads(first[:cut] + rest).values())) <= 1


def test_a_crossed_design_is_even_for_every_two_systems_and_for_whoever_stops_early():
    found = placed(Sides("ana"), list(combinations("abcd", 2)) * 50)
    assert set(Counter(found).values()) == {25}
    assert all(max(map(abs, leads(found[:stop]).values())) <= 3 for stop in range(1, 300))


def test_people_get_different_sides():
    assert len({tuple(Sides(name).place([("a", "b")] * 20)) for name in ("ana", "ben", "cy")}) == 3
