"""How the inference service finds the local vLLM, and how a release holds it."""

from pathlib import Path

from bundwall.topology import socket_path

VLLM = "vllm"  # Its unit and user, its folder in a bundle, and a release's link to its environment.
MODEL_LINK = "gpu-model"  # In a release, to the profile's model, so that a rollback takes both back.
MODEL_VARIABLE = "BUNDWALL_GPU_MODEL"


def vllm_socket(sockets: Path) -> Path:
    return socket_path(sockets, "inference", VLLM)
