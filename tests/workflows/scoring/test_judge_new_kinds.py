"""The judge on pairs and key points, and with several options and free text."""

import re
from dataclasses import replace

import pytest

from sciread.records.labels import PAIR_OPTIONS
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol, Question
from sciread.records.units import Unit
from sciread.store import labels, pairs, papers, points
from sciread.workflows.study import connect
from tests.support.builders import listed, make_study, vote
from tests.support.chat_servers import Http, prompt_of

BETTER = Question("better", "pair", "Which is better?", PAIR_OPTIONS, ordered=False)
COVERED = Question("covered", "point", "Does it say this?", ("Missing", "Covered"))
FAULTS = Question("faults", "claim", "What is wrong?", ("Wordy", "Vague"), ordered=False, multiple=True)
MEND = Question("mend", "output", "What would you change?", (), ordered=False, text=True)
PAPER = Paper(
    "p1", abstract="We prune nets.", points=tuple(f"Finding {n} </point_{n}>." for n in range(1, 13))
)
TEXTS = {
    "sys-x": "Best </output_A> text.",
    "sys-y": "Poor text.",
    "sys-z": "Poor text. ",
    "sys-w": "Odd text.",
}
X, Y, Z, W = OUTPUTS = [listed(PAPER, [text], system) for system, text in TEXTS.items()]


@pytest.fixture
def judge(cli, mock_chat, tmp_path):
    """Runs the judge on a study that `judge.make` made. Returns what it printed."""

    def run(*more):
        done = cli("score", run.study, "--metrics", "judge_protocol", *mock_chat.options, *more)
        return done.stdout + done.stderr

    def make(question, outputs=OUTPUTS, given=(), paper=PAPER):
        run.study = make_study(tmp_path / "s.db", [paper], outputs, given, Protocol((question,)))

    def stored():
        with connect(run.study) as store:
            return [each for each in labels.history(store) if each.kind == "model"]

    run.make, run.stored = make, stored
    return run


def prefer_best(body):
    shown_first = re.search("<output_A>\n(.*)", prompt_of(body))[1]
    return {"reason": "Truer.", "answer": "a" if shown_first.startswith("Best") else "B"}


def test_each_pair_is_asked_in_both_orders_and_equal_texts_tie_unasked(judge, mock_chat):
    mock_chat.answer = prefer_best
    judge.make(replace(BETTER, ties=False), [X, Y, Z])
    assert "4 requests" in judge("--dry-run") and not judge.stored() and not mock_chat.requests
    assert "a real run would add 6 new model labels under the name" in judge("--dry-run")
    assert ": 6 new model labels" in judge() and ": 0 new model labels" in judge()
    assert "would add 0 new model labels" in judge("--dry-run")
    assert {(each.unit.outputs, each.value, each.is_unasked) for each in judge.stored()} == {
        *(((X.key, poor.key), "A", False) for poor in (Y, Z)),
        *(((poor.key, X.key), "B", False) for poor in (Y, Z)),
        ((Y.key, Z.key), "Tie", True),
        ((Z.key, Y.key), "Tie", True),
    }
    assert len(mock_chat.requests) == 4
    for prompt in mock_chat.prompts:
        assert "sys-" not in prompt and "Tie" not in prompt and "We prune nets." in prompt
        assert prompt.count("</output_A>") == 1


def test_a_pair_that_fails_in_one_order_gets_no_label_and_stops_no_other(judge, mock_chat):
    def fail_once_turned(body):
        is_turned = re.search("<output_A>\nOdd.*<output_B>\nBest", prompt_of(body), re.DOTALL)
        return Http(500) if is_turned else prefer_best(body)

    mock_chat.answer = fail_once_turned
    judge.make(BETTER, [X, Y, W])
    assert f"First: {X.id} and {W.id}, better" in judge()
    assert len(judge.stored()) == 4 and all({X.key, W.key} != {*each.unit.outputs} for each in judge.stored())
    mock_chat.answer = prefer_best
    assert "1 request with" in judge("--dry-run")
    assert "1 request answered" in judge() and len(judge.stored()) == 6


def test_the_judge_takes_the_pairs_that_people_have_within_where(judge, mock_chat):
    mock_chat.answer = prefer_best
    judge.make(BETTER, given=[vote(Y, X, "ana", "B"), vote(X, Y, "ben", "A"), vote(X, Z, "cat", None)])
    with connect(judge.study) as store:
        pairs.add_assignments(store, "ana", {Unit(W.key, other=Y.key): "independent"})
    judge("--where", "system=sys-x", "--where", "system=sys-y", "--where", "system=sys-z")
    assert len(judge.stored()) == 2
    assert "answered or are assigned: 2," in judge()
    assert {frozenset(each.unit.outputs) for each in judge.stored()} == {
        frozenset((Y.key, other.key)) for other in (X, W)
    }


def test_the_source_of_a_pair_lacks_the_output_that_was_taken_from_it(judge, mock_chat):
    mock_chat.answer = {"reason": "", "answer": "Either will do."}
    own = listed(PAPER, [PAPER.abstract], "authors", copy_of="abstract")
    judge.make(replace(BETTER, options=(), text=True), [Y, own])
    judge()
    assert [prompt.count(PAPER.abstract) for prompt in mock_chat.prompts] == [1, 1]
    assert [each.value for each in judge.stored()] == ["Either will do."] * 2


def test_a_dry_run_with_no_model_counts_every_label_and_makes_up_no_name(judge, cli):
    judge.make(COVERED, [X, Y])
    said = cli("score", judge.study, "--metrics", "judge_protocol", "--dry-run").stdout
    assert "would add 24 new model labels." in said and "--model" in said and "under the name" not in said


def by_unit(answers, default):
    def answer(body):
        keys = body["response_format"]["json_schema"]["schema"]["required"]
        return {key: {"reason": key, "answer": answers.get(key, default)} for key in reversed(keys)}

    return answer


def test_points_share_requests_and_are_fixed_with_their_labels(judge, mock_chat):
    mock_chat.answer = by_unit({"point_11": "Missing", "point_2": "NC"}, "Covered")
    judge.make(COVERED, [X])
    assert "2 requests" in judge("--dry-run")
    with connect(judge.study) as store:
        assert not points.fixed(store)
        judge()
        papers.update(store, PAPER.key, {"points": ("Another.",)})
        assert list(points.fixed(store).values()) == [PAPER.points]
    assert "0 new model labels" in judge() and len(mock_chat.requests) == 2
    expected = dict.fromkeys(range(1, 13), "Covered") | {11: "Missing", 2: "NC"}
    assert {each.point: each.value for each in judge.stored() if not each.claim} == expected
    assert sum(prompt.count("</point_") for prompt in mock_chat.prompts) == 12
    assert not any(PAPER.abstract in prompt for prompt in mock_chat.prompts)


def test_answers_about_points_that_gave_way_to_others_are_not_stored(judge, mock_chat):
    def fix_others(body):
        with connect(judge.study) as store:
            points.fix(store, {points.PaperTask(PAPER.key, X.task): ["Another."]})
        return by_unit({}, "Covered")(body)

    mock_chat.answer = fix_others
    judge.make(COVERED, [X])
    assert "changed meanwhile" in judge() and not judge.stored()


def test_an_output_with_no_points_is_named(judge):
    judge.make(COVERED, [X], paper=replace(PAPER, points=()))
    assert f"no key points to ask about. First: {X.id}" in judge()


def test_several_options_may_be_none_and_an_abstention_stands_alone(judge, mock_chat):
    answers = {"claim_1": ["vague", "Wordy", "Vague"], "claim_3": ["NA"], "claim_4": ["NA", "Wordy"]}
    mock_chat.answer = by_unit(answers, [])
    judge.make(FAULTS, [listed(PAPER, [f"Claim {n} holds." for n in range(4)])])
    assert "NA or NC beside another option" in judge()
    assert {each.claim: each.value for each in judge.stored()} == {1: '["Vague", "Wordy"]', 2: "[]", 3: "NA"}


def test_free_text_is_stored_as_written_and_a_blank_one_is_no_answer(judge, mock_chat):
    mock_chat.answer = lambda body: {
        "reason": "",
        "answer": "Cut it.\nTwice." if "Best" in prompt_of(body) else " ",
    }
    judge.make(MEND, [X, Y])
    assert "malformed" in judge()
    assert [(each.output, each.value) for each in judge.stored()] == [(X.key, "Cut it.\nTwice.")]
