"""Each system's style against that of the authors, on the same papers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.reports.corpus.builder import ReportBuilder, cells, p_clause, pooled_rate
from sciread.reports.corpus.facts import answer_words, is_machine_written
from sciread.reports.corpus.options import CorpusOptions
from sciread.reports.corpus.style import StyleMeasure, word_lists
from sciread.reports.corpus.tokens import Tokens
from sciread.reports.document import Cell, Forest, ReportRow, Table
from sciread.reports.rows import (
    cell,
    distinct,
    format_number,
    format_p_value,
    join_sentences,
    join_words,
    rounded,
    select,
)
from sciread.stats.estimate import Estimate, Floats
from sciread.stats.permutation import holm
from sciread.stats.shifts import PER_WORDS, paired_rate_difference
from sciread.text.sources import references

_BATCH_PAPERS = 500
_LEXICON_TITLES = {"hedges": "Hedges", "assertives": "Assertive words", "phrases": "Given phrases"}


class SystemKey(NamedTuple):
    """A task, a system, and which of the authors' texts its outputs are compared with."""

    task: str
    system: str
    against: Literal["reference", "abstract"]


def _texts_to_compare(
    paper: Paper, outputs: Sequence[Output]
) -> Iterator[tuple[SystemKey, list[str], list[str]]]:
    """What each system wrote for each task of a paper, and what its authors wrote."""
    written: defaultdict[tuple[str, str], list[Output]] = defaultdict(list)
    for output in outputs:
        if not output.copy_of and (words := answer_words(output.text)).strip():
            written[output.task, output.system].append(replace(output, text=words))
    for (task, system), its_outputs in written.items():
        texts = [output.text for output in its_outputs]
        own = [o for o in its_outputs if o.reference or not is_machine_written(paper, task)]
        if authors := list(dict.fromkeys(text for output in own for text in references(paper, output))):
            yield SystemKey(task, system, "reference"), texts, authors
        if paper.abstract.strip():
            yield SystemKey(task, system, "abstract"), texts, [paper.abstract]


def _count_matches(
    papers: Iterable[tuple[Paper, list[Output]]], lists: dict[StyleMeasure, list[str]]
) -> dict[SystemKey, Floats]:
    """For each key, an array of papers × (system, authors) × (words, then the matches of each list)."""
    counted: defaultdict[SystemKey, list[Floats]] = defaultdict(list)
    remaining = iter(papers)
    while batch := [list(_texts_to_compare(*each)) for each in islice(remaining, _BATCH_PAPERS)]:
        pairs = [pair for of_paper in batch for pair in of_paper]
        texts = dict.fromkeys(
            text for _, system_texts, author_texts in pairs for text in (*system_texts, *author_texts)
        )
        position = {text: at for at, text in enumerate(texts)}
        tokens = Tokens(texts)
        counts = np.column_stack([tokens.word_counts, *map(tokens.matches, lists.values())])
        rows: defaultdict[SystemKey, list[list[Floats]]] = defaultdict(list)
        for key, *sides in pairs:
            # A paper with eleven references weighs no more than a paper with one.
            rows[key].append([counts[[position[text] for text in side]].mean(axis=0) for side in sides])
        for key, values in rows.items():
            counted[key].append(np.array(values))
    # A task is compared with abstracts only if none of its papers has a reference.
    referenced = {task for task, _, against in counted if against == "reference"}
    return {
        key: np.concatenate(counted[key])
        for key in sorted(counted)
        if (key.against == "reference") == (key.task in referenced)
    }


def _add_rows(
    builder: ReportBuilder, counted: dict[SystemKey, Floats], measures: list[StyleMeasure]
) -> list[ReportRow]:
    """Add each system's difference from the authors, with Holm's correction within a task and a measure."""
    for (task, system, against), counts in counted.items():
        system_words, author_words = counts[:, 0, 0], counts[:, 1, 0]
        for column, (lexicon, forms) in enumerate(measures, 1):
            system_matches, author_matches = counts[:, 0, column], counts[:, 1, column]
            builder.add_test(
                "system_style",
                paired_rate_difference(system_matches, system_words, author_matches, author_words),
                task=task,
                system=system,
                lexicon=lexicon,
                forms=forms,
                against=against,
                statistic="difference",
                system_rate=rounded(pooled_rate(system_matches, system_words).value),
                authors_rate=rounded(float(PER_WORDS * author_matches.sum() / author_words.sum())),
            )
    rows = builder.lists["system_style"]
    for task in distinct(rows, "task"):
        for lexicon, forms in measures:
            family = select(rows, task=task, lexicon=lexicon, forms=forms)
            adjusted = holm(np.array([result["p"] for result in family], float))
            for result, p in zip(family, adjusted.tolist(), strict=True):
                result["p_holm"] = rounded(p)
    return rows


def _system_name(result: ReportRow) -> str:
    return str(result["system"] or "(unnamed)")


def _table(task: str, lexicon: str, rows: list[ReportRow]) -> Table:
    lines = [
        [
            *cells(r["forms"].capitalize(), _system_name(r), r["n"]),
            *cells(*(format_number(r[side], places=2) for side in ("system_rate", "authors_rate"))),
            cell(r, places=2),
            Cell(format_p_value(r["p_holm"])),
        ]
        for r in sorted(rows, key=lambda result: result["forms"])
    ]
    against = (
        "reference texts" if rows[0]["against"] == "reference" else "abstracts, as the task has no references"
    )
    notes = join_sentences(
        f"Matches per 1,000 words, pooled. The authors' rate is that of the same papers' {against}.",
        "The 95% interval is paired by paper, and p has Holm's correction for the number of systems.",
        *(
            f"Where there is {reason}."
            for reason in dict.fromkeys(r["reason"] for r in rows if "reason" in r)
        ),
    )
    headings = ["Forms", "System", "Papers", "Its rate", "Authors", "Difference", "p"]
    title = f"{_LEXICON_TITLES[lexicon]} of each system against the authors: {task}"
    return Table(f"corpus-systems-{task}-{lexicon}", title, headings, lines, notes, keys=2)


def _add_finding(builder: ReportBuilder, task: str, rows: list[ReportRow]) -> None:
    tested = [result for result in rows if result["p_holm"] is not None]
    differing = [result for result in tested if result["p_holm"] < 0.05]
    clauses = [
        f"{_system_name(r)} hedges {'less' if r['value'] < 0 else 'more'} than the authors ({r['system_rate']:.2f} "
        f"against {r['authors_rate']:.2f} per 1,000 words, {p_clause(r['p_holm'])})"
        for r in differing
    ]
    if clauses:
        text = f"In the task {task}, {join_words(clauses, 4)}."
    elif tested:
        text = f"In the task {task}, no system's hedging can be told apart from the authors'."
    else:
        text = f"In the task {task}, there are too few papers or hedges to compare systems with the authors."
    builder.add_finding("system_style", text, Estimate(len(differing), n=len(tested)))


def add_section(
    builder: ReportBuilder, papers: Iterable[tuple[Paper, list[Output]]], options: CorpusOptions
) -> None:
    builder.start_section("systems", "Systems against the authors")
    lists = {**word_lists(options), StyleMeasure("phrases", "exact"): list(options.phrases)}
    counted = _count_matches(papers, lists)
    if not counted:
        reason = "the study has no outputs on papers with a reference text or an abstract"
        builder.skip("system_style", "comparison of systems with authors", reason)
        return
    rows = _add_rows(builder, counted, list(lists))
    for task in distinct(rows, "task"):
        for lexicon in _LEXICON_TITLES:
            chosen = select(rows, task=task, lexicon=lexicon)
            if any(result["system_rate"] or result["authors_rate"] for result in chosen):
                builder.show(_table(task, lexicon, chosen))
        hedges = select(rows, task=task, lexicon="hedges", forms="exact")
        _add_finding(builder, task, hedges)
        estimates = [(_system_name(r), r["value"], r["low"], r["high"]) for r in hedges]
        title = f"Hedging of each system less the authors', exact forms, with 95% intervals: {task}"
        if any(result["low"] is not None for result in hedges):
            builder.show(
                Forest(f"corpus-systems-{task}", title, "Hedges per 1,000 words", estimates, reference=0)
            )
