"""The models that this release installs, each pinned by revision and by the SHA-256 of every file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    name: str
    repository: str  # On the Hugging Face hub.
    revision: str
    licence: str
    context_tokens: int
    source_hashes: dict[str, str]
    install_bytes: int  # The most disk that installing it takes at one time.


SMOLLM2_360M = Model(
    name="SmolLM2-360M-Instruct",
    repository="HuggingFaceTB/SmolLM2-360M-Instruct",
    revision="a10cc1512eabd3dde888204e902eca88bddb4951",
    licence="Apache-2.0",
    context_tokens=8192,
    source_hashes={
        "config.json": "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
        "model.safetensors": "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
        "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
        "tokenizer_config.json": "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
    },
    install_bytes=1_600_000_000,
)

CHAT_MODEL = SMOLLM2_360M
DEFAULT_MODELS = (CHAT_MODEL,)
