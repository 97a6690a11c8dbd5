"""HTML, which html5lib reads again."""

from collections import Counter

import html5lib
import pytest

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import State
from t2t_keras.formats.read_back import written_safely
from t2t_keras.text.segments import Code, Role, Translated, written
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

SAMPLE = """<!DOCTYPE html>
<html lang="en"><head><title>A garden</title>
<meta content="Small and green" name=Description><meta name="viewport" content="width=device-width">
<meta property="og:title" content='Our garden'><meta property="og:type" content="website">
</head><body><center>
  <h2>Plants</h2>
  <p>
    Look at <a href="/a" title="The roses">the roses</a> <img src=a.png alt="A rose">.
  </p>
  <p translate="no" title="Name">Green Ltd</p>
  <input type="SUBMIT" value="Send"><input type="hidden" value="token"><input value="typed">
  <textarea placeholder="Your wish">typed</textarea>
  <select aria-description="Kinds"><optgroup label="Trees"><option value="oak">Oak</select>
</center></body></html>
"""
ATTRIBUTES = ["Small and green", "Our garden", "The roses", "A rose", "Send", "Your wish"]
ATTRIBUTES += ["Kinds", "Trees"]


def elements(data):
    return list(html5lib.parse(data.decode(), namespaceHTMLElements=False).iter())


def test_descriptions_and_labels_are_text_and_values_for_programs_are_not():
    document = read("html", SAMPLE)
    before, after = (
        [value for element in elements(data) for value in element.attrib.values()]
        for data in (document.write({}), saved(document, rewritten(document, str.upper)))
    )
    assert after == [value.upper() if value in ATTRIBUTES else value for value in before]
    assert [x.place for x in document.units if x.state is State.LOCKED] == ["line 10"]


def test_a_copy_differs_only_in_its_language_whatever_was_written_before():
    document = read("html", SAMPLE)
    document.write(awkward(document, 0))
    assert copied(document).decode() == SAMPLE.replace('"en"', '"de"')


@pytest.mark.parametrize("seed", range(6))
def test_awkward_translations_read_back_as_written(seed):
    document = read("html", SAMPLE)
    translations = awkward(document, seed)
    before, after = elements(SAMPLE.encode()), elements(saved(document, translations))
    assert [(x.tag, list(x.attrib)) for x in after] == [(x.tag, list(x.attrib)) for x in before]
    found = Counter(text for x in after for text in (x.text, x.tail, *x.attrib.values()))
    texts = Counter(x for each in translations.values() for x in each.segment if isinstance(x, str))
    assert texts <= found


def test_a_translation_that_brings_a_tag_of_its_own_is_left_out():
    translations = {0: Translated(["a", Code(Role.WORD, "</title>")])}
    assert written_safely(read("html", SAMPLE), translations)[1] == [0]


@pytest.mark.parametrize(
    ("page", "language", "expected"),
    [
        ("<html><p>", "pt_br", '<html lang="pt-BR"><p>'),
        ("<HTML LANG=en xml:lang='en'>", "de", "<HTML LANG=\"de\" xml:lang='de'>"),
        ("<html lang=''>", "he", "<html lang='he' dir=\"rtl\">"),
        ("<html dir=ltr><body dir=ltr>", "ar", '<html dir="rtl" lang="ar"><body dir="rtl">'),
        ('<html dir="rtl" lang="ar">', "de", '<html lang="de">'),
        ("<!--<html lang=en>--><html>", "de", '<!--<html lang=en>--><html lang="de">'),
        ("<!doctype html><p>", "de", '<!doctype html><html lang="de"><p>'),
        ("<p>A fragment", "ar", "<p>A fragment"),
        ("<html lang=en>", "", "<html lang=en>"),
    ],
)
def test_a_page_says_its_language_and_direction(page, language, expected):
    assert read("html", page, language).write({}).decode() == expected


def test_the_outline_has_blocks_and_the_attributes_outside_them():
    document = read("html", SAMPLE, "")
    entries = document.outline().root.children
    assert [n for entry in entries for n in entry.units] == list(range(len(document.units)))
    assert [(x.name, SAMPLE[x.start : x.end]) for x in entries[:5]] == [
        ("title", "A garden"),
        ("content", '"Small and green"'),
        ("content", "'Our garden'"),
        ("heading 2", "Plants"),
        ("paragraph", SAMPLE.split("\n")[7].strip()),
    ]


def test_a_line_break_in_a_span_does_not_part_the_span():
    (unit,) = read("html", "<p>A <b>b<br>c</b> d").units
    assert written(unit.source) == "A <b>b<br>c</b> d"


@pytest.mark.parametrize("piece", ["<td>1", "<img alt=1>"])
def test_a_page_past_the_limit_is_refused(piece, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 5)
    read("html", "<p>" + "<b>a</b> " * 20)
    with pytest.raises(UserError, match="over 5 messages"):
        read("html", piece * 6)
