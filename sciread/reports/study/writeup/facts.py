"""The study's own facts in sentences, for the methods paragraph and the datasheet."""

from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np

from sciread.records.labels import LABEL_KINDS
from sciread.records.units import WHOLE_OUTPUT
from sciread.reports.rows import format_number, join_sentences, join_words
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import SCORES_SEEN_STATES, Outputs
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, partly_read_note, rough_share, system_name
from sciread.reports.study.people.agreement import kappa_name
from sciread.reports.study.writeup.overview import independent_labels, of_chosen_questions
from sciread.text.display import count

MAX_NAMED_ANNOTATORS = 6
MAX_LISTED_OPTIONS = 7


class Facts:
    """A study's facts in words. Each method gives a sentence or two, or nothing where there is nothing to say."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.data, self.options = analysis, analysis.data, analysis.options
        self.labels = independent_labels(analysis)
        self.reviews = self.data.all_labels.of_kind("review")
        self.people = np.unique(self.labels.annotator)
        self.rated = self.data.outputs.take(np.unique(self.labels.output))

    def _material(self, outputs: Outputs) -> str:
        tasks = join_words([self.data.tasks[task] for task in np.unique(outputs.task)])
        systems, papers = len(np.unique(outputs.system)), len(np.unique(outputs.paper))
        return f"{count(len(outputs), 'output')} ({tasks}) of {count(systems, 'system')} for {count(papers, 'paper')}"

    def design(self) -> str:
        if not len(self.labels):
            but = " but those of a review" if len(self.reviews) else ""
            return f"The study has {self._material(self.data.outputs)}, and no labels{but}."
        people, whole = count(len(self.people), "annotator"), len(self.data.outputs)
        if len(self.people) <= MAX_NAMED_ANNOTATORS:
            people += f" ({join_words([self.data.annotators[person] for person in self.people])})"
        rest = f", out of {whole:,} outputs in all" if whole > len(self.rated) else ""
        return f"{people} judged {self._material(self.rated)}{rest}."

    def systems(self) -> str:
        outputs = self.rated if len(self.rated) else self.data.outputs
        sizes = np.bincount(outputs.system)
        phrases = [
            f"{system_name(self.data.systems[each])} ({sizes[each]:,})"
            for each in np.flatnonzero(sizes).tolist()
        ]
        return f"{join_words(phrases, 30)}." if phrases else ""

    def sources(self) -> str:
        shown = Counter(self.rated.source.tolist()).most_common()
        if len(shown) == 1:
            return f"Outputs were checked against their source ({shown[0][0]})."
        phrases = [f"{name} ({count(n, 'output')})" for name, n in shown]
        return f"The sources were: {join_words(phrases)}." if phrases else ""

    def question(self, answers: Answers) -> str:
        question, options = answers.question, answers.question.options
        wordings = self.data.wordings.get(question.name) or [question.prompt]
        asked = " and, after rewording, ".join(f"“{text}”" for text in wordings if text)
        scale = ", ".join(options) if len(options) <= MAX_LISTED_OPTIONS else f"{options[0]} to {options[-1]}"
        units = count(len(np.unique(answers.unit_ids(answers.independent))), question.unit)
        return f"{question.name} ({asked + '; ' if asked else ''}{scale}; {units})"

    def questions(self) -> str:
        phrases = [self.question(answers) for answers in self.analysis.answers]
        return f"They rated {join_words(phrases, 30)}." if phrases else ""

    def entries(self) -> str:
        """That reference entries were judged apart, if a person judged any."""
        labels = of_chosen_questions(self.analysis, self.data.entry_labels)
        labels = labels.take(labels.kind != LABEL_KINDS.index("model"))
        judged = len(set(self.data.units(labels.output, labels.claim)))
        if not judged:
            return ""
        return (
            f"Entries of the outputs' reference lists ({judged:,}) were judged apart from the statements, and"
            " count in no rate of support, agreement or correlation."
        )

    def unjudged(self) -> str:
        """That reasoning and tokens were set aside, if they were in an output whose claims were judged."""
        labels, names = self.labels, {"reasoning": "reasoning", "token": "control tokens"}
        keys = (
            set(self.data.outputs.key[labels.output[labels.claim != WHOLE_OUTPUT]])
            if self.data.unjudged
            else set()
        )
        sizes = {
            name: len(keys.intersection(self.data.unjudged.get(kind, ()))) for kind, name in names.items()
        }
        phrases = [f"the {name} in {count(size, 'output')}" for name, size in sizes.items() if size]
        return f"We set aside {join_words(phrases)} before claims were judged." if phrases else ""

    def overlap(self) -> str:
        sizes = [
            np.unique(answers.unit_ids(answers.independent), return_counts=True)[1]
            for answers in self.analysis.answers
        ]
        per_unit = np.concatenate([np.zeros(0, int), *sizes])
        if not len(per_unit):
            return ""
        if per_unit.min() == per_unit.max():
            return f"Each unit was labelled by {count(int(per_unit[0]), 'annotator')}."
        shared = int((per_unit > 1).sum())
        share = format_number(shared / len(per_unit), "percent", 0)
        return (
            f"Of {len(per_unit):,} units over all questions, {shared:,} ({share}) were"
            f" labelled by two annotators or more (at most {per_unit.max()})."
        )

    def blinding(self) -> str:
        if not len(self.labels):
            return ""
        shares = dict(
            zip(
                SCORES_SEEN_STATES,
                np.bincount(self.labels.seen, minlength=len(SCORES_SEEN_STATES)) / len(self.labels),
                strict=True,
            )
        )
        if shares["no"] == 1:
            return "Automatic scores and flags were hidden for every label."
        if shares["unknown"] == 1:
            return "Whether automatic scores were in view was not recorded."
        yes, unknown = (rough_share(shares[seen]) for seen in ("yes", "unknown"))
        rest = f"; for {unknown} it was not recorded" if shares["unknown"] else ""
        return f"Automatic scores or flags were in view for {yes} of the labels{rest}."

    def interface(self) -> str:
        """How many labels were given in sciread, known by their having both a time and what was in view."""
        in_sciread = int((~self.labels.with_scores_seen("unknown") & self.labels.is_timed).sum())
        if not in_sciread:
            return ""
        total = len(self.labels)
        which = "The labels" if in_sciread == total else f"{in_sciread:,} of the {total:,} labels"
        return f"{which} were given in sciread, which shows neither system names nor others' labels."

    def sampling(self) -> str:
        plan = self.data.assignment
        if not plan.get("sample"):
            return ""
        strata = f", stratified by {plan['stratify']}" if plan["stratify"] else ""
        return f"We assigned a random sample of {count(len(plan['drawn']), 'paper')}{strata} (seed {plan['seed']})."

    def review(self) -> str:
        if not len(self.reviews):
            return ""
        sentences = []
        for answered in self.data.review.samples:
            if answered.answered:
                sample = answered.sample
                stratified = ", stratified by risk and weighted back" if len(sample.strata) > 1 else ""
                sentences.append(
                    f"A random sample of {answered.size:,} of {answered.drawn_from} was drawn{stratified}"
                    f" (seed {sample.seed}), and {len(answered.answered):,} of them were reviewed in turn."
                )
        people = count(len(np.unique(self.reviews.annotator)), "reviewer")
        return join_sentences(
            *sentences, f"In all, {people} gave {count(len(self.reviews), 'answer')} in review."
        )

    def checks(self) -> str:
        plan = self.data.assignment
        used = [
            name
            for key, name in (("practice", "practice items"), ("checks", "hidden check items"))
            if plan.get(key)
        ]
        return (
            f"Annotators also got {join_words(used)} with known answers, which are left out." if used else ""
        )

    def time(self) -> str:
        timed = self.labels.seconds[self.labels.is_timed]
        if not len(timed):
            return ""
        total = float(timed.sum())
        spent = f"{total / 3600:,.1f} hours" if total >= 3600 else f"{total / 60:.1f} minutes"
        which = "Labelling" if len(timed) == len(self.labels) else f"The {count(len(timed), 'timed label')}"
        return f"{which} took {spent}, a median of {np.median(timed):.1f} seconds a label."

    def dates(self) -> str:
        times = self.labels.time[self.labels.is_timed & (self.labels.time > 0)]
        if not len(times):
            return ""
        days = [datetime.fromtimestamp(end, UTC).date().isoformat() for end in (times.min(), times.max())]
        return " to ".join(dict.fromkeys(days))

    def exclusions(self) -> str:
        skipped = int(self.labels.is_abstention.sum())
        adjudicated = sum(int(answers.adjudicated.is_abstention.sum()) for answers in self.analysis.answers)
        in_review = int(self.reviews.is_abstention.sum())
        sizes = {"answer": skipped, "adjudicated unit": adjudicated, "review answer": in_review}
        phrases = join_words([count(size, noun) for noun, size in sizes.items() if size])
        return join_sentences(
            f"We left out {phrases} of can't tell or nothing to check." if phrases else "",
            f"The labels of {count(self.data.set_aside, 'more annotator')} were set aside."
            if self.data.set_aside
            else "",
        )

    def aggregation(self) -> str:
        questions = self.analysis.answers
        if not questions:
            return ""
        adjudicated = sum(len(answers.adjudicated) for answers in questions)
        rule = (
            "mean of its labels"
            if self.options.consensus == "mean"
            else "majority label (the mean of any tied)"
        )
        return join_sentences(
            f"A unit's human value is the {rule}"
            + (f", or its adjudicated label ({count(adjudicated, 'unit')})." if adjudicated else "."),
            "An output's value is the mean over its claims."
            if any(answers.question.unit.is_numbered for answers in questions)
            else "",
        )

    def agreement(self) -> str:
        compared = [answers for answers in self.analysis.answers if answers.has_overlap]
        kappas = sorted(
            {"Cohen's κ" if kappa_name(each) == "cohen_kappa" else "Fleiss's κ" for each in compared}
        )
        names = join_words(["raw agreement", *kappas, "Krippendorff's α", "Gwet's AC1"])
        return f"We report {names} on the independent labels." if compared else ""

    def statistics(self) -> str:
        analysis, options = self.analysis, self.options
        correlated = any(analysis.metrics(task) and analysis.human_measures(task) for task in analysis.tasks)
        is_used = {
            "Wilson's interval on the effective sample size for shares and ratings": bool(analysis.answers),
            "a smoothed bootstrap for agreement": bool(self.agreement()),
            "Student's t for the means of metrics": bool(self.data.metrics),
            "Fisher's z with a bootstrap for correlations": correlated,
        }
        methods = [method for method, used in is_used.items() if used]
        if not methods:
            return ""
        return join_sentences(
            f"Metrics are correlated with people by {COEFFICIENT_NAMES[options.statistic]}: pooled, within papers"
            " and between systems."
            if correlated
            else "",
            "Systems are compared by a permutation test paired by paper, with Holm's correction."
            if len(np.unique(self.data.outputs.system)) > 1
            else "",
            f"Intervals are 95% and treat the paper as the unit: {join_words(methods)}"
            f" ({options.resamples:,} resamples, seed {options.seed}; sciread {version('sciread')}).",
        )

    def metrics(self) -> str:
        names_by_signature: dict[str, dict[str, None]] = {}
        for metric in self.data.metrics:
            names_by_signature.setdefault(metric.measure.signature or "imported", {})[metric.name] = None
        phrases = [
            f"{join_words(list(names), 50)} ({signature})" for signature, names in names_by_signature.items()
        ]
        return join_sentences(
            f"The automatic scores are {'; '.join(phrases)}." if phrases else "",
            partly_read_note(self.data.metrics),
        )
