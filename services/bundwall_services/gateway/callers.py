"""Who is making the current call to the gateway, and on what proof."""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import replace
from typing import NamedTuple

import grpc

from bundwall.records import canonical_json
from bundwall.runtime.calls import current_call, serving

ADDRESS_HEADER = "bundwall-client-address"
CERTIFICATE = "client certificate"


class Origin(NamedTuple):
    """The administrator's act that a credential goes back to. A password that its holder changes, a link and
    a session all keep the origin of what they were made with, so none of them can hide who opened the way."""

    method: str  # Such as "saved credential", "password" or "directory".
    issued_by: str = ""
    issued: str = ""


class Caller(NamedTuple):
    user: str  # Empty before signing in.
    origin: Origin
    session: str = ""  # The hash of the session's token, if the call carries one.
    address: str = ""  # Only before signing in.


current_caller: ContextVar[Caller] = ContextVar("caller")


def recording_as(user: str) -> AbstractContextManager[None]:
    """Names the actor of the gateway's own ledger entries. Being unsigned, it convinces no other service."""
    return serving(replace(current_call(), assertion=canonical_json({"claims": {"user": user}})))


def stranger(context: grpc.ServicerContext) -> Caller:
    """Only a program on this machine, such as the console, is believed about whom it speaks for."""
    peer = context.peer()
    if peer.startswith("unix"):
        address = str(dict(context.invocation_metadata()).get(ADDRESS_HEADER, ""))[:64]
    else:
        address = peer.partition(":")[2].rpartition(":")[0]
    return Caller("", Origin(""), address=address)
