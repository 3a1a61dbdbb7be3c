"""`claims --recut`: what it changes, what it keeps, and what it must leave alone."""

import asyncio
import shutil
from pathlib import Path

import pytest

from sciread.records.samples import Drawn, Sample
from sciread.records.scope import Scope
from sciread.records.scores import Measure, Score
from sciread.records.units import Unit
from sciread.store import labels, outputs, reviews, scores, team
from sciread.workflows.annotating.start import open_session
from sciread.workflows.importing.recut import Recutter, recut
from sciread.workflows.study import connect
from tests.support.builders import label
from tests.support.chat_text import PLAIN_CUT, STRUCTURED_CUT, claims_of, output_row

STUDY = Path("s.db")


@pytest.fixture
def old(desk):
    """A study of two chat models' outputs in the plain cut, and one of prose."""
    rows = [output_row("chat"), output_row("other"), output_row("prose", "Moss grows. It spreads.")]
    desk.take("outputs", [row | {"reference": "Shade raised growth."} for row in rows], "--split", "plain")
    return desk


def cut_again(desk, *options):
    return desk.cli("claims", "s.db", "--recut", *options).stderr


def everything(desk):
    return {kind: desk.rows(kind) for kind in ("outputs", "labels", "scores", "flags")}


def test_scores_stay_unless_they_rest_on_the_claims_and_all_can_be_taken_back(old):
    old.cli("score", "s.db", "--metrics", "rouge1")
    old.cli("flag", "s.db")
    old.take("scores", "id,summac\nchat,0.4\n")
    with connect(STUDY) as store:
        key = outputs.find(store, "chat").key
        scores.declare(store, [Measure("summac_windowed", "v1"), Measure("my_metric", "v1")])
        scores.put(store, [Score(key, "summac_windowed", 0.5, "v1"), Score(key, "my_metric", 1, "v1")])
        labels.record_scores_seen(store, "ana", [key])
    before = everything(old)
    told = cut_again(old, "--where", "id=chat")
    assert "the flags of 1 output" in told and "my_metric, risk_max, risk_mean, summac_windowed" in told
    assert (claims_of(old), claims_of(old, "other")) == (STRUCTURED_CUT, PLAIN_CUT)
    kept = [
        row for row in before["scores"] if row["output"] == "chat" and row["metric"] in ("rouge1", "summac")
    ]
    assert old.rows("scores", where=[("id", "chat")]) == kept and len(kept) == 2
    assert {row["output"] for row in old.rows("flags")} == {"other", "prose"}
    with connect(STUDY) as store:
        assert labels.has_seen_scores(store, "ana", outputs.find(store, "chat").key)
    old.cli("check", "s.db")
    old.cli(*told.partition("back: sciread ")[2].splitlines()[0].split())
    assert everything(old) == before


def test_an_import_of_scores_can_still_be_removed_afterwards(old):
    old.take("scores", "id,bleurt\nchat,0.4\n")
    cut_again(old)
    old.cli("import", "remove", "s.db", 2)
    assert old.rows("scores") == []


def test_a_dry_run_and_a_second_run_change_nothing(old):
    before = STUDY.read_bytes()
    assert "Would be cut again: 2 outputs (chat from 6 claims to 3," in cut_again(old, "--dry-run")
    assert STUDY.read_bytes() == before
    cut_again(old)
    after = everything(old)
    assert "Nothing was changed" in cut_again(old)
    assert everything(old) == after and len(old.cli("import", "list", "s.db").stdout.splitlines()) == 2


@pytest.mark.parametrize(
    ("use", "reason"),
    [
        (lambda store, output: labels.append(store, [label(output, 5, "ana", None)]), "have labels"),
        (
            lambda store, output: team.add_assignments(store, {"ana": {output.key: "independent"}}),
            "are assigned",
        ),
        (lambda store, output: team.decide(store, "plan", {"checks": [output.key]}), "are practice or check"),
        (
            lambda store, output: team.put_known_answers(
                store, [team.KnownAnswer(Unit(output.key, 5), "support", "Partial", "")]
            ),
            "are practice or check",
        ),
    ],
)
@pytest.mark.parametrize("meanwhile", [False, True])
def test_an_output_in_use_stays_also_if_it_is_taken_up_meanwhile(old, monkeypatch, use, reason, meanwhile):
    def take_up():
        with connect(STUDY) as store:
            use(store, outputs.find(store, "chat"))

    if meanwhile:
        write = Recutter.write
        monkeypatch.setattr(Recutter, "write", lambda self: (write(self), take_up()))
    else:
        take_up()
    told = cut_again(old)
    assert f"Not cut again, as they {reason}" in told and "Cut again: 1 output (other" in told
    assert (claims_of(old), claims_of(old, "other")) == (PLAIN_CUT, STRUCTURED_CUT)
    assert "1 changed output" in old.cli("import", "list", "s.db").stdout
    old.cli("check", "s.db")


def test_a_sample_and_a_pack_that_is_out_hold_their_outputs(old):
    old.cli("pack", "s.db", "--for", "ben", "-o", "ben.db")
    assert "may have labels in the pack of ben: 2 outputs" in cut_again(old)
    old.cli("merge", "s.db", "ben.db")
    with connect(STUDY) as store:
        drawn = Drawn(outputs.find(store, "chat").key, 6, "all")
        reviews.add_sample(
            store, Sample(id="s", time="", size=1, seed=0, scope="", strata={"all": 14}, claims=(drawn,))
        )
    assert "in a review sample: 1 output (chat)" in cut_again(old)
    assert (claims_of(old), claims_of(old, "other")) == (PLAIN_CUT, STRUCTURED_CUT)


def test_lists_and_claims_from_elsewhere_stay(old):
    (row,) = old.rows("outputs", where=[("id", "chat")])
    old.take("outputs", [row | {"claims": row["claims"][2:3]}], name="export.jsonl")
    old.take("outputs", [output_row("list", ["Moss grows.", "</s>"])], "--split", "plain", name="list.jsonl")
    told = cut_again(old)
    assert "came with their claims: 1 output (chat)" in told and "given as lists: 1 output (list)" in told
    assert claims_of(old) == PLAIN_CUT[2:3]


def test_an_interrupted_run_leaves_all_as_it_was(old, monkeypatch):
    old.cli("score", "s.db", "--metrics", "rouge1")
    before, write = everything(old), Recutter.write

    def interrupted(self):
        write(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Recutter, "write", interrupted)
        recut(STUDY, "structured")
    assert everything(old) == before
    assert "Cut again: 2 outputs" in cut_again(old)


def test_an_answer_from_a_screen_with_the_old_claims_waits_for_them(old):
    session = open_session(STUDY, "ana", scope=Scope([("id", "chat")]))
    asyncio.run(session.start())
    cut_again(old)
    session.change(value="Supported")
    session.close()
    assert old.answers() == set()
    cut_again(old, "--split", "plain")
    assert old.fields("labels", "output", "claim_text", "value") == [("chat", PLAIN_CUT[0], "Supported")]


def test_a_copy_with_other_claims_is_not_merged_until_they_are_the_same(old):
    shutil.copyfile("s.db", "copy.db")
    old.take("labels", "output,claim,annotator,value\nchat,3,cat,Partial\n", study="copy.db")
    cut_again(old)
    told = old.cli("merge", "s.db", "copy.db", code=1).stderr
    assert "(6 there, 3 here)" in told and "sciread claims s.db --recut --split plain" in told
    old.cli("merge", "s.db", "copy.db", "--anyway")
    assert old.answers() == set()
    cut_again(old, "--split", "plain")
    old.cli("merge", "s.db", "copy.db")
    assert old.fields("labels", "claim_text") == [(PLAIN_CUT[2],)]
