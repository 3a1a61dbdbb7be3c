"""The strata of a sample of papers: their values of the field that `--stratify` names."""

from collections.abc import Mapping, Sequence

from sciread.errors import SciReadError
from sciread.records.papers import Paper
from sciread.store import papers, scope
from sciread.store.connection import Store
from sciread.store.outputs import OutputHeader
from sciread.text.display import one_line


def strata_of(store: Store, pool: Mapping[str, Sequence[OutputHeader]], field: str) -> dict[str, str]:
    """Each paper's stratum, by key. Under a field of outputs, it is the set of the values of those in `pool`."""
    if not field:
        return dict.fromkeys(pool, "")
    known = scope.field_names(store)
    matches = [name for name in known if name.casefold() == field.casefold()]
    if not matches:
        raise SciReadError(f"--stratify {field}: the study has no such field. It has {', '.join(known)}.")
    name = field if field in matches else matches[0]
    return {
        paper.key: _stratum(paper, pool.get(paper.key, ()), name)
        for paper in papers.stream(store, only=[name])
    }


def _stratum(paper: Paper, headers: Sequence[OutputHeader], field: str) -> str:
    paper_value = papers.field_values(paper).get(field)
    values: set[str] = set()
    for header in headers:
        own = {"id": header.id, "system": header.system, "task": header.task, "paper": paper.id}
        value = {**header.extra, **own}.get(field, paper_value)
        items = value if isinstance(value, list | tuple) else [value]
        values.update(str(item) for item in items if item not in (None, ""))
    return one_line(", ".join(sorted(values)), 200) or "(none)"
