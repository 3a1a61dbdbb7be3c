"""`report --baseline`: every system against one, paper by paper."""

import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from sciread import open_study
from sciread.records.protocol import Question
from sciread.records.scores import Measure
from sciread.store import scores
from sciread.workflows.study import connect
from tests.reports.renderers.test_latex import compile_tex
from tests.reports.study.voting import BETTER, COVERED, FAULTS, Voting, table
from tests.support.invented import CLARITY, SUPPORT, Invented, lists, only, prose, select

TALLY = ("wins", "ties", "losses")


def with_own_texts(study):
    """Give each system words of its own."""
    study.outputs = [replace(each, text=each.text + f"\nBy {each.system}.") for each in study.outputs]
    return study


def against(cli, path, baseline, *options):
    return lists(cli, path, "--sections", "baseline", "--baseline", baseline, *options)


def tally(result):
    return tuple(result[key] for key in TALLY)


def values_by_paper(study):
    """With pandas: the mean of each task, measure, paper and system, over finished outputs."""
    papers = {paper.key: paper.id for paper in study.papers}
    outputs = pd.DataFrame(
        [(o.key, o.task, papers[o.paper], o.system) for o in study.outputs],
        columns=["key", "task", "paper", "system"],
    )
    numbers = {"Unsupported": 0, "Partial": 1, "Supported": 2}
    labels = pd.DataFrame(
        [(e.output, e.question, e.claim, float(numbers.get(e.value, e.value))) for e in study.labels],
        columns=["key", "measure", "claim", "value"],
    )
    by_output = labels.groupby(["key", "measure", "claim"]).value.mean().groupby(["key", "measure"])
    rated = by_output.agg(value="mean", units="size").reset_index()
    rated = rated[(rated.measure == "clarity") | (rated.units == 2)]
    scored = pd.DataFrame(
        [(e.output, e.metric, e.value) for e in study.scores], columns=["key", "measure", "value"]
    )
    every = pd.concat([rated, scored]).merge(outputs)
    return every.groupby(["task", "measure", "paper", "system"]).value.mean().unstack()


@pytest.mark.parametrize("seed", range(3))
def test_a_ragged_study_agrees_with_pandas_and_scipy(cli, invent, seed):
    """It has two tasks, missing, doubled and unfinished outputs, and a metric for which lower is better."""
    study, random = invent(papers=11, tasks=("abstract", "tldr")), np.random.default_rng(seed)
    study.papers = [replace(paper, id=f"p{n}") for n, paper in enumerate(study.papers)]
    again = [replace(o, key=o.key[::-1], id=f"{o.id}-2") for o in study.outputs if random.random() < 0.2]
    study.quality |= {each.key: random.normal(3) for each in again}
    study.outputs = [each for each in study.outputs + again if random.random() < 0.9]
    study.rate("ana", "ben", claims=True).score("loss", lambda output: random.integers(4) / 10)
    unfinished = {each.key for each in study.outputs[3::17]}
    study.labels = [each for each in study.labels if not (each.output in unfinished and each.claim == 2)]
    found = against(cli, study.save(), "PLAIN", "--lower", "loss", "--resamples", 2000)

    assert len(found["differences"]) == 12
    for (task, measure), means in values_by_paper(study).groupby(["task", "measure"]):
        rows = select(found["differences"], task=task, measure=measure, other="plain")
        assert {each["system"] for each in rows} == {"good", "same"}
        for result in rows:
            gaps = (means[result["system"]] - means["plain"]).dropna().round(10).droplevel([0, 1])
            gains = -gaps if measure == "loss" else gaps
            assert tally(result) == ((gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum())
            assert (result["n"], result["value"]) == (len(gaps), pytest.approx(gaps.mean(), abs=1e-9))
            exact = stats.permutation_test([gaps], np.mean, permutation_type="samples", n_resamples=np.inf)
            assert result["p"] == pytest.approx(exact.pvalue)
            plain = stats.ttest_1samp(gaps, 0).confidence_interval()
            assert result["low"] <= plain.low + 1e-9 and result["high"] >= plain.high - 1e-9
            papers = select(found["baseline_papers"], task=task, measure=measure, system=result["system"])
            assert {each["paper"]: each["value"] for each in papers} == pytest.approx(
                gaps.to_dict(), abs=1e-9
            )
            assert [gains[each["paper"]] for each in papers] == sorted(gains, reverse=True)
            outcomes = [each["outcome"] for each in papers]
            assert tuple(map(outcomes.count, ("win", "tie", "loss"))) == tally(result)
            assert all(
                each["system_value"] - each["other_value"] == pytest.approx(each["value"], abs=1e-9)
                for each in papers
            )
        corrected = multipletests([each["p"] for each in rows], method="holm")[1]
        assert [each["p_holm"] for each in rows] == pytest.approx(corrected)


def test_the_rows_are_those_of_all_pairs_turned_to_face_the_baseline(cli, invent):
    path = invent(papers=40).rate("ana", "ben").save()
    pairs = lists(cli, path, "--resamples", 2000)
    found = open_study(path).report(baseline="good")
    assert "baseline_papers" not in pairs and "wins" not in pairs["differences"][0]
    for result in found["differences"]:
        turned = only(pairs["differences"], system="good", other=result["system"])
        assert (result["value"], result["low"], result["high"]) == (
            -turned["value"],
            -turned["high"],
            -turned["low"],
        )
        assert (result["other"], result["verdict"], turned["verdict"]) == ("good", "worse", "better")
    assert {each["other"] for each in found["differences_by_annotator"]} == {"good"}
    assert found["systems"] == pairs["systems"] and len(found["baseline_papers"]) == 80


def test_no_sentence_rests_on_the_family_of_all_pairs(cli, invent):
    """Seven wins of seven have p = 1/64, which survives a family of three and not one of six."""
    study = invent(papers=7, systems=("new", "old", "x", "y"))
    path = study.score(
        "m", lambda output: int(output.id[1:4]) * (1 + (output.system == "new")) + (output.system == "new")
    ).save()
    assert "cannot be told apart" in prose(cli, path, "--resamples", 2000, "--sections", "findings")
    text = prose(cli, path, "--resamples", 2000, "--baseline", "old", "--sections", "systems")
    assert "on m, new is significantly better; x and y cannot be told apart from old." in text
    assert "Which system is better?**" not in text and "may be chance." not in text.split("## Better")[0]


def test_gaps_of_rounding_are_ties_in_the_test_too(cli, invent):
    study = invent(papers=12, systems=("new", "old"))
    study.score("sum", lambda output: 0.3 + 1e-11 * (output.system == "new"))
    study.score("zero", lambda output: (1 - 1 / 3 - 2 / 3) * (output.system == "new"))
    study.score("tiny", lambda output: 1e-15 * (1 + (output.system == "new")))
    with connect(study.save()) as store:
        scores.declare(store, [Measure("zero", "", low=-1, high=1)])
    found = against(cli, study.path, "old", "--resamples", 2000)["differences"]
    assert {each["measure"]: (tally(each), each["verdict"]) for each in found} == {
        "sum": ((0, 12, 0), "cannot be told apart"),
        "zero": ((0, 12, 0), "cannot be told apart"),
        "tiny": ((12, 0, 0), "better"),
    }


def test_nobody_wins_where_no_way_is_better(cli, tmp_path):
    study = Voting(tmp_path / "study.db", papers=8, systems=("new", "old"))
    study.score("words", lambda output: 10 + (output.system == "new"))
    for output in study.outputs:
        study.tell(output, "ana", "faults", ["Wordy"])
    with connect(study.save(questions=(FAULTS, CLARITY))) as store:
        scores.declare(store, [Measure("words", "", direction="neither")])
    found = against(cli, study.path, "old", "--resamples", 2000)
    result = only(found["differences"])
    assert (tally(result), result["higher"], result["verdict"]) == ((None, 0, None), 8, "higher")
    assert {each["outcome"] for each in found["baseline_papers"]} == {"higher"}
    text = prose(cli, study.path, "--baseline", "old", "--sections", "baseline")
    assert "It cannot be said yet" in text and "gains most" not in text
    assert "Neither way is better on words" in text and "No answer is better than another on faults" in text


def test_a_scale_that_falls_and_key_points_have_their_direction(cli, tmp_path):
    rank = Question("rank", "output", "Which place?", ("3", "2", "1"))
    study = Voting(tmp_path / "study.db", papers=2, systems=("new", "old"))
    for output in study.outputs:
        is_new = output.system == "new"
        study.tell(output, "ana", "rank", "1" if is_new else "3")
        study.cover(output, "ana", "Covered", "Covered", "Missing" if is_new else "Partly")
    found = against(cli, study.save(questions=(rank, COVERED)), "old")["differences"]
    assert {e["measure"]: (tally(e), e["value"]) for e in found} == {
        "rank": ((2, 0, 0), -2),
        "covered": ((0, 0, 2), pytest.approx(-1 / 3)),
    }


def test_a_verdict_that_the_annotators_could_explain_is_withheld(cli, invent):
    study = with_own_texts(invent(systems=("new", "old")))
    path = study.rate("ana", outputs=study.outputs[::2]).rate("ben", outputs=study.outputs[1::2]).save()
    result = only(against(cli, path, "old")["differences"])
    assert (result["verdict"], result["value"], sum(tally(result))) == ("not compared", None, 30)
    text = prose(cli, path, "--baseline", "old")
    assert "on clarity, new has no verdict: nobody judged both" in text
    assert "gains most" not in text and "Beware: nobody judged both" in text


def test_a_baseline_without_shared_papers_ratings_or_outputs_says_so(cli, invent):
    study = invent(papers=6, systems=("apart", "near", "old"), tasks=("abstract", "tldr"))
    study.outputs = [
        each
        for each in study.outputs
        if (each.system, each.task) != ("old", "tldr")
        and (each.system == "near" or (each.system == "old") == (each.id < "p003"))
    ]
    study.rate("ana").score("m", outputs=[each for each in study.outputs if each.system != "old"])
    found = against(cli, study.save(), "old")["differences"]
    assert {(e["task"], e["measure"], e["n"], e["reason"]) for e in select(found, system="apart")} == {
        ("abstract", "clarity", 0, "they were scored on different papers"),
        ("abstract", "m", 0, "old has no scores here"),
        ("tldr", "clarity", 0, "old has no outputs here"),
        ("tldr", "m", 0, "old has no outputs here"),
    }
    text = prose(cli, study.path, "--baseline", "old")
    assert "no verdict for apart against old: they were scored on different papers" in text


def test_votes_count_by_paper_and_only_against_the_baseline(cli, tmp_path):
    study = with_own_texts(
        Voting(tmp_path / "study.db", papers=12, systems=("good", "plain", "same", "lone"))
    )
    met = [two for two in study.pairs() if {each.system for each in two} != {"plain", "lone"}]
    study.compare("ana", "ben", pairs=met).compare("cy", pairs=met[::3])
    found = lists(cli, study.save(), "--baseline", "plain", "--resamples", 5000)
    outputs = {each.key: each for each in study.outputs}
    votes = pd.DataFrame(
        (outputs[one].system, outputs[other].system, outputs[one].id[:4], share)
        for each in study.labels
        for first in [{"A": 1, "B": 0, "Tie": 0.5}[each.value]]
        for one, other, share in ((each.output, each.other, first), (each.other, each.output, 1 - first))
    ).set_axis(["system", "other", "paper", "share"], axis=1)
    rows = found["head_to_head"]
    assert {each["other"] for each in rows} == {"plain"} and len(rows) == 3
    lone = only(rows, system="lone")
    assert (tally(lone), lone["reason"]) == ((0, 0, 0), "they never met")
    tested = [each for each in rows if each is not lone]
    for result in tested:
        own = votes[(votes.system == result["system"]) & (votes.other == "plain")]
        margins = (own.share - 0.5).groupby(own.paper).sum()
        assert tally(result) == ((margins > 0).sum(), (margins == 0).sum(), (margins < 0).sum())
        assert (result["value"], result["n"], result["papers"]) == (
            pytest.approx(own.share.mean()),
            len(own),
            12,
        )
        exact = stats.permutation_test([margins], np.sum, permutation_type="samples", n_resamples=np.inf)
        assert result["p"] == pytest.approx(exact.pvalue)
        shares = {
            e["paper"]: e["system_value"] for e in select(found["baseline_papers"], system=result["system"])
        }
        assert shares == pytest.approx(own.groupby("paper").share.mean().to_dict())
    corrected = multipletests([each["p"] for each in tested], method="holm")[1]
    assert [each["p_holm"] for each in tested] == pytest.approx(corrected)
    assert found["preferences"] == lists(cli, study.path, "--resamples", 5000)["preferences"]


def test_the_papers_that_gained_and_lost_most_are_named_and_the_same_text_is_marked(cli, invent):
    study = invent(papers=7, systems=("new", "old"))
    study.outputs[2:] = [replace(each, text=f"{each.text} {each.system}") for each in study.outputs[2:]]
    for output, value in zip(study.outputs, "51424343332315", strict=True):
        study.answer(output, "ana", value)
    text = prose(cli, study.save(), "--baseline", "old")
    assert "**Is new better than old?**" in text and "4 wins, 1 tie and 2 losses in 7 papers" in text
    assert (
        "new gains most on p000 (the same text), p001 and p002 (and as much on 1 more), and loses"
        " most on p006 and p005." in text
    )
    assert "In 1 of the wins and losses, both systems wrote the same text." in text
    rows = table(study.path, "baseline-papers-summary-new", baseline="old").rows
    assert [[cell.text for cell in row] for row in (rows[0], rows[4])] == [
        ["p000", "gain, same text", "5.00", "1.00", "4.00"],
        ["p006", "loss", "1.00", "5.00", "-4.00"],
    ]
    assert [e["paper"] for e in against(cli, study.path, "old")["baseline_papers"] if e["same_text"]] == [
        "p000"
    ]


def test_the_other_options_narrow_it(cli, invent):
    path = invent(papers=8).rate("ana", claims=True).score("m").score("n").save()
    grouped, alone = (
        against(cli, path, "plain", *each) for each in (("--by", "venue"), ("--where", "venue=ACL"))
    )
    for name in ("differences", "baseline_papers"):
        assert select(grouped[name], group="ACL") == [{"group": "ACL", **each} for each in alone[name]] != []
    whole = lists(cli, path, "--baseline", "plain", "--by", "venue")
    assert whole["differences"] == grouped["differences"]
    found = against(cli, path, "plain", "--systems", "good", "--questions", "clarity", "--metrics", "n")
    assert [(each["measure"], each["system"]) for each in found["differences"]] == [
        ("clarity", "good"),
        ("n", "good"),
    ]
    by_system = against(cli, path, "plain", "--by", "system")["differences"]
    assert {each["reason"] for each in by_system} == {"plain has no outputs here"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["nope"], "--baseline nope: the study has no such name. It has GPT, gpt and old."),
        (["Gpt"], "--baseline Gpt: give the letter case of GPT or gpt."),
        (["old", "--where", "system=gpt"], "it wrote none of the outputs that --where chooses."),
        (["old", "--where", "venue=none"], "no output has venue=none"),
    ],
)
def test_a_baseline_that_is_not_there_is_refused(cli, invent, options, message):
    path = invent(papers=2, systems=("GPT", "gpt", "old")).save()
    assert message in " ".join(cli("report", path, "--baseline", *options, code=1).stderr.split())


def test_a_study_with_nothing_to_compare(cli, invent, tmp_path):
    assert "only one system" in prose(
        cli, invent(papers=2, systems=("old",)).rate("ana").save(), "--baseline", "old"
    )
    unrated = Voting(tmp_path / "unrated.db", papers=2).save(questions=(BETTER, SUPPORT))
    assert "It cannot be said yet: no other system has" in prose(cli, unrated, "--baseline", "good")
    assert "name it: --baseline SYSTEM" in prose(cli, unrated, "--sections", "baseline")


@pytest.fixture
def awkward(tmp_path):
    """A study whose baseline has a name that every format must escape."""
    study = Invented(tmp_path / "study.db", papers=4, systems=("new", "<b>old_{1}&%"))
    return with_own_texts(study).rate("ana").save(), "--baseline", "<b>old_{1}&%", "--resamples", 20


def test_every_format_has_it(cli, awkward, tmp_path):
    def report(format):
        return cli("report", *awkward, "--format", format).stdout

    for format, name in (("terminal", "<b>old_{1}&%"), ("html", "&lt;b&gt;old_{1}&amp;%")):
        assert f"Is new better than {name}?" in report(format) and "p003" in report(format)
    assert all("Largest gains and losses" in report(format) for format in ("markdown", "latex"))
    assert "<b>" not in report("html") and "<b>" not in report("markdown").replace("\\<", "")
    rows = list(csv.DictReader(io.StringIO(report("csv"))))
    assert len(select(rows, list="baseline_papers")) == 4 and only(rows, list="differences")["wins"]
    cli("report", *awkward, "--tables", tmp_path / "tables")
    assert "Wins" in (tmp_path / "tables/paper/baseline.tex").read_text()


@pytest.mark.full
def test_the_tables_compile(cli, awkward, tmp_path):
    cli("report", *awkward, "--sections", "baseline", "--tables", tmp_path / "tables")
    names = [path.relative_to(tmp_path).as_posix() for path in (tmp_path / "tables").rglob("*.tex")]
    assert "p003" in compile_tex(tmp_path, "paper", "\n".join(rf"\input{{{name}}}" for name in names))
