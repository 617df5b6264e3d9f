"""All that Bundwall uses of vLLM is in vllm_source.toml, and that record is true of the pinned vLLM."""

import json
import os
import threading
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from bundwall.errors import Unavailable
from bundwall.gpu.command import serve_arguments, serve_environment
from bundwall.gpu.profiles import REQUIREMENTS
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall_services.inference.engine import Message, Prompt
from bundwall_services.inference.vllm_backend import METRICS
from bundwall_services.inference.vllm_engine import VllmEngine
from bundwall_services.inference.vllm_http import OVERFLOW_WORDS, SCHEMA_WORDS
from tests.inference.servers import VLLM, client_of
from tests.inference.vllm_face import vllm_face

RECORD = tomllib.loads(Path(__file__).with_name("vllm_source.toml").read_text())
CHECKED = {text.strip('":') for texts in RECORD["found_in"].values() for text in texts}
MODEL = replace(SMOLLM2_360M, capabilities=("chat", "vision"))


def test_the_record_is_of_the_pinned_version():
    assert f"vllm=={RECORD['version']}" in REQUIREMENTS.read_text().split()


def test_every_flag_setting_wording_and_metric_is_on_record():
    arguments = serve_arguments(MODEL, Path("model"), 1, Path("socket"), 1)
    flags = {
        each for each in arguments if each.startswith("--") and each[2:].replace("-", "_") not in CHECKED
    }
    keys = {key for each in arguments if each.startswith("{") for key in json.loads(each)}
    settings = {name for name in serve_environment([0]) if name.startswith(("VLLM_", "FLASHINFER_"))}
    assert {*flags, *keys, *settings, *OVERFLOW_WORDS, *SCHEMA_WORDS, *METRICS} - CHECKED == set()


def test_every_field_that_is_sent_is_on_record(tmp_path_factory):
    """vLLM ignores a field that it does not know, with the status 200."""
    with vllm_face(path=(path := tmp_path_factory.mktemp("face") / "socket")) as face:
        face.faults |= {"/tokenize": (200, '{"count": 1}'), "/v1/chat/completions": (500, "")}
        prompt = Prompt([Message("user", "")], 1, json_schema="{}")
        with pytest.raises(Unavailable):
            next(VllmEngine(client_of(path), MODEL).generate(prompt, threading.Event()))
    for endpoint, sent in face.requests:
        assert {endpoint, *sent, *sent["chat_template_kwargs"], *sent.get("stream_options", ())} <= CHECKED


def test_the_record_is_true_of_the_source():
    installed = next(VLLM.parents[1].glob("lib/*/site-packages"), None)
    if not (folder := os.environ.get("BUNDWALL_VLLM_SOURCE") or installed):
        pytest.skip("vLLM is not here; BUNDWALL_VLLM_SOURCE may name its unzipped wheel")
    assert Path(folder, f"vllm-{RECORD['version']}.dist-info").is_dir()
    sources = {name: Path(folder, "vllm", name).read_text() for name in RECORD["found_in"]}
    missing = [
        (name, text)
        for name, texts in RECORD["found_in"].items()
        for text in texts
        if text not in sources[name]
    ]
    assert missing == []
