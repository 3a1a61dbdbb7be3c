"""ROUGE, BLEU and the surface metrics."""

import json
import unicodedata

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from sciread.metrics.words import tokens_13a
from tests.metrics.helpers import item, scored, value, values

ROUGE = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
PEER = RougeScorer(ROUGE, use_stemmer=True)
WORDS = [
    "a",
    "b",
    "c",
    "runs",
    "running",
    "Eﬃcient",
    "efficient",
    "naïve",
    "3.5",
    "x-y",
    "\n",
    "\n",
    "-",
    ".",
]
texts = st.lists(st.sampled_from(WORDS), max_size=40).map(lambda words: " ".join(["model", *words]))


def rouge_score(reference, output):
    found = PEER.score(*(unicodedata.normalize("NFKC", text) for text in (reference, output)))
    return [found[name].fmeasure for name in ROUGE]


@settings(max_examples=300)
@given(texts, texts)
def test_rouge_equals_rouge_score_to_the_last_bit(output, reference):
    assert [value(name, item(output, reference)) for name in ROUGE] == rouge_score(reference, output)


def test_rouge_and_bleu_equal_their_libraries_on_real_abstracts(shared):
    lines = (shared / "data/scitldr/papers.jsonl").read_text().splitlines()[:24]
    abstracts = [json.loads(line)["abstract"].replace(". ", ".\n") for line in lines]
    pairs = [
        *zip(abstracts[::2], abstracts[1::2], strict=True),
        (" ".join(abstracts[:4]), " ".join(abstracts[2:5])),
    ]
    for output, reference in pairs:
        assert [value(name, item(output, reference)) for name in ROUGE] == rouge_score(reference, output)
        assert value("bleu", item(output, reference)) == sacrebleu.sentence_bleu(output, [reference]).score


def test_rouge_lsum_takes_lines_as_sentences():
    swapped = item("dogs bark\ncats purr", "cats purr\ndogs bark")
    assert (value("rougeL", swapped), value("rougeLsum", swapped)) == (0.5, 1.0)


def test_several_references_give_the_best_or_the_mean():
    references = ("the cat sat", "a dog sat down", "the cat ran home")
    each = [rouge_score(reference, "the cat ran")[0] for reference in references]
    assert value("rouge1", item("the cat ran", *references)) == max(each)
    assert (
        value("rouge1", item("the cat ran", *references), references="mean")
        == (each[0] + each[1] + each[2]) / 3
    )


@given(texts, st.lists(texts, min_size=1, max_size=3))
def test_bleu_equals_sacrebleu(output, references):
    one = item(output, *references)
    assert value("bleu", one) == sacrebleu.sentence_bleu(output, references).score
    each = [sacrebleu.sentence_bleu(output, [reference]).score for reference in references]
    assert value("bleu", one, references="mean") == pytest.approx(sum(each) / len(each))


def test_bleu_has_its_known_value():
    assert value("bleu", item("the cat is on the mat", "the cat sat on the mat")) == pytest.approx(
        37.99, abs=0.005
    )


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"a1.,-( \n\t\xa0", "&amp;", "&lt;", "<skipped>"]), max_size=14).map("".join)
)
def test_words_tokenised_one_by_one_give_the_tokens_of_the_whole(text):
    assert tokens_13a(text) == Tokenizer13a()(text.rstrip()).split()


HINDI = "यह 2023 का मॉडल तेज़ है"
CHINESE = "我们提出了一种新的稀疏专家模型剪枝方法"


@pytest.mark.parametrize(
    ("name", "one", "reason"),
    [
        ("rouge1", item(HINDI, HINDI), "the output is mostly not in the letters a-z"),
        ("rougeL", item("a model", CHINESE), "the reference is mostly not in the letters a-z"),
        ("rouge2", item("...", "a model"), "the output has no words"),
        ("rougeLsum", item(" \n", "a model"), "the output is empty"),
        ("rouge1", item("a model"), "no reference"),
        ("rouge1", item("a model", "a  model", copy_of="reference"), "the output is the reference itself"),
        ("bleu", item("a model", task="tldr", tldr="a model", copy_of="tldr"), "the reference itself"),
        ("bleu", item(CHINESE, CHINESE), "no spaces between its words"),
        ("bleu", item("", "a model"), "the output is empty"),
        ("compression", item("a model"), "no source"),
        ("novel_bigrams", item("model", abstract="a model"), "fewer than two words"),
        ("novel_bigrams", item("a model", abstract="a model", copy_of="abstract"), "no source"),
    ],
)
def test_what_cannot_be_scored_has_a_reason_and_no_value(name, one, reason):
    (score,) = scored(name, [one])
    assert score.value is None
    assert reason in score.note


def test_real_zeros_and_real_copies_are_scored():
    assert value("rouge1", item("cats", "dogs")) == 0
    assert value("rouge2", item("cats", "cats")) == 0
    assert value("rouge1", item("a model", "a model")) == 1
    assert value("rouge1", item("a model", "a model", "a test", copy_of="reference")) == 0.5
    assert value("bleu", item(HINDI, HINDI)) == pytest.approx(100)


def test_rouge_records_how_much_of_a_mixed_text_it_read():
    (score,) = scored("rouge1", [item("sparse 模型", "sparse")])
    assert (score.value, score.share_read) == (1, 0.75)


def test_surface_metrics():
    one = item(
        "We PRUNE experts, quickly.", title="Pruning", abstract="Here we prune experts of large models."
    )
    assert [value(name, one) for name in ("length", "compression", "novel_bigrams")] == [4, 2, 1 / 3]
    assert value("length", item("")) == 0
    assert value("length", item("稀疏模型 MoE")) == 5
    assert value("novel_bigrams", item("मॉडल तेज़ था", abstract=HINDI)) == 0.5
    assert value("novel_bigrams", item("Eﬃcient “NAÏVE” Bayes", abstract="efficient nai\u0308ve—bayes")) == 0
    assert value("novel_bigrams", item("稀疏模型", abstract="稀疏的模型。")) == 1 / 3


def test_new_word_pairs_of_one_output_do_not_depend_on_the_others_in_its_batch():
    batch = [item("a b c", abstract="a b"), item("a b c", abstract="b c a b"), item("c d", abstract="a b")]
    assert values("novel_bigrams", batch) == [0.5, 0, 1]
