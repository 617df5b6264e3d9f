import pytest

from tests.commands import run_forked
from tests.driver import Appliance, running

Appliance.launch = staticmethod(run_forked)  # Benchmarks keep the real start-up.
LONGEST = {"test_zero_egress.py", "test_main_job.py", "test_accuracy_floor.py", "test_planted.py"}


@pytest.fixture(scope="session")
def appliance(tmp_path_factory):
    """Shared by all tests: leave its procedures, rulebook, accounts and wall as you found them."""
    with running(tmp_path_factory.mktemp("sample"), "--sample") as shared:
        # The same answers, as quickly, whether or not a larger model is installed.
        shared.run("models", "use", "SmolLM2-360M-Instruct")
        yield shared


@pytest.fixture
def fresh_appliance(tmp_path):
    with running(tmp_path / "state") as fresh:
        yield fresh


def pytest_collection_modifyitems(items):
    """Files that take minutes go first, or one worker would be left with them at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)
