import pytest

from sciread.generation.stated import find_stated

A, B, C = "We prune sparse experts", "We retrain the router on 2.5 M tokens", "We release a benchmark"
BEFORE = "Large models are slow (1) to train and (2) to serve. We look into that.\n\n"
AFTER = "The rest of this paper is organised as follows. Section 2 gives the background."


@pytest.mark.parametrize(
    "listing",
    [
        f"Our contributions are as follows:\n• {A}.\n• {B}.\n• {C}.\n\n",
        f"Our main contributions are:\n\n•\n\n{A}.\n•\n\n{B}.\n•\n\n{C}.\n\n",
        f"In sum, we make three contributions:\n\n- {A}.\n\n- {B}.\n\n- {C}.\n",
        f"Contributions. 1. {A}. 2. {B}. 3. {C}. ",
        f"1.1 Contributions\n\n1) {A}.\n2) {B}.\n3) {C}.\n\n",
        f"The contributions of this work are threefold: (i) {A}; (ii) {B}; and (iii) {C}. Results follow. ",
        f"We contribute the following: (a) {A}, (b) {B} and (c) {C}. ",
        f"Our key contri-\nbutions: • {A}. • {B}. • {C}. 2 Related Work Pruning is old. ",
        f"Our contribution is threefold. First, {A}. Second, {B}. Finally, {C}. ",
        f"Our contributions are these. C1: {A}. C2: {B}. C3: {C}. ",
    ],
)
def test_each_way_to_list_contributions(listing):
    stated = find_stated(BEFORE + listing + AFTER)
    assert [item.removesuffix(".") for item in stated.items] == [A, B, C]
    assert "ontri" in stated.context and A not in stated.context


def test_items_keep_their_sentences_and_their_references():
    first, second = f"{A} with Eq. (2) as the loss (Section 2) and test it.", f"{B}. It helps. It is cheap."
    text = f"Our contributions:\n(1) {first}\n(2) {second}\n\nA new paragraph."
    assert find_stated(text).items == (first, second)


def test_a_later_list_is_not_joined_to_the_first():
    text = f"Our contributions:\n• {A}.\n• {B}.\n\nWe ask:\n• Why does it work?\n• When is it safe?"
    assert find_stated(text).items == (f"{A}.", f"{B}.")


@pytest.mark.parametrize(
    "text",
    [
        f"We ask two questions:\n• {A}.\n• {B}.",
        f"Our main contribution is this:\n• {A}.",
        f"Our main contribution is a method.\n\nIt has two steps:\n1. {A}.\n2. {B}.",
        f"We weigh the contribution of each expert: (1) {A}, (2) {B}.",
        "Our contributions are in (1) speed and (2) size.",
        "",
    ],
)
def test_without_a_marker_and_two_items_there_is_no_list(text):
    assert find_stated(text) is None
