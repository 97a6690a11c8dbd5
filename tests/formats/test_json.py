"""JSON messages, against Python's parser and Babel's plural rules."""

import json

import pytest
from babel import Locale

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.text.segments import Code, Translated, written
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

SAMPLE = r"""{
  "$schema": "schema.json",
  "title" : "The caf\u00e9 \/ \"bar\"",
  "menu": {"items": ["Open", 1.50, null, {"": "Empty key"}, []], "none": {}},
  "file_other": "{{count}} files",
  "file": "File",
  "file_zero": "No files",
  "file_one": "{{count}} file",
  "step_one": "First",
  "gender_other": "Other",
  "greeting": {"description": "On the first page", "defaultMessage": "Hello {name}"}
}"""
PLURAL = '{\n\t"a_one": "{{count}} file",\n\t"a_other": "{{count}} files"\n}\n'
EXTENSION = """{"paid": {
  "message": "$USER$ paid $sum$ in $$ to $1",
  "description": "A receipt",
  "placeholders": {"user": {"content": "$2", "example": "Ann"}, "sum": {"content": "$3"}}
}}"""


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return [(path, value)]
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for name, child in children for leaf in leaves(child, f"{path}/{name}")]


def counts(document):
    return {
        unit.plural_form: [x.count for x in unit.source if isinstance(x, Code)]
        for unit in document.units
    }


@pytest.mark.parametrize("text", [SAMPLE, PLURAL, EXTENSION, ' "alone"', "[]"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_copied_file_keeps_every_byte(text, encoding):
    data = text.replace("\n", "\r\n").encode(encoding)
    assert copied(read("json", data)) == data


def test_awkward_translations_read_back_as_written():
    document = read("json", SAMPLE)
    for seed in range(20):
        translations = awkward(document, seed)
        new = {written(document.units[n].source): x.segment for n, x in translations.items()}
        expected = [
            (at, written(new[x]) if x in new else x) for at, x in leaves(json.loads(SAMPLE))
        ]
        assert leaves(json.loads(saved(document, translations))) == expected


@pytest.mark.parametrize("language", ["fr", "ro", "ru", "ja", "ar"])
def test_a_plural_has_the_keys_of_its_language_and_a_count_for_each(language):
    document, rule = read("json", PLURAL, language), Locale(language).plural_form
    output = copied(document).decode()
    assert set(json.loads(output)) == {f"a_{name}" for name in {*rule.tags, "other"}}
    assert output == json.dumps(json.loads(output), indent="\t") + "\n"
    assert all(rule(count) == form for form, own in counts(document).items() for count in own)
    assert {unit.key for unit in document.units} == {"/a_other"}


def test_zero_stays_and_forms_that_stand_apart_are_one_plural():
    output = json.loads(copied(read("json", SAMPLE, "ja")))
    assert [key for key in output if "file" in key] == ["file_other", "file", "file_zero"]


def test_ordinals_and_contexts_are_plurals_of_their_own():
    forms = {f"n_ordinal_{name}": "{{count}}" for name in ("one", "two", "few", "other")}
    forms |= {"cat_male_one": "{{count}} tom", "cat_male_other": "{{count}} toms"}
    assert list(json.loads(copied(read("json", json.dumps(forms), "ro")))) == [
        *("n_ordinal_one", "n_ordinal_other"),
        *("cat_male_one", "cat_male_few", "cat_male_other"),
    ]


@pytest.mark.parametrize(
    ("name", "messages", "language"),
    [
        ("a.json", {"step_one": "{{count}} left", "step_two": "Next"}, "ja"),
        ("a.json", {"gender_male": "Male", "gender_other": "Other"}, "ro"),
        ("a.json", {"pick_one": "Tea", "pick_two": "Milk", "pick_other": "Other"}, "ja"),
        ("a.arb", {"a_one": "{count} file", "a_other": "{count} files"}, "ja"),
    ],
)
def test_keys_that_only_look_like_a_plural_stay(name, messages, language):
    text = json.dumps(messages)
    assert copied(read("json", text, language, name=name)).decode() == text


def test_a_form_is_named_alike_in_the_source_and_in_a_japanese_file():
    text = '{"a_one": "Item", "a_other": "Items", "b_other": "Other"}'
    theirs = read("json", '{"a_other": "品", "b_other": "他"}', "", "ja").units
    names = {(unit.key, unit.plural_form) for unit in read("json", text, "ja").units}
    assert {(unit.key, unit.plural_form) for unit in theirs} < names


def test_flutter_names_its_new_locale_and_keeps_its_notes():
    text = '{"@@locale": "en", "a": "Open", "@a": {"description": "A verb"}}'
    document = read("json", text, "pt-BR")
    output = saved(document, rewritten(document, str.upper)).decode()
    assert output == text.replace('"en"', '"pt_BR"').replace("Open", "OPEN")


def test_a_text_under_a_key_that_marks_a_note_is_reported():
    document = read("json", '{"@@author": "Ann",\n"@mention": "Mention someone"}')
    assert not document.units and [place for place, _ in document.left_out] == ["line 2"]


def test_an_extension_keeps_its_placeholders_and_doubles_its_dollar_signs():
    document = read("json", EXTENSION)
    (unit,) = document.units
    assert unit.note == "A receipt" and written(unit.source) == "$USER$ paid $sum$ in $ to $1"
    output = saved(document, rewritten(document, lambda text: text.upper().replace("PAID", "5 $")))
    assert output.decode() == EXTENSION.replace("paid $sum$ in $$ to", "5 $$ $sum$ IN $$ TO")


def test_of_two_equal_keys_the_last_is_translated_and_the_first_is_reported():
    document = read("json", '{"a": {"b": "old"},\n"a": "new"}')
    assert [place for place, _ in document.left_out] == ["line 1"]
    assert saved(document, {0: Translated(["neu"])}) == b'{"a": {"b": "old"},\n"a": "neu"}'
    assert len({entry.name for entry in document.outline().root.children}) == 2


def test_the_outline_has_each_member_whole_and_each_unit_once():
    document = read("json", SAMPLE, "")
    text, root, separator = document.outline()

    def check(entry, value):
        assert [written(document.units[n].source) for n in entry.units] in ([], [value])
        for child in entry.children:
            member = text[child.start : child.end]
            if isinstance(value, dict):
                assert json.loads(f"{{{member}}}") == {child.name: value[child.name]}
                yield from check(child, value[child.name])
            else:
                assert json.loads(member) == value[int(child.name)]
                yield from check(child, value[int(child.name)])
        assert (entry.inside and text[entry.inside - 1]) == {dict: "{", list: "["}.get(type(value))
        yield from entry.units

    assert list(check(root, json.loads(SAMPLE))) == list(range(len(document.units)))
    assert separator == ","


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: this is not valid JSON"),
        ('{"a": "b",\n}', "line [12]: this is not valid JSON"),
        ('{\n"a": "b}', "line 2: this is not valid JSON"),
        ("\n" + "[" * 101 + "]" * 101, "line 2: values are nested over 100 deep"),
        ("1" * 5000, "a number with thousands of digits"),
        (json.dumps(["a"] * 4), "has over 3 messages"),
        (json.dumps(dict.fromkeys("abcd", "a")), "has over 3 messages"),
    ],
    ids=range(7),
)
def test_a_file_that_is_damaged_or_too_large_is_refused(monkeypatch, text, message):
    monkeypatch.setattr(limits, "MAX_UNITS", 3)
    with pytest.raises(UserError, match=message):
        read("json", text)
