"""The shipped model behind the page, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import tiny
from tests.serving.served import serving

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def server():
    with serving(tiny.SHIPPED) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=QUIET)


@pytest.fixture
def page(browser, server):
    """On a phone. It must raise no error and ask no other host."""
    page, faults = browser.new_page(viewport={"width": 320, "height": 640}), []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
    page.goto(server.url)
    expect(page.locator("h1")).to_have_text("English to German")
    yield page
    page.close()
    assert faults == []


def served(server, signature, text):
    body = {"signature_name": signature, "instances": [text]}
    return server.ask("/v1/models/tatoeba_en_de:predict", body).json["predictions"][0]


def test_it_works_by_keyboard_alone(page, server):
    page.keyboard.type("My brother has a big dog.")
    expect(page.locator("#translation")).to_have_text("Mein Bruder hat einen großen Hund.")
    listed = served(server, "n_best", "My brother has a big dog.")["translations"]
    assert page.locator("ol span[lang]").all_text_contents() == list(filter(None, listed))
    words = ["Mein", "Bruder", "hat", "einen", "großen", "Hund."]
    assert page.locator("#target-words button").all_text_contents() == words
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#attended")).to_contain_text("Bruder attended to: brother")


def test_lines_stay_lines_and_the_details_say_that_they_cover_a_part(page):
    page.fill("#source", "Good morning!\n\nI am tired.")
    expect(page.locator("#attention .partial")).to_be_visible()
    assert page.text_content("#translation") == "Guten Morgen!\n\nIch bin müde."
    page.fill("#source", " ")
    expect(page.locator("#attention")).to_be_hidden()


def test_typed_text_stays_text_and_fits_a_phone(page):
    words = ["<img", "src=x", "onerror=alert(1)>", "<b>naïve</b>", "🦜", "long" * 8]
    page.fill("#source", " ".join(words[:3]))
    expect(page.locator("#source-words li")).to_have_text(words[:3])
    page.fill("#source", " ".join(words[3:]))
    expect(page.locator("#source-words li")).to_have_text(words[3:])
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_an_error_shows_and_typing_goes_on(page):
    page.fill("#source", "Hi!\n" * 2000)
    expect(page.locator("#notice")).to_contain_text("send fewer texts at once")
    page.fill("#source", "I am tired.")
    expect(page.locator("#translation")).to_have_text("Ich bin müde.")
    expect(page.locator("#notice")).to_be_empty()
