"""Malformed requests, broken uploads, retries and resumed streams, on the local socket and over TLS."""

import queue

import grpc
import pytest

from bundwall.api import call_shape, find_method
from bundwall.client import Client, Upload, all_pages
from bundwall.errors import InvalidInput, NotReady, OverLimit, Stale
from bundwall.posts import post_key
from bundwall.runtime.transfer import join
from bundwall.sample import FOLDER
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.documents_pb2 import AddDocumentRequest, ListDocumentsRequest
from bundwall.v1.ledger_pb2 import ExportEntriesRequest
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.gateway.routes import ROUTES

REPORT = (FOLDER / "reports" / "r07.csv").read_bytes()
NOT_PROTOBUF = b"\x0a\xff\xff"


@pytest.fixture(params=["socket", "tls"])
def client(request, admin, issue):
    return admin if request.param == "socket" else Client.remote(issue("admin"))


def draft(client, number):
    report = Upload("report.csv", REPORT.replace(b"10-D-7702-A1A", b"10-D-%d-A1A" % number))
    return client.follow(client.start_inspection(report, skip_summary=True).id)


def document_names(client):
    return [
        each.name for each in all_pages(client.documents.ListDocuments, ListDocumentsRequest(), "documents")
    ]


def test_every_rpc_says_why_it_refuses_bytes_that_do_not_parse(client):
    for name in ROUTES:
        method = find_method(name)
        call = getattr(client.channel, call_shape(method))(f"/bundwall.v1.{name}")
        with pytest.raises(InvalidInput) as refused:
            list(call(iter([NOT_PROTOBUF]) if method.client_streaming else NOT_PROTOBUF))
        assert refused.value.reason == "MALFORMED_REQUEST", name


def test_bad_bytes_in_the_middle_of_an_upload_store_nothing(client):
    good = AddDocumentRequest(chunk=Chunk(name="half.md", content=b"# Half\n\nText.\n")).SerializeToString()
    for _ in range(20):
        with pytest.raises(InvalidInput) as refused:
            client.channel.stream_unary("/bundwall.v1.Documents/AddDocument")(
                iter([good, NOT_PROTOBUF, good])
            )
        assert refused.value.reason == "MALFORMED_REQUEST"
    client.add_document(Upload("whole.md", b"# Whole\n\nText.\n"))
    assert "half.md" not in document_names(client)


def test_an_abandoned_upload_without_a_hash_is_not_taken_for_a_whole_one(client):
    add = client.channel._inner.stream_unary(
        "/bundwall.v1.Documents/AddDocument", AddDocumentRequest.SerializeToString
    )
    for number in range(20):
        pieces = queue.SimpleQueue()
        pieces.put(AddDocumentRequest(chunk=Chunk(name="cut.md", content=b"# Cut %d\n\nText.\n" % number)))
        call = add.future(iter(pieces.get, None), metadata=client.channel._headers)
        with pytest.raises(grpc.FutureTimeoutError):
            call.result(timeout=0.05)
        call.cancel()
        pieces.put(None)
    client.add_document(Upload("whole.md", b"# Whole\n\nText.\n"))
    assert "cut.md" not in document_names(client)


def test_an_oversized_file_is_refused_by_the_client_and_by_the_appliance(client, tmp_path):
    with (huge := tmp_path / "huge.pdf").open("wb") as file:
        file.truncate(50 * 10**9)
    for file in (huge, Upload("big.txt", b"a" * 3_000_001)):
        with pytest.raises(OverLimit, match="limit of 3 MB"):
            client.read_file(file)
    (fits := tmp_path / "fits.txt").write_bytes(b"a" * 3_000_000)
    assert len(client.load(fits).content) == 3_000_000


def test_a_broken_stream_resumes_without_a_gap(client):
    task = draft(client, 8101)
    first = client.tasks.WatchTask(pb.WatchTaskRequest(task=task.id))
    seen = [next(first), next(first)]
    first.close()
    client.follow(task.id, seen.append, after=seen[-1].number)
    assert [event.number for event in seen] == list(range(1, task.last_event + 1))


def test_an_export_of_the_ledger_resumes(admin):
    def lines(start):
        return join(admin.audit.ExportEntries(ExportEntriesRequest(start=start)))[1].splitlines()

    whole = lines(0)
    assert lines(5)[: len(whole) - 5] == whole[5:] != []
    assert lines(10**9) == []


def test_a_repeated_review_and_approval_each_happen_once(plant):
    engineer = Client.local("engineer", plant.home)
    task = draft(engineer, 8102)
    point = task.inspection.points[0]
    review = pb.ReviewInspectionRequest(
        task=task.id,
        answers={f"points[{point.id}].current_mm": f"{point.current_mm - 0.01:.2f}"},
        why="Read again.",
        last_event=task.last_event,
        request_id="1",
    )
    for _ in range(2):
        engineer.inspections.ReviewInspection(review)
    reviewed = engineer.follow(task.id)
    assert len(reviewed.inspection.corrections) == 1
    review.why = "Another reason."
    with pytest.raises(InvalidInput, match="another request"):
        engineer.inspections.ReviewInspection(review)

    signer = Client.local(post_key(reviewed.approver_post), plant.home)
    with pytest.raises(Stale):  # A refusal does not use up the id.
        signer.tasks.ApproveTask(pb.ApproveTaskRequest(task=task.id, hashes=task.hashes, request_id="1"))
    approval = pb.ApproveTaskRequest(task=task.id, hashes=reviewed.hashes, request_id="1")
    signer.tasks.ApproveTask(approval)
    assert signer.tasks.ApproveTask(approval) == signer.follow(task.id)
    approval.request_id = "2"
    with pytest.raises(NotReady):
        signer.tasks.ApproveTask(approval)


def test_a_repeated_rejection_or_cancellation_gives_the_same_answer(plant):
    engineer = Client.local("engineer", plant.home)
    cancel = pb.CancelTaskRequest(task=draft(engineer, 8103).id, request_id="1")
    assert engineer.tasks.CancelTask(cancel) == engineer.tasks.CancelTask(cancel)
    task = draft(engineer, 8104)
    signer = Client.local(post_key(task.approver_post), plant.home)
    reject = pb.RejectTaskRequest(task=task.id, why="Wrong line.", request_id="1")
    assert signer.tasks.RejectTask(reject) == signer.tasks.RejectTask(reject)
