"""Lengths, compression, TL;DRs, contributions, metadata, keywords and citations."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np

from sciread.reports.corpus.draft import SHOWN_VENUES, Draft, cells, share, tally
from sciread.reports.corpus.facts import ERA_NAMES, LEVELS, Corpus
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import UNDEFINED, cell, figure, rounded
from sciread.stats.estimate import Bools, undefined
from sciread.stats.means import mean

Slice = tuple[str | None, str | None, Bools]


def _spread(draft: Draft, name: str, values: Any, **keys: Any) -> ReportRow:
    """The mean, with the standard deviation and quartiles."""
    if not len(values):
        return draft.add(name, undefined("no paper has one"), **keys)
    quartiles = dict(zip(("q1", "median", "q3"), np.percentile(values, [25, 50, 75]).tolist(), strict=True))
    deviation = rounded(float(values.std(ddof=1))) if len(values) > 1 else None
    return draft.add(name, mean(values.astype(float)), **keys, sd=deviation, **quartiles)


def _spread_cell(result: ReportRow, places: int = 0) -> Cell:
    if result["value"] is None:
        return Cell(UNDEFINED)
    deviation = "" if result["sd"] is None else f"± {result['sd']:,.{places}f}"
    return Cell(f"{result['value']:,.{places}f}", deviation)


def _by_slice(corpus: Corpus, slices: list[Slice], columns: list[list[Cell]]) -> list[list[Cell]]:
    """A row for all papers, and for each era and large venue that is not all of them."""
    shown = [None, *corpus.venues[:SHOWN_VENUES]]
    return [
        [Cell(venue or ERA_NAMES[era]), *line]
        for (era, venue, chosen), line in zip(slices, zip(*columns, strict=True), strict=True)
        if venue in shown and not (chosen.all() and (era or venue))
    ]


def _lengths(draft: Draft, corpus: Corpus, slices: list[Slice]) -> None:
    measures = [
        (level, "words", LEVELS[level], words) for level, words in corpus.words.items() if words.any()
    ]
    if corpus.items.any():
        measures.append(("contributions", "items", "Contribution items", corpus.items))
    if not measures:
        draft.skip("lengths", "lengths", "no paper has any text")
        return
    columns = []
    for level, unit, _, values in measures:
        results = [
            _spread(
                draft, "lengths", values[chosen & (values > 0)], level=level, unit=unit, era=era, venue=venue
            )
            for era, venue, chosen in slices
        ]
        columns.append([_spread_cell(result, places=int(unit == "items")) for result in results])
    note = "Mean ± standard deviation over the papers that have the text. Words are separated by whitespace."
    headings = ["Papers", *(heading for _, _, heading, _ in measures)]
    draft.show(Table("corpus-lengths", "Length in words", headings, _by_slice(corpus, slices, columns), note))


def _compression(draft: Draft, corpus: Corpus) -> None:
    rows = []
    for longer, shorter in combinations([level for level in LEVELS if level != "introduction"], 2):
        both = (corpus.words[longer] > 0) & (corpus.words[shorter] > 0)
        if both.any():
            above, below = corpus.words[longer][both], corpus.words[shorter][both]
            ratio = mean(above / below, weights=below.astype(float))
            result = draft.add("compression", ratio, level=longer, other=shorter)
            rows.append([*cells(f"{LEVELS[longer]} → {LEVELS[shorter]}", result["n"]), cell(result)])
    if not rows:
        draft.skip("compression", "compression ratios", "no paper has texts at two levels")
        return
    note = (
        "Words at the first level for each word at the second, over the papers that have both. 95% intervals."
    )
    draft.show(Table("corpus-compression", "Compression", ["Levels", "Papers", "Ratio"], rows, note))


def _tldrs(draft: Draft, corpus: Corpus, slices: list[Slice]) -> None:
    has = corpus.words["tldr"] > 0
    results = [
        draft.add("tldr_share", share(has[chosen]), era=era, venue=venue, count=int(has[chosen].sum()))
        for era, venue, chosen in slices
    ]
    if not has.any():
        draft.skip("tldr_share", "table of TL;DRs", "no paper has one")
        return
    columns = [
        cells(*(result["count"] for result in results)),
        [cell(result, "percent") for result in results],
    ]
    rows = _by_slice(corpus, slices, columns)
    draft.show(
        Table("corpus-tldrs", "Papers with a TL;DR", ["Papers", "Count", "Share"], rows, "95% intervals.")
    )


def _origins(draft: Draft, corpus: Corpus) -> None:
    origins = Counter(filter(None, corpus.origin.tolist()))
    if not origins:
        draft.skip("contribution_origins", "table of contributions", "no paper has any")
        return
    rows = []
    for origin, size in sorted(origins.items(), key=lambda item: (-item[1], item[0])):
        chosen, part = corpus.origin == origin, size / origins.total()
        items, words = (
            float(values[chosen].mean()) for values in (corpus.items, corpus.words["contributions"])
        )
        more = {"count": size, "mean_items": rounded(items), "mean_words": rounded(words)}
        draft.add("contribution_origins", tally(part, origins.total()), origin=origin, **more)
        rows.append(cells(origin, size, figure(part, "percent"), f"{items:.1f}", f"{words:,.0f}"))
    headings = ["Origin", "Papers", "Share", "Mean items", "Mean words"]
    draft.show(Table("corpus-contributions", "Contributions by origin", headings, rows[:20]))


def _coverage(draft: Draft, corpus: Corpus) -> None:
    rows = []
    for name, size in sorted(corpus.coverage.items(), key=lambda item: (-item[1], item[0])):
        draft.add("coverage", tally(size / len(corpus), len(corpus)), field=name, count=size)
        if size:
            rows.append(cells(name, size, figure(size / len(corpus), "percent")))
    absent = sorted(name for name, size in corpus.coverage.items() if not size)
    note = f"No paper has: {', '.join(absent)}." if absent else ""
    draft.show(Table("corpus-coverage", "Metadata coverage", ["Field", "Papers", "Share"], rows, note))


def _keywords(draft: Draft, corpus: Corpus, top: int) -> None:
    counts = sum(corpus.keywords.values(), Counter[str]())
    if not counts:
        draft.skip("keywords", "top keywords", "no paper has keywords")
        return
    eras = corpus.eras if len(corpus.eras) > 1 else []
    rows = []
    for keyword, size in sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:top]:
        by_era = {era.replace("-", "_"): found[keyword] for era, found in corpus.keywords.items()}
        draft.add("keywords", tally(size, corpus.coverage["keywords"]), keyword=keyword, **by_era)
        rows.append(cells(keyword, size, *(corpus.keywords[era][keyword] for era in eras)))
    headings = ["Keyword", "Papers", *(ERA_NAMES[era] for era in eras)]
    draft.show(Table("corpus-keywords", "Most frequent keywords", headings, rows, "Letter case is ignored."))


def _citations(draft: Draft, corpus: Corpus, slices: list[Slice]) -> None:
    known = ~np.isnan(corpus.citations)
    if not known.any():
        draft.skip("citations", "citation counts", "no paper has an introduction or related papers")
        return
    cited, resolved = [], []
    for era, venue, chosen in slices:
        keys = {"era": era, "venue": venue}
        cited.append(
            _spread(draft, "citations", corpus.citations[chosen & known], measure="per_paper", **keys)
        )
        tried = chosen & (corpus.looked_up > 0)
        asked, found = corpus.looked_up[tried], corpus.resolved[tried]
        rate = undefined("no citation was looked up")
        if tried.any():
            rate = mean(
                found / asked, bounds=(0, 1), weights=asked.astype(float), step=float(1 / asked.mean())
            )
        resolved.append(
            draft.add("citations", rate, measure="resolution_rate", **keys, looked_up=int(asked.sum()))
        )
    columns = [
        [_spread_cell(result, 1) for result in cited],
        [cell(result, "percent") for result in resolved],
    ]
    note = (
        "Citations are a paper's related papers, or else the different works that its introduction cites (mean ± "
        "standard deviation). Resolved is the share of those looked up that were found (95% interval)."
    )
    if not corpus.looked_up.any():
        note += " None was looked up: sciread resolve does that."
    rows = _by_slice(corpus, slices, columns)
    draft.show(
        Table("corpus-citations", "Citations", ["Papers", "Citations per paper", "Resolved"], rows, note)
    )


def write(draft: Draft, corpus: Corpus, options: CorpusOptions) -> None:
    slices = list(corpus.slices())
    draft.section("description", "Texts and metadata")
    _lengths(draft, corpus, slices)
    _compression(draft, corpus)
    _tldrs(draft, corpus, slices)
    _origins(draft, corpus)
    _keywords(draft, corpus, options.top)
    _citations(draft, corpus, slices)
    _coverage(draft, corpus)
