"""Android's strings.xml, against ElementTree and aapt2."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import State
from t2t_keras.formats.read_back import written_safely
from t2t_keras.formats.registry import format_to_translate
from t2t_keras.text.segments import Code, Role, Translated, written
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

SAMPLE = r"""<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY app "Kite">]>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"
    xmlns:tools="http://schemas.android.com/tools" tools:locale="en">
    <!-- A verb. -->
    <!-- Keep it short. -->
    <string name="open">Open</string> <!-- Of the line before. -->
    <string name="escapes">It\'s \"ten\"\n\tto \u00e9 \\ \uD83D\uDE00 &amp; &#8230;</string>
    <string name="quoted">"  it's  <xliff:g id="who" example="Ann">%1$s</xliff:g> "</string>
    <string name="wrapped">
        Two   lines<!-- why --> in
        one
    </string>
    <string name="spans">A <b>bold <a href="x">link</a></b><br/>ends</string>
    <string name="cdata"><![CDATA[See <a href="y">Bob\'s</a>]]></string>
    <string name="html">&lt;i>Hi&lt;/i> %1$,d of %2$tY, 5%%</string>
    <string name="loose" formatted="false">From %s to %s</string>
    <string name="sale">Half off</string>
    <string name="brand">Start &app;</string>
    <string name="sign">\@home</string>
    <string name="device" product="default">Phone</string>
    <string name="device" product="tablet">Tablet</string>
    <item name="other" type="string">An item</item>
    <string name="id" translatable="false">kite_id</string>
    <string name="alias">@string/open</string>
    <string name="themed">?android:attr/title</string>
    <string name="empty"/>
    <color name="red">#f00</color>

    <!-- In the tray. -->
    <plurals name="files">
        <item quantity="one">%d file</item>
        <!-- Also for none. -->
        <item quantity="other">%d files</item>
    </plurals>
    <string-array name="sizes">
        <item>Small</item>
        <item>@string/open</item>
    </string-array>
    <string-array name="size_values"><item>small</item></string-array>
    <array name="mixed"><item>12dp</item><item>Large</item></array>
</resources>
"""


def resources(inner):
    return f'<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">{inner}</resources>'


def translated(content, text):
    document = read("android", resources(f'<string name="a">{content}</string>'))
    return re.search("<string.*</string>", saved(document, {0: Translated([text])}).decode())[0]


def holders(data):
    root = ElementTree.fromstring(data)
    return [each for each in root.iter() if each.tag in ("string", "item")]


def test_a_file_is_known_by_its_root_after_a_licence_and_entities(tmp_path):
    licence = "<!-- See\n<https://example.org/licence>. -->\n<!DOCTYPE"
    (tmp_path / "a.xml").write_text(SAMPLE.replace("<!DOCTYPE", licence))
    assert format_to_translate(tmp_path / "a.xml", "en") == "android"


def test_a_unit_is_the_text_that_the_app_shows():
    texts = {unit.key: written(unit.source) for unit in read("android", SAMPLE).units}
    assert texts["escapes"] == 'It\'s "ten"\n\tto é \\ 😀 & …'
    assert texts["quoted"] == '  it\'s  <xliff:g id="who" example="Ann">%1$s</xliff:g> '
    assert texts["wrapped"] == "Two lines<!-- why --> in one"
    assert texts["cdata"] == 'See <a href="y">Bob\'s</a>'
    assert texts["sign"] == "@home"


def test_entities_xliff_and_javas_own_specifiers_are_words():
    codes = (
        x for unit in read("android", SAMPLE).units for x in unit.source if isinstance(x, Code)
    )
    words = [code.text[:8] for code in codes if code.role is Role.WORD]
    assert words == ["<xliff:g", "%1$,d", "%2$tY", "&app;", "%d", "%d"]


def test_what_is_marked_or_no_prose_is_locked():
    locked = [unit.key for unit in read("android", SAMPLE).units if unit.state is State.LOCKED]
    assert locked == ["id", "alias", "themed", "sizes[1]", "size_values[0]", "mixed[0]"]
    assert not read("android", SAMPLE, name="donottranslate.xml").open_units


def test_comments_above_are_notes_and_products_are_contexts():
    units = read("android", SAMPLE).units
    notes = {unit.key: unit.note for unit in units if unit.note}
    assert notes == {"open": "A verb.\nKeep it short.", "files": "In the tray."}
    assert [unit.context for unit in units if unit.key == "device"] == ["", "tablet"]


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_copy_has_the_same_bytes_but_for_its_language(encoding, line_end):
    text = SAMPLE.replace("\n", line_end)
    document = read("android", text.encode(encoding))
    expected = text.replace('locale="en"', 'locale="de"').encode(encoding)
    assert copied(document) == saved(document, rewritten(document, str)) == expected


@pytest.mark.parametrize(("language", "name"), [("pt_BR", "pt-rBR"), ("sr-Latn", "b+sr+Latn")])
def test_the_language_is_spelled_as_a_qualifier(language, name):
    assert f'tools:locale="{name}"' in read("android", SAMPLE, language).write({}).decode()


@pytest.mark.parametrize(
    ("content", "text", "expected"),
    [
        ("a", 'l\'été "x"\n', r"l\'été \"x\"\n"),
        ("a", "@string/a", r"\@string/a"),
        ("a", "?a  b\xa0c ", r"\?a \u0020b\u00A0c\u0020"),
        ('"a"', " l'été", '" l\'été"'),
        ("<![CDATA[a]]>", "<b>]]>", "<![CDATA[<b>]]]]><![CDATA[>]]>"),
        ("\ta ", "b", "\tb "),
        ("%1$s", "%1$s 5 % mehr %s", "%1$s 5 %% mehr %%s"),
        ("5% off", "5 % weg", "5 % weg"),
    ],
)
def test_a_translation_is_escaped_in_the_style_of_its_source(content, text, expected):
    assert translated(content, text) == f'<string name="a">{expected}</string>'


def test_two_percent_signs_in_a_plain_string_are_declared_as_no_format():
    assert 'formatted="false">1 % bis 5 % weg' in translated("1 to 5%", "1 % bis 5 % weg")


def test_an_argument_in_xliff_makes_a_format():
    string = '<string name="a"><xliff:g example="5%">%s</xliff:g> percent</string>'
    document = read("android", resources(string))
    assert b"</xliff:g> %%<" in saved(document, rewritten(document, lambda _: " %"))


def test_an_address_with_percent_signs_is_no_format():
    address = "https://example.org/a%20book%28s%29"
    (unit,) = read("android", resources(f'<string name="a">See {address}</string>')).units
    assert unit.source == [f"See {address}"]
    assert f">Siehe {address}<" in translated(f"See {address}", f"Siehe {address}")


def test_arguments_without_numbers_may_not_change_places():
    string = '<string name="a"><xliff:g>%s</xliff:g> has <xliff:g>%d</xliff:g></string>'
    document = read("android", resources(string))
    assert written_safely(document, {0: Translated(document.units[0].source[::-1])})[1] == [0]


@pytest.mark.parametrize("seed", range(10))
def test_awkward_translations_read_back_as_written(seed):
    document = read("android", SAMPLE)
    translations = awkward(document, seed)
    old, new = holders(SAMPLE), holders(saved(document, translations))
    for index, (before, after) in enumerate(zip(old, new, strict=True)):
        assert [x.tag for x in after.iter()] == [x.tag for x in before.iter()]
        text = "".join(after.itertext()).strip(" \n").replace("Kite", "&app;")
        text = re.sub(r'\\u(....)|\\(.)|"', unescaped, text)
        if index in translations:
            expected = shown(translations[index].segment)
            assert re.sub("%+", "%", text) == re.sub("%+", "%", expected)


def unescaped(found):
    return chr(int(found[1], 16)) if found[1] else {"n": "\n", "t": "\t"}.get(found[2], found[2])


def shown(segment):
    return "".join(x if isinstance(x, str) else re.sub("<.*?>", "", x.text) for x in segment)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("aapt2"), reason="needs Android's aapt2")
@pytest.mark.parametrize("seed", range(10))
def test_aapt2_finds_each_awkward_translation(tmp_path, seed):
    # aapt2 stores a pair of surrogates in a form that is no UTF-8.
    document = read("android", SAMPLE.replace(r"\uD83D\uDE00", ""), "ru")
    translations = awkward(document, seed)
    (tmp_path / "values").mkdir()
    (tmp_path / "values/a.xml").write_bytes(saved(document, translations))
    subprocess.run(["aapt2", "compile", "values/a.xml", "-o", "."], cwd=tmp_path, check=True)
    dump = subprocess.check_output(["aapt2", "dump", "apc", tmp_path / "values_a.arsc.flat"])
    found = re.sub(r"\n +", "\n", re.sub("%+", "%", dump.decode()))
    for segment, *_ in translations.values():
        text = re.sub("%+", "%", shown(segment)).replace("&app;", "Kite")
        assert '"' + re.sub(r"\n +", "\n", text) + '"' in found


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("fr", {"one": 1, "many": 1_000_000, "other": 5}),
        ("ro", {"one": 1, "few": 5, "other": 20}),
        ("ru", {"one": 1, "few": 4, "many": 5, "other": None}),
        ("ja", {"other": 5}),
        ("", {"one": None, "other": None}),
    ],
)
def test_plurals_have_the_forms_of_the_target_language(language, expected):
    document = read("android", SAMPLE, language)
    starts = {unit.plural_form: unit.source[0] for unit in document.units if unit.plural_form}
    assert {
        name: x.count if isinstance(x, Code) else None for name, x in starts.items()
    } == expected
    for data in (document.write({}), saved(document, awkward(document, 0))):
        items = ElementTree.fromstring(data).find("plurals")
        assert [item.get("quantity") for item in items] == list(expected)
        assert data.count(b'\n        <item quantity="') == len(expected)
        assert b"Also for none" in data


def test_the_outline_has_every_unit_once_and_its_comments():
    document = read("android", SAMPLE, "")
    text, root, _ = document.outline()
    entries = {entry.name: entry for entry in root.children}
    leaves = [leaf for entry in root.children for leaf in entry.children or [entry]]
    assert [index for leaf in leaves for index in leaf.units] == list(range(len(document.units)))
    assert [ElementTree.fromstring(text[x.start : x.end]).text for x in leaves[-7:-5]] == [
        "%d file",
        "%d files",
    ]
    first, files = entries["string/open"], entries["plurals/files"]
    assert text[first.comment_start :].startswith("<!-- A verb.")
    assert entries["string/escapes"].comment_start is None
    assert text[files.start : files.inside] == '<plurals name="files">'
    assert [form.name for form in files.children] == ["one", "other"]
    assert [item.name for item in entries["array/sizes"].children] == ["0", "1"]


def test_the_outline_of_an_empty_file_has_room_for_a_string():
    text, root, _ = read("android", "<resources />", "").outline()
    assert holders(text[: root.inside] + "<string/>" + text[root.inside :])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</b>", "", "line 14: this is not valid XML"),
        ('"sale"', '"open"', "line 18: string/open is also on line 7: remove one"),
        ('name="sale"', "", "line 18: <string> has no name"),
        ('"one"', '"single"', "line 32: the quantity is none of"),
        ("&app;", "&nbsp;", "line 19: &nbsp; is not defined"),
        ('app "Kite"', 'app SYSTEM "kite.txt"', "the entity app is external"),
        ("resources", "manifest", "the root is <manifest>"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(old, new, message):
    with pytest.raises(UserError, match=message):
        read("android", SAMPLE.replace(old, new))


def test_the_items_of_an_array_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 3)
    with pytest.raises(UserError, match="has over 3"):
        read("android", resources(f'<array name="a">{"<item>b</item>" * 4}</array>'))
