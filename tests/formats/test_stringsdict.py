"""Apple's .stringsdict, against plistlib."""

import plistlib
import re

import pytest

from t2t_keras import UserError
from t2t_keras.formats.document import State
from t2t_keras.text.segments import written
from tests import engines
from tests.formats.round_trip import awkward, copied, read, saved

SAMPLE = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
\t<!-- In the tray. -->
\t<key>%d files</key>
\t<dict>
\t\t<key>NSStringLocalizedFormatKey</key>
\t\t<string>Found %1$#@the_files@ in %2$@</string>
\t\t<key>the_files</key>
\t\t<dict>
\t\t\t<key>NSStringFormatSpecTypeKey</key>
\t\t\t<string>NSStringPluralRuleType</string>
\t\t\t<key>zero</key>
\t\t\t<string>no files</string>
\t\t\t<key>one</key>
\t\t\t<string>one file</string>
\t\t\t<key>other</key>
\t\t\t<string>%lu files &amp; more</string>
\t\t\t<key>NSStringFormatValueTypeKey</key>
\t\t\t<string>lu</string>
\t\t</dict>
\t</dict>
\t<key>tap</key>
\t<dict><key>NSStringDeviceSpecificRuleType</key><dict>
\t\t<key>iphone</key><string>Tap</string>
\t\t<key>mac</key><dict><key>NSStringLocalizedFormatKey</key><string>%#@n@</string></dict>
\t</dict></dict>
\t<key>hello</key>
\t<dict><key>NSStringVariableWidthRuleType</key><dict>
\t\t<key>1</key><string>Hi</string><key>20</key><string><![CDATA[Hello there]]></string>
\t</dict></dict>
</dict>
</plist>
"""


def flat(value, path=()):
    if not isinstance(value, dict):
        return {path: value}
    return {k: v for name, each in value.items() for k, v in flat(each, (*path, name)).items()}


def forms(data):
    rule = plistlib.loads(data)["%d files"]["the_files"]
    return {name: text for name, text in rule.items() if not name.startswith("NS")}


def test_formats_forms_and_variations_are_units():
    units = read("stringsdict", SAMPLE).units
    assert [(x.key, x.context, x.plural_form, x.state is State.LOCKED) for x in units] == [
        ("%d files", "", "", False),
        ("%d files", "the_files", "zero", False),
        ("%d files", "the_files", "one", False),
        ("%d files", "the_files", "other", False),
        ("tap", "NSStringDeviceSpecificRuleType/iphone", "", False),
        ("tap", "NSStringDeviceSpecificRuleType/mac", "", True),
        ("hello", "NSStringVariableWidthRuleType/1", "", False),
        ("hello", "NSStringVariableWidthRuleType/20", "", False),
    ]
    assert [unit.note for unit in units] == ["In the tray."] * 4 + [""] * 4


def test_a_variable_keeps_its_name(tmp_path):
    (tmp_path / "a.stringsdict").write_text(SAMPLE)
    engines.shouting().translate_file(tmp_path / "a.stringsdict", tmp_path / "b.stringsdict")
    assert "FOUND %1$#@the_files@ IN %2$@" in (tmp_path / "b.stringsdict").read_text()


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_a_copy_has_the_same_bytes(encoding, line_end):
    data = SAMPLE.replace("\n", line_end).replace("UTF-8", encoding).encode(encoding)
    assert copied(read("stringsdict", data)) == data


@pytest.mark.parametrize("seed", range(10))
def test_awkward_translations_read_back_as_written(seed):
    document = read("stringsdict", SAMPLE)
    translations = awkward(document, seed)
    old, new = (flat(plistlib.loads(x)) for x in (SAMPLE.encode(), saved(document, translations)))
    assert list(new) == list(old)
    changed = [text for path, text in new.items() if text != old[path]]
    for text in changed[:4]:
        assert "%" not in re.sub(r"%%|%lu|%1\$#@|%2\$@", "", text)
    changed[:4] = [text.replace("%%", "%") for text in changed[:4]]
    assert changed == [written(each.segment) for each in translations.values()]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("fr", "zero one many other"),
        ("ro", "zero one few other"),
        ("ru", "zero one few many other"),
        ("ja", "zero other"),
    ],
)
def test_plurals_have_the_forms_of_the_target_language_and_keep_zero(language, expected):
    document = read("stringsdict", SAMPLE, language)
    for data in (document.write({}), saved(document, awkward(document, 0))):
        assert list(forms(data)) == expected.split()
        assert data.count(b"\n\t\t\t<key>") == len(expected.split()) + 2
    assert forms(document.write({}))["zero"] == "no files"


def test_a_form_that_also_counts_21_shows_its_number():
    assert forms(read("stringsdict", SAMPLE, "ru").write({}))["one"] == "%lu files & more"


def test_the_outline_has_keys_with_their_values():
    text, root, _ = read("stringsdict", SAMPLE, "").outline()
    assert [entry.name for entry in root.children] == ["%d files", "tap", "hello"]
    message = root.children[0]
    rule = message.children[1]
    assert text[message.comment_start :].startswith("<!-- In the tray.")
    assert text[rule.start : rule.inside].split() == ["<key>the_files</key>", "<dict>"]
    assert [list(entry.units) for entry in rule.children] == [[], [1], [2], [3], []]
    one = rule.children[2]
    assert plistlib.loads(f"<plist><dict>{text[one.start : one.end]}</dict></plist>".encode()) == {
        "one": "one file"
    }


def test_a_value_of_another_kind_is_counted_as_left_out():
    text = SAMPLE.replace("<string>Tap</string>", "<array><string>Tap</string></array>")
    assert read("stringsdict", text).left_out == [
        ("line 26", "iphone is not a text or a plural form")
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAMPLE.replace("<key>one</key>", ""), "line 17: each <key> needs one value"),
        (SAMPLE.replace(">zero<", ">one<"), "line 17: one is also on line 15"),
        (SAMPLE.replace("&amp;", "&nbsp;"), "line 19: &nbsp; is not defined"),
        (SAMPLE.replace("<string>one file</string>", "<true/>"), "line 17: the form one is no"),
        ("<plist><array/></plist>", "holds no <dict>"),
        (plistlib.dumps({}, fmt=plistlib.FMT_BINARY), "binary property list: run plutil"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_refused_with_its_place(content, message):
    with pytest.raises(UserError, match=message):
        read("stringsdict", content)
