import pytest

from tests.search.rig import Rig


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)
