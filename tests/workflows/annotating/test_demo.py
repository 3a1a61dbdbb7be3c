from pathlib import Path

import pytest
import yaml

from sciread import SciReadError, open_study
from sciread.store import flags, outputs
from sciread.text.claims import cut_text
from sciread.workflows.annotating import demo
from sciread.workflows.study import connect
from tests.support.builders import small_study
from tests.support.driving import annotating


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.db"
    demo.prepare(path)
    return path


def test_example_labels_sit_on_the_claims_they_were_written_for(study):
    papers = yaml.safe_load(Path(demo.__file__).with_suffix(".yaml").read_text())
    written = [claim[2:] for paper in papers for output in paper["outputs"] for claim in output["claims"]]
    with connect(study) as store:
        made = [outputs.get(store, header.key) for header in outputs.headers(store)]
    claims = [output.text[start:end] for output in made for start, end in output.claims]
    assert [claim[: len(words)] for claim, words in zip(claims, written, strict=True)] == written


def test_an_introduction_has_every_kind_of_claim_and_of_context():
    papers = yaml.safe_load(Path(demo.__file__).with_suffix(".yaml").read_text())
    (text,) = (output["text"] for paper in papers for output in paper["outputs"] if "text" in output)
    pieces = cut_text(text)
    assert {piece.role for piece in pieces} == {
        *("statement", "row", "reference", "heading", "label", "lead-in", "sign-off", "table header")
    }
    assert sum(piece.role == "statement" and bool(piece.stem) for piece in pieces) == 2


def test_an_error_of_each_kind_is_planted_and_flagged(study):
    with connect(study) as store:
        kinds = {reason.kind for flag in flags.stream(store) if flag.flagged for reason in flag.reasons}
    assert kinds >= {"number", "entity", "citation", "negation", "overclaim"}


async def test_a_newcomer_gets_a_kappa_and_every_report_says_whose_labels_those_are(study, cli):
    async with annotating(study, "newcomer") as user:
        await user.press(*"spuss43" * 2, "r")
        await user.sees("κ")
    demo.prepare(study)
    assert any(row["annotator"] == "newcomer" for row in open_study(study).rows("labels"))
    for format in ("terminal", "markdown", "latex", "csv", "json"):
        text = cli("report", study, "--format", format, "--resamples", 100).stdout
        assert "are model-labelled examples" in " ".join(text.replace("\\allowbreak{}", "").split())


def test_never_takes_over_a_users_study(tmp_path):
    small_study(tmp_path / "demo.db")
    with pytest.raises(SciReadError, match="a study of your own"):
        demo.prepare(tmp_path / "demo.db")
