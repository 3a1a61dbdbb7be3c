"""Votes on pairs: rankings, tests, agreement, bias, metrics and judges."""

import json
from collections import defaultdict
from dataclasses import replace

import choix
import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests

from sciread.records.labels import EQUAL_TEXTS, on_turned_sides
from sciread.records.scores import Score
from sciread.records.units import Unit
from sciread.workflows.team.assign import assign, set_aside
from tests.reports.study.voting import BETTER, Voting, table
from tests.support.builders import listed
from tests.support.invented import CLARITY, lists, only, prose, select

WON = {"A": 1, "B": 0, "Tie": 0.5}
ALL = ("--sections", "all")


@pytest.fixture
def voting(tmp_path):
    return lambda **design: Voting(tmp_path / "study.db", **design)


def figure(found, system, statistic="win_rate", **keys):
    return only(found["preferences"], system=system, statistic=statistic, **keys)


def overall(found, statistic):
    return only(found["agreement"], annotators=None, statistic=statistic)


def test_public_votes_give_the_published_figures(cli, shared, tmp_path):
    folder, path = shared / "data" / "pairs", tmp_path / "study.db"
    cli("import", "outputs", path, folder / "outputs.jsonl")
    cli("protocol", path, folder / "protocol.yaml")
    cli("import", "labels", path, folder / "pairs.csv")
    found = lists(cli, path, "--sections", "preferences,agreement")
    for name, rows in json.loads((folder / "expected.json").read_text()).items():
        for each in rows:
            value = each.pop("value")
            assert only(found[name], **each)["value"] == pytest.approx(value, abs=1e-6), each


def test_rates_strengths_and_tests_equal_those_of_other_libraries(cli, voting):
    study = voting(papers=10).compare("ana", "ben")
    found, names = lists(cli, study.save(), "--resamples", 2000), ["good", "plain", "same"]
    outputs, wins, leads = {o.key: o for o in study.outputs}, np.zeros((3, 3)), np.zeros((3, 3, 10))
    for label in study.labels:
        one, other = (names.index(outputs[key].system) for key in label.unit.outputs)
        paper = [each.key for each in study.papers].index(outputs[label.output].paper)
        for a, b, won in ((one, other, WON[label.value]), (other, one, 1 - WON[label.value])):
            wins[a, b] += won
            leads[a, b, paper] += won - 0.5
    assert [figure(found, name)["value"] for name in names] == pytest.approx(wins.sum(1) / 40)
    strengths = [figure(found, name, "log_strength")["value"] for name in names]
    assert strengths == pytest.approx(choix.ilsr_pairwise_dense(wins), abs=1e-6)
    rows = found["head_to_head"]
    for each in rows:
        two = names.index(each["system"]), names.index(each["other"])
        assert strengths[two[0]] >= strengths[two[1]]
        assert (each["value"], each["n"], each["papers"]) == (pytest.approx(wins[two] / 20), 20, 10)
        assert each["p"] == pytest.approx(
            stats.permutation_test([leads[two]], np.sum, permutation_type="samples").pvalue
        )
    assert [each["p_holm"] for each in rows] == pytest.approx(
        multipletests([e["p"] for e in rows], method="holm")[1]
    )


def both_orientations(labels):
    """Raters by units, with each pair twice. An answer is mirrored only where there is none that way round."""
    cells = defaultdict(dict)
    for label in labels:
        cells[label.unit][label.annotator] = label.value
        cells[label.unit.turned].setdefault(label.annotator, on_turned_sides(label.value))
    raters = sorted({label.annotator for label in labels})
    return np.array([[WON.get(own.get(rater), np.nan) for own in cells.values()] for rater in raters])


def test_agreement_counts_both_orientations_and_someone_who_answered_both_is_one_rater(cli, voting):
    study = voting(papers=12).compare("ana", "ben")
    outputs = {o.key: o for o in study.outputs}
    for label in study.labels[:20:2]:
        study.say(outputs[label.other], outputs[label.output], "ana", "A")
    found, expected = lists(cli, study.save()), both_orientations(study.labels)
    alpha = overall(found, "alpha_nominal")
    assert (alpha["unit"], alpha["n"]) == ("pair", 36)
    assert alpha["value"] == pytest.approx(krippendorff.alpha(expected, level_of_measurement="nominal"))
    assert overall(found, "cohen_kappa")["value"] == pytest.approx(
        cohen_kappa_score(*(2 * expected).astype(int))
    )
    assert sum(figure(found, name)["n"] for name in ("good", "plain", "same")) == 2 * len(study.labels)


@pytest.mark.parametrize(("ties", "pabak"), [(False, 0.5), (True, 0.625)])
def test_people_on_opposite_sides_agree_and_a_tie_is_a_category_only_if_offered(cli, voting, ties, pabak):
    study = voting(papers=4, systems=("a", "b"))
    for number, (a, b) in enumerate(study.pairs()):
        study.say(a, b, "ana", "A").say(b, a, "ben", "B" if number else "A")
    found = lists(cli, study.save(questions=(replace(BETTER, ties=ties),)))
    assert (overall(found, "observed_agreement")["value"], overall(found, "pabak")["value"]) == (0.75, pabak)
    disputed = only(found["disagreements"])
    assert (disputed["system"], disputed["other_system"], disputed["labels"]) == ("a", "b", ["A", "B"])


def test_which_votes_count(cli, voting):
    study = voting(papers=7, systems=("a", "b"))
    disputed, alone, equal, abstained, changed, item, _ = pairs = study.pairs()
    study.say(*disputed, "ana", "A").say(*disputed, "ben", "B").say(
        *disputed[::-1], "lead", "B", kind="adjudication"
    )
    study.say(*alone, "lead", "B", kind="adjudication").say(*equal, "ana", "Tie", shown=EQUAL_TEXTS)
    study.say(*equal, "ben", "Tie", shown=EQUAL_TEXTS).say(*abstained, "ana", "NA").say(*item, "ana", "A")
    study.say(*changed, "ana", "A", others_seen="no").say(*changed, "ben", "B", others_seen="no")
    study.say(*changed, "ana", "B", others_seen="yes", revision=2)
    for two in pairs:
        study.say(*two, "model", "A", kind="model").say(*two, "cy", "A")
    study.say(*disputed, "ben", "A", kind="practice")
    study.save(questions=(BETTER, replace(BETTER, name="fine", unit="output", options=("No", "Yes"))))
    set_aside(study.path, ["cy"], True)
    sheet = study.path.with_name("check.csv")
    sheet.write_text(f"output,question,value\n{item[1].id},fine,Yes\n")
    assign(study.path, {"annotators": ["ana", "ben"]}, items={"checks": sheet})
    found = lists(cli, study.path)
    assert [figure(found, "a")[key] for key in ("wins", "ties", "losses")] == [2, 2, 3]
    assert [overall(found, "observed_agreement")[key] for key in ("n", "value")] == [2, 0]
    assert [only(found["preference_bias"], statistic="first_position")[key] for key in ("n", "value")] == [
        4,
        0.25,
    ]
    assert "2 annotators gave 5 labels to 6 outputs" in prose(cli, study.path)


def test_bias_for_position_and_for_the_words_that_a_reader_sees(cli, voting):
    study = voting(papers=20, systems=("a", "b"))
    texts = {"a": "<think>" + "so " * 30 + "</think>Two words.", "b": "It has four words."}
    study.outputs = [replace(each, text=texts[each.system], claims=((0, 2),)) for each in study.outputs]
    for number, (a, b) in enumerate(study.pairs()):
        study.say(b, a, "ana", "A", wording="Which?")
        study.say(a, b, "ben", "A" if number % 2 else "Tie", wording="Which?")
    found, text = lists(cli, study.save()), prose(cli, study.path)
    assert [each["value"] for each in found["preference_bias"]] == [0.875, 0.625]
    assert "The text shown as A wins 87.5%" in text and "not adjusted" in text


def test_a_verdict_on_sides_that_were_never_exchanged_has_a_warning(cli, voting):
    study = voting(papers=10, systems=("a", "b"))
    for a, b in study.pairs():
        study.say(b, a, "ana", "A", wording="Which?")
    result = only(lists(cli, study.save(), "--resamples", 2000)["head_to_head"])
    assert (result["system"], result["verdict"]) == ("b", "better")
    assert result["warning"] == "b was A and a was B in 100% of their decided votes"
    assert "never lose or never win" in prose(cli, study.path)


@pytest.mark.parametrize(
    ("side", "papers", "how"), [("A", 12, "were evidently not"), ("B", 4, "may not have been")]
)
def test_a_file_of_winners_and_losers_gives_no_figure_for_position(cli, voting, side, papers, how):
    study = voting(papers=papers, systems=("a", "b"))
    *decided, tied = (two[:: 1 if side == "A" else -1] for two in study.pairs())
    for two in decided:
        study.say(*two, "ana", side).say(*two, "llm", side, kind="model")
    found = lists(cli, study.say(*tied, "ana", "Tie").save(), "--resamples", 2000)
    reason = f"no imported vote goes against {side}, so their sides {how} recorded"
    for name in ("preference_bias", "judge_agreement"):
        position = only(found[name], statistic="first_position")
        assert (position["value"], position["reason"]) == (None, reason)
    result = only(found["head_to_head"])
    assert (result["value"], "warning" in result) == (pytest.approx(1 - 0.5 / papers), False)
    text = prose(cli, study.path)
    assert text.count(reason) == 2 and not [
        words for words in ("was A", "as A wins", "balanced") if words in text
    ]


def test_position_rests_on_the_votes_whose_sides_are_known(cli, voting):
    study = voting(papers=10, systems=("a", "b"))
    for number, (a, b) in enumerate(study.pairs()):
        study.say(a, b, "ana", "A" if number else "Tie", wording="Which?")
        if number < 2:
            study.say(a, b, "ben", "A")
    found = lists(cli, study.save(), "--resamples", 2000)
    position = only(found["preference_bias"], statistic="first_position")
    assert (position["value"], position["n"]) == (0.95, 10)
    assert only(found["head_to_head"])["warning"].endswith("in at least 82% of their decided votes")
    assert "position leaves out 2 votes" in table(study.path, "preference-bias").note


def test_sides_are_recorded_in_a_part_of_the_study_if_they_are_in_the_whole(cli, voting):
    study = voting(papers=4, systems=("a", "b"))
    for number, two in enumerate(study.pairs()):
        study.say(*two, "ana", "AB"[number % 2])
    found = lists(cli, study.save(), "--where", "venue=ACL")
    assert only(found["preference_bias"], statistic="first_position")["value"] == 1


@pytest.mark.parametrize(
    ("answers", "verdict", "n", "says"),
    [
        (
            ("NA", "B"),
            "A",
            1,
            "An adjudication replaces each vote on its pair (1 vote in all). Left out: 1 answer",
        ),
        (("A", "B"), "A", 2, "An adjudication replaces each vote on its pair (2 votes in all)."),
        (("NA", "NC"), "A", 1, "an adjudication counts as one (1 pair). Left out: 2 answers"),
        (("A", "B"), "NA", 0, "Left out: 2 votes overruled by an adjudication of can't tell"),
    ],
)
def test_an_adjudication_replaces_only_votes_and_the_report_says_so(cli, voting, answers, verdict, n, says):
    study = voting(papers=2, systems=("a", "b"))
    disputed, other = study.pairs()
    study.say(*disputed, "ana", answers[0]).say(*disputed, "ben", answers[1]).say(*other, "ana", "B")
    path = study.say(*disputed, "lead", verdict, kind="adjudication").save()
    assert [figure(lists(cli, path), "a")[key] for key in ("wins", "n")] == [n, n + 1]
    assert says in table(path, "preferences-summary-better").note
    assert ("adjudication" in table(path, "head-to-head-summary-better").note) == bool(n)
    assert "As judged by these 2 annotators and 1 adjudicator, " in prose(cli, path)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        (("--systems", "plain,same"), "plain and same never met in a pair"),
        (("--where", "system=good"), "nobody has voted on a pair whose outputs are both among these"),
        (("--questions", "clarity"), "only other questions have labels"),
    ],
)
def test_options_that_leave_out_every_label_are_not_taken_for_a_study_without_any(cli, voting, options, why):
    study = voting(papers=2)
    study.compare("ana", "ben", pairs=[two for two in study.pairs() if two[0].system == "good"])
    text = prose(cli, study.save(questions=(BETTER, CLARITY)), *options)
    assert f"agree?** It cannot be said: {why}." in text and "sciread annotate" not in text
    assert why in " ".join(cli("plan", study.path, *options, code=1).stderr.split())


def test_metrics_pick_by_their_direction_and_equal_scores_count_half(cli, voting):
    study = voting(papers=5, systems=("a", "b"))
    for (a, b), votes, lead in zip(
        study.pairs(), ("AA", "AA", "BB", "AA", "AB"), (1, 1, 1, 0, 1), strict=True
    ):
        study.say(a, b, "ana", votes[0]).say(b, a, "ben", on_turned_sides(votes[1]))
        study.scores += [Score(o.key, name, x) for name in ("up", "down") for o, x in ((a, lead), (b, 0))]
    rows = lists(cli, study.save(), "--lower", "down")["metric_picks"]
    assert [(each["metric"], each["value"], each["n"], each["ties"]) for each in rows] == [
        (None, 0.8, 10, 0),
        ("up", 0.625, 4, 1),
        ("down", 0.375, 4, 1),
    ]


def test_the_short_report_leads_with_who_is_preferred_and_says_nothing_of_claims_or_ratings(cli, voting):
    study = voting(systems=("good", "plain")).compare("ana", "ben").score("m")
    study.score("errors", lambda o: -study.quality[o.key])
    study.papers = [replace(each, source="", abstract="We prune.") for each in study.papers]
    text = prose(cli, study.save(), "--resamples", 500)
    findings = text.split("\n## ")[1]
    assert findings.index("good is significantly preferred to plain") < findings.index("Do annotators")
    assert "m picks people's winner" in findings and "give --lower errors" in findings
    assert not [
        word for word in ("claim", "support", "rated", "rating", "Which system is better") if word in text
    ]


def test_against_one_baseline_the_ranking_goes_by_strength(cli, voting):
    study = voting(papers=20, systems=("base", "best", "weak"))
    for number in range(20):
        base, best, weak = study.outputs[3 * number :][:3]
        study.say(base, best, "ana", "A" if number < 8 else "B")
        for name in ("ana", "ben", "cy"):
            study.say(weak, base, name, "A" if number < 2 else "B")
    found = lists(cli, study.save())
    assert figure(found, "base")["value"] > figure(found, "best")["value"]
    assert [figure(found, name)["rank"] for name in ("best", "base", "weak")] == [1, 2, 3]
    unmet = only(found["head_to_head"], system="best", other="weak")
    assert (unmet["verdict"], unmet["reason"], unmet["p"]) == ("not compared", "they never met", None)
    text = prose(cli, study.path)
    assert "best ranks first by strength" in text and "a win rate depends on the opponents" in text


def test_groups_that_never_met_and_tasks_are_ranked_apart(cli, voting):
    study = voting(papers=8, systems=tuple("abcd"), tasks=("summary", "tldr"))
    study.compare(
        "ana", pairs=[(x, y) for x, y in study.pairs() if x.task == "tldr" or x.system + y.system in "ab cd"]
    )
    found = lists(cli, study.save())
    for task, components in (("summary", [1, 1, 2, 2]), ("tldr", [1, 1, 1, 1])):
        rows = [figure(found, name, "log_strength", task=task) for name in "abcd"]
        assert [each["component"] for each in rows] == components
        assert sum(each["value"] for each in select(rows, component=1)) == pytest.approx(0, abs=1e-9)
    assert "2 groups that never met" in prose(cli, study.path)


def test_a_pair_counts_only_where_both_outputs_are_chosen(cli, voting):
    path = voting(papers=6).compare("ana", "ben", note="Close.").save()
    assert figure(lists(cli, path, "--where", "venue=ACL"), "good")["n"] == 12
    assert figure(lists(cli, path, "--by", "venue"), "good", group="ICLR")["n"] == 12
    two = lists(cli, path, "--systems", "good,same")
    assert (figure(two, "same")["n"], len(two["comments"]), len(two["head_to_head"])) == (12, 12, 1)
    assert lists(cli, path, "--where", "system=good")["preferences"] == []
    assert "No group has the 36 labels on pairs whose two outputs differ in system" in prose(
        cli, path, "--by", "system"
    )


@pytest.mark.parametrize("system", ["", "a"])
def test_pairs_within_one_system_count_for_agreement_and_rank_nobody(cli, voting, system):
    study = voting(papers=3, systems=(system,))
    for paper, first in zip(study.papers, list(study.outputs), strict=True):
        study.outputs.append(second := listed(paper, ["Another text."], system, id=f"{paper.id}-again"))
        study.say(first, second, "ana", "A").say(first, second, "ben", "A")
    found = lists(cli, study.save())
    assert found["preferences"] == found["head_to_head"] == []
    assert overall(found, "observed_agreement")["n"] == 3
    assert "No vote is between two different systems" in prose(cli, study.path, *ALL)


@pytest.mark.parametrize(
    ("value", "says"),
    [
        (None, "nobody has voted on a pair"),
        ("NA", "every answer on a pair is can't tell"),
        ("Tie", "good and plain rank first with equal strength"),
        ("B", "plain ranks first, with a win rate of 100.0%. It has too few papers for a test against good"),
    ],
)
def test_one_pair_with_one_answer_or_none(cli, voting, value, says):
    study = voting(papers=1).score("m")
    path = study.say(*study.pairs()[0], "ana", value).save()
    assert all(
        each["verdict"] == "not compared" and each["reason"] for each in lists(cli, path)["head_to_head"]
    )
    text = prose(cli, path, *ALL)
    assert says in text and "nan" not in text


def test_sixty_systems_have_every_row_and_short_tables(cli, voting):
    study = voting(papers=6, systems=tuple(f"s{n}" for n in range(60)))
    pairs = study.pairs()
    study.compare("ana", pairs=[pairs[n] for n in study.random.choice(len(pairs), 1500, replace=False)])
    found, text = lists(cli, study.save(), "--sections", "preferences"), prose(cli, study.path)
    assert (len(found["preferences"]), len(found["head_to_head"])) == (120, 1770)
    assert "20 of 60 systems are shown" in text and len(text.splitlines()) < 100


def test_a_judge_in_both_orders(cli, voting):
    study = voting(papers=4, systems=("a", "b"))
    for (a, b), (forward, backward) in zip(study.pairs(), ("AB", "AB", "AA", ("A", "Tie")), strict=True):
        study.say(b, a, "ana", "B").say(a, b, "llm", forward, kind="model").say(
            b, a, "llm", backward, kind="model"
        )
    found = lists(cli, study.save(questions=(replace(BETTER, ties=False),)))
    judged = {each["statistic"]: (each["value"], each["n"]) for each in found["judge_agreement"]}
    assert judged["observed_agreement"] == (0.75, 4)
    assert (judged["contradiction"], judged["first_position"]) == ((0.5, 4), (5.5 / 8, 8))
    assert (figure(found, "a")["value"], figure(found, "a")["n"]) == (1, 4)


def test_a_judge_alone_ranks_nobody_and_can_still_contradict_itself(cli, voting):
    study = voting(papers=3, systems=("a", "b"))
    for a, b in study.pairs():
        study.say(a, b, "llm", "A", kind="model").say(b, a, "llm", "A", kind="model")
    found = lists(cli, study.save())
    assert found["preferences"] == []
    assert only(found["judge_agreement"], statistic="contradiction")["value"] == 1


def test_cells_open_their_pairs(voting):
    study = voting(papers=2, systems=("a", "b"))
    (a, b), second = study.pairs()
    path = (
        study.say(b, a, "ana", "A", note="As ben says.").say(b, a, "ben", "B").say(*second, "ana", "A").save()
    )
    pair = Unit(a.key, other=b.key)
    name, _, votes, text, _ = table(path, "disagreements").rows[0]
    assert (name.text, list(name.units), votes.text) == (f"{a.id} and {b.id}", [pair], "ana: B, ben: A")
    assert text.text.startswith("A (a): “Claim 0") and "” B (b): “" in text.text
    name, _, answer, comment = table(path, "comments-pairs of outputs", anonymous=True).rows[0]
    assert (name.text, list(name.units), answer.text) == (f"{b.id} and {a.id}", [pair.turned], "better: A")
    assert comment.text == "As B says."
    cell = table(path, "head-to-head-summary-better").rows[0][2]
    assert (cell.question, list(cell.units)) == ("better", [pair, Unit(second[0].key, other=second[1].key)])


def test_a_plan_says_what_it_leaves_out_for_pairs(cli, voting):
    study = voting(papers=30, systems=("a", "b"))
    path = study.compare("ana", "ben", pairs=study.pairs()[:20]).save()
    text = " ".join(cli("plan", path).stdout.split())
    assert "With 10 more papers (the rest of the study), give a second annotator only 2 of the 10" in text
    assert "too small for the margin on κ above" in text and "No plan for a difference on better" in text
    assert "give --margin" in " ".join(cli("plan", path, "--difference", 0.1, code=1).stderr.split())


def test_a_plan_takes_the_hours_of_all_pairs_of_a_paper(cli, voting):
    found = lists(
        cli, voting(papers=10).compare("ana", "ben", seconds=60.0).save(), "--margin", 0.05, command="plan"
    )
    kappa, overlap = only(found["kappa"]), only(found["overlap"])
    assert kappa["hours"] == pytest.approx(kappa["more_papers"] * 3 * 2 / 60) != 0
    assert overlap["hours"] == pytest.approx((overlap["more_papers"] + overlap["papers_twice"]) * 3 / 60)
