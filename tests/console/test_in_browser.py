"""The main job as an engineer and a signer do it, in Chromium."""

import pytest
from playwright.sync_api import expect

from bundwall.proof import verify_packet
from tests.console.web import REPORTS, csv_report, inspected

SIGNER = "senior-inspection-engineer"
INJECTED = "body script:not([src^='/static/']), main b, img[src=x]"
HOSTILE = "<script>alert(1)<img src=x onerror=alert(2)>=1+1 {{7*7}} " + "x" * 90 + ".csv"


def _choose(page, **files):
    page.get_by_label("Add a model-written summary").uncheck()
    chosen = [{"name": name, "mimeType": "text/csv", "buffer": content} for name, content in files.items()]
    page.locator(".drop [type=file]").set_input_files(chosen)


def _saved(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def test_a_report_is_dropped_corrected_and_signed(appliance, open_console):
    page = open_console(appliance, "engineer")
    _choose(page, **{"line.csv": csv_report("10-D-6101-A1A")})
    expect(page.locator("h1")).to_contain_text("Awaits approval")
    task = page.url.rpartition("/")[2]
    signer = open_console(appliance, SIGNER)
    signer.get_by_role("link", name="Approvals").click()
    signer.get_by_role("link", name="10-D-6101-A1A").click()
    expect(signer.locator(".note")).to_contain_text("Approval note: 10-D-6101-A1A")

    page.locator("#at-0-0").focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "c"):
        page.keyboard.press(key)
    expect(page.locator("#inspector [name=value]")).to_be_focused()
    was = float(page.locator("#at-0-3").inner_text())
    assert float(page.locator("td.lit").inner_text().replace(",", ".")) == was
    page.keyboard.type("thin")
    page.keyboard.press("Tab")
    page.keyboard.type("The gauge's own log\n")
    expect(page.locator("#inspector .failure")).to_contain_text("a thickness above zero")
    expect(page.locator("#inspector [name=why]")).to_have_value("The gauge's own log")
    page.locator("#inspector [name=value]").fill(f"{was - 0.01:.2f}")
    page.keyboard.press("Enter")
    expect(page.locator("#at-0-3.entered")).to_have_text(f"{was - 0.01:.2f}")
    expect(page.locator("h1")).to_contain_text("Awaits approval")
    expect(page.locator("#at-0-3")).to_be_focused()
    expect(page.get_by_role("link", name="Read and sign")).to_have_count(0)

    signer.get_by_role("checkbox").check()
    signer.get_by_role("button", name="Sign as").click()
    expect(signer.locator(".failure")).to_contain_text("The draft has changed since you read it")
    signer.reload()
    expect(signer.locator(".note")).to_contain_text("The gauge's own log")
    shown = signer.locator(".hashes code").all_inner_texts()
    signer.get_by_role("checkbox").check()
    signer.get_by_role("button", name="Sign as").click()
    expect(signer.locator("h1")).to_contain_text("Approved")
    verify_packet(_saved(signer, "Download the packet"), _saved(signer, "Key that verifies"))
    assert set(shown) == set(appliance.json("tasks", "show", task)["hashes"].values())
    signer.goto("/due?find=10-d-6101")
    expect(signer.locator("tbody tr")).to_contain_text("2036-06-15")


def test_signing_opens_the_next_note_and_downloads_carry_the_tag(appliance, open_console, tmp_path):
    older, newer = (inspected(appliance, tmp_path / "line.csv", csv_report(f"10-D-612{n}-A1A")) for n in "12")
    signer = open_console(appliance, SIGNER)
    signer.goto(f"/approvals/{newer.id}")
    with signer.expect_download() as download:
        signer.get_by_role("link", name="Download the note").click()
    assert download.value.suggested_filename == f"10-D-6122-A1A-{newer.id}-note.docx"
    signer.get_by_role("checkbox").check()
    signer.get_by_role("button", name="Sign, and open the next").click()
    expect(signer.locator("#notice")).to_contain_text("Signed: 10-D-6122-A1A")
    assert signer.url.endswith(f"/approvals/{older.id}")
    expect(signer.get_by_role("checkbox")).not_to_be_checked()


def test_a_figure_lights_its_box_or_its_clause(appliance, open_console):
    task = inspected(appliance, REPORTS / "r19.pdf")
    page = open_console(appliance, "engineer")
    page.goto(f"/tasks/{task.id}")
    expect(page.get_by_role("alert")).to_contain_text("BELOW MINIMUM")
    page.locator("tr.thin").get_by_role("button", name="3.73").click()
    expect(page.locator("#inspector h2")).to_contain_text("Current thickness at UT-7")
    expect(page.locator(".picture:has(rect.lit) img")).to_be_visible()
    lit, picture = page.locator("rect.lit").bounding_box(), page.locator(".picture img").bounding_box()
    box = task.inspection.sources["points[UT-7].current_mm"].box
    for start, size, middle in (("x", "width", box.x0 + box.x1), ("y", "height", box.y0 + box.y1)):
        centre = (lit[start] + lit[size] / 2 - picture[start]) / picture[size]
        assert centre == pytest.approx(middle / 2, abs=0.003)

    page.get_by_role("button", name="Remove from service").click()
    expect(page.locator("#inspector")).to_contain_text("TBR-INS-101 Rev 4 §8.2")
    expect(page.locator(".tools")).to_contain_text("3 / 4")
    expect(page.locator("rect.lit").first).to_be_in_viewport()


def test_many_files_are_followed_and_a_question_is_answered(appliance, open_console):
    page = open_console(appliance, "engineer")
    cracked = csv_report("10-D-6102-A1A") + b"\nRemarks;A crack was found at the weld of P03.\n"
    _choose(page, **{"cracked.csv": cracked, "hollow.csv": b" ", "sound.csv": csv_report("10-D-6103-A1A")})
    rows = page.locator("#listing tr")
    expect(rows.filter(has_text="sound.csv")).to_contain_text("Awaits approval")
    expect(rows.filter(has_text="hollow.csv")).to_contain_text("hollow.csv is empty")
    expect(rows.filter(has_text="cracked.csv")).to_contain_text("Needs review")
    page.get_by_role("link", name="10-D-6102-A1A").click()
    page.get_by_label("What did you check against").fill("Seen on site")
    page.get_by_role("button", name="Answer and recalculate").click()
    expect(page.locator(".questions .failure")).to_contain_text("Nothing was answered")
    page.get_by_placeholder("Your assessment").fill("It is in the paint only.")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Awaits approval")

    signer = open_console(appliance, SIGNER)
    signer.goto(page.url.replace("/tasks/", "/approvals/"))
    signer.get_by_label("Or reject it").fill("Have it tested first")
    signer.get_by_role("button", name="Reject").click()
    expect(signer.locator("#notice")).to_contain_text("Rejected")
    page.reload()
    expect(page.locator(".failure")).to_contain_text("Have it tested first")


def test_every_screen_fits_a_phone_shows_the_wall_and_keeps_names_as_text(appliance, open_console, tmp_path):
    task = inspected(appliance, tmp_path / HOSTILE, csv_report("10-D-6104-A1A", ("P01", "<b>=1+1")))
    document = appliance.json("docs", "list")["documents"][0]["id"]
    screens = {
        "admin": [
            *("/", "/?find=<script>", f"/tasks/{task.id}", "/due", "/rulebook", "/documents", "/models"),
            *(
                f"/documents/{document}",
                "/audit",
                "/sovereignty",
                "/password",
                "/nowhere",
                "/ask",
                "/glossary",
            ),
            *(f"/admin/{each}" for each in ("accounts", "accounts/viewer", "groups", "policies", "clients")),
        ],
        SIGNER: ["/approvals", f"/approvals/{task.id}"],
    }
    for account, paths in screens.items():
        page = open_console(appliance, account, width=390)
        for path in paths:
            assert page.goto(path).status == (404 if path == "/nowhere" else 200)
            expect(page.locator("[data-load] .empty")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
            assert page.locator("#wall").inner_text() == "AIR GAPPED", path
            assert page.locator(INJECTED).count() == 0, path
            if task.id in path or "find=" in path:
                assert HOSTILE in page.locator("main").inner_text()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the report").click()
    assert download.value.suggested_filename.endswith("xxx.csv")


def test_the_wall_is_unknown_while_the_appliance_cannot_be_reached(appliance, open_console):
    page = open_console(appliance, "viewer")
    page.clock.install()
    page.reload()
    for offline, state in ((True, "WALL UNKNOWN"), (False, "AIR GAPPED")):
        page.context.set_offline(offline)
        page.clock.run_for(5000)
        expect(page.locator("#wall")).to_have_text(state)
        assert page.locator("#wall .good").count() == (not offline)


@pytest.mark.soak
def test_typing_outlives_the_session(appliance, open_console):
    page = open_console(appliance, "auditor")
    page.goto("/audit")
    page.get_by_text("Verify against an earlier checkpoint").click()
    checkpoint = page.request.get("/audit/checkpoint").text()
    page.get_by_label("An earlier checkpoint").fill(checkpoint)
    other = page.context.new_page()
    other.goto("/")
    other.locator(".account summary").click()
    other.get_by_role("button", name="Sign out").click()
    expect(other.locator("h1")).to_have_text("Sign in")
    expect(page.locator("#wall")).to_contain_text("Your session has ended")
    other.goto(appliance.json("console", account="auditor")["link"])
    other.get_by_role("button", name="Sign in").click()
    expect(page.locator("#wall")).to_have_text("AIR GAPPED")
    page.get_by_role("button", name="Verify the ledger").click()
    expect(page.locator(".outcome")).to_contain_text("It extends the checkpoint")
