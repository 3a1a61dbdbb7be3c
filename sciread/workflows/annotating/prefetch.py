"""Reads for a screen on a thread of their own, ahead of need, so that no key waits on the file."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from sciread.store import worklists
from sciread.store.connection import Store
from sciread.workflows.annotating import items
from sciread.workflows.annotating.items import Item, Viewer
from sciread.workflows.annotating.worklist import Stop
from sciread.workflows.study import connect

T = TypeVar("T")
_KEPT = 12


class Prefetcher:
    def __init__(self, study: Path, view: Viewer) -> None:
        self._study, self._view = study, view
        self._store: Store | None = None
        self._reading = ThreadPoolExecutor(1, "reader")
        self._searching = ThreadPoolExecutor(1, "evidence")
        self._items: dict[int, Future[Item | None]] = {}
        self._refreshed = (0, "")

    async def run(self, work: Callable[[Store], T]) -> T:
        return await asyncio.wrap_future(self._submit(work))

    def request(self, stop: Stop) -> Future[Item | None]:
        """Start loading a stop's output, unless it is at hand."""
        future = self._items.pop(stop.position, None)
        if future is None or (future.done() and future.exception()):
            future = self._submit(
                lambda store: items.load(
                    store, worklists.key_at(store, stop.position), self._view, stop.kind == "practice"
                )
            )
        self._items[stop.position] = future
        if len(self._items) > _KEPT:
            del self._items[next(iter(self._items))]
        return future

    async def item(self, stop: Stop) -> Item | None:
        future = self.request(stop)
        return future.result() if future.done() else await asyncio.shield(asyncio.wrap_future(future))

    async def find_evidence(self, item: Item) -> None:
        if len(item.evidence) < len(item.output.claims):
            await self.prepare(items.find_evidence, item)

    async def prepare(self, work: Callable[[Item], object], item: Item) -> None:
        """Compute on a thread that no read waits behind."""
        await asyncio.wrap_future(self._searching.submit(work, item))

    async def refresh(self, item: Item) -> bool:
        """Pick up scores and flags that arrived since the item was read. Says if there were any."""

        def work(store: Store) -> bool:
            before, self._refreshed = self._refreshed, (worklists.changes_by_others(store), item.output.key)
            return before != self._refreshed and items.refresh(store, item, self._view)

        return await self.run(work)

    def close(self) -> None:
        self._reading.submit(lambda: self._store.close() if self._store else None)
        self._reading.shutdown(wait=False)
        self._searching.shutdown(wait=False, cancel_futures=True)

    def _submit(self, work: Callable[[Store], T]) -> Future[T]:
        def run() -> T:
            self._store = self._store or connect(self._study)
            return work(self._store)

        return self._reading.submit(run)
