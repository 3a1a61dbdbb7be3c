"""Words and notes that several sections share."""

from collections.abc import Iterable, Sequence

import numpy as np

from sciread.records.flags import RISK_METRICS
from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.reports.document import Cell
from sciread.reports.rows import format_number, join_words
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import SCORES_SEEN_STATES, Labels, MetricScores
from sciread.stats.estimate import Bools
from sciread.text.display import count

INTERVALS_NOTE = "Brackets are 95% intervals over papers."
PICKED_NOTE = "An interval in a sentence is wider than the table's, since it allows for picking the best."
NO_LABELS = "there are no labels yet"
RANKS_NOTHING = (
    "It cannot be said, however many labels are given: no question here has ordered options or asks which of two"
    " outputs is better. See: sciread protocol"
)
FEW_PAPERS = 20
"""Below this, intervals covered too seldom or too often in the simulation: see docs/intervals.md."""
MAX_BRIEF_SENTENCES = 6
"""How many questions get a sentence of their own in a section of the short report."""
COEFFICIENT_NAMES = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_ARROWS = {"higher": " ↑", "lower": " ↓", "neither": "", "unknown": " ↑?"}


def system_name(name: str) -> str:
    """A system's name for display, which is never empty."""
    return name or "(unnamed)"


def why_labels_are_elsewhere(analysis: Analysis, questions: Sequence[Question]) -> str:
    """A clause for questions without labels here, if the report's options leave out labels that the study has."""
    options, answered = analysis.options, analysis.data.provenance.answered_questions
    is_of_outputs = options.where or options.systems or options.by
    if not (is_of_outputs and (own := [each for each in questions if each.name in answered])):
        others = (each for each in analysis.data.protocol.questions if each not in analysis.questions)
        return "only other questions have labels" * any(each.name in answered for each in others)
    if any(each.unit is not UnitKind.PAIR for each in own):
        return "only other outputs have labels"
    if len(options.systems) > 1 and not (options.where or options.by):
        return f"{join_words([system_name(name) for name in options.systems])} never met in a pair"
    return "nobody has voted on a pair whose outputs are both among these"


def why_no_answers(analysis: Analysis) -> str:
    """A clause that says why no question has labels to report on."""
    if len(analysis.data.entry_labels.of_kind("independent")):
        return "annotators have judged only reference entries"
    if len(analysis.data.all_labels.of_kind("review")):
        return "the only labels are a review's"
    if any(len(each.given) for each in analysis.asked):
        return "the only answers are free text"
    return why_labels_are_elsewhere(analysis, analysis.questions) or NO_LABELS


def as_judged_by(judged: Iterable[tuple[Answers, Bools]]) -> str:
    """Whose judgement a verdict is, from the questions and outputs behind it. Empty if it is nobody's.

    An annotator who was overruled still counts, and an adjudicator is not counted as an annotator.
    """
    annotators: set[str] = set()
    adjudicators: set[str] = set()
    for answers, outputs in judged:
        for names, labels in ((annotators, answers.given), (adjudicators, answers.adjudicated)):
            people = np.unique(labels.annotator[outputs[labels.output]])
            names.update(answers.data.annotators[person] for person in people)
    everyone, others = annotators | adjudicators, len(adjudicators - annotators)
    if len(everyone) < 2:
        return f"As judged by {min(everyone)} alone" if everyone else ""
    who = min(annotators, default="") if len(annotators) < 2 else f"these {len(annotators):,} annotators"
    return f"As judged by {' and '.join(filter(None, (who, count(others, 'adjudicator') * bool(others))))}"


def count_cell(value: int) -> Cell:
    return Cell(f"{value:,}")


def metric_heading(metric: MetricScores) -> str:
    """A metric's name, with an arrow for its direction."""
    return metric.name + _ARROWS[metric.direction]


def directions_note(metrics: Sequence[MetricScores]) -> str:
    """A sentence that explains the arrows of `metric_heading`."""
    meanings = {
        "higher": "↑ higher is better",
        "lower": "↓ lower is better",
        "unknown": "↑? not recorded, and taken as higher",
        "neither": "no arrow: neither is better",
    }
    present = {metric.direction for metric in metrics}
    legend = "; ".join(text for direction, text in meanings.items() if direction in present)
    return f"{legend[:1].upper()}{legend[1:]}." if legend else ""


def rough_share(share: float) -> str:
    """A share in whole percent, but never 0% for a few or 100% for most."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else format_number(share, "percent", 0)


def scores_seen_note(used: Iterable[Labels]) -> str:
    """A sentence on how many labels were given with scores in view, for tables of agreement or correlation."""
    seen = np.concatenate([np.zeros(0, int), *(labels.seen for labels in used)])
    if not len(seen):
        return ""
    yes, unknown = (float(np.mean(seen == SCORES_SEEN_STATES.index(state))) for state in ("yes", "unknown"))
    if unknown == 1:
        return "Whether scores were in view was not recorded."
    rest = f"; for {rough_share(unknown)} it was not recorded" if unknown else ""
    return f"{rough_share(yes)} of these labels were given with scores in view{rest}."


def partly_read_note(metrics: Sequence[MetricScores]) -> str:
    """A sentence on the metrics that cut their texts short, if any did."""
    clauses = []
    for metric in metrics:
        known = metric.share_read[~np.isnan(metric.share_read)]
        cut = int((known < 1).sum())
        if cut and metric.measure.name in RISK_METRICS:
            clauses.append(
                f"{metric.name} leaves out claims that could not be checked in {count(cut, 'output')}"
            )
        elif cut:
            share = format_number(float(known.mean()), "percent", 0)
            clauses.append(f"{metric.name} read {share} of the text on average ({count(cut, 'output')} cut)")
    return f"{join_words(clauses)}." if clauses else ""


def unscored_note(metrics: Sequence[MetricScores]) -> str:
    """A sentence on the outputs that metrics failed on, if any did."""
    clauses = [f"{metric.name} {int(metric.failed.sum()):,}" for metric in metrics if metric.failed.any()]
    return f"Outputs that could not be scored are left out: {join_words(clauses)}." if clauses else ""


def more_rows_note(hidden: int, noun: str, section: str) -> str:
    """A sentence that names the section with the rows that the short report hides, if it hides any."""
    return f"{count(hidden, 'more ' + noun)}: --sections {section}." if hidden > 0 else ""


def cut_short_note(shown: int, total: int, noun: str) -> str:
    """A sentence on how much of a table is shown, if it was cut short."""
    return f"{shown:,} of {count(total, noun)} are shown." if shown < total else ""


def count_units(answers: Answers, n: int) -> str:
    """A count of the question's units, such as "3 claims"."""
    return count(n, answers.question.unit)
