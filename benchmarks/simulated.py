"""Invented labels and scores with a known truth, for the benchmarks of the report.

Each claim has a hidden faultiness: 30% of its variance is the paper's, 20% the output's and the rest its own.
Each annotator sees it through noise of their own. The metric follows the output's mean faultiness, with a bias
for each paper and noise. Of the four systems, the first two are equal.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sciread.records import Measure, Protocol, Question
from sciread.reports.study.data import KINDS, SEEN, Labels, Metric, Outputs, StudyData

SUPPORT = Question(
    "support", "claim", "Does the source support this?", ("Unsupported", "Partial", "Supported")
)
SHIFTS = np.array([0.0, 0.0, -0.25, 0.25])
"""What each system adds to the faultiness of its claims."""
SYSTEMS = ("a", "b", "c", "d")
RELIABILITY = 0.8


class Draw(NamedTuple):
    output: np.ndarray
    claim: np.ndarray
    codes: np.ndarray
    """Claims by annotators."""
    scores: np.ndarray
    """Metrics by outputs. The metrics are equally good."""


def draw(generator, papers, supported, annotators=2, metrics=2):
    """About `supported` of the labels are Supported, and a quarter of the others Unsupported."""
    outputs = papers * len(SHIFTS)
    sizes = generator.integers(3, 7, outputs)
    output = np.repeat(np.arange(outputs), sizes)
    claim = np.arange(len(output)) - np.repeat(np.cumsum(sizes) - sizes, sizes) + 1
    normal = generator.standard_normal
    faultiness = (
        np.sqrt(0.3) * normal(papers)[output // len(SHIFTS)]
        + np.sqrt(0.2) * normal(outputs)[output]
        + np.sqrt(0.5) * normal(len(output))
        + SHIFTS[output % len(SHIFTS)]
    )
    seen = np.sqrt(RELIABILITY) * faultiness[:, None] + np.sqrt(1 - RELIABILITY) * normal(
        (len(output), annotators)
    )
    partial, unsupported = (NormalDist().inv_cdf(1 - (1 - supported) * share) for share in (1, 0.25))
    quality = -np.bincount(output, faultiness) / sizes
    bias = normal((metrics, papers)).repeat(len(SHIFTS), 1)
    scores = 0.6 * quality + 0.5 * bias + 0.7 * normal((metrics, outputs))
    return Draw(output, claim, 2 - (seen > partial) - (seen > unsupported), scores)


def as_data(drawn):
    """What the report would load from a study with these labels and scores."""
    size, people = drawn.scores.shape[1], drawn.codes.shape[1]
    number, names = np.arange(size), np.arange(size).astype(str).astype(object)
    zero, claims = 0 * number, np.bincount(drawn.output)
    outputs = Outputs(names, names, number // len(SHIFTS), number % len(SHIFTS), zero, zero, claims, names)
    every = np.zeros(drawn.codes.size, int)
    labels = Labels(
        question=every,
        output=drawn.output.repeat(people),
        claim=drawn.claim.repeat(people),
        annotator=np.arange(drawn.codes.size) % people,
        kind=every + KINDS.index("independent"),
        code=drawn.codes.ravel(),
        seen=every + SEEN.index("no"),
        seconds=every + 10.0,
        time=every + 0.0,
    )
    metrics = [
        Metric("summary", f"m{n}", Measure(f"m{n}", ""), "higher", values, zero + np.nan, zero > 0)
        for n, values in enumerate(drawn.scores)
    ]
    annotators = [f"r{n}" for n in range(people)]
    return StudyData(
        "simulated", Protocol((SUPPORT,)), outputs, labels, metrics, SYSTEMS, ["summary"], annotators
    )
