"""Generates the typed gRPC stubs into appliance/bundwall/v1: as a build hook, or run by make."""

import os
import subprocess
import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent.parent


def generate() -> None:
    outputs = [f"--{kind}_out=appliance" for kind in ("python", "grpc_python")]
    outputs += [f"--{kind}_out=quiet:appliance" for kind in ("mypy", "mypy_grpc")]
    protos = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("proto/bundwall/v1/*.proto"))
    plugins = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-Iproto", *outputs, *protos],
        cwd=ROOT,
        env={**os.environ, "PATH": plugins},
        check=True,
    )
    (ROOT / "appliance/bundwall/v1/__init__.py").touch()


class StubsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        generate()


if __name__ == "__main__":
    generate()
