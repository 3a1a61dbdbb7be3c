"""Which papers the corpus has, by era, venue and year, and whether its eras are alike enough to compare."""

from collections import Counter

import numpy as np

from sciread.reports.corpus.builder import MAX_SHOWN_VENUES, ReportBuilder, cells, exact_estimate
from sciread.reports.corpus.facts import ERA_NAMES, ERAS, Corpus
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.document import Points, Table
from sciread.reports.rows import format_number, join_words
from sciread.text.display import count
from sciread.text.eras import CHATGPT_RELEASE, POST, PRE, UNKNOWN

_MIN_IMBALANCE = 0.05
"""A difference between the eras' make-up from which the report warns."""
_BASIS_HEADINGS = {"given": "As given", "submission date": "By date", "venue deadline": "By deadline"}
_OTHER_VENUES = "\0other"
"""The column of the venues that are not shown. No venue has this name."""
_MAX_PLOTTED_VENUES = 7


def _add_eras(builder: ReportBuilder, corpus: Corpus, options: CorpusOptions) -> None:
    rows, sizes = [], {}
    for era in (PRE, POST, UNKNOWN):
        bases = Counter(corpus.era_basis[corpus.mask(era)].tolist())
        sizes[era] = bases.total()
        by_basis = {basis.replace(" ", "_"): bases[basis] for basis in _BASIS_HEADINGS}
        builder.add("eras", exact_estimate(sizes[era], len(corpus)), era=era, **by_basis)
        percent = format_number(sizes[era] / len(corpus), "percent")
        rows.append(
            cells(ERA_NAMES[era], sizes[era], percent, *(by_basis.values() if era in ERAS else [""] * 3))
        )
    day = f"{options.boundary.day} {options.boundary:%B %Y}"
    note = (
        f"Pre-LLM is before {day}. A paper's era is the given one, else that of its submission date, else that "
        "of its venue's deadline in its year."
    )
    builder.show(
        Table(
            "corpus-eras", "Papers by era", ["Era", "Papers", "Share", *_BASIS_HEADINGS.values()], rows, note
        )
    )
    text = f"{sizes[PRE]:,} pre-LLM, {sizes[POST]:,} post-LLM and {sizes[UNKNOWN]:,} of unknown era"
    builder.add_finding(
        "eras",
        f"The corpus has {count(len(corpus), 'paper')}: {text}.",
        exact_estimate(len(corpus), len(corpus)),
    )
    given = int((corpus.era_basis == "given").sum())
    if corpus.conflicting_eras or (given and options.boundary != CHATGPT_RELEASE):
        builder.add_warning(
            "given_eras",
            f"The given era was kept for {count(given, 'paper')}, whatever the date of {day}; "
            f"for {corpus.conflicting_eras:,} it differs from the one that their dates say. "
            "With --derive-eras, dates and deadlines decide.",
            exact_estimate(corpus.conflicting_eras, given),
        )
    if unrecognised := corpus.unrecognised_eras:
        builder.add_warning(
            "odd_eras",
            f"The era given for {count(unrecognised.total(), 'paper')} ({join_words(sorted(unrecognised), 4)}) is "
            "neither pre-llm nor post-llm, so dates and deadlines decided.",
            exact_estimate(unrecognised.total(), len(corpus)),
        )


def _add_venues(builder: ReportBuilder, corpus: Corpus) -> None:
    years = [None if np.isnan(year) else int(year) for year in corpus.year.tolist()]
    counts = Counter(zip(corpus.venue.tolist(), years, corpus.era.tolist(), strict=True))
    grid: Counter[tuple[str, int | None]] = Counter()
    shown = corpus.venues[:MAX_SHOWN_VENUES]
    for venue, year, era in sorted(counts, key=lambda key: (key[0], key[1] or 0, key[2])):
        size = counts[venue, year, era]
        builder.add("papers", exact_estimate(size, len(corpus)), venue=venue or None, year=year, era=era)
        column = _OTHER_VENUES if venue and venue not in shown else venue
        grid[column, year] += size
    known_years = sorted({year for year in years if year is not None})
    if not shown and not known_years:
        builder.skip("papers", "table by venue and year", "no paper has a venue or a year")
        return
    names = {**{venue: venue for venue in shown}, _OTHER_VENUES: "Other", "": "No venue"}
    names = {venue: name for venue, name in names.items() if any(key[0] == venue for key in grid)}
    periods = [*known_years, None] if None in years else [*known_years]
    table = np.array([[grid[venue, year] for venue in names] for year in periods])
    rows = [
        cells(str(year or "No year"), *line.tolist(), int(line.sum()))
        for year, line in zip(periods, table, strict=True)
    ]
    rows.append(cells("Total", *table.sum(axis=0).tolist(), int(table.sum())))
    builder.show(Table("corpus-venues", "Papers by year and venue", ["Year", *names.values(), "Total"], rows))
    if len(known_years) > 1:
        plotted = list(names)[:_MAX_PLOTTED_VENUES]
        series = {names[venue]: [(year, grid[venue, year]) for year in known_years] for venue in plotted}
        builder.show(
            Points("corpus-papers-by-year", "Papers by year", "Year", "Papers", {**series}, joined=True)
        )


def _warn_of_imbalance(builder: ReportBuilder, corpus: Corpus) -> None:
    """Warn where the eras differ in their mix of venues or their share of accepted papers."""
    before, after = corpus.era_masks(corpus.words["abstract"] > 0)
    n = int(before.sum() + after.sum())
    mixes = [Counter(corpus.venue[side].tolist()) for side in (before, after)]
    shares = {venue: [mix[venue] / mix.total() for mix in mixes] for venue in sorted(mixes[0] | mixes[1])}
    distance = sum(abs(pre - post) for pre, post in shares.values()) / 2
    if distance >= _MIN_IMBALANCE:
        gaps = {venue: round(abs(pre - post), 9) for venue, (pre, post) in shares.items()}
        venue = max(gaps, key=gaps.__getitem__)
        pre, post = shares[venue]
        builder.add_warning(
            "venue_mix",
            f"The eras differ in venue mix: {venue or 'no venue'} is {pre:.0%} of the pre-LLM abstracts and "
            f"{post:.0%} of the post-LLM ones. An overall change may be one of venues, so read the tests by venue.",
            exact_estimate(distance, n),
        )
    known = [values[~np.isnan(values)] for values in (corpus.accepted[before], corpus.accepted[after])]
    if all(map(len, known)):
        pre, post = (float(values.mean()) for values in known)
        if abs(post - pre) >= _MIN_IMBALANCE:
            builder.add_warning(
                "accepted",
                f"The eras differ in the share of accepted papers: {pre:.0%} pre-LLM and {post:.0%} post-LLM. "
                "A change may be one of selection; --where on the accepted column compares like with like.",
                exact_estimate(post - pre, sum(map(len, known))),
            )
    elif any(map(len, known)):
        text = "Acceptance is recorded in one era only, so the eras may differ in their share of accepted papers."
        builder.add_warning("accepted", text, exact_estimate(sum(map(len, known)), n))


def add_section(builder: ReportBuilder, corpus: Corpus, options: CorpusOptions) -> None:
    builder.start_section("eras", "Papers")
    _add_eras(builder, corpus, options)
    _add_venues(builder, corpus)
    if not corpus.why_eras_cannot_be_compared():
        _warn_of_imbalance(builder, corpus)
