import pytest

from bundwall.home import models_folder
from bundwall.models import ensure_default_models


@pytest.fixture(scope="session")
def models():
    """The real default model, which `make setup` has already installed."""
    ensure_default_models(small=True)
    return models_folder()
