"""What a document's units say, and that only those that are given a translation change."""

import pytest

from t2t_keras.formats.document import Source, State
from t2t_keras.formats.registry import format_of, read_document
from t2t_keras.formats.unpacking import DataFile
from t2t_keras.text.segments import Code, Role, Translated, written
from t2t_keras.translation.files import translate_document
from tests import engines
from tests.corpus.saving import save, xliff1, xliff2

PO = """msgid ""
msgstr "Plural-Forms: nplurals=2; plural=(n != 1);\\n"

#. A verb.
msgctxt "menu"
msgid "Open"
msgstr "Öffnen"

#, fuzzy
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Akte"
msgstr[1] "%d Akten"

msgid "Close"
msgstr ""
"""


@pytest.fixture
def read(tmp_path):
    def call(name, text):
        source = Source(DataFile(save(tmp_path / name, text)), "", "en", "de")
        return read_document(format_of(name), source)

    return call


def test_a_catalogue_has_a_unit_for_each_message_and_plural_form(read):
    assert [([written(x.source)], *x[2:8]) for x in read("a.po", PO).units] == [
        (["Open"], ["Öffnen"], State.TRANSLATED, "Open", "menu", "A verb.", ""),
        (["%d file"], ["%d Akte"], State.DRAFT, "%d file", "", "", "0"),
        (["%d files"], ["%d Akten"], State.DRAFT, "%d file", "", "", "1"),
        (["Close"], None, State.EMPTY, "Close", "", "", ""),
    ]


def test_one_plural_form_is_written_and_the_other_stays(read):
    output = read("a.po", PO).write({2: Translated(["%d Dateien"])}).decode()
    assert output.endswith(PO[PO.index("#. A verb") :].replace("Akten", "Dateien"))


def test_a_document_that_is_read_already_has_its_open_units_translated(read):
    translator = engines.shouting()
    data, _ = translate_document(translator.trained, translator.engine, read("a.po", PO), False)
    assert translator.engine.asked == ["Close"]
    assert 'msgstr "CLOSE"' in data.decode() and "%d Akten" in data.decode()


def test_xliff_units_have_their_ids_notes_and_states(read):
    units = """
    <trans-unit id="a"><source>A</source><note>A letter.</note></trans-unit>
    <trans-unit id="b"><source>B</source><target state="needs-l10n">b</target></trans-unit>
    <trans-unit id="c"><source>C</source><target>c</target></trans-unit>
    <trans-unit id="d" translate="no"><source>D</source></trans-unit>"""
    assert [(x.key, x.target, x.state, x.note) for x in read("a.xlf", xliff1(units)).units] == [
        ("a", None, State.EMPTY, "A letter."),
        ("b", ["b"], State.DRAFT, ""),
        ("c", ["c"], State.TRANSLATED, ""),
        ("d", None, State.LOCKED, ""),
    ]
    segments = "<notes><note>N</note></notes>" + "<segment><source>A</source></segment>" * 2
    found = [(x.key, x.context, x.note) for x in read("b.xlf", xliff2(segments)).units]
    assert found == [("u/1", "f", "N"), ("u/2", "f", "N")]


def test_a_stored_line_break_ends_a_sentence_and_a_hard_space_does_not(read):
    data = '<originalData><data id="1">&lt;br/></data><data id="2">&amp;nbsp;</data></originalData>'
    source = '<source>a<ph id="a" dataRef="1"/>b<ph id="b" dataRef="2"/>c</source>'
    (unit,) = read("a.xlf", xliff2(f"{data}<segment>{source}</segment>")).units
    assert [x.role for x in unit.source if isinstance(x, Code)] == [Role.BREAK, Role.LONE]


def test_json_keys_are_pointers_and_descriptions_are_notes(read):
    text = """{"a/b": "A", "@a/b": {"description": "One"}, "list": [1, "B", {"1": "C", "d": "D"}],
    "e": {"message": "E", "description": "Two"}}"""
    assert [(unit.key, unit.note) for unit in read("a.json", text).units] == [
        ("/a~1b", "One"),
        ("/list/1", ""),
        ("/list/2/1", ""),
        ("/list/2/d", ""),
        ("/e/message", "Two"),
    ]
