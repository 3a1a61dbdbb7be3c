"""How far the flags can be trusted, by this study's own labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sciread.records.flags import Flag
from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, note, phrase, reasons, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.reviewed import FAULTS, faultiness, reviewed
from sciread.reports.study.basis.wording import INTERVALS, number
from sciread.stats.detection import auc
from sciread.stats.estimate import Bools, Estimate, Floats, Ints, undefined
from sciread.stats.means import mean

_STATISTICS = {
    "precision": "Precision",
    "recall": "Recall",
    "false_alarms": "Sound but flagged",
    "auc": "AUC",
}
_CAVEATS = {
    "blind labels": "Only labels that were given with flags hidden are used.",
    "all labels": "No label is known to be blind. Annotators who saw the flags may have followed them.",
    "the sample": "The sample's answers are weighted back to all claims. Reviewers may have seen the flags.",
}


class _Judged(NamedTuple):
    unit: Unit
    paper: int
    shares: Sequence[float]
    """Of its labels, for each sense of faulty."""
    weight: float = 1.0


def add(part: SectionContent, analysis: Analysis, answers: Answers) -> None:
    basis, judged = _truth(analysis, answers)
    flags = reviewed(analysis.data).flags(sorted({each.unit.output for each in judged}))
    checked = [
        (each, flags[each.unit])
        for each in judged
        if each.unit in flags and flags[each.unit].risk is not None
    ]
    part.lists["flagger"] = []
    for place, signature in enumerate(sorted({flag.signature for _, flag in checked}), 1):
        own = [pair for pair in checked if pair[1].signature == signature]
        rows = [each | {"basis": basis, "signature": signature} for each in _rows(analysis, own)]
        part.lists["flagger"] += rows
        body = []
        for fault in FAULTS:
            cells = [
                cell(r, "coefficient" if r["statistic"] == "auc" else "percent")
                for r in rows
                if r["fault"] == fault
            ]
            body.append([Cell(fault), number(len(own)), *cells])
        text = note(_CAVEATS[basis], f"Flags: {signature}.", INTERVALS, reasons(rows))
        columns = ["Faulty means", "n", *_STATISTICS.values()]
        part.blocks.append(Table(f"flagger-{place}", f"The flags against {basis}", columns, body, text))
        precision, recall = rows[len(_STATISTICS) :][:2]
        if precision["value"] is not None and recall["value"] is not None:
            part.find(
                f"Against {basis}, the flags caught {phrase(recall, 'percent')} of Unsupported or Partial claims,"
                f" and {phrase(precision, 'percent')} of flagged claims were such."
            )


def _truth(analysis: Analysis, answers: Answers) -> tuple[str, list[_Judged]]:
    data = analysis.data
    for basis, source in (
        ("blind labels", Answers(analysis.blind.data, answers.question)),
        ("all labels", answers),
    ):
        if len(source.rated):
            units = source.units
            shares = np.cumsum(units.shares, 1)[:, [worst - 1 for worst in FAULTS.values()]]
            found = zip(
                data.units(units.output, units.claim), data.outputs.paper[units.output], shares, strict=True
            )
            return basis, [_Judged(*each) for each in found]
    judged = []
    if samples := reviewed(data).samples:
        longest = max(samples, key=lambda each: len(each.answers))
        paper_of = dict(zip(data.outputs.key, data.outputs.paper, strict=True))
        answered = Counter(drawn.stratum for drawn, _ in longest.answers)
        for drawn, values in longest.answers if len(answered) == len(longest.sample.strata) else ():
            given = [faultiness(values, answers.question.options, worst) for worst in FAULTS.values()]
            if drawn.output in paper_of and None not in given:
                weight = longest.sample.strata[drawn.stratum] / answered[drawn.stratum]
                judged.append(
                    _Judged(drawn.unit, paper_of[drawn.output], [share or 0 for share in given], weight)
                )
    return "the sample", judged


def _rows(analysis: Analysis, pairs: Sequence[tuple[_Judged, Flag]]) -> Iterator[ReportRow]:
    papers, weight = np.array([each.paper for each, _ in pairs]), np.array([each.weight for each, _ in pairs])
    risk, flagged = np.array([flag.risk for _, flag in pairs]), np.array([flag.flagged for _, flag in pairs])
    for place, fault in enumerate(FAULTS):
        faulty = np.round([each.shares[place] for each, _ in pairs], 12)
        estimates = (
            _share(faulty, weight * flagged, papers, "no labelled claim is flagged"),
            _share(flagged, weight * faulty, papers, "no claim was labelled faulty"),
            _share(flagged, weight * (1 - faulty), papers, "no claim was labelled sound"),
            auc(risk, weight * faulty, weight * (1 - faulty), papers, analysis.resampling),
        )
        for statistic, estimate in zip(_STATISTICS, estimates, strict=True):
            yield row(estimate, fault=fault, statistic=statistic)


def _share(values: Floats | Bools, weights: Floats, papers: Ints, if_none: str) -> Estimate:
    keep = weights > 0
    return mean(values[keep], papers[keep], (0, 1), weights[keep]) if keep.any() else undefined(if_none)
