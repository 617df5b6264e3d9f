"""What the console refuses, and that it shows nobody more than the API would."""

import re
import secrets
from importlib import import_module
from pkgutil import iter_modules

import pytest

from bundwall.records import sha256
from bundwall_services.gateway.console import screens
from tests.console.web import REPORTS, csv_report, inspected, link_for, signed_in, stranger


@pytest.fixture(scope="module")
def engineer(appliance):
    return signed_in(appliance, "engineer")


@pytest.fixture(scope="module")
def task(appliance):
    return inspected(appliance, REPORTS / "r01.pdf")


def test_a_preview_does_not_use_a_link_up_and_signing_in_does(appliance):
    link = link_for(appliance, "viewer")
    address, code = link.split("/sign-in/")
    visitor = stranger(address)
    assert "set-cookie" not in visitor.get(link).headers
    cookie = visitor.post("/sign-in/link", data={"code": code}).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    assert stranger(address).post("/sign-in/link", data={"code": code}).status_code == 401


def test_signing_out_ends_the_session_itself(appliance):
    visitor = signed_in(appliance, "viewer")
    kept = dict(visitor.cookies)
    visitor.post("/sign-out").raise_for_status()
    visitor.cookies = kept
    assert visitor.get("/").status_code == 401


def test_only_its_own_names_are_answered(engineer):
    assert engineer.get("/", headers={"Host": "console.example"}).status_code == 421
    assert engineer.get("/static/base.css", headers={"Host": "127.0.0.1.example:80"}).status_code == 421
    assert engineer.get("/static/base.css", headers={"Host": "LOCALHOST:1234"}).status_code == 200


@pytest.mark.parametrize(
    "headers", [{"X-CSRF-Token": ""}, {"X-CSRF-Token": "0" * 64}, {"Origin": "http://127.0.0.1:1"}]
)
def test_a_form_from_elsewhere_changes_nothing(engineer, task, headers):
    assert engineer.post(f"/tasks/{task.id}/cancel", headers=headers).status_code == 403
    assert "Awaits approval" in engineer.get(f"/tasks/{task.id}").text


def test_another_site_cannot_sign_a_browser_in(appliance):
    address, code = link_for(appliance, "viewer").split("/sign-in/")
    for headers in ({"X-CSRF-Token": ""}, {"Origin": "null"}):
        assert (
            stranger(address).post("/sign-in/link", data={"code": code}, headers=headers).status_code == 403
        )


def test_every_answer_carries_the_policy_and_no_page_is_cached(engineer, task):
    for path in ("/", "/nowhere", "/docs", f"/tasks/{task.id}/page.jpg", f"/tasks/{task.id}/files/input"):
        headers = engineer.get(path).headers
        assert headers["content-security-policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["content-security-policy"]
        assert headers["cache-control"] == "no-store"


def test_a_closed_task_looks_like_none_at_all(appliance, engineer, task):
    viewer, absent = signed_in(appliance, "viewer"), secrets.token_hex(6)
    paths = ["", "/page", "/page.jpg", "/events", "/files/input", "/figures/fact-0?seen=1"]
    for path in [*(f"/tasks/{{}}{each}" for each in paths), "/approvals/{}"]:
        assert engineer.get(path.format(task.id)).status_code == 200, path
        closed, none = viewer.get(path.format(task.id)), viewer.get(path.format(absent))
        assert closed.status_code == 404, path
        assert closed.text.replace(task.id, absent) == none.text
        assert stranger(viewer.base_url).get(path.format(task.id)).status_code == 401
    assert task.id in engineer.get("/?find=R01.PDF").text
    assert task.id not in viewer.get("/?find=R01.PDF").text


def test_a_closed_document_gives_no_page_and_is_not_found(appliance, engineer):
    viewer = signed_in(appliance, "viewer")
    options = {"name": "P_101 closed.pdf", "collection": "console-closed"}
    engineer.post("/documents", params=options, content=(REPORTS / "r17.pdf").read_bytes()).raise_for_status()
    (document,) = re.findall(r'href="(/documents/\w+)"', engineer.get("/?find=p_101 clo").text)
    try:
        assert document not in engineer.get("/?find=PX101 clo").text
        assert document not in viewer.get("/?find=p_101 clo").text
        cited = f"/documents/{sha256((REPORTS / 'r17.pdf').read_bytes())}"
        for path in (document, f"{document}/page", f"{document}/page.jpg", cited):
            assert engineer.get(path).status_code == 200
            assert viewer.get(path).status_code == 404
    finally:
        engineer.post(f"{document}/remove").raise_for_status()
    assert engineer.get(f"{document}/page").status_code == 404


def test_a_viewer_is_offered_only_what_a_viewer_may_do(appliance, tmp_path):
    shared = inspected(appliance, tmp_path / "shared.csv", csv_report("10-D-6105-A1A"), collection="plant")
    viewer = signed_in(appliance, "viewer")
    for path in ("/", f"/tasks/{shared.id}", "/rulebook", "/documents", "/sovereignty"):
        page = viewer.get(path).raise_for_status().text
        assert re.findall(r'<form[^>]* action="(.*?)"', page) == ["/sign-out"], path
        assert not re.search(r'href="/(admin|audit|approvals)', page), path
    answer = {"seen": shared.last_event, "key": "service", "value": "Water", "why": "I say so"}
    assert viewer.post(f"/tasks/{shared.id}/review", data=answer).status_code == 403
    assert viewer.post("/tasks?name=a.csv", content=b"a").status_code == 403
    for path in ("/audit", "/audit/entries", "/admin/accounts", "/admin/accounts/admin", "/admin/policies"):
        assert viewer.get(path).status_code == 403, path


def test_events_resume_after_the_last_one_seen(engineer, task):
    stream = engineer.get(f"/tasks/{task.id}/events", headers={"Last-Event-ID": "2"}).text
    assert [int(each) for each in re.findall(r"^id: (\d+)", stream, re.M)] == [*range(3, task.last_event + 1)]
    assert stream.endswith("event: settled\ndata: {}\n\n")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/?state=odd", 400),
        ("/?after=odd", 400),
        ("/?find=%00%ff'%22%25", 200),
        ("/due?days=-1", 400),
        ("/due?days=99999", 400),
        ("/tasks/{}/page?page=2", 404),
        ("/tasks/{}/page?page=99999999999", 400),
        ("/tasks/{}/page?box=1", 400),
        ("/tasks/{}/figures/at-99-0?seen=1", 404),
        ("/tasks/{}/figures/at-0-0?seen=1&editable=true", 409),
        ("/tasks/{}/files/parsed", 404),
        ("/static/%2e%2e/guard.py", 404),
    ],
)
def test_an_odd_address_gets_a_plain_answer(engineer, task, path, status):
    assert engineer.get(path.format(task.id)).status_code == status


def test_no_upload_is_held_to_the_size_of_a_form(engineer):
    modules = (import_module(f"{screens.__name__}.{each.name}") for each in iter_modules(screens.__path__))
    routes = (route for module in modules for route in module.router.routes)
    paths = [route.path for route in routes if "receive_file" in route.endpoint.__code__.co_names]
    assert "/data" in paths
    visitor = stranger(engineer.base_url)
    for path in paths:
        assert visitor.post(f"{path}?name=a&guide=a", content=iter([b"a"])).status_code == 401, path


def test_a_form_is_bounded(engineer):
    assert engineer.post("/rulebook/confirm", data={"toml": "#" * 2_100_000}).status_code == 413
