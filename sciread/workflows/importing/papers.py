"""Adding papers to a study, and new values to the papers that it has."""

from dataclasses import replace
from typing import Any, NamedTuple

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold
from sciread.records.papers import Paper
from sciread.records.parse_doubts import doubts_beyond
from sciread.store import papers
from sciread.store.ledger import LedgerTopic
from sciread.text.formulas import cell_text
from sciread.workflows.importing.run import CHANGED_FIELDS, ImportRun, RecordState

_MAX_FOLDED_CHARS = 500


class SeenPaper(NamedTuple):
    """What this import has read of a paper so far."""

    key: str
    state: RecordState
    fields: dict[str, tuple[int, str]]
    """For each field, the `_value_hash` of its value and the place of the row that gave it."""


SEEN_PAPERS = LedgerTopic[SeenPaper]("papers")
"""By the paper's id."""
_ID_BY_FINGERPRINT = LedgerTopic[str]("paper ids by fingerprint")


def identify(run: ImportRun, paper: Paper) -> Paper:
    """Give a paper with no id that of the paper with the same source, or else one made from its source."""
    fingerprint = papers.fingerprint(paper)
    if not fingerprint:
        return paper
    known_id = run.ledger.get(_ID_BY_FINGERPRINT, fingerprint)
    if (
        not (paper.id or known_id)
        and run.had_papers
        and (key := papers.key_with_source(run.store, fingerprint))
    ):
        known_id = papers.get(run.store, key, only=()).id
    paper = paper if paper.id else replace(paper, id=known_id or f"p{fingerprint[:12]}")
    if known_id is None:
        run.ledger.put(_ID_BY_FINGERPRINT, fingerprint, paper.id)
        run.fingerprints[paper.key] = fingerprint
    return paper


def _value_hash(value: Any) -> int:
    """A hash that ignores spacing and case, except within a long text, which would take too long."""
    text = value.strip() if isinstance(value, str) else repr(value)
    return hash(fold(text) if len(text) < _MAX_FOLDED_CHARS else text)


def put_paper(run: ImportRun, paper: Paper) -> str:
    """Add a paper or update the stored one, and return its key. Empty fields leave stored ones as they are."""
    seen = run.ledger.get(SEEN_PAPERS, paper.id)
    is_first_row = seen is None
    if seen is None:
        stored_key = papers.key_of(run.store, paper.id) if run.had_papers else None
        seen = SeenPaper(stored_key or paper.key, "unchanged" if stored_key else "new", {})
        run.counts["paper", seen.state] += 1
    unseen = _record_fields(run, paper, seen)
    if is_first_row and seen.state == "new":
        run.papers.append(paper)
    elif unseen:
        changes = unseen if seen.state == "new" else _changed_fields(run, paper, seen.key, unseen)
        if changes:
            run.paper_changes.append((seen.key, changes))
        if changes and seen.state == "unchanged":
            run.counts["paper", "unchanged"] -= 1
            run.counts["paper", "changed"] += 1
            seen = seen._replace(state="changed")
    if is_first_row or unseen:
        run.ledger.put(SEEN_PAPERS, paper.id, seen)
        run.count_size(*unseen.values())
    return seen.key


def _record_fields(run: ImportRun, paper: Paper, seen: SeenPaper) -> dict[str, Any]:
    """Add the fields that no earlier row gave to `seen`, and return them. The others must agree."""
    unseen = {}
    for name, value in papers.field_values(paper).items():
        value_hash = _value_hash(value)
        if name not in seen.fields:
            seen.fields[name] = value_hash, run.place
            unseen[name] = value
            continue
        earlier_hash, earlier_place = seen.fields[name]
        if earlier_hash != value_hash:
            raise RowError(
                f"paper {paper.id} has another {name} in {earlier_place}. Give different papers different "
                f"ids, or keep the column as it is with --map {name}="
            )
    return unseen


def put_paper_or_skip(run: ImportRun, paper: Paper) -> None:
    """Add a paper that comes from no table, where one bad record must not keep the others out."""
    try:
        put_paper(run, paper if paper.id else identify(run, paper))
    except RowError:
        run.remark("paper", "Left out, as another has the same id", paper.id)


def differs(stored: Any, given: Any) -> bool:
    """Whether a value has changed. A kept number or list comes back from a sheet as text, which is no change."""
    if isinstance(given, str) and isinstance(stored, int | float | list | dict):
        return cell_text(stored).casefold() != given.casefold()
    return bool(stored != given)


def _changed_fields(run: ImportRun, paper: Paper, key: str, given: dict[str, Any]) -> dict[str, Any]:
    """The given fields that differ from the stored ones. A new source clears what described the old one."""
    of_source = ("sections", "pages", "doubts") if "source" in given else ()
    stored = papers.field_values(papers.get(run.store, key, only=[*given, *of_source, "doubts"]))
    changes = {name: value for name, value in given.items() if differs(stored.get(name), value)}
    if "source" in changes:
        changes |= {name: () for name in of_source if name in stored and name not in given}
    elif "doubts" not in given and (left := doubts_beyond(stored.get("doubts", ()), changes)) != stored.get(
        "doubts", ()
    ):
        changes["doubts"] = left
    if changes:
        earlier = run.ledger.get(CHANGED_FIELDS, key) or []
        run.ledger.put(CHANGED_FIELDS, key, [*earlier, *changes])
    if any(name in stored for name in changes.keys() & {"source", "abstract"}):
        run.remark("paper", "The source was replaced", paper.id, "Labels on their outputs stay as given.")
    return changes
