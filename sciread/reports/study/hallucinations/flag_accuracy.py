"""How far the flags can be trusted, by this study's own labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from sciread.records.flags import Flag
from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, format_share, join_sentences, row, select, undefined_note
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.review_data import FAULTS, faulty_share
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell
from sciread.stats.detection import auc
from sciread.stats.estimate import Bools, Estimate, Floats, Ints, undefined
from sciread.stats.means import mean

_STATISTICS = {
    "precision": "Precision",
    "recall": "Recall",
    "false_alarms": "Sound but flagged",
    "auc": "AUC",
}
_Basis = Literal["blind labels", "all labels", "the sample"]
"""The answers that the flags are measured against."""
_CAVEATS: dict[_Basis, str] = {
    "blind labels": "Only labels that were given with flags hidden are used.",
    "all labels": "No label is known to be blind. Annotators who saw the flags may have followed them.",
    "the sample": "The sample's answers are weighted back to all claims. Reviewers may have seen the flags.",
}
_MIXED_CAVEAT = (
    "The claims were flagged in more than one way, and a model takes the riskiest first, so this table is "
    "not of a random part of them. Run `sciread flag` to its end with one --using."
)


class _JudgedClaim(NamedTuple):
    unit: Unit
    paper: int
    shares: Sequence[float]
    """The share of its labels that find it faulty, in each sense of `FAULTS`."""
    weight: float = 1.0


def add_flag_accuracy(content: SectionContent, analysis: Analysis, answers: Answers) -> None:
    """Adds the precision, recall, false alarms and AUC of the flags, for each of their signatures."""
    basis, judged = _truth(analysis, answers)
    flags = analysis.data.review.flags(sorted({each.unit.output for each in judged}))
    checked = [
        (each, flags[each.unit])
        for each in judged
        if each.unit in flags and flags[each.unit].risk is not None
    ]
    content.lists["flagger"] = []
    signatures = sorted({flag.signature for _, flag in checked})
    caveat = join_sentences(_CAVEATS[basis], _MIXED_CAVEAT if len(signatures) > 1 else "")
    for number, signature in enumerate(signatures, 1):
        own = [(claim, flag) for claim, flag in checked if flag.signature == signature]
        rows = [each | {"basis": basis, "signature": signature} for each in _rows(analysis, own)]
        content.lists["flagger"] += rows
        body = []
        for fault in FAULTS:
            cells = [
                cell(each, "coefficient" if each["statistic"] == "auc" else "percent")
                for each in select(rows, fault=fault)
            ]
            body.append([Cell(fault), count_cell(len(own)), *cells])
        text = join_sentences(caveat, f"Flags: {signature}.", INTERVALS_NOTE, undefined_note(rows))
        columns = ["Faulty means", "n", *_STATISTICS.values()]
        content.blocks.append(Table(f"flagger-{number}", f"The flags against {basis}", columns, body, text))
        by_statistic = {each["statistic"]: each for each in select(rows, fault="Unsupported or Partial")}
        precision, recall = by_statistic["precision"], by_statistic["recall"]
        if len(signatures) == 1 and precision["value"] is not None and recall["value"] is not None:
            content.add_finding(
                f"The flags caught {format_share(recall)} of the claims that were judged Unsupported or Partial"
                f" in {basis}, and {format_share(precision)} of the flags were right."
            )


def _truth(analysis: Analysis, answers: Answers) -> tuple[_Basis, list[_JudgedClaim]]:
    """The best answers that the study has: blind labels, else all labels, else a random sample's review."""
    blind = Answers(analysis.blind.data, answers.question)
    if len(blind.given_options):
        return "blind labels", _labelled_claims(blind)
    if len(answers.given_options):
        return "all labels", _labelled_claims(answers)
    return "the sample", _sampled_claims(answers)


def _labelled_claims(answers: Answers) -> list[_JudgedClaim]:
    data, claims = answers.data, answers.unit_shares
    units, papers = data.units(claims.output, claims.claim), data.outputs.paper[claims.output]
    shares = claims.shares @ np.column_stack([answers.options_up_to(up_to) for up_to in FAULTS.values()])
    return [_JudgedClaim(*fields) for fields in zip(units, papers, shares, strict=True)]


def _sampled_claims(answers: Answers) -> list[_JudgedClaim]:
    """The claims of the sample with most answers, weighted back. Empty until every stratum has an answer."""
    data = answers.data
    if not data.review.samples:
        return []
    longest = max(data.review.samples, key=lambda sample: len(sample.answered))
    answered = Counter(drawn.stratum for drawn, _ in longest.answers)
    if len(answered) != len(longest.sample.strata):
        return []
    paper_of = dict(zip(data.outputs.key, data.outputs.paper, strict=True))
    judged = []
    for drawn, values in longest.answers:
        shares = [faulty_share(values, answers.question, up_to) for up_to in FAULTS.values()]
        if drawn.output in paper_of and None not in shares:
            weight = longest.sample.strata[drawn.stratum] / answered[drawn.stratum]
            judged.append(
                _JudgedClaim(drawn.unit, paper_of[drawn.output], [share or 0 for share in shares], weight)
            )
    return judged


def _rows(analysis: Analysis, pairs: Sequence[tuple[_JudgedClaim, Flag]]) -> Iterator[ReportRow]:
    papers, weight = np.array([each.paper for each, _ in pairs]), np.array([each.weight for each, _ in pairs])
    risk, flagged = np.array([flag.risk for _, flag in pairs]), np.array([flag.flagged for _, flag in pairs])
    for fault_index, fault in enumerate(FAULTS):
        faulty = np.round([each.shares[fault_index] for each, _ in pairs], 12)
        estimates = (
            _weighted_share(faulty, weight * flagged, papers, "no labelled claim is flagged"),
            _weighted_share(flagged, weight * faulty, papers, "no claim was labelled faulty"),
            _weighted_share(flagged, weight * (1 - faulty), papers, "no claim was labelled sound"),
            auc(risk, weight * faulty, weight * (1 - faulty), papers, analysis.resampling),
        )
        for statistic, estimate in zip(_STATISTICS, estimates, strict=True):
            yield row(estimate, fault=fault, statistic=statistic)


def _weighted_share(values: Floats | Bools, weights: Floats, papers: Ints, if_none: str) -> Estimate:
    keep = weights > 0
    return mean(values[keep], papers[keep], (0, 1), weights[keep]) if keep.any() else undefined(if_none)
