"""Where the systems stand on each measure: the leading group, and a sentence that says so."""

from collections.abc import Iterator
from functools import cached_property

from sciread.reports.document import ReportRow
from sciread.reports.rows import join_sentences, join_words, rounded, row, select
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.wording import system_name
from sciread.reports.study.systems.columns import MeasureColumn, task_columns
from sciread.reports.study.systems.verdicts import (
    MAX_COMPARED_SYSTEMS,
    NOT_COMPARED,
    UNDECIDED,
    all_pair_rows,
    difference_rows,
    is_withheld,
)

MAX_NAMED = 12


def name_systems(systems: list[str]) -> str:
    return join_words([system_name(name) for name in systems], MAX_NAMED)


class Standing:
    """The systems on one measure, and what the tests between them allow to be said."""

    def __init__(self, column: MeasureColumn, title: str, group: str = "") -> None:
        self.column, self.title, self.group = column, title, group
        self.differences = all_pair_rows(column)
        self.order = [column.analysis.data.systems[each] for each in column.ranking[:MAX_COMPARED_SYSTEMS]]
        tested = [each for each in self.differences if each["verdict"] != NOT_COMPARED]
        self.first = tested[0]["system"] if tested else None
        """The system that ranks highest of those that were compared with any. None if none was."""
        rivals = {each["other"] for each in select(tested, system=self.first)}
        self.compared = [name for name in self.order if name == self.first or name in rivals]
        """The first system, and those that it was compared with."""
        self.beaten = {each["other"] for each in select(tested, verdict="better")}
        self.beaten |= {each["system"] for each in select(tested, verdict="worse")}
        self.leaders = [name for name in self.compared if name not in self.beaten]
        """The leading group: those of them that no system is significantly better than."""

    @cached_property
    def wins(self) -> list[ReportRow]:
        """The rows in which the first system is better."""
        return select(self.differences, system=self.first, verdict="better")

    @cached_property
    def main_tests(self) -> list[ReportRow]:
        """The tests that the report's answer rests on: those against the baseline, or else the first system's."""
        has_baseline = self.column.analysis.options.baseline
        own = difference_rows(self.column) if has_baseline else select(self.differences, system=self.first)
        return [each for each in own if each["verdict"] != NOT_COMPARED]

    @property
    def is_outright(self) -> bool:
        """Whether the first system is significantly better than every other."""
        return len(self.wins) == len(self.order) - 1

    @property
    def is_tied(self) -> bool:
        """Whether all systems have the same mean."""
        return len({rounded(value) for value in self.column.on_shared_papers.values()}) == 1

    @property
    def others(self) -> str:
        """Words for all the systems but the first."""
        if len(self.order) == 2:
            return system_name(self.order[1])
        many = len(self.column.estimates) > MAX_COMPARED_SYSTEMS
        return f"the next {MAX_COMPARED_SYSTEMS - 1} systems" if many else "every other system"

    @property
    def withheld(self) -> list[ReportRow]:
        """The rows whose verdict the design did not allow."""
        return list(filter(is_withheld, self.differences))

    @property
    def proviso(self) -> str:
        """A clause for a win that missing outputs could explain."""
        warnings = [each["warning"] for each in self.wins if "warning" in each]
        return f", though {warnings[0]}" if warnings else ""

    def _first_in_words(self) -> str:
        column = self.column
        if self.first != self.order[0] or not column.follows_plain_means:
            return "comes first on the papers that they share"
        return join_sentences(
            f"has the best mean, {column.display.estimate(row(column.best))}", column.display.scale
        )

    def _not_compared(self) -> str:
        if not (apart := [name for name in self.order if name not in self.compared]):
            return ""
        reason = next(
            each["reason"]
            for each in self.withheld
            if {self.first, apart[0]} == {each["system"], each["other"]}
        )
        return f"{system_name(self.first or '')} is not compared with {name_systems(apart)}: {reason}."

    def sentence(self) -> str:
        """The result in a sentence or two, to follow "On clarity,"."""
        if self.first is None:
            return f"no system can be called better: {self.differences[0]['reason']}."
        first, rest = system_name(self.first), self._not_compared()
        if self.is_tied:
            return join_sentences(f"all systems have the same mean and {UNDECIDED}.", rest)
        if len(self.wins) == len(self.compared) - 1:
            beaten = self.others if self.is_outright else name_systems(self.compared[1:])
            text = (
                f"{first} is significantly better than {beaten}{self.proviso}. It {self._first_in_words()}."
            )
        elif self.leaders == self.compared:
            reasons = [each["reason"] for each in select(self.withheld, system=self.first, verdict=UNDECIDED)]
            names = (
                "the systems" if len(self.order) == len(self.compared) > 3 else name_systems(self.compared)
            )
            text = f"{names} {UNDECIDED}. {first} {self._first_in_words()}, but {[*reasons, 'that may be chance'][0]}."
        elif len(self.leaders) > 1:
            text = f"{name_systems(self.leaders)} lead, and {UNDECIDED}. {first} {self._first_in_words()}."
        elif self.leaders:
            text = f"{name_systems(self.leaders)} is the only system that no other beats."
        else:
            text = "each system is beaten by another on the papers that the two share."
        return join_sentences(text, rest)


def standings(analysis: Analysis) -> Iterator[Standing]:
    """A standing for every question, or for the first metric of a task that nobody rated."""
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
                yield Standing(column, title, name)
