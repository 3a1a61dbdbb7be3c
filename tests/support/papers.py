"""Fixtures for tests that bring papers into a study."""

import os

import pytest

from sciread.store import papers
from sciread.workflows.study import connect
from tests.support.drawn_pdf import draw


@pytest.fixture(scope="session")
def pdf():
    return draw()


@pytest.fixture(autouse=True)
def no_accounts(monkeypatch):
    """The developer's own logins and addresses stay out of the tests."""
    for name in list(os.environ):
        if name.startswith(("OPENREVIEW_", "S2_")) or (name.startswith("SCIREAD_") and name.endswith("_URL")):
            monkeypatch.delenv(name)


@pytest.fixture
def stored(study):
    """Reads the study's papers, by id."""

    def read():
        with connect(study) as store:
            return {paper.id: paper for paper in papers.stream(store)}

    return read
