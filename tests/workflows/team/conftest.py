import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from sciread.records.labels import PAIR_OPTIONS
from sciread.records.protocol import Question
from sciread.records.scope import EVERYTHING
from sciread.store import labels, outputs, papers, protocols, team, worklists
from sciread.workflows.annotating.worklist import AnnotatorWorklist
from sciread.workflows.study import connect, protocol_of
from tests.support.builders import add_labels, label, listed, small_study, vote

SYSTEMS = ("alpha", "beta", "gamma", "delta")
BETTER = Question("better", "pair", "Which?", PAIR_OPTIONS, ordered=False)
WHY = Question("why", "pair", "Why?", (), ordered=False, optional=True, text=True)
COVERED = Question("covered", "point", "Said?", ("Missing", "Partly", "Covered"))
FAULTS = Question("faults", "output", "What?", ("Wordy", "Promotional", "Off topic"), False, multiple=True)
MEND = Question("mend", "output", "How?", (), ordered=False, optional=True, text=True)


@pytest.fixture
def study(tmp_path):
    """Twelve papers, each with an output of two claims from the systems alpha and beta."""
    small_study(tmp_path / "study.db", paper_count=12)
    return tmp_path / "study.db"


@pytest.fixture
def pair_study(tmp_path):
    """Six papers with an output from each of `SYSTEMS`, and the one question which of two is better."""
    small_study(tmp_path / "pairs.db", 6, SYSTEMS, protocol="preference")
    return tmp_path / "pairs.db"


def copy(path, name):
    return Path(shutil.copy(path, path.with_name(name)))


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def change_protocol(path, change):
    with connect(path) as store:
        protocol = protocols.current(store)
        protocols.put(store, replace(protocol, questions=change(protocol.questions)))


def ask(path, *questions):
    change_protocol(path, lambda earlier: (*earlier, *questions))


def add_system(path, system):
    with connect(path) as store:
        texts = [
            listed(paper, [f"Another of {outputs.count(store)}."], system) for paper in papers.stream(store)
        ]
        outputs.add(store, texts)


def set_points(path, output, *points):
    with connect(path) as store:
        papers.update(store, output.paper, {"points": points})


def pairs_of(path, name, kind="independent"):
    """The outputs A and B of each pair that someone's screen would visit, in its order."""
    with connect(path) as store:
        worklist = AnnotatorWorklist(store, protocol_of(store), name, EVERYTHING)
        while not worklist.is_fully_loaded:
            worklist.load_more(store)
        by_key = {output.key: output for output in outputs.stream(store)}
        return [
            tuple(by_key[worklists.key_at(store, position)] for position in (visit.position, visit.other))
            for visit in worklist
            if visit.other and visit.kind == kind
        ]


def keys_of(some_pairs):
    return {(a.key, b.key) for a, b in some_pairs}


def side_leads(some_pairs):
    """How much more often each system is A than B."""
    leads = Counter(a.system for a, _ in some_pairs)
    leads.subtract(b.system for _, b in some_pairs)
    return leads


def compare(path, name, some_pairs, value="A", **more):
    answer(path, *(vote(a, b, name, value, **more) for a, b in some_pairs))


def query(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def outputs_of(path):
    with connect(path) as store:
        return list(outputs.stream(store))


def assigned(path):
    with connect(path) as store:
        return team.assignments(store)


def answer(path, *entries):
    """Append some labels to the log."""
    with connect(path) as store:
        add_labels(store, (entry for entry in entries if entry.point))
        return labels.append(store, entries)


def finish(path, name, some, value="Supported", **more):
    """Answer every claim of some outputs."""
    answer(
        path, *(label(o, claim, name, value, **more) for o in some for claim in range(1, len(o.claims) + 1))
    )


def log(path):
    """Every entry of the log of labels."""
    with connect(path) as store:
        return set(labels.history(store))


def answers(path):
    """The value that counts in each slot."""
    with connect(path) as store:
        return {(x.output, x.claim, x.annotator, x.question, x.kind): x.value for x in labels.current(store)}
