"""Real servers for the vLLM client: llama.cpp's with a tiny model, and vLLM itself."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from bundwall.errors import Unavailable
from bundwall.gpu.profiles import Profile, find_profile
from bundwall.gpu.weights import ensure_gpu_model
from bundwall.home import models_folder
from bundwall.models.manifest import model_folder
from bundwall_services.inference.vllm_http import VllmServer
from tests.driver import eventually

LLAMA_SERVER = Path(sys.prefix, "tools/bin/llama-server")
VLLM = Path(sys.prefix, "vllm/bin/vllm")
TINY = Profile("HuggingFaceTB/SmolLM2-135M-Instruct", ("chat",), 135 * 10**6, 10**9, 512, 2)
KEPT = models_folder().with_name("test-models")  # Between runs.


def client_of(socket):
    return VllmServer(socket, "in the test", "")


@contextmanager
def _running(command, socket, seconds):
    def answers():
        assert process.poll() is None, f"{command[0]} ended; see the log beside {socket}"
        with suppress(Unavailable):
            return client_of(socket).fetch("/health", 5) is not None

    with socket.with_suffix(".log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        eventually(answers, seconds)
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def llama_server(socket):
    if not LLAMA_SERVER.exists():
        pytest.skip("llama.cpp is not installed")
    model = ensure_gpu_model(KEPT, TINY, print)
    if not (gguf := KEPT / f"{model.revision}.gguf").exists():
        from bundwall.models.converters.llama import write_gguf

        write_gguf(model_folder(KEPT, model), partial := gguf.with_suffix(".partial"))
        partial.replace(gguf)
    sizes = (
        "--parallel",
        str(model.concurrency),
        "--ctx-size",
        str(model.context_tokens * model.concurrency),
    )
    options = ("--host", socket, "--alias", model.name, "--threads", "1", "--no-warmup", "--offline", *sizes)
    with _running([LLAMA_SERVER, "--model", gguf, *options], socket, 120):
        yield model


@contextmanager
def real_vllm(socket, profile):
    """Started as its unit starts it."""
    model = ensure_gpu_model(models_folder(), find_profile(profile), print)
    places = (VLLM, model_folder(models_folder(), model), socket, socket.with_name("vllm.log"))
    with _running([sys.executable, "-m", "bundwall.gpu.serve", *places], socket, 3600):
        yield model
