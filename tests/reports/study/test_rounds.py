"""Reports of studies with several rounds."""

import random
from dataclasses import replace

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from sciread import SciReadError, open_study
from sciread.reports.rows import select
from sciread.store import labels, schema
from tests.reports.study.voting import BETTER, COVERED, FAULTS, MEND, Voting
from tests.support.invented import CLARITY, SUPPORT, Invented, lists, only, prose

PEOPLE = ("ana", "ben")
AGREEMENT = ("--sections", "agreement")
ASKED = {"wording": SUPPORT.prompt, "others_seen": "no"}


class Rounds(Invented):
    """Two people judge claims. `given` has each round's answers, by unit and annotator."""

    def __init__(self, path, papers=12):
        super().__init__(path, papers=papers, systems=("good", "plain"), claims=3)
        self.units = [(output, claim) for output in range(len(self.outputs)) for claim in (1, 2, 3)]
        self.truth = {unit: self.random.choice(SUPPORT.options) for unit in self.units}
        self.given = {}

    def ask(self, round, units, noise=0.4, people=PEOPLE, **more):
        for unit in units:
            for name in people:
                is_off = self.random.random() < noise
                value = str(self.random.choice(SUPPORT.options) if is_off else self.truth[unit])
                self.given.setdefault(round, {}).setdefault(unit, {})[name] = value
                self.answer(self.outputs[unit[0]], name, value, unit[1], round=round, **{**ASKED, **more})
        return self

    def disputed(self, round=1):
        return [unit for unit, own in self.given[round].items() if len(set(own.values())) > 1]

    def agreed(self):
        return [unit for unit in self.given[1] if unit not in self.disputed()]

    def kappa(self, *parts):
        """Cohen's κ over some rounds' units. A later part takes the place of an earlier one."""
        answers = {unit: self.given[round][unit] for round, units in parts for unit in units}
        return pytest.approx(
            cohen_kappa_score(*zip(*(own.values() for own in answers.values()), strict=True))
        )


@pytest.fixture
def study(tmp_path):
    made = Rounds(tmp_path / "study.db")
    return made.ask(1, made.units)


def kappa(rows, **keys):
    return only(rows, annotators=None, statistic="cohen_kappa", **keys)


def test_a_second_try_at_disputed_units_is_never_reliability(cli, study):
    disputed = study.disputed()
    path = study.ask(2, disputed, 0.1, redo="disputed").save()
    found, agreeing = lists(cli, path), len(disputed) - len(study.disputed(2))
    assert kappa(found["agreement"])["value"] == study.kappa((1, study.units))
    first, second = (kappa(found["agreement_by_round"], round=round) for round in (1, 2))
    assert (first["value"], first["reliability"]) == (study.kappa((1, study.units)), True)
    assert (second["value"], second["reliability"]) == (study.kappa((2, disputed)), False)
    assert (second["n"], second["agreeing"], second["asked"]) == (len(disputed), agreeing, "disputed again")
    assert len(found["disagreements"]) == len(study.disputed(2))
    plan = lists(cli, path, command="plan")
    assert plan["kappa"][0]["kappa"] == study.kappa((1, study.units))

    standing = study.given[1] | study.given[2]
    values = [
        SUPPORT.options.index(value)
        for (output, _), own in standing.items()
        for value in own.values()
        if study.outputs[output].system == "good"
    ]
    assert only(found["systems"], system="good", measure="support")["value"] == pytest.approx(np.mean(values))
    text = prose(cli, path)
    assert f"on a second try at {len(disputed)} disputed claims, {agreeing} now agree" in text
    assert "Agreement is that of round 1." in text
    assert text.count("The figures mix rounds.") == 1
    assert f"Round 2 had {2 * len(disputed)} second tries at disputed units." in text

    alone = kappa(lists(cli, path, "--round", 2)["agreement"])
    assert (alone["value"], alone["reason"]) == (
        None,
        "second tries at chosen units, or after seeing others' answers, are no evidence of reliability",
    )
    assert "its means and rates are of those units only" in prose(cli, path, "--round", 2)


def test_after_all_is_asked_again_agreement_is_the_new_rounds(cli, study):
    path = study.ask(2, study.units, 0.1, redo="all").save()
    found = lists(cli, path, *AGREEMENT)
    assert kappa(found["agreement"])["value"] == study.kappa((2, study.units))
    for round in (1, 2):
        codes = [[SUPPORT.options.index(own[name]) for own in study.given[round].values()] for name in PEOPLE]
        alpha = only(found["agreement_by_round"], round=round, statistic="alpha_ordinal", reliability=True)
        assert alpha["value"] == pytest.approx(krippendorff.alpha(codes, level_of_measurement="ordinal"))
    text = prose(cli, path)
    assert "Agreement is that of round 2. Annotators had already judged these units" in text
    assert "mix rounds" not in text


def test_a_round_that_one_person_has_yet_to_finish_is_said_to_mix(cli, study):
    done = study.units[:30]
    study.ask(2, done, 0.1, redo="all").ask(2, study.units[30:], 0.1, ["ana"], redo="all")
    path = study.save()
    assert kappa(lists(cli, path, *AGREEMENT)["agreement"])["value"] == study.kappa(
        (1, study.units), (2, done)
    )
    text = prose(cli, path)
    assert "round 1 for 42 units and round 2 for 30 units" in text
    assert "42 of round 1 and 102 of round 2. At least 42 reopened answers have not been given again." in text


@pytest.mark.parametrize("looked", [PEOPLE, PEOPLE[:1]])
def test_a_round_after_a_look_at_the_disagreements_is_no_reliability(cli, study, looked):
    disputed, agreed = study.disputed(), study.agreed()
    study.ask(2, agreed, 0.1, redo="all")
    for name in PEOPLE:
        study.ask(2, disputed, 0, [name], redo="all", others_seen="yes" if name in looked else "no")
    path = study.save()
    for options, expected in (((), study.kappa((1, study.units))), (("--round", 2), None)):
        found = lists(cli, path, *AGREEMENT, *options)
        assert kappa(found["agreement"])["value"] == expected
        second = kappa(found["agreement_by_round"], round=2)
        assert (second["value"], second["reliability"]) == (study.kappa((2, study.units)), False)
    text = prose(cli, path)
    assert "Agreement is that of round 1" in text and "cannot show a gain" in text


def test_a_look_at_one_unit_in_many_spoils_no_round(cli, study):
    seen, *rest = study.units
    study.ask(2, [seen], redo="all", others_seen="yes").ask(2, rest, 0.1, redo="all")
    found = lists(cli, study.save(), *AGREEMENT)
    assert kappa(found["agreement"])["value"] == study.kappa((1, [seen]), (2, rest))
    assert kappa(found["agreement_by_round"], round=2, reliability=True)["value"] == study.kappa((2, rest))


def test_one_persons_second_round_is_not_made_of_the_first_rounds_disputes(cli, study):
    study.ask(2, study.agreed(), 0, ["ana"], redo="all")
    study.ask(2, study.disputed(), 0, ["ana"], redo="all", others_seen="yes")
    assert kappa(lists(cli, study.save(), *AGREEMENT)["agreement_by_round"], round=2)["n"] == 0


def test_disputes_fresh_papers_and_a_third_round_are_kept_apart(cli, tmp_path):
    study = Rounds(tmp_path / "study.db", papers=16)
    pilot, fresh = study.units[:48], study.units[48:]
    study.ask(1, pilot).ask(2, study.disputed(), 0.2, redo="disputed").ask(2, fresh, 0.2)
    study.ask(3, study.disputed(2), 0, redo="disputed")
    path = study.save()
    found = lists(cli, path, *AGREEMENT)
    assert kappa(found["agreement"])["value"] == study.kappa((1, pilot), (2, fresh))
    rows = select(found["agreement_by_round"], statistic="cohen_kappa")
    assert [(each["round"], each["asked"], each["reliability"], each["n"]) for each in rows] == [
        (1, "new", True, 48),
        (2, "new", True, 48),
        (2, "disputed again", False, len(study.disputed())),
        (3, "disputed again", False, len(study.disputed(2))),
    ]
    assert kappa(lists(cli, path, *AGREEMENT, "--round", 2)["agreement"])["value"] == study.kappa((2, fresh))
    assert "give the chosen units too much weight" in prose(cli, path, "--round", 2)


@pytest.mark.parametrize(
    ("asked", "people", "wording", "units"),
    [
        (lambda study: study.units, PEOPLE, "", "all again"),
        (lambda study: study.units[2:], PEOPLE, "", "all again"),
        (lambda study: study.units[20:], PEOPLE, "", "some again"),
        (Rounds.disputed, PEOPLE, "", "some again"),
        (Rounds.disputed, ("cy", "dee"), "", "some again"),
        (lambda study: study.units, PEOPLE, SUPPORT.prompt, "own changes"),
    ],
)
def test_a_round_that_gives_no_reason_is_reliability_only_from_a_whole_sheet(
    cli, study, asked, people, wording, units
):
    again = asked(study)
    found = lists(cli, study.ask(2, again, 0.1, people, wording=wording).save(), *AGREEMENT)
    second, is_whole = kappa(found["agreement_by_round"], round=2), units == "all again"
    assert (second["asked"], second["reliability"], second["value"]) == (
        units,
        is_whole,
        study.kappa((2, again)),
    )
    assert kappa(found["agreement"])["value"] == study.kappa((1, study.units), (2, again if is_whole else []))


def test_a_whole_sheet_in_a_round_for_the_disputed_units_is_no_reliability(cli, study):
    disputed, agreed = study.disputed(), study.agreed()
    study.ask(2, disputed, 0.1, redo="disputed", wording="").ask(2, agreed, 0.1, wording="")
    found = lists(cli, study.save(), *AGREEMENT)
    assert kappa(found["agreement"])["value"] == study.kappa((1, study.units))
    assert not any(each["reliability"] for each in select(found["agreement_by_round"], round=2))


def test_a_sheet_of_disputes_is_a_selection_even_if_nearly_all_were_disputed(cli, invent):
    study = invent(papers=10, systems=("a", "b"))
    for number, output in enumerate(study.outputs):
        study.answer(output, "ana", "1")
        study.answer(output, "ben", "2" if number else "1")
    path = study.rate(*PEOPLE, outputs=study.outputs[1:], round=2).save()
    assert not kappa(lists(cli, path, *AGREEMENT)["agreement_by_round"], round=2)["reliability"]


@pytest.mark.parametrize("seed", range(4))
def test_agreement_follows_the_rule_of_fair_tries_on_any_history(cli, tmp_path, seed):
    study, draw, fair = Rounds(tmp_path / "study.db"), random.Random(seed), {}
    for unit in study.units:
        for name in ("ana", "ben", "cy"):
            has_answered = has_seen = False
            for round in (each for each in (1, 2, 3) if draw.random() < 0.6):
                redo = draw.choice(["", "all", "all", "disputed"]) * has_answered
                looks = draw.random() < 0.15 * (
                    seed % 2
                )  # So many that they spoil every round's second tries.
                study.ask(round, [unit], 0.5, [name], redo=redo, others_seen="yes" if looks else "no")
                has_seen |= looks
                if not has_seen and ((redo == "all" and not seed % 2) or not has_answered):
                    value = SUPPORT.options.index(study.given[round][unit][name])
                    fair.setdefault(unit, {}).setdefault(round, {})[name] = value
                has_answered = True
    used = []
    for rounds in fair.values():
        shared = [round for round, own in rounds.items() if len(own) > 1]
        latest = {name: value for round in sorted(rounds) for name, value in rounds[round].items()}
        used.append(rounds[max(shared)] if shared else latest)
    table = [[own.get(name, np.nan) for own in used] for name in ("ana", "ben", "cy")]
    report = lists(cli, study.save(), *AGREEMENT)
    found = only(report["agreement"], annotators=None, statistic="alpha_nominal")
    assert found["value"] == pytest.approx(krippendorff.alpha(table, level_of_measurement="nominal"))


def every_kind(study, **more):
    study.rate(*PEOPLE, claims=True, **more).compare(*PEOPLE, **more)
    for output in study.outputs:
        for name in PEOPLE:
            study.cover(output, name, *map(str, study.random.choice(COVERED.options, 3)), **more)
            study.tell(output, name, "faults", [str(study.random.choice(FAULTS.options))], **more)
    return study.tell(study.outputs[0], "ana", "mend", f"Mend {more}", **more)


def test_round_one_is_reported_as_it_was_before_round_two(cli, tmp_path):
    study = every_kind(Voting(tmp_path / "study.db", papers=6, systems=("a", "b")))
    study.rate("llm", claims=True, kind="model").score("rouge")
    study.answer(study.outputs[0], "lead", "Partial", 1, kind="adjudication", note="Too strong")
    study.answer(study.outputs[1], "lead", "Unsupported", 2, kind="review")
    study.answer(study.outputs[2], "ana", "5", revision=2, others_seen="yes")
    path = study.save(questions=(SUPPORT, CLARITY, BETTER, COVERED, FAULTS, MEND))
    before = lists(cli, path, "--anonymous")
    assert "agreement_by_round" not in before
    assert not [name for name, rows in before.items() for each in rows if "round" in each]

    study.labels.clear()
    every_kind(study, round=2, redo="all").rate("abe", round=2)
    study.answer(study.outputs[1], "lead", "Supported", 2, kind="review", round=2, note="On reflection")
    with schema.connect(path) as store:
        labels.append(store, study.labels)
    after = lists(cli, path, "--anonymous", "--round", 1)
    assert (
        only(after.pop("notices"))["text"] == "This report is of round 1 alone. The study also has round 2."
    )
    added = only(after["datasheet"], item="Rounds")
    after["datasheet"].remove(added)
    after["methods"][0]["text"] = after["methods"][0]["text"].replace(f" {added['text']}", "")
    assert after == before

    whole = lists(cli, path)
    for round in (1, 2):
        own = select(whole["agreement_by_round"], round=round, reliability=True)
        alone = select(lists(cli, path, *AGREEMENT, "--round", round)["agreement"], annotators=None)
        assert len(alone) == len(own)
        assert all(each.items() <= other.items() for each, other in zip(alone, own, strict=True))
    assert {each["unit"] for each in own} == {"claim", "output", "pair", "point"}
    assert [(each["note"], each["round"]) for each in whole["comments"]] == [
        ("Too strong", 1),
        ("On reflection", 2),
    ]
    assert [each["round"] for each in whole["text_answers"]] == [1, 2]
    assert "1 adjudication gave way to later answers." in whole["methods"][0]["text"]


def test_a_question_that_a_round_did_not_ask_has_no_figure_in_it(cli, study):
    path = study.rate(*PEOPLE).rate("llm", kind="model").ask(2, study.units, redo="all").save()
    found = lists(cli, path, "--round", 2)
    assert not [name for name, rows in found.items() if select(rows, question="clarity")]


def test_a_round_without_labels_is_refused(study):
    path = study.ask(3, study.disputed(), redo="disputed").save()
    for round in (0, 2):
        with pytest.raises(
            SciReadError, match=r"no labels of that round\. It has labels of rounds 1 and 3\."
        ):
            open_study(path).report(round=round)


def test_the_table_of_rounds_is_in_every_format_and_among_the_papers(cli, study, tmp_path):
    path = study.ask(2, study.disputed(), redo="disputed").save()
    for format in ("terminal", "markdown", "latex", "html", "csv", "json"):
        assert (
            "disputed again" in cli("report", path, "--format", format, "--resamples", 10, *AGREEMENT).stdout
        )
    cli("report", path, "--tables", tmp_path / "tables", "--resamples", 10, *AGREEMENT)
    assert {"agreement.tex", "agreement-by-round.tex"} <= {
        each.name for each in (tmp_path / "tables/paper").iterdir()
    }


def test_guidelines_and_time_are_those_of_all_rounds_and_the_pace_that_of_first_answers(cli, study):
    study.labels = [replace(each, guidelines_hash="old", seconds=10) for each in study.labels]
    path = study.ask(2, study.units, redo="all", guidelines_hash="new", seconds=5).save()
    text = lists(cli, path, "--sections", "methods")["methods"][0]["text"]
    assert text.count("guidelines") == 1
    assert "were in force for 144 and 144 labels" in text
    assert "Labelling took 36.0 minutes" in text
    needed = only(lists(cli, path, "--margin", 0.05, command="plan")["kappa"])
    assert needed["hours"] == pytest.approx(needed["more_papers"] * 12 * 10 / 3600, abs=0.01)


def test_repeats_are_counted_and_kept_out_of_the_time_for_a_label(cli, tmp_path):
    study = Rounds(tmp_path / "study.db")
    path = (
        study.ask(1, study.units[:24], seconds=20).ask(1, study.units[24:], seconds=1, repeated=True).save()
    )
    found = lists(cli, path, "--sections", "methods,annotators")
    assert "For 96 of 144 labels, the annotator was shown their own answer" in found["methods"][0]["text"]
    assert (
        "17.6 minutes, a median of 20.0 seconds a label that was not repeated" in found["methods"][0]["text"]
    )
    assert only(found["annotators"], annotator="ana", statistic="seconds")["value"] == 20
