"""Whether a paper's abstract, contributions and TL;DR find each other among those of all papers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sciread.progress import Progress
from sciread.reports.corpus.draft import Draft, cells, share
from sciread.reports.corpus.facts import ERA_NAMES, LEVELS, Corpus, lot
from sciread.reports.document import Cell, Points, ReportRow, Table
from sciread.reports.rows import cell, distinct, figure, listing, phrase, rounded, select
from sciread.stats.estimate import Estimate, Floats, Ints
from sciread.stats.means import mean
from sciread.stats.retrieval import places, plane

SHORT_LEVELS = ("tldr", "contributions", "abstract")
Shelf = tuple[str | None, str]
"""A system (None for the references) and a level."""
Digests = NDArray[Any]
_STATISTICS = {"recall_at_1": "R@1", "recall_at_5": "R@5", "recall_at_10": "R@10", "mrr": "MRR"}
_SETTINGS = {
    "references": "Retrieval between the levels of the references",
    "system": "Retrieval between the levels of each system",
    "system_to_references": "Retrieval from each system to the references",
}
_MAPPED_PAPERS = 500
_ROWS_AT_ONCE = 2000


@dataclass(frozen=True)
class Embedded:
    """Texts that have been embedded. Their vectors are fetched two shelves at a time, to bound memory."""

    model: str
    shelves: Mapping[Shelf, tuple[Ints, Digests]]
    """The places in the corpus of the papers that have such a text, rising, and each text's digest."""
    vectors: Callable[[Digests], Floats]
    cut: int
    """How many texts were longer than the model reads."""


class _Pair:
    """Two shelves, and the papers that are on both."""

    def __init__(self, embedded: Embedded, first: Shelf, second: Shelf) -> None:
        (ours, our_digests), (theirs, their_digests) = embedded.shelves[first], embedded.shelves[second]
        self.papers, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        self.candidates = len(theirs)
        digests, self.asked = np.unique(our_digests[here], return_inverse=True)
        self.queries = embedded.vectors(digests)
        digests, rows, self.copies = np.unique(their_digests, return_inverse=True, return_counts=True)
        self.targets, self.partners = embedded.vectors(digests), rows[there]

    def similarities(self) -> Floats:
        parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self.papers), _ROWS_AT_ONCE)]
        products = [
            (self.queries[self.asked[p]] * self.targets[self.partners[p]]).sum(1, float) for p in parts
        ]
        return np.concatenate(products)

    def similarity_to_others(self, own: Floats) -> float:
        """The mean over the same papers' texts, where the two are of different papers."""
        n = len(own)
        ours = np.bincount(self.asked, minlength=len(self.queries)).astype(np.float32) @ self.queries
        theirs = np.bincount(self.partners, minlength=len(self.targets)).astype(np.float32) @ self.targets
        return float((ours.astype(float) @ theirs - own.sum()) / (n * (n - 1)))


def _searches(embedded: Embedded) -> Iterator[tuple[str, Shelf, Shelf]]:
    systems = sorted({system for system, _ in embedded.shelves if system is not None})
    wanted: list[tuple[str, Shelf, Shelf]] = [
        ("references" if system is None else "system", (system, first), (system, second))
        for system in (None, *systems)
        for first, second in permutations(SHORT_LEVELS, 2)
    ]
    wanted += [
        ("system_to_references", (system, first), (None, second))
        for system in systems
        for first, second in product(SHORT_LEVELS, repeat=2)
    ]
    for setting, first, second in wanted:
        papers = [embedded.shelves[shelf][0] for shelf in (first, second) if shelf in embedded.shelves]
        if len(papers) == 2 and len(np.intersect1d(papers[0], papers[1])) > 1:
            yield setting, first, second


def _retrieve(draft: Draft, pair: _Pair, **keys: Any) -> None:
    found = places(pair.queries, pair.asked, pair.targets, pair.copies, pair.partners)
    values = [*(found.recall(k) for k in (1, 5, 10)), found.reciprocal_rank()]
    for statistic, each in zip(_STATISTICS, values, strict=True):
        draft.add("retrieval", share(each), **keys, statistic=statistic, candidates=pair.candidates)


def _retrieval_tables(draft: Draft, model: str) -> None:
    for setting, title in _SETTINGS.items():
        results = select(draft.lists["retrieval"], setting=setting)
        named = setting != "references"
        rows = []
        for start in range(0, len(results), len(_STATISTICS)):
            first, *others = results[start : start + len(_STATISTICS)]
            keys = [first["system"] or "(unnamed)"] * named + [
                f"{LEVELS[first['query']]} → {LEVELS[first['target']]}"
            ]
            figures = [figure(result["value"], "percent").removesuffix("%") for result in (first, *others)]
            rows.append(cells(*keys, *figures, first["n"], first["candidates"]))
        headings = [*["System"] * named, "Direction", *_STATISTICS.values(), "Queries", "Among"]
        about = (
            f"In percent. Each text looks for its own paper's among all texts of the other kind, by the cosine "
            f"similarity of {model} embeddings. Equal texts share their ranks."
        )
        if rows:
            draft.show(Table(f"corpus-retrieval-{setting}", title, headings, rows, about, keys=1 + named))


def _distance_table(draft: Draft) -> None:
    rows = []
    for result in draft.lists["paper_distance"]:
        levels = (
            "All pairs"
            if result["level"] is None
            else f"{LEVELS[result['level']]}, {LEVELS[result['other']]}"
        )
        writer = "References" if result["system"] is None else result["system"] or "(unnamed)"
        between = "" if result["level"] is None else figure(result["between_papers"], places=3)
        rows.append([*cells(writer, levels, result["n"]), cell(result, places=3), Cell(between)])
    headings = ["Texts", "Levels", "Papers", "Within a paper", "Between papers"]
    about = "Mean cosine distance (1 less the similarity), with 95% intervals."
    if rows:
        draft.show(Table("corpus-distance", "Distance between levels", headings, rows, about, keys=2))


def _similarity_table(draft: Draft) -> None:
    results = draft.lists["reference_similarity"]
    eras = distinct(results, "era")
    found: defaultdict[tuple[str, str], dict[str | None, ReportRow]] = defaultdict(dict)
    for result in results:
        found[result["system"] or "(unnamed)", LEVELS[result["level"]]][result["era"]] = result
    rows = [[*cells(*keys), *(cell(line.get(era), places=3) for era in eras)] for keys, line in found.items()]
    if rows:
        title, about = (
            "Similarity of each output to its reference",
            "Mean cosine similarity, with 95% intervals.",
        )
        headings = ["System", "Level", *(ERA_NAMES[era] for era in eras)]
        draft.show(Table("corpus-similarity", title, headings, rows, about, keys=2))


def _map(draft: Draft, corpus: Corpus, embedded: Embedded, seed: int) -> None:
    shelves = {level: shelf for (system, level), shelf in embedded.shelves.items() if system is None}
    levels = np.bincount(np.concatenate([np.zeros(0, int), *(papers for papers, _ in shelves.values())]))
    # Papers with the most levels come first, as they show whether levels or topics make the clusters.
    chosen = sorted(np.flatnonzero(levels), key=lambda at: (-levels[at], lot(corpus.ids[at], seed)))[
        :_MAPPED_PAPERS
    ]
    wanted = set(chosen)
    points = [
        (level, paper, digest)
        for level, (papers, digests) in sorted(shelves.items())
        for paper, digest in zip(papers, digests, strict=True)
        if paper in wanted
    ]
    if len(points) < 3:
        return
    spots, held = plane(embedded.vectors(np.array([digest for _, _, digest in points])))
    series: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for (level, paper, _), (x, y) in zip(points, spots.round(4).tolist(), strict=True):
        draft.add(
            "embedding_map", Estimate(x, n=1), paper=corpus.ids[paper], level=level, x=x + 0.0, y=y + 0.0
        )
        series[LEVELS[level]].append((x, y))
    title = (
        f"The references of {len(chosen):,} papers on two principal components ({held:.0%} of the variance)"
    )
    draft.show(Points("corpus-embedding-map", title, "First component", "Second component", {**series}))


def _measure(draft: Draft, corpus: Corpus, embedded: Embedded, progress: Progress) -> None:
    searches = list(_searches(embedded))
    distances: defaultdict[str | None, list[tuple[Ints, Floats]]] = defaultdict(list)
    for done, (setting, (system, query), second) in enumerate(searches):
        progress(done, len(searches))
        pair, target = _Pair(embedded, (system, query), second), second[1]
        _retrieve(
            draft, pair, setting=setting, system=system, query=query, target=target, model=embedded.model
        )
        own = pair.similarities()
        if setting != "system_to_references" and (query, target) in combinations(SHORT_LEVELS, 2):
            between = rounded(round(1 - pair.similarity_to_others(own), 6))
            draft.add(
                "paper_distance",
                mean(1 - own),
                system=system,
                level=query,
                other=target,
                between_papers=between,
            )
            distances[system].append((pair.papers, 1 - own))
        elif query == target:
            for era in (None, *corpus.eras) if len(corpus.eras) > 1 else (None,):
                if (chosen := corpus.among(era)[pair.papers]).any():
                    draft.add("reference_similarity", mean(own[chosen]), system=system, level=query, era=era)
        del pair
    for system, parts in distances.items():
        if len(parts) > 1:
            papers, values = (np.concatenate(column) for column in zip(*parts, strict=True))
            pairs = np.bincount(papers)
            each = np.bincount(papers, values)[pairs > 0] / pairs[pairs > 0]
            draft.add(
                "paper_distance", mean(each), system=system, level=None, other=None, between_papers=None
            )
    draft.lists["paper_distance"].sort(
        key=lambda result: (result["system"] is not None, result["system"] or "")
    )


def write(draft: Draft, corpus: Corpus, embedded: Embedded | str, seed: int, progress: Progress) -> None:
    """`embedded` is the reason where nothing was embedded."""
    draft.section("coherence", "Coherence across levels")
    if isinstance(embedded, str):
        draft.skip("retrieval", "retrieval", embedded)
        return
    _measure(draft, corpus, embedded, progress)
    _retrieval_tables(draft, embedded.model)
    absent = [LEVELS[level] for level in SHORT_LEVELS if (None, level) not in embedded.shelves]
    if absent:
        draft.skip("retrieval", f"retrieval with the references' {listing(absent)}", "no paper has that text")
    elif not draft.lists["retrieval"]:
        draft.skip("retrieval", "retrieval", "fewer than two papers have texts at two levels")
    _distance_table(draft)
    _similarity_table(draft)
    _map(draft, corpus, embedded, seed)
    hits = select(draft.lists["retrieval"], setting="references", statistic="recall_at_1")
    for best in (select(hits, target="abstract") or hits)[:1]:
        text = (
            f"{LEVELS[best['query']]} → {LEVELS[best['target']]}: {phrase(best, 'percent')} of {best['n']:,} "
            f"texts find their own paper first among {best['candidates']:,}, with {embedded.model}."
        )
        draft.find("retrieval", text, Estimate(best["value"], best["low"], best["high"], best["n"]))
    if embedded.cut:
        total = sum(len(papers) for papers, _ in embedded.shelves.values())
        text = f"{embedded.model} read only the beginning of {embedded.cut:,} of the {total:,} texts."
        draft.warn("cut_texts", text, Estimate(embedded.cut, n=total))
