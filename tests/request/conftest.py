import pytest

from bundwall.client import Client
from tests.request.rig import Rig


@pytest.fixture(scope="module")
def rig(appliance, tmp_path_factory):
    return Rig(appliance, tmp_path_factory.mktemp("rig"))


@pytest.fixture(scope="module")
def client(appliance):
    return Client(appliance.channel("engineer"))
