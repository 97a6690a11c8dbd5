"""TMX and XLIFF as translators' tools write them."""

from collections import Counter
from xml.sax.saxutils import escape

import pytest

from t2t_keras.formats.charsets import CHUNK_BYTES
from tests.corpus.saving import read, save, tmx, tmx_unit, xliff1, xliff2


@pytest.fixture
def pairs(tmp_path):
    return lambda text, dropped=None, **flags: read(save(tmp_path / "a", text), dropped, **flags)


def mark(name, text):
    return f'<mrk mtype="seg" mid="{name}">{text}</mrk>'


def segmented(sources, targets, statuses=""):
    return xliff1(
        f"<trans-unit><source>Whole.</source><seg-source>{sources}</seg-source>"
        f"<target>{targets}</target><sdl:seg-defs>{statuses}</sdl:seg-defs></trans-unit>"
    )


def unit(source, target="x", on_unit="", on_target=""):
    sides = f"<source>{source}</source><target {on_target}>{target}</target>"
    return f"<trans-unit {on_unit}>{sides}</trans-unit>"


def test_each_translated_segment_is_a_pair_wherever_it_stands(pairs):
    dropped = Counter()
    sources = f"<g>{mark(1, 'One.')} {mark(2, 'Two.')}</g>{mark(3, 'Three.')}{mark(4, 'Four.')}"
    targets = f"{mark(3, 'Drei.')} <g>{mark(1, 'Eins.')} {mark(2, '')}</g>"
    assert pairs(segmented(sources, targets), dropped) == [("One.", "Eins."), ("Three.", "Drei.")]
    assert dropped == {"untranslated": 2}


def test_a_target_with_no_segments_translates_the_whole_source(pairs):
    sources = mark(1, "One.") + mark(2, "Two.")
    assert pairs(segmented(sources, "Ganz.")) == [("Whole.", "Ganz.")]
    assert pairs(segmented(sources, "Ganz.", '<sdl:seg id="2" conf="Draft"/>')) == []


@pytest.mark.parametrize(
    "status, reason",
    [
        ('conf="RejectedTranslation"', "rejected"),
        ('conf="RejectedSignOff"', "rejected"),
        ('conf="Draft" origin="tm" percent="75"', "draft"),
        ('origin="source"', "draft"),
    ],
)
def test_a_trados_status_drops_its_own_segment_only(pairs, status, reason):
    dropped = Counter()
    sides = mark("1_x0020_a", "Bad") + mark("1_x0020_b", "Good")
    statuses = f'<sdl:seg id="1 a" {status}/><sdl:seg id="1 b" conf="Translated" origin="mt"/>'
    assert pairs(segmented(sides, sides, statuses), dropped) == [("Good", "Good")]
    assert dropped == {reason: 1}


@pytest.mark.parametrize(
    "on_unit, on_target, reason",
    [
        ("", 'state="translated" state-qualifier="rejected-inaccurate"', "rejected"),
        ("", 'state-qualifier="mt-suggestion"', "fuzzy"),
        ("", 'equiv-trans="no"', "not a direct translation"),
        ('mq:status="Rejected"', "", "rejected"),
        ('mq:status="PreTranslated"', "", "draft"),
        ('m:confirmed="0"', "", "draft"),
    ],
)
def test_unfinished_units_are_dropped_and_counted(pairs, on_unit, on_target, reason):
    dropped = Counter()
    good = unit(
        "Good", "Gut", 'mq:status="Proofread"', 'state="final" state-qualifier="fuzzy-match"'
    )
    assert pairs(xliff1(unit("a", "b", on_unit, on_target) + good), dropped) == [("Good", "Gut")]
    assert dropped == {reason: 1}


@pytest.mark.parametrize(
    "deleted, added",
    [
        ('mtype="x-sdl-deleted"', 'mtype="x-sdl-added"'),
        ('mtype="x-sdl-feedback-deleted"', 'mtype="x-sdl-feedback-added"'),
        ('mtype="x-mq-tc" mq:tctype="del"', 'mtype="x-mq-tc" mq:tctype="ins"'),
    ],
)
def test_tracked_changes_are_accepted(pairs, deleted, added):
    text = f"It <mrk {deleted}>now</mrk> is <mrk {deleted}><g>shut</g></mrk><mrk {added}>open</mrk>"
    assert pairs(xliff1(unit(text, text))) == [("It is open", "It is open")]


MARKUP = ["<br/>", "<BR>", "</p><p>", "<w:tab/>", "<text:line-break/>", r"\n", r"{\line}", "&nbsp;"]
CODES = [f"<ph>{escape(markup)}</ph>" for markup in [*MARKUP, "\t", '<mq:ch val="\n" />']]
CODES += ['<ph type="x-tab"/>', '<x ctype="pb"/>', '<x ctype="x-html-br"/>']
CODES += ['<x equiv-text="&#10;"/>', '<ph type="fmt" subType="xlf:lb"/>', '<ph disp="&lt;br>"/>']


@pytest.mark.parametrize("code", CODES)
def test_a_code_that_parts_words_is_one_space(pairs, code):
    text = f"a{code}b {code}c{code} d{code}{code}e{code}"
    assert (
        pairs(tmx(tmx_unit(en=text, de="x"))) == pairs(xliff1(unit(text))) == [("a b c d e", "x")]
    )


@pytest.mark.parametrize("markup", ["<b>", "<pre>", "<wbr/>", r"\pard", "%s", '<a href="p">'])
def test_other_codes_leave_a_word_whole(pairs, markup):
    text = f'un<ph type="x-table">{escape(markup)}</ph>do'
    assert pairs(tmx(tmx_unit(en=text, de="x"))) == [("undo", "x")]


def test_a_code_whose_markup_is_stored_apart_parts_words_too(pairs):
    data = '<originalData><data id="1">&lt;br/></data><data id="2">&lt;b></data></originalData>'
    source = '<source>a<ph id="2" dataRef="1"/>b<ph id="1" dataRef="2"/>c</source>'
    assert pairs(xliff2(f"{data}<segment>{source}<target>x</target></segment>")) == [("a bc", "x")]
    tags = '<tag id="1">\n<ph>&lt;br/></ph></tag><tag id="2">\n<ph>&lt;b></ph></tag>'
    assert pairs(xliff1(tags + unit('a<x id="1"/>b<x id="2"/>c'))) == [("a bc", "x")]


@pytest.mark.parametrize(
    "written, text",
    [
        ("e&#x1E;mail e&#30;mail e\x1email", "e-mail e-mail e-mail"),
        ("a&#xB;b\x0cc", "a b c"),
        ("so&#x001f;ft\x02&#0;&#xFFFE;\uffff", "soft"),
        ("a&#xD83D;&#xde00;&#55357;&#56832;b&#xD83D;", "a😀😀b"),
        ("a&#9;b&#xA;c&#38;d&#55203;", "a\tb\nc&d힣"),
        ("<![CDATA[&#x1E;\x1f]]>", "&#x1E;"),
    ],
)
def test_characters_that_xml_forbids_are_cleaned(pairs, written, text):
    assert pairs(tmx(tmx_unit(en=written, de="x"))) == pairs(xliff1(unit(written))) == [(text, "x")]


def test_a_forbidden_reference_may_straddle_two_chunks(pairs):
    text = tmx(tmx_unit(en="e&#x1E;mail", de="x"))
    padding = " " * (CHUNK_BYTES - text.index("1E;"))
    assert pairs(text.replace("<body>", f"<body>{padding}")) == [("e-mail", "x")]


@pytest.mark.parametrize("header", ["*all*", "de"])
def test_the_first_unit_names_the_source_and_later_ones_follow(pairs, header):
    units = tmx_unit(de="Ja", en="Yes").replace("<tu>", '<tu srclang="EN">')
    units += tmx_unit(de="Nein", en="No").replace("<tu>", '<tu srclang="de">')
    text = tmx(units).replace('<header srclang="en"', f'<header srclang="{header}"')
    assert pairs(text) == [("Yes", "Ja"), ("No", "Nein")]
    assert pairs(text, source_lang="de") == [("Ja", "Yes"), ("Nein", "No")]


def test_a_memory_that_names_no_source_gets_a_warning(pairs, caplog):
    pairs(tmx(tmx_unit(de="Ja", en="Yes")))
    assert not caplog.text
    pairs(tmx(tmx_unit(de="Ja", en="Yes")).replace('srclang="en"', 'srclang="*all*"'))
    assert "is read from de into en" in caplog.text
