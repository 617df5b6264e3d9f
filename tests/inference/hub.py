"""A model hub on loopback, serving a Llama of a few kilobytes with random weights."""

import json
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from gguf.vocab import bytes_to_unicode
from tokenizers import Tokenizer
from tokenizers.models import BPE
from tokenizers.pre_tokenizers import ByteLevel

from bundwall.models.catalogue import SMOLLM2_360M
from bundwall.records import sha256

REVISION = "1" * 40
WIDTH = 64


def tiny_llama():
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokens = [*special, *bytes_to_unicode().values(), "in"]
    config = {
        "model_type": "llama",
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_key_value_heads": 2,
        "max_position_embeddings": 128,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000,
        "vocab_size": len(tokens),
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    tokenizer = Tokenizer(BPE({token: number for number, token in enumerate(tokens)}, [("i", "n")]))
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
    tokenizer.add_special_tokens(special)
    return {
        "config.json": json.dumps(config).encode(),
        "model.safetensors": _safetensors(len(tokens)),
        "tokenizer.json": tokenizer.to_str().encode(),
        "tokenizer_config.json": json.dumps({"chat_template": "{{ messages[0]['content'] }}"}).encode(),
    }


def _safetensors(vocabulary):
    shapes = {"embed_tokens": [vocabulary, WIDTH], "norm": [WIDTH]}
    shapes |= {f"layers.0.{name}_layernorm": [WIDTH] for name in ("input", "post_attention")}
    shapes |= {f"layers.0.self_attn.{name}_proj": [WIDTH, WIDTH] for name in "qkvo"}
    shapes |= {f"layers.0.mlp.{name}_proj": [WIDTH, WIDTH] for name in ("gate", "up", "down")}
    header, body, random = {}, b"", np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = (random.standard_normal(shape, np.float32).view("<u4") >> 16).astype("<u2").tobytes()
        span = [len(body), len(body) + len(weights)]
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": shape, "data_offsets": span}
        body += weights
    encoded = json.dumps(header).encode()
    return struct.pack("<Q", len(encoded)) + encoded + body


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = tiny_llama()
        hashes = {name: sha256(content) for name, content in self.files.items()}
        self.model = replace(
            SMOLLM2_360M,
            name="tiny",
            repository="tests/tiny",
            revision=REVISION,
            licence="MIT",
            source_hashes=hashes,
            install_bytes=1,
        )
        self.downloads = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.name = self.path.removeprefix(f"/tests/tiny/resolve/{REVISION}/")
        if self.path.startswith("/api/models/tests/tiny"):
            siblings = [{"rfilename": name} for name in self.server.files]
            self.content = json.dumps({"id": "tests/tiny", "sha": REVISION, "siblings": siblings}).encode()
        else:
            self.content = self.server.files.get(self.name, b"")
        self.send_response(200 if self.content else 404)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", sha256(self.content))
        self.send_header("Content-Length", len(self.content))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.downloads.append(self.name)
        self.wfile.write(self.content)

    def log_message(self, *arguments):
        pass
