"""Answers of several options or in words, and a protocol's own kinds of error."""

from pathlib import Path

import pytest

from sciread.records.labels import Label
from tests.support.driving import annotating, saved

STUDY = Path("s.db")
FAULTS = "{name: faults, unit: output, options: [Wordy, Promotional, Off topic], multiple: true}"
MEND = "{name: mend, unit: output, prompt: What would you change?, text: true}"
CLARITY = "{name: clarity, unit: output, options: [1, 2, 3]}"


def values():
    return [label.value for label in saved(STUDY)]


def protocol(*questions, settings=""):
    return f"{settings}\nquestions: [{', '.join(questions)}]"


@pytest.fixture
def ask(desk):
    def start(*questions, **more):
        desk.save("p.yaml", protocol(*questions, **more))
        desk.with_outputs()

    return start


async def test_each_tick_is_saved_and_enter_goes_on(ask):
    ask(FAULTS, CLARITY.replace("}", ", optional: true}"))
    async with annotating(STUDY) as user:
        await user.press("3", "2", "1", "2")
        await user.until(lambda: values() == ['["Off topic", "Wordy"]'])
        assert "1 of 3" in user.text and "[x] Wordy" in user.text.replace("\xa0", " ")
        await user.press("enter")
        await user.sees("2 of 3")
        await user.click("Enter None of these")
        await user.click("Promotional")
        await user.click("Enter Done")
        await user.sees("All done")
        await user.press("z")
    assert values() == ['["Off topic", "Wordy"]', "[]", None]


async def test_the_letters_of_an_answer_in_words_are_no_keys(ask):
    ask(CLARITY, MEND)
    async with annotating(STUDY) as user:
        await user.press("2", *"quiz 1 [b]x", "enter", "3", "enter")
        assert "This needs an answer" in user.text and "2 of 3" in user.text
        await user.press("-", "1", *"half", "escape", "enter", *"whole")
        await user.click("k Back")
        assert "clarity, 1 of 2" in user.text and "3 of 3" in user.text
    assert values() == ["2", "quiz 1 [b]x", "3", "NC", "1", "whole"]


async def test_optional_words_are_offered_and_enter_passes_them_by(ask):
    ask(CLARITY, MEND.replace("}", ", optional: true}"))
    async with annotating(STUDY) as user:
        await user.press("2", "enter", "3", *"Less.", "enter")
        await user.sees("3 of 3")
    assert values() == ["2", "3", "Less."]


async def test_several_options_follow_a_rename_and_may_be_reordered(ask, desk):
    ask(FAULTS)
    async with annotating(STUDY) as user:
        await user.press("1", "3")
    for options in ("Long, Promotional, Off topic", "Off topic, Long, Promotional"):
        desk.cli(
            "protocol",
            STUDY,
            desk.save("p.yaml", protocol(FAULTS.replace("Wordy, Promotional, Off topic", options))),
        )
    assert values() == ['["Long", "Off topic"]']
    for changed, cause in (
        (FAULTS.replace("true", "false"), "to one option"),
        (FAULTS.replace("Wordy, ", "Long, Cut off, "), "adds Cut off"),
        (FAULTS.replace(", Off topic", ""), "drops"),
    ):
        assert cause in desk.cli("protocol", STUDY, desk.save("p.yaml", protocol(changed)), code=1).stderr


async def test_a_late_answer_that_was_not_offered_an_option_keeps_a_question_of_its_own(ask, desk):
    ask(FAULTS)
    async with annotating(STUDY) as user:
        question = user.session.question
        desk.cli("protocol", STUDY, desk.save("p.yaml", protocol(FAULTS.replace("]", ", Cut off]"))))
        late = Label(user.session.item.output.key, 0, "ben", "faults", question.value_of(["Wordy"]))
        user.session.saver.save(late, question, user.session.item)
    assert [label.question for label in saved(STUDY)] == ["faults_apart"]


async def test_words_that_were_taken_back_are_there_to_be_mended(ask):
    ask(CLARITY, MEND)
    async with annotating(STUDY) as user:
        await user.press("2", *"Too long", "enter", "z", *"; expand 1", "enter")
    assert values() == ["2", "Too long; expand 1"]


async def test_a_late_answer_of_another_form_keeps_a_question_of_its_own(ask, desk):
    ask(CLARITY, MEND.replace("mend", "faults"))
    async with annotating(STUDY) as user:
        desk.cli("protocol", STUDY, desk.save("p.yaml", protocol(CLARITY, FAULTS)))
        await user.press("1", *"Wordy", "enter")
    assert [(label.question, label.value) for label in saved(STUDY)][1:] == [("faults_apart", "Wordy")]


@pytest.mark.parametrize(
    ("settings", "key", "kind"),
    [("", "6", "contradiction"), ("error_kinds: [typo, made up]", "2", "made up")],
)
async def test_marks_take_the_protocols_kinds_of_error(ask, desk, settings, key, kind):
    support = "{name: support, unit: claim, options: [Unsupported, Partial, Supported]}"
    ask(support, settings=settings)
    async with annotating(STUDY) as user:
        await user.press("m", "w", "7", key)
    assert [mark.kind for mark in saved(STUDY)[0].spans] == [kind]
    changed = desk.save("p.yaml", protocol(support, settings="error_kinds: [new]"))
    told = " ".join(desk.cli("protocol", STUDY, changed).stderr.split())
    assert told.count("keep that kind") == 1 and f"marked as {kind}" in told
