"""The section on texts and metadata: lengths, compression, TL;DRs, contributions, keywords and citations."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np

from sciread.reports.corpus.builder import MAX_SHOWN_VENUES, ReportBuilder, cells, exact_estimate, share
from sciread.reports.corpus.facts import ERA_NAMES, LEVELS, Corpus, Subset
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import UNDEFINED, cell, format_number, rounded
from sciread.stats.estimate import undefined
from sciread.stats.means import mean

_MAX_SHOWN_ORIGINS = 20


def _most_common(counts: Counter[str]) -> list[tuple[str, int]]:
    """The names and their counts, the largest first and ties in alphabetical order."""
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _add_distribution(builder: ReportBuilder, name: str, values: Any, **keys: Any) -> ReportRow:
    """Add the values' mean to the list `name`, with their standard deviation and quartiles."""
    if not len(values):
        return builder.add(name, undefined("no paper has one"), **keys)
    quartiles = dict(zip(("q1", "median", "q3"), np.percentile(values, [25, 50, 75]).tolist(), strict=True))
    deviation = rounded(float(values.std(ddof=1))) if len(values) > 1 else None
    return builder.add(name, mean(values.astype(float)), **keys, sd=deviation, **quartiles)


def _mean_sd_cell(result: ReportRow, places: int = 0) -> Cell:
    if result["value"] is None:
        return Cell(UNDEFINED)
    deviation = "" if result["sd"] is None else f"± {result['sd']:,.{places}f}"
    return Cell(f"{result['value']:,.{places}f}", deviation)


def _subset_rows(corpus: Corpus, subsets: list[Subset], columns: list[list[Cell]]) -> list[list[Cell]]:
    """A row for all papers, and for each era and large venue that is not all of them."""
    shown = [None, *corpus.venues[:MAX_SHOWN_VENUES]]
    return [
        [Cell(venue or ERA_NAMES[era]), *line]
        for (era, venue, mask), line in zip(subsets, zip(*columns, strict=True), strict=True)
        if venue in shown and not (mask.all() and (era or venue))
    ]


def _add_lengths(builder: ReportBuilder, corpus: Corpus, subsets: list[Subset]) -> None:
    measures = [
        (level, "words", LEVELS[level], words) for level, words in corpus.words.items() if words.any()
    ]
    if corpus.items.any():
        measures.append(("contributions", "items", "Contribution items", corpus.items))
    if not measures:
        builder.skip("lengths", "lengths", "no paper has any text")
        return
    columns = []
    for level, unit, _, values in measures:
        results = [
            _add_distribution(
                builder, "lengths", values[mask & (values > 0)], level=level, unit=unit, era=era, venue=venue
            )
            for era, venue, mask in subsets
        ]
        columns.append([_mean_sd_cell(result, places=1 if unit == "items" else 0) for result in results])
    note = "Mean ± standard deviation over the papers that have the text. Words are separated by whitespace."
    headings = ["Papers", *(heading for _, _, heading, _ in measures)]
    builder.show(
        Table("corpus-lengths", "Length in words", headings, _subset_rows(corpus, subsets, columns), note)
    )


def _add_compression(builder: ReportBuilder, corpus: Corpus) -> None:
    rows = []
    for longer, shorter in combinations([level for level in LEVELS if level != "introduction"], 2):
        both = (corpus.words[longer] > 0) & (corpus.words[shorter] > 0)
        if both.any():
            longer_words, shorter_words = corpus.words[longer][both], corpus.words[shorter][both]
            ratio = mean(longer_words / shorter_words, weights=shorter_words.astype(float))
            result = builder.add("compression", ratio, level=longer, other=shorter)
            rows.append([*cells(f"{LEVELS[longer]} → {LEVELS[shorter]}", result["n"]), cell(result)])
    if not rows:
        builder.skip("compression", "compression ratios", "no paper has texts at two levels")
        return
    note = (
        "Words at the first level for each word at the second, over the papers that have both. 95% intervals."
    )
    builder.show(Table("corpus-compression", "Compression", ["Levels", "Papers", "Ratio"], rows, note))


def _add_tldrs(builder: ReportBuilder, corpus: Corpus, subsets: list[Subset]) -> None:
    has_tldr = corpus.words["tldr"] > 0
    results = [
        builder.add(
            "tldr_share", share(has_tldr[mask]), era=era, venue=venue, count=int(has_tldr[mask].sum())
        )
        for era, venue, mask in subsets
    ]
    if not has_tldr.any():
        builder.skip("tldr_share", "table of TL;DRs", "no paper has one")
        return
    columns = [
        cells(*(result["count"] for result in results)),
        [cell(result, "percent") for result in results],
    ]
    rows = _subset_rows(corpus, subsets, columns)
    builder.show(
        Table("corpus-tldrs", "Papers with a TL;DR", ["Papers", "Count", "Share"], rows, "95% intervals.")
    )


def _add_origins(builder: ReportBuilder, corpus: Corpus) -> None:
    origins = Counter(filter(None, corpus.origin.tolist()))
    if not origins:
        builder.skip("contribution_origins", "table of contributions", "no paper has any")
        return
    rows = []
    for origin, size in _most_common(origins):
        mask, fraction = corpus.origin == origin, size / origins.total()
        items, words = (
            float(values[mask].mean()) for values in (corpus.items, corpus.words["contributions"])
        )
        fields = {"count": size, "mean_items": rounded(items), "mean_words": rounded(words)}
        builder.add(
            "contribution_origins", exact_estimate(fraction, origins.total()), origin=origin, **fields
        )
        rows.append(cells(origin, size, format_number(fraction, "percent"), f"{items:.1f}", f"{words:,.0f}"))
    headings = ["Origin", "Papers", "Share", "Mean items", "Mean words"]
    builder.show(
        Table("corpus-contributions", "Contributions by origin", headings, rows[:_MAX_SHOWN_ORIGINS])
    )


def _add_coverage(builder: ReportBuilder, corpus: Corpus) -> None:
    rows = []
    for name, size in _most_common(corpus.coverage):
        builder.add("coverage", exact_estimate(size / len(corpus), len(corpus)), field=name, count=size)
        if size:
            rows.append(cells(name, size, format_number(size / len(corpus), "percent")))
    absent = sorted(name for name, size in corpus.coverage.items() if not size)
    note = f"No paper has: {', '.join(absent)}." if absent else ""
    builder.show(Table("corpus-coverage", "Metadata coverage", ["Field", "Papers", "Share"], rows, note))


def _add_keywords(builder: ReportBuilder, corpus: Corpus, top: int) -> None:
    counts = sum(corpus.keywords.values(), Counter[str]())
    if not counts:
        builder.skip("keywords", "top keywords", "no paper has keywords")
        return
    eras = corpus.eras if len(corpus.eras) > 1 else []
    rows = []
    for keyword, size in _most_common(counts)[:top]:
        by_era = {era.replace("-", "_"): found[keyword] for era, found in corpus.keywords.items()}
        builder.add("keywords", exact_estimate(size, corpus.coverage["keywords"]), keyword=keyword, **by_era)
        rows.append(cells(keyword, size, *(corpus.keywords[era][keyword] for era in eras)))
    headings = ["Keyword", "Papers", *(ERA_NAMES[era] for era in eras)]
    builder.show(
        Table("corpus-keywords", "Most frequent keywords", headings, rows, "Letter case is ignored.")
    )


def _add_citations(builder: ReportBuilder, corpus: Corpus, subsets: list[Subset]) -> None:
    known = ~np.isnan(corpus.citations)
    if not known.any():
        builder.skip("citations", "citation counts", "no paper has an introduction or related papers")
        return
    cited, resolved = [], []
    for era, venue, mask in subsets:
        keys = {"era": era, "venue": venue}
        cited.append(
            _add_distribution(
                builder, "citations", corpus.citations[mask & known], measure="per_paper", **keys
            )
        )
        tried = mask & (corpus.looked_up > 0)
        looked_up, found = corpus.looked_up[tried], corpus.resolved[tried]
        rate = undefined("no citation was looked up")
        if tried.any():
            rate = mean(
                found / looked_up,
                bounds=(0, 1),
                weights=looked_up.astype(float),
                step=float(1 / looked_up.mean()),
            )
        resolved.append(
            builder.add("citations", rate, measure="resolution_rate", **keys, looked_up=int(looked_up.sum()))
        )
    columns = [
        [_mean_sd_cell(result, 1) for result in cited],
        [cell(result, "percent") for result in resolved],
    ]
    note = (
        "Citations are a paper's related papers, or else the different works that its introduction cites (mean ± "
        "standard deviation). Resolved is the share of those looked up that were found (95% interval)."
    )
    if not corpus.looked_up.any():
        note += " None was looked up: sciread resolve does that."
    rows = _subset_rows(corpus, subsets, columns)
    builder.show(
        Table("corpus-citations", "Citations", ["Papers", "Citations per paper", "Resolved"], rows, note)
    )


def add_section(builder: ReportBuilder, corpus: Corpus, options: CorpusOptions) -> None:
    subsets = list(corpus.subsets())
    builder.start_section("description", "Texts and metadata")
    _add_lengths(builder, corpus, subsets)
    _add_compression(builder, corpus)
    _add_tldrs(builder, corpus, subsets)
    _add_origins(builder, corpus)
    _add_keywords(builder, corpus, options.top)
    _add_citations(builder, corpus, subsets)
    _add_coverage(builder, corpus)
