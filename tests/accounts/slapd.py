"""Debian's slapd on loopback, with a small plant in it and a certificate from its own authority."""

import socket
import subprocess
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.driver import eventually

BASE = "dc=plant,dc=example"
HOST = "ldap.plant.example"
READER, READER_SECRET = f"cn=bundwall,{BASE}", "the reader's secret"
INSPECTORS, SIGNERS = f"cn=inspectors,{BASE}", f"cn=signers,{BASE}"
# Each is a common name and its uids. Ana's would break a filter that was not escaped.
PEOPLE = {
    "Ana (day*shift)": ["ana"],
    "Ben": ["ben", "ben2"],
    "Cy": ["cy"],
    "Di": ["di"],
    "Mallory": ["admin"],
}
_CONFIG = """
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile {folder}/server.pem
TLSCertificateKeyFile {folder}/server.key
database mdb
suffix "{base}"
rootdn "{reader}"
rootpw "{secret}"
directory {folder}
access to attrs=userPassword by anonymous auth
access to * by users read by anonymous auth
"""


def password_of(uid):
    return f"directory password of {uid}"


def dn_of(uid):
    return next(f"cn={name},{BASE}" for name, uids in PEOPLE.items() if uid in uids)


def certify(name, issuer=None):
    """A certificate and its key. Without an issuer, which is such a pair, it is an authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    signer, signer_name = (issuer[1], issuer[0].subject) if issuer else (key, subject)
    dates = (now - timedelta(days=1), now + timedelta(days=1))
    usage = x509.KeyUsage(True, False, False, False, False, not issuer, False, False, False)
    builder = x509.CertificateBuilder(
        signer_name, subject, key.public_key(), x509.random_serial_number(), *dates
    )
    for extension, critical in (
        (x509.BasicConstraints(ca=not issuer, path_length=None), True),
        (usage, True),
        (x509.SubjectAlternativeName([x509.DNSName(name)]), False),
        (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
        (x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False),
    ):
        builder = builder.add_extension(extension, critical)
    return builder.sign(signer, hashes.SHA256()), key


def pem(certified):
    return certified[0].public_bytes(serialization.Encoding.PEM).decode()


def _entries():
    yield f"dn: {BASE}\nobjectClass: domain\ndc: plant"
    for name, uids in PEOPLE.items():
        lines = [f"dn: {dn_of(uids[0])}", "objectClass: inetOrgPerson", f"cn: {name}", "sn: Staff"]
        yield "\n".join([*lines, *(f"uid: {uid}" for uid in uids), f"userPassword: {password_of(uids[0])}"])
    members = (f"member: {dn_of(uid)}" for uid in ("ana", "ben", "di", "admin"))
    yield "\n".join([f"dn: {INSPECTORS}", "objectClass: groupOfNames", "cn: inspectors", *members])
    yield f"dn: {SIGNERS}\nobjectClass: posixGroup\ncn: signers\ngidNumber: 500\nmemberUid: ben"


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Slapd:
    def __init__(self, folder):
        authority = certify("authority.plant.example")
        server = certify(HOST, authority)
        self.ca_pem, self.port, self.tls_port = pem(authority), _free_port(), _free_port()
        (folder / "server.pem").write_text(pem(server))
        (folder / "server.key").write_bytes(
            server[1].private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        self._config = folder / "slapd.conf"
        self._config.write_text(_CONFIG.format(folder=folder, base=BASE, reader=READER, secret=READER_SECRET))
        ldif = "\n\n".join(_entries()) + "\n"
        subprocess.run(["/usr/sbin/slapadd", "-f", self._config], input=ldif, text=True, check=True)

    def start(self):
        urls = f"ldap://127.0.0.1:{self.port} ldaps://127.0.0.1:{self.tls_port}"
        self._process = subprocess.Popen(["/usr/sbin/slapd", "-d", "0", "-f", self._config, "-h", urls])
        eventually(self._answers)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.tls_port)) == 0
