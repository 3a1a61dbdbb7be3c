"""The study's own facts in sentences, for the methods paragraph and the datasheet."""

from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from sciread.reports.rows import figure, listing, note
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import SEEN, Outputs
from sciread.reports.study.basis.reviewed import reviewed
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, partly_read, rough_share, system_name
from sciread.reports.study.people.agreement import kappa_name
from sciread.reports.study.writeup.overview import people_labels
from sciread.text.display import count


class Facts:
    """Each method gives a sentence or two, or nothing where the study has nothing to say."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.data, self.options = analysis, analysis.data, analysis.options
        self.labels = people_labels(analysis)
        self.reviews = self.data.labels.of_kind("review")
        self.people = np.unique(self.labels.annotator)
        self.rated = self.data.outputs.take(np.unique(self.labels.output))

    def _material(self, outputs: Outputs) -> str:
        tasks = listing([self.data.tasks[task] for task in np.unique(outputs.task)])
        systems, papers = len(np.unique(outputs.system)), len(np.unique(outputs.paper))
        return f"{count(len(outputs), 'output')} ({tasks}) of {count(systems, 'system')} for {count(papers, 'paper')}"

    def design(self) -> str:
        if not len(self.labels):
            but = " but those of a review" * bool(len(self.reviews))
            return f"The study has {self._material(self.data.outputs)}, and no labels{but}."
        people, whole = count(len(self.people), "annotator"), len(self.data.outputs)
        if len(self.people) <= 6:
            people += f" ({listing([self.data.annotators[person] for person in self.people])})"
        rest = f", out of {whole:,} outputs in all" if whole > len(self.rated) else ""
        return f"{people} judged {self._material(self.rated)}{rest}."

    def systems(self) -> str:
        outputs = self.rated if len(self.rated) else self.data.outputs
        sizes = np.bincount(outputs.system)
        said = [
            f"{system_name(self.data.systems[each])} ({sizes[each]:,})"
            for each in np.flatnonzero(sizes).tolist()
        ]
        return f"{listing(said, 30)}." if said else ""

    def sources(self) -> str:
        shown = Counter(self.rated.source.tolist()).most_common()
        if len(shown) == 1:
            return f"Outputs were checked against their source ({shown[0][0]})."
        said = [f"{name} ({count(n, 'output')})" for name, n in shown]
        return f"The sources were: {listing(said)}." if said else ""

    def question(self, answers: Answers) -> str:
        question, options = answers.question, answers.question.options
        wordings = self.data.wordings.get(question.name) or [question.prompt]
        asked = " and, after rewording, ".join(f"“{text}”" for text in wordings if text)
        scale = ", ".join(options) if len(options) <= 7 else f"{options[0]} to {options[-1]}"
        units = count(len(np.unique(answers.unit(answers.given))), question.unit)
        return f"{question.name} ({asked + '; ' if asked else ''}{scale}; {units})"

    def questions(self) -> str:
        said = [self.question(answers) for answers in self.analysis.answers]
        return f"They rated {listing(said, 30)}." if said else ""

    def overlap(self) -> str:
        sizes = [np.unique(each.unit(each.given), return_counts=True)[1] for each in self.analysis.answers]
        each = np.concatenate([np.zeros(0, int), *sizes])
        if not len(each):
            return ""
        if each.min() == each.max():
            return f"Each unit was labelled by {count(int(each[0]), 'annotator')}."
        shared = int((each > 1).sum())
        return (
            f"Of {len(each):,} units over all questions, {shared:,} ({figure(shared / len(each), 'percent', 0)}) were"
            f" labelled by two annotators or more (at most {each.max()})."
        )

    def blinding(self) -> str:
        if not len(self.labels):
            return ""
        shares = dict(
            zip(SEEN, np.bincount(self.labels.seen, minlength=len(SEEN)) / len(self.labels), strict=True)
        )
        if shares["no"] == 1:
            return "Automatic scores and flags were hidden for every label."
        if shares["unknown"] == 1:
            return "Whether automatic scores were in view was not recorded."
        yes, unknown = (rough_share(shares[seen]) for seen in ("yes", "unknown"))
        rest = f"; for {unknown} it was not recorded" if shares["unknown"] else ""
        return f"Automatic scores or flags were in view for {yes} of the labels{rest}."

    def interface(self) -> str:
        """The annotation screen records both the time spent and what was in view; other tools do not."""
        here = int(((self.labels.seen != SEEN.index("unknown")) & ~np.isnan(self.labels.seconds)).sum())
        which = "The labels" if here == len(self.labels) else f"{here:,} of the {len(self.labels):,} labels"
        return f"{which} were given in sciread, which shows neither system names nor others' labels." * bool(
            here
        )

    def sampling(self) -> str:
        plan = self.data.assignment
        if not plan.get("sample"):
            return ""
        strata = f", stratified by {plan['stratify']}" if plan["stratify"] else ""
        return f"We assigned a random sample of {count(len(plan['drawn']), 'paper')}{strata} (seed {plan['seed']})."

    def review(self) -> str:
        said = [
            f"A random sample of {len(each.sample.claims):,} of {each.drawn_from} was drawn"
            + ", stratified by risk and weighted back" * (len(each.sample.strata) > 1)
            + f" (seed {each.sample.seed}), and {len(each.answers):,} of them were reviewed in turn."
            for each in reviewed(self.data).samples
            if each.answers
        ]
        people = count(len(np.unique(self.reviews.annotator)), "reviewer")
        return note(*said, f"In all, {people} gave {count(len(self.reviews), 'answer')} in review.") * bool(
            len(self.reviews)
        )

    def checks(self) -> str:
        plan = self.data.assignment
        used = [
            name
            for key, name in (("practice", "practice items"), ("checks", "hidden check items"))
            if plan.get(key)
        ]
        return f"Annotators also got {listing(used)} with known answers, which are left out." * bool(used)

    def time(self) -> str:
        timed = self.labels.seconds[~np.isnan(self.labels.seconds)]
        if not len(timed):
            return ""
        total = float(timed.sum())
        spent = f"{total / 3600:,.1f} hours" if total >= 3600 else f"{total / 60:.1f} minutes"
        which = "Labelling" if len(timed) == len(self.labels) else f"The {count(len(timed), 'timed label')}"
        return f"{which} took {spent}, a median of {np.median(timed):.1f} seconds a label."

    def dates(self) -> str:
        times = self.labels.time[~np.isnan(self.labels.seconds) & (self.labels.time > 0)]
        days = [
            datetime.fromtimestamp(each, UTC).date().isoformat()
            for each in np.sort(times)[[0, -1] if len(times) else []]
        ]
        return " to ".join(dict.fromkeys(days))

    def exclusions(self) -> str:
        skipped = int((self.labels.code < 0).sum())
        settled = sum(int((answers.adjudicated.code < 0).sum()) for answers in self.analysis.answers)
        in_review = int((self.reviews.code < 0).sum())
        sizes = {"answer": skipped, "adjudicated unit": settled, "review answer": in_review}
        said = listing([count(size, noun) for noun, size in sizes.items() if size])
        return note(
            f"We left out {said} of can't tell or nothing to check." * bool(said),
            f"The labels of {count(self.data.set_aside, 'more annotator')} were set aside."
            * bool(self.data.set_aside),
        )

    def aggregation(self) -> str:
        questions = self.analysis.answers
        settled = sum(len(answers.adjudicated) for answers in questions)
        rule = (
            "mean of its labels"
            if self.options.consensus == "mean"
            else "majority label (the mean of any tied)"
        )
        return note(
            f"A unit's human value is the {rule}"
            + (f", or its adjudicated label ({count(settled, 'unit')})." if settled else "."),
            "An output's value is the mean over its claims."
            * any(each.question.unit.is_numbered for each in questions),
        ) * bool(questions)

    def agreement(self) -> str:
        compared = [answers for answers in self.analysis.answers if answers.ratings.shared.any()]
        kappas = sorted(
            {"Cohen's κ" if kappa_name(each) == "cohen_kappa" else "Fleiss's κ" for each in compared}
        )
        names = listing(["raw agreement", *kappas, "Krippendorff's α", "Gwet's AC1"])
        return f"We report {names} on the independent labels." if compared else ""

    def statistics(self) -> str:
        analysis, options = self.analysis, self.options
        correlated = any(analysis.metrics(task) and analysis.human_measures(task) for task in analysis.tasks)
        methods = [
            "Wilson's interval on the effective sample size for shares and ratings" * bool(analysis.answers),
            "a smoothed bootstrap for agreement" * bool(self.agreement()),
            "Student's t for the means of metrics" * bool(self.data.metrics),
            "Fisher's z with a bootstrap for correlations" * correlated,
        ]
        if not any(methods):
            return ""
        return note(
            f"Metrics are correlated with people by {COEFFICIENT_NAMES[options.statistic]}: pooled, within papers"
            " and between systems." * correlated,
            "Systems are compared by a permutation test paired by paper, with Holm's correction."
            * (len(np.unique(self.data.outputs.system)) > 1),
            f"Intervals are 95% and treat the paper as the unit: {listing(list(filter(None, methods)))}"
            f" ({options.resamples:,} resamples, seed {options.seed}; sciread {version('sciread')}).",
        )

    def metrics(self) -> str:
        signed: dict[str, dict[str, None]] = {}
        for metric in self.data.metrics:
            signed.setdefault(metric.measure.signature or "imported", {})[metric.name] = None
        said = [f"{listing(list(names), 50)} ({signature})" for signature, names in signed.items()]
        return note(
            f"The automatic scores are {'; '.join(said)}." * bool(said), partly_read(self.data.metrics)
        )
