"""Reads flags, evidence, sources and samples for the report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, takewhile

from sciread.flags.evidence import SourceIndex
from sciread.records.flags import Flag, Passage
from sciread.records.labels import Label
from sciread.records.protocol import Protocol, SourceChoice
from sciread.records.samples import Sample
from sciread.records.units import Unit
from sciread.reports.study.basis.review_data import AnsweredSample, ReviewData, SourceText
from sciread.store import flags, outputs, papers, reviews
from sciread.store.connection import Store
from sciread.text.markup.parsing import has_markup, parse_source, parse_text
from sciread.text.markup.rendered import Rendered
from sciread.text.sources import OUTPUT_FIELD, describe_source, paper_field, source_parts, stored_text
from sciread.text.withheld import without_gaps
from sciread.workflows.kept_apart import KeptApart

_OUTPUTS_PER_READ = 200


def load_review_data(
    store: Store, protocol: Protocol, apart: KeptApart, given: Iterable[Label], only_answered: bool
) -> ReviewData:
    """Reads the samples now. Flags and evidence are read on demand, so the store must stay open.

    `given` has the answers of reviews. `only_answered` leaves out a sample that has none of them.
    """
    support = protocol.support
    answers: dict[Unit, list[str]] = {}
    for label in given:
        if support and label.question == support.name and label.value:
            answers.setdefault(label.unit, []).append(label.value)
    samples = [_answered_sample(sample, answers, apart) for sample in reviews.samples(store) if support]
    samples = [sample for sample in samples if sample.answered or not only_answered]
    return ReviewData(
        partial(_read_flags, store),
        partial(_find_evidence, store, protocol.source),
        partial(_read_passages, store),
        samples,
        partial(_read_sources, store, protocol.source),
    )


def _read_flags(store: Store, keys: Sequence[str]) -> dict[Unit, Flag]:
    return {
        flag.unit: replace(flag, evidence=flag.evidence[:1])
        for start in range(0, len(keys), _OUTPUTS_PER_READ)
        for flag in flags.of_outputs(store, keys[start : start + _OUTPUTS_PER_READ])
    }


def _find_evidence(store: Store, choice: SourceChoice, claims: Sequence[Unit]) -> dict[Unit, Passage | None]:
    found: dict[Unit, Passage | None] = {}
    for key, own in groupby(sorted(claims), lambda claim: claim.output):
        if output := outputs.get(store, key):
            paper = papers.get(store, output.paper)
            index = SourceIndex(source_parts(paper, output, choice), paper.related)
            for claim in own if index.passages else ():
                found[claim] = next(iter(index.rank_claim(output, claim.claim, 1)), None)
    return found


def _read_passages(store: Store, passages: Sequence[tuple[Unit, Passage]]) -> list[Rendered]:
    """A passage with markup is read within its source, since a formula or a style may start before it."""
    shown = []
    for claim, (field, start, end, text) in passages:
        output = outputs.get(store, claim.output) if has_markup(text) else None
        if output is None:
            shown.append(Rendered.raw(text))
            continue
        if field == OUTPUT_FIELD:
            source, parse = output.text, parse_text
        else:
            source, parse = (
                stored_text(papers.get(store, output.paper, [paper_field(field)]), field),
                parse_source,
            )
        is_in_place = source[start:end] == text  # The paper may have changed since.
        shown.append(parse(source).render(start, end) if is_in_place else parse(text).render())
    return shown


def _read_sources(store: Store, choice: SourceChoice, keys: Sequence[str]) -> dict[str, SourceText]:
    found = {}
    for key in dict.fromkeys(keys):
        if output := outputs.get(store, key):
            paper = papers.get(store, output.paper)
            texts = (
                parse_source(part.text).render().text.strip() for part in source_parts(paper, output, choice)
            )
            whole = "\n\n".join(texts)
            kind = describe_source(paper, output, choice)
            found[key] = SourceText(paper.id, kind, without_gaps(whole) if choice == "full" else whole)
    return found


def _answered_sample(sample: Sample, given: Mapping[Unit, list[str]], apart: KeptApart) -> AnsweredSample:
    apart.read(sorted({drawn.output for drawn in sample.claims}))
    entries = [drawn.unit for drawn in sample.claims if drawn.unit in apart.entries]
    answers = {**given, **{entry: [] for entry in entries}}
    counted = [
        (drawn, answers[drawn.unit])
        for drawn in takewhile(lambda drawn: drawn.unit in answers, sample.claims)
    ]
    later_answers = sum(bool(answers.get(drawn.unit)) for drawn in sample.claims[len(counted) :])
    has_begun = any(values for _, values in counted)
    return AnsweredSample(sample, counted if has_begun else [], later_answers, len(entries))
