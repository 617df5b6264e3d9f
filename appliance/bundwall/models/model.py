"""What a model declares about itself."""

from dataclasses import dataclass
from typing import Literal, get_args

# "reading" finds the words of a passage that answer a question.
Capability = Literal["chat", "code", "vision", "speech", "embedding", "reranking", "reading"]
CAPABILITIES: tuple[Capability, ...] = get_args(Capability)
LONGEST_EMBEDDED_CONTEXT = 8192  # Tokens. A CPU takes minutes to read more.


@dataclass(frozen=True)
class Model:
    name: str
    repository: str  # On the Hugging Face hub; empty for a model that was added from a folder.
    revision: str
    licence: str  # An SPDX identifier.
    capabilities: tuple[Capability, ...]  # The first decides which runner the embedded engine uses.
    context_tokens: int
    parameters: int  # The router takes more for abler, and fewer for quicker.
    memory_bytes: int  # When loaded: of RAM for the embedded engine, and of the GPUs for vLLM.
    source_hashes: dict[str, str]  # SHA-256 of each of the publisher's files.
    install_bytes: int  # The most disk that installing it takes at one time.
    engine: Literal["embedded", "vllm"] = "embedded"
    concurrency: int = 1  # Calls at once. Above 1, an embedded model's runner must be thread-safe.
    added: bool = False  # By an operator, and not pinned by the release.
