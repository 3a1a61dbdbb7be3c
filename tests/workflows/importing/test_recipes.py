"""Each line of docs/recipes.md, run on an invented file of that tool's shape."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

import pytest

RECIPES = re.findall(
    r"^\| (.+?) \| `((?:papers|outputs|labels) .+)` \|$",
    (Path(__file__).parents[3] / "docs" / "recipes.md").read_text(),
    re.MULTILINE,
)
SOURCES = [
    "Bees were counted on twelve farms. Hedges doubled their number. Spraying in May halved it.",
    "Eels were tagged in three rivers. Most left for the sea in October. Weirs delayed them by a week.",
]
TEXTS = ["Hedges help bees. Sprays harm them.", "Eels leave in autumn. Weirs slow them."]
GOLD = ["Hedges doubled the bees.", "Weirs delayed the eels."]
PAPERS = list(zip(["d0", "d1"], SOURCES, TEXTS, GOLD, strict=True))


def chat(source, *more):
    return [
        {"role": "system", "content": "You write short summaries."},
        {"role": "user", "content": source},
        *more,
    ]


def reply(text):
    return {"role": "assistant", "content": text}


def sheet(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def batch_result(paper, text):
    body = {"model": "m1", "choices": [{"index": 0, "message": reply(text), "finish_reason": "stop"}]}
    return {
        "id": f"req_{paper}",
        "custom_id": paper,
        "response": {"status_code": 200, "body": body},
        "error": None,
    }


def harness_sample(number, source, text, gold):
    return {
        "doc_id": number,
        "doc": {"article": source, "highlights": gold},
        "target": gold,
        "arguments": {
            "gen_args_0": {"arg_0": f"Summarise this.\n{source}\nSummary:", "arg_1": {"until": ["\n"]}}
        },
        "resps": [[text]],
        "filtered_resps": [text],
        "filter": "none",
        "metrics": ["rouge1"],
        "rouge1": [gold, text],
    }


def inspect_sample(paper, source, text, gold):
    return {
        "id": paper,
        "epoch": 1,
        "input": source,
        "target": gold,
        "messages": chat(source, reply(text)),
        "output": {"model": "m1", "choices": [{"message": reply(text)}], "completion": text},
        "scores": {"graded": {"value": "C", "answer": text, "explanation": "It says what the paper found."}},
    }


def helm_state(paper, source, text, gold):
    references = [{"output": {"text": gold}, "tags": ["correct"]}]
    return {
        "instance": {"input": {"text": source}, "references": references, "split": "test", "id": paper},
        "train_trial_index": 0,
        "request": {
            "model": "m1",
            "prompt": f"Article: {source}\n\nSummarize the above article in 2 sentences.",
        },
        "result": {
            "success": True,
            "completions": [{"text": text, "logprob": -1.5, "tokens": [{"text": "A"}]}],
        },
    }


FILES = {
    "corpus.json": json.dumps(
        [
            {"id": p, "source": s, "introduction": g, "neighbors": [{"Lee, 2020": {"title": "Farms"}}]}
            for p, s, _, g in PAPERS
        ]
    ),
    "m1_naacl_2025_SHORT.jsonl": [{"pred": t, "label": g, "desc": "Write it."} for *_, t, g in PAPERS],
    "test.hypo": "\n".join(TEXTS) + "\n",
    "test.source": "\n".join(SOURCES),
    "test.target": "\r\n".join(GOLD) + "\r\n",
    **{f"sources/{paper}.txt": source for paper, source, *_ in PAPERS},
    **{f"runs/bart/{paper}.txt": text + "\n" for paper, _, text, _ in PAPERS},
    **{f"runs/t5/{paper}.md": gold for paper, *_, gold in PAPERS},
    "requests.jsonl": [
        {"custom_id": p, "method": "POST", "body": {"messages": chat(s)}} for p, s, *_ in PAPERS
    ],
    "results.jsonl": [batch_result(paper, text) for paper, _, text, _ in PAPERS],
    "chats.jsonl": [
        {"messages": chat(source, reply(text))[skip:]} for skip, (_, source, text, _) in enumerate(PAPERS)
    ],
    "turns.jsonl": [
        {"conversations": [{"from": "human", "value": s}, {"from": "gpt", "value": t}]}
        for _, s, t, _ in PAPERS
    ],
    "tuned.jsonl": [{"prompt": source, "predict": text, "label": gold} for _, source, text, gold in PAPERS],
    "parts.jsonl": [
        {
            "article": s,
            "message": {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": g}, {"type": "text", "text": t}],
            },
        }
        for _, s, t, g in PAPERS
    ],
    "samples.jsonl": [harness_sample(number, *paper[1:]) for number, paper in enumerate(PAPERS)],
    "log.json": json.dumps(
        {
            "version": 2,
            "samples": [inspect_sample(*paper) for paper in PAPERS],
            "reductions": [{"scorer": "graded"}],
            "eval": {"model": "m1"},
        },
        indent=1,
    ),
    "scenario_state.json": json.dumps(
        {"adapter_spec": {"model": "m1"}, "request_states": [helm_state(*paper) for paper in PAPERS]}
    ),
    "papers.json": json.dumps({p: {"source": s, "summaries": {"bart": t, "t5": g}} for p, s, t, g in PAPERS}),
    "rated.csv": sheet(
        ["doc_id", "system", "summary", "clarity", "worker_id"],
        *(
            [paper, "bart", text, rating, worker]
            for paper, _, text, _ in PAPERS
            for worker, rating in (("w1", 2), ("w2", 5))
        ),
    ),
    "argilla.jsonl": [
        {
            "id": "a",
            "status": "completed",
            "clarity.responses": [2, 5, 1],
            "clarity.responses.users": ["w1", "w2", "w3"],
            "clarity.responses.status": ["submitted", "submitted", "discarded"],
            "clarity.suggestion": 3,
        }
    ],
    "survey.csv": sheet(
        ["StartDate", "Status", "ResponseId", "a_clarity", "b_clarity"],
        ["Start Date", "Response Type", "Response ID", "How clear is this one?", "And this one?"],
        [json.dumps({"ImportId": name}) for name in ("startDate", "finished", "_recordId", "QID1", "QID2")],
        ["2025-03-01 09:00", "Survey Preview", "w0", 1, 1],
        ["2025-03-01 10:00", "IP Address", "w1", 2, ""],
        ["2025-03-01 11:00", "IP Address", "w2", 5, 4],
    ),
    "experts.jsonl": [{"id": "a", "experts": [{"clarity": 2, "fluent": "No"}, {"clarity": 5}]}],
    "votes.jsonl": [{"id": "a", "votes": {"w1": ["Supported", "Partial"], "w2": [None, "Unsupported"]}}],
    "sentences.jsonl": [
        {
            "id": "a",
            "sentences": [
                {
                    "sentence": "It is cheap.",
                    "responses": [
                        {"worker_id": "w1", "response": "Partial"},
                        {"worker_id": "w2", "response": "Unsupported"},
                    ],
                },
                {"sentence": "Pruning works.", "responses": [{"worker_id": "w1", "response": "Supported"}]},
            ],
        }
    ],
    "by_sentence.csv": sheet(
        ["doc_id", "model", "sent_idx", "sentence", "worker"],
        *(
            [paper, "bart", n, text.replace(". ", ".|").split("|")[n], worker]
            for n in (1, 0)
            for paper, _, text, _ in PAPERS
            for worker in "xy"
        ),
    ),
    "crowd.csv": "id,clarity\na,2\nb,4\na,2\n",
    "judge.csv": "id,clarity\na,3\n",
}


def outputs_of(system, has_references=False, texts=TEXTS):
    return [
        (system, s, t, [g] if has_references else []) for s, t, g in zip(SOURCES, texts, GOLD, strict=True)
    ]


TWO_RATERS = {("a", None, "w1", "clarity", "2"), ("a", None, "w2", "clarity", "5")}
VOTES = {
    ("a", 1, "w1", "support", "Supported"),
    ("a", 2, "w1", "support", "Partial"),
    ("a", 2, "w2", "support", "Unsupported"),
}
EXPECTED = {
    "outputs test.hypo": outputs_of("bart", has_references=True),
    "papers sources/": [],
    "papers corpus.json": [],
    "outputs m1_naacl_2025_SHORT.jsonl": outputs_of("m1/short", has_references=True),
    "outputs runs/bart/": outputs_of("bart") + outputs_of("t5", texts=GOLD),
    "papers requests.jsonl": [],
    "outputs results.jsonl": outputs_of("m1"),
    "outputs chats.jsonl": outputs_of(""),
    "outputs samples.jsonl": outputs_of("pythia", has_references=True),
    "outputs log.json": outputs_of("m1", has_references=True),
    "outputs scenario_state.json": outputs_of("m1", has_references=True),
    "outputs papers.json": outputs_of("bart") + outputs_of("t5", texts=GOLD),
    "outputs rated.csv": outputs_of("bart"),
    "outputs by_sentence.csv": outputs_of(
        "bart", texts=[text.replace(". ", ".|").split("|") for text in TEXTS]
    ),
    "labels crowd.csv": {
        ("a", None, "rater 1", "clarity", "2"),
        ("a", None, "rater 2", "clarity", "2"),
        ("b", None, "rater 1", "clarity", "4"),
    },
    "labels rated.csv": {
        (f"{p}-bart", None, w, "clarity", v) for p in ("d0", "d1") for w, v in (("w1", "2"), ("w2", "5"))
    },
    "labels argilla.jsonl": TWO_RATERS,
    "labels survey.csv": TWO_RATERS | {("b", None, "w2", "clarity", "4")},
    "labels experts.jsonl": {
        ("a", None, "expert 1", "clarity", "2"),
        ("a", None, "expert 1", "fluent", "No"),
        ("a", None, "expert 2", "clarity", "5"),
    },
    "labels votes.jsonl": VOTES,
    "labels sentences.jsonl": VOTES,
    "labels test.parquet": {
        ("a", 1, "gold", "support", "Supported"),
        ("b", 1, "gold", "support", "Unsupported"),
    },
    "labels judge.csv": {("a", None, "my-judge", "clarity", "3")},
}
BEFORE = {
    "outputs m1_naacl_2025_SHORT.jsonl": "papers corpus.json",
    "outputs runs/bart/": "papers sources/",
    "outputs results.jsonl": "papers requests.jsonl",
    "outputs rated.csv": "papers sources/",
    "outputs by_sentence.csv": "papers sources/",
    "labels rated.csv": "outputs rated.csv",
}
COMMANDS = {
    " ".join(shlex.split(command)[:3:2]): shlex.split(command.replace("study.db", "s.db"))
    for _, command in RECIPES
}


@pytest.fixture
def files(desk):
    for name, content in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        desk.save(name, content)
    return desk


def save_class_labels(path, names, **columns):
    """A Parquet file whose `label` column is a ClassLabel, as `datasets` notes it."""
    pyarrow = pytest.importorskip("pyarrow")
    from pyarrow import parquet

    feature = {"names": names, "_type": "ClassLabel"}
    is_list = isinstance(columns["label"][0], list)
    features = {
        "id": {"dtype": "string", "_type": "Value"},
        "label": {"feature": feature, "_type": "Sequence"} if is_list else feature,
    }
    noted = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pyarrow.table(columns).replace_schema_metadata(noted), path)


def stored_outputs(desk):
    sources = dict(desk.fields("papers", "id", "source"))
    rows = desk.fields("outputs", "system", "paper", "output", "reference")
    return sorted((system, sources[paper], text, reference) for system, paper, text, reference in rows)


def test_every_recipe_has_a_right_result_here():
    assert COMMANDS.keys() == EXPECTED.keys()
    assert len(COMMANDS) == len(RECIPES)


@pytest.mark.parametrize("recipe", COMMANDS)
def test_recipe(files, recipe):
    kind = COMMANDS[recipe][0]
    if recipe.endswith(".parquet"):
        save_class_labels(
            "test.parquet",
            ["supported", "not_supported"],
            id=["a", "a", "b"],
            claim=[1, 2, 1],
            label=[0, -1, 1],
        )
    if recipe in BEFORE:
        before = COMMANDS[BEFORE[recipe]]
        files.cli("import", *before, *(["--protocol", "p.yaml"] if before[0] == "outputs" else []))
    elif kind == "labels":
        files.with_outputs()
    assert "Warning" not in files.cli("import", *COMMANDS[recipe]).stderr
    if kind == "papers":
        assert files.fields("papers", "id", "source") == [paper[:2] for paper in PAPERS]
    elif kind == "outputs":
        assert stored_outputs(files) == sorted(EXPECTED[recipe])
        assert {
            len(claims) for text, claims in files.fields("outputs", "output", "claims") if text not in GOLD
        } == {2}
    else:
        assert files.answers() == EXPECTED[recipe]


@pytest.mark.parametrize(
    "name",
    [
        "results.jsonl",
        "chats.jsonl",
        "samples.jsonl",
        "log.json",
        "scenario_state.json",
        "turns.jsonl",
        "tuned.jsonl",
        "parts.jsonl",
    ],
)
def test_the_options_that_a_refusal_suggests_are_right(files, name):
    if name == "results.jsonl":
        files.cli("import", *COMMANDS["papers requests.jsonl"])
    told = files.cli("import", "outputs", "s.db", name, code=1).stderr
    options = shlex.split(re.search(r"(?:its cells:|as in) (--.*)", told)[1])
    assert "Warning" not in files.cli("import", "outputs", "s.db", name, *options).stderr
    assert [row[1:3] for row in stored_outputs(files)] == list(zip(SOURCES, TEXTS, strict=True))


@pytest.mark.parametrize("name", ["argilla.jsonl", "experts.jsonl"])
def test_the_options_that_a_refusal_of_labels_suggests_are_right(files, name):
    told = files.with_outputs().cli("import", "labels", "s.db", name, code=1).stderr
    files.cli(
        "import",
        "labels",
        "s.db",
        name,
        "--as",
        "expert",
        *shlex.split(re.search(r"as in (--.*?), or", told)[1]),
    )
    assert files.answers() == EXPECTED[f"labels {name}"]


@pytest.mark.parametrize(
    ("names", "options", "recodes", "expected"),
    [
        (["1", "2", "3"], [1, 2, 3], [], ["3", "1"]),
        (["wrong", "unsure", "right"], [0, 1, 2], [], ["2", "0"]),
        (["wrong", "unsure", "right"], ["Bad", "Good"], ["0=Bad", "2=Good"], ["Good", "Bad"]),
        (["wrong", "unsure", "right"], ["Bad", "Good"], ["wrong=Bad", "right=Good"], ["Good", "Bad"]),
        (["1", "2", "3"], [1, 2, 3], ["0=1", "1=2", "2=3"], ["3", "1"]),
        (["1", "2", "3"], ["Bad", "Good"], ["1=Bad", "2=Bad", "3=Good"], ["Good", "Bad"]),
    ],
)
def test_a_class_is_read_by_its_name_unless_only_its_number_is_meant(
    study, names, options, recodes, expected
):
    save_class_labels("l.parquet", names, id=["a"], label=[[2, 0]])
    study.save("q.yaml", json.dumps({"questions": [{"name": "q", "unit": "claim", "options": options}]}))
    answers = [word for recode in recodes for word in ("--answer", recode)]
    study.cli("import", "labels", "s.db", "l.parquet", "--protocol", "q.yaml", *answers)
    assert study.fields("labels", "claim", "value") == list(enumerate(expected, 1))
