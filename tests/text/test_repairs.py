"""Check, repair, and only then flag: with engines whose answers are known."""

import dataclasses
import json
import shutil

import numpy as np
import pytest

from t2t_keras import Translator
from t2t_keras.text import checks
from t2t_keras.text.accelerators import marks_in
from t2t_keras.text.glossary import Glossary
from t2t_keras.text.letters import GAP, letters_for
from t2t_keras.text.numbers import numbers_differ
from t2t_keras.text.splitting import Hypothesis
from tests import engines, tiny
from tests.engines import one
from tests.pretrained.translators import make_t5


def scripted(answers, **options):
    return engines.translator(lambda text: answers.get(text, text), **options)


def test_each_sentence_goes_alone_unless_the_caller_asks_for_whole_lines():
    for settings, asked in [
        ({}, ["Yes it is.", "Are you sure?"]),
        ({"split_sentences": False}, ["Yes it is. Are you sure?"]),
        ({"protect": False}, ["Yes it is. Are you sure?"]),
    ]:
        translator = engines.translator(lambda _: "Ja, ganz gewiss so?", **settings)
        translator.translate(["Yes it is. Are you sure?"])
        assert translator.engine.asked == asked


def test_a_folder_that_stored_whole_lines_is_split_all_the_same(tmp_path):
    config = shutil.copytree(tiny.SHIPPED, tmp_path / "old") / "1/assets.extra/config.json"
    stored = json.loads(config.read_text())
    stored["decoding"]["split_sentences"] = False
    config.write_text(json.dumps(stored))
    assert Translator.load(tmp_path / "old").trained.splits_sentences
    assert not Translator.load(tmp_path / "old", split_sentences=False).trained.splits_sentences


def test_a_clause_that_gets_no_attention_is_translated_by_itself():
    source = "Anna sees Otto, while Emil feeds Max."
    translator = scripted(
        {
            source: "Anna erblickt den Otto.",
            "Anna sees Otto,": "Anna erblickt Otto.",
            "while Emil feeds Max.": "indes Emil Max speist.",
        }
    )
    assert one(translator, source) == ("Anna erblickt Otto, indes Emil Max speist.", [])


def test_a_very_long_sentence_goes_in_whole_clauses():
    clauses = [f"and the dog number {number} runs home" for number in range(40)]
    translator = engines.shouting()
    assert one(translator, ", ".join(clauses))[0].upper() == ", ".join(clauses).upper()
    assert len(translator.engine.asked) > 3
    assert all(each.rstrip(",").endswith("home") for each in translator.engine.asked)


@pytest.mark.parametrize(
    ("source", "answers", "expected"),
    [
        ("Room 214", {"Room 214": ["Raum 241", "Raum 214"]}, "Raum 214"),
        ("Room 214", {"Room 214": "Raum 241", "Room X1": "Raum X1"}, "Raum 214"),
        ("Room %s, 7", {"Room X1, 7": "Raum X1", "Room X1, X2": "X2, Raum X1"}, "7, Raum %s"),
        ("Pay 1,500.25", {"Pay 1,500.25": "Zahl 1,500.25"}, "Zahl 1.500,25"),
        ("A dog", {"A dog": ["Hund Hund Hund", "Ein Hund"]}, "Ein Hund"),
        ("Go on?", {"Go on?": ["Weiter.", "Fortfahren?"]}, "Fortfahren?"),
        ("Go on?", {"Go on?": "Weiter."}, "Weiter?"),
        ("Type this::", {"Type this::": "Tippe dies:"}, "Tippe dies::"),
        ("Your age:", {"Your age:": "Dein Alter"}, "Dein Alter:"),
        ("Save as…", {"Save as...": "Sichern als"}, "Sichern als…"),
        ("So… no", {"So... no": "Also... nein"}, "Also… nein"),
        ("Cut && go", {"Cut & go": "Ab & weg"}, "Ab && weg"),
        ("Cut && go", {"Cut & go": "Ab und weg", "Cut X1 go": "Ab X1 weg"}, "Ab && weg"),
        (
            "Dog (old)",
            {"Dog (old)": "Alter Hund", "Dog": "Hund", "old": "alt"},
            "Hund (alt)",
        ),
        (
            "Invite Guests",
            {
                "Invite Guests": "Invite Guests",
                "invite guests": "lade Leute ein",
                "Invite guests.": "Invite guests.",
            },
            "Lade Leute ein",
        ),
    ],
)
def test_a_fault_is_repaired_and_then_needs_no_flag(source, answers, expected):
    assert one(scripted(answers), source) == (expected, [])


def test_a_copy_is_flagged_and_no_unlikely_guess_takes_its_place():
    translator = engines.translator(lambda text: [text, text, text, "Fussboden"])
    assert one(translator, "Footer") == ("Footer", [checks.UNCHANGED])
    assert one(translator, "URL") == ("URL", [])
    assert one(engines.translator(lambda _: "Type de page"), "Page type")[1] == []
    assert one(translator, "Acme Cloud", glossary={"Acme Cloud": "Acme Cloud"})[1] == []


@pytest.mark.parametrize(
    ("source", "translation", "is_flagged"),
    [
        ("Password reset complete", "Passwort reset complete", True),
        ("Created an alias of X", "Created eine Alias of X", True),
        ('He said: "we will not go back".', 'Er sagte dazu: "we will not go back".', True),
        ("She read The Joys of Bathing", "Sie las dann The Joys of Bathing", False),
        ("Google Analytics Settings", "Google Analytics Einstellungen", False),
        ("Allocation of the type", "Allocation du type", False),
    ],
)
def test_words_left_untranslated_are_flagged_and_names_are_not(source, translation, is_flagged):
    flags = one(engines.translator(lambda _: translation), source)[1]
    assert bool(checks.COPIES.intersection(flags)) == is_flagged


def test_a_hypothesis_that_translates_every_word_beats_one_that_copies_some():
    translator = engines.translator(lambda _: ["Empty list und mehr", "Leere Liste und mehr"])
    assert one(translator, "Empty list and more") == ("Leere Liste und mehr", [])


@pytest.mark.parametrize(
    ("source", "translation", "differ"),
    [
        ("1,000.50 at 9:30", "1.000,50 um 09.30", False),
        ("12,000 at 9:00", "12 000 à 9 h", False),
        ("at 9:30 p.m.", "à 21 h 30", False),
        ("the 1990s", "die 90er", False),
        ("on 12/25/2020", "am 25.12.2020", False),
        ("12 days", "١٢ يوما", False),
        ("twenty days", "20 Tage", False),
        ("0 items", "Artikel", True),
        ("0.5", "5", True),
        ("2.05", "2,5", True),
        ("1.5", "5,1", True),
        ("3 of 3", "3", True),
        ("5", "5,5", True),
        ("-5 degrees", "5 Grad", True),
        ("1,500.50", "1,500,50", True),
        ("September", "9. September", True),
    ],
)
def test_a_number_is_the_same_in_any_notation_and_in_no_other_value(source, translation, differ):
    assert numbers_differ(source, translation) == differ


@pytest.mark.parametrize(
    ("language", "words"),
    [
        (
            "de",
            "Öffnen Änderung Ähnliche Österreich Öl Ökonomie Ärger Älter Örtlich Ästhetik Äpfel",
        ),
        ("fr", "À Âge Ça Êtes Œuvre cœur sœur Noël Israël naïf maïs Thaïlande coïncidence aiguë"),
        ("ro", "Școala Țara Ăsta"),
    ],
)
def test_the_spelling_of_a_language_allows_the_right_letter(language, words):
    for word in words.split():
        letter = next(each for each in word if not each.isascii())
        assert letter in [x.letter for x in letters_for(word.replace(letter, GAP, 1), language)]


@pytest.mark.parametrize(
    ("language", "written", "liked", "expected", "flags"),
    [
        ("de", "_ffnen _nderung", "", "Öffnen Änderung", []),
        ("fr", "_tes c_ur No_l", "êtes", "Êtes cœur Noël", []),
        ("fr", "_tes c_ur No_l", "ôtes", "Ôtes cœur Noël", []),
        ("de", "der _ Hund", "", "der Hund", [checks.UNSPELT]),
    ],
)
def test_a_letter_that_t5_cannot_spell_is_restored(
    tmp_path, language, written, liked, expected, flags
):
    trained = Translator.load(make_t5(tmp_path / "t5"), target_lang="de").trained
    info = dataclasses.replace(trained.info, target_lang=language)
    pieces = trained.vocabularies.target
    ids = pieces.framed(pieces.encode([written.replace("_", "{")])[0])[len(pieces.prefix_ids) :]
    assert pieces.unknown_id in ids

    class Engine:
        def search(self, sources, n_best, openings=()):
            return [[Hypothesis(ids, 0.0)] for _ in sources]

        def score(self, pairs):
            return [float(liked in twin) for twin in twins]

    twins, encode = [], pieces.encode

    def noting(texts):
        twins[:] = texts
        return encode(twins)

    pieces.encode = noting
    translator = Translator(dataclasses.replace(trained, info=info), Engine())
    assert one(translator, "Go") == (expected, flags)


def test_romanian_gets_commas_below_and_french_its_ligature():
    romanian = engines.translator(lambda _: "Ţara şi Şişli", "ro", learned="Şş")
    assert one(romanian, "Land and Şişli")[0] == "Țara și Şişli"
    assert one(engines.translator(lambda _: "Mon coeur", "fr"), "My heart")[0] == "Mon cœur"


def test_what_our_own_vocabulary_never_learned_is_copied():
    translator = Translator.load(tiny.SHIPPED)
    menu, cold, size, bullet = translator.translate(
        ["Choose 中文 in the menu.", "It is 6 ℃.", "It has 20 m².", "▪ The dog runs."]
    )
    assert (
        " 中文 " in menu and "6 ℃" in cold and "20 m²" in size and bullet.startswith("▪ Der Hund")
    )
    assert translator.translate(["THE PRESIDENT IS ILL."]) == ["DER PRÄSIDENT IST KRANK."]


def test_a_letter_that_training_taught_in_bytes_is_read():
    for learned, asked in (("", "a X1"), ("ł", "a łza")):
        translator = engines.translator(lambda text: "ein " + text[2:], learned=learned)
        assert one(translator, "a łza")[0] == "ein łza" and translator.engine.asked == [asked]


@pytest.mark.parametrize(
    ("label", "answer", "expected"),
    [
        ("_Open", "Offen", "_Offen"),
        ("Pre_ferences", "Vorgaben des Falls", "Vorgaben des _Falls"),
        ("E&xit", "Beenden", "&Beenden"),
        ("_Delete %s", "X1 senden", "%s sen_den"),
        ("_Open…", "開く...", "開く(_O)…"),
    ],
)
def test_an_accelerator_is_taken_off_and_put_back_once(label, answer, expected):
    translator = engines.translator(lambda _: answer)
    assert one(translator, label)[0] == expected
    assert not {"_", "&"} & set("".join(translator.engine.asked))


def test_only_a_file_that_uses_accelerators_has_them():
    assert marks_in(["Pre_ferences", "E&xit", "Single _room"]) == "_&"
    assert marks_in(["Sort by _id", "R&D at AT&T", "user_name", "a &amp; b", "a.org/?a&Bc"]) == ""
    assert marks_in(["_Open", *["Plain"] * 100]) == ""
    names = engines.shouting().translate(["Sort by user_name", "Q&A"], accelerator_marks="_&")
    assert names == ["SORT BY user_name", "Q&A"]


@pytest.mark.parametrize(
    ("text", "asked", "expected"),
    [
        ("holds 10<sup>6</sup> litres", "holds X1 litres", "litres 10<sup>6</sup> holds"),
        ("20 m<sup>2</sup> here", "20 X1 here", "here m<sup>2</sup> 20"),
        ("drink H<sub>2</sub>O now", "drink X1 now", "now H<sub>2</sub>O drink"),
        ('in 1850<g id="1">2</g> built', "in X1 built", 'built 1850<g id="1">2</g> in'),
        ("<b>10</b>6 more", "X1 more", "more <b>10</b>6"),
        ("water<sup>a</sup>", "water", "water<sup>a</sup>"),
    ],
)
def test_a_tag_that_touches_a_word_or_number_keeps_its_characters(text, asked, expected):
    translator = engines.reversing()
    assert one(translator, text, tags="xml")[0] == expected
    assert translator.engine.asked == [asked]


@pytest.mark.parametrize(
    ("text", "tags", "asked"),
    [
        ("<m><item>open it</item><item>close it</item></m>", "xml", ["open it", "close it"]),
        ("<t>the house</t> <par>the dog</par>", "xml", ["the house", "the dog"]),
        ("<a>Go home</a><a>Read on</a>", "html", ["Go home", "Read on"]),
        ("see <item>one</item> <item>two</item>", "xml", ["see one two"]),
        ("<b>very</b> <i>good</i>", "xml", ["very good"]),
    ],
)
def test_sibling_elements_keep_their_own_text(text, tags, asked):
    translator = engines.shouting()
    translator.engine._align = lambda source, target: np.eye(len(target), len(source))
    output = one(translator, text, tags=tags)[0]
    assert translator.engine.asked == asked
    assert len(asked) == 1 or output.lower() == text.lower()


@pytest.mark.parametrize(
    ("language", "term", "used", "unused"),
    [
        (
            "de",
            "Konto",
            "Konto Konten Kontos Benutzerkonto Kontoauszug",
            "Kontaktieren Kontakt Kontor",
        ),
        ("de", "Faktura", "Faktura Fakturen", "Faktur Fakt"),
        ("de", "Buch", "Buch Buches Bücher", "Buchung Buchstabe"),
        ("de", "Ei", "Eier", "Arbeit Eile"),
        ("fr", "compte", "comptes", "comptez décompte"),
        ("pl", "faktura", "faktury fakturami", "fakt"),
    ],
)
def test_a_term_counts_with_an_ending_and_not_inside_another_word(language, term, used, unused):
    (found,) = Glossary({"x": term}, "en", language).find("x")
    assert all(map(found.is_used_in, used.split()))
    assert not any(map(found.is_used_in, unused.split()))


def test_a_source_term_is_found_in_its_plural():
    terms = {
        "tag": "a",
        "category": "b",
        "box": "c",
        "URL": "d",
        "new": "e",
        "plan": "f",
        "it": "g",
    }
    found = Glossary(terms, "en").find("Tags, categories, boxes, URLs, its news, a plane")
    assert [term.target for term in found] == ["a", "b", "c", "d"]


def test_a_label_that_lost_a_word_gives_way_to_one_that_has_it():
    translator = engines.translator(lambda _: ["Vorschau", "Vorschau ansehen"])
    assert one(translator, "View preview") == ("Vorschau ansehen", [])
    assert one(engines.translator(lambda _: ["Prenom", "Premier nom"]), "First name")[0] == "Prenom"
    assert one(engines.translator(lambda _: "Wie"), "Logged in as")[1] == [checks.SHORT]


def test_an_abbreviation_is_copied_where_the_model_makes_up_a_sentence():
    assert one(engines.translator(lambda _: "TEU, TPAC, TPMD, TPR et autres"), "MB") == ("MB", [])
