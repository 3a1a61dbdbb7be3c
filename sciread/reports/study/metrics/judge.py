"""Can an LLM judge stand in? Its agreement with people, its errors, the alt-test, and prediction-powered means."""

from collections.abc import Sequence

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    UNDEFINED,
    cell,
    decimals,
    distinct,
    format_number,
    format_share,
    join_sentences,
    join_words,
    select,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import question_title
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.round_notes import fair_tries_note
from sciread.reports.study.basis.wording import (
    COEFFICIENT_NAMES,
    INTERVALS_NOTE,
    count_cell,
    scores_seen_note,
    system_name,
)
from sciread.reports.study.metrics.judge_errors import add_judge_errors
from sciread.reports.study.metrics.judge_rows import (
    JudgeAnswers,
    alt_test_rows,
    find_judges,
    judge_agreement_rows,
    powered_mean_rows,
)
from sciread.reports.study.people.agreement import EACH_OPTION_NOTE, STATISTIC_HEADINGS
from sciread.text.display import count

NARROW_BELOW_PAPERS = 50


def _key_cells(analysis: Analysis, result: ReportRow) -> list[Cell]:
    return [Cell(question_title(result) + analysis.task_suffix(result["task"])), Cell(result["judge"])]


def _size_cell(result: ReportRow) -> Cell:
    return count_cell(result["n"]) if result["n"] else Cell(UNDEFINED)


def _units_and_labels(result: ReportRow) -> list[Cell]:
    """What a row of agreement rests on: so many units, and people's labels on them."""
    return [Cell(count(result["units"], result["unit"]) if result["n"] else UNDEFINED), _size_cell(result)]


def _agreement_table(analysis: Analysis, judges: Sequence[JudgeAnswers], rows: Sequence[ReportRow]) -> Table:
    coefficient = analysis.options.statistic
    names = ["observed_agreement", "cohen_kappa", "cohen_kappa_quadratic", coefficient]
    shown = [[select(rows, **judge.keys, statistic=name)[0] for name in names] for judge in judges]
    body = [
        [
            *_key_cells(analysis, raw),
            *_units_and_labels(raw),
            cell(raw, "percent"),
            *(cell(each, "coefficient") for each in kappas),
            _size_cell(correlation),
            cell(correlation, "coefficient"),
        ]
        for raw, *kappas, correlation in shown
    ]
    text = join_sentences(
        "Raw agreement and κ pair the judge with each of people's n labels on the units, so they compare with those"
        " between two annotators. The correlation is with the human value of whole outputs.",
        INTERVALS_NOTE,
        undefined_note(each for line in shown for each in line),
        scores_seen_note(judge.answers.labels_behind(judge.scores) for judge in judges),
        fair_tries_note(judge.answers for judge in judges),
    )
    columns = [
        "Question",
        "Judge",
        "Units",
        "n",
        *(STATISTIC_HEADINGS[name] for name in names[:3]),
        "Outputs",
        COEFFICIENT_NAMES[coefficient],
    ]
    return Table("judge-agreement", "The judge's agreement with people", columns, body, text, 2)


def _choice_table(analysis: Analysis, judges: Sequence[JudgeAnswers], rows: Sequence[ReportRow]) -> Table:
    """The agreement of judges on pairs, or of judges on several options. Neither has a correlation."""
    on_pairs = judges[0].turned is not None
    names = ["observed_agreement", "cohen_kappa", *["contradiction", "first_position"] * on_pairs]
    shown = [[select(rows, **judge.keys, statistic=name)[0] for name in names] for judge in judges]
    body = [
        [
            *_key_cells(analysis, raw),
            *_units_and_labels(raw),
            cell(raw, "percent"),
            cell(kappa, "coefficient"),
            *(each for effect in effects for each in (_size_cell(effect), cell(effect, "percent"))),
        ]
        for raw, kappa, *effects in shown
    ]
    text = join_sentences(
        "Raw agreement and κ set the judge beside each of n labels by people, so they compare with those between two"
        " annotators.",
        "The judge's answers in both orders count. It contradicts itself where its answer says something else once"
        " the sides are exchanged, as a tie and a win do."
        if on_pairs
        else EACH_OPTION_NOTE,
        INTERVALS_NOTE,
        undefined_note(each for line in shown for each in line),
        fair_tries_note(judge.answers for judge in judges),
    )
    subject = "pairs" if on_pairs else "options"
    columns = ["Question", "Judge", "Units", "n", *(STATISTIC_HEADINGS[name] for name in names[:2])]
    columns += ["In both orders", "Contradicts itself", "Its answers", "A wins"] * on_pairs
    return Table(
        f"judge-{subject}", f"The judge's agreement with people on {subject}", columns, body, text, 2
    )


def _add_agreement(content: SectionContent, analysis: Analysis, judges: Sequence[JudgeAnswers]) -> None:
    rows = content.lists["judge_agreement"]
    for make, own in (
        (
            _agreement_table,
            [each for each in judges if each.turned is None and not each.answers.question.multiple],
        ),
        (_choice_table, [each for each in judges if each.turned is not None]),
        (_choice_table, [each for each in judges if each.answers.question.multiple]),
    ):
        if own:
            content.blocks.append(make(analysis, own, rows))
    for each in select(rows, statistic="contradiction"):
        if each["value"]:
            content.add_finding(
                f"On {each['question']}{analysis.task_suffix(each['task'])}, {each['judge']} contradicts itself in"
                f" {format_share(each)} of {count(each['n'], 'pair')} when the sides are exchanged."
            )


def _add_alt_test(content: SectionContent, analysis: Analysis, rows: Sequence[ReportRow]) -> None:
    wins, advantages = (select(rows, statistic=name) for name in ("winning_rate", "advantage_probability"))

    def name_judges(chosen: Sequence[ReportRow]) -> str:
        return join_words(
            [
                f"{each['judge']} on {question_title(each)}{analysis.task_suffix(each['task'])}"
                for each in chosen
            ],
            4,
        )

    body = [
        [
            *_key_cells(analysis, win),
            count_cell(win["n"]),
            cell(win, "coefficient"),
            cell(advantage, "coefficient"),
            Cell(win["verdict"]),
        ]
        for win, advantage in zip(wins, advantages, strict=True)
        if win["value"] is not None
    ]
    if body:
        text = (
            "Each annotator in turn is left out, and set with the judge against the rest. The judge passes if it"
            f" wins against half of them, with an allowance of ε = {analysis.options.epsilon:g}. Advantage is how often"
            " it is at least as close to the rest. The test takes the n units as independent, even within a paper."
        )
        columns = ["Question", "Judge", "n", "Winning rate", "Advantage", "Verdict"]
        content.blocks.append(Table("alt-test", "The alt-test", columns, body, text, 2))
    for reason in dict.fromkeys(each["reason"] for each in wins if each.get("reason")):
        content.add_paragraph(
            f"The alt-test gives no verdict for {name_judges(select(wins, reason=reason))}: {reason}."
        )
    if passed := select(wins, verdict="passes"):
        content.add_finding(
            f"A model can stand in for one annotator, by the alt-test: {name_judges(passed)}."
        )
    if failed := select(wins, verdict="fails"):
        content.add_finding(
            f"Not shown to be able to stand in for an annotator, by the alt-test: {name_judges(failed)}."
        )


def _add_powered_means(content: SectionContent, analysis: Analysis, rows: Sequence[ReportRow]) -> None:
    defined = [each for each in rows if each["value"] is not None]
    places = decimals(each["value"] for each in defined)
    displays = {answers.name: Display(answers.question, places) for answers in analysis.answers}
    body = [
        [
            *_key_cells(analysis, each),
            Cell(system_name(each["system"])),
            count_cell(each["n"]),
            count_cell(each["judge_only"]),
            displays[each["question"]].cell(
                {"value": each["human"], "low": each["human_low"], "high": each["human_high"]}
            ),
            displays[each["question"]].cell(each),
            Cell(format_number(each["lambda"], "coefficient")),
        ]
        for each in defined
    ]
    if body:
        text = join_sentences(
            "People rated n papers and the judge alone the rest; λ is the weight that the judge earned.",
            "The estimate holds only if the n papers are a random sample.",
            *(displays[name].note for name in distinct(defined, "question")),
            INTERVALS_NOTE,
            f"Below {NARROW_BELOW_PAPERS} papers they may be somewhat too narrow."
            if any(each["n"] < NARROW_BELOW_PAPERS for each in defined)
            else "",
        )
        columns = ["Question", "Judge", "System", "n", "Rest", "People alone", "With the judge", "λ"]
        content.blocks.append(
            Table("powered-means", "Prediction-powered means of systems", columns, body, text, 3)
        )
    for reason in dict.fromkeys(each["reason"] for each in rows if each["value"] is None):
        refused = select(rows, reason=reason)
        systems = join_words([system_name(name) for name in distinct(refused, "system")], 4)
        questions = join_words(distinct(refused, "question"), 4)
        content.add_paragraph(f"No prediction-powered mean for {systems} on {questions}: {reason}.")


def section(analysis: Analysis) -> SectionContent:
    judges = find_judges(analysis)
    row_makers = {
        "judge_agreement": judge_agreement_rows,
        "alt_test": alt_test_rows,
        "powered_means": powered_mean_rows,
    }
    content = SectionContent(
        {
            name: [each for judge in judges for each in make(analysis, judge)]
            for name, make in row_makers.items()
        }
    )
    if judges:
        _add_agreement(content, analysis, judges)
        add_judge_errors(content, analysis, judges)
        _add_alt_test(content, analysis, content.lists["alt_test"])
        _add_powered_means(content, analysis, content.lists["powered_means"])
    elif "judge" in analysis.options.sections:
        content.add_paragraph(
            "No judge has answered a question that people answered. Run one with sciread score --metrics"
            " judge_protocol, or name an imported score with --judge QUESTION=SCORE."
        )
    return content
