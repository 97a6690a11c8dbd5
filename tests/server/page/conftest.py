import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.page import scripted

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=30_000)


@pytest.fixture
def start(tmp_path, monkeypatch):
    with contextlib.ExitStack() as stack:
        yield lambda **flags: stack.enter_context(scripted.serving(tmp_path, monkeypatch, **flags))


@pytest.fixture
def server(start):
    return start()


@pytest.fixture(scope="module")
def browser():
    """That of the system, or else Playwright's own. `bin/test` installs one."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def visit(browser):
    """A new tab on a phone, in the dark. The page must raise no error and ask no other host."""
    permissions = ["clipboard-read", "clipboard-write"]
    size, faults = {"width": 320, "height": 640}, []
    context = browser.new_context(viewport=size, color_scheme="dark", permissions=permissions)
    context.clock.install()  # It runs as usual, until a test winds it on.

    def go(server):
        page, own = context.new_page(), (server.url, "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(server.url)
        expect(page.locator("#model")).to_contain_text("served by")
        return page

    yield go
    widths = [page.evaluate("document.documentElement.scrollWidth") for page in context.pages]
    assert all(
        x <= page.viewport_size["width"] for x, page in zip(widths, context.pages, strict=True)
    )
    context.close()
    assert faults == []


@pytest.fixture
def page(visit, server):
    return visit(server)
