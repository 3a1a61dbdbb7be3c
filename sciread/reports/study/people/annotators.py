"""Agreement label by label and by worst claim, and each annotator against the rest."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, figure, index, listing, note, phrase, reasons, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.wording import FEW_PAPERS, INTERVALS, in_view, number
from sciread.reports.study.people.agreement import HEADINGS, agreement_table, kappa_name
from sciread.reports.study.people.agreement_rows import agreement_rows, for_one_label
from sciread.stats.agreement import NO_ORDER, agreement, specific_agreement
from sciread.stats.distributions import Z
from sciread.stats.estimate import Estimate, Floats, Ints, ratio, renumber, totals, undefined
from sciread.stats.means import means, unpaired_difference

MOST_OPTIONS, MOST_ANNOTATORS = 12, 20
ALONE = "nobody else labelled the same units"
UNTIMED = "the labels were not timed"
STATISTICS = {
    "agreement": "Agrees",
    "leniency": "Leniency",
    "drift": "Drift",
    "seconds": "Seconds",
    "seconds_drift": "Change",
}


def _label_rows(analysis: Analysis, answers: Answers) -> Iterator[ReportRow]:
    ratings, kappa, seen = answers.ratings, kappa_name(answers), scores_seen_shares(answers.compared)
    if not ratings.shared.any() or len(answers.scale) > MOST_OPTIONS:
        return
    for code, label in enumerate(answers.question.options):
        specific = specific_agreement(ratings, code)
        alone = (
            agreement(for_one_label(ratings, code), analysis.resampling)[kappa] if specific.n else specific
        )
        for statistic, estimate in (("specific_agreement", specific), (kappa, alone)):
            yield row(estimate, question=answers.name, label=label, statistic=statistic) | seen


def _label_table(analysis: Analysis, rows: Sequence[ReportRow]) -> Table:
    pairs = [(one, other) for one, other in zip(rows[::2], rows[1::2], strict=True) if one["n"]]
    body = [
        [
            Cell(one["question"]),
            Cell(one["label"]),
            number(one["n"]),
            cell(one, "percent"),
            cell(other, "coefficient"),
        ]
        for one, other in pairs
    ]
    kappas = " or ".join(sorted({HEADINGS[other["statistic"]] for _, other in pairs}))
    text = note(
        "n counts the doubly labelled units that anyone gave the label; labels that none got are left out.",
        "Specific is the chance that a second annotator gives the label when one did.",
        f"κ is {kappas} for the label against all others.",
        INTERVALS,
        reasons(other for _, other in pairs),
        in_view(answers.compared for answers in analysis.answers),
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
    """The later half of an annotator's papers less the earlier half."""
    paper, count = renumber(papers)
    start = np.full(count, np.inf)
    np.minimum.at(start, paper, times)
    return (
        unpaired_difference(values, papers, start[paper] > np.median(start))[0]
        if count
        else undefined(UNTIMED)
    )


def _annotator_rows(answers: Answers) -> Iterator[ReportRow]:
    labels, ratings, size = answers.rated, answers.ratings, len(answers.data.annotators)
    counts, value = ratings.counts, answers.sign * answers.scale[labels.code]
    others = counts.sum(1)[ratings.rows] - 1
    shared, timed = others > 0, ~np.isnan(labels.seconds)
    lead = value - ratio(totals(ratings.rows, value, len(counts))[ratings.rows] - value, others)
    same = ratio(counts[ratings.rows, labels.code] - 1, others)
    groups = (ratings.paper[shared], labels.annotator[shared], size)
    agreed, lenient = means(same[shared], *groups, (0, 1)), means(lead[shared], *groups)
    order = np.argsort(labels.annotator, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(labels.annotator[order])) + 1) if len(order) else ():
        person, clocked = int(labels.annotator[own[0]]), own[timed[own]]
        compared = clocked[shared[clocked]]
        found = {
            "agreement": agreed.at(person) if agreed.n[person] else undefined(ALONE),
            "leniency": lenient.at(person) if agreed.n[person] else undefined(ALONE),
            "drift": _drift(lead[compared], ratings.paper[compared], labels.time[compared]),
            "seconds": undefined(UNTIMED),
            "seconds_drift": _drift(labels.seconds[clocked], ratings.paper[clocked], labels.time[clocked]),
        }
        if len(clocked):
            found["seconds"] = Estimate(float(np.median(labels.seconds[clocked])), n=len(clocked))
            if not len(compared):
                found["drift"] = _drift(value[clocked], ratings.paper[clocked], labels.time[clocked])
        if not answers.question.ordered:
            found |= dict.fromkeys(("leniency", "drift"), undefined(NO_ORDER))
        about = {"labels": len(own)} | scores_seen_shares(labels.take(own))
        for statistic, estimate in found.items():
            name = answers.data.annotators[person]
            yield row(estimate, question=answers.name, annotator=name, statistic=statistic) | about


def _annotator_table(analysis: Analysis, rows: Sequence[ReportRow]) -> Table:
    found = index(rows, "question", "annotator", "statistic")
    shown = [
        name for name in STATISTICS if any(each["value"] is not None for each in select(rows, statistic=name))
    ]
    body, cut = [], False
    for answers in analysis.answers:
        people = select(rows, question=answers.name, statistic="agreement")
        if len(people) > MOST_ANNOTATORS:
            people, cut = sorted(people, key=lambda each: each["high"] or 2)[:MOST_ANNOTATORS], True
        for each in people:
            results = [(name, found[answers.name, each["annotator"], name]) for name in shown]
            cells = [
                cell(result, "percent")
                if name == "agreement"
                else cell(result, places=1 if "seconds" in name else 2)
                for name, result in results
            ]
            body.append([Cell(answers.name), Cell(each["annotator"]), number(each["labels"]), *cells])
    meanings = {
        "agreement": "Agrees: the share of the others' labels on the same units that are equal.",
        "leniency": "Leniency: points better than the others' mean.",
        "drift": "Drift: leniency (or, with no overlap, the rating) on the later half of the papers less the earlier.",
        "seconds": "Seconds: the median for a label.",
        "seconds_drift": "Change: mean seconds in the later half less the earlier.",
    }
    text = note(
        *(meanings[name] for name in shown),
        INTERVALS,
        f"Only the {MOST_ANNOTATORS} who most clearly agree least are shown." if cut else "",
        reasons(each for each in rows if each["statistic"] in shown),
        in_view(answers.compared for answers in analysis.answers),
    )
    columns = ["Question", "Annotator", "Labels", *(STATISTICS[name] for name in shown)]
    return Table("annotators", "Each annotator against the rest", columns, body, text, 2)


def _add_findings(part: SectionContent, rows: Sequence[ReportRow]) -> None:
    """Among many annotators some stand out by chance, so only those three standard errors out are named."""

    def clear(statistic: str) -> list[ReportRow]:
        return sorted(
            (
                each
                for each in select(rows, statistic=statistic)
                if each["high"] is not None
                and each["papers"] >= FEW_PAPERS
                and abs(each["value"]) > 3 * (each["high"] - each["value"]) / Z
            ),
            key=lambda each: -abs(each["value"]),
        )

    for each in clear("leniency")[:1]:
        way = "more lenient" if each["value"] > 0 else "stricter"
        points = figure(abs(each["value"]), places=2)
        part.find(f"On {each['question']}, {each['annotator']} is {way} than the others, by {points} points.")
    if drifting := clear("drift"):
        said = [f"{each['annotator']} on {each['question']} by {phrase(each, places=2)}" for each in drifting]
        part.warn(f"Ratings drifted over time: {listing(said, 4)}.")


def section(analysis: Analysis) -> SectionContent:
    by_label = [each for answers in analysis.answers for each in _label_rows(analysis, answers)]
    claims = [answers for answers in analysis.answers if answers.has_worst]
    by_worst = [each for answers in claims for each in agreement_rows(analysis, answers, by_worst=True)]
    people = [each for answers in analysis.answers for each in _annotator_rows(answers)]
    part = SectionContent(
        {"agreement_by_label": by_label, "agreement_by_worst_claim": by_worst, "annotators": people}
    )
    if by_label:
        part.blocks.append(_label_table(analysis, by_label))
    if any(each["n"] for each in by_worst):
        title = "Agreement on whole outputs, each rated by its worst claim"
        part.blocks.append(agreement_table("agreement-by-worst-claim", title, claims, by_worst))
    if any(each["value"] is not None for each in people):
        part.blocks.append(_annotator_table(analysis, people))
    _add_findings(part, people)
    return part
