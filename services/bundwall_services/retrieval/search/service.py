"""Puts search together inside the retrieval service."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

from bundwall.errors import NotReady
from bundwall.peers import socket_for
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1 import search_pb2_grpc as rpc
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall.v1.search_pb2 import SearchRequest, SearchResponse
from bundwall_services.retrieval.search.embedders import Embedder
from bundwall_services.retrieval.search.finder import Expand, Finder
from bundwall_services.retrieval.search.index import Index
from bundwall_services.retrieval.search.quarantine import QuarantineServicer
from bundwall_services.retrieval.search.scope import Scopes
from bundwall_services.retrieval.search.vectors import VectorIndex
from bundwall_services.retrieval.search.vectors.edge import EdgeIndex


class SearchServicer(rpc.SearchServicer):
    def __init__(self, finder: Finder, index: Index) -> None:
        self._finder = finder
        self._index = index

    def SearchPassages(self, request: SearchRequest, context: object) -> SearchResponse:
        try:
            return self._finder.search(request)
        except BaseException:  # A panic in tantivy is no Exception.
            self._index.check()
            raise


def serve_search(node: Node, store: Store, expand: Expand) -> Index:
    folder = node.state / "indexes"
    site = store.value("SELECT site FROM search_state")
    index = Index(
        store, folder, InferenceStub(node.channel("inference")), partial(_open_vectors, folder, site)
    )
    scopes = Scopes(store, node.access)
    finder = Finder(store, index, scopes, expand)
    node.offer(rpc.add_SearchServicer_to_server, SearchServicer(finder, index), to=["gateway", "workflow"])
    node.offer(
        rpc.add_QuarantineServicer_to_server,
        QuarantineServicer(store, node.access, scopes),
        to=["gateway", "workflow"],
    )
    node.when_ready(index.recover)
    node.when_ready(index.keep_watch)
    node.when_ready(index.meaning.keep_up)
    return index


def _open_vectors(folder: Path, site: str, embedder: Embedder) -> VectorIndex:
    socket = socket_for("qdrant")
    if socket is None:
        return EdgeIndex(folder / "vectors" / str(embedder.id), embedder.model.dimensions)
    if not find_spec("qdrant_client"):
        raise NotReady(
            "NO_QDRANT_CLIENT",
            "A Qdrant peer is named, but its client is missing.",
            "Install the qdrant extra.",
        )
    from bundwall_services.retrieval.search.vectors.server import ServerIndex, connect

    return ServerIndex(connect(socket), f"bundwall-{site}-{embedder.id}", embedder.model.dimensions)
