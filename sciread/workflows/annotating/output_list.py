"""The list of outputs that an annotator filters and jumps through."""

from collections.abc import AsyncIterator
from functools import lru_cache, partial
from itertools import takewhile
from operator import attrgetter, eq
from typing import Literal, NamedTuple

from sciread.records.labels import CANT_TELL, Label
from sciread.store import labels, rounds, worklists
from sciread.store.connection import Store
from sciread.text.display import one_line
from sciread.text.markup.parsing import readable
from sciread.text.markup.set_aside import answer_text
from sciread.workflows.annotating.session import Session

ListFilter = Literal["all", "to do", "done", "faulted", "can't tell", "commented", "flagged"]
_VISITS_PER_READ = 100
_OPENING_CHARACTERS = 700
"""How much of an output is read for its row. Markup may take up most of that."""
_SHARED_WORDS_SHOWN = 2
_PAIR_CHARACTERS = 22
"""How much a pair's row has of its first text."""


class ListedOutput(NamedTuple):
    """One row of the list."""

    visit_index: int
    done: bool
    summary: worklists.OutputSummary
    """Its title and `_opening` are as their reader sees them."""
    faulted: bool
    """Whether the annotator found a claim less than Supported."""
    commented: bool
    answer: Label | None
    """Of a visit to a pair or to one place, the annotator's first answer."""


def available_filters(session: Session) -> list[ListFilter]:
    filters: list[ListFilter] = ["all", "to do", "done", "faulted", "can't tell", "commented"]
    return filters if session.viewer.blind else [*filters, "flagged"]


async def search(
    session: Session, query: str, list_filter: ListFilter, start: int = 0
) -> AsyncIterator[list[ListedOutput]]:
    """Find the visits from `start` on whose paper, task or text has all the words. Never a system's name.

    They come a few at a time, so that the first can be shown while a large study is still being searched.
    """
    worklist, words = session.worklist, query.casefold().split()
    while await session.has_visit(start):
        end = min(start + _VISITS_PER_READ, len(worklist))
        indices = list(range(start, end))
        if list_filter in ("to do", "done"):
            indices = [index for index in indices if worklist.is_done(index) == (list_filter == "done")]
        if found := await session.prefetcher.run(
            partial(_read_matches, session, indices, words, list_filter)
        ):
            yield found
        start = end


def _read_matches(
    session: Session, indices: list[int], words: list[str], list_filter: ListFilter, store: Store
) -> list[ListedOutput]:
    visits = {index: session.worklist[index] for index in indices}
    positions = {position for visit in visits.values() for position in (visit.position, visit.other)}
    summaries = worklists.output_summaries(store, positions)
    matches = {position for position, (_, summary) in summaries.items() if _has_words(summary, words)}
    labels_by_outputs: dict[tuple[str, ...], list[Label]] = {}
    listed = [key for key, _ in summaries.values()]
    reopening = rounds.reopening(store, listed)
    # These are taken first, or one that is saved meanwhile would be missed.
    unsaved = [answer.label for answer in session.saver.waiting.values()]
    entries = [*labels.of_outputs(store, listed, session.viewer.annotator), *unsaved]
    for label in {each.slot: each for each in sorted(entries, key=attrgetter("revision"))}.values():
        if not reopening.outdates(label):
            labels_by_outputs.setdefault(label.unit.outputs, []).append(label)
    siblings: dict[tuple[str, str], list[worklists.OutputSummary]] = {}
    for _, summary in summaries.values():
        siblings.setdefault((summary.paper_id, summary.task), []).append(summary)
    support = session.protocol.support
    found = []
    for index, visit in visits.items():
        own = [visit.position, visit.other] if visit.other else [visit.position]
        if matches.isdisjoint(own) or not summaries.keys() >= {*own}:
            continue
        keys, shown = zip(*(summaries[position] for position in own), strict=True)
        summary = shown[0]._replace(flagged=shown[0].flagged and not (session.viewer.blind or visit.other))
        answers = [
            label
            for label in labels_by_outputs.get(keys, ())
            if label.kind == visit.kind and visit.place in (None, label.place)
        ]
        faulted = support is not None and any(
            label.question == support.name and support.is_fault(label.value) for label in answers
        )
        commented = any(label.note for label in answers)
        passes: dict[ListFilter, bool] = {
            "faulted": faulted,
            "can't tell": any(label.value == CANT_TELL for label in answers),
            "commented": commented,
            "flagged": summary.flagged,
        }
        if passes.get(list_filter, True):
            openings = [_opening(each, siblings[summary.paper_id, summary.task]) for each in shown]
            opening = (
                f"{one_line(openings[0], _PAIR_CHARACTERS)} │ {openings[1]}" if visit.other else openings[0]
            )
            summary = summary._replace(title=readable(summary.title, is_source=True), text=opening)
            answer = next((label for label in answers if label.value and (visit.other or visit.place)), None)
            found.append(
                ListedOutput(index, session.worklist.is_done(index), summary, faulted, commented, answer)
            )
    return found


def _opening(summary: worklists.OutputSummary, siblings: list[worklists.OutputSummary]) -> str:
    """An output's words from its first claim on, less most of those with which another of its paper starts too."""
    own = _first_words(summary.text, summary.first_claim)
    others = (_first_words(each.text, each.first_claim) for each in siblings if each.text != summary.text)
    shared = max((sum(takewhile(bool, map(eq, own, other))) for other in others), default=0)
    skipped = shared - _SHARED_WORDS_SHOWN
    return " ".join(["…", *own[skipped:]] if skipped > 1 else own)


@lru_cache(2 * _VISITS_PER_READ)
def _first_words(text: str, first_claim: int) -> list[str]:
    start = text.rfind("\n", 0, first_claim) + 1  # Markup may open before the claim does.
    return (readable(answer_text(text[start:])[:_OPENING_CHARACTERS]) or text[:_OPENING_CHARACTERS]).split()


def _has_words(summary: worklists.OutputSummary, words: list[str]) -> bool:
    text = f"{summary.title} {summary.paper_id} {summary.task} {summary.text}".casefold()
    missing = [word for word in words if word not in text]
    if missing and ("\\" in text or "&" in text) and not any(map(str.isascii, missing)):  # "α" for "\alpha"
        text = f"{readable(summary.title, is_source=True)} {readable(summary.text)}".casefold()
    return all(map(text.__contains__, missing))
