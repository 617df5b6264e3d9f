"""The API as data, read from the generated descriptors."""

import importlib
import pkgutil
from functools import cache

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from bundwall import v1


@cache
def all_services() -> dict[str, ServiceDescriptor]:
    names = (module.name for module in pkgutil.iter_modules(v1.__path__) if module.name.endswith("_pb2"))
    files = (importlib.import_module(f"bundwall.v1.{name}").DESCRIPTOR for name in names)
    return {name: service for file in files for name, service in file.services_by_name.items()}


def find_method(name: str) -> MethodDescriptor:
    """`name` is "Tasks/GetTask"."""
    service, _, method = name.partition("/")
    found: MethodDescriptor = all_services()[service].methods_by_name[method]
    return found


def call_shape(method: MethodDescriptor) -> str:
    """As gRPC names it: "unary_stream"."""
    return "_".join(
        "stream" if many else "unary" for many in (method.client_streaming, method.server_streaming)
    )
