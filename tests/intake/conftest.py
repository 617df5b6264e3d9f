import pytest

from tests.intake.forms import ROWS, degrade, form, rendered


@pytest.fixture(scope="session")
def printed():
    """A small ruled table, as pixels."""
    return degrade(rendered(form(ROWS, "grid")))
