"""Reads a study into the columns that a report is computed from, a short read at a time."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from sciread.records.labels import CANT_TELL, LABEL_KINDS, NOTHING_TO_CHECK, Label
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Work
from sciread.records.protocol import Protocol
from sciread.records.scope import Scope
from sciread.records.scores import Measure
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.anonymity import pseudonyms, renamed
from sciread.reports.study.basis.data import (
    CANT_TELL_CODE,
    NOTHING_TO_CHECK_CODE,
    SEEN,
    Labels,
    MetricScores,
    Outputs,
    StudyData,
)
from sciread.stats.estimate import Ints
from sciread.store import labels, outputs, papers, results, scores, settings, team
from sciread.store.connection import Store
from sciread.store.worklists import IDLE_SECONDS
from sciread.text.display import count
from sciread.text.sources import ABSTRACT_ONLY, describe_source
from sciread.workflows.reporting.groups import group_names
from sciread.workflows.reporting.reviews import load_reviewed
from sciread.workflows.study import protocol_of


def load(store: Store, options: ReportOptions) -> StudyData:
    protocol = protocol_of(store)
    known = team.quality_items(store)
    headings = [
        each for each in outputs.headings(store, Scope(tuple(options.where))) if each.key not in known
    ]
    ids = {paper.key: paper.id for paper in papers.stream(store, only=())}
    # Only an import that finished meanwhile can lack its paper here, and then the caller reads again.
    headings.sort(key=lambda each: (ids.get(each.paper, ""), each.task, each.system, each.id))
    place = {heading.key: number for number, heading in enumerate(headings)}
    systems, system = _coded([heading.system for heading in headings], _by_number)
    tasks, task = _coded([heading.task for heading in headings])
    groups, group = _coded(group_names(store, options.by, headings, ids) if options.by else [], _by_number)
    log = _read_labels(store, protocol, place)
    sources = _sources(store, headings)
    for number, shown in log.shown.items():
        sources[number] = shown
    columns = Outputs(
        key=np.array([heading.key for heading in headings], object),
        id=np.array([heading.id for heading in headings], object),
        paper=_coded([ids.get(heading.paper, "") for heading in headings])[1],
        system=system,
        task=task,
        group=group if options.by else 0 * task,
        claims=np.array([heading.claim_count for heading in headings], int),
        source=np.array(sources, object),
    )
    metrics = _read_metrics(store, place, tasks, task)
    names = pseudonyms(log.people, log.aside) if options.anonymous else {}
    annotators, annotator = _coded([names.get(name, name) for name in log.annotators])
    return StudyData(
        title=store.path.stem,
        protocol=protocol,
        outputs=columns,
        labels=_label_columns(log, annotator),
        metrics=metrics,
        systems=systems,
        tasks=tasks,
        annotators=annotators,
        groups=groups,
        remarks=renamed(log.remarks, names) if names else log.remarks,
        wordings={name: list(wordings) for name, wordings in log.wordings.items()},
        set_aside=len(log.aside),
        notices=_notices(store, log),
        assignment=team.plan(store),
        read_outputs=partial(_read_outputs, store),
        more={"hallucinations": load_reviewed(store, protocol)},
    )


def _read_outputs(store: Store, keys: Sequence[str]) -> dict[str, Output]:
    pages = (outputs.get_many(store, keys[start : start + 500]) for start in range(0, len(keys), 500))
    return {key: output for page in pages for key, output in page.items()}


def _by_number(name: str) -> tuple[str, str]:
    """Sorts M2 before M10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _coded(names: Sequence[str], key: Callable[[str], Any] = str) -> tuple[list[str], Ints]:
    distinct = sorted(set(names), key=key)
    code = {name: number for number, name in enumerate(distinct)}
    return distinct, np.array([code[name] for name in names], int)


def _sources(store: Store, headings: Iterable[outputs.OutputHeader]) -> list[str]:
    """Which fields a paper has decides the words, so stand-ins serve for the texts."""
    fields = ("title", "abstract", "source", "related")
    having = [papers.having(store, name) for name in fields]
    origins = {key: rest for key, *rest in results.origins(store)}

    @cache
    def describe(
        present: tuple[bool, ...], task: str, copy_of: str = "", inputs: tuple[str, ...] = ()
    ) -> str:
        title, abstract, source, related = ("text" * each for each in present)
        paper = Paper("", title=title, abstract=abstract, source=source, related=(Work(related),))
        return describe_source(paper, Output("", "", "", (), task=task, copy_of=copy_of, inputs=inputs))

    return [
        describe(tuple(each.paper in keys for keys in having), each.task, *origins.get(each.key, ()))
        for each in headings
    ]


@dataclass
class _Log:
    numbers: "array[int]" = field(default_factory=lambda: array("q"))
    clock: "array[float]" = field(default_factory=lambda: array("d"))
    annotators: dict[str, int] = field(default_factory=dict)
    people: dict[str, None] = field(default_factory=dict)
    """The annotators that are not models, in the order of their first labels."""
    remarks: list[Label] = field(default_factory=list)
    wordings: defaultdict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    shown: dict[int, str] = field(default_factory=dict)
    aside: set[str] = field(default_factory=set)
    strays: int = 0


def _read_labels(store: Store, protocol: Protocol, place: dict[str, int]) -> _Log:
    log, aside = _Log(), labels.set_aside(store)
    abstentions = {CANT_TELL: CANT_TELL_CODE, NOTHING_TO_CHECK: NOTHING_TO_CHECK_CODE}
    codes = {
        (question.name, option): (number, code)
        for number, question in enumerate(protocol.questions)
        for option, code in (abstentions | {text: n for n, text in enumerate(question.options)}).items()
    }
    for label in labels.current(store):
        output = place.get(label.output)
        if label.annotator in aside:
            log.aside.add(label.annotator)
        if output is None or label.kind in ("practice", "check") or label.annotator in aside:
            continue
        if label.kind != "model":
            log.people[label.annotator] = None
        if label.note or label.spans:
            log.remarks.append(label)
        if label.value is None:
            continue
        if (found := codes.get((label.question, label.value))) is None:
            log.strays += 1
            continue
        annotator = log.annotators.setdefault(label.annotator, len(log.annotators))
        kind, seen = LABEL_KINDS.index(label.kind), SEEN.index(label.scores_seen)
        log.numbers.extend((found[0], output, label.claim, annotator, kind, found[1], seen))
        log.clock.extend((math.nan if label.seconds is None else label.seconds, label.timestamp))
        if label.kind == "independent":
            if label.wording:
                log.wordings[label.question][label.wording] = None
            if label.shown and log.shown.get(output) != ABSTRACT_ONLY:
                log.shown[output] = label.shown
    log.remarks.sort(key=lambda label: (place[label.output], label.claim, label.question, label.annotator))
    return log


def _label_columns(log: _Log, annotators: Ints) -> Labels:
    question, output, claim, annotator, kind, code, seen = np.array(log.numbers, int).reshape(-1, 7).T
    seconds, time = np.array(log.clock).reshape(-1, 2).T
    columns = Labels(
        question,
        output,
        claim,
        annotators[annotator],
        kind,
        code,
        seen,
        np.minimum(seconds, IDLE_SECONDS),
        time,
    )
    return columns.take(np.lexsort((columns.annotator, claim, output, question)))


def _notices(store: Store, log: _Log) -> list[str]:
    notices = [notice] if (notice := settings.get(store, "notice")) else []
    if log.aside:
        notices.append(f"The labels of {count(len(log.aside), 'annotator')} are set aside and left out.")
    if log.strays:
        notices.append(
            f"Left out: {count(log.strays, 'label')} with a question or option that the protocol lacks."
        )
    return notices


def _read_metrics(
    store: Store, place: dict[str, int], tasks: Sequence[str], task: Ints
) -> list[MetricScores]:
    """One for each task, metric and signature. Of a metric's signatures, the most used keeps its name."""
    found: defaultdict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
    for key, name, signature, value, share_read in results.score_values(store):
        if (output := place.get(key)) is not None:
            found[name, signature].extend(
                (output, math.nan if value is None else value, math.nan if share_read is None else share_read)
            )
    declared, metrics = scores.measures(store), []
    for code, task_name in enumerate(tasks):
        variants: defaultdict[str, list[MetricScores]] = defaultdict(list)
        for (name, signature), numbers in found.items():
            table = np.asarray(numbers).reshape(-1, 3)[::-1]
            table = table[np.unique(table[:, 0], return_index=True)[1]]  # The later of two counts.
            table = table[task[table[:, 0].astype(int)] == code]
            own, scored = table[:, 0].astype(int), np.isfinite(table[:, 1])
            if scored.any():
                values, read, failed = *np.full((2, len(task)), np.nan), np.zeros(len(task), bool)
                values[own[scored]], read[own], failed[own] = table[scored, 1], table[:, 2], ~scored
                measure = declared.get((name, signature), Measure(name, signature))
                variants[name].append(
                    MetricScores(task_name, name, measure, measure.direction, values, read, failed)
                )
        for name, signatures in variants.items():
            signatures.reverse()  # Of two that are used as much, the newer.
            signatures.sort(key=lambda metric: int(np.isnan(metric.values).sum()))
            metrics += [
                replace(each, name=f"{name} ({n})" if n > 1 else name) for n, each in enumerate(signatures, 1)
            ]
    return metrics
