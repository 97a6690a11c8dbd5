"""Apple's .strings, against the port of Core Foundation's parser in openstep_plist."""

import re

import openstep_plist
import pytest

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.text.segments import Translated, written
from tests import engines
from tests.formats.round_trip import awkward, copied, read, saved

SAMPLE = r"""/* The head of the file. */

/* A verb,
   on a button. */
// Keep it short.
"Open" = "Open \"it\"\n\tnow \\ \q";  // Or a gesture.
"Cancel";
/* No comment provided by engineer. */
bare.key-1 = bare/value;"same line" /* a; "b" */ = // c
    'It\'s "here"' ;
"\U00e9" = "caf\U00E9 \UD83D\UDE00 \101\335 \a\b\f\v";
"url" = "See https://example.org/* for 100% more";
"lines" = "One
two\
three";
"format" = "So %1$@ sent %2$#@files@, 5%% of %3$lld";
"""


def texts(document):
    return {unit.key: written(unit.source) for unit in document.units}


def test_keys_and_values_are_those_that_apple_reads():
    every_byte = '"bytes" = "' + "".join(f"\\{byte:03o}" for byte in range(1, 256)) + '";'
    assert texts(read("strings", SAMPLE + every_byte)) == openstep_plist.loads(SAMPLE + every_byte)
    assert texts(read("strings", r'a = "\11 \U41 ";')) == {"a": "\t A "}


def test_comments_beside_an_entry_are_its_note():
    notes = [unit.note for unit in read("strings", SAMPLE).units]
    assert notes == ["A verb,\non a button.\nKeep it short.\nOr a gesture.", *[""] * 7]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_copied_file_keeps_every_byte(encoding, ending):
    data = SAMPLE.strip().replace("\n", ending).encode(encoding)
    document = read("strings", data)
    assert copied(document) == data
    assert [unit[1:] for unit in document.units[:3]] == [
        unit[1:] for unit in read("strings", SAMPLE).units[:3]
    ]
    assert texts(document) == texts(read("strings", SAMPLE))


def test_awkward_translations_read_back_as_written():
    document = read("strings", SAMPLE.encode("utf-16"))
    for seed in range(30):
        translations = awkward(document, seed)
        found = openstep_plist.loads(saved(document, translations).decode("utf-16"))
        expected = {document.units[n].key: written(x.segment) for n, x in translations.items()}
        directives = re.findall(r"%\d\$(?:@|#@files@|lld)|%.?", found["format"])
        assert [x for x in directives if x != "%%"] == ["%1$@", "%2$#@files@", "%3$lld"]
        for each in (found, expected):
            each["format"] = re.sub("%+", "%", each["format"])
        assert found == expected


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("Half of %@", "50 % der %@", "50 %% der %@"),
        ("Half of it", "50 % davon", "50 % davon"),
        ("Open %APP%", "%APP% öffnen", "%APP% öffnen"),
    ],
)
def test_a_percent_sign_is_doubled_only_in_a_format(source, translation, expected):
    data = saved(read("strings", f'a = "{source}";'), {0: Translated([translation])})
    assert data.decode() == f'a = "{expected}";'


def test_the_model_sees_no_syntax(tmp_path):
    value = "$(PRODUCT_NAME) has %#@files@ and ^[%lld notes](inflect: true) in [the app](app://a)"
    (tmp_path / "a.strings").write_text(f'a = "{value}";')
    (translator := engines.shouting()).translate_file(tmp_path / "a.strings", tmp_path / "b")
    assert translator.engine.asked == ["X1 has X2 and 25 notes in the app"]
    assert (tmp_path / "b").read_text() == (
        'a = "$(PRODUCT_NAME) HAS %#@files@ AND ^[%lld NOTES](inflect: true) IN [THE APP](app://a)";'
    )


def test_of_two_equal_keys_the_last_is_translated_and_the_first_is_reported():
    document = read("strings", 'a = "old";\nb;\n"a" = "new";')
    assert texts(document) == {"b": "b", "a": "new"}
    assert [place for place, _ in document.left_out] == ["line 1"]
    assert len({entry.name for entry in document.outline().root.children}) == 3


def test_each_entry_of_the_outline_is_a_file_by_itself():
    document = read("strings", SAMPLE, "")
    text, root, _ = document.outline()
    assert text[: root.inside] == "/* The head of the file. */"
    first = root.children[0]
    assert re.fullmatch(r"(?s)/\* A verb.*gesture\.", text[first.comment_start : first.end])
    for index, entry in enumerate(root.children):
        unit = document.units[index]
        assert list(entry.units) == [index] and entry.name == unit.key
        found = openstep_plist.loads(text[entry.start : entry.end])
        assert found == {unit.key: written(unit.source)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a = "b";\n"c" = "d"\n"e" = "f";', "line 2: this is not"),
        ('a = "b";\n"c" = "d;', "line 2: this is not"),
        ('a = "b";\n"c" = “d”;', "line 2: this is not"),
        ('a = "b";\n/* open\n"c" = "d";', "line 2: this is not"),
        ('<?xml version="1.0"?>\n<plist/>', "a compiled property list"),
        ("a; b; c; d;", "has over 3 messages"),
    ],
)
def test_a_file_that_is_damaged_or_too_large_is_refused(monkeypatch, text, message):
    monkeypatch.setattr(limits, "MAX_UNITS", 3)
    with pytest.raises(UserError, match=message):
        read("strings", text)
