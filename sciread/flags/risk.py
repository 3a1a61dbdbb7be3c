"""One risk for a claim from all that speaks against it, and two for an output."""

import math
from collections.abc import Sequence
from statistics import fmean

from sciread.flags.checks import Examined
from sciread.records.flags import RISK_METRICS, Flag, Reason
from sciread.records.scores import Measure, Score
from sciread.text.display import count

FLAG_THRESHOLD = 0.5
"""A claim with at least this risk is flagged."""
_MIN_RISK_TO_EXPLAIN = 0.25
_MAX_REASONS = 12


def risk_of(examined: Examined) -> float:
    """The risk from a claim's log odds and from the doubts that those do not count yet.

    Each doubt is taken as a separate chance that the claim is wrong. Several of one kind often have one
    cause, so each further one counts half as much as the last.
    """
    chance_sound, discounts = 1 - _base_risk(examined), dict[str, float]()
    for doubt in sorted(examined.doubts, key=lambda doubt: -doubt.strength):
        if doubt not in examined.weighed:
            kind = doubt.reason.kind
            discounts[kind] = discounts.get(kind, 2) / 2
            chance_sound *= 1 - doubt.strength * discounts[kind]
    return round(1 - chance_sound, 6)


def _base_risk(examined: Examined) -> float:
    return 0.0 if examined.log_odds is None else 1 / (1 + math.exp(-examined.log_odds))


def make_flag(examined: Examined, output: str = "", claim: int = 1, signature: str = "") -> Flag:
    """A claim's flag: its risk, its reasons, strongest first, and its evidence."""
    doubts = sorted(examined.doubts, key=lambda doubt: (-doubt.strength, doubt.reason.start))
    reasons = [doubt.reason for doubt in doubts]
    evidence = tuple(examined.evidence)
    decided = any(doubt.strength >= FLAG_THRESHOLD for doubt in doubts)
    if examined.log_odds is None and not decided:
        return Flag(output, claim, None, False, tuple(reasons[-_MAX_REASONS:]), evidence, signature)
    base_risk, risk = _base_risk(examined), risk_of(examined)
    # A reason that flags the claim by itself comes first, and beside one a few missing words are noise.
    place = sum(doubt.strength >= min(base_risk, FLAG_THRESHOLD) for doubt in doubts)
    if examined.wording_reason and base_risk >= (FLAG_THRESHOLD if decided else _MIN_RISK_TO_EXPLAIN):
        reasons.insert(place, examined.wording_reason)
    elif risk >= FLAG_THRESHOLD and all(each.kind == "unchecked" for each in reasons):
        reasons.insert(0, Reason("wording", "little support in the evidence"))
    return Flag(
        output, claim, risk, risk >= FLAG_THRESHOLD, tuple(reasons[:_MAX_REASONS]), evidence, signature
    )


def measures(signature: str) -> list[Measure]:
    """The declarations of the risk metrics, for flags with this signature."""
    return [
        Measure(name, signature, title, "lower", 0, 1, ("source",)) for name, title in RISK_METRICS.items()
    ]


def missing_scores(output: str, note: str, signature: str, inputs_hash: str = "") -> list[Score]:
    """An output's risk scores without values. The note says why."""
    return [Score(output, name, None, signature, note, inputs_hash) for name in RISK_METRICS]


def output_scores(output: str, flags: Sequence[Flag], signature: str, inputs_hash: str = "") -> list[Score]:
    """The mean and the worst risk of the claims that could be checked. With none, there is no value."""
    risks = [flag.risk for flag in flags if flag.risk is not None]
    if not risks:
        note = flags[0].reasons[-1].text if flags else "the output has no claims"
        return missing_scores(output, note, signature, inputs_hash)
    left_out = len(flags) - len(risks)
    note = f"could not check {left_out} of {count(len(flags), 'claim')}" if left_out else ""
    return [
        Score(output, name, value, signature, note, inputs_hash, len(risks) / len(flags))
        for name, value in zip(RISK_METRICS, (fmean(risks), max(risks)), strict=True)
    ]
