"""The command: choosing metrics, reruns, signatures, failures and plugins."""

import re
from contextlib import nullcontext

import pytest

from sciread.metrics import registry
from sciread.metrics.base import MetricSettings
from sciread.metrics.choices import choose
from sciread.models import loading
from sciread.records.papers import Paper
from sciread.store import papers, scores
from sciread.workflows.scoring.run_plan import ScoreOptions
from sciread.workflows.scoring.score import first_scores, score_study
from sciread.workflows.study import connect
from tests.metrics.helpers import output_of, stored
from tests.support.builders import make_study, small_study


@pytest.fixture
def study(tmp_path):
    small_study(tmp_path / "s.db")
    return tmp_path / "s.db"


def study_of(tmp_path, texts):
    its_papers = [Paper(f"p{n}", reference=("a b c",)) for n in range(len(texts))]
    return make_study(tmp_path / "s.db", its_papers, list(map(output_of, its_papers, texts)))


def test_the_default_is_the_first_scores_and_a_rerun_writes_nothing(study, cli):
    assert re.search(r"rougeL +6 +0 +0", cli("score", study).stdout)
    names = {"rouge1", "rouge2", "rougeL", "rougeLsum", "bleu", "length", "compression", "novel_bigrams"}
    assert {score.metric for score in stored(study)} == names
    before = study.read_bytes()
    assert re.search(r"rougeL +0 +6 +0", cli("score", study).stdout)
    assert study.read_bytes() == before
    with connect(study) as store:
        assert set(scores.measures(store)) == {(score.metric, score.signature) for score in stored(study)}


def test_a_changed_input_is_scored_again_by_the_metrics_that_read_it(study):
    first_scores(study)
    with connect(study) as store:
        papers.update(store, papers.key_of(store, "p2"), {"reference": ("Text makes a claim.",)})
    tallies = first_scores(study).tallies
    assert (tallies["rouge1"].new, tallies["rouge1"].kept, tallies["compression"].new) == (2, 4, 0)
    assert len(stored(study)) == 48


def test_other_settings_get_another_signature(study, cli):
    cli("score", study, "--metrics", "ROUGE-1,length")
    cli("score", study, "--metrics", "rouge1,length", "--references", "mean")
    assert sorted({(s.metric, s.signature) for s in stored(study)}) == [
        ("length", "words"),
        ("rouge1", "rouge-score|F1|stemmed|NFKC|max of references"),
        ("rouge1", "rouge-score|F1|stemmed|NFKC|mean of references"),
    ]


def test_where_limits_the_outputs_but_not_ciders_corpus(study, cli):
    cli("score", study, "--metrics", "cider", "--where", "paper=p1")
    assert len(stored(study)) == 2
    assert re.search(r"cider +4 +2 +0", cli("score", study, "--metrics", "cider").stdout)
    assert "No output" in cli("score", study, "--where", "system=nobody", code=1).stderr


def test_cider_from_a_larger_corpus_replaces_the_earlier_one(tmp_path, cli):
    study = study_of(tmp_path, ["a b", "a c"])
    cli("score", study, "--metrics", "cider")
    (rows := tmp_path / "more.jsonl").write_text('{"paper": "new", "output": "x y", "reference": "x y z"}\n')
    cli("import", "outputs", study, rows)
    cli("score", study, "--metrics", "cider")
    assert ["corpus of 3" in score.signature for score in stored(study)] == [True] * 3


def test_outputs_that_cannot_be_scored_are_counted_with_their_reason(tmp_path, cli):
    said = cli("score", study_of(tmp_path, ["a b", "", ""]), "--metrics", "rouge1,bleu").stdout
    assert "rouge1, bleu: 2 outputs could not be scored: the output is empty." in said


def test_the_first_papers_are_written_first_in_small_batches(tmp_path):
    study, seen = study_of(tmp_path, ["a b"] * 40), []
    score_study(
        study,
        ScoreOptions(["length"]),
        stage=lambda _: nullcontext(lambda *_: seen.append(len(stored(study)))),
    )
    assert seen == [0, 8, 24, 40]


def test_families_and_presets():
    def names(*given):
        return [metric.name for metric in registry.select(given)]

    assert names("Coverage", "coverage_source") == ["coverage_reference", "coverage_source"]
    assert names("faithfulness") == ["keyphrase_faithfulness", "keyphrase_consistency", "summac"]
    assert {"bleurt", "citation_recall", "perplexity", "judge_narrative"} < set(names("sciig"))
    assert {"cider", "scibertscore", "bartscore", "hierarchy_neutral"} < set(names("scizoom"))
    assert not [name for name in names(*registry.FAMILIES) if "windowed" in name]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metrics", "rogue1"], "Did you mean rouge1?"),
        (["--metrics", "judge"], "--endpoint"),
        (["--metric-model", "summac=x/y"], "no metric in --metrics is summac"),
        (["--dry-run"], "make none"),
        (["--metrics", "bertscore"], 'pip install ".[models]"'),
        (["--embedding-endpoint", "unused"], "is for embedding_similarity"),
    ],
)
def test_refusals_come_before_any_work(study, cli, monkeypatch, arguments, message):
    monkeypatch.setattr(loading, "installed", lambda: False)
    monkeypatch.delenv("SCIREAD_ENDPOINT", raising=False)
    assert message in cli("score", study, *arguments, code=1).stderr
    assert stored(study) == []


def test_a_metric_that_lacks_something_is_reported_and_the_others_run(
    study, cli, plugin, monkeypatch, tmp_path
):
    monkeypatch.setattr(loading, "installed", lambda: False)
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    names = "meteor,bertscore,perplexity,broken,judge_narrative,judge_protocol,rouge1"
    said = cli("score", study, "--metrics", names, "--metric-model", "bertscore=owner/small", code=1)
    assert re.search(r"rouge1 +6 +0 +0", said.stdout)
    assert {score.metric for score in stored(study)} == {"rouge1"}
    for cause in (
        r"meteor\. .*nltk.downloader wordnet",
        r"bertscore, perplexity\. .*pip install",
        r"broken\. .*could not be loaded",
        r"judge_narrative, judge_protocol\. .*--endpoint",
    ):
        assert re.search(f"could not compute {cause}", said.stderr)


def test_a_stand_in_never_has_the_real_name_or_signature(tmp_path):
    def measure(name, model):
        return choose(registry.select([name]), MetricSettings(), [(name, model)])[0].measure("summary")

    real, other = measure("summac", "roberta-large-mnli"), measure("summac", "owner/small-nli")
    assert (real.name, other.name, other.title) == ("summac", "summac@small-nli", "SummaC-ZS with small-nli")
    assert "FacebookAI/roberta-large-mnli" in real.signature
    assert "roberta" not in other.signature
    assert measure("bertscore", "roberta-large:12").name == "bertscore@roberta-large:12"

    signatures = []
    for place, weights in (("a", b"1"), ("b", b"1"), ("c", b"2")):
        (folder := tmp_path / place / "mine").mkdir(parents=True)
        (folder / "model.safetensors").write_bytes(weights)
        signatures.append(measure("summac", str(folder)).signature)
    assert signatures[0] == signatures[1] != signatures[2]


def test_the_list_has_every_metric_with_its_needs(cli, plugin, monkeypatch):
    monkeypatch.setattr(loading, "installed", lambda: False)
    said = cli("metrics").stdout
    assert all(name in said for name in registry.BUILT_IN)
    assert re.search(r"gpt2, 550 MB, not installed\n +perplexity +- +lower +1 to inf", said)
    assert re.search(r"shared_words +reference +higher +0 to inf", said)
    assert "The metric broken" in said


def test_a_plugin_scores_and_one_failing_output_is_tried_again(tmp_path, cli, plugin):
    study = study_of(tmp_path, ["a b", "RAISE a", "NAN", "a b c"])
    cli("score", study, "--metrics", "shared_words")
    assert [(score.value, score.note) for score in stored(study)] == [
        (2, "counted"),
        (None, "ValueError: no good"),
        (None, "the metric gave nan"),
        (3, "counted"),
    ]
    assert stored(study)[0].signature == "own-metric 1.2|max of references"
    plugin.touch()
    assert re.search(r"shared_words +1 +2 +1", cli("score", study, "--metrics", "shared_words").stdout)


def test_a_plugin_cannot_take_a_built_in_name(study, cli, plugin):
    cli("score", study, "--metrics", "bleu")
    assert stored(study)[0].signature.startswith("sacrebleu")
    assert "could not be loaded" in cli("score", study, "--metrics", "broken", code=1).stderr


def test_ctrl_c_keeps_what_was_done(tmp_path, cli, plugin):
    study = study_of(tmp_path, ["a"] * 9 + ["INTERRUPT"])
    assert "goes on from there" in cli("score", study, "--metrics", "shared_words", code=130).stderr
    plugin.touch()
    assert re.search(r"shared_words +2 +8 +0", cli("score", study, "--metrics", "shared_words").stdout)
