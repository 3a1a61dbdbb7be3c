import pytest

from tests.reporting.studies import Invented


@pytest.fixture
def invent(tmp_path):
    return lambda **design: Invented(tmp_path / "study.db", **design)
