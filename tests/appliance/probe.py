"""Runs on the test's server or at the far end of its cable. It prints what became of an attempt."""

import json
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler
from pathlib import Path

_PATIENCE_SECONDS = 3


def _family(address):
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _connect(source, target, port):
    with socket.socket(_family(target)) as attempt:
        attempt.settimeout(_PATIENCE_SECONDS)
        attempt.bind((source, 0))
        try:
            attempt.connect((target, port))
        except ConnectionRefusedError:
            return "refused"
        except TimeoutError:
            return "silence"
        return "connected"


def connect(*attempts):
    with ThreadPoolExecutor(len(attempts)) as pool:
        return list(pool.map(lambda attempt: _connect(*attempt), attempts))


def fetch(source, target, port):
    """The status of a file that needs no sign-in. The certificate is not what is being tested."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    console = HTTPSConnection(target, port, source_address=(source, 0), context=context, timeout=60)
    console.request("GET", "/static/base.css")
    return console.getresponse().status


def ask(own_port, target, port):
    """Sends 48 bytes by UDP."""
    with socket.socket(_family(target), socket.SOCK_DGRAM) as attempt:
        attempt.settimeout(10 * _PATIENCE_SECONDS)
        attempt.bind(("", own_port))
        try:
            attempt.sendto(bytes(48), (target, port))
        except PermissionError:
            return "blocked"
        return attempt.recv(100).decode()


def answer(address, port):
    """Answers one `ask`."""
    with socket.socket(_family(address), socket.SOCK_DGRAM) as listener:
        listener.settimeout(20 * _PATIENCE_SECONDS)
        listener.bind((address, port))
        print("listening", flush=True)
        listener.sendto(b"answered", listener.recvfrom(100)[1])


def name_a_model(address, port, certificate):
    """Over TLS, until the appliance has asked for all that it asks of a vLLM."""
    asked = set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            if self.path == "/v1/models":
                self.wfile.write(json.dumps({"data": [{"id": "far", "max_model_len": 512}]}).encode())
            asked.add(self.path)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    listener = socket.create_server((address, port))
    listener.settimeout(20 * _PATIENCE_SECONDS)
    while not {"/v1/models", "/metrics"} <= asked:
        connection, caller = listener.accept()
        with context.wrap_socket(connection, server_side=True) as line:
            Handler(line, caller, None)
    return sorted(asked)


def open_sockets(*pairs):
    """Those of the (caller, callee) pairs whose socket lets this process in."""
    opened = []
    for caller, callee in pairs:
        with socket.socket(socket.AF_UNIX) as attempt:
            try:
                attempt.connect(str(Path("/run/bundwall/sockets", callee, caller, "socket")))
            except PermissionError:
                continue
        opened.append([caller, callee])
    return opened


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
