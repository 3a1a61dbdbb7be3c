"""What keeps an output from being cut again: anything that names its claims by number, or may come to."""

from collections.abc import Collection

from sciread.store import recutting, team
from sciread.store.connection import Store

_KNOWN_ANSWERS = "are practice or check items"
_REASONS: dict[recutting.ClaimUse, str] = {
    "labels": "have labels",
    "known answers": _KNOWN_ANSWERS,
    "assignments": "are assigned",
    "sample": "have claims in a review sample",
}


class Holds:
    """The reasons why outputs must keep their claims. Packs and the plan are read once."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._items = team.practice_and_check_keys(store)
        owners = team.packs_out(store)
        # The pack of someone with no assignments has every output.
        unassigned = sorted(owners.difference(team.assignees(store))) if owners else []
        self._on_all = f"may have labels in the pack of {', '.join(unassigned)}" if unassigned else ""

    def on(self, keys: Collection[str]) -> dict[str, str]:
        """By key, the words that complete "they …" for each of these outputs that is held."""
        held = dict.fromkeys(keys if self._on_all else (), self._on_all)
        held |= dict.fromkeys(self._items.intersection(keys), _KNOWN_ANSWERS)
        return held | {key: _REASONS[use] for key, use in recutting.claim_uses(self._store, keys).items()}
