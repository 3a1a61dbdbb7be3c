import errno
import fcntl
import sys

import pytest

from sciread.errors import SciReadError
from sciread.platform.files import atomic_write
from sciread.store import schema


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "a.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(target, overwrite=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    target = tmp_path / "a.db"
    with pytest.raises(SciReadError, match="already exists"), atomic_write(target, overwrite=False) as draft:
        draft.write_text("ours")
        target.write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("supported", [True, False], ids=["own disk", "network share"])
def test_macos_is_asked_for_a_full_sync_before_the_rename(tmp_path, monkeypatch, supported):
    target, asked = tmp_path / "a.txt", []

    def control(descriptor, command):
        asked.append((command, target.exists()))
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    with atomic_write(target, overwrite=False) as draft:
        draft.write_text("kept")
    assert asked == [(51, False), (51, True)]  # The draft, then its folder.
    assert target.read_text() == "kept"


def test_a_study_asks_sqlite_for_full_syncs(tmp_path):
    with schema.create(tmp_path / "s.db") as store:
        assert store.value("PRAGMA fullfsync") == 1
