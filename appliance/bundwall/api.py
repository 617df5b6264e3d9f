"""The API as data, read from the generated descriptors."""

import importlib
import pkgutil
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any

import grpc
from google.protobuf.descriptor import (
    Descriptor,
    EnumDescriptor,
    FileDescriptor,
    MethodDescriptor,
    ServiceDescriptor,
)
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.protobuf.message_factory import GetMessageClass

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


def bind(channel: grpc.Channel, method: MethodDescriptor) -> Callable[..., Any]:
    """What the generated stub would have for this method."""
    bound: Callable[..., Any] = getattr(channel, call_shape(method))(
        f"/{method.containing_service.full_name}/{method.name}",
        request_serializer=GetMessageClass(method.input_type).SerializeToString,
        response_deserializer=GetMessageClass(method.output_type).FromString,
    )
    return bound


def types_of(services: Iterable[ServiceDescriptor]) -> dict[str, Descriptor | EnumDescriptor]:
    """Every type that their requests and responses lead to, by full name."""
    methods = [method for service in services for method in service.methods]
    waiting: list[Any] = [end for method in methods for end in (method.input_type, method.output_type)]
    found: dict[str, Descriptor | EnumDescriptor] = {}
    while waiting:
        descriptor = waiting.pop()
        if descriptor and descriptor.full_name not in found:
            found[descriptor.full_name] = descriptor
            fields = descriptor.fields if isinstance(descriptor, Descriptor) else ()
            waiting += [
                descriptor.containing_type,
                *(field.message_type or field.enum_type for field in fields),
            ]
    return found


def describe_services(names: Collection[str]) -> FileDescriptorSet:
    """These services and the types that they use, and no others. A file follows those that it imports."""
    services = [all_services()[name] for name in sorted(names)]
    kept = {*types_of(services), *(service.full_name for service in services)}
    files: dict[str, FileDescriptorProto] = {}

    def add(source: FileDescriptor) -> None:
        if source.name in files:
            return
        for imported in source.dependencies:
            add(imported)
        file = files[source.name] = FileDescriptorProto.FromString(source.serialized_pb)
        for parts in (file.service, file.message_type, file.enum_type):
            for index in reversed(range(len(parts))):
                if f"{file.package}.{parts[index].name}" not in kept:
                    del parts[index]
        for message in file.message_type:
            _add_json_names(message, source.message_types_by_name[message.name])

    for service in services:
        add(service.file)
    return FileDescriptorSet(file=files.values())


def _add_json_names(message: DescriptorProto, source: Descriptor) -> None:
    """Python's generated code leaves them out, and other tools would then spell fields their own way."""
    for field in message.field:
        field.json_name = source.fields_by_name[field.name].json_name
    for inner in message.nested_type:
        _add_json_names(inner, source.nested_types_by_name[inner.name])
