"""Stands in front of llama.cpp's server. Completions and health pass through untouched; the three endpoints
in which vLLM differs are put into vLLM's words. It also injects faults."""

import json
import socket
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingUnixStreamServer


def _ask(upstream, path, body=None):
    connection = HTTPConnection("localhost")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(str(upstream))
    connection.request("POST" if body else "GET", path, body, {"Connection": "close"})
    return connection.getresponse()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.path, json.loads(body or "null")))
        with suppress(OSError):
            if self.path in self.server.faults:
                self._reply(*self.server.faults[self.path])
            elif translate := {
                "/tokenize": self._count,
                "/v1/models": self._models,
                "/metrics": self._metrics,
            }.get(self.path):
                self._reply(200, translate(body))
            else:
                self._pass_on(body)

    do_POST = do_GET

    def _count(self, body):
        prompt = self._json("/apply-template", body)["prompt"]
        return json.dumps({"count": len(self._json("/tokenize", json.dumps({"content": prompt}))["tokens"])})

    def _models(self, body):
        name, context = self._json("/v1/models")["data"][0]["id"], self._json("/slots")[0]["n_ctx"]
        return json.dumps({"data": [{"id": name, "max_model_len": context}]})

    def _metrics(self, body):
        running = sum(slot["is_processing"] for slot in self._json("/slots"))
        return f'# TYPE vllm:num_requests_running gauge\nvllm:num_requests_running{{engine="0"}} {running}\n'

    def _json(self, path, body=None):
        with closing(_ask(self.server.upstream, path, body)) as response:
            return json.load(response)

    def _pass_on(self, body):
        with closing(_ask(self.server.upstream, self.path, body)) as response:
            self._reply(response.status, "")
            while block := response.read1():
                self.wfile.write(block)

    def _reply(self, status, text):
        """With no text, it stays silent until the caller hangs up."""
        self.send_response(status)
        self.end_headers()
        if text is None:
            self.rfile.read()
            self.server.hung_up.set()
        else:
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def vllm_face(upstream=None, *, path=None, tls=None):
    """On a unix socket at `path`, or else with TLS on loopback."""
    if path:
        server = ThreadingUnixStreamServer(str(path), _Handler)
    else:
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.daemon_threads, server.upstream, server.hung_up = True, upstream, threading.Event()
    server.faults, server.requests = {}, []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        yield server
        server.shutdown()
