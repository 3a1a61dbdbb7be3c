import pytest

from tests.workflows.importing import new_kinds


@pytest.fixture
def study(desk):
    return desk.with_outputs()


@pytest.fixture
def kinds(desk):
    return new_kinds.make(desk)
