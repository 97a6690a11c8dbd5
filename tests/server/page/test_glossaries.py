"""No term is lost, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.server.page.browsing import RETRY_MS, hold, release, server_down, translation_of

pytestmark = pytest.mark.slow

PETS = "cat = Mieze\ndog = Köter"


@pytest.fixture
def pets(server):
    return server.add_glossary("pets", "cat\tMieze\ndog\tKöter")


def opened(page, glossary_id):
    page.select_option("#glossary", glossary_id)
    expect(page.locator("#terms")).to_have_value(PETS)
    return page


def save(page, terms=None, status="Saved."):
    if terms is not None:
        page.fill("#terms", terms)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#glossary-status")).to_contain_text(status)


def test_two_tabs_keep_each_others_changes(visit, server, pets):
    one, other = (opened(visit(server), pets) for _ in range(2))
    one.fill("#glossary-name", "animals")
    save(one, "dog = Köter\ncow = Kuh")
    save(other, f"{PETS}\na=b\tc = d")
    assert server.glossaries() == [("animals", ["a=b\tc = d", "cow\tKuh", "dog\tKöter"])]
    expect(other.locator("#terms")).to_have_value("dog = Köter\ncow = Kuh\na=b\tc = d")


def test_a_term_that_both_tabs_change_is_replaced_only_after_a_warning(visit, server, pets):
    one, other = (opened(visit(server), pets) for _ in range(2))
    save(one, "cat = Katze\ndog = Hund\ncow = Kuh")
    save(other, "dog = Wauwau", "someone else has set cat = Katze; dog = Hund")
    assert server.glossaries() == [("pets", ["cat\tKatze", "cow\tKuh", "dog\tHund"])]
    save(other)
    assert server.glossaries() == [("pets", ["cow\tKuh", "dog\tWauwau"])]


def test_a_glossary_that_is_chosen_while_the_server_is_down_is_not_wiped(visit, server, pets):
    page = visit(server)
    expect(page.locator("#glossary")).to_contain_text("pets")
    with server_down(page):
        page.select_option("#glossary", pets)
        expect(page.locator("#terms")).not_to_be_editable()
        save(page, status="Loading")
    expect(page.locator("#terms")).to_have_value(PETS)
    with server_down(page):
        save(page, f"{PETS}\ncow = Kuh", "Saving")
    expect(page.locator("#glossary-status")).to_have_text("Saved.")
    assert server.glossaries() == [("pets", ["cat\tMieze", "cow\tKuh", "dog\tKöter"])]


def test_a_glossary_whose_terms_could_not_be_loaded_only_gains_terms(visit, server, pets):
    page = visit(server)
    page.route("**/page/glossaries/*", lambda route: route.fulfill(status=500), times=1)
    page.select_option("#glossary", pets)
    expect(page.locator("#glossary-status")).to_contain_text("error 500")
    page.fill("#glossary-name", "pets")
    save(page, "cow = Kuh")
    assert server.glossaries() == [("pets", ["cat\tMieze", "cow\tKuh", "dog\tKöter"])]


def test_a_double_click_or_a_lost_answer_makes_one_glossary(page, server):
    page.select_option("#glossary", "new")
    page.fill("#glossary-name", "pets")
    page.fill("#terms", "dog = Köter")
    held = hold(page, "page/glossaries")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.locator("#glossary-status")).to_have_text("Saving…")
    (only,) = held
    only.fetch()
    held.pop().abort()
    expect(page.locator("#connection")).to_be_visible()
    page.clock.fast_forward(RETRY_MS)
    release(page, held)
    expect(page.locator("#glossary option")).to_have_text(["None", "pets", "New…"])
    assert server.glossaries() == [("pets", ["dog\tKöter"])]


def test_typed_terms_outlast_a_faulty_line_and_another_choice(visit, server, pets):
    page = opened(visit(server), pets)
    save(page, f"{PETS}\ncow", "Line 3 needs a term and its translation")
    save(page, f"{PETS}\ncow = {'u' * 2000}", "give cow and its translation at most 1,024")
    save(page, " ", "needs at least one term")
    save(page, typed := f"{PETS}\n\ndog = Hund", "Line 4 has dog a second time")
    page.select_option("#glossary", "new")
    expect(page.locator("#terms")).to_be_empty()
    page.select_option("#glossary", pets)
    expect(page.locator("#terms")).to_have_value(typed)
    assert server.glossaries() == [("pets", ["cat\tMieze", "dog\tKöter"])]


@pytest.mark.parametrize("noticed_by", ["typing", "saving"])
def test_a_deleted_glossary_is_named_and_can_be_made_again(visit, server, pets, noticed_by):
    page = opened(visit(server), pets)
    page.fill("#terms", f"{PETS}\ncow = Kuh")
    server.ask(f"v3/glossaries/{pets}", "DELETE")
    if noticed_by == "saving":
        save(page, status="Save makes it again")
    assert translation_of(page, "My dog") == "dogo Myo"
    expect(page.locator("#glossary-status")).to_contain_text("deleted, so the text is translated")
    expect(page.locator("#notice")).to_be_empty()
    save(page)
    expect(page.locator("#translation")).to_contain_text("Köter")
    assert server.glossaries() == [("pets", ["cat\tMieze", "cow\tKuh", "dog\tKöter"])]


def test_the_form_stays_in_its_place_on_a_phone(visit, server, pets):
    page = visit(server)
    page.set_viewport_size({"width": 375, "height": 667})
    translation_of(page, "My dog sees a cat. " * 3)
    form = opened(page, pets).locator("#glossary-form")
    expect(form).to_be_in_viewport(ratio=1)
    place, held = form.bounding_box(), hold(page, "page/translate")
    save(page, "cat = Katze\ndog = Hund")
    assert form.bounding_box() == place
    release(page, held)
    expect(page.locator("#target-words")).to_contain_text("Hund")
    assert form.bounding_box() == place
