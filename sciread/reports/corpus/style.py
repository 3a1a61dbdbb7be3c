"""Hedging and assertion in the abstracts: by era, by venue and over the years."""

from typing import NamedTuple

import numpy as np

from sciread.reports.corpus.builder import (
    MAX_SHOWN_VENUES,
    ReportBuilder,
    cells,
    format_change,
    p_clause,
    pooled_rate,
    totals,
)
from sciread.reports.corpus.facts import ERAS, Corpus
from sciread.reports.corpus.lexicons import FORMS, Forms, expand_word_list
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.tokens import Tokens
from sciread.reports.document import Cell, Forest, Paragraph, Points, ReportRow, Table
from sciread.reports.rows import (
    UNDEFINED,
    cell,
    format_estimate,
    format_number,
    format_p_value,
    index_by,
    join_sentences,
    join_words,
    rounded,
    undefined_note,
)
from sciread.stats.estimate import Bools, Estimate, Ints, undefined
from sciread.stats.shifts import Shift, mann_whitney, rates, trend


class StyleMeasure(NamedTuple):
    """A word list, and the forms in which its words are counted."""

    lexicon: str
    forms: Forms

    @property
    def label(self) -> str:
        return f"{self.lexicon.capitalize()}, {self.forms}"


_MEASURES = [StyleMeasure(lexicon, forms) for lexicon in ("hedges", "assertives") for forms in FORMS]
_LEXICON_TITLES = {"hedges": "Hedging", "assertives": "Assertive wording"}
MANN_WHITNEY_NOTE = (
    "U (of the pre-LLM sample) and p are from a two-sided Mann–Whitney test of each abstract's rate; "
    "r is the rank-biserial correlation with its 95% interval, positive where the later rates are higher."
)


def word_lists(options: CorpusOptions) -> dict[StyleMeasure, list[str]]:
    """The words and phrases that each measure counts."""
    return {each: expand_word_list(getattr(options, each.lexicon), each.forms) for each in _MEASURES}


def mann_whitney_cells(test: ReportRow) -> list[Cell]:
    """The cells U, p and r of a test's row."""
    u = f"{test['U']:,.1f}".removesuffix(".0") if "U" in test else UNDEFINED
    return [*cells(u, format_p_value(test["p"])), cell(test, "coefficient", 3)]


def sizes_note(tests: list[ReportRow]) -> str:
    """A sentence for a table's note, with how many abstracts of each era the tests had."""
    sizes = (f"{test['venue'] or 'all'} {test['n_pre_llm']:,} and {test['n_post_llm']:,}" for test in tests)
    return f"Abstracts in the two eras: {'; '.join(dict.fromkeys(sizes))}."


def compare_rates(matches: Ints, words: Ints, before: Bools, after: Bools) -> Shift:
    """The Mann–Whitney test of the abstracts' rates, between those in `before` and those in `after`."""
    if not before.any() or not after.any():
        return Shift(undefined("abstracts from one era only", int(before.sum() + after.sum())))
    return mann_whitney(rates(matches[before], words[before]), rates(matches[after], words[after]))


def _add_rate(builder: ReportBuilder, name: str, matches: Ints, words: Ints, **keys: object) -> ReportRow:
    mean_rate = rounded(float(rates(matches, words).mean())) if len(words) else None
    return builder.add(
        name, pooled_rate(matches, words), **keys, **totals(matches, words), mean_of_abstracts=mean_rate
    )


def _effect_size(r: float) -> str:
    for limit, word in ((0.1, "negligible"), (0.3, "small"), (0.5, "moderate")):
        if abs(r) < limit:
            return word
    return "large"


def _verdict(test: ReportRow) -> str:
    """What a test found, as a sentence without its full stop."""
    if test["p"] is None:
        return f"It was not tested: {test['reason']}"
    figures = f"{p_clause(test['p'])}, r = {format_number(test['value'], 'coefficient', 3)}"
    if test["p"] >= 0.05:
        return f"The eras cannot be told apart ({figures})"
    direction = "higher" if test["value"] > 0 else "lower"
    return f"Abstract by abstract the later rates are {direction}, a {_effect_size(test['value'])} effect ({figures})"


def _add_finding(builder: ReportBuilder, lexicon: str) -> None:
    style = index_by(builder.lists["style"], "era", "lexicon", "forms", "venue")
    tests = index_by(builder.lists["style_tests"], "lexicon", "forms", "venue")
    exact, inflected = (tests[lexicon, forms, None] for forms in FORMS)
    before, after = (style[era, lexicon, "exact", None]["value"] for era in ERAS)
    if before == after:
        moved = f"stayed at {before:.2f} per 1,000 words"
    else:
        by = "" if exact["change"] is None else f" ({format_change(exact['change'])})"
        moved = f"{'rose' if after > before else 'fell'} from {before:.2f} to {after:.2f} per 1,000 words{by}"
    text = f"{_LEXICON_TITLES[lexicon]} {moved}. {_verdict(exact)}."
    if inflected["change"] is not None and inflected["p"] is not None:
        change = format_change(inflected["change"])
        text += f" With inflected forms the change is {change} ({p_clause(inflected['p'])})."
    builder.add_finding(lexicon, text, Estimate(after - before, n=exact["n"]))


def _add_era_rows(builder: ReportBuilder, corpus: Corpus, matches: dict[StyleMeasure, Ints]) -> None:
    words = corpus.words["abstract"]
    for venue in (None, *corpus.venues):
        era_masks = corpus.era_masks(words > 0, venue)
        for (lexicon, forms), found in matches.items():
            keys = {"lexicon": lexicon, "forms": forms}
            before, after = (
                _add_rate(builder, "style", found[mask], words[mask], era=era, **keys, venue=venue)["value"]
                for era, mask in zip(ERAS, era_masks, strict=True)
            )
            relative_change = rounded(after / before - 1) if before and after is not None else None
            shift = compare_rates(found, words, *era_masks)
            fields = {
                "n_pre_llm": int(era_masks.pre.sum()),
                "n_post_llm": int(era_masks.post.sum()),
                "change": relative_change,
            }
            builder.add_test("style_tests", shift, **keys, venue=venue, statistic="rank_biserial", **fields)


def _show_era_tables(builder: ReportBuilder, corpus: Corpus) -> None:
    style = index_by(builder.lists["style"], "era", "lexicon", "forms", "venue")
    tests = index_by(builder.lists["style_tests"], "lexicon", "forms", "venue")
    rows = [
        [
            *cells(measure.label),
            *(cell(style[era, *measure, None], places=2) for era in ERAS),
            Cell(format_change(tests[*measure, None]["change"])),
        ]
        for measure in _MEASURES
    ]
    sizes = [style[era, *_MEASURES[0], None]["n"] for era in ERAS]
    notes = f"Matches per 1,000 words of {sizes[0]:,} and {sizes[1]:,} abstracts, pooled, with 95% intervals."
    title = "Hedging and assertion by era"
    builder.show(Table("corpus-style", title, ["Words", "Pre-LLM", "Post-LLM", "Change"], rows, notes))
    shared = [venue for venue in corpus.venues if all(style[era, *_MEASURES[0], venue]["n"] for era in ERAS)]
    venues = [None, *shared[:MAX_SHOWN_VENUES]] if len(corpus.venues) > 1 else [None]
    unshared = len(corpus.venues) - len(shared)
    for lexicon, noun in _LEXICON_TITLES.items():
        chosen = [tests[lexicon, forms, venue] for forms in FORMS for venue in venues]
        rows = [
            cells(test["forms"].capitalize(), test["venue"] or "All", format_change(test["change"]))
            + mann_whitney_cells(test)
            for test in chosen
        ]
        left_out = (
            f"Venues with abstracts from one era only ({unshared:,}) count under All." if unshared else ""
        )
        notes = join_sentences(
            MANN_WHITNEY_NOTE,
            "p is not adjusted for the number of tests.",
            sizes_note(chosen),
            left_out,
            undefined_note(chosen),
        )
        headings = ["Forms", "Venue", "Change", "U", "p", "r"]
        builder.show(
            Table(f"corpus-{lexicon}-tests", f"{noun} between the eras", headings, rows, notes, keys=2)
        )
    exact_tests = [tests[lexicon, "exact", venue] for lexicon in _LEXICON_TITLES for venue in venues]
    estimates = [
        (
            f"{test['lexicon'].capitalize()}, {test['venue'] or 'all'}",
            test["value"],
            test["low"],
            test["high"],
        )
        for test in exact_tests
        if test["value"] is not None
    ]
    if estimates:
        title = "Change between the eras, exact forms, with 95% intervals"
        builder.show(Forest("corpus-style-effects", title, "Rank-biserial r", estimates, reference=0))


def _add_overall_rates(
    builder: ReportBuilder, corpus: Corpus, matches: dict[StyleMeasure, Ints], shown: bool
) -> None:
    """Add the rates over all abstracts, and with `shown` a table and a finding of them."""
    words = corpus.words["abstract"]
    has_abstract = words > 0
    results = [
        _add_rate(
            builder, "style_overall", found[has_abstract], words[has_abstract], lexicon=lexicon, forms=forms
        )
        for (lexicon, forms), found in matches.items()
    ]
    if shown:
        rows = [
            [*cells(measure.label, result["matches"]), cell(result, places=2)]
            for measure, result in zip(matches, results, strict=True)
        ]
        notes = f"Pooled over {int(has_abstract.sum()):,} abstracts, with 95% intervals."
        builder.show(
            Table(
                "corpus-style", "Hedging and assertion", ["Words", "Matches", "Per 1,000 words"], rows, notes
            )
        )
        hedges, assertives = (
            format_estimate(result, places=2) for result in results if result["forms"] == "exact"
        )
        text = f"The abstracts have {hedges} hedges and {assertives} assertive words per 1,000 words."
        builder.add_finding(
            "hedges", text, pooled_rate(matches[_MEASURES[0]][has_abstract], words[has_abstract])
        )


def _add_yearly_rates(builder: ReportBuilder, corpus: Corpus, matches: dict[StyleMeasure, Ints]) -> None:
    dated = (corpus.words["abstract"] > 0) & ~np.isnan(corpus.year)
    years, words = corpus.year[dated].astype(int), corpus.words["abstract"][dated]
    distinct_years = np.unique(years).tolist()
    series, slopes = {}, []
    for (lexicon, forms), everywhere in matches.items():
        found, keys = everywhere[dated], {"lexicon": lexicon, "forms": forms}
        series[lexicon, forms] = [
            _add_rate(builder, "style_years", found[years == year], words[years == year], year=year, **keys)
            for year in distinct_years
        ]
        slopes.append(builder.add_test("style_trends", trend(years, found, words), **keys, statistic="slope"))
    if len(distinct_years) < 2:
        reason = (
            "the abstracts are all of one year" if distinct_years else "no paper with an abstract has a year"
        )
        builder.skip("style_years", "trend by year", reason)
        return
    rows = [
        cells(
            str(line[0]["year"]), line[0]["n"], *(format_number(result["value"], places=2) for result in line)
        )
        for line in zip(*series.values(), strict=True)
    ]
    headings = ["Year", "Papers", *(forms.capitalize() for _, forms in matches)]
    groups = [("", 1), *((lexicon.capitalize(), len(FORMS)) for lexicon in _LEXICON_TITLES)]
    builder.show(
        Table("corpus-style-years", "Matches per 1,000 words by year", headings, rows, groups=groups)
    )
    rows = [
        [*cells(measure.label), cell(slope, places=3), *cells(format_p_value(slope["p"]))]
        for measure, slope in zip(matches, slopes, strict=True)
    ]
    notes = join_sentences(
        "The slope of the rate on the year, weighted by words, with its 95% interval.", undefined_note(slopes)
    )
    builder.show(Table("corpus-style-trend", "Trend by year", ["Words", "Change a year", "p"], rows, notes))
    for lexicon, noun in _LEXICON_TITLES.items():
        lines = {
            f"{f.capitalize()} forms": [(r["year"], r["value"]) for r in series[lexicon, f]] for f in FORMS
        }
        axis = f"{lexicon.capitalize()} per 1,000 words"
        builder.show(
            Points(f"corpus-{lexicon}-by-year", f"{noun} by year", "Year", axis, {**lines}, joined=True)
        )


def add_section(builder: ReportBuilder, corpus: Corpus, tokens: Tokens, options: CorpusOptions) -> None:
    builder.start_section("style", "Hedging and assertion")
    matches = {measure: tokens.matches(entries) for measure, entries in word_lists(options).items()}
    _add_era_rows(builder, corpus, matches)
    reason = corpus.why_eras_cannot_be_compared()
    if reason and not corpus.words["abstract"].any():
        builder.skip("style", "rates", reason)
        return
    _add_overall_rates(builder, corpus, matches, shown=bool(reason))
    if reason:
        builder.skip("style_tests", "comparison of the eras", reason)
    else:
        _show_era_tables(builder, corpus)
        for lexicon in _LEXICON_TITLES:
            _add_finding(builder, lexicon)
    _add_yearly_rates(builder, corpus, matches)
    counted = (f"{name.capitalize()}: {join_words(getattr(options, name), 40)}." for name in _LEXICON_TITLES)
    builder.show(
        Paragraph(join_sentences(*counted, "Inflected forms add -s, -ed, -ing and irregular forms."))
    )
