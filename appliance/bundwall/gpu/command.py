"""vLLM's command line and environment, from what the registry says of a model."""

import json
from collections.abc import Sequence
from pathlib import Path

from bundwall.launcher.environment import NO_TELEMETRY
from bundwall.models.model import Model

_MOST_IMAGES, _MOST_PIXELS = 8, 2_000_000  # vLLM sets memory aside for the largest that it would take.
_DRAFTING = {"method": "ngram", "num_speculative_tokens": 4, "prompt_lookup_min": 3, "prompt_lookup_max": 5}
_COMPACT_JSON = {"backend": "guidance", "disable_any_whitespace": True}  # Or a reply may be endless spaces.


def serve_arguments(model: Model, folder: Path, weight_bytes: int, socket: Path, cards: int) -> list[str]:
    options: dict[str, object] = {
        "--uds": socket,
        "--served-model-name": model.name,
        "--max-model-len": model.context_tokens,
        "--max-num-seqs": model.concurrency,
        "--tensor-parallel-size": cards,
        "--generation-config": "vllm",  # Not the publisher's sampling, which no request asked for.
        "--structured-outputs-config": json.dumps(_COMPACT_JSON),
    }
    # A hybrid model keeps its state once for each drafted token, and a card full of weights has no room.
    if model.memory_bytes >= 1.5 * weight_bytes:
        options["--speculative-config"] = json.dumps(_DRAFTING)
    if "vision" in model.capabilities:
        options["--limit-mm-per-prompt"] = json.dumps({"image": _MOST_IMAGES, "video": 0})
        options["--mm-processor-kwargs"] = json.dumps({"max_pixels": _MOST_PIXELS})
    switches = ["--enable-prefix-caching", "--disable-uvicorn-access-log", "--disable-fastapi-docs"]
    return ["serve", str(folder), *switches, *(str(part) for option in options.items() for part in option)]


def serve_environment(cards: Sequence[int]) -> dict[str, str]:
    return {
        **NO_TELEMETRY,
        "CUDA_DEVICE_ORDER": "PCI_BUS_ID",
        "CUDA_VISIBLE_DEVICES": ",".join(map(str, cards)),
        # Between cards, by loopback: the namespace's other interface is the dead end.
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "lo",
        # vLLM asks this address whether kernels can be downloaded. With no scheme, nothing is sent.
        "FLASHINFER_CUBINS_REPOSITORY": "none",
        # Both would need CUDA's compiler, which the server does not have.
        "VLLM_USE_DEEP_GEMM": "0",
        "VLLM_USE_FLASHINFER_SAMPLER": "0",
        "VLLM_USE_RUST_FRONTEND": "0",  # The Python one's source is what the client was checked against.
    }
