"""What goes into a pack. Whatever is not named here stays behind."""

import hashlib
from collections.abc import Container, Iterable
from dataclasses import replace
from operator import attrgetter

from sciread.records.flags import Flag
from sciread.records.keys import now
from sciread.records.labels import FIRST_ROUND, LabelKind
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol, SourceChoice
from sciread.records.rounds import Round
from sciread.records.scores import Measure, Score
from sciread.store import (
    answer_sightings,
    flags,
    labels,
    merging,
    outputs,
    papers,
    protocols,
    rounds,
    scores,
    team,
)
from sciread.store.connection import Store, to_json
from sciread.text.sources import source_parts

PAPER_FIELDS = (
    *("title", "authors", "abstract", "source", "sections", "pages", "related", "bibliography"),
    *("introduction", "contributions", "tldr", "reference", "venue", "year"),
)
"""The fields of a paper that a pack carries."""


def put_protocol(pack: Store, protocol: Protocol, blind: bool) -> None:
    protocols.put(pack, replace(protocol.for_annotators(), blind=blind))


def put_rounds(study: Store, pack: Store) -> None:
    """Put the pack in the study's round, also if only imported labels began that."""
    known = rounds.begun(study)
    if (number := rounds.current(study)) > max((each.number for each in known), default=FIRST_ROUND):
        known.append(Round(number, now(), "", protocols.current(pack) or Protocol(())))
    for each in known:
        rounds.put(pack, each)


def put_texts(pack: Store, page: Iterable[tuple[Paper, list[Output]]]) -> None:
    """Add papers with their outputs. Keys are random, so ids made from them, and their order, tell nothing."""
    choice = protocols.source_choice(pack)
    for paper, paper_outputs in page:
        allowed = {name: getattr(paper, name) for name in PAPER_FIELDS}
        papers.add(pack, [Paper(id=f"p-{paper.key[:12]}", key=paper.key, **allowed)])
        by_key = sorted(paper_outputs, key=lambda output: output.key)
        outputs.add(pack, [_blinded(paper, output, choice) for output in by_key])


def _blinded(paper: Paper, output: Output, choice: SourceChoice) -> Output:
    """A copy of an output without its id, its system and whatever else could tell who wrote it."""
    blinded = Output(
        id=f"o-{output.key[:12]}",
        key=output.key,
        paper=output.paper,
        task=output.task,
        text=output.text,
        claims=output.claims,
        listed=output.listed,
        reference=output.reference,
    )
    if source_parts(paper, blinded, choice) == source_parts(paper, output, choice):
        return blinded
    # These two hint at the system, and come along only where the source to check against depends on them.
    if output.task == "introduction":
        return replace(blinded, inputs=("source",))
    return replace(blinded, copy_of=output.copy_of)


def put_work(study: Store, pack: Store, annotator: str, kinds: dict[str, LabelKind], batch: int) -> int:
    """Assign some outputs to one person, with their labels and the practice items' known answers.

    `kinds` has the kind of label that each output of some papers gets. Returns how many entries were added to the
    log, without ties that nobody was asked about.
    """

    def is_packed(other: str) -> bool:
        return not other or other in kinds

    own = (entry for entry in merging.entries(study, kinds) if entry.annotator == annotator)
    # Not in the log's order, which for an imported sheet is that of its systems.
    entries = sorted((entry for entry in own if is_packed(entry.other)), key=attrgetter("slot", "version"))
    team.add_assignments(pack, {annotator: kinds})
    practice = [key for key, kind in kinds.items() if kind == "practice"]
    team.put_known_answers(
        pack, (each for each in team.known_answers(study, practice) if is_packed(each.unit.other))
    )
    seen = study.column(
        "SELECT output FROM sightings WHERE output IN (SELECT value FROM json_each(:keys)) AND annotator = :name",
        {"keys": to_json(list(kinds)), "name": annotator},
    )
    seen += [entry.output for entry in entries if entry.scores_seen == "yes"]
    labels.record_scores_seen(pack, annotator, seen)
    looks = answer_sightings.rows_of(study, kinds)
    pack.insert(
        "answer_sightings",
        (dict(row) for row in looks if row["annotator"] == annotator and is_packed(row["other"])),
    )
    answered = {entry.place for entry in entries}
    for number, place in rounds.reopened(study, kinds):
        if place in answered:  # Where they have no answer, it would only tell that others differ.
            rounds.reopen(pack, number, [place])
    # Reviews and adjudications are made with flags or others' labels in view, so they stay behind.
    carried = [entry for entry in entries if entry.kind in team.ASSIGNED_KINDS]
    labels.restore(pack, carried, batch)
    return sum(not entry.is_unasked for entry in carried)


def put_measures(study: Store, pack: Store) -> None:
    """Declare the metrics that the pack has scores of."""
    used = {tuple(row) for row in pack.rows("SELECT DISTINCT metric, signature FROM score_rows")}
    known = [
        Measure(m.name, _hash_signature(m.signature), m.title, m.direction, m.low, m.high, m.reads)
        for m in scores.measures(study).values()
    ]
    scores.declare(pack, [measure for measure in known if (measure.name, measure.signature) in used])


def put_scores(study: Store, pack: Store, keys: list[str], leaving_out: Container[str]) -> None:
    """Add scores and flags. Notes and signatures stay behind: they name models, and say which output is a copy."""
    found = sorted(scores.of_outputs(study, keys), key=lambda score: score.output)
    scores.put(
        pack,
        [
            Score(s.output, s.metric, s.value, _hash_signature(s.signature), share_read=s.share_read)
            for s in found
            if s.value is not None and s.metric not in leaving_out
        ],
    )
    flags.put(
        pack,
        [
            Flag(f.output, f.claim, f.risk, f.flagged, f.reasons, f.evidence, _hash_signature(f.signature))
            for f in flags.of_outputs(study, keys)
        ],
    )


def system_names(study: Store) -> list[str]:
    return study.column("SELECT DISTINCT system FROM outputs WHERE system != '' ORDER BY system")


def _hash_signature(signature: str) -> str:
    return hashlib.sha256(signature.encode(errors="replace")).hexdigest()[:12] if signature else ""
