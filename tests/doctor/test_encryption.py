"""Making dm-crypt devices needs root and a kernel module, so these lay out what sysfs would show."""

import os
from pathlib import Path

import pytest

from bundwall.doctor import encryption

DISK = ("",)
LUKS = ("CRYPT-LUKS2-0123-state", DISK)
STACKS = {
    "a plain disk": (DISK, False),
    "LUKS": (LUKS, True),
    "LVM on LUKS": (("LVM-abc", LUKS), True),
    "LUKS on RAID": (("CRYPT-LUKS1-0123-state", ("", DISK, DISK)), True),
    "LVM on a plain disk": (("LVM-abc", DISK), False),
    "a mirror with one plain half": (("", LUKS, DISK), False),
    "integrity alone": (("CRYPT-INTEGRITY-state", DISK), False),
}


def lay_out(device, uuid, *below):
    device.mkdir(parents=True)
    if uuid:
        (device / "dm").mkdir()
        (device / "dm/uuid").write_text(f"{uuid}\n")
    for number, stack in enumerate(below):
        lay_out(device / f"slaves/{number}", *stack)


@pytest.mark.parametrize("name", STACKS)
def test_every_way_down_must_be_encrypted(name, tmp_path, monkeypatch):
    stack, encrypted = STACKS[name]
    number = tmp_path.stat().st_dev
    lay_out(tmp_path / f"dev/block/{os.major(number)}:{os.minor(number)}", *stack)
    (swap := tmp_path / "swap").touch()
    (tmp_path / "swaps").write_text(f"Filename Type\n{swap} file\n/dev/zram0 partition\n")
    monkeypatch.setattr(encryption, "SYSFS", tmp_path)
    monkeypatch.setattr(encryption, "SWAPS", tmp_path / "swaps")
    assert encryption.is_encrypted(tmp_path / "not/made/yet") is encrypted
    assert encryption.unencrypted_swap() == ([] if encrypted else [swap])


def test_a_file_system_without_a_disk_is_not_encrypted():
    assert not encryption.is_encrypted(Path("/proc"))
