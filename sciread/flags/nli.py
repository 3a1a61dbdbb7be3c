"""Ask an entailment model whether a claim follows from its evidence."""

import math
from collections.abc import Callable, Sequence

from sciread.flags.case import Doubt
from sciread.flags.checks import Examined
from sciread.records.flags import Passage, Reason

MODELS = {
    "standard": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "thorough": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
}
DEFAULT_MODEL = MODELS["standard"]
Classify = Callable[[Sequence[tuple[str, str]]], Sequence[Sequence[float]]]
"""Gives the probabilities of entailment, neutral and contradiction for each (premise, hypothesis)."""

_MAX_PREMISE_CHARS = 1500
"""With the claim, this is about the 512 tokens that such models read."""
_WORDING_WEIGHT, _MODEL_WEIGHT, _BIAS = 0.6, 0.45, -0.2
_MAX_PROBABILITY = 0.995


def join_passages(passages: Sequence[Passage]) -> str:
    """One premise from as many of the best passages as a model reads, in the order of the source."""
    kept: list[Passage] = []
    room = _MAX_PREMISE_CHARS
    for passage in passages:
        room -= len(passage.text)
        if room >= 0 or not kept:
            kept.append(passage)
    kept.sort(key=lambda each: (each.field != "title", each.field, each.start))
    return " ".join(" ".join(each.text for each in kept).split())


def premises(examined: Examined) -> list[str]:
    """The premises that a claim is tested against: one, of its evidence."""
    return [join_passages(examined.evidence)]


def weigh_entailment(
    claims: Sequence[Examined], classify: Classify, premises: Callable[[Examined], list[str]] = premises
) -> None:
    """Add the model's opinion to what is known of each claim. A copied sentence needs no model."""
    checkable = [each for each in claims if each.can_be_weighed]
    pairs_by_claim = [
        [] if each.copied else [(premise, each.statement) for premise in premises(each)] for each in checkable
    ]
    pairs = [pair for own in pairs_by_claim for pair in own]
    answers = dict(zip(pairs, classify(pairs), strict=True)) if pairs else {}
    for examined, own in zip(checkable, pairs_by_claim, strict=True):
        entailed, _, contradicted = max((tuple(answers[pair]) for pair in own), default=(1.0, 0.0, 0.0))
        bounded = min(max(float(entailed), 1 - _MAX_PROBABILITY), _MAX_PROBABILITY)
        model_log_odds = math.log((1 - bounded) / bounded)
        examined.log_odds = (
            _BIAS + _WORDING_WEIGHT * (examined.log_odds or 0) + _MODEL_WEIGHT * model_log_odds
        )
        if contradicted >= 0.5:
            text = f"the entailment model finds that the evidence contradicts this ({contradicted:.2f})"
            examined.doubts.append(Doubt(0.5 * float(contradicted), Reason("nli", text)))
        elif entailed < 0.5:
            text = f"the entailment model finds that the evidence does not imply this ({1 - entailed:.2f})"
            examined.doubts.append(Doubt(0.0, Reason("nli", text)))
