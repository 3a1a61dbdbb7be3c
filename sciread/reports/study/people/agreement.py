"""Do annotators agree? The main table, the pairs, and what they come to in a sentence."""

from collections.abc import Sequence
from math import comb

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, figure, listing, note, phrase, reasons, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.wording import FEW_PAPERS, INTERVALS, in_view, number, units_of
from sciread.reports.study.people.agreement_rows import (
    ALL_PAIRS_UP_TO,
    FEWEST_SHARED,
    MOST_PAIRS,
    agreement_rows,
)
from sciread.reports.study.people.confusion import add_confusion
from sciread.text.display import count

BRIEF_PAIR_ROWS = 6
FEW_RARE_LABELS = 10
HEADINGS = {
    "observed_agreement": "Raw",
    "cohen_kappa": "Cohen's κ",
    "cohen_kappa_quadratic": "Weighted κ",
    "fleiss_kappa": "Fleiss's κ",
    "alpha_ordinal": "Ordinal α",
    "alpha_nominal": "Nominal α",
    "gwet_ac1": "AC1",
}
LEGEND = "Raw is the share of pairs of labels that are equal; α is Krippendorff's and AC1 Gwet's."


def overall(rows: Sequence[ReportRow], question: str) -> dict[str, ReportRow]:
    return {each["statistic"]: each for each in select(rows, question=question, annotators=None)}


def kappa_name(answers: Answers) -> str:
    return "cohen_kappa" if len(np.unique(answers.rated.annotator)) <= 2 else "fleiss_kappa"


def _pair_count(analysis: Analysis) -> int:
    return sum(comb(len(np.unique(answers.given.annotator)), 2) for answers in analysis.answers)


def all_rows(analysis: Analysis) -> list[ReportRow]:
    pairs = not analysis.brief or _pair_count(analysis) <= BRIEF_PAIR_ROWS
    return [each for answers in analysis.answers for each in agreement_rows(analysis, answers, pairs=pairs)]


def agreement_table(name: str, title: str, questions: Sequence[Answers], rows: Sequence[ReportRow]) -> Table:
    """All annotators together, a row for each question."""
    kappas = sorted({kappa_name(answers) for answers in questions})
    alphas = sorted(
        {"alpha_ordinal" if answers.question.ordered else "alpha_nominal" for answers in questions}
    )
    shown = ["observed_agreement", *kappas, *alphas, "gwet_ac1"]
    results = [overall(rows, answers.name) for answers in questions]
    body = [
        [Cell(answers.name), number(result[shown[0]]["n"]), *_cells(result, shown)]
        for answers, result in zip(questions, results, strict=True)
    ]
    text = note(
        "n counts the units with two labels or more.",
        LEGEND,
        INTERVALS,
        reasons(result[statistic] for result in results for statistic in shown),
        _abstained(questions),
        in_view(answers.compared for answers in questions),
    )
    return Table(name, title, ["Question", "n", *(HEADINGS[statistic] for statistic in shown)], body, text)


def _cells(result: dict[str, ReportRow], shown: Sequence[str]) -> list[Cell]:
    return [
        cell(result[name], "percent" if name == "observed_agreement" else "coefficient") for name in shown
    ]


def _abstained(questions: Sequence[Answers]) -> str:
    total = sum(len(answers.given) - len(answers.rated) for answers in questions)
    return f"Left out as can't tell (NA) or nothing to check (NC): {count(total, 'answer')}." if total else ""


def _pair_table(analysis: Analysis, rows: Sequence[ReportRow]) -> Table | None:
    shown = [
        "observed_agreement",
        "cohen_kappa",
        *([] if analysis.brief else ["cohen_kappa_quadratic", "gwet_ac1"]),
    ]
    results: dict[tuple[str, ...], dict[str, ReportRow]] = {}
    for each in rows:
        if each["annotators"]:
            results.setdefault((each["question"], *each["annotators"]), {})[each["statistic"]] = each
    results = {key: result for key, result in results.items() if result[shown[0]]["n"]}
    if not results:
        return None
    body = [
        [Cell(question), Cell(f"{one}, {other}"), number(result[shown[0]]["n"]), *_cells(result, shown)]
        for (question, one, other), result in results.items()
    ]
    crowd = any(len(np.unique(answers.given.annotator)) > ALL_PAIRS_UP_TO for answers in analysis.answers)
    text = note(
        "" if analysis.brief else "Weighted κ has quadratic weights.",
        INTERVALS,
        f"Only pairs that share {FEWEST_SHARED} units or more, at most {MOST_PAIRS} a question."
        if crowd
        else "",
        reasons(result[statistic] for result in results.values() for statistic in shown),
        in_view(answers.compared for answers in analysis.answers),
    )
    columns = ["Question", "Annotators", "n", *(HEADINGS[statistic] for statistic in shown)]
    return Table("agreement-pairs", "Agreement between each two annotators", columns, body, text, keys=2)


def _sentence(answers: Answers, result: dict[str, ReportRow]) -> str:
    raw, kappa = result["observed_agreement"], result[kappa_name(answers)]
    name = HEADINGS[kappa_name(answers)]
    start = f"On {answers.name}, annotators agree {figure(raw['value'], 'percent')} of the time"
    start += f" ({units_of(answers, raw['n'])})"
    if kappa["value"] is None:
        return f"{start}. {name} is undefined: {kappa['reason']}."
    if _graded(answers):
        alpha = phrase(result["alpha_ordinal"], "coefficient")
        return f"{start}; {name} is {phrase(kappa, 'coefficient')}, and ordinal α, which credits near misses, {alpha}."
    return f"{start}, and {name} is {phrase(kappa, 'coefficient')}."


def _graded(answers: Answers) -> bool:
    return answers.question.ordered and len(answers.scale) > 3


def _add_findings(part: SectionContent, analysis: Analysis, rows: Sequence[ReportRow]) -> None:
    results = [(answers, overall(rows, answers.name)) for answers in analysis.answers]
    compared = [(answers, result) for answers, result in results if result["observed_agreement"]["n"]]
    if not compared:
        part.find(f"Agreement cannot be computed: {results[0][1]['observed_agreement']['reason']}.")
        return
    kappas = {answers.name: result[kappa_name(answers)]["value"] for answers, result in compared}
    rubric = {
        answers.name: (answers, result)
        for answers, result in compared
        if not answers.question.unit.is_numbered
    }
    graded = all(_graded(answers) for answers, _ in rubric.values())
    merits = {
        name: result["alpha_ordinal"]["value"] if graded else kappas[name]
        for name, (_, result) in rubric.items()
    }
    ranked = sorted((name for name in merits if merits[name] is not None), key=lambda name: merits[name])
    ends = {ranked[0]: "lowest", ranked[-1]: "highest"} if len(ranked) > 2 else {}
    for answers, result in compared:
        if end := ends.get(answers.name):
            extreme = f"That is the {end} {'α' if graded else 'κ'} of {len(ranked)} questions."
            part.find(note(_sentence(answers, result), extreme))
        elif answers.question.unit.is_numbered or not ends:
            part.find(_sentence(answers, result))

    skewed = [
        f"{figure(result['gwet_ac1']['value'], 'coefficient')} on {answers.name}"
        for answers, result in compared
        if (kappa := kappas[answers.name]) is not None
        and result["observed_agreement"]["value"] >= 0.75
        and kappa < 0.7
        and result["gwet_ac1"]["value"] - kappa > 0.15
    ]
    if skewed:
        part.find(
            "Raw agreement is high and κ much lower because most units get the same label, which makes chance"
            f" agreement high, so report Gwet's AC1 beside it: {listing(skewed)}."
        )
    thin = [answers.name for answers, result in compared if _is_thin(answers, result)]
    if thin:
        part.warn(
            f"Agreement on {listing(thin)} rests on fewer than {FEW_PAPERS} papers, or on fewer than"
            f" {FEW_RARE_LABELS} labels other than the usual one, so its intervals are rough. See: sciread plan"
        )


def _is_thin(answers: Answers, result: dict[str, ReportRow]) -> bool:
    given = answers.ratings.counts[answers.ratings.shared].sum(0)
    return bool(
        result["observed_agreement"]["papers"] < FEW_PAPERS or given.sum() - given.max() < FEW_RARE_LABELS
    )


def section(analysis: Analysis) -> SectionContent:
    rows = analysis.once(all_rows)
    part = SectionContent({"agreement": rows, "confusion": []})
    if not rows:
        return part
    _add_findings(part, analysis, rows)
    if not any(answers.ratings.shared.any() for answers in analysis.answers):
        part.say(f"{part.findings[0].text} It needs two annotators who label the same outputs.")
        return part
    part.blocks.append(agreement_table("agreement", "Agreement among annotators", analysis.answers, rows))
    several = any(kappa_name(answers) == "fleiss_kappa" for answers in analysis.answers)
    if several and (pairs := _pair_table(analysis, rows)):
        part.blocks.append(pairs)
    compared = [answers for answers in analysis.answers if answers.ratings.shared.any()]
    for answers in compared[:1] if analysis.brief else compared:
        add_confusion(part, analysis, answers)
    if analysis.brief and (len(compared) > 1 or _pair_count(analysis) > BRIEF_PAIR_ROWS):
        part.say("Each pair of annotators, and every confusion matrix: --sections agreement")
    return part
