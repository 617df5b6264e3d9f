"""Works out what a model that the release does not pin is for, from its publisher's files."""

import json
import math
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from bundwall.errors import InvalidInput
from bundwall.models.convert import CONVERTERS
from bundwall.models.model import LONGEST_EMBEDDED_CONTEXT, Capability, Model
from bundwall.records import canonical_json, file_sha256, sha256

CARD = "README.md"
_USEFUL = ("*.json", "merges.txt", "chat_template.jinja", "model*.safetensors")
_BY_TYPE: dict[str, tuple[Capability, ...]] = {
    "llama": ("chat", "code"),
    "idefics3": ("vision",),
    "whisper": ("speech",),
}
_BY_HEAD: dict[str, Capability] = {
    "ForSequenceClassification": "reranking",
    "ForQuestionAnswering": "reading",
}
_RUNTIME_BYTES = 300_000_000


def is_useful(name: str) -> bool:
    """Of a publisher's files, by path. None is code, or a format that can hold code."""
    folder, _, file = name.rpartition("/")
    if folder:
        return fnmatchcase(folder, "[0-9]_Pooling") and file == "config.json"
    return any(fnmatchcase(file, pattern) for pattern in _USEFUL)


def source_hashes(source: Path) -> dict[str, str]:
    names = (path.relative_to(source).as_posix() for path in (*source.glob("*"), *source.glob("*/*")))
    return {name: file_sha256(source / name) for name in sorted(names) if is_useful(name)}


def read_config(source: Path) -> dict[str, Any]:
    """Refuses a kind of network that there is no converter for."""
    try:
        config = dict(json.loads((source / "config.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise unsupported("it has no readable config.json") from None
    if (model_type := str(config.get("model_type"))) not in CONVERTERS:
        raise unsupported(f"the embedded engine does not run the architecture {model_type!r}")
    return config


def describe(source: Path, hashes: dict[str, str], name: str, repository: str, revision: str) -> Model:
    """Without a revision, the hash of its files stands for one."""
    config, parameters = read_config(source), _count_parameters(source)
    capabilities = _BY_TYPE.get(config["model_type"]) or (_encoder_capability(config),)
    text = config.get("text_config", config)
    context = min(text.get("max_position_embeddings") or 448, LONGEST_EMBEDDED_CONTEXT)
    return Model(
        name=name,
        repository=repository,
        revision=revision or sha256(canonical_json(hashes)),
        licence=licence_in(source / CARD),
        capabilities=capabilities,
        context_tokens=context,
        parameters=parameters,
        # The weights as mapped from disk and as the processor wants them, and a cache that grows with both.
        memory_bytes=3 * parameters + _RUNTIME_BYTES,
        source_hashes=hashes,
        install_bytes=int(2.2 * parameters),
        concurrency=1 if capabilities[0] in ("vision", "speech") else 4,
        added=True,
    )


def unsupported(cause: str) -> InvalidInput:
    return InvalidInput(
        "MODEL_UNSUPPORTED",
        f"This model cannot be used: {cause}.",
        f"Give one with safetensors weights whose model_type is one of: {', '.join(CONVERTERS)}.",
    )


def _encoder_capability(config: dict[str, Any]) -> Capability:
    architecture = "".join(config.get("architectures") or [])
    return next((each for head, each in _BY_HEAD.items() if architecture.endswith(head)), "embedding")


def _count_parameters(source: Path) -> int:
    from safetensors import SafetensorError, safe_open

    count = 0
    for path in source.glob("model*.safetensors"):
        try:
            with safe_open(path, "numpy") as file:
                count += sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118
        except SafetensorError:
            raise unsupported(f"{path.name} is incomplete, or only a pointer to the real file") from None
    if not count:
        raise unsupported("it has no model.safetensors")
    return count


def licence_in(card: Path) -> str:
    text = card.read_text(encoding="utf-8", errors="replace") if card.is_file() else ""
    found = re.search(r"^license: *['\"]?([A-Za-z0-9.-]+)", text, re.MULTILINE)
    declared = found[1] if found else "unknown"
    try:
        return canonicalize_license_expression(declared)
    except InvalidLicenseExpression:
        return f"LicenseRef-{declared}"
