"""Trigrams that became more common between the eras, and how much of each abstract they make up."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sciread.reports.corpus.draft import SHOWN_VENUES, Draft, cells, rate, tally, totals
from sciread.reports.corpus.facts import ERAS, Corpus, lot
from sciread.reports.corpus.lexicons import FORMULAIC
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.style import TEST_NOTE, compare, sizes_note, test_cells
from sciread.reports.corpus.tokens import Tokens, Trigrams
from sciread.reports.document import Cell, Forest, Paragraph, ReportRow, Table
from sciread.reports.rows import UNDEFINED, listing, note, p_value, reasons, rounded, select
from sciread.stats.estimate import Bools, Estimate, Floats, Ints, undefined
from sciread.stats.frequencies import false_discovery_rates, fisher_tests, frequency_ratio
from sciread.stats.shifts import rates
from sciread.text.display import count
from sciread.text.sentences import split_sentences

FALSE_DISCOVERIES = 0.05
_EXAMPLES = 2
_METHOD = "exact interval for a ratio of two counts"
_RATIO_NOTE = (
    "The counts are of abstracts that have the phrase. The ratio is of their shares of the {:,} pre-LLM and {:,} "
    "post-LLM abstracts, with its 95% interval; for a new phrase only its lower end can be given."
)
_SETS = {"emerging": "Emerging", "held_out": "Held out", "given": "Given"}


class Emerging(NamedTuple):
    """The trigrams that pass, surest ratio first."""

    phrases: list[str]
    before: Ints
    after: Ints
    p: Floats
    q: Floats
    tested: int


def emerging(tokens: Tokens, trigrams: Trigrams, before: Bools, after: Bools, least: int) -> Emerging:
    sizes = int(before.sum()), int(after.sum())
    a, b = (
        np.bincount(trigrams.trigram[s[trigrams.text]], minlength=len(trigrams.start))
        for s in (before, after)
    )
    # The minimum is on the total, which says nothing of the era, so it does not bias the tests.
    tested = np.flatnonzero((a + b >= least) & all(sizes))
    a, b = a[tested], b[tested]
    p = fisher_tests(a, b, sizes)
    q = false_discovery_rates(p)
    passed = np.flatnonzero((q <= FALSE_DISCOVERIES) & (b * sizes[0] > a * sizes[1]))
    low = frequency_ratio(a[passed], b[passed], sizes)[1] if len(passed) else np.zeros(0)
    names = [tokens.spell(trigrams.start[at], trigrams.end[at]) for at in tested[passed]]
    order = sorted(range(len(passed)), key=lambda at: (-low[at], names[at]))
    passed = passed[order]
    return Emerging([names[at] for at in order], a[passed], b[passed], p[passed], q[passed], len(tested))


def ratio_of(before: int, after: int, sizes: tuple[int, int]) -> Estimate:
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


def _times(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"


def _ratio_cell(result: ReportRow) -> Cell:
    if result["low"] is None:
        return Cell(UNDEFINED)
    if result["value"] is None:
        return Cell(f"≥ {_times(result['low'])}×")
    return Cell(f"{_times(result['value'])}×", f"[{_times(result['low'])}, {_times(result['high'])}]")


def _example(abstract: str, phrase: str) -> Cell:
    """The first sentence with the phrase."""
    sentences = [" ".join(abstract[start:end].split()) for start, end in split_sentences(abstract)]
    having = Tokens(sentences).holders([phrase])[0]
    text = sentences[having[0]] if len(having) else " ".join(abstract.split())
    start = text.lower().find(phrase) if len(text.lower()) == len(text) else -1
    return Cell(text, marks=[(start, start + len(phrase))] if start >= 0 else ())


def _show_emerging(
    draft: Draft, corpus: Corpus, tokens: Tokens, found: Emerging, sides: list[Bools], options: CorpusOptions
) -> None:
    sizes = int(sides[0].sum()), int(sides[1].sum())
    holders = tokens.holders(found.phrases[: options.top])
    results, examples = [], []
    for at, phrase in enumerate(found.phrases):
        papers = holders[at][sides[1][holders[at]]][:_EXAMPLES].tolist() if at < options.top else []
        sentences = [_example(corpus.abstracts[paper], phrase) for paper in papers]
        if papers:
            examples.append(
                [Cell(phrase), replace(sentences[0], text=f"{sentences[0].text} ({corpus.ids[papers[0]]})")]
            )
        a, b = int(found.before[at]), int(found.after[at])
        keys = {
            "phrase": phrase,
            "pre_llm": a,
            "post_llm": b,
            "p": rounded(found.p[at]),
            "q": rounded(found.q[at]),
        }
        quoted = [sentence.text for sentence in sentences]
        results.append(draft.add("emerging_phrases", ratio_of(a, b, sizes), **keys, examples=quoted))
    top = results[: options.top]
    rows = [
        [*cells(r["phrase"], r["pre_llm"], r["post_llm"]), _ratio_cell(r), Cell(p_value(r["q"]))] for r in top
    ]
    about = (
        f"{_RATIO_NOTE.format(*sizes)} Of {count(found.tested, 'trigram')} in at least {options.min_count:,} "
        f"abstracts, {len(results):,} rose at a false discovery rate of 5% (Fisher's exact test; q is Benjamini "
        "and Hochberg's). They are ranked by the interval's lower end. A new topic raises a phrase as a new style does."
    )
    draft.show(
        Table(
            "corpus-phrases",
            "Emerging trigrams",
            ["Trigram", "Pre-LLM", "Post-LLM", "Ratio", "q"],
            rows,
            about,
        ),
        Table(
            "corpus-phrase-examples",
            "Example sentences",
            ["Trigram", "Sentence (paper)"],
            examples,
            prose=True,
        ),
    )
    finite = [(r["phrase"], r["value"], r["low"], r["high"]) for r in results if r["value"]][: options.top]
    if finite:
        title = "The first emerging trigrams that both eras have, with 95% intervals"
        draft.show(Forest("corpus-phrase-ratios", title, "Post-LLM to pre-LLM ratio", finite, 1, log=True))
    firsts = listing([f"“{r['phrase']}” ({r['pre_llm']:,} to {r['post_llm']:,} abstracts)" for r in top[:3]])
    text = f"{count(len(results), 'trigram')} became more common, at a false discovery rate of 5%, led by {firsts}."
    draft.find("emerging_phrases", text, tally(len(results), found.tested))


def _show_given(draft: Draft, tokens: Tokens, sides: list[Bools], phrases: list[str]) -> None:
    sizes = int(sides[0].sum()), int(sides[1].sum())
    rows = []
    for phrase, holders in zip(phrases, tokens.holders(phrases), strict=True):
        a, b = (int(side[holders].sum()) for side in sides)
        p = rounded(fisher_tests(np.array([a]), np.array([b]), sizes)[0]) if a + b else None
        result = draft.add("phrases", ratio_of(a, b, sizes), phrase=phrase, pre_llm=a, post_llm=b, p=p)
        rows.append([*cells(phrase, a, b), _ratio_cell(result), Cell(p_value(p))])
    about = f"{_RATIO_NOTE.format(*sizes)} p is from Fisher's exact test, unadjusted."
    if tuple(phrases) == FORMULAIC:
        about = f"The phrases are those of SciZoom's Table 9. {about}"
    headings = ["Phrase", "Pre-LLM", "Post-LLM", "Ratio", "p"]
    draft.show(Table("corpus-given-phrases", "Phrases given in advance", headings, rows, about))


def _test_rates(draft: Draft, corpus: Corpus, name: str, matches: Ints, among: Bools) -> list[ReportRow]:
    words, tests = corpus.words["abstract"], []
    for venue in (None, *corpus.venues):
        sides = [corpus.among(era, venue) & among for era in ERAS]
        means = []
        for era, side in zip(ERAS, sides, strict=True):
            found, size = matches[side], words[side]
            means.append(rounded(float(rates(found, size).mean())) if side.any() else None)
            more = {**totals(found, size), "mean_of_abstracts": means[-1]}
            draft.add("phrase_rates", rate(found, size), phrases=name, era=era, venue=venue, **more)
        keys = {"phrases": name, "venue": venue, "statistic": "rank_biserial"}
        sizes = {"n_pre_llm": int(sides[0].sum()), "n_post_llm": int(sides[1].sum())}
        ratio = rounded(means[1] / means[0]) if means[0] and means[1] is not None else None
        tests.append(
            draft.add_test("phrase_tests", compare(matches, words, *sides), **keys, **sizes, ratio=ratio)
        )
    shared = [test for test in tests if test["n_pre_llm"] and test["n_post_llm"]]
    return shared[: SHOWN_VENUES + 1 if len(corpus.venues) > 1 else 1]


def _show_rates(draft: Draft, tests: list[ReportRow]) -> None:
    rows = [
        cells(
            _SETS[t["phrases"]],
            t["venue"] or "All",
            UNDEFINED if t["ratio"] is None else f"{_times(t['ratio'])}×",
        )
        + test_cells(t)
        for t in tests
    ]
    about = note(
        "The ratio is of the abstracts' mean rates, post-LLM to pre-LLM, and is left out where the earlier rate is 0.",
        TEST_NOTE,
        sizes_note(select(tests, phrases="given")),
        reasons(tests),
    )
    if any(test["phrases"] == "emerging" for test in tests):
        caution = (
            "The emerging phrases were chosen on these same abstracts, which overstates their test. The held-out "
            "phrases were chosen on half of the papers and tested on the other half, which does not."
        )
        draft.add("warnings", undefined(caution), about="phrase_tests", text=caution)
        about = note(caution, about)
    headings = ["Phrases", "Venue", "Ratio", "U", "p", "r"]
    draft.show(
        Table("corpus-phrase-tests", "Each abstract's rate of the phrases", headings, rows, about, keys=2)
    )


def write(draft: Draft, corpus: Corpus, tokens: Tokens, options: CorpusOptions) -> None:
    draft.section("phrases", "Emerging phrases")
    if obstacle := corpus.why_eras_cannot_be_compared():
        draft.skip("emerging_phrases", "emerging phrases", obstacle)
        return
    has = corpus.words["abstract"] > 0
    sides = [corpus.among(era) & has for era in ERAS]
    trigrams = tokens.trigrams(options.min_count)
    found = emerging(tokens, trigrams, sides[0], sides[1], options.min_count)
    tests = []
    if found.phrases:
        _show_emerging(draft, corpus, tokens, found, sides, options)
        tests += _test_rates(draft, corpus, "emerging", tokens.matches(found.phrases[: options.top]), has)
        half = np.array([lot(paper, options.seed) % 2 == 0 for paper in corpus.ids])
        chosen = emerging(tokens, trigrams, sides[0] & half, sides[1] & half, options.min_count).phrases
        if chosen:
            tests += _test_rates(
                draft, corpus, "held_out", tokens.matches(chosen[: options.top]), has & ~half
            )
        else:
            draft.skip("held_out", "held-out test", "no trigram emerges in half of the papers")
    else:
        text = (
            f"No trigram became more common, at a false discovery rate of 5%: {found.tested:,} were in at least "
            f"{options.min_count:,} abstracts, and so were tested."
        )
        draft.find("emerging_phrases", text, tally(0, found.tested))
        draft.show(Paragraph(text))
    given = list(dict.fromkeys(" ".join(phrase.lower().split()) for phrase in options.phrases))
    _show_given(draft, tokens, sides, given)
    _show_rates(draft, tests + _test_rates(draft, corpus, "given", tokens.matches(given), has))
