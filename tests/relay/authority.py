"""A site's certificate authority, made as the manual says."""

import ssl
import subprocess


class Authority:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.file = self._make("authority", "-addext", "keyUsage=keyCertSign")

    def issue(self, name, holds="IP:127.0.0.1"):
        """A file with the certificate, and then its key."""
        signer = ("-CA", self.file, "-CAkey", self.file.with_suffix(".key"))
        limits = ("-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={holds}")
        path = self._make(name, *signer, *limits)
        path.write_text(path.read_text() + path.with_suffix(".key").read_text())
        return path

    def server_tls(self, holds="IP:127.0.0.1", *, asks_for_certificate=False):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue("server", holds))
        if asks_for_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(self.file)
        return context

    def _make(self, name, *options):
        path = self.folder / f"{name}.pem"
        new = ("-newkey", "ec", "-pkeyopt", "group:P-256", "-nodes", "-keyout", path.with_suffix(".key"))
        command = ["openssl", "req", "-x509", *new, "-subj", f"/CN={name}", "-out", path, *options]
        subprocess.run(command, check=True, capture_output=True)
        return path


def peer_table(kind, port, authority, address="127.0.0.1", **more):
    fields = {"address": address, "relay": kind, "authority": authority, **more}
    return f"[peers.second]\nport = {port}\n" + "".join(
        f'{name} = "{text}"\n' for name, text in fields.items()
    )
