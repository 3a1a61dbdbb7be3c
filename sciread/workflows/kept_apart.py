"""What the rates of support leave out of some outputs: entries of reference lists, reasoning and tokens.

None of it is stored, so the texts must be read. Ask only about outputs that have labels or were drawn.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from sciread.records.outputs import Output
from sciread.records.units import Unit
from sciread.store import outputs
from sciread.store.connection import Store
from sciread.text.claims import reference_claims
from sciread.text.markup.set_aside import find_set_aside

_OUTPUTS_PER_READ = 200


def read_outputs(store: Store, keys: Iterable[str]) -> Iterator[Output]:
    """The outputs with these keys, a short read at a time. One that is gone is left out."""
    remaining = iter(keys)
    while page := list(islice(remaining, _OUTPUTS_PER_READ)):
        yield from outputs.get_many(store, page).values()


class KeptApart:
    """The reference entries of the outputs that have been read, and what was set aside in them."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: set[str] = set()
        self.entries: set[Unit] = set()
        self.unjudged: dict[str, set[str]] = {}
        """For "reasoning" and "token", the keys of the outputs that have it, and in none of their claims."""

    def read(self, keys: Iterable[str]) -> None:
        """Read those of these outputs that have not been."""
        new = [key for key in dict.fromkeys(keys) if key not in self._read]
        self._read.update(new)
        for output in read_outputs(self._store, new):
            self.entries.update(Unit(output.key, number) for number in reference_claims(output))
            for kind in _unjudged_kinds(output):
                self.unjudged.setdefault(kind, set()).add(output.key)

    def statements_among(self, claims: Iterable[Unit]) -> list[Unit]:
        """Those of some claims that are no reference entries, in the same order."""
        given = list(claims)
        self.read(claim.output for claim in given)
        return [claim for claim in given if claim not in self.entries]


def _unjudged_kinds(output: Output) -> Iterable[str]:
    """The kinds of text that are set aside in an output. Claims that were cut elsewhere may hold them."""
    found = find_set_aside(output.text)
    judged = {
        kind
        for start, end, kind in found
        if any(start < right and left < end for left, right in output.claims)
    }
    return {each.kind for each in found} - judged
