"""Agreement label by label and by worst claim, and each annotator against the rest."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    cell,
    index_by,
    join_sentences,
    join_words,
    row,
    select,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.data import Labels
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.round_notes import fair_tries_note
from sciread.reports.study.basis.wording import FEW_PAPERS, INTERVALS_NOTE, count_cell, scores_seen_note
from sciread.reports.study.people.agreement import STATISTIC_HEADINGS, agreement_table, kappa_name
from sciread.reports.study.people.agreement_rows import agreement_rows, one_against_rest
from sciread.stats.agreement import NO_ORDER, agreement, specific_agreement
from sciread.stats.distributions import Z
from sciread.stats.estimate import Estimate, Floats, Ints, ratio, renumber, totals, undefined
from sciread.stats.means import means, unpaired_difference

MAX_OPTIONS, MAX_ANNOTATORS = 12, 20
MIN_STANDARD_ERRORS = 3
"""How far out an annotator must be to be named. Among many, some stand out by chance."""
NO_OVERLAP = "nobody else labelled the same units"
UNTIMED = "the labels were not timed"
_HEADINGS = {
    "agreement": "Agrees",
    "leniency": "Leniency",
    "drift": "Drift",
    "seconds": "Seconds",
    "seconds_drift": "Change",
}


def _label_rows(analysis: Analysis, answers: Answers) -> Iterator[ReportRow]:
    """Two rows for each option: its specific agreement, then its κ against all other options."""
    ratings, kappa, seen = answers.ratings, kappa_name(answers), scores_seen_shares(answers.compared)
    if not ratings.shared.any() or len(answers.scale) > MAX_OPTIONS or answers.question.multiple:
        return
    for code, label in enumerate(answers.question.options):
        specific = specific_agreement(ratings, code)
        against_rest = specific
        if specific.n:
            against_rest = agreement(one_against_rest(ratings, code), analysis.resampling)[kappa]
        for statistic, estimate in (("specific_agreement", specific), (kappa, against_rest)):
            yield row(estimate, question=answers.name, label=label, statistic=statistic) | seen


def _label_table(analysis: Analysis, rows: Sequence[ReportRow]) -> Table:
    pairs = [
        (specific, kappa) for specific, kappa in zip(rows[::2], rows[1::2], strict=True) if specific["n"]
    ]
    body = [
        [
            Cell(specific["question"]),
            Cell(specific["label"]),
            count_cell(specific["n"]),
            cell(specific, "percent"),
            cell(kappa, "coefficient"),
        ]
        for specific, kappa in pairs
    ]
    kappas = " or ".join(sorted({STATISTIC_HEADINGS[kappa["statistic"]] for _, kappa in pairs}))
    text = join_sentences(
        "n counts the doubly labelled units that anyone gave the label; labels that none got are left out.",
        "Specific is the chance that a second annotator gives the label when one did.",
        f"κ is {kappas} for the label against all others.",
        INTERVALS_NOTE,
        undefined_note(kappa for _, kappa in pairs),
        scores_seen_note(answers.compared for answers in analysis.answers),
        fair_tries_note(analysis.answers),
    )
    return Table(
        "agreement-by-label",
        "Agreement on each label",
        ["Question", "Label", "n", "Specific", "κ"],
        body,
        text,
        2,
    )


def _drift(values: Floats, papers: Ints, times: Floats) -> Estimate:
    """The mean on the later half of an annotator's papers less that on the earlier half."""
    paper, paper_count = renumber(papers)
    if not paper_count:
        return undefined(UNTIMED)
    start = np.full(paper_count, np.inf)
    np.minimum.at(start, paper, times)
    difference, _ = unpaired_difference(values, papers, start[paper] > np.median(start))
    return difference


def _indices_by_annotator(labels: Labels) -> list[Ints]:
    if not len(labels):
        return []
    order = np.argsort(labels.annotator, kind="stable")
    return list(np.split(order, np.flatnonzero(np.diff(labels.annotator[order])) + 1))


def _annotator_rows(answers: Answers) -> Iterator[ReportRow]:
    """Each annotator's agreement with the others, leniency, pace and drift."""
    labels, ratings, size = answers.rated, answers.ratings, len(answers.data.annotators)
    counts, value = ratings.counts, answers.sign * answers.scale[labels.code]
    others = counts.sum(1)[ratings.rows] - 1
    shared, timed = others > 0, labels.is_timed & ~labels.repeated
    others_mean = ratio(totals(ratings.rows, value, len(counts))[ratings.rows] - value, others)
    leniency = value - others_mean
    share_agreeing = ratio(counts[ratings.rows, labels.code] - 1, others)
    groups = (ratings.paper[shared], labels.annotator[shared], size)
    mean_agreement, mean_leniency = (
        means(share_agreeing[shared], *groups, (0, 1)),
        means(leniency[shared], *groups),
    )
    for own in _indices_by_annotator(labels):
        person, own_timed = int(labels.annotator[own[0]]), own[timed[own]]
        own_compared = own_timed[shared[own_timed]]
        estimates = {
            "agreement": mean_agreement.at(person) if mean_agreement.n[person] else undefined(NO_OVERLAP),
            "leniency": mean_leniency.at(person) if mean_agreement.n[person] else undefined(NO_OVERLAP),
            "drift": _drift(leniency[own_compared], ratings.paper[own_compared], labels.time[own_compared]),
            "seconds": undefined(UNTIMED),
            "seconds_drift": _drift(
                labels.seconds[own_timed], ratings.paper[own_timed], labels.time[own_timed]
            ),
        }
        if len(own_timed):
            estimates["seconds"] = Estimate(float(np.median(labels.seconds[own_timed])), n=len(own_timed))
            if not len(own_compared):
                estimates["drift"] = _drift(
                    value[own_timed], ratings.paper[own_timed], labels.time[own_timed]
                )
        if not answers.question.ordered:
            estimates |= dict.fromkeys(("leniency", "drift"), undefined(NO_ORDER))
        about = {"labels": len(own)} | scores_seen_shares(labels.take(own))
        for statistic, estimate in estimates.items():
            name = answers.data.annotators[person]
            yield row(estimate, question=answers.name, annotator=name, statistic=statistic) | about


def _display(analysis: Analysis, result: ReportRow) -> Display:
    return Display(analysis.data.protocol.question(result["question"]), 2)


def _statistic_cell(analysis: Analysis, result: ReportRow) -> Cell:
    if result["statistic"] == "agreement":
        return cell(result, "percent")
    is_time = result["statistic"] in ("seconds", "seconds_drift")
    return cell(result, places=1) if is_time else _display(analysis, result).cell(result)


def _annotator_table(analysis: Analysis, rows: Sequence[ReportRow]) -> Table:
    by_key = index_by(rows, "question", "annotator", "statistic")
    shown = [
        name for name in _HEADINGS if any(each["value"] is not None for each in select(rows, statistic=name))
    ]
    body, is_cut = [], False
    for answers in analysis.answers:
        people = select(rows, question=answers.name, statistic="agreement")
        if len(people) > MAX_ANNOTATORS:
            people.sort(key=lambda each: each["high"] or np.inf)
            people, is_cut = people[:MAX_ANNOTATORS], True
        for each in people:
            cells = [
                _statistic_cell(analysis, by_key[answers.name, each["annotator"], name]) for name in shown
            ]
            body.append([Cell(answers.name), Cell(each["annotator"]), count_cell(each["labels"]), *cells])
    meanings = {
        "agreement": "Agrees: the share of the others' labels on the same units that are equal.",
        "leniency": "Leniency: how much better than the others' mean, in points or for support as a share of claims.",
        "drift": "Drift: leniency (or, with no overlap, the rating) on the later half of the papers less the earlier.",
        "seconds": "Seconds: the median for a label"
        + f"{' that was not repeated' * bool(analysis.data.labels.repeated.any())}.",
        "seconds_drift": "Change: mean seconds in the later half less the earlier.",
    }
    text = join_sentences(
        *(meanings[name] for name in shown),
        "For coverage, leniency and drift are shares of key points."
        * any(
            each.question.unit is UnitKind.POINT and Display(each.question).is_share
            for each in analysis.answers
        ),
        "Answers of several options are equal if all of them are."
        * any(answers.question.multiple and answers.has_overlap for answers in analysis.answers),
        INTERVALS_NOTE,
        f"Only the {MAX_ANNOTATORS} who most clearly agree least are shown." if is_cut else "",
        undefined_note(each for each in rows if each["statistic"] in shown),
        scores_seen_note(answers.compared for answers in analysis.answers),
        fair_tries_note(analysis.answers),
    )
    columns = ["Question", "Annotator", "Labels", *(_HEADINGS[name] for name in shown)]
    return Table("annotators", "Each annotator against the rest", columns, body, text, 2)


def _standing_out(rows: Sequence[ReportRow], statistic: str) -> list[ReportRow]:
    """The rows whose value is clearly not 0, largest first."""
    clear = [
        each
        for each in select(rows, statistic=statistic)
        if each["high"] is not None
        and each["papers"] >= FEW_PAPERS
        and abs(each["value"]) > MIN_STANDARD_ERRORS * (each["high"] - each["value"]) / Z
    ]
    return sorted(clear, key=lambda each: -abs(each["value"]))


def _add_findings(analysis: Analysis, content: SectionContent, rows: Sequence[ReportRow]) -> None:
    for each in _standing_out(rows, "leniency")[:1]:
        way = "more lenient" if each["value"] > 0 else "stricter"
        gap = _display(analysis, each).gap(abs(each["value"]))
        content.add_finding(f"On {each['question']}, {each['annotator']} is {way} than the others, by {gap}.")
    if drifting := _standing_out(rows, "drift"):
        drifts = [
            f"{each['annotator']} on {each['question']} by {_display(analysis, each).estimate(each)}"
            for each in drifting
        ]
        content.add_warning(f"Ratings drifted over time: {join_words(drifts, 4)}.")


def section(analysis: Analysis) -> SectionContent:
    by_label = [each for answers in analysis.on_single_outputs for each in _label_rows(analysis, answers)]
    claim_questions = [answers for answers in analysis.answers if answers.has_worst_claim]
    by_worst = [
        each for answers in claim_questions for each in agreement_rows(analysis, answers, by_worst=True)
    ]
    by_annotator = [each for answers in analysis.answers for each in _annotator_rows(answers)]
    content = SectionContent(
        {"agreement_by_label": by_label, "agreement_by_worst_claim": by_worst, "annotators": by_annotator}
    )
    if by_label:
        content.blocks.append(_label_table(analysis, by_label))
    if any(each["n"] for each in by_worst):
        title = "Agreement on whole outputs, each rated by its worst claim"
        content.blocks.append(agreement_table("agreement-by-worst-claim", title, claim_questions, by_worst))
    if any(each["value"] is not None for each in by_annotator):
        content.blocks.append(_annotator_table(analysis, by_annotator))
    _add_findings(analysis, content, by_annotator)
    return content
