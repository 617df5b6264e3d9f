import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.web import link_for

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would be in the way of other tests' own."""
    chromium = shutil.which("chromium")
    assert chromium, "Install chromium; `make test` does."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_console(browser):
    """Gives a signed-in page. The test fails if a page breaks its content security policy, throws, meets
    a server error, or asks anything of another origin."""
    faults, contexts = [], []

    def sign_in(appliance, account, width=1280):
        link = link_for(appliance, account)
        origin = link.partition("/sign-in/")[0]
        context = browser.new_context(
            base_url=origin, viewport={"width": width, "height": 800}, ignore_https_errors=True
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", lambda sent: sent.url.startswith(f"{origin}/") or faults.append(sent.url))
        context.on("response", lambda reply: reply.status != 500 or faults.append(f"500 {reply.url}"))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", lambda said: "Content Security" not in said.text or faults.append(said.text))
        page = context.new_page()
        page.goto(link)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{origin}/")
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert not faults
