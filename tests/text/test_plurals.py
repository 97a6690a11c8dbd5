"""A plural has the forms of the target language, each translated with a number of its own."""

import re

import pytest
from babel import Locale

from t2t_keras.text.plurals import forms_for, with_count
from t2t_keras.text.segments import Code, Role, written
from t2t_keras.translation.protected import ProtectedTranslator
from tests import engines

FILES = {"one": "%d file", "other": "%d files"}
COUNTS = ["%d", "%1$d", "%(qty)d", "%(all_total)s", "%n", "{{ count }}", "{0:d}", "{numFiles}"]


def romanian(text):
    """As CLDR has it: 1 fișier, 5 fișiere, 20 de fișiere."""
    number, *_ = text.split()
    return {"1": "1 fisier", "20": "20 de fisiere"}.get(number, f"{number} fisiere")


@pytest.mark.parametrize(
    ("language", "categories"),
    [
        ("de", "one other"),
        ("fr", "one many other"),
        ("ro", "one few other"),
        ("pt-BR", "one many other"),
        ("ru", "one few many other"),
        ("ar", "zero one two few many other"),
        ("ja", "other"),
    ],
)
def test_each_form_of_a_language_has_a_number_that_belongs_to_it(language, categories):
    forms = forms_for(FILES, "en", language)
    assert [form.category for form in forms] == categories.split()
    rule = Locale.parse(language, sep="-").plural_form
    assert all(rule(form.count) == form.category for form in forms if form.count is not None)


@pytest.mark.parametrize(("language", "source"), [("de", "one"), ("ru", "other"), ("fr", "other")])
def test_a_form_that_counts_more_than_one_number_keeps_its_count(language, source):
    assert forms_for(FILES | {"one": "One file"}, "en", language)[0].source_category == source


def test_the_only_form_of_japanese_translates_the_plural():
    assert forms_for(FILES, "en", "ja")[0].source_category == "other"


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("%s has %d", "", "%d"),
        ("{a} of {count}", "", "{count}"),
        ("{total} of {b}", "b", "{b}"),
        ("{account} in {country} has {itemCount}", "", "{itemCount}"),
    ],
)
def test_the_count_is_found_among_the_placeholders(text, name, expected):
    segment = with_count([text], 5, name)
    assert [x.text for x in segment if isinstance(x, Code) and x.count == 5] == [expected]
    assert written(segment) == text


def test_an_icu_plural_gets_the_branches_of_the_target_language():
    translator = engines.translator(romanian, "ro")
    assert engines.one(translator, "{n, plural, one {# file} other {# files}}") == (
        "{n, plural, one {# fisier} few {# fisiere} other {# de fisiere}}",
        [],
    )


def test_a_branch_for_one_number_stays_and_spares_its_category():
    text = "{n, plural, =1 {a file} other {# files}}"
    assert engines.one(engines.shouting(), text)[0] == "{n, plural, =1 {A FILE} other {# FILES}}"


def test_a_count_that_the_model_spells_out_is_asked_again_with_a_mask():
    translator = engines.translator(lambda text: "X1 Datei" if "X1" in text else "Eine Datei")
    assert engines.one(translator, "{n, plural, one {# file} other {# file}}") == (
        "{n, plural, one {# Datei} other {# Datei}}",
        [],
    )


def like_t5(text):
    """It joins a mask to the next noun, as it would a name."""
    return re.sub(r"(X\d) ", r"\1-", text.upper())


@pytest.mark.parametrize("count", COUNTS)
def test_a_count_outside_a_plural_is_not_taken_for_a_name(count):
    translator = engines.in_english(like_t5)
    assert engines.one(translator, f"Add {count} users")[0] == f"ADD {count} USERS"


@pytest.mark.parametrize("name", ["%s", "{account}", "%(country)s", "{name}", "`%d`"])
def test_another_placeholder_is_not_shown_as_a_number(name):
    assert engines.one(engines.in_english(like_t5), f"{name} users")[0] == f"{name}-USERS"


def test_each_count_comes_back_to_its_own_place_beside_a_real_number():
    text = "25 of {count} pages and {total} notes"
    expected = "notes {total} and pages {count} of 25"
    assert engines.one(engines.reversing(), text)[0] == expected


def test_a_count_does_not_come_back_without_its_word():
    translator = engines.translator(lambda text: "X1 insgesamt" if "X1" in text else "25")
    assert engines.one(translator, "%d total") == ("%d insgesamt", [])


def test_icu_is_parsed_across_the_codes_of_a_document():
    count = Code(Role.WORD, '<x id="INTERPOLATION"/>', node="x")
    segment = ["{VAR_PLURAL, plural, =1 {1 file} other {", count, " files}}"]
    translator = engines.translator(romanian, "ro")
    ((found,),) = ProtectedTranslator(translator.trained, translator.engine)([segment])
    shown = [x if isinstance(x, str) else x.node or x.text for x in found.segment]
    assert (
        "".join(shown) == "{VAR_PLURAL, plural, =1 {1 fisier} few {x fisiere} other {x de fisiere}}"
    )
