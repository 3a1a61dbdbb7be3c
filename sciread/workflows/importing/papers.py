"""Adding papers to a study, and new values to the papers that it has."""

from dataclasses import replace
from typing import Any

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import fold
from sciread.records.papers import Paper
from sciread.store import papers
from sciread.text.formulas import cell_text
from sciread.workflows.importing.run import ImportRun


def identify(intake: ImportRun, paper: Paper) -> Paper:
    """A paper with no id gets that of the paper with the same source, or else one made from its source."""
    mark = papers.fingerprint(paper)
    if not mark:
        return paper
    alias = intake.ledger.get("source", mark)
    if not (paper.id or alias) and (key := papers.key_with_source(intake.store, paper)):
        alias = papers.get(intake.store, key, only=()).id
    paper = paper if paper.id else replace(paper, id=alias or f"p{mark[:12]}")
    if alias is None:
        intake.ledger.put("source", mark, paper.id)
    return paper


def _mark(value: Any) -> int:
    """Equal for values that are the same, spacing and case aside. A full text is too long to go through."""
    text = value.strip() if isinstance(value, str) else repr(value)
    return hash(fold(text) if len(text) < 500 else text)


def put_paper(intake: ImportRun, paper: Paper) -> str:
    """Returns its key. Empty fields leave the stored ones as they are."""
    entry = intake.ledger.get("paper", paper.id)
    first = entry is None
    if first:
        stored = papers.key_of(intake.store, paper.id)
        entry = [stored or paper.key, "unchanged" if stored else "new", {}]
        intake.counts["paper", entry[1]] += 1
    key, state, seen = entry
    fresh = {}
    for name, value in papers.values(paper).items():
        mark = _mark(value)
        if name not in seen:
            seen[name], fresh[name] = [mark, intake.place], value
        elif seen[name][0] != mark:
            raise RowError(
                f"paper {paper.id} has another {name} in {seen[name][1]}. Give different papers different "
                f"ids, or keep the column as it is with --map {name}="
            )
    if first and state == "new":
        intake.papers.append(paper)
    elif fresh and (changes := fresh if state == "new" else _changes(intake, paper, key, fresh)):
        intake.fields.append((key, changes))
        if state == "unchanged":
            intake.counts["paper", "unchanged"] -= 1
            intake.counts["paper", "changed"] += 1
            entry[1] = "changed"
    if first or fresh:
        intake.ledger.put("paper", paper.id, entry)
        intake.grew(*fresh.values())
    return str(key)


def put_whole_paper(intake: ImportRun, paper: Paper) -> None:
    """For papers that come from no table, where one bad record must not keep the others out."""
    try:
        put_paper(intake, paper if paper.id else identify(intake, paper))
    except RowError:
        intake.remark("paper", "Left out, as another has the same id", paper.id)


def differs(stored: Any, given: Any) -> bool:
    """A kept number or list comes back from a sheet as its text, which is no change."""
    if isinstance(given, str) and isinstance(stored, int | float | list | dict):
        return cell_text(stored).casefold() != given.casefold()
    return bool(stored != given)


def _changes(intake: ImportRun, paper: Paper, key: str, given: dict[str, Any]) -> dict[str, Any]:
    of_source = ("sections", "pages", "doubts") if "source" in given else ()
    stored = papers.values(papers.get(intake.store, key, only=[*given, *of_source]))
    changes = {name: value for name, value in given.items() if differs(stored.get(name), value)}
    if "source" in changes:
        changes |= {name: () for name in of_source if name in stored and name not in given}
    if changes:
        intake.ledger.put("changed paper", key, [*(intake.ledger.get("changed paper", key) or ()), *changes])
    if any(name in stored for name in changes.keys() & {"source", "abstract"}):
        intake.remark("paper", "The source was replaced", paper.id, "Labels on their outputs stay as given.")
    return changes
