"""The sandbox's contract on a real Docker daemon."""

import json

import pytest

pytest.register_assert_rewrite("tests.executor.contract")

from bundwall_services.executor.docker import Docker  # noqa: E402
from tests.driver import Appliance  # noqa: E402
from tests.executor.contract import Contract, image  # noqa: E402
from tests.executor.dockerd import dockerd  # noqa: E402


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with dockerd(tmp_path_factory.mktemp("docker")) as socket:
        yield socket


class TestDocker(Contract):
    @pytest.fixture
    def back_end(self, daemon, scratch):
        return Docker(image(), scratch, scratch, daemon)


def test_the_setting_turns_it_on_and_the_wall_says_so(daemon, tmp_path):
    appliance = Appliance(tmp_path)
    appliance.home.settings.write_text(f'sandbox = "docker"\ndocker_socket = {json.dumps(daemon)}\n')
    (tmp_path / "sum.py").write_text("print(6 * 7)")
    try:
        appliance.run("up")
        done = appliance.json("exec", tmp_path / "sum.py")
        assert (done["back_end"], done["stdout"]) == ("docker", "42\n"), done
        assert "as good as root" in appliance.json("sovereignty")["not_watched"][-1]
    finally:
        appliance.run("down")
