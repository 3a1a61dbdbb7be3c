"""The key that repeats someone's answer to the very same sentence of another output."""

from dataclasses import replace

import pytest

from sciread.readers.protocol import read_protocol, write_protocol
from sciread.records.flags import Passage
from sciread.records.labels import Mark
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.text.claims import split_claims
from sciread.workflows.annotating.start import open_session
from sciread.workflows.rounds import begin_round
from tests.support.builders import label, listed, make_study
from tests.support.driving import annotating, saved

PAPER = Paper("p", title="Pruning", abstract="We prune half of the experts.", source="It costs one point.")
SAME, OFFER = "Pruning costs two points.", "You answered this very sentence before"


async def test_one_key_gives_a_label_of_its_own_that_says_that_it_was_repeated(tmp_path):
    outputs = [listed(PAPER, [SAME, f"Only {name} says this."], name) for name in "ab"]
    study = make_study(tmp_path / "s.db", [PAPER], outputs)
    async with annotating(study, size=(80, 24)) as user:
        await user.press(".")
        await user.sees("no answer of yours to repeat")
        await user.press("u", "s")
        await user.sees(f"{OFFER}: Unsupported.")
        await user.click("Repeat it")
        assert OFFER not in user.text
        await user.press(".", "s")
        await user.sees("Every answer is saved")
    first, second = (each for each in saved(study) if each.claim == 1)
    assert (first.value, first.repeated, second.value, second.repeated) == (
        "Unsupported",
        False,
        "Unsupported",
        True,
    )
    assert first.output != second.output and first.id != second.id and second.wording == first.wording
    assert len(saved(study, history=True)) == 4


async def test_it_brings_marks_and_what_was_seen_and_a_change_or_an_undo_ends_it(tmp_path):
    old, new = listed(PAPER, [SAME], "a"), listed(PAPER, ["A start.", SAME], "b")
    cited = (Passage("source", 0, 19, "It costs one point."),)
    earlier = label(
        old,
        1,
        "ana",
        "Partial",
        spans=(Mark(14, 17, "number"),),
        evidence=cited,
        note="Hm.",
        others_seen="yes",
    )
    study = make_study(tmp_path / "s.db", [PAPER], [old, new], [earlier])
    async with annotating(study) as user:
        await user.press("s", ".")
        await user.sees("Every answer is saved")
        repeated = saved(study)[-1]
        ((start, end, kind),) = repeated.spans
        assert (new.text[start:end], kind, repeated.evidence, repeated.note) == ("two", "number", cited, "")
        assert repeated.others_seen == "yes"
        await user.press("k", "u")
        await user.until(lambda: saved(study)[-1].value == "Unsupported")
        assert not saved(study)[-1].repeated
        await user.press("z")
        assert user.session.label_here.repeated
        await user.press("z")
        await user.sees(OFFER)
        assert not (user.session.label_here.repeated or user.session.label_here.spans)


def written(text, system, **more):
    return Output(
        id=system, paper=PAPER.key, text=text, claims=tuple(split_claims(text)), system=system, **more
    )


async def repeats_on(study, output):
    """Whether the key gives ana an answer to an output's first claim."""
    session = open_session(study, "ana")
    await session.go_to(await session.index_of(label(output, 1, "ana", None).unit))
    has_repeated = session.repeat()
    session.close()
    return has_repeated


OTHER_PAPER = Paper("q", title=PAPER.title, abstract=PAPER.abstract, source=PAPER.source)
CITING = "Pruning is cheap [1].\n\nReferences\n\n[1] {}. 2020. A study of pruning. In Proceedings of ACL."
CASES = {
    "the same": (
        written(SAME, "a"),
        written(f"{SAME} It is fast.".replace("costs ", "costs  "), "b"),
        "ana",
        True,
    ),
    "someone else's": (written(SAME, "a"), written(SAME, "b"), "ben", False),
    "another paper": (listed(OTHER_PAPER, [SAME]), written(SAME, "b"), "ana", False),
    "another source": (
        written(SAME, "a", task="introduction"),
        written(SAME, "b", task="tldr"),
        "ana",
        False,
    ),
    "another stem": (
        written("Pruning lowers:\n- the cost\n- the size", "a"),
        written("Pruning raises:\n- the cost\n- the size", "b"),
        "ana",
        False,
    ),
    "another work": (
        written(CITING.format("A. Lee"), "a"),
        written(CITING.format("B. Kim"), "b"),
        "ana",
        False,
    ),
}


@pytest.mark.parametrize(("old", "new", "name", "is_offered"), CASES.values(), ids=CASES)
async def test_it_is_offered_only_for_ones_own_answer_to_what_means_the_same(
    tmp_path, old, new, name, is_offered
):
    assert old.claim_text(1).split() == new.claim_text(1).split()
    study = make_study(tmp_path / "s.db", [PAPER, OTHER_PAPER], [old, new], [label(old, 1, name, "Partial")])
    assert await repeats_on(study, new) == is_offered


@pytest.mark.parametrize(
    ("protocol", "redo", "is_offered"), [(None, "", True), (None, "all", False), ("revised.yaml", "", False)]
)
async def test_an_earlier_rounds_answer_is_offered_only_if_it_still_holds(
    tmp_path, protocol, redo, is_offered
):
    (tmp_path / "revised.yaml").write_text(
        write_protocol(replace(read_protocol("support"), guidelines="Be strict."))
    )
    old, new = written(SAME, "a"), written(SAME, "b")
    study = make_study(tmp_path / "s.db", [PAPER], [old, new], [label(old, 1, "ana", "Partial")])
    begin_round(study, protocol and str(tmp_path / protocol), redo)
    assert await repeats_on(study, new) == is_offered
    assert [(each.round, each.redo) for each in saved(study) if each.repeated] == [(2, "")] * is_offered
