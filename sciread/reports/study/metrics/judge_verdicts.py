"""A judge's answer to each unit beside people's verdict on it, and the units on which they differ."""

from functools import cached_property

import numpy as np

from sciread.records.units import UnitKind
from sciread.reports.human_value import DISPUTED, majority
from sciread.reports.study.metrics.judge_rows import JudgeAnswers
from sciread.stats.estimate import Bools, Floats, Ints, totals

NO_VERDICT = -1


class JudgeVerdicts:
    """The units of a judge's task to which people gave an option, with arrays that have an item for each.

    People's verdict is most annotators' latest answer from before they saw anyone else's. An adjudication
    settles a unit only where those differ, and a review none: else to answer where the judge differs, with its
    answer in view, would make the judge look better.
    """

    def __init__(self, judge: JudgeAnswers) -> None:
        self.judge, self.answers = judge, judge.answers
        data, options = self.answers.data, len(self.answers.scale)
        labels = self.answers.comparing(self.answers.tries.latest_unswayed(data.round)).rated
        labels = labels.take(data.outputs.task[labels.output] == data.tasks.index(judge.scores.task))
        self.unit_ids, row = np.unique(self.answers.unit_ids(labels), return_inverse=True)
        counts = totals(row * options + labels.code, np.ones(len(labels)), len(self.unit_ids) * options)
        self.counts: Floats = counts.reshape(-1, options)
        """How many annotators gave each option."""
        self.papers: Ints = data.outputs.paper[self.answers.split_unit_ids(self.unit_ids)[0]]
        values = judge.values_on(self.unit_ids)
        matches = values[:, None] == self.answers.scale
        self.is_comparable = bool(not judge.mismatch and (matches.any(1) | np.isnan(values)).all())
        """Whether the judge answers with the question's options."""
        is_own_code = judge.codes is not None and judge.turned is None
        codes = np.asarray(judge.codes)[judge.positions(self.unit_ids)] if is_own_code else matches.argmax(1)
        self.judged: Ints = np.where(np.isnan(values) | (not self.is_comparable), NO_VERDICT, codes)
        """The code of the judge's answer. On a pair on which it contradicts itself, that is a tie."""

    @cached_property
    def _adjudications(self) -> tuple[Ints, Ints]:
        """The positions of the units that an adjudication settles, and its code for each."""
        adjudicated = self.answers.adjudicated
        _, own, theirs = np.intersect1d(
            self.unit_ids, self.answers.unit_ids(adjudicated), return_indices=True
        )
        is_split = np.count_nonzero(self.counts[own], axis=1) > 1
        return own[is_split], adjudicated.code[theirs[is_split]]

    @cached_property
    def people(self) -> Ints:
        """The code of people's verdict. `NO_VERDICT` where they are tied, or the adjudicator cannot tell."""
        options, question = list(self.answers.options), self.answers.question
        patterns, pattern = np.unique(self.counts.astype(int), axis=0, return_inverse=True)
        verdicts = [majority(np.repeat(options, each).tolist(), question) for each in patterns]
        codes = np.array([NO_VERDICT if each == DISPUTED else options.index(each) for each in verdicts], int)
        codes = codes[pattern.ravel()]
        settled, code = self._adjudications
        codes[settled] = np.maximum(code, NO_VERDICT)
        return codes

    @property
    def is_compared(self) -> Bools:
        """Which units have both a verdict of people and an answer of the judge."""
        return np.asarray((self.people != NO_VERDICT) & (self.judged != NO_VERDICT))

    @cached_property
    def gaps(self) -> Floats:
        """How far the judge is from people, as a share of the scale. 0 where it does not differ from them.

        It differs where it has another answer than their verdict, or on a tie one that none of them gave.
        """
        scale, question = self.answers.scale, self.answers.question
        distance = 1 - np.eye(len(scale))
        if question.ordered or question.unit is UnitKind.PAIR:
            on_scale = np.abs(np.subtract.outer(scale, scale)) / (np.ptp(scale) or 1)
            distance *= np.maximum(on_scale, 1e-6)  # Two options may count the same.
        shares = self.counts / self.counts.sum(1, keepdims=True)
        settled, code = self._adjudications
        shares[settled[code >= 0]] = np.eye(len(scale))[code[code >= 0]]
        nobody_gave = self.counts[np.arange(len(shares)), self.judged] == 0
        differs = np.where(self.people == NO_VERDICT, nobody_gave, self.people != self.judged)
        gaps = (shares * distance[self.judged]).sum(1)
        return np.asarray(np.round(gaps, 9) * (differs & (self.judged != NO_VERDICT)))
