"""Qt's .ts files, checked by the standard library's XML parser and by Qt's own tools."""

import gettext
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from t2t_keras import UserError
from t2t_keras.formats.document import State
from t2t_keras.formats.qt.numerus import plurals_of
from t2t_keras.formats.registry import format_to_translate
from t2t_keras.text.segments import Translated, written
from tests.corpus import saving
from tests.formats.round_trip import awkward, copied, read, saved

LCONVERT = shutil.which("lconvert", path=os.environ["PATH"] + os.pathsep + "/usr/lib/qt6/bin")
needs_qt = pytest.mark.skipif(not LCONVERT, reason="needs Qt's Linguist tools")

SAMPLE = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="de_DE">
<context>
    <name>Window</name>
    <message>
        <location filename="a.cpp" line="1"/>
        <source>&amp;Open &quot;%1&quot;<byte value="x1b"/></source>
        <comment>verb</comment>
        <extracomment>In a menu.</extracomment>
        <translatorcomment>A person&apos;s.</translatorcomment>
        <translation type="unfinished"></translation>
    </message>
    <message numerus="yes">
        <source>%Ln file(s)</source>
        <translation type="unfinished">
            <numerusform></numerusform>
            <numerusform></numerusform>
        </translation>
    </message>
    <message id="settings">
        <source>Settings</source>
        <translation variants="yes">
            <lengthvariant>Einstellungen</lengthvariant>
            <lengthvariant>Einst.</lengthvariant>
        </translation>
    </message>
    <message>
        <source>Edit it</source>
        <oldsource>Add it</oldsource>
        <translation type="unfinished">Hinzuf&#xfc;gen</translation>
    </message>
    <message>
        <source>Old</source>
        <translation type="vanished">Alt</translation>
    </message>
</context>
</TS>
"""
PLURAL = """<TS version="2.1" language="en"><context><name>A</name><message numerus="yes">
<source>%n box(es)</source><translation type="unfinished"/></message></context></TS>"""


def rewrite(text, translations):
    return saved(read("qt", text), translations).decode()


def lconvert(data, *options):
    command = [LCONVERT, "-if", "ts", "-i", "-", *options]
    done = subprocess.run(command, input=data, capture_output=True, check=True)
    return done.stdout


def test_units_have_their_contexts_comments_and_states():
    document = read("qt", SAMPLE)
    assert [(x.context, x.key, x.plural_form, x.state) for x in document.units] == [
        ("Window|verb", '&Open "%1"\x1b', "", State.EMPTY),
        ("Window", "%Ln file(s)", "0", State.EMPTY),
        ("Window", "%Ln file(s)", "1", State.EMPTY),
        ("Window", "settings", "", State.TRANSLATED),
        ("Window", "Edit it", "", State.DRAFT),
    ]
    assert (document.units[0].note, document.units[4].guessed_from) == (
        "verb\nIn a menu.",
        "Add it",
    )
    assert [(unit.source, unit.target) for unit in document.obsolete] == [(["Old"], ["Alt"])]


def test_a_copy_fills_the_empty_translations_and_changes_no_other_byte():
    expected = SAMPLE.replace('"></tr', '">&amp;Open &quot;%1&quot;<byte value="x1b"/></tr')
    expected = expected.replace("form></", "form>%Ln file</", 1).replace(
        "form></", "form>%Ln files</"
    )
    assert read("qt", SAMPLE).write({}).decode() == SAMPLE
    assert copied(read("qt", SAMPLE)).decode() == expected


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_awkward_translations_read_back_as_written(seed, line_end):
    translations = awkward(document := read("qt", SAMPLE.replace("\n", line_end)), seed)
    data = saved(document, translations)
    first, plural, *_ = ElementTree.fromstring(data).iter("translation")
    meant = [written(each.segment).removesuffix("\x1b") for each in translations.values()]
    assert [first.text, *(form.text for form in plural)] == meant
    assert first.get("type") == plural.get("type") == "unfinished"
    assert data.count(b"\n") == data.count(line_end.encode())


@pytest.mark.parametrize(
    ("language", "asked"),
    [
        ("fr", ["1 box", "5 boxes"]),
        ("ro", ["1 box", "5 boxes", "20 boxes"]),
        ("ru", ["1 box", "4 boxes", "5 boxes"]),
        ("ja", ["5 boxes"]),
        ("tr", ["5 boxes"]),
    ],
)
def test_a_plural_gets_qts_forms_each_with_a_number_of_its_own(language, asked):
    document = read("qt", PLURAL, language)
    assert [f"{unit.source[0].count}{unit.source[1]}" for unit in document.units] == asked
    root = ElementTree.fromstring(document.write({}))
    assert (root.get("language"), len(root.findall(".//numerusform"))) == (language, len(asked))


def test_warnings_are_replaced_and_an_earlier_translation_stays_until_a_review():
    old = ["Close"], ["Zu"]
    first = rewrite(SAMPLE, {0: Translated(["Auf"], flags=("loops",), outdated=old)})
    second = rewrite(first, {0: Translated(["Auf"], flags=("unchanged",))})
    message = ElementTree.fromstring(second).find(".//message")
    assert message.findtext("oldsource") == "Close"
    assert message.findtext("translatorcomment").split("\n") == [
        "A person's.",
        "t2t-keras: unchanged",
        't2t-keras: earlier translation of "Close": "Zu"',
    ]
    done = rewrite(second, {0: Translated(["Auf"], is_reviewed=True)})
    assert done == SAMPLE.replace(' type="unfinished"></', ">Auf</")


def test_approving_keeps_the_spelling_and_the_length_variants():
    units = read("qt", SAMPLE).units
    done = rewrite(SAMPLE, {n: Translated(units[n].target, is_reviewed=True) for n in (3, 4)})
    assert done == re.sub(r'\n *<oldsource>.*| type="unfinished"(?=>Hin)', "", SAMPLE)
    moved = ElementTree.fromstring(rewrite(SAMPLE, {4: Translated(units[3].target)}))
    assert [x.text for x in moved.iter("lengthvariant")] == ["Einstellungen", "Einst."] * 2


def test_a_vanished_message_that_is_back_is_there_once_and_its_text_stays():
    done = rewrite(SAMPLE.replace("Edit it", "Old"), {4: Translated(["Früher"])})
    assert "vanished" not in done and "earlier translation of &quot;Old&quot;: &quot;Alt" in done


def test_finished_translations_are_pairs(tmp_path):
    forms = {1: Translated(["%Ln Datei"]), 2: Translated(["%Ln Dateien"])}
    text = rewrite(SAMPLE, {n: each._replace(is_reviewed=True) for n, each in forms.items()})
    path, dropped = saving.save(tmp_path / "a.ts", text), Counter()
    pairs = [("%Ln file", "%Ln Datei"), ("%Ln files", "%Ln Dateien"), ("Settings", "Einstellungen")]
    assert saving.read(path, dropped) == pairs
    assert dropped == {"untranslated": 1, "fuzzy": 1, "obsolete": 1}
    assert saving.read(path, source_lang="de", target_lang="en") == [x[::-1] for x in pairs]


def test_typescript_is_not_taken_for_qt(tmp_path):
    assert format_to_translate(saving.save(tmp_path / "a.ts", SAMPLE), "en") == "qt"
    with pytest.raises(UserError, match="no known format"):
        format_to_translate(saving.save(tmp_path / "b.ts", "let a = 1;"), "en")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("de_DE", "fr", "is for fr, and the model translates into de"),
        ("</comment>", "", "line 13: this is not valid XML"),
        ("<source>Settings</source>", "", "line 21: this message has no <source>"),
    ],
)
def test_a_damaged_file_is_refused(old, new, cause):
    with pytest.raises(UserError, match=cause):
        read("qt", SAMPLE.replace(old, new).replace(' id="settings"', ""))


def test_the_outline_has_contexts_and_their_messages():
    text, root, _ = read("qt", SAMPLE).outline()
    (context,) = root.children
    assert [list(entry.units) for entry in context.children] == [[], [0], [1, 2], [3], [4], []]
    assert [text[x.start : x.end] for x in context.children] == re.findall(
        r"(?s)<name>.*</name>|<message.*?</message>", SAMPLE
    )


@pytest.mark.slow
@needs_qt
def test_qt_would_write_a_translated_file_just_so():
    document = read("qt", SAMPLE.replace("&#xfc;", "ü"))
    old = ["Close\xa0it"], ["Zu"]
    drafts = {
        n: x._replace(flags=("loops",), outdated=old) for n, x in awkward(document, 1).items()
    }
    data = saved(document, drafts)
    assert lconvert(data, "-of", "ts").decode() == data.decode()


@pytest.mark.slow
@needs_qt
def test_the_plural_forms_are_those_of_qt():
    command = [Path(LCONVERT).with_name("lupdate"), "-list-languages"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rules = re.findall(r"([a-z]{2,3}_[A-Z]{2}) +nplurals=(\d); plural=([^;]+);", table)
    assert len(rules) > 100
    for language, forms, rule in rules:
        if language in ("fil_PH", "pt_BR") and "n > 1" not in rule:
            continue  # Each has a second row, which Qt never reaches.
        # Its rule for Macedonian differs from the one that Qt runs from 11 on.
        counts, ours = range(11 if language == "mk_MK" else 1001), plurals_of(language)
        theirs = int(forms), list(map(gettext.c2py(rule), counts))
        assert (ours.forms, [ours.form_of[n] for n in counts]) == theirs, language
