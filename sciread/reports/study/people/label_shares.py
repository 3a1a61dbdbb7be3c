"""How often each label was given: by claim, and by output rated by its worst claim."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.records.labels import CANT_TELL, NOTHING_TO_CHECK
from sciread.records.units import UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, figure, index, listing, note, phrase, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, Shares
from sciread.reports.study.basis.data import CANT_TELL_CODE, NOTHING_TO_CHECK_CODE, Labels
from sciread.reports.study.basis.wording import INTERVALS, number, system_name, units_of
from sciread.stats.estimate import Floats, Ints
from sciread.stats.means import mean, means

MOST_ANNOTATORS, MOST_SYSTEMS, MOST_OPTIONS = 8, 30, 12
"""Beyond these, tables give the total alone. The lists always hold everything."""
Lookup = dict[tuple[object, ...], ReportRow]
_KEYS = ("question", "unit", "annotator", "system", "label")


def _share_rows(
    answers: Answers, unit: UnitKind, outputs: Ints, shares: Floats, people: Ints | None
) -> Iterator[ReportRow]:
    data = answers.data
    stride = len(data.systems)
    for by_system in (False, True):
        system = data.outputs.system[outputs] if by_system else 0 * outputs
        groups, group = np.unique(system if people is None else people * stride + system, return_inverse=True)
        found = means(shares, data.outputs.paper[outputs], group, len(groups), (0, 1))
        for place, key in enumerate(groups):
            for code, label in enumerate(answers.question.options):
                yield row(
                    found.at(place, code),
                    question=answers.name,
                    unit=unit,
                    annotator=None if people is None else data.annotators[key // stride],
                    system=data.systems[key % stride] if by_system else None,
                    label=label,
                )


def share_rows(analysis: Analysis) -> list[ReportRow]:
    rows: list[ReportRow] = []
    for answers in analysis.answers:
        levels: list[tuple[UnitKind, Shares, Labels]] = [
            (answers.question.unit, answers.units, answers.rated)
        ]
        if answers.has_worst:
            levels.append((UnitKind.OUTPUT, answers.worst_units, answers.worst))
        for unit, everyone, own in levels:
            rows += _share_rows(answers, unit, everyone.output, everyone.shares, None)
            rows += _share_rows(
                answers, unit, own.output, np.eye(len(answers.scale))[own.code], own.annotator
            )
    return rows


def _abstention_rows(answers: Answers) -> Iterator[ReportRow]:
    given = answers.given
    for label, code in ((CANT_TELL, CANT_TELL_CODE), (NOTHING_TO_CHECK, NOTHING_TO_CHECK_CODE)):
        share = mean(given.code == code, answers.data.outputs.paper[given.output], (0, 1))
        yield row(share, question=answers.name, label=label) | {"count": int((given.code == code).sum())}


def _claims_per_output(answers: Answers) -> Iterator[ReportRow]:
    """Of the outputs that are rated by their worst claim: the more claims, the worse that is."""
    data = answers.data
    outputs, worst = data.outputs, answers.worst
    everyone = answers.worst_units.output
    for rated, group, key, names in (
        (everyone, 0 * everyone, "system", [None]),
        (everyone, outputs.system[everyone], "system", data.systems),
        (worst.output, worst.annotator, "annotator", data.annotators),
    ):
        found = means(1.0 * outputs.claims[rated], outputs.paper[rated], group, len(names))
        for place in np.unique(group).tolist():
            keys = {"annotator": None, "system": None, key: names[place]}
            yield row(found.at(place), question=answers.name, **keys)


def _cells(
    found: Lookup, answers: Answers, unit: UnitKind, annotator: str | None, system: str | None
) -> list[Cell]:
    """n and the share of each label, best first. Empty where there are no such labels."""
    rows = [
        found.get((answers.name, unit, annotator, system, label)) for label in answers.question.options[::-1]
    ]
    return [number(rows[0]["n"]), *(cell(each, "percent") for each in rows)] if rows[0] else []


def _breakdown(
    found: Lookup, per_output: Lookup, answers: Answers, by: str, names: Sequence[str | None]
) -> Table:
    units = [answers.question.unit, *([UnitKind.OUTPUT] if answers.has_worst else [])]
    body = []
    for unit in units:
        for name in names:
            annotator, system = (name, None) if by == "annotator" else (None, name)
            if cells := _cells(found, answers, unit, annotator, system):
                size = per_output.get((answers.name, annotator, system)) if unit is UnitKind.OUTPUT else None
                cells[1:1] = [Cell(figure(size["value"], places=1) if size else "")] * answers.has_worst
                body.append(
                    [
                        Cell(f"{unit.capitalize()}s"),
                        Cell("All" if name is None else system_name(name)),
                        *cells,
                    ]
                )
    worst = (
        "An output is rated by its worst claim, so more claims (the mean for an output is given) make it look worse;"
        " half-labelled outputs are left out."
    )
    text = note(
        "Over all annotators each unit weighs the same, and an adjudication replaces its labels.",
        worst if answers.has_worst else "",
        INTERVALS,
    )
    columns = ["Unit", by.capitalize(), "n", *["Claims"] * answers.has_worst, *answers.question.options[::-1]]
    return Table(
        f"labels-{answers.name}-by-{by}", f"Labels for {answers.name}, by {by}", columns, body, text, 2
    )


def _finding(found: Lookup, answers: Answers) -> str:
    options = answers.question.options
    best, worst, whole = (
        found.get((answers.name, unit, None, None, label))
        for unit, label in (
            (UnitKind.CLAIM, options[-1]),
            (UnitKind.CLAIM, options[0]),
            (UnitKind.OUTPUT, options[-1]),
        )
    )
    if not best or not worst:
        return ""
    text = (
        f"Of {units_of(answers, best['n'])}, {phrase(best, 'percent')} are {options[-1]}"
        f" and {phrase(worst, 'percent')} {options[0]}"
        + ("." if answers.question.is_support else f" on {answers.name}.")
    )
    if not whole:
        return text
    every = "every claim that could be judged" if (answers.labels.code < 0).any() else "every claim"
    return f"{text} In {phrase(whole, 'percent')} of outputs {every} is {options[-1]}."


def section(analysis: Analysis) -> SectionContent:
    data, rows = analysis.data, analysis.once(share_rows)
    claims = [
        each for answers in analysis.answers if answers.has_worst for each in _claims_per_output(answers)
    ]
    abstentions = [each for answers in analysis.answers for each in _abstention_rows(answers)]
    part = SectionContent({"labels": rows, "claims_per_output": claims, "abstentions": abstentions})
    found, per_output = index(rows, *_KEYS), index(claims, "question", "annotator", "system")
    scales: dict[tuple[str, ...], list[list[Cell]]] = {}
    for answers in analysis.answers:
        if answers.has_worst and (text := _finding(found, answers)):
            part.find(text)
        if len(answers.scale) > MOST_OPTIONS or not len(answers.units.output):
            continue
        if analysis.brief and not answers.question.unit.is_numbered:
            cells = _cells(found, answers, UnitKind.OUTPUT, None, None)
            scales.setdefault(answers.question.options, []).append([Cell(answers.name), *cells])
            continue
        people = [data.annotators[person] for person in np.unique(answers.rated.annotator)]
        shown = people if 1 < len(people) <= MOST_ANNOTATORS else []
        part.blocks.append(_breakdown(found, per_output, answers, "annotator", [*shown, None]))
        systems = [data.systems[system] for system in np.unique(data.outputs.system[answers.units.output])]
        if 1 < len(systems) <= MOST_SYSTEMS and not analysis.brief:
            part.blocks.append(_breakdown(found, per_output, answers, "system", systems))
    for place, (options, body) in enumerate(scales.items(), 1):
        title = f"Labels for {listing([line[0].text for line in body], 4)}"
        part.blocks.append(
            Table(f"labels-{place}", title, ["Question", "n", *options[::-1]], body, INTERVALS)
        )
    if gaps := [
        f"{each['count']:,} {each['label']} on {each['question']}" for each in abstentions if each["count"]
    ]:
        part.say(f"Left out as can't tell (NA) or nothing to check (NC): {listing(gaps)}.")
    if scales:
        part.say("By annotator and by system: --sections labels")
    return part
