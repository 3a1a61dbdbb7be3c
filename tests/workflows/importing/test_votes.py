"""`import labels` of votes on pairs."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from sciread.readers.mapping.pair_words import vote_in_words
from sciread.records.units import Unit
from sciread.store import outputs, pairs
from sciread.workflows.study import connect
from tests.workflows.importing.new_kinds import OUTPUTS, PROTOCOL, label_studio, make

HEAD = "output_a,output_b,annotator,value\n"
VOTES = {("p1-bart", "p1-gpt", "ana", "A"), ("p1-t5", "p1-bart", "ana", "B")}
BY_MAP = ("--map", "output_a=x", "--map", "output_b=y", "--map", "value=z")
BART, FREE = "Pruning works. It is cheap.", "Pruning is free."


def votes(desk, **more):
    return set(desk.fields("labels", "output", "other", "annotator", "value", **more))


@pytest.mark.parametrize(
    ("sheet", "options"),
    [
        ("output,other,question,value\np1-bart,p1-gpt,better,A\np1-t5,p1-bart,better,b\n", []),
        ("Votes\n\nOutput A;Output B;Winner\np1-bart;p1-gpt;left\np1-t5;p1-bart;Right\n", []),
        ("id,paper,model_a,model_b,winner\n1,p1,bart,gpt,model_a\n2,p1,T5,bart,model_b\n", []),
        ("question_id,system1,system2,model,choice\np1,bart,gpt,x,1\np1,t5,bart,x,2.0\n", []),
        ("doc_id,left,right,better\np1,bart,gpt,bart\np1,t5,bart,BART\n", []),
        ("paper,system,other,value\np1,bart,gpt,first\np1,t5,bart,second\n", []),
        ("left_id,right_id,preferred\np1-bart,p1-gpt,p1-bart\np1-t5,p1-bart,bart\n", []),
        ("x,y,z\np1-bart,p1-gpt,0\np1-t5,p1-bart,1\n", [*BY_MAP, "--answer", "0=A", "--answer", "1=B"]),
        (f"paper,sys_1,sys_2,text_1,text_2,vote\np1,bart,gpt,{BART},{FREE},A>B\np1,t5,bart,{FREE},{BART},A<B\n", []),
        ("paper,model_a,model_b,winner_model_a,winner_model_b,winner_tie\np1,bart,gpt,1,0,0\np1,t5,bart,0,1,0\n", []),
        ("paper,model_a,model_b,A,B,Tie\np1,bart,gpt,x,,\np1,t5,bart,,X,\np1,t5,gpt,,,\n", []),
        ("output_a,output_b,left wins,right wins\np1-bart,p1-gpt,True,False\np1-t5,p1-bart,False,True\n", []),
    ],
)  # fmt: skip
def test_each_shape_of_file_gives_the_same_votes(kinds, sheet, options):
    kinds.take("labels", sheet, "--as", "ana", *options)
    assert votes(kinds) == VOTES
    assert "2 unchanged labels" in kinds.take("labels", sheet, "--as", "ana", *options, name="again.csv")


@pytest.mark.parametrize(
    ("vote", "texts"),
    [
        ("A", ["a", "Left", "1", "1,0", "model_a", "Summary A is better", "[[A]]", "A>>B", "B < A", "system-1"]),
        ("B", ["right", "second", "2", "Response B.", "I prefer B"]),
        ("Tie", ["tie (bothbad)", "TIE", "equal", "both bad", "Both are equally good", "draw", "A=B", "=", "neither"]),
        (None, ["0", "3", "-1", "0.5", "1.5", "not A", "A is worse", "A or B", "A/B", "none", "tiebreaker", "A?"]),
    ],
)  # fmt: skip
def test_the_words_of_votes(vote, texts):
    assert {text: vote_in_words(text) for text in texts} == dict.fromkeys(texts, vote)


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (HEAD + "p1-bart,p1-bart,ana,A\n", [], "pairs p1-bart with itself"),
        (HEAD + "p1-bart,p2-bart,ana,A\n", [], "different papers"),
        (HEAD + "p1-bart,p1-tldr,ana,A\n", [], "the task summary and p1-tldr tldr"),
        (HEAD + "p1-bart,p1-gpt,ana,1\np1-gpt,p1-bart,ana,0\n", [], "--answer 0=A --answer 1=B"),
        (HEAD + "p1-bart,p1-gpt,ana,1\np1-gpt,p1-bart,ana,0\n", ["--answer", "0=A"], '"1" does not say'),
        (HEAD + "p1-bart,p1-gpt,ana,t5\n", [], "nor the id or system of one of its two outputs"),
        (HEAD + "p1-bart,p1-gpt,ana,A\np1-bart,p1-gpt,ana,B\n", [], "for p1-bart and p1-gpt with"),
        (HEAD + "p1-bart,,ana,A\n", [], "names no second output"),
        ("output,question,value\np1-bart,better,A\n", [], "names no second output"),
        ("output,other,question,value\np1-bart,p1-gpt,clarity,2\n", [], "clarity is asked of a whole output"),
        ("output,other,claim,question,value\np1-bart,p1-gpt,1,better,A\n", [], "its claim must be empty"),
    ],
)
def test_what_is_no_vote_is_refused_with_its_cause(kinds, sheet, options, message):
    assert message in kinds.refused("labels", sheet, *options)
    assert not votes(kinds)


ARENA = "paper,model_a,model_b,judge,winner_model_a,winner_model_b,winner_tie\n"


def test_a_vote_in_a_column_for_each_side_has_one_tick(kinds):
    assert "more than one of winner_model_a" in kinds.refused("labels", ARENA + "p1,bart,gpt,ana,1,1,0\n")
    assert "none of winner_model_a" in kinds.refused("labels", ARENA + "p1,bart,gpt,ana,0,0,0\n")
    kinds.take("labels", ARENA + "p1,bart,gpt,ana,0,0,1\n")
    assert votes(kinds) == {("p1-bart", "p1-gpt", "ana", "Tie")}


def test_annotators_columns_are_not_taken_for_ticks(kinds):
    head = "output_a,output_b,vote_1,vote_2\np1-bart,p1-gpt,"
    kinds.take("labels", head + "1,0\n", "--answer", "0=A", "--answer", "1=B")
    kinds.take("labels", head.replace("gpt", "t5") + "A,B\n")
    assert {vote[1:] for vote in votes(kinds)} == {
        ("p1-gpt", "vote_1", "B"), ("p1-gpt", "vote_2", "A"), ("p1-t5", "vote_1", "A"), ("p1-t5", "vote_2", "B"),
    }  # fmt: skip


@pytest.mark.parametrize(
    ("sheet", "options"),
    [
        ("paper,winner,loser\np1,bart,gpt\n", []),
        ("paper,winner,loser\np1,bart,gpt\n", ["--map", "better=winner"]),
        ("paper,better,worse\np1,bart,gpt\n", []),
        ("question_id,Losing model,Winning model,margin\np1,gpt,bart,2\n", []),
        ("winner_id,loser_id\np1-bart,p1-gpt\n", []),
        (f"paper,chosen,rejected,chosen_model,rejected_model\np1,{BART},{FREE},bart,gpt\n", []),
    ],
)
def test_winners_and_losers_are_votes(kinds, sheet, options):
    told = kinds.take("labels", sheet, "--as", "ana", *options)
    assert votes(kinds) == {("p1-gpt", "p1-bart", "ana", "B")}
    assert "for the first position" in told and "take this import back" not in told


@pytest.mark.parametrize(("head", "vote"), [("loser,winner", ""), ("left,right,vote", ",right")])
def test_in_a_study_from_votes_alone_names_that_recur_across_papers_are_systems(desk, head, vote):
    desk.take("labels", f"paper,{head}\np1,bart,gpt{vote}\np2,t5,bart{vote}\n", "--protocol", "preference")
    assert desk.fields("labels", "system_a", "system_b", "value") == [
        ("bart", "gpt", "B"),
        ("t5", "bart", "B"),
    ]


def advised(refusal):
    """The options at the end of a refusal's last line that has some."""
    return shlex.split(re.findall(r": ((?:--map \S+ ?)+)$", refusal, re.MULTILINE)[-1])


@pytest.mark.parametrize(("column", "cell"), [("is_tie", "1"), ("ending", "draw"), ("better", "A")])
def test_winners_beside_a_column_that_may_say_otherwise_are_not_guessed_at(kinds, column, cell):
    sheet = f"paper,winner,loser,{column}\n" + "p1,bart,gpt,\n" * 300 + f"p1,bart,t5,{cell}\n"
    refusal = kinds.refused("labels", sheet, "--as", "ana")
    assert f"{column} may hold ties or other votes" in refusal
    kinds.take("labels", sheet, "--as", "ana", *advised(refusal))
    assert votes(kinds) == {(loser, "p1-bart", "ana", "B") for loser in ("p1-gpt", "p1-t5")}


def test_winners_keep_their_reasons_and_need_the_question_where_there_are_two(desk):
    make(desk, PROTOCOL + "  - {name: fluent, unit: pair}\n")
    sheet = "paper,winner,loser,why\np1,bart,gpt,Same but shorter.\n"
    assert "--map question=:better" in desk.refused("labels", sheet)
    desk.take("labels", sheet, "--map", "question=:fluent", "--map", "why=why")
    assert set(desk.fields("labels", "question", "value")) == {("fluent", "B"), ("why", "Same but shorter.")}


@pytest.mark.parametrize("options", [[], ["--map", "better=pick"]])
def test_two_unread_columns_of_systems_are_advised_as_the_sides(kinds, options):
    sheet = "paper,x,y,pick\np1,bart,gpt,A\np1,t5,bart,B\n"
    refusal = kinds.refused("labels", sheet, *options)
    assert "--map system=x" not in refusal
    kinds.take("labels", sheet, "--as", "ana", "--map", "better=pick", *advised(refusal))
    assert votes(kinds) == VOTES


@pytest.mark.parametrize("protocol", [PROTOCOL, "questions: [{name: better, unit: pair}]"])
def test_a_ranking_is_told_what_a_question_on_pairs_needs(desk, protocol):
    make(desk, protocol)
    for options in ([], ["--map", "better=rank"]):
        refusal = desk.refused("labels", "paper,system,rank\np1,bart,1\np1,gpt,2\n", *options)
        assert "better needs a row for each two outputs" in refusal and "A ranking is not read" in refusal
        assert "--map better=" not in refusal


def test_rows_that_fit_two_tasks_are_told_once_how_to_choose(desk):
    tldrs = [row | {"id": f"tldr-{row['system']}", "task": "tldr"} for row in OUTPUTS[:3]]
    make(desk, outputs=OUTPUTS + tldrs)
    sheet = "paper,system_a,system_b,annotator,winner\np1,bart,gpt,ana,A\np1,t5,bart,ana,B\n"
    refusal = desk.refused("labels", sheet)
    assert refusal.count("--map task=:summary or --map task=:tldr") == 1 and "--map system" not in refusal
    assert 'the task "tldrs". The study has: summary, tldr' in desk.refused(
        "labels", sheet, "--map", "task=:tldrs"
    )
    assert "--map task=:tldr" in desk.refused("scores", "paper,system,own\np1,bart,1\n")
    desk.take("labels", sheet, "--map", "task=:summary")
    assert votes(desk) == VOTES


def test_rows_that_fit_two_samples_are_asked_for_ids(desk):
    make(desk, outputs=[*OUTPUTS, OUTPUTS[0] | {"id": "again", "output": "Once more."}])
    refusal = desk.refused("labels", "paper,system_a,system_b,winner\np1,bart,gpt,A\n")
    assert "--map output_a=COLUMN --map output_b=COLUMN" in refusal and "--map system" not in refusal


def test_pairs_are_refused_where_no_question_is_about_them(study):
    assert "--protocol preference" in study.refused("labels", "output_a,output_b,winner\na,b,A\n")
    assert "--protocol preference" in study.refused("labels", "winner,loser\na,b\n")
    assert "names two outputs" in study.refused("labels", "output,other,question,value\na,b,clarity,2\n")
    study.take("labels", "output,other,point,clarity\na,b,3,2\n", "--as", "ana")
    assert votes(study) == {("a", "", "ana", "2")}


def test_without_ties_only_equal_texts_may_tie(desk):
    make(desk, PROTOCOL.replace("better?", "better?, ties: false"))
    assert "ties: false" in desk.refused("labels", HEAD + "p1-bart,p1-gpt,ana,equal\n")
    desk.take("labels", HEAD + "p1-t5,p1-gpt,ana,tie\np1-gpt,p1-t5,ana,B\n")
    assert votes(desk) == {("p1-t5", "p1-gpt", "ana", "Tie"), ("p1-gpt", "p1-t5", "ana", "B")}
    assert desk.fields("labels", "shown") == [("",), ("",)]


def test_systems_that_are_named_like_sides_are_never_guessed_at(desk):
    make(desk, outputs=[row | {"system": name} for row, name in zip(OUTPUTS, "ABC", strict=False)])
    sheet = "paper,system_a,system_b,winner\np1,B,A,A\n"
    assert "--map winner=COLUMN" in desk.refused("labels", sheet)
    assert "--map winner=COLUMN" in desk.refused(
        "labels", HEAD + "p1-gpt,p1-bart,ana,A\np1-gpt,p1-t5,ana,C\n"
    )
    desk.take("labels", sheet, "--as", "names", "--map", "winner=winner")
    desk.take("labels", sheet, "--as", "sides", "--answer", "A=A")
    desk.take("labels", HEAD + "p1-gpt,p1-bart,ids,A\n")
    assert {vote[2:] for vote in votes(desk)} == {("names", "B"), ("sides", "A"), ("ids", "A")}


def test_a_winner_such_as_system_1_is_not_taken_for_the_first_side(desk):
    make(desk, outputs=[row | {"system": f"system_{number}"} for number, row in enumerate(OUTPUTS, 1)])
    assert "--map winner=COLUMN" in desk.refused("labels", HEAD + "p1-gpt,p1-bart,ana,system_1\n")


def test_a_column_for_each_rater_or_question_and_a_models_votes(kinds):
    kinds.take("labels", "output_a,output_b,ana,ben\np1-bart,p1-gpt,A,tie\n")
    kinds.take("labels", 'output_a,output_b,better,why\np1-t5,p1-bart,B,"A"\n', "--model", "judge")
    assert set(kinds.fields("labels", "annotator", "kind", "question", "value")) == {
        ("ana", "independent", "better", "A"),
        ("ben", "independent", "better", "Tie"),
        ("judge", "model", "better", "B"),
        ("judge", "model", "why", "A"),
    }


def test_label_studios_pairwise_result_is_found_by_its_texts(desk):
    make(desk, outputs=OUTPUTS[:2])
    data = {"sum1": FREE, "sum2": BART}
    tasks = label_studio(data, ("pairwise", {"selected": "right"}))
    desk.take("labels", tasks + label_studio(data, ("pairwise", {"selected": "none"})))
    assert votes(desk) == {("p1-gpt", "p1-bart", "ana", "B")}


def test_votes_alone_make_a_study(desk):
    sheet = "doc,system_a,system_b,winner\n" + "".join(f"d{n},x,y,x\n" for n in range(10))
    options = ("--protocol", "preference", "--as", "ana")
    assert "--map paper=COLUMN" in desk.refused("labels", sheet, *options)
    assert "No vote is against A" in desk.take("labels", sheet, *options, "--map", "paper=doc")
    assert set(desk.fields("labels", "system_a", "system_b", "value")) == {("x", "y", "A")}
    assert len(desk.rows("papers")) == 10
    desk.cli("check", "s.db")


def test_an_output_that_is_only_ever_b_keeps_its_text_its_claims_and_its_import(desk):
    make(desk, outputs=OUTPUTS[:1])
    late = [
        {
            "id": name,
            "paper": "p1",
            "system": name,
            "output": "<think>Let me see.</think>Nets shrink.",
        }
        for name in "xy"
    ]
    desk.take("outputs", late, name="late.jsonl")
    desk.take("labels", HEAD + "p1-bart,x,ana,A\n")
    with connect(Path("s.db")) as store:
        first, second = (outputs.find(store, name).key for name in ("p1-bart", "y"))
        pairs.add_assignments(store, "ben", {Unit(first, other=second): "independent"})
    refusal = desk.refused("outputs", [row | {"output": "New."} for row in late])
    assert "x, which has labels" in refusal and "y, which is assigned" in refusal
    assert "has labels" in desk.cli("import", "remove", "s.db", 2, code=1).stderr
    recut = str(desk.cli("claims", "s.db", "--recut", "--split", "plain"))
    assert "have labels: 1 output (x)" in recut and "are assigned: 1 output (y)" in recut
    desk.cli("import", "remove", "s.db", 3, "--labels")
    assert not votes(desk) and len(desk.rows("labels", history=True)) == 2


def test_the_recipes(kinds):
    page = (Path(__file__).parents[3] / "docs" / "recipes.md").read_text().partition("## Votes")[2]
    recipes = re.findall(r"^\| `(.+)` \| `(.+)` \| (?:none|`(.+)`) \|$", page, re.MULTILINE)
    assert len(recipes) == page.count("\n| `") > 0
    for number, (head, row, options) in enumerate(recipes):
        kinds.take("labels", f"{head}\n{row.replace('ana', f'r{number}')}\n", *options.split())
    assert votes(kinds) == {("p1-bart", "p1-gpt", f"r{number}", "B") for number in range(len(recipes))}


def test_published_votes_go_in_with_no_options(desk, shared):
    folder = shared / "data/pairs"
    desk.cli("import", "outputs", "s.db", folder / "outputs.jsonl", "--protocol", folder / "protocol.yaml")
    desk.cli("import", "labels", "s.db", folder / "pairs.csv")
    with (folder / "pairs.csv").open() as file:
        given = {
            (row["output_a"], row["output_b"], row["annotator"], row["value"]) for row in csv.DictReader(file)
        }
    assert votes(desk) == given
