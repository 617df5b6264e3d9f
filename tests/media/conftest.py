import pytest

from bundwall.home import models_folder
from bundwall.models.install import ensure_model
from bundwall.models.manifest import model_folder
from bundwall.models.media_models import WHISPER_TINY


@pytest.fixture(scope="session")
def whisper():
    """The smallest speech model's folder. It is downloaded at first use."""
    ensure_model(models_folder(), WHISPER_TINY, print)
    return model_folder(models_folder(), WHISPER_TINY)
