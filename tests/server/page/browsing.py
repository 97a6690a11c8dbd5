"""What a user does to the page, and what befalls its server."""

import contextlib

from playwright.sync_api import expect

RETRY_MS = 5000


def paste(page, text):
    """At once. `fill` sends two events for each line."""
    page.locator("#source").evaluate("(box, text) => (box.value = text)", text)
    page.dispatch_event("#source", "input")


def translation_of(page, text):
    paste(page, text)
    expect(page.locator("#copy")).to_be_enabled()
    return page.text_content("#translation")


def drop(page, files):
    script = """(files) => {
        const data = new DataTransfer();
        for (const [name, text] of Object.entries(files)) data.items.add(new File([text], name));
        return data;
    }"""
    page.dispatch_event("#source", "drop", {"dataTransfer": page.evaluate_handle(script, files)})


@contextlib.contextmanager
def server_down(page):
    page.route("**/*", lambda route: route.abort("connectionrefused"))
    yield
    expect(page.locator("#connection")).to_have_text(
        "The server does not answer. The page goes on trying."
    )
    page.unroute("**/*")
    page.clock.fast_forward(RETRY_MS)
    expect(page.locator("#connection")).to_be_hidden()


def hold(page, path, word=""):
    """The requests that have this word get no answer, until the test lets them go on."""
    held = []

    def decide(route):
        if word.encode() in (route.request.post_data_buffer or b""):
            held.append(route)
        else:
            route.continue_()

    page.route(f"**/{path}", decide)
    return held


def release(page, held):
    while not held:
        page.wait_for_timeout(10)
    while held:
        held.pop().continue_()
