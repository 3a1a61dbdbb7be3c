"""Never lose a label: a study that refuses writes, a busy one, kill -9 and a dropped link."""

import json
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from sciread.store import outputs
from sciread.workflows.study import connect
from tests.support.builders import label, small_study
from tests.support.driving import annotating, answers, saved
from tests.support.terminal import Sciread


@pytest.fixture
def study(tmp_path):
    small_study(tmp_path / "study.db")
    return tmp_path / "study.db"


async def test_a_failed_save_shows_at_once_and_is_tried_again(study):
    async with annotating(study) as user:
        away = study.rename(study.with_name("away"))
        await user.press("u")
        await user.sees("NOT SAVING")
        assert "! 1" in user.text and "claim 2 of 2" in user.text
        away.rename(study)
        await user.sees("✗ 1")
        await user.until(lambda: "NOT SAVING" not in user.text)
    assert answers(study) == [(1, "Unsupported")]
    assert not list(user.session.saver._rescue_file.parent.iterdir())


async def test_answers_that_could_not_be_saved_come_in_at_the_next_start_and_never_override_later_ones(study):
    async with annotating(study) as user:
        output = user.session.item.output
        away = study.rename(study.with_name("away"))
        await user.press(*"up")
        await user.sees("Answers waiting: 2")
    away.rename(study)
    with connect(study) as store:
        from sciread.store import labels

        labels.append(store, [label(output, 2, "ana", "Supported", revision=2)])
    async with annotating(study, "ben"):
        pass
    assert len(saved(study)) == 1
    async with annotating(study) as user:
        await user.sees("2 of 6")
    assert sorted(answers(study)) == [(1, "Unsupported"), (2, "Supported")]


async def test_no_key_waits_while_another_program_holds_the_file(study):
    async with annotating(study) as user:
        await user.until(lambda: sum(future.done() for future in user.session.prefetcher._items.values()) > 1)
        with closing(sqlite3.connect(study, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            await user.press(*"ssp")
            await user.sees("2 of 6")
            await user.sees("… 1")
        await user.sees("◐ 1")
    assert len(saved(study)) == 3


async def test_the_list_of_outputs_knows_an_answer_that_is_not_yet_saved(study):
    async with annotating(study) as user:
        with closing(sqlite3.connect(study, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await user.press("u", "o")
            await user.sees("6 shown")
            assert "✗" in user.text and not saved(study)


def test_a_full_disk_is_shown_and_the_answer_goes_in_once_there_is_room(study):
    with Sciread("annotate", study, "--as", "ana", NO_COLOR="1", columns=80, rows=24) as terminal:
        terminal.sees("claim 1 of 2")
        resource.prlimit(terminal.pid, resource.RLIMIT_FSIZE, (2048, resource.RLIM_INFINITY))
        terminal.press("p")
        terminal.sees("NOT SAVING")
        terminal.sees("free space")
        resource.prlimit(terminal.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        terminal.sees("◐ 1")
        terminal.press("s")
        terminal.sees("2 of 6")
        assert terminal.stop(signal.SIGHUP) == 128 + signal.SIGHUP
    assert answers(study) == [(1, "Partial"), (2, "Supported")]
    assert [*study.parent.iterdir()] == [study]


def test_two_people_annotate_real_outputs_through_a_kill_and_get_their_kappa(shared, tmp_path, cli):
    from sklearn.metrics import cohen_kappa_score

    study = tmp_path / "tldr.db"
    cli("import", "papers", study, shared / "data/scitldr/papers.jsonl")
    cli("import", "outputs", study, shared / "data/scitldr/outputs.jsonl", "--protocol", "support")
    with connect(study) as store:
        stored = list(outputs.stream(store))[:20]

    def answer(terminal, keys, done):
        """Answer until so many outputs are done. Returns the keys that are left."""
        terminal.sees("? Help")
        while f" {done} done" not in terminal.text:
            before = terminal.text.split("\n")[0], terminal.text.split("\n")[-5:]
            terminal.press(keys[0])
            keys = keys[1:]
            while (terminal.text.split("\n")[0], terminal.text.split("\n")[-5:]) == before:
                terminal.read(0.2)
            terminal.settle(0.02)
        return keys

    with Sciread("annotate", study, "--as", "ana") as terminal:
        keys = answer(terminal, "sspsu" * 20, 10)
        terminal.press("b")
        terminal.sees("10 of 204")
        while "…" in "".join(line[40:60] for line in terminal.text.split("\n")[1:8]):
            terminal.read(0.2)
        assert terminal.stop() == -signal.SIGKILL
    assert len(saved(study)) == 100 - len(keys)
    with Sciread("annotate", study, "--as", "ana") as terminal:
        terminal.sees("11 of 204")
        answer(terminal, keys, 20)
        terminal.press("q")
        assert terminal.stop(None) == 0
        assert "20 of 204 done" in terminal.text
    with Sciread("annotate", study, SCIREAD_ANNOTATOR="ben") as terminal:
        answer(terminal, "sspu" * 25, 20)
        terminal.press("q")
        assert terminal.stop(None) == 0

    given = {(entry.annotator, entry.output, entry.claim): entry.value for entry in saved(study)}
    units = [(output.key, n) for output in stored for n in range(1, len(output.claims) + 1)]
    expected = cohen_kappa_score(*([given[name, *unit] for unit in units] for name in ("ana", "ben")))
    rows = json.loads(cli("report", study, "--format", "json", "--resamples", 200).stdout)["agreement"]
    (kappa,) = (
        r
        for r in rows
        if (r["statistic"], r["annotators"], r["unit"]) == ("cohen_kappa", ["ana", "ben"], "claim")
    )
    assert (kappa["value"], kappa["n"]) == (pytest.approx(expected), len(units))


def test_annotating_a_file_imports_it_and_scores_and_flags_arrive(tmp_path):
    row = {"source": "Removing half of the experts costs 1.2 points.", "reference": "Half can go."}
    file = tmp_path / "outputs.jsonl"
    file.write_text(json.dumps({**row, "output": "Removing half of the experts costs 2.1 points."}))
    with Sciread("annotate", file, "--as", "ana") as terminal:
        terminal.sees("ROUGE-L")
        terminal.sees("2.1 is not in")
        terminal.press("uq")
        assert terminal.stop(None) == 0
    assert answers(tmp_path / "outputs.db") == [(1, "Unsupported")]
