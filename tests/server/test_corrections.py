"""--memory and corrections, over the whole app but with a scripted engine as its model."""

import asyncio
import contextlib
import resource
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.config.data import ReadConfig
from t2t_keras.config.direction import Direction
from t2t_keras.corpus.reading import read_pairs
from t2t_keras.server import corrections, memories
from t2t_keras.server.corrections import Corrections
from t2t_keras.server.errors import ApiError
from t2t_keras.storage.ctranslate2 import MODEL

EN_DE = Direction("en", "de")


@pytest.fixture
def memory(tmp_path):
    rows = ["en\tde", "Add a redirect\tUmleitung anlegen"]
    rows += [f"Open page {number}\tSeite {number} öffnen" for number in range(20)]
    (tmp_path / "memory.tsv").write_text("\n".join(rows), encoding="utf-8")
    return (str(tmp_path / "memory.tsv"),)


def test_a_memory_guides_every_protocol_in_its_own_direction(start, memory):
    server = start(memory=memory)
    assert server.by_every_protocol("Add a redirect.") == {"Umleitung anlegen."}
    assert server.translate("Add a redirect.", "fr") == "ADD A REDIRECT."
    with pytest.raises(UserError, match="memory.tsv"):
        server.service.memories.files.check([Direction("en", "fr")])
    near = server.page("Add a new redirect")
    assert 0 < near["confidence"] < 1 and near["nearest"]["translation"] == "Umleitung anlegen"
    assert [text.strip() for kind, text in near["nearest"]["differences"] if kind != "same"] == [
        "new"
    ]


def test_each_version_is_calibrated_before_it_answers(start, memory, tmp_path):
    server = start(memory=memory)
    for version in (1, 2):
        (tmp_path / "model" / str(version)).mkdir(exist_ok=True)
        (tmp_path / "model" / str(version) / MODEL).touch()
        asyncio.run(server.service.watchers[0].refresh())
        translator = server.service.translator(EN_DE)
        assert any("Open page" in text for text in translator.engine.asked)
        translator.engine.asked.clear()
        server.correct("Stop", f"Halt {version}")
        server.page("The dog")
        assert all("dog" in text.lower() for text in translator.engine.asked)
        assert server.service.memories.memory(translator).calibration


def test_a_correction_beats_the_memory_from_the_next_request_until_it_is_deleted(start, memory):
    server = start(memory=memory)
    status, saved = server.correct("Add a redirect", "Weiterleitung anlegen")
    assert status == 201
    assert server.by_every_protocol("Add a redirect") == {"Weiterleitung anlegen"}
    assert server.translate("Add a redirect.") == "Weiterleitung anlegen."
    assert server.translate("Add a redirect", "fr") == "ADD A REDIRECT"
    assert start().translate("Add a redirect") == "Weiterleitung anlegen"
    assert server.ask("DELETE", f"/corrections/{saved['id']}")[0] == 204
    assert server.by_every_protocol("Add a redirect") == {"Umleitung anlegen"}


def test_a_correction_also_beats_a_pair_with_the_messages_own_key(start, tmp_path):
    (tmp_path / "en.json").write_text('{"add": "Add it"}')
    (tmp_path / "de.json").write_text('{"add": "Anlegen"}')
    server = start(memory=(f"{tmp_path}/en.json,{tmp_path}/de.json",))
    server.correct("Add it", "Hinzu damit")
    assert server.translate_file("en.json", '{"add": "Add it"}') == '{"add": "Hinzu damit"}'


def test_a_corrected_paragraph_is_also_used_among_others(start):
    (server := start()).correct("I have a dog. It is big.", "Mein Hund ist groß.")
    assert (
        server.translate("The cat\n\nI have a dog. It is big.") == "THE CAT\n\nMein Hund ist groß."
    )


def test_an_unrelated_correction_changes_no_confidence(start):
    server = start()
    before = server.page("The dog sees a cat")
    assert not server.path.parent.exists()
    server.correct("Open file", "Datei öffnen")
    assert server.page("The dog sees a cat")["confidence"] == before["confidence"]


def test_two_servers_see_each_others_changes_in_every_block(start, monkeypatch):
    monkeypatch.setattr(memories, "BLOCK", 2)
    one, other = start(), start()
    ids = [one.correct(text, text + "chen")[1]["id"] for text in ("Dog", "Cat", "Cow")]
    assert other.translate(["Dog", "Cow"]) == ["Dogchen", "Cowchen"]
    other.correct("Dog", "Hund")
    other.ask("DELETE", f"/corrections/{ids[1]}")
    assert one.ask("DELETE", f"/corrections/{ids[0]}")[0] == 404  # As from a stale list.
    assert one.translate(["Dog", "Cat", "Cow"]) == ["Hund", "CAT", "Cowchen"]
    _, listed = one.ask("GET", "/corrections?limit=1")
    assert listed["total"] == 2 and [x["translation"] for x in listed["corrections"]] == ["Hund"]
    assert one.ask("GET", "/corrections?search=COWCH&source=en&target=DE")[1]["total"] == 1
    assert one.ask("GET", "/corrections?source=en&target=fr")[1]["total"] == 0


def test_corrections_that_are_saved_at_once_are_all_kept(tmp_path):
    def save(number):
        return Corrections(str(tmp_path)).save(EN_DE, f"Text {number}", "Wort")

    with ThreadPoolExecutor(4) as pool:
        saved = sorted(pool.map(save, range(12)))
    assert Corrections(str(tmp_path)).listed() == saved and len(saved) == 12


def test_the_export_is_read_back_as_a_memory_and_as_training_data(start, tmp_path):
    pairs = [("Hi <b>%s</b> & co", "Tag <b>%s</b> & Co ]]> 😀"), ("One\ntwo", "Eins\r\n  zwei")]
    server = start()
    for pair in pairs:
        server.correct(*pair)
    server.correct("Dog", "Chien", "fr")
    (path := tmp_path / "all.tmx").write_bytes(server.ask("GET", "/corrections.tmx")[1])
    texts = [each.text for each in ElementTree.parse(path).iter("seg")]
    assert texts == [*pairs[0], *pairs[1], "Dog", "Chien"]
    config = ReadConfig(source_lang="en", target_lang="de")
    assert list(read_pairs([str(path)], config, Counter())) == pairs
    server.path.unlink()
    assert start(memory=(str(path),)).translate(pairs[0][0]) == pairs[0][1]
    assert b"<tu" not in server.ask("GET", "/corrections.tmx")[1]


@pytest.mark.parametrize(
    "text, translation, message",
    [
        ("Hi %(name)s", "Tag", "lacks %(name)s"),
        ("Hi", "Tag {0}", "adds {0}"),
        ("<b>Hi</b>", "<b>Tag", "lacks </b>"),
        ("Hi", " ", "1 to 5,000 characters"),
        ("Hi" * 2501, "Tag", "1 to 5,000 characters"),
        ("Hi", "T\0g", "U+0000"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_faulty_correction_gets_a_plain_message(start, text, translation, message):
    status, answer = (server := start()).correct(text, translation)
    assert status == 400 and message in answer["error"] and not server.path.exists()


def test_a_correction_needs_the_key_and_comes_from_no_other_site(start, tmp_path):
    (tmp_path / "keys").write_text("secret")
    server = start(api_keys_file=str(tmp_path / "keys"))
    key = {"authorization": "Bearer secret"}
    for headers in ({}, key | {"origin": "https://other.example"}, key | {"host": "other.example"}):
        assert server.correct("Dog", "Hund", **headers)[0] == 403
    assert not server.path.exists()
    assert server.correct("Dog", "Hund", **key, origin="http://localhost")[0] == 201


def set_version(path, version):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {version}")


@pytest.mark.parametrize(
    "damage, message",
    [
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "is damaged"),
        (lambda path: path.write_text("Not a database." * 20), "is damaged"),
        (lambda path: set_version(path, 0), "is damaged"),
        (lambda path: set_version(path, 2), "upgrade t2t-keras"),
    ],
)
def test_a_damaged_store_is_named_and_left_as_it_is(start, caplog, damage, message):
    start().correct("Dog", "Hund")
    damage(path := start().path)
    before, server = path.read_bytes(), start()
    for status, answer in (server.correct("Cat", "Katze"), server.ask("GET", "/corrections.tmx")):
        assert status == 500 and str(path) in answer["error"] and message in answer["error"]
    assert server.translate("Cat") == "CAT" and caplog.text.count(message) == 1
    assert path.read_bytes() == before


def test_a_full_disk_and_a_full_store_are_refused_and_lose_nothing(tmp_path, monkeypatch):
    store, limits = Corrections(str(tmp_path)), resource.getrlimit(resource.RLIMIT_FSIZE)
    saved = store.save(EN_DE, "Dog", "Hund")
    resource.setrlimit(resource.RLIMIT_FSIZE, (store.path.stat().st_size, limits[1]))
    try:
        with pytest.raises(ApiError, match="Nothing was changed.*has room"):
            store.save(EN_DE, "Cat " * 1000, "Katze " * 800)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    monkeypatch.setattr(corrections, "MAX_CORRECTIONS", 1)
    with pytest.raises(ApiError, match="export them"):
        store.save(EN_DE, "Cat", "Katze")
    assert store.listed() == [saved]
    assert store.save(EN_DE, "Dog", "Köter").id > saved.id


def test_a_correction_that_waits_too_long_for_another_server_says_so(start, monkeypatch):
    monkeypatch.setattr(corrections, "WAIT_SECONDS", 0)
    (server := start()).correct("Dog", "Hund")
    with contextlib.closing(sqlite3.connect(server.path)) as other_server:
        other_server.execute("BEGIN IMMEDIATE")
        status, answer = server.correct("Cat", "Katze")
    assert status == 503 and "another server is writing" in answer["error"]
