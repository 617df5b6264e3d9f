import pytest

from bundwall.sample import FOLDER
from tests.driver import running
from tests.monitoring.watchers import Collector


@pytest.fixture(scope="package")
def collector():
    collector = Collector()
    yield collector
    collector.server.stop(0)


@pytest.fixture(scope="package")
def watched(tmp_path_factory, collector):
    """Not the shared appliance: these tests export spans, make attempts and damage the ledger."""
    state = tmp_path_factory.mktemp("watched")
    (state / "settings.toml").write_text(
        f'otlp_endpoint = "localhost:{collector.port}"\nconcurrent_tasks = 1'
    )
    with running(state, "--sample") as appliance:
        yield appliance


@pytest.fixture(scope="package")
def url(watched):
    return watched.json("status")["metrics_url"]


@pytest.fixture
def report(tmp_path):
    """Writes the CSV sample for a line of its own, so that no approved history applies."""

    def write(line, name="report.csv", **changes):
        text = (FOLDER / "reports" / "r07.csv").read_text(encoding="utf-8-sig").replace("7702", str(line))
        for old, new in changes.values():
            text = text.replace(old, new)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write
