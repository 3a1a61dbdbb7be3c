"""Models that say whether evidence supports a claim: NLI models, and MiniCheck, FactCG and HHEM.

The last three read one text, in a form that their authors give, and have two classes. No code of theirs is run.
"""

from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sciread.errors import SciReadError
from sciread.models.batching import TokenRow, run_in_batches
from sciread.models.loading import LoadedModel, load, load_once, loading, read_config
from sciread.models.nli import encode_pairs, label_order, logits_of
from sciread.text.surrogates import replace_surrogates

_MINICHECK = "{evidence}{end}{claim}"
_FACTCG = (
    '{evidence}\n\nChoose your answer: based on the paragraph above can we conclude that "{claim}"?'
    "\n\nOPTIONS:\n- Yes\n- No\nI think the answer is "
)
_HHEM = "<pad> Determine if the hypothesis is true given the premise?\n\nPremise: {evidence}\n\nHypothesis: {claim}"
_HHEM_FOUNDATION = "google/flan-t5-base"
_MINICHECK_T5_TOKENS = [209, 3]
"""The first tokens of MiniCheck-Flan-T5's answers for supported and for unsupported."""
_SUPPORTED = frozenset(["entailment", "entailed", "supported", "supports", "consistent"])
_SECOND_IS_SUPPORTED = [1, 0]


class _Recipe(NamedTuple):
    """How one model is asked."""

    loaded: LoadedModel
    logits: Callable[..., Any]
    columns: list[int]
    """Which logits are its classes, in the order of `FactChecker.check`."""
    template: str = ""
    """The one text that it reads. Empty if it reads a pair."""


class FactChecker:
    """A model of any of these kinds, with its answers in one order."""

    def __init__(self, name: str) -> None:
        self._recipe = _recipe(name)

    def check(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each (evidence, claim), the probabilities of entailment, neutral and contradiction.

        From a model with two classes, they are those of supported and unsupported.
        """
        (tokenizer, _, limit), logits, columns, template = self._recipe
        rows = [self._fill(*pair) for pair in pairs] if template else encode_pairs(tokenizer, pairs, limit)
        return np.array(
            run_in_batches(
                rows,
                tokenizer.pad_token_id,
                lambda batch: logits(**batch)[:, columns].softmax(-1).cpu().numpy(),
            )
        )

    def _fill(self, evidence: str, claim: str) -> TokenRow:
        """The tokens of the template. Over the limit, the longer text loses its end, and the question stays."""
        (tokenizer, _, limit), template = self._recipe.loaded, self._recipe.template
        texts = [replace_surrogates(evidence), replace_surrogates(claim)]
        while True:
            text = template.format(evidence=texts[0], claim=texts[1], end=tokenizer.eos_token)
            ids = tokenizer(text, verbose=False)["input_ids"]
            if len(ids) <= limit or not any(texts):
                return {"input_ids": ids[:limit]}
            longer = len(texts[1]) > len(texts[0])
            texts[longer] = texts[longer][: len(texts[longer]) * 9 // 10]


def fact_checker(name: str) -> FactChecker:
    """The checker of a hub name or folder, loaded once."""
    return load_once(FactChecker, name)


def _recipe(name: str) -> _Recipe:
    config = read_config(name)
    model_type = str(config.get("model_type", ""))
    known_as = f"{PurePath(name).name} {config.get('_name_or_path', '')}".lower()
    if model_type.startswith("HHEMv2"):
        return _hhem(name, config.get("foundation", _HHEM_FOUNDATION))
    if "minicheck" in known_as and model_type == "t5":
        return _minicheck_t5(name)
    if any(each.endswith("ForCausalLM") for each in config.get("architectures") or ()):
        raise SciReadError(f"{name} is a chat model. Serve it, and ask it with --using judge.")
    loaded = load(name, "AutoModelForSequenceClassification")
    labels = loaded.model.config.id2label
    template = _MINICHECK if "minicheck" in known_as else _FACTCG if "factcg" in known_as else ""
    supported = [number for number, label in labels.items() if label.lower() in _SUPPORTED]
    if len(labels) != 2:
        columns, template = label_order(name, labels), ""
    elif len(supported) == 1:
        columns = [supported[0], 1 - supported[0]]
    elif template:
        columns = _SECOND_IS_SUPPORTED
    else:
        raise SciReadError(
            f"{name} has the labels {' and '.join(labels.values())}, and it is not known which means supported. "
            'Name that one "supported" under id2label in its config.json. '
            "A folder with MiniCheck or FactCG must have that word in its name."
        )
    return _Recipe(loaded, logits_of(loaded.model, exact=False), columns, template)


def _hhem(name: str, foundation: str) -> _Recipe:
    """HHEM-2.1 is a T5 encoder that labels its first token. Its settings and tokenizer are its foundation's."""
    with loading(foundation) as location:
        from transformers import T5Config

        config = T5Config.from_pretrained(location)
    loaded = load(name, "T5ForTokenClassification", location, config=config, key_mapping={r"^t5\.": ""})
    return _Recipe(loaded, lambda **batch: loaded.model(**batch).logits[:, 0], _SECOND_IS_SUPPORTED, _HHEM)


def _minicheck_t5(name: str) -> _Recipe:
    loaded = load(name, "AutoModelForSeq2SeqLM")

    def logits(**batch: Any) -> Any:
        start = batch["input_ids"].new_zeros(len(batch["input_ids"]), 1)
        return loaded.model(**batch, decoder_input_ids=start).logits[:, 0]

    return _Recipe(loaded, logits, _MINICHECK_T5_TOKENS, f"predict: {_MINICHECK}")
