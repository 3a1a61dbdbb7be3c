import sqlite3
from contextlib import closing

import pytest

from sciread.store import labels, outputs, team
from sciread.workflows.study import connect
from tests.support.builders import label, small_study


@pytest.fixture
def study(tmp_path):
    """Twelve papers, each with an output of two claims from the systems alpha and beta."""
    small_study(tmp_path / "study.db", paper_count=12)
    return tmp_path / "study.db"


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
