"""Findings that a claim credits to a related paper whose abstract does not have them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sciread.flags.case import Case, Doubt, comma_list
from sciread.flags.evidence import SourceIndex
from sciread.records.flags import Reason
from sciread.records.outputs import Span
from sciread.text.citations import has_other_authors, surname
from sciread.text.display import one_line
from sciread.text.statements import Cited
from sciread.text.terms import terms

_MIN_TERMS = 4
_MIN_SHARE_ELSEWHERE = 0.6
_MIN_LEAD = 0.3
"""How much more of a statement another abstract must have than the cited ones together."""


class _Group(NamedTuple):
    """Citations that stand side by side, and so back the same words."""

    span: Span
    cited: list[Cited]


class AttributionCheck:
    """Holds each cited statement of a claim against the abstracts of the works that it cites."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index

    @cached_property
    def _terms_by_work(self) -> dict[int, set[str]]:
        """The terms of each related paper whose abstract is in the source, with those of its title."""
        index = self._index
        return {
            number: set(terms(work.title)).union(*(index.terms[position] for position in positions))
            for number, work in enumerate(index.related)
            if work.abstract.strip() and (positions := index.positions_of_work(number))
        }

    def __call__(self, case: Case) -> Iterator[Doubt]:
        if not any(each.work is not None for each in case.claim.cited):
            return
        groups = _groups(case)
        for place, group in enumerate(groups):
            start = groups[place - 1].span.end if place else 0
            end = groups[place + 1].span.start if place + 1 < len(groups) else len(case.text)
            before, after = terms(case.text[start : group.span.start]), terms(case.text[group.span.end : end])
            # "Gates route tokens [1]" is about the words before; "Lee (2020) finds" and "BERT [1] has" are not.
            is_named = case.claim.text[group.span.start] not in "([" and group.cited[0].form == "plain"
            stated = after if is_named and len(after) >= _MIN_TERMS else before
            if len(stated) < _MIN_TERMS and place + 1 == len(groups):
                stated = before + after
            if len(set(stated)) >= _MIN_TERMS and all(
                each.work in self._terms_by_work for each in group.cited
            ):
                yield from self._check(set(stated), group)

    def _check(self, stated: set[str], group: _Group) -> Iterator[Doubt]:
        works, weight = {each.work for each in group.cited}, self._index.weight_in_source
        total = sum(map(weight, stated))
        own = set().union(*(held for work, held in self._terms_by_work.items() if work in works))
        own_share = sum(map(weight, stated & own)) / total
        share, other = max(
            (sum(map(weight, stated & held)) / total, -work) for work, held in self._terms_by_work.items()
        )
        labels = comma_list([each.label for each in group.cited])
        if share >= _MIN_SHARE_ELSEWHERE and share - own_share >= _MIN_LEAD:
            text = f"this is in the abstract of {self._name(-other)}, not in that of {labels}"
            yield Doubt(0.6, Reason("citation", text, *group.span))
        elif not own_share:
            text = f"the abstract of {labels} shares no word with the claim"
            yield Doubt(0.35, Reason("citation", text, *group.span))

    def _name(self, number: int) -> str:
        work = self._index.related[number]
        if has_other_authors(work):
            return work.label
        if work.authors and work.year:
            return f"{surname(work.authors[0])}{' et al.' * (len(work.authors) > 1)}, {work.year}"
        return f"“{one_line(work.title, 60)}”" if work.title else f"related paper {number + 1}"


def _groups(case: Case) -> list[_Group]:
    groups: list[_Group] = []
    for cited in sorted(case.claim.cited, key=lambda each: each.citation.span):
        start, end = cited.citation.span
        if groups and not terms(case.text[groups[-1].span.end : start]):
            span, earlier = groups.pop()
            groups.append(_Group(Span(span.start, max(end, span.end)), [*earlier, cited]))
        else:
            groups.append(_Group(Span(start, end), [cited]))
    return groups
