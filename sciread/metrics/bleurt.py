"""BLEURT: a regression model's rating of an output against a reference.

Google's checkpoints need TensorFlow. Their PyTorch conversions have a model type of their own, but
are RemBERT (BLEURT-20) or BERT under other names, and are loaded as those.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from statistics import fmean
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
from sciread.metrics.sciig import as_sciig, cut_into_pieces
from sciread.models import batching, loading
from sciread.text.display import count
from sciread.text.surrogates import replace_surrogates

_MAX_TOKENS = 512
_SPECIAL_TOKENS = 3
_PIECE_STEP = 256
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
    split: Callable[[str], list[str]]
    join: Callable[[list[str]], str]
    """`split` gives a text's tokens as strings, and this makes text of them again."""
    is_wordpiece: bool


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
            return _Rater(
                model,
                partial(batching.token_ids, words),
                words.cls_token_id,
                words.sep_token_id,
                partial(words.tokenize, verbose=False),
                words.convert_tokens_to_string,
                is_wordpiece=True,
            )
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_file=hf.utils.cached_file(place, "spm.model"))
        cls_id, sep_id = pieces.piece_to_id(["[CLS]", "[SEP]"])
        if pieces.unk_id() in (cls_id, sep_id):
            raise OSError("its spm.model has no [CLS] or [SEP]")
        return _Rater(
            model,
            lambda text: pieces.encode(replace_surrogates(text)),
            cls_id,
            sep_id,
            pieces.encode_as_pieces,
            pieces.decode_pieces,
            is_wordpiece=False,
        )


class _Rating(NamedTuple):
    value: float
    kept: tuple[int, int]
    """How many tokens of each text were read."""


def _rate(
    rater: _Rater, pairs: Sequence[Sequence[list[int]]], longer_keeps_odd: bool = False
) -> list[_Rating]:
    """Rate pairs of token lists, each cut to fit by dropping the last tokens of the longer.

    Where both are cut, the room's odd token goes to the first text, as in BLEURT's own code. With
    `longer_keeps_odd` it goes as in the tokenizers library: to the longer, or else to the second.
    """
    room = min(_MAX_TOKENS, rater.model.config.max_position_embeddings) - _SPECIAL_TOKENS
    rows, kept = [], []
    for first, second in pairs:
        half = (room + (not longer_keeps_odd or len(first) > len(second))) // 2
        start = first[: max(room - len(second), half)]
        end = second[: room - len(start)]
        ids = [rater.cls_id, *start, rater.sep_id, *end, rater.sep_id]
        rows.append({"input_ids": ids, "token_type_ids": [0] * (len(start) + 2) + [1] * (len(end) + 1)})
        kept.append((len(start), len(end)))
    values = batching.run_in_batches(rows, 0, lambda batch: rater.model(**batch).logits[:, 0].tolist())
    return list(map(_Rating, values, kept))


def _cut_once(rater: _Rater, pairs: Sequence[tuple[str, str]]) -> list[MetricResult]:
    """BLEURT's own way: one pair, with the reference first."""
    tokens = [(rater.tokenize(reference), rater.tokenize(output)) for output, reference in pairs]
    results = []
    for pair, rating in zip(tokens, _rate(rater, tokens), strict=True):
        shares = [kept / len(ids) if ids else 1.0 for kept, ids in zip(rating.kept, pair, strict=True)]
        results.append(MetricResult(rating.value, "", min(shares)))
    return results


def _in_pieces(rater: _Rater, pairs: Sequence[tuple[str, str]]) -> list[MetricResult]:
    """SciIG's way: the mean over all pairs of overlapping pieces, with the output first."""
    cut = partial(cut_into_pieces, split=rater.split, join=rater.join, size=_MAX_TOKENS, step=_PIECE_STEP)
    results = []
    for pair in pairs:
        sides = [list(map(rater.tokenize, cut(replace_surrogates(text)))) for text in pair]
        ratings = _rate(rater, list(product(*sides)), longer_keeps_odd=rater.is_wordpiece)
        places = list(product(*(range(len(pieces)) for pieces in sides)))
        shares = []
        for side, pieces in enumerate(sides):
            # Each pair is cut again, so the end of the last piece is often never read.
            starts = [_PIECE_STEP * place[side] for place in places]
            spans = (range(at, at + each.kept[side]) for at, each in zip(starts, ratings, strict=True))
            length = starts[-1] + len(pieces[-1])
            shares.append(min(1.0, len(set().union(*spans)) / length) if length else 1.0)
        note = f"mean over {count(len(ratings), 'pair')} of pieces"
        results.append(MetricResult(fmean(each.value for each in ratings), note, min(shares)))
    return results


def _score(
    rate: Callable[..., list[MetricResult]], items: Sequence[MetricInput], settings: MetricSettings
) -> list[MetricResult]:
    return against_references(items, settings, partial(rate, loading.load_once(_load, settings.model)))


_STANDARD = Metric(
    "bleurt",
    "BLEURT",
    "semantic",
    partial(_score, _cut_once),
    inputs=("reference",),
    low=None,
    high=None,
    variant="rating",
    model=DefaultModel("lucadiliello/BLEURT-20", 2300),
)
METRICS = (
    _STANDARD,
    as_sciig(
        _STANDARD,
        partial(_score, _in_pieces),
        f"rating|output first|all pairs of pieces of {_MAX_TOKENS}, step {_PIECE_STEP}",
    ),
)
