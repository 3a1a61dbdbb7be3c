"""Agreement in each round, with second tries at chosen units apart from what is evidence of reliability."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sciread.reports.document import Cell, Paragraph, ReportRow, Table
from sciread.reports.rows import format_estimate, join_sentences, join_words, undefined_note
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import Attempt, Labels
from sciread.reports.study.basis.round_notes import rounds_in_words
from sciread.reports.study.basis.tries import latest_of_each
from sciread.reports.study.basis.wording import INTERVALS_NOTE, MAX_BRIEF_SENTENCES, count_cell
from sciread.reports.study.people.agreement import (
    BOTH_WAYS_NOTE,
    EACH_OPTION_NOTE,
    LEGEND,
    STATISTIC_HEADINGS,
    kappa_name,
    overall_rows,
    shown_statistics,
    statistic_cells,
)
from sciread.reports.study.people.agreement_rows import agreement_rows
from sciread.text.display import count


class _Units(NamedTuple):
    """What the units behind a row were."""

    name: str
    """For the rows' field `asked`, and the table."""
    meaning: str
    is_reliability: bool = False
    second_try: str = ""
    """How a sentence on them opens, with {} for their number, and {unit} for what they are."""


_NEW = _Units("new", "", is_reliability=True)
_ALL = _Units(
    "all again", "every unit was asked again, so annotators had seen it before", is_reliability=True
)
_NEW_AND_ALL = _Units("new and all again", "the earlier units were all asked again, beside new ones", True)
_AFTER_LOOKS = _Units(
    "all again, after looks",
    "every unit was asked again, but annotators had seen each other's answers to some",
    second_try="on {} {unit} that were asked again after annotators had seen each other's answers",
)
_SECOND_TRIES = {
    Attempt.DISPUTED: _Units(
        "disputed again",
        "only units on which annotators had differed",
        False,
        "on a second try at {} disputed {unit}",
    ),
    Attempt.SELECTED: _Units(
        "some again",
        "a sheet had only some of the earlier units, or more than were reopened, so they were not drawn at random",
        second_try="on a second try at {} selected {unit}",
    ),
    Attempt.OWN: _Units(
        "own changes",
        "units on which someone answered again where the round had not called for it, with the others'"
        " answers as they then stood",
        second_try="of {} {unit} that someone answered again where the round had not called for it",
    ),
}


class _RoundAgreement(NamedTuple):
    """One question's agreement on one kind of unit in one round."""

    answers: Answers
    round: int
    units: _Units
    rows: dict[str, ReportRow]

    @property
    def n(self) -> int:
        return int(self.rows["observed_agreement"]["n"])

    @property
    def kappa(self) -> str:
        """Its κ and interval for a sentence. Empty if it is undefined."""
        result = self.rows[kappa_name(self.answers)]
        return "" if result["value"] is None else format_estimate(result, "coefficient")


def _tries(answers: Answers, number: int) -> Iterator[tuple[_Units, Labels]]:
    """The kinds of unit that a round had, each with the labels that are compared."""
    given = answers.tries.as_given
    in_round = given.take(given.round == number)
    fair = answers.tries.fair(number)
    if len(fair):
        is_again = np.isin(answers.unit_ids(fair), answers.unit_ids(fair.take(fair.attempt == Attempt.ALL)))
        yield (_ALL if is_again.all() else _NEW_AND_ALL if is_again.any() else _NEW), fair
    if len(swayed := in_round.take(answers.tries.are_swayed(in_round))):
        yield _AFTER_LOOKS, swayed
    for attempt, units in _SECOND_TRIES.items():
        if not len(again := in_round.take(in_round.attempt == attempt)):
            continue
        if attempt is Attempt.OWN:
            is_changed = np.isin(answers.unit_ids(given), answers.unit_ids(again))
            again = latest_of_each(given.take(is_changed & (given.round <= number)))
        yield units, again


def _results(analysis: Analysis, answers: Answers) -> Iterator[_RoundAgreement]:
    for number in np.unique(answers.ever_given.round).tolist():
        for units, labels in _tries(answers, number):
            own = answers.comparing(labels)
            about: ReportRow = {"round": number, "asked": units.name, "reliability": units.is_reliability}
            counts = own.ratings.counts[own.ratings.shared]
            agreeing = {"agreeing": int((counts.max(1, initial=0) == counts.sum(1)).sum())}
            rows = overall_rows(agreement_rows(analysis, own, pairs=False), own)
            yield _RoundAgreement(
                own, number, units, {name: own.keys | about | each | agreeing for name, each in rows.items()}
            )


def _table(results: Sequence[_RoundAgreement]) -> Table:
    shown = shown_statistics([each.answers for each in results])
    body = [
        [
            Cell(each.answers.title),
            Cell(f"{each.round}: {each.units.name}"),
            Cell("yes" if each.units.is_reliability else "no"),
            count_cell(each.n),
            *statistic_cells(each.rows, shown),
        ]
        for each in results
    ]
    kinds = dict.fromkeys(each.units for each in results)
    text = join_sentences(
        "n counts the units with two labels or more.",
        *(f"{units.name.capitalize()}: {units.meaning}." for units in kinds if units.meaning),
        "A row that is no evidence of reliability cannot be set beside the others."
        * any(not units.is_reliability for units in kinds),
        BOTH_WAYS_NOTE * any(each.answers.ratings.turned is not None for each in results),
        EACH_OPTION_NOTE * any(each.answers.question.multiple for each in results),
        LEGEND,
        INTERVALS_NOTE,
        undefined_note(each.rows[name] for each in results for name in shown),
    )
    columns = ["Question", "Round", "Reliability", "n", *(STATISTIC_HEADINGS[name] for name in shown)]
    return Table("agreement-by-round", "Agreement by round", columns, body, text, 2, paper_role="agreement")


def _sentences(results: Sequence[_RoundAgreement]) -> str:
    """How one question's κ went from round to round, and what came of its second tries."""
    kappas = [
        f"{each.kappa} in round {each.round} ({each.units.name})"
        for each in results
        if each.units.is_reliability and each.kappa
    ]
    title, sentences = results[0].answers.title, []
    for each in results:
        # Of several options, a unit may have been disputed on another one.
        if each.units.second_try and each.n and not each.answers.question.multiple:
            number, unit = count(each.n, each.answers.question.unit).split(" ", 1)
            agreeing = each.rows["observed_agreement"]["agreeing"]
            sentences.append(
                f"On {title} in round {each.round}, {each.units.second_try.format(number, unit=unit)},"
                f" {agreeing:,} now agree{'s' * (agreeing == 1)}."
            )
    return join_sentences(
        f"On {title}, κ was {join_words(kappas)}." * (len(kappas) > 1),
        *sentences,
        "That is no evidence of reliability." * bool(sentences),
    )


def add_by_round(content: SectionContent, analysis: Analysis) -> None:
    """Adds the list `agreement_by_round`, its sentences and its table, in a study that has rounds."""
    if not analysis.data.has_rounds:
        return
    by_question = [list(_results(analysis, answers)) for answers in analysis.parts]
    results = [each for own in by_question for each in own]
    content.lists["agreement_by_round"] = [result for each in results for result in each.rows.values()]
    if swayed := {each.round for each in results if each.units is _AFTER_LOOKS and each.n}:
        content.add_warning(
            f"Annotators had seen each other's answers before they answered again in {rounds_in_words(swayed)}, so"
            " that cannot show a gain in reliability. For that, have two people label papers that they have not seen."
        )
    if any(each.n for each in results):
        texts = [text for own in by_question if own and (text := _sentences(own))]
        shown = texts[: MAX_BRIEF_SENTENCES if analysis.is_brief else None]
        content.blocks += [*(Paragraph(text, "finding") for text in shown), _table(results)]
