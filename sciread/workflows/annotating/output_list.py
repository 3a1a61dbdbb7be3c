"""The list of outputs that an annotator filters and jumps through."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Literal, NamedTuple

from sciread.records.labels import CANT_TELL, Label
from sciread.store import labels, worklists
from sciread.store.connection import Store
from sciread.workflows.annotating.session import Session

Show = Literal["all", "to do", "done", "faulted", "can't tell", "commented", "flagged"]
_CHUNK = 500


class Listed(NamedTuple):
    turn: int
    done: bool
    line: worklists.OutputSummary
    faulted: bool
    """The annotator found a claim less than Supported."""
    commented: bool


def choices(session: Session) -> list[Show]:
    shows: list[Show] = ["all", "to do", "done", "faulted", "can't tell", "commented"]
    return shows if session.view.blind else [*shows, "flagged"]


async def matching(session: Session, words: str, show: Show, start: int = 0) -> AsyncIterator[list[Listed]]:
    """The stops from `start` on whose paper, task or text has all the words. Never a system's name.

    They come a few at a time, so that the first can be shown while a large study is still being searched.
    """
    worklist = session.worklist
    while await session.find(partial(_known, session, start)) is not None:
        indices = range(start, min(start + _CHUNK, len(worklist)))
        wanted = [
            i for i in indices if show not in ("to do", "done") or worklist.is_done(i) == (show == "done")
        ]
        if found := await session.reader.run(partial(_read, session, wanted, words.casefold().split(), show)):
            yield found
        start = indices.stop


def _known(session: Session, index: int) -> int | None:
    return index if index < len(session.worklist) else None


def _read(session: Session, indices: list[int], words: list[str], show: Show, store: Store) -> list[Listed]:
    stops = {index: session.worklist[index] for index in indices}
    lines = {
        position: (key, line)
        for position, (key, line) in worklists.lines(
            store, (stop.position for stop in stops.values())
        ).items()
        if all(map(f"{line.title} {line.paper_id} {line.task} {line.text}".casefold().__contains__, words))
    }
    own: dict[str, list[Label]] = {}
    for label in labels.of_outputs(store, (key for key, _ in lines.values()), session.view.annotator):
        own.setdefault(label.output, []).append(label)
    support = session.protocol.support
    found = []
    for index, stop in stops.items():
        if stop.position not in lines:
            continue
        key, line = lines[stop.position]
        line = line._replace(flagged=line.flagged and not session.view.blind)
        given = [
            label
            for label in own.get(key, ())
            if label.kind == stop.kind and stop.place in (None, label.place)
        ]
        has = {
            "faulted": any(
                support and g.question == support.name and support.is_fault(g.value) for g in given
            ),
            "can't tell": any(label.value == CANT_TELL for label in given),
            "commented": any(label.note for label in given),
            "flagged": line.flagged,
        }
        if has.get(show, True):
            found.append(
                Listed(index, session.worklist.is_done(index), line, has["faulted"], has["commented"])
            )
    return found
