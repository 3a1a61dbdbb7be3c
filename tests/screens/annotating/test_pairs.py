"""Judging two outputs side by side."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from sciread import SciReadError
from sciread.readers.protocol import read_protocol
from sciread.records.labels import Label
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol
from sciread.records.scores import Score
from sciread.records.units import Unit
from sciread.store import answer_sightings, pairs, scores, team
from sciread.workflows import progress
from sciread.workflows.annotating import review
from sciread.workflows.annotating.start import open_session
from sciread.workflows.pair_work import PairDealer
from sciread.workflows.study import connect, protocol_of
from tests.support.builders import add_labels, listed, make_study, small_study, vote
from tests.support.driving import annotating, judging, saved

BETTER = read_protocol("preference").questions[0]
SYSTEMS = ("alpha", "beta", "gamma")


def with_texts(path, *texts, protocol="preference", **fields):
    paper = Paper("p", title="Moss on Roofs", abstract="Shade raised growth by 12%.", **fields)
    outputs = [listed(paper, [text], f"system{number}") for number, text in enumerate(texts)]
    make_study(path, [paper], outputs, protocol=protocol)
    return outputs


def work_progress(study, name="ana"):
    with connect(study) as store:
        return progress.work_progress(store, protocol_of(store), name)[:2]


async def test_a_key_stores_the_answer_with_the_sides_that_were_shown(tmp_path):
    study = tmp_path / "s.db"
    by_key = {output.key: output for output in small_study(study, 2, SYSTEMS, 1, Protocol((BETTER,)))}
    with connect(study) as store:
        scores.put(store, [Score(key, "secret_score", 0.5) for key in by_key])
    shown = []
    async with annotating(study) as user:
        for number, key in enumerate("123123", 1):
            await user.sees(f"{number} of 6")
            (row,) = (line for line in user.text.splitlines() if "makes claim" in line)
            shown.append(tuple(part.strip(" │") for part in row.split("││")))
            assert not any(word in user.text for word in (*SYSTEMS, "secret_score", "percent"))
            await user.press(key)
        await user.sees("All done")
    found = saved(study)
    assert [(by_key[each.output].text, by_key[each.other].text) for each in found] == shown
    assert [each.value for each in found] == ["A", "B", "Tie"] * 2
    assert {each.scores_seen for each in found} == {"no"}
    assert Counter(by_key[each.output].system for each in found) == dict.fromkeys(SYSTEMS, 2)
    assert work_progress(study) == (6, 6)


async def test_the_source_is_one_key_away_and_nothing_beside_it_is_the_authors_text(tmp_path):
    own = "The authors wrote this."
    with_texts(tmp_path / "s.db", own, "Moss grows.", reference=(own,))
    async with annotating(tmp_path / "s.db") as user:
        assert "Moss on Roofs" in user.text and "12%" not in user.text
        await user.press("tab")
        await user.sees("Shade raised growth by 12%")
        assert "Moss grows." in user.text and "Reference" not in user.text
        await user.press("tab")
        await user.until(lambda: "12%" not in user.text)
        await user.press("/", *"shade", "enter")
        await user.sees("match 1 of 1")
        await user.press("y", "1")
    assert [passage.text for passage in saved(tmp_path / "s.db")[0].evidence] == [
        "Shade raised growth by 12%."
    ]


async def test_long_texts_scroll_together_and_their_reasoning_is_hidden(tmp_path):
    texts = [
        f"<think>Plan {name}</think>\n\n" + "\n\n".join(f"{name} {n}." for n in range(60)) for name in "XY"
    ]
    with_texts(tmp_path / "s.db", *texts)
    async with annotating(tmp_path / "s.db", size=(80, 24)) as user:
        assert "Plan" not in user.text and user.text.count("↓ more") == 2
        await user.press("down")
        assert "X 0." not in user.text and "Y 0." not in user.text and "1 of 1" in user.text
        await user.press(*" " * 9)
        assert "X 59." in user.text and "Y 59." in user.text and "↓ more" not in user.text
        await user.press(*["pageup"] * 9, "R")
        assert "Plan X" in user.text and "Plan Y" in user.text


async def test_equal_texts_tie_unasked_even_where_a_tie_cannot_be_chosen(tmp_path):
    study = tmp_path / "s.db"
    same, twin, _ = with_texts(
        study, "Same.", "Same. ", "Other.", protocol=Protocol((replace(BETTER, ties=False),))
    )
    async with annotating(study) as user:
        assert "Tie" not in user.text
        await user.press("3")
        assert "takes one of the numbers shown" in user.text
        for _ in range(2):
            assert "Other." in user.text
            await user.press("1")
        await user.sees("All done")
    (tie,) = (each for each in saved(study) if each.value == "Tie")
    assert {*tie.unit.outputs} == {same.key, twin.key} and tie.is_unasked and tie.seconds is None
    assert work_progress(study) == (3, 3)
    async with annotating(study) as user:
        await user.press("z")
    assert Counter(each.value for each in saved(study)) == {"Tie": 1, "A": 1, None: 1}


async def test_a_pair_is_not_asked_again_on_other_sides(tmp_path):
    study = tmp_path / "s.db"
    first, second = with_texts(study, "One.", "Two.")
    with connect(study) as store:
        team.add_assignments(store, {"ana": dict.fromkeys([first.key, second.key], "independent")})
        pairs.add_assignments(store, "ana", {Unit(first.key, other=second.key): "independent"})
        add_labels(store, [vote(second, first, "ana", "A")])
    assert work_progress(study) == (1, 1)
    async with annotating(study) as user:
        await user.sees("All done")
        await user.press("k", "2")
    assert [(each.output, each.value) for each in saved(study)] == [(second.key, "B")]


async def test_a_papers_pairs_come_before_its_outputs_and_their_scores(tmp_path):
    study = tmp_path / "s.db"
    outputs = small_study(
        study, 1, claim_count=1, protocol=Protocol((*read_protocol("support").questions, BETTER))
    )
    with connect(study) as store:
        scores.put(store, [Score(output.key, "overlap", 0.5) for output in outputs])
    async with annotating(study) as user:
        assert "1 of 3" in user.text and "overlap" not in user.text
        await user.press("2")
        await user.sees("overlap")
        await user.press("s", "u", "o")
        await user.sees("3 shown")
        assert "Summary pair: B" in user.text and user.text.count("✗") >= 1
        await user.press("enter")
    assert [(each.unit.kind, each.scores_seen) for each in saved(study)] == [
        ("pair", "no"),
        *[("claim", "yes")] * 2,
    ]
    assert work_progress(study) == (3, 3)


async def test_an_adjudicator_reads_both_answers_on_one_pair_of_sides(tmp_path):
    study = tmp_path / "s.db"
    first, second, third = with_texts(study, "One.", "Two.", "Three.")
    with connect(study) as store:
        agreed = [vote(first, third, "ana", "A"), vote(third, first, "ben", "B")]
        add_labels(store, [*agreed, vote(first, second, "ana", "A"), vote(second, first, "ben", "A")])
    async with judging(review.disagreements(study, "lead")) as user:
        is_first_left = user.position_of("One.").x < user.position_of("Two.").x
        assert "1 of 1" in user.text
        assert ("ana: A" in user.text and "ben: B" in user.text) == is_first_left
        assert ("ana: B" in user.text and "ben: A" in user.text) != is_first_left
        await user.press("1")
    (decision,) = (each for each in saved(study) if each.kind == "adjudication")
    assert (decision.output == first.key) == is_first_left
    with connect(study) as store:
        assert all(answer_sightings.places_seen(store, "lead", each.key) for each in (first, second))


def test_only_a_vote_changes_with_the_sides():
    protocol = Protocol((BETTER, replace(BETTER, name="why", options=(), text=True)))
    given = [Label("x", 0, "ana", name, "A", other="y") for name in ("better", "why")]
    turned = [protocol.on_sides(each, Unit("y", other="x")) for each in given]
    assert [(each.output, each.value) for each in turned] == [("y", "B"), ("y", "A")]


def test_a_study_too_large_to_deal_at_once_is_still_balanced(tmp_path):
    study = tmp_path / "s.db"
    outputs = small_study(study, 7, [f"s{n}" for n in range(60)], 1, "preference")
    session = open_session(study, "ana")
    session.close()
    assert (session.worklist.total, len(session.worklist)) == (7 * 1770, 0)
    with connect(study) as store:
        assert session.worklist.find(store, (0, 0)) is None
    visits = [session.worklist[index] for index in range(len(session.worklist))]
    assert len({visit.key for visit in visits}) == 7 * 1770
    assert set(Counter(outputs[visit.position - 1].system for visit in visits).values()) == {206, 207}


def test_practice_pairs_count_in_no_balance(tmp_path):
    study = tmp_path / "s.db"
    outputs = small_study(study, 6, protocol="preference")
    practice, work = outputs[:4], outputs[4:]
    with connect(study) as store:
        add_labels(
            store,
            [
                vote(a, b, "ana", "A", kind="practice")
                for a, b in zip(practice[::2], practice[1::2], strict=True)
            ],
        )
        dealt = PairDealer(store, "ana").among(store, {each.key: "independent" for each in work})
    assert sum(each.key in {unit.output for unit in dealt} for each in work[::2]) == 2


def test_a_study_without_two_outputs_of_a_paper_says_so(tmp_path):
    with_texts(tmp_path / "s.db", "Alone.")
    with pytest.raises(SciReadError, match="no paper has two outputs"):
        open_session(tmp_path / "s.db", "ana")


async def test_an_answer_to_a_pair_whose_second_text_was_corrected_counts_if_that_comes_back(desk):
    rows = [{"id": name, "paper": "p", "source": "We prune.", "output": f"Text {name}."} for name in "ab"]
    desk.take("outputs", rows, "--protocol", "preference")
    async with annotating(Path("s.db")) as user:
        second = user.session.item.other.id
        desk.take("outputs", [{**rows[0], "id": second, "output": "Mended."}], name="fixed.jsonl")
        await user.press("2")
        await user.sees("had just been corrected")
    assert saved(Path("s.db")) == []
    desk.cli("import", "remove", "s.db", 2)
    open_session(Path("s.db"), "ana").close()
    assert [each.value for each in saved(Path("s.db"))] == ["B"]
    assert "has labels" in desk.refused(
        "outputs", [{**rows[0], "id": second, "output": "Again."}], name="3.jsonl"
    )
