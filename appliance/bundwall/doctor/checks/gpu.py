"""Whether the NVIDIA cards have a driver that vLLM can use and, with a GPU profile, whether vLLM has them."""

from pathlib import Path

from bundwall.doctor.finding import Finding, fault, fault_from, ok, warning
from bundwall.doctor.subject import Subject, unit_is_active
from bundwall.errors import BundwallError
from bundwall.gpu.cards import card_memories, cards_for
from bundwall.gpu.places import MODEL_LINK, VLLM
from bundwall.gpu.profiles import OLDEST_DRIVER
from bundwall.gpu.weights import model_in
from bundwall.installer import places

SYSFS = Path("/sys")
_NVIDIA = "0x10de"
_DISPLAY_CLASS = "0x03"
_DRIVER = (
    f"Install NVIDIA's driver {OLDEST_DRIVER} or later from NVIDIA, since Debian 12's is older, and restart."
)


def check(subject: Subject) -> Finding:
    has_profile = subject.installed and (places.CURRENT / MODEL_LINK).is_symlink()
    complain = fault if has_profile else warning
    cards = [
        device
        for device in SYSFS.glob("bus/pci/devices/*")
        if (device / "vendor").read_text().strip() == _NVIDIA
        and (device / "class").read_text().startswith(_DISPLAY_CLASS)
    ]
    if not cards and has_profile:
        return fault(
            "The release has a GPU profile, and there is no NVIDIA GPU.", "Check that the card is seated."
        )
    if not cards:
        return ok("There is no NVIDIA GPU, and none is needed: the models run on the CPU.")
    if idle := [card.name for card in cards if (card / "driver").resolve().name != "nvidia"]:
        return complain(
            f"The GPU at {', '.join(idle)} lacks NVIDIA's driver, so models run on the CPU.", _DRIVER
        )
    version = (SYSFS / "module/nvidia/version").read_text().strip()
    if int(version.partition(".")[0]) < OLDEST_DRIVER:
        return complain(f"NVIDIA's driver {version} is too old for vLLM, so models run on the CPU.", _DRIVER)
    if not has_profile:
        return ok(f"NVIDIA's driver {version} has every GPU ({len(cards)}). `bundle --gpu` puts them to use.")
    return _check_vllm(subject, version)


def _check_vllm(subject: Subject, version: str) -> Finding:
    try:
        model = model_in((places.CURRENT / MODEL_LINK).resolve())
        used = cards_for(model, card_memories())
    except BundwallError as error:
        return fault_from(error)
    if subject.running and not unit_is_active(unit := places.unit_of(VLLM)):
        return fault("vLLM is not running.", f"`journalctl --unit {unit}` says why, or where its log is.")
    return ok(
        f"NVIDIA's driver {version} is recent enough, and {model.name} fits on {len(used)} of the cards."
    )
