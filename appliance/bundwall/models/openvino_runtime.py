"""Imports OpenVINO so that it can neither call home nor deadlock."""

import importlib
import sys
import threading
from types import ModuleType

_importing = threading.Lock()


def import_openvino() -> ModuleType:
    # `import openvino` reports itself through this package, whose off switch differs between its releases.
    # With the import refused, OpenVINO uses a stub that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]  # Optional, unused and slow to import.
    with _importing:
        openvino = importlib.import_module("openvino")
        # Its NumPy tables are built at first use, under a C++ lock and with the GIL let go. Two threads that
        # are first together wait for each other for ever.
        openvino.Tensor(openvino.Tensor(openvino.Type.f32, [1]).data)
    return openvino


def import_openvino_genai() -> ModuleType:
    import_openvino()
    return importlib.import_module("openvino_genai")
