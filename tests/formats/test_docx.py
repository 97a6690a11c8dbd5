"""Word's language, direction and read-back, against python-docx."""

import io
import re
import zipfile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.document import State
from t2t_keras.formats.read_back import written_safely
from t2t_keras.text.segments import Translated
from tests.formats.round_trip import awkward, copied, read, rewritten, saved
from tests.formats.samples import W, run

BOX = f"""<w:r {W} xmlns:v="urn:schemas-microsoft-com:vml"><w:pict><v:shape><v:textbox>
<w:txbxContent><w:p>{run("In a box")}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r>"""
LINK = f'<w:hyperlink {W} w:anchor="a">{run("a link")}</w:hyperlink>'
HEBREW = "שלום עולם"


def packed(document):
    document.save(data := io.BytesIO())
    return data.getvalue()


def opened(data):
    return docx.Document(io.BytesIO(data))


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def names(element):
    return [child.tag.rpartition("}")[2] for child in element]


@pytest.fixture(scope="module")
def sample():
    document = docx.Document()
    for style in list(document.styles)[4:]:  # They would only slow the tests.
        style.delete()
    first = document.add_paragraph("Some ")
    first.alignment, first.paragraph_format.keep_with_next = 1, True
    first.add_run("bold").bold = True
    first.add_run(" words")
    first._p.extend([parse_xml(LINK), parse_xml(BOX)])
    document.styles.add_style("Source Code", WD_STYLE_TYPE.PARAGRAPH)
    document.add_paragraph("make all", "Source Code")
    document.add_table(1, 1).cell(0, 0).text = "A cell"
    document.core_properties.language = "en-US"
    for name, relation in list(document.part.rels.items()):
        if relation.reltype.endswith("stylesWithEffects"):
            del document.part.rels[name]
    return packed(document)


def test_a_copy_has_the_same_parts_but_for_its_language(sample):
    old, new = parts(sample), parts(copied(read("docx", sample)))
    assert [name for name in old if new[name] != old[name]] == [
        "docProps/core.xml",
        "word/styles.xml",
    ]
    assert parts(copied(read("docx", sample, ""))) == old


@pytest.mark.parametrize(
    ("language", "kind"), [("de", "val"), ("pt-BR", "val"), ("ja", "eastAsia"), ("he", "bidi")]
)
@pytest.mark.parametrize("has_defaults", [True, False])
def test_a_document_says_its_new_language(sample, language, kind, has_defaults):
    source = opened(sample)
    if not has_defaults:
        source.styles.element.remove(source.styles.element[0])
    result = opened(read("docx", packed(source), language).write({}))
    (default,) = result.styles.element.xpath("*[1]/w:rPrDefault/w:rPr/w:lang")
    assert default.get(qn(f"w:{kind}")) == result.core_properties.language == language


def test_writing_changes_nothing_for_the_next_time(sample):
    document = read("docx", sample, "he")
    translations = rewritten(document, str.upper)
    untranslated, first = document.write({}), document.write(translations)
    document.write(awkward(document, 0))
    assert (document.write({}), document.write(translations)) == (untranslated, first)
    assert b"IN A BOX" in parts(first)["word/document.xml"]


@pytest.mark.parametrize("seed", range(5))
def test_awkward_translations_read_back_as_written(sample, seed):
    document = read("docx", sample)
    translations = awkward(document, seed)
    result = opened(saved(document, translations))
    first, box, cell = ("".join(x for x in segment if isinstance(x, str))
                        for segment, *_ in translations.values())  # fmt: skip
    assert [each.text for each in result.paragraphs] == [first, "make all"]
    assert result.element.xpath("string(//w:txbxContent)") == box
    assert result.tables[0].cell(0, 0).text == cell
    assert [each.text[-4:] for each in result.paragraphs[0].runs if each.bold] == ["bold"]
    assert [each.text[-6:] for each in result.paragraphs[0].hyperlinks] == ["a link"]


def test_a_translation_without_its_link_is_left_out(sample):
    translations = {0: Translated(["Nur Worte"]), 3: Translated(["Eine Zelle"])}
    assert written_safely(read("docx", sample), translations)[1] == [0]


def into_hebrew(sample):
    document = read("docx", sample, "he")
    return saved(document, rewritten(document, lambda text: f"{HEBREW} Kite Pro 2, {HEBREW}."))


def test_a_document_turns_right_to_left_in_the_schemas_order(sample):
    result = opened(into_hebrew(sample))
    first, code = result.paragraphs
    assert names(first._p.pPr) == ["keepNext", "bidi", "jc"] and names(code._p.pPr) == ["pStyle"]
    assert [(each.text, each.font.rtl) for each in first.runs[:3]] == [
        (f"{HEBREW} ", True),
        ("Kite Pro 2", None),
        (f", {HEBREW}.", True),
    ]
    assert names(first.runs[3]._r.rPr) == ["b", "bCs", "rtl"]
    assert names(result.tables[0]._tbl.tblPr)[:2] == ["bidiVisual", "tblW"]
    assert names(result.sections[0]._sectPr)[-2:] == ["bidi", "docGrid"]


def test_out_of_such_a_language_only_its_own_words_run_from_the_right(sample):
    document = read("docx", into_hebrew(sample), "en", "he")
    assert document.units[3].source == [f"{HEBREW} Kite Pro 2, {HEBREW}."]
    translations = rewritten(document, lambda _: "Hello") | {3: Translated([f"Say {HEBREW}."])}
    result = opened(saved(document, translations))
    assert not re.search("<w:bidi", result.element.xml)
    assert result.element.xpath("//w:r[w:rPr/w:rtl]/w:t/text()") == [HEBREW]


def test_text_that_is_passed_over_is_counted(sample):
    source = opened(sample)
    source.add_comment(source.paragraphs[0].runs[0], "Is this right?")
    source.paragraphs[1]._p.append(parse_xml(f'<w:fldSimple {W} w:instr=" REF a"/>'))
    source.paragraphs[1]._p.append(parse_xml(f'<w:fldSimple {W} w:instr="PAGE"/>'))
    data = io.BytesIO(packed(source))
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("word/charts/chart1.xml", "<chartSpace><v>Sales</v></chartSpace>")
        archive.writestr("word/charts/chart2.xml", "<chartSpace><f>A1</f><v>5</v></chartSpace>")
        archive.writestr("word/diagrams/data1.xml", "<dataModel><t>Plan</t></dataModel>")
    document = read("docx", data.getvalue())
    assert [(place, reason.partition(":")[0]) for place, reason in document.left_out] == [
        ("document", "it is a field"),
        ("comments", "it is a comment"),
        ("charts/chart1", "it is a chart"),
        ("diagrams/data1", "it is SmartArt"),
    ]
    assert [x.source[0] for x in document.units if x.state is State.LOCKED] == ["make all"]


def test_a_document_past_the_limit_is_refused(sample, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 3)
    with pytest.raises(UserError, match="has over 3"):
        read("docx", sample)
