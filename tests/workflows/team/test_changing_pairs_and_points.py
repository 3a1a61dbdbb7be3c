"""Random sequences of answers on pairs, points and several options, and of changes to the study around them.

Each answer has as its comment what was judged and chosen, in words, by which it is traced wherever it goes.
"""

import os
import random
from collections import Counter
from dataclasses import replace

import pytest

from sciread.records.protocol import Protocol
from sciread.store import labels, outputs, points
from sciread.workflows.protocol import change
from sciread.workflows.study import connect, protocol_of
from sciread.workflows.team.assign import assign
from sciread.workflows.team.merge import merge
from sciread.workflows.team.pack import pack
from tests.support.builders import label, small_study, vote
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    FAULTS,
    SYSTEMS,
    add_system,
    answer,
    copy,
    keys_of,
    pairs_of,
    set_points,
)


def meaning(store, entry):
    """The texts that an entry is about, and the places of the options that it chooses."""
    question, output = protocol_of(store).question(entry.question), outputs.get(store, entry.output)
    texts = [outputs.get(store, key).text for key in entry.unit.outputs]
    texts.append(entry.unit.text(output, points.of_task(store, output.paper, output.task)))
    return repr((texts, sorted(map(question.options.index, question.chosen(entry.value)))))


def give_answers(path, rng):
    """Answer a pair, a point and a question of several options as ana. Returns the entries' ids."""
    a, b = rng.choice(pairs_of(path, "ana")[:4])
    with connect(path) as store:
        protocol, point = protocol_of(store), rng.randint(1, len(points.of_task(store, a.paper, a.task)))
        faults = FAULTS.value_of(rng.sample(protocol.question("faults").options, rng.randint(0, 2)))
        given = [
            vote(a, b, "ana", rng.choice(BETTER.options)),
            label(a, 0, "ana", rng.choice(protocol.question("covered").options), "covered", point=point),
            label(b, 0, "ana", faults, "faults"),
        ]
        given = [replace(entry, note=meaning(store, entry)) for entry in given]
    return {entry.id for entry in answer(path, *given) if not entry.point}


def rename_an_option(path, rng, word):
    with connect(path) as store:
        question = protocol_of(store).question(rng.choice(["covered", "faults"]))
        change(
            store,
            protocol_of(store).with_question(
                replace(question, options=(word, *question.options[1:]), former={})
            ),
        )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCIREAD_TEST_RUNS", "3"))))
def test_every_answer_keeps_its_meaning_and_each_vote_counts_once(tmp_path, seed):
    rng, study = random.Random(seed), tmp_path / "study.db"
    made = small_study(study, 2, SYSTEMS[:3], 1, Protocol((BETTER, COVERED, FAULTS)))
    files, due = [study], set()
    for step in range(25):
        event = rng.choice(["answer"] * 4 + ["assign", "pack", "copy", "merge", "system", "points", "rename"])
        full_copy = rng.choice([path for path in files if "pack" not in path.name])
        if event == "answer":
            due |= give_answers(rng.choice(files), rng)
        elif event == "assign":
            assign(full_copy, {"annotators": ["ana", "ben"], "pairs": rng.randint(0, 2), "seed": step})
        elif event == "pack":
            pack(study, "ana", tmp_path / f"pack{step}.db")
            files.append(tmp_path / f"pack{step}.db")
        elif event == "copy":
            files.append(copy(study, f"copy{step}.db"))
        elif event == "merge" and files[1:]:
            merge(study, [rng.choice(files[1:])], anyway=True)
        elif event == "system":
            add_system(full_copy, f"new{step}")
        elif event == "points":
            set_points(full_copy, rng.choice(made), "It stays.", f"It came at {step}.")
        elif event == "rename":
            rename_an_option(study, rng, f"Word{step}")
    merge(study, files[1:], anyway=True)
    with connect(study) as store:
        entries = list(labels.history(store))
        assert due <= {entry.id for entry in entries}
        assert all(entry.note == meaning(store, entry) for entry in entries if entry.value)
        votes = [entry.unit for entry in labels.current(store) if entry.other and entry.value]
    assert Counter(unit.either_way for unit in votes) == {e.unit.either_way: 1 for e in entries if e.other}
    shown = keys_of(pairs_of(study, "ana"))
    assert not any(unit.turned.outputs in shown for unit in votes)
