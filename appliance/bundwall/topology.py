"""The services, who may call whom, and where the socket of each pair lies."""

from pathlib import Path

LOCAL = "local"  # Commands and programs on this machine.
PLANT = "plant"  # Clients that reach the gateway over mutual TLS.

_INNER = (
    *("workflow", "retrieval", "intake", "inference", "artifact"),
    *("executor", "policy", "sovereignty", "ledger"),
)
CALLS: dict[str, tuple[str, ...]] = {
    LOCAL: ("gateway",),
    "gateway": _INNER,
    "workflow": _INNER[1:],
    "retrieval": ("intake", "inference", "artifact", "policy", "ledger"),
    "intake": (),
    "inference": ("policy", "ledger"),
    "artifact": ("policy", "ledger"),
    "executor": ("artifact", "policy", "ledger"),
    "policy": ("sovereignty", "ledger"),
    "sovereignty": ("ledger",),
    "ledger": (),
}
SERVICES = ("gateway", *_INNER)


def callers_of(service: str) -> list[str]:
    return [caller for caller, callees in CALLS.items() if service in callees]


def socket_path(sockets: Path, caller: str, callee: str) -> Path:
    """Each socket has a folder to itself, so that a mount of the folder outlives the callee's restart."""
    return sockets / callee / caller / "socket"
