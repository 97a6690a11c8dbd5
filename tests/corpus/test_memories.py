"""TMX, XLIFF and gettext."""

from collections import Counter

import pytest

from tests.corpus.saving import read, refusal, save, tmx, tmx_unit, xliff1, xliff2


def test_tmx_inline_codes_stay_out_of_the_text(tmp_path):
    text = "Press <bpt>&lt;b&gt;</bpt>the<ept>&lt;/b&gt;</ept> <ph>{1}</ph> <hi>key</hi>"
    assert read(save(tmp_path / "a.tmx", tmx(tmx_unit(en=text, de="x")))) == [
        ("Press the key", "x")
    ]


def test_the_tmx_header_names_the_source_and_regions_may_vary(tmp_path):
    dropped = Counter()
    units = tmx_unit(de_DE="Ja", EN="Yes"), tmx_unit(en="Alone"), tmx_unit(en_GB="No", de_AT="Na")
    assert read(save(tmp_path / "a.tmx", tmx(*units)), dropped) == [("Yes", "Ja"), ("No", "Na")]
    assert dropped == {"untranslated": 1}


def test_a_tmx_of_three_languages_needs_the_flags(tmp_path):
    path = save(tmp_path / "a.tmx", tmx(tmx_unit(en="a", de="b"), tmx_unit(en="c", fr="d")))
    assert "has the languages en, de, fr: give --target_lang" in refusal(path, source_lang="en")
    assert "has no es, only en, de, fr" in refusal(path, source_lang="en", target_lang="es")
    assert read(path, source_lang="en", target_lang="fr") == [("c", "d")]


@pytest.mark.parametrize("saved_as", ["shift_jis", "utf-8"])
def test_a_declared_encoding_counts_unless_the_file_was_converted(tmp_path, saved_as):
    text = tmx(tmx_unit(en="Yes", ja="はい"), prologue='<?xml version="1.0" encoding="Shift_JIS"?>')
    assert read(save(tmp_path / "a.tmx", text.encode(saved_as))) == [("Yes", "はい")]


@pytest.mark.parametrize(
    "declarations",
    ['<!ENTITY e SYSTEM "secret.txt">', '<!ENTITY a "ha"><!ENTITY e "&a;&a;">']
    + ['<!ENTITY % p SYSTEM "secret.txt">%p;', '<!ENTITY a "ha"><!ENTITY e "&#38;a;">'],
)
def test_external_and_nested_entities_are_refused(tmp_path, declarations):
    text = tmx(tmx_unit(en="&e;", de="x"), prologue=f"<!DOCTYPE tmx [{declarations}]>")
    assert "is external, nested or long" in refusal(save(tmp_path / "a.tmx", text))


def test_a_doctype_is_allowed_and_never_loaded(tmp_path):
    dtd = save(tmp_path / "tmx14.dtd", '<!ENTITY e "secret">')
    prologue = f'<!DOCTYPE tmx SYSTEM "{dtd}" [<!ENTITY us "Acme">]>'
    path = save(tmp_path / "a.tmx", tmx(tmx_unit(en="&us;", de="x"), prologue=prologue))
    assert read(path) == [("Acme", "x")]
    save(path, tmx(tmx_unit(en="&e;", de="x"), prologue=prologue))
    assert "&e; is not defined" in refusal(path)


@pytest.mark.parametrize(
    "text, cause",
    [
        (tmx(tmx_unit(en="<hi>" * 200, de="x")), "nested over 100 deep"),
        (tmx(tmx_unit(en="long " * 10**6, de="x")), "over 4 MB long"),
        (tmx(tmx_unit(en="a", de="b"))[:-10], "line 3: this is not valid XML"),
        ("<html></html>", "the root is <html>"),
    ],
    ids=["deep", "long", "cut", "other"],
)
def test_bad_xml_is_refused_with_its_cause(tmp_path, text, cause):
    assert cause in refusal(save(tmp_path / "a.tmx", text))


def test_xliff_1_gives_finished_units_only(tmp_path):
    units = """
    <trans-unit><source>A <g>b</g><x ctype="lb"/>c</source><target>D<ph>%s</ph></target>
      <alt-trans><source>Old</source><target>Alt</target></alt-trans></trans-unit>
    <trans-unit><source>a</source><alt-trans><target>b</target></alt-trans></trans-unit>
    <trans-unit><source>a</source><target state="needs-translation">a</target></trans-unit>
    <trans-unit><source>a</source><target state="needs-review-translation">b</target></trans-unit>
    <group translate="no"><trans-unit><source>a</source><target>a</target></trans-unit></group>"""
    dropped = Counter()
    assert read(save(tmp_path / "a.xlf", xliff1(units)), dropped) == [("A b c", "D")]
    assert dropped == {"untranslated": 2, "fuzzy": 1, "not to be translated": 1}


def test_xliff_2_gives_a_pair_a_segment(tmp_path):
    segments = """
    <segment><source><pc>A</pc><ph/><cp hex="9"/>b</source><target>C</target></segment>
    <ignorable><source>-</source><target>-</target></ignorable>
    <segment state="initial"><source>a</source><target>a</target></segment>
    <segment state="final"><source>D</source><target><mrk>E</mrk></target></segment>"""
    path = save(tmp_path / "a.xlf", xliff2(segments))
    assert read(path) == [("A\tb", "C"), ("D", "E")]
    assert "translates en into de, not any language into fr" in refusal(path, target_lang="fr")


CATALOGUE = r"""
msgid ""
msgstr "Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\n"

#, python-format, fuzzy
#| msgid "Older"
msgid "Guess"
msgstr "Geraten"

#, fuzzy
#~ msgid "Old"
#~ msgstr "Alt"

msgctxt "menu"
msgid ""
"Say \"hi\" "
"twice\\n"
msgstr "Zwei\nZeilen"
msgid "Open"
msgstr ""

msgid "file"
msgid_plural "files"
msgstr[0] "keine"
msgstr[1] "Datei"
msgstr[2] "Dateien"
"""


def test_a_catalogue_gives_finished_entries_and_the_right_plural_forms(tmp_path):
    dropped = Counter()
    pairs = read(save(tmp_path / "a.po", CATALOGUE), dropped)
    assert pairs == [('Say "hi" twice\\n', "Zwei\nZeilen"), ("file", "Datei"), ("files", "Dateien")]
    assert dropped == {"catalogue header": 1, "fuzzy": 1, "obsolete": 1, "untranslated": 1}
