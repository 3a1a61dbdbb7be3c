"""Check for citations that are not among a system's inputs."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from sciread.flags.case import Case, Doubt, comma_list
from sciread.flags.evidence import SourceIndex
from sciread.flags.references import KnownWorks
from sciread.records.flags import Reason
from sciread.text.citations import Citation, can_match, find_citations, has_other_authors, works_by_authors
from sciread.text.display import count
from sciread.text.statements import Cited
from sciread.text.terms import fold, terms


class CitationCheck:
    """Checks a claim's citations against the output's own list, the related papers and the source's own citations."""

    def __init__(self, index: SourceIndex, known: KnownWorks) -> None:
        self._index, self._known = index, known
        self._citations_by_passage: dict[int, list[Citation]] = {}

    def __call__(self, case: Case) -> Iterator[Doubt]:
        for (start, end), group in groupby(case.claim.cited, key=lambda cited: cited.citation.span):
            unknown = []
            for cited in group:
                if cited.work is not None:
                    continue
                if cited.entry:
                    yield from filter(None, [self._known.doubt(cited.entry, cited.label, start, end)])
                elif (
                    cited.is_unlisted
                    or cited.form in ("key", "link")
                    or not self._source_cites(cited.citation)
                ):
                    unknown.append(cited)
            if unknown:
                yield self._doubt_unknown(case, unknown)

    def _doubt_unknown(self, case: Case, unknown: list[Cited]) -> Doubt:
        """Doubt the works of one citation that lead nowhere, if the study has enough to tell."""
        related, first = self._index.related, unknown[0]
        start, end = first.citation.span
        by_label = first.citation.number is not None or first.form == "key"
        shown = comma_list([each.label for each in unknown], 5) if by_label else case.quoted(start, end)
        if first.is_unlisted:
            return Doubt(
                0.8, Reason("citation", f"{shown} has no entry in the output's own list", start, end)
            )
        if related and first.form in ("key", "link"):
            cause = f"no related paper is known by this {first.form}"
        elif can_match(first.citation, related):
            text = f"{shown} is not among the related papers{self._hint(first.citation)}"
            return Doubt(0.8, Reason("citation", text, start, end))
        else:
            cause = "the related papers have no authors" if related else "no related papers were given"
        return Doubt(0.0, Reason("unchecked", f"could not check {shown}: {cause}", start, end))

    def _hint(self, citation: Citation) -> str:
        """The end of a reason: what the related papers have in place of an unknown citation."""
        related = self._index.related
        if citation.number is not None:
            return f"; the list has {count(len(related), 'paper')}"
        alike = (related[position] for position in works_by_authors(citation, related))
        years = [work.year for work in alike if not has_other_authors(work)]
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
