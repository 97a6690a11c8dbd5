"""Files that are dropped or chosen, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.server.page.browsing import drop, hold, server_down

pytestmark = pytest.mark.slow


def downloaded(page, name):
    with page.expect_download(lambda each: each.suggested_filename == name) as download:
        page.click(f"text=Download the translation of {name}")
    return download.value.path().read_text(encoding="utf-8")


def test_every_dropped_file_is_translated_although_one_fails(page):
    drop(page, {"a.md": "# My dog\n", "b.exe": "MZ", "c.txt": "A cat\n"})
    page.set_input_files(
        "#file", [{"name": "d.txt", "mimeType": "text/plain", "buffer": b"My cow"}]
    )
    expect(page.locator("#files a")).to_have_count(3)
    texts = [downloaded(page, name).strip() for name in ("a.md", "c.txt", "d.txt")]
    assert texts == ["# dogo Myo", "cato A", "cowo Myo"]
    expect(page.locator("#files")).to_contain_text("b.exe is not translated. File format not")


def test_a_file_waits_for_the_server_to_come_back(page):
    with server_down(page):
        drop(page, {"a.md": "My dog\n"})
    assert downloaded(page, "a.md") == "dogo Myo\n"


def test_a_slow_file_shows_its_time_and_can_be_cancelled(page):
    hold(page, "translate_file")
    drop(page, {"a.md": "My dog\n", "b.md": "A cat\n"})
    expect(page.locator("#files progress")).to_be_visible()
    page.clock.fast_forward(100_000)
    expect(page.locator("#files")).to_contain_text("Translating a.md, 1")
    expect(page.locator("#connection")).to_be_hidden()
    with page.expect_request("**/translate_file"):
        page.get_by_label("Remove a.md").click()
    page.unroute("**/translate_file")
    expect(page.locator("#files div")).to_have_text(["Download the translation of b.md"])


def test_a_refused_file_gets_a_message_with_no_option_in_it(visit, start):
    page = visit(start(max_upload_bytes=1000))
    drop(page, {"large.txt": "My dog\n" * 1000, "binary.txt": "\0\1\2\0\0\3" * 9})
    expect(page.locator("#files li")).to_contain_text(["too large", "unpack or export it."])
    assert "--" not in page.inner_text("body")


def test_an_upload_that_is_broken_off_is_not_sent_for_ever(page):
    page.route("**/translate_file", lambda route: route.abort("connectionreset"))
    drop(page, {"a.md": "My dog\n"})
    expect(page.locator("#files")).to_contain_text("The server broke off the upload.")
