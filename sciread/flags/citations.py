"""Check for citations that are not among a system's inputs, or whose paper is about something else."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from sciread.flags.case import Case, Doubt, comma_list
from sciread.flags.evidence import SourceIndex
from sciread.records.flags import Reason
from sciread.text.citations import Citation, can_match, find_citations, match_citation, works_by_authors
from sciread.text.display import count
from sciread.text.terms import fold, terms

_MIN_TERMS_FOR_TOPIC = 5


class CitationCheck:
    """Checks a claim's citations against the related papers and the source's own citations."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._citations_by_passage: dict[int, list[Citation]] = {}

    def __call__(self, case: Case) -> Iterator[Doubt]:
        related = self._index.related
        for (start, end), group in groupby(case.citations, key=lambda citation: citation.span):
            unknown = []
            for citation in group:
                if (work := match_citation(citation, related)) is not None:
                    yield from self._check_topic(case, citation, work)
                elif not self._source_cites(citation):
                    unknown.append(citation)
            if not unknown:
                continue
            numeric = unknown[0].number is not None
            shown = comma_list([each.label for each in unknown], 5) if numeric else case.quoted(start, end)
            if can_match(unknown[0], related):
                text = f"{shown} is not among the related papers{self._hint(unknown[0])}"
                yield Doubt(0.8, Reason("citation", text, start, end))
            else:
                cause = "the related papers have no authors" if related else "no related papers were given"
                yield Doubt(0.0, Reason("unchecked", f"could not check {shown}: {cause}", start, end))

    def _hint(self, citation: Citation) -> str:
        """The end of a reason: what the related papers have in place of an unknown citation."""
        related = self._index.related
        if citation.number is not None:
            return f"; the list has {count(len(related), 'paper')}"
        years = [related[work].year for work in works_by_authors(citation, related)]
        others = [citation._replace(year=year, suffix="").label for year in years if year]
        return f"; they have {comma_list(others)}" if others else ""

    @cached_property
    def _numbers_cited_by_source(self) -> set[int | None]:
        bracketed = (each.text for each in self._index.passages if "[" in each.text)
        return {citation.number for text in bracketed for citation in find_citations(text)}

    def _source_cites(self, citation: Citation) -> bool:
        """Whether the source makes this citation itself, and so gave it to the system."""
        if citation.number is not None:
            return not self._index.related and citation.number in self._numbers_cited_by_source
        author = fold(citation.authors[0])
        for position in self._index.positions_of((terms(author) or [""])[-1]):
            if position not in self._citations_by_passage:
                self._citations_by_passage[position] = find_citations(self._index.passages[position].text)
            for other in self._citations_by_passage[position]:
                if other.authors and fold(other.authors[0]) == author and citation.year in (None, other.year):
                    return True
        # "Titanic (1997)" looks like a citation. It is none if the source has the word and the year.
        single_author = len(citation.authors) == 1 and not citation.et_al
        positions = (set(self._index.positions_of(each)) for each in (*terms(author), str(citation.year)))
        return single_author and bool(set.intersection(*positions))

    def _check_topic(self, case: Case, citation: Citation, work: int) -> Iterator[Doubt]:
        """Doubt a citation whose paper's title and abstract share no term with the claim."""
        paper = self._index.related[work]
        if (
            len(case.content_terms) < _MIN_TERMS_FOR_TOPIC
            or not paper.abstract
            or not self._index.positions_of_work(work)
        ):
            return
        if case.content_terms.isdisjoint(terms(f"{paper.title} {paper.abstract}")):
            text = f"the abstract of {citation.label} shares no word with the claim"
            yield Doubt(0.35, Reason("citation", text, citation.start, citation.end))
