"""The models on disk: which ones a release pins, how they are installed, and how they are checked."""

from bundwall.models.install import ensure_default_models

__all__ = ["ensure_default_models"]
