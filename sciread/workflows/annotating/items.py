"""Everything that a screen shows about one output or a pair, read in one go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sciread.records.flags import Flag, Passage
from sciread.records.keys import text_digest
from sciread.records.labels import FIRST_ROUND, REOPENED_KINDS, Label, LabelKind
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol
from sciread.records.rounds import Reopening
from sciread.records.scores import Measure, Score
from sciread.records.units import Place, Unit, UnitKind
from sciread.store import answer_sightings, flags, labels, outputs, papers, points, rounds, scores, team
from sciread.store.connection import Store
from sciread.text.mentions import SystemNames
from sciread.text.sentences import trim
from sciread.text.sources import OUTPUT_FIELD, SourcePart, count_related, describe_source, source_parts
from sciread.text.spans import between, blanked
from sciread.workflows.annotating.claim_reading import ClaimReadings
from sciread.workflows.annotating.twins import Twins
from sciread.workflows.study import protocol_of

MAX_PASSAGES = 5
"""How many passages of evidence are found for a claim."""
_MAX_SIBLINGS = 100
"""How many of a paper's other outputs are searched for the same claims."""


class ShownScore(NamedTuple):
    """A score with what a screen needs to show it."""

    score: Score
    measure: Measure
    level: float | None
    """Where the value lies between the lowest (0) and highest (1) of its task. None if all are equal."""


@dataclass
class Item:
    """An output with its paper, and the labels, scores and flags that a viewer may see."""

    output: Output
    paper: Paper
    parts: list[SourcePart]
    """The texts that its claims are checked against."""
    source_description: str
    """What those are, such as "abstract only"."""
    labels: list[Label]
    known_answers: dict[Place, team.KnownAnswer] = field(default_factory=dict)
    """The right answers of a practice item."""
    scores_seen: bool = False
    """Whether the annotator has ever had this output's scores or flags in view."""
    others_seen: set[Place] = field(default_factory=set)
    """The places at which, when the item was read, the annotator had been shown another's answer."""
    scores: Sequence[ShownScore] = ()
    flags: dict[int, Flag] = field(default_factory=dict)
    stored_evidence: dict[int, Sequence[Passage]] = field(default_factory=dict)
    """The passages that `sciread flag` stored, by claim."""
    evidence: dict[int, Sequence[Passage]] = field(default_factory=dict)
    """The passages to show, by claim. `find_evidence` fills it in the background."""
    points: Sequence[str] = ()
    """The paper's key points, where the protocol asks about them."""
    other: Output | None = None
    """In a pair, the output that is shown as B."""
    turned_from: Output | None = None
    """In an item `by_points`, the real output."""
    twins: Twins | None = None
    """Where the protocol asks about claims, those that stand elsewhere too."""
    reopening: Reopening = field(default_factory=Reopening)
    """What is asked again of it, and of its twins."""
    further_labels: Sequence[Label] = ()
    """The viewer's labels on its twins, and those on itself that a later round has replaced."""

    @cached_property
    def by_points(self) -> "Item":
        """The item turned round: the key points stand where claims do, and are checked against the output."""
        spans, start = [], 0
        for point in self.points:
            spans.append(Span(start, start + len(point)))
            start += len(point) + len("\n\n")
        listed = replace(self.output, text="\n\n".join(self.points), claims=tuple(spans))
        parts = [SourcePart(OUTPUT_FIELD, self.output.text), *self.parts]
        return Item(listed, self.paper, parts, self.source_description, [], turned_from=self.output)

    @property
    def has_equal_texts(self) -> bool:
        """Whether it is a pair that nobody need be asked about."""
        return self.other is not None and text_digest(self.other.text) == text_digest(self.output.text)

    def reword(self, protocol: Protocol) -> None:
        """Give its labels and known answers the texts that their options have in a later protocol."""
        self.labels = list(map(protocol.reworded, self.labels))
        self.known_answers = {
            place: known._replace(value=protocol.todays_text(known.question, known.value))
            for place, known in self.known_answers.items()
        }

    @cached_property
    def has_full_source(self) -> bool:
        """Whether its source has the full text, so that the paper says nothing beyond it."""
        return any(part.field == "source" for part in self.parts)

    @cached_property
    def has_further_text(self) -> bool:
        """Whether the paper has a full text that is no part of the source, and may be read beside it.

        Not beside a pair, of which one may be the authors' own text.
        """
        return not (self.has_full_source or self.other) and bool(self.paper.source.strip())

    def passage(self, field: str, start: int, end: int) -> Passage | None:
        """A stretch of the source or of the whole paper, to cite. None for any other text, or a blank stretch."""
        text = {"source": self.paper.source, **dict(self.parts)}.get(field, "")
        start, end = trim(text, start, end) if end <= len(text) else (0, 0)
        return Passage(field, start, end, text[start:end]) if start < end else None

    @cached_property
    def readings(self) -> ClaimReadings:
        return ClaimReadings(self.output, self.paper)

    @cached_property
    def related_counts(self) -> tuple[int, int]:
        return count_related(self.paper, self.output)

    def labels_of_others(self, annotator: str) -> list[Label]:
        """The answers and comments of everyone else, models too. Only a viewer who `sees_others` has any."""
        said = (label for label in self.labels if label.value or any(label.remarks))
        return [label for label in said if label.annotator != annotator]

    @property
    def lacks_evidence(self) -> bool:
        return not self.other and len(self.evidence) < len(self.output.claims)

    @property
    def has_unseen_scores(self) -> bool:
        """Whether showing it would give the annotator a first look at its scores or flags."""
        return not self.scores_seen and bool(self.scores or self.flags)


@dataclass(frozen=True)
class Viewer:
    """Who is looking, and what they may see. What they may not see is never loaded."""

    annotator: str
    blind: bool = False
    sees_others: bool = False
    """Whether they see everyone's labels and, unless blind, system names."""
    kept_from: SystemNames | None = None
    """For a guest, who sees of scores what a pack has: none that names a system, and no notes or signatures."""


def load(store: Store, unit: Unit, viewer: Viewer, kind: LabelKind | None = None) -> Item | None:
    """Read the item of a whole output or a pair. None if an output has been removed or replaced.

    `kind` is that of the labels that it will get, if any. Known answers and twins are read only where they are used.
    """
    with store.read():
        found = outputs.get_many(store, unit.outputs)
        if len(found) < len(unit.outputs):
            return None
        output, protocol = found[unit.output], protocol_of(store)
        paper = papers.get(store, output.paper)
        # A pair gets the wider source of its two, whichever side that is on.
        widest = (
            max(found.values(), key=lambda each: (len(source_parts(paper, each, protocol.source)), each.key))
            if unit.other
            else output
        )
        source = paper, widest, protocol.source
        visible = _visible_labels(store, protocol, unit, viewer)
        item = Item(output, paper, source_parts(*source), describe_source(*source), visible)
        item.other = found.get(unit.other)
        item.scores_seen = any(labels.has_seen_scores(store, viewer.annotator, key) for key in found)
        item.others_seen = answer_sightings.places_seen(store, viewer.annotator, output.key)
        if protocol.questions_on(UnitKind.POINT) and not unit.other:
            item.points = points.of_task(store, output.paper, output.task)
        for known in team.known_answers(store, found) if kind == "practice" else ():
            if unit.other and known.unit == unit.turned:
                known = known.turned
            item.known_answers[known.place] = known
        refresh_scores(store, item, viewer)
        if protocol.questions_on(UnitKind.CLAIM) and kind in REOPENED_KINDS and not unit.other:
            item.twins = Twins.among(output, item.readings, paper, _with_same_source(store, item, viewer))
        keys = {*found, *(item.twins.keys if item.twins else ())}
        item.reopening = rounds.reopening(store, keys)
        if item.reopening.round > FIRST_ROUND or len(keys) > len(found):
            own = labels.of_outputs_in_every_round(store, keys, viewer.annotator)
            item.further_labels = [label for label in own if label.kind in team.ASSIGNED_KINDS]
    return item


def _with_same_source(store: Store, item: Item, viewer: Viewer) -> Iterator[Output]:
    """The paper's other outputs whose claims are checked against the same texts."""
    choice, is_same = protocol_of(store).source, {}
    for output in outputs.siblings(store, item.output, viewer.annotator, _MAX_SIBLINGS):
        if (origin := (output.task, output.copy_of, output.inputs, output.reference)) not in is_same:
            is_same[origin] = source_parts(item.paper, output, choice) == item.parts
        if is_same[origin]:
            yield output


def _visible_labels(store: Store, protocol: Protocol, unit: Unit, viewer: Viewer) -> list[Label]:
    """The labels of an output by itself, or of a pair. Those that others gave on the opposite sides are turned."""
    set_aside = labels.annotators_set_aside(store) - {viewer.annotator}
    return [
        protocol.on_sides(label, unit) if viewer.sees_others else label
        for label in labels.of_outputs(store, unit.outputs, None if viewer.sees_others else viewer.annotator)
        if label.annotator not in set_aside and {*label.unit.outputs} == {*unit.outputs}
    ]


def refresh_scores(store: Store, item: Item, viewer: Viewer) -> bool:
    """Read the scores and flags again, as another process may be adding them. Says if they changed."""
    if item.other:  # A pair is always judged without them.
        return False
    found = flags.of_outputs(store, [item.output.key])
    item.stored_evidence = {flag.claim: flag.evidence for flag in found if flag.evidence}
    if viewer.blind:
        return False
    before = item.scores, item.flags
    item.scores, item.flags = _shown_scores(store, item.output, viewer), {flag.claim: flag for flag in found}
    return before != (item.scores, item.flags)


def find_evidence(item: Item) -> None:
    """Rank the source for each claim. What `flag` stored comes first: it may have used a model."""
    from sciread.flags.evidence import SourceIndex

    if item.turned_from:
        index = SourceIndex([SourcePart(OUTPUT_FIELD, _statements_only(item.turned_from))])
        for number in range(1, len(item.output.claims) + 1):
            found = index.rank(item.readings.claim(number).shown.text, MAX_PASSAGES)
            item.evidence[number] = [passage for each in found if (passage := item.passage(*each[:3]))]
    for number, passages in item.stored_evidence.items():
        item.evidence.setdefault(number, passages)
    missing = [n for n in range(1, len(item.output.claims) + 1) if n not in item.evidence]
    if missing:
        index = SourceIndex(item.parts, item.paper.related)
        for number in missing:
            item.evidence[number] = index.rank_claim(item.output, number, MAX_PASSAGES)


def _statements_only(output: Output) -> str:
    """An output's text with blanks for its reasoning, headings, chatter and reference list, which cover no point."""
    from sciread.text.claims import reference_claims

    entries = reference_claims(output)
    kept = sorted(span for number, span in enumerate(output.claims, 1) if number not in entries)
    return blanked(output.text, between(output.text, kept), "\n")


def _shown_scores(store: Store, output: Output, viewer: Viewer) -> list[ShownScore]:
    measures = scores.measures(store)
    order = {key: index for index, key in enumerate(measures)}
    shown = []
    for score in (each for each in scores.of_outputs(store, [output.key]) if not each.is_counts):
        lowest, highest = scores.value_range(store, output.task, score.metric, score.signature) or (0, 0)
        level = None
        if score.value is not None and lowest < highest:
            level = (score.value - lowest) / (highest - lowest)
        measure = measures.get((score.metric, score.signature)) or Measure(score.metric, score.signature)
        if viewer.kept_from is None:
            shown.append(ShownScore(score, measure, level))
        elif score.value is not None and not viewer.kept_from.occur_in(f"{measure.name} {measure.title}"):
            shown.append(ShownScore(replace(score, note="", signature=""), measure, level))
    return sorted(shown, key=lambda s: order.get((s.measure.name, s.measure.signature), len(order)))
