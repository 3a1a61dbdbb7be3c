"""Do annotators agree, in a sentence or two; the cautions that go with it; and a sentence for each question."""

from collections.abc import Sequence
from typing import NamedTuple

from sciread.records.units import UnitKind
from sciread.reports.document import Paragraph, ReportRow
from sciread.reports.rows import format_estimate, format_number, interval, join_sentences, join_words
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.bands import ALPHA, KAPPA, Bands
from sciread.reports.study.basis.pair_answers import TIE_CODE
from sciread.reports.study.basis.round_notes import ONLY_SECOND_TRIES, has_only_second_tries, rounds_note
from sciread.reports.study.basis.wording import (
    FEW_PAPERS,
    MAX_BRIEF_SENTENCES,
    count_units,
    why_labels_are_elsewhere,
    why_no_answers,
)
from sciread.reports.study.people.agreement import STATISTIC_HEADINGS, kappa_name, overall_rows

QUESTION = "Do annotators agree?"
FEW_RARE_LABELS = 10
HIGH_RAW_AGREEMENT, LOW_KAPPA, LARGE_AC1_GAP = 0.75, 0.7, 0.15
"""Together these mark a κ that is low because most units get the same label."""


class _Agreement(NamedTuple):
    """One question's agreement among all annotators."""

    answers: Answers
    rows: dict[str, ReportRow]

    @property
    def is_graded(self) -> bool:
        """Whether the scale is long enough for near misses to deserve credit, so that α is read and not κ."""
        return self.answers.question.ordered and len(self.answers.scale) > 3

    @property
    def bands(self) -> Bands:
        return ALPHA if self.is_graded else KAPPA

    @property
    def kappa(self) -> ReportRow:
        return self.rows[kappa_name(self.answers)]

    @property
    def main(self) -> ReportRow:
        return self.rows["alpha_ordinal"] if self.is_graded else self.kappa

    @property
    def is_skewed(self) -> bool:
        """Whether κ is low only because one label prevails."""
        kappa, answers = self.kappa["value"], self.answers
        return bool(
            kappa is not None
            # Counted both ways, A and B are equally common, so only ties can prevail.
            and (
                answers.question.unit is not UnitKind.PAIR or (answers.compared.code == TIE_CODE).mean() > 0.5
            )
            and self.rows["observed_agreement"]["value"] >= HIGH_RAW_AGREEMENT
            and kappa < LOW_KAPPA
            and self.rows["gwet_ac1"]["value"] - kappa > LARGE_AC1_GAP
        )

    @property
    def is_thin(self) -> bool:
        """Whether it rests on too few papers or rare labels for a good interval."""
        ratings = self.answers.ratings.both_ways
        per_option = ratings.counts[ratings.shared].sum(0)
        few_rare = per_option.sum() - per_option.max() < FEW_RARE_LABELS
        return bool(self.rows["observed_agreement"]["papers"] < FEW_PAPERS or few_rare)

    def sentence(self) -> str:
        raw, name = self.rows["observed_agreement"], STATISTIC_HEADINGS[self.kappa["statistic"]]
        start = (
            f"On {self.answers.title}, two annotators give the same label {format_number(raw['value'], 'percent')}"
            f" of the time ({count_units(self.answers, raw['n'])})."
        )
        if self.kappa["value"] is None:
            return f"{start} {name} is undefined: {self.kappa['reason']}."
        text = f"{start} {name} is {format_estimate(self.kappa, 'coefficient')}"
        if self.is_graded:
            return f"{text}, and ordinal α, which credits near misses, {format_estimate(self.main, 'coefficient')}."
        return f"{text}."


def _read_by(bands: Bands, results: Sequence[_Agreement], with_intervals: bool) -> str:
    """Some questions under the words of one published scale, best first, and the source of that scale."""
    by_word: dict[str, list[str]] = {}
    for place, each in enumerate(sorted(results, key=lambda each: -each.main["value"])):
        main, symbol = each.main, "α" if bands is ALPHA else "κ"
        figure = join_sentences(
            "" if place else symbol,
            bands.number(main["value"]),
            interval(main, "coefficient") * with_intervals,
        )
        by_word.setdefault(bands.word(main["value"]), []).append(f"{each.answers.title} ({figure})")
    *better, worst = (f"{word} on {join_words(questions, 5)}" for word, questions in by_word.items())
    text = f"{', '.join(better)}, and {worst}" if better else worst
    return f"Agreement is {text}. {bands.source}"


def _answer(results: Sequence[_Agreement]) -> str:
    defined = [each for each in results if each.main["value"] is not None]
    by_scale = [(bands, [each for each in defined if each.bands is bands]) for bands in (KAPPA, ALPHA)]
    sentences = [_read_by(bands, own, len(defined) <= 2) for bands, own in by_scale if own]
    if constant := [each for each in results if each.main["value"] is None]:
        names = join_words([each.answers.title for each in constant], 4)
        sentences.append(f"On {names}, it cannot be told from chance: {constant[0].main['reason']}.")
    return join_sentences(*sentences, rounds_note(each.answers for each in results))


def _no_answer(analysis: Analysis, results: Sequence[_Agreement]) -> str:
    """Why no two people's labels are compared, and what would mend that."""
    if any(has_only_second_tries(each.answers) for each in results):
        return f"It cannot be said from these labels: {ONLY_SECOND_TRIES}."
    if results:
        why = results[0].rows["observed_agreement"]["reason"]
        units = "outputs" if analysis.on_single_outputs else "pairs"
        return f"It cannot be said yet: {why}. It needs two people who label the same {units}."
    if all(each.text for each in analysis.questions):
        return "It cannot be said: every question here takes free text, which no statistic counts."
    if (why := why_no_answers(analysis)) == why_labels_are_elsewhere(analysis, analysis.questions):
        return f"It cannot be said: {why}."
    return f"It cannot be said yet: {why}. See: sciread annotate"


def _skew_sentence(results: Sequence[_Agreement]) -> str:
    values = [
        f"{format_number(each.rows['gwet_ac1']['value'], 'coefficient')} on {each.answers.title}"
        for each in results
    ]
    return (
        "κ is much lower than raw agreement because most units get the same label. Report Gwet's AC1 beside it:"
        f" {join_words(values)}."
    )


def add_answer(content: SectionContent, analysis: Analysis, rows: Sequence[ReportRow]) -> None:
    """Adds the answer and its cautions to the top of the report, and each question's sentence to the section."""
    results = [_Agreement(answers, overall_rows(rows, answers)) for answers in analysis.parts]
    compared = [each for each in results if each.rows["observed_agreement"]["n"]]
    if not compared:
        content.add_answer(QUESTION, _no_answer(analysis, results))
        return
    content.add_answer(QUESTION, _answer(compared), "agreement")
    shown = compared[: MAX_BRIEF_SENTENCES if analysis.is_brief else None]
    content.blocks += [Paragraph(each.sentence(), "finding") for each in shown]
    if skewed := [each for each in compared if each.is_skewed]:
        is_in_answer = any(not each.is_graded for each in skewed)
        (content.add_warning if is_in_answer else content.add_paragraph)(_skew_sentence(skewed))
    if thin := [each.answers.title for each in compared if each.is_thin]:
        content.add_warning(
            f"Agreement on {join_words(thin)} may still move far: it rests on fewer than {FEW_PAPERS} papers, or on"
            f" fewer than {FEW_RARE_LABELS} labels other than the usual one. See: sciread plan"
        )
