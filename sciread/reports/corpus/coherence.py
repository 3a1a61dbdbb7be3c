"""Whether a paper's abstract, contributions and TL;DR find each other among those of all papers."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sciread.progress import Progress
from sciread.reports.corpus.builder import ReportBuilder, cells, share
from sciread.reports.corpus.facts import ERA_NAMES, LEVELS, Corpus, shuffle_key
from sciread.reports.document import Cell, Points, ReportRow, Table
from sciread.reports.rows import cell, distinct, format_estimate, format_number, join_words, rounded, select
from sciread.stats.estimate import Estimate, Floats, Ints
from sciread.stats.means import mean
from sciread.stats.retrieval import project_to_plane, rank_partners

SHORT_LEVELS = ("tldr", "contributions", "abstract")
Digests = NDArray[Any]
"""The hashes of texts, by which their vectors are stored."""
_Setting = Literal["references", "system", "system_to_references"]
_STATISTICS = {"recall_at_1": "R@1", "recall_at_5": "R@5", "recall_at_10": "R@10", "mrr": "MRR"}
_SETTINGS: dict[_Setting, str] = {
    "references": "Retrieval between the levels of the references",
    "system": "Retrieval between the levels of each system",
    "system_to_references": "Retrieval from each system to the references",
}
_MAX_MAPPED_PAPERS = 500
_BATCH_ROWS = 2000


class TextKind(NamedTuple):
    """The texts that one system wrote at one level. The system None stands for the references."""

    system: str | None
    level: str


class PaperTexts(NamedTuple):
    """The texts of one kind."""

    papers: Ints
    """The positions in the corpus of the papers that have such a text, ascending."""
    digests: Digests


class NotEmbedded(NamedTuple):
    """Why there are no embeddings, for the report to say."""

    reason: str


class _Search(NamedTuple):
    """A retrieval in which each text of one kind looks for its own paper's among those of another."""

    setting: _Setting
    query: TextKind
    target: TextKind


@dataclass(frozen=True)
class EmbeddedTexts:
    """Texts that have been embedded. Their vectors are fetched two kinds at a time, to bound memory."""

    model: str
    texts: Mapping[TextKind, PaperTexts]
    vectors: Callable[[Digests], Floats]
    truncated: int
    """How many texts were longer than the model reads."""


class _PairedVectors:
    """The vectors of two kinds of text, and the papers that have both.

    Equal texts share a vector. `query_rows` and `target_rows` give each paper's, and `copies` says how many
    papers each target stands for.
    """

    def __init__(self, embedded: EmbeddedTexts, query: TextKind, target: TextKind) -> None:
        queries, targets = embedded.texts[query], embedded.texts[target]
        self.papers, in_queries, in_targets = np.intersect1d(
            queries.papers, targets.papers, assume_unique=True, return_indices=True
        )
        self.candidates = len(targets.papers)
        digests, self.query_rows = np.unique(queries.digests[in_queries], return_inverse=True)
        self.queries = embedded.vectors(digests)
        digests, rows, self.copies = np.unique(targets.digests, return_inverse=True, return_counts=True)
        self.targets, self.target_rows = embedded.vectors(digests), rows[in_targets]

    def similarities(self) -> Floats:
        """The cosine similarity of each paper's two texts."""
        batches = [slice(start, start + _BATCH_ROWS) for start in range(0, len(self.papers), _BATCH_ROWS)]
        products = [
            (self.queries[self.query_rows[batch]] * self.targets[self.target_rows[batch]]).sum(1, float)
            for batch in batches
        ]
        return np.concatenate(products)

    def similarity_to_others(self, within_papers: Floats) -> float:
        """The mean similarity among the same papers' texts, over the pairs that are of different papers."""
        n = len(within_papers)
        query_sum = (
            np.bincount(self.query_rows, minlength=len(self.queries)).astype(np.float32) @ self.queries
        )
        target_sum = (
            np.bincount(self.target_rows, minlength=len(self.targets)).astype(np.float32) @ self.targets
        )
        return float((query_sum.astype(float) @ target_sum - within_papers.sum()) / (n * (n - 1)))


def _searches(embedded: EmbeddedTexts) -> Iterator[_Search]:
    """Every search for which at least two papers have both texts."""
    systems = sorted({kind.system for kind in embedded.texts if kind.system is not None})
    wanted = [
        _Search(
            "references" if system is None else "system", TextKind(system, first), TextKind(system, second)
        )
        for system in (None, *systems)
        for first, second in permutations(SHORT_LEVELS, 2)
    ]
    wanted += [
        _Search("system_to_references", TextKind(system, first), TextKind(None, second))
        for system in systems
        for first, second in product(SHORT_LEVELS, repeat=2)
    ]
    for search in wanted:
        queries, targets = embedded.texts.get(search.query), embedded.texts.get(search.target)
        if queries and targets and len(np.intersect1d(queries.papers, targets.papers)) > 1:
            yield search


def _add_retrieval(builder: ReportBuilder, pair: _PairedVectors, **keys: Any) -> None:
    found = rank_partners(pair.queries, pair.query_rows, pair.targets, pair.copies, pair.target_rows)
    values = [*(found.recall(k) for k in (1, 5, 10)), found.reciprocal_rank()]
    for statistic, each in zip(_STATISTICS, values, strict=True):
        builder.add("retrieval", share(each), **keys, statistic=statistic, candidates=pair.candidates)


def _show_retrieval(builder: ReportBuilder, model: str) -> None:
    for setting, title in _SETTINGS.items():
        results = select(builder.lists["retrieval"], setting=setting)
        by_system = setting != "references"
        key_headings = ["System", "Direction"] if by_system else ["Direction"]
        rows = []
        for start in range(0, len(results), len(_STATISTICS)):
            first, *others = results[start : start + len(_STATISTICS)]
            direction = f"{LEVELS[first['query']]} → {LEVELS[first['target']]}"
            keys = [first["system"] or "(unnamed)", direction] if by_system else [direction]
            figures = [
                format_number(result["value"], "percent").removesuffix("%") for result in (first, *others)
            ]
            rows.append(cells(*keys, *figures, first["n"], first["candidates"]))
        headings = [*key_headings, *_STATISTICS.values(), "Queries", "Among"]
        note = (
            f"In percent. Each text looks for its own paper's among all texts of the other kind, by the cosine "
            f"similarity of {model} embeddings. Equal texts share their ranks."
        )
        if rows:
            builder.show(
                Table(f"corpus-retrieval-{setting}", title, headings, rows, note, keys=len(key_headings))
            )


def _show_distances(builder: ReportBuilder) -> None:
    rows = []
    for result in builder.lists["paper_distance"]:
        levels = (
            "All pairs"
            if result["level"] is None
            else f"{LEVELS[result['level']]}, {LEVELS[result['other']]}"
        )
        writer = "References" if result["system"] is None else result["system"] or "(unnamed)"
        between = "" if result["level"] is None else format_number(result["between_papers"], places=3)
        rows.append([*cells(writer, levels, result["n"]), cell(result, places=3), Cell(between)])
    headings = ["Texts", "Levels", "Papers", "Within a paper", "Between papers"]
    note = "Mean cosine distance (1 less the similarity), with 95% intervals."
    if rows:
        builder.show(Table("corpus-distance", "Distance between levels", headings, rows, note, keys=2))


def _show_similarities(builder: ReportBuilder) -> None:
    results = builder.lists["reference_similarity"]
    eras = distinct(results, "era")
    found: defaultdict[tuple[str, str], dict[str | None, ReportRow]] = defaultdict(dict)
    for result in results:
        found[result["system"] or "(unnamed)", LEVELS[result["level"]]][result["era"]] = result
    rows = [[*cells(*keys), *(cell(line.get(era), places=3) for era in eras)] for keys, line in found.items()]
    if rows:
        title = "Similarity of each output to its reference"
        note = "Mean cosine similarity, with 95% intervals."
        headings = ["System", "Level", *(ERA_NAMES[era] for era in eras)]
        builder.show(Table("corpus-similarity", title, headings, rows, note, keys=2))


def _add_embedding_map(builder: ReportBuilder, corpus: Corpus, embedded: EmbeddedTexts, seed: int) -> None:
    """Add a plot of the references on their first two principal components."""
    references = {level: texts for (system, level), texts in embedded.texts.items() if system is None}
    level_counts = np.bincount(
        np.concatenate([np.zeros(0, int), *(papers for papers, _ in references.values())])
    )
    # Papers with the most levels come first, as they show whether levels or topics make the clusters.
    ranked = sorted(
        np.flatnonzero(level_counts), key=lambda at: (-level_counts[at], shuffle_key(corpus.ids[at], seed))
    )
    chosen = ranked[:_MAX_MAPPED_PAPERS]
    wanted = set(chosen)
    points = [
        (level, paper, digest)
        for level, (papers, digests) in sorted(references.items())
        for paper, digest in zip(papers, digests, strict=True)
        if paper in wanted
    ]
    if len(points) < 3:
        return
    coordinates, explained = project_to_plane(embedded.vectors(np.array([digest for _, _, digest in points])))
    series: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    for (level, paper, _), (x, y) in zip(points, coordinates.round(4).tolist(), strict=True):
        builder.add(
            "embedding_map", Estimate(x, n=1), paper=corpus.ids[paper], level=level, x=x + 0.0, y=y + 0.0
        )
        series[LEVELS[level]].append((x, y))
    title = f"The references of {len(chosen):,} papers on two principal components ({explained:.0%} of the variance)"
    builder.show(Points("corpus-embedding-map", title, "First component", "Second component", {**series}))


def _add_rows(builder: ReportBuilder, corpus: Corpus, embedded: EmbeddedTexts, progress: Progress) -> None:
    """Run every search, and add the rows of retrieval, distance and similarity."""
    searches = list(_searches(embedded))
    distances: defaultdict[str | None, list[tuple[Ints, Floats]]] = defaultdict(list)
    eras = [None, *corpus.eras] if len(corpus.eras) > 1 else [None]
    for done, (setting, query_kind, target_kind) in enumerate(searches):
        progress(done, len(searches))
        system, query, target = query_kind.system, query_kind.level, target_kind.level
        pair = _PairedVectors(embedded, query_kind, target_kind)
        _add_retrieval(
            builder, pair, setting=setting, system=system, query=query, target=target, model=embedded.model
        )
        within_papers = pair.similarities()
        if setting != "system_to_references" and (query, target) in combinations(SHORT_LEVELS, 2):
            between = rounded(round(1 - pair.similarity_to_others(within_papers), 6))
            builder.add(
                "paper_distance",
                mean(1 - within_papers),
                system=system,
                level=query,
                other=target,
                between_papers=between,
            )
            distances[system].append((pair.papers, 1 - within_papers))
        elif query == target:
            for era in eras:
                if (chosen := corpus.mask(era)[pair.papers]).any():
                    builder.add(
                        "reference_similarity",
                        mean(within_papers[chosen]),
                        system=system,
                        level=query,
                        era=era,
                    )
        del pair
    for system, parts in distances.items():
        if len(parts) > 1:
            papers, values = (np.concatenate(column) for column in zip(*parts, strict=True))
            pairs = np.bincount(papers)
            each = np.bincount(papers, values)[pairs > 0] / pairs[pairs > 0]
            builder.add(
                "paper_distance", mean(each), system=system, level=None, other=None, between_papers=None
            )
    builder.lists["paper_distance"].sort(
        key=lambda result: (result["system"] is not None, result["system"] or "")
    )


def add_section(
    builder: ReportBuilder,
    corpus: Corpus,
    embedded: EmbeddedTexts | NotEmbedded,
    seed: int,
    progress: Progress,
) -> None:
    builder.start_section("coherence", "Coherence across levels")
    if isinstance(embedded, NotEmbedded):
        builder.skip("retrieval", "retrieval", embedded.reason)
        return
    _add_rows(builder, corpus, embedded, progress)
    _show_retrieval(builder, embedded.model)
    absent = [LEVELS[level] for level in SHORT_LEVELS if TextKind(None, level) not in embedded.texts]
    if absent:
        builder.skip(
            "retrieval", f"retrieval with the references' {join_words(absent)}", "no paper has that text"
        )
    elif not builder.lists["retrieval"]:
        builder.skip("retrieval", "retrieval", "fewer than two papers have texts at two levels")
    _show_distances(builder)
    _show_similarities(builder)
    _add_embedding_map(builder, corpus, embedded, seed)
    recalls = select(builder.lists["retrieval"], setting="references", statistic="recall_at_1")
    if recalls:
        hit = (select(recalls, target="abstract") or recalls)[0]
        text = (
            f"{LEVELS[hit['query']]} → {LEVELS[hit['target']]}: {format_estimate(hit, 'percent')} of {hit['n']:,} "
            f"texts find their own paper first among {hit['candidates']:,}, with {embedded.model}."
        )
        builder.add_finding("retrieval", text, Estimate(hit["value"], hit["low"], hit["high"], hit["n"]))
    if embedded.truncated:
        total = sum(len(papers) for papers, _ in embedded.texts.values())
        text = f"{embedded.model} read only the beginning of {embedded.truncated:,} of the {total:,} texts."
        builder.add_warning("cut_texts", text, Estimate(embedded.truncated, n=total))
