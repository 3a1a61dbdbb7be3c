"""Look for an entry of an output's own reference list among the works that the study knows."""

from collections.abc import Sequence
from functools import cached_property

from sciread.flags.case import Doubt
from sciread.records.flags import Reason
from sciread.records.papers import Work
from sciread.text.citations import surname
from sciread.text.claims import work_named_in
from sciread.text.statements import MIN_ENTRY_TERMS, entry_terms, has_title

_MIN_TITLE_TERMS = 4
_MIN_SHARE_OF_TITLE = 0.85
_MIN_SHARE_OF_ENTRY = 0.8


class KnownWorks:
    """The related papers and the paper's bibliography."""

    def __init__(self, related: Sequence[Work], bibliography: Sequence[Work]) -> None:
        self._works = [*related, *bibliography]
        lists = (("the related papers", related), ("the paper's bibliography", bibliography))
        self._where = " or ".join(name for name, works in lists if any(w.title or w.raw for w in works))
        self._found: dict[str, bool] = {}

    def doubt(self, entry: str, label: str, start: int = 0, end: int = 0) -> Doubt | None:
        """What speaks against an entry, or why it cannot be checked. None if it is found."""
        if entry not in self._found:
            self._found[entry] = self._has(entry)
        if self._found[entry]:
            return None
        if self._where and has_title(entry):
            subject = f"the entry for {label}" if label else "the entry"
            return Doubt(0.8, Reason("citation", f"{subject} is not in {self._where}", start, end))
        cause = "the entry has no title" if self._where else "no related papers or bibliography were given"
        return Doubt(0.0, Reason("unchecked", f"{f'could not check {label}'.strip()}: {cause}", start, end))

    @cached_property
    def _terms(self) -> list[tuple[set[str], set[str]]]:
        """For each work, those that an entry for it must have, and those of its own entry if it has no title."""
        found = []
        for work in self._works:
            needed = entry_terms(work.title)
            if needed and len(needed) < _MIN_TITLE_TERMS:  # Other titles hold a short one by chance.
                needed |= entry_terms(surname(work.authors[0])) if work.authors else {""}
            found.append((needed, set() if work.title else entry_terms(work.raw)))
        return found

    def _has(self, entry: str) -> bool:
        """Whether an entry names a known work. A word of a long title may differ, as parsers get them wrong."""
        given = entry_terms(entry)
        for needed, printed in self._terms:
            shorter = min(len(printed), len(given))
            if needed and len(needed & given) >= _MIN_SHARE_OF_TITLE * len(needed):
                return True
            if len(printed & given) >= max(MIN_ENTRY_TERMS, _MIN_SHARE_OF_ENTRY * shorter):
                return True
        return work_named_in(entry, self._works) is not None
