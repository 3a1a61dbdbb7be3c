"""Whether each system is better than the baseline and on which papers, in words; and the cautions."""

from collections.abc import Sequence

import numpy as np

from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.baseline.matches import Match
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import FEW_PAPERS, MAX_BRIEF_SENTENCES, as_judged_by
from sciread.reports.study.systems.paper_gaps import TIE_TOLERANCE
from sciread.reports.study.systems.verdicts import UNDECIDED, is_withheld
from sciread.text.display import count

MAX_NAMED_SYSTEMS, MAX_NAMED_PAPERS = 5, 3
MAX_MATCHES_WITH_PAPERS = 3
_WITHHELD = "withheld"
_VERDICT_WORDS = {
    "better": ("is significantly better", "are significantly better"),
    "worse": ("is significantly worse", "are significantly worse"),
    UNDECIDED: (UNDECIDED + " from {}",) * 2,
    _WITHHELD: ("has no verdict", "have no verdict"),
}
"""What is said of one system, and of several. The baseline's name is filled in."""


def _verdict(match: Match) -> str:
    return _WITHHELD if is_withheld(match.result) else str(match.result["verdict"])


def _tally(match: Match) -> str:
    result = match.result
    counts = [
        count(result["wins"], "win"),
        count(result["ties"], "tie"),
        count(result["losses"], "loss", "losses"),
    ]
    return f"{join_words(counts)} in {count(len(match.gains), 'paper')}"


def _on_measure(own: Sequence[Match]) -> str:
    """The verdicts on one measure of one task, to follow "On"."""
    first = own[0]
    clauses = [
        f"{join_words(names, MAX_NAMED_SYSTEMS)} {words[len(names) > 1].format(first.result['other'])}"
        for verdict, words in _VERDICT_WORDS.items()
        if (names := [each.system for each in own if _verdict(each) == verdict])
    ]
    detail = first.result["reason"] if is_withheld(first.result) else _tally(first)
    return f"{first.title}, {'; '.join(clauses)}{f': {detail}' * (len(own) == 1)}."


def _by_measure(leads: Sequence[Match]) -> list[list[Match]]:
    own: dict[str, list[Match]] = {}
    for each in leads:
        own.setdefault(each.title, []).append(each)
    return list(own.values())


def _answer(analysis: Analysis, leads: Sequence[Match]) -> str:
    if not leads:
        if len(np.unique(analysis.data.outputs.system)) == 1:
            return "There is only one system, so nothing to compare."
        return "It cannot be said yet: no other system has ratings, votes or scores that say which is better."
    by_people = [each for each in leads if each.answers]
    by_measure = _by_measure(by_people or leads)
    first, *rest = map(_on_measure, by_measure[:MAX_BRIEF_SENTENCES])
    judges = as_judged_by((each.answers, each.counted) for each in leads if each.answers)
    opening = judges if by_people else "By an automatic score alone"
    more = len(by_measure) - MAX_BRIEF_SENTENCES
    return join_sentences(
        f"{opening}, on {first}" if opening else f"On {first}",
        *(f"On {each}" for each in rest),
        f"The tables have {count(more, 'more measure')}." * (more > 0),
        "Tests are paired by paper, at 5%." * any(each.result["p"] is not None for each in leads),
    )


def _papers(match: Match, outcome: int) -> str:
    """The papers with the largest gains or losses, and how many more have as large a one as the last of them."""
    places = match.places(outcome)
    named, gaps = places[:MAX_NAMED_PAPERS], match.gaps.gap
    equal = int(np.isclose(gaps[places[MAX_NAMED_PAPERS:]], gaps[named[-1:]], TIE_TOLERANCE, 0).sum())
    names = [
        match.paper(place) + " (the same text)" * bool(match.same_text[place]) for place in named.tolist()
    ]
    return join_words(names) + f" (and as much on {equal:,} more)" * bool(equal)


def _where(match: Match) -> str:
    """A sentence on the papers that gained and lost most. Empty if there are none."""
    clauses = [
        f"{verb} most on {papers}"
        for verb, outcome in (("gains", 1), ("loses", -1))
        if (papers := _papers(match, outcome))
    ]
    return f"On {match.title}, {match.system} {', and '.join(clauses)}." * bool(clauses)


def _add_cautions(content: SectionContent, leads: Sequence[Match]) -> None:
    by_reason: dict[str, list[Match]] = {}
    for each in leads:
        if is_withheld(each.result) and each.result["reason"] not in content.findings[0].text:
            by_reason.setdefault(each.result["reason"], []).append(each)
    for reason, own in by_reason.items():
        titles, names = (
            list(dict.fromkeys(getattr(each, key) for each in own)) for key in ("title", "system")
        )
        content.add_warning(
            f"On {join_words(titles, 3)}, there is no verdict for {join_words(names, MAX_NAMED_SYSTEMS)} against"
            f" {own[0].result['other']}: {reason}."
        )
    rated = (each.result for each in leads if each.kind != "pair")  # The preferences warn of theirs.
    if warnings := list(dict.fromkeys(each["warning"] for each in rated if "warning" in each)):
        content.add_warning(f"A verdict may mislead: {'; '.join(warnings[:3])}.")
    if few := dict.fromkeys(each.system for each in leads if 1 < len(each.gains) < FEW_PAPERS):
        content.add_warning(
            f"Fewer than {FEW_PAPERS} papers set {join_words(list(few), MAX_NAMED_SYSTEMS)} against the baseline, so"
            " only large differences can show."
        )


def add_answer(content: SectionContent, analysis: Analysis, leads: Sequence[Match], table: str) -> None:
    """Adds the answer, its cautions, and the papers on which each measure's best system gained and lost most."""
    rivals = {each.system for each in leads}
    question = (
        f"Is {min(rivals) if len(rivals) == 1 else 'any system'} better than {analysis.options.baseline}?"
    )
    content.add_answer(question, _answer(analysis, leads), table)
    _add_cautions(content, leads)
    best = (next((each for each in own if not is_withheld(each.result)), None) for own in _by_measure(leads))
    sentences = [sentence for match in best if match and (sentence := _where(match))]
    for sentence in sentences[:MAX_MATCHES_WITH_PAPERS]:
        content.add_finding(sentence)
