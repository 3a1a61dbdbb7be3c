import os
import subprocess
import sys
from random import Random

import pytest

from sciread.records.papers import Paper, Work
from sciread.store import papers
from sciread.workflows.study import connect
from tests.reports.corpus.conftest import abstract, one
from tests.support.builders import listed, make_study


def test_a_planted_phrase_and_a_fall_in_hedging_are_found(two_eras, corpus_json):
    lists = corpus_json(two_eras)
    phrase = lists["emerging_phrases"][0]
    assert (phrase["phrase"], phrase["pre_llm"], phrase["post_llm"]) == ("we delve into", 0, 30)
    assert phrase["value"] is None
    assert phrase["low"] > 5
    assert all("we delve into" in sentence for sentence in phrase["examples"])
    assert one(lists["findings"], about="hedges")["text"].startswith("Hedging fell")
    assert one(lists["style"], era="pre-llm", lexicon="hedges", forms="exact", venue="ICLR")["n"] == 30
    assert one(lists["style_trends"], lexicon="hedges", forms="exact")["high"] < 0
    assert one(lists["phrase_tests"], phrases="emerging", venue="NeurIPS")["p"] < 0.001
    assert 30 < one(lists["phrase_tests"], phrases="held_out", venue=None)["n"] < 90
    assert [row["about"] for row in lists["warnings"]] == ["phrase_tests"]
    assert "overstates" in lists["warnings"][0]["text"]
    none = one(lists["style"], era="pre-llm", lexicon="assertives", forms="exact", venue=None)
    assert none["value"] == 0 < none["high"] < 3
    for row in (row for rows in lists.values() for row in rows):
        assert {"value", "low", "high", "n"} <= row.keys()
        assert row["value"] is not None or row["reason"]


def test_nothing_emerges_from_noise(tmp_path, corpus_json):
    random = Random(1)
    noise = [
        Paper(f"p{n}", abstract=abstract(random, length=150), era=["pre", "post"][n % 2]) for n in range(400)
    ]
    lists = corpus_json(make_study(tmp_path / "s.db", noise))
    assert lists["emerging_phrases"] == []
    assert one(lists["findings"], about="emerging_phrases")["n"] > 2000


def test_a_users_words_date_and_part_of_the_study(two_eras, corpus_json, tmp_path):
    (tmp_path / "words.txt").write_text("\ufeff# mine\r\nShow\r\n\r\ndelve into\r\n", encoding="utf-8")
    options = ["--hedges", tmp_path / "words.txt", "--phrases", "We delve", "--where", "venue=iclr"]
    lists = corpus_json(two_eras, *options, "--era-date", "2021-01-01")
    assert [row["value"] for row in lists["eras"]] == [18, 42, 0]
    assert [row["matches"] for row in lists["style_overall"] if row["lexicon"] == "hedges"] == [15, 75]
    assert one(lists["phrases"], phrase="we delve")["post_llm"] == 15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--era-date", "11/30/22"], "YYYY-MM-DD"),
        (["--hedges", "words.txt"], "no such file"),
        (["--hedges", " , "], "words or phrases"),
        (["--where", "venue=ACL"], "No paper"),
        (["--format", "pdf"], "not a report format"),
        (["-o", "corpus.docx"], "No report format ends in .docx"),
        (["--plots", "p", "--plot-format", "png"], "pdf or svg"),
        (["--app", "-o", "a.md"], "saves nothing"),
    ],
)
def test_bad_options_are_refused_with_nothing_written(two_eras, cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("corpus", two_eras, *options, code=1).stderr
    assert not list(tmp_path.iterdir())


def test_the_study_is_never_written_over(two_eras, cli):
    before = two_eras.read_bytes()
    assert "is a study" in cli("corpus", two_eras, "--format", "json", "-o", two_eras, code=1).stderr
    assert "is a file" in cli("corpus", two_eras, "--tables", two_eras, code=1).stderr
    assert two_eras.read_bytes() == before


def test_the_suffix_chooses_the_format_and_tables_and_plots_are_saved(two_eras, cli, tmp_path):
    saving = ["--tables", tmp_path / "a/tables", "--plots", tmp_path / "my plots", "--plot-format", "SVG"]
    done = cli("corpus", two_eras, "-o", tmp_path / "corpus.MD", *saving)
    assert done.stdout == ""
    assert "![Hedging by year](my%20plots/corpus-hedges-by-year.svg)" in (tmp_path / "corpus.MD").read_text()
    assert "<svg" in (tmp_path / "my plots/corpus-hedges-by-year.svg").read_text()
    assert r"\toprule" in (tmp_path / "a/tables/corpus-style.tex").read_text()


def test_every_text_format_is_the_same_bytes_in_another_process(two_eras):
    script = (
        "import sys, pathlib; from sciread.workflows.reporting.corpus import build_corpus_report as build;"
        "from sciread.reports.renderers import render; report = build(pathlib.Path(sys.argv[1]));"
        "print([render(report, name) for name in ('terminal', 'markdown', 'latex', 'csv', 'json')])"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, two_eras], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert first.count(b"we delve into") >= 5


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"abstract": "It may work.", "era": "pre-llm"}, "no paper with an abstract is post-LLM"),
        ({"abstract": "It may work."}, "no paper with an abstract has an era"),
        ({"title": "Only a title"}, "no paper has an abstract"),
    ],
)
def test_a_thin_study_gets_what_applies_and_the_reason_for_the_rest(
    tmp_path, cli, corpus_json, fields, reason
):
    study = make_study(tmp_path / "s.db", [Paper("p", **fields)])
    lists = corpus_json(study)
    assert reason in one(lists["skipped"], about="emerging_phrases")["reason"]
    assert one(lists["skipped"], about="tldr_share")["reason"] == "no paper has one"
    assert [row["matches"] for row in lists["style_overall"]][:1] == [1] * ("abstract" in fields)
    assert f"No emerging phrases: {reason}" in " ".join(cli("corpus", study).stdout.split())


def test_a_study_with_no_papers_says_how_to_add_some(tmp_path, cli):
    assert "import papers" in cli("corpus", make_study(tmp_path / "s.db", []), code=1).stderr


def test_description(tmp_path, corpus_json):
    related = (Work("a", resolved=True), Work("b", resolved=True), Work("c", resolved=False), Work("d"))
    study = make_study(
        tmp_path / "s.db",
        [
            Paper(
                "a",
                source="w " * 600,
                abstract="w " * 10,
                tldr="w w",
                related=related,
                keywords=("RL", "rl "),
            ),
            Paper(
                "b",
                source="w " * 1400,
                abstract="w " * 30,
                introduction="See (Lee, 2020; Wu, 2021; Lee, 2020).",
            ),
            Paper(
                "c",
                contributions=("x y", "z"),
                keywords=("rl", "AI"),
                extra={"contrib_source": "rule_validated"},
            ),
            Paper("d", contributions=("x",), venue="iclr 2023", extra={"area": ""}),
        ],
    )
    lists, everywhere = corpus_json(study), {"era": None, "venue": None}
    length = one(lists["lengths"], level="abstract", **everywhere)
    assert (length["value"], length["sd"], length["median"], length["n"]) == pytest.approx(
        (20, 200**0.5, 20, 2)
    )
    assert one(lists["compression"], level="source", other="abstract")["value"] == 50
    assert one(lists["compression"], level="source", other="tldr")["value"] == 300
    assert one(lists["tldr_share"], **everywhere)["value"] == 0.25
    assert one(lists["contribution_origins"], origin="rule_validated")["mean_items"] == 2
    assert one(lists["contribution_origins"], origin="not recorded")["value"] == 0.5
    assert [(row["keyword"], row["value"]) for row in lists["keywords"]] == [("rl", 2), ("ai", 1)]
    assert one(lists["coverage"], field="contrib_source")["value"] == 0.25
    assert one(lists["citations"], measure="per_paper", **everywhere)["value"] == 3
    assert one(lists["citations"], measure="resolution_rate", **everywhere)["value"] == pytest.approx(2 / 3)
    assert one(lists["papers"], venue="iclr", year=2023, era="pre-llm")["value"] == 1
    assert one(lists["eras"], era="unknown")["value"] == 3


def test_warnings_when_the_eras_are_made_up_differently(tmp_path, corpus_json):
    rows = [
        ("ICLR", "pre-llm", True),
        ("ICLR", "pre-llm", "Reject"),
        ("ICML", "post-llm", "true"),
        ("ICLR", "post", 1),
    ]
    made = [
        Paper(
            f"p{n}",
            abstract="Text.",
            venue=venue,
            era=era,
            submitted="2020-01-01",
            extra={"accepted": accepted},
        )
        for n, (venue, era, accepted) in enumerate([*rows, ("ACL", "modern", None)])
    ]
    study = make_study(tmp_path / "s.db", made)
    warnings = corpus_json(study)["warnings"]
    assert one(warnings, about="venue_mix")["value"] == pytest.approx(0.5)
    assert "50% pre-LLM and 100% post-LLM" in one(warnings, about="accepted")["text"]
    assert "modern" in one(warnings, about="odd_eras")["text"]
    assert one(warnings, about="given_eras")["value"] == 2
    assert one(corpus_json(study, "--derive-eras")["eras"], era="pre-llm")["value"] == 5


def test_systems_are_set_against_the_authors_own_text(tmp_path, corpus_json):
    made = [
        Paper(f"p{n}", abstract="It might work well.", contributions=("It may " + "work " * (2 + n % 2),))
        for n in range(20)
    ]
    outputs = [listed(paper, ["It works."], "sure", "contributions") for paper in made]
    outputs += [listed(paper, list(paper.contributions), "echo", "contributions") for paper in made]
    outputs += [listed(paper, ["It could."], "sure", "summary") for paper in made]
    study = make_study(tmp_path / "s.db", made, outputs)
    with connect(study) as store:
        for paper in made[:2]:
            papers.update(store, paper.key, {"contrib_source": "llm_generated"})
    lists, hedges = corpus_json(study), {"lexicon": "hedges", "forms": "exact"}
    sure = one(lists["system_style"], task="contributions", system="sure", **hedges)
    assert (sure["n"], sure["against"], sure["system_rate"]) == (18, "reference", 0)
    assert sure["value"] == -sure["authors_rate"] == pytest.approx(-1000 / 4.5)
    assert one(lists["system_style"], task="contributions", system="echo", **hedges)["value"] == 0
    summary = one(lists["system_style"], task="summary", **hedges)
    assert (summary["against"], summary["value"]) == ("abstract", 250)
    assert any("sure hedges less than the authors" in row["text"] for row in lists["findings"])
