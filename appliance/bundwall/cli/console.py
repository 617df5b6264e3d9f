"""bundwall console"""

import grpc

from bundwall.cli import terminal
from bundwall.client import Client
from bundwall.v1.appliance_pb2 import GetStatusRequest
from bundwall.v1.sessions_pb2 import CreateLinkRequest


def sign_in_link(channel: grpc.Channel) -> tuple[str, str]:
    """The link, and when it expires."""
    client = Client(channel)
    address = client.appliance.GetStatus(GetStatusRequest()).console_url
    link = client.sessions.CreateLink(CreateLinkRequest())
    return f"{address}/sign-in/{link.code}", link.expires


def console(as_json: terminal.Json = False) -> None:
    """Print a one-time link that signs this account in to the console. `--as NAME` picks the account."""
    link, expires = sign_in_link(terminal.client().channel)
    if as_json:
        terminal.print_json({"link": link, "expires": expires})
    else:
        terminal.say(link)
        terminal.say(f"It works once, until {expires[11:16]} UTC.", stderr=True)
