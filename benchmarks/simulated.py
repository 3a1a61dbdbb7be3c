"""Invented labels and scores with a known truth, for the benchmarks of the report.

Each claim has a hidden faultiness: 30% of its variance is the paper's, 20% the output's and the rest its own.
Each annotator sees it through noise of their own. The metric follows the output's mean faultiness, with a bias
for each paper and system, and noise. Of the four systems, the first two are equal.
"""

from statistics import NormalDist
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np

from sciread.records.labels import LABEL_KINDS, Label
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol, Question
from sciread.records.scores import Measure, Score
from sciread.records.units import UnitKind
from sciread.reports.study.basis.data import SCORES_SEEN_STATES, Labels, MetricScores, Outputs, StudyData
from sciread.store import labels, outputs, papers, schema, scores

SUPPORT = Question(
    "support", UnitKind.CLAIM, "Does the source support this?", ("Unsupported", "Partial", "Supported")
)
SHIFTS = np.array([0.0, 0.0, -0.25, 0.25])
"""What each system adds to the faultiness of its claims."""
FAVOUR = np.array([0.1, -0.1, 0.0, 0.0])
"""What each system adds to its scores, deserved or not."""
SYSTEMS = ("a", "b", "c", "d")
RELIABILITY = 0.8


class Draw(NamedTuple):
    output: np.ndarray
    claim: np.ndarray
    codes: np.ndarray
    """Claims by annotators."""
    scores: np.ndarray
    """Metrics by outputs. The metrics are equally good."""


def draw(generator, size, supported, annotators=2, metrics=2):
    """`size` papers. About `supported` of the labels are Supported, and a quarter of the others Unsupported."""
    total = size * len(SHIFTS)
    sizes = generator.integers(3, 7, total)
    output = np.repeat(np.arange(total), sizes)
    claim = np.arange(len(output)) - np.repeat(np.cumsum(sizes) - sizes, sizes) + 1
    normal = generator.standard_normal
    faultiness = (
        np.sqrt(0.3) * normal(size)[output // len(SHIFTS)]
        + np.sqrt(0.2) * normal(total)[output]
        + np.sqrt(0.5) * normal(len(output))
        + SHIFTS[output % len(SHIFTS)]
    )
    seen = np.sqrt(RELIABILITY) * faultiness[:, None] + np.sqrt(1 - RELIABILITY) * normal(
        (len(output), annotators)
    )
    partial, unsupported = (NormalDist().inv_cdf(1 - (1 - supported) * share) for share in (1, 0.25))
    quality = -np.bincount(output, faultiness) / sizes
    bias = normal((metrics, size)).repeat(len(SHIFTS), 1)
    scores = 0.6 * quality + 0.5 * bias + np.tile(FAVOUR, size) + 0.7 * normal((metrics, total))
    return Draw(output, claim, 2 - (seen > partial) - (seen > unsupported), scores)


def study_data(systems, sizes, output, claim, codes, annotator=None, scores=(), question=SUPPORT):
    """What the report would load from a study in which every system has an output for every paper.

    `sizes` counts each output's claims. `codes` and `annotator` have a row for each unit that `output` and
    `claim` name. Without `annotator`, each column is one person's.
    """
    number, names = np.arange(len(sizes)), np.arange(len(sizes)).astype(str).astype(object)
    zero, every, readers = 0 * number, np.zeros(codes.size, int), codes.shape[1]
    columns = Outputs(names, names, number // systems, number % systems, zero, zero, sizes, names, zero)
    given = Labels(
        question=every,
        output=output.repeat(readers),
        claim=claim.repeat(readers),
        annotator=np.arange(codes.size) % readers if annotator is None else annotator.ravel(),
        kind=every + LABEL_KINDS.index("independent"),
        code=codes.ravel(),
        seen=every + SCORES_SEEN_STATES.index("no"),
        seconds=every + 10.0,
        time=every + 0.0,
    )
    metrics = [
        MetricScores("summary", f"m{n}", Measure(f"m{n}", ""), "higher", values, zero + np.nan, zero > 0)
        for n, values in enumerate(scores)
    ]
    annotators = [f"r{n}" for n in range(given.annotator.max() + 1)]
    system_names = list(ascii_lowercase[:systems])
    return StudyData(
        "simulated", Protocol((question,)), columns, given, metrics, system_names, ["summary"], annotators
    )


def as_data(drawn):
    """What the report would load from a study with these labels and scores."""
    sizes = np.bincount(drawn.output)
    return study_data(len(SYSTEMS), sizes, drawn.output, drawn.claim, drawn.codes, scores=drawn.scores)


def as_study(path, drawn, labelled=None):
    """Write a study file with every score, and the labels of the first `labelled` outputs."""
    sizes = np.bincount(drawn.output).tolist()
    sources = [Paper(f"p{n}", f"p{n}", source="A claim.") for n in range(len(sizes) // len(SYSTEMS))]
    spans = tuple(Span(9 * n, 9 * n + 8) for n in range(max(sizes)))
    with schema.create(path, Protocol((SUPPORT,))) as store, store.write():
        papers.add(store, sources)
        outputs.add(
            store,
            (
                Output(f"o{n}", f"p{n // 4}", "A claim. " * size, spans[:size], SYSTEMS[n % 4], key=f"o{n}")
                for n, size in enumerate(sizes)
            ),
        )
        for metric, values in enumerate(drawn.scores.tolist()):
            scores.put(store, (Score(f"o{n}", f"m{metric}", value) for n, value in enumerate(values)))
        units = zip(drawn.output.tolist(), drawn.claim.tolist(), drawn.codes.tolist(), strict=True)
        labels.restore(
            store,
            (
                Label(f"o{output}", claim, f"r{person}", SUPPORT.name, SUPPORT.options[code], seconds=10.0)
                for output, claim, codes in units
                if labelled is None or output < labelled
                for person, code in enumerate(codes)
            ),
        )
    return path
