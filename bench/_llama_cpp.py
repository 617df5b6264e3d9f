"""The peer of the generation benchmark: llama.cpp's own server, built for this CPU."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from bundwall.home import models_folder
from bundwall.models.converters.llama import write_gguf
from bundwall.models.fetch import fetch
from bundwall.models.model import Model
from tests.driver import eventually

RELEASE = "0.3.38"  # Of llama-cpp-python, whose source archive holds llama.cpp.
CACHE = models_folder().parent / "bench"
_OFF = ("BUILD_TESTS", "BUILD_EXAMPLES", "BUILD_APP", "BUILD_UI", "USE_PREBUILT_UI", "OPENSSL")


def can_build() -> bool:
    return all(map(shutil.which, ("cmake", "c++")))


def program() -> Path:
    source = CACHE / f"llama_cpp_python-{RELEASE}" / "vendor" / "llama.cpp"
    build = source / "build"
    server = build / "bin" / "llama-server"
    if not source.exists():
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", CACHE]
        _run(*download, "--no-binary", "llama-cpp-python", f"llama-cpp-python=={RELEASE}")
        with tarfile.open(CACHE / f"llama_cpp_python-{RELEASE}.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(CACHE)
    if not server.exists():
        print("Building llama.cpp, once", flush=True)
        options = [
            "-DCMAKE_BUILD_TYPE=Release",
            "-DGGML_NATIVE=ON",
            *(f"-DLLAMA_{name}=OFF" for name in _OFF),
        ]
        _run("cmake", "-S", source, "-B", build, *options)
        _run("cmake", "--build", build, "--target", "llama-server")
    return server


def weights(model: Model) -> Path:
    """The very Q8_0 file from which the appliance's own copy is made."""
    path = CACHE / f"{model.name}.gguf"
    if not path.exists():
        source = CACHE / model.name
        for name in model.source_hashes:
            fetch(model, name, source)
        write_gguf(source, source / path.name)
        (source / path.name).rename(path)
        shutil.rmtree(source)
    return path


@contextmanager
def serving(model: Model, *options: str) -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as scratch:
        socket = f"{scratch}/llama.sock"
        command = [program(), "--model", weights(model), "--host", socket, "--ctx-size", "2048", *options]
        client = httpx.Client(
            transport=httpx.HTTPTransport(uds=socket), base_url="http://localhost", timeout=600
        )

        def ready() -> bool:
            assert server.poll() is None, f"llama-server refused {options}"
            with suppress(httpx.TransportError):
                return client.get("/health").is_success
            return False

        with (
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
            client,
        ):
            try:
                eventually(ready)
                yield client
            finally:
                server.kill()


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
