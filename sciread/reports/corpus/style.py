"""Hedging and assertion in the abstracts: by era, by venue and over the years."""

from itertools import product

import numpy as np

from sciread.reports.corpus.draft import SHOWN_VENUES, Draft, cells, change, p_text, rate, totals
from sciread.reports.corpus.facts import ERAS, Corpus
from sciread.reports.corpus.lexicons import FORMS, in_form
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.tokens import Tokens
from sciread.reports.document import Cell, Forest, Paragraph, Points, ReportRow, Table
from sciread.reports.rows import (
    UNDEFINED,
    cell,
    figure,
    index,
    listing,
    note,
    p_value,
    phrase,
    reasons,
    rounded,
)
from sciread.stats.estimate import Bools, Estimate, Ints, undefined
from sciread.stats.shifts import Shift, mann_whitney, rates, trend

StyleMeasure = tuple[str, str]
"""A lexicon and its forms."""
MEASURES = list(product(("hedges", "assertives"), FORMS))
NOUNS = {"hedges": "Hedging", "assertives": "Assertive wording"}
TEST_NOTE = (
    "U (of the pre-LLM sample) and p are from a two-sided Mann–Whitney test of each abstract's rate; "
    "r is the rank-biserial correlation with its 95% interval, positive where the later rates are higher."
)


def word_lists(options: CorpusOptions) -> dict[StyleMeasure, list[str]]:
    return {(lexicon, forms): in_form(getattr(options, lexicon), forms) for lexicon, forms in MEASURES}


def label(measure: StyleMeasure) -> str:
    return f"{measure[0].capitalize()}, {measure[1]}"


def test_cells(test: ReportRow) -> list[Cell]:
    u = f"{test['U']:,.1f}".removesuffix(".0") if "U" in test else UNDEFINED
    return [*cells(u, p_value(test["p"])), cell(test, "coefficient", 3)]


def sizes_note(tests: list[ReportRow]) -> str:
    sizes = (f"{t['venue'] or 'all'} {t['n_pre_llm']:,} and {t['n_post_llm']:,}" for t in tests)
    return f"Abstracts in the two eras: {'; '.join(dict.fromkeys(sizes))}."


def compare(matches: Ints, words: Ints, before: Bools, after: Bools) -> Shift:
    if not before.any() or not after.any():
        return Shift(undefined("abstracts from one era only", int(before.sum() + after.sum())))
    return mann_whitney(rates(matches[before], words[before]), rates(matches[after], words[after]))


def _add_rate(draft: Draft, name: str, matches: Ints, words: Ints, **keys: object) -> ReportRow:
    each = rounded(float(rates(matches, words).mean())) if len(words) else None
    return draft.add(name, rate(matches, words), **keys, **totals(matches, words), mean_of_abstracts=each)


def _size(r: float) -> str:
    return (
        "negligible" if abs(r) < 0.1 else "small" if abs(r) < 0.3 else "moderate" if abs(r) < 0.5 else "large"
    )


def _verdict(test: ReportRow) -> str:
    if test["p"] is None:
        return f"It was not tested: {test['reason']}"
    figures = f"{p_text(test['p'])}, r = {figure(test['value'], 'coefficient', 3)}"
    if test["p"] >= 0.05:
        return f"The eras cannot be told apart ({figures})"
    side = "higher" if test["value"] > 0 else "lower"
    return f"Abstract by abstract the later rates are {side}, a {_size(test['value'])} effect ({figures})"


def _finding(draft: Draft, lexicon: str) -> None:
    style = index(draft.lists["style"], "era", "lexicon", "forms", "venue")
    tests = index(draft.lists["style_tests"], "lexicon", "forms", "venue")
    exact, inflected = (tests[lexicon, forms, None] for forms in FORMS)
    before, after = (style[era, lexicon, "exact", None]["value"] for era in ERAS)
    if before == after:
        moved = f"stayed at {before:.2f} per 1,000 words"
    else:
        by = "" if exact["change"] is None else f" ({change(exact['change'])})"
        moved = f"{'rose' if after > before else 'fell'} from {before:.2f} to {after:.2f} per 1,000 words{by}"
    text = f"{NOUNS[lexicon]} {moved}. {_verdict(exact)}."
    if inflected["change"] is not None and inflected["p"] is not None:
        text += (
            f" With inflected forms the change is {change(inflected['change'])} ({p_text(inflected['p'])})."
        )
    draft.find(lexicon, text, Estimate(after - before, n=exact["n"]))


def _by_era(draft: Draft, corpus: Corpus, matches: dict[StyleMeasure, Ints]) -> None:
    words = corpus.words["abstract"]
    for venue in (None, *corpus.venues):
        sides = [corpus.among(era, venue) & (words > 0) for era in ERAS]
        for (lexicon, forms), found in matches.items():
            keys = {"lexicon": lexicon, "forms": forms}
            before, after = (
                _add_rate(draft, "style", found[side], words[side], era=era, **keys, venue=venue)["value"]
                for era, side in zip(ERAS, sides, strict=True)
            )
            moved = rounded(after / before - 1) if before and after is not None else None
            shift = compare(found, words, *sides)
            more = {"n_pre_llm": int(sides[0].sum()), "n_post_llm": int(sides[1].sum()), "change": moved}
            draft.add_test("style_tests", shift, **keys, venue=venue, statistic="rank_biserial", **more)


def _era_tables(draft: Draft, corpus: Corpus) -> None:
    style = index(draft.lists["style"], "era", "lexicon", "forms", "venue")
    tests = index(draft.lists["style_tests"], "lexicon", "forms", "venue")
    rows = [
        [
            *cells(label(m)),
            *(cell(style[era, *m, None], places=2) for era in ERAS),
            Cell(change(tests[*m, None]["change"])),
        ]
        for m in MEASURES
    ]
    sizes = [style[era, *MEASURES[0], None]["n"] for era in ERAS]
    about = f"Matches per 1,000 words of {sizes[0]:,} and {sizes[1]:,} abstracts, pooled, with 95% intervals."
    title = "Hedging and assertion by era"
    draft.show(Table("corpus-style", title, ["Words", "Pre-LLM", "Post-LLM", "Change"], rows, about))
    shared = [venue for venue in corpus.venues if all(style[era, *MEASURES[0], venue]["n"] for era in ERAS)]
    venues = [None, *shared[:SHOWN_VENUES]] if len(corpus.venues) > 1 else [None]
    lone = len(corpus.venues) - len(shared)
    for lexicon, noun in NOUNS.items():
        chosen = [tests[lexicon, forms, venue] for forms in FORMS for venue in venues]
        rows = [
            cells(test["forms"].capitalize(), test["venue"] or "All", change(test["change"]))
            + test_cells(test)
            for test in chosen
        ]
        left_out = f"Venues with abstracts from one era only ({lone:,}) count under All." if lone else ""
        about = note(
            TEST_NOTE,
            "p is not adjusted for the number of tests.",
            sizes_note(chosen),
            left_out,
            reasons(chosen),
        )
        headings = ["Forms", "Venue", "Change", "U", "p", "r"]
        draft.show(
            Table(f"corpus-{lexicon}-tests", f"{noun} between the eras", headings, rows, about, keys=2)
        )
    estimates = [
        (f"{lexicon.capitalize()}, {venue or 'all'}", test["value"], test["low"], test["high"])
        for lexicon in NOUNS
        for venue in venues
        if (test := tests[lexicon, "exact", venue])["value"] is not None
    ]
    if estimates:
        title = "Change between the eras, exact forms, with 95% intervals"
        draft.show(Forest("corpus-style-effects", title, "Rank-biserial r", estimates, reference=0))


def _overall(draft: Draft, corpus: Corpus, matches: dict[StyleMeasure, Ints], shown: bool) -> None:
    words = corpus.words["abstract"]
    has = words > 0
    results = [
        _add_rate(draft, "style_overall", found[has], words[has], lexicon=lexicon, forms=forms)
        for (lexicon, forms), found in matches.items()
    ]
    if shown:
        rows = [
            [*cells(label(m), r["matches"]), cell(r, places=2)] for m, r in zip(matches, results, strict=True)
        ]
        about = f"Pooled over {int(has.sum()):,} abstracts, with 95% intervals."
        draft.show(
            Table(
                "corpus-style", "Hedging and assertion", ["Words", "Matches", "Per 1,000 words"], rows, about
            )
        )
        hedges, assertives = (phrase(result, places=2) for result in results if result["forms"] == "exact")
        text = f"The abstracts have {hedges} hedges and {assertives} assertive words per 1,000 words."
        draft.find("hedges", text, rate(matches[MEASURES[0]][has], words[has]))


def _by_year(draft: Draft, corpus: Corpus, matches: dict[StyleMeasure, Ints]) -> None:
    dated = (corpus.words["abstract"] > 0) & ~np.isnan(corpus.year)
    years, words = corpus.year[dated].astype(int), corpus.words["abstract"][dated]
    distinct = np.unique(years).tolist()
    series, slopes = {}, []
    for (lexicon, forms), everywhere in matches.items():
        found, keys = everywhere[dated], {"lexicon": lexicon, "forms": forms}
        series[lexicon, forms] = [
            _add_rate(draft, "style_years", found[years == year], words[years == year], year=year, **keys)
            for year in distinct
        ]
        slopes.append(draft.add_test("style_trends", trend(years, found, words), **keys, statistic="slope"))
    if len(distinct) < 2:
        reason = "the abstracts are all of one year" if distinct else "no paper with an abstract has a year"
        draft.skip("style_years", "trend by year", reason)
        return
    rows = [
        cells(str(line[0]["year"]), line[0]["n"], *(figure(result["value"], places=2) for result in line))
        for line in zip(*series.values(), strict=True)
    ]
    headings = ["Year", "Papers", *(forms.capitalize() for _, forms in matches)]
    groups = [("", 1), *((lexicon.capitalize(), len(FORMS)) for lexicon in NOUNS)]
    draft.show(Table("corpus-style-years", "Matches per 1,000 words by year", headings, rows, groups=groups))
    rows = [
        [*cells(label(m)), cell(slope, places=3), *cells(p_value(slope["p"]))]
        for m, slope in zip(matches, slopes, strict=True)
    ]
    about = note(
        "The slope of the rate on the year, weighted by words, with its 95% interval.", reasons(slopes)
    )
    draft.show(Table("corpus-style-trend", "Trend by year", ["Words", "Change a year", "p"], rows, about))
    for lexicon, noun in NOUNS.items():
        lines = {
            f"{f.capitalize()} forms": [(r["year"], r["value"]) for r in series[lexicon, f]] for f in FORMS
        }
        axis = f"{lexicon.capitalize()} per 1,000 words"
        draft.show(
            Points(f"corpus-{lexicon}-by-year", f"{noun} by year", "Year", axis, {**lines}, joined=True)
        )


def write(draft: Draft, corpus: Corpus, tokens: Tokens, options: CorpusOptions) -> None:
    draft.section("style", "Hedging and assertion")
    matches = {measure: tokens.matches(entries) for measure, entries in word_lists(options).items()}
    _by_era(draft, corpus, matches)
    obstacle = corpus.why_eras_cannot_be_compared()
    if not corpus.words["abstract"].any():
        draft.skip("style", "rates", obstacle)
        return
    _overall(draft, corpus, matches, shown=bool(obstacle))
    if obstacle:
        draft.skip("style_tests", "comparison of the eras", obstacle)
    else:
        _era_tables(draft, corpus)
        for lexicon in NOUNS:
            _finding(draft, lexicon)
    _by_year(draft, corpus, matches)
    counted = (f"{name.capitalize()}: {listing(getattr(options, name), 40)}." for name in NOUNS)
    draft.show(Paragraph(note(*counted, "Inflected forms add -s, -ed, -ing and irregular forms.")))
