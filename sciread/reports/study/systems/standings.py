"""Which system is better, in sentences: one for each measure, or merged where there are many."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sciread.reports.document import ReportRow
from sciread.reports.rows import listing, phrase, rounded, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import FEW_PAPERS, MOST_FINDINGS, system_name
from sciread.reports.study.systems.rows import (
    MOST_COMPARED,
    UNDECIDED,
    MeasureColumn,
    columns,
    difference_rows,
)

_CLAUSES = {
    UNDECIDED: UNDECIDED + " from {}",
    "worse": "is worse than {} on the papers that they share",
    "not compared": "was scored on different papers from {}, so those are not compared",
}


class SystemRanking(NamedTuple):
    title: str
    column: MeasureColumn
    leader: str
    differences: Sequence[ReportRow]

    @property
    def rivals(self) -> dict[str, list[str]]:
        """The other systems, by the verdict on the leader against them."""
        found: dict[str, list[str]] = {}
        for each in select(self.differences, system=self.leader):
            found.setdefault(each["verdict"], []).append(system_name(each["other"]))
        return found

    @property
    def others(self) -> str:
        many = len(self.column.estimates) > MOST_COMPARED
        return f"the next {MOST_COMPARED - 1} systems" if many else "every other system"

    @property
    def level(self) -> bool:
        return len({rounded(each.value) for each in self.column.estimates.values()}) == 1


def _standings(analysis: Analysis) -> Iterator[SystemRanking]:
    """For every question, or for the first metric of a task that nobody rated."""
    for name, group in analysis.groups or [("", analysis)]:
        for task in group.tasks:
            contested = [
                each
                for each in group.once(columns)
                if each.measure.task == task
                and len(each.estimates) > 1
                and each.measure.direction != "neither"
            ]
            for column in [each for each in contested if each.human] or contested[:1]:
                title = column.measure.name + analysis.within(task)
                title += f" for {analysis.options.by} {name}" * bool(analysis.groups)
                leader = analysis.data.systems[column.ranking[0]]
                yield SystemRanking(title, column, leader, difference_rows(group, column))


def _sentence(standing: SystemRanking) -> str:
    title, column, leader, _ = standing
    if standing.level:
        return f"On {title}, all systems have the same mean and {UNDECIDED}."
    estimate = phrase(row(column.estimates[column.ranking[0]]), places=column.places)
    text, rivals = f"On {title}, {system_name(leader)} has the best mean, {estimate}", standing.rivals
    if set(rivals) == {"better"}:
        beaten = rivals["better"][0] if len(rivals["better"]) == 1 else standing.others
        return f"{text}, and is significantly better than {beaten}."
    said = [
        clause.format(listing(rivals[verdict], 4))
        for verdict, clause in _CLAUSES.items()
        if verdict in rivals
    ]
    return f"{text}, but {', and '.join(said)}."


def _merged(found: Sequence[SystemRanking]) -> Iterator[str]:
    won: dict[tuple[str, str], list[str]] = {}
    close: list[str] = []
    apart: list[str] = []
    for each in found:
        if set(verdicts := each.rivals) == {"better"}:
            won.setdefault((each.leader, each.others), []).append(each.title)
        else:
            (close if UNDECIDED in verdicts else apart).append(each.title)
    for (leader, others), titles in won.items():
        yield f"On {listing(titles)}, {system_name(leader)} is significantly better than {others}."
    if close:
        yield f"On {listing(close)}, the system with the best mean {UNDECIDED} from at least one other."
    if apart:
        yield f"On {listing(apart)}, the systems share too few papers to name a best one."


def add_findings(part: SectionContent, analysis: Analysis) -> None:
    found = list(_standings(analysis))
    for text in map(_sentence, found) if len(found) <= MOST_FINDINGS else _merged(found):
        part.find(text)
    if uneven := [e.title for e in found if any(pair["unpaired_papers"] for pair in e.differences)]:
        part.warn(
            f"On {listing(uneven, 4)}, systems were scored on different papers, wholly or in part. Their means mix"
            " the system with the papers it got; tests use only the papers that two share."
        )
    if few := [
        e.title for e in found if min(mean.papers or 0 for mean in e.column.estimates.values()) < FEW_PAPERS
    ]:
        part.warn(
            f"On {listing(few, 4)}, some systems have fewer than {FEW_PAPERS} papers, so their intervals are rough"
            " and only large differences can show."
        )
