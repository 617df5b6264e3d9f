"""The models that this release can install, each pinned by revision and by the SHA-256 of every file."""

from bundwall.models.media_models import MEDIA_MODELS
from bundwall.models.model import Model
from bundwall.models.text_encoders import TEXT_ENCODERS

_SMOLLM2_TOKENIZER = {
    "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    "tokenizer_config.json": "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
}

SMOLLM2_360M = Model(
    name="SmolLM2-360M-Instruct",
    repository="HuggingFaceTB/SmolLM2-360M-Instruct",
    revision="a10cc1512eabd3dde888204e902eca88bddb4951",
    licence="Apache-2.0",
    capabilities=("chat", "code"),
    context_tokens=8192,
    parameters=361_821_120,
    memory_bytes=1_600_000_000,
    source_hashes={
        "config.json": "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
        "model.safetensors": "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
        **_SMOLLM2_TOKENIZER,
    },
    install_bytes=1_600_000_000,
    concurrency=4,
)

SMOLLM2_1700M = Model(
    name="SmolLM2-1.7B-Instruct",
    repository="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    revision="31b70e2e869a7173562077fd711b654946d38674",
    licence="Apache-2.0",
    capabilities=("chat", "code"),
    context_tokens=8192,
    parameters=1_711_376_384,
    memory_bytes=5_000_000_000,
    source_hashes={
        "config.json": "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
        "model.safetensors": "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
        **_SMOLLM2_TOKENIZER,
    },
    install_bytes=7_400_000_000,
    concurrency=4,
)

SMALL_MODELS = (SMOLLM2_360M, *TEXT_ENCODERS)  # `setup --small`. The appliance is not whole without them.
DEFAULT_MODELS = (*SMALL_MODELS, SMOLLM2_1700M)  # `setup`
OPTIONAL_MODELS = MEDIA_MODELS  # `models add NAME`
PINNED_MODELS = (*DEFAULT_MODELS, *OPTIONAL_MODELS)
