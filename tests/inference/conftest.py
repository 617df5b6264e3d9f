import pytest

from bundwall.home import models_folder
from bundwall.models.install import ensure_default_models
from tests.inference.hub import Hub


@pytest.fixture(scope="session")
def models():
    """The real models, which `make test` has already installed."""
    ensure_default_models(small=True)
    return models_folder()


@pytest.fixture
def hub(monkeypatch, tmp_path_factory):
    hub = Hub()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub-cache")))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield hub
    hub.stop()
