"""Standard server reflection, which knows the public services and nothing else."""

from typing import Any

import grpc
from google.protobuf import duration_pb2
from google.protobuf.descriptor_pool import DescriptorPool
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from bundwall.api import describe_services
from bundwall_services.gateway.routes import PUBLIC_SERVICES

_VERSIONS = ("v1", "v1alpha")  # The same on the wire. Tools ask for one or the other.


def reflection_handlers() -> list[Any]:
    pool = DescriptorPool()
    for file in describe_services(PUBLIC_SERVICES).file:
        pool.Add(file)
    # The last lets a tool print an error's reason.
    for module in (health_pb2, duration_pb2, error_details_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    names = [*(f"bundwall.v1.{name}" for name in PUBLIC_SERVICES), "grpc.health.v1.Health"]
    method = grpc.stream_stream_rpc_method_handler(
        reflection.ReflectionServicer(names, pool=pool).ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    return [
        grpc.method_handlers_generic_handler(
            f"grpc.reflection.{version}.ServerReflection", {"ServerReflectionInfo": method}
        )
        for version in _VERSIONS
    ]
