import pytest


@pytest.fixture
def study(desk):
    return desk.with_outputs()
