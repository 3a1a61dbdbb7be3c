"""Everything that a screen shows about one output, read in one go."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sciread.records.flags import Flag, Passage
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Measure, Score
from sciread.records.units import Place
from sciread.store import flags, labels, outputs, papers, scores, team
from sciread.store.connection import Store
from sciread.text.sources import describe_source, source_parts

PASSAGES = 5


class ShownScore(NamedTuple):
    score: Score
    measure: Measure
    place: float | None
    """Where the value lies between the lowest (0) and highest (1) of its task. None if all are equal."""


@dataclass
class Item:
    output: Output
    paper: Paper
    source: str
    """What there is to check against, such as "abstract only"."""
    labels: list[Label]
    known: dict[Place, team.KnownAnswer] = field(default_factory=dict)
    """The right answers of a practice item."""
    seen: bool = False
    """Whether the annotator has ever had this output's scores or flags in view."""
    scores: Sequence[ShownScore] = ()
    flags: dict[int, Flag] = field(default_factory=dict)
    stored_evidence: dict[int, Sequence[Passage]] = field(default_factory=dict)
    evidence: dict[int, Sequence[Passage]] = field(default_factory=dict)
    """By claim, filled in the background."""


@dataclass(frozen=True)
class Viewer:
    """Who is looking, and what they may see. What they may not see is never loaded."""

    annotator: str
    blind: bool = False
    others: bool = False
    """Show everyone's labels and, unless blind, system names."""


def load(store: Store, key: str, view: Viewer, practice: bool = False) -> Item | None:
    """None for an output that has been removed or replaced."""
    with store.read():
        output = outputs.get(store, key)
        if output is None:
            return None
        paper = papers.get(store, output.paper)
        given = labels.of_outputs(store, [key], None if view.others else view.annotator)
        aside = labels.set_aside(store) - {view.annotator}
        item = Item(
            output, paper, describe_source(paper, output), [g for g in given if g.annotator not in aside]
        )
        item.seen = labels.has_seen_scores(store, view.annotator, key)
        if practice:
            item.known = {answer.place: answer for answer in team.known_answers(store, [key])}
        refresh(store, item, view)
    return item


def refresh(store: Store, item: Item, view: Viewer) -> bool:
    """Read the scores and flags again, as another process may be adding them. Says if they changed."""
    found = flags.of_outputs(store, [item.output.key])
    item.stored_evidence = {flag.claim: flag.evidence for flag in found if flag.evidence}
    if view.blind:
        return False
    before = item.scores, item.flags
    item.scores, item.flags = _shown_scores(store, item.output), {flag.claim: flag for flag in found}
    return before != (item.scores, item.flags)


def find_evidence(item: Item) -> None:
    """Rank the source for each claim. What `flag` stored comes first: it may have used a model."""
    from sciread.flags.evidence import SourceIndex

    item.evidence.update({n: p for n, p in item.stored_evidence.items() if n not in item.evidence})
    missing = [n for n in range(1, len(item.output.claims) + 1) if n not in item.evidence]
    if missing:
        index = SourceIndex(source_parts(item.paper, item.output), item.paper.related)
        for number in missing:
            item.evidence[number] = index.rank(item.output.claim_text(number), PASSAGES)


def _shown_scores(store: Store, output: Output) -> list[ShownScore]:
    measures = scores.measures(store)
    order = {key: place for place, key in enumerate(measures)}
    shown = []
    for score in scores.of_outputs(store, [output.key]):
        ends = scores.value_range(store, output.task, score.metric, score.signature)
        place = None
        if score.value is not None and ends and ends[0] < ends[1]:
            place = (score.value - ends[0]) / (ends[1] - ends[0])
        measure = measures.get((score.metric, score.signature)) or Measure(score.metric, score.signature)
        shown.append(ShownScore(score, measure, place))
    return sorted(shown, key=lambda s: order.get((s.score.metric, s.score.signature), len(order)))
