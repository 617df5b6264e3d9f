"""Whether a certificate among the keys, or the one that the gateway serves, is near its end."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509

from bundwall.doctor.finding import Finding, fault, ok, warning
from bundwall.doctor.subject import Subject

NOTICE = timedelta(days=21)  # The gateway renews its own certificate sooner than this.
_RENEW = "Replace it. The gateway renews one of its own when it starts."


def check(subject: Subject) -> Finding:
    held: list[tuple[x509.Certificate, Path]] = []
    served = subject.home.service_state("gateway") / "tls"
    for path in [*_files(subject.home.keys), *(_files(served) if subject.running else ())]:
        if b"-----BEGIN CERTIFICATE-----" in (content := path.read_bytes()):
            try:
                held += [(certificate, path) for certificate in x509.load_pem_x509_certificates(content)]
            except ValueError:
                return fault(f"A certificate in {path} is damaged.", _RENEW)
    if not held:
        return ok("No certificate is in use.")
    now = datetime.now(UTC)
    for certificate, path in held:
        if now < (start := certificate.not_valid_before_utc):
            return fault(f"A certificate in {path} is not valid until {start:%Y-%m-%d}.", "Check the clock.")
    end, path = min((certificate.not_valid_after_utc, path) for certificate, path in held)
    if end < now:
        return fault(f"A certificate in {path} expired on {end:%Y-%m-%d}.", _RENEW)
    if end < now + NOTICE:
        return warning(f"A certificate in {path} expires on {end:%Y-%m-%d}.", _RENEW)
    return ok(f"No certificate expires before {end:%Y-%m-%d}.")


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_file()) if folder.exists() else []
