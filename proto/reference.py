"""Writes docs/api.md from the protos' comments and the gateway's routes. Run by `make api`."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import Message
from grpc_tools import protoc

from bundwall.api import all_services, types_of
from bundwall_services.gateway.routes import ANYONE, PUBLIC_SERVICES, ROUTES

PROTOS = Path(__file__).resolve().parent
PAGE = PROTOS.parent / "docs" / "api.md"
_INTRODUCTION = """# API reference

Generated from `proto/bundwall/v1/` by `make api`: edit the comments there. [Plant clients](clients.md)
explains how to connect, and the conventions for errors, uploads, pages and retries.

A method's full name is `bundwall.v1.SERVICE/METHOD`. The gateway asks for the permission shown, and the
service that holds a task or document then checks access to that too. Any other method is refused.
"""
_SYNTAX = (FileDescriptorProto.SYNTAX_FIELD_NUMBER,)


def render() -> str:
    comments = _comments()
    services = [all_services()[name] for name in PUBLIC_SERVICES]
    lines = [_INTRODUCTION, " · ".join(f"[{each.name}](#{each.name.lower()}-service)" for each in services)]
    for service in services:
        lines += _service(service, comments)
    lines += ["", "## Messages"]
    for _, descriptor in sorted(types_of(services).items()):
        if isinstance(descriptor, EnumDescriptor) or not descriptor.GetOptions().map_entry:
            lines += _type(descriptor, comments)
    return "\n".join(lines) + "\n"


def _service(service: ServiceDescriptor, comments: dict[str, str]) -> Iterator[str]:
    yield from ("", f"## {service.name} service", "")
    yield from _paragraph(comments.get(service.full_name) or comments.get(service.file.name))
    yield from ("| Method | Request | Response | Permission | |", "|---|---|---|---|---|")
    for method in service.methods:
        action = ROUTES[f"{service.name}/{method.name}"].action
        yield _row(
            f"`{method.name}`",
            "stream " * method.client_streaming + _link(method.input_type),
            "stream " * method.server_streaming + _link(method.output_type),
            "none" if action == ANYONE else f"`{action}`",
            comments.get(method.full_name, ""),
        )


def _type(descriptor: Descriptor | EnumDescriptor, comments: dict[str, str]) -> Iterator[str]:
    yield from ("", f"### {_short(descriptor)}", "")
    yield from _paragraph(comments.get(descriptor.full_name))
    if isinstance(descriptor, EnumDescriptor):
        yield from ("| Value | |", "|---|---|")
        for value in descriptor.values:
            yield _row(f"`{value.name}`", comments.get(f"{descriptor.full_name}.{value.name}", ""))
    elif descriptor.fields:
        yield from ("| Field | Type | |", "|---|---|---|")
        for field in descriptor.fields:
            yield _row(
                f"`{field.name}`", _label(field) + _field_type(field), comments.get(field.full_name, "")
            )
    else:
        yield "No fields."


def _label(field: FieldDescriptor) -> str:
    if oneof := field.containing_oneof:
        return "optional " if oneof.name.startswith("_") else f"one of `{oneof.name}`: "
    return "repeated " if field.is_repeated and not _is_map(field) else ""


def _field_type(field: FieldDescriptor) -> str:
    if _is_map(field):
        return "map of " + " to ".join(map(_field_type, field.message_type.fields))
    if named := field.message_type or field.enum_type:
        return _link(named)
    return FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()


def _is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _short(descriptor: Descriptor | EnumDescriptor) -> str:
    return descriptor.full_name.removeprefix("bundwall.v1.")


def _link(descriptor: Descriptor | EnumDescriptor) -> str:
    return f"[{_short(descriptor)}](#{_short(descriptor).lower().replace('.', '')})"


def _paragraph(text: str | None) -> list[str]:
    return [text, ""] if text else []


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _comments() -> dict[str, str]:
    """As Markdown, by full name, or by file name for a file's opening one. Generated stubs keep none."""
    with tempfile.NamedTemporaryFile() as compiled:
        options = [f"-I{PROTOS}", "--include_source_info", f"--descriptor_set_out={compiled.name}"]
        if protoc.main(["protoc", *options, *map(str, sorted(PROTOS.glob("bundwall/v1/*.proto")))]):
            raise SystemExit("The protos do not compile.")
        files = FileDescriptorSet.FromString(compiled.read()).file
    comments = {}
    for file in files:
        names = {_SYNTAX: file.name, **dict(_names(file, file.package, ()))}
        for location in file.source_code_info.location:
            if name := names.get(tuple(location.path)):
                words = f"{location.leading_comments} {location.trailing_comments}".split()
                comments[name] = re.sub(r"[|<*]", r"\\\g<0>", " ".join(words))
    return comments


def _names(parent: Message, name: str, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], str]]:
    """The full name of everything declared in `parent`, by the path that a source location gives for it."""
    for field, children in parent.ListFields():
        if field.is_repeated and field.message_type and "name" in field.message_type.fields_by_name:
            for index, child in enumerate(children):
                place, full_name = (*path, field.number, index), f"{name}.{child.name}"
                yield place, full_name
                yield from _names(child, full_name, place)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
