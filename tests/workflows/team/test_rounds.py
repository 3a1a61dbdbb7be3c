"""Rounds through the commands: beginning one, and its way through packs, copies and merges."""

import random
from dataclasses import replace
from pathlib import Path

import pytest

from sciread.readers.protocol import read_protocol, write_protocol
from sciread.records.protocol import Dimension, Question
from sciread.store import inventory, labels, rounds
from sciread.workflows.check import back_up
from sciread.workflows.progress import work_progress
from sciread.workflows.protocol_changes import differences
from sciread.workflows.study import connect, protocol_of
from tests.support.builders import add_labels, label, small_study
from tests.support.driving import saved

PILOT = replace(read_protocol("support"), guidelines="Ignore rounding.")


@pytest.fixture
def outputs(tmp_path, monkeypatch, cli):
    """Those of s.db: three of one claim each, for ana and ben. p.yaml has revised guidelines."""
    monkeypatch.chdir(tmp_path)
    found = small_study(Path("s.db"), systems=["alpha"], claim_count=1, protocol=PILOT)
    Path("p.yaml").write_text(write_protocol(replace(PILOT, guidelines="Rounding is Partial.")))
    cli("assign", "s.db", "--annotators", "ana,ben")
    return found


def answer(file, name, outputs, letters, **more):
    values = {"s": "Supported", "p": "Partial", "u": "Unsupported"}
    with connect(Path(file)) as store:
        more.setdefault("round", rounds.current(store))
        given = zip(outputs, letters, strict=True)
        add_labels(store, [label(output, 1, name, values[letter], **more) for output, letter in given])


def to_do(file, name):
    with connect(Path(file)) as store:
        work = work_progress(store, protocol_of(store), name)
    return work.total - work.done


def test_a_new_round_says_what_changed_and_who_has_work(outputs, cli):
    answer("s.db", "ana", outputs, "sss")
    answer("s.db", "ben", outputs, "suu")
    answer("s.db", "lead", outputs[2:], "u", kind="adjudication")
    told = cli("protocol", "s.db", "p.yaml", "--new-round", "--redo", "disputed").stdout
    for fact in (
        "in round 2",
        "new: Rounding is Partial.",
        "no longer: Ignore",
        "1 disputed unit",
        "ben  1 output",
    ):
        assert fact in told
    status = cli("status", "s.db")
    assert "2, which asks disputed units again" in status.stdout and "2 of 3" in status.stdout
    assert "annotate s.db --as ana" in status.stdout + status.stderr


def test_guidelines_that_were_revised_before_the_round_began_are_told_too(outputs, cli):
    answer("s.db", "ana", outputs, "sss")
    assert "--new-round --redo all" in cli("protocol", "s.db", "p.yaml").stderr
    assert "new: Rounding is Partial." in cli("protocol", "s.db", "--new-round", "--redo", "all").stdout
    assert to_do("s.db", "ana") == 3


def test_a_round_without_labels_is_not_closed(outputs, cli):
    assert "stays in round 1" in cli("protocol", "s.db", "--new-round").stdout
    answer("s.db", "ana", outputs, "sss")
    answer("s.db", "ben", outputs, "ssu")
    assert "Nobody has work" in cli("protocol", "s.db", "p.yaml", "--new-round").stdout
    for redo, left in (("all", 3), ("disputed", 1), (None, 0)):
        told = cli("protocol", "s.db", "--new-round", *(["--redo", redo] if redo else [])).stdout
        assert "is in round 2" in told and "Rounding is Partial" in told and to_do("s.db", "ana") == left


def test_what_is_refused_begins_no_round(outputs, cli):
    answer("s.db", "ana", outputs, "sss")
    cli("pack", "s.db", "--for", "ben", "-o", "ben.db")
    assert "add --new-round" in cli("protocol", "s.db", "p.yaml", "--redo", "all", code=1).stderr
    assert "drops the question" in cli("protocol", "s.db", "preference", "--new-round", code=1).stderr
    assert "is a pack" in cli("protocol", "ben.db", "--new-round", code=1).stderr
    assert "Round" not in cli("status", "s.db").stdout + cli("status", "ben.db").stdout


def test_a_pack_that_was_out_brings_pilot_answers_and_their_disputes(outputs, cli):
    answer("s.db", "ana", outputs, "sss")
    cli("pack", "s.db", "--for", "ben", "-o", "old.db")
    assert (
        "pack of ben is of an earlier"
        in cli("protocol", "s.db", "p.yaml", "--new-round", "--redo", "disputed").stdout
    )
    answer("old.db", "ben", outputs, "ssu")
    cli("pack", "s.db", "--for", "ana", "-o", "ana.db")
    merged = cli("merge", "s.db", "old.db").stdout
    assert "of round 1" in merged and "1 more unit" in merged
    assert "the pack that ana has does not ask" in merged and "that ben has" not in merged
    status = cli("status", "s.db")
    assert "pack s.db --for ben" in status.stdout + status.stderr
    cli("pack", "s.db", "--for", "ben", "-o", "new.db")
    assert (to_do("s.db", "ana"), to_do("new.db", "ben"), to_do("old.db", "ben")) == (1, 1, 0)
    assert {each.annotator for each in saved(Path("new.db"), history=True)} == {"ben"}

    answer("new.db", "ben", outputs[2:], "p", redo="disputed")
    for letter in "sus":  # More revisions of the pilot's answer than the later one has.
        answer("old.db", "ben", outputs[2:], letter)
    cli("merge", "s.db", "new.db", "old.db")
    assert [(each.round, each.value) for each in saved(Path("s.db")) if each.annotator == "ben"][2:] == [
        (2, "Partial")
    ]
    assert to_do("s.db", "ben") == 0
    assert "6 independent, 1 kept from earlier rounds" in cli("status", "s.db").stdout


def test_a_pack_has_of_the_former_protocol_only_what_annotators_read(tmp_path, cli):
    former = replace(
        PILOT, guidelines="Beware of alpha.", dimensions={"d": Dimension("support", "judge_secret")}
    )
    study, packed, file = tmp_path / "s.db", tmp_path / "ana.db", tmp_path / "p.yaml"
    answer(study, "ana", small_study(study, 1, ["alpha"], protocol=former), "s")
    file.write_text(write_protocol(PILOT))
    cli("protocol", study, file, "--new-round")
    assert "1 earlier guideline" in cli("pack", study, "--for", "ana", "-o", packed).stderr
    assert b"judge_secret" not in packed.read_bytes()


@pytest.mark.parametrize("order", [1, -1])
def test_two_copies_that_each_began_the_round_ask_what_either_did(outputs, cli, order):
    answer("s.db", "ana", outputs, "sss")
    answer("s.db", "ben", outputs, "ssu")
    back_up(Path("s.db"), Path("copy.db"))
    cli("protocol", "s.db", "--new-round", "--redo", "disputed")
    cli("protocol", "copy.db", "--new-round")
    target, source = ["s.db", "copy.db"][::order]
    cli("merge", target, source)
    assert to_do(target, "ana") == 1


def test_an_adjudication_gives_way_only_to_answers_that_were_asked_for_again(outputs):
    answer("s.db", "ana", outputs, "sss")
    answer("s.db", "ben", outputs, "uuu")
    answer("s.db", "lead", outputs, "ppp", kind="adjudication")
    answer("s.db", "ana", outputs[:1], "s", round=2, redo="all")
    answer("s.db", "cat", outputs[1:2], "s", round=2)
    with connect(Path("s.db")) as store:
        assert [each.output for each in labels.current(store, "lead")] == [each.key for each in outputs[1:]]
        assert [place.unit.output for place in inventory.disputed_places(store)] == [outputs[0].key]


def test_whatever_the_order_of_a_log_the_last_round_with_an_answer_stands(tmp_path):
    rng = random.Random(0)
    outputs = small_study(tmp_path / "s.db", paper_count=10)
    log = [
        label(
            rng.choice(outputs), 1, rng.choice("xy"), rng.choice(["Supported", "Partial", None]),
            round=rng.randint(1, 3), revision=rng.randint(1, 4),
        )
        for _ in range(200)
    ]  # fmt: skip
    by_slot = {each.slot: each for each in sorted(log, key=lambda each: each.version)}
    answered = sorted((each for each in by_slot.values() if each.value), key=lambda each: each.round)
    with connect(tmp_path / "s.db") as store:
        labels.restore(store, log)
        assert set(labels.of_every_round(store)) == set(by_slot.values())
        standing = {each for each in labels.current(store) if each.value}
    assert standing == set({(each.output, each.annotator): each for each in answered}.values())


def test_the_changes_to_questions_are_put_in_their_own_words():
    tone = Question("tone", "output", "How is it?", ("Flat", "Lively"), anchors={"Flat": "Dull."})
    former = replace(PILOT, questions=(tone,), guidelines="- Read it\n- Judge it")
    later = replace(
        former,
        questions=(
            replace(tone, anchors={"Flat": "Plain."}, optional=True),
            Question("why", "output", "Why?", ()),
        ),
        guidelines="- Read it\n- Judge it\n- Rest",
        source="full",
    )
    assert differences(former, former) == []
    assert [" | ".join(each) for each in differences(former, later)] == [
        "Guidelines | New | - Rest",
        "Question tone | New | Flat: Plain.",
        "Question tone | New | It need not be answered.",
        "Question tone | No longer | Flat: Dull.",
        "Question why | New | Why?",
        "Claims are checked against | New | the whole paper",
        "Claims are checked against | No longer | what the system was given",
    ]
