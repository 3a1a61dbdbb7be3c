"""Each model metric, in a batch, against its library or a direct computation on one output."""

import importlib

import pytest

from sciread.errors import SciReadError
from sciread.models.embedder import MINILM, embedder
from sciread.models.nli import classifier
from sciread.records.papers import Paper, Work
from tests.metrics import tiny_models
from tests.metrics.helpers import item, output_of, scored, stored, values
from tests.support.builders import make_study, small_study

pytestmark = pytest.mark.full

NLI = "cross-encoder/nli-MiniLM2-L6-H768"
TITLE = "Pruning sparse experts"
ABSTRACT = "We prune the experts of sparse models. Removing half of them costs one point of accuracy."
REFERENCE = "Removing experts barely hurts accuracy."
LONG = " ".join(f"Layer {n} keeps its experts." for n in range(120))
TEXTS = [
    "Pruning half of the experts costs little accuracy.",
    "Pruning",
    f"{ABSTRACT} The router is retrained.",
    LONG,
]


@pytest.fixture(scope="module")
def usual():
    return importlib.import_module("benchmarks.metric_baselines")


def items(texts=TEXTS):
    return [item(text, REFERENCE, title=TITLE, abstract=ABSTRACT) for text in texts]


def check(name, model, expected, texts=TEXTS, cut=True):
    """The last text is over-long, and an empty one is added."""
    *found, empty = scored(name, items([*texts, ""]), model)
    assert [score.value for score in found] == pytest.approx(list(map(expected, texts)), abs=1e-4, rel=1e-5)
    assert [score.share_read < 1 for score in found] == [False] * (len(texts) - 1) + [cut]
    assert (empty.value, empty.note) == (None, "the output is empty")


def test_bertscore_has_its_values_under_transformers_4():
    """From bert-score 0.3.13 with transformers 4.57.6."""
    odd = ["  “Naïve” pruning (α = 0.5)\n\nhurts 稀疏 models 🙂\n", "It ends </s> here, <mask> too."]
    cases = [*items([*TEXTS[:2], *odd]), item(LONG, "Every layer keeps its experts.")]
    assert values("bertscore", cases, tiny_models.ROBERTA) == pytest.approx(
        [0.895673, 0.82097, 0.829081, 0.830206, 0.712259], abs=1e-5
    )


def test_bertscore_equals_bert_score(usual):
    score = usual.bertscore(tiny_models.ROBERTA, 3)
    check("bertscore", f"{tiny_models.ROBERTA}:3", lambda text: score(text, REFERENCE))
    both = item(TEXTS[0], REFERENCE, ABSTRACT)
    each = [score(TEXTS[0], reference) for reference in both.references]
    assert values("bertscore", [both], f"{tiny_models.ROBERTA}:3") == pytest.approx([max(each)], abs=1e-5)


def test_scibertscore_with_a_tokenizer_that_declares_no_limit(usual, tmp_path):
    from bert_score import BERTScorer

    folder = tiny_models.scibert(tmp_path / "bert")
    scorer = BERTScorer(model_type=folder, num_layers=1)
    scorer._tokenizer.model_max_length = 512
    check("scibertscore", f"{folder}:1", lambda text: float(scorer.score([text], [REFERENCE])[2]))
    with pytest.raises(SciReadError, match="no tuned layer"):
        scored("scibertscore", items(), folder)
    with pytest.raises(SciReadError, match="no weights"):
        scored("scibertscore", items(), f"{folder}:3")


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("bertscore", f"{tiny_models.ROBERTA}:2"),
        ("embedding_similarity", MINILM),
        ("coverage_reference", MINILM),
    ],
)
def test_the_windowed_variant_sees_an_ending_that_the_standard_one_misses(name, model):
    start = "Layers keep their experts. " * 110
    cases = [
        item(start + "Volcanoes erupt molten lava. " * 110, start + "Bakers knead sour dough. " * 110),
        *items()[:3],
    ]
    standard, windowed = scored(name, cases, model), scored(f"{name}_windowed", cases, model)
    if name != "coverage_reference":
        assert standard[0].value == pytest.approx(1, abs=1e-5)
    assert standard[0].share_read < 0.5
    assert windowed[0].value < standard[0].value - 0.02
    assert windowed[0].share_read == 1
    assert [s.value for s in windowed[1:]] == pytest.approx([s.value for s in standard[1:]], abs=1e-5)


def test_keyphrase_metrics_equal_keybert(usual):
    score = usual.keyphrases(MINILM)
    texts = [REFERENCE, *TEXTS]
    expected = {text: score(text, REFERENCE, f"{TITLE} {ABSTRACT}") for text in texts}
    for name in expected[REFERENCE]:
        assert any(found[name] for found in expected.values())
        check(name, "", lambda text, name=name: expected[text][name], texts)
    same, wordless = scored("keyphrase_consistency", items([REFERENCE, "It is the one."]))
    assert same.note.startswith("5/5 matched: ")
    assert "hurts accuracy" in same.note
    assert (wordless.value, wordless.note) == (None, "the output has no keyphrases")


def test_embedding_similarity_equals_sentence_transformers(usual):
    score = usual.embedding_similarity(MINILM)
    check("embedding_similarity", MINILM, lambda text: score(text, REFERENCE))
    assert embedder().embed([]).shape == (0, 384)


def test_contextual_relevance_on_a_longformer(usual, tmp_path):
    folder = tiny_models.longformer(tmp_path)
    score = usual.contextual_relevance(folder, 4096)
    check("contextual_relevance", folder, lambda text: score(text, [TITLE, ABSTRACT]), [*TEXTS, LONG * 6])
    works = (Work("Routing", "Tokens go to experts."), Work("Distilling"))
    cited = item(TEXTS[0], task="introduction", title=TITLE, abstract=ABSTRACT, related=works)
    expected = score(TEXTS[0], [TITLE, ABSTRACT, "Routing Tokens go to experts. Distilling"])
    assert values("contextual_relevance", [cited], folder) == pytest.approx([expected], abs=1e-5)


def test_bartscore_in_each_direction(usual, tmp_path):
    folder = tiny_models.bart(tmp_path)
    score, texts = usual.bartscore(folder), [*TEXTS[:3], LONG * 2]
    check("bartscore", folder, lambda text: score(REFERENCE, text), texts)
    check("bartscore_recall", folder, lambda text: score(text, REFERENCE), texts)
    check("bartscore_source", folder, lambda text: score(f"{TITLE}\n\n{ABSTRACT}", text), texts)


def test_bartscore_on_a_trained_model(usual):
    score = usual.bartscore("google-t5/t5-small", 512)
    check("bartscore", "google-t5/t5-small", lambda text: score(REFERENCE, text))


def test_bleurt_on_a_bert_regressor(usual):
    model = "cross-encoder/ms-marco-MiniLM-L6-v2"
    score = usual.bleurt(model)
    check("bleurt", model, lambda text: score(text, REFERENCE))


def test_bleurt_in_the_layout_of_bleurt_20(tmp_path):
    import torch

    model, pieces = tiny_models.bleurt20(tmp_path, " ".join([*TEXTS, REFERENCE]))

    @torch.no_grad()
    def score(text, reference=REFERENCE):
        first, second = pieces.encode(reference), pieces.encode(text)
        while len(first) + len(second) > 509:
            (first if len(first) > len(second) else second).pop()
        ids = [pieces["[CLS]"], *first, pieces["[SEP]"], *second, pieces["[SEP]"]]
        kinds = [int(position > len(first) + 1) for position in range(len(ids))]
        return float(model(torch.tensor([ids]), token_type_ids=torch.tensor([kinds])).logits)

    check("bleurt", tmp_path, score)
    assert values("bleurt", [item(LONG, LONG * 2)], tmp_path) == pytest.approx(
        [score(LONG, LONG * 2)], abs=1e-5
    )


def test_perplexity_with_a_sliding_window(usual, tmp_path):
    score = usual.perplexity("distilbert/distilgpt2")
    check("perplexity", "distilbert/distilgpt2", score, TEXTS[:3], cut=False)
    assert (
        scored("perplexity", items(["The"]), "distilbert/distilgpt2")[0].note
        == "the output has fewer than two tokens"
    )
    folder = tiny_models.gpt2(tmp_path)
    check("perplexity", folder, usual.perplexity(folder), [TEXTS[0], LONG * 2], cut=False)


def test_summac_equals_a_direct_computation(usual):
    score = usual.summac(NLI)
    texts = [TEXTS[0], TEXTS[2], "Removing half of them improves accuracy.", "Hyperparameters"]
    check("summac", NLI, lambda text: score(text, [TITLE, ABSTRACT]), texts, cut=False)
    assert "no sentence of more than 10" in scored("summac", items(["Pruning"]), NLI)[0].note


def test_markup_and_a_reference_list_do_not_change_summac():
    plain = item("Pruning saves 15% of the memory.", source="We prune experts. That saves 15% of the memory.")
    marked = item(
        "## Summary\n\n**Pruning** saves $15\\%$ of the memory \\citep{lee2020}.\n\nReferences\n[1] https://example.org/a",
        source=r"We prune \emph{experts}. That saves 15\% of the memory.",
    )
    first, second = scored("summac", [plain, marked], NLI)
    assert first.value == pytest.approx(second.value, abs=1e-5)


def test_summac_reads_100_source_sentences_and_its_windowed_variant_all(usual):
    late = item(
        "The moon is made of rock.", source="Layers keep experts. " * 100 + "The moon is made of rock."
    )
    (standard,), (windowed,) = scored("summac", [late], NLI), scored("summac_windowed", [late], NLI)
    direct = usual.summac(NLI)
    assert standard.value == pytest.approx(direct(late.text, ["Layers keep experts."]), abs=1e-4)
    assert windowed.value == pytest.approx(direct(late.text, ["Layers keep experts.", late.text]), abs=1e-4)
    assert standard.share_read < windowed.share_read == 1


def test_nli_takes_the_label_order_from_the_config_and_cuts_only_the_premise(usual, tmp_path):
    folder = tiny_models.deberta(tmp_path / "nli", ["CONTRADICTION", "NEUTRAL", "ENTAILMENT"])
    pairs = [(ABSTRACT, REFERENCE), (LONG, LONG[:1500]), ("", "Pruning"), (ABSTRACT, REFERENCE)]
    expected = usual.nli(folder)(pairs)
    found = classifier(folder).classify(pairs)
    for column, label in enumerate(("entailment", "neutral", "contradiction")):
        assert found[:, column] == pytest.approx(expected[label].numpy(), abs=1e-5)
    assert classifier(folder).classify([(ABSTRACT, LONG)]).sum() == pytest.approx(1)
    with pytest.raises(SciReadError, match="LABEL_0"):
        classifier(tiny_models.deberta(tmp_path / "unnamed", ["LABEL_0", "LABEL_1", "LABEL_2"]))


def test_hierarchy_starts_from_the_same_systems_abstract(tmp_path, cli):
    paper = Paper("p", abstract="Cats sleep.")
    outputs = [
        output_of(paper, "The model is fast. It is small.", "a", "abstract"),
        output_of(paper, "The model is slow.", "b", "abstract"),
        output_of(paper, "The model is fast.", "a", "tldr"),
        output_of(paper, "The model is fast.", "b", "tldr"),
        output_of(paper, "The model is fast.", "c", "tldr"),
        output_of(paper, "- The model is small.\n- The model is slow.", "a", "contributions"),
    ]
    study = make_study(tmp_path / "s.db", [paper], outputs)
    scope = ("--where", "task=tldr", "--where", "task=contributions")
    cli("score", study, "--metrics", "hierarchy", "--metric-model", f"hierarchy={NLI}", *scope)
    found = {output.id: [s.value for s in stored(study) if s.output == output.key] for output in outputs[2:]}
    assert found == {
        "p-tldr-a": [1, 0, 0],
        "p-tldr-b": [0, 0, 1],
        "p-tldr-c": [None] * 3,
        "p-contributions-a": [0.5, 0, 0.5],
    }


def test_a_model_that_cannot_be_loaded_stops_only_its_own_metrics(tmp_path, cli):
    small_study(study := tmp_path / "s.db")
    (empty := tmp_path / "empty").mkdir()
    models = ("--metric-model", f"perplexity={empty}", "--metric-model", f"summac={MINILM}")
    said = cli(
        "score", study, "--metrics", "perplexity,summac,embedding_similarity,coverage_source", *models, code=1
    )
    assert "Could not load the model" in said.stderr
    assert "not a model of the kind needed" in said.stderr
    assert "--trust-remote-code" in said.stderr
    assert {score.metric for score in stored(study)} == {"coverage_source"}
