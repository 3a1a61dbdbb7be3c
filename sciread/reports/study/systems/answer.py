"""Which system is better, over all questions, in a sentence or two; and the cautions that go with it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import FEW_PAPERS, RANKS_NOTHING, as_judged_by, system_name
from sciread.reports.study.systems.standings import Standing, name_systems
from sciread.reports.study.systems.verdicts import UNDECIDED
from sciread.text.display import count

QUESTION = "Which system is better?"
_TEST = "paired tests at 5%"


def _judges(standings: Sequence[Standing]) -> str:
    columns = (standing.column for standing in standings)
    judged = ((each.design.answers, ~np.isnan(each.measure.values)) for each in columns if each.design)
    return as_judged_by(judged) or "By an automatic score alone"


def _titles(standings: Sequence[Standing], limit: int = 3) -> str:
    return join_words([each.title for each in standings], limit)


def _all_of(standings: Sequence[Standing]) -> str:
    """Words for several standings together, to follow "on"."""
    if len(standings) <= 2:
        return " or ".join(each.title for each in standings)
    are_questions = all(each.title == each.column.measure.name for each in standings)
    return f"any of the {len(standings)} {'questions' if are_questions else 'comparisons'}"


def _undecided(standings: Sequence[Standing]) -> str:
    firsts = Counter(each.first or "" for each in standings if not each.is_tied).most_common(3)
    tally = join_words(
        [
            f"{system_name(name)} {'in' if place else 'comes first in'} {times}"
            for place, (name, times) in enumerate(firsts)
        ]
    )
    so_far = f"So far {tally}, which may be chance." if firsts else ""
    return join_sentences(f"the systems {UNDECIDED} on {_all_of(standings)} ({_TEST}).", so_far)


def _depends(standings: Sequence[Standing]) -> str:
    by_leaders: dict[str, list[Standing]] = {}
    for each in standings:
        if each.beaten and each.leaders:
            by_leaders.setdefault(name_systems(each.leaders), []).append(each)
    clauses = [
        f"{leaders} lead{'s' * (len(own[0].leaders) == 1)} on {_titles(own)}"
        for leaders, own in by_leaders.items()
    ]
    more = f"; and others on {len(clauses) - 3} more" if len(clauses) > 3 else ""
    return f"no system leads throughout ({_TEST})" + (
        f": {'; '.join(clauses[:3])}{more}." if clauses else "."
    )


def _over_all(standings: Sequence[Standing]) -> str:
    """What several standings, each with a test, come to."""
    beaten = {name for each in standings for name in each.beaten}
    if not beaten:
        return _undecided(standings)
    proviso, outright = (
        max(each.proviso for each in standings),
        [each for each in standings if each.is_outright],
    )
    if len({(each.first, each.others) for each in outright}) == 1 and outright[0].first not in beaten:
        text = f"{system_name(outright[0].first or '')} is significantly better than {outright[0].others}"
        text += f" on {_titles(outright, 4)} ({_TEST}){proviso}"
        rest = [each for each in standings if not each.is_outright]
        return f"{text}. No one system is clearly best on {_titles(rest, 4)}." if rest else f"{text}."
    leaders = list(dict.fromkeys(name for each in standings for name in each.leaders if name not in beaten))
    # A system may be unbeaten only because it has few papers.
    if 2 * sum(each.first in leaders for each in standings) < len(standings):
        return _depends(standings)
    if len(leaders) > len(beaten) == 1 or len(leaders) > 2 * len(beaten):
        behind = f"{name_systems(sorted(beaten))} fall{'s' * (len(beaten) == 1)} behind"
        return f"only {behind}: no system beats {name_systems(leaders)} on {_all_of(standings)} ({_TEST})."
    lead = "lead: they are the only systems" if len(leaders) > 1 else "leads: it is the only system"
    return f"{name_systems(leaders)} {lead} that no other beats on {_all_of(standings)} ({_TEST}){proviso}."


def _answer(analysis: Analysis, standings: Sequence[Standing]) -> str:
    """People's judgement if there is any, else that of a metric."""
    if not standings:
        if len(np.unique(analysis.data.outputs.system)) == 1:
            return "There is only one system, so nothing to compare."
        if analysis.groups and all(len(np.unique(own.data.outputs.system)) < 2 for _, own in analysis.groups):
            return (
                f"Systems are compared within each {analysis.options.by}, and each has only one. "
                "Leave out --by to compare them."
            )
        if analysis.ranks_nothing:
            return RANKS_NOTHING
        return "It cannot be said yet: no two systems have ratings or scores that say which is better."
    standings = [each for each in standings if each.column.is_human] or standings
    tested = [each for each in standings if each.first is not None]
    refused = [each for each in standings if each.first is None]
    sentences = []
    if len(tested) == 1:
        verdict, stop, rest = tested[0].sentence().partition(". ")
        verdict = f"{verdict.removesuffix('.')} ({_TEST}){stop or '.'}{rest}"
        sentences.append(f"{_judges(tested)}, on {tested[0].title} {verdict}")
    elif tested:
        sentences.append(f"{_judges(tested)}, {_over_all(tested)}")
    if refused:
        sentences.append(f"On {_titles(refused)}, {refused[0].sentence()}")
    return join_sentences(*sentences)


def _add_withheld(content: SectionContent, standings: Sequence[Standing]) -> None:
    """A caution for each reason why verdicts were withheld, unless the answer has given it."""
    by_reason: dict[str, list[tuple[Standing, str]]] = {}
    for standing in standings:
        for each in standing.withheld:
            if each["n"] > 1 and each["reason"] not in content.findings[0].text:
                pair = f"{system_name(each['system'])} against {system_name(each['other'])}"
                by_reason.setdefault(each["reason"], []).append((standing, pair))
    for reason, own in by_reason.items():
        pairs = list(dict.fromkeys(pair for _, pair in own))
        which = pairs[0] if len(pairs) == 1 else f"{count(len(pairs), 'pair')} of systems, such as {pairs[0]}"
        titles = _titles(list(dict.fromkeys(standing for standing, _ in own)))
        content.add_warning(f"On {titles}, there is no verdict for {which}: {reason}.")


def add_answer(
    content: SectionContent, analysis: Analysis, standings: Sequence[Standing], table: str
) -> None:
    """Adds which system is better, and cautions on withheld verdicts and on few papers."""
    content.add_answer(QUESTION, _answer(analysis, standings), table)
    _add_withheld(content, standings)
    sizes = {
        standing: min(
            mean.papers or 0 for mean in standing.column.estimates.values() if mean.value is not None
        )
        for standing in standings
    }
    if few := [standing for standing, size in sizes.items() if size < FEW_PAPERS]:
        where = "Some" if len(few) == len(standings) else f"On {_titles(few)}, some"
        content.add_warning(
            f"{where} systems have fewer than {FEW_PAPERS} papers, so only large differences can show."
        )
