"""What the analyses keep of each paper. Full texts are counted as they pass, and never held."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sciread.records.papers import Paper
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.tokens import count_words
from sciread.stats.estimate import Bools, Floats, Ints
from sciread.text.citations import find_citations
from sciread.text.eras import POST, PRE, UNKNOWN, era_of, given_era, split_venue, year_of

ERAS = (PRE, POST)
ERA_NAMES = {PRE: "Pre-LLM", POST: "Post-LLM", UNKNOWN: "Unknown era", None: "All"}
LEVELS = {
    "source": "Full text",
    "introduction": "Introduction",
    "abstract": "Abstract",
    "contributions": "Contributions",
    "tldr": "TL;DR",
}
ORIGIN = "contrib_source"
_FIELDS = [
    f.name for f in fields(Paper) if f.name not in ("id", "key", "extra", "sections", "pages", "doubts")
]
_YES = ("true", "yes", "y", "1", "1.0", "accept", "poster", "oral", "spotlight")
_NO = ("false", "no", "n", "0", "0.0", "reject", "withdraw", "desk")

Strings = NDArray[np.object_]


def level_text(paper: Paper, level: str) -> str:
    text: str = "\n".join(paper.contributions) if level == "contributions" else getattr(paper, level)
    return text


def lot(paper: str, seed: int) -> int:
    """A random number for a paper's id, the same whatever else the study holds and in whatever order."""
    return int.from_bytes(blake2b(f"{seed}:{paper}".encode(errors="replace"), digest_size=7).digest())


def machine_written(paper: Paper, level: str) -> bool:
    """Whether a paper's text at a level is not its authors' own."""
    return level == "contributions" and "generat" in str(paper.extra.get(ORIGIN, "")).lower()


def _accepted(value: Any) -> float:
    word = "" if value is None else str(value).strip().lower()
    for answer, spellings in ((1.0, _YES), (0.0, _NO)):
        if any(word == each or (len(each) > 3 and word.startswith(each)) for each in spellings):
            return answer
    return np.nan


def _citations(paper: Paper) -> float:
    """The related papers, or else the different works that the introduction cites."""
    if paper.related:
        return len(paper.related)
    if not paper.introduction.strip():
        return np.nan
    return len({citation.label for citation in find_citations(paper.introduction)})


def _usual_spellings(names: list[str]) -> list[str]:
    """Names that differ only in case, as the most common of them."""
    usual: dict[str, str] = {}
    for name, _ in Counter(names).most_common():
        usual.setdefault(name.casefold(), name)
    return [usual[name.casefold()] for name in names]


@dataclass(frozen=True)
class Corpus:
    """A column for each fact, with a place for each paper."""

    ids: list[str]
    abstracts: list[str]
    era: Strings
    basis: Strings
    venue: Strings
    """Empty where unknown."""
    year: Floats
    """NaN where unknown, as in the other columns of numbers."""
    accepted: Floats
    origin: Strings
    """Of the contributions. Empty where there are none."""
    words: dict[str, Ints]
    """By level. 0 where the paper has none."""
    items: Ints
    citations: Floats
    looked_up: Ints
    resolved: Ints
    coverage: Counter[str]
    keywords: dict[str, Counter[str]]
    """By era."""
    odd_eras: Counter[str]
    """Given eras that are neither of the two."""
    overruled: int
    """Papers whose given era is not the one that their dates say."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def venues(self) -> list[str]:
        """The largest first."""
        sizes = Counter(self.venue.tolist())
        return sorted(filter(None, sizes), key=lambda venue: (-sizes[venue], venue))

    @property
    def eras(self) -> list[str]:
        return [era for era in (PRE, POST, UNKNOWN) if (self.era == era).any()]

    def among(self, era: str | None = None, venue: str | None = None) -> Bools:
        chosen = np.ones(len(self), bool)
        for column, value in ((self.era, era), (self.venue, venue)):
            if value is not None:
                chosen &= column == value
        return chosen

    def slices(self) -> Iterator[tuple[str | None, str | None, Bools]]:
        """All papers, each era and each venue, as (era, venue, papers)."""
        yield None, None, self.among()
        yield from ((era, None, self.among(era)) for era in self.eras)
        yield from ((None, venue, self.among(venue=venue)) for venue in self.venues)

    def why_eras_cannot_be_compared(self) -> str:
        """Empty if both eras have abstracts."""
        present = set(self.era[self.words["abstract"] > 0].tolist())
        if not present:
            return "no paper has an abstract"
        if present == {UNKNOWN}:
            return "no paper with an abstract has an era, a submission date, or a known venue and year"
        missing = [era for era in ERAS if era not in present]
        return f"no paper with an abstract is {ERA_NAMES[missing[0]].replace('P', 'p')}" if missing else ""


def gather(papers: Iterable[Paper], options: CorpusOptions) -> Corpus:
    columns: defaultdict[str, list[Any]] = defaultdict(list)
    coverage: Counter[str] = Counter(dict.fromkeys(_FIELDS, 0))
    keywords: dict[str, Counter[str]] = {era: Counter() for era in (PRE, POST, UNKNOWN)}
    odd_eras: Counter[str] = Counter()
    overruled = 0
    for paper in papers:
        era = era_of(paper, options.boundary, options.use_given_eras)
        if era.basis == "given":
            overruled += era_of(paper, options.boundary, use_given=False).name not in (era.name, UNKNOWN)
        elif paper.era.strip().lower() not in ("", UNKNOWN) and given_era(paper.era) is None:
            odd_eras[paper.era.strip()] += 1
        words = {level: count_words(level_text(paper, level)) for level in LEVELS}
        origin = str(paper.extra.get(ORIGIN) or "").strip() or "not recorded"
        found = [work.resolved for work in paper.related if work.resolved is not None]
        facts = {
            **words,
            "id": paper.id,
            "text": paper.abstract,
            "era": era.name,
            "basis": era.basis,
            "venue": split_venue(paper.venue)[0],
            "year": year_of(paper),
            "accepted": _accepted(paper.extra.get("accepted")),
            "origin": origin if words["contributions"] else "",
            "items": len(paper.contributions),
            "citations": _citations(paper),
            "looked_up": len(found),
            "resolved": sum(found),
        }
        for name, value in facts.items():
            columns[name].append(value)
        coverage.update([name for name in _FIELDS if words.get(name, getattr(paper, name))])
        if paper.extra:
            coverage.update([name for name, value in paper.extra.items() if value not in (None, "", [], {})])
        if paper.keywords:
            keywords[era.name].update({" ".join(word.lower().split()) for word in paper.keywords} - {""})
    return Corpus(
        ids=columns["id"],
        abstracts=columns["text"],
        venue=np.array(_usual_spellings(columns["venue"]), object),
        words={level: np.array(columns[level], int) for level in LEVELS},
        coverage=coverage,
        keywords=keywords,
        odd_eras=odd_eras,
        overruled=overruled,
        **{name: np.array(columns[name], object) for name in ("era", "basis", "origin")},
        **{name: np.array(columns[name], float) for name in ("year", "accepted", "citations")},
        **{name: np.array(columns[name], int) for name in ("items", "looked_up", "resolved")},
    )
