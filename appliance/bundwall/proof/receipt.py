"""The sovereignty receipt that every kind of packet carries."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from bundwall import receipts
from bundwall.proof.archive import fault
from bundwall.proof.kinds import RECEIPT
from bundwall.proof.packet import Packet, check_format, reading


def check_receipt(packet: Packet, finished: str) -> dict[str, Any]:
    """Checks 13 and 14 of `verify_packet`."""
    # 13. The sovereignty service recorded the receipt.
    content = packet.recorded_by("sovereignty", "receipt.issued", "receipt", RECEIPT)
    with reading(RECEIPT):
        receipt: dict[str, Any] = json.loads(content)
        check_format(RECEIPT, receipt["format"], receipts.FORMAT)

        # 14. It covers this task, from its first entry until it finished.
        started, moment = packet.entries[0]["time"], datetime.fromisoformat
        covered = moment(receipt["from"]) <= moment(started) and moment(finished) <= moment(receipt["to"])
        if receipt["task"] != packet.task or not covered:
            raise fault("RECEIPT_GAP", RECEIPT, f"does not cover this task from {started} to {finished}")
    return receipt


def receipt_warnings(receipt: Mapping[str, Any]) -> list[str]:
    """What nobody should overlook just because the packet is genuine."""
    warnings = [receipts.UNCONFINED_WARNING] if receipt["unconfined"] else []
    warnings += [receipts.UNENCRYPTED_WARNING] if receipt["unencrypted"] else []
    if receipt["state"] != receipts.AIR_GAPPED:
        warnings.append(f"{receipt['state']}: the receipt does not show an intact air gap during this task.")
    if blocked := receipt["blocked_packets"] - receipt["drill_packets"]:
        warnings.append(
            f"BLOCKED ATTEMPTS: something tried to leave the appliance; packets stopped: {blocked}."
        )
    return warnings
