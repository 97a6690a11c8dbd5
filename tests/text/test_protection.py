"""What surrounds any model, with engines whose answers are known."""

import re
from xml.etree import ElementTree

import pytest

from t2t_keras import Translator
from t2t_keras.text import checks
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.masking import masked_pair
from t2t_keras.text.parsing import Parser
from tests import engines, tiny
from tests.pretrained.translators import make_t5

COPIED = r"""%s %d %(name)s %1$s %.2f %% %1 %@ %{count} {} {0} {name}
{user.name!r:>10} {{name}} ${path}
$HOME https://example.org/a_(b)?c=d&e=f www.example.org me@example.org /usr/local/bin ~/notes
C:\Users\me settings.py snake_case --dry-run --level=3 -v yyyy-MM-dd h:mm
`a` &copy; &#8212; 😀 👩‍👩‍👧 🇫🇷 1️⃣ <none> X11""".split()  # noqa: SIM905
COPIED += [
    "{{ user.name }}",
    "MMMM d, yyyy",
    "{% url 'a' %}",
    "`git add .`",
    "`<img src=x>`",
    "{n, number, integer}",
    "<code>a b</code>",
]


AS_LETTERS = str.maketrans("0123456789", "abcdefghij")


def one(translator, text, **options):
    """An engine that only changes the case leaves every sentence in English."""
    output, flags = engines.one(translator, text, **options)
    return output, [flag for flag in flags if flag != checks.UNCHANGED]


@pytest.mark.parametrize("kept", COPIED)
def test_the_model_sees_a_mask_and_the_text_comes_back(kept):
    translator = engines.shouting()
    assert one(translator, f"Use {kept}, or {kept}.") == (f"USE {kept}, OR {kept}.", [])
    assert translator.engine.asked == ["Use X1, or X2."]


@pytest.mark.parametrize(
    "text",
    [
        "It is 50% off, and/or 5%ige.",
        "At 9:30 a < b, e.g. 1.5 & $5 (No. 3) © me",
        "1.5 kg is it",
        "A-list, 5 mm - a dd -- or so",
    ],
)
def test_plain_text_goes_to_the_model_as_it_is(text):
    translator = engines.shouting()
    assert one(translator, text) == (text.upper(), [])
    assert translator.engine.asked == [text]


@pytest.mark.parametrize(
    ("text", "sent", "expected"),
    [
        ("  a dog\n\n\tb cat \r\n", ["a dog", "b cat"], "  A DOG\n\n\tB CAT \r\n"),
        ("- a\n2. b\n(iv) c\n  * [ ] d", list("abcd"), "- A\n2. B\n(iv) C\n  * [ ] D"),
        ("hy\xadphen\xa0and\u200e ﬁsh", ["hyphen and fish"], "HYPHEN AND FISH"),
        ("12:30 -- %s", [], "12:30 -- %s"),
        ("😀 good 😀", ["good"], "😀 GOOD 😀"),
        ("file%s %d5", ["file X1 X2 5"], "FILE%s %d5"),
        ("caf&eacute; it&#39;s R&amp;D", ["café it's R X1 D"], "CAFÉ IT'S R&amp;D"),
        (f"{'a ' * 20}b\n   c d", [f"{'a ' * 20}b c d"], f"{'A ' * 20}B\n   C D"),
        (
            "a {n, plural, =1 {no b} other {{g, select, f {# c {x}} other {<b>d</b>}}}} e",
            ["a X1 e", "no b", "5 c X2", "d"],
            "A {n, plural, =1 {NO B} other {{g, select, f {# C {x}} other {<b>D</b>}}}} E",
        ),
    ],
)
def test_only_clean_sentences_reach_the_model(text, sent, expected):
    translator = engines.shouting()
    assert one(translator, text)[0] == expected
    assert sorted(translator.engine.asked) == sorted(sent)


def test_sentences_are_cut_by_the_rules_of_the_language():
    translator = engines.shouting()
    assert (
        one(translator, "See No. 5 and Fig. 3.  Then go.")[0] == "SEE NO. 5 AND FIG. 3.  THEN GO."
    )
    assert translator.engine.asked == ["See No. 5 and Fig. 3.", "Then go."]


def test_capitals_are_recased_around_the_model():
    translator = engines.translator(lambda text: "Der Hund.")
    assert one(translator, "THE DOG SEES %s.")[0].startswith("DER ")
    assert translator.engine.asked == ["The dog sees X1."]
    assert one(translator, "URL")[0] == "Der Hund."


def test_without_protection_the_model_gets_the_text_itself():
    translator = engines.translator(str.upper, protect=False)
    assert one(translator, " a %s ")[0] == "A %S"


def test_what_the_pieces_cannot_spell_is_copied_with_its_word(tmp_path):
    unspellable = Translator.load(make_t5(tmp_path / "t5"), target_lang="de").trained.vocabularies
    segment = Parser(unspellable.source.unspellable)(["the Łódź dog 中 m²"])
    assert [x.text for x in segment if not isinstance(x, str)] == ["Łódź", "中", "m²"]


def test_a_hypothesis_with_every_mask_is_chosen_before_one_is_mended():
    translator = engines.translator(lambda _: ["Hallo.", "Hallo X1 X1.", "Hallo X1."])
    assert one(translator, "Hello %s.") == ("Hallo %s.", [])


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("one two drei", "one {a} two {b} drei"),
        ("one X1 two X1 drei", "one {a} two {b} drei"),
        ("one x 1 two X drei %d {", "one {a} two {b} drei"),
    ],
)
def test_a_lost_mask_is_put_back_and_flagged(answer, expected):
    translator = engines.translator(lambda _: answer)
    assert one(translator, "one {a} two {b} three") == (expected, [checks.PLACEHOLDER])


def test_placeholders_that_go_by_position_keep_their_order():
    assert one(engines.reversing(), "a %s b %d") == ("%s b %d a", [checks.PLACEHOLDER])
    assert one(engines.reversing(), "a %(s)s b %(d)d") == ("%(d)d b %(s)s a", [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one <b>two <i>three</i></b> four", "four <b><i>three</i> two</b> one"),
        (
            '<g id="1">one</g> two <x id="2"/> <g id="3">six</g>',
            '<g id="3">six</g> <x id="2"/> two <g id="1">one</g>',
        ),
        ("(1)<x/>one two", "(1)<x/>two one"),
        ("<a>one two</a>", "<a>two one</a>"),
        ('one <a translate="no">two six</a> four', 'four <a translate="no">two six</a> one'),
    ],
)
def test_tags_follow_their_words(text, expected):
    assert one(engines.reversing(), text, tags="xml")[0] == expected


def test_html_blocks_are_sentences_of_their_own_and_the_models_signs_stay_text():
    translator = engines.translator(lambda text: f"{text.upper()} & more")
    text = "<p>a<br>b</p><script>if (a<b) c</script>"
    assert one(translator, text, tags="html")[0] == (
        "<p>A &amp; more<br>B &amp; more</p><script>if (a<b) c</script>"
    )


def shape(element):
    return element.tag, element.attrib, sorted(map(shape, element), key=str)


@pytest.mark.parametrize("seed", range(40))
def test_rubbish_still_gives_well_formed_text_with_every_tag_and_placeholder(seed):
    text = "<a>Hi <b k='1'>you %(n)s</b>.<c/> Go <d></d>to\n<e>{0}<f>x</f></e></a> &amp; %s<g/>y %d"
    output, _ = one(engines.rubbish(seed), text, tags="xml", glossary={"go": "<los>"})
    assert shape(ElementTree.fromstring(f"<r>{output}</r>")) == shape(
        ElementTree.fromstring(f"<r>{text}</r>")
    )
    assert sorted(re.findall(r"%\(?[a-z]|\{\d?\}?", output)) == ["%(n", "%d", "%s", "{0}"]
    assert output.index("%s") < output.index("%d") and output.count("\n") == 1


@pytest.mark.parametrize(
    ("answers", "expected", "flags"),
    [
        ({"two files": ["zwei Akten", "zwei Dateien"]}, "zwei Dateien", []),
        ({"two files": "zwei Akten", "two Datei": "zwei Dateien"}, "zwei Dateien", []),
        ({"two files": "Files, zwei", "two Datei": "nein"}, "Datei, zwei", [checks.TERM]),
    ],
)
def test_a_term_is_chosen_then_hinted_and_at_last_put_in(answers, expected, flags):
    translator = engines.translator(answers.get)
    assert one(translator, "two files", glossary={"file": "Datei"}) == (expected, flags)


def test_the_longest_term_wins_and_an_abbreviation_keeps_its_case():
    glossary = Glossary({"data": "a", "data base": "b", "IT": "c", "C++": "d"})
    found = glossary.find("Is it a Data Bases or metadata, data, IT, C++?")
    assert [term.target for term in found] == ["b", "a", "c", "d"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.csv", "de;en\nKöter;dog\nKater;cat\n"),
        (
            "terms.tbx",
            '<martif><text><body><termEntry><langSet xml:lang="de"><tig><term>Hund</term><termNote>'
            "deprecatedTerm-admn-sts</termNote></tig><tig><term>Köter</term></tig></langSet>"
            '<langSet xml:lang="en-US"><tig><term>dog</term></tig></langSet></termEntry></body>'
            "</text></martif>",
        ),
    ],
)
def test_a_glossary_is_read_in_the_models_direction(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert one(engines.copying(), "a dog", glossary=tmp_path / name)[0] == "a Köter"


def test_an_exact_match_is_taken_unless_it_lost_a_placeholder():
    memory = {"a dog": "un\xa0chien", "b %s": "rien"}
    assert engines.shouting().translate([" a dog", "b %s"], memory=memory) == [
        " un\xa0chien",
        "B %s",
    ]


@pytest.mark.parametrize(
    ("source", "answer", "flags"),
    [
        ("Room 214 at 9:30", "Raum 241 um 9:30", [checks.NUMBERS]),
        ("It is 1,000.50 at 9:30", "Es ist 1.000,50 um 09.30", []),
        ("A dog", "Hund Hund Hund", [checks.LOOP]),
        ("This is a rather long sentence about nothing.", "Ja.", [checks.SHORT, checks.UNCOVERED]),
        (
            "the " * 12 + "dog",
            " ".join(f"w{n}".translate(AS_LETTERS) for n in range(40)),
            [checks.LIMIT],
        ),
    ],
)
def test_what_fails_every_try_is_flagged(source, answer, flags):
    assert one(engines.translator(lambda _: answer), source) == (answer, flags)


def test_training_masks_both_sides_alike():
    pair = "Move %(a)s to <b>%(b)s</b> at a.org", "<b>%(b)s</b> bekommt %(a)s auf b.org"
    assert masked_pair(*pair, Parser()) == ("Move X1 to X2 at a.org", "X2 bekommt X1 auf b.org")


def test_the_command_ends_with_the_counts_and_places_of_its_flags(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("t2t_keras.translation.translator.open_engine", lambda _: engine)
    monkeypatch.setattr("t2t_keras.cli.translate.ready_to_run", lambda _: translator.trained)
    translator = engines.translator(lambda _: "Nein")
    engine = translator.engine
    (tmp_path / "in").write_text("Yes\n" + "Room 7\n" * 12)
    outcome = cli("translate", f"--model_dir={tiny.SHIPPED}", f"--input={tmp_path}/in")
    assert outcome.err.startswith("warning: Check 12 translations (numbers changed): line 2, ")
    assert outcome.err.endswith("line 11 and 2 more.\nTranslated 13, kept 0, left out 0.\n")


def test_two_lone_codes_that_hug_words_stay_around_them():
    text = 'the man sees <x id="1"></x>old dogs<x id="2"></x> today'
    (output,) = engines.reversing().translate([text], tags="xml", ignored_tags=["x"])
    assert output == 'today <x id="1"></x>dogs old<x id="2"></x> sees man the'


def test_a_wrapped_paragraph_goes_on_before_a_name_and_long_titles_stay_apart():
    wrapped = (
        "The old teacher has written a long letter to\n"
        "the sister of the king, and has sent it to\nAnna."
    )
    titles = "A long title about the teacher and the king\nAnother title"
    translator = engines.copying()
    assert translator.translate([wrapped, titles]) == [wrapped, titles]
    assert translator.engine.asked == [wrapped.replace("\n", " "), *titles.splitlines()]
