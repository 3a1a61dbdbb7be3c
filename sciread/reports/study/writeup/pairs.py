"""Sentences on pairs of outputs: their sides, their ties, and how the votes are analysed."""

import numpy as np

from sciread.reports.rows import join_sentences
from sciread.reports.study.basis.pair_answers import TIE_CODE
from sciread.reports.study.basis.wording import rough_share
from sciread.reports.study.metrics.picks import all_picks
from sciread.reports.study.preferences.contest import Contest, contests
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count


def ranked_contests(record: Record) -> list[Contest]:
    """The contests in which the report ranks systems."""
    groups = record.analysis.groups_or_whole if record.reports("preferences") else ()
    return [each for _, group in groups for each in group.once(contests) if each.order]


def sides(record: Record) -> str:
    """How often each system was A, as the labels say, whatever was planned."""
    system, size = record.data.outputs.system, len(record.data.systems)
    labels = record.labels.take(system[record.labels.output] != system[record.labels.other])
    if not len(labels):
        return ""
    first = np.bincount(system[np.where(labels.turned, labels.other, labels.output)], minlength=size)
    total = np.bincount(system[np.append(labels.output, labels.other)], minlength=size)
    shares = first[total > 0] / total[total > 0]
    span = " to ".join(dict.fromkeys(rough_share(float(end)) for end in (shares.min(), shares.max())))
    return (
        f"The two outputs of a pair were called A and B, and each system was A in {span} of its comparisons."
    )


def votes(record: Record) -> str:
    """Ties, and the votes that count in other ways than the rest."""
    asked = record.analysis.pairs
    total = sum(len(each.given_options) for each in asked)
    ties = sum(int((each.given.code == TIE_CODE).sum()) for each in asked)
    twice = sum(len(each.given) - len(np.unique(each.rater_ids(each.given))) for each in asked)
    unasked = sum(len(each.unasked) for each in asked)
    return join_sentences(
        f"Of {count(total, 'vote')}, annotators called {ties:,} a tie." * bool(ties),
        f"Equal texts tied without being asked in {count(unasked, 'more vote')}, counted only for win rates and"
        " strengths." * bool(unasked),
        f"In {count(twice, 'case')} an annotator answered a pair both ways round, and both answers count."
        * bool(twice),
    )


def ranking(record: Record) -> str:
    """How systems are ranked and tested, and what the design called for."""
    if not (found := ranked_contests(record)):
        return ""
    adjudicated = any(len(each.answers.adjudicated) for each in found)
    within = sum(each.within_systems for each in found)
    return join_sentences(
        "Systems are ranked by their Bradley-Terry strengths, with a tie as half a win and no adjustment for position"
        " or length.",
        "An adjudication replaces each vote on its pair." * adjudicated,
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
