"""How much of the work a second annotator should repeat, and the hours that repeating no more would save."""

import math
from typing import NamedTuple

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import join_sentences, rounded, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.design import Design
from sciread.reports.study.basis.wording import FEW_PAPERS, rough_share
from sciread.stats.estimate import Estimate, Ints, ratio, renumber, totals
from sciread.stats.planning import variance_with_overlap
from sciread.text.display import count

LEAST_SHARE = 0.2
EXAMPLE_PAPERS = 100
"""How many further papers the advice is for, where those of the study and the plan leave nothing to save."""
MIN_SHARED_OUTPUTS = 10


class PapersNeeded(NamedTuple):
    """How many more papers the rest of the plan calls for."""

    for_difference: int
    for_kappa: int
    """These must be labelled twice."""
    is_kappa_wanted: bool
    """Whether its margin was asked for. The advice does not provide for a default one."""


def _repeats(design: Design) -> int:
    """How many whole ratings are of an output that has one already."""
    return len(design.whole_readings.output) - len(np.unique(design.whole_readings.output))


def _noise(design: Design) -> float | None:
    """The part of one rating's variance, within a system and task, that a second annotator would not repeat."""
    output, _, _, rating = design.whole_readings

    def variance_within(codes: Ints) -> float:
        group, groups = renumber(codes)
        centred = rating - ratio(totals(group, rating, groups), np.bincount(group) * 1.0)[group]
        return float(centred @ centred) / max(len(rating) - groups, 1)

    outputs = design.outputs
    between_annotators = variance_within(output)
    in_all = variance_within(outputs.system[output] * len(design.answers.data.tasks) + outputs.task[output])
    return min(between_annotators / in_all, 1) if _repeats(design) >= MIN_SHARED_OUTPUTS and in_all else None


def _advice_row(analysis: Analysis, needs: PapersNeeded, seconds: float | None) -> tuple[ReportRow, str]:
    """The share of the `n` papers without a second annotator that should get one, and what that saves and costs.

    With the row come the words that open the advice, on which further papers it supposes, and why.
    """
    outputs, designs = analysis.data.outputs, [analysis.design(answers) for answers in analysis.answers]
    begun = np.any([design.begun for design in designs], axis=0)
    for answers in analysis.pairs:
        begun[answers.counting.other] = True
    begun_papers = len(np.unique(outputs.paper[begun]))
    repeated = len(
        {int(paper) for each in analysis.answers for paper in each.ratings.papers[each.ratings.shared]}
    )
    rest = len(np.unique(outputs.paper)) - begun_papers
    further = max(rest, needs.for_difference)
    needed = max(needs.for_kappa * needs.is_kappa_wanted, FEW_PAPERS - repeated)
    origin = "as the difference needs" if further > rest else "the rest of the study"
    start = f"With {count(further, 'more paper')} ({origin}), give" if further else "Give"
    if further + begun_papers - repeated <= needed:
        lacking, further = rest + begun_papers - repeated, max(EXAMPLE_PAPERS, needed)
        now = "Every paper has a second annotator."
        if lacking:
            now = (
                f"Agreement needs {count(needed, 'more paper')} with a second annotator, so give one to every paper"
                f" that lacks one ({lacking:,}): sciread assign --overlap 2 --share 100%."
            )
        start = f"{now} In a larger study, for example with {count(further, 'more paper')}, give"
    papers = further + begun_papers - repeated
    twice = max(math.ceil(round(LEAST_SHARE * papers, 9)), needed)
    result = row(Estimate(twice / papers, n=papers)) | {"more_papers": further, "papers_twice": twice}

    per_paper = None if seconds is None else begun.sum() / begun_papers * seconds / 3600
    readings = {"hours": further + twice, "hours_all_twice": further + papers, "hours_saved": papers - twice}
    result |= {name: per_paper and round(float(per_paper * size), 2) for name, size in readings.items()}
    noises = [_noise(design) for design in designs if design.answers.question.ordered]
    if (noise := max((each for each in noises if each is not None), default=None)) is None:
        return result | dict.fromkeys(("widening", "cost_at_equal_precision")), start
    variance = variance_with_overlap(twice / papers, noise)
    cost = variance * (1 + twice / papers) / 2
    return result | {
        "widening": rounded(math.sqrt(variance) - 1),
        "cost_at_equal_precision": rounded(cost),
    }, start


def _why_no_price(analysis: Analysis) -> str:
    if analysis.rests_on_preferences:
        return "What that costs in the precision of win rates is not estimated."
    if analysis.ranks_nothing:
        return "What that costs in precision is estimated only for ordered options."
    ordered = [answers for answers in analysis.answers if answers.question.ordered]
    if not any(answers.has_overlap for answers in ordered):
        return "What that costs in precision is known once two people have rated the same outputs."
    if (repeats := max(_repeats(analysis.design(answers)) for answers in ordered)) >= MIN_SHARED_OUTPUTS:
        return "What that costs in precision is not known, since no system's ratings vary."
    return (
        f"What that costs in precision is known after {MIN_SHARED_OUTPUTS} repeated ratings of finished outputs;"
        f" the study has {repeats}."
    )


def _price(analysis: Analysis, result: ReportRow) -> str:
    """A sentence on the precision that the saving costs."""
    if result["widening"] is None:
        return _why_no_price(analysis)
    text = f"Systems' intervals get up to {rough_share(result['widening'])} wider"
    if (cost := result["cost_at_equal_precision"]) < 1:
        return f"{text}; making that up with more papers still saves {rough_share(1 - cost)} of the time."
    return f"{text}, and annotators differ so much that making that up with more papers would save nothing."


def add_overlap_advice(
    content: SectionContent, analysis: Analysis, needs: PapersNeeded, seconds: float | None
) -> None:
    """Adds the list `overlap` and its sentence. `seconds` is what one person spends on one output."""
    result, start = _advice_row(analysis, needs, seconds)
    content.lists["overlap"] = [result]
    papers, twice, further = result["n"], result["papers_twice"], result["more_papers"]
    if twice == papers:
        return
    share, saving = (
        rough_share(result["value"]),
        f"{rough_share((papers - twice) / (papers + further))} of the work",
    )
    if result["hours"] is not None and result["hours_all_twice"] >= 1:  # Tenths of less would be too coarse.
        saving = f"{result['hours_saved']:,.1f} of {result['hours_all_twice']:,.1f} hours"
    content.add_finding(
        join_sentences(
            f"{start} a second annotator only {twice:,} of the {papers:,} that lack one ({share}). Beside labelling"
            f" all twice, that saves {saving}.",
            _price(analysis, result),
            "That share is too small for the margin on κ above: to plan for it, give --margin."
            * (twice < needs.for_kappa),
            f"See: sciread assign --overlap 2 --share {share}",
        )
    )
