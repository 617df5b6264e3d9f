"""Calls the inference service as the gateway would, since Generate has no public route."""

from bundwall.assertions import sign_assertion
from bundwall.keys import load_private_key
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path


def inference_channel(appliance):
    return open_channel(
        socket_path(appliance.home.sockets, "gateway", "inference"), "inference", patient=True
    )


def signed_in(appliance, user):
    key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())
    return serving(Call(assertion=sign_assertion(key, {"user": user})))
