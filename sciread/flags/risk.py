"""One risk for a claim from all that speaks against it, and two for an output."""

import math
from collections.abc import Sequence
from statistics import fmean

from sciread.flags.checks import Examined
from sciread.records.flags import RISK_METRICS, Flag, Reason
from sciread.records.scores import Measure, Score
from sciread.text.display import count

THRESHOLD = 0.5
_EXPLAINED_FROM = 0.25
_MOST_REASONS = 12


def conclude(examined: Examined, output: str = "", claim: int = 1, signature: str = "") -> Flag:
    """Each doubt is taken as a separate chance that the claim is wrong. Several of one kind often have one
    cause, so each further one counts half as much as the last."""
    doubts = sorted(examined.doubts, key=lambda doubt: (-doubt.strength, doubt.reason.start))
    reasons = [doubt.reason for doubt in doubts]
    evidence = tuple(examined.evidence)
    decided = any(doubt.strength >= THRESHOLD for doubt in doubts)
    if examined.log_odds is None and not decided:
        return Flag(output, claim, None, False, tuple(reasons[-_MOST_REASONS:]), evidence, signature)
    base = 0.0 if examined.log_odds is None else 1 / (1 + math.exp(-examined.log_odds))
    sound, discounts = 1 - base, dict[str, float]()
    for strength, reason in doubts:
        discounts[reason.kind] = discounts.get(reason.kind, 2) / 2
        sound *= 1 - strength * discounts[reason.kind]
    risk = round(1 - sound, 6)
    # A reason that flags the claim by itself comes first, and beside one a few missing words are noise.
    place = sum(doubt.strength >= min(base, THRESHOLD) for doubt in doubts)
    if examined.wording and base >= (THRESHOLD if decided else _EXPLAINED_FROM):
        reasons.insert(place, examined.wording)
    elif risk >= THRESHOLD and all(each.kind == "unchecked" for each in reasons):
        reasons.insert(0, Reason("wording", "little support in the evidence"))
    return Flag(output, claim, risk, risk >= THRESHOLD, tuple(reasons[:_MOST_REASONS]), evidence, signature)


def measures(signature: str) -> list[Measure]:
    return [
        Measure(name, signature, title, "lower", 0, 1, ("source",)) for name, title in RISK_METRICS.items()
    ]


def no_scores(output: str, note: str, signature: str, inputs_hash: str = "") -> list[Score]:
    return [Score(output, name, None, signature, note, inputs_hash) for name in RISK_METRICS]


def output_scores(output: str, flags: Sequence[Flag], signature: str, inputs_hash: str = "") -> list[Score]:
    """The mean and the worst risk of the claims that could be checked. With none, there is no value."""
    risks = [flag.risk for flag in flags if flag.risk is not None]
    if not risks:
        note = flags[0].reasons[-1].text if flags else "the output has no claims"
        return no_scores(output, note, signature, inputs_hash)
    left_out = len(flags) - len(risks)
    note = f"could not check {left_out} of {count(len(flags), 'claim')}" if left_out else ""
    return [
        Score(output, name, value, signature, note, inputs_hash, len(risks) / len(flags))
        for name, value in zip(RISK_METRICS, (fmean(risks), max(risks)), strict=True)
    ]
