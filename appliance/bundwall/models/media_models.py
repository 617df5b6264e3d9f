"""The pinned models for speech and pictures, which `models add` installs."""

from bundwall.models.model import Model

WHISPER_TINY = Model(
    name="whisper-tiny",
    repository="openai/whisper-tiny",
    revision="169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    licence="Apache-2.0",
    capabilities=("speech",),
    context_tokens=448,
    parameters=37_760_640,
    memory_bytes=700_000_000,
    source_hashes={
        "config.json": "ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
        "generation_config.json": "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
        "model.safetensors": "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
        "preprocessor_config.json": "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666",
        "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    },
    install_bytes=250_000_000,
)

WHISPER_BASE = Model(
    name="whisper-base",
    repository="openai/whisper-base",
    revision="e37978b90ca9030d5170a5c07aadb050351a65bb",
    licence="Apache-2.0",
    capabilities=("speech",),
    context_tokens=448,
    parameters=72_593_920,
    memory_bytes=900_000_000,
    source_hashes={
        "config.json": "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
        "generation_config.json": "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
        "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
        "preprocessor_config.json": "9b5cd03a36fbb8a627c64d98a5b5b126ead95a77720723944487311f0110b666",
        "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
    },
    install_bytes=450_000_000,
)

SMOLVLM_256M = Model(
    name="SmolVLM-256M-Instruct",
    repository="HuggingFaceTB/SmolVLM-256M-Instruct",
    revision="d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    licence="Apache-2.0",
    capabilities=("vision",),
    context_tokens=8192,
    parameters=256_484_928,
    memory_bytes=1_400_000_000,
    source_hashes={
        "config.json": "b70fb4bfde88df9eeebc9d8ff523733b8bf70d6c9b06c610325960e06ae9db52",
        "model.safetensors": "74dea5904032e5ae99a2e0eef5179e6ac0f1dedc3ab0c7c2a5d4d387c843203e",
        "tokenizer.json": "5ece781dc8d2b2f3e2f289ca0ae50b17cfc27dd27bfe7971bb8241e0b964331a",
        "tokenizer_config.json": "8a68fb58021bc3df79d70f3d5fa79d2e709083872be1f6965cc9bcd12f3ba66a",
    },
    install_bytes=1_700_000_000,
)

MEDIA_MODELS = (WHISPER_TINY, WHISPER_BASE, SMOLVLM_256M)
