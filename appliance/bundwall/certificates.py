"""The TLS keys, signing requests and PEM files that both the gateway and its clients handle."""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from bundwall.errors import InvalidInput

PrivateKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey
PublicKey = ec.EllipticCurvePublicKey | rsa.RSAPublicKey
_LONGEST_COMMON_NAME = 64


def new_key() -> PrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def key_pem(key: PrivateKey) -> str:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()


def pem(*items: x509.Certificate | x509.CertificateSigningRequest) -> str:
    return "".join(item.public_bytes(serialization.Encoding.PEM).decode() for item in items)


def read_key(text: str) -> PrivateKey:
    try:
        key = serialization.load_pem_private_key(text.encode(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PrivateKey):
        raise InvalidInput(
            "BAD_KEY",
            "The private key is not an unencrypted RSA or elliptic-curve key in PEM form.",
            "`openssl pkey -in KEY` prints one.",
        )
    return key


def read_certificates(text: str, what: str) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(text.encode())
    except (ValueError, x509.InvalidVersion):
        raise InvalidInput(
            "BAD_CERTIFICATE",
            f"{what} is not a certificate in PEM form.",
            "`openssl x509 -in FILE` prints one.",
        ) from None


def read_signing_request(text: str, what: str) -> x509.CertificateSigningRequest:
    with suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion):
        request = x509.load_pem_x509_csr(text.encode())
        if request.is_signature_valid:
            return request
    raise InvalidInput(
        "BAD_SIGNING_REQUEST",
        f"{what} is not a PKCS #10 request in PEM form, signed by its own key.",
        "`openssl req -new -key KEY` makes one.",
    )


def subject(name: str) -> x509.Name:
    fitted = name.encode()[:_LONGEST_COMMON_NAME].decode(errors="ignore")
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, fitted)])


def host(name: str) -> x509.IPAddress | x509.DNSName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def signing_request(key: PrivateKey, name: str, hosts: Sequence[str] = ()) -> str:
    request = x509.CertificateSigningRequestBuilder().subject_name(subject(name))
    if hosts:
        request = request.add_extension(x509.SubjectAlternativeName(map(host, hosts)), critical=False)
    return pem(request.sign(key, hashes.SHA256()))
