"""`--by`: the group that each output falls in."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sciread.errors import SciReadError
from sciread.records.papers import Paper
from sciread.store import papers, results, scope
from sciread.store.connection import Store
from sciread.store.outputs import OutputHeader
from sciread.text.eras import era_of, given_era

NO_VALUE = "(none)"
MAX_GROUPS = 50
ERA, INPUTS = "era", "inputs"
"""Fields that every study has: a paper's era can follow from its dates, and inputs are what a system saw."""


def _group_name(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(_group_name, value)) or NO_VALUE
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True)
    return NO_VALUE if value is None else str(value).strip() or NO_VALUE


def _era(paper: Paper) -> str:
    """A paper's era. One in the user's own words, such as "2010s", stays as it is."""
    return paper.era if paper.era.strip() and not given_era(paper.era) else era_of(paper).name


def group_names(
    store: Store, by: str, headers: Sequence[OutputHeader], paper_ids: Mapping[str, str]
) -> list[str]:
    """Each output's value of the field `by`. Refuses an unknown field, a long text and too many groups.

    An output's own column wins over its paper's. Values that differ only in letter case are one group.
    """
    known = list(dict.fromkeys([*scope.field_names(store), ERA, INPUTS]))
    name = by if by in known else next((each for each in known if each.casefold() == by.casefold()), None)
    if not name:
        raise SciReadError(f"--by {by}: the study has no such field. It has {', '.join(known)}.")
    if name in papers.LONG_FIELDS:
        raise SciReadError(f"--by {by}: that field is a text. Group by a field such as era or venue.")
    values: list[Any]
    if name in ("id", "system", "task"):
        values = [getattr(header, name) for header in headers]
    elif name == "paper":
        values = [paper_ids.get(header.paper) for header in headers]
    elif name == ERA:
        dated = papers.stream(store, only=[ERA, "submitted", "venue", "year"])
        eras = {paper.key: _era(paper) for paper in dated}
        values = [eras.get(header.paper) for header in headers]
    else:
        of_paper = {
            paper.key: papers.field_values(paper).get(name) for paper in papers.stream(store, only=[name])
        }
        inputs_of = (
            {key: inputs for key, _, inputs in results.origins(store) if inputs} if name == INPUTS else {}
        )
        values = [
            header.extra.get(name, inputs_of.get(header.key, of_paper.get(header.paper)))
            for header in headers
        ]
    texts = list(map(_group_name, values))
    spelling = {text.casefold(): text for text in sorted(set(texts), reverse=True)}
    if len(spelling) > MAX_GROUPS:
        raise SciReadError(
            f"--by {by} gives {len(spelling):,} groups, and a report takes {MAX_GROUPS}."
            f" Choose some with --where {by}=VALUE, or group by another field."
        )
    return [spelling[text.casefold()] for text in texts]
