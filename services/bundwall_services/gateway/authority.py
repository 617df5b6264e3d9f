"""The appliance's own certificate authority, and the check of what a site's authority has issued."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509 import verification
from cryptography.x509.oid import ExtendedKeyUsageOID

from bundwall.certificates import PrivateKey, PublicKey, host, read_signing_request, subject
from bundwall.errors import InvalidInput

_CLOCK_DRIFT = timedelta(days=1)  # A plant without a time server.
_AUTHORITY_LIFE = timedelta(days=30 * 365)
_SMALLEST_RSA_BITS = 2048


class Authority:
    def __init__(self, key: PrivateKey, certificate: x509.Certificate) -> None:
        self._key = key
        self.certificate = certificate

    def sign_client(self, key: PublicKey, name: str, life: timedelta) -> x509.Certificate:
        return self._sign(_draft(key, name, life), ExtendedKeyUsageOID.CLIENT_AUTH)

    def sign_server(self, key: PublicKey, names: Sequence[str], life: timedelta) -> x509.Certificate:
        draft = _draft(key, names[0], life).add_extension(
            x509.SubjectAlternativeName(map(host, names)), critical=False
        )
        return self._sign(draft, ExtendedKeyUsageOID.SERVER_AUTH)

    def _sign(self, draft: x509.CertificateBuilder, purpose: x509.ObjectIdentifier) -> x509.Certificate:
        return (
            draft.issuer_name(self.certificate.subject)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_key_usage(authority=False), critical=True)
            .add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False)
            .sign(self._key, hashes.SHA256())
        )


def new_root(key: PrivateKey) -> x509.Certificate:
    """Its name holds part of its key's hash, so that a browser can trust several appliances."""
    name = (
        f"Bundwall authority {x509.SubjectKeyIdentifier.from_public_key(key.public_key()).digest[:4].hex()}"
    )
    return (
        _draft(key.public_key(), name, _AUTHORITY_LIFE)
        .issuer_name(subject(name))
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_key_usage(authority=True), critical=True)
        .sign(key, hashes.SHA256())
    )


def requested_key(signing_request: str) -> PublicKey:
    """Nothing else is taken from a request, so it cannot ask for a name or for powers."""
    return strong_key(read_signing_request(signing_request, "The signing request").public_key())


def strong_key(key: object) -> PublicKey:
    if isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1 | ec.SECP384R1):
        return key
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= _SMALLEST_RSA_BITS:
        return key
    raise InvalidInput("UNSUITABLE_KEY", "The key must be P-256, P-384, or RSA of at least 2048 bits.")


def verified_chain(
    certificates: Sequence[x509.Certificate], authorities: Sequence[x509.Certificate], server_name: str = ""
) -> list[x509.Certificate]:
    """Orders a client's certificates, or with a name a server's, from its own up to the root."""
    leaves = [certificate for certificate in certificates if not is_authority(certificate)]
    if len(leaves) != 1:
        raise InvalidInput(
            "BAD_CERTIFICATE",
            f"The file must hold one certificate that is not an authority's, and it holds {len(leaves)}.",
        )
    leaf = leaves[0]
    if leaf.not_valid_after_utc < datetime.now(UTC):
        raise InvalidInput(
            "CERTIFICATE_EXPIRED", f"The certificate expired on {leaf.not_valid_after_utc:%Y-%m-%d}."
        )
    if leaf.version is x509.Version.v1:
        wanted = "its subjectAltName" if server_name else "extendedKeyUsage=clientAuth"
        raise InvalidInput(
            "BAD_CERTIFICATE",
            "The certificate is of version 1, which cannot say what it is for.",
            f"Have it signed again with {wanted}. `openssl x509 -req` adds extensions only with -extfile.",
        )
    roots = [each for each in authorities if each.issuer == each.subject]
    others = [each for each in (*certificates, *authorities) if each is not leaf]
    purpose = ExtendedKeyUsageOID.SERVER_AUTH if server_name else ExtendedKeyUsageOID.CLIENT_AUTH
    try:
        strong_key(leaf.public_key())
        policy = _policy(roots, purpose)
        if server_name:
            return policy.build_server_verifier(host(server_name)).verify(leaf, others)
        return policy.build_client_verifier().verify(leaf, others).chain
    except (verification.VerificationError, UnsupportedAlgorithm, ValueError) as error:
        use = f"the server {server_name}" if server_name else "a client"
        raise InvalidInput(
            "UNTRUSTED_CERTIFICATE",
            f"The site's authority does not vouch for this certificate as {use}: {error}.",
            "Give the root as the authority, and any intermediate certificates with this one."
            + (" Its subjectAltName must hold the server's name." if server_name else ""),
        ) from None


def expiry(chain: Sequence[x509.Certificate]) -> str:
    """Spelt as `records.timestamp` is, so that the two compare."""
    return f"{min(certificate.not_valid_after_utc for certificate in chain):%Y-%m-%dT%H:%M:%S.%fZ}"


def is_authority(certificate: x509.Certificate) -> bool:
    try:
        return certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    except (x509.ExtensionNotFound, x509.DuplicateExtension, ValueError):
        return False


def _policy(roots: list[x509.Certificate], purpose: x509.ObjectIdentifier) -> verification.PolicyBuilder:
    """What TLS itself asks. The public web's stricter profile would refuse many a site's authority."""

    def check_purpose(policy: object, certificate: object, usage: x509.ExtendedKeyUsage | None) -> None:
        if usage is not None and purpose not in usage:
            raise ValueError("its extended key usage does not allow that")

    either, lenient = verification.Criticality.AGNOSTIC, verification.ExtensionPolicy.permit_all()
    leaf = lenient.may_be_present(x509.ExtendedKeyUsage, either, check_purpose)
    if purpose == ExtendedKeyUsageOID.SERVER_AUTH:
        leaf = leaf.require_present(x509.SubjectAlternativeName, either, None)
    return (
        verification.PolicyBuilder()
        .store(verification.Store(roots))
        .extension_policies(
            ca_policy=lenient.require_present(x509.BasicConstraints, either, None), ee_policy=leaf
        )
    )


def _draft(key: PublicKey, name: str, life: timedelta) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return (
        x509.CertificateBuilder()
        .subject_name(subject(name))
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_DRIFT)
        .not_valid_after(now + life)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
    )


def _key_usage(*, authority: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=not authority,
        key_cert_sign=authority,
        crl_sign=authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
