"""The peer of the generation benchmark: llama.cpp, built for this CPU and called through its C API."""

import ctypes
import importlib
import os
import shutil
import subprocess
import sys
import tarfile
import time
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np

from bundwall.home import models_folder
from bundwall.models.converters.llama import write_gguf
from bundwall.models.fetch import fetch
from bundwall.models.model import Model
from bundwall_services.inference.engine import Prompt

RELEASE = "0.3.38"  # Of llama-cpp-python, whose source archive holds llama.cpp, its bindings and a lookup.
CACHE = models_folder().parent / "bench"
_RELEASE_FOLDER = CACHE / f"llama_cpp_python-{RELEASE}"
_CONTEXT = 1024


def can_build() -> bool:
    return all(map(shutil.which, ("cmake", "c++")))


def _build() -> Path:
    source = _RELEASE_FOLDER / "vendor" / "llama.cpp"
    build = source / "build"
    if not source.exists():
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", CACHE]
        _run(*download, "--no-binary", "llama-cpp-python", f"llama-cpp-python=={RELEASE}")
        with tarfile.open(f"{_RELEASE_FOLDER}.tar.gz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(CACHE)
    if not (build / "bin" / "libllama.so").exists():
        print("Building llama.cpp, once", flush=True)
        off = (f"-DLLAMA_BUILD_{part}=OFF" for part in ("COMMON", "TOOLS", "TESTS", "EXAMPLES", "APP"))
        _run("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release", "-DGGML_NATIVE=ON", *off)
        _run("cmake", "--build", build, "--target", "llama", "--parallel", str(os.cpu_count()))
    return build / "bin"


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


@cache
def _bindings() -> tuple[ModuleType, ModuleType, object]:
    os.environ["LLAMA_CPP_LIB_PATH"] = str(_build())
    # Its __init__ wants libraries that these two modules do not.
    sys.modules["llama_cpp"] = package = ModuleType("llama_cpp")
    package.__path__ = [str(_RELEASE_FOLDER / "llama_cpp")]
    api, lookup = (
        importlib.import_module(f"llama_cpp.{name}") for name in ("llama_cpp", "llama_speculative")
    )
    api.llama_log_set(silence := api.llama_log_callback(lambda *_: None), None)
    api.llama_backend_init()
    return api, lookup, silence  # The callback must outlive the library's use of it.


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


class LlamaCpp:
    """Greedy, on every core, with no server, sampler chain or detokeniser to slow it."""

    def __init__(self, model: Model, flash_attention: bool) -> None:
        api, self._lookup, _ = _bindings()
        self._api = api
        loaded = api.llama_model_load_from_file(bytes(weights(model)), api.llama_model_default_params())
        settings = api.llama_context_default_params()
        settings.n_ctx, settings.flash_attn_type = _CONTEXT, int(flash_attention)
        settings.n_threads = settings.n_threads_batch = len(os.sched_getaffinity(0))
        self._context = api.llama_init_from_model(loaded, settings)
        self._vocabulary = api.llama_model_get_vocab(loaded)
        self._batch = api.llama_batch_init(_CONTEXT, 0, 1)
        self._read: list[int] = []

    def read(self, prompt: Prompt) -> float:
        """Seconds until the first token of the reply."""
        turns = "".join(f"<|im_start|>{each.role}\n{each.content}<|im_end|>\n" for each in prompt.messages)
        text = f"{turns}<|im_start|>assistant\n{prompt.opening}".encode()
        tokens = (ctypes.c_int32 * _CONTEXT)()
        count = self._api.llama_tokenize(self._vocabulary, text, len(text), tokens, _CONTEXT, False, True)
        started = time.perf_counter()
        self._read = tokens[:count] + self._predict(tokens[:count], 0, 1)
        return time.perf_counter() - started

    def write(self, count: int, draft: int) -> float:
        """Seconds for the rest of a reply to what was last read, guessing `draft` tokens at each step."""
        guess = self._lookup.LlamaPromptLookupDecoding(max_ngram_size=3, num_pred_tokens=draft)
        tokens, end = list(self._read), len(self._read) - 1 + count
        started = time.perf_counter()
        while len(tokens) < end:
            guessed = guess(np.array(tokens)).tolist()[: end - len(tokens) - 1] if draft else []
            predicted = self._predict([tokens[-1], *guessed], len(tokens) - 1, len(guessed) + 1)
            right = next((at for at, each in enumerate(guessed) if each != predicted[at]), len(guessed))
            tokens += predicted[: right + 1]
        seconds = time.perf_counter() - started
        reply = tokens[len(self._read) :]
        assert not any(self._api.llama_vocab_is_eog(self._vocabulary, each) for each in reply), (
            "it ended early"
        )
        return seconds

    def _predict(self, tokens: list[int], start: int, wanted: int) -> list[int]:
        """The likeliest token after each of the last `wanted`."""
        api, batch = self._api, self._batch
        api.llama_memory_seq_rm(api.llama_get_memory(self._context), 0, start, -1)
        batch.n_tokens = len(tokens)
        for at, token in enumerate(tokens):
            batch.token[at], batch.pos[at], batch.n_seq_id[at], batch.seq_id[at][0] = token, start + at, 1, 0
            batch.logits[at] = at >= len(tokens) - wanted
        assert api.llama_decode(self._context, batch) == 0
        shape = (wanted, api.llama_vocab_n_tokens(self._vocabulary))
        return list(np.ctypeslib.as_array(api.llama_get_logits(self._context), shape).argmax(axis=1).tolist())
