"""Each format with an engine that copies, one that shouts, and one that gives rubbish."""
# ruff: noqa: E501

import io
import json
import re
import shutil
import subprocess
import zipfile
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import yaml
from babel.messages.pofile import read_po
from markdown_it import MarkdownIt

from t2t_keras import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.corpus.reading import read_pairs
from tests import engines
from tests.formats import samples
from tests.formats.samples import FILES

BILINGUAL = ("a.po", "1.xlf", "2.xlf")


@pytest.fixture
def translate(tmp_path):
    def call(translator, name, content=None, **options):
        (tmp_path / name).write_bytes(content or FILES[name])
        translator.translate_file(
            tmp_path / name, tmp_path / "out" / name, overwrite=True, **options
        )
        data = (tmp_path / "out" / name).read_bytes()
        return (
            data if name.endswith(".docx") else data.decode("utf-16" if data[0] == 255 else "utf-8")
        )

    return call


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def elements(xml):
    return Counter(each.tag.rpartition("}")[2] for each in ElementTree.fromstring(xml).iter())


# What an independent reader finds in a file, beside its words.
def of_po(text):
    catalogue = read_po(io.StringIO(text), abort_invalid=True)
    found = []
    for message in list(catalogue)[1:]:
        texts = message.string if message.pluralizable else [message.string]
        texts = [re.sub(r"%%|\{\{|\}\}(?!\})", "", text) for text in texts]  # Signs as text.
        found.append(
            [sorted(re.findall(r"%\(\w+\)s|%[a-z]|\{\w\}|[{}]|</?b>|\n", t)) for t in texts]
        )
    return found


def of_xliff(text):
    targets = (e for e in ElementTree.fromstring(text).iter() if e.tag.endswith("target"))
    return [(elements(ElementTree.tostring(e)), "".join(e.itertext()).count("%s")) for e in targets]


def of_json(text):
    def shape(value):
        if isinstance(value, str):
            return sorted(re.findall(r"\{name\}|%s|\{n, plural, one \{|\} other \{", value))
        if isinstance(value, dict):
            return [(key, shape(each)) for key, each in value.items()]
        return list(map(shape, value)) if isinstance(value, list) else value

    return shape(json.loads(text))


def of_html(text):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attrs: found.append((tag, [name for name, _ in attrs]))
    parser.handle_endtag = lambda tag: found.append((tag, ["/"]))
    parser.feed(text)
    return sorted(found), text.count("{{ name }}"), re.findall("<script>.*</script>|x = y", text)


def of_markdown(text):
    _, front, body = text.split("---\n", 2)
    page = MarkdownIt().enable("table").render(body)
    return list(yaml.safe_load(front)), of_html(page), sorted(re.findall('href="[^"]*|%s', page))


def of_subtitles(text):
    blocks = text.strip().split("\n\n")
    cues = [re.split(r"(.*-->.*)\n", block, maxsplit=1) for block in blocks if "-->" in block]
    assert all(words.strip() and "-->" not in words for *_, words in cues)
    assert all(cue[2].count(f"<{n}>") == cue[2].count(f"</{n}>") for cue in cues for n in "bi")
    return (
        len(blocks),
        [cue[:2] for cue in cues],
        {*re.findall(r"\{name\}|%s|\{\\an8\}|<v Ann>", text)},
    )


def of_docx(data):
    xml = [text for name, text in parts(data).items() if name.endswith(".xml")]
    kept = [
        {k: n for k, n in elements(x).items() if k not in ("r", "rPr", "t", "b", "i", "proofErr")}
        for x in xml
    ]
    return kept, "".join(xml).count("%s")


READERS = dict(
    zip(
        FILES,
        [
            of_po,
            of_xliff,
            of_xliff,
            of_json,
            of_html,
            of_markdown,
            of_subtitles,
            of_subtitles,
            of_docx,
        ],
        strict=True,
    )
)


@pytest.mark.parametrize("name", [n for n in FILES if n not in BILINGUAL])
def test_with_an_engine_that_copies_the_file_comes_back_the_same(translate, name):
    output = translate(engines.copying(), name)
    assert (
        parts(output) == parts(FILES[name]) if name == "a.docx" else output == samples.TEXTS[name]
    )


@pytest.mark.parametrize("name", BILINGUAL)
def test_with_an_engine_that_copies_each_target_is_its_source_and_is_no_training_data(
    translate, tmp_path, name
):
    output = translate(engines.copying(), name)
    if name == "a.po":
        assert [m.id for m in read_po(io.StringIO(output)) if m.id and m.id != m.string] == ["Open"]
    else:
        assert (
            re.search("<source>(Hi.*?)</source>", output)[1]
            == re.search("<target.*?>(Hi.*?)</target>", output)[1]
        )
    pairs = [
        list(read_pairs([str(tmp_path / f)], ReadConfig(), Counter()))
        for f in (name, f"out/{name}")
    ]
    assert pairs[0] == pairs[1] != []
    assert translate(engines.shouting(), name, output.encode()) == output


@pytest.mark.parametrize("name", FILES)
def test_with_rubbish_the_file_is_still_valid_and_has_every_placeholder(translate, name):
    expected = READERS[name](translate(engines.shouting(), name))
    for seed in range(25):
        assert READERS[name](translate(engines.rubbish(seed), name)) == expected, seed


@pytest.mark.parametrize("name", samples.TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_translation(translate, name, encoding):
    saved = samples.TEXTS[name].replace("\n", "\r\n").encode(encoding)
    clean = translate(engines.shouting(), name)
    assert translate(engines.shouting(), name, saved).lstrip("\ufeff") == clean.replace(
        "\n", "\r\n"
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.po", '#: a.py:1\n#, fuzzy, python-format\nmsgid "Hello'),
        ("a.po", r'msgstr "HELLO %(name)s, \"IT\" IS <b>100%%</b> DONE\n"'),
        ("a.po", 'msgstr[0] "%d FILE IN %s"\nmsgstr[1] "%d FILES IN %s"'),
        ("a.po", 'msgid ""\n"Move {a} "\n"to {b}"\nmsgstr "MOVE {a} TO {b}"\n\n#~ msgid "Old"'),
        ("1.xlf", '</source>\n        <target state="needs-review-translation"'),
        ("1.xlf", 'HI <g id="1">DEAR <x id="2" equiv-text="{{name}}"/></g> &amp; %s, <bpt id="3">&lt;b&gt;</bpt>GO<ept'),
        ("1.xlf", 'mid="1">ONE.</mrk> <mrk mtype="seg" mid="2">TWO.</mrk></target>'),
        ("1.xlf", "<source>locked</source></trans-unit>"),
        ("2.xlf", '<target>HI <pc id="1">DEAR <ph id="2"/></pc> %s <sc id="3"/>GO<ec'),
        ("a.json", r'"HELLO {name}, \"CAFÉ\"", "count": 1.50, "list": ["ONE %s", null]},'),
        ("a.json", '"a note"},\n    "a": {"message": "{n, plural, one {# FILE} other {# FILES}}", "description": "a note"'),
        ("a.html", '<head><title>A TITLE</title><style>p > b'),
        ("a.html", "title='THE \"LINK\"'>LINK</a></b> GOES &copy; ON<br>AND <code>x = y</code> ENDS"),
        ("a.html", 'Brand name\n  <ul><li>ONE <img src=a.png alt="DOG"><li><input placeholder="YOUR NAME">'),
        ("a.md", "title: A TITLE\nlayout: post\n---\n# A HEADING #"),
        ("a.md", 'SOME *SOFT* AND **BOLD `code` TEXT** WITH A [LINK](http://a.org/b_c "TITLE"), A [REF][ref], <http://c.org>'),
        ("a.md", "> - [ ] A TASK  \n>   GOES ON ![A DOG](dog.png)\n\n| NAME | A \\| B |"),
        ("a.md", 'echo code\n```\n\n<p align="center">SOME <b>HTML</b></p>'),
        ("a.srt", "<i>THIS SENTENCE STARTS HERE,</i>\n\n2\n00:00:02,100 --> 00:00:04,000\n<i>AND IT ONLY ENDS"),
        ("a.srt", "{\\an8}- WHO?\n- ME.\n"),
        ("a.vtt", "align:start\n<v Ann>FISH &amp; CHIPS ARE\n"),
    ],
)  # fmt: skip
def test_the_words_change_and_nothing_else(translate, name, expected):
    assert expected in translate(engines.shouting(), name)


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        ("a.html", "A bold link goes X1 on"),
        ("a.srt", "This sentence starts here, and it only ends in the next X1 cue."),
        ("a.docx", "one two X1 six"),
    ],
)
def test_a_sentence_is_translated_whole(translate, name, sentence):
    translate(translator := engines.shouting(), name)
    assert sentence in translator.engine.asked


def test_bold_and_links_follow_their_words_in_word(translate):
    output = parts(translate(engines.reversing(), "a.docx"))
    plain = re.sub(
        r"</?w:(?!b/|i/|hyperlink)[^>]*>| w:anchor=.a.|<\?.*\n", "", output["word/document.xml"]
    )
    assert plain.split("\n") == ["<w:hyperlink><w:i/>six</w:hyperlink> %s <w:b/>two one", "cell a"]
    assert "note a" in output["word/footnotes.xml"] and output["word/media/a.png"] == "a picture"
    assert re.sub("<[^>]*>", "", output["word/header1.xml"]).strip() == "PAGE7 page"


def test_text_in_a_style_for_code_stays_in_word(translate):
    inline = samples.run("type ") + samples.run("make all", '<w:rStyle w:val="VerbatimChar"/>')
    block = '<w:pPr><w:pStyle w:val="HTMLPreformatted"/></w:pPr>' + samples.run("exit now")
    document = samples.docx(f"<w:p>{inline}</w:p><w:p>{block}</w:p>")
    output = parts(translate(engines.shouting(), "a.docx", document))["word/document.xml"]
    assert re.sub("<[^>]*>", "", output).endswith("TYPE make allexit now")


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs GNU gettext")
@pytest.mark.parametrize(("language", "forms"), [("ru", 3), ("ja", 1), ("ar", 6), ("tr", 2)])
def test_a_template_gets_the_plurals_of_its_language_and_passes_msgfmt(translate, language, forms):
    template = samples.PO.replace("Öffnen", "").replace("de\\n", "\\n").replace("UTF-8", "CHARSET")
    template = template.replace("2; plural=(n != 1)", "INTEGER; plural=EXPRESSION").replace(
        "%d file ", "A file "
    )
    for seed in range(5):
        translator = engines.rubbish(seed, language)
        output = translate(translator, "a.pot", template.encode())
        assert f"Language: {language}" in output and output.count("msgstr[") == forms
        command = ["msgfmt", "--check", "--use-fuzzy", "--output-file=/dev/null", "-"]
        done = subprocess.run(command, input=output.encode(), capture_output=True)
        assert done.returncode == 0, (done.stderr, output)


def test_a_catalogue_carries_its_flags_and_takes_from_a_memory(translate):
    translator = engines.translator(lambda _: "Nein")
    output = translate(translator, "a.po", memory={"Move {a} to {b}": "{b} bekommt {a}"})
    assert re.search("# t2t-keras: .*a placeholder was put back.*\n#. For translators.", output)
    assert 'msgstr "{b} bekommt {a}"' in output


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.po", b'msgid "Open"', b'msgid "Open', "a.po, line 15"),
        ("a.po", b"Language: de", b"Language: fr", "is for fr, and the model translates into de"),
        ("1.xlf", b"</g>", b"", "1.xlf, line 6"),
        (
            "1.xlf",
            b"<xliff ",
            b'<!DOCTYPE x [<!ENTITY e SYSTEM "a">]><xliff ',
            "entity e is external",
        ),
        ("a.json", b"null", b"nil", "a.json, line 2"),
        ("a.json", b"null", b"[" * 200, "nested over 100 deep"),
        ("a.md", b"layout: post", b"layout: a: b", "a.md, line 3"),
        ("a.srt", b"09,000 -->", b"09,000 ->", "a.srt, line 10"),
        ("a.docx", b"a cell", b"a bell", "is damaged"),
    ],
)
def test_a_damaged_file_gets_its_place_and_nothing_of_its_folder_is_written(
    tmp_path, name, old, new, message
):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "0.txt").write_text("fine")
    (tmp_path / "in" / name).write_bytes(FILES[name].replace(old, new))
    with pytest.raises(UserError, match=message):
        engines.copying().translate_file(tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out").exists()
