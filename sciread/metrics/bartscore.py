"""BARTScore: the mean log-probability of one text's tokens when the model is given the other."""

from collections.abc import Sequence
from typing import Any

from sciread.metrics.base import (
    DefaultModel,
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    Scorer,
    against_references,
)
from sciread.models import batching, loading

# Each target token has a logit for every word of the vocabulary.
_MAX_BATCH_TARGET_TOKENS = 1024
_MAX_BATCH_GIVEN_TOKENS = 8192


def _log_probabilities(pairs: Sequence[tuple[str, str]], name: str) -> list[MetricResult]:
    """The score of each (given, target) pair. Each given text goes through the encoder once."""
    import torch

    tokenizer, model, limit = loading.load_once(loading.load, name, "AutoModelForSeq2SeqLM")
    before, after = batching.special_tokens(tokenizer)
    room = limit - len(before) - len(after)
    texts = {text for pair in pairs for text in pair}
    tokens = {text: batching.token_ids(tokenizer, text) for text in texts}
    ids = {text: [*before, *found[:room], *after] for text, found in tokens.items()}
    givens = list(dict.fromkeys(given for given, _ in pairs))
    rows = [{"input_ids": ids[text]} for text in givens]
    encoded = batching.run_in_batches(
        rows, tokenizer.pad_token_id, lambda batch: model.get_encoder()(**batch)[0]
    )
    states = {text: state[: len(ids[text])] for text, state in zip(givens, encoded, strict=True)}
    distinct = list(dict.fromkeys(pairs))
    values: dict[tuple[str, str], float] = {}
    max_rows = max(1, _MAX_BATCH_GIVEN_TOKENS // max(map(len, states.values())))
    target_lengths = [len(ids[target]) for _, target in distinct]
    with torch.inference_mode():
        for positions in batching.batches_by_length(target_lengths, _MAX_BATCH_TARGET_TOKENS):
            for start in range(0, len(positions), max_rows):
                batch = [distinct[position] for position in positions[start : start + max_rows]]
                found = _decode(
                    model, [states[given] for given, _ in batch], [ids[target] for _, target in batch]
                )
                values.update(zip(batch, found, strict=True))
    results = []
    for given, target in pairs:
        longest = max(1, len(tokens[given]), len(tokens[target]))
        results.append(MetricResult(values[given, target], "", min(1.0, room / longest)))
    return results


def _decode(model: Any, states: list[Any], targets: list[list[int]]) -> list[float]:
    """The mean log-probability of each target's tokens, given the encoder's states for its other text."""
    import torch

    pad = torch.nn.utils.rnn.pad_sequence
    labels = batching.pad_batch([{"input_ids": target} for target in targets], model.config.pad_token_id)
    start = torch.full_like(labels["input_ids"][:, :1], model.config.decoder_start_token_id)
    logits = model(
        encoder_outputs=(pad(states, batch_first=True),),
        attention_mask=pad(
            [state.new_ones(len(state), dtype=torch.long) for state in states], batch_first=True
        ),
        decoder_input_ids=torch.cat([start, labels["input_ids"][:, :-1]], 1),
        use_cache=False,
    ).logits
    chosen = logits.log_softmax(-1).gather(-1, labels["input_ids"][..., None])[..., 0]
    means: list[float] = (
        (chosen * labels["attention_mask"]).sum(1) / labels["attention_mask"].sum(1)
    ).tolist()
    return means


def _precision(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return against_references(
        items, settings, lambda pairs: _log_probabilities([pair[::-1] for pair in pairs], settings.model)
    )


def _recall(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return against_references(items, settings, lambda pairs: _log_probabilities(pairs, settings.model))


def _faithfulness(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    return _log_probabilities([(item.source, item.text) for item in items], settings.model)


def _metric(name: str, title: str, score: Scorer, input_name: str, variant: str) -> Metric:
    return Metric(
        name,
        title,
        "semantic",
        score,
        inputs=(input_name,),
        low=None,
        high=0.0,
        variant=variant,
        model=DefaultModel("facebook/bart-large-cnn", 1630),
        by_name_only=name != "bartscore",
    )


METRICS = (
    _metric("bartscore", "BARTScore", _precision, "reference", "reference to output"),
    _metric("bartscore_recall", "BARTScore recall", _recall, "reference", "output to reference"),
    _metric("bartscore_source", "BARTScore from source", _faithfulness, "source", "source to output"),
)
