"""Agreement among annotators: which statistics a question gets, the main table, and that of pairs."""

from collections.abc import Sequence
from math import comb

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    cell,
    join_sentences,
    select,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, question_title
from sciread.reports.study.basis.round_notes import fair_tries_note
from sciread.reports.study.basis.wording import (
    INTERVALS_NOTE,
    count_cell,
    scores_seen_note,
)
from sciread.reports.study.people.agreement_rows import (
    ALL_PAIRS_UP_TO,
    MAX_PAIRS,
    MIN_SHARED_UNITS,
    agreement_rows,
)
from sciread.text.display import count

MAX_BRIEF_PAIRS = 6
STATISTIC_HEADINGS = {
    "observed_agreement": "Raw",
    "cohen_kappa": "Cohen's κ",
    "cohen_kappa_quadratic": "Weighted κ",
    "fleiss_kappa": "Fleiss's κ",
    "alpha_ordinal": "Ordinal α",
    "alpha_nominal": "Nominal α",
    "gwet_ac1": "AC1",
}
LEGEND = "Raw is the share of pairs of labels that are equal; α is Krippendorff's and AC1 Gwet's."
BOTH_WAYS_NOTE = "A pair of outputs counts in both orientations, so it does not matter which was A."
EACH_OPTION_NOTE = "Where several options may be chosen, each is read as a yes or no."


def overall_rows(rows: Sequence[ReportRow], answers: Answers) -> dict[str, ReportRow]:
    """A question's rows for all annotators together, by statistic."""
    return {each["statistic"]: each for each in select(rows, **answers.keys, annotators=None)}


def kappa_name(answers: Answers) -> str:
    """The statistic that is the question's κ: Cohen's for two annotators, Fleiss's for more."""
    return "cohen_kappa" if len(np.unique(answers.rated.annotator)) <= 2 else "fleiss_kappa"


def alpha_name(answers: Answers) -> str:
    """The statistic that is the question's α."""
    return "alpha_ordinal" if answers.question.ordered else "alpha_nominal"


def pair_count(analysis: Analysis) -> int:
    return sum(comb(len(np.unique(answers.independent.annotator)), 2) for answers in analysis.parts)


def all_agreement_rows(analysis: Analysis) -> list[ReportRow]:
    """The `agreement` list. The short report has pairs of annotators only if they are few."""
    pairs = not analysis.is_brief or pair_count(analysis) <= MAX_BRIEF_PAIRS
    return [each for answers in analysis.parts for each in agreement_rows(analysis, answers, pairs=pairs)]


def shown_statistics(questions: Sequence[Answers]) -> list[str]:
    """The columns of a table of agreement among all annotators."""
    kappas = sorted({kappa_name(answers) for answers in questions})
    alphas = sorted({alpha_name(answers) for answers in questions})
    return ["observed_agreement", *kappas, *alphas, "gwet_ac1"]


def agreement_table(name: str, title: str, questions: Sequence[Answers], rows: Sequence[ReportRow]) -> Table:
    """The table of agreement among all annotators, with a row for each question."""
    shown = shown_statistics(questions)
    results = [overall_rows(rows, answers) for answers in questions]
    body = [
        [Cell(answers.title), count_cell(result["observed_agreement"]["n"]), *statistic_cells(result, shown)]
        for answers, result in zip(questions, results, strict=True)
    ]
    wholes = list(dict.fromkeys(answers.whole for answers in questions))
    text = join_sentences(
        "n counts the units with two labels or more.",
        BOTH_WAYS_NOTE * any(answers.question.unit is UnitKind.PAIR for answers in questions),
        EACH_OPTION_NOTE * any(answers.question.multiple for answers in questions),
        LEGEND,
        INTERVALS_NOTE,
        undefined_note(result[statistic] for result in results for statistic in shown),
        _abstentions_note(wholes),
        scores_seen_note(answers.compared for answers in wholes),
        fair_tries_note(questions),
    )
    return Table(
        name, title, ["Question", "n", *(STATISTIC_HEADINGS[statistic] for statistic in shown)], body, text
    )


def statistic_cells(result: dict[str, ReportRow], shown: Sequence[str]) -> list[Cell]:
    return [
        cell(result[name], "percent" if name == "observed_agreement" else "coefficient") for name in shown
    ]


def _abstentions_note(questions: Sequence[Answers]) -> str:
    total = sum(len(answers.independent) - len(answers.rated) for answers in questions)
    return f"Left out as can't tell (NA) or nothing to check (NC): {count(total, 'answer')}." if total else ""


def pair_table(analysis: Analysis, rows: Sequence[ReportRow]) -> Table | None:
    shown = ["observed_agreement", "cohen_kappa"]
    if not analysis.is_brief:
        has_weights = any(not each.question.multiple for each in analysis.on_single_outputs)
        shown += [*["cohen_kappa_quadratic"] * has_weights, "gwet_ac1"]
    results: dict[tuple[str, ...], dict[str, ReportRow]] = {}
    for each in rows:
        if each["annotators"]:
            results.setdefault((question_title(each), *each["annotators"]), {})[each["statistic"]] = each
    results = {key: result for key, result in results.items() if result["observed_agreement"]["n"]}
    if not results:
        return None
    body = [
        [
            Cell(question),
            Cell(f"{one}, {other}"),
            count_cell(result["observed_agreement"]["n"]),
            *statistic_cells(result, shown),
        ]
        for (question, one, other), result in results.items()
    ]
    is_crowd = any(
        len(np.unique(answers.independent.annotator)) > ALL_PAIRS_UP_TO for answers in analysis.answers
    )
    text = join_sentences(
        "Weighted κ has quadratic weights." * ("cohen_kappa_quadratic" in shown),
        INTERVALS_NOTE,
        f"Only pairs that share {MIN_SHARED_UNITS} units or more, at most {MAX_PAIRS} a question."
        if is_crowd
        else "",
        undefined_note(result[statistic] for result in results.values() for statistic in shown),
        scores_seen_note(answers.compared for answers in analysis.answers),
        fair_tries_note(analysis.answers),
    )
    columns = ["Question", "Annotators", "n", *(STATISTIC_HEADINGS[statistic] for statistic in shown)]
    return Table("agreement-pairs", "Agreement between each two annotators", columns, body, text, keys=2)
