"""METEOR against NLTK with its own reader of the same WordNet files."""

import json
import warnings
import zipfile

import nltk
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from nltk.translate.meteor_score import meteor_score
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from sciread.metrics import wordnet
from sciread.metrics.words import normalised
from tests.metrics.helpers import item, stored, value
from tests.support.builders import small_study


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    class Reader(WordNetCorpusReader):
        def map_wn(self, version="wordnet"):
            return None

    folder = tmp_path_factory.mktemp("wordnet")
    for part in ("noun", "verb", "adj", "adv"):
        for name in (f"data.{part}", f"index.{part}", f"{part}.exc"):
            (folder / name).write_bytes(wordnet._read(name))
    (folder / "lexnames").write_text("".join(f"{number} file{number} 1\n" for number in range(45)))
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
        patch.setattr(nltk.data, "path", [*nltk.data.path, str(folder)])
        yield Reader(str(folder), None)


def nltk_meteor(reader, output, *references):
    words, *others = (Tokenizer13a()(normalised(text)).split() for text in (output, *references))
    return meteor_score(others, words, wordnet=reader)


@pytest.mark.full
def test_meteor_equals_nltk(reader):
    cases = [
        ("A big auto was bought.", "They buy a large car.", "Nothing"),
        ("Car", "auto"),
        ("cats", "dogs"),
        ("The geese ran fast. " * 400, "A goose runs quickly."),
    ]
    assert [value("meteor", item(*case)) for case in cases] == [nltk_meteor(reader, *case) for case in cases]
    assert value("meteor", item("Car", "auto")) == 0.5
    assert value("meteor", item("a b c d e f", "a b c d e f")) == pytest.approx(0.9977, abs=5e-5)
    assert value("meteor", item("", "auto")) is None


@pytest.mark.full
def test_meteor_and_synonyms_equal_nltk_on_real_abstracts(reader, shared):
    papers = [
        json.loads(line) for line in (shared / "data/scitldr/papers.jsonl").read_text().splitlines()[:40]
    ]
    for paper in papers:
        pair = paper["abstract"], paper["tldr"]
        assert value("meteor", item(*pair)) == nltk_meteor(reader, *pair)
    for word in {"galore", "geese", "better", "s", *" ".join(paper["abstract"] for paper in papers).split()}:
        assert wordnet.synonyms(word) == {
            name for found in reader.synsets(word) for name in found.lemma_names()
        }


WORDS = "Car cars auto machine big large great run runs go going the a ."
texts = st.lists(st.sampled_from(WORDS.split()), max_size=12).map(lambda words: " ".join([*words, "go"]))


@pytest.mark.full
@settings(max_examples=200)
@given(texts, texts)
def test_meteor_aligns_repeated_words_and_rival_synonyms_as_nltk_does(reader, output, reference):
    assert value("meteor", item(output, reference)) == nltk_meteor(reader, output, reference)


def test_wordnet_is_found_in_nltks_download(tmp_path, monkeypatch):
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora/wordnet.zip", "w") as archive:
        archive.writestr("wordnet/data.adv", "zipped")
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    assert wordnet._read("data.adv") == b"zipped"


def test_without_wordnet_the_step_is_named_and_the_other_metrics_run(tmp_path, monkeypatch, cli):
    small_study(tmp_path / "s.db")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    said = cli("score", tmp_path / "s.db", "--metrics", "lexical", code=1).stderr
    assert "nltk.downloader wordnet" in said and f"$WNSEARCHDIR names {tmp_path}" in said
    assert {"rouge1", "cider"} <= {score.metric for score in stored(tmp_path / "s.db")} - {"meteor"}
