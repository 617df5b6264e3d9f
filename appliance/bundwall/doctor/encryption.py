"""Whether a folder lies on dm-crypt, as the kernel describes its block devices."""

import os
import subprocess
from pathlib import Path

from bundwall.launcher.requirements import tool

SYSFS = Path("/sys")
SWAPS = Path("/proc/swaps")
_CIPHERS = ("CRYPT-LUKS", "CRYPT-PLAIN")  # CRYPT-VERITY and CRYPT-INTEGRITY hide nothing.


def nearest_existing(path: Path) -> Path:
    """The folder itself or, before it is made, the one that will hold it."""
    path = path.resolve()
    return next(folder for folder in (path, *path.parents) if os.path.exists(folder))  # noqa: PTH110


def is_encrypted(path: Path) -> bool:
    """True only if every way down to a disk passes through encryption. The path need not exist yet."""
    devices = _devices(nearest_existing(path))
    return bool(devices) and all(map(device_is_encrypted, devices))


def device_is_encrypted(device: Path) -> bool:
    """`device` is a block device's folder in sysfs. LVM and RAID are followed down."""
    uuid = device / "dm/uuid"
    if uuid.exists() and uuid.read_text().startswith(_CIPHERS):
        return True
    below = list(device.glob("slaves/*"))
    return bool(below) and all(map(device_is_encrypted, below))


def unencrypted_swap() -> list[Path]:
    names = [line.split()[0].replace(r"\040", " ") for line in SWAPS.read_text().splitlines()[1:]]
    return [
        swap
        for swap in map(Path, names)
        if not swap.name.startswith("zram")  # That is memory.
        and not (
            device_is_encrypted(_device(swap.stat().st_rdev))
            if swap.is_block_device()
            else is_encrypted(swap)
        )
    ]


def _device(number: int) -> Path:
    return SYSFS / f"dev/block/{os.major(number)}:{os.minor(number)}"


def _devices(folder: Path) -> list[Path]:
    if (device := _device(folder.stat().st_dev)).exists():
        return [device]
    # Btrfs has no one device number, and may span several disks.
    command = (tool("findmnt"), "--noheadings", "--nofsroot", "--output", "SOURCE", "--target", str(folder))
    source = Path(subprocess.check_output(command, text=True).strip().rpartition("\n")[2]).resolve().name
    return [disk for one in SYSFS.glob(f"fs/btrfs/*/devices/{source}") for disk in one.parent.iterdir()]
