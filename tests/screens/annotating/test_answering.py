import pytest

from sciread.errors import SciReadError
from sciread.records.labels import Mark
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol, Question
from sciread.records.scope import Scope
from sciread.screens.annotating.answer_keys import option_keys
from sciread.workflows.annotating.start import open_session
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study, small_study
from tests.support.driving import annotating, answers, saved

PAPER = Paper("p", title="Pruning", abstract="Removing half costs 1.2 points. The router is retrained.")
CLAIMS = ["Removing half costs 2.1 points.", "The router is retrained."]


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


async def test_one_key_answers_saves_and_moves_on(study):
    small_study(study, protocol="summary")
    async with annotating(study) as user:
        await user.sees("claim 1 of 2")
        await user.press("u")
        await user.sees("✗ 1")
        assert answers(study) == [(1, "Unsupported")]  # The sign shows only what is on disk.
        await user.press("x", "4", "-", "2")
        await user.sees("2 of 6")
        assert "1 done" in user.text and "left" in user.text
    assert answers(study) == [(1, "Unsupported"), (2, "NA"), (0, "4"), (0, "NC"), (0, "2")]
    first = saved(study)[0]
    assert (first.annotator, first.kind, first.shown) == ("ana", "independent", "abstract only")
    assert first.wording == "Does the source support this?" and first.seconds > 0


async def test_a_fast_hand_cannot_run_between_claims_and_rubric_or_past_the_end(study):
    make_study(study, [PAPER], [listed(PAPER, CLAIMS)], protocol="summary")
    async with annotating(study) as user:
        await user.press(*"3sssu")
        await user.sees("Nothing was changed")
        await user.press(*"55512u")
        await user.sees("All done")
    assert answers(study) == [(1, "Supported"), (2, "Supported"), (0, "5"), (0, "5"), (0, "5")]


async def test_undo_appends_the_earlier_value_and_crosses_outputs_and_restarts(study):
    small_study(study)
    async with annotating(study) as user:
        await user.press(*"sps", *"kku")
        await user.press(*"zz")
        await user.sees("2 of 6")
        await user.press("z")
        await user.sees("1 of 6")
        assert "claim 2 of 2" in user.text
        await user.press("u")
    values = ["Supported", "Partial", "Supported", "Unsupported", "Partial", None, None, "Unsupported"]
    assert [entry.value for entry in saved(study, history=True)] == values
    async with annotating(study) as user:
        await user.sees("2 of 6")
        await user.press("z")
        await user.sees("1 of 6")
    assert [entry.value for entry in saved(study) if entry.value] == ["Supported"]


async def test_resumes_on_the_first_unanswered_unit(study):
    outputs = small_study(study, paper_count=1100, systems=["a"])
    with connect(study) as store:
        from sciread.store import labels

        done = [label(o, claim, "ana", "Supported") for o in outputs[:1050] for claim in (1, 2)]
        labels.append(store, [*done, label(outputs[1050], 1, "ana", "Partial")])
    async with annotating(study) as user:
        await user.sees("1,051 of 1,100")
        assert "claim 2 of 2" in user.text and "1,050 done" in user.text


async def test_a_comment_typed_in_one_burst_is_never_read_as_answers(study):
    make_study(study, [PAPER], [listed(PAPER, CLAIMS)])
    async with annotating(study) as user:
        await user.press("c", *"sups [/INST] zz", "backspace", "enter", "p", "c", *"up", "escape", "u")
        await user.sees("✎ sups [/INST] z")
    assert [(entry.value, entry.note) for entry in saved(study)] == [
        ("Partial", "sups [/INST] z"),
        ("Unsupported", ""),
    ]


async def test_marks_words_by_keyboard_and_by_mouse(study):
    output = listed(PAPER, ["削除 costs 2.1 points.", "The router is retrained."])
    make_study(study, [PAPER], [output])
    async with annotating(study) as user:
        await user.press("m", *["right"] * 3, "shift+right", "1", "u")
        await user.sees("number")
        await user.pilot.mouse_down("#output", (11, 3))
        await user.pilot.mouse_up("#output", (18, 3))
        await user.sees("what kind of error")
        await user.press("2")
    first, second = saved(study)
    assert first.spans == (Mark(9, 19, "number"),) and first.value == "Unsupported"
    assert [(output.text[start:end], kind) for start, end, kind in second.spans] == [("router is", "entity")]
    assert second.value is None


async def test_optional_claims_are_passed_by_but_can_be_run_through(study):
    make_study(study, [PAPER], [listed(PAPER, CLAIMS)], protocol="sciig")
    async with annotating(study) as user:
        await user.sees("faithfulness, 1 of 7")
        assert "Misstates" in user.text
        await user.press(*"kksp", "5")
        await user.sees("consistency, 2 of 7")
    assert answers(study) == [(1, "Supported"), (2, "Partial"), (0, "5")]


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        (["No", "Yes"], {"1": "No", "2": "Yes"}),
        (["0", "1", "2"], {"0": "0", "1": "1", "2": "2"}),
        (["-1", "0", "1"], {"1": "-1", "2": "0", "3": "1"}),
        (["1", "5", "10"], {"1": "1", "5": "5", "0": "10"}),
    ],
)
def test_digits_follow_the_options_where_they_can(options, keys):
    assert option_keys(Question("q", "output", "?", tuple(options))) == keys


async def test_a_long_scale_is_typed(study):
    scale = Question("quality", "output", "How good?", tuple(map(str, range(101))))
    make_study(study, [PAPER], [listed(PAPER, CLAIMS)], protocol=Protocol((scale,)))
    async with annotating(study) as user:
        await user.press(*"777", "enter")
        await user.sees("777 is not on the scale")
        await user.press(*"75", "enter")
    assert answers(study) == [(0, "75")]


async def test_practice_explains_and_stays_until_it_is_right(study):
    outputs = small_study(study, systems=["a"], claim_count=1)
    with connect(study) as store:
        for output, kind in zip(outputs, ["independent", "check", "practice"], strict=True):
            store.execute("INSERT INTO assignments VALUES ('ana', ?, ?)", [output.key, kind])
            store.execute(
                "INSERT INTO known_answers VALUES (?, 1, 'support', 'Partial', 'Half of it.', 0, '')",
                [output.key],
            )
    async with annotating(study) as user:
        await user.press("s")
        await user.sees("the answer is Partial. Half of it.")
        await user.press(*"pss")
        await user.sees("All done")
        assert "Half of it" not in user.text and "check" not in user.text.replace("to check", "")
    assert [(entry.kind, entry.value) for entry in saved(study)] == [
        ("practice", "Partial"), ("independent", "Supported"), ("check", "Supported"),
    ]  # fmt: skip
    with pytest.raises(SciReadError, match=r"assigned to anna.*: ana"):
        open_session(study, "anna")


async def test_a_papers_outputs_come_together_shuffled_for_each_annotator(study):
    outputs = small_study(study, paper_count=4, systems="abcde")

    async def order(name, **options):
        session, seen = open_session(study, name, **options), []
        while await session.go_to(len(seen)):
            seen.append(session.item.output)
        session.close()
        return seen

    ana, ben = await order("ana"), await order("ben")
    assert ana == await order("ana") != ben
    assert [o.paper for o in ana] == [o.paper for o in ben] == [o.paper for o in outputs]
    assert {o.key for o in ana} == {o.key for o in outputs}
    assert [o.system for o in await order("ana", scope=Scope([("system", "c")]))] == ["c"] * 4


async def test_a_capital_in_the_name_makes_no_second_annotator(tmp_path):
    small_study(tmp_path / "names.db")
    for name in ("ana", "Ana"):
        async with annotating(tmp_path / "names.db", name) as user:
            await user.press("s")
    assert [(entry.annotator, entry.claim) for entry in saved(tmp_path / "names.db")] == [
        ("ana", 1),
        ("ana", 2),
    ]
