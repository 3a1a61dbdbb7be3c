"""`--version`, `--log` and `-o`."""

import tomllib
from pathlib import Path

import pytest

from sciread.platform import log
from sciread.store.schema import format_version
from tests.support.builders import small_study
from tests.support.driving import annotating
from tests.support.terminal import Sciread


def logged(stderr):
    return Path(stderr.partition("bug report is ")[2].splitlines()[0]).read_text(encoding="utf-8")


def test_the_version_is_the_projects(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    expected = f"sciread {project['project']['version']} (study format {format_version()})\n"
    assert cli("--version").stdout == expected


def test_the_log_of_a_refusal_says_where_it_arose_and_nothing_of_the_users(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    rows = tmp_path / "secret.csv"
    rows.write_text("secret_a,secret_b\nsecret one,secret two\n")
    arguments = [
        "import",
        "outputs",
        tmp_path / "secret.db",
        rows,
        "--map=output=secret",
        "--sheet",
        "--secret",
    ]
    for line in (["--log", *arguments], [*arguments, "--log"]):
        said = cli(*line, code=1).stderr
        text = logged(said)
        assert "secret" in said
        assert "secret" not in text and str(tmp_path) not in text
        assert "command: import outputs ... ... --map --sheet ..." in text
        assert "SciReadError" in text and "sciread.workflows.importing" in text and "textual " in text


def test_no_log_is_written_unless_asked(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    assert cli("status", tmp_path / "absent.db", code=1).stderr.count("\n") == 1
    assert not (tmp_path / "state").exists()


def test_the_log_of_the_screen_has_saves_and_no_answer_name_or_comment(tmp_path):
    small_study(tmp_path / "secret.db")
    with Sciread(
        "annotate", tmp_path / "secret.db", "--as", "secret", "--log", XDG_STATE_HOME=str(tmp_path)
    ) as user:
        user.sees("? Help")
        user.press("csecret\ruq")
        assert user.stop(None) == 0
    (path,) = tmp_path.glob("sciread/logs/*.log")
    text = path.read_text(encoding="utf-8")
    assert "opened the screen columns=120 rows=32" in text and "saved answers" in text
    assert not any(word in text for word in ("secret", "Unsupported", "prune"))


async def test_a_crash_of_the_screen_is_logged_without_its_message(tmp_path, monkeypatch):
    def crash(screen):
        raise KeyError("secret")

    small_study(tmp_path / "s.db")
    monkeypatch.setattr("sciread.screens.annotating.screen.AnnotationScreen.action_theme", crash)
    with log.recording(["annotate"]) as path, pytest.raises(KeyError):
        async with annotating(tmp_path / "s.db") as user:
            await user.press("t")
    text = path.read_text(encoding="utf-8")
    assert "the screen stopped\n  KeyError" in text and "in crash" in text
    assert "secret" not in text


@pytest.mark.parametrize("command", ["export points", "export outputs", "export labels", "report"])
def test_a_dash_for_the_file_is_stdout(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    small_study(tmp_path / "s.db")
    words = [*command.split(), "s.db", "--format", "csv"]
    assert cli(*words, "-o", "-").stdout == cli(*words).stdout != ""
    assert not Path("-").exists()
    cli(*words, "-o", "./-")
    assert Path("-").read_text()


@pytest.mark.parametrize("command", [["backup"], ["pack", "--for", "ana"]])
def test_a_study_is_not_written_to_a_dash(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    small_study(tmp_path / "s.db")
    assert "stdout" in cli(*command, "s.db", "-o", "-", code=2).stderr
    assert not Path("-").exists()
