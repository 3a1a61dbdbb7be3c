"""Reads a study into the columns that a report is computed from, a short read at a time."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from sciread.errors import SciReadError
from sciread.records.bleu_counts import COUNTS_PER_OUTPUT, counts_in
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Work
from sciread.records.protocol import Protocol, SourceChoice
from sciread.records.scope import Scope
from sciread.records.scores import Measure
from sciread.records.units import Unit, UnitKind
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.anonymity import UNNAMED, anonymise_remarks, pseudonyms
from sciread.reports.study.basis.attempts import with_attempts
from sciread.reports.study.basis.data import (
    KeyPoints,
    Labels,
    MetricScores,
    Outputs,
    StudyData,
    reading_order,
)
from sciread.reports.study.basis.provenance import Provenance
from sciread.reports.study.basis.round_notes import rounds_in_words
from sciread.stats.estimate import Bools, Floats, Ints
from sciread.store import outputs, pairs, papers, protocols, results, scores, settings, team
from sciread.store.connection import Store
from sciread.store.points import PaperTask
from sciread.store.worklists import MAX_SECONDS_PER_ANSWER
from sciread.text.display import count
from sciread.text.redaction import NameFinder
from sciread.text.sources import describe_source
from sciread.workflows.kept_apart import KeptApart, read_outputs
from sciread.workflows.reporting.groups import group_names
from sciread.workflows.reporting.key_points import read_key_points
from sciread.workflows.reporting.label_log import LabelLog
from sciread.workflows.reporting.reviews import load_review_data
from sciread.workflows.study import protocol_of

_NUMBERED_RATER = re.compile(r".+ \d+")
"""The name that an import gives to a place in a list of answers, such as "rater 2"."""


def load_study_data(store: Store, options: ReportOptions) -> StudyData:
    """Reads the outputs that `--where` chooses, with their labels and scores. Call it in `Store.consistent`."""
    protocol = protocol_of(store)
    quality_items = team.practice_and_check_keys(store)
    headers = [
        header
        for header in outputs.headers(store, Scope(tuple(options.where)))
        if header.key not in quality_items
    ]
    paper_ids = {paper.key: paper.id for paper in papers.stream(store, only=())}
    # Only an import that finished meanwhile can lack its paper here, and then the caller reads again.
    headers.sort(key=lambda header: (paper_ids.get(header.paper, ""), header.task, header.system, header.id))
    output_index = {header.key: index for index, header in enumerate(headers)}
    systems, system = _encode([header.system for header in headers], _natural_order)
    tasks, task = _encode([header.task for header in headers])
    groups, group = _encode(
        group_names(store, options.by, headers, paper_ids) if options.by else [], _natural_order
    )
    paper_names, paper_codes = _encode([paper_ids.get(header.paper, "") for header in headers])
    log = LabelLog(store, protocol, output_index, quality_items, options.round)
    if options.round is not None and options.round not in log.rounds:
        has = f"It has labels of {rounds_in_words(log.rounds)}." if log.rounds else "It has none at all yet."
        raise SciReadError(f"--round {options.round}: the study has no labels of that round. {has}")
    keys = np.array([header.key for header in headers], object)
    names = pseudonyms(log.people, log.set_aside) if options.anonymous else {}
    unnamed = NameFinder(names, UNNAMED).unnamed if names else str
    annotators, annotator = _encode([names.get(name, name) for name in log.annotators])
    given, before, earlier = in_use = with_attempts(
        [each.columns(annotator) for each in (log.latest, log.before_others, log.earlier)], log.presentations
    )
    remarks, replaced_remarks = (
        sorted(anonymise_remarks(each, names, log.free_text, unnamed), key=reading_order(output_index))
        if names
        else each
        for each in (log.remarks, log.replaced_remarks)
    )
    apart = KeptApart(store)
    for each in in_use:
        apart.read(keys[np.unique(each.output[each.are_about(UnitKind.CLAIM, protocol)])])
    apart.read(label.output for label in remarks if label.claim)
    is_entry, entry_counts = _find_entries(given, protocol, apart.entries, output_index)
    before, earlier_answers = (
        each.take(~_find_entries(each, protocol, apart.entries, output_index)[0])
        for each in (before, earlier.of_kind("independent"))
    )
    on_points = {output_index[label.output] for label in (*remarks, *replaced_remarks) if label.point}.union(
        *(each.output[each.are_about(UnitKind.POINT, protocol)].tolist() for each in in_use)
    )
    points = _key_points(store, headers, on_points)
    columns = Outputs(
        key=keys,
        id=np.array([header.id for header in headers], object),
        paper=paper_codes,
        system=system,
        task=task,
        group=group if options.by else np.zeros_like(task),
        claims=np.array([header.claim_count for header in headers], int) - entry_counts,
        source=np.array(_sources(store, headers, protocol.source), object),
        points=np.zeros_like(task),
    )
    columns.points[list(points)] = [len(each.texts) for each in points.values()]
    metrics = _read_metrics(store, output_index, tasks, task)
    plan = team.plan(store)
    drawn = {paper_ids.get(key) for key in plan.get("drawn", ())}
    sampled = {code for code, name in enumerate(paper_names) if name in drawn}
    return StudyData(
        title=store.path.stem,
        protocol=protocol,
        outputs=columns,
        labels=given.take(~is_entry) if is_entry.any() else given,
        metrics=metrics,
        systems=systems,
        tasks=tasks,
        papers=paper_names,
        annotators=annotators,
        groups=groups,
        remarks=remarks,
        notices=_notices(store, log, options.round),
        assignment=plan,
        read_outputs=partial(_read_outputs, store),
        review=load_review_data(
            store, protocol, apart, log.reviews, len(log.rounds) > 1 and bool(options.round)
        ),
        entries=apart.entries,
        entry_labels=given.take(is_entry),
        unjudged=apart.unjudged,
        before_others=before,
        provenance=_provenance(store, log, names, sampled, plan),
        unasked=log.unasked.columns(annotator),
        combinations=log.combinations,
        points={(int(paper_codes[index]), int(task[index])): each for index, each in points.items()},
        round=options.round,
        earlier=earlier_answers,
        replaced=Labels.none() if options.round else earlier,
        replaced_remarks=replaced_remarks,
        unnamed=unnamed,
    )


def _key_points(
    store: Store, headers: Sequence[outputs.OutputHeader], labelled: Iterable[int]
) -> dict[int, KeyPoints]:
    """The key points of some outputs, by their indices."""
    wanted = {index: PaperTask(headers[index].paper, headers[index].task) for index in labelled}
    found = read_key_points(store, wanted.values())
    return {index: found.get(each, KeyPoints("", (), "unknown")) for index, each in wanted.items()}


def _provenance(
    store: Store, log: LabelLog, names: Mapping[str, str], sampled: set[int], plan: Mapping[str, Any]
) -> Provenance:
    """`names` has the pseudonyms, if any. Whoever has no label in the report is only counted, under a name apart."""
    shown = {name: names.get(name, name) for name in log.people}
    assignees = pairs.assignees(store) if plan.get("pairs") or plan.get("baseline") else []
    return Provenance(
        presentations=log.presentations,
        protocols=[each for _, each in protocols.history(store)],
        left_out={
            each._replace(annotator=shown.get(each.annotator, f"\0{each.annotator}")): size
            for each, size in log.left_out.items()
        },
        sampled_papers=sampled,
        numbered_annotators={shown[name] for name in shown if _NUMBERED_RATER.fullmatch(name)},
        answered_questions=log.answered_questions,
        imported_wins=log.imported_wins,
        assigned_pairs={unit.either_way for name in assignees for unit in pairs.assigned_to(store, name)},
        rounds=sorted(log.rounds),
        max_seconds=MAX_SECONDS_PER_ANSWER,
    )


def _read_outputs(store: Store, keys: Sequence[str]) -> dict[str, Output]:
    return {output.key: output for output in read_outputs(store, keys)}


def _find_entries(
    given: Labels, protocol: Protocol, entries: Collection[Unit], output_index: dict[str, int]
) -> tuple[Bools, Ints]:
    """Which labels are those of reference entries, and how many entries each output has."""
    output, claim = (
        np.array([(output_index[unit.output], unit.claim) for unit in entries], int).reshape(-1, 2).T
    )
    size = len(output_index)
    has_its_number = np.isin(given.claim * size + given.output, claim * size + output)
    return has_its_number & given.are_about(UnitKind.CLAIM, protocol), np.bincount(output, minlength=size)


def _natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts M2 before M10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _encode(names: Sequence[str], key: Callable[[str], Any] = str) -> tuple[list[str], Ints]:
    """The distinct names in order, and the index of each given name among them."""
    distinct = sorted(set(names), key=key)
    code = {name: number for number, name in enumerate(distinct)}
    return distinct, np.array([code[name] for name in names], int)


def _sources(store: Store, headers: Iterable[outputs.OutputHeader], choice: SourceChoice) -> list[str]:
    """Words for each output's source, as far as possible from which fields its paper has, so that no text is read."""
    fields = ("title", "abstract", "source", "related", "introduction")
    having = {name: papers.keys_with_field(store, name) for name in fields}
    origins = {key: rest for key, *rest in results.origins(store)}

    @cache
    def describe(
        present: tuple[bool, ...], task: str, copy_of: str = "", inputs: tuple[str, ...] = ()
    ) -> str:
        title, abstract, source, related, introduction = ("text" if each else "" for each in present)
        paper = Paper(
            "",
            title=title,
            abstract=abstract,
            source=source,
            related=(Work(related),),
            introduction=introduction,
        )
        return describe_source(
            paper, Output("", "", "", (), task=task, copy_of=copy_of, inputs=inputs), choice
        )

    def describe_one(header: outputs.OutputHeader) -> str:
        # Only the text tells whether there is an introduction to withhold, or whether the abstract is the reference.
        has_text = header.paper in having["source"]
        is_unclear = not has_text or (
            header.task == "introduction" and header.paper not in having["introduction"]
        )
        if choice == "full" and is_unclear and (output := outputs.get(store, header.key)):
            return describe_source(papers.get(store, header.paper), output, choice)
        present = tuple(header.paper in keys for keys in having.values())
        return describe(present, header.task, *origins.get(header.key, ()))

    return list(map(describe_one, headers))


def _notices(store: Store, log: LabelLog, round: int | None) -> list[str]:
    notices = [notice] if (notice := settings.get(store, "notice")) else []
    if round:
        others = f" The study also has {rounds_in_words(log.rounds - {round})}." * (len(log.rounds) > 1)
        notices.append(f"This report is of round {round} alone.{others}")
    if log.set_aside:
        notices.append(f"The labels of {count(len(log.set_aside), 'annotator')} are set aside and left out.")
    if outside := sum(size for each, size in log.left_out.items() if each.reason == "outside the protocol"):
        notices.append(
            f"Left out: {count(outside, 'label')} with a question or option that the protocol lacks."
        )
    return notices


def _read_metrics(
    store: Store, output_index: dict[str, int], tasks: Sequence[str], task: Ints
) -> list[MetricScores]:
    """The scores of each task, metric and signature. Of a metric's signatures, the most used keeps its name."""
    triples: defaultdict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
    counts: defaultdict[tuple[str, str], Floats] = defaultdict(
        lambda: np.full((len(output_index), COUNTS_PER_OUTPUT), np.nan)
    )
    for key, name, signature, value, share_read, note in results.score_values(store):
        if (output := output_index.get(key)) is not None:
            if note and (own := counts_in(note)):
                counts[name, signature][output] = own
            elif counts and (name, signature) in counts:
                counts[name, signature][output] = np.nan
            triples[name, signature].extend(
                (output, math.nan if value is None else value, math.nan if share_read is None else share_read)
            )
    declared, metrics = scores.measures(store), []
    for code, task_name in enumerate(tasks):
        variants: defaultdict[str, list[MetricScores]] = defaultdict(list)
        for (name, signature), numbers in triples.items():
            measure = declared.get((name, signature), Measure(name, signature))
            if metric := _task_scores(
                task_name, task == code, name, measure, numbers, counts.get((name, signature))
            ):
                variants[name].append(metric)
        for name, signatures in variants.items():
            signatures.reverse()  # Of two that are used as much, the newer.
            signatures.sort(key=lambda variant: -int(variant.scored.sum()))
            metrics += [
                replace(variant, name=f"{name} ({number})" if number > 1 else name)
                for number, variant in enumerate(signatures, 1)
            ]
    return metrics


def _task_scores(
    task: str, in_task: Bools, name: str, measure: Measure, triples: "array[float]", counts: Floats | None
) -> MetricScores | None:
    """One signature's scores in a task, or None if it has none there.

    `triples` holds an output index, a value and a share read for each score. Of an output's two, the later counts.
    """
    output, value, share_read = np.asarray(triples).reshape(-1, 3)[::-1].T
    own, latest = np.unique(output.astype(int), return_index=True)
    own, latest = own[in_task[own]], latest[in_task[own]]
    values, shares_read = np.full((2, len(in_task)), np.nan)
    if counts is None:
        values[own] = np.where(np.isfinite(value[latest]), value[latest], np.nan)
    else:
        counts = np.where(in_task[:, None], counts, np.nan)
    shares_read[own] = share_read[latest]
    metric = MetricScores(
        task, name, measure, measure.direction, values, shares_read, np.zeros_like(in_task), counts
    )
    metric.failed[own] = ~metric.scored[own]
    return metric if metric.scored.any() else None
