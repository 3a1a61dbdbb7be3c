"""Judging whether an output says each key point of its paper."""

from dataclasses import replace

import pytest

from sciread import SciReadError
from sciread.readers.protocol import read_protocol
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol
from sciread.records.scope import Scope
from sciread.store import papers, points, strays
from sciread.text.claims import split_claims
from sciread.workflows import progress
from sciread.workflows.annotating.start import open_session
from sciread.workflows.study import connect, protocol_of
from tests.support.builders import make_study
from tests.support.driving import annotating, saved

POINTS = ("Shade raises growth by 12%.", "Copper strips halve the cover.", "The data are public.")
TEXT = (
    "<think>Copper strips halve the cover, I should say.</think>\n\n## Copper strips and cover\n\n"
    "We studied moss on roofs. In **shade** its growth was 12% higher.\n\n"
    "## References\n\n[1] Lee, A. (2020). Copper strips halve the cover of moss. Roof Science."
)


def study_of(tmp_path, *fields, protocol="coverage", **own):
    its_papers = [Paper(f"p{n}", abstract="We study moss.", **each) for n, each in enumerate(fields)]
    outputs = [
        Output(f"o{paper.id}", paper.key, TEXT, split_claims(TEXT), "bot", **own) for paper in its_papers
    ]
    return make_study(tmp_path / "s.db", its_papers, outputs, protocol=protocol), its_papers


def work_progress(study):
    with connect(study) as store:
        return progress.work_progress(store, protocol_of(store), "ana")[:2]


@pytest.mark.parametrize(
    ("fields", "own", "wanted"),
    [
        ({"points": ("P.",), "contributions": ("C.",), "reference": ("R.",)}, {}, ("P.",)),
        ({"contributions": ("C.", " ", "D. E."), "reference": ("R.",)}, {}, ("C.", "D. E.")),
        ({"reference": ("It grows. It is green.", "Second.")}, {}, ("It grows.", "It is green.")),
        ({"tldr": "Short.", "reference": ("R.",)}, {"task": "tldr"}, ("Short.",)),
        ({}, {"reference": ("Its own row's.",)}, ("Its own row's.",)),
        ({"extra": {"points": 7}}, {}, ()),
        ({"introduction": "Of another task."}, {}, ()),
    ],
)
def test_points_are_the_list_else_the_contributions_else_the_references_sentences(
    tmp_path, fields, own, wanted
):
    study, (paper,) = study_of(tmp_path, fields, **own)
    with connect(study) as store:
        assert points.of_task(store, paper.key, own.get("task", "summary")) == wanted
    assert work_progress(study) == (0, bool(wanted))


async def test_the_best_passage_is_marked_and_never_lies_in_reasoning_a_heading_or_a_reference(tmp_path):
    study, _ = study_of(tmp_path, {"points": POINTS})
    async with annotating(study) as user:
        await user.sees("evidence 1 of")
        assert "point 1 of 3" in user.text and "I should say" not in user.text
        await user.press("y", "3")
        await user.sees("no passage found")
        await user.press("1")
        await user.sees("✗ 2")
        assert "✓ 1" in user.text and work_progress(study) == (0, 1)
        await user.press("m")
        assert "only where claims are judged" in user.text
        await user.press("2")
        await user.sees("All done")
        assert "◐ 3" in user.text
    first, *_ = found = saved(study)
    assert [(each.claim, each.point, each.value) for each in found] == [
        (0, 1, "Covered"), (0, 2, "Missing"), (0, 3, "Partly"),
    ]  # fmt: skip
    ((field, start, end, text),) = first.evidence
    assert (field, text, TEXT[start:end]) == ("output", *["In **shade** its growth was 12% higher."] * 2)
    assert work_progress(study) == (1, 1)


async def test_claims_points_and_rubric_follow_each_other_with_their_own_signs(tmp_path):
    support, _, _, clarity = read_protocol("summary").questions
    protocol = Protocol((clarity, *read_protocol("coverage").questions, support))
    study, _ = study_of(tmp_path, {"points": POINTS[:2]}, protocol=protocol)
    async with annotating(study) as user:
        await user.press("u", "u", "u")
        await user.sees("Key points")
        assert "✗" not in user.text
        await user.click("Copper strips halve the cover.")
        await user.press("3", "4")
        await user.sees("point 1 of 2")
        await user.press("3")
        await user.sees("All done")
    assert [each.unit.kind for each in saved(study)] == [*["claim"] * 3, "point", "output", "point"]
    assert work_progress(study) == (1, 1)


async def test_a_paper_without_points_is_no_part_of_the_work(tmp_path):
    study, _ = study_of(tmp_path, {}, {"points": POINTS[:1]}, {})
    async with annotating(study) as user:
        assert "1 of 1" in user.text and "0 done" in user.text
        await user.press("3")
        await user.sees("All done")
    with pytest.raises(SciReadError, match="No key points to ask about"):
        open_session(study, "ana", scope=Scope([("paper", "p0")]))


async def test_points_stay_as_they_were_once_one_has_a_label(tmp_path):
    study, its_papers = study_of(tmp_path, {"contributions": POINTS}, {"contributions": POINTS})
    async with annotating(study) as user:
        await user.press("3")
    with connect(study) as store:
        for paper in its_papers:
            papers.update(store, paper.key, {"points": ("Something new.",)})
    async with annotating(study) as user:
        assert "point 2 of 3" in user.text
        await user.press("1", "1")
        await user.sees("Something new.")


async def test_an_answer_follows_its_point_where_others_were_fixed_meanwhile(tmp_path):
    study, (paper,) = study_of(tmp_path, {"points": POINTS})
    async with annotating(study) as user:
        with connect(study) as store:
            points.fix(store, {points.PaperTask(paper.key, "summary"): ["Another.", POINTS[0]]})
        await user.press("3", "1")
        await user.sees("had just been corrected")
        assert "Another." in user.text
    assert [(each.point, each.value) for each in saved(study)] == [(2, "Covered")]
    with connect(study) as store:
        assert [(each.words, each.label.value) for each in strays.kept(store)] == [(POINTS[1], "Missing")]


async def test_signs_follow_the_words_of_options_that_run_best_first(tmp_path):
    question = replace(read_protocol("coverage").questions[0], options=("Covered", "Missing"), anchors={})
    study, _ = study_of(tmp_path, {"points": POINTS}, protocol=Protocol((question,)))
    async with annotating(study) as user:
        await user.press("2")
        await user.sees("✗ 1")
