"""BLEURT: a regression model's rating of an output against a reference.

Google's checkpoints need TensorFlow. Their PyTorch conversions have a model type of their own, but
are RemBERT (BLEURT-20) or BERT under other names, and are loaded as those.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.metrics.base import (
    DefaultModel,
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    against_references,
)
from sciread.models import batching, loading
from sciread.text.surrogates import replace_surrogates

_MAX_TOKENS = 512
_SPECIAL_TOKENS = 3
_BERT_WEIGHT_NAMES = {r"^bleurt\.": "bert."}
_REMBERT_WEIGHT_NAMES = {
    r"^bleurt\.encoder\.embedding_projection\.": "rembert.encoder.embedding_hidden_mapping_in.",
    r"^bleurt\.": "rembert.",
}


class _Rater(NamedTuple):
    model: Any
    tokenize: Callable[[str], list[int]]
    cls_id: int
    sep_id: int


def _load(name: str) -> _Rater:
    with loading.loading(name) as place:
        import torch
        import transformers as hf

        config = hf.PretrainedConfig.get_config_dict(place)[0]
        model_type = config.pop("model_type", None)
        if model_type not in ("bleurt", "bert"):
            raise OSError(f"its model type is {model_type}, not bleurt or bert")
        projected = config.get("embedding_size") is not None
        head = hf.RemBertForSequenceClassification if projected else hf.BertForSequenceClassification
        model, report = head.from_pretrained(
            place,
            config=head.config_class(**config, input_embedding_size=config.get("embedding_size")),
            key_mapping=_REMBERT_WEIGHT_NAMES if projected else _BERT_WEIGHT_NAMES,
            dtype=torch.float32,
            output_loading_info=True,
        )
        loading.refuse_untrained(name, report["missing_keys"])
        if model.config.num_labels != 1:
            raise SciReadError(f"{name} is not a BLEURT model: it gives classes, not one rating.")
        model = loading.prepare_for_inference(model)
        if not projected:
            words = hf.BertTokenizer.from_pretrained(place)
            return _Rater(model, partial(batching.token_ids, words), words.cls_token_id, words.sep_token_id)
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_file=hf.utils.cached_file(place, "spm.model"))
        cls_id, sep_id = pieces.piece_to_id(["[CLS]", "[SEP]"])
        if pieces.unk_id() in (cls_id, sep_id):
            raise OSError("its spm.model has no [CLS] or [SEP]")
        return _Rater(model, lambda text: pieces.encode(replace_surrogates(text)), cls_id, sep_id)


def _rate(rater: _Rater, pairs: Sequence[tuple[str, str]]) -> list[MetricResult]:
    room = min(_MAX_TOKENS, rater.model.config.max_position_embeddings) - _SPECIAL_TOKENS
    rows, shares = [], []
    for texts in pairs:
        output, reference = map(rater.tokenize, texts)
        # BLEURT drops the last token of the longer text until both fit, and of the output on a tie.
        kept_reference = reference[: max(room - len(output), (room + 1) // 2)]
        kept_output = output[: room - len(kept_reference)]
        ids = [rater.cls_id, *kept_reference, rater.sep_id, *kept_output, rater.sep_id]
        type_ids = [0] * (len(kept_reference) + 2) + [1] * (len(kept_output) + 1)
        rows.append({"input_ids": ids, "token_type_ids": type_ids})
        cuts = ((kept_output, output), (kept_reference, reference))
        shares.append(min(len(kept) / len(whole) if whole else 1.0 for kept, whole in cuts))
    ratings = batching.run_in_batches(rows, 0, lambda batch: rater.model(**batch).logits[:, 0].tolist())
    return [MetricResult(rating, "", share) for rating, share in zip(ratings, shares, strict=True)]


def _score(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return against_references(items, settings, partial(_rate, loading.load_once(_load, settings.model)))


METRICS = (
    Metric(
        "bleurt",
        "BLEURT",
        "semantic",
        _score,
        inputs=("reference",),
        low=None,
        high=None,
        variant="rating",
        model=DefaultModel("lucadiliello/BLEURT-20", 2300),
    ),
)
