"""Reads flags, evidence and samples for the report."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, takewhile

from sciread.flags.evidence import SourceIndex
from sciread.records.flags import Flag, Passage
from sciread.records.protocol import Protocol
from sciread.records.samples import Sample
from sciread.records.units import Unit
from sciread.reports.study.basis.review_data import AnsweredSample, ReviewData
from sciread.store import flags, labels, outputs, papers, reviews
from sciread.store.connection import Store
from sciread.text.sources import source_parts

_OUTPUTS_PER_READ = 200


def load_review_data(store: Store, protocol: Protocol) -> ReviewData:
    """Reads the samples now. Flags and evidence are read on demand, so the store must stay open."""
    support = protocol.support
    samples = (
        [_answered_sample(store, sample, support.name) for sample in reviews.samples(store)]
        if support
        else []
    )
    return ReviewData(partial(_read_flags, store), partial(_find_evidence, store), samples)


def _read_flags(store: Store, keys: Sequence[str]) -> dict[Unit, Flag]:
    return {
        flag.unit: replace(flag, evidence=flag.evidence[:1])
        for start in range(0, len(keys), _OUTPUTS_PER_READ)
        for flag in flags.of_outputs(store, keys[start : start + _OUTPUTS_PER_READ])
    }


def _find_evidence(store: Store, claims: Sequence[Unit]) -> dict[Unit, Passage]:
    found: dict[Unit, Passage] = {}
    for key, own in groupby(sorted(claims), lambda claim: claim.output):
        if output := outputs.get(store, key):
            paper = papers.get(store, output.paper)
            index = SourceIndex(source_parts(paper, output), paper.related)
            found |= {claim: best for claim in own for best in index.rank(output.claim_text(claim.claim), 1)}
    return found


def _answered_sample(store: Store, sample: Sample, question: str) -> AnsweredSample:
    set_aside, keys = labels.annotators_set_aside(store), sorted({drawn.output for drawn in sample.claims})
    answers: dict[Unit, list[str]] = {}
    for start in range(0, len(keys), _OUTPUTS_PER_READ):
        for label in labels.of_outputs(store, keys[start : start + _OUTPUTS_PER_READ]):
            if (
                label.kind == "review"
                and label.question == question
                and label.value
                and label.annotator not in set_aside
            ):
                answers.setdefault(label.unit, []).append(label.value)
    counted = [
        (drawn, answers[drawn.unit])
        for drawn in takewhile(lambda drawn: drawn.unit in answers, sample.claims)
    ]
    later_answers = sum(drawn.unit in answers for drawn in sample.claims) - len(counted)
    return AnsweredSample(sample, counted, later_answers)
