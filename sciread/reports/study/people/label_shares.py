"""How often each label was given: by unit, and for claims also by output rated by its worst claim."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    cell,
    format_number,
    format_share,
    index_by,
    join_sentences,
    join_words,
    row,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, UnitShares
from sciread.reports.study.basis.data import ABSTENTION_CODES, Labels
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell, count_units, system_name
from sciread.reports.study.people.comments import text_answers
from sciread.stats.estimate import Floats, Ints
from sciread.stats.means import mean, means
from sciread.text.display import count

MAX_ANNOTATORS, MAX_SYSTEMS, MAX_OPTIONS = 8, 30, 12
"""Beyond these, tables give the total alone. The lists always hold everything."""
RowsByKey = dict[tuple[object, ...], ReportRow]
_KEYS = ("question", "unit", "annotator", "system", "label")


def _share_rows(
    answers: Answers, unit: UnitKind, outputs: Ints, shares: Floats, people: Ints | None
) -> Iterator[ReportRow]:
    """Each option's share for all systems and for each; by annotator, unless `people` is None."""
    data = answers.data
    stride = len(data.systems)
    for by_system in (False, True):
        system = data.outputs.system[outputs] if by_system else np.zeros_like(outputs)
        group_keys = system if people is None else people * stride + system
        groups, group = np.unique(group_keys, return_inverse=True)
        estimates = means(shares, data.outputs.paper[outputs], group, len(groups), (0, 1))
        for group_index, key in enumerate(groups):
            for code, label in enumerate(answers.chosen[0]):
                yield row(
                    estimates.at(group_index, code),
                    question=answers.name,
                    unit=unit,
                    annotator=None if people is None else data.annotators[key // stride],
                    system=data.systems[key % stride] if by_system else None,
                    label=label,
                )


def share_rows(analysis: Analysis) -> list[ReportRow]:
    """The `labels` list: each option's share by question, kind of unit, annotator and system."""
    rows: list[ReportRow] = []
    for answers in analysis.on_single_outputs:
        _, chosen = answers.chosen
        levels: list[tuple[UnitKind, UnitShares, Labels]] = [
            (answers.question.unit, answers.unit_shares, answers.given_options)
        ]
        if answers.has_worst_claim:
            levels.append((UnitKind.OUTPUT, answers.worst_claim_shares, answers.worst_given))
        for unit, everyone, own in levels:
            rows += _share_rows(answers, unit, everyone.output, everyone.shares @ chosen, None)
            rows += _share_rows(answers, unit, own.output, chosen[own.code], own.annotator)
    return rows


def _abstention_rows(answers: Answers) -> Iterator[ReportRow]:
    given = answers.given
    for label, code in ABSTENTION_CODES.items():
        share = mean(given.code == code, answers.data.outputs.paper[given.output], (0, 1))
        yield row(share, question=answers.name, label=label) | {"count": int((given.code == code).sum())}


def _claims_per_output(answers: Answers) -> Iterator[ReportRow]:
    """The mean number of claims in the outputs that are rated by their worst: the more claims, the worse that is."""
    data = answers.data
    outputs, worst, all_rated = data.outputs, answers.worst_given, answers.worst_claim_shares.output
    for rated, group, key, names in (
        (all_rated, np.zeros_like(all_rated), "system", [None]),
        (all_rated, outputs.system[all_rated], "system", data.systems),
        (worst.output, worst.annotator, "annotator", data.annotators),
    ):
        estimates = means(outputs.claims[rated].astype(float), outputs.paper[rated], group, len(names))
        for code in np.unique(group).tolist():
            keys = {"annotator": None, "system": None, key: names[code]}
            yield row(estimates.at(code), question=answers.name, **keys)


def _shown_labels(answers: Answers) -> Sequence[str]:
    """The labels as tables have them: best first, or several options as they were asked."""
    return answers.chosen[0][:: 1 if answers.question.multiple else -1]


def _cells(
    shares_by_key: RowsByKey, answers: Answers, unit: UnitKind, annotator: str | None, system: str | None
) -> list[Cell]:
    """The cells for n and for the share of each label, best first. Empty where there are no such labels."""
    rows = [
        shares_by_key.get((answers.name, unit, annotator, system, label)) for label in _shown_labels(answers)
    ]
    return [count_cell(rows[0]["n"]), *(cell(each, "percent") for each in rows)] if rows[0] else []


def _breakdown(
    shares_by_key: RowsByKey,
    claims_by_key: RowsByKey,
    answers: Answers,
    by: Literal["annotator", "system"],
    names: Sequence[str | None],
) -> Table:
    """The table of one question's shares for each of `names`. None is all of them together."""
    units, columns = [answers.question.unit], ["Unit", by.capitalize(), "n"]
    if answers.has_worst_claim:
        units.append(UnitKind.OUTPUT)
        columns.append("Claims")
    columns += _shown_labels(answers)
    body = []
    for unit, name in product(units, names):
        annotator, system = (name, None) if by == "annotator" else (None, name)
        cells = _cells(shares_by_key, answers, unit, annotator, system)
        if not cells:
            continue
        if answers.has_worst_claim:
            claims = claims_by_key.get((answers.name, annotator, system)) if unit is UnitKind.OUTPUT else None
            cells.insert(1, Cell(format_number(claims["value"], places=1) if claims else ""))
        body.append(
            [Cell(f"{unit.capitalize()}s"), Cell("All" if name is None else system_name(name)), *cells]
        )
    worst = (
        "An output is rated by its worst claim, so more claims (the mean for an output is given) make it look worse;"
        " half-labelled outputs are left out."
    )
    text = join_sentences(
        "Over all annotators each unit weighs the same, and an adjudication replaces its labels.",
        worst if answers.has_worst_claim else "",
        "A point counts once for each output." * (answers.question.unit is UnitKind.POINT),
        "Several options may be chosen, so the shares can add up to more than 100%."
        * answers.question.multiple,
        INTERVALS_NOTE,
    )
    return Table(
        f"labels-{answers.name}-by-{by}", f"Labels for {answers.name}, by {by}", columns, body, text, 2
    )


def _finding(shares_by_key: RowsByKey, answers: Answers) -> str:
    """The shares of a claim question's best and worst option, and how many outputs have only the best."""
    options = answers.question.options
    best = shares_by_key.get((answers.name, UnitKind.CLAIM, None, None, options[-1]))
    worst = shares_by_key.get((answers.name, UnitKind.CLAIM, None, None, options[0]))
    whole = shares_by_key.get((answers.name, UnitKind.OUTPUT, None, None, options[-1]))
    if not best or not worst:
        return ""
    start = "Of" if answers.question.is_support else f"On {answers.name}, of"
    text = (
        f"{start} {count_units(answers, best['n'])}, {format_share(best)} were judged {options[-1]}"
        f" and {format_share(worst)} {options[0]}."
    )
    if not whole or answers.scale[-1] == answers.scale[-2]:  # Then no one option is the best.
        return text
    if whole["n"] == 1:  # The shares of its claims have said it.
        return text
    outputs, lesser = count(whole["n"], "output"), f"a claim that is less than {options[-1]}"
    if whole["value"] in (0, 1):
        return f"{text} {'None' if whole['value'] else 'Each'} of the {outputs} has {lesser}."
    on_average = ", on average over annotators" if answers.has_overlap else ""
    return (
        f"{text} {format_number(1 - whole['value'], 'percent')} of the {outputs} have {lesser}{on_average}."
    )


def section(analysis: Analysis) -> SectionContent:
    data, rows = analysis.data, analysis.once(share_rows)
    claims = [
        each
        for answers in analysis.answers
        if answers.has_worst_claim
        for each in _claims_per_output(answers)
    ]
    abstentions = [each for answers in analysis.answers for each in _abstention_rows(answers)]
    content = SectionContent({"labels": rows, "claims_per_output": claims, "abstentions": abstentions})
    shares_by_key, claims_by_key = index_by(rows, *_KEYS), index_by(claims, "question", "annotator", "system")
    lines_by_scale: dict[tuple[str, ...], list[list[Cell]]] = {}
    for answers in analysis.on_single_outputs:
        is_several = answers.question.multiple
        if answers.has_worst_claim and (text := _finding(shares_by_key, answers)):
            content.add_finding(text)
        if (len(answers.scale) > MAX_OPTIONS and not is_several) or not len(answers.unit_shares.output):
            continue
        if analysis.is_brief and not answers.question.unit.is_numbered and not is_several:
            cells = _cells(shares_by_key, answers, UnitKind.OUTPUT, None, None)
            lines_by_scale.setdefault(answers.question.options, []).append([Cell(answers.name), *cells])
            continue
        people = [data.annotators[person] for person in np.unique(answers.given_options.annotator)]
        shown = people if 1 < len(people) <= MAX_ANNOTATORS else []
        if not (is_several and analysis.is_brief):
            content.blocks.append(
                _breakdown(shares_by_key, claims_by_key, answers, "annotator", [*shown, None])
            )
        systems = [
            data.systems[system] for system in np.unique(data.outputs.system[answers.unit_shares.output])
        ]
        named: list[str | None] = [*systems] if 1 < len(systems) <= MAX_SYSTEMS else []
        if is_several:  # Such a question has no mean, so only this table compares systems on it.
            content.blocks.append(_breakdown(shares_by_key, claims_by_key, answers, "system", [*named, None]))
        elif named and not analysis.is_brief:
            content.blocks.append(_breakdown(shares_by_key, claims_by_key, answers, "system", named))
    for number, (options, body) in enumerate(lines_by_scale.items(), 1):
        title = f"Labels for {join_words([line[0].text for line in body], 4)}"
        content.blocks.append(
            Table(f"labels-{number}", title, ["Question", "n", *options[::-1]], body, INTERVALS_NOTE)
        )
    tabled = {answers.name for answers in analysis.on_single_outputs}
    if left_out := [
        f"{each['count']:,} {each['label']} on {each['question']}"
        for each in abstentions
        if each["count"] and each["question"] in tabled
    ]:
        content.add_paragraph(
            f"Left out as can't tell (NA) or nothing to check (NC): {join_words(left_out)}."
        )
    if lines_by_scale:
        content.add_paragraph("By annotator and by system: --sections labels")
    if analysis.is_brief and (written := Counter(label.question for label in text_answers(analysis))):
        counts = join_words([f"{size:,} to {name}" for name, size in sorted(written.items())])
        content.add_paragraph(f"Answers in words: {counts}. To read them: --sections comments")
    return content
