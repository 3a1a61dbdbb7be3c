import shlex
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.platform import shell
from tests.support.builders import small_study


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(shell, "WINDOWS", True)


@given(st.lists(st.text()))
def test_a_posix_shell_reads_a_command_back(words):
    assert shlex.split(shell.command(*words)) == ["sciread", *words]


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (PureWindowsPath(r"C:\Users\müller\study.db"), r"C:\Users\müller\study.db"),
        (r"\\server\share\my study.db", r'"\\server\share\my study.db"'),
        ("R&D(2).db", '"R&D(2).db"'),
        ("ana's.db", '"ana\'s.db"'),
        ("my folder\\", r'"my folder\\"'),
        ('say "no"', r'"say \"no\""'),
        ("ana,ben", '"ana,ben"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes_and_only_where_needed(windows, word, typed):
    assert shell.quote(word) == typed


def test_messages_on_windows_suggest_what_its_shells_take(windows, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("my study.db", "other.db"):
        small_study(tmp_path / name)
    assert 'Next: sciread annotate "my study.db"' in cli("status", "my study.db").stderr
    assert 'sciread import list "my study.db"' in cli("import", "remove", "my study.db", 9, code=1).stderr
    refusal = cli("merge", "my study.db", "other.db", code=1).stderr
    assert 'labels.jsonl and then: sciread import labels "my study.db" labels.jsonl' in refusal
    cli("backup", "my study.db")
    (tmp_path / "my study.db").write_bytes(b"lost")
    damaged = cli("check", "my study.db", code=1)
    assert 'copy "my study.backup-' in damaged.stdout + damaged.stderr
