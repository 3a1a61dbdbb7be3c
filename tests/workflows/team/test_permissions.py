"""Permissions, tried as real Unix users. Only root can become another user; others test their own files."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from sciread.errors import SciReadError
from sciread.store.permissions import sharing_advice, why_unwritable
from tests.support.builders import small_study
from tests.workflows.team.conftest import finish, log, outputs_of, query

ANA, BEN, LAB = 61001, 61002, 61000
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two Unix users")


def as_user(user, work):
    """Run `work` in a child with that user's rights, and return its text or its refusal."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            if os.geteuid() == 0:
                os.setgroups([LAB])
                os.setgid(user)
                os.setuid(user)
            os.write(writing, str(work() or "").encode())
        except BaseException as error:
            os.write(writing, (str(error) if isinstance(error, SciReadError) else repr(error)).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        text = pipe.read()
    os.waitpid(child, 0)
    return text


def shell(command):
    subprocess.run(command.replace("GROUP", str(LAB)), shell=True, check=True)


@pytest.fixture
def study():
    """ana's study in ana's folder, as a usual umask leaves them."""
    folder = Path(tempfile.mkdtemp(prefix="a lab "))
    small_study(folder / "study.db")
    for path, mode in ((folder, 0o755), (folder / "study.db", 0o644)):
        path.chmod(mode)
        if os.geteuid() == 0:
            os.chown(path, ANA, ANA)
    yield folder / "study.db"
    folder.chmod(0o755)
    shutil.rmtree(folder)


def annotate(study, user):
    return as_user(user, lambda: finish(study, str(user), outputs_of(study)[:1]))


@pytest.mark.parametrize("which", ["file", "folder"])
def test_my_own_read_only_study_is_explained_with_the_mend(study, which):
    (study if which == "file" else study.parent).chmod(0o555)
    message = annotate(study, ANA)
    assert "You may not write" in message
    shell(message.partition("Run: ")[2])
    assert annotate(study, ANA) == ""
    assert as_user(ANA, lambda: why_unwritable(study)) == ""


@as_root
def test_a_colleague_is_told_what_to_ask_for_and_that_works(study):
    message = annotate(study, BEN)
    commands = re.findall(r"chgrp GROUP '.*?' && chmod \S+ '.*?'", message)
    assert len(commands) == 2, message
    for command in commands:
        assert as_user(ANA, lambda command=command: shell(command)) == ""
    assert annotate(study, BEN) == annotate(study, ANA) == ""
    assert len(log(study)) == 4


@as_root
def test_the_owners_advice_lets_a_colleague_recover_from_her_crash(study):
    for path in (study, study.parent):
        os.chown(path, ANA, LAB)
    shell(sharing_advice(study).partition("run: ")[2])
    assert sharing_advice(study) is None

    def crash():
        import sqlite3

        connection = sqlite3.connect(study)
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("UPDATE output_rows SET text = hex(zeroblob(20000))")
        os._exit(0)

    as_user(ANA, crash)
    journal = study.with_name("study.db-journal")
    assert journal.stat().st_gid == LAB
    os.chown(journal, ANA, ANA)
    assert "Never delete it" in annotate(study, BEN)
    os.chown(journal, ANA, LAB)
    assert annotate(study, BEN) == ""
    assert query(study, "SELECT count(*) FROM outputs WHERE length(text) > 100") == [(0,)]


@as_root
def test_a_closed_folder_is_named(study):
    study.parent.chmod(0o700)
    assert f"may not enter the folder {study.parent}" in annotate(study, BEN)


def test_a_sticky_folder_is_advised_against(study):
    study.parent.chmod(0o1777)
    assert "a folder of its own" in sharing_advice(study)
