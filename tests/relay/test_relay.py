"""The relay, between a unix socket and a TLS server that the test runs on loopback."""

import asyncio
import os
import random
from contextlib import suppress

import pytest

from bundwall import peers
from bundwall.errors import InvalidInput
from bundwall.installer.relayed import relay_routes
from bundwall.installer.ruleset import host_ruleset
from bundwall.installer.site import load_peers, parse_site
from bundwall.installer.system_files import folders
from bundwall.relay import open_relay
from tests.relay.authority import Authority, peer_table

MANAGED = "[management]\nsubnets = []\n"


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


def echoed(folder, tls, trusted, message=b"a document's words", **more):
    """What came back, and what the peer had heard when the relay hung up on it."""

    async def run():
        heard, gone = bytearray(), asyncio.Event()

        async def echo(reader, writer):
            while block := await reader.read(1 << 16):
                heard.extend(block)
                writer.write(block)
            gone.set()

        async with await asyncio.start_server(echo, "127.0.0.1", 0, ssl=tls) as peer:
            port = peer.sockets[0].getsockname()[1]
            (folder / "peers.toml").write_text(peer_table("qdrant", port, trusted, **more))
            (route,) = relay_routes(load_peers(folder / "peers.toml"))
            sockets = folder / ("deep" * 30)
            (socket := peers.relay_socket(sockets, "qdrant")).parent.mkdir(parents=True, exist_ok=True)
            async with await open_relay(route, sockets):
                handle = os.open(socket, os.O_PATH)
                reader, writer = await asyncio.open_unix_connection(f"/proc/self/fd/{handle}")
                os.close(handle)
                writer.write(message)
                reply = b""
                with suppress(asyncio.IncompleteReadError, ConnectionError):
                    reply = await reader.readexactly(len(message))
                writer.close()
                if reply:
                    await gone.wait()
                return reply, bytes(heard)

    return asyncio.run(asyncio.wait_for(run(), 60))


def test_bytes_pass_both_ways_and_hanging_up_reaches_the_peer(tmp_path, authority):
    message = random.Random(1).randbytes(3_000_000)
    assert echoed(tmp_path, authority.server_tls(), authority.file, message) == (message, message)


def test_nothing_goes_to_a_peer_of_another_authority(tmp_path, authority, caplog):
    other = Authority(tmp_path / "other")
    assert echoed(tmp_path, other.server_tls(), authority.file) == (b"", b"")
    assert "peer second" in caplog.text and "CERTIFICATE_VERIFY_FAILED" in caplog.text


def test_the_certificate_must_hold_the_address_or_the_stated_name(tmp_path, authority):
    tls = authority.server_tls("DNS:gpu.plant.example")
    assert echoed(tmp_path, tls, authority.file) == (b"", b"")
    assert echoed(tmp_path, tls, authority.file, certified_as="gpu.plant.example")[0]


def test_a_peer_may_ask_for_the_appliances_certificate(tmp_path, authority):
    tls = authority.server_tls(asks_for_certificate=True)
    assert echoed(tmp_path, tls, authority.file) == (b"", b"")
    assert echoed(tmp_path, tls, authority.file, client_certificate=authority.issue("appliance"))[0]


def test_a_service_finds_only_a_peer_that_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("BUNDWALL_SOCKETS", str(tmp_path))
    (socket := peers.relay_socket(tmp_path, "qdrant")).parent.mkdir(parents=True)
    assert (peers.socket_for("qdrant"), peers.socket_for("vllm")) == (socket, None)


def routes_of(table):
    return relay_routes(parse_site(f"{MANAGED}{table}".encode(), "site.toml").peers)


def test_installed_only_the_relay_reaches_the_peer_and_only_one_service_the_relay(authority):
    site = parse_site(
        (MANAGED + peer_table("Qdrant", 6333, authority.file, "192.0.2.7")).encode(), "site.toml"
    )
    rules = host_ruleset(site, {"bundwall-relay": 901, "bundwall-gateway": 902}.__getitem__)
    assert 'ip daddr 192.0.2.7 tcp dport 6333 meta skuid 901 counter name "peer_second" accept' in rules
    assert site.named_peers() == {"second": "192.0.2.7 tcp port 6333"}
    assert "d /run/bundwall/sockets/relay/qdrant 2750 bundwall-relay bundwall-retrieval" in folders(site)


def test_a_faulty_peer_is_refused_with_its_cause(authority):
    def table(kind="vllm", file=authority.file, address="192.0.2.7", **more):
        return peer_table(kind, 8000, file, address, **more)

    for faulty, complaint in [
        (table("ollama"), "relay must be 'qdrant' or 'vllm'"),
        (table(file="ca.pem"), "full path"),
        (table(file=authority.folder / "lost.pem"), "lost.pem cannot be read"),
        (table(file=authority.file.with_suffix(".key")), "not as it should be"),
        (table(client_certificate=authority.file), "followed by its unencrypted key"),
        (table(protocol="udp"), "over TCP"),
        (table(address="127.0.0.1"), "not the address of another machine"),
        (table() + table(address="192.0.2.8").replace("second", "third"), "one peer of each kind"),
    ]:
        with pytest.raises(InvalidInput, match=complaint):
            routes_of(faulty)
