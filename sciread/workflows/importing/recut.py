"""Cutting stored outputs into claims again.

An output's claims never change. It is replaced, as by an import, by one with a new key, so that no answer
on its way from a screen or a pack can land on another claim.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from sciread.errors import NothingChangedError, SciReadError
from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.records.keys import new_key
from sciread.records.outputs import Output, Span
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import outputs, recutting, reviews
from sciread.store.connection import Store
from sciread.store.ledger import LedgerTopic
from sciread.text.display import count
from sciread.workflows.annotating.delivery import recover_strays
from sciread.workflows.importing.cuts import Split, cut_claims, other_split
from sciread.workflows.importing.holds import Holds
from sciread.workflows.importing.remarks import Remarks
from sciread.workflows.importing.run import ImportRun, begin_import
from sciread.workflows.study import connect, protocol_of

_T = TypeVar("_T")
_OUTPUTS_PER_PAGE = 200


class _Successor(NamedTuple):
    key: str
    id: str
    claims: tuple[Span, ...]
    former_claim_count: int


_SUCCESSORS = LedgerTopic[_Successor]("successors", may_be_long=True)
"""By key, what takes the place of each output that is cut again."""


@dataclass
class RecutOutcome:
    """What came of cutting a study again, for the command to print."""

    lines: list[str]
    changed: int
    """How many outputs were cut again, or would be."""


def why_kept(output: Output, split: Split, holds: Holds) -> str:
    """Why an output that a cut would change must stay, in words that complete "they …". Empty if it need not."""
    if hold := holds.on([output.key]).get(output.key):
        return hold
    if output.listed:
        return "were given as lists"
    return "" if output.claims == cut_claims(output, other_split(split)) else "came with their claims"


def remark_kept(remarks: Remarks, output_id: str, reason: str) -> None:
    remarks.add("output", f"Not cut again, as they {reason}", output_id)


def _remark_recut(remarks: Remarks, heading: str, output_id: str, before: int, after: int) -> None:
    remarks.add("output", heading, f"{output_id} from {count(before, 'claim')} to {after:,}")


def _pages(items: Iterable[_T]) -> Iterator[list[_T]]:
    remaining = iter(items)
    while page := list(islice(remaining, _OUTPUTS_PER_PAGE)):
        yield page


def _metrics_on_claims(store: Store) -> list[str]:
    """The computed metrics whose scores may rest on the cut: the flags' risks, and any that is not built in."""
    if not (names := recutting.computed_metrics(store)):
        return []
    from sciread.metrics.registry import BUILT_IN

    return [name for name in names if name not in BUILT_IN or BUILT_IN[name].reading is not None]


class Recutter:
    """Gives stored outputs other claims within an import. They keep all that does not rest on their claims."""

    def __init__(self, run: ImportRun) -> None:
        self._run = run
        self._dropped_metrics: set[str] = set()
        self._flagged_count = 0
        self.count = 0
        """How many outputs were cut again, once the import has finished."""
        run.final_writes.append(self._settle)

    def put(self, stored: Output, claims: tuple[Span, ...]) -> None:
        successor = _Successor(new_key(), stored.id, claims, len(stored.claims))
        self._run.ledger.put(_SUCCESSORS, stored.key, successor)

    def successor_key(self, key: str) -> str | None:
        """The key that an output will have, if it is cut again."""
        successor = self._run.ledger.get(_SUCCESSORS, key)
        return successor.key if successor else None

    def write(self) -> None:
        """Write the successors, once the import's own scores of these outputs have been read."""
        run, store, outdated = self._run, self._run.store, None
        for page in map(dict, _pages(run.ledger.items(_SUCCESSORS))):
            if outdated is None:
                outdated = _metrics_on_claims(store)
            stored = outputs.get_many(store, page)
            for key, successor in page.items():
                run.replaced_outputs.append(key)
                run.outputs.append(replace(stored[key], key=successor.key, claims=successor.claims))
                run.count_size(stored[key].text)
            run.flush()
            keys = {key: successor.key for key, successor in page.items()}
            with run.batch.write():
                self._dropped_metrics |= recutting.copy_scores(store, keys, run.batch.id, outdated)
            self._flagged_count += recutting.count_with_flags(store, keys)

    def _settle(self) -> None:
        """In the last commit, keep those outputs as they are that someone has taken up in the meantime."""
        run, holds = self._run, None
        for page in map(dict, _pages(run.ledger.items(_SUCCESSORS))):
            holds = holds or Holds(run.store)
            for key, reason in holds.on(page).items():
                successor = page.pop(key)
                recutting.withdraw_successor(run.store, key, successor.key)
                remark_kept(run.remarks, successor.id, reason)
                run.counts["output", "changed"] -= 1
                run.counts["output", "unchanged"] += 1
            recutting.copy_sightings(run.store, {key: successor.key for key, successor in page.items()})
            for _, output_id, claims, former_count in page.values():
                _remark_recut(run.remarks, "Cut again", output_id, former_count, len(claims))
            self.count += len(page)
        if self.count:
            run.notes += self._notes()

    def _notes(self) -> Iterator[str]:
        store = self._run.store
        if self._flagged_count:
            yield (
                f"Dropped with the old claims: the flags of {count(self._flagged_count, 'output')}. "
                f"To make them again: {shell.command('flag', store.path)}"
            )
        if self._dropped_metrics:
            yield (
                f"Dropped with the old claims: their scores of {', '.join(sorted(self._dropped_metrics))}. "
                "All other scores are kept."
            )
        if reviews.samples(store):
            yield "The review samples still describe the claims that they were drawn from."
        yield f"To get the old claims back: {shell.command('import', 'remove', store.path, self._run.batch.id)}"


def _changes(
    store: Store, scope: Scope, split: Split, remarks: Remarks, progress: Progress
) -> Iterator[tuple[Output, tuple[Span, ...]]]:
    """The outputs that a cut changes and may change, with their new claims. The others get a remark."""
    holds, total = Holds(store), None if scope.where else outputs.count(store, scope)
    for number, output in enumerate(outputs.stream(store, scope), 1):
        # One with no text is known from its ratings alone.
        if output.text and (claims := cut_claims(output, split)) != output.claims:
            if reason := why_kept(output, split, holds):
                remark_kept(remarks, output.id, reason)
            else:
                yield output, claims
        progress(number, total)


def recut(
    study: Path,
    split: Split,
    scope: Scope = EVERYTHING,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> RecutOutcome:
    """Cut again, all at once or not at all, the outputs in scope whose claims nothing relies on."""
    with connect(study) as store:
        protocol_of(store)
        if dry_run:
            remarks, changed = Remarks(), 0
            for output, claims in _changes(store, scope, split, remarks, progress):
                _remark_recut(remarks, "Would be cut again", output.id, len(output.claims), len(claims))
                changed += 1
            return RecutOutcome(list(remarks.lines()), changed)
        try:
            with begin_import(store, "outputs", f"cut again, {split}") as run:
                recutter = Recutter(run)
                for output, claims in _changes(store, scope, split, run.remarks, progress):
                    recutter.put(output, claims)
                    run.counts["output", "changed"] += 1
                recutter.write()
        except NothingChangedError:
            raise
        except SciReadError as error:
            raise SciReadError(f"{error}\nNothing was cut again.") from error
        recover_strays(store)
        return RecutOutcome([*run.remarks.lines(), *run.notes], recutter.count)
