"""Can an LLM judge stand in? Its agreement with people, the alt-test, and prediction-powered means."""

from collections.abc import Sequence

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, decimals, distinct, figure, listing, note, reasons, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, INTERVALS, in_view, number, system_name
from sciread.reports.study.metrics.judge_rows import (
    Judge,
    agreement_rows,
    alt_test_rows,
    find_judges,
    powered_rows,
)
from sciread.reports.study.people.agreement import HEADINGS

NARROW_BELOW = 50


def _keys(analysis: Analysis, result: ReportRow) -> list[Cell]:
    return [Cell(result["question"] + analysis.within(result["task"])), Cell(result["judge"])]


def _agreement_table(analysis: Analysis, judges: Sequence[Judge], rows: Sequence[ReportRow]) -> Table:
    coefficient = analysis.options.statistic
    names = ["observed_agreement", "cohen_kappa", "cohen_kappa_quadratic", coefficient]
    shown = [[select(rows, **judge.keys, statistic=name)[0] for name in names] for judge in judges]
    body = [
        [
            *_keys(analysis, raw),
            number(rest[-1]["n"]),
            cell(raw, "percent"),
            *(cell(e, "coefficient") for e in rest),
        ]
        for raw, *rest in shown
    ]
    text = note(
        "Raw agreement and κ pair the judge with each person's label, so they compare with those between two"
        " annotators. The correlation is with the human value of n outputs.",
        INTERVALS,
        reasons(each for line in shown for each in line),
        in_view(judge.answers.behind(judge.outputs) for judge in judges),
    )
    columns = [
        "Question",
        "Judge",
        "n",
        *(HEADINGS[name] for name in names[:3]),
        COEFFICIENT_NAMES[coefficient],
    ]
    return Table("judge-agreement", "The judge's agreement with people", columns, body, text, 2)


def _add_alt_test(part: SectionContent, analysis: Analysis, rows: Sequence[ReportRow]) -> None:
    wins, advantages = (select(rows, statistic=name) for name in ("winning_rate", "advantage_probability"))

    def who(chosen: Sequence[ReportRow]) -> str:
        return listing(
            [f"{each['judge']} on {each['question']}{analysis.within(each['task'])}" for each in chosen], 4
        )

    body = [
        [
            *_keys(analysis, won),
            number(won["n"]),
            cell(won, "coefficient"),
            cell(ahead, "coefficient"),
            Cell(won["verdict"]),
        ]
        for won, ahead in zip(wins, advantages, strict=True)
        if won["value"] is not None
    ]
    if body:
        text = (
            "Each annotator in turn is left out, and set with the judge against the rest. The judge passes if it"
            f" wins against half of them, with an allowance of ε = {analysis.options.epsilon:g}. Advantage is how often"
            " it is at least as close to the rest. The test takes the n units as independent, even within a paper."
        )
        columns = ["Question", "Judge", "n", "Winning rate", "Advantage", "Verdict"]
        part.blocks.append(Table("alt-test", "The alt-test", columns, body, text, 2))
    for reason in dict.fromkeys(each["reason"] for each in wins if each.get("reason")):
        part.say(f"The alt-test gives no verdict for {who(select(wins, reason=reason))}: {reason}.")
    if passed := select(wins, verdict="passes"):
        part.find(f"By the alt-test, a judge can stand in for an annotator: {who(passed)}.")
    if failed := select(wins, verdict="fails"):
        part.find(f"By the alt-test, these cannot stand in for an annotator: {who(failed)}.")


def _add_powered(part: SectionContent, analysis: Analysis, rows: Sequence[ReportRow]) -> None:
    made = [each for each in rows if each["value"] is not None]
    places = decimals(each["value"] for each in made)
    body = [
        [
            *_keys(analysis, each),
            Cell(system_name(each["system"])),
            number(each["n"]),
            number(each["judge_only"]),
            cell(
                {"value": each["human"], "low": each["human_low"], "high": each["human_high"]}, places=places
            ),
            cell(each, places=places),
            Cell(figure(each["lambda"], "coefficient")),
        ]
        for each in made
    ]
    if body:
        text = note(
            "People rated n papers and the judge alone the rest; λ is the weight that the judge earned.",
            "The estimate holds only if the n papers are a random sample.",
            INTERVALS,
            f"Below {NARROW_BELOW} papers they are somewhat too narrow."
            * any(e["n"] < NARROW_BELOW for e in made),
        )
        columns = ["Question", "Judge", "System", "n", "Rest", "People alone", "With the judge", "λ"]
        part.blocks.append(
            Table("powered-means", "Prediction-powered means of systems", columns, body, text, 3)
        )
    for reason in dict.fromkeys(each["reason"] for each in rows if each["value"] is None):
        refused = select(rows, reason=reason)
        which = f"{listing([system_name(name) for name in distinct(refused, 'system')], 4)} on"
        part.say(
            f"No prediction-powered mean for {which} {listing(distinct(refused, 'question'), 4)}: {reason}."
        )


def section(analysis: Analysis) -> SectionContent:
    judges = find_judges(analysis)
    makers = {"judge_agreement": agreement_rows, "alt_test": alt_test_rows, "powered_means": powered_rows}
    part = SectionContent(
        {name: [each for judge in judges for each in make(analysis, judge)] for name, make in makers.items()}
    )
    if judges:
        part.blocks.append(_agreement_table(analysis, judges, part.lists["judge_agreement"]))
        _add_alt_test(part, analysis, part.lists["alt_test"])
        _add_powered(part, analysis, part.lists["powered_means"])
    elif "judge" in analysis.options.sections:
        part.say(
            "No judge has answered a question that people answered. Run one with sciread score --metrics"
            " judge_protocol, or name an imported score with --judge QUESTION=SCORE."
        )
    return part
