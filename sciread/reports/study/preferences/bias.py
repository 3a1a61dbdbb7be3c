"""Whether people favour the text that is shown first, or the longer one. It is reported, and never adjusted for."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, format_share, join_sentences, row, undefined_note
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.data import StudyData
from sciread.reports.study.basis.pair_answers import PairAnswers
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell
from sciread.stats.estimate import Ints, undefined
from sciread.stats.means import mean
from sciread.text.display import count
from sciread.text.markup.parsing import readable

SUBJECTS = {"first_position": "The text shown as A", "longer": "The longer text"}
_OUTPUTS_PER_READ = 1000


def _word_counts(data: StudyData, wanted: Ints) -> Ints:
    """For each output of the study, its words as a reader sees them, or 0 if it is not `wanted`."""
    words = np.zeros(len(data.outputs), int)
    for start in range(0, len(wanted), _OUTPUTS_PER_READ):
        page = wanted[start : start + _OUTPUTS_PER_READ]
        keys = data.outputs.key[page].tolist()
        outputs = data.read_outputs(keys)
        words[page] = [len(readable(outputs[key].text).split()) if key in outputs else 0 for key in keys]
    return words


def _rows(answers: PairAnswers) -> Iterator[ReportRow]:
    """The two win rates, from annotators' own choices in all tasks."""
    labels = answers.given_options
    papers, words = answers.data.outputs.paper[labels.output], _word_counts(answers.data, labels.all_outputs)
    known = answers.has_sides(labels)
    first = mean(answers.first_position_wins(labels)[known], papers[known], (0, 1))
    yield row(
        first if known.any() else undefined(answers.why_no_sides), **answers.keys, statistic="first_position"
    )
    gap = words[labels.output] - words[labels.other]
    longer_wins, differ = np.abs((gap < 0) - answers.scale[labels.code]), gap != 0
    longer = mean(longer_wins[differ], papers[differ], (0, 1))
    yield row(
        longer if differ.any() else undefined("no two texts differ in length"),
        **answers.keys,
        statistic="longer",
    )


def _part_without_sides(answers: PairAnswers) -> str:
    """A sentence on the votes that the figure for position leaves out, if it has others."""
    known = answers.has_sides(answers.given_options)
    text = f"On {answers.name}, position leaves out {count(int((~known).sum()), 'vote')}: {answers.why_no_sides}."
    return text * bool(known.any() and not known.all())


def _table(questions: Sequence[PairAnswers], rows: Sequence[ReportRow]) -> Table:
    body = [
        [
            Cell(each["question"]),
            Cell(SUBJECTS[each["statistic"]]),
            count_cell(each["n"]),
            cell(each, "percent"),
        ]
        for each in rows
    ]
    text = join_sentences(
        "With no bias, and texts that are otherwise as good, each would win 50% of the n votes. Length is in words,"
        " and pairs of equal length are left out. No other figure is adjusted for these.",
        "These are annotators' own votes, which no adjudication changes."
        * any(len(answers.adjudicated) for answers in questions),
        *map(_part_without_sides, questions),
        INTERVALS_NOTE,
        undefined_note(rows),
        "If those are the sides that were shown, position alone could explain the votes."
        * any(not answers.has_sides(answers.given_options).all() for answers in questions),
    )
    return Table(
        "preference-bias",
        "Bias for position and length",
        ["Question", "Text", "n", "Win rate"],
        body,
        text,
        2,
    )


def add_bias(content: SectionContent, analysis: Analysis) -> None:
    """Adds the list `preference_bias`, its table, and a caution for each win rate that is clearly not a half."""
    rows = [each for answers in analysis.pairs if len(answers.given_options) for each in _rows(answers)]
    content.lists["preference_bias"] = rows
    if rows:
        content.blocks.append(_table(analysis.pairs, rows))
    for each in rows:
        if each["low"] is not None and not each["low"] <= 0.5 <= each["high"]:
            where = f" on {each['question']}" * (len(analysis.pairs) > 1)
            cause = "Length may go with quality, and the" if each["statistic"] == "longer" else "The"
            content.add_warning(
                f"{SUBJECTS[each['statistic']]} wins {format_share(each)} of the votes{where}. {cause} ranking is"
                " not adjusted for that."
            )
