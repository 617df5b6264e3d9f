"""The machine's NVIDIA cards, and how many of them a model needs."""

import subprocess
from collections.abc import Sequence

from bundwall.errors import NotReady
from bundwall.launcher.requirements import tool
from bundwall.models.model import Model

_MEBIBYTE = 1 << 20


def card_memories() -> list[int]:
    """In bytes, in the order of their PCI addresses."""
    query = [tool("nvidia-smi"), "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60).stdout
        return [int(line) * _MEBIBYTE for line in listed.split()]
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        raise NotReady(
            "NO_GPU", "nvidia-smi is missing, or finds no card.", "Install NVIDIA's driver, and restart."
        ) from error


def cards_for(model: Model, memories: Sequence[int]) -> list[int]:
    """The positions of the fewest that hold it. Shares are equal, and heads divide by powers of two."""
    largest_first = sorted(range(len(memories)), key=lambda card: -memories[card])
    for count in (1, 2, 4, 8):
        if count <= len(memories) and count * memories[largest_first[count - 1]] >= model.memory_bytes:
            return sorted(largest_first[:count])
    held = ", ".join(f"{memory / 1e9:.0f} GB" for memory in memories) or "none"
    raise NotReady(
        "GPU_TOO_SMALL",
        f"{model.name} needs {model.memory_bytes / 1e9:.0f} GB on 1, 2, 4 or 8 cards, and there are: {held}.",
        "Install a bundle with a smaller profile.",
    )
