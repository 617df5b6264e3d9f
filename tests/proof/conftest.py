import pytest

from tests.proof.workshop import make_packet


@pytest.fixture(scope="session")
def packet(tmp_path_factory):
    return make_packet(tmp_path_factory.mktemp("packet"))
