"""The shipped model behind the page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.export.served import serving
from tests.server.page.browsing import RETRY_MS, drop, translation_of


@pytest.fixture(scope="module")
def server(fast_models):
    with serving(fast_models[0], f"--model_dir={fast_models[1]}") as server:
        yield server


def test_it_works_by_keyboard_alone(page, server):
    expect(page.locator("h1")).to_have_text("English to German")
    page.keyboard.type("My brother has a big dog.")
    expect(page.locator("#translation")).to_have_text("Mein Bruder hat einen großen Hund.")
    words = ["Mein", "Bruder", "hat", "einen", "großen", "Hund."]
    expect(page.locator("#target-words button")).to_have_text(words)
    body = {"signature_name": "n_best", "instances": ["My brother has a big dog."]}
    listed = server.ask("/v1/models/en_de:predict", body).json["predictions"][0]["translations"]
    expect(page.locator("ol span[lang]")).to_have_text(list(filter(None, listed)))
    to_attention = ["Tab"] * (3 + page.locator("#alternatives button").count())
    for key in ("Tab", "Enter", *to_attention, "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#attended")).to_contain_text("Bruder attended to: brother")
    assert page.evaluate("navigator.clipboard.readText()") == " ".join(words)


def test_lines_stay_lines_and_only_changed_ones_are_sent_again(page):
    page.fill("#source", "Good morning!\n\nI am tired.")
    expect(page.locator("#copy")).to_be_enabled()
    assert page.text_content("#translation") == "Guten Morgen!\n\nIch bin müde."
    sent = []
    page.on(
        "request",
        lambda each: each.url.endswith("translate") and sent.append(each.post_data_json["text"]),
    )
    page.fill("#source", "Good morning!\n\nI have a dog.")
    expect(page.locator("#translation")).to_contain_text("Hund")
    assert sent == ["I have a dog."]
    page.fill("#source", " ")
    expect(page.locator("#attention")).to_be_hidden()


def test_attention_shows_the_sentence_that_the_translation_has(page):
    translation = translation_of(page, text := "The file %s was not found.")
    expect(page.locator("#source-words li")).to_have_text(text.split())
    expect(page.locator("#target-words li")).to_have_text(translation.split())
    page.click("#target-words >> text=%s")
    expect(page.locator("#attended")).to_contain_text("%s attended to: %s")


@pytest.mark.slow
def test_attention_has_the_letters_that_t5_cannot_spell(visit):
    with serving("hf://google-t5/t5-small", "--target_lang=de", "--engine=ctranslate2") as server:
        page = visit(server)
        translation = translation_of(page, "Zoë sells oil in Austria.")
        expect(page.locator("#target-words li")).to_have_text(translation.split())
        for word, source in (("Zoë", "Zoë"), ("Öl", "oil"), ("Österreich.", "Austria.")):
            page.get_by_role("button", name=word, exact=True).click()
            expect(page.locator("#attended")).to_contain_text(f"{word} attended to: {source}")


def test_typed_text_stays_text_and_a_doubtful_result_is_flagged(page):
    words = ["I", "see", "`<img src=x onerror=alert(1)>`", "🦜", "here"]
    page.fill("#source", " ".join(words))
    expect(page.locator("#source-words li")).to_have_text(words)
    expect(page.locator("#translation")).to_contain_text(words[2])
    expect(page.locator("#target-words li").filter(has_text=words[2])).to_have_count(1)
    page.fill("#source", "<b>naïve</b> " + "long" * 8)
    expect(page.locator("#source-words li")).to_have_text(["naïve", "long" * 8])
    assert page.locator("img, b").count() == 0
    page.fill("#source", "Exit")
    expect(page.locator("#flags")).to_contain_text("unchanged")


def test_swapping_turns_the_direction_and_takes_the_translation(page):
    page.fill("#source", "Good morning!")
    expect(page.locator("#translation")).to_have_text("Guten Morgen!")
    page.click("#swap")
    expect(page.locator("h1")).to_have_text("German to English")
    expect(page.locator("#source")).to_have_value("Guten Morgen!")


def test_a_glossary_is_edited_and_used_also_for_a_dropped_file(page):
    page.fill("#source", "I have a dog.")
    page.select_option("#glossary", "new")
    page.fill("#glossary-name", "<i>pets</i>")
    for term in ("Köter", "Wauwau"):
        page.fill("#terms", f"dog = {term}")
        page.click("#glossary-form >> text=Save")
        expect(page.locator("#translation")).to_contain_text(term)
    with page.expect_download() as download:
        drop(page, {"a.md": "# I have a dog.\n"})
    assert re.fullmatch("# Ich .*Wauwau.*\n", download.value.path().read_text(encoding="utf-8"))
    page.click("#delete-glossary")
    expect(page.locator("#translation")).to_contain_text("Hund")


def test_an_alternative_is_a_correction_only_once_it_is_saved(page, server):
    def served():
        sent = {"q": "My sister has a small cat.", "source": "en", "target": "de"}
        return server.ask("/translate", sent).json["translatedText"]

    page.fill("#source", "My sister has a small cat.")
    expect(page.locator("#judgement")).to_have_text(re.compile(r"\d\d?%, by the model alone"))
    first, second = served(), page.locator("#alternatives span[lang]").nth(1).text_content()
    page.locator("#alternatives button").nth(1).click()
    expect(page.locator("#translation")).to_have_text(second)
    assert served() == first != second
    page.click("text=Save the correction")
    expect(page.locator("#judgement")).to_have_text("Confidence 100%, taken from the memory")
    assert served() == page.text_content("#translation") == second
    page.click("#corrections button")
    expect(page.locator("#translation")).to_have_text(first)


@pytest.mark.slow
def test_the_chosen_part_is_corrected_and_then_is_the_nearest_pair_as_text(page):
    page.fill("#source", "Good morning!\nMy <img src=x> friend has %d cars.")
    expect(page.locator("#part option")).to_have_count(2)
    page.select_option("#part", index=1)
    page.fill("#correction", "Mein <img src=x> Kumpel hat Autos.")
    page.click("text=Save the correction")
    expect(page.locator("#correction-status")).to_contain_text("lacks %d")
    page.fill("#correction", corrected := "Mein <img src=x> Kumpel hat %d Autos.")
    page.click("text=Save the correction")
    expect(page.locator("#corrections")).to_contain_text(corrected)
    page.fill("#source", "My <img src=x> friend has %d dogs.")
    expect(page.locator("#nearest-translation")).to_have_text(corrected)
    assert page.locator("#nearest-source > *").all_text_contents() == ["cars", "dogs"]
    assert page.locator("img").count() == 0
    with page.expect_download() as download:
        page.click("#export")
    assert "Kumpel hat %d" in download.value.path().read_text(encoding="utf-8")
    page.click("#corrections button")
    expect(page.locator("#corrections-status")).to_have_text("None.")


@pytest.mark.slow
def test_lines_that_the_memory_has_only_together_are_translated_as_by_the_api(page, server):
    sent = {"source": "en", "target": "de", "text": "Come in.\nSit down.", "translation": "Herein!"}
    saved = server.ask("/corrections", sent).json
    page.fill("#source", sent["text"])
    expect(page.locator("#translation")).to_have_text("Herein!")
    server.ask(f"/corrections/{saved['id']}", method="DELETE")


def test_it_asks_for_a_key_and_recovers_from_a_restart_by_itself(visit, fast_models, tmp_path):
    (tmp_path / "keys").write_text("secret")
    keys = f"--api_keys_file={tmp_path}/keys"
    with serving(fast_models[0], keys) as server:
        page = visit(server)
        page.fill("#source", "Good morning!")
        page.fill("#key", "secret")
        page.keyboard.press("Enter")
        expect(page.locator("#translation")).to_have_text("Guten Morgen!")
        expect(page.locator("#corrections-status")).to_have_text("None.")
    page.fill("#source", "I am tired.")
    expect(page.locator("#connection")).to_contain_text("does not answer")
    with serving(fast_models[0], keys, f"--port={server.address[1]}"):
        page.clock.fast_forward(RETRY_MS)
        expect(page.locator("#translation")).to_have_text("Ich bin müde.")
        expect(page.locator("#connection")).to_be_hidden()


def test_it_translates_under_v1_where_the_other_routes_are_closed(page):
    page.route("**/page/*", lambda route: route.fulfill(status=403, json={"error": "Closed."}))
    page.reload()
    expect(page.locator("#direction")).to_be_hidden()
    page.fill("#source", "I am tired.")
    expect(page.locator("#target-words button")).to_have_text(["Ich", "bin", "müde."])
    expect(page.locator("#review")).to_be_hidden()
    page.locator("#alternatives button").nth(1).click()
    expect(page.locator("#attention")).to_be_hidden()
