"""What goes into a pack. Whatever is not named here stays behind."""

import hashlib
from collections.abc import Container, Iterable
from dataclasses import replace

from sciread.records.flags import Flag
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol
from sciread.records.scores import Measure, Score
from sciread.store import flags, labels, outputs, papers, protocols, scores, team
from sciread.store.connection import Store, to_json
from sciread.text.sources import source_parts

PAPER_FIELDS = (
    *("title", "authors", "abstract", "source", "sections", "pages", "related", "bibliography"),
    *("introduction", "contributions", "tldr", "reference", "venue", "year"),
)


def put_protocol(pack: Store, protocol: Protocol, blind: bool) -> None:
    protocols.put(pack, Protocol(questions=protocol.questions, guidelines=protocol.guidelines, blind=blind))


def put_texts(pack: Store, page: Iterable[tuple[Paper, list[Output]]]) -> None:
    """Add papers with their outputs. Keys are random, so ids made from them, and their order, tell nothing."""
    for paper, own in page:
        allowed = {name: getattr(paper, name) for name in PAPER_FIELDS}
        papers.add(pack, [Paper(id=f"p-{paper.key[:12]}", key=paper.key, **allowed)])
        outputs.add(pack, [_plain(paper, output) for output in sorted(own, key=lambda output: output.key)])


def _plain(paper: Paper, output: Output) -> Output:
    plain = Output(
        id=f"o-{output.key[:12]}",
        key=output.key,
        paper=output.paper,
        task=output.task,
        text=output.text,
        claims=output.claims,
        listed=output.listed,
        reference=output.reference,
    )
    if source_parts(paper, plain) == source_parts(paper, output):
        return plain
    # These two hint at the system, and come along only where the source to check against depends on them.
    return (
        replace(plain, inputs=("source",))
        if output.task == "introduction"
        else replace(plain, copy_of=output.copy_of)
    )


def put_work(study: Store, pack: Store, annotator: str, kinds: dict[str, str], batch: int) -> int:
    """Assign some outputs to one person, with their labels and practice answers. Returns the entries added."""
    among = {"keys": to_json(list(kinds)), "name": annotator}
    own = "output IN (SELECT value FROM json_each(:keys)) AND annotator = :name"
    entries = labels.history_of_outputs(study, kinds, annotator)
    team.add_assignments(pack, {annotator: kinds})
    team.put_known_answers(pack, team.known_answers(study, [k for k in kinds if kinds[k] == "practice"]))
    seen = study.column(f"SELECT output FROM sightings WHERE {own}", among)
    labels.note_sightings(pack, annotator, seen + [e.output for e in entries if e.scores_seen == "yes"])
    # Reviews and adjudications are made with flags or others' labels in view, so they stay behind.
    return labels.restore(pack, (entry for entry in entries if entry.kind in team.OWN_KINDS), batch)


def put_measures(study: Store, pack: Store) -> None:
    """Declare the metrics that the pack has scores of."""
    used = {tuple(row) for row in pack.rows("SELECT DISTINCT metric, signature FROM score_rows")}
    known = [
        Measure(m.name, _opaque(m.signature), m.title, m.direction, m.low, m.high, m.reads)
        for m in scores.measures(study).values()
    ]
    scores.declare(pack, [measure for measure in known if (measure.name, measure.signature) in used])


def put_scores(study: Store, pack: Store, keys: list[str], leaving_out: Container[str]) -> None:
    """Add scores and flags. Notes and signatures stay behind: they name models, and say which output is a copy."""
    found = sorted(scores.of_outputs(study, keys), key=lambda score: score.output)
    scores.put(
        pack,
        [
            Score(s.output, s.metric, s.value, _opaque(s.signature), share_read=s.share_read)
            for s in found
            if s.value is not None and s.metric not in leaving_out
        ],
    )
    flags.put(
        pack,
        [
            Flag(f.output, f.claim, f.risk, f.flagged, f.reasons, f.evidence, _opaque(f.signature))
            for f in flags.of_outputs(study, keys)
        ],
    )


def system_names(study: Store) -> list[str]:
    return study.column("SELECT DISTINCT system FROM outputs WHERE system != '' ORDER BY system")


def _opaque(signature: str) -> str:
    return signature and hashlib.sha256(signature.encode(errors="replace")).hexdigest()[:12]
