"""A site that faces the plant sets itself up through the console alone. The tests share one appliance."""

import html
import os
import re
import signal
import ssl

import httpx
import pytest
from playwright.sync_api import expect

from bundwall.certificates import new_key, signing_request
from bundwall.client import Client
from bundwall.launcher.wall import DEAD_END
from bundwall.sample import FOLDER
from bundwall.v1.clients_pb2 import GetListenerRequest
from tests.console.web import signed_in, stranger, take_token
from tests.driver import Appliance
from tests.launcher.namespaces import attempt, tamper

PASSWORD = "four quiet words together"
VESSELS = """Thickness of vessels

Doc no: AB-22

Rev: 2

1 Assessment

1.1 The long-term corrosion rate governs.

1.2 A vessel shall be examined again within one third of its remaining life or 7 years, whichever comes first.

1.3 A vessel with a reading below its minimum allowable thickness shall be withdrawn from service.

1.4 A vessel with less than 5 years of remaining life requires a repair plan.

2 Approval

2.1 The Integrity Lead approves continued service.

2.2 A repair plan needs the approval of the Technical Authority.

2.3 Withdrawal from service is approved by the Site Director.
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    appliance = Appliance(tmp_path_factory.mktemp("site"))
    appliance.home.settings.write_text('plant_address = "127.0.0.1"\nmax_file_mb = 1\n')
    try:
        appliance.address = appliance.json("up")["console_url"]
        authority = Client(appliance.channel()).clients.GetListener(GetListenerRequest()).authority
        appliance.trust = ssl.create_default_context(cadata=authority)
        yield appliance
    finally:
        appliance.run("down")


@pytest.fixture
def admin(site):
    return signed_in(site, "admin", site.trust)


def test_it_speaks_only_https_with_a_cookie_of_its_own(site, admin, appliance):
    assert site.address.startswith("https://")
    with pytest.raises(httpx.TransportError):
        stranger(site.address.replace("https", "http"))
    (cookie,), (other,) = admin.cookies.jar, signed_in(appliance, "viewer").cookies.jar
    assert cookie.secure
    assert cookie.name.startswith("__Host-")
    assert other.name not in cookie.name


def test_an_upload_is_bounded_whether_or_not_it_states_its_length(admin):
    for content in (b"a" * 1_000_001, (b"a" * 100_000 for _ in range(11))):
        refusal = admin.post("/tasks?name=big.csv", content=content)
        assert refusal.status_code == 413
        assert "limit of 1 MB" in refusal.text
    assert "big.csv" not in admin.get("/").text


def test_an_account_gets_its_post_through_a_group_and_changes_its_password(site, open_console):
    page = open_console(site, "admin")
    page.goto("/admin/groups")
    page.get_by_label("New group").fill("signers")
    page.keyboard.press("Enter")
    page.get_by_label("Approving posts").fill("Manager, Technical Services")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#notice")).to_have_text("Saved signers.")
    page.goto("/admin/accounts")
    page.get_by_label("New account").fill("ana")
    page.keyboard.press("Enter")
    page.get_by_label("signers").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#notice")).to_have_text("Saved ana.")
    page.get_by_label("New password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("ana has a new password")

    page.context.clear_cookies()
    page.goto("/approvals")
    page.get_by_label("Account").fill("ana")
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator(".failure")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("wait for the Manager, Technical Services")
    page.goto("/password")
    page.get_by_label("Current password").fill(PASSWORD)
    for field in page.get_by_label("New password").all():
        field.fill(f"{PASSWORD} again")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Sign in")
    ana = stranger(site.address, site.trust)
    assert ana.post("/sign-in", data={"name": "ana", "password": PASSWORD}).status_code == 401
    ana.post("/sign-in", data={"name": "ana", "password": f"{PASSWORD} again"}).raise_for_status()
    assert take_token(ana).get("/approvals").status_code == 200


def test_a_policy_is_tried_added_and_switched_off(admin):
    policy = {"name": "no-drafts", "text": 'forbid (principal, action == Action::"rules.draft", resource);'}
    assert "now allowed" in admin.post("/admin/policies/try", data=policy).text
    assert admin.post("/admin/policies", data=policy | {"text": "forbid ("}).status_code == 400
    admin.post("/admin/policies", data=policy).raise_for_status()
    assert "/rulebook/draft" not in admin.get("/rulebook").text
    admin.post("/admin/policies/switch", data={"name": "no-drafts", "enabled": "false"}).raise_for_status()
    assert "/rulebook/draft" in admin.get("/rulebook").text
    admin.post("/admin/policies/remove", data={"name": "no-drafts"}).raise_for_status()
    assert "no-drafts" not in admin.get("/admin/policies").text


def test_a_client_is_issued_and_revoked(site, admin):
    admin.post("/admin/accounts", data={"name": "historian"}).raise_for_status()
    request = {"name": "Historian", "account": "historian", "pem": signing_request(new_key(), "any", [])}
    admin.post("/admin/clients/issue", data=request).raise_for_status()
    page = admin.get("/admin/clients").text
    assert "BEGIN CERTIFICATE" in page
    client = re.search(r'name="client" value="(\w+)"', page)[1]
    admin.post("/admin/clients/revoke", data={"client": client}).raise_for_status()
    assert [each["status"] for each in site.json("clients", "list")["clients"]] == ["revoked"]


def test_rules_are_drafted_confirmed_and_go_stale(site, admin):
    def add(revision):
        (path,) = (FOLDER / "procedures").glob(f"TBR-INS-101_rev{revision}*")
        admin.post("/documents", params={"name": path.name}, content=path.read_bytes()).raise_for_status()

    assert "until this plant has a rulebook" in admin.get("/").text
    assert "rules draft" in site.run("up").stdout
    assert "Documents screen" in admin.post("/rulebook/draft").text
    add(3)
    draft = admin.post("/rulebook/draft").text
    clause = html.unescape(re.search(r'data-view="(.*?)"', draft)[1])
    assert 'rect class="lit"' in admin.get(clause).text
    toml = html.unescape(re.search(r"<textarea.*?>(.*)</textarea>", draft, re.S)[1])
    assert admin.post("/rulebook/confirm", data={"toml": toml.replace("= 0.5", "= 0.9")}).status_code == 400
    admin.post("/rulebook/confirm", data={"toml": toml.replace("\n", "\r\n")}).raise_for_status()
    assert "Stale" not in admin.get("/rulebook").text
    assert "until this plant has a rulebook" not in admin.get("/").text
    add(4)
    assert "revision 3 is not in force" in admin.get("/rulebook").text
    assert "Changed from the confirmed rulebook" in admin.post("/rulebook/draft").text


def test_a_rule_that_the_draft_lacks_is_filled_in_and_its_post_given_an_account(site, admin, open_console):
    admin.post("/documents?name=vessels.txt", content=VESSELS.encode()).raise_for_status()
    page = open_console(site, "admin")
    page.goto("/rulebook")
    page.get_by_role("button", name="Draft from").click()
    signer = page.get_by_role("group", name="Vessel: who signs for a repair")
    signer.get_by_label("Clause").fill("2.2")
    signer.get_by_label("Post").fill("Site Director")
    signer.get_by_label("exact words").fill("A repair plan needs the approval of the Technical Authority.")
    page.get_by_label("I have checked").check()
    page.get_by_role("button", name="Check and put in force").click()
    expect(page.locator(".failure")).to_contain_text("Site Director is not in the quote")
    signer.get_by_label("Post").fill("Technical Authority")
    page.get_by_role("button", name="Check and put in force").click()
    expect(page.locator("#notice")).to_contain_text("rules are in force")
    assert "Not found" not in admin.get("/rulebook").text

    def vacant():
        return re.search("cannot be signed: (.*)", admin.get("/admin/accounts").text)[1]

    assert "Technical Authority" in vacant()
    site.json("users", "add", "tor", "--post", "technical authority")
    assert "Technical Authority" not in vacant()


@pytest.mark.soak
def test_a_silent_monitor_is_never_green_and_an_incident_is_acknowledged(site, admin, open_console):
    page = open_console(site, "admin")
    page.goto("/sovereignty")
    page.get_by_role("button", name="Run a drill").click()
    expect(page.locator("main")).to_contain_text("1 in drills")
    monitor = site.pid("sovereignty")
    os.kill(monitor, signal.SIGSTOP)
    try:
        silent = admin.get("/sovereignty").text
        assert "nothing is known about the wall" in silent
        assert not re.search("AIR.GAPPED", silent)
        expect(page.locator("#wall")).to_have_text("WALL UNKNOWN")
    finally:
        os.kill(monitor, signal.SIGCONT)
    attempt(site, "intake", DEAD_END, 9)
    tamper(site, "nft", "add table inet stray")
    expect(page.locator("#wall .chip.bad")).to_have_text("VIOLATED")
    tamper(site, "nft", "delete table inet stray")
    page.goto("/")
    page.locator(".drop [type=file]").set_input_files(FOLDER / "reports" / "r07.csv")
    expect(page.locator(".uploads")).to_contain_text("New work and approvals are stopped")
    page.locator("#wall a").click()
    expect(page.locator("tbody")).to_contain_text(DEAD_END)
    page.get_by_label("What did you find?").fill("A table was added for a test")
    page.keyboard.press("Enter")
    expect(page.locator("#wall")).to_have_text("AIR GAPPED")
