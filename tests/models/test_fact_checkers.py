"""Each kind of fact checker against the steps of its model card. The two-class ones are tiny stand-ins."""

import json

import pytest

from sciread.errors import SciReadError
from sciread.flags.nli import DEFAULT_MODEL
from sciread.models.fact_checkers import FactChecker
from sciread.models.loading import has_onednn
from tests.metrics import tiny_models

pytestmark = pytest.mark.full

T5 = "google-t5/t5-small"
T5_SIZES = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}
PAIRS = [
    ("Moss stores rain in its leaves. This adds weight to a roof.", "Moss makes a roof heavier."),
    ("Moss grows in shade.", "Moss needs {full} sun."),
    (" ".join(f"Tile {n} is wet." for n in range(60)), "No tile is dry."),
]


def loaded(folder, head):
    import transformers as hf

    return hf.AutoTokenizer.from_pretrained(folder), getattr(hf, head).from_pretrained(folder).float().eval()


def classifier(folder, **settings):
    sizes = {**tiny_models.SIZES, "max_position_embeddings": 514}
    return tiny_models.save(folder, "RobertaForSequenceClassification", **sizes, **settings)


def assert_supported(folder, expected):
    found = FactChecker(folder).check(PAIRS)
    wanted = [expected(*pair).item() for pair in PAIRS]
    assert found.shape == (3, 2) and max(wanted) - min(wanted) > 1e-3
    assert found[:, 0] == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("MiniCheck-RoBERTa-Large", lambda evidence, claim: f"{evidence}</s>{claim}"),
        (
            "FactCG-DeBERTa-v3-Large",
            lambda evidence, claim: (
                f"{evidence}\n\nChoose your answer: based on the paragraph above can we conclude that "
                f'"{claim}"?\n\nOPTIONS:\n- Yes\n- No\nI think the answer is '
            ),
        ),
    ],
)
def test_minicheck_and_factcg_read_one_text_and_their_second_class_is_supported(tmp_path, name, text):
    folder = classifier(tmp_path / name)
    words, model = loaded(folder, "AutoModelForSequenceClassification")
    assert_supported(
        folder, lambda *pair: model(**words(text(*pair), return_tensors="pt")).logits.softmax(-1)[0, 1]
    )


def test_minicheck_on_t5_answers_with_one_token(tmp_path):
    import torch

    folder = tiny_models.save(
        tmp_path / "MiniCheck-Flan-T5-Large", "T5ForConditionalGeneration", T5, **T5_SIZES
    )
    words, model = loaded(folder, "AutoModelForSeq2SeqLM")

    def expected(evidence, claim):
        inputs = words(f"predict: {evidence}</s>{claim}", return_tensors="pt")
        logits = model(**inputs, decoder_input_ids=torch.zeros(1, 1, dtype=torch.long)).logits
        return logits[0, 0, [3, 209]].softmax(-1)[1]

    assert_supported(folder, expected)


def test_hhem_labels_its_first_token_and_none_of_its_code_is_run(tmp_path):
    from safetensors.torch import save_file

    foundation = tiny_models.save(tmp_path / "t5", "T5ForTokenClassification", T5, **T5_SIZES)
    words, model = loaded(foundation, "T5ForTokenClassification")
    model.classifier.weight.data /= 20  # Untrained, it would be sure of everything.
    folder = tmp_path / "hhem"
    folder.mkdir()
    save_file(
        {f"t5.{key}": each.clone() for key, each in model.state_dict().items()}, folder / "model.safetensors"
    )
    (folder / "own.py").write_text("raise SystemExit")
    config = {
        "model_type": "HHEMv2Config",
        "foundation": foundation,
        "auto_map": {"AutoConfig": "own.Config"},
    }
    (folder / "config.json").write_text(json.dumps(config))

    def expected(evidence, claim):
        text = "<pad> Determine if the hypothesis is true given the premise?"
        text += f"\n\nPremise: {evidence}\n\nHypothesis: {claim}"
        return model(**words(text, return_tensors="pt")).logits[0, 0].softmax(-1)[1]

    assert_supported(str(folder), expected)


def test_another_two_class_model_must_name_its_supported_class(tmp_path):
    folder = classifier(tmp_path / "named", id2label={0: "entailment", 1: "not_entailment"})
    words, model = loaded(folder, "AutoModelForSequenceClassification")
    assert_supported(
        folder, lambda *pair: model(**words(*pair, return_tensors="pt")).logits.softmax(-1)[0, 0]
    )
    with pytest.raises(SciReadError, match="not known which means supported"):
        FactChecker(classifier(tmp_path / "unnamed"))
    with pytest.raises(SciReadError, match="--using judge"):
        FactChecker(
            tiny_models.save(tmp_path / "Bespoke-MiniCheck-7B", "LlamaForCausalLM", **tiny_models.SIZES)
        )


def test_long_evidence_is_cut_and_the_claim_is_not(tmp_path):
    checker, evidence = FactChecker(classifier(tmp_path / "FactCG")), "Tiles are wet. " * 400
    first, second = checker.check([(evidence, "Moss is green."), (evidence, "Slate cracks in frost.")])
    assert first[0] != pytest.approx(second[0], abs=1e-4)


def test_the_quick_deberta_gives_the_answers_of_transformers(monkeypatch):
    import torch

    words, model = loaded(DEFAULT_MODEL, "AutoModelForSequenceClassification")
    with torch.inference_mode():
        wanted = torch.cat([model(**words(*pair, return_tensors="pt")).logits.softmax(-1) for pair in PAIRS])
    assert FactChecker(DEFAULT_MODEL).check(PAIRS) == pytest.approx(wanted.numpy(), abs=0.02)
    if has_onednn():
        monkeypatch.setattr("sciread.models.deberta.quickest_dtype", lambda: torch.float32)
        assert FactChecker(DEFAULT_MODEL).check(PAIRS) == pytest.approx(wanted.numpy(), abs=1e-4)
