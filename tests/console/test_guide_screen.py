"""A guide on a phone, in Chromium."""

from playwright.sync_api import expect


def test_an_operator_walks_a_procedure_and_confirms_its_handover(appliance, open_console):
    page = open_console(appliance, "viewer", width=390)
    page.goto("/guides")
    page.get_by_label("What is happening?").fill("flame out on H-4501 <b>")
    page.get_by_role("button", name="Find the procedure").click()
    expect(page.locator("#now .warning")).to_contain_text("Never relight")
    page.get_by_role("button", name="Done", exact=True).click()
    expect(page.locator(".order")).to_contain_text("XV-4513")
    page.get_by_label("A fact or a question").fill("The pilot gas valve is shut")
    page.get_by_role("button", name="Log").click()
    page.get_by_role("button", name="Yes, tick it").click()
    expect(page.locator(".order")).to_contain_text("30 metres")
    page.reload()
    page.get_by_role("button", name="Done", exact=True).click()
    expect(page.locator(".order")).to_contain_text("PI-4514")
    page.get_by_role("button", name="If no, go to step 6").click()
    expect(page.locator(".order")).to_contain_text("damper")
    page.get_by_role("button", name="Done", exact=True).click()
    expect(page.locator(".timer")).to_contain_text("14:")
    page.locator("[data-to$=recording]").set_input_files(
        {"name": "a", "mimeType": "audio/wav", "buffer": b"x"}
    )
    expect(page.locator("#inputs .failure")).to_contain_text("type it instead")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.get_by_text("Hand over").click()
    page.get_by_role("button", name="Write the handover").click()
    page.get_by_role("link", name="Read and sign").click()
    expect(page.locator("main")).to_contain_text("Open steps")
    page.get_by_role("checkbox").check()
    page.locator("main button.primary").click()
    expect(page.get_by_role("button", name="Encrypted packet")).to_be_visible()


def test_a_warning_printed_under_a_step_is_shown_with_it(appliance, open_console):
    page = open_console(appliance, "viewer", width=390)
    page.goto("/guides")
    page.get_by_label("What is happening?").fill("hot oil burn on the leg")
    page.get_by_role("button", name="Find the procedure").click()
    page.get_by_role("button", name="Done", exact=True).click()
    expect(page.locator(".order")).to_contain_text("Cool the burn")
    expect(page.locator("#now")).to_contain_text("Printed below this step: CAUTION: Do not pull off")
