"""Imports OpenVINO so that it cannot call home."""

import importlib
import sys
from types import ModuleType


def import_openvino() -> ModuleType:
    # `import openvino` reports itself through this package, whose off switch differs between its releases.
    # With the import refused, OpenVINO uses a stub that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return importlib.import_module("openvino")


def import_openvino_genai() -> ModuleType:
    import_openvino()
    return importlib.import_module("openvino_genai")
