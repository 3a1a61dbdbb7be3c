import pytest


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"
