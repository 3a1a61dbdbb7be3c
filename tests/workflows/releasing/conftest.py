"""A study that has everything, and its releases, made once for all the tests."""

import json
import random
import re
import shlex
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import pytest

from sciread.cli import application
from sciread.records.flags import Passage
from sciread.records.labels import EQUAL_TEXTS, Label, Mark
from sciread.records.protocol import Question
from sciread.records.scores import Measure, Score
from sciread.store import labels, outputs, protocols, reviews, scores, settings, team
from sciread.workflows.annotating import review
from sciread.workflows.releasing.release import ReleaseOptions, release
from sciread.workflows.study import connect
from tests.support.builders import add_labels

PEOPLE = ("Zofia Qvist", "yusuf", "xiomara.wrobel@uni.example")
"""In the order of their first labels, which is not that of the alphabet."""
NAMES = ("zofia", "qvist", "yusuf", "xiomara", "wrobel", "spamford", "idlewild", "quillon")
PRIVATE = ("10.1.2.3", "/home/", "sk-abcdefghijklmnop", "555-0100", "uni.example")
SOURCE_WORDS = ("zanzibar", "pelican", "marzipan", "obsidian", "tundra")
"""Each is in one field of the papers, and in nothing that a system wrote."""
PROTOCOL = """name: yusuf's protocol
contact: Quillon, 555-0100
guidelines: "Read it all. Ask Quillon or yusuf.\\n```\\n# <b>Be</b> fair"
questions:
  - {name: better, unit: pair, prompt: Which is better?}
  - {name: covered, unit: point, options: [Missing, Partly, Covered]}
  - {name: support, unit: claim, options: [Unsupported, Partial, Supported]}
  - {name: clarity, unit: output, options: [Poor, Fair, Good], anchors: {Poor: As Zofia showed.}}
  - {name: faults, unit: output, options: [Wordy, Off topic], multiple: true}
  - {name: mend, unit: output, text: true, optional: true, prompt: What should Quillon change?}
"""
QUOTE = "prune the zanzibar network number three by half"


def sciread(*arguments):
    assert not application()(list(map(str, arguments)), standalone_mode=False)


def _abstract(n):
    return f"We {QUOTE}. It keeps {70 + n} percent of its accuracy."


def _rows(rng):
    for n in range(8):
        paper = {
            "paper": f"p{n}",
            "title": f"Pruning net {n}",
            "abstract": _abstract(n),
            "source": f"The pelican method is set out at length for net {n}. The code is public.",
            "contributions": [f"A marzipan way to prune net {n}.", "It costs next to nothing."],
            "reference": f"Pruning obsidian net {n} keeps its accuracy. It is cheap to do so.",
            "submitted": f"2021-03-0{n + 1}" if n else "",
        }
        texts = {
            "bart": f"Net {n} is pruned. It keeps {70 + n + rng.choice([0, 9])} percent.",
            "t5": [f"Net {n} gets smaller.", "It is nearly free, they say."],
            "authors": paper["reference"],
        }
        for system, text in texts.items():
            kept = {
                "size": 7 if system == "bart" else "large",
                "checked_by_yusuf": "Zofia",
                "file": f"/home/quillon/runs/{system}.txt",
                "prompt_text": "Summarise the tundra paper that follows in two sentences.",
                "api_key": "abc",
            }
            yield {"id": f"{system}{n}", "system": system, "output": text} | paper | kept


def _answer(rng, name, some, day, **more):
    with connect(Path("quillon.db")) as store:
        protocol, given = protocols.current(store), []
        shared = {"time": f"2026-03-{day:02}T10:00:00.000+00:00", "guidelines_hash": protocol.guidelines_hash}
        for output in some:
            for unit, asked in protocol.places(output, 2):
                question, remarks = protocol.question(asked), {}
                value = (
                    f"Tell YUSUF it says {QUOTE}. -{name}" if question.text else rng.choice(question.options)
                )
                if question.multiple:
                    value = Question.value_of(rng.sample(question.options, rng.randrange(3)))
                if value == "Unsupported":
                    remarks = {
                        "note": f"Spamford's view, and idlewild_2's: “{QUOTE}”. Mail {PEOPLE[2]}. {name}",
                        "spans": (Mark(0, 3, "number"),),
                        "evidence": (Passage("abstract", 3, 3 + len(QUOTE), QUOTE),),
                    }
                given.append(
                    Label(
                        **unit._asdict(), annotator=name, question=asked, value=value, wording=question.prompt,
                        options_hash=question.options_hash, seconds=rng.uniform(1, 60), shown="full text",
                        id=f"{name}-{rng.random()}", **shared, **remarks, **more,
                    )
                )  # fmt: skip
        for first, second in pairwise(some):
            if first.paper == second.paper:
                vote = rng.choice(["A", "B", "Tie"])
                given.append(Label(first.key, 0, name, "better", vote, other=second.key, **shared, **more))
        add_labels(store, given)


def _build():
    rng, study = random.Random(0), Path("quillon.db")
    Path("p.yaml").write_text(PROTOCOL)
    Path("yusuf.jsonl").write_text("".join(json.dumps(row) + "\n" for row in _rows(rng)))
    Path("practice.csv").write_text(
        f"output,claim,question,value,explanation\nbart0,1,support,Partial,Qvist: {QUOTE}\n"
    )
    Path("checks.csv").write_text("output,claim,question,value\nt50,1,support,Supported\n")
    sciread("import", "outputs", study, "yusuf.jsonl", "--protocol", "p.yaml")
    sciread("score", study, "--metrics", "rouge1")
    sciread("flag", study)
    everyone = ",".join([*PEOPLE, "spamford", "idlewild"])
    sciread("assign", study, "--annotators", everyone, "--practice", "practice.csv", "--checks", "checks.csv")
    with connect(study) as store:
        practice, check, _, *rest = outputs.stream(store)
        generation = {
            "model": "/home/quillon/m.gguf",
            "prompt": _abstract(1),
            "settings": {"api_key": "k", "seed": 1},
        }
        store.execute("UPDATE output_rows SET generation = ? WHERE id = 'bart1'", [json.dumps(generation)])
    _answer(rng, "spamford", rest[:3], 1)
    for day, name in enumerate(PEOPLE, 2):
        _answer(rng, name, rest, day)
        _answer(rng, name, [practice], day, kind="practice")
        _answer(rng, name, [check], day, kind="check")
    _answer(rng, "judge-7b", rest, 5, kind="model")
    _answer(rng, "quillon", rest[:6], 6, kind="adjudication")
    _answer(rng, PEOPLE[0], rest[6:12], 7, others_seen="yes")
    sciread("assign", study, "--set-aside", "spamford")
    Path("p.yaml").write_text(PROTOCOL.replace("Read it all", "Numbers count").replace("Fair,", "Decent,"))
    sciread("protocol", study, "p.yaml")
    for day, name in enumerate(PEOPLE[:2], 8):
        _answer(rng, name, rest[:9], day, round=2, redo="all")
    review.sample(study, "quillon", 12).close()
    with connect(study) as store:
        drawn = reviews.samples(store)[0].claims
        answers = ["Unsupported", "Partial", "Supported"]
        labels.append(
            store, [Label(*each[:2], "quillon", "support", rng.choice(answers), "review") for each in drawn]
        )
        tie = Label(rest[0].key, 0, "yusuf", "better", "Tie", other=rest[2].key, shown=EQUAL_TEXTS)
        labels.append(store, [tie, Label(rest[-1].key, 0, "yusuf", "clarity", None)])
        signature = "model:/home/quillon/m.gguf|at:http://10.1.2.3:8000/v1"
        note = f"Asked with sk-abcdefghijklmnop by yusuf: {QUOTE}"
        scores.declare(store, [Measure("judge", signature, "Judge", "higher", 1, 5)])
        scores.put(store, [Score(each.key, "judge", rng.uniform(1, 5), signature, note) for each in rest])
        scores.put(
            store, [Score(each.key, "own", rng.random() if n else None) for n, each in enumerate(rest)]
        )
        settings.put(store, "notice", "These labels are examples.")
        assert "idlewild" in team.people(store)


@pytest.fixture(scope="package")
def released(tmp_path_factory):
    """A folder with quillon.db, its releases `full` and `bare`, and what the user was told of each."""
    folder = tmp_path_factory.mktemp("released")
    with chdir(folder):
        _build()
        for name in ("full", "bare"):
            told = []
            release(Path("quillon.db"), Path(name), ReleaseOptions(sources=name == "full"), told.append)
            Path(f"{name}.txt").write_text("\n".join(told), encoding="utf-8")
    return folder


def follow_card(cli, folder, *options):
    """Run the commands that a card prints. Returns what the imports said, and the report."""
    card = (folder / "README.md").read_text(encoding="utf-8")
    lines = re.search(r"^```sh\n(.*?)^```", card, re.MULTILINE | re.DOTALL)[1].splitlines()
    *imports, report = (shlex.split(line)[1:] for line in lines)
    with chdir(folder):
        told = "".join(cli(*words).stderr for words in imports)
        return told, json.loads(cli(*report, "--resamples", 50, *options).stdout)


def rows_of(folder, name):
    return list(map(json.loads, (folder / f"{name}.jsonl").read_bytes().splitlines()))


def found_in(folder, words):
    """Which of some words a search of the bytes finds, and where."""
    contents = {path.name: path.read_bytes().lower() for path in folder.iterdir()}
    return {(word, name) for name, content in contents.items() for word in words if word.encode() in content}
