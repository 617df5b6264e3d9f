"""Connects to an appliance's public API. Use the channel with any stub from `bundwall.v1`."""

import grpc

from bundwall.errors import Unauthenticated, Unavailable
from bundwall.home import ADMIN, Home
from bundwall.runtime.channel import open_channel
from bundwall.topology import LOCAL, socket_path


def connect(account: str = ADMIN, home: Home | None = None) -> grpc.Channel:
    """Signs in with the account's saved credential. Calls on the channel raise `bundwall.errors`."""
    home = home or Home.from_environment()
    socket = socket_path(home.sockets, LOCAL, "gateway")
    if not socket.parent.exists():
        raise Unavailable(
            "NOT_RUNNING", f"No appliance is running in {home.root}.", "Start one with `bundwall up`."
        )
    credential = home.credential(account)
    if not credential.exists():
        raise Unauthenticated(
            "NO_CREDENTIAL",
            f"There is no saved credential for {account}.",
            f"An administrator makes one with `bundwall users add {account}`.",
        )
    token = credential.read_text(encoding="ascii", errors="ignore").strip()
    return open_channel(socket, "gateway", patient=False, headers=[("authorization", f"Bearer {token}")])
