"""The part of `coverage` on votes: intervals of strengths and win rates, and tests of equal systems.

Each output has a quality: its system's, plus what the paper adds for that system. Three annotators compare the
same pairs, each with noise of their own, so a paper's votes are correlated. The true strengths are choix's, on the
votes of 100,000 papers.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import choix
import numpy as np

from benchmarks.simulated import study_data
from sciread.records.labels import PAIR_OPTIONS
from sciread.records.protocol import Question
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.preferences.contest import contests

BETTER = Question("better", "pair", "Which is better?", PAIR_OPTIONS, ordered=False)
ANNOTATORS = 3


class PairDesign(NamedTuple):
    systems: int
    tie_below: float = 0
    """How near two outputs must seem for a tie."""
    baseline: bool = False
    """Whether every system meets only the first."""
    drawn: int | None = None
    """How many pairs are drawn for each paper, if not all are compared."""


DESIGNS = {
    "4 systems, all pairs": PairDesign(4),
    "The same, a quarter ties": PairDesign(4, 0.75),
    "6 against a baseline, ties": PairDesign(6, 0.75, baseline=True),
    "8 systems, 6 pairs a paper, ties": PairDesign(8, 0.75, drawn=6),
}


def draw_votes(generator, design, papers, spread=1.0):
    """Each pair's paper and two systems, and each annotator's code. `spread` is 0 for equal systems."""
    pairs = np.array(
        [two for two in combinations(range(design.systems), 2) if not (design.baseline and two[0])]
    )
    chosen = np.sort(generator.random((papers, len(pairs))).argsort(1)[:, : design.drawn], axis=1)
    paper, (one, other) = np.arange(papers).repeat(chosen.shape[1]), pairs[chosen.ravel()].T
    quality = spread * np.linspace(-1, 1, design.systems) + generator.normal(size=(papers, design.systems))
    seen = (quality[paper, one] - quality[paper, other])[:, None] + generator.logistic(
        size=(len(paper), ANNOTATORS)
    )
    return paper, one, other, np.where(np.abs(seen) < design.tie_below, 2, seen < 0)


def truth(design):
    """The systems' strengths and win rates, and the share of ties."""
    _, one, other, codes = draw_votes(np.random.default_rng(0), design, 100_000)
    won, wins = np.array([1, 0, 0.5])[codes].sum(1), np.zeros((design.systems, design.systems))
    np.add.at(wins, (one, other), won)
    np.add.at(wins, (other, one), ANNOTATORS - won)
    rates = wins.sum(1) / (wins + wins.T).sum(1)
    return {"log_strength": choix.ilsr_pairwise_dense(wins), "win_rate": rates}, (codes == 2).mean()


def contest(generator, design, papers, spread=1.0):
    """What the report makes of one simulated study."""
    paper, one, other, codes = draw_votes(generator, design, papers, spread)
    first, sizes = paper * design.systems, np.ones(papers * design.systems, int)
    data = study_data(design.systems, sizes, first + one, 0 * paper, codes, question=BETTER)
    data = replace(data, labels=replace(data.labels, other=(first + other).repeat(ANNOTATORS)))
    return contests(Analysis(data, ReportOptions()))[0]


def print_preferences(trials, papers):
    print(
        f"\n{f'Votes on {papers} papers':36}  ties  strengths (least, most)  win rates  any verdict  any lead"
    )
    for number, (name, design) in enumerate(DESIGNS.items()):
        generator, (known, ties) = np.random.default_rng([papers, number]), truth(design)
        covered, false = defaultdict(lambda: defaultdict(list)), []
        for _ in range(trials):
            for each in contest(generator, design, papers).preference_rows:
                system = ord(each["system"]) - ord("a")
                if each["low"] is not None:
                    is_covered = each["low"] <= known[each["statistic"]][system] <= each["high"]
                    covered[each["statistic"]][system].append(is_covered)
            equal = contest(generator, design, papers, 0)
            verdicts = {each["verdict"] for each in equal.head_to_head}
            false.append((bool(verdicts & {"better", "worse"}), bool(equal.clearly_weaker)))
        strengths, rates = ([np.mean(own) for own in covered[key].values()] for key in known)
        by_test, by_strength = np.mean(false, 0)
        print(
            f"{name:36}{ties:6.0%}{np.mean(strengths):11.1%} ({min(strengths):.1%}, {max(strengths):.1%})"
            f"{np.mean(rates):10.1%}{by_test:13.1%}{by_strength:10.1%}",
            flush=True,
        )
