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
from sciread.reports.study.basis.reviewed import AnsweredSample, Reviewed
from sciread.store import flags, labels, outputs, papers, reviews
from sciread.store.connection import Store
from sciread.text.sources import source_parts

_PAGE = 200


def load_reviewed(store: Store, protocol: Protocol) -> Reviewed:
    support = protocol.support
    samples = [_answered(store, sample, support.name) for sample in reviews.samples(store)] if support else []
    return Reviewed(partial(_flags, store), partial(_evidence, store), samples)


def _flags(store: Store, keys: Sequence[str]) -> dict[Unit, Flag]:
    return {
        flag.unit: replace(flag, evidence=flag.evidence[:1])
        for start in range(0, len(keys), _PAGE)
        for flag in flags.of_outputs(store, keys[start : start + _PAGE])
    }


def _evidence(store: Store, claims: Sequence[Unit]) -> dict[Unit, Passage]:
    found: dict[Unit, Passage] = {}
    for key, own in groupby(sorted(claims), lambda claim: claim.output):
        if output := outputs.get(store, key):
            paper = papers.get(store, output.paper)
            index = SourceIndex(source_parts(paper, output), paper.related)
            found |= {claim: best for claim in own for best in index.rank(output.claim_text(claim.claim), 1)}
    return found


def _answered(store: Store, sample: Sample, question: str) -> AnsweredSample:
    aside, keys = labels.set_aside(store), sorted({drawn.output for drawn in sample.claims})
    given: dict[Unit, list[str]] = {}
    for start in range(0, len(keys), _PAGE):
        for label in labels.of_outputs(store, keys[start : start + _PAGE]):
            if (
                label.kind == "review"
                and label.question == question
                and label.value
                and label.annotator not in aside
            ):
                given.setdefault(label.unit, []).append(label.value)
    counted = [
        (drawn, given[drawn.unit]) for drawn in takewhile(lambda drawn: drawn.unit in given, sample.claims)
    ]
    return AnsweredSample(sample, counted, sum(drawn.unit in given for drawn in sample.claims) - len(counted))
