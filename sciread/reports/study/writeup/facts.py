"""Sentences on how a study's labels and scores are analysed."""

from collections import Counter
from importlib.metadata import version
from itertools import chain

from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.design import half_labelled_outputs, half_labelled_units
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, partly_read_note
from sciread.reports.study.metrics.correlation_rows import correlation_rows
from sciread.reports.study.people.agreement import kappa_name
from sciread.reports.study.systems.columns import MeasureColumn, measure_columns
from sciread.reports.study.systems.verdicts import difference_rows, is_withheld
from sciread.reports.study.writeup.pairs import ranked_contests
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count

MAX_REASONS = 6
_LEVEL_WORDS = {"pooled": "pooled", "paper": "within papers", "system": "between systems"}


def _ordered(record: Record) -> list[Answers]:
    """The answered questions whose options have an order, and so a mean."""
    return [answers for answers in record.analysis.answers if answers.question.ordered]


def aggregation(record: Record) -> str:
    if not (ordered := _ordered(record)):
        return ""
    adjudicated = sum(len(answers.adjudicated) for answers in ordered)
    is_mean = record.options.consensus == "mean"
    rule = "mean of its labels" if is_mean else "majority label (the mean of any tied)"
    designs = [record.analysis.design(each) for each in ordered if each.question.unit.is_numbered]
    units = ", or over its ".join(sorted({f"{each.answers.question.unit}s" for each in designs}))
    left_out, kept = (int(half_labelled_outputs(designs, counted).sum()) for counted in (False, True))
    return join_sentences(
        f"A unit's human value is the {rule}"
        + (f", or its adjudicated label ({count(adjudicated, 'unit')})." if adjudicated else "."),
        f"An output's value is the mean over its {units}." if designs else "",
        f"Means, tests and correlations leave out {count(left_out, 'half-labelled output')}."
        if left_out
        else "",
        f"For {count(kept, 'output')} that is over only the {half_labelled_units(designs, True)} that were labelled."
        if kept
        else "",
    )


def agreement(record: Record) -> str:
    compared = [answers for answers in record.analysis.answers if answers.has_overlap]
    kappas = sorted({"Cohen's κ" if kappa_name(each) == "cohen_kappa" else "Fleiss's κ" for each in compared})
    names = join_words(["raw agreement", *kappas, "Krippendorff's α", "Gwet's AC1"])
    is_reported = compared and record.reports("agreement")
    text = join_sentences(
        f"We report {names} on annotators' own labels, which no adjudication changes.",
        "For that, each pair counts in both orientations."
        * any(each in record.analysis.pairs for each in compared),
        "Each of several options is read as a yes or no." * any(each.question.multiple for each in compared),
    )
    return text if is_reported else ""


def _contested(record: Record) -> list[MeasureColumn]:
    """The measures on which the report compares systems."""
    if not record.reports("systems", "differences"):
        return []
    columns = (each for _, group in record.analysis.groups_or_whole for each in group.once(measure_columns))
    return [column for column in columns if len(column.estimates) > 1]


def tests(record: Record) -> str:
    """How systems were compared, and which verdicts on people's answers the design did not allow."""
    contested = _contested(record)
    by_people = [each for column in contested if column.is_human for each in difference_rows(column)]
    by_metrics = (each for column in contested if not column.is_human for each in difference_rows(column))
    is_tested = any(each["p"] is not None for each in chain(by_people, by_metrics))
    reasons = Counter(each["reason"] for each in by_people if is_withheld(each))
    withheld = [f"{count(size, 'comparison')} ({reason})" for reason, size in reasons.most_common()]
    return join_sentences(
        "Systems are compared by a permutation test paired by paper, with Holm's correction within each measure."
        if is_tested
        else "",
        "Where systems lack some papers, they are ranked by their means adjusted for the papers' difficulty."
        if any(not column.follows_plain_means for column in contested)
        else "",
        f"No verdict is given for {join_words(withheld, MAX_REASONS)}." if withheld else "",
    )


def _levels(record: Record) -> list[str]:
    """The levels at which some correlation of a metric with people is defined, in words."""
    if not record.reports("metrics"):
        return []
    rows = (each for _, group in record.analysis.groups_or_whole for each in group.once(correlation_rows))
    defined = {each["level"] for each in rows if each["value"] is not None}
    return [words for level, words in _LEVEL_WORDS.items() if level in defined]


def correlations(record: Record) -> str:
    name, levels = COEFFICIENT_NAMES[record.options.statistic], _levels(record)
    return f"Metrics are correlated with people by {name}: {join_words(levels)}." if levels else ""


def intervals(record: Record) -> str:
    options, has_means = record.options, record.reports("systems", "differences")
    bounded = "shares" if record.analysis.rests_on_preferences else "shares and ratings"
    scores = record.data.metrics
    is_used = {
        f"Wilson's interval on the effective sample size for {bounded}": bool(record.analysis.answers),
        "a smoothed bootstrap for agreement": bool(agreement(record)),
        "a leave-one-paper-out jackknife with Student's t for strengths": bool(ranked_contests(record)),
        "Student's t for the means of metrics": has_means and any(each.counts is None for each in scores),
        "a bootstrap for corpus BLEU": has_means and any(each.counts is not None for each in scores),
        "Fisher's z with a bootstrap for pooled correlations": "pooled" in _levels(record),
    }
    if not (methods := [method for method, used in is_used.items() if used]):
        return ""
    return (
        f"Intervals are 95% and treat the paper as the unit: {join_words(methods)}"
        f" ({options.resamples:,} resamples, seed {options.seed}; sciread {version('sciread')})."
    )


def metrics(record: Record) -> str:
    names_by_signature: dict[str, dict[str, None]] = {}
    for metric in record.data.metrics:
        names_by_signature.setdefault(metric.measure.signature or "imported", {})[metric.name] = None
    phrases = [
        f"{join_words(list(names), 50)} ({signature})" for signature, names in names_by_signature.items()
    ]
    return join_sentences(
        f"The automatic scores are {'; '.join(phrases)}." if phrases else "",
        partly_read_note(record.data.metrics),
    )
