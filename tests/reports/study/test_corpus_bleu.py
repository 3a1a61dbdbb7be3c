"""Corpus BLEU: a system's figure, against sacrebleu, in any part of a study, and never an output's score."""

import json
import random

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from sciread.records.papers import Paper
from sciread.reports.options import ReportOptions
from sciread.stats.corpus_bleu import corpus_bleu as estimate_bleu
from sciread.stats.resampling import Resampling
from sciread.workflows.reporting.report import build_report
from sciread.workflows.scoring.run_plan import ScoreOptions
from sciread.workflows.scoring.score import score_study
from tests.metrics.helpers import output_of, stored
from tests.support.builders import make_study


def invented_rows():
    draw, words = (
        random.Random(0),
        ["the", "cat", "sat", "on", "a", "mat,", "and", "(then)", "slept.", "Dogs", "don't"],
    )
    for number in range(12):
        reference = draw.choices(words, k=draw.randint(8, 40))
        paper = Paper(f"p{number}", reference=(" ".join(reference),), venue="AB"[number % 2])
        for system, kept in (("near", 0.9), ("far", 0.6)):
            own = [word if draw.random() < kept else "x" for word in reference[: draw.randint(3, 40)]]
            yield paper, system, "" if (number, system) == (3, "far") else " ".join(own)


ROWS = list(invented_rows())


def study_of(path, rows=ROWS):
    papers = list({paper.id: paper for paper, *_ in rows}.values())
    study = make_study(path, papers, [output_of(paper, text, system) for paper, system, text in rows])
    score_study(study, ScoreOptions(["default", "bleu_corpus"], workers=1))
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return study_of(tmp_path_factory.mktemp("bleu") / "s.db")


def expected(system, venues="AB"):
    pairs = [
        (text, paper.reference[0]) for paper, name, text in ROWS if name == system and paper.venue in venues
    ]
    outputs, references = zip(*pairs, strict=True)
    return corpus_bleu(outputs, [references], smooth_method="none").score / 100


def figures(study, **options):
    rows = build_report(study, ReportOptions(sections=["systems"], **options)).lists["systems"]
    return [row for row in rows if row["measure"] == "bleu_corpus"]


@pytest.mark.parametrize(
    ("options", "number"),
    [({}, 2), ({"where": [("venue", "B")]}, 2), ({"by": "venue"}, 4), ({"systems": ["far"]}, 1)],
)
def test_it_equals_sacrebleu_on_whatever_the_report_covers(study, options, number):
    rows = figures(study, **options)
    assert len(rows) == number
    for row in rows:
        venues = "B" if "where" in options else row.get("group") or "AB"
        assert row["value"] == pytest.approx(expected(row["system"], venues), abs=1e-9)
        assert row["low"] < row["value"] < row["high"]
        assert row["n"] == row["papers"] == 6 * len(venues)


@pytest.mark.parametrize("format", ["terminal", "markdown", "html", "latex", "csv", "json"])
def test_the_short_report_has_it_in_every_format(study, cli, format):
    said = cli("report", study, "--format", format).stdout
    assert f"{expected('near'):.3f}"[: -1 if format in ("csv", "json") else None] in said


def test_no_output_has_a_value_and_only_the_systems_list_a_figure(study, cli):
    assert {score.value for score in stored(study) if score.metric == "bleu_corpus"} == {None}
    lists = build_report(study, ReportOptions(sections=["all"])).lists
    assert [name for name, rows in lists.items() if any("bleu_corpus" in row.values() for row in rows)] == [
        "systems"
    ]
    rows = json.loads(cli("report", study, "--metrics", "sciig_code", "--format", "json").stdout)["systems"]
    assert {row["measure"] for row in rows} == {"bleu_corpus"}


def test_it_survives_an_export_and_an_import(study, cli, tmp_path):
    for table in ("papers", "outputs", "scores"):
        cli("export", table, study, "-o", tmp_path / f"{table}.jsonl")
        cli("import", table, tmp_path / "copy.db", tmp_path / f"{table}.jsonl")
    assert figures(tmp_path / "copy.db") == figures(study)


def test_a_release_without_sources_keeps_the_counts(study, cli, tmp_path):
    cli("release", study, tmp_path / "out", "--no-sources")
    rows = map(json.loads, (tmp_path / "out/scores.jsonl").read_text().splitlines())
    assert ["4-grams" in row["note"] for row in rows if row["metric"] == "bleu_corpus"] == [True] * len(ROWS)


def test_systems_with_different_papers_have_no_best(tmp_path, cli):
    study = study_of(tmp_path / "s.db", ROWS[:-1])
    assert [(row["n"], row["on_shared_papers"]) for row in figures(study)] == [(11, None), (12, None)]
    assert "has no marks" in cli("report", study, "--format", "markdown").stdout


def test_the_interval_is_that_of_a_plain_bootstrap_of_papers():
    draw = np.random.default_rng(0)
    lengths = draw.integers(50, 200, 40)
    shares = draw.uniform(0.1, 0.6, 40)
    by_order = [column for n in range(4) for column in (np.round(lengths * shares / (n + 1)), lengths - n)]
    counts = np.column_stack([*by_order, lengths + 10]).astype(float)

    def bleu(rows):
        sums = rows.sum(0)
        return np.exp(np.log(sums[0:8:2] / sums[1:8:2]).mean() + min(0, 1 - sums[8] / sums[1]))

    spread = np.std([bleu(counts[draw.integers(40, size=40)]) for _ in range(2000)])
    # A paper's second output adds no information, and must not narrow the interval.
    found = estimate_bleu(np.repeat(counts, 2, axis=0), np.repeat(np.arange(40), 2), Resampling())
    assert (found.value, found.n, found.papers) == (pytest.approx(bleu(counts)), 80, 40)
    assert (found.high - found.low) / 2 == pytest.approx(2.05 * spread, rel=0.07)
    assert estimate_bleu(counts[:1], np.zeros(1, int), Resampling()).low is None
    assert estimate_bleu(counts * [0, 0, 0, 0, 0, 0, 0, 0, 1], np.arange(40), Resampling())[:2] == (0, None)
