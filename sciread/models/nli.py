"""Natural language inference: does a premise entail a hypothesis, contradict it, or neither?"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sciread.errors import SciReadError
from sciread.models.batching import TokenRow, run_in_batches, token_ids
from sciread.models.loading import has_onednn, load, load_once, read_config
from sciread.text.surrogates import replace_surrogates

ENTAILMENT, NEUTRAL, CONTRADICTION = range(3)
_LABEL_STEMS = ("entail", "neutral", "contradict")
_OTHER_NAMES = {"supports": "entailment", "not enough info": "neutral", "refutes": "contradiction"}
_MIN_PREMISE_TOKENS = 64
_PAIRS_AT_ONCE = 4096


def label_order(name: str, labels: dict[int, str]) -> list[int]:
    """The model's numbers for entailment, neutral and contradiction. Models differ in this."""
    names = {number: _OTHER_NAMES.get(label.lower(), label.lower()) for number, label in labels.items()}
    order = [[number for number, label in names.items() if label.startswith(stem)] for stem in _LABEL_STEMS]
    if len(labels) != 3 or any(len(numbers) != 1 for numbers in order):
        raise SciReadError(
            f"{name} has the labels {', '.join(labels.values())}, not entailment, neutral and contradiction. "
            "Choose an NLI model, or name its labels under id2label in its config.json."
        )
    return [numbers[0] for numbers in order]


def encode_pairs(tokenizer: Any, pairs: Sequence[tuple[str, str]], limit: int) -> list[TokenRow]:
    """The tokens of each (premise, hypothesis).

    A pair over the limit loses the end of its premise. The hypothesis is cut as well only where it would
    leave next to no premise.
    """
    texts = [(replace_surrogates(premise), replace_surrogates(hypothesis)) for premise, hypothesis in pairs]
    whole = tokenizer(texts, verbose=False)
    rows = [{key: values[row] for key, values in whole.items()} for row in range(len(texts))]
    for row, pair in enumerate(texts):
        if len(rows[row]["input_ids"]) > limit:
            room = limit - tokenizer.num_special_tokens_to_add(pair=True) - len(token_ids(tokenizer, pair[1]))
            truncation = "only_first" if room >= _MIN_PREMISE_TOKENS else "longest_first"
            encoded = tokenizer([pair], truncation=truncation, max_length=limit)
            rows[row] = {key: values[0] for key, values in encoded.items()}
    return list(rows)


def logits_of(model: Any, *, exact: bool) -> Callable[..., Any]:
    """The quickest way from a batch to a sequence classifier's logits. It may take the model apart.

    Unless they must be `exact`, products may be made in 16 bits.
    """
    import torch

    from sciread.models.deberta import FastDeberta, is_deberta_v3, quickest_dtype

    if has_onednn() and is_deberta_v3(model.config):
        return FastDeberta(model, torch.float32 if exact else quickest_dtype())
    return lambda **batch: model(**batch).logits


class Classifier:
    """A three-way NLI model, with its labels in one order whatever the model's own."""

    def __init__(self, name: str) -> None:
        if labels := read_config(name).get("id2label"):
            label_order(name, labels)  # Refuses other labels before the weights are downloaded.
        self._tokenizer, self._model, self.limit = load(name, "AutoModelForSequenceClassification")
        self._order = label_order(name, self._model.config.id2label)
        self._logits = logits_of(self._model, exact=True)
        self._special: int = self._tokenizer.num_special_tokens_to_add(pair=True)

    def classify(self, pairs: Sequence[tuple[str, str]], limit: int | None = None) -> NDArray[np.float32]:
        """For each (premise, hypothesis), the probabilities of ENTAILMENT, NEUTRAL and CONTRADICTION."""
        rows = {pair: row for row, pair in enumerate(dict.fromkeys(pairs))}
        distinct = list(rows)
        probabilities = np.zeros((len(rows), 3), np.float32)
        for start in range(0, len(distinct), _PAIRS_AT_ONCE):
            some = distinct[start : start + _PAIRS_AT_ONCE]
            probabilities[start : start + _PAIRS_AT_ONCE] = run_in_batches(
                encode_pairs(self._tokenizer, some, min(self.limit, limit or self.limit)),
                self._tokenizer.pad_token_id,
                lambda batch: self._logits(**batch).softmax(-1)[:, self._order].cpu().numpy(),
            )
        return probabilities[[rows[pair] for pair in pairs]]

    def size(self, text: str) -> int:
        """How many tokens a text has."""
        return len(token_ids(self._tokenizer, text))

    def room(self, limit: int | None = None) -> int:
        """How many tokens a premise and a hypothesis may have together."""
        return min(self.limit, limit or self.limit) - self._special

    def share_read(self, premise: str, hypothesis: str) -> float:
        """The share of a pair's tokens that `classify` reads."""
        return min(1.0, self.room() / max(1, self.size(premise) + self.size(hypothesis)))


def classifier(name: str) -> Classifier:
    """The classifier of a hub name or folder, loaded once."""
    return load_once(Classifier, name)
