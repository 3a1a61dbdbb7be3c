"""BERTScore and SciBERTScore: bert-score's raw F1, with no idf weights and no rescaling."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import PurePath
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
    windowed,
)
from sciread.metrics.sciig import as_sciig, cut_into_pieces
from sciread.models import batching, loading
from sciread.text.display import count
from sciread.text.surrogates import replace_surrogates

_MAX_SIMILARITY_ROWS = 2048
_PIECE_TOKENS = 510


class _EmbeddedText(NamedTuple):
    vectors: Any
    counted: Any
    """Which tokens are averaged over. The others, CLS and SEP, can still be another token's best match."""
    share_read: float


def tuned_layer(model: str) -> int:
    """The layer that bert-score uses for a model, or for a folder named after one."""
    loading.require("BERTScore")
    from bert_score.utils import model2layers

    for known, layer in model2layers.items():
        if PurePath(known).name == PurePath(model).name:
            return int(layer)
    raise SciReadError(f"bert-score has no tuned layer for {model}. Name one after a colon: {model}:9")


def _load(name: str, layer: int) -> loading.LoadedModel:
    return loading.load(name, num_hidden_layers=layer)


def _embed(texts: Sequence[str], settings: MetricSettings, whole: bool) -> dict[str, _EmbeddedText]:
    """A unit vector for each token of each text. Unless `whole`, a text is cut at the model's limit."""
    import torch

    tokenizer, model, limit = loading.load_once(_load, settings.model, settings.layer)
    # bert-score asks these two tokenizers for a leading space, which transformers 5 silently ignores.
    space = " " if model.config.model_type in ("roberta", "gpt2") else ""
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    before, after = batching.special_tokens(tokenizer)
    room = limit - len(before) - len(after)
    tokens = {text: batching.token_ids(tokenizer, space + text.strip()) for text in texts}
    pieces = {}
    for text, ids in tokens.items():
        windows = batching.windows(ids, room) if whole else [ids[:room]]
        pieces[text] = [[*before, *window, *after] for window in windows]
    states = iter(
        batching.run_in_batches(
            [{"input_ids": piece} for group in pieces.values() for piece in group],
            tokenizer.pad_token_id,
            lambda batch: torch.nn.functional.normalize(encoder(**batch)[0], dim=-1),
        )
    )
    uncounted = (tokenizer.cls_token_id, tokenizer.sep_token_id)
    return {
        text: _EmbeddedText(
            torch.cat([next(states)[: len(piece)] for piece in group]),
            torch.tensor([token not in uncounted for piece in group for token in piece], device=model.device),
            1.0 if whole else min(1.0, room / max(1, len(tokens[text]))),
        )
        for text, group in pieces.items()
    }


def _f1(output: _EmbeddedText, reference: _EmbeddedText) -> MetricResult:
    import torch

    for name, text in (("output", output), ("reference", reference)):
        if not text.counted.any():
            return MetricResult(None, f"the model finds no tokens in the {name}")
    for_output, for_reference = [], []
    for rows in output.vectors.split(_MAX_SIMILARITY_ROWS):
        similarity = rows @ reference.vectors.T
        for_output.append(similarity.amax(1))
        for_reference.append(similarity.amax(0))
    precision = float(torch.cat(for_output)[output.counted].mean())
    recall = float(torch.stack(for_reference).amax(0)[reference.counted].mean())
    return MetricResult(
        2 * precision * recall / (precision + recall),
        f"precision {precision:.3f}, recall {recall:.3f}",
        min(output.share_read, reference.share_read),
    )


def _score(items: Sequence[MetricInput], settings: MetricSettings, whole: bool = False) -> list[MetricResult]:
    texts = _embed([text for item in items for text in (item.text, *item.references)], settings, whole)
    return against_references(items, settings, lambda pairs: [_f1(texts[a], texts[b]) for a, b in pairs])


def _in_pieces(settings: MetricSettings, pairs: Sequence[tuple[str, str]]) -> list[MetricResult]:
    """SciIG's way: the mean F1 of pieces that are paired by position. The shorter text repeats its last."""
    tokenizer, _, limit = loading.load_once(_load, settings.model, settings.layer)
    size = min(_PIECE_TOKENS, limit - tokenizer.num_special_tokens_to_add())
    split, join = partial(tokenizer.tokenize, verbose=False), tokenizer.convert_tokens_to_string
    pieces = {
        text: cut_into_pieces(replace_surrogates(text), split, join, size, size) for text in chain(*pairs)
    }
    embedded = _embed(list(chain(*pieces.values())), settings, whole=False)
    results = []
    for pair in pairs:
        number = max(len(pieces[text]) for text in pair)
        sides = [pieces[text] + pieces[text][-1:] * (number - len(pieces[text])) for text in pair]
        # bert-score gives 0 for a piece that is only white space.
        values = [
            (_f1(embedded[a], embedded[b]).value or 0.0) if a.strip() and b.strip() else 0.0
            for a, b in zip(*sides, strict=True)
        ]
        results.append(MetricResult(fmean(values), f"mean over {count(number, 'pair')} of pieces", 1.0))
    return results


def _score_in_pieces(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return against_references(items, settings, partial(_in_pieces, settings))


_STANDARD = [
    Metric(name, title, "semantic", _score, ("reference",), low=-1.0, variant="F1|no idf|raw", model=model)
    for name, title, model in (
        ("bertscore", "BERTScore", DefaultModel("FacebookAI/roberta-large", 1420, layer=17)),
        ("scibertscore", "SciBERTScore", DefaultModel("allenai/scibert_scivocab_uncased", 440, layer=8)),
    )
]
METRICS = (
    *_STANDARD,
    *(windowed(metric, partial(_score, whole=True)) for metric in _STANDARD),
    as_sciig(_STANDARD[0], _score_in_pieces, f"F1|no idf|raw|pieces of {_PIECE_TOKENS} paired by position"),
)
