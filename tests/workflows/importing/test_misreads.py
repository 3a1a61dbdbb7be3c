"""A file that could be misread gets a warning or a refusal, and the options that it suggests are right."""

import re
import shlex
from pathlib import Path

import pytest

from sciread import open_study
from sciread.errors import SciReadError
from sciread.workflows.importing.files import import_files
from tests.support.desk import OUTPUTS
from tests.support.terminal import Sciread

TALKS = [
    f"The council of town {n} met on Monday. It voted to close the pool and to mend the library's roof."
    for n in range(3)
]
MINUTES = [f"Town {n} shuts its pool." for n in range(3)]
GUESSES = [f"Town {n} opens a new pool." for n in range(3)]


def rows(**columns):
    size = max(len(values) for values in columns.values() if isinstance(values, list))
    return [{name: v[n] if isinstance(v, list) else v for name, v in columns.items()} for n in range(size)]


def mend(desk, kind, told, *options, name=None):
    """Do what a warning or refusal says: take the import back if need be, and repeat it with the first advice."""
    if undo := re.search(r"take this import back: sciread (.*)", told):
        desk.cli(*shlex.split(undo[1]))
    advice = re.search(
        r"^(?:Warning:|Those rows|Its columns are|.* holds the study's).*?: (--.*?)(?:\. .*)?$",
        told,
        re.MULTILINE,
    )
    name = name or f"{kind}.jsonl"
    assert "Warning" not in desk.cli("import", kind, "s.db", name, *options, *shlex.split(advice[1])).stderr


@pytest.mark.parametrize(
    "content",
    [
        rows(doc_id=["a", "b", "c"], source="councils", talk=TALKS, output=MINUTES),
        rows(
            source=[f"https://example.org/{n}" for n in range(3)],
            meta=[{"body": talk} for talk in TALKS],
            output=MINUTES,
        ),
        rows(doc_id=["a", "b", "c"], input="Write the minutes of this meeting.", talk=TALKS, output=MINUTES),
        rows(context=[f"Town {n} met." for n in range(3)], talk=TALKS, output=MINUTES),
        rows(doc_id=["a", "b", "c"], talk=TALKS, output=MINUTES),
    ],
)
def test_a_source_that_is_not_one(desk, content):
    mend(desk, "outputs", desk.take("outputs", content))
    assert desk.fields("papers", "source") == [(talk,) for talk in TALKS]


def test_a_source_and_an_output_that_are_swapped(desk):
    mend(desk, "outputs", desk.take("outputs", rows(input=MINUTES, output=[talk * 3 for talk in TALKS])))
    assert desk.fields("outputs", "output") == [(text,) for text in MINUTES]


def test_an_unread_column_that_names_the_studys_papers(desk):
    desk.take("papers", rows(id=["x", "y", "z"], source=TALKS))
    mend(desk, "outputs", desk.take("outputs", rows(meeting=["x", "y", "z"], output=MINUTES)))
    assert desk.fields("outputs", "paper") == [("x",), ("y",), ("z",)]


@pytest.mark.parametrize("name", ["prediction", "llama_generation", "mine"])
def test_gold_text_beside_the_prediction(desk, name):
    content = rows(instruction="Write the minutes.", input=TALKS, output=MINUTES, **{name: GUESSES})
    mend(desk, "outputs", desk.take("outputs", content).replace(". If it is the reference", ". "))
    assert desk.fields("outputs", "output") == [(text,) for text in GUESSES]


@pytest.mark.parametrize(
    ("columns", "field", "expected"),
    [
        ({"writer": ["x"] * 3 + ["y"] * 3, "row": list(range(6))}, "system", {"x", "y"}),
        ({"model": "m", "shots": [0] * 3 + [5] * 3, "seconds": [1, 2, 3, 4, 5, 6]}, "system", {"m-0", "m-5"}),
        ({"meta": [{"policy": name} for name in "xxxyyy"]}, "system", {"x", "y"}),
        ({"model": "m", "kind": ["tldr"] * 3 + ["abstract"] * 3}, "task", {"tldr", "abstract"}),
    ],
)
def test_systems_that_are_pooled(desk, columns, field, expected):
    mend(desk, "outputs", desk.take("outputs", rows(source=TALKS * 2, output=MINUTES + GUESSES, **columns)))
    assert {value for (value,) in desk.fields("outputs", field)} == expected


def test_a_prediction_that_once_equals_the_gold_text_is_still_noticed(desk):
    content = rows(input=TALKS, output=MINUTES, prediction=[MINUTES[0], *GUESSES[1:]])
    assert "--map output=prediction" in desk.take("outputs", content)


def test_a_column_of_systems_is_noticed_where_each_paper_has_one_output(desk):
    mend(desk, "outputs", desk.take("outputs", rows(source=TALKS, output=MINUTES, LLM=["x", "y", "x"])))
    assert desk.fields("outputs", "system") == [("x",), ("y",), ("x",)]


def test_one_id_for_outputs_that_an_unread_column_tells_apart(desk):
    content = rows(
        id=["a", "b", "c"] * 2, source=TALKS * 2, output=MINUTES + GUESSES, writer=["x"] * 3 + ["y"] * 3
    )
    mend(desk, "outputs", desk.refused("outputs", content))
    assert desk.fields("outputs", "id", "system")[2:4] == [("c-x", "x"), ("a-y", "y")]


@pytest.mark.parametrize("paper_column", ["doc_id", "meeting_id"])
def test_a_row_for_each_rater(desk, paper_column):
    content = rows(
        source=TALKS * 2,
        output=MINUTES * 2,
        model="m",
        who=["x"] * 3 + ["y"] * 3,
        **{paper_column: ["a", "b", "c"] * 2},
    )
    mend(desk, "outputs", desk.take("outputs", content))
    assert desk.fields("outputs", "id") == [("a-m",), ("b-m",), ("c-m",)]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (rows(source=TALKS, output=MINUTES, reference=MINUTES), "the very text of their reference"),
        (rows(source=TALKS, output="Error: rate limit reached."), "Many papers have the very same output"),
        (rows(source=TALKS * 2, output=MINUTES + GUESSES), "several outputs of one system"),
        (rows(paper=["a", "b", "c"], source=TALKS[0], output=MINUTES), "is the same in all rows"),
    ],
)
def test_doubts_that_no_column_settles(desk, content, warning):
    assert warning in desk.take("outputs", content)


@pytest.mark.parametrize(
    "content",
    [
        OUTPUTS,
        rows(source=TALKS * 2, output=MINUTES + GUESSES, model="m", seed=[1, 1, 1, 2, 2, 2]),
        rows(
            source=TALKS, output=MINUTES, prompt=[f"Sum this up. {talk}" for talk in TALKS], comment=GUESSES
        ),
        rows(source=MINUTES, output=[talk * 3 for talk in TALKS], task="introduction"),
        rows(source=TALKS * 2, output=MINUTES * 2, system=["x"] * 3 + ["y"] * 3),
    ],
)
def test_a_sound_file_gets_no_warning(desk, content):
    assert "Warning" not in desk.take("outputs", content)


@pytest.mark.parametrize(("field", "what"), [("id", "id"), ("system", "system")])
def test_outputs_that_the_study_had_already(study, field, what):
    again = [row | {"id": f"new-{row['id']}", field: f"new-{row[field]}"} for row in OUTPUTS]
    told = study.take("outputs", again, name="again.jsonl")
    assert f"Added again, for another {what}, and so counted twice: 3 of 3 outputs (new-a is a)" in told
    study.cli(*shlex.split(re.search(r"take this import back: sciread (.*)", told)[1]))
    assert len(study.rows("outputs")) == 3


def numbered(texts):
    return rows(id=["d0", "d1", "d2"], source=TALKS, output=texts)


@pytest.mark.parametrize("together", [False, True])
def test_a_second_systems_file_with_the_same_ids(desk, together):
    second = [MINUTES[0], *GUESSES[1:]]  # The two agree on one paper.
    names = [desk.save("x.jsonl", numbered(MINUTES)), desk.save("y.jsonl", numbered(second))]
    for files in [names] if together else [names[:1], names[1:]]:
        desk.cli("import", "outputs", "s.db", *files, "--map", "system=@file", "--protocol", "p.yaml")
    stored = desk.fields("outputs", "system", "output")
    assert sorted(stored) == sorted([("x", text) for text in MINUTES] + [("y", text) for text in second])
    ids = [output_id for (output_id,) in desk.fields("outputs", "id")]
    assert ids[:3] == ["d0", "d1", "d2"]
    assert all(output_id.endswith("-summary-y") for output_id in ids[3:])

    assert "it fits several outputs" in desk.refused("labels", "id,rater,clarity\nd1,ana,2\n")
    desk.take("labels", "id,system,rater,clarity\nd1,x,ana,2\nd1,y,ana,5\n")
    texts = dict(desk.fields("outputs", "id", "output"))
    assert {(texts[output], value) for output, value in desk.fields("labels", "output", "value")} == {
        (MINUTES[1], "2"),
        (GUESSES[1], "5"),
    }
    desk.cli("export", "labels", "s.db", "-o", "own.jsonl")
    assert "2 unchanged labels" in desk.cli("import", "labels", "s.db", "own.jsonl").stderr

    corrected = numbered([*second[:2], "Town 2 mends a roof."])[::-1]
    assert "1 changed output" in desk.take("outputs", corrected, "--map", "system=@file", name="y.jsonl")
    assert len(desk.rows("outputs")) == 6


def test_a_file_that_changes_only_the_system_renames_it(desk):
    desk.take("outputs", numbered(MINUTES), "--map", "system=:x")
    desk.take("outputs", numbered(MINUTES), "--map", "system=:y")
    assert desk.fields("outputs", "id", "system") == [("d0", "y"), ("d1", "y"), ("d2", "y")]


@pytest.mark.parametrize(
    ("kind", "content", "fault"),
    [
        (
            "labels",
            "id,output,clarity\na,Pruning works well.,4\n",
            'row 2: a is "Pruning works. It is cheap." in the study',
        ),
        ("labels", "id,prediction,clarity\na,Yes. Pruning works. It is cheap.,4\n", "row 2: a is"),
        ("labels", "id,summary,clarity\na,Pruning is dear.,4\nb,Pruning is free.,4\n", "row 2: a is"),
        ("labels", "id,summary,clarity\nb,Pruning is free.,4\na,Pruning is dear.,4\n", "row 3: a is"),
        ("labels", "id,paper,clarity\na,p2,4\n", "row 2: a is an output of the paper p1, not of p2"),
        ("scores", "id,paper,bleurt\na,p2,0.4\n", "row 2: a is an output of the paper p1, not of p2"),
        (
            "scores",
            "paper,system,output,bleurt\np1,gpt,Pruning is dear.,0.4\n",
            'row 2: b is "Pruning is free."',
        ),
    ],
)
def test_an_id_does_not_win_over_another_text_or_paper(study, kind, content, fault):
    assert fault in study.refused(kind, content)
    assert study.rows(kind) == []


@pytest.mark.parametrize(
    ("column", "cell", "options"),
    [
        ("output", "<p>pruning works -  it is cheap</p>", []),
        ("output", "Pruning works. It is…", []),
        ("output", "It is cheap.", []),
        ("text", "We prune.", []),
        ("output", "Pruning works well.", ["--map", "text="]),
    ],
)
def test_a_text_that_does_not_contradict_the_id(study, column, cell, options):
    assert "Warning" not in study.take("labels", f"id,{column},rater,clarity\na,{cell},ana,4\n", *options)
    assert study.answers() == {("a", None, "ana", "clarity", "4")}


def test_a_column_that_may_hold_some_other_text_is_only_doubted(study):
    assert "are not those of the outputs" in study.take(
        "labels", "id,summary,clarity\na,I liked this one.,4\n"
    )


@pytest.mark.parametrize(
    ("cells", "code"),
    [
        ({"id": ["a", "a"], "clarity": [1, 3], "who": ["x", "y"], "when": ["2025-01-01", "2025-01-02"]}, 1),
        ({"id": ["a", "a"], "clarity": [3, 3], "who": ["x", "y"]}, 0),
        ({"id": ["a", "b"], "clarity": [1, 3], "Participant": ["x", "y"]}, 0),
    ],
)
def test_raters_that_are_pooled(study, cells, code):
    told = study.take("labels", rows(**cells), code=code)
    assert "Keep one" not in told
    mend(study, "labels", told)
    assert sorted(study.fields("labels", "annotator", "value")) == [
        ("x", str(cells["clarity"][0])),
        ("y", "3"),
    ]
    assert {row["annotator"] for row in open_study("s.db").report(resamples=100)["annotators"]} == {"x", "y"}


def test_systems_that_are_pooled_in_ratings_alone(desk):
    content = rows(id=["d", "d"], rater="ana", clarity=[1, 3], writer=["x", "y"])
    mend(desk, "labels", desk.refused("labels", content, "--protocol", "p.yaml"), "--protocol", "p.yaml")
    assert desk.fields("outputs", "paper", "system") == [("d", "x"), ("d", "y")]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (rows(paper=["p1", "p1"], writer=["bart", "gpt"], clarity=[1, 3]), []),
        (rows(paper=["p1"], bart=1, gpt=3), []),
    ],
)
def test_the_studys_systems_in_a_place_where_they_were_not_read(study, content, options):
    mend(study, "labels", study.refused("labels", content, *options), *options)
    assert study.fields("labels", "output", "value") == [("a", "1"), ("b", "3")]


def test_rs_missing_value_is_questioned(study):
    told = study.take("labels", '"id","ana","ben"\n"a",3,NA\n"b",NA,4\n')
    mend(study, "labels", told, name="labels.csv")
    assert study.answers() == {("a", None, "ana", "clarity", "3"), ("b", None, "ben", "clarity", "4")}
    assert "Warning" not in study.take("labels", "id,rater,clarity\n007,ana,NA\n", "--answer", "NA=NA")
    assert "Warning" not in study.take("labels", "id,rater,clarity\n007,ben,can't tell\n")


def test_a_models_labels_never_count_as_a_persons(study):
    assert "--model NAME" in study.take("labels", "id,rater,clarity\na,GPT-4o,3\n", study="s.db")
    study.cli("import", "remove", "s.db", "2", "--labels")
    study.take("labels", "id,ana,ben\na,3,3\nb,1,1\n007,5,5\n")
    assert "Model: critic" in study.take(
        "labels", "id,clarity\na,1\nb,5\n007,3\n", "--model", "critic", name="j.csv"
    )
    assert set(study.fields("labels", "annotator", "kind")) == {
        ("ana", "independent"),
        ("ben", "independent"),
        ("critic", "model"),
    }
    report = open_study("s.db").report(resamples=100)
    assert {row["annotator"] for row in report["annotators"]} == {"ana", "ben"}
    assert "critic" in str(report["judge_agreement"])
    assert "--model takes those of one" in study.refused("labels", "id,ana,ben\na,3,3\n", "--model", "critic")


def test_taking_labels_back_restores_what_counted_and_keeps_later_answers(study):
    study.take("labels", "id,rater,clarity\na,ana,1\nb,ana,1\n")
    study.take("labels", "id,rater,clarity\na,ana,2\nb,ana,2\n007,ana,2\n")
    study.take("labels", "id,rater,clarity\nb,ana,3\n")
    assert "--labels" in study.cli("import", "remove", "s.db", "3", code=1).stderr
    study.cli("import", "remove", "s.db", "3", "--labels")
    assert study.answers() == {("a", None, "ana", "clarity", "1"), ("b", None, "ana", "clarity", "3")}
    assert len(study.rows("labels", history=True)) == 8
    study.cli("check", "s.db")


def test_a_name_as_the_source_of_papers(desk):
    mend(desk, "papers", desk.take("papers", rows(id=["a", "b", "c"], source="councils", source_info=TALKS)))
    assert desk.fields("papers", "source") == [(talk,) for talk in TALKS]


def test_an_unread_id_of_papers(desk):
    content = rows(meeting_id=["a", "b", "c"] * 2, model=["x"] * 3 + ["y"] * 3, output=MINUTES + GUESSES)
    mend(desk, "outputs", desk.take("outputs", content))
    assert desk.fields("papers", "id") == [("a",), ("b",), ("c",)]


def test_a_row_for_each_sentence(desk):
    content = rows(source=TALKS * 2, sent_idx=[1, 1, 1, 2, 2, 2], output=MINUTES + GUESSES)
    mend(desk, "outputs", desk.take("outputs", content))
    claims = [[claim["text"] for claim in claims] for (claims,) in desk.fields("outputs", "claims")]
    assert claims == [list(pair) for pair in zip(MINUTES, GUESSES, strict=True)]


def test_lists_of_whole_outputs_with_their_ratings_beside_them(desk):
    texts = [f"{MINUTES[0]} It was old.", f"{GUESSES[0]} It is blue."]
    content = [{"paper": "d", "source": TALKS[0], "predictions": texts, "clarity": [2, 5]}]
    mend(desk, "outputs", desk.take("outputs", content, "--protocol", "p.yaml"), "--protocol", "p.yaml")
    told = desk.take("labels", content, "--rows", "predictions", "--map", "system=@key")
    mend(desk, "labels", told, "--map", "system=@key", "--as", "ana")
    assert desk.fields("labels", "output", "value") == [("d-summary-1", "2"), ("d-summary-2", "5")]


def test_outputs_by_system_in_objects_of_their_own(desk):
    by_system = {"x": {"system_summary": MINUTES[0], "n": 1}, "y": {"system_summary": GUESSES[0], "n": 2}}
    content = [{"id": "d", "system_summaries": by_system}]
    options = shlex.split(re.search("its cells: (.*)", desk.refused("outputs", content))[1])
    told = desk.refused("outputs", content, *options)
    desk.take("outputs", content, *options, *shlex.split(re.search("names their paper: (.*)", told)[1]))
    assert desk.fields("outputs", "paper", "system", "output") == [
        ("d", "x", MINUTES[0]),
        ("d", "y", GUESSES[0]),
    ]


def test_one_id_for_the_samples_of_one_system(desk):
    content = rows(
        id=["a", "b", "c"] * 2, source=TALKS * 2, output=MINUTES + GUESSES, epoch=[1] * 3 + [2] * 3, meta={}
    )
    mend(desk, "outputs", desk.refused("outputs", content))
    assert desk.fields("outputs", "id", "system")[2:4] == [("c-1", ""), ("a-2", "")]


def test_a_row_of_ratings_is_not_the_header_where_columns_are_mapped_by_number(study):
    sheet = "Which,Who,How clear,Reads well\na,ana,3,Yes\nb,ana,1,No\n"
    study.take(
        "labels",
        sheet.replace("ana", "2"),
        "--map",
        "output=#1",
        "--map",
        "annotator=#2",
        "--map",
        "clarity=#3",
    )
    assert study.fields("labels", "output", "value") == [("a", "3"), ("b", "1")]


def test_a_second_group_of_numbered_raters_does_not_answer_for_the_first(study):
    content = [{"id": "a", "experts": [{"clarity": 1}], "crowd": [{"clarity": 5}]}]
    study.take("labels", content, "--rows", "experts", "--map", "annotator=@key")
    assert "--as NAME" in study.refused("labels", content, "--rows", "crowd", "--map", "annotator=@key")
    study.take("labels", content, "--rows", "crowd", "--map", "annotator=@key", "--as", "worker")
    assert study.fields("labels", "annotator", "value") == [("rater 1", "1"), ("worker 1", "5")]


def test_a_source_finds_the_output_where_nothing_else_names_it(study):
    study.take("labels", [{"article": "Nets are slow.", "clarity": 2}])
    assert study.fields("labels", "output", "value") == [("007", "2")]


def test_annotating_a_doubtful_file_says_so_on_the_screen(desk):
    desk.save("gold.jsonl", rows(input=TALKS, output=MINUTES, prediction=GUESSES))
    with Sciread("annotate", "gold.jsonl", "--as", "ana") as terminal:
        terminal.sees("gold.jsonl may be misread")


def test_an_option_that_is_dropped_while_its_labels_come_in(study):
    def drop_option(line):
        study.cli("protocol", "s.db", study.save("q.yaml", Path("p.yaml").read_text().replace(", 5]", "]")))

    sheet = Path(study.save("l.csv", "id,rater,clarity\na,ana,5\n"))
    with pytest.raises(SciReadError, match="clarity was changed while this import ran"):
        import_files(Path("s.db"), "labels", [sheet], tell=drop_option)
    assert study.rows("labels") == []
