from pathlib import Path

import pytest
import yaml

from sciread import SciReadError, open_study
from sciread.workflows.annotating import demo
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
    assert [row["text"] for row in open_study(study).rows("flags")] == written


def test_an_error_of_each_kind_is_planted_and_flagged(study):
    from sciread.store import flags
    from sciread.workflows.study import connect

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
