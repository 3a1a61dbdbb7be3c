"""Invented studies with questions on pairs and points, and with answers of several options or free text."""

from dataclasses import replace
from itertools import combinations

from sciread.records.labels import PAIR_OPTIONS
from sciread.records.protocol import Question
from sciread.reports.document import Table
from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report
from tests.support.builders import label, vote
from tests.support.invented import Invented

BETTER = Question("better", "pair", "Which is better?", PAIR_OPTIONS, ordered=False)
COVERED = Question("covered", "point", "Does it say this?", ("Missing", "Partly", "Covered"))
FAULTS = Question(
    "faults", "output", "What is wrong?", ("Wordy", "Vague", "Rude"), ordered=False, multiple=True
)
MEND = Question("mend", "output", "What would you change?", (), ordered=False, text=True)
WHY = Question("why", "pair", "Why?", (), ordered=False, text=True)
POINTS = ("It prunes.", "It is *fast*.", "It is small.")


class Voting(Invented):
    """Its papers have three key points. Its protocol has the question `better`, unless it is saved with others."""

    def __init__(self, path, **design):
        super().__init__(path, **design)
        self.papers = [replace(each, points=POINTS) for each in self.papers]

    def pairs(self):
        """Every two outputs of one paper and task."""
        groups = {}
        for output in self.outputs:
            groups.setdefault((output.paper, output.task), []).append(output)
        return [two for own in groups.values() for two in combinations(own, 2)]

    def say(self, first, second, annotator, value, **more):
        self.labels.append(vote(first, second, annotator, value, **more))
        return self

    def compare(self, *annotators, pairs=None, ties=0.4, **more):
        """Vote by the outputs' qualities, each person on sides of their own."""
        for two in self.pairs() if pairs is None else pairs:
            for annotator in annotators:
                first, second = two[:: self.random.choice([1, -1])]
                lead = self.quality[first.key] - self.quality[second.key] + self.random.normal(0, 0.6)
                self.say(first, second, annotator, "Tie" if abs(lead) < ties else "AB"[int(lead < 0)], **more)
        return self

    def cover(self, output, annotator, *values, **more):
        """Answer an output's first points."""
        for point, value in enumerate(values, 1):
            self.labels.append(label(output, 0, annotator, value, "covered", point=point, **more))
        return self

    def tell(self, output, annotator, question, value, claim=0, **more):
        """Answer a question. A list is one of several options."""
        value = Question.value_of(value) if isinstance(value, list) else value
        self.labels.append(label(output, claim, annotator, value, question, **more))
        return self

    def save(self, **protocol):
        return super().save(**{"questions": (BETTER,)} | protocol)


def table(path, name, **options):
    """A table of the whole report."""
    report = build_report(path, ReportOptions(ALL_SECTIONS, resamples=50, **options))
    (found,) = (b for each in report.sections for b in each.blocks if isinstance(b, Table) and b.name == name)
    return found
