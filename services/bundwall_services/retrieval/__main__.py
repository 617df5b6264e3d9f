from bundwall.runtime.node import Node, run_service
from bundwall.v1.answers_pb2_grpc import add_ExcerptsServicer_to_server
from bundwall.v1.documents_pb2_grpc import add_DocumentsServicer_to_server, add_ProceduresServicer_to_server
from bundwall.v1.glossary_pb2_grpc import add_GlossaryServicer_to_server
from bundwall.v1.outlines_pb2_grpc import add_OutlinesServicer_to_server
from bundwall.v1.pages_pb2_grpc import add_DocumentPagesServicer_to_server
from bundwall.v1.retention_pb2_grpc import add_DocumentExpiryServicer_to_server
from bundwall_services.retrieval import catalogue, excerpts
from bundwall_services.retrieval.expiry import ExpiryServicer
from bundwall_services.retrieval.library import Library
from bundwall_services.retrieval.outlines import OutlinesServicer
from bundwall_services.retrieval.pages import DocumentPagesServicer
from bundwall_services.retrieval.search.jargon import TABLES as JARGON_TABLES
from bundwall_services.retrieval.search.jargon import Jargon
from bundwall_services.retrieval.search.service import serve_search
from bundwall_services.retrieval.search.tables import TABLES as SEARCH_TABLES
from bundwall_services.retrieval.servicer import DocumentsServicer, ProceduresServicer

SCHEMA = [";".join([catalogue.TABLES, SEARCH_TABLES, JARGON_TABLES, excerpts.TABLES])]


def assemble(node: Node) -> None:
    store = node.open_store(SCHEMA)
    jargon = Jargon(store, node.access)
    library = Library(node, store, serve_search(node, store, jargon.expand))
    node.offer(
        add_DocumentPagesServicer_to_server, DocumentPagesServicer(node, store), to=["gateway", "workflow"]
    )
    node.offer(add_DocumentsServicer_to_server, DocumentsServicer(node, library), to=["gateway", "workflow"])
    node.offer(add_OutlinesServicer_to_server, OutlinesServicer(store, library), to=["workflow"])
    node.offer(add_DocumentExpiryServicer_to_server, ExpiryServicer(store, library), to=["workflow"])
    node.offer(add_GlossaryServicer_to_server, jargon.site, to=["gateway"])
    node.offer(add_ExcerptsServicer_to_server, excerpts.ExcerptsServicer(store, node.access), to=["workflow"])
    node.offer(add_ProceduresServicer_to_server, ProceduresServicer(library), to=["workflow"])


if __name__ == "__main__":
    run_service("retrieval", assemble)
