"""`bundwall due`, and finding tasks."""

from datetime import date

from bundwall.client import Client
from bundwall.posts import post_key
from bundwall.v1.tasks_pb2 import ApproveTaskRequest, ListTasksRequest
from tests.console.web import csv_report, inspected

TAG = "10-D-6106-A1A"


def _approved(appliance, path, content, **options):
    task = inspected(appliance, path, content, **options)
    signer = Client(appliance.channel(post_key(task.approver_post)))
    signer.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    return signer.follow(task.id)


def _due(appliance, account, *options):
    return [
        each for each in appliance.json("due", *options, account=account)["equipment"] if each["tag"] == TAG
    ]


def test_the_latest_inspection_sets_the_date_whichever_was_approved_last(appliance, tmp_path):
    newer = _approved(appliance, tmp_path / "new.csv", csv_report(TAG), account="admin")
    _approved(appliance, tmp_path / "old.csv", csv_report(TAG, ("16.06.2026", "16.06.2025")))
    inspected(appliance, tmp_path / "unsigned.csv", csv_report(TAG, ("16.06.2026", "17.06.2026")))
    (standing,) = _due(appliance, "admin")
    assert (standing["task"], standing["due"]) == (newer.id, newer.inspection.next_inspection_date)
    assert standing["days_left"] == (date.fromisoformat(standing["due"]) - date.today()).days
    assert _due(appliance, "engineer") == [standing | {"task": ""}]  # A colleague's task stays closed.
    assert _due(appliance, "viewer") == []
    assert _due(appliance, "admin", "--days", standing["days_left"] - 1) == []


def test_tasks_are_found_by_text_and_post_a_page_at_a_time(appliance, tmp_path):
    names = ["Ü_101 a.csv", "ÜX101.csv", "ü_101 b.csv"]
    first, _, last = (inspected(appliance, tmp_path / name, csv_report("10-D-6107-A1A")) for name in names)
    tasks = Client(appliance.channel("engineer")).tasks
    request = ListTasksRequest(containing="ü_1", posts=["senior-inspection-engineer"], page_size=1)
    for expected in (last, first):
        page = tasks.ListTasks(request)
        assert [task.id for task in page.tasks] == [expected.id]
        request.page_token = page.next_page_token
    assert not tasks.ListTasks(ListTasksRequest(containing="ü_1", posts=["Refinery Manager"])).tasks
