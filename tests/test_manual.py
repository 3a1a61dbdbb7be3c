"""The manual is true: the tutorial runs, links lead somewhere, and commands and options exist."""

import json
import re
import shlex
from pathlib import Path

import pytest
import typer

from sciread import open_study
from sciread.cli import application
from sciread.readers.protocol import read_protocol
from tests.support.drawn_pdf import draw
from tests.support.terminal import Sciread

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(command=None, words=()):
    command = command or typer.main.get_command(application())
    if not hasattr(command, "commands"):
        return {words: command}
    return {
        k: v for name, inner in command.commands.items() for k, v in commands(inner, (*words, name)).items()
    }


def follow(job, cli, endpoint=""):
    text = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8").split("\n## ")[job]
    for rows in blocks(text, "csv"):
        Path("outputs.csv").write_text(rows, encoding="utf-8")
    for protocol in blocks(text, "yaml"):
        Path("revised.yaml").write_text(protocol, encoding="utf-8")
    for line in "".join(blocks(text, "sh")).splitlines():
        command, _, keys = line.replace("http://localhost:8000/v1", endpoint).partition("# keys:")
        arguments = shlex.split(command)[1:]
        if not keys:
            cli(*arguments)
            continue
        with Sciread(*arguments) as terminal:
            if "Enter" in keys:
                terminal.sees("A wrong number makes a claim Unsupported.")
                terminal.press("\r")
            terminal.sees("? Help")
            terminal.press("".join(keys.replace("Enter", "").split()))
            assert terminal.stop(None) == 0, terminal.text


def test_the_tutorial_from_a_file_to_a_latex_table(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(1, cli)
    study = open_study("study.db")
    assert [(row["system"], row["verdict"]) for row in study.rows("outputs")] == [
        ("large", "supported"),
        ("small", "unsupported"),
    ] * 2
    assert study.report()["sample_rates"][-1]["value"] == 3 / 8
    follow(2, cli)
    assert {row["annotator"] for row in study.rows("labels", where={"kind": "independent"})} == {"ben", "cat"}
    assert any(study.rows("labels", where={"kind": "adjudication"}))
    assert "\\toprule" in Path("tables/agreement.tex").read_text(encoding="utf-8")
    by_round = [
        row for row in study.report()["agreement_by_round"] if row["statistic"] == "observed_agreement"
    ]
    given = {}
    for row in map(json.loads, Path("release/labels.jsonl").read_text(encoding="utf-8").splitlines()):
        if row["kind"] == "independent":
            given.setdefault(row["round"], {}).setdefault((row["output"], row["claim"]), set()).add(
                row["value"]
            )
    assert {row["round"]: row["value"] for row in by_round if row["reliability"]} == {
        number: sum(len(values) == 1 for values in given[number].values()) / 8 for number in (1, 2)
    }
    assert not re.search(
        rb"\b(ana|ben|cat)\b", b"".join(map(Path.read_bytes, Path("release").glob("*.jsonl")))
    )
    follow(3, cli)
    rates = [
        row["value"]
        for row in open_study("votes.db").report()["preferences"]
        if row["statistic"] == "win_rate"
    ]
    assert len(list(open_study("votes.db").rows("labels"))) == 4 and len(rates) == 2 and sum(rates) == 1


def test_the_tutorial_from_pdfs_to_scores(cli, mock_chat, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pdfs").mkdir()
    Path("pdfs/drawn.pdf").write_bytes(draw())
    mock_chat.answer = "Memory matters (Hochreiter and Schmidhuber, 1997). So do cats (Lee, 2020)."
    follow(4, cli, mock_chat.url)
    precision = open_study("intros.db").rows("scores", where={"metric": "citation_precision"})
    assert [row["value"] for row in precision] == [0.5, 0.5]


def test_every_command_has_an_example_and_a_place_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for words, command in commands().items():
        assert f"sciread {' '.join(words)}" in " ".join(command.help.partition("Example")[2].split()), words
        assert f"sciread {words[0]}" in manual, words


def test_the_help_lists_every_command_once_under_its_job_with_no_line_cut_short(cli):
    text = cli("--help").stdout
    listed = re.findall(r"^  ([a-z]+)  ", text, re.MULTILINE)
    assert sorted(listed) == sorted({words[0] for words in commands()})
    assert text.index("Judge:") < text.index("  annotate ") < text.index("Work as a team:")
    for name in listed:
        assert f"Usage: sciread {name} " in cli(name, "--help").stdout
    for words in (), ("import",), ("export",):
        assert not re.search(r"^  \w.*\.\.\.$", cli(*words, "--help").stdout, re.MULTILINE)


def test_the_commands_that_the_manual_and_the_examples_show_have_those_options():
    known = commands()
    texts = [block for page in PAGES for block in blocks(page.read_text(encoding="utf-8"), "sh")]
    texts += [command.help.partition("Example")[2] for command in known.values()]
    lines = re.findall(r"\bsciread (\w[^#\n]*)", "\n".join(texts).replace("\\\n", " "))
    assert len(lines) > len(known)
    for words in map(str.split, lines):
        command = known.get(tuple(words[:2])) or known[words[0],]
        options = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("-")} <= {*options, "--log"}, (
            words
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_the_files_and_folders_that_the_architecture_names_exist():
    text = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    tops = [ROOT / top for top in ("sciread", "screens", "store", "tests", "benchmarks", "docs", ".github")]
    paths = [f"{path}/" if path.is_dir() else str(path) for top in tops for path in (top, *top.rglob("*"))]
    named = re.findall(r"`([\w./]+(?:/|\.py))`", text)
    assert len(named) > 30
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in paths)] == []


def test_the_example_protocol_and_python_run(cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    protocol, with_support = blocks((ROOT / "docs/protocols.md").read_text(encoding="utf-8"), "yaml")
    Path("support.yaml").write_text(with_support, encoding="utf-8")
    assert read_protocol("support.yaml").support.values == (0, 0, 1, 2)
    Path("p.yaml").write_text(protocol, encoding="utf-8")
    Path("o.jsonl").write_text(json.dumps({"id": "o", "source": "A.", "output": "B."}))
    Path("l.csv").write_text("output,question,value\no,tone,neutral\n")
    cli("import", "outputs", "outputs.db", "o.jsonl", "--protocol", "p.yaml")
    cli("import", "labels", "outputs.db", "l.csv", "--as", "ana")
    (example,) = blocks((ROOT / "docs/api.md").read_text(encoding="utf-8"), "python")
    exec(example, {})
    assert capsys.readouterr().out == "o None Neutral\n"


@pytest.mark.parametrize(("typed", "offered"), [("ann", "annotate"), ("annotate s.db --bl", "--blind")])
def test_the_shell_completes_commands_and_options(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_SCIREAD_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"sciread {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().stdout.split() == [offered]
