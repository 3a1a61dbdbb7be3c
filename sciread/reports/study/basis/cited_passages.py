"""The passages that people cited for their answers, which a report shows in place of the closest one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sciread.records.flags import Passage
from sciread.records.labels import LABEL_KINDS, Label
from sciread.records.units import Place, Unit
from sciread.reports.document import Cell
from sciread.reports.human_value import PRECEDENCE
from sciread.reports.quoting import excerpt, joined
from sciread.reports.rows import join_words
from sciread.reports.study.basis.review_data import ReviewData
from sciread.text.display import count

MAX_SHOWN_PASSAGES = 3
CITED_CHARS = 600
_MAX_NAMES = 5
_FIELD_NAMES = {
    "title": "the title",
    "abstract": "the abstract",
    "source": "the full text",
    "output": "the output",
}
_KIND_ORDER = {kind: place for place, kind in enumerate(dict.fromkeys([*PRECEDENCE, *LABEL_KINDS]))}


class CitedPassage(NamedTuple):
    """A passage, and everyone who cited it for one question about one unit."""

    passage: Passage
    annotators: list[str]


def cited_passages(remarks: Iterable[Label]) -> dict[Place, list[CitedPassage]]:
    """What people cited at each place: the adjudicators' passages first, then reviewers', then annotators'.

    A pair is found `either_way`.
    """
    citing = (label for label in remarks if label.evidence and label.kind != "model")
    found: dict[Place, dict[Passage, dict[str, None]]] = {}
    for label in sorted(citing, key=lambda label: _KIND_ORDER[label.kind]):
        for passage in label.evidence:
            found.setdefault(label.place.either_way, {}).setdefault(passage, {})[label.annotator] = None
    return {
        place: [CitedPassage(passage, list(names)) for passage, names in own.items()]
        for place, own in found.items()
    }


def cited_cell(review: ReviewData, unit: Unit, cited: Sequence[CitedPassage]) -> Cell:
    """A cell with the first of a unit's passages, each after who cited it and from where."""
    first = cited[:MAX_SHOWN_PASSAGES]
    parts: list[str | Cell] = []
    for each, shown in zip(
        first, review.read_passages([(unit, each.passage) for each in first]), strict=True
    ):
        where = _FIELD_NAMES.get(each.passage.field, "a related paper")
        lead = f"{' ' * bool(parts)}Cited by {join_words(each.annotators, _MAX_NAMES)} from {where}: “"
        parts += [lead, excerpt(shown, CITED_CHARS), "”"]
    if more := len(cited) - len(first):
        parts.append(f" And {count(more, 'more passage')}.")
    return joined(*parts)
