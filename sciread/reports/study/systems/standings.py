"""Which system is better, in sentences: one for each measure, or merged where there are many."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sciread.reports.document import ReportRow
from sciread.reports.rows import format_estimate, join_words, rounded, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import FEW_PAPERS, MAX_FINDINGS, system_name
from sciread.reports.study.systems.rows import (
    MAX_COMPARED_SYSTEMS,
    UNDECIDED,
    MeasureColumn,
    difference_rows,
    task_columns,
)

_CLAUSES = {
    UNDECIDED: UNDECIDED + " from {}",
    "worse": "is worse than {} on the papers that they share",
    "not compared": "was scored on different papers from {}, so those are not compared",
}


class SystemRanking(NamedTuple):
    """The systems on one measure: the one with the best mean, and the test of each pair."""

    title: str
    column: MeasureColumn
    leader: str
    differences: Sequence[ReportRow]

    @property
    def rivals(self) -> dict[str, list[str]]:
        """The other systems, by the verdict on the leader against them."""
        by_verdict: dict[str, list[str]] = {}
        for each in select(self.differences, system=self.leader):
            by_verdict.setdefault(each["verdict"], []).append(system_name(each["other"]))
        return by_verdict

    @property
    def others(self) -> str:
        """Words for all the systems that the leader was compared with."""
        many = len(self.column.estimates) > MAX_COMPARED_SYSTEMS
        return f"the next {MAX_COMPARED_SYSTEMS - 1} systems" if many else "every other system"

    @property
    def all_equal(self) -> bool:
        return len({rounded(each.value) for each in self.column.estimates.values()}) == 1

    @property
    def has_unpaired_papers(self) -> bool:
        return any(pair["unpaired_papers"] for pair in self.differences)

    @property
    def fewest_papers(self) -> int:
        return min(mean.papers or 0 for mean in self.column.estimates.values())


def _rankings(analysis: Analysis) -> Iterator[SystemRanking]:
    """A ranking for every question, or for the first metric of a task that nobody rated."""
    for name, group in analysis.groups_or_whole:
        for task in group.tasks:
            contested = [
                column
                for column in task_columns(group, task)
                if len(column.estimates) > 1 and column.measure.direction != "neither"
            ]
            questions = [column for column in contested if column.is_human]
            for column in questions or contested[:1]:
                title = column.measure.name + analysis.task_suffix(task)
                if analysis.groups:
                    title += f" for {analysis.options.by} {name}"
                leader = analysis.data.systems[column.ranking[0]]
                yield SystemRanking(title, column, leader, difference_rows(group, column))


def _finding(ranking: SystemRanking) -> str:
    title, column, leader, _ = ranking
    if ranking.all_equal:
        return f"On {title}, all systems have the same mean and {UNDECIDED}."
    estimate = format_estimate(row(column.estimates[column.ranking[0]]), places=column.places)
    text, rivals = f"On {title}, {system_name(leader)} has the best mean, {estimate}", ranking.rivals
    if set(rivals) == {"better"}:
        beaten = rivals["better"][0] if len(rivals["better"]) == 1 else ranking.others
        return f"{text}, and is significantly better than {beaten}."
    clauses = [
        clause.format(join_words(rivals[verdict], 4))
        for verdict, clause in _CLAUSES.items()
        if verdict in rivals
    ]
    return f"{text}, but {', and '.join(clauses)}."


def _merged_findings(rankings: Sequence[SystemRanking]) -> Iterator[str]:
    titles_by_winner: dict[tuple[str, str], list[str]] = {}
    undecided: list[str] = []
    not_compared: list[str] = []
    for ranking in rankings:
        verdicts = set(ranking.rivals)
        if verdicts == {"better"}:
            titles_by_winner.setdefault((ranking.leader, ranking.others), []).append(ranking.title)
        elif UNDECIDED in verdicts:
            undecided.append(ranking.title)
        else:
            not_compared.append(ranking.title)
    for (leader, others), titles in titles_by_winner.items():
        yield f"On {join_words(titles)}, {system_name(leader)} is significantly better than {others}."
    if undecided:
        yield f"On {join_words(undecided)}, the system with the best mean {UNDECIDED} from at least one other."
    if not_compared:
        yield f"On {join_words(not_compared)}, the systems share too few papers to name a best one."


def add_findings(content: SectionContent, analysis: Analysis) -> None:
    """Adds which system is best on each measure, and warns of uneven or few papers."""
    rankings = list(_rankings(analysis))
    findings = map(_finding, rankings) if len(rankings) <= MAX_FINDINGS else _merged_findings(rankings)
    for text in findings:
        content.add_finding(text)
    if uneven := [ranking.title for ranking in rankings if ranking.has_unpaired_papers]:
        content.add_warning(
            f"On {join_words(uneven, 4)}, systems were scored on different papers, wholly or in part. Their means mix"
            " the system with the papers it got; tests use only the papers that two share."
        )
    if few := [ranking.title for ranking in rankings if ranking.fewest_papers < FEW_PAPERS]:
        content.add_warning(
            f"On {join_words(few, 4)}, some systems have fewer than {FEW_PAPERS} papers, so their intervals are rough"
            " and only large differences can show."
        )
