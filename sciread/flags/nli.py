"""Ask an entailment model whether a claim follows from its evidence, and weigh its answer with the checks'."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from sciread.flags.case import Doubt
from sciread.flags.checks import Examined
from sciread.flags.risk import risk_of
from sciread.records.flags import Passage, Reason

MODELS = {
    "standard": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "thorough": "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
}
DEFAULT_MODEL = MODELS["standard"]
Answer = Sequence[float]
"""The probabilities of entailment, neutral and contradiction, or of supported and unsupported."""
Classify = Callable[[Sequence[tuple[str, str]]], Sequence[Answer]]
"""Gives a model's answer for each (premise, hypothesis)."""


class Weights(NamedTuple):
    """What each of a claim's `features` adds to the log odds that it is wrong."""

    checks: float
    unsupported: float
    contradiction: float
    bias: float

    def log_odds(self, features: Sequence[float]) -> float:
        """The weighted sum, but at least enough to flag a claim that the model is sure is contradicted."""
        total = sum(weight * value for weight, value in zip(self, (*features, 1.0), strict=True))
        is_contradicted = features[2] >= _log_odds(_SURE_CONTRADICTION)
        return max(total, self.contradiction * features[2]) if is_contradicted else total


WEIGHTS = {
    MODELS["standard"]: Weights(0.64, 0.23, 0.09, -0.22),
    MODELS["thorough"]: Weights(0.54, 0.23, 0.06, -0.61),
}
"""As `python -m benchmarks.flag_weights` fits them."""
_TWO_CLASS_WEIGHTS = Weights(0.3, 0.7, 0.0, 0.0)
"""Not fitted. Such a model is trained to decide at 0.5, and it has the larger say."""
_MAX_PREMISE_CHARS = 1500
"""With the claim, this is about the 512 tokens that such models read."""
_MIN_PROBABILITY = 0.001
_MIN_CHECKS_LOG_ODDS = -2.0
"""However like the source a claim's words are, they do not outweigh a contradiction: a reversal has them too."""
_SURE_STRENGTH = 0.8
_SURE_CONTRADICTION = 0.95
_COPIED = (1.0, 0.0, 0.0)


def weights_of(model: str) -> Weights:
    """The weights of one of `MODELS`, or of a folder that is named after it. Others get the standard one's."""
    name = PurePath(model).name
    return next((own for known, own in WEIGHTS.items() if known.endswith(f"/{name}")), WEIGHTS[DEFAULT_MODEL])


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


def answers(claims: Sequence[Examined], classify: Classify) -> list[Answer]:
    """The model's answer for each claim and its evidence. A copied sentence needs no model."""
    pairs = [
        None if each.copied else (join_passages(each.evidence or each.context), each.statement)
        for each in claims
    ]
    asked = [pair for pair in dict.fromkeys(pairs) if pair]
    given = dict(zip(asked, classify(asked), strict=True)) if asked else {}
    return [given[pair] if pair else _COPIED for pair in pairs]


def features(examined: Examined, answer: Answer) -> tuple[float, float, float]:
    """As log odds: the checks' risk, and the model's chances of no entailment and of a contradiction."""
    risk = risk_of(replace(examined, doubts=_open_to_the_model(examined)))
    return (
        max(_log_odds(risk), _MIN_CHECKS_LOG_ODDS),
        -_log_odds(answer[0]),
        _log_odds(_contradiction(answer)),
    )


def weigh_entailment(claims: Sequence[Examined], classify: Classify, weights: Weights) -> None:
    """Add the model's opinion to what is known of each claim."""
    checkable = [each for each in claims if each.can_be_weighed]
    for examined, answer in zip(checkable, answers(checkable, classify), strict=True):
        own = _TWO_CLASS_WEIGHTS if len(answer) == 2 else weights
        examined.log_odds = own.log_odds(features(examined, answer))
        if (contradicted := _contradiction(answer)) >= 0.5:
            text = f"the entailment model finds that the evidence contradicts this ({contradicted:.2f})"
            examined.doubts.append(Doubt(0.5 * contradicted, Reason("nli", text)))
        elif answer[0] < 0.5:
            text = f"the entailment model finds that the evidence does not imply this ({1 - answer[0]:.2f})"
            examined.doubts.append(Doubt(0.0, Reason("nli", text)))
        examined.weighed = frozenset(_open_to_the_model(examined))


def _open_to_the_model(examined: Examined) -> list[Doubt]:
    """The doubts that a model may outweigh. It sees no citation, and overlooks a changed digit, sign or unit."""
    return [
        each for each in examined.doubts if each.reason.kind != "citation" and each.strength < _SURE_STRENGTH
    ]


def _contradiction(answer: Answer) -> float:
    return float(answer[2]) if len(answer) > 2 else 0.0


def _log_odds(probability: float) -> float:
    bounded = min(max(float(probability), _MIN_PROBABILITY), 1 - _MIN_PROBABILITY)
    return math.log(bounded / (1 - bounded))
