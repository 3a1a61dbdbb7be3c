"""Trigrams that became more common between the eras, and how much of each abstract they make up."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sciread.records.outputs import Span
from sciread.reports.corpus.builder import (
    MAX_SHOWN_VENUES,
    ReportBuilder,
    cells,
    exact_estimate,
    pooled_rate,
    totals,
)
from sciread.reports.corpus.facts import ERAS, Corpus, EraMasks, shuffle_key
from sciread.reports.corpus.lexicons import FORMULAIC
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.style import MANN_WHITNEY_NOTE, compare_rates, mann_whitney_cells, sizes_note
from sciread.reports.corpus.tokens import Tokens, Trigrams
from sciread.reports.document import Cell, Forest, Paragraph, ReportRow, Table
from sciread.reports.quoting import excerpt
from sciread.reports.rows import (
    UNDEFINED,
    format_p_value,
    join_sentences,
    join_words,
    rounded,
    select,
    undefined_note,
)
from sciread.stats.estimate import Bools, Estimate, Floats, Ints, undefined
from sciread.stats.frequencies import false_discovery_rates, fisher_tests, frequency_ratio
from sciread.stats.shifts import rates
from sciread.text.display import count
from sciread.text.markup.parsing import parse_source
from sciread.text.sentences import split_sentences

_FALSE_DISCOVERY_RATE = 0.05
_MAX_EXAMPLES = 2
_METHOD = "exact interval for a ratio of two counts"
_RATIO_NOTE = (
    "The counts are of abstracts that have the phrase. The ratio is of their shares of the {:,} pre-LLM and {:,} "
    "post-LLM abstracts, with its 95% interval; for a new phrase only its lower end can be given."
)
_PHRASE_SET_NAMES = {"emerging": "Emerging", "held_out": "Held out", "given": "Given"}


class EmergingTrigrams(NamedTuple):
    """The trigrams that became significantly more common, ordered by the lower end of their ratio's interval."""

    phrases: list[str]
    before: Ints
    """How many pre-LLM abstracts have each."""
    after: Ints
    p: Floats
    q: Floats
    tested: int
    """How many trigrams were common enough to be tested."""


def find_emerging(tokens: Tokens, trigrams: Trigrams, eras: EraMasks, min_count: int) -> EmergingTrigrams:
    """Test the trigrams that `min_count` abstracts have for a rise, by Fisher's test with false discovery control."""
    sizes = eras.sizes
    pre, post = (
        np.bincount(trigrams.trigram[mask[trigrams.text]], minlength=len(trigrams.start)) for mask in eras
    )
    # The minimum is on the total, which says nothing of the era, so it does not bias the tests.
    tested = np.flatnonzero((pre + post >= min_count) & all(sizes))
    pre, post = pre[tested], post[tested]
    p = fisher_tests(pre, post, sizes)
    q = false_discovery_rates(p)
    passed = np.flatnonzero((q <= _FALSE_DISCOVERY_RATE) & (post * sizes[0] > pre * sizes[1]))
    low = frequency_ratio(pre[passed], post[passed], sizes)[1] if len(passed) else np.zeros(0)
    names = [tokens.phrase_at(trigrams.start[at], trigrams.end[at]) for at in tested[passed]]
    order = sorted(range(len(passed)), key=lambda at: (-low[at], names[at]))
    passed = passed[order]
    return EmergingTrigrams(
        [names[at] for at in order], pre[passed], post[passed], p[passed], q[passed], len(tested)
    )


def phrase_ratio(before: int, after: int, sizes: tuple[int, int]) -> Estimate:
    """The ratio of a phrase's post-LLM to its pre-LLM share of abstracts, given the eras' counts and sizes.

    It is undefined if no abstract has the phrase, and has only a lower end if no pre-LLM abstract does.
    """
    n = sum(sizes)
    if not before and not after:
        return undefined("no abstract has it", n)
    value, low, high = (
        float(end[0]) for end in frequency_ratio(np.array([before]), np.array([after]), sizes)
    )
    if not before:
        return Estimate(
            None, low, None, n, _METHOD, "no pre-LLM abstract has it, so the ratio has only a lower end"
        )
    return Estimate(value, low, high, n, _METHOD)


def _ratio_text(value: float) -> str:
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def _ratio_cell(result: ReportRow) -> Cell:
    if result["low"] is None:
        return Cell(UNDEFINED)
    if result["value"] is None:
        return Cell(f"≥ {_ratio_text(result['low'])}×")
    return Cell(
        f"{_ratio_text(result['value'])}×", f"[{_ratio_text(result['low'])}, {_ratio_text(result['high'])}]"
    )


def _example(abstract: str, phrase: str) -> Span:
    """The first sentence with the phrase."""
    spans = list(split_sentences(abstract))
    having = Tokens([abstract[start:end] for start, end in spans]).texts_with([phrase])[0]
    return spans[having[0]] if len(having) else Span(0, len(abstract))


def _example_cell(abstract: str, phrase: str, paper_id: str) -> Cell:
    cell = excerpt(parse_source(abstract).render(*_example(abstract, phrase)))
    text = cell.text
    start = text.lower().find(phrase) if len(text.lower()) == len(text) else -1
    return replace(
        cell, text=f"{text} ({paper_id})", marks=[(start, start + len(phrase))] if start >= 0 else ()
    )


def _show_emerging(
    builder: ReportBuilder,
    corpus: Corpus,
    tokens: Tokens,
    found: EmergingTrigrams,
    eras: EraMasks,
    options: CorpusOptions,
) -> None:
    sizes = eras.sizes
    papers_with = tokens.texts_with(found.phrases[: options.top])
    results, examples = [], []
    for at, phrase in enumerate(found.phrases):
        papers: list[int] = []
        if at < options.top:
            post_llm = papers_with[at][eras.post[papers_with[at]]]
            papers = post_llm[:_MAX_EXAMPLES].tolist()
        abstracts = [corpus.abstracts[paper] for paper in papers]
        if papers:
            examples.append([Cell(phrase), _example_cell(abstracts[0], phrase, corpus.ids[papers[0]])])
        pre, post = int(found.before[at]), int(found.after[at])
        keys = {
            "phrase": phrase,
            "pre_llm": pre,
            "post_llm": post,
            "p": rounded(found.p[at]),
            "q": rounded(found.q[at]),
        }
        quoted = [" ".join(text[slice(*_example(text, phrase))].split()) for text in abstracts]
        results.append(
            builder.add("emerging_phrases", phrase_ratio(pre, post, sizes), **keys, examples=quoted)
        )
    top = results[: options.top]
    rows = [
        [
            *cells(row["phrase"], row["pre_llm"], row["post_llm"]),
            _ratio_cell(row),
            Cell(format_p_value(row["q"])),
        ]
        for row in top
    ]
    notes = (
        f"{_RATIO_NOTE.format(*sizes)} Of {count(found.tested, 'trigram')} in at least {options.min_count:,} "
        f"abstracts, {len(results):,} rose at a false discovery rate of 5% (Fisher's exact test; q is Benjamini "
        "and Hochberg's). They are ranked by the interval's lower end. A new topic raises a phrase as a new style does."
    )
    builder.show(
        Table(
            "corpus-phrases",
            "Emerging trigrams",
            ["Trigram", "Pre-LLM", "Post-LLM", "Ratio", "q"],
            rows,
            notes,
        ),
        Table(
            "corpus-phrase-examples",
            "Example sentences",
            ["Trigram", "Sentence (paper)"],
            examples,
            prose=True,
        ),
    )
    finite = [(row["phrase"], row["value"], row["low"], row["high"]) for row in results if row["value"]]
    finite = finite[: options.top]
    if finite:
        title = "The first emerging trigrams that both eras have, with 95% intervals"
        builder.show(Forest("corpus-phrase-ratios", title, "Post-LLM to pre-LLM ratio", finite, 1, log=True))
    leaders = join_words(
        [f"“{row['phrase']}” ({row['pre_llm']:,} to {row['post_llm']:,} abstracts)" for row in top[:3]]
    )
    text = f"{count(len(results), 'trigram')} became more common, at a false discovery rate of 5%, led by {leaders}."
    builder.add_finding("emerging_phrases", text, exact_estimate(len(results), found.tested))


def _show_given(builder: ReportBuilder, tokens: Tokens, eras: EraMasks, phrases: list[str]) -> None:
    sizes = eras.sizes
    rows = []
    for phrase, papers_with in zip(phrases, tokens.texts_with(phrases), strict=True):
        pre, post = (int(mask[papers_with].sum()) for mask in eras)
        p = rounded(fisher_tests(np.array([pre]), np.array([post]), sizes)[0]) if pre + post else None
        result = builder.add(
            "phrases", phrase_ratio(pre, post, sizes), phrase=phrase, pre_llm=pre, post_llm=post, p=p
        )
        rows.append([*cells(phrase, pre, post), _ratio_cell(result), Cell(format_p_value(p))])
    notes = f"{_RATIO_NOTE.format(*sizes)} p is from Fisher's exact test, unadjusted."
    if tuple(phrases) == FORMULAIC:
        notes = f"The phrases are those of SciZoom's Table 9. {notes}"
    headings = ["Phrase", "Pre-LLM", "Post-LLM", "Ratio", "p"]
    builder.show(Table("corpus-given-phrases", "Phrases given in advance", headings, rows, notes))


def _test_rates(
    builder: ReportBuilder, corpus: Corpus, phrase_set: str, matches: Ints, included: Bools
) -> list[ReportRow]:
    """Add the rates and tests of a set of phrases for each venue, and return the tests that the table shows."""
    words, tests = corpus.words["abstract"], []
    for venue in (None, *corpus.venues):
        eras = corpus.era_masks(included, venue)
        means = []
        for era, mask in zip(ERAS, eras, strict=True):
            found, size = matches[mask], words[mask]
            means.append(rounded(float(rates(found, size).mean())) if mask.any() else None)
            fields = {**totals(found, size), "mean_of_abstracts": means[-1]}
            builder.add(
                "phrase_rates", pooled_rate(found, size), phrases=phrase_set, era=era, venue=venue, **fields
            )
        keys = {"phrases": phrase_set, "venue": venue, "statistic": "rank_biserial"}
        sizes = {"n_pre_llm": int(eras.pre.sum()), "n_post_llm": int(eras.post.sum())}
        before, after = means
        ratio = rounded(after / before) if before and after is not None else None
        tests.append(
            builder.add_test(
                "phrase_tests", compare_rates(matches, words, *eras), **keys, **sizes, ratio=ratio
            )
        )
    shared = [test for test in tests if test["n_pre_llm"] and test["n_post_llm"]]
    return shared[: MAX_SHOWN_VENUES + 1 if len(corpus.venues) > 1 else 1]


def _show_rates(builder: ReportBuilder, tests: list[ReportRow]) -> None:
    rows = [
        cells(
            _PHRASE_SET_NAMES[test["phrases"]],
            test["venue"] or "All",
            UNDEFINED if test["ratio"] is None else f"{_ratio_text(test['ratio'])}×",
        )
        + mann_whitney_cells(test)
        for test in tests
    ]
    notes = join_sentences(
        "The ratio is of the abstracts' mean rates, post-LLM to pre-LLM, and is left out where the earlier rate is 0.",
        MANN_WHITNEY_NOTE,
        sizes_note(select(tests, phrases="given")),
        undefined_note(tests),
    )
    if any(test["phrases"] == "emerging" for test in tests):
        caution = (
            "The emerging phrases were chosen on these same abstracts, which overstates their test. The held-out "
            "phrases were chosen on half of the papers and tested on the other half, which does not."
        )
        builder.add("warnings", undefined(caution), about="phrase_tests", text=caution)
        notes = join_sentences(caution, notes)
    headings = ["Phrases", "Venue", "Ratio", "U", "p", "r"]
    builder.show(
        Table("corpus-phrase-tests", "Each abstract's rate of the phrases", headings, rows, notes, keys=2)
    )


def add_section(builder: ReportBuilder, corpus: Corpus, tokens: Tokens, options: CorpusOptions) -> None:
    builder.start_section("phrases", "Emerging phrases")
    if reason := corpus.why_eras_cannot_be_compared():
        builder.skip("emerging_phrases", "emerging phrases", reason)
        return
    has_abstract = corpus.words["abstract"] > 0
    eras = corpus.era_masks(has_abstract)
    trigrams = tokens.trigrams(options.min_count)
    found = find_emerging(tokens, trigrams, eras, options.min_count)
    tests = []
    if found.phrases:
        _show_emerging(builder, corpus, tokens, found, eras, options)
        tests += _test_rates(
            builder, corpus, "emerging", tokens.matches(found.phrases[: options.top]), has_abstract
        )
        half = np.array([shuffle_key(paper, options.seed) % 2 == 0 for paper in corpus.ids])
        chosen = find_emerging(
            tokens, trigrams, corpus.era_masks(has_abstract & half), options.min_count
        ).phrases
        if chosen:
            tests += _test_rates(
                builder, corpus, "held_out", tokens.matches(chosen[: options.top]), has_abstract & ~half
            )
        else:
            builder.skip("held_out", "held-out test", "no trigram emerges in half of the papers")
    else:
        text = (
            f"No trigram became more common, at a false discovery rate of 5%: {found.tested:,} were in at least "
            f"{options.min_count:,} abstracts, and so were tested."
        )
        builder.add_finding("emerging_phrases", text, exact_estimate(0, found.tested))
        builder.show(Paragraph(text))
    given = list(dict.fromkeys(" ".join(phrase.lower().split()) for phrase in options.phrases))
    _show_given(builder, tokens, eras, given)
    _show_rates(builder, tests + _test_rates(builder, corpus, "given", tokens.matches(given), has_abstract))
