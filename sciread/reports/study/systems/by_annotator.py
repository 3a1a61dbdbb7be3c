"""Each annotator's own differences between the systems that an answer compares: whose judgement a verdict is."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    distinct,
    format_p_value,
    index_by,
    join_sentences,
    join_words,
    rounded,
    row,
    select,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import INTERVALS_NOTE, system_name
from sciread.reports.study.systems.standings import Standing
from sciread.stats.differences import means_by_paper
from sciread.stats.distributions import two_sided_p
from sciread.stats.estimate import Floats, undefined
from sciread.stats.means import means

MIN_FOR_A_TEST = 10
"""Over fewer annotators, a test would miss most real differences."""
MAX_LISTED, MAX_SHOWN = 50, 6
"""With more annotators, there are no rows, or no columns, for single ones."""
MAX_SHOWN_RIVALS = 3


def _over_annotators(differences: Floats) -> ReportRow:
    """The mean of the annotators' differences, with a t test that takes the annotator as the unit."""
    n = len(differences)
    if n < MIN_FOR_A_TEST:
        return row(undefined(f"fewer than {MIN_FOR_A_TEST} annotators judged both on one paper", n)) | {
            "p": None
        }
    found = means(differences, np.arange(n), np.zeros(n, int), 1)
    estimate, error = found.at(0), float(found.error[0, 0])
    if estimate.low is None:
        return row(estimate._replace(papers=None, reason="no interval: all give the same difference")) | {
            "p": None
        }
    p = two_sided_p((estimate.value or 0) / error, n - 1)
    return row(estimate._replace(papers=None, method="t interval over annotators")) | {"p": rounded(p)}


def _rows(standing: Standing) -> Iterator[ReportRow]:
    column = standing.column
    if column.design is None or not standing.main_tests:
        return
    data, (output, annotator, _, rating) = column.analysis.data, column.design.whole_readings
    compared = list(dict.fromkeys(each[key] for each in standing.main_tests for key in ("system", "other")))
    systems = [data.systems.index(name) for name in compared]
    position = np.full(len(data.systems), -1)
    position[systems] = np.arange(len(systems))
    side, papers = position[data.outputs.system[output]], int(data.outputs.paper.max()) + 1
    kept = (side >= 0) & column.scope[output]
    keys = (annotator * papers + data.outputs.paper[output])[kept]
    table = means_by_paper(rating[kept], keys, side[kept], len(systems))
    person, paper = np.divmod(np.unique(keys), papers)
    for test in standing.main_tests:
        difference = table[:, compared.index(test["system"])] - table[:, compared.index(test["other"])]
        both = ~np.isnan(difference)
        own = means(difference[both], paper[both], person[both], len(data.annotators))
        people = np.flatnonzero(own.n).tolist()
        names = {key: test[key] for key in ("task", "measure", "system", "other")}
        yield names | {"annotator": None} | _over_annotators(own.value[people, 0])
        if len(people) <= MAX_LISTED:
            yield from (row(own.at(each), **names, annotator=data.annotators[each]) for each in people)


def _table(analysis: Analysis, found: Sequence[tuple[Standing, list[ReportRow]]]) -> Table | None:
    every_row = [each for _, rows in found for each in rows]
    people = sorted(set(distinct(every_row, "annotator")) - {None})
    shown = people if 1 < len(people) <= MAX_SHOWN else []
    is_tested = any(each["p"] is not None for each in select(every_row, annotator=None))
    body = []
    for standing, rows in found:
        by_key, display = index_by(rows, "system", "other", "annotator"), standing.column.display
        for overall in select(rows, annotator=None)[: 1 if analysis.is_brief else MAX_SHOWN_RIVALS]:
            two = overall["system"], overall["other"]
            line = [Cell(standing.title), *(Cell(system_name(name)) for name in two)]
            line += [display.cell(by_key.get((*two, person))) for person in shown]
            if is_tested:
                line += [display.cell(overall), Cell(format_p_value(overall["p"]))]
            body.append(line)
    if not shown and not is_tested:
        return None
    text = join_sentences(
        "The first system less the second, on the papers where an annotator judged both.",
        "All is the mean over annotators, and p tests whether other such people would agree."
        if is_tested
        else "Verdicts hold for these annotators; others might judge otherwise.",
        INTERVALS_NOTE.replace(" over papers", "") if is_tested else INTERVALS_NOTE,
    )
    columns = ["Question", "System", "Against", *shown, *(["All", "p"] if is_tested else [])]
    subject = "Differences from the baseline" if analysis.options.baseline else "The first system's lead"
    return Table("differences-by-annotator", f"{subject}, by annotator", columns, body, text, 3)


def _dissenters(standing: Standing, rows: Sequence[ReportRow]) -> Iterator[str]:
    """Phrases for the annotators who clearly prefer a system that the verdict calls worse."""
    verdicts = {(each["system"], each["other"]): each["verdict"] for each in standing.main_tests}
    ways = {"better": 1, "worse": -1 if standing.column.analysis.options.baseline else 0}
    for each in rows if len(distinct(rows, "annotator")) <= MAX_SHOWN + 1 else ():
        two = each["system"], each["other"]
        way = ways.get(verdicts[two], 0)
        sign = way * standing.column.measure.sign
        if each["annotator"] and each["low"] is not None and max(sign * each["low"], sign * each["high"]) < 0:
            winner, loser = map(system_name, two[::way])
            yield f"{each['annotator']} prefers {loser} to {winner} on {standing.title}"


def add_by_annotator(content: SectionContent, analysis: Analysis, standings: Sequence[Standing]) -> None:
    """Adds the list `differences_by_annotator`, its table, and a caution where someone judges the other way."""
    found = [(standing, list(_rows(standing))) for standing in standings]
    content.lists["differences_by_annotator"] = [
        ({"group": standing.group} if analysis.groups else {}) | each
        for standing, rows in found
        for each in rows
    ]
    content.blocks += filter(None, [_table(analysis, found)])
    if phrases := [phrase for standing, rows in found for phrase in _dissenters(standing, rows)]:
        content.add_warning(f"Against the verdict, {join_words(phrases, 3)}.")
