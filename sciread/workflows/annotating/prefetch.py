"""Reads for a screen on a thread of their own, ahead of need, so that no key waits on the file."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sciread.records.units import Unit
from sciread.store import worklists
from sciread.store.connection import Store
from sciread.workflows.annotating import giving_way, items
from sciread.workflows.annotating.items import Item, Viewer
from sciread.workflows.annotating.worklist import Visit, Worklist
from sciread.workflows.study import connect

T = TypeVar("T")
_MAX_CACHED_ITEMS = 12


class Prefetcher:
    """A cache of recent items, with one thread that reads the study and one that computes."""

    def __init__(self, study: Path, viewer: Viewer) -> None:
        self._study, self._viewer = study, viewer
        self._store: Store | None = None
        self._read_thread = ThreadPoolExecutor(1, "reader")
        self._compute_thread = ThreadPoolExecutor(1, "evidence", giving_way.enrol)
        self._items: dict[tuple[int, int], Future[Item | None]] = {}
        """By the positions of a visit's outputs, the least recently requested first."""
        self._last_refresh: tuple[int, str] | None = None
        """The study's count of changes, and the output's key, when scores were last read again."""
        self._last_work_check: int | None = None
        """That count when the work was last found unchanged."""

    async def run(self, work: Callable[[Store], T]) -> T:
        """Call `work` on the reading thread, with its connection."""
        return await asyncio.wrap_future(self._submit(work))

    def request(self, visit: Visit) -> Future[Item | None]:
        """Start loading a visit's output, unless it is at hand."""
        positions = visit.position, visit.other
        future = self._items.pop(positions, None)
        if future is None or (future.done() and future.exception()):
            future = self._submit(lambda store: self._load(store, visit))
        self._items[positions] = future
        if len(self._items) > _MAX_CACHED_ITEMS:
            del self._items[next(iter(self._items))]
        return future

    def _load(self, store: Store, visit: Visit) -> Item | None:
        # A review's place is in the text that was there. Plain annotation goes on with a corrected one.
        find_key = worklists.key_at if visit.place else worklists.successor_key
        unit = Unit(
            find_key(store, visit.position), other=find_key(store, visit.other) if visit.other else ""
        )
        if visit.other and not unit.other:
            return None
        return items.load(store, unit, self._viewer, visit.kind)

    def forget_items(self) -> None:
        """Empty the cache, once outputs have been corrected or removed."""
        self._items.clear()

    async def item(self, visit: Visit) -> Item | None:
        """A visit's item, at once if it is cached. None if its output has been removed or replaced."""
        future = self.request(visit)
        return future.result() if future.done() else await asyncio.shield(asyncio.wrap_future(future))

    async def find_evidence(self, item: Item) -> None:
        if item.lacks_evidence:
            await self.compute(items.find_evidence, item)

    async def compute(self, work: Callable[[Item], object], item: Item) -> None:
        """Call `work` on the computing thread, which no read waits behind."""
        await asyncio.wrap_future(self._compute_thread.submit(work, item))

    async def refresh_scores(self, item: Item) -> bool:
        """Pick up scores and flags that arrived since the item was read. Says if there were any."""

        def work(store: Store) -> bool:
            state = worklists.data_version(store), item.output.key
            if state == self._last_refresh:
                return False
            self._last_refresh = state
            return items.refresh_scores(store, item, self._viewer)

        return await self.run(work)

    async def changed_work(self, worklist: Worklist) -> Worklist | None:
        """The `successor` of a worklist. It is looked for only if the study has been written to."""

        def work(store: Store) -> Worklist | None:
            version = worklists.data_version(store)
            if version != self._last_work_check and (found := worklist.successor(store)) is not None:
                return found
            self._last_work_check = version
            return None

        return await self.run(work)

    def close(self) -> None:
        self._read_thread.submit(lambda: self._store.close() if self._store else None)
        self._read_thread.shutdown(wait=False)
        self._compute_thread.shutdown(wait=False, cancel_futures=True)

    def _submit(self, work: Callable[[Store], T]) -> Future[T]:
        def run() -> T:
            self._store = self._store or connect(self._study)
            return work(self._store)

        return self._read_thread.submit(run)
