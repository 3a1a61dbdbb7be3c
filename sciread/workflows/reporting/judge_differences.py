"""The places at which a judge and people differ, as the report's confusion matrices have them."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.labels import LABEL_KINDS
from sciread.records.scope import Scope
from sciread.records.units import Place
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.selection import build_analysis
from sciread.reports.study.metrics.judge_rows import find_judges
from sciread.reports.study.metrics.judge_verdicts import NO_VERDICT, JudgeVerdicts
from sciread.store.connection import Store
from sciread.workflows.reporting.data import load_study_data


class JudgeDifferences(NamedTuple):
    """A judge's name, and where it differs from people: the widest gap first, then the most annotators."""

    judge: str
    places: list[Place]
    is_score: bool
    """Whether any of its answers are imported scores, and no labels."""


def judge_differences(store: Store, scope: Scope, model: str) -> JudgeDifferences:
    """The differences of the judge that `model` names, or of the only one. Refuses where there is no such judge."""
    options = ReportOptions(where=scope.where)
    analysis = build_analysis(store.consistent(lambda: load_study_data(store, options)), options)
    found = [each for each in map(JudgeVerdicts, find_judges(analysis)) if (each.judged != NO_VERDICT).any()]
    names = sorted({each.judge.scores.name for each in found})
    if not names:
        study, there = shell.quote(store.path), " there" * bool(scope.where)
        if LABEL_KINDS.index("model") in analysis.data.labels.kind:
            raise SciReadError(
                f"No unit{there} has both a model's answer and an annotator's. Label some: sciread annotate {study}"
            )
        raise SciReadError(
            f"No judge has answered the study's questions{there} with their options. Run one: sciread score {study}"
            f" --metrics judge_protocol. Or import a model's answers: sciread import labels {study} FILE --model NAME"
        )
    chosen = (
        [model] if model in names else [each for each in names if model.casefold() in ("", each.casefold())]
    )
    if len(chosen) != 1:
        why = (
            f"--model {model}: no such judge answered what people did"
            if model
            else "The study has several judges"
        )
        raise SciReadError(f"{why}. Give --model one of: {', '.join(names)}.")
    name = chosen[0]
    own = [each for each in found if each.judge.scores.name == name]
    gaps: dict[Place, float] = {}
    people: Counter[Place] = Counter()
    for verdicts in own:
        answers, differing = verdicts.answers, np.flatnonzero(verdicts.gaps)
        for unit, at in zip(answers.units(verdicts.unit_ids[differing]), differing.tolist(), strict=True):
            place = Place(unit, answers.name)
            gaps[place] = gaps.get(place, 0) + verdicts.gaps[at] / len(answers.whole.parts)
            people[place] = int(verdicts.counts[at].sum())
    places = sorted(gaps, key=lambda place: (-gaps[place], -people[place]))
    return JudgeDifferences(name, places, any(each.judge.codes is None for each in own))
