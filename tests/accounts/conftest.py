import pytest

from tests.accounts.people import People


@pytest.fixture
def people(appliance):
    return People(appliance)
