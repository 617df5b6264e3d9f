"""What integrators rely on: the reference, the baseline, the typed client and the conventions."""

import re

import grpc
import pytest

from bundwall.api import describe_services, find_method
from bundwall.client import Client
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.gateway.routes import PUBLIC_SERVICES, ROUTES
from proto import baseline, reference

METHODS = {name: find_method(name) for name in ROUTES}
# Working notes are not stored, so they cannot be replayed; and an approval serves once.
NEVER_REPEATED = {"Answers/Ask", "Code/ClaimChange"}
needs_buf = pytest.mark.skipif(
    not baseline.BUF.exists(), reason="buf is not installed: `make test` does that where there is micromamba"
)


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.render(), "run `make api`"


def test_the_reference_has_comments_permissions_and_no_broken_link():
    page = reference.render()
    assert re.search(r"\| `StartInspection` \|.*\| `task.start` \| Uploads a", page)
    anchors = {
        re.sub(r"[^a-z0-9-]", "", title.lower().replace(" ", "-"))
        for title in re.findall(r"(?m)^#+ (.*)", page)
    }
    assert set(re.findall(r"\]\(#(.*?)\)", page)) <= anchors
    assert "AppendRequest" not in page


@needs_buf
def test_no_change_breaks_a_client_of_the_baseline():
    assert baseline.breaking_changes(describe_services(PUBLIC_SERVICES)) == []


@needs_buf
def test_the_check_lets_an_addition_pass_and_names_a_break(tmp_path):
    api = describe_services(PUBLIC_SERVICES)
    (before := tmp_path / "before.binpb").write_bytes(api.SerializeToString())
    file = next(file for file in api.file if file.name.endswith("/tasks.proto"))
    task = next(message for message in file.message_type if message.name == "Task")
    task.field.add(name="added", number=999, type="TYPE_STRING", label="LABEL_OPTIONAL")
    assert baseline.breaking_changes(api, before) == []
    task.field[0].type = "TYPE_INT64"
    del file.service[0].method[0]
    found = "\n".join(baseline.breaking_changes(api, before))
    assert "changed type" in found and '"GetTask"' in found


def test_the_client_has_a_stub_for_each_public_service():
    with Client(grpc.insecure_channel("unix:unused")) as client:
        stubs = {type(getattr(client, name)).__name__ for name in Client.__annotations__}
    assert stubs == {f"{name}Stub" for name in PUBLIC_SERVICES}


def test_lists_have_pages():
    for name, method in METHODS.items():
        if method.name.startswith("List"):
            assert {"page_size", "page_token"} <= set(method.input_type.fields_by_name), name
            assert "next_page_token" in method.output_type.fields_by_name, name


def test_files_are_uploaded_as_streams():
    for name, method in METHODS.items():
        parts = [method.input_type, *(field.message_type for field in method.input_type.fields)]
        has_files = Chunk.DESCRIPTOR in parts or name == "Code/StartChange"  # Many small ones, each whole.
        assert has_files == method.client_streaming, name


def test_event_streams_resume():
    for name, method in METHODS.items():
        if (
            method.server_streaming
            and method.output_type is not Chunk.DESCRIPTOR
            and name not in NEVER_REPEATED
        ):
            assert "after" in method.input_type.fields_by_name, name


def test_whatever_starts_or_changes_a_task_takes_a_request_id():
    for name, method in METHODS.items():
        if (
            method.output_type.name == "Task"
            and not method.name.startswith("Get")
            and name not in NEVER_REPEATED
        ):
            assert "request_id" in method.input_type.fields_by_name, name
