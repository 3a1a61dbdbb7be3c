"""The review of the units on which a judge and people differ."""

import pytest

from sciread import SciReadError, open_study
from sciread.records.scope import Scope
from sciread.store import answer_sightings, labels
from sciread.workflows.annotating import review, sightings
from sciread.workflows.study import connect
from tests.support.builders import label, small_study
from tests.support.driving import judging, saved

ANSWERS = (
    ("Supported", "Supported", "Partial"),
    ("Supported", "Supported", "Supported"),
    ("Unsupported", "Unsupported", "Supported"),
    ("Unsupported", "Partial", "Partial"),
    ("Unsupported", "Partial", "Supported"),
    ("Unsupported", "Unsupported", "Unsupported"),
)
"""Ana's, Ben's and the judge's, for the first claim of each output."""


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


@pytest.fixture
def outputs(study):
    made = small_study(study, paper_count=3)
    for output, (ana, ben, _) in zip(made, ANSWERS, strict=True):
        add(study, label(output, 1, "ana", ana), label(output, 1, "ben", ben))
    return made


def add(study, *given):
    with connect(study) as store:
        labels.append(store, given)


def run_judge(study, outputs, name="llm", column=2):
    for number, (output, values) in enumerate(zip(outputs, ANSWERS, strict=True)):
        add(study, label(output, 1, name, values[column], kind="model", note=f"ground {number}"))


async def test_the_widest_gap_comes_first_and_no_answer_flatters_the_judge(study, outputs):
    run_judge(study, outputs)
    before = open_study(study).report(resamples=10)
    async with judging(review.judge(study, "ana")) as user:
        await user.sees("ground 2")
        assert "1 of 3" in user.text
        assert "llm (model): Supported" in user.text
        assert "ben: Unsupported" in user.text
        await user.press("s")
        await user.sees("ground 4")
    async with judging(review.judge(study, "ana")) as user:
        await user.sees("ground 4")
        await user.press("s")
        await user.sees("ground 0")
        await user.press("p")
    assert [each.output for each in saved(study) if each.kind == "review"] == [
        outputs[n].key for n in (2, 4, 0)
    ]
    after = open_study(study).report(resamples=10)
    for name in ("judge_agreement", "judge_confusion", "judge_detection", "agreement", "systems"):
        assert after[name] == before[name]
    sightings.flush_all()
    with connect(study) as store:
        assert {row["output"] for row in answer_sightings.rows_of(store)} == {
            outputs[n].key for n in (0, 2, 4)
        }


def test_the_queue_says_why_it_has_nothing_and_which_judges_there_are(cli, study, outputs):
    with pytest.raises(SciReadError, match=r"No judge has answered.*judge_protocol"):
        review.judge(study, "lead")
    add(study, label(outputs[0], 2, "early", "Partial", kind="model"))
    with pytest.raises(SciReadError, match="No unit has both a model's answer and an annotator's"):
        review.judge(study, "lead")
    run_judge(study, outputs)
    run_judge(study, outputs, "Echo", column=0)
    for model in ("", "other"):
        with pytest.raises(SciReadError, match="Give --model one of: Echo, llm"):
            review.judge(study, "lead", model)
    with pytest.raises(SciReadError, match="Echo and people differ on no unit that"):
        review.judge(study, "lead", "echo")
    with pytest.raises(SciReadError, match="llm and people differ on no unit there"):
        review.judge(study, "lead", "llm", Scope([("system", outputs[1].system)]))
