"""What the analyses keep of each paper. Full texts are counted as they pass, and never held."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sciread.records.papers import Paper
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.tokens import count_words
from sciread.stats.estimate import Bools, Floats, Ints
from sciread.text.citations import find_citations
from sciread.text.eras import POST, PRE, UNKNOWN, era_of, given_era, split_venue, year_of
from sciread.text.markup.parsing import has_markup, parse_text

ERAS = (PRE, POST)
ERA_NAMES = {PRE: "Pre-LLM", POST: "Post-LLM", UNKNOWN: "Unknown era", None: "All"}
LEVELS = {
    "source": "Full text",
    "introduction": "Introduction",
    "abstract": "Abstract",
    "contributions": "Contributions",
    "tldr": "TL;DR",
}
"""The texts of a paper from the longest to the shortest, with their headings."""
ORIGIN_FIELD = "contrib_source"
"""The extra field that says where a paper's contributions came from."""
_COVERAGE_FIELDS = [
    f.name
    for f in fields(Paper)
    if f.name not in ("id", "key", "extra", "sections", "pages", "doubts", "points")
]
_ACCEPTED = ("true", "yes", "y", "1", "1.0", "accept", "poster", "oral", "spotlight")
_REJECTED = ("false", "no", "n", "0", "0.0", "reject", "withdraw", "desk")

Strings = NDArray[np.object_]


def level_text(paper: Paper, level: str) -> str:
    """A paper's text at one of the `LEVELS`."""
    text: str = "\n".join(paper.contributions) if level == "contributions" else getattr(paper, level)
    return text


def answer_words(text: str) -> str:
    """An output as words to count: without reasoning, tokens, markup, bullets or a table's bars."""
    if not has_markup(text) or (parsed := parse_text(text)).is_plain:
        return text
    blocks = (block for block in parsed.blocks if block.kind != "rule")
    stretches = (stretch for block in blocks for stretch in block.cells or [(block.start, block.end)])
    return "\n".join(parsed.render(*stretch).text for stretch in stretches)


def shuffle_key(paper_id: str, seed: int) -> int:
    """A random number for a paper's id, the same whatever else the study holds and in whatever order."""
    return int.from_bytes(blake2b(f"{seed}:{paper_id}".encode(errors="replace"), digest_size=7).digest())


def is_machine_written(paper: Paper, level: str) -> bool:
    """Whether a paper's text at a level is not its authors' own."""
    return level == "contributions" and "generat" in str(paper.extra.get(ORIGIN_FIELD, "")).lower()


def _accepted(value: Any) -> float:
    """1 for a decision that means accepted, 0 for rejected, and NaN for anything else."""
    word = "" if value is None else str(value).strip().lower()
    for answer, spellings in ((1.0, _ACCEPTED), (0.0, _REJECTED)):
        if any(word == each or (len(each) > 3 and word.startswith(each)) for each in spellings):
            return answer
    return np.nan


def _citations(paper: Paper) -> float:
    """The number of related papers, or else of different works that the introduction cites."""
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


class EraMasks(NamedTuple):
    """Which papers count as pre-LLM and which as post-LLM in a comparison."""

    pre: Bools
    post: Bools

    @property
    def sizes(self) -> tuple[int, int]:
        return int(self.pre.sum()), int(self.post.sum())


class Subset(NamedTuple):
    """The papers of one era or one venue, or all of them if both are None."""

    era: str | None
    venue: str | None
    mask: Bools


@dataclass(frozen=True)
class Corpus:
    """The facts of all papers: a column for each fact, with a position for each paper."""

    ids: list[str]
    abstracts: list[str]
    era: Strings
    era_basis: Strings
    """What decided the era."""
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
    """How many contributions are listed."""
    citations: Floats
    looked_up: Ints
    resolved: Ints
    coverage: Counter[str]
    """How many papers have each field."""
    keywords: dict[str, Counter[str]]
    """By era."""
    unrecognised_eras: Counter[str]
    """Given eras that are neither of the two."""
    conflicting_eras: int
    """Papers whose given era is not the one that their dates say."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def venues(self) -> list[str]:
        """The known venues, the largest first."""
        sizes = Counter(self.venue.tolist())
        return sorted(filter(None, sizes), key=lambda venue: (-sizes[venue], venue))

    @property
    def eras(self) -> list[str]:
        """The eras that have papers."""
        return [era for era in (PRE, POST, UNKNOWN) if (self.era == era).any()]

    def mask(self, era: str | None = None, venue: str | None = None) -> Bools:
        """For each paper, whether it is of this era and venue. None stands for any."""
        chosen = np.ones(len(self), bool)
        for column, value in ((self.era, era), (self.venue, venue)):
            if value is not None:
                chosen &= column == value
        return chosen

    def era_masks(self, included: Bools, venue: str | None = None) -> EraMasks:
        """The included papers of each era, at one venue or at all."""
        return EraMasks(self.mask(PRE, venue) & included, self.mask(POST, venue) & included)

    def subsets(self) -> Iterator[Subset]:
        """All papers, then each era, then each venue."""
        yield Subset(None, None, self.mask())
        yield from (Subset(era, None, self.mask(era)) for era in self.eras)
        yield from (Subset(None, venue, self.mask(venue=venue)) for venue in self.venues)

    def why_eras_cannot_be_compared(self) -> str | None:
        """The reason why the eras cannot be compared, or None if both have abstracts."""
        present = set(self.era[self.words["abstract"] > 0].tolist())
        if not present:
            return "no paper has an abstract"
        if present == {UNKNOWN}:
            return "no paper with an abstract has an era, a submission date, or a known venue and year"
        missing = [era for era in ERAS if era not in present]
        return f"no paper with an abstract is {ERA_NAMES[missing[0]].replace('P', 'p')}" if missing else None


def gather_corpus(papers: Iterable[Paper], options: CorpusOptions) -> Corpus:
    """Collect the facts of the papers in one pass."""
    columns: defaultdict[str, list[Any]] = defaultdict(list)
    coverage: Counter[str] = Counter(dict.fromkeys(_COVERAGE_FIELDS, 0))
    keywords: dict[str, Counter[str]] = {era: Counter() for era in (PRE, POST, UNKNOWN)}
    unrecognised_eras: Counter[str] = Counter()
    conflicting_eras = 0
    for paper in papers:
        era = era_of(paper, options.boundary, options.use_given_eras)
        if era.basis == "given":
            conflicting_eras += era_of(paper, options.boundary, use_given=False).name not in (
                era.name,
                UNKNOWN,
            )
        elif paper.era.strip().lower() not in ("", UNKNOWN) and given_era(paper.era) is None:
            unrecognised_eras[paper.era.strip()] += 1
        words = {level: count_words(level_text(paper, level)) for level in LEVELS}
        origin = str(paper.extra.get(ORIGIN_FIELD) or "").strip() or "not recorded"
        lookups = [work.resolved for work in paper.related if work.resolved is not None]
        facts = {
            **words,
            "id": paper.id,
            "text": paper.abstract,
            "era": era.name,
            "era_basis": era.basis,
            "venue": split_venue(paper.venue)[0],
            "year": year_of(paper),
            "accepted": _accepted(paper.extra.get("accepted")),
            "origin": origin if words["contributions"] else "",
            "items": len(paper.contributions),
            "citations": _citations(paper),
            "looked_up": len(lookups),
            "resolved": sum(lookups),
        }
        for name, value in facts.items():
            columns[name].append(value)
        coverage.update([name for name in _COVERAGE_FIELDS if words.get(name, getattr(paper, name))])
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
        unrecognised_eras=unrecognised_eras,
        conflicting_eras=conflicting_eras,
        **{name: np.array(columns[name], object) for name in ("era", "era_basis", "origin")},
        **{name: np.array(columns[name], float) for name in ("year", "accepted", "citations")},
        **{name: np.array(columns[name], int) for name in ("items", "looked_up", "resolved")},
    )
