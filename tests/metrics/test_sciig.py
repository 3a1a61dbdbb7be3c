"""Each metric of the preset `sciig_code` against a plain computation, with the library that SciIG's code uses."""

import importlib
import math
from itertools import product
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.metrics import registry
from sciread.models.embedder import MINILM
from sciread.records.papers import Paper, Work
from tests.metrics import tiny_models
from tests.metrics.helpers import item, output_of, scored, stored, values
from tests.metrics.test_meteor import reader  # noqa: F401
from tests.support.builders import make_study

TITLE = "Pruning sparse experts of routed language models"
ABSTRACT = "We prune the experts of sparse models. Removing half of them costs one point of accuracy."
REFERENCE = (
    "Pruning sparse experts is eﬃcient (Lee et al., 2020). Dr. Tarn's models don't need \"all\" experts."
)
OUTPUTS = [
    "Pruning sparse experts is efficient, as Lee et al. (2020) showed. The model doesn't need them all.",
    f"{ABSTRACT}\n\nNaïve routers are retrained.",
    "It is the one.",
    "...",
    "",
]


def long_text(sentences, verb="keeps"):
    return " ".join(f"Layer {n} {verb} {n % 7} experts." for n in range(sentences))


def close_to(expected):
    return pytest.approx(expected, abs=1e-6, rel=1e-6)


def test_the_preset_has_the_thirteen_metrics_of_their_code_and_no_family_gains_one():
    theirs = registry.select(["sciig_code"])
    assert len(theirs) == 13 and all(metric.variant.startswith("SciIG|") for metric in theirs)
    others = registry.select([*registry.FAMILIES, *registry.PRESETS.keys() - {"sciig_code"}])
    assert not {metric.name for metric in theirs} & {metric.name for metric in others}


@given(
    *[
        st.lists(
            st.sampled_from(
                ["Runs", "run", "running", "eﬃcient", "efficient", "naïve", "稀疏", "a,", "3.5", ".", "\n"]
            )
        )
    ]
    * 2
)
def test_rouge_equals_rouge_score_without_stemming(output, reference):
    from rouge_score.rouge_scorer import RougeScorer

    output, reference = " ".join(output), " ".join([*reference, "run"])
    for name, expected in RougeScorer(["rouge1", "rouge2", "rougeL"]).score(reference, output).items():
        assert values(f"{name}_sciig", [item(output, reference)]) == [expected.fmeasure]


def test_an_empty_output_stays_in_their_figures_and_the_run_says_so(tmp_path, cli):
    paper = Paper("p", reference=("a b c",))
    study = make_study(tmp_path / "s.db", [paper], [output_of(paper, "a b", "a"), output_of(paper, " ", "b")])
    said = cli("score", study, "--metrics", "rouge1,rouge1_sciig,bleu_corpus").stdout
    assert "rouge1_sciig, bleu_corpus: the figures include 1 empty output" in said
    assert "rouge1: 1 output could not be scored" in said
    found = [(score.value, score.note) for score in stored(study) if score.metric == "rouge1_sciig"]
    assert found == [(0.8, ""), (0, "the output is empty")]


def test_without_nltks_sentence_model_meteor_names_the_download(tmp_path, monkeypatch):
    monkeypatch.setattr("sciread.metrics.wordnet.nltk_data_folders", lambda: [tmp_path])
    assert "nltk.downloader punkt_tab" in registry.find("meteor_sciig").missing()


@pytest.mark.full
def test_meteor_equals_nltk_on_its_own_tokens(reader, tmp_path, monkeypatch):  # noqa: F811
    """The sentence model is a stand-in that knows two abbreviations."""
    import nltk
    from nltk.tokenize import punkt
    from nltk.translate.meteor_score import single_meteor_score

    parameters, folder = punkt.PunktParameters(), tmp_path / "tokenizers/punkt_tab/english"
    parameters.abbrev_types = {"al", "dr"}
    folder.mkdir(parents=True)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path), *nltk.data.path])
    punkt.save_punkt_params(parameters, str(folder))
    assert not registry.find("meteor_sciig").missing()
    words = nltk.word_tokenize(REFERENCE)
    assert {"al.", "n't", "``", "eﬃcient"} < set(words)
    expected = [single_meteor_score(words, nltk.word_tokenize(text), wordnet=reader) for text in OUTPUTS]
    assert values("meteor_sciig", [item(text, REFERENCE) for text in OUTPUTS]) == close_to(expected)


@pytest.fixture(scope="module")
def usual():
    return importlib.import_module("benchmarks.metric_baselines")


def pieces(text, split, join, size, step):
    tokens, found = split(text), []
    while tokens and text.strip():
        found.append(join(tokens[:size]))
        tokens = tokens[step:] if len(tokens) > size else []
    return found or ["[EMPTY]"]


@pytest.mark.full
def test_bertscore_equals_bert_score_on_pieces(usual):
    from transformers import AutoTokenizer

    score, words = usual.bertscore(tiny_models.ROBERTA, 1), AutoTokenizer.from_pretrained(tiny_models.ROBERTA)

    def expected(*texts):
        one, other = (
            pieces(text, words.tokenize, words.convert_tokens_to_string, 510, 510) for text in texts
        )
        number = max(len(one), len(other))
        return number, fmean(
            score(one[min(n, len(one) - 1)], other[min(n, len(other) - 1)]) for n in range(number)
        )

    pairs = [
        (OUTPUTS[0], REFERENCE),
        ("", REFERENCE),
        (long_text(180), long_text(90, "drops")),
        ("Yes", long_text(90)),
    ]
    numbers, means = zip(*(expected(*pair) for pair in pairs), strict=True)
    assert numbers == (1, 1, 3, 2)
    assert values("bertscore_sciig", [item(*pair) for pair in pairs], f"{tiny_models.ROBERTA}:1") == close_to(
        means
    )


def check_bleurt(model, rate, split, join):
    per_512 = 512 * 20 // len(split(long_text(20)))
    pairs = [
        (OUTPUTS[0], REFERENCE),
        ("", REFERENCE),
        (long_text(per_512 * 8 // 5), long_text(per_512 * 6 // 5, "drops")),
        (long_text(per_512 * 3 // 4), long_text(per_512 * 3 // 5, "drops")),
    ]
    cut = [[pieces(text, split, join, 512, 256) for text in pair] for pair in pairs]
    assert min(map(len, cut[2])) > 1
    found = scored("bleurt_sciig", [item(*pair) for pair in pairs], model)
    expected = [fmean(rate(*each) for each in product(*sides)) for sides in cut]
    assert [score.value for score in found] == close_to(expected)
    assert [score.share_read < 1 for score in found] == [False, False, True, True]


@pytest.mark.full
def test_bleurt_on_pieces_with_a_bert_regressor(usual, tmp_path):
    from transformers import AutoTokenizer

    folder = tiny_models.save(
        tmp_path, "BertForSequenceClassification", MINILM, **tiny_models.SIZES, num_labels=1
    )
    score, words = usual.bleurt(folder), AutoTokenizer.from_pretrained(folder)
    # That baseline puts its second argument first.
    check_bleurt(
        folder, lambda first, second: score(second, first), words.tokenize, words.convert_tokens_to_string
    )


@pytest.mark.full
def test_bleurt_on_pieces_in_the_layout_of_bleurt_20(tmp_path):
    import torch

    model, words = tiny_models.bleurt20(tmp_path, " ".join([*OUTPUTS, REFERENCE, long_text(20)]))

    @torch.no_grad()
    def rate(output, reference):
        first, second = words.encode(output), words.encode(reference)
        while len(first) + len(second) > 509:
            (first if len(first) > len(second) else second).pop()
        ids = [words["[CLS]"], *first, words["[SEP]"], *second, words["[SEP]"]]
        kinds = [0] * (len(first) + 2) + [1] * (len(second) + 1)
        return float(model(torch.tensor([ids]), token_type_ids=torch.tensor([kinds])).logits)

    check_bleurt(tmp_path, rate, lambda text: words.encode(text, out_type=str), words.decode)


@pytest.mark.full
def test_contextual_relevance_has_a_cosine_for_each_complete_work(usual, tmp_path):
    folder = tiny_models.longformer(tmp_path)
    score = usual.contextual_relevance(folder, 4096)
    complete = (
        Work("Routing", "Tokens go to experts.", ("A. One", "B. Two")),
        Work("Gates", "They open.", ("C",)),
    )
    lacking = (Work(label="Lee, 2020"), Work("No abstract", "", ("D",)), Work("No authors", "None at all."))
    contexts = [
        TITLE,
        ABSTRACT,
        "Title: Routing\nAbstract: Tokens go to experts.\nAuthors: A. One, B. Two",
        "Title: Gates\nAbstract: They open.\nAuthors: C",
    ]
    paper, texts = (
        {"task": "introduction", "title": TITLE, "abstract": ABSTRACT},
        [OUTPUTS[0], "", long_text(100)],
    )
    cases = [item(text, **paper, related=lacking + complete) for text in texts]
    *found, dropped = scored(
        "contextual_relevance_sciig", [*cases, item("Yes.", **paper, related=lacking)], folder
    )
    assert [each.value for each in found] == close_to([score(text, contexts) for text in texts])
    assert (dropped.value, dropped.note) == (None, "no related paper has a title, an abstract and authors")


@pytest.mark.full
def test_keyphrase_metrics_equal_keybert_with_the_titles_and_abstracts_phrases_united():
    from keybert import KeyBERT
    from nltk.stem import PorterStemmer

    model, stem = KeyBERT(MINILM), PorterStemmer().stem

    def phrases(text):
        found = model.extract_keywords(text, keyphrase_ngram_range=(1, 3), stop_words="english", top_n=5)
        return {" ".join(map(stem, phrase.split())) for phrase, _ in found}

    texts = [*OUTPUTS, TITLE]
    own, reference, source = list(map(phrases, texts)), phrases(REFERENCE), phrases(TITLE) | phrases(ABSTRACT)
    assert len(source) > 5
    cases = [item(text, REFERENCE, title=TITLE, abstract=ABSTRACT) for text in texts]
    for name, other, is_coverage in (
        ("coverage_reference", reference, True),
        ("coverage_source", source, True),
        ("keyphrase_consistency", reference, False),
        ("keyphrase_faithfulness", source, False),
    ):
        expected = [len(each & other) / len(other if is_coverage else each) if each else 0 for each in own]
        assert any(expected)
        assert values(f"{name}_sciig", cases) == close_to(expected)


@pytest.mark.full
def test_perplexity_reads_1024_tokens_in_steps_of_512(tmp_path):
    import torch
    import transformers as hf

    folder = tiny_models.gpt2(tmp_path)
    words, model = hf.AutoTokenizer.from_pretrained(folder), hf.AutoModelForCausalLM.from_pretrained(folder)

    @torch.no_grad()
    def expected(text):
        ids, total = torch.tensor([words(text)["input_ids"][:1024]]), 0
        for start in range(0, ids.shape[1], 512):
            seen = ids[:, : start + 512]
            losses = torch.nn.functional.cross_entropy(
                model(seen).logits[0, :-1], seen[0, 1:], reduction="none"
            )
            total += float(losses[max(start - 1, 0) :].double().mean()) * (seen.shape[1] - start)
        return math.exp(total / ids.shape[1])

    texts = [OUTPUTS[0], long_text(100), long_text(200)]
    *found, empty = scored("perplexity_sciig", [item(text) for text in (*texts, "")], folder)
    assert [score.value for score in found] == close_to(list(map(expected, texts)))
    assert [score.share_read < 1 for score in found] == [False, False, True]
    assert (empty.value, empty.note) == (1000, "the output is empty")
