"""A memory's exact matches, its guidance and the confidence."""
# ruff: noqa: E501

import json

import numpy as np
import pytest

from t2t_keras.config.direction import Direction
from t2t_keras.translation import glossary_and_memory
from t2t_keras.translation.confidence import WITH_MEMORY, Evidence
from t2t_keras.translation.memory import Memory
from t2t_keras.translation.memory_index import Index
from tests import engines, tiny
from tests.engines import one

REDIRECTS = {
    "Add a redirect": "Weiterleitung anlegen",
    "Delete the redirect": "Weiterleitung entfernen",
    "Edit the redirect": "Weiterleitung bearbeiten",
    "Delete the page": "Seite entfernen",
    "The page was updated": "Die Seite wurde aktualisiert",
}
HEADER = 'msgid ""\nmsgstr "Language: de\\n"\n\n'


def entry(source, target="", context="", flags=""):
    lines = [flags and f"#, {flags}", context and f'msgctxt "{context}"']
    return "\n".join(filter(None, [*lines, f'msgid "{source}"', f'msgstr "{target}"\n\n']))


@pytest.mark.parametrize(
    ("known", "source", "expected"),
    [
        (("Add a redirect", "Weiterleitung anlegen"), "Add a redirect.", "Weiterleitung anlegen."),
        (("Add a redirect.", "Weiterleitung anlegen."), "Add a Redirect", "Weiterleitung anlegen"),
        (("Add a redirect", "Weiterleitung anlegen"), "ADD A REDIRECT", "WEITERLEITUNG ANLEGEN"),
        (("last seen", "zuletzt gesehen"), "Last seen:", "Zuletzt gesehen:"),
        (("%(a)s sent %(b)s", "%(b)s kam von %(a)s"), "{who} sent {it}", "{it} kam von {who}"),
        (("Ask <i>Anna</i> now", "Frag <i>Anna</i> gleich"), "Ask <b>Anna</b> now", "Frag <b>Anna</b> gleich"),
        (("_Open it", "Mach a_uf"), "Open it", "Mach auf"),
        (("It failed. Try it again.", "Das misslang. Versuch es erneut."), "Try it again.", "Versuch es erneut."),
    ],
)  # fmt: skip
def test_a_match_sees_through_stops_case_placeholders_and_markup(known, source, expected):
    translator = engines.translator(lambda _: "falsch")
    (details,) = translator.details([source], memory=[known])
    assert (details.translation, details.origin, translator.engine.asked) == (
        expected,
        "memory",
        [],
    )


@pytest.mark.parametrize(
    ("known", "source"),
    [(("No.", "Nr."), "No"), (("IT help", "EDV-Hilfe"), "it help"), (("Done?", "Fertig?"), "Done")],
)
def test_a_text_that_may_mean_another_thing_is_no_match(known, source):
    assert one(engines.translator(lambda _: "Anders"), source, memory=[known])[0] == "Anders"


def translated_catalogue(tmp_path, translator, entries, **options):
    (tmp_path / "de.po").write_text(HEADER + "".join(entries))
    translator.translate_file(tmp_path / "de.po", tmp_path / "new.po", overwrite=True, **options)
    return (tmp_path / "new.po").read_text()


def test_the_verb_does_not_get_the_nouns_translation(tmp_path):
    translator, memory = engines.translator(lambda _: "Ordern"), tmp_path / "memory.po"
    wanted = [entry("Order", context="verb"), entry("Order")]
    memory.write_text(HEADER + entry("Order", "Bestellung"))
    output = translated_catalogue(tmp_path, translator, wanted, memory=memory)
    assert output.index('"Ordern"') < output.index('"Bestellung"')
    memory.write_text(HEADER + entry("Order", "Bestellen", "verb") + entry("Order", "Bestellung"))
    output = translated_catalogue(tmp_path, translator, wanted, memory=memory)
    assert output.index('"Bestellen"') < output.index('"Bestellung"')


def test_of_equal_sources_the_one_with_the_same_key_wins(tmp_path):
    (tmp_path / "en.json").write_text('{"verb": "Order", "noun": "Order"}')
    (tmp_path / "de.json").write_text('{"verb": "Bestellen", "noun": "Bestellung"}')
    memory = f"{tmp_path / 'en.json'},{tmp_path / 'de.json'}"
    engines.shouting().translate_file(tmp_path / "en.json", tmp_path / "new.json", memory=memory)
    assert (tmp_path / "new.json").read_text() == (tmp_path / "de.json").read_text()


@pytest.mark.parametrize(("flags", "expected"), [("", "Weiterleitung anlegen."), ("fuzzy", "Neu.")])
def test_a_catalogues_reviewed_entries_are_its_memory_and_no_others(tmp_path, flags, expected):
    entries = [
        entry("Add a redirect", "Weiterleitung anlegen", flags=flags),
        entry("Add a redirect."),
    ]
    output = translated_catalogue(tmp_path, engines.translator(lambda _: "Neu."), entries)
    assert f'msgid "Add a redirect."\nmsgstr "{expected}"' in output


def test_the_hypothesis_in_the_memorys_words_wins():
    translator = engines.translator(lambda _: ["Umleitung kopieren", "Weiterleitung kopieren"])
    assert one(translator, "Copy the redirect")[0] == "Umleitung kopieren"
    assert one(translator, "Copy the redirect", memory=REDIRECTS)[0] == "Weiterleitung kopieren"


def test_the_model_is_primed_with_the_nearest_pair():
    def answer(text):
        return "Weiterleitung kopieren." if "redirect. Copy" in text else "Umleitung kopieren"

    translator = engines.translator(answer)
    (details,) = translator.details(["Copy the redirect"], memory=REDIRECTS)
    assert (details.translation, details.origin) == ("Weiterleitung kopieren", "guided")
    assert details.nearest == ("Edit the redirect", "Weiterleitung bearbeiten")


@pytest.mark.parametrize(
    "misled",
    [
        "Die Seite wurde aktualisiert.",
        "Diese Seite ist aktualisiert.",
        "Die Seite wurde.",
        "Auf der Seite wurde.",
    ],
)
def test_a_near_pairs_meaning_never_replaces_the_sources(misled):
    translator = engines.translator(lambda text: misled if "updated" in text else "Blatt ist weg")
    assert one(translator, "The page was deleted", memory=REDIRECTS)[0] == "Blatt ist weg"


def test_a_noun_that_no_hypothesis_has_is_written_into_the_source():
    def answer(text):
        return "Weiterleitung kopieren" if "Weiterleitung" in text else "Umleitung kopieren"

    translator = engines.translator(answer)
    assert one(translator, "Copy the redirect", memory=REDIRECTS)[0] == "Weiterleitung kopieren"
    assert "Copy the Weiterleitung" in translator.engine.asked


def test_a_pair_that_was_left_untranslated_guides_nothing():
    translator = engines.translator(lambda text: ["Die Katze rennt", text])
    memory = {"The dog runs": "The dog runs"}
    assert one(translator, "The cat runs", memory=memory)[0] == "Die Katze rennt"
    assert one(translator, "The dog runs", memory=memory)[0] == "The dog runs"


def test_where_no_pair_is_near_the_model_is_asked_as_without_a_memory():
    translator = engines.translator(lambda _: ["Der Hund bellt", "Seite Weiterleitung"])
    assert one(translator, "The dog barks", memory=REDIRECTS)[0] == "Der Hund bellt"
    assert translator.engine.asked == ["The dog barks"]


def test_a_glossary_term_beats_the_memorys_word():
    translator = engines.translator(lambda _: ["Weiterleitung anlegen.", "Umleitung anlegen."])
    options = {"memory": REDIRECTS, "glossary": {"redirect": "Umleitung"}}
    assert one(translator, "Add a redirect.", **options) == ("Umleitung anlegen.", [])


def test_a_large_memory_is_indexed_once_and_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(glossary_and_memory, "SMALLEST_CACHED_BYTES", 0)
    built, build = [], Index.build
    monkeypatch.setattr(Index, "build", lambda *given: built.append(1) or build(*given))
    for target, count in [("Hund", 1), ("Hund", 1), ("Tier", 2)]:
        (tmp_path / "m.tsv").write_text(f"en\tde\ndog\t{target}\n")
        assert one(engines.shouting(), "dog", memory=tmp_path / "m.tsv")[0] == target
        assert len(built) == count


def test_disagreeing_candidates_and_flags_lower_the_confidence():
    def details(*answers):
        return next(engines.translator(lambda _: list(answers)).details(["Room 7 is free"]))

    sure = details("Raum 7 ist frei", "Der Raum 7 ist frei")
    torn = details("Raum 7 ist frei", "Kostenlos 7 Zimmer", "Platz 7 gratis", "Umsonst 7")
    assert 1 > sure.confidence > torn.confidence > 0 and torn.doubts == ("the candidates disagree",)
    assert details("Raum 8 ist frei").confidence < sure.confidence


def test_the_confidence_follows_how_well_the_model_does_on_the_memory():
    pairs = {f"dog {a}{b} runs": f"Hund {a}{b} rennt" for a in "abcdefghij" for b in "klmnopqrst"}

    def confidence(targets):
        translator = engines.translator(lambda text: f"Hund {text.split()[-2:][0]} rennt")
        memory = Memory.of(zip(pairs, targets, strict=True), Direction("en", "de"))
        return next(translator.details(["cat zz runs"], memory=memory)).confidence

    assert confidence(pairs.values()) > confidence(f"Wort {n}" for n in range(100)) + 0.2


def test_fitting_recovers_the_chances_that_made_the_labels():
    chance = np.random.default_rng(0)
    rows = np.c_[chance.normal(size=(20_000, 10)), np.ones(20_000)]
    weights = chance.normal(size=11)
    labels = chance.random(20_000) < 1 / (1 + np.exp(-rows @ weights))
    fitted = WITH_MEMORY.fitted([Evidence(*row) for row in rows], labels)
    np.testing.assert_allclose(fitted.weights, weights, atol=0.12)


def test_details_are_json_lines(cli, tmp_path, monkeypatch):
    translator = engines.translator(lambda _: "Guten Tag.")
    monkeypatch.setattr("t2t_keras.translation.translator.open_engine", lambda _: translator.engine)
    monkeypatch.setattr("t2t_keras.cli.translate.ready_to_run", lambda _: translator.trained)
    (tmp_path / "in.txt").write_text("Good morning.\nAdd a redirect.\n")
    (tmp_path / "m.tsv").write_text("en\tde\nAdd a redirect\tWeiterleitung anlegen\n")
    flags = f"--model_dir={tiny.SHIPPED}", f"--memory={tmp_path}/m.tsv", "--details"
    outcome = cli("translate", f"--input={tmp_path}/in.txt", *flags)
    first, second = map(json.loads, outcome.out.splitlines())
    assert list(first) == ["source", "translation", "confidence", "origin", "flags"]
    assert first["origin"] == "model" and 0 < first["confidence"] < 1
    assert (second["translation"], second["origin"]) == ("Weiterleitung anlegen.", "memory")
