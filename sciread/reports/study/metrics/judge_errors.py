"""Where does the judge go wrong? Its confusion matrix against people, and its recall and precision on faults."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from sciread.platform import shell
from sciread.records.labels import TIE
from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, format_share, join_sentences, join_words, row, select, undefined_note
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.pair_answers import TIE_CODE
from sciread.reports.study.basis.review_data import FAULTS
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell, count_units
from sciread.reports.study.metrics.judge_rows import JudgeAnswers
from sciread.reports.study.metrics.judge_verdicts import NO_VERDICT, JudgeVerdicts
from sciread.reports.study.people.confusion import MAX_DRAWN_OPTIONS, MAX_OPTIONS
from sciread.stats.estimate import Estimate, Ints, undefined
from sciread.stats.means import mean
from sciread.text.display import count

PEOPLE_NOTE = (
    "People's answer is that of most annotators, from before they saw anyone else's. An adjudication counts only"
    " where they differ, and a review never."
)
_PEOPLE_ON_PAIRS, _JUDGE_ON_PAIRS = ("A winner", TIE), ("Same winner", "Another winner", TIE)


def _matrix(verdicts: JudgeVerdicts) -> tuple[Sequence[str], Sequence[str], Ints]:
    """The names of people's answers and of the judge's, and how many units have each two.

    Which output of a pair is called A is arbitrary, so there the judge's answer is named by people's.
    """
    people, judged = (each[verdicts.is_compared] for each in (verdicts.people, verdicts.judged))
    rows = columns = verdicts.answers.options
    if verdicts.answers.question.unit is UnitKind.PAIR:
        rows, columns = _PEOPLE_ON_PAIRS, _JUDGE_ON_PAIRS
        people, judged = (people == TIE_CODE) * 1, np.where(judged == TIE_CODE, 2, judged != people)
    elif len(rows) > MAX_OPTIONS:
        used, codes = np.unique([people, judged], return_inverse=True)
        rows = columns = [rows[code] for code in used]
        people, judged = codes.reshape(2, -1)
    counts = np.bincount(people * len(columns) + judged, minlength=len(rows) * len(columns))
    return rows, columns, counts.reshape(len(rows), len(columns))


def _left_out(verdicts: JudgeVerdicts) -> dict[str, int]:
    """The fields that count people's units which are in no cell."""
    is_judged = verdicts.judged != NO_VERDICT
    return {"undecided": int((is_judged & ~verdicts.is_compared).sum()), "unjudged": int((~is_judged).sum())}


def _confusion_rows(verdicts: JudgeVerdicts) -> Iterator[ReportRow]:
    rows, columns, counts = _matrix(verdicts)
    keys, left_out = verdicts.judge.keys | {"unit": verdicts.answers.question.unit}, _left_out(verdicts)
    for (one, people), (other, answer) in product(enumerate(rows), enumerate(columns)):
        if counts[one, other] or len(rows) <= MAX_OPTIONS:
            estimate = Estimate(counts[one, other], n=int(counts.sum()))
            yield row(estimate, **keys, people=people, answer=answer) | left_out


def _left_out_note(parts: Sequence[JudgeVerdicts]) -> str:
    undecided, unjudged = (sum(_left_out(each)[name] for each in parts) for name in ("undecided", "unjudged"))
    question = parts[0].answers.question
    noun = "yes-or-no answer" if question.multiple else question.unit
    clauses = [
        f"{count(undecided, noun)} on which people are evenly split (probably hard ones)" * bool(undecided),
        f"{count(unjudged, noun)} that the judge did not answer or could not tell" * bool(unjudged),
    ]
    return f"Left out: {join_words(list(filter(None, clauses)))}." * any(clauses)


def _confusion_table(analysis: Analysis, parts: Sequence[JudgeVerdicts]) -> Table | None:
    """One judge's matrix on one question. Several options have two rows each."""
    judge, answers, body = parts[0].judge, parts[0].answers, []
    for each in parts:
        rows, columns, counts = _matrix(each)
        option = [Cell(each.answers.keys["option"])] if answers.question.multiple else []
        body += [
            [*option, Cell(name), *map(count_cell, line.tolist())]
            for name, line in zip(rows, counts, strict=True)
        ]
    if len(columns) > MAX_DRAWN_OPTIONS:
        return None
    units = f"{answers.question.unit}s" if option else count_units(answers, int(counts.sum()))
    text = join_sentences(
        f"Rows are people's answers and columns the judge's, on {units}.",
        "A judge that contradicts itself when the sides are exchanged has a tie."
        * (judge.turned is not None),
        PEOPLE_NOTE,
        _left_out_note(parts),
    )
    task, name, keys = judge.scores.task, judge.scores.name, ["Option"] * len(option) + ["People"]
    return Table(
        f"judge-confusion-{task}-{answers.name}-{name}",
        f"Confusion matrix of {name} against people on {answers.name}{analysis.task_suffix(task)}",
        [*keys, *columns],
        body,
        text,
        len(keys),
        groups=[("The judge", len(columns))],
    )


def _detection_rows(verdicts: JudgeVerdicts) -> Iterator[ReportRow]:
    """The judge's recall and precision, in each sense of faulty that the question's options tell apart."""
    keep, answers = verdicts.is_compared, verdicts.answers
    senses = {tuple(answers.options_up_to(up_to)): fault for fault, up_to in reversed(FAULTS.items())}
    for fault in (each for each in FAULTS if each in senses.values()):
        is_fault = answers.options_up_to(FAULTS[fault])
        by_people, by_judge = is_fault[verdicts.people[keep]], is_fault[verdicts.judged[keep]]
        for statistic, among, who in (("recall", by_people, "people"), ("precision", by_judge, "the judge")):
            estimate = undefined(f"{who} called no claim {fault}")
            if among.any():
                estimate = mean((by_people & by_judge)[among], verdicts.papers[keep][among], (0, 1))
            yield row(estimate, **verdicts.judge.keys, fault=fault, statistic=statistic) | _left_out(verdicts)


def _add_detection(content: SectionContent, analysis: Analysis, support: Sequence[JudgeVerdicts]) -> None:
    rows = content.lists["judge_detection"] = [result for each in support for result in _detection_rows(each)]
    body = []
    for recall, precision in zip(rows[::2], rows[1::2], strict=True):
        name = recall["judge"] + analysis.task_suffix(recall["task"])
        figures = (
            each for own in (recall, precision) for each in (count_cell(own["n"]), cell(own, "percent"))
        )
        body.append([Cell(name), Cell(recall["fault"]), *figures])
        if recall["fault"] == "Unsupported" and recall["n"]:
            right = (
                f"Of the {precision['n']:,} that it called so, people agreed on {format_share(precision)}."
            )
            content.add_finding(
                f"Of {count(recall['n'], 'claim')} that people judged Unsupported, {name} caught"
                f" {format_share(recall)}. {right if precision['n'] else 'It called none so.'}"
            )
    if body:
        text = join_sentences(
            "Recall is the share of people's n faulty claims that the judge also calls faulty, and precision the share"
            " of the judge's n that people do.",
            "Where faulty means Unsupported, Partial counts as sound, for people and judge alike."
            * bool(select(rows, fault="Unsupported or Partial")),
            "The claims are those of the judge's confusion matrix.",
            INTERVALS_NOTE,
            undefined_note(rows),
        )
        columns = ["Judge", "Faulty means", "People's n", "Recall", "Judge's n", "Precision"]
        title = "The judge's recall and precision on faulty claims"
        content.blocks.append(Table("judge-detection", title, columns, body, text, 2))


def _add_command(content: SectionContent, analysis: Analysis, found: Sequence[JudgeVerdicts]) -> None:
    """Names the queue of each judge that differs from people. A review knows nothing of `report --judge`."""
    named = {score for _, score in analysis.options.judges}
    judges = {each.judge.scores.name for each in found} - named
    if differing := sorted(judges.intersection(each.judge.scores.name for each in found if each.gaps.any())):
        model = f" --model {shell.quote(differing[0])}" * (len(judges) > 1)
        content.add_paragraph(
            "To read where the judge and people differ, with the judge's reasons, and the units on which people are"
            " tied and it sides with none of them:"
            f" sciread review STUDY --judge{model}"
        )


def add_judge_errors(content: SectionContent, analysis: Analysis, judges: Sequence[JudgeAnswers]) -> None:
    """Adds the lists `judge_confusion` and `judge_detection`, for the judges that answer with people's options."""
    found = [each for each in map(JudgeVerdicts, judges) if each.is_compared.any()]
    if not found:
        return
    content.lists["judge_confusion"] = [result for each in found for result in _confusion_rows(each)]
    _add_detection(content, analysis, [each for each in found if each.answers.question.is_support])
    by_question: dict[tuple[str, str, str], list[JudgeVerdicts]] = {}
    for each in found:
        by_question.setdefault(
            (each.judge.scores.task, each.answers.name, each.judge.scores.name), []
        ).append(each)
    content.blocks += filter(None, (_confusion_table(analysis, parts) for parts in by_question.values()))
    _add_command(content, analysis, found)
