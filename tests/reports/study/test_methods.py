"""The methods paragraph and the datasheet, sentence by sentence, each in a study that could make it false.

A case builds such a study. It gives what must be said of it, and the falsehood that must not be. The last tests
fail if a statement, an item of the datasheet or a phrase within a statement has no case.
"""

import ast
import inspect
import textwrap
from dataclasses import replace
from typing import NamedTuple, get_args

import pytest

from sciread.records.flags import Flag
from sciread.records.labels import EQUAL_TEXTS
from sciread.records.papers import Work
from sciread.records.scope import Scope
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.provenance import LeftOutReason
from sciread.reports.study.basis.selection import build_analysis
from sciread.reports.study.writeup import (
    baseline,
    conditions,
    datasheet,
    facts,
    material,
    methods,
    pairs,
    questions,
    rounds,
    sources,
    workload,
)
from sciread.reports.study.writeup.record import Record
from sciread.store import flags, labels, papers, points, protocols, schema
from sciread.store.pairs import assigned_to
from sciread.text.claims import split_claims, split_plain_claims
from sciread.workflows.annotating import review
from sciread.workflows.annotating.start import open_session
from sciread.workflows.protocol import change
from sciread.workflows.reporting.data import load_study_data
from sciread.workflows.team.assign import assign, set_aside
from sciread.workflows.team.merge import merge
from sciread.workflows.team.pack import pack
from tests.reports.study.voting import BETTER, COVERED, FAULTS, MEND, WHY, Voting
from tests.support.builders import listed, vote
from tests.support.invented import CLARITY, SUPPORT, lists

WITH_A_LIST = (
    "The roof was rebuilt in 1994.\n\nReferences\n\n[1] Abara, C. (2004). On roofs. Journal of Roofs."
)


class Case(NamedTuple):
    statement: object
    build: object
    says: tuple
    never: str


CASES = []


def case(statement, *says, never):
    """Declare a study for a statement, or for an item by its name. The function may return the report's options."""

    def declare(build):
        CASES.append(Case(statement, build, says, never))
        return build

    return declare


class Study(Voting):
    """Three papers with the outputs of two systems, two claims each. It is saved at the first need."""

    def __init__(self, path, cli):
        super().__init__(path, papers=3, systems=("a", "b"))
        self.cli = cli

    def save(self, **protocol):
        return super().save(**{"questions": (SUPPORT, CLARITY)} | protocol)

    def open(self, **protocol):
        return schema.connect(self.path if self.path.exists() else self.save(**protocol))

    def imported(self, *annotators, outputs=None, question="clarity", value="3", columns=(), cells=()):
        self.open().close()
        claim = "1" if question == "support" else ""
        rows = [("output", "claim", "annotator", "question", "value", *columns)]
        rows += [
            (o.id, claim, name, question, value, *cells)
            for o in outputs or self.outputs
            for name in annotators
        ]
        sheet = self.path.with_name("sheet.csv")
        sheet.write_text("".join(",".join(row) + "\n" for row in rows))
        self.cli("import", "labels", self.path, sheet, *(f"--map={name}={name}" for name in columns))

    async def judge(self, name, outputs=None, path=None, blind=True, **fields):
        """Rate the clarity of some outputs through a session, as the screen does."""
        self.open().close()
        for output in outputs or self.outputs:
            scope = Scope() if path else Scope([("id", output.id)])
            session = open_session(path or self.path, name, blind=blind, scope=scope)
            await session.start()
            session.move_to(session.rubric_places[0])
            session.note_what_is_seen()
            session.change(**fields or {"value": "3"})
            session.close()

    async def adjudicate(self, name):
        session = review.disagreements(self.path, name)
        await session.start()
        session.note_what_is_seen()
        session.change(value=session.question.options[0])
        session.close()

    async def review(self, size, answers):
        self.open().close()
        session = review.sample(self.path, "lead", size)
        for index in range(answers):
            await session.go_to(index)
            session.change(value="Supported")
        session.close()

    def edit(self, path=None, guidelines=None, **fields):
        """Change the guidelines, or the question on clarity."""
        with schema.connect(path) if path else self.open() as store:
            old = protocols.current(store)
            new = old.with_question(replace(old.question("clarity"), **fields))
            change(store, new if guidelines is None else replace(new, guidelines=guidelines))

    def retext(self, text, cut=split_claims):
        self.outputs = [replace(o, text=text, claims=cut(text), listed=False) for o in self.outputs]

    def as_introductions(self, abstracts=1):
        works = tuple(Work(f"Work {n}", "We built it." * (n < abstracts)) for n in range(6))
        self.papers = [replace(each, source="", abstract="We prune.", related=works) for each in self.papers]
        self.outputs = [replace(each, task="introduction") for each in self.outputs]

    def with_items(self, **items):
        self.open().close()
        files = {name: self.path.with_name(f"{name}.csv") for name in items}
        for name, output in items.items():
            files[name].write_text(f"output,question,value\n{output.id},clarity,3\n")
        assign(self.path, {"annotators": ["ana", "ben"]}, items=files)


@pytest.fixture
def study(tmp_path, cli):
    return Study(tmp_path / "study.db", cli)


# What was judged


@case(
    material.scope, "What follows is limited to outputs with venue=ACL; the system a.", never="the question"
)
@case(material.design, "judged 1 output (summary) of 1 system for 1 paper, out of 2 outputs.", never="in all")
async def a_narrowed_report(study):
    study.rate("ana", outputs=study.outputs[:2])
    return "--where", "venue=ACL", "--systems", "a"


@case(material.scope, "limited to the question support; the score m.", never="clarity")
@case(facts.metrics, "The automatic scores are m (imported).", never="other")
@case(
    material.design,
    "That part of the study has 6 outputs (summary) of 2 systems for 3 papers, and no annotator's label that counts.",
    never="The study has",
)
async def labels_to_another_question(study):
    study.rate("ana").score("m").score("other")
    return "--questions", "support", "--metrics", "m"


@case(material.scope, never="limited to")
@case(material.design, "1 annotator (ana) judged 2 outputs", "out of 6 outputs in all.", never="ben")
@case(material.systems, "a (1) and b (1).", never="(3)")
@case(material.exclusions, "The labels of 1 more annotator were set aside.", never="None")
@case(workload.annotators, "1 annotator, with 2 labels.", never="2 annotators")
@case(facts.agreement, never="We report")
@case(datasheet.agreement_figures, "clarity: undefined (", never="κ")
async def the_second_annotator_is_set_aside(study):
    study.rate("ana", outputs=study.outputs[:2]).rate("ben").save()
    set_aside(study.path, ["ben"], True)


@case(material.exclusions, never="were set aside")
@case("Exclusions", "None recorded.", never="None.")
async def whoever_is_set_aside_judged_another_system(study):
    study.rate("ana").rate("ben", outputs=study.outputs[1:2]).save()
    set_aside(study.path, ["ben"], True)
    return "--systems", "a"


@case(material.design, "judged 6 outputs (summary) of unnamed systems for 3 papers.", never="1 system")
async def outputs_without_systems(study):
    study.outputs = [replace(each, system="") for each in study.outputs]
    study.rate("ana")


@case(material.design, "The study has 6 outputs", "no annotator's label that counts.", never="judged 6")
@case(material.systems, "No output was judged.", never="a (3)")
@case(material.models, "The labels of 1 model (gpt) count as no person's.", never="1 annotator")
@case(workload.annotators, "None.", never="1 annotator")
@case(workload.comments, "0 comments.", never="6 comments")
@case(questions.questions, never="clarity")
@case(conditions.interface, never="The labels were")
async def only_a_model_answered(study):
    study.rate("gpt", kind="model", note="Because.")


@case(material.models, "For 6 labels the server refused temperature 0, and used its own.", never="12 labels")
async def one_of_two_models_refused_the_temperature(study):
    study.rate("gpt", kind="model", shown="abstract only")
    study.rate("o3", kind="model", shown="abstract only, at the server's temperature")


@case(material.design, "no annotator's label that counts, only reviews.", never="no labels")
@case(material.systems, " (1).", never="a (3)")
@case(sources.sources, "The source shown was full text.", never="What source")
@case(
    workload.review,
    "A random sample of 10 of 12 claims was drawn (seed 0), and 1 of them were reviewed in turn.",
    "In all, 1 reviewer gave 1 answer in review.",
    never="stratified",
)
async def a_review_that_has_only_begun(study):
    await study.review(10, 1)


@case(
    workload.review,
    "was drawn, stratified by risk (seed 0), and 12 of them were reviewed in turn (6 of those in the outputs here).",
    "gave 6 answers in review.",
    never="weighted back",
)
async def a_sample_of_which_the_report_has_half(study):
    with study.open() as store:
        flags.put(store, [Flag(o.key, n, n / 3, n == 2, (), (), "x") for o in study.outputs for n in (1, 2)])
    await study.review(12, 12)
    return "--systems", "a"


@case(workload.review, never="review")
@case("Review of claims", "None recorded.", never="None.")
@case(workload.comments, "0 comments.", never="1 comment")
async def the_review_was_of_another_question(study):
    study.rate("ana").answer(study.outputs[0], "ana", "Partial", 1, note="Odd.")
    await study.review(10, 3)
    return "--questions", "clarity"


@case(
    material.numbered_annotators,
    "The import knew 3 annotators only by a number, which may stand for several people.",
    never="4 annotators only",
)
async def a_crowd_whose_answers_came_as_lists(study):
    await study.judge("guest 1")
    sheet = study.path.with_name("crowd.jsonl")
    sheet.write_text("".join(f'{{"output": "{o.id}", "clarity": [1, 2, 3]}}\n' for o in study.outputs))
    study.cli("import", "labels", study.path, sheet)
    return ("--anonymous",)


@case(
    material.sampling,
    "We assigned a random sample of 2 papers among those with task=summary, stratified by task (seed 4).",
    "The labels here cover 1 of that sample, and 1 paper outside it.",
    never="cover 2",
)
async def other_papers_were_labelled_than_were_drawn(study):
    plan = {"annotators": ["ana"], "sample": 2, "seed": 4, "stratify": "task", "where": [["task", "summary"]]}
    skipped = assign(study.save(), plan).plan.drawn[0]
    study.imported("ana", outputs=[each for each in study.outputs if each.paper != skipped])


@case(material.sampling, "We assigned a random sample of 2 papers (seed 0).", never="The labels here")
async def the_sample_was_labelled(study):
    drawn = assign(study.save(), {"annotators": ["ana"], "sample": 2}).plan.drawn
    study.imported("ana", outputs=[each for each in study.outputs if each.paper in drawn])


@case(material.sampling, never="random sample")
@case("How the outputs were chosen", "Not recorded: fill this in.", never="random")
@case(conditions.checks, never="practice")
@case("Quality checks", "Not recorded: fill this in.", never="item")
@case(
    material.exclusions,
    "The results omit 2 labels on outputs that serve as practice or check items.",
    never="None",
)
async def items_were_planned_and_never_given(study):
    study.rate("ana").with_items(practice=study.outputs[0], checks=study.outputs[1])


@case(
    conditions.checks,
    "There were also 1 practice item (answered by 1 of 2 annotators), whose labels are left out.",
    never="check item (",
)
async def one_of_two_practised_and_nobody_reached_the_check(study):
    study.with_items(practice=study.outputs[0], checks=study.outputs[1])
    await study.judge("ana", [study.outputs[0], study.outputs[2]])
    await study.judge("ben", study.outputs[2:3])
    return ("--anonymous",)


@case(conditions.checks, "1 hidden check item (answered by 1 of 1 annotator)", never="practice")
async def the_check_items_were_ended(study):
    study.with_items(checks=study.outputs[1])
    await study.judge("ana", study.outputs[:2])
    assign(study.path, {}, items={"checks": None})


@case(material.entries, never="judged apart")
async def only_a_model_judged_an_entry(study):
    study.retext(WITH_A_LIST)
    study.answer(study.outputs[0], "ana", "Supported", 1)
    study.answer(study.outputs[0], "gpt", "Supported", 2, kind="model")


@case(
    material.entries,
    "Entries of the outputs' reference lists (1) were judged apart from the statements, and count in no rate of"
    " support, agreement or correlation.",
    never="lists (2)",
)
@case(
    conditions.others_seen,
    "The study records no answer, except to reference entries, that was changed or first given after seeing another's.",
    never="no answer that",
)
async def two_people_judged_one_entry(study):
    study.retext(WITH_A_LIST)
    study.answer(study.outputs[0], "ana", "Supported", 2, others_seen="no")
    study.answer(study.outputs[0], "ben", "Supported", 2, others_seen="yes")


@case(material.unjudged, never="We set aside")
async def the_reasoning_was_cut_into_claims(study):
    study.retext("<think>Roofs get damp.</think>\n\nThe roof is new.", split_plain_claims)
    study.answer(study.outputs[0], "ana", "Supported", 1)


@case(
    material.unjudged,
    "We set aside the reasoning in 1 output and the control tokens in 1 output, which no claim includes.",
    never="before claims were judged",
)
async def the_reasoning_may_have_been_read_elsewhere(study):
    study.retext("<think>Roofs get damp.</think>\n\nThe roof is new.<|im_end|>")
    study.imported("ana", outputs=study.outputs[:1], question="support", value="Supported")


@case(
    material.exclusions,
    "We left out 1 answer, 1 adjudicated unit and 1 review answer of can't tell or nothing to check.",
    "The results omit 1 label with a question or option that the protocol lacks.",
    never="2 answers",
)
async def abstentions_of_each_kind_and_an_unknown_option(study):
    for name, kind in (
        ("ana", "independent"),
        ("lead", "adjudication"),
        ("lead", "review"),
        ("gpt", "model"),
    ):
        study.answer(study.outputs[0], name, "NA", 1, kind=kind)
    study.answer(study.outputs[0], "ana", "9")


@case(questions.questions, never="0 outputs")
@case(material.design, "no annotator's label that counts, only adjudications.", never="no labels")
async def only_adjudications(study):
    study.rate("lead", kind="adjudication")


# What was asked and shown


@case(
    questions.questions,
    "The question was clarity (wording not recorded; 1, 2, 3, 4, 5; 6 outputs).",
    never="How",
)
@case(questions.guidelines, "The guidelines for the labels were not recorded.", never="changed")
@case(
    questions.instructions,
    "For 12 labels, imported or given before sciread kept this: not recorded.",
    "No label is known to have been given under today's guidelines: “Read it twice.”",
    never="For 12 labels: ",
)
@case(
    questions.criterion,
    "For 12 labels, the options and anchors that were shown were not recorded.",
    never="Muddled",
)
@case(sources.sources, "What source was shown with the outputs was not recorded.", never="checked against")
@case(
    sources.held_sources,
    "Where it was not recorded, the study now holds: full text (6 outputs).",
    never="shown was",
)
@case(
    conditions.interface,
    "The labels were imported, and how they were collected was not recorded.",
    never="given in sciread",
)
@case(
    conditions.others_seen,
    "Whether annotators had seen each other's answers was not recorded.",
    never="records no",
)
@case(facts.agreement, "on annotators' own labels, which no adjudication changes.", never="independent")
@case(
    conditions.time,
    "The times imported with 12 labels have a median of 30.0 seconds; one time may cover several labels.",
    never="took",
)
@case(conditions.dates, never="UTC")
@case("Dates", "Not recorded: fill this in.", never="20")
@case("Automatic scores", "None for these outputs.", never="imported")
async def imported_labels_with_times(study):
    study.edit(guidelines="Read it twice.", anchors={"1": "Muddled"})
    study.imported("ana", "ben", columns=("seconds", "scores_seen"), cells=("30", "no"))


@case(conditions.blinding, "Whether automatic scores were in view was not recorded.", never="hidden")
@case(conditions.interface, "The labels were imported", never="given in sciread")
@case(sources.sources, "What source was shown", never="shown was")
@case(conditions.time, never="took")
async def imported_labels_that_got_a_comment_on_the_screen(study):
    study.imported("ana")
    await study.judge("ana", note="So I said.")


@case(
    questions.questions,
    "“How clear is it?” for 6 labels and wording not recorded for 2 labels",
    never="?”; 1",
)
@case(questions.guidelines, "The guidelines for 2 labels were not recorded.", never="for the labels")
@case(questions.instructions, "For 6 labels: no guidelines. For 2 labels, imported", never="today's")
@case(
    sources.sources,
    "The source shown was full text for 6 labels and not recorded for 2 labels.",
    never="text.",
)
@case(
    conditions.interface,
    "6 of the 8 labels were given in sciread, whose annotation screen does not name the systems;"
    " the rest were imported.",
    never="others' labels",
)
@case(
    conditions.others_seen,
    "The study records no answer that was changed",
    "For 2 labels it was not recorded whether another's had been seen.",
    never="Whether annotators",
)
@case(
    conditions.blinding,
    "Automatic scores or flags were in view for 0% of the labels; for 25% it was not recorded.",
    never="hidden",
)
@case(conditions.time, "The 6 labels that sciread timed took 0.0 minutes, a median of", never="Labelling")
@case(
    conditions.dates,
    "(UTC), by each label's last change. For 2 other labels the date is not known.",
    never="1970",
)
@case(
    workload.overlap,
    "Of 6 judged units over all questions, 2 (33%) were labelled by two annotators or more (at most 2).",
    never="Each unit",
)
@case(workload.annotators, "2 annotators, with 2–6 labels each.", never="with 6")
async def own_and_imported_labels(study):
    await study.judge("ana")
    study.imported("ben", outputs=study.outputs[:2])


@case(conditions.interface, "5 of the 6 labels were given in sciread", never="The labels were given")
async def an_answer_was_edited_in_an_export(study):
    await study.judge("ana")
    sheet = study.path.with_name("labels.jsonl")
    study.cli("export", "labels", study.path, "-o", sheet)
    sheet.write_text(sheet.read_text().replace('"3"', '"4"', 1))
    study.cli("import", "labels", study.path, sheet)


@case(
    questions.questions,
    "clarity (“How clear is it?” for 2 labels and “Is it plain?” for 4 labels;",
    never="third",
)
@case(
    questions.guidelines,
    "The guidelines changed during the study: their 2 versions, in order of first use,"
    " were in force for 2 and 4 labels.",
    never="3 versions",
)
@case(
    questions.instructions,
    "For 2 labels: “Be kind.” For 4 labels: “Be strict.” No label is known to have been given under today's",
    never="labels: “The third",
)
@case(
    questions.criterion,
    "Anchors for 2 labels: 1: Muddled. Anchors for 4 labels: 1: Unreadable.",
    "The protocol now has it as optional.",
    never="third",
)
async def the_protocol_changed_twice(study):
    study.edit(guidelines="Be kind.", anchors={"1": "Muddled"})
    await study.judge("ana", study.outputs[:2])
    study.edit(guidelines="Be strict.", prompt="Is it plain?", anchors={"1": "Unreadable"})
    await study.judge("ana", study.outputs[2:])
    await study.judge("ana", study.outputs[:1], note="A comment is no new answer.")
    study.edit(guidelines="The third.", prompt="A third?", anchors={"1": "A third"}, optional=True)


@case(questions.guidelines, never="guidelines")
@case(questions.instructions, "Be kind,", never="For ")
@case(questions.criterion, "Anchors: none.", never="Anchors for")
async def the_guidelines_were_only_wrapped_anew(study):
    study.edit(guidelines="Be kind, always.")
    await study.judge("ana", study.outputs[:2])
    study.edit(guidelines="Be kind,\nalways.\n")
    await study.judge("ana", study.outputs[2:])


@case(questions.instructions, "The protocol had no guidelines.", never="Be strict")
async def the_guidelines_were_written_afterwards(study):
    await study.judge("ana")
    study.edit(guidelines="Be strict.")


@case(questions.instructions, "Be kind.", never="Be strict")
async def a_pack_came_back_after_the_guidelines_changed(study):
    study.edit(guidelines="Be kind.")
    packed = study.path.with_name("pack.db")
    pack(study.path, "ana", packed)
    study.edit(guidelines="Be strict.")
    await study.judge("ana", study.outputs[:1], packed)
    merge(study.path, [packed])


@case(
    questions.instructions,
    "For 1 label: guidelines whose text the study does not hold.",
    never="label: “Be kind",
)
@case(
    questions.criterion, "Anchors: those of a protocol whose text the study does not hold.", never="Muddled"
)
async def the_annotator_edited_the_protocol_of_their_pack(study):
    study.edit(guidelines="Be kind.", anchors={"1": "Muddled"})
    packed = study.path.with_name("pack.db")
    pack(study.path, "ana", packed)
    study.edit(packed, guidelines="My own.", anchors={"1": "Mine"})
    await study.judge("ana", study.outputs[:1], packed)
    merge(study.path, [packed])


@case(
    questions.questions,
    "; Poor, Fair, Good; shown as Bad, Fair, Good for 2 labels; 6 outputs)",
    never="Good; 6",
)
@case(
    questions.criterion,
    "A label is about one output, and counts as one of 3 options, ordered from worst to best.",
    never="on its own",
)
async def an_option_was_renamed(study):
    study.edit(options=("Bad", "Fair", "Good"))
    await study.judge("ana", study.outputs[:2], value="Bad")
    study.edit(options=("Poor", "Fair", "Good"))
    await study.judge("ana", study.outputs[2:], value="Poor")


@case(questions.criterion, "ordered, and seemingly listed from best to worst.", never="worst to best")
async def the_options_run_best_first(study):
    study.edit(options=("Good", "Fair", "Poor"))
    await study.judge("ana", value="Good")


@case(questions.questions, "The questions were support (", "; 8 options; 6 outputs).", never="a to h")
@case(questions.criterion, "8 options, unordered.", never="from a")
async def many_unordered_options(study):
    study.edit(options=tuple("abcdefgh"), ordered=False)
    study.imported("ana", value="a")
    study.imported("ana", question="support", value="Partial")


@case(
    sources.sources,
    "The source shown was abstract only for 2 labels and full text for 4 labels.",
    never="text.",
)
@case(sources.held_sources, never="now holds")
async def the_full_text_came_later(study):
    study.papers = [replace(each, source="", abstract="We prune.") for each in study.papers]
    await study.judge("ana", study.outputs[:2])
    with study.open() as store:
        for paper in study.papers:
            papers.update(store, paper.key, {"source": "We prune it all."}, 0)
    await study.judge("ana", study.outputs[2:])


@case(
    sources.paper_at_hand,
    "The whole paper could also be read, marked as not given to the system, for 2 of 8 labels.",
    never="system.",
)
async def some_had_the_whole_paper_on_a_tab(study):
    study.rate("ana", shown="abstract only")
    study.rate("ben", outputs=study.outputs[:2], shown="abstract only", paper_at_hand=True)


@case(sources.paper_at_hand, never="could also be read")
async def nobody_had_it(study):
    study.rate("ana", shown="abstract only")


WHOLE = "related papers and full text without the introduction"
WITHHELD = (
    "was withheld from that full text wherever it was found in it, and the rest may hold more than the systems"
    " were given."
)


@case(sources.sources, f"The source shown was {WHOLE}.", never="abstract")
@case(sources.whole_paper, f"The paper's own introduction {WITHHELD}", never="In adjudication")
async def the_source_was_the_whole_paper(study):
    study.rate("ana", shown=WHOLE)
    study.answer(study.outputs[0], "lead", "3", kind="adjudication", shown=WHOLE)


@case(sources.sources, "The source shown was abstract only.", never="full text")
@case(
    sources.whole_paper,
    "In adjudication the source was full text without the reference.",
    f"The reference {WITHHELD}",
    never="In review",
)
async def only_the_adjudicator_had_the_whole_paper(study):
    study.rate("ana", shown="abstract only")
    study.answer(study.outputs[0], "lead", "3", kind="adjudication", shown="full text without the reference")


@case(sources.whole_paper, never="withheld")
async def the_whole_paper_was_chosen_after_the_last_label(study):
    study.rate("ana", shown="full text")
    study.save(source="full")


def resolve_related(study):
    with study.open() as store:
        for paper in study.papers:
            papers.update(
                store, paper.key, {"related": [replace(w, abstract="Found.") for w in paper.related]}, 0
            )


@case(
    sources.related,
    "Of the 18 related papers shown, 15 had only a title.",
    never="not recorded whether the rel",
)
async def the_related_papers_were_resolved_afterwards(study):
    study.as_introductions()
    await study.judge("ana")
    resolve_related(study)


@case(
    sources.related,
    "Of the 18 related papers shown, 5 had only a title for some of the labels.",
    never="title.",
)
async def the_related_papers_were_resolved_midway(study):
    study.as_introductions()
    await study.judge("ana", study.outputs[:1])
    resolve_related(study)
    await study.judge("ana", study.outputs[1:])


@case(
    sources.related,
    "For 6 labels it was not recorded whether the related papers had more than a title.",
    never="had only a title",
)
async def labels_from_before_related_papers_were_counted(study):
    study.as_introductions()
    study.rate("ana", wording="How clear is it?", shown="abstract and related papers")


def cautions(study):
    with study.open() as store:
        return sources.source_cautions(
            build_analysis(load_study_data(store, ReportOptions()), ReportOptions())
        )


RISK = "a claim that the full paper supports may count as unsupported"
CAUTIONS = {
    "unlabelled": f"For 6 of 6 outputs the source is abstract only: {RISK}.",
    "shown": f"For 2 of 3 labelled outputs the source shown was abstract only: {RISK}.",
    "imported": "For 1 of 3 labelled outputs the study holds abstract only, and what annotators saw was not recorded."
    f" If they saw no more, {RISK}.",
    "titles": "Of the 6 related papers shown, 5 had only a title: a true claim about one of those may count as"
    " unsupported.",
    "mixed": "The source was the whole paper, less the reference, for 6 labels and another for 2. The figures pool"
    " them, though a claim may be supported by one source and not by the other.",
}


def test_the_caution_tells_of_labels_under_both_choices_of_source(study):
    study.rate("ana", shown=WHOLE).rate("ben", outputs=study.outputs[:2], shown="abstract and related papers")
    study.rate("cat")
    assert cautions(study) == [CAUTIONS["mixed"]]


async def test_the_caution_tells_what_was_shown_from_what_the_study_holds(study):
    study.papers = [replace(each, source="", abstract="We prune.") for each in study.papers]
    assert cautions(study) == [CAUTIONS["unlabelled"]]
    await study.judge("ana", study.outputs[:2])
    study.imported("ben", outputs=study.outputs[2:3])
    assert cautions(study) == [CAUTIONS["shown"], CAUTIONS["imported"]]
    with study.open() as store:
        for paper in study.papers:
            papers.update(store, paper.key, {"source": "We prune it all."}, 0)
    assert cautions(study) == [CAUTIONS["shown"]]


async def test_the_caution_counts_related_papers_that_had_only_a_title(study):
    study.as_introductions()
    await study.judge("ana", study.outputs[:2])
    assert cautions(study) == [CAUTIONS["titles"]]


# Who saw what, and for how long


AFTER_OTHERS = (
    "Where an annotator had seen another's answer, agreement uses the earlier answer for 1 label changed afterwards;"
    " means and rates use the latest."
)


@case(conditions.others_seen, AFTER_OTHERS, never="records no answer")
@case(datasheet.agreement_figures, "clarity: Cohen's κ 0.00", AFTER_OTHERS, never="undefined")
@case(
    workload.adjudication,
    "1 person (1 also among the annotators) gave 1 adjudication.",
    never="1 person gave",
)
@case(
    conditions.blinding,
    "Automatic scores or flags were in view for 8% of the labels. They were in view for 1 of 1 adjudication.",
    never="hidden",
)
async def an_annotator_adjudicated_and_then_changed_her_answer(study):
    study.score("m")
    await study.judge("ana", study.outputs[:1], value="1")
    await study.judge("ana", study.outputs[1:])
    await study.judge("ben")
    await study.adjudicate("ana")
    await study.judge("ana", study.outputs[:1])


@case(workload.adjudication, "1 person gave 1 adjudication.", never="also among")
@case(
    conditions.blinding,
    "Automatic scores and flags were hidden for every label that annotators gave. They were in view for 1 of 1",
    never="every label.",
)
async def the_adjudicator_was_not_blind(study):
    study.score("m")
    await study.judge("ana", study.outputs[:1], value="1")
    await study.judge("ben", study.outputs[:1])
    await study.adjudicate("lead")


@case(conditions.others_seen, "agreement leaves out 6 labels first given afterwards;", never="earlier answer")
@case(facts.agreement, never="We report")
async def the_second_annotator_had_seen_every_answer(study):
    study.rate("ana", others_seen="no").rate("ben", others_seen="yes")


@case(
    conditions.time,
    "Labelling took 10.0 minutes, a median of 300.0 seconds a label. No label counts for more than 5 minutes.",
    never="hours",
)
@case(conditions.dates, "2024-01-02 to 2024-03-04 (UTC)", never="not known")
async def the_annotator_went_to_lunch(study):
    for output, day in zip(study.outputs, ("2024-03-04", "2024-01-02"), strict=False):
        study.rate("ana", outputs=[output], seconds=7200.0, wording="Clear?", time=f"{day}T10:00:00+00:00")


@case(workload.overlap, "Each unit that was judged was labelled by 2 annotators.", never="Each unit was")
@case(facts.agreement, never="We report")
async def most_units_are_unlabelled_and_the_report_has_no_agreement(study):
    study.rate("ana", "ben", outputs=study.outputs[:1])
    return "--sections", "systems,methods,datasheet"


@case(workload.overlap, "Each unit that was judged was labelled by 2–3 annotators.", never="100%")
@case(facts.agreement, "We report raw agreement, Fleiss's κ, Krippendorff's α and Gwet's AC1", never="Cohen")
async def a_third_annotator_did_a_part(study):
    study.rate("ana", "ben").rate("cat", outputs=study.outputs[:1])


@case(facts.metrics, "The automatic scores are m (v1).", never="only_b")
async def a_metric_scored_only_another_system(study):
    study.score("m", signature="v1").score("only_b", outputs=study.outputs[1::2])
    return "--systems", "a"


# How it is analysed


@case(facts.aggregation, "A unit's human value is the mean of its labels.", never="claims")
@case(facts.tests, never="permutation")
@case(facts.correlations, never="correlated")
@case(
    facts.intervals,
    "Intervals are 95% and treat the paper as the unit: Wilson's interval on the effective sample size for"
    " shares and ratings (50 resamples, seed 0; sciread ",
    never="bootstrap",
)
async def one_annotator_rated_one_system(study):
    study.rate("ana", outputs=study.outputs[::2])


@case(
    facts.aggregation,
    "the majority label (the mean of any tied), or its adjudicated label (1 unit).",
    never="mean of its",
)
async def the_majority_decides_unless_someone_adjudicated(study):
    study.rate("ana", "ben", "cat").answer(study.outputs[0], "lead", "2", kind="adjudication")
    return "--consensus", "majority"


@case(facts.aggregation, never="mean")
async def the_options_have_no_order(study):
    study.rate("ana").save(questions=(replace(CLARITY, ordered=False),))


@case(
    facts.aggregation,
    "An output's value is the mean over its claims. Means, tests and correlations leave out 1 half-labelled output.",
    never="only the claims",
)
async def an_output_is_half_labelled(study):
    study.rate("ana", claims=True, outputs=study.outputs[1:]).answer(study.outputs[0], "ana", "Partial", 1)


@case(facts.aggregation, "For 6 outputs that is over only the claims that were labelled.", never="leave out")
async def one_claim_of_each_output_is_labelled(study):
    for output in study.outputs:
        study.answer(output, "ana", "Partial", 1)


@case(facts.tests, "No verdict is given for 1 comparison (nobody judged both", never="permutation")
async def each_system_has_its_own_annotator(study):
    study.rate("ana", outputs=study.outputs[::2]).rate("ben", outputs=study.outputs[1::2])


@case(
    facts.tests,
    "Systems are compared by a permutation test paired by paper, with Holm's correction within each measure.",
    "Where systems lack some papers, they are ranked by their means adjusted for the papers' difficulty.",
    never="No verdict",
)
async def the_worse_system_lacks_the_hard_paper(study):
    for output, value in zip(study.outputs, "54541", strict=False):
        study.answer(output, "ana", value)


@case(
    baseline.baseline,
    "Each system is set against b alone, and wins, ties or loses each paper on which both have a value.",
    "Holm's correction is over those comparisons only.",
    never="against a",
)
async def a_report_with_a_baseline(study):
    study.rate("ana")
    return "--baseline", "b"


@case(baseline.baseline, never="is set against")
async def the_baseline_has_no_ratings(study):
    study.rate("ana", outputs=study.outputs[::2])
    return "--baseline", "b"


@case(facts.tests, "paired by paper", never="adjusted")
@case(
    facts.correlations,
    "Metrics are correlated with people by ",
    "pooled and within papers.",
    never="between systems",
)
@case(
    facts.intervals,
    "a smoothed bootstrap for agreement, Student's t for the means of metrics",
    "Fisher's z with a bootstrap for pooled correlations",
    never="percentile",
)
async def two_systems_are_too_few_to_correlate(study):
    study.rate("ana", "ben").score("m")


@case(facts.intervals, "a bootstrap for corpus BLEU", never="means of metrics")
@case(facts.correlations, never="correlated")
async def the_only_metric_is_corpus_bleu(study):
    with study.rate("ana").open() as store:
        for paper in study.papers:
            papers.update(store, paper.key, {"reference": ("The roof was rebuilt.",)})
    study.cli("score", study.path, "--metrics", "bleu_corpus")


@case(facts.correlations, never="correlated")
@case(facts.intervals, "Student's t", never="Fisher")
async def the_only_metric_scored_outputs_that_nobody_rated(study):
    study.rate("ana", outputs=study.outputs[:2]).score("m", outputs=study.outputs[2:])


@case(facts.tests, never="Systems are compared")
@case(facts.correlations, never="correlated")
@case(facts.intervals, "a smoothed bootstrap", never="Student")
async def the_report_has_only_agreement(study):
    study.rate("ana", "ben").score("m")
    return "--sections", "agreement,methods,datasheet"


# Pairs, key points, several options and free text


@case(
    pairs.sides,
    "The two outputs of a pair were called A and B, and each system was A in 25% to 75% of its comparisons.",
    never="50%",
)
@case(
    pairs.votes,
    "Of 4 votes, annotators called 1 a tie.",
    "Equal texts tied without being asked in 1 more vote, counted only for win rates and strengths.",
    "In 1 case an annotator answered a pair both ways round, and both answers count.",
    never="5 votes",
)
@case(
    material.design,
    "2 annotators (ana and ben) judged 4 outputs (summary) of 2 systems for 2 papers",
    never="cy",
)
@case(material.systems, "a (2) and b (2).", never="(3)")
@case(workload.overlap, "Of 2 judged units over all questions, 1 (50%)", "(at most 2)", never="at most 3")
@case(facts.agreement, "For that, each pair counts in both orientations.", never="yes or no")
@case(
    pairs.ranking,
    "Systems are ranked by their Bradley-Terry strengths, with a tie as half a win and no adjustment for position or"
    " length.",
    "Head-to-head win rates get a permutation test over papers, with Holm's correction within each question.",
    never="never",
)
@case(
    pairs.picks,
    "A metric is judged by how often it picks people's winner of a pair, with equal scores as half and without the"
    " pairs on which people are level.",
    never="correlated",
)
@case(facts.tests, never="Systems are compared")
@case(
    facts.intervals,
    "a leave-one-paper-out jackknife with Student's t for strengths",
    never="means of metrics",
)
async def votes_on_uneven_sides(study):
    first, second, third = study.pairs()
    study.say(*first, "ana", "A").say(*first[::-1], "ana", "B").say(*first, "ben", "Tie").say(
        *second, "ana", "B"
    )
    study.say(*third, "cy", "Tie", shown=EQUAL_TEXTS).score("m").save(questions=(BETTER,))


@case(questions.questions, "better (wording not recorded; A, B; 4 pairs)", never="Tie")
@case(pairs.votes, never="a tie")
@case(pairs.picks, never="A metric")
@case(
    pairs.ranking,
    "An adjudication replaces each vote on its pair. The ranking leaves out 1 vote between outputs of one system.",
    "Not every system met every other. Groups of systems that never met are ranked apart.",
    "Where some systems never lost or never won, 1/(systems - 1) of a tie was added to each two that met.",
    never="permutation",
)
async def one_vote_between_each_two_that_met(study):
    study.outputs = [
        replace(o, system=name, id=o.key) for o, name in zip(study.outputs, "abcdee", strict=True)
    ]
    study.outputs.append(extra := replace(study.outputs[0], key="extra", id="extra", system="f"))
    for two in (*(study.outputs[n : n + 2] for n in (0, 2, 4)), (extra, study.outputs[0])):
        study.say(*two, "ana", "A")
    study.say(*study.outputs[:2], "lead", "B", kind="adjudication").save(
        questions=(replace(BETTER, ties=False),)
    )


@case(pairs.ranking, "On a pair without a vote, an adjudication counts as one.", never="replaces")
@case(
    pairs.votes, "Annotators cast 1 vote. Equal texts tied without being asked in 1 more vote", never="a tie"
)
async def an_adjudication_of_cant_tell_where_ties_are_barred(study):
    first, second, third = study.pairs()
    study.say(*first, "ana", "NA").say(*first, "lead", "A", kind="adjudication").say(*second, "ana", "B")
    study.say(*third, "ana", "Tie", shown=EQUAL_TEXTS).save(questions=(replace(BETTER, ties=False),))


@case(
    pairs.sides, "On better, no imported vote goes against A, so their sides may not have been", never="was A"
)
@case(pairs.votes, "an annotator answered a pair twice, and", never="both ways round")
async def the_winner_is_listed_first(study):
    first, second, _ = study.pairs()
    study.say(*first, "ana", "A").say(*first[::-1], "ana", "A").say(*second, "ana", "A")
    study.say(*second, "ana", "Shorter.", question="why").save(questions=(BETTER, WHY))


@case(pairs.sides, "each system was A in 50% of its other comparisons.", never="100%")
async def only_some_votes_have_sides(study):
    first, second, third = study.pairs()
    study.say(*first, "ana", "A", wording="Which?").say(*second[::-1], "ana", "A", wording="Which?")
    study.say(*third, "ben", "A").save(questions=(BETTER,))


def vote_as_assigned(study, earlier=(), follows=True, **plan):
    """With three systems. `earlier` has the indices of the pairs that were judged before the plan was made."""
    study.outputs += [listed(paper, ["Another text."], "c") for paper in study.papers]
    for index in earlier:
        study.say(*study.pairs()[index], "ana", "A")
    assign(study.save(questions=(BETTER,)), {"annotators": ["ana"], **plan})
    outputs = {each.key: each for each in study.outputs}
    with study.open() as store, store.write():
        units = assigned_to(store, "ana") if follows else ()
        labels.restore(
            store, [vote(*map(outputs.get, unit.outputs), "ana", "B", revision=2) for unit in units]
        )


@case(
    pairs.assignment, "We assigned only pairs in which a, the baseline, meets another system.", never="drawn"
)
async def every_pair_with_the_baseline_is_within_the_limit(study):
    vote_as_assigned(study, baseline="a", pairs=2)


@case(
    pairs.assignment,
    "We assigned up to 2 pairs of each paper and task, drawn to spread evenly over the systems (seed 0).",
    never="only",
)
async def two_of_three_pairs_are_drawn(study):
    vote_as_assigned(study, pairs=2)


@case(pairs.assignment, "That is the design of only 6 of the 7 pairs that were judged.", never="drawn")
async def a_pair_without_the_baseline_was_judged_before(study):
    vote_as_assigned(study, earlier=[2], baseline="a")


@case(pairs.assignment, never="assigned")
async def all_pairs_were_judged_before_any_was_drawn(study):
    vote_as_assigned(study, earlier=range(9), follows=False, pairs=1)


@case(conditions.aids, "With a pair, sciread shows the source on request.", never="key point")
async def only_the_pairs_were_asked_in_sciread(study):
    study.compare("ana", wording="Which?").cover(study.outputs[0], "ana", "Partly").save(
        questions=(BETTER, COVERED)
    )


@case(
    conditions.aids,
    "With a key point, sciread marks the output's best matching passage, as a suggestion.",
    never="pair",
)
async def only_the_points_were_asked_in_sciread(study):
    study.compare("ana").cover(study.outputs[0], "ana", "Partly", wording="Is it?").save(
        questions=(BETTER, COVERED)
    )


@case(pairs.ranking, never="ranked")
@case(facts.intervals, "effective sample size for shares and a smoothed bootstrap", never="jackknife")
async def the_report_leaves_out_the_preferences(study):
    study.compare("ana", "ben").save(questions=(BETTER,))
    return "--sections", "agreement,methods,datasheet"


@case(
    material.key_points,
    "Outputs were checked for 5 key points of 3 papers: 3 from lists that came with the papers, 1 from the papers'"
    " contributions as the study holds them and 1 from the sentences of the reference.",
    never="no longer",
)
@case(questions.questions, "Missing, Partly, Covered; 10 points, each counted once an output)", never="claim")
@case(facts.aggregation, "An output's value is the mean over its points.", never="claims")
@case(material.unjudged, never="set aside")
@case(pairs.sides, never="pair")
async def points_from_three_fields(study):
    study.retext("<think>Hm.</think>It prunes.")
    study.papers[1] = replace(study.papers[1], points=(), contributions=("A method.",))
    study.papers[2] = replace(study.papers[2], points=(), reference=("It is small.",))
    for number, output in enumerate(study.outputs):
        study.cover(output, "ana", *["Covered"] * (3 if number < 2 else 1))
    study.save(questions=(COVERED,))


@case(material.key_points, "1 from texts that the study no longer holds.", never="came with")
@case(
    facts.aggregation,
    "the mean over its claims, or over its points.",
    "For 1 output that is over only the points that were labelled.",
    never="only the claims",
)
async def the_paper_has_other_points_than_were_judged(study):
    study.cover(study.outputs[0], "ana", "Partly").rate("ana", claims=True)
    with study.open(questions=(SUPPORT, COVERED, CLARITY)) as store, store.write():
        points.fix(store, {points.PaperTask(study.papers[0].key, "summary"): ("It was this.", "And this.")})


@case(
    questions.criterion, "any of Wordy, Vague, Rude;", "and chooses any number of 3 options.", never="one of"
)
@case(facts.agreement, "Each of several options is read as a yes or no.", never="orientations")
@case(
    datasheet.agreement_figures, "clarity: Wordy: Cohen's κ 1.00", "clarity: Rude: undefined", never="Fleiss"
)
@case(workload.free_text, never="free text")
async def several_options(study):
    for name in ("ana", "ben"):
        study.tell(study.outputs[0], name, "clarity", ["Wordy"]).tell(study.outputs[1], name, "clarity", [])
    study.save(questions=(replace(FAULTS, name="clarity"),))


@case(questions.criterion, "free text; 2 outputs)", "and is in the annotator's own words.", never="anchors")
@case(workload.free_text, "We collected 1 answer in free text, which no statistic counts.", never="2 answers")
@case(workload.annotators, "1 annotator, with 2 labels.", never="None")
@case(material.exclusions, "We left out 1 answer of can't tell", never="protocol lacks")
async def free_text(study):
    study.tell(study.outputs[0], "ana", "clarity", "Shorter.").tell(study.outputs[1], "ana", "clarity", "NA")
    study.save(questions=(replace(MEND, name="clarity"),))


# Rounds


@case(rounds.rounds, never="round")
@case(rounds.agreement_rounds, never="round")
@case(rounds.repeats, never="repeated")
async def one_round(study):
    study.rate("ana", "ben")


@case(
    rounds.rounds,
    "People gave labels in 2 rounds. Round 1 had 12 first answers.",
    "Round 2 had 12 answers after all units were reopened.",
    "Means, rates, rankings and correlations use each annotator's latest answers: all of round 2.",
    "1 adjudication gave way to later answers.",
    never="disputed",
)
@case(rounds.agreement_rounds, "Agreement is that of round 2. Annotators had already judged", never="round 1")
@case(datasheet.agreement_figures, "Agreement is that of round 2.", never="round 1")
@case(workload.annotators, "2 annotators, with 12 labels each.", never="6 labels")
async def all_was_asked_again(study):
    study.rate("ana", "ben").rate("ana", "ben", round=2, redo="all")
    study.answer(study.outputs[0], "lead", "3", kind="adjudication")


@case(
    rounds.rounds,
    "Round 2 had 2 second tries at disputed units. Round 3 had 1 second try at a disputed unit.",
    "Round 4 had 2 second tries at selected units. Round 5 had 1 second try at a selected unit.",
    "Round 6 had 2 second tries that the round had not called for."
    " Round 7 had 1 second try that the round had not called for.",
    "latest answers: 10 of round 1, 1 of round 6 and 1 of round 7.",
    never="reopened",
)
@case(rounds.agreement_rounds, "that of round 1. It does not count 9 second tries", never="already judged")
async def one_unit_was_answered_again_for_every_reason(study):
    study.rate("ana", "ben")
    for round, why in ((2, {"redo": "disputed"}), (4, {}), (6, {"wording": CLARITY.prompt})):
        study.rate("ana", "ben", outputs=study.outputs[:1], round=round, **why)
        study.rate("ana", outputs=study.outputs[:1], round=round + 1, **why)


@case(
    rounds.rounds,
    "The labels here are those of round 2: 1 answer after all units were reopened.",
    never="latest answers",
)
@case(rounds.agreement_rounds, never="Agreement is")
async def a_report_of_a_round_that_has_just_begun(study):
    study.rate("ana", "ben").rate("ana", outputs=study.outputs[:1], round=2, redo="all")
    return "--round", "2"


@case(
    rounds.repeats,
    "For 2 of 6 labels, the annotator was shown their own answer to the same sentence in another output of the paper,"
    " and repeated it.",
    never="4 of",
)
@case(
    conditions.time, "took 1.4 minutes, a median of 20.0 seconds a label that was not repeated.", never="14.0"
)
async def some_answers_were_repeated(study):
    study.rate("ana", outputs=study.outputs[:4], seconds=20, wording=CLARITY.prompt)
    study.rate("ana", outputs=study.outputs[4:], seconds=2, wording=CLARITY.prompt, repeated=True)


for name in datasheet.ONLY_AUTHORS_KNOW:
    case(name, "Not recorded: fill this in.", never="practice")(
        one_of_two_practised_and_nobody_reached_the_check
    )


def places_of(statement):
    """The paragraph, and the items of the datasheet, that have a statement."""
    if isinstance(statement, str):
        return [statement]
    if statement is questions.criterion:
        return [f"{datasheet.CRITERION}: clarity"]
    items = [name for name, item in datasheet.ITEMS.items() if statement in item.statements]
    return ["methods"] * (statement in methods.STATEMENTS) + items


@pytest.mark.parametrize(
    "build", dict.fromkeys(each.build for each in CASES), ids=lambda build: build.__name__
)
async def test_what_is_said_is_true_of(build, study, cli):
    options = await build(study) or ()
    study.open().close()
    found = lists(cli, study.path, "--sections", "methods,datasheet", *options)
    texts = {each["item"]: each["text"] for each in found["datasheet"]} | {
        "methods": found["methods"][0]["text"]
    }
    with study.open() as store:
        record = Record(analysis_of(store, options))
    for statement, _, says, never in (each for each in CASES if each.build is build):
        assert places_of(statement)
        for place in places_of(statement):
            text = texts.get(place, "")
            assert all(words in text for words in says), (place, text)
            # Of a text with several statements, the falsehood is looked for in the one that could make it.
            own = (
                text if isinstance(statement, str) or statement is questions.criterion else statement(record)
            )
            assert own in text and never not in own and bool(own) == bool(says), (place, own)


def analysis_of(store, options):
    given = dict(zip(options[::2], options[1::2], strict=False))
    names = {name[2:]: value.split(",") for name, value in given.items() if name != "--where"}
    names |= {"consensus": given.get("--consensus", "mean")}
    names |= {"round": int(given["--round"])} if "--round" in given else {}
    where = [tuple(given["--where"].split("="))] if "--where" in given else []
    names |= {"baseline": given.get("--baseline", "")}
    chosen = ReportOptions(**names, where=where, anonymous="--anonymous" in options, resamples=50)
    return build_analysis(load_study_data(store, chosen), chosen)


def test_every_statement_and_item_has_a_case():
    tested = {each.statement for each in CASES}
    assert set(methods.STATEMENTS) <= tested
    for name, item in datasheet.ITEMS.items():
        needed = {questions.criterion} if name == datasheet.CRITERION else set(item.statements) or {name}
        assert needed <= tested, name


def phrases_in(code):
    """The strings of three words or more in some code, but for docstrings."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return {
        node.value.strip() for node in strings if isinstance(node.value, str) and len(node.value.split()) > 2
    }


def test_every_phrase_is_expected_by_a_case():
    """So a sentence cannot be added to a statement that has a case already."""
    modules = {inspect.getmodule(each) for each in methods.STATEMENTS} | {methods, datasheet}
    written = set().union(*map(phrases_in, modules))
    expected = " ".join(
        [*(words for each in CASES for words in each.says), *CAUTIONS.values(), *datasheet.ITEMS]
    )
    no_statements = {"The evaluation in facts", methods.NOT_A_FIGURE.reason, *get_args(LeftOutReason)}
    assert sorted(phrase for phrase in written - no_statements if phrase not in expected) == []
