"""From a profile to vLLM's command line. Scripts stand where nvidia-smi and vLLM would, and only print."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from bundwall.errors import InvalidInput, NotReady
from bundwall.gpu.cards import cards_for
from bundwall.gpu.command import serve_arguments
from bundwall.gpu.profiles import PROFILES, find_profile
from bundwall.gpu.weights import ensure_gpu_model
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall.models.manifest import check_installed, model_folder, write_manifest
from tests.inference.servers import KEPT, TINY

CARD_24, CARD_80 = 23_028 << 20, 81_559 << 20  # As an A10 and an H100 report them.


def model_of(profile):
    fields = vars(PROFILES[profile])
    return replace(SMOLLM2_360M, name="large", engine="vllm", added=True, **fields)


@pytest.mark.parametrize(
    ("profile", "memories", "used"),
    [
        ("24gb", [CARD_24], [0]),
        ("24gb", [4 << 30, CARD_24], [1]),
        ("80gb", [CARD_80, CARD_80], [0]),
        ("80gb", [CARD_24] * 5, [0, 1, 2, 3]),
    ],
)
def test_a_model_takes_the_fewest_cards_that_hold_it(profile, memories, used):
    assert cards_for(model_of(profile), memories) == used


def test_too_little_memory_and_an_unknown_profile_are_refused():
    with pytest.raises(NotReady, match="needs 72 GB"):
        cards_for(model_of("80gb"), [CARD_24] * 3)
    with pytest.raises(InvalidInput, match="24gb or 80gb"):
        find_profile("48gb")
    assert find_profile("80 GB") is PROFILES["80gb"]


def test_only_a_card_with_room_drafts_from_the_prompt(tmp_path):
    assert "--speculative-config" in serve_arguments(model_of("80gb"), tmp_path, 31 * 10**9, tmp_path, 1)
    assert "--speculative-config" not in serve_arguments(model_of("24gb"), tmp_path, 19 * 10**9, tmp_path, 1)


def test_the_start_clears_a_stale_socket_and_refuses_changed_weights(tmp_path):
    (folder := model_folder(tmp_path, model := model_of("80gb"))).mkdir()
    (folder / "model.safetensors").write_text("weights")
    write_manifest(folder, model)
    for name, line in {"nvidia-smi": "echo 46068; echo 46068", "vllm": 'echo "$*"; env'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    (socket := tmp_path / "socket").touch()
    command = [
        sys.executable,
        "-m",
        "bundwall.gpu.serve",
        tmp_path / "vllm",
        folder,
        socket,
        tmp_path / "log",
    ]
    options = {"env": {"PATH": f"{tmp_path}:{os.defpath}"}, "capture_output": True, "text": True}
    subprocess.run(command, check=True, **options)
    said = (tmp_path / "log").read_text()
    expected = (
        f"serve {folder} ",
        f"--uds {socket} ",
        "--tensor-parallel-size 2",
        "CUDA_VISIBLE_DEVICES=0,1",
    )
    assert all(words in said for words in (*expected, "VLLM_NO_USAGE_STATS=1")) and not socket.exists()

    (folder / "model.safetensors").write_text("changed")
    refused = subprocess.run(command, **options)
    assert refused.returncode == os.EX_CONFIG and "model.safetensors was changed" in refused.stderr


def test_a_pinned_model_needs_no_hub_and_follows_its_profile(tmp_path):
    pinned = ensure_gpu_model(KEPT, TINY, print)
    assert (len(pinned.revision), pinned.licence) == (40, "Apache-2.0")
    shutil.copytree(model_folder(KEPT, pinned), model_folder(tmp_path, pinned), copy_function=_link_or_copy)
    longer = ensure_gpu_model(tmp_path, replace(TINY, context_tokens=1024), pytest.fail)
    assert check_installed(tmp_path, longer).added == replace(pinned, context_tokens=1024)


def _link_or_copy(source, target):
    (os.symlink if source.endswith(".safetensors") else shutil.copy)(source, target)
