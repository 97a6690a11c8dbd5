import json
import plistlib
from pathlib import Path

import pytest
import yaml

from tests.sync.project import Project, edit, read, write

JSON = Project("en.json,{lang}.json")


def test_new_keys_go_beside_their_siblings_in_the_targets_layout():
    messages = {"a": "one", "b": "two", "menu": {"open": "open", "deep": {"x": "ex"}}, "z": "last"}
    write("en.json", json.dumps(messages, indent=2))
    write("de.json", '\ufeff{\r\n\t"z": "Ende",\r\n\t"b":"zwei",\r\n\t"own": 5\r\n}')
    JSON.settle()
    assert read("de.json") == (
        '\ufeff{\r\n\t"z": "Ende",\r\n\t"a": "ONE",\r\n\t"b":"zwei",\r\n'
        '\t"menu": {\r\n\t\t"open": "OPEN",\r\n\t\t"deep": {\r\n\t\t\t"x": "EX"\r\n\t\t}\r\n'
        '\t},\r\n\t"own": 5\r\n}'
    )


@pytest.mark.parametrize(
    "target", ["", "{}", "{\n}\n", '{"a":"","g":{}}', '{\n  "a": "",\n  "g": {"x": ""}}']
)
def test_an_empty_file_group_or_value_is_filled(target):
    write("en.json", json.dumps({"a": "one", "e": "", "g": {"x": "ex", "y": "why"}}, indent=2))
    write("de.json", target)
    JSON.settle()
    assert json.loads(read("de.json")) == {"a": "ONE", "e": "", "g": {"x": "EX", "y": "WHY"}}


@pytest.mark.parametrize("own", "abc")
@pytest.mark.parametrize("separators", [(", ", ": "), (",", ":")])
def test_keys_added_beside_the_only_one_on_a_line_are_spaced_as_in_the_source(own, separators):
    messages = {"a": "one", "b": "two", "c": "three"}
    write("en.json", json.dumps(messages, separators=separators))
    write("de.json", json.dumps({own: "mein"}, separators=separators))
    JSON.settle()
    expected = {key: text.upper() for key, text in messages.items()} | {own: "mein"}
    assert read("de.json") == json.dumps(expected, separators=separators)


def test_a_key_from_its_own_line_gets_a_space_in_a_target_of_one_line():
    write("en.json", json.dumps({"a": "one", "b": "two"}, indent=2))
    write("de.json", '{"a": "eins"}')
    JSON.settle()
    assert read("de.json") == '{"a": "eins", "b": "TWO"}'


def test_a_changed_source_replaces_the_machines_text_and_dates_a_persons():
    write("en.json", '{"a": "one", "b": "two", "c": "three"}')
    JSON.settle()
    edit("de.json", "TWO", "zwei")
    write("en.json", '{"a": "uno", "b": "dos", "c": "three"}')
    summary = JSON.settle()
    assert read("de.json") == '{"a": "UNO", "b": "zwei", "c": "THREE"}' and JSON.asked == ["uno"]
    assert +summary.counts["de"] == {"kept": 1, "translated": 1, "out of date": 1, "flagged": 1}
    assert JSON.sync(check=True).pending == summary.pending and '"/b"' in summary.pending[0]


@pytest.mark.parametrize(
    "settling",
    [
        lambda: edit("de.json", "eins", "uns"),
        lambda: edit("en.json", "uno", "one"),
        lambda: JSON.sync(approve=True),
    ],
    ids=["a new translation", "the old source", "approval"],
)
def test_what_ends_being_out_of_date(settling):
    write("en.json", '{"a": "one"}')
    write("de.json", '{"a": "eins"}')
    JSON.settle()
    edit("en.json", "one", "uno")
    assert JSON.settle().pending
    settling()
    assert JSON.sync(check=True).is_up_to_date


def test_a_key_that_has_gone_is_removed_only_if_the_machine_wrote_it():
    messages = {"a": "one", "b": "two", "c": "three", "g": {"x": "ex"}, "d": "four"}
    write("en.json", json.dumps(messages, indent=2))
    JSON.settle()
    edit("de.json", "TWO", "zwei")
    write("en.json", '{"c": "three"}')
    assert JSON.settle().is_up_to_date
    assert read("de.json") == '{\n  "b": "zwei",\n  "c": "THREE"\n}'


def test_a_correction_follows_its_renamed_key_and_stays_a_persons():
    write("en.json", '{"a": "one"}')
    JSON.settle()
    edit("de.json", "ONE", "eins")
    write("en.json", '{"b": "one"}')
    assert JSON.settle().counts["de"]["reused"] == 1
    write("de.json", '{"b": "eins"}')
    write("en.json", '{"b": "uno"}')
    assert JSON.settle(refresh=True).pending and read("de.json") == '{"b": "eins"}'


def test_the_items_of_an_array_keep_their_places():
    write("en.json", '{"days": ["one", 5, "two", "three", "four"]}')
    JSON.settle()
    edit("de.json", "THREE", "drei")
    write("en.json", '{"days": ["one"]}')
    JSON.settle()
    assert json.loads(read("de.json")) == {"days": ["ONE", 5, "TWO", "drei"]}


def test_a_persons_message_is_not_replaced_by_a_group_of_its_name():
    write("en.json", '{"a": "one", "b": "two"}')
    JSON.settle()
    edit("de.json", "ONE", "eins")
    write("en.json", '{"a": {"x": "ex"}, "b": {"y": "why"}}')
    (line,) = JSON.sync().pending
    assert json.loads(read("de.json")) == {"a": "eins", "b": {"y": "WHY"}} and "/a/x" in line


def test_plural_forms_that_the_language_needs_are_added_beside_a_persons():
    source = "en:\n  files:\n    one: one file\n    other: '%{count} files'\n  # Why\n  b: bee\n"
    write("en.yml", source)
    write("ro.yml", "ro:\n    files:\n        one: un fișier # sic\n        other: multe\n")
    Project("en.yml,{lang}.yml", languages="ro").settle()
    forms = {"one": "un fișier", "few": "%{count} FILES", "other": "multe"}
    assert yaml.safe_load(read("ro.yml")) == {"ro": {"files": forms, "b": "BEE"}}
    assert "un fișier # sic\n" in read("ro.yml") and "\n    # Why\n    b: BEE\n" in read("ro.yml")


def test_the_french_form_for_millions_takes_a_persons_plural():
    write("en.json", '{"n_one": "{{count}} file", "n_other": "{{count}} files"}')
    write("fr.json", '{"n_one": "{{count}} fichier", "n_other": "{{count}} fichiers"}')
    Project("en.json,{lang}.json", languages="fr").settle()
    assert json.loads(read("fr.json"))["n_many"] == "{{count}} fichiers"


def test_a_key_that_opens_a_section_goes_under_its_heading():
    write("en.properties", "a=one\nb=two\n\n# Menus\n\nc=three\nd=four\n")
    write("de.properties", "a=eins\n\n# Menüs\n\nd=vier\n")
    Project("en.properties,{lang}.properties").settle()
    assert read("de.properties") == "a=eins\nb=TWO\n\n# Menüs\n\nc=THREE\nd=vier\n"


def test_what_is_not_to_be_translated_is_not_copied_but_for_the_items_of_an_array():
    array = '<string-array name="a">\n<item>@string/id</item>\n<item>one</item>\n</string-array>\n'
    locked = '<string name="id" translatable="false">Acme</string>\n'
    write("en.xml", f"<resources>\n{locked}{array}</resources>\n")
    Project("en.xml,{lang}.xml").settle()
    assert read("de.xml") == f"<resources>\n{array.replace('one', 'ONE')}</resources>\n"


def test_fluent_gets_the_terms_that_its_messages_refer_to():
    write("en.ftl", "-brand = Acme\nhello = try { -brand }\n")
    project = Project("en.ftl,{lang}.ftl")
    project.settle()
    edit("en.ftl", "Acme", "Apex")
    project.settle()
    assert read("de.ftl") == "-brand = Apex\nhello = TRY { -brand }\n"


def test_a_new_plural_of_apples_has_its_format():
    forms = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "one": "a", "other": "%d bs"}
    message = {"NSStringLocalizedFormatKey": "%#@n@", "n": forms}
    write("en.stringsdict", plistlib.dumps({"files": message}).decode())
    write("de.stringsdict", plistlib.dumps({}).decode())
    Project("en.stringsdict,{lang}.stringsdict").settle()
    forms |= {"one": "A", "other": "%d BS"}
    assert plistlib.loads(read("de.stringsdict").encode()) == {"files": message}


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-8-sig"])
def test_a_file_keeps_its_encoding(encoding):
    write("en.properties", "a=door\nb=two\n")
    write("de.properties", "a=Tür\n", encoding)
    Project("en.properties,{lang}.properties").settle()
    assert Path("de.properties").read_bytes() == "a=Tür\nb=TWO\n".encode(encoding)


def test_a_comment_that_a_person_adds_makes_an_entry_theirs():
    write("en.ftl", "# Ours\na = one\n\nb = two\n\nc = three\n")
    project = Project("en.ftl,{lang}.ftl")
    project.settle()
    edit("de.ftl", "b =", "# Geprüft\nb =")
    write("en.ftl", "c = three\n")
    project.settle()
    assert read("de.ftl") == "# Geprüft\nb = TWO\n\nc = THREE\n"


def test_refreshing_redoes_the_machines_text_with_new_corrections():
    write("en.json", '{"a": "one", "b": "two", "c": "two"}')
    JSON.settle()
    edit("de.json", "TWO", "zwei")
    JSON.settle()
    assert read("de.json") == '{"a": "ONE", "b": "zwei", "c": "TWO"}'
    JSON.settle(refresh=True, ending="S")
    assert read("de.json") == '{"a": "ONES", "b": "zwei", "c": "zwei"}'
    edit("de.json", "zwei", "zwo")
    JSON.settle(refresh=True)
    assert read("de.json") == '{"a": "ONE", "b": "zwo", "c": "zwo"}'


def test_approved_text_is_not_refreshed():
    write("en.json", '{"a": "one"}')
    JSON.settle()
    JSON.sync(approve=True)
    JSON.settle(refresh=True, ending="S")
    assert read("de.json") == '{"a": "ONE"}'


def test_a_match_with_other_placeholders_is_not_reused():
    write("en.json", '{"a": "see {x}", "b": "see {x}"}')
    write("de.json", '{"a": "siehe {y}"}')
    JSON.settle()
    assert json.loads(read("de.json"))["b"] == "SEE {x}"


def test_a_memory_and_a_glossary_serve_their_own_languages():
    write("en.json", '{"a": "good day", "b": "my widget"}')
    write("memory.de.tsv", "good day\tGuten Tag\n")
    write("terms.csv", "en,fr\nwidget,bidule\n")
    project = Project("en.json,{lang}.json", languages="de,fr")
    project.settle(memory="memory.{lang}.tsv", glossary="terms.csv")
    assert json.loads(read("de.json")) == {"a": "Guten Tag", "b": "MY WIDGET"}
    french = json.loads(read("fr.json"))
    assert french["a"] == "GOOD DAY" and "bidule" in french["b"].lower()


def test_a_long_key_is_named_whole():
    key = "org.example.validator.constraints.BitcoinAddress.message.single"
    write("en.properties", f"a=one\n{key}=two\n")
    write("de.properties", "a=eins\n")
    summary = Project("en.properties,{lang}.properties").sync(check=True)
    assert summary.pending == [f'de.properties, "{key}": missing.']


@pytest.mark.parametrize(
    ("suffix", "source", "before", "after"),
    [
        ("json", '{"a": "one", "b": "two"}', '{"a": null, "b": "x"}', '{"a": "ONE", "b": "x"}'),
        ("json", '{"a": {"b": "one"}}', '{"a": null}', '{"a": {"b": "ONE"}}'),
        ("yml", "en:\n  a: one\n  b: two\n", "de:\n  a:\n  b: ~\n", "de:\n  a: ONE\n  b: TWO\n"),
        ("yml", "a: one\nb: two\n", "a: # ask\nb: x\n", "a: ONE # ask\nb: x\n"),
        ("yml", "en:\n  a:\n    b: one\n", "de:\n  a:\n", "de:\n  a:\n    b: ONE\n"),
        ("yml", "en:\n  a: one\n", "de:\n", "de:\n  a: ONE\n"),
    ],
)
def test_a_key_with_no_value_is_a_gap(suffix, source, before, after):
    write(f"en.{suffix}", source)
    write(f"de.{suffix}", before)
    assert Project(f"en.{suffix},{{lang}}.{suffix}").settle().is_up_to_date
    assert read(f"de.{suffix}") == after


def test_a_persons_item_is_reused_where_its_source_has_moved_in_an_array():
    write("en.json", '["red", "green"]')
    write("de.json", '["rot", "grün"]')
    project = Project("en.json,{lang}.json")
    project.settle()
    write("en.json", '["blue", "red", "green"]')
    assert len(project.settle().pending) == 2
    assert read("de.json") == '["rot", "grün", "grün"]'
