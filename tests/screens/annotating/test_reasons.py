"""What an annotator adds to an answer in a few keys, and the whole paper beside the source."""

from dataclasses import replace

import pytest

from sciread.readers.protocol import read_protocol
from sciread.records.flags import Passage
from sciread.records.papers import Paper
from sciread.workflows.annotating import review
from tests.support.builders import label, listed, make_study
from tests.support.driving import annotating, judging, saved

INTRODUCTION = "Roofs are an understudied home of moss, and nobody has counted the plants on them."
PAPER = Paper(
    "p",
    title="Moss",
    abstract="Shade raised growth by 12%. Copper halved it. Zinc did **nothing** to it.",
    introduction=INTRODUCTION,
    source=f"1 Introduction\n\n{INTRODUCTION}\n\n2 Method\n\nWe climbed 40 roofs in Bergen with a ladder.",
)
CLAIMS = [
    "Shade raised growth by 12%, whereas copper strips along the ridge killed **every single** plant there.",
    "We climbed 40 roofs in Bergen.",
]


def study_of(tmp_path, protocol="introduction", claims=CLAIMS, labels=lambda output: (), **changes):
    outputs = [listed(PAPER, claims, system, "introduction") for system in "ab"]
    protocol = replace(read_protocol(protocol), **changes)
    return make_study(tmp_path / "study.db", [PAPER], outputs, labels(outputs[0]), protocol)


@pytest.mark.parametrize(
    ("claim", "key", "words"),
    [
        (CLAIMS[0], "b", "copper strips along the ridge killed **every single** plant there"),
        (CLAIMS[0], "a", "Shade raised growth by 12%"),
        (CLAIMS[0], "w", CLAIMS[0][:-1]),
        (
            "We release a new data set of roofs and a model (small, fast) for them.",
            "b",
            "and a model (small, fast) for them",
        ),
    ],
)
async def test_a_clause_is_marked_in_three_keys(tmp_path, claim, key, words):
    study = study_of(tmp_path, claims=[claim])
    async with annotating(study) as user:
        await user.press("m", key, "4")
    ((start, end, kind),) = saved(study)[0].spans
    assert (claim[start:end], kind) == (words, "overclaim")


async def test_the_claim_just_answered_is_commented_and_marked_directly_also_across_outputs(tmp_path):
    study = study_of(tmp_path, "support")
    async with annotating(study) as user:
        await user.press("p", "c", *"half")
        assert "About claim 2, not yet answered" in user.text
        await user.press("up", *" of it", "enter", "u", "M", "w", "2", ";", *"where?", "enter", "A", "s")
        assert "2 of 2 ━" in user.text and "claim 2 of 2" in user.text
    first, second, third = saved(study)
    assert (first.claim, first.value, first.note) == (1, "Partial", "half of it")
    assert (second.value, second.note, len(second.spans), second.true_in_paper) == (
        "Unsupported",
        "where?",
        1,
        True,
    )
    assert (third.claim, third.value, any(third.remarks)) == (1, "Supported", False)
    assert first.output == second.output != third.output


async def test_one_key_cites_the_evidence_a_match_or_a_selection(tmp_path):
    study = study_of(tmp_path, "support")
    async with annotating(study) as user:
        await user.sees("evidence 1 of")
        await user.press("y")
        await user.sees("cites “")
        await user.press("/", *"did nothing", "enter", "y", "y", "y", "p")
        await user.drag(user.position_of("Copper halved"), user.position_of("ved it. Zinc"))
        await user.press("y", "y", "z", "u")
    first, second = saved(study)
    assert first.evidence[-1].text == "Zinc did **nothing** to it." and len(first.evidence) == 2
    assert "Shade raised" in first.evidence[0].text
    assert [passage.text for passage in second.evidence] == ["Copper halv"]
    assert all(
        PAPER.abstract[start:end] == text for each in (first, second) for _, start, end, text in each.evidence
    )


async def test_a_citation_after_the_answer_takes_what_was_in_view_for_that_claim(tmp_path):
    study = study_of(tmp_path, "support", ["Zinc did nothing.", "Shade raised growth."])
    async with annotating(study) as user:
        await user.sees("evidence 1 of")
        await user.press(*"sYs", "/", *"halved", "enter", "Y")
    assert [[passage.text for passage in each.evidence] for each in saved(study)] == [
        ["Zinc did **nothing** to it."],
        ["Copper halved it."],
    ]


async def test_with_no_last_answer_a_comment_is_still_never_read_as_keys(tmp_path):
    study = study_of(tmp_path)
    async with annotating(study) as user:
        await user.press(";", *"but sup", "enter")
    assert [(each.claim, each.value, each.note) for each in saved(study)] == [(1, None, "but sup")]


async def test_the_whole_paper_is_at_hand_and_what_only_it_says_is_noted_beside_the_answer(tmp_path):
    study = study_of(tmp_path)
    async with annotating(study) as user:
        await user.press("a", "s", "/", *"bergen", "enter")
        assert "no match here, but in Whole paper" in user.text and "ladder" not in user.text
        await user.press("shift+tab")
        assert "not given to the system" in user.text and "match 1 of 1" in user.text
        await user.press("y", "a", "u")
    first, second = saved(study)
    assert (first.value, first.true_in_paper) == ("Supported", False)
    assert (second.value, second.true_in_paper, second.shown) == ("Unsupported", True, "abstract only")
    assert second.paper_at_hand
    assert [(each.field, each.text) for each in second.evidence] == [
        ("source", "We climbed 40 roofs in Bergen with a ladder.")
    ]


async def test_with_source_full_the_paper_is_the_source_less_its_introduction(tmp_path):
    study = study_of(tmp_path, source="full")
    async with annotating(study) as user:
        await user.press("s")
        await user.sees("with a ladder")
        assert (
            "understudied" not in user.text and "Whole paper" not in user.text and "True in" not in user.text
        )
        await user.press("R")
        assert "with a ladder" in user.text and "understudied" not in user.text
        await user.press("/", *"understudied", "enter", "a", "s")
    assert {(each.shown, each.true_in_paper, each.paper_at_hand) for each in saved(study)} == {
        ("full text without the introduction", False, False)
    }


async def test_a_question_about_the_reference_opens_it_and_the_reference_is_never_cited(tmp_path):
    study = study_of(tmp_path)
    async with annotating(study) as user:
        await user.press(*"ss")
        assert "understudied" not in user.text
        await user.press("5")
        assert "understudied" in user.text
        await user.click("understudied")
        await user.press("y")
        assert "first click a sentence of the source" in user.text
        await user.press("5")
        assert "understudied" not in user.text and "Copper halved" in user.text
    assert not any(each.evidence for each in saved(study))


async def test_an_adjudicator_is_shown_what_was_cited_before_the_machines_guess(tmp_path):
    start = PAPER.source.index("We climbed")
    cited = Passage("source", start, len(PAPER.source), PAPER.source[start:])

    def labels(output):
        return [
            label(output, 1, "ben", "Unsupported", evidence=(cited,), true_in_paper=True),
            label(output, 1, "cy", "Partial"),
        ]

    async with judging(review.disagreements(study_of(tmp_path, labels=labels), "lead"), (200, 40)) as user:
        await user.sees("cited by ben, 1 of")
        assert "true in the paper" in user.text
        assert "We climbed 40 roofs in Bergen with a ladder." in user.text_in(lambda style: style.underline)


async def test_the_list_of_outputs_shows_where_a_papers_outputs_differ(tmp_path):
    opening = "Sure! Here is the introduction:\n\nMoss on the roofs of northern towns has long been "
    outputs = [
        listed(PAPER, [opening[:31], "", opening[33:] + end], system)
        for system, end in (("a", "feared."), ("b", "loved."))
    ]
    outputs = [replace(each, claims=each.claims[2:]) for each in outputs]
    async with annotating(make_study(tmp_path / "study.db", [PAPER], outputs), size=(80, 24)) as user:
        await user.press("o")
        await user.sees("2 shown")
        assert "… long been feared." in user.text and "… long been loved." in user.text
