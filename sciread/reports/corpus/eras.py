"""Which papers the corpus has, by era, venue and year, and whether its eras are alike enough to compare."""

from collections import Counter

import numpy as np

from sciread.reports.corpus.draft import SHOWN_VENUES, Draft, cells, count_cells, tally
from sciread.reports.corpus.facts import ERA_NAMES, ERAS, Corpus
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.document import Points, Table
from sciread.reports.rows import figure, listing
from sciread.text.display import count
from sciread.text.eras import CHATGPT_RELEASE, POST, PRE, UNKNOWN

IMBALANCE = 0.05
"""A difference between the eras' make-up from which the report warns."""
_BASES = {"given": "As given", "submission date": "By date", "venue deadline": "By deadline"}


def _eras(draft: Draft, corpus: Corpus, options: CorpusOptions) -> None:
    rows, sizes = [], {}
    for era in (PRE, POST, UNKNOWN):
        bases = Counter(corpus.basis[corpus.among(era)].tolist())
        sizes[era] = bases.total()
        by = {basis.replace(" ", "_"): bases[basis] for basis in _BASES}
        draft.add("eras", tally(sizes[era], len(corpus)), era=era, **by)
        share = figure(sizes[era] / len(corpus), "percent")
        rows.append(cells(ERA_NAMES[era], sizes[era], share, *(by.values() if era in ERAS else [""] * 3)))
    day = f"{options.boundary.day} {options.boundary:%B %Y}"
    note = (
        f"Pre-LLM is before {day}. A paper's era is the given one, else that of its submission date, else that "
        "of its venue's deadline in its year."
    )
    draft.show(
        Table("corpus-eras", "Papers by era", ["Era", "Papers", "Share", *_BASES.values()], rows, note)
    )
    text = f"{sizes[PRE]:,} pre-LLM, {sizes[POST]:,} post-LLM and {sizes[UNKNOWN]:,} of unknown era"
    draft.find(
        "eras", f"The corpus has {count(len(corpus), 'paper')}: {text}.", tally(len(corpus), len(corpus))
    )
    given = int((corpus.basis == "given").sum())
    if corpus.overruled or (given and options.boundary != CHATGPT_RELEASE):
        draft.warn(
            "given_eras",
            f"The given era was kept for {count(given, 'paper')}, whatever the date of {day}; "
            f"for {corpus.overruled:,} it differs from the one that their dates say. "
            "With --derive-eras, dates and deadlines decide.",
            tally(corpus.overruled, given),
        )
    if odd := corpus.odd_eras:
        draft.warn(
            "odd_eras",
            f"The era given for {count(odd.total(), 'paper')} ({listing(sorted(odd), 4)}) is neither pre-llm "
            "nor post-llm, so dates and deadlines decided.",
            tally(odd.total(), len(corpus)),
        )


def _venues(draft: Draft, corpus: Corpus) -> None:
    years = [None if np.isnan(year) else int(year) for year in corpus.year.tolist()]
    counts = Counter(zip(corpus.venue.tolist(), years, corpus.era.tolist(), strict=True))
    grid: Counter[tuple[str, int | None]] = Counter()
    shown = corpus.venues[:SHOWN_VENUES]
    for venue, year, era in sorted(counts, key=lambda key: (key[0], key[1] or 0, key[2])):
        size = counts[venue, year, era]
        draft.add("papers", tally(size, len(corpus)), venue=venue or None, year=year, era=era)
        grid[venue if venue in shown else "\0other" if venue else "", year] += size
    known = sorted({year for year in years if year is not None})
    if not shown and not known:
        draft.skip("papers", "table by venue and year", "no paper has a venue or a year")
        return
    names = {**{venue: venue for venue in shown}, "\0other": "Other", "": "No venue"}
    names = {venue: name for venue, name in names.items() if any(key[0] == venue for key in grid)}
    periods = [*known, *[None] * (None in years)]
    table = np.array([[grid[venue, year] for venue in names] for year in periods])
    rows = [
        [*cells(str(year or "No year")), *count_cells([*line, line.sum()])]
        for year, line in zip(periods, table, strict=True)
    ]
    rows.append([*cells("Total"), *count_cells([*table.sum(axis=0), table.sum()])])
    draft.show(Table("corpus-venues", "Papers by year and venue", ["Year", *names.values(), "Total"], rows))
    if len(known) > 1:
        series = {
            name: [(year, grid[venue, year]) for year in known] for venue, name in list(names.items())[:7]
        }
        draft.show(
            Points("corpus-papers-by-year", "Papers by year", "Year", "Papers", {**series}, joined=True)
        )


def _balance(draft: Draft, corpus: Corpus) -> None:
    before, after = (corpus.among(era) & (corpus.words["abstract"] > 0) for era in ERAS)
    n = int(before.sum() + after.sum())
    mixes = [Counter(corpus.venue[side].tolist()) for side in (before, after)]
    shares = {venue: [mix[venue] / mix.total() for mix in mixes] for venue in sorted(mixes[0] | mixes[1])}
    moved = sum(abs(pre - post) for pre, post in shares.values()) / 2
    if moved >= IMBALANCE:
        venue, (pre, post) = max(shares.items(), key=lambda item: round(abs(item[1][0] - item[1][1]), 9))
        draft.warn(
            "venue_mix",
            f"The eras differ in venue mix: {venue or 'no venue'} is {pre:.0%} of the pre-LLM abstracts and "
            f"{post:.0%} of the post-LLM ones. An overall change may be one of venues, so read the tests by venue.",
            tally(moved, n),
        )
    known = [values[~np.isnan(values)] for values in (corpus.accepted[before], corpus.accepted[after])]
    if all(map(len, known)):
        pre, post = (float(values.mean()) for values in known)
        if abs(post - pre) >= IMBALANCE:
            draft.warn(
                "accepted",
                f"The eras differ in the share of accepted papers: {pre:.0%} pre-LLM and {post:.0%} post-LLM. "
                "A change may be one of selection; --where on the accepted column compares like with like.",
                tally(post - pre, sum(map(len, known))),
            )
    elif any(map(len, known)):
        text = "Acceptance is recorded in one era only, so the eras may differ in their share of accepted papers."
        draft.warn("accepted", text, tally(sum(map(len, known)), n))


def write(draft: Draft, corpus: Corpus, options: CorpusOptions) -> None:
    draft.section("eras", "Papers")
    _eras(draft, corpus, options)
    _venues(draft, corpus)
    if not corpus.why_eras_cannot_be_compared():
        _balance(draft, corpus)
