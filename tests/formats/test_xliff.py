"""XLIFF 1.2 and 2, checked by the standard library's XML parser."""
# ruff: noqa: E501

import re
from xml.etree import ElementTree

import pytest

from t2t_keras import UserError
from t2t_keras.formats.document import State
from t2t_keras.text.segments import Code, Translated, written
from t2t_keras.translation.files import translate_document
from tests import engines
from tests.corpus.saving import xliff1, xliff2
from tests.formats.round_trip import awkward, copied, read, saved

FIRST = """<?xml version='1.0' encoding='UTF-8'?>
<!-- A comment. -->
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2">
  <file original="a" source-language="en"
        datatype="html" target-language="de">
    <header><note>&#65;</note></header>
    <body>
      <trans-unit id="1" >
        <source>Hi <g id='1'>dear <x id="2" equiv-text="&lt;a>" /></g><!-- c --> &quot;<![CDATA[<b>]]></source>
        <note>A person's.</note>
      </trans-unit>
      <group id="g">
        <trans-unit id="2"><source>Go <bpt id="3">&lt;b&gt;</bpt>on<ept id="3">&lt;/b&gt;</ept></source><target/></trans-unit>
        <trans-unit id="3" approved="yes"><source>Done</source><target state="final">Fer&#116;ig</target></trans-unit>
      </group>
      <trans-unit id="4"><source>A. B.</source><seg-source><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">B.</mrk></seg-source></trans-unit>
    </body>
  </file>
</xliff>"""
SECOND = """<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de">
  <x:file id="f">
    <x:unit id="1">
      <x:segment>
        <x:source>Hi <x:pc id="1">dear <x:ph id="2"/></x:pc></x:source>
      </x:segment>
      <x:ignorable><x:source> </x:source></x:ignorable>
      <x:segment><x:source xml:space="preserve">Go <x:sc id="3"/>on<x:ec startRef="3"/></x:source></x:segment>
    </x:unit>
    <x:unit id="2"><x:notes><x:note>A person's.</x:note></x:notes><x:segment><x:source>Yes</x:source></x:segment></x:unit>
  </x:file>
</x:xliff>
"""
BOTH = pytest.mark.parametrize("text", [FIRST, SECOND], ids=["1.2", "2"])


def one_unit(source, rest=""):
    return xliff1(f'<trans-unit id="a"><source>{source}</source>{rest}</trans-unit>')


def one_segment(source):
    return xliff2(f"<segment><source>{source}</source></segment>")


def shape(unit):
    return [x if isinstance(x, str) else x.role.name for x in unit.source]


def targets(data):
    return re.findall(r"<target[^>]*>(.*?)</target>", data.decode())


def translated(text, translator):
    document = read("xliff", text, translator.trained.info.target_lang)
    return translate_document(translator.trained, translator.engine, document, False)[0]


def rewrite(text, translations):
    return saved(read("xliff", text), translations).decode()


@BOTH
def test_a_copy_adds_targets_and_states_and_changes_no_other_byte(text):
    assert read("xliff", text).write({}).decode() == text
    output = copied(read("xliff", text)).decode()
    added = r'\s*<(x:)?target(?! state="final")[^>]*>.*?</(x:)?target>| state="translated" subState="[^"]*"'
    assert re.sub(added, "", output) == text.replace("<target/>", "")
    for source in re.findall(r"source[^>]*>((?:Hi|Go|<mrk).*?)</[\w:-]*source>", text):
        assert output.count(source) == 2


@BOTH
@pytest.mark.parametrize("seed", range(10))
def test_awkward_translations_read_back_as_written(text, seed):
    translations = awkward(document := read("xliff", text), seed)
    root = ElementTree.fromstring(saved(document, translations))
    found = []
    for unit in [*root.iterfind(".//{*}trans-unit"), *root.iterfind(".//{*}segment")]:
        source, target = unit.findall("*")[unit.get("id") == "4" :][:2]
        assert [(x.tag, x.attrib) for x in source.iterfind(".//*")] == [
            (x.tag, x.attrib) for x in target.iterfind(".//*")
        ]
        for code in [*target.iterfind("{*}bpt"), *target.iterfind("{*}ept")]:
            code.text = ""
        found += ["".join(x.itertext()) for x in target.findall("{*}mrk") or [target]]
    meant = ["".join(x for x in t.segment if isinstance(x, str)) for t in translations.values()]
    assert [each for each in found if each != "Fertig"] == meant


def test_a_template_gets_its_language_and_a_file_for_another_is_refused():
    template = FIRST.replace(' target-language="de"', "")
    assert read("xliff", template).write({}).decode() == FIRST
    with pytest.raises(UserError, match="is for de, and the model translates into fr"):
        read("xliff", FIRST, "fr")


@pytest.mark.parametrize(
    "text",
    [
        one_unit('See <x id="START_LINK_1" equiv-text="&lt;a href={{x}}>"/>it<x id="CLOSE_LINK"/>'),
        one_segment('See <ph id="0" equiv="START_LINK"/>it<ph id="1" equiv="CLOSE_LINK"/>'),
    ],
)
def test_angular_tags_are_a_pair_that_follows_its_words(text):
    assert shape(read("xliff", text).units[0]) == ["See ", "OPEN", "it", "CLOSE"]
    (target,) = targets(translated(text, engines.reversing()))
    assert re.sub("<[^>]*(START|CLOSE)[^/]*/>", r"[\1]", target).lower() == "[start]it[close] see"


@pytest.mark.parametrize(("language", "branches"), [("ja", 1), ("fr", 3), ("ro", 3), ("ru", 4)])
def test_a_code_that_a_plural_repeats_is_a_copy_with_an_id_of_its_own(language, branches):
    count = '<pc id="b{0}"><ph id="n{0}" equiv="INTERPOLATION" dataRef="d"/></pc>'
    source = (
        f"{{VAR_PLURAL, plural, one {{{count.format(1)} cat}} other {{{count.format(2)} cats}}}}"
    )
    text = one_segment(source).replace(' trgLang="de"', "")
    translator = engines.translator(str.upper, language)
    translator.tries_again = False
    target = ElementTree.fromstring(translated(text, translator)).find(".//{*}target")
    codes = target.findall(".//*")
    assert len({code.get("id") for code in codes}) == len(codes) == 2 * branches
    copies = [code.get("copyOf") for code in codes if code.get("copyOf")]
    assert copies == ["b2"] * max(0, branches - 2)
    assert "other {" in "".join(target.itertext())


def test_the_forms_of_a_plural_from_gettext_get_numbers():
    units = "".join(f'<trans-unit id="a[{n}]"><source>%d x</source></trans-unit>' for n in (0, 1))
    text = xliff1(f'<group restype="x-gettext-plurals">{units}</group>')
    assert [unit.source[0].count for unit in read("xliff", text).units] == [1, 5]


def test_marks_decide_what_is_translated():
    segments = """<segment><source>my <sm id="m" translate="no"/>red dog<em startRef="m"/> runs</source></segment>
    <segment><source>say <sm id="n" translate="no"/>this</source></segment>
    <segment><source>all of it</source></segment>
    <segment><source>to here<em startRef="n"/> now</source></segment></unit>
    <unit id="v" translate="no"><segment><source>code <mrk id="m" translate="yes">a word</mrk></source></segment>"""
    output = targets(translated(xliff2(segments), engines.shouting()))
    assert [re.sub("<[^>]*>", "", each) for each in output] == [
        "MY red dog RUNS",
        "SAY this",
        "to here NOW",
        "code A WORD",
    ]


@pytest.mark.parametrize(
    ("target", "state"),
    [
        ('<target state="new"><g id="1"/></target>', State.EMPTY),
        ('<target state="new">a <g id="1">cat</g></target>', State.EMPTY),
        ('<target state="needs-translation">ein Hund</target>', State.DRAFT),
        ('<target>a <g id="1">cat</g></target>', State.TRANSLATED),
    ],
)
def test_only_a_target_with_no_words_of_its_own_is_open(target, state):
    (unit,) = read("xliff", one_unit('a <g id="1">cat</g>', target)).units
    assert (unit.state, unit.target is None) == (state, state is State.EMPTY)


def test_text_inside_a_code_is_reported():
    document = read("xliff", one_unit('A <ph id="1">alt=<sub>cat</sub></ph>'))
    assert [place for place, _ in document.left_out] == ["line 1"]


@BOTH
def test_warnings_are_replaced_and_an_earlier_translation_stays_until_a_review(text):
    units = read("xliff", text).units
    for index in (0, len(units) - 1):
        new = [x.upper() if isinstance(x, str) else x for x in units[index].source]
        old = ["Old <"], [x if isinstance(x, Code) else "Früher" for x in new]
        first = rewrite(text, {index: Translated(new, flags=("loops",), outdated=old)})
        second = rewrite(first, {index: Translated(new, flags=("unchanged",))})
        assert "t2t-keras: loops" in first and "loops" not in second
        assert second.count("t2t-keras: unchanged") == second.count("Old &lt;") == 1
        assert "Früher" in second and "A person's." in second
        unit = read("xliff", second).units[index]
        assert (unit.state, unit.note) == (State.DRAFT, units[index].note)
        done = rewrite(second, {index: Translated(unit.target, is_reviewed=True)})
        assert done == rewrite(text, {index: Translated(new, is_reviewed=True)})
        assert read("xliff", done).units[index].state is State.TRANSLATED


def test_a_segment_keeps_its_notes_when_another_is_written():
    first = rewrite(SECOND, {0: Translated(["a"], flags=("loops",))})
    assert "loops" in rewrite(first, {1: Translated(["b"], is_reviewed=True)})


def test_a_draft_takes_away_an_approval_and_approving_keeps_the_spelling():
    draft = read("xliff", rewrite(FIRST, {2: Translated(["Neu"])})).units[2]
    assert (draft.target, draft.state) == (["Neu"], State.DRAFT)
    assert rewrite(FIRST, {2: Translated(["Fertig"], is_reviewed=True)}) == FIRST


@pytest.mark.parametrize(
    ("attribute", "rest"),
    [
        ('mq:status="PreTranslated"', ""),
        ('m:confirmed="0"', ""),
        ("", '<sdl:seg-defs><sdl:seg id="1" conf="Draft"/></sdl:seg-defs>'),
    ],
)
def test_approving_clears_a_tools_own_state(attribute, rest):
    text = one_unit("a", f"<target>b</target>{rest}").replace('id="a"', f'id="a" {attribute}')
    done = rewrite(text, {0: Translated(["b"], is_reviewed=True)})
    assert [read("xliff", x).units[0].state for x in (text, done)] == [
        State.DRAFT,
        State.TRANSLATED,
    ]


def test_units_with_one_id_have_keys_of_their_own():
    text = xliff1('<trans-unit id="a"><source>A</source></trans-unit>' * 2)
    assert [unit.key for unit in read("xliff", text).units] == ["a", "a#2"]


@BOTH
def test_the_outline_has_every_unit_once_and_its_source(text):
    document = read("xliff", text)
    entries = [document.outline().root]
    for entry in entries:
        entries += entry.children
        assert len({child.name for child in entry.children}) == len(entry.children)
        assert entry.inside is None or text[entry.inside - 1] == ">"
    assert sorted(n for entry in entries for n in entry.units) == list(range(len(document.units)))
    unit = next(entry for entry in entries if 0 in entry.units)
    name, start, end, *_ = unit.children[0]
    assert name == "source" and re.fullmatch(r"<(x:)?source>Hi.*source>", text[start:end])
    assert written(document.units[0].source).startswith("Hi <")
