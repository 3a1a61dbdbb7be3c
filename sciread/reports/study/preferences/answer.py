"""Which system is preferred, in a sentence or two; and the cautions that go with it."""

from collections.abc import Sequence

from sciread.reports.document import Paragraph
from sciread.reports.rows import distinct, format_number, join_sentences, join_words, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import (
    FEW_PAPERS,
    as_judged_by,
    system_name,
    why_labels_are_elsewhere,
)
from sciread.reports.study.preferences.contest import NEVER_MET, Contest
from sciread.reports.study.systems.standings import MAX_NAMED
from sciread.reports.study.systems.verdicts import NOT_COMPARED, UNDECIDED
from sciread.text.display import count

QUESTION = "Which system is preferred?"
MAX_IN_ANSWER = 3
"""With more questions and tasks, the others' sentences stand in the section."""
_TEST = "head-to-head tests at 5%"


def _names(systems: Sequence[str]) -> str:
    return join_words([system_name(name) for name in systems], 5)


def _head_to_head(contest: Contest, first: str) -> str:
    """What the tests say of the first system against each that it met, to follow "It"."""
    own = select(contest.head_to_head, system=first)
    met = [each for each in own if each.get("reason") != NEVER_MET]
    words = {
        "better": "is significantly preferred to",
        "worse": "loses significantly to",
        UNDECIDED: f"{UNDECIDED} from",
        NOT_COMPARED: "has too few papers for a test against",
    }
    clauses = [
        f"{verb} {_names(distinct(rows, 'other'))}"
        for verdict, verb in words.items()
        if (rows := select(met, verdict=verdict))
    ]
    return ", and ".join(filter(None, (", ".join(clauses[:-1]), clauses[-1])))


def _by_strength(contest: Contest) -> str:
    """How far the first system's strength is clear of the rest, where head-to-head tests cannot say."""
    rivals = contest.rankings[0][1:]
    close = [contest.name(system) for system in rivals if system not in contest.clearly_weaker]
    if len(close) == len(rivals):
        return "Its lead in strength may be chance."
    if not close:
        return f"Its strength is clearly above that of the other {count(len(rivals), 'system')}."
    return (
        f"Its strength is clearly above that of {len(rivals) - len(close):,} of the other {len(rivals):,} systems,"
        f" but not that of {_names(close)}."
    )


def sentence(contest: Contest) -> str:
    """One contest's result, to follow "On better,"."""
    if not contest.order:
        return "no vote is between two different systems, so none can be ranked."
    if len(contest.rankings) > 1:
        firsts = [
            f"{system_name(contest.name(ranking[0]))} ranks first of {len(ranking):,}"
            for ranking in contest.rankings
        ]
        return (
            f"the systems fall into {len(firsts):,} groups that never met, so there is no one ranking. In them,"
            f" {join_words(firsts, 4)}."
        )
    first, rate = contest.name(contest.order[0]), contest.preference_rows[0]
    top = distinct(select(contest.preference_rows, rank=1), "system")
    if len(top) > 1:
        return f"{_names(top)} rank first with equal strength."
    shown, rivals = system_name(first), len(contest.order) - 1
    wins = f"a win rate of {format_number(rate['value'], 'percent')}"
    if len(select(contest.head_to_head, system=first, verdict="better")) == rivals:
        others = system_name(contest.name(contest.order[1])) if rivals == 1 else "every other system"
        return f"{shown} is significantly preferred to {others} ({_TEST}){f', with {wins}' * contest.is_crossed}."
    start = f"{shown} ranks first{f', with {wins}' if contest.is_crossed else ' by strength'}."
    by_tests = f"It {_head_to_head(contest, first)} ({_TEST})." * (rivals < MAX_NAMED)
    needs_strengths = rivals > 1 and (rivals >= MAX_NAMED or not contest.have_all_met)
    return join_sentences(start, by_tests, _by_strength(contest) if needs_strengths else "")


def _answer(analysis: Analysis, found: Sequence[Contest]) -> str:
    if not found:
        if any(len(answers.cast) for answers in analysis.pairs):
            return "It cannot be said yet: every pair with a vote was adjudicated as can't tell or nothing to check."
        if any(len(answers.given) for answers in analysis.pairs):
            return "It cannot be said yet: every answer on a pair is can't tell or nothing to check."
        if why := why_labels_are_elsewhere(analysis, [each.question for each in analysis.pairs]):
            return f"It cannot be said: {why}."
        return "It cannot be said yet: nobody has voted on a pair. See: sciread annotate"
    first, *rest = found[:MAX_IN_ANSWER]
    is_alone = len(analysis.pairs) == len(analysis.data.tasks) == 1
    opening = [
        as_judged_by((each.answers, analysis.in_task(each.task)) for each in found) if first.order else "",
        "" if is_alone else f"on {first.title}",
        sentence(first),
    ]
    text = ", ".join(filter(None, opening))
    return join_sentences(
        text[0].upper() + text[1:],
        *(f"On {each.title}, {sentence(each)}" for each in rest),
    )


def _misleads(contest: Contest) -> bool:
    """Whether the win rates would give a wrong idea: some systems never met, or they put systems in another order."""
    if len(contest.order) < 3 or contest.is_crossed:
        return False
    rates = [each["value"] for each in select(contest.preference_rows, statistic="win_rate")]
    return not contest.have_all_met or rates != sorted(rates, reverse=True)


def _add_cautions(content: SectionContent, found: Sequence[Contest]) -> None:
    def caution(concerned: Sequence[Contest], text: str) -> None:
        if concerned:
            where = f"On {join_words([each.title for each in concerned], 3)}, " * (
                len(concerned) < len(found)
            )
            content.add_warning(where + text if where else text[0].upper() + text[1:])

    caution(
        list(filter(_misleads, found)),
        "the systems did not all meet equally often, so a win rate depends on the opponents. The ranking goes by"
        " strength, which allows for that.",
    )
    caution(
        [each for each in found if any(component.has_added_ties for component in each.components)],
        "some systems never lose or never win against the rest, so their strengths would be infinite. A part of a"
        " tie was added to each two that met: read the order, not the size of the gaps.",
    )
    caution(
        [each for each in found if any((own.papers or 0) < FEW_PAPERS for own in each.strength.values())],
        f"some systems have votes on fewer than {FEW_PAPERS} papers, so only large preferences can show.",
    )
    warned = {
        contest: [each["warning"] for each in contest.head_to_head if "warning" in each] for contest in found
    }
    if lopsided := [contest for contest in found if warned[contest]]:
        caution(
            lopsided,
            f"the sides were not balanced, so a liking for one side could explain a verdict: {warned[lopsided[0]][0]}.",
        )


def add_answer(content: SectionContent, analysis: Analysis, found: Sequence[Contest], table: str) -> None:
    """Adds the answer and its cautions to the top of the report, and any further results to the section."""
    _add_cautions(content, found)
    if found and analysis.options.baseline:  # Its own section gives the verdicts.
        return
    content.add_answer(QUESTION, _answer(analysis, found), table)
    content.blocks += [
        Paragraph(f"On {each.title}, {sentence(each)}", "finding") for each in found[MAX_IN_ANSWER:]
    ]
