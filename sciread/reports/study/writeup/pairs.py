"""Sentences on pairs of outputs: their design, their sides, their ties, and how the votes are analysed."""

from functools import reduce
from itertools import groupby

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.rows import join_sentences
from sciread.reports.study.basis.data import Labels, StudyData
from sciread.reports.study.basis.pair_answers import TIE_CODE
from sciread.reports.study.basis.wording import rough_share
from sciread.reports.study.metrics.picks import all_picks
from sciread.reports.study.preferences.contest import Contest, contests
from sciread.reports.study.writeup.record import Record
from sciread.stats.pair_draw import possible_pairs
from sciread.text.display import count


def ranked_contests(record: Record) -> list[Contest]:
    """The contests in which the report ranks systems."""
    groups = record.analysis.groups_or_whole if record.reports("preferences") else ()
    return [each for _, group in groups for each in group.once(contests) if each.order]


def _most_pairs(data: StudyData, baseline: str) -> int:
    """The largest number of pairs that one paper and task could have."""
    rows = zip(
        *(each.tolist() for each in (data.outputs.paper, data.outputs.task, data.outputs.system)), strict=True
    )
    line_ups = {
        tuple(data.systems[each[2]] for each in own) for _, own in groupby(rows, lambda each: each[:2])
    }
    return max((len(possible_pairs(systems, baseline)) for systems in line_ups), default=0)


def assignment(record: Record) -> str:
    """The design of `assign --baseline` and `--pairs`, as far as the pairs that were judged follow it."""
    data, plan, outputs = record.data, record.data.assignment, record.data.outputs
    baseline, size = plan.get("baseline", ""), plan.get("pairs", 0)
    if size and not (record.options.where or record.options.systems or _most_pairs(data, baseline) > size):
        size = 0  # Nothing was drawn.
    labels = record.labels.take(record.labels.are_about(UnitKind.PAIR, data.protocol))
    if not ((baseline or size) and len(labels)):
        return ""
    one, other = np.unique([labels.output, labels.other], axis=1)
    judged = data.units(one, other - one, UnitKind.PAIR)
    follows = np.array([unit.either_way in record.provenance.assigned_pairs for unit in judged])
    # A pair that was begun under an earlier plan stays assigned.
    if baseline:
        is_baseline = np.array([name == baseline for name in data.systems])[outputs.system]
        follows &= is_baseline[one] != is_baseline[other]
    if size:
        cell = outputs.paper[one] * len(data.tasks) + outputs.task[one]
        follows &= np.bincount(cell, follows)[cell] <= size
    if not follows.any():
        return ""
    which = f"up to {count(size, 'pair')} of each paper and task" if size else "only pairs"
    return join_sentences(
        f"We assigned {which}"
        + f" in which {baseline}, the baseline, meets another system" * bool(baseline)
        + f", drawn to spread evenly over the systems (seed {plan['seed']})" * bool(size)
        + ".",
        f"That is the design of only {follows.sum():,} of the {len(follows):,} pairs that were judged."
        * (not follows.all()),
    )


def _first_shares(record: Record, labels: Labels) -> str:
    """The range, over the systems, of the share of some labels in which one was A. Empty if no two systems met."""
    system, size = record.data.outputs.system, len(record.data.systems)
    labels = labels.take(system[labels.output] != system[labels.other])
    if not len(labels):
        return ""
    first = np.bincount(system[np.where(labels.turned, labels.other, labels.output)], minlength=size)
    total = np.bincount(system[np.append(labels.output, labels.other)], minlength=size)
    shares = first[total > 0] / total[total > 0]
    return " to ".join(dict.fromkeys(rough_share(float(end)) for end in (shares.min(), shares.max())))


def sides(record: Record) -> str:
    """How often each system was A, as the labels say, whatever was planned; or that they do not say."""
    asked = record.analysis.pairs
    unknown = [each for each in asked if not each.has_sides(each.given).all()]
    labels = record.labels
    if unknown:  # Then the sides of any reasons in free text are in doubt too.
        labels = reduce(Labels.followed_by, (each.given.take(each.has_sides(each.given)) for each in asked))
    span = _first_shares(record, labels)
    return join_sentences(
        *(f"On {each.name}, {each.why_no_sides}." for each in unknown),
        f"The two outputs of a pair were called A and B, and each system was A in {span} of its"
        f"{' other' * bool(unknown)} comparisons." * bool(span),
    )


def votes(record: Record) -> str:
    """Ties, and the votes that count in other ways than the rest."""
    asked = record.analysis.pairs
    total = sum(len(each.given_options) for each in asked)
    ties = sum(int((each.given.code == TIE_CODE).sum()) for each in asked)
    twice = sum(len(each.given) - len(np.unique(each.rater_ids(each.given))) for each in asked)
    unasked = sum(len(each.unasked) for each in asked)
    how = "twice" if any(each.why_no_sides for each in asked) else "both ways round"
    return join_sentences(
        f"Of {count(total, 'vote')}, annotators called {ties:,} a tie."
        if ties
        else f"Annotators cast {count(total, 'vote')}." * bool(unasked),
        f"Equal texts tied without being asked in {count(unasked, 'more vote')}, counted only for win rates and"
        " strengths." * bool(unasked),
        f"In {count(twice, 'case')} an annotator answered a pair {how}, and both answers count."
        * bool(twice),
    )


def ranking(record: Record) -> str:
    """How systems are ranked and tested, and what the design called for."""
    if not (found := ranked_contests(record)):
        return ""
    within = sum(each.within_systems for each in found)
    return join_sentences(
        "Systems are ranked by their Bradley-Terry strengths, with a tie as half a win and no adjustment for position"
        " or length.",
        "An adjudication replaces each vote on its pair."
        * any(each.adjudications.replaced or each.adjudications.voided for each in found),
        "On a pair without a vote, an adjudication counts as one."
        * any(each.adjudications.added for each in found),
        f"The ranking leaves out {count(within, 'vote')} between outputs of one system." * bool(within),
        "Not every system met every other." * any(not each.have_all_met for each in found),
        "Groups of systems that never met are ranked apart."
        * any(len(each.components) > 1 for each in found),
        "Where some systems never lost or never won, 1/(systems - 1) of a tie was added to each two that met."
        * any(component.has_added_ties for each in found for component in each.components),
        "Head-to-head win rates get a permutation test over papers, with Holm's correction within each question."
        * any(result["p"] is not None for each in found for result in each.head_to_head),
    )


def picks(record: Record) -> str:
    """How metrics are held to people's choices."""
    groups = record.analysis.groups_or_whole if record.reports("metrics") else ()
    rows = (result for _, group in groups for each in group.once(all_picks) for _, result in each.ranked)
    return (
        "A metric is judged by how often it picks people's winner of a pair, with equal scores as half and without"
        " the pairs on which people are level."
    ) * any(result["value"] is not None for result in rows)
