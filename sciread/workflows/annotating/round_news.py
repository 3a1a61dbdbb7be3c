"""What one person is told of the round in force."""

from typing import NamedTuple

from sciread.records.labels import FIRST_ROUND, Label, Redo
from sciread.records.protocol import Protocol
from sciread.store import rounds
from sciread.store.connection import Store


class RoundNews(NamedTuple):
    """The round in force, as it concerns one annotator."""

    number: int = FIRST_ROUND
    redo: Redo = ""
    """The most that has been reopened since the last earlier round in which they worked."""
    former: Protocol | None = None
    """The protocol of that round. None if they worked in none, or if it is not known."""
    is_unread: bool = False
    """Whether they worked in an earlier round, and not yet in this one."""

    def had_guidelines_of(self, protocol: Protocol, label: Label) -> bool:
        """Whether an answer is of this round, or was given under the same guidelines. A sheet's had its round's."""
        shown = label.guidelines_hash or (self.former or protocol).guidelines_hash
        return label.round == self.number or shown == protocol.guidelines_hash


def news_for(store: Store, annotator: str) -> RoundNews:
    if (number := rounds.current(store)) == FIRST_ROUND:
        return RoundNews()
    worked_in = rounds.worked_in(store, annotator)
    last = max(worked_in - {number}, default=number)
    since = [each for each in rounds.begun(store) if each.number > last]
    if not since:
        return RoundNews(number)
    return RoundNews(
        number, rounds.widest(each.redo for each in since), since[0].former, number not in worked_in
    )
