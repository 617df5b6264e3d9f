"""Bundwall encrypts nothing itself: documents and keys are only as safe as the volume under them."""

from bundwall.doctor.encryption import is_encrypted, unencrypted_swap
from bundwall.doctor.finding import Finding, fault, ok, warning
from bundwall.doctor.subject import Subject
from bundwall.installer.record import Installation


def check(subject: Subject) -> Finding:
    state = subject.home.root
    if not is_encrypted(state):
        if subject.installed and not Installation.load().unencrypted:
            return fault(
                f"{state} was on an encrypted volume when it was installed, and is not now.",
                "Stop the appliance, then unlock and mount that volume.",
            )
        return warning(
            f"{state} is not on an encrypted volume, so whoever has the disk has the documents and keys.",
            "Before real documents go in, move it to a LUKS volume.",
        )
    if swap := unencrypted_swap():
        return warning(
            f"{state} is encrypted, but memory can be swapped to {swap[0]}, which is not.",
            "Encrypt the swap space, or turn it off.",
        )
    return ok(f"{state} is on an encrypted volume.")
