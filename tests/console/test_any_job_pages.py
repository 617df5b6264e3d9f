"""The task and signing pages, and the terminal's view, of a job that has none of its own."""

from types import SimpleNamespace

import pytest
from starlette.datastructures import URL

from bundwall.cli import task_view
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.permissions_pb2 import CallerPermissions
from bundwall_services.gateway.console.screens import approvals, tasks
from bundwall_services.gateway.console.templating import render

FILES = {"change.diff": "a" * 64, "sources/<b>#1.docx": "b" * 64, "task.json": "c" * 64}
TASK = pb.Task(
    id="5f3a", job="small", state="approval", title="Fix <i>it</i>", owner="eli", signer="requester"
)
TASK.MergeFrom(pb.Task(headline="1 file changed", created="2026-03-01T09:10:00Z", files=FILES, hashes=FILES))


def page(screen, obstacle=""):
    event = pb.TaskEvent(kind="note", text="The tests passed.", time=TASK.created)
    answers = SimpleNamespace(
        GetTask=lambda request: TASK,
        WatchTask=lambda request: [event],
        GetSigning=lambda request: pb.TaskSigning(obstacle=obstacle),
    )
    frame = {"me": CallerPermissions(user="eli"), "wall": None, "url": URL("/tasks/5f3a"), "csrf": ""}
    visit = SimpleNamespace(
        api=lambda stub: answers, page=lambda name, **values: render(name, frame | values)
    )
    return screen(visit, TASK.id)


def test_the_plain_page_has_state_events_and_files():
    html = page(tasks.task_page)
    for text in ("Awaits approval", "The tests passed.", "/files/sources/%3Cb%3E%231.docx", "Read and sign"):
        assert text in html
    assert "<i>" not in html and "<b>" not in html


def test_the_signing_page_sends_every_hash_and_shows_the_diff():
    html = page(approvals.signing)
    assert all(f'name="digest" value="{digest}"' in html for digest in FILES.values())
    assert "text?name=change.diff" in html and "what I asked for" in html


@pytest.mark.parametrize("screen", [tasks.task_page, approvals.signing])
def test_someone_who_may_not_sign_is_told_why(screen):
    html = page(screen, obstacle="Not yours.")
    assert "Not yours." in html and "Read and sign" not in html and "Sign as" not in html


def test_the_terminal_gives_the_files_and_the_next_step(capsys):
    task_view.show(TASK, None, False)
    shown = capsys.readouterr().out
    assert "change.diff" in shown and "bundwall --as eli approve 5f3a" in shown
