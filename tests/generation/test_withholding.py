import textwrap

import pytest

from sciread.generation import withholding
from sciread.records.papers import Paper, Section

INTRODUCTION = (
    "Sparse models route each token to a few specialised experts. Their efficiency has made them the "
    "first choice for training at scale.\n\nYet nobody knows how many experts a finished model needs. "
    "We find that half of them suffice."
)
METHOD = "We rank experts by their load. The router is then retrained for one epoch."
REPARSED = textwrap.fill(INTRODUCTION, 40).replace("specialised", "special-\nised").replace("fi", "ﬁ")


@pytest.mark.parametrize(
    "paper",
    [
        Paper("same text", introduction=INTRODUCTION, source=f"{INTRODUCTION}\n\n{METHOD}"),
        Paper("other parser", introduction=INTRODUCTION, source=f"{REPARSED}\n{METHOD}"),
        Paper(
            "one line", introduction=INTRODUCTION, source=" ".join(f"{INTRODUCTION.upper()} {METHOD}".split())
        ),
        Paper("heading", source=f"1 Introduction\n{INTRODUCTION}\n2 Pruning\n{METHOD}"),
        Paper("markdown", source=f"# Introduction\n\n{INTRODUCTION}\n\n# Pruning\n\n{METHOD}"),
        Paper(
            "sections",
            source=f"Introduction\n\n{INTRODUCTION}\n\nPruning\n\n{METHOD}",
            sections=(Section("Introduction", 0), Section("Pruning", len(INTRODUCTION) + 16)),
        ),
        Paper(
            "partly known",
            introduction=INTRODUCTION.partition("\n")[0],
            source=f"1. Introduction\n{INTRODUCTION}\n2. Pruning\n{METHOD}",
        ),
        Paper(
            "repeated later",
            introduction=INTRODUCTION,
            source=f"{INTRODUCTION}\n\n{METHOD} Sparse models route each token to a few specialised experts.",
        ),
    ],
    ids=lambda paper: paper.id,
)
def test_no_part_of_the_introduction_stays_in_the_body(paper):
    body = withholding.body_without_introduction(paper)
    assert METHOD in body
    assert not any(word in body.casefold() for word in ("sparse", "scale", "nobody", "half of"))


def test_a_text_whose_introduction_cannot_be_found_gives_no_body():
    assert withholding.body_without_introduction(Paper("p", source=f"{INTRODUCTION} {METHOD}")) is None


def test_an_abstract_at_the_head_of_a_full_text_goes_and_a_mere_echo_stays():
    headed = Paper("p", abstract=INTRODUCTION, source=f"{REPARSED}\n\n{METHOD}")
    assert withholding.body_without_abstract(headed).strip() == METHOD
    echoed = Paper("p", abstract=INTRODUCTION, source=f"We find that half of them suffice. {METHOD}")
    assert withholding.body_without_abstract(echoed) == echoed.source
