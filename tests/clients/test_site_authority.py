"""A site's own authority: an RSA root and an intermediate, made as plainly as a plant might."""

import ipaddress
import time
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.x509.oid import ExtendedKeyUsageOID

from bundwall.certificates import key_pem, new_key, pem, subject
from bundwall.client import Client
from bundwall.errors import InvalidInput, NotReady, Unauthenticated
from bundwall.v1 import clients_pb2 as pb
from bundwall.v1.users_pb2 import GetUserRequest

AUTHORITY = x509.BasicConstraints(ca=True, path_length=None)
LOOPBACK = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])


def certify(public_key, name, issuer, issuer_key, *extensions, seconds=86400):
    now = datetime.now(UTC)
    draft = x509.CertificateBuilder(
        subject(issuer), subject(name), public_key, x509.random_serial_number(),
        now - timedelta(days=2), now + timedelta(seconds=seconds),
    )  # fmt: skip
    for extension in extensions:
        draft = draft.add_extension(extension, critical=False)
    return pem(draft.sign(issuer_key, hashes.SHA256()))


class Site:
    def __init__(self):
        root_key, self._key = rsa.generate_private_key(65537, 2048), new_key()
        self.root = certify(root_key.public_key(), "root", "root", root_key, AUTHORITY)
        self._issuing = certify(self._key.public_key(), "issuing", "root", root_key, AUTHORITY)

    def sign(self, public_key, *extensions, **life):
        return certify(public_key, "system", "issuing", self._key, *extensions, **life) + self._issuing

    def trust(self, *extensions):
        key = new_key()
        certificate = self.sign(key.public_key(), *extensions or [LOOPBACK])
        return pb.SiteTrust(authority=self.root, certificate=certificate, private_key=key_pem(key))

    def client_folder(self, folder, address, **life):
        key = new_key()
        files = {"address": address, "ca.pem": self.root, "client.key": key_pem(key)}
        folder.mkdir()
        for name, text in (files | {"client.pem": self.sign(key.public_key(), **life)}).items():
            (folder / name).write_text(text)
        return folder


@pytest.fixture
def site(admin):
    yield Site()
    admin.clients.SetSiteTrust(pb.SiteTrust())


def enrol(admin, folder, account="viewer"):
    certificate = (folder / "client.pem").read_text()
    return admin.clients.EnrolClient(
        pb.EnrolClientRequest(name="dcs", account=account, certificate=certificate)
    )


def answer(client):
    try:
        return client.users.GetUser(GetUserRequest()).name
    except Unauthenticated as refusal:
        return refusal.reason


def test_only_enrolled_certificates_of_the_site_count(plant, site, issue, tmp_path):
    own = issue("auditor")
    asked = x509.load_pem_x509_csr(plant.run("clients", "request").stdout.encode())
    (root := tmp_path / "root.pem").write_text(site.root)
    (server := tmp_path / "server.pem").write_text(site.sign(asked.public_key(), asked.extensions[0].value))
    listener = plant.json("clients", "trust", "--authority", root, "--certificate", server)
    assert (listener["issuer"], listener["authority"]) == ("site", site.root)

    held = site.client_folder(tmp_path / "held", listener["address"])
    client = Client.remote(held)
    assert answer(client) == "CERTIFICATE_NOT_ENROLLED"
    out = tmp_path / "out"
    plant.run(
        "clients", "enrol", "dcs", "--account", "viewer", "--certificate", held / "client.pem", "--out", out
    )
    (out / "client.key").write_text((held / "client.key").read_text())
    assert answer(client) == answer(Client.remote(out)) == "viewer"

    assert "No connection" in plant.refusal("--remote", own, "status", account="")
    (own / "ca.pem").write_text(plant.run("clients", "authority").stdout)
    assert answer(Client.remote(own)) == "auditor"

    assert plant.json("clients", "untrust")["issuer"] == "appliance"
    assert answer(client) == "CERTIFICATE_REVOKED"


def test_a_certificate_expires_on_an_open_connection(admin, site, tmp_path):
    folder = site.client_folder(
        tmp_path / "brief", admin.clients.SetSiteTrust(site.trust()).address, seconds=6
    )
    expires = datetime.fromisoformat(enrol(admin, folder).expires)
    client = Client.remote(folder)
    assert answer(client) == "viewer"
    time.sleep(max(0, (expires - datetime.now(UTC)).total_seconds()) + 0.1)
    assert answer(client) == "CERTIFICATE_EXPIRED"
    with pytest.raises(Unauthenticated, match="expired on"):
        Client.remote(folder)
    with pytest.raises(InvalidInput, match="expired on"):
        enrol(admin, folder)


def test_enrolment_is_for_one_account_and_never_undoes_a_revocation(admin, site, tmp_path):
    with pytest.raises(NotReady, match="no site authority"):
        enrol(admin, site.client_folder(tmp_path / "early", ""))
    folder = site.client_folder(tmp_path / "dcs", admin.clients.SetSiteTrust(site.trust()).address)
    enrolled = enrol(admin, folder)
    admin.clients.SetSiteTrust(site.trust())  # A renewed server certificate keeps the clients.
    assert enrol(admin, folder) == enrolled
    with pytest.raises(NotReady, match="already enrolled"):
        enrol(admin, folder, "admin")
    with pytest.raises(InvalidInput, match="does not vouch"):
        enrol(admin, Site().client_folder(tmp_path / "other", ""))
    admin.clients.RevokeClient(pb.RevokeClientRequest(client=enrolled.id))
    with pytest.raises(NotReady, match="final"):
        enrol(admin, folder)


def test_a_server_certificate_that_clients_would_refuse_changes_nothing(admin, site):
    def changed(**fields):
        trust = site.trust()
        trust.MergeFrom(pb.SiteTrust(**fields))
        return trust

    faults = [
        (site.trust(x509.SubjectAlternativeName([x509.DNSName("other.example")])), "UNTRUSTED_CERTIFICATE"),
        (
            site.trust(LOOPBACK, x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])),
            "UNTRUSTED_CERTIFICATE",
        ),
        (changed(authority=Site().root), "UNTRUSTED_CERTIFICATE"),
        (changed(authority=site.trust().certificate), "NOT_AN_AUTHORITY"),
        (changed(certificate=site.root), "BAD_CERTIFICATE"),
        (changed(certificate="hello"), "BAD_CERTIFICATE"),
        (changed(private_key=key_pem(new_key())), "KEY_MISMATCH"),
        (changed(private_key="hello"), "BAD_KEY"),
    ]
    for trust, reason in faults:
        with pytest.raises(InvalidInput) as refused:
            admin.clients.SetSiteTrust(trust)
        assert refused.value.reason == reason
    assert admin.clients.GetListener(pb.GetListenerRequest()).issuer == "appliance"
