"""The study changes while a screen is open: its protocol, a text, or the file itself."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.driving import annotating, answers, saved

STUDY = Path("s.db")


def text(words):
    return [{"id": "a", "paper": "p", "source": "We prune.", "output": f"{words} It is cheap. It is fast."}]


@pytest.fixture(autouse=True)
def study(desk):
    desk.take("outputs", text("Pruning works."), "--protocol", "p.yaml")


def edit(desk, old, new):
    desk.cli("protocol", STUDY, desk.save("p.yaml", Path("p.yaml").read_text().replace(old, new)))


async def test_answers_before_and_after_a_rename_count_and_the_screen_shows_the_new_text(desk):
    async with annotating(STUDY) as user:
        await user.press("p")
        await user.sees("◐ 1")
        edit(desk, "Partial", "Half")
        await user.press("p")
        await user.sees("Half")
        await user.press("p")
        await user.sees("◐ 3")
        assert "◐ 1" in user.text and "◐ 2" in user.text
    assert answers(STUDY) == [(1, "Half"), (2, "Half"), (3, "Half")]
    assert "is sound" in desk.cli("check", STUDY).stdout


async def test_an_answer_to_a_question_that_was_dropped_brings_it_back_as_optional(desk):
    async with annotating(STUDY) as user:
        edit(desk, "name: support, unit: claim", "name: other, unit: output")
        await user.press("u")
        await user.sees("✗ 1")
    assert "optional: true" in desk.cli("protocol", STUDY).stdout
    assert "is sound" in desk.cli("check", STUDY).stdout
    assert desk.fields("outputs", "verdict") == [("unsupported",)]


async def test_an_answer_to_a_corrected_text_gets_one_notice_and_counts_if_the_text_comes_back(desk):
    async with annotating(STUDY) as user:
        old_work = user.session.worklist
        desk.take("outputs", text("Pruning helps."), name="fixed.jsonl")
        await user.press("u")
        await user.until(lambda: user.session.worklist is not old_work)
        await user.sees("had just been corrected or removed")
        await user.press("s")
        assert "Pruning helps." in user.text and "NOT SAVING" not in user.text and "✓ 1" not in user.text
    async with annotating(STUDY) as user:
        assert "corrected" not in user.text and "NOT SAVING" not in user.text
    report = desk.cli("check", STUDY)
    assert 'ana, a, claim 1, support: Unsupported ("Pruning works.")' in report.stdout + report.stderr
    assert not saved(STUDY)
    desk.cli("import", "remove", STUDY, 2)
    assert answers(STUDY) == [(1, "Unsupported")]


async def test_after_the_notice_the_corrected_text_can_be_judged(desk):
    async with annotating(STUDY) as user:
        desk.take("outputs", text("Pruning helps."), name="fixed.jsonl")
        await user.press("u")
        await user.sees("Press g")
        await user.press(*"gp")
        await user.sees("◐ 1")
    assert answers(STUDY) == [(1, "Partial")]


async def test_an_answer_follows_its_text_through_a_removal_and_a_new_import(desk):
    async with annotating(STUDY) as user:
        desk.cli("import", "remove", STUDY, 1)
        desk.take("outputs", text("Pruning works."), "--protocol", "p.yaml")
        await user.press("u")
        await user.sees("✗ 1")
    assert answers(STUDY) == [(1, "Unsupported")]


def to_another_disk(source, target):
    shutil.copy2(source, target)
    source.unlink()


@pytest.mark.parametrize("move", [os.rename, to_another_disk])
async def test_rescued_answers_reach_the_moved_study_and_not_a_backup(desk, move):
    backup, moved = Path(shutil.copy(STUDY, "backup.db")), Path("moved.db")
    os.utime(backup, (0, 0))
    async with annotating(STUDY) as user:
        move(STUDY, moved)
        await user.press("u")
        await user.sees("has been moved or deleted")
    async with annotating(backup) as user:
        assert "belong to another copy" in user.session.rescue_notes[0]
    assert not saved(backup)
    async with annotating(moved) as user:
        await user.sees("✗ 1")
    assert answers(moved) == [(1, "Unsupported")]


async def test_an_older_copy_in_the_studys_place_gets_the_whole_sitting_and_the_study_its_own(desk):
    shutil.copy(STUDY, "backup.db")
    async with annotating(STUDY) as user:
        await user.press("s")
        await user.sees("✓ 1")
        moved = STUDY.rename("moved.db")
        await user.press("u")
        await user.sees("NOT SAVING")
        Path("backup.db").replace(STUDY)
        await user.sees("✗ 2")
    async with annotating(moved) as user:
        await user.sees("✗ 2")
    assert answers(STUDY) == answers(moved) == [(1, "Supported"), (2, "Unsupported")]


async def test_ticked_answers_outlast_a_replacement_after_the_last_of_them():
    shutil.copy(STUDY, "backup.db")
    async with annotating(STUDY) as user:
        await user.press("s")
        await user.sees("✓ 1")
        Path("backup.db").replace(STUDY)
    assert answers(STUDY) == [(1, "Supported")]


async def test_another_study_under_the_same_name_gets_nothing(desk):
    desk.take("outputs", text("Pruning works."), study="other.db")
    async with annotating(STUDY) as user:
        Path("other.db").replace(STUDY)
        await user.press("s")
        await user.sees("is now another study")
    assert not saved(STUDY)
