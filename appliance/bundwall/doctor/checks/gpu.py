"""Whether an NVIDIA card, if there is one, has its driver. The embedded model never needs either."""

from pathlib import Path

from bundwall.doctor.finding import Finding, ok, warning
from bundwall.doctor.subject import Subject

SYSFS = Path("/sys")
_NVIDIA = "0x10de"
_DISPLAY_CLASS = "0x03"


def check(subject: Subject) -> Finding:
    cards = [
        device
        for device in SYSFS.glob("bus/pci/devices/*")
        if (device / "vendor").read_text().strip() == _NVIDIA
        and (device / "class").read_text().startswith(_DISPLAY_CLASS)
    ]
    if not cards:
        return ok("There is no NVIDIA GPU, and none is needed: the models run on the CPU.")
    if idle := [card.name for card in cards if (card / "driver").resolve().name != "nvidia"]:
        return warning(
            f"The GPU at {', '.join(idle)} lacks NVIDIA's driver. The models run on the CPU without it.",
            "To use the GPU, install Debian's nvidia-driver and restart.",
        )
    version = (SYSFS / "module/nvidia/version").read_text().strip()
    return ok(f"NVIDIA's driver {version} has every GPU ({len(cards)}).")
