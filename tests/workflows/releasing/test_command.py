"""`sciread release` on small studies: its folder, its refusals and what it tells."""

from pathlib import Path

import pytest
import yaml

from sciread.records.labels import Label
from sciread.store import labels, outputs
from sciread.workflows.releasing import release
from sciread.workflows.study import connect
from tests.support.invented import lists
from tests.workflows.releasing.conftest import follow_card, found_in, rows_of

OUT = Path("out")
SHEET = "output,annotator,clarity,note\na,yusuf,1,\na,zofia,3,yusuf is wrong\n"


def contents(folder=OUT):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def small(desk, monkeypatch):
    monkeypatch.setattr(release, "ALL_SECTIONS", ("methods", "comments"))  # Plots take seconds.
    desk.with_outputs().take("labels", SHEET)
    return desk


def test_an_earlier_release_is_replaced_and_hidden_files_stay(small):
    assert "are named" in small.cli("release", "s.db", OUT, "--names").stderr
    assert {name for _, name in found_in(OUT, ["yusuf"])} >= {"labels.jsonl", "release.db", "report.html"}
    (OUT / ".gitattributes").write_text("*.db binary")
    names = contents().keys()
    assert "3 outputs, 2 labels and 0 scores" in small.cli("release", "s.db", OUT).stderr
    assert contents().keys() == names and not found_in(OUT, ["yusuf", "zofia"])


@pytest.mark.parametrize(
    ("name", "cause"), [("README.md", "would be lost"), ("notes.txt", "not a release's")]
)
def test_a_file_of_the_users_is_never_written_over(small, name, cause):
    small.cli("release", "s.db", OUT)
    (OUT / name).write_text("Mine.")
    before, told = contents(), small.cli("release", "s.db", OUT, code=1).stderr
    assert name in told and cause in told and contents() == before
    (OUT / name).unlink()
    small.cli("release", "s.db", OUT)


@pytest.mark.parametrize(
    ("study", "folder", "cause"),
    [
        ("s.db", ".", "not a release's"),
        ("s.db", "s.db", "is a file"),
        ("s.db", "no/such", "there is no folder"),
        ("zofia.db", "out", "is the pack of zofia"),
    ],
)
def test_what_cannot_be_released_is_refused(small, study, folder, cause):
    small.cli("pack", "s.db", "--for", "zofia", "-o", "zofia.db")
    before = contents(Path())
    assert cause in small.cli("release", study, folder, code=1).stderr
    assert contents(Path()) == before


@pytest.mark.parametrize("step", ["write_text", "rename"])
def test_a_failure_leaves_everything_as_it_was(small, monkeypatch, step):
    small.cli("release", "s.db", OUT, "--names")
    before, real = (contents(), contents(Path())), getattr(Path, step)

    def fail(path, *more, **options):
        if path.parent.name == "new" and path.name == "README.md":
            raise OSError(28, "No space left on device")
        return real(path, *more, **options)

    monkeypatch.setattr(Path, step, fail)
    for folder in [OUT, "other"] if step == "write_text" else [OUT]:
        assert "No space left" in small.cli("release", "s.db", folder, code=1).stderr
    assert (contents(), contents(Path())) == before


def test_a_label_that_is_given_meanwhile_is_in_no_file_and_stays_in_the_study(small, monkeypatch):
    real = release.load_study_data

    def answer_meanwhile(*arguments):
        with connect(Path("s.db")) as store:
            labels.append(store, [Label(outputs.find(store, "b").key, 0, "latecomer", "clarity", "2")])
        return real(*arguments)

    monkeypatch.setattr(release, "load_study_data", answer_meanwhile)
    small.cli("release", "s.db", OUT)
    assert len(rows_of(OUT, "labels")) == 2 and not found_in(OUT, ["latecomer"])
    assert small.fields("labels", "annotator", "note") == [
        ("yusuf", ""), ("zofia", "yusuf is wrong"), ("latecomer", ""),
    ]  # fmt: skip


def test_unfinished_work_and_what_cannot_be_hidden_are_told(small):
    small.take("papers", [{"id": "p1", "authors": ["Zofia Qvist"]}])
    small.take("labels", "output,clarity\na,2\n", "--model", "/opt/models/m.gguf")
    small.cli("assign", "s.db", "--annotators", "yusuf,zofia", "--blind")
    small.cli("pack", "s.db", "--for", "zofia", "-o", "zofia.db")
    told = small.cli("release", "s.db", OUT).stderr
    assert "packs of zofia are still out" in told and "The study is blind" in told
    assert (
        '"zofia" is still in authors in papers.jsonl.' in told
        and "still in annotator in labels.jsonl" in told
    )
    assert rows_of(OUT, "papers")[0]["authors"] == ["Zofia Qvist"]


def test_a_title_and_a_licence_stay_text(small):
    title = "# <i>Nets</i>: *all*\n---\nlicense: mit"
    small.cli("release", "s.db", OUT, "--title", title, "--license", "cc-by-4.0")
    _, header, body = (OUT / "README.md").read_text(encoding="utf-8").split("---\n", 2)
    fields = yaml.safe_load(header)
    assert (fields["pretty_name"], fields["license"]) == (" ".join(title.split()), "cc-by-4.0")
    assert "<i>" not in body and "<i>" not in (OUT / "report.html").read_text(encoding="utf-8")
    assert [config["config_name"] for config in fields["configs"]] == ["papers", "outputs", "labels"]


def test_a_study_of_ratings_alone_with_many_numbered_raters_comes_back(desk, monkeypatch):
    monkeypatch.setattr(release, "ALL_SECTIONS", ("methods",))
    answers = [["Partial" if n * rater % 3 else "Supported" for rater in range(28)] for n in range(4)]
    rows = [{"id": f"o{n}", "system": "ab"[n % 2], "claim": 2, "support": answers[n]} for n in range(4)]
    desk.take("labels", rows, "--protocol", "support")
    desk.cli("release", "s.db", OUT)
    sections = ("--sections", "agreement,systems,annotators")
    assert follow_card(desk.cli, OUT.absolute(), *sections)[1] == lists(
        desk.cli, "s.db", "--anonymous", *sections
    )


def test_a_spoilt_cell_of_a_release_is_refused_with_its_row(small):
    rows = small.rows("outputs")
    told = small.refused(
        "outputs", [rows[0], rows[1] | {"sciread_release": '{"flags": [1]}'}], study="new.db"
    )
    assert "line 2" in told and "not as `release` wrote it" in told
