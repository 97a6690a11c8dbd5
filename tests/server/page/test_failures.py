"""Keys, proxies and a server that stops, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.server.page.browsing import RETRY_MS, hold, paste, server_down, translation_of

pytestmark = pytest.mark.slow


def test_a_wrong_key_is_refused_at_its_field_and_the_right_one_still_works(visit, start, tmp_path):
    (tmp_path / "keys").write_text("secret")
    page = visit(start(api_keys_file=str(tmp_path / "keys")))
    field = page.locator("#key")
    expect(field).to_be_visible()
    expect(page.locator("#source")).to_be_focused()
    for key, error in (("guess", "does not know this key"), ("“secret”", "cannot hold the sign “")):
        field.fill(key)
        field.press("Enter")
        expect(page.locator("#key-error")).to_contain_text(error)
        expect(field).to_have_accessible_description(page.text_content("#key-error"))
        expect(field).to_be_focused()
        expect(page.locator("#notice")).to_be_empty()
    page.evaluate("sessionStorage.setItem('key', '“secret”')")
    page.reload()
    paste(page, "My dog")
    field.fill("secret")
    field.press("Enter")
    expect(page.locator("#translation")).to_have_text("dogo Myo")
    expect(page.locator("#corrections-status")).to_have_text("None.")
    expect(field).to_be_hidden()
    expect(page.locator("#source")).to_be_focused()


def test_a_frozen_server_is_named_and_the_text_comes_once_it_thaws(page):
    hold(page, "*")
    with page.expect_request("**/page/parts"):
        paste(page, "My dog")
    with page.expect_request("**/model.json"):
        page.clock.fast_forward(5000)
    page.clock.fast_forward(10_000)
    expect(page.locator("#connection")).to_contain_text("The server does not answer.")
    page.unroute("**/*")
    page.clock.fast_forward(RETRY_MS)
    expect(page.locator("#translation")).to_have_text("dogo Myo")
    expect(page.locator("#connection")).to_be_hidden()


def test_a_proxys_own_page_becomes_a_plain_message(page):
    answers = {
        500: "The server could not do this (error 500).",
        504: "The server took too long.",
        413: "This is too large for the server.",
        200: "Something else answered in place of the server",
    }
    for status, message in answers.items():
        html = {"status": status, "content_type": "text/html", "body": "<h1>nginx</h1>"}
        page.route("**/page/translate", lambda route, _, html=html: route.fulfill(**html), times=1)
        paste(page, f"Dog {status}")
        expect(page.locator("#notice")).to_contain_text(message)
        expect(page.locator("#copy")).to_be_disabled()
    page.click("text=Try again")
    expect(page.locator("#translation")).to_have_text("200 Dogo")
    page.route("**/page/parts", lambda route: route.fulfill(status=502, body="<h1>"), times=1)
    assert translation_of(page, "My dog") == "dogo Myo"


def test_a_text_that_the_server_has_no_memory_for_is_not_sent_again(page, monkeypatch):
    def search(*arguments):
        raise MemoryError

    monkeypatch.setattr("tests.server.page.scripted.Backwards.search", search)
    paste(page, "My dog")
    expect(page.locator("#notice")).to_contain_text("ran out of memory")
    expect(page.locator("#connection")).to_be_hidden()


def test_a_correction_waits_for_the_server_and_a_full_store_names_no_option(
    page, server, monkeypatch
):
    translation_of(page, "My dog")
    page.fill("#correction", "Mein Hund")
    with server_down(page):
        page.click("text=Save the correction")
    expect(page.locator("#saved")).to_have_text("Saved.")
    assert server.translate("My dog") == "Mein Hund"
    monkeypatch.setattr("t2t_keras.server.corrections.MAX_CORRECTIONS", 1)
    translation_of(page, "A cat")
    page.click("text=Save the correction")
    expect(page.locator("#correction-status")).to_have_text(
        "There are 1 corrections. Ask whoever runs the server."
    )
