""".NET's resources, against ElementTree and Mono's resgen."""

import re
import shutil
import string
import subprocess
from xml.etree import ElementTree

import pytest

from t2t_keras import UserError
from t2t_keras.formats.document import State
from t2t_keras.text.segments import Translated, written
from tests import engines
from tests.formats.round_trip import awkward, copied, read, rewritten, saved

SAMPLE = """<?xml version="1.0" encoding="utf-8"?>
<root>
  <!-- <data name="Example"><value>In a comment</value></data> -->

  <resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>
  <resheader name="version"><value>2.0</value></resheader>
  <resheader name="reader"><value>System.Resources.ResXResourceReader</value></resheader>
  <resheader name="writer"><value>System.Resources.ResXResourceWriter</value></resheader>
  <data name="Open" xml:space="preserve">
    <value>&amp;Open a
  file </value>
    <comment>A verb.</comment>
  </data>
  <data name="Copied" xml:space="preserve">
    <value>Copied {0,-5:N0} on {1:dddd, dd MMMM yyyy HH:mm:ss}</value>
  </data>
  <data name="Rich" type="System.String, mscorlib"><value><![CDATA[A <b>word</b>]]></value></data>
  <data name="Old">Plain</data>
  <data name="Brand"><value>Kite</value><comment>{Locked}</comment></data>
  <data name="Hint"><value>Run kite build in line</value>
    <comment>{Locked="kite build","in"}</comment></data>
  <data name="dialog.Filter"><value>Pictures (*.png)|*.png|All files|*.*</value></data>
  <data name="button.ImageKey"><value>open</value></data>
  <data name="&gt;&gt;button.Name"><value>button</value></data>
  <data name="button.TabIndex" type="System.Int32, mscorlib"><value>3</value></data>
  <data name="Blob" type="System.Byte[], mscorlib"><value>AAEC</value></data>
  <data name="Empty"><value /></data>
  <metadata name="Note"><value>For the designer</value></metadata>
</root>
"""


def values(data):
    root = ElementTree.fromstring(data)
    return {each.get("name"): each.findtext("value", each.text) for each in root}


def one(value, comment="", **options):
    data = f'<data name="A.Width"><value>{value}</value><comment>{comment}</comment></data>'
    return read("resx", f"<root>{data}</root>", **options)


def test_only_strings_are_units():
    units = read("resx", SAMPLE).units
    assert [unit.key for unit in units if unit.state is State.EMPTY] == [
        "Open",
        "Copied",
        "Rich",
        "Old",
        "Hint",
        "dialog.Filter",
        "Empty",
    ]
    assert [unit.key for unit in units if unit.state is State.LOCKED] == [
        "Brand",
        "button.ImageKey",
    ]
    assert (units[0].source, units[0].note) == (["&Open a\n  file "], "A verb.")


def test_a_dotted_name_is_a_property_only_in_a_designers_file_or_a_resw():
    assert one("Wide").open_units and not one("Auto", name="a.resw").open_units


@pytest.mark.parametrize(
    ("rule", "is_open"),
    [("de-DE,fr", False), ("qps-ploc", True), ("!de", True), ("!ja", False), ('"A"', True)],
)
def test_a_lock_may_name_its_languages(rule, is_open):
    assert bool(one("A word", f"{{Locked={rule}}}").open_units) == is_open


def test_items_locked_words_and_file_patterns_stay(tmp_path):
    (tmp_path / "a.resx").write_text(SAMPLE)
    engines.shouting().translate_file(tmp_path / "a.resx", tmp_path / "b.resx")
    found = values((tmp_path / "b.resx").read_bytes())
    assert found["Copied"] == "COPIED {0,-5:N0} ON {1:dddd, dd MMMM yyyy HH:mm:ss}"
    assert found["Hint"] == "RUN kite build in LINE"
    assert found["dialog.Filter"] == "PICTURES (*.png)|*.png|ALL FILES|*.*"


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("Hi {0}", "{Hallo {{0} {1}", "{{Hallo {{{0} {{1}}"),
        ("Use {{name}} in {0}", "In {0}: {{name}}", "In {0}: {{name}}"),
        ("Hi {name}", "Hallo {name} }", "Hallo {name} }"),
    ],
)
def test_a_stray_brace_is_doubled_only_in_a_format(value, text, expected):
    assert values(saved(one(value), {0: Translated([text])})) == {"A.Width": expected}


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_copy_has_the_same_bytes_and_a_translation_the_same_line_ends(encoding, line_end):
    data = SAMPLE.replace("\n", line_end).encode(encoding)
    document = read("resx", data)
    assert copied(document) == data
    changed = saved(document, rewritten(document, lambda text: text.replace("Open", "Shut")))
    assert changed == data.replace(b";Open", b";Shut")


@pytest.mark.parametrize("seed", range(10))
def test_awkward_translations_read_back_as_written(seed):
    document = read("resx", SAMPLE)
    translations = awkward(document, seed)
    expected = values(SAMPLE)
    expected |= {document.units[n].key: written(x.segment) for n, x in translations.items()}
    found = values(saved(document, translations))
    parts = list(string.Formatter().parse(found["Copied"]))
    assert [name for _, name, _, _ in parts if name is not None] == ["0,-5", "1"]
    found["Copied"] = re.sub(r"([{}])\1", r"\1", found["Copied"])
    assert found == expected


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("resgen"), reason="needs Mono's resgen")
def test_resgen_finds_each_awkward_translation(tmp_path):
    document = read("resx", SAMPLE)
    translations = awkward(document, 0)
    (tmp_path / "a.resx").write_bytes(saved(document, translations))
    subprocess.run(["resgen", "a.resx", "a.resources"], cwd=tmp_path, check=True)
    compiled = (tmp_path / "a.resources").read_bytes()
    for index, (segment, *_) in translations.items():
        assert document.units[index].key == "Copied" or written(segment).encode() in compiled


def test_a_value_with_markup_is_counted_as_left_out():
    document = one("A <b>word</b>")
    assert not document.units and [place for place, _ in document.left_out] == ["line 1"]


def test_the_outline_has_the_headers_and_every_unit_once():
    document = read("resx", SAMPLE, "")
    text, root, _ = document.outline()
    found = {x.name: ElementTree.fromstring(text[x.start : x.end]) for x in root.children}
    assert all(name == f"{x.tag}/{x.get('name')}" for name, x in found.items())
    assert [list(x.units) for x in root.children] == [[]] * 4 + [[n] for n in range(9)]
    assert text[: root.inside].endswith("<root>") and root.children[0].comment_start is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAMPLE.replace("&amp;", "&"), "line 10: this is not valid XML"),
        (SAMPLE.replace('"Old"', '"Open"'), "line 18: Open is also on line 9"),
        ("<root><book/></root>", "no <resheader> or <data>"),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(text, message):
    with pytest.raises(UserError, match=message):
        read("resx", text)
