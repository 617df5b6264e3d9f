"""The server's certificate, and the settings that name the server."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from cryptography import x509

from bundwall.errors import InvalidInput
from bundwall.runtime.store import Store
from bundwall.settings import load_settings
from bundwall_services.gateway import tls


def start(folder, *names):
    return tls.Tls(Store(folder / "gateway.sqlite", [tls.TABLES]), folder, names)


def served(server, context, name):
    """The certificate that a strict client accepts from it."""
    client = ssl.create_default_context(cadata=server.server_authority)
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    near, far = socket.socketpair()
    with ThreadPoolExecutor() as pool:
        accepting = pool.submit(context.wrap_socket, far, server_side=True)
        with client.wrap_socket(near, server_hostname=name) as connection, accepting.result():
            return x509.load_der_x509_certificate(connection.getpeercert(binary_form=True))


@pytest.mark.parametrize("name", ["bundwall.plant.example", "192.0.2.7"])
def test_it_renews_itself_near_its_end_and_is_served_at_once(tmp_path, monkeypatch, name):
    with monkeypatch.context() as patch:
        patch.setattr(tls, "SERVER_LIFE", tls.RENEWAL_MARGIN - timedelta(hours=1))
        server = start(tmp_path, name)
    context, told = server.https_context(), []
    server.on_change(lambda: told.append(server.server_chain[0]))
    old = served(server, context, name)
    server.renew()
    server.renew()
    assert told == [served(server, context, name)]
    assert told[0].not_valid_after_utc > old.not_valid_after_utc + tls.RENEWAL_MARGIN
    assert server.server_file.stat().st_mode & 0o077 == 0


def test_a_new_name_gets_a_new_certificate_from_the_same_authority(tmp_path):
    first = start(tmp_path, "old.example")
    authority, chain = first.server_authority, first.server_chain
    assert start(tmp_path, "old.example").server_chain == chain
    renamed = start(tmp_path, "new.example")
    assert renamed.server_authority == authority
    assert served(renamed, renamed.https_context(), "new.example") != chain[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ('plant_address = "192.0.2.7"', ["192.0.2.7"]),
        ('plant_address = "::1"', ["::1", "localhost"]),
        (
            'plant_address = "0.0.0.0"\nplant_names = "Box.example,  192.0.2.7"',
            ["box.example", "192.0.2.7", "localhost"],
        ),
        ('plant_address = "0.0.0.0"', "plant_names"),
        ('plant_address = "192.0.2.7:9443"', "must be an IP address"),
        ('plant_address = "192.0.2.7"\nplant_names = "https://box"', "not a host name"),
    ],
)
def test_the_settings_give_the_servers_names(tmp_path, text, expected):
    (path := tmp_path / "settings.toml").write_text(text)
    if isinstance(expected, list):
        assert load_settings(path).server_names() == expected
    else:
        with pytest.raises(InvalidInput, match=expected):
            load_settings(path)


def test_nothing_faces_the_plant_until_the_site_says_so(appliance, tmp_path):
    assert appliance.json("status")["grpc_address"] == ""
    refusal = appliance.refusal("clients", "issue", "x", "--account", "viewer", "--out", tmp_path / "x")
    assert "plant_address" in refusal
    assert appliance.json("clients", "list")["clients"] == []
