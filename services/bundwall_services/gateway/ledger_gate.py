"""While the ledger cannot record, people may look and may shut others out. Nothing else goes ahead."""

from bundwall.errors import Unavailable
from bundwall.runtime.node import Node

_LOOKING = ("Get", "List", "Find", "Watch", "Search", "Read", "Preview", "Compare", "Draw", "Try", "Verify")
# Their entries wait in the outbox. An incident must not keep an administrator from investigating it.
SPARED = {
    *("Audit/ExportEntries", "Sessions/CreateLink", "Sessions/SignOut", "Credentials/EndSessions"),
    *("Credentials/RevokeCredential", "ApiKeys/RevokeApiKey", "Clients/RevokeClient", "Tasks/CancelTask"),
}
_PATIENCE_SECONDS = 10  # Enough for it to start again.


def only_looks(route: str) -> bool:
    return route.partition("/")[2].startswith(_LOOKING)


def require_ledger(node: Node, route: str) -> None:
    if only_looks(route) or route in SPARED:
        return
    if not node.is_serving("ledger", _PATIENCE_SECONDS):
        raise Unavailable(
            "LEDGER_UNAVAILABLE",
            "The ledger is damaged or not answering, so this could not be recorded. Nothing was done.",
            "`bundwall doctor` says which. Try again once it is mended.",
        )
