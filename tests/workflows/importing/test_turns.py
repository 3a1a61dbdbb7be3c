"""Imports that meet: in real processes, on one real file."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from sciread.errors import SciReadError
from sciread.platform.files import folder_lock
from sciread.progress import on_wait
from sciread.records.papers import Paper
from sciread.store import batches, labels, outputs, papers, settings
from sciread.store.new_study import open_for_import
from sciread.workflows.importing.files import add_papers
from sciread.workflows.study import connect
from tests.support.builders import small_study

_AT_THE_SIGNAL = (
    "import signal, sys, sciread.cli as cli, sciread.workflows.importing.files;"
    "signal.signal(signal.SIGINT, signal.default_int_handler);"  # It is ignored in a background job.
    "cli.application(); print(flush=True); sys.stdin.read(); cli.main()"
)


@contextmanager
def started(*commands):
    """Commands that load their code and then all begin in the same moment."""
    with ExitStack() as stack:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        running = []
        for words in commands:
            command = [sys.executable, "-c", _AT_THE_SIGNAL, *map(str, words)]
            running.append(stack.enter_context(subprocess.Popen(command, text=True, **pipes)))
            stack.callback(running[-1].kill)
        for process in running:
            process.stdout.readline()
        for process in running:
            process.stdin.close()
        yield running


def ended(process, code=0):
    said = process.stderr.read()
    assert process.wait() == code and "Traceback" not in said, said
    return said


def outputs_file(folder, name, rows=1):
    made = [
        {"paper": f"p{n}", "abstract": f"We prune {n}.", "system": name, "output": "One."}
        for n in range(rows)
    ]
    (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in made))
    return folder / f"{name}.jsonl"


def labels_file(folder, output, name):
    (folder / f"{name}.csv").write_text(f"output,claim,annotator,support\n{output.id},1,{name},Partial\n")
    return folder / f"{name}.csv"


def test_eight_imports_of_labels_wait_their_turn_and_each_is_told_once(tmp_path):
    study, names = tmp_path / "s.db", [f"rater{n}" for n in range(7)]
    output = small_study(study)[0]
    commands = [
        ("import", "labels", study, labels_file(tmp_path, output, name)) for name in [*names, names[0]]
    ]
    with connect(study) as store, ExitStack() as first:
        first.enter_context(batches.begin(store, "labels", "slow.csv"))
        with started(*commands) as running:
            for process in running:
                told = process.stderr.readline()
                assert "Waiting for the import of slow.csv" in told and f"process {os.getpid()} on" in told
            first.close()
            assert not any("Waiting" in ended(process) for process in running)
        assert sorted(label.annotator for label in labels.of_outputs(store, [output.key])) == names
        assert store.value("SELECT count(*) FROM label_log") == len(names)  # One file came twice.


def test_first_imports_that_race_make_one_study_though_some_are_refused(tmp_path):
    study, names = tmp_path / "s.db", list("abcde")
    (tmp_path / "bad.jsonl").write_text('{"number": 1}\n')
    files = [tmp_path / "bad.jsonl"] * 2 + [outputs_file(tmp_path, name, 3) for name in [*names, "a"]]
    with started(*(("import", "outputs", study, file) for file in files)) as running:
        for file, process in zip(files, running, strict=True):
            ended(process, code=int(file.stem == "bad"))
    with connect(study) as store:
        assert sorted(header.system for header in outputs.headers(store)) == sorted(names * 3)
        assert papers.count(store) == 3


@pytest.mark.parametrize("refused", [0, 6, 8])
def test_threads_that_race_to_make_a_study_lose_nothing_and_leave_no_empty_one(tmp_path, refused):
    def add(study, gate, number):
        def some_papers():
            yield Paper(f"p{number}", abstract=f"Text {number}.")
            if number < refused:
                raise LookupError

        gate.wait()
        add_papers(study, some_papers(), "a list", create=True)

    for attempt in range(3):
        study, gate = tmp_path / f"{attempt}.db", threading.Barrier(8)
        with ThreadPoolExecutor(8) as pool:
            errors = [job.exception() for job in [pool.submit(add, study, gate, n) for n in range(8)]]
        assert [error and type(error) for error in errors] == [LookupError] * refused + [None] * (8 - refused)
        assert study.exists() == (refused < 8)
        if study.exists():
            with connect(study) as store:
                assert papers.count(store) == 8 - refused


def test_looking_at_a_study_that_is_deleted_in_that_moment_makes_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "is_file", lambda path: True)
    with pytest.raises(SciReadError):
        connect(tmp_path / "s.db")
    assert not list(tmp_path.iterdir())


def test_another_programs_lock_on_the_folder_does_not_stop_an_import(tmp_path, monkeypatch):
    monkeypatch.setattr("sciread.platform.files._MAX_LOCK_SECONDS", 0.05)
    with folder_lock(tmp_path, exclusive=True):
        assert "1 new paper" in add_papers(
            tmp_path / "s.db", [Paper("p", abstract="A.")], "a list", create=True
        )


def test_a_refused_import_leaves_its_new_study_to_one_that_has_only_opened_it(tmp_path):
    study = tmp_path / "s.db"
    with ExitStack() as second:
        with pytest.raises(LookupError), open_for_import(study):
            store = second.enter_context(open_for_import(study))
            raise LookupError
        with batches.begin(store, "papers", "file") as batch, batch.finish():
            papers.add(store, [Paper("p1")], batch.id)
    with connect(study) as store:
        assert papers.count(store) == 1


@pytest.mark.parametrize("command", ["import", "remove", "merge"])
def test_other_writers_wait_too_and_ctrl_c_ends_only_the_wait(tmp_path, cli, command):
    study = tmp_path / "s.db"
    cli("import", "outputs", study, outputs_file(tmp_path, "a"))
    cli("backup", study, "-o", tmp_path / "copy.db")
    cli("import", "outputs", tmp_path / "copy.db", outputs_file(tmp_path, "b"))
    words = {
        "import": ("import", "outputs", study, tmp_path / "b.jsonl"),
        "remove": ("import", "remove", study, 1),
        "merge": ("merge", study, tmp_path / "copy.db"),
    }[command]
    with connect(study) as store, ExitStack() as stack:
        with batches.begin(store, "scores", "slow.csv") as batch:
            stopped, patient = stack.enter_context(started(words, words))
            assert "Waiting" in stopped.stderr.readline() and "Waiting" in patient.stderr.readline()
            before = study.read_bytes()
            stopped.send_signal(signal.SIGINT)
            ended(stopped, code=130)
            assert study.read_bytes() == before
            with batch.finish():
                pass
        ended(patient)
        assert outputs.count(store) == (0 if command == "remove" else 2)


def test_a_file_that_came_in_while_a_removal_waited_is_read_again_after_it(tmp_path, cli):
    study, first = tmp_path / "s.db", outputs_file(tmp_path, "a")
    cli("import", "outputs", study, first)
    with connect(study) as store, ExitStack() as stack:
        receipts = settings.get(store, batches.RECEIPTS_SETTING)
        with batches.begin(store, "outputs", "a.jsonl") as batch:
            (removal,) = stack.enter_context(started(("import", "remove", study, 1)))
            assert "Waiting" in removal.stderr.readline()
            with batch.finish():
                settings.put(store, batches.RECEIPTS_SETTING, receipts)
        ended(removal)
    assert "1 new output" in cli("import", "outputs", study, first).stderr


def test_an_import_that_is_killed_while_another_waits_is_cleared_away(tmp_path):
    study = tmp_path / "s.db"
    small_study(study)
    holder = (
        "import sys; from pathlib import Path; from sciread.store import batches, papers, schema\n"
        "with schema.connect(Path(sys.argv[1])) as s, batches.begin(s, 'papers', 'slow') as b:\n"
        "    papers.add(s, [papers.Paper('half')], b.id); print(flush=True); input()"
    )
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", holder, study], **pipes) as process:
        process.stdout.readline()
        token = on_wait.set(lambda line: process.kill())  # It is not reaped until the block ends.
        add_papers(study, [Paper("whole", abstract="New.")], "a list")
        on_wait.reset(token)
    assert process.returncode == -signal.SIGKILL
    with connect(study) as store:
        assert papers.key_of(store, "whole") and not store.row("SELECT 1 FROM paper_rows WHERE id = 'half'")


@pytest.mark.parametrize("host, silence", [(socket.gethostname(), 0), ("elsewhere", 601)])
def test_no_one_waits_for_a_dead_import_with_their_own_number_or_a_long_silent_one(tmp_path, host, silence):
    small_study(tmp_path / "s.db")
    with connect(tmp_path / "s.db") as store:
        store.execute(
            "INSERT INTO batches VALUES (9, 'papers', 'dead', 'open', '', ?, ?, ?, '')",
            [host, os.getpid(), time.time() - silence],
        )
        assert batches.running_import(store) is None
        add_papers(tmp_path / "s.db", [Paper("new", abstract="New.")], "a list")
        assert store.column("SELECT file FROM batches") == ["a list"]
