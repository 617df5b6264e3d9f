"""The model for each size of card. Its revision is pinned when it is first fetched, not by the release."""

from dataclasses import dataclass
from pathlib import Path

from bundwall.errors import InvalidInput
from bundwall.models.model import Capability

REQUIREMENTS = Path(__file__).with_name("requirements.txt")  # vLLM, and all that it depends on.
OLDEST_DRIVER = 580  # The first for CUDA 13, which vLLM's wheels are built with.
# Triton compiles a small C module at vLLM's first start.
DEBIAN_PACKAGES = ("gcc", "libc6-dev", "python3-dev")


@dataclass(frozen=True)
class Profile:
    repository: str
    capabilities: tuple[Capability, ...]
    parameters: int
    memory_bytes: int  # For the weights and the cache together. Smaller cards are used together.
    context_tokens: int
    concurrency: int


PROFILES = {
    "24gb": Profile(
        "RedHatAI/Qwen3.8-27B-INT4", ("chat", "code", "vision"), 27 * 10**9, 23 * 10**9, 16_384, 4
    ),
    "80gb": Profile("Qwen/Qwen3.8-27B-FP8", ("chat", "code", "vision"), 27 * 10**9, 72 * 10**9, 131_072, 32),
}


def find_profile(name: str) -> Profile:
    if profile := PROFILES.get(name.lower().replace(" ", "")):
        return profile
    raise InvalidInput(
        "NO_SUCH_PROFILE", f"There is no GPU profile {name!r}.", f"Use {' or '.join(PROFILES)}."
    )
