"""A renamed option keeps its labels, and answers given under another protocol always find a place."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sciread import open_study
from sciread.readers.protocol import read_protocol
from sciread.records.protocol import Question
from sciread.records.renames import renames
from sciread.records.units import Unit
from sciread.store import labels, outputs, protocols, team
from sciread.workflows.study import connect
from tests.support.builders import label

HEADER = "output,claim,annotator,question,value\n"


def edit(desk, old, new, study="s.db", code=0):
    """Change the protocol as a user does, with the options written on one line."""
    file = Path(f"{study}.yaml")
    text = (file if file.exists() else Path("p.yaml")).read_text()
    assert old in text
    result = desk.cli("protocol", study, desk.save("next.yaml", text.replace(old, new)), code=code)
    if not code:
        file.write_text(text.replace(old, new))
    return result.stderr


def give(study, person, question, *values):
    with connect(Path(study)) as store:
        claim = int(protocols.current(store).question(question).unit.is_numbered)
        given = zip(outputs.stream(store), values, strict=False)
        labels.append(store, [label(output, claim, person, value, question) for output, value in given])


def counted(desk, study="s.db"):
    """The answers, once `check` and the report have found nothing wrong with them."""
    assert "is sound" in desk.cli("check", study).stdout
    assert "protocol lacks" not in desk.cli("report", study, "--resamples", 20).stdout
    return sorted(
        row for row in desk.fields("labels", "annotator", "question", "value", study=study) if row[2]
    )


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ("A B C", "A X C", {"B": "X"}),
        ("A B C", "X B Y", {"A": "X", "C": "Y"}),
        ("A B C", "A X C D", {"B": "X"}),
        ("1 2 3", "Poor Fair Good", {"1": "Poor", "2": "Fair", "3": "Good"}),
        ("A B C", "A C X", {}),
        ("A B C", "A X", {}),
        ("A B", "A X Y", {}),
        ("1 2 3", "1 2 5", {}),
        ("A B C", "X Y Z", {}),
        ("Bad Fair Good", "Excellent Fair Poor", {}),
    ],
)
def test_what_is_a_rename(before, after, found):
    assert renames(*(Question("q", "output", "", tuple(each.split())) for each in (before, after))) == found


def test_labels_follow_a_chain_of_renames_and_a_rename_back_and_the_log_stays(desk):
    desk.with_outputs().take("labels", HEADER + "a,1,ana,support,Partial\nb,1,ana,support,Supported\n")
    before = open_study("s.db").report(resamples=20)["hallucination_rates"]
    for old, new in (("Partial", "Half"), ("Half", "Some"), ("Some", "Partial")):
        assert f"{old} is now {new}" in edit(desk, old, new)
        assert "already follows" in desk.cli("protocol", "s.db", "next.yaml").stderr
        printed = desk.save("printed.yaml", desk.cli("protocol", "s.db").stdout)
        assert read_protocol(printed).support.options[1] == new
        assert counted(desk) == sorted([("ana", "support", new), ("ana", "support", "Supported")])
        assert open_study("s.db").report(resamples=20)["hallucination_rates"] == before
    with connect(Path("s.db")) as store:
        assert store.column("SELECT value FROM label_log") == ["Partial", "Supported"]


def test_a_former_text_that_labels_hold_cannot_go_to_another_option(desk):
    desk.with_outputs()
    give("s.db", "ana", "fluent", "Yes")
    edit(desk, "Yes]", "Very]")
    assert "choose another text" in edit(desk, "Somewhat", "Yes", code=1)


def test_an_older_sheet_and_export_still_go_in_and_change_nothing(desk):
    desk.with_outputs().take("labels", HEADER + "a,,ana,fluent,Somewhat\n")
    desk.cli("export", "labels", "s.db", "-o", "old.jsonl")
    edit(desk, "Somewhat", "Fairly")
    desk.cli("import", "labels", "s.db", "old.jsonl")
    desk.take("labels", HEADER + "a,,ana,fluent,somewhat\na,,ben,fluent,SOMEWHAT\n", name="sheet.csv")
    assert counted(desk) == [("ana", "fluent", "Fairly"), ("ben", "fluent", "Fairly")]
    desk.save("q.yaml", Path("p.yaml").read_text().replace("Somewhat", "Rather"))
    desk.take("labels", HEADER + "a,,ana,fluent,Fairly\n", "--protocol", "q.yaml", name="third.csv")
    assert desk.fields("labels", "value", history=True) == [("Rather",), ("Rather",)]


def test_a_label_from_before_a_rename_comes_back_from_a_pack_or_by_an_export(desk):
    desk.with_outputs()
    shutil.copy("s.db", "copy.db")
    give("s.db", "ben", "fluent", "Somewhat")
    for study in ("s.db", "copy.db"):
        edit(desk, "Somewhat", "Fairly", study)
    desk.cli("pack", "s.db", "--for", "ben", "-o", "pack.db")
    desk.cli("export", "labels", "s.db", "-o", "labels.jsonl")
    desk.cli("import", "labels", "copy.db", "labels.jsonl")
    desk.cli("merge", "s.db", "pack.db", "copy.db")
    assert counted(desk) == [("ben", "fluent", "Fairly")]


def test_known_answers_follow(desk):
    desk.with_outputs()
    with connect(Path("s.db")) as store:
        first = next(outputs.stream(store))
        team.put_known_answers(store, [team.KnownAnswer(Unit(first.key, 1), "support", "Partial", "")])
        edit(desk, "Partial", "Half")
        labels.append(store, [label(first, 1, "ana", "Half", kind="check")])
        assert team.known_answers(store)[0].value == "Half"
        assert team.accuracies(store) == {("ana", "check"): (1, 1)}


def test_a_rename_that_format_2_took_without_a_record_still_brings_the_pack_home(desk):
    desk.with_outputs().cli("pack", "s.db", "--for", "ben", "-o", "pack.db")
    give("pack.db", "ben", "fluent", "Somewhat")
    with connect(Path("s.db")) as store:
        old = protocols.current(store)
        protocols.put(
            store, old.with_question(replace(old.question("fluent"), options=("No", "Fairly", "Yes")))
        )
    desk.cli("merge", "s.db", "pack.db")
    assert counted(desk) == [("ben", "fluent", "Fairly")]


@pytest.mark.parametrize(("target", "source"), [("s.db", "copy.db"), ("copy.db", "s.db")])
def test_copies_that_renamed_differently_merge_either_way(desk, target, source):
    desk.with_outputs()
    shutil.copy("s.db", "copy.db")
    edit(desk, "Somewhat", "Fairly")
    edit(desk, "Somewhat", "Quite", "copy.db")
    edit(desk, "Quite", "Rather", "copy.db")
    give("s.db", "ana", "fluent", "Fairly")
    give("copy.db", "ben", "fluent", "Rather")
    desk.cli("merge", target, source)
    desk.cli("merge", source, target)
    for study in (target, source):
        assert counted(desk, study) == [("ana", "fluent", "Rather"), ("ben", "fluent", "Rather")]


@pytest.mark.parametrize(
    ("where", "old", "new", "question", "values", "now", "note"),
    [
        ("s.db", "Somewhat", "Fairly", "fluent", ["Somewhat"], ("fluent", ["Fairly"]), ""),
        ("pack.db", "Somewhat", "Fairly", "fluent", ["Fairly"], ("fluent", ["Somewhat"]), ""),
        ("s.db", "No, Somewhat", "Somewhat, No", "fluent", ["No"], None, "option of the same name"),
        ("s.db", "No,", "No, Barely,", "fluent", ["Yes"], None, "option of the same name"),
        (
            "s.db",
            "Somewhat, ",
            "",
            "fluent",
            ["Somewhat", "Yes"],
            None,
            "now has the options No, Somewhat, Yes",
        ),
        ("s.db", "name: fluent", "name: smooth", "fluent", ["Yes"], None, "as optional"),
        (
            "s.db",
            "1, 2, 3, 4, 5",
            "0, 5, 10",
            "clarity",
            ["2", "5"],
            ("clarity_apart", ["2", "5"]),
            "their own",
        ),
        (
            "pack.db",
            "fluent, unit: output",
            "fluent, unit: claim",
            "fluent",
            ["No"],
            ("fluent_apart", ["No"]),
            "own",
        ),
    ],
    ids=[
        "renamed",
        "renamed there",
        "reordered",
        "widened",
        "option gone",
        "question gone",
        "rescaled",
        "unit",
    ],
)
def test_a_pack_always_has_a_way_home(desk, where, old, new, question, values, now, note):
    desk.with_outputs().cli("pack", "s.db", "--for", "ben", "-o", "pack.db")
    edit(desk, old, new, where)
    give("pack.db", "ben", question, *values)
    name, texts = now or (question, values)
    assert note in " ".join(desk.cli("merge", "s.db", "pack.db").stdout.split())
    assert "nothing new" in desk.cli("merge", "s.db", "pack.db").stdout
    assert counted(desk) == [("ben", name, text) for text in texts]


def test_answers_on_a_longer_scale_are_not_pooled_with_those_given_since(desk):
    desk.with_outputs()
    give("s.db", "ben", "clarity", "2")
    desk.cli("pack", "s.db", "--for", "ben", "-o", "pack.db")
    edit(desk, "3, 4, 5", "3")
    give("s.db", "ana", "clarity", "3")
    give("pack.db", "ben", "clarity", "5", "3")  # The first of these revises his 2.
    desk.cli("merge", "s.db", "pack.db")
    assert counted(desk) == [
        ("ana", "clarity", "3"),
        ("ben", "clarity_apart", "3"),
        ("ben", "clarity_apart", "5"),
    ]


def test_full_copies_that_cannot_share_a_question_merge_with_anyway(desk):
    desk.with_outputs()
    shutil.copy("s.db", "copy.db")
    edit(desk, "No, Somewhat, Yes", "Clumsy, Smooth", "copy.db")
    give("s.db", "ana", "fluent", "Yes")
    give("copy.db", "ben", "fluent", "Smooth")
    assert "With --anyway" in desk.cli("merge", "s.db", "copy.db", code=1).stderr
    desk.cli("merge", "s.db", "copy.db", "--anyway")
    assert counted(desk) == [("ana", "fluent", "Yes"), ("ben", "fluent_apart", "Smooth")]


def test_of_two_copies_a_question_with_labels_holds_against_a_later_one_with_none(desk):
    desk.with_outputs()
    shutil.copy("s.db", "copy.db")
    edit(desk, "fluent, unit: output", "fluent, unit: claim")
    give("copy.db", "ben", "fluent", "Yes")
    assert "each output there and of each claim here" in desk.cli("merge", "s.db", "copy.db", code=1).stderr
    desk.cli("merge", "s.db", "copy.db", "--anyway")
    assert counted(desk) == [("ben", "fluent", "Yes")]


def test_a_question_kept_apart_stays_when_a_copy_brings_its_scale_back(desk):
    desk.with_outputs().cli("pack", "s.db", "--for", "ben", "-o", "pack.db")
    shutil.copy("s.db", "copy.db")
    give("pack.db", "ben", "clarity", "2")
    edit(desk, "clarity, unit: output", "clarity, unit: claim")
    desk.cli("merge", "s.db", "pack.db")
    for words in ("How clear", "How very clear", "How very very clear"):
        edit(desk, words, words.replace("How", "How very"), "copy.db")
    desk.cli("merge", "s.db", "copy.db")
    assert counted(desk) == [("ben", "clarity_apart", "2")]


def test_a_text_in_a_pack_is_not_corrected_or_removed_until_the_pack_is_back(desk):
    desk.with_outputs().cli("pack", "s.db", "--for", "ben", "-o", "pack.db")
    corrected = [{"id": "b", "paper": "p1", "system": "gpt", "output": "Pruning is cheap."}]
    assert "in the pack of ben" in desk.refused("outputs", corrected)
    assert "Merge those first" in desk.cli("import", "remove", "s.db", 1, code=1).stderr
    desk.cli("merge", "s.db", "pack.db")
    desk.take("outputs", corrected)
