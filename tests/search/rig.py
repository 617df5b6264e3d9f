"""Search in this process, on real files and indexes, so that a test can crash it or take its models away."""

import secrets
import zlib

import numpy as np

from bundwall.errors import NotReady
from bundwall.runtime.store import Store
from bundwall.v1.inference_pb2 import Embeddings, ModelIdentity
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.search_pb2 import SearchRequest
from bundwall_services.intake.reading import read_document
from bundwall_services.retrieval import catalogue
from bundwall_services.retrieval.__main__ import SCHEMA
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.search import jargon
from bundwall_services.retrieval.search.finder import Finder
from bundwall_services.retrieval.search.index import Index, keep_passages
from bundwall_services.retrieval.search.passages import cut_passages
from bundwall_services.retrieval.search.scope import Scopes
from bundwall_services.retrieval.search.tokens import words
from bundwall_services.retrieval.search.vectors.edge import EdgeIndex
from bundwall_services.retrieval.title_block import read_title_block


class Models:
    """Embedders that can be switched or removed. Their vectors count a text's words."""

    def __init__(self):
        self.installed, self.chosen = {"first": 64, "second": 48}, "first"
        self.on_batch = lambda request: None

    def Embed(self, request, timeout=None):
        name = request.routing.model or self.chosen
        if name not in self.installed:
            raise NotReady("NO_MODEL_FITS", "No embedding model is installed.")
        self.on_batch(request)
        vectors = np.full((len(request.texts), self.installed[name]), 1e-3, "<f4")
        for row, text in zip(vectors, request.texts, strict=True):
            np.add.at(row, [zlib.crc32(word.encode()) % len(row) for word in words(text)], 1)
            row /= np.linalg.norm(row)
        identity = ModelIdentity(name=name, revision="1")
        return Embeddings(vectors=vectors.tobytes(), dimensions=vectors.shape[1], model=identity)


class Grants:
    def __init__(self):
        self.closed = set()

    def allowed(self, action, resources):
        return [resource.collection not in self.closed for resource in resources]


def parsed(name, content):
    content = content.encode() if isinstance(content, str) else content
    read = read_document(name, content, quick=True)
    clauses = split_clauses(read)
    block = read_title_block(read, clauses[0])
    return read, block, [clause for clause in clauses if clause.text or clause.heading]


def passages_of(name, content):
    read, block, clauses = parsed(name, content)
    return cut_passages(read, clauses, block.title)


class Rig:
    def __init__(self, folder, models=None, open_vectors=None):
        self.folder, self.models, self.grants = folder, models or Models(), Grants()
        self.store = Store(folder / "retrieval.sqlite", SCHEMA)
        self._open_vectors = open_vectors or self._edge
        self.restart()

    def _edge(self, embedder):
        return EdgeIndex(self.folder / "indexes" / "vectors" / str(embedder.id), embedder.model.dimensions)

    def restart(self):
        """Nothing is closed first."""
        self.index = self.finder = None
        self.index = Index(self.store, self.folder / "indexes", self.models, self._open_vectors)
        expand = jargon.Jargon(self.store, self.grants).expand
        self.finder = Finder(self.store, self.index, Scopes(self.store, self.grants), expand)
        self.index.recover()

    def store_only(self, name, content, collection="plant"):
        read, block, clauses = parsed(name, content)
        holder = Resource(name=f"documents/{secrets.token_hex(6)}", owner="ana", collection=collection)
        with self.store.transaction() as db:
            position = catalogue.insert(db, holder, "salt", read, block, clauses)
            keep_passages(db, position, cut_passages(read, clauses, block.title))
        return position

    def add(self, name, content, collection="plant"):
        position = self.store_only(name, content, collection)
        self.index.add(position)
        return position

    def delete_only(self, position):
        with self.store.transaction() as db:
            catalogue.delete(db, position)
        self.store.erase_deleted()

    def search(self, query, **options):
        return self.finder.search(SearchRequest(query=query, **options))

    def texts(self, query, **options):
        return [hit.evidence.quote for hit in self.search(query, **options).hits]

    def files(self, query, **options):
        return [hit.evidence.document for hit in self.search(query, **options).hits]


def procedure(revision, setpoint, effective="1 March 2020", number="ACM-OPS-7"):
    return (
        f"# Flare header\n\n- Document number: {number}\n- Revision: {revision}\n"
        f"- Effective date: {effective}\n\n## 1 Scope\n\nThis covers the flare.\n\n"
        f"## 2 Purge\n\nThe purge setpoint is {setpoint} mbar.\n"
    )


def on_disk(folder, *words):
    """The files that hold any of these."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [path.name for path in files if any(word.encode() in path.read_bytes() for word in words)]
