"""Which metric can be trusted, in a sentence or two; the cautions that go with it; and each question's sentence."""

from collections.abc import Sequence

from sciread.reports.document import Paragraph
from sciread.reports.rows import format_number, interval, join_sentences, join_words, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.bands import CORRELATION
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.wording import (
    COEFFICIENT_NAMES,
    FEW_PAPERS,
    MAX_BRIEF_SENTENCES,
    PICKED_NOTE,
    RANKS_NOTHING,
    why_no_answers,
)
from sciread.reports.study.metrics.comparisons import comparison_rows
from sciread.reports.study.metrics.correlation_rows import MIN_SAMPLES
from sciread.reports.study.metrics.picks import NO_WINNER, Picks, all_picks
from sciread.reports.study.metrics.ranking import Ranking
from sciread.reports.study.systems.verdicts import UNDECIDED

QUESTION = "Which metric can be trusted?"
MAX_NAMED_WINNERS = 3


def _how_well(ranking: Ranking, best: MetricScores) -> str:
    return CORRELATION.word(abs(ranking.on_published_scale(best)["value"]))


def _figure(ranking: Ranking, best: MetricScores, *, in_full: bool = False, is_first: bool = False) -> str:
    """A correlation for a bracket: with its name and interval, with its symbol if it comes first, or bare."""
    result = ranking.on_published_scale(best)
    name = COEFFICIENT_NAMES[result["statistic"]]
    text = join_sentences(
        name if in_full else name[-1] * is_first,
        format_number(result["value"], "coefficient", CORRELATION.places(abs(result["value"]))),
        interval(ranking.as_best(result), "coefficient") * in_full,
    )
    return f"{text}, lower being better" if ranking.sign(best) < 0 else text


def _unbeaten(ranking: Ranking) -> list[str]:
    """The metrics that the best one is not significantly better than."""
    rows = select(
        ranking.analysis.once(comparison_rows)[ranking], metric=ranking.following[0].name, level="pooled"
    )
    return [each["other"] for each in rows if each["verdict"] != "better"]


def _leading_group(ranked: Sequence[Ranking]) -> str:
    """A clause that names the other metrics that follow people no worse than the best, on every question."""
    groups = [[metric.name for metric in each.following if metric.name in _unbeaten(each)] for each in ranked]
    rivals = [name for name in groups[0] if all(name in group for group in groups)]
    return f", and {UNDECIDED} from {join_words(rivals, 4)}" if rivals else ""


def _sentence(ranking: Ranking) -> str:
    """One question's result in full, to follow "On clarity,"."""
    if not ranking.following:
        return "no metric clearly follows people."
    best = ranking.following[0]
    figure = _figure(ranking, best, in_full=True)
    text = f"{best.name} follows people {_how_well(ranking, best)}{' so far' * ranking.is_thin} ({figure})"
    if len(ranking.defined) > 1 and best is ranking.defined[0] and not _unbeaten(ranking):
        return f"{text}, and better than any other metric."
    return f"{text}{_leading_group([ranking])}."


def _ceiling_sentence(ranking: Ranking) -> str:
    if not ranking.following:
        return ""
    people = ranking.ceiling_by(ranking.on_published_scale(ranking.following[0])["statistic"])["pooled"][
        "value"
    ]
    if people is None:
        return ""
    return f"One annotator reaches {format_number(people, 'coefficient')} against the mean of the others."


def _over_all(ranked: Sequence[Ranking]) -> str:
    """Each metric that is best at something, with how well it does."""
    wins: dict[tuple[str, str], list[str]] = {}
    for ranking in sorted(ranked, key=lambda each: -abs(each.on_published_scale(each.following[0])["value"])):
        best = ranking.following[0]
        figure = _figure(ranking, best, is_first=not wins)
        wins.setdefault((best.name, _how_well(ranking, best)), []).append(f"{ranking.title} ({figure})")
    clauses, said = [], ""
    for (metric, word), titles in list(wins.items())[:MAX_NAMED_WINNERS]:
        verb = "" if word == said else word if said else f"follows people {word}"
        clauses.append(join_sentences(metric, verb, f"on {join_words(titles, 4)}"))
        said = word
    if more := sum(map(len, list(wins.values())[MAX_NAMED_WINNERS:])):
        clauses.append(f"others on {more} more")
    rivals = _leading_group(ranked) if len({metric for metric, _ in wins}) == 1 else ""
    so_far = " so far" * any(each.is_thin for each in ranked)
    return f"{', and '.join(filter(None, (', '.join(clauses[:-1]), clauses[-1])))}{so_far}{rivals}."


def _too_early(ranked: Sequence[Ranking]) -> str:
    metrics = {metric.name: None for each in ranked for metric in each.analysis.metrics(each.task)}
    return (
        f"It is too early to say of {join_words(list(metrics), 4)}: that takes ratings of"
        f" {MIN_SAMPLES['pooled'].size} outputs and {FEW_PAPERS} papers."
    )


def _answer(analysis: Analysis, ranked: Sequence[Ranking]) -> str:
    usable = [each for each in ranked if each.defined]
    if analysis.ranks_nothing:
        return RANKS_NOTHING
    if not analysis.data.metrics:
        return "It cannot be said yet: there are no scores. See: sciread score"
    if not usable:
        why = "no output has both a score and a rating on an ordered scale"
        if analysis.rests_on_preferences:
            why = NO_WINNER
        elif ranked:
            why = ranked[0].rows[ranked[0].metrics[0].name, "pooled"]["reason"]
        return f"It cannot be said yet: {why if analysis.answers else why_no_answers(analysis)}."
    clear = [each for each in usable if each.following]
    unclear = [each.title for each in usable if not each.following and not each.is_thin]
    if not clear:
        none = "No" if analysis.once(all_picks) else "None: no"  # One may still pick the winners of pairs.
        return (
            f"{none} metric clearly follows people on {join_words(unclear, 4)}."
            if unclear
            else _too_early(usable)
        )
    text = f"On {clear[0].title}, {_sentence(clear[0])}" if len(clear) == 1 else _over_all(clear)
    if unclear:
        text = f"{text.removesuffix('.')}; none clearly follows them on {join_words(unclear, 4)}."
    return f"{text} {CORRELATION.source}"


def _add_cautions(content: SectionContent, ranked: Sequence[Ranking], picks: Sequence[Picks]) -> None:
    thin = [each.title for each in ranked if each.is_thin]
    if thin and any(each.following or not each.is_thin for each in ranked):  # Else the answer has said so.
        which = "The correlations" if len(thin) == len(ranked) else f"Correlations on {join_words(thin, 3)}"
        content.add_warning(
            f"{which} rest on fewer than {MIN_SAMPLES['pooled'].size} outputs or {FEW_PAPERS} papers: too few to"
            " rank metrics by."
        )
    between_systems = [row for each in ranked for row in select(each.rows.values(), level="system")]
    if sizes := [row["n"] for row in between_systems if "warning" in row]:
        content.add_warning(f"With only {max(sizes)} systems, a correlation between systems means little.")
    both: list[Ranking | Picks] = [*ranked, *picks]
    opposing = {
        metric.name: None for each in both for metric in each.opposing if metric.direction == "unknown"
    }
    following = {metric.name for each in both for metric in each.following}
    if opposed := [name for name in opposing if name not in following]:
        content.add_warning(
            f"People prefer the outputs with lower {join_words(opposed)}, for which higher was taken as better."
            f" If lower is, give --lower {opposed[0]}."
        )


def add_answer(content: SectionContent, analysis: Analysis, ranked: Sequence[Ranking], table: str) -> None:
    """Adds the answer and its cautions to the top of the report, and each question's sentence to the section."""
    usable, picks = [each for each in ranked if each.defined], analysis.once(all_picks)
    on_pairs = [f"On {each.title}, {each.sentence()}" for each in picks]
    on_ratings = _answer(analysis, ranked) if usable or not picks else ""
    content.add_answer(QUESTION, join_sentences(*on_pairs[:MAX_NAMED_WINNERS], on_ratings), table)
    content.blocks += [Paragraph(text, "finding") for text in on_pairs[MAX_NAMED_WINNERS:]]
    _add_cautions(content, usable, picks)
    told = [each for each in usable if each.following or not each.is_thin]
    content.blocks += [
        Paragraph(join_sentences(f"On {each.title}, {_sentence(each)}", _ceiling_sentence(each)), "finding")
        for each in told[: MAX_BRIEF_SENTENCES if analysis.is_brief else None]
    ]
    is_picked = any(each.following for each in picks) and sum(len(each.ranked) for each in picks) > 1
    if is_picked or any(each.following and each.candidates > 1 for each in told):
        content.add_paragraph(PICKED_NOTE)
