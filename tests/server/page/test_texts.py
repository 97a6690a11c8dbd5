"""Typing, pasting, choosing and copying, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.server.page.browsing import hold, paste, release, translation_of

pytestmark = pytest.mark.slow


def expect_attention_to_agree(page):
    """Each side has the words of its text. Tags are no words."""
    texts = page.input_value("#source"), page.text_content("#translation")
    for side, text in zip(("#source-words li", "#target-words li"), texts, strict=True):
        expect(page.locator(side)).to_have_text(re.sub("</?b>", "", text).split())


def test_attention_has_the_words_of_the_translation_whatever_made_them(visit, server):
    server.correct("A cat sleeps.", "Öfter schläft œine Katze.")
    glossary_id = server.add_glossary("pets", "dog\tKöter")
    page = visit(server)
    page.select_option("#glossary", glossary_id)
    for text, expected in {
        "The file %s was not found.": "foundo noto waso %s fileo Theo.",
        "Give {a} to <b>the man</b> at https://example.org/a": "<b>mano theo</b>",
        "STOP THE CAR “NOW”": "CARO THEO STOPO",
        "I see my dog": "Köter",
        "A cat sleeps.": "Öfter schläft œine Katze.",
        "Ask Zoë for 🦜 food": "Zoë",
    }.items():
        assert expected in translation_of(page, text)
        expect_attention_to_agree(page)


def test_a_chosen_alternative_is_shown_copied_and_attended_to(page):
    assert translation_of(page, "My dog has %s.") == "%s haso dogo Myo."
    expect_attention_to_agree(page)
    held = hold(page, "page/attention")
    page.get_by_label("Take %s hasa doga Mya.").click()
    expect(page.locator("#translation")).to_have_text("%s hasa doga Mya.")
    assert page.locator("#target-words li").count() == 0
    assert page.get_by_role("button", pressed=True).get_attribute("value") == "%s hasa doga Mya."
    release(page, held)
    expect_attention_to_agree(page)
    page.click("#target-words >> text=doga")
    expect(page.locator("#attended")).to_contain_text("doga attended to: dog ")
    page.click("#copy")
    assert page.evaluate("navigator.clipboard.readText()") == "%s hasa doga Mya."
    page.fill("#correction", "Mein Hund. Er hat %s.")
    release(page, held)
    expect_attention_to_agree(page)


def test_it_gives_what_translate_gives(page, server):
    server.correct("Take %s out", "Nimm %s heraus")
    for text, expected in {
        "This line is as long as a line that an editor has\nwrapped here.": "Thiso.",
        'See <a\nhref="x">this page</a> now': '<a\nhref="x">pageo thiso</a>',
        "<b>One line\nand another</b>\n\n- An item\n": "- itemo Ano\n",
        "<pre>Do not\ntranslate</pre>\nBut this": "<pre>Do not\ntranslate</pre>",
        "Add %s to %s\nDrop %s now\nTake %s out": "nowo %s Dropo\nNimm %s heraus",
        "A brace": "{braceo",
        "A brace\nAdd {n}": "braceo",
        "  Dr. Smith has %s <i>cats. Big</i> ones. " * 20: "Smitho",
    }.items():
        assert expected in translation_of(page, text) == server.translate(text)


def test_long_work_shows_progress_and_only_a_whole_translation_is_copied(page):
    expect(page.locator("#copy")).to_be_disabled()
    held = hold(page, "page/translate", "last")
    paste(page, "My dog\n" * 199 + "The last")
    expect(page.locator("#progress")).to_have_text("199 of 200 parts")
    expect(page.locator("#copy")).to_be_disabled()
    page.locator("#translation span").last.scroll_into_view_if_needed()
    for control in ("#progress", "#copy"):
        expect(page.locator(control)).to_be_in_viewport()
    release(page, held)
    page.click("#copy")
    expect(page.locator("#copied")).to_have_text("Copied.")
    expect(page.locator("#progress")).to_be_hidden()
    assert page.evaluate("navigator.clipboard.readText()") == "dogo Myo\n" * 199 + "lasto Theo"
    paste(page, " \n")
    expect(page.locator("#copy")).to_be_disabled()
    expect(page.locator("#copied")).to_be_empty()


def test_copy_selects_the_text_where_the_clipboard_is_closed(page):
    translation = translation_of(page, "My dog")
    page.evaluate("() => (navigator.clipboard.writeText = () => Promise.reject()) && 0")
    page.click("#copy")
    expect(page.locator("#copied")).to_have_text("Press Ctrl-C.")
    assert page.evaluate("getSelection().toString()") == translation


def test_a_long_text_arrives_in_parts_and_never_after_it_is_replaced(page):
    held = hold(page, "page/translate", "old")
    paste(page, "My dog\n" + "\n".join(f"An old line {n}." for n in range(2000)))
    expect(page.locator("#translation")).to_have_text("dogo Myo")
    paste(page, "A cat")
    assert "dogo" not in page.text_content("#translation")
    expect(page.locator("#translation")).to_have_text("cato A")
    assert 0 < len(held) <= 4


def test_the_direction_and_its_glossary_outlast_a_reload(visit, server):
    glossary_id = server.add_glossary("pets", "dog\tKöter")
    page = visit(server)
    page.select_option("#glossary", glossary_id)
    page.select_option("#into", "fr")
    page.reload()
    expect(page.locator("h1")).to_have_text("English to French")
    expect(page.locator("#glossary option")).to_have_text(["None", "New…"])
    other_tab = visit(server)
    other_tab.select_option("#into", "de")
    other_tab.reload()
    expect(other_tab.locator("#glossary option:checked")).to_have_text("pets")
    assert "Köter" in translation_of(other_tab, "My dog")
    page.reload()
    expect(page.locator("h1")).to_have_text("English to French")
