"""The figures that were computed independently for 6,881 abstracts of EMNLP and NAACL."""

import json

import pytest

from sciread.records.papers import Paper
from sciread.reports.corpus.options import CorpusOptions
from sciread.workflows.reporting.corpus import build_corpus_report
from tests.reports.corpus.conftest import one
from tests.support.builders import make_study

ERAS = ("pre-llm", "post-llm")


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "data/acl/expected.json").read_text())["measured"]


@pytest.fixture(scope="module")
def lists(shared, tmp_path_factory):
    with (shared / "data/acl/papers.jsonl").open(encoding="utf-8") as file:
        papers = [
            Paper(f"p{n}", **{k: row[k] for k in ("abstract", "venue", "year")})
            for n, row in enumerate(map(json.loads, file))
        ]
    # No era is given, so the venues' deadlines must arrive at the same ones.
    return build_corpus_report(
        make_study(tmp_path_factory.mktemp("acl") / "acl.db", papers), CorpusOptions()
    ).lists


@pytest.mark.parametrize("lexicon", ["hedge", "assertive"])
@pytest.mark.parametrize("forms", ["exact", "inflected"])
def test_counts_and_rates(lists, expected, lexicon, forms):
    keys = {"lexicon": f"{lexicon}s", "forms": forms, "venue": None}
    for era in ERAS:
        row, wanted = one(lists["style"], era=era, **keys), expected[era][f"{lexicon}_{forms}"]
        assert (row["n"], row["words"], row["matches"]) == (
            expected[era]["n"],
            expected[era]["words"],
            wanted["count"],
        )
        assert round(row["value"], 4) == wanted["per_1000_pooled"]
        assert round(row["mean_of_abstracts"], 4) == wanted["per_1000_mean_of_docs"]
    change = one(lists["style_tests"], **keys)["change"]
    assert 100 * change == pytest.approx(expected["change_percent_pooled"][f"{lexicon}_{forms}"], abs=0.011)


def test_u_and_what_the_report_says(lists, expected):
    test, wanted = (
        one(lists["style_tests"], lexicon="hedges", forms="exact", venue=None),
        expected["mann_whitney_hedge_exact"],
    )
    assert (test["U"], test["p"]) == (wanted["U_pre"], pytest.approx(wanted["p_two_sided"]))
    said = one(lists["findings"], about="hedges")["text"]
    assert said.startswith("Hedging rose from 1.68 to 1.76")
    assert "negligible" in said


def test_phrase_counts(lists, expected):
    wanted = expected["phrase_document_frequency_pre_post"]
    assert {row["phrase"]: [row["pre_llm"], row["post_llm"]] for row in lists["phrases"]} == wanted
    emerging = {row["phrase"]: [row["pre_llm"], row["post_llm"]] for row in lists["emerging_phrases"]}
    for phrase in ("recent advancements in", "address this gap", "novel framework that"):
        assert emerging[phrase] == wanted[phrase]
