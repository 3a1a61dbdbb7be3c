"""Words and notes that several sections share."""

from collections.abc import Iterable, Sequence

import numpy as np

from sciread.records.flags import RISK_METRICS
from sciread.reports.document import Cell
from sciread.reports.rows import figure, listing
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import SEEN, Labels, MetricScores
from sciread.text.display import count

INTERVALS = "Brackets are 95% intervals over papers."
FEW_PAPERS = 20
"""Below this, intervals covered too seldom or too often in the simulation: see docs/statistics.md."""
MOST_FINDINGS = 4
"""A section with more to say merges its sentences."""
COEFFICIENT_NAMES = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_ARROWS = {"higher": " ↑", "lower": " ↓", "neither": "", "unknown": " ↑?"}


def system_name(name: str) -> str:
    return name or "(unnamed)"


def number(value: int) -> Cell:
    return Cell(f"{value:,}")


def heading(metric: MetricScores) -> str:
    return metric.name + _ARROWS[metric.direction]


def directions(metrics: Sequence[MetricScores]) -> str:
    """A sentence that explains the arrows of `heading`."""
    meanings = {
        "higher": "↑ higher is better",
        "lower": "↓ lower is better",
        "unknown": "↑? not recorded, and taken as higher",
        "neither": "no arrow: neither is better",
    }
    present = {metric.direction for metric in metrics}
    said = "; ".join(text for direction, text in meanings.items() if direction in present)
    return f"{said[:1].upper()}{said[1:]}." if said else ""


def rough_share(share: float) -> str:
    """In whole percent, but never 0% for a few or 100% for most."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else figure(share, "percent", 0)


def in_view(used: Iterable[Labels]) -> str:
    """The sentence that every table of agreement or correlation carries."""
    seen = np.concatenate([np.zeros(0, int), *(labels.seen for labels in used)])
    if not len(seen):
        return ""
    yes, unknown = (float(np.mean(seen == SEEN.index(state))) for state in ("yes", "unknown"))
    if unknown == 1:
        return "Whether scores were in view was not recorded."
    rest = f"; for {rough_share(unknown)} it was not recorded" if unknown else ""
    return f"{rough_share(yes)} of these labels were given with scores in view{rest}."


def partly_read(metrics: Sequence[MetricScores]) -> str:
    """Says which metrics cut their texts short."""
    parts = []
    for metric in metrics:
        known = metric.share_read[~np.isnan(metric.share_read)]
        cut = int((known < 1).sum())
        if cut and metric.measure.name in RISK_METRICS:
            parts.append(
                f"{metric.name} leaves out claims that could not be checked in {count(cut, 'output')}"
            )
        elif cut:
            share = figure(float(known.mean()), "percent", 0)
            parts.append(f"{metric.name} read {share} of the text on average ({count(cut, 'output')} cut)")
    return f"{listing(parts)}." if parts else ""


def unscored(metrics: Sequence[MetricScores]) -> str:
    parts = [f"{metric.name} {failed:,}" for metric in metrics if (failed := int(metric.failed.sum()))]
    return f"Outputs that could not be scored are left out: {listing(parts)}." if parts else ""


def left_out(hidden: int, noun: str, section: str) -> str:
    return f"{count(hidden, 'more ' + noun)}: --sections {section}." if hidden > 0 else ""


def some_of(shown: int, every: int, noun: str) -> str:
    """For the note of a table that was cut short."""
    return f"{shown:,} of {count(every, noun)} are shown." if shown < every else ""


def units_of(answers: Answers, n: int) -> str:
    return count(n, answers.question.unit)
