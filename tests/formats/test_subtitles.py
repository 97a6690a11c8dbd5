"""SRT and WebVTT. html5lib reads WebVTT's character references, which are HTML's."""

import re

import html5lib
import pytest

from t2t_keras import UserError
from t2t_keras.formats import limits
from t2t_keras.formats.read_back import written_safely
from t2t_keras.text.segments import Translated, written
from t2t_keras.translation.files import translate_document
from tests import engines
from tests.formats.round_trip import awkward, copied, read, saved

VTT = """WEBVTT - a film
Kind: captions
Language: en

STYLE
::cue(.loud) { color: red }

REGION
id:left

NOTE for the editor

first
00:01.000 --> 00:02.000 region:left
<v.loud Ann O'Hara>Salt &amp; pepper are <c.a.b>on the

00:02.000 --> 00:03.000
<v.loud Ann O'Hara>small table.</v>

00:03.000 --> 00:04.000
<v Bo>He said <lang fr>bonjour</lang> to <ruby>cat<rt>neko</rt></ruby>.</v> <v Cy>Why?

00:04.000 --> 00:06.000
<00:04.200>One <00:05.000>word &lt;b&gt; at

00:06.000 --> 00:07.000
a time.
"""


def srt(*cues):
    blocks = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n{x}\n" for n, x in enumerate(cues, 1))
    return "\n".join(blocks)


SRT = srt("{\\an8}<i>We meet Dr.</i>", "{\\an8}<i>Brown at home.</i>", "[ door slams ] Who?\n- Me.")


def shouted(text):
    translator = engines.shouting()
    document = read("subtitles", text)
    data, _ = translate_document(translator.trained, translator.engine, document, False)
    return data.decode(), translator.engine.asked


def cues(text):
    return re.findall(r"(.*-->.*)\n((?:.+\n)+)", text)


def test_a_copy_differs_only_in_its_language():
    assert copied(read("subtitles", VTT)).decode() == VTT.replace(": en", ": de")
    assert copied(read("subtitles", SRT)).decode() == SRT


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("text", [VTT, SRT], ids=["vtt", "srt"])
def test_awkward_translations_leave_the_cues_and_read_back_as_written(text, seed):
    document = read("subtitles", text)
    translations = awkward(document, seed)
    output = saved(document, translations).decode()
    assert [times for times, _ in cues(output)] == [times for times, _ in cues(text)]
    assert output.count("\n\n") == text.count("\n\n")
    if text is VTT:
        words = "".join(words for _, words in cues(output))
        bare = re.sub("<lang.*?</lang>|<ruby.*?</ruby>|<[^>]*>", "", words)
        shown = "".join(html5lib.parseFragment(bare).itertext())
        texts = (x for each in translations.values() for x in each.segment if isinstance(x, str))
        assert re.sub(r"\s", "", shown) == re.sub(r"\s", "", "".join(texts))


def test_webvtt_tags_stay_whole_and_in_their_cues():
    output, asked = shouted(VTT)
    assert asked[0] == "Salt & pepper are on the small table."
    assert [words.strip() for _, words in cues(output)] == [
        "<v.loud Ann O'Hara>SALT &amp; PEPPER ARE <c.a.b>ON THE",
        "<v.loud Ann O'Hara>SMALL TABLE.</v>",
        "<v Bo>HE SAID <lang fr>bonjour</lang> TO <ruby>cat<rt>neko</rt></ruby>.</v> <v Cy>WHY?",
        "<00:04.200>ONE <00:05.000>WORD &lt;b&gt; AT",
        "A TIME.",
    ]


def test_a_title_ends_no_sentence_and_brackets_are_not_the_models():
    output, asked = shouted(SRT)
    assert {"We meet Dr. Brown at home.", "door slams", "Who?"} <= set(asked)
    assert output == SRT.upper().replace("I>", "i>").replace("AN8", "an8")


def test_a_title_stays_in_the_cue_of_its_name():
    document = read("subtitles", srt("We meet Dr.", "Brown at home."))
    output = document.write({0: Translated(["Wir sehen Dr. Brown zu Hause."])}).decode()
    assert output == srt("Wir sehen", "Dr. Brown zu Hause.")


@pytest.mark.parametrize("first", ["I am 25.", "So do I.", "(laughs)"])
def test_a_real_end_does_end_a_sentence(first):
    assert len(read("subtitles", srt(first, "He is not.")).units) == 2


def test_a_translation_that_swaps_two_word_times_is_left_out():
    document = read("subtitles", VTT)
    index = next(n for n, unit in enumerate(document.units) if "One" in written(unit.source))
    swapped = {index: Translated(document.units[index].source[::-1])}
    assert written_safely(document, swapped)[1] == [index]


def test_the_outline_has_the_cues_wherever_the_sentences_end():
    document = read("subtitles", SRT, "")
    assert [(x.name, SRT[x.start : x.end], x.units) for x in document.outline().root.children] == [
        ("cue", "<i>We meet Dr.</i>", [0]),
        ("cue", "<i>Brown at home.</i>", []),
        ("cue", "[ door slams ] Who?\n- Me.", [1, 2]),
    ]


def test_a_file_past_the_limit_is_refused_before_its_end_is_read(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNITS", 2)
    with pytest.raises(UserError, match="over 2 messages"):
        read("subtitles", SRT + "\ndamaged")
