"""Narrows a study to the questions, metrics and systems that the options name."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from sciread.errors import SciReadError
from sciread.reports.options import ReportOptions
from sciread.reports.rows import join_words
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores, StudyData
from sciread.reports.study.basis.judge_scores import NamedJudges, answers_question


def _matching_names(option: str, given: str, known: Collection[str], prefixes: bool = False) -> list[str]:
    """The known names that match: exactly, else in any letter case, else (with `prefixes`) by their start."""
    folded = given.casefold()
    found = (
        [name for name in known if name == given]
        or [name for name in known if name.casefold() == folded]
        or [name for name in known if prefixes and name.casefold().startswith(folded)]
    )
    if not found:
        choices = f"It has {join_words(list(known), 40)}." if known else "It has none."
        raise SciReadError(f"{option} {given}: the study has no such name. {choices}")
    return found


def _baseline_name(options: ReportOptions, systems: Sequence[str]) -> str:
    """The one system that `--baseline` names."""
    given = options.baseline
    if options.where and given.casefold() not in map(str.casefold, systems):
        raise SciReadError(
            f"--baseline {given}: it wrote none of the outputs that --where chooses. Those are by"
            f" {join_words(systems, 40)}."
        )
    name, *others = _matching_names("--baseline", given, systems)
    if others:
        raise SciReadError(f"--baseline {given}: give the letter case of {' or '.join([name, *others])}.")
    return name


def _metric_names(option: str, given: Iterable[str], metrics: Sequence[MetricScores]) -> list[str]:
    """The names of the chosen metrics. A base name chooses all of its signatures and models."""
    bases = {metric.name: metric.base for metric in metrics}
    known = dict.fromkeys([*bases.values(), *bases])
    chosen = [name for each in given for name in _matching_names(option, each, known, prefixes=True)]
    return list(dict.fromkeys(name for each in chosen for name in bases if each in (name, bases[name])))


def _with_judge_direction(metric: MetricScores, data: StudyData, named: NamedJudges) -> MetricScores:
    """The metric, with the direction of its question if it is a judge's score that has none."""
    for question in data.protocol.questions:
        if metric.direction == "unknown" and answers_question(metric, question.name, data.protocol, named):
            return replace(
                metric, direction="lower" if question.values[-1] < question.values[0] else "higher"
            )
    return metric


def build_analysis(data: StudyData, options: ReportOptions) -> Analysis:
    """The analysis of what the options choose. Refuses an unknown name, and a choice that leaves no output."""
    known = [question.name for question in data.protocol.questions]
    questions = [name for each in options.questions for name in _matching_names("--questions", each, known)]
    judges = [
        (_matching_names("--judge", question, known)[0], name)
        for question, score in options.judges
        for name in _metric_names("--judge", [score], data.metrics)
    ]
    lower = _metric_names("--lower", options.lower, data.metrics)
    metrics = [replace(each, direction="lower") if each.name in lower else each for each in data.metrics]
    metrics = [_with_judge_direction(each, data, judges) for each in metrics]
    if options.metrics:
        chosen = _metric_names("--metrics", options.metrics, metrics) + [name for _, name in judges]
        metrics = sorted(
            (each for each in metrics if each.name in chosen), key=lambda each: chosen.index(each.name)
        )
    data = replace(data, metrics=metrics, notices=[*data.notices, *_signature_notices(metrics)])
    systems = [name for each in options.systems for name in _matching_names("--systems", each, data.systems)]
    if options.baseline and (len(data.outputs) or not options.where):
        options = replace(options, baseline=_baseline_name(options, data.systems))
        systems += [options.baseline] * (bool(systems) and options.baseline not in systems)
    if systems:
        data = data.take(np.isin(data.outputs.system, [data.systems.index(name) for name in systems]))
    if options.where and not len(data.outputs):
        limits = " and ".join(f"{name}={value}" for name, value in options.where)
        raise SciReadError(f"--where: no output has {limits}.")
    return Analysis(data, replace(options, questions=questions, systems=systems, judges=judges))


def _signature_notices(metrics: Sequence[MetricScores]) -> list[str]:
    with_variants = {(each.task, each.measure.name) for each in metrics if each.name != each.measure.name}
    descriptions = dict.fromkeys(
        f"{each.name} is {each.measure.signature or 'imported without a signature'}"
        for each in metrics
        if (each.task, each.measure.name) in with_variants
    )
    return (
        [f"Scores made with different settings are kept apart: {'; '.join(descriptions)}."]
        if descriptions
        else []
    )
