"""The published clients, and Weblate's requests, against a server that has keys."""

import io
import re
import signal
import socket
import time

import deepl
import pytest
import requests
from libretranslatepy import LibreTranslateAPI
from starlette.datastructures import Headers
from starlette.routing import Route

from t2t_keras.config.server import ServerConfig
from t2t_keras.server.access import Access
from t2t_keras.server.app import make_app
from t2t_keras.server.errors import ApiError
from t2t_keras.server.service import Service
from tests.export.served import serving, wait_until
from tests.formats import samples
from tests.pretrained.translators import make_t5

KEY, NO_TENSORFLOW = "a-secret-key", ["tensorflow", "keras"]
WITH_KEY = {"Authorization": f"DeepL-Auth-Key {KEY}"}
MORNING = {"q": "Good morning!", "source": "en", "target": "de"}


@pytest.fixture(scope="module")
def start(fast_models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "keys").write_text(f"\ufeff# Ours\r\n{KEY} \r\n", encoding="utf-8")
    (folder / "terms.tsv").write_text("en\tde\ncat\tMieze\n", encoding="utf-8")
    flags = [f"--model_dir={fast_models[1]}", f"--api_keys_file={folder}/keys"]
    flags += [f"--glossary_dir={folder}/glossaries", f"--glossary={folder}/terms.tsv"]
    flags += ["--allow_origin=https://tool.example", "--allow_host=proxy.example"]
    return lambda *more: serving(fast_models[0], *flags, *more, hidden=NO_TENSORFLOW)


@pytest.fixture(scope="module")
def server(start):
    with start("--max_upload_bytes=100000") as server:
        yield server


def call(server, path, method="POST", headers=WITH_KEY, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, server.url + path, headers=headers, timeout=60, **options)


@pytest.fixture
def client(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(deepl.http_client, "max_network_retries", 0)
    return deepl.DeepLClient(KEY, server_url=server.url)


def test_deepls_client_translates_text_and_tags(client):
    first, second = client.translate_text(["Good morning!", "I am tired."], target_lang="DE")
    assert (first.text, first.detected_source_lang, first.billed_characters) == (
        "Guten Morgen!",
        "EN",
        13,
    )
    assert second.text == "Ich bin müde."
    text = "My <b>brother</b> has a dog. <k>I am tired.</k>"
    tagged = client.translate_text(
        text, source_lang="en", target_lang="de-DE", tag_handling="xml", ignore_tags="k"
    )
    assert tagged.text == "Mein <b>Bruder</b> hat einen Hund. <k>I am tired.</k>"
    wrapped = client.translate_text("I am\ntired.", target_lang="DE", split_sentences="nonewlines")
    assert wrapped.text == "Ich bin müde."
    assert client.translate_text("Ja", target_lang="EN-US").detected_source_lang == "DE"
    assert [each.code for each in client.get_target_languages()] == ["DE", "EN-GB", "EN-US"]
    assert [each.code for each in client.get_source_languages()] == ["DE", "EN"]
    assert client.get_usage().character.count >= 24


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formality": "more"}, "'formality' not supported"),
        ({"splitting_tags": "p"}, "'splitting_tags' is not supported"),
        ({"target_lang": "FR"}, "this server has en to de; de to en"),
        ({"glossary": "none", "source_lang": "EN"}, "Glossary not found"),
    ],
)
def test_what_cannot_be_honoured_is_refused(client, options, message):
    with pytest.raises(deepl.DeepLException, match=message):
        client.translate_text("Hi", **{"target_lang": "DE"} | options)


def test_deepls_client_translates_a_document_once(client):
    output = io.BytesIO()
    handle = client.translate_document_upload(
        "<p>Good morning!</p>", filename="a.html", target_lang="DE"
    )
    assert client.translate_document_wait_until_done(handle).billed_characters == 13
    with pytest.raises(deepl.DeepLException, match="Document not found"):
        client.translate_document_get_status(deepl.DocumentHandle(handle.document_id, "guess"))
    client.translate_document_download(handle, output)
    assert output.getvalue() == b"<p>Guten Morgen!</p>"
    with pytest.raises(deepl.DeepLException, match="Not found"):
        client.translate_document_download(handle, output)
    with pytest.raises(deepl.DocumentTranslationException, match="bad.json, line 1"):
        client.translate_document("{", output, filename="bad.json", target_lang="DE")


def test_a_glossary_is_made_used_kept_over_a_restart_and_deleted(client, start):
    made = client.create_glossary("pets", "EN", "DE", {"dog": "Köter"})
    text = client.translate_text_with_glossary("I have a dog and a cat.", made).text
    assert "Köter" in text and "Mieze" in text
    with start() as again:
        other = deepl.DeepLClient(KEY, server_url=again.url)
        assert [(each.name, each.entry_count) for each in other.list_glossaries()] == [("pets", 1)]
        assert other.get_glossary_entries(made) == {"dog": "Köter"}
    client.delete_glossary(made)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(made.glossary_id)
    with pytest.raises(deepl.DeepLException, match="line 2 needs a new term"):
        client.create_glossary_from_csv("bad", "EN", "DE", "a,b\na,c")
    assert len(client.get_glossary_languages()) == 2


def test_a_glossary_of_version_3_has_several_directions(client):
    dictionary = deepl.api_data.MultilingualGlossaryDictionaryEntries
    made = client.create_multilingual_glossary("all", [dictionary("en", "de", {"dog": "Köter"})])
    client.update_multilingual_glossary_dictionary(made, dictionary("en", "de", {"a": "b"}))
    client.replace_multilingual_glossary_dictionary(made, dictionary("de", "en", {"c": "d"}))
    assert client.update_multilingual_glossary_name(made.glossary_id, "new").name == "new"
    (own,) = client.get_multilingual_glossary_entries(made, "en", "de").dictionaries
    assert own.entries == "dog\tKöter\na\tb"
    used = client.translate_text("a dog", source_lang="EN", target_lang="DE", glossary=made)
    assert "Köter" in used.text
    client.delete_multilingual_glossary_dictionary(made, source_lang="en", target_lang="de")
    assert [len(each.dictionaries) for each in client.list_multilingual_glossaries()] == [1]
    client.delete_multilingual_glossary(made)


def test_libretranslates_client_translates_detects_and_lists(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = LibreTranslateAPI(server.url, KEY)
    assert client.translate("Good morning!", "en", "de") == "Guten Morgen!"
    assert client.detect("Der Hund schläft im Garten.")[0]["language"] == "de"
    assert client.languages()[1] == {"code": "en", "name": "English", "targets": ["de"]}


def test_lists_html_alternatives_and_files_over_plain_http(server):
    sent = {
        "q": ["<p>I am <i>tired</i>.</p>"],
        "source": "auto",
        "format": "html",
        "alternatives": 2,
    }
    answer = call(server, "translate", json=MORNING | sent).json()
    assert answer["translatedText"] == ["<p>Ich bin <i>müde</i>.</p>"]
    assert answer["detectedLanguage"][0]["language"] == "en" and len(answer["alternatives"][0]) == 2
    file = {"file": ("../a b.srt", samples.SRT)}
    url = call(server, "translate_file", data=MORNING, files=file).json()["translatedFileUrl"]
    fetched = call(server, url.removeprefix(server.url), "GET", {})
    assert fetched.text.startswith("1\n00:00:01,000") and fetched.text != samples.SRT
    assert fetched.headers["content-disposition"] == "attachment; filename*=utf-8''a%20b.srt"
    assert (
        call(server, url.removeprefix(server.url).partition("?")[0], "GET", {}).status_code == 403
    )


@pytest.mark.parametrize(
    ("path", "options", "status", "message"),
    [
        ("translate", {"json": {"q": "a"}}, 400, "Invalid request: missing source parameter"),
        ("translate", {"json": MORNING | {"q": [1]}}, 400, "q parameter is not text"),
        ("translate", {"json": MORNING | {"target": "xx"}}, 400, "is not supported"),
        ("translate", {"json": MORNING | {"alternatives": "a"}}, 400, "is not a number"),
        ("translate", {"json": MORNING | {"q": ["a"] * 2000}}, 400, "at most 1024 texts"),
        ("translate", {"data": b"q=%FF"}, 400, "UTF-8"),
        ("translate", {"data": b"{" + b"[" * 9999}, 400, "not a JSON object"),
        (
            "translate_file",
            {"data": MORNING, "files": {"file": ("a.exe", "a")}},
            400,
            "file format",
        ),
        (
            "translate_file",
            {"files": {"file": ("a.txt", "a" * 100_001)}},
            413,
            "--max_upload_bytes",
        ),
    ],
)
def test_a_bad_request_gets_its_cause(server, path, options, status, message):
    answer = call(server, path, **options)
    assert answer.status_code == status and message in answer.json()["error"]


def test_weblates_requests_keep_placeholders_and_use_its_glossary(server):
    """As version 5.14 sends them. test_weblate.py runs the current version itself."""
    glossary = {
        "name": "weblate:1",
        "source_lang": "EN",
        "target_lang": "DE",
        "entries_format": "tsv",
    }
    assert (
        call(server, "v2/glossaries", json=glossary | {"entries": "dog\tKöter"}).status_code == 201
    )
    (listed,) = call(server, "v2/glossaries", "GET").json()["glossaries"]
    sent = {"text": ['<x id="0"></x> has a dog.'], "source_lang": "EN", "target_lang": "DE"}
    sent |= {"formality": "default", "tag_handling": "xml", "ignore_tags": ["x"]}
    answer = call(server, "v2/translate", json=sent | {"glossary_id": listed["glossary_id"]}).json()
    text = answer["translations"][0]["text"]
    assert text.count('<x id="0"></x>') == 1 and "Köter" in text
    assert call(server, f"v2/glossaries/{listed['glossary_id']}", "DELETE").status_code == 204
    sent = MORNING | {"q": ["[X0X] has a dog."], "api_key": KEY}
    (text,) = call(server, "translate", headers={}, json=sent).json()["translatedText"]
    assert text.count("[X0X]") == 1 and "Hund" in text


def test_only_routes_that_hold_nothing_of_a_user_answer_without_a_key(server, tmp_path):
    config = ServerConfig(glossary_dir=str(tmp_path))
    app = make_app(Service({}, config))
    asked = [("POST", "/v1/models/en_de:predict")]
    for route in app.routes:
        assert isinstance(route, Route) or route.path == "/v1"
        methods = getattr(route, "methods", set()) - {"HEAD"}
        asked += [(method, route.path.replace("{name}", "a")) for method in methods]
    wrong = {"Authorization": "Bearer guess"}
    answering = {
        path for method, path in asked if call(server, path[1:], method, wrong).status_code != 403
    }
    public = {
        "/",
        "/model.json",
        "/page/directions",
        "/languages",
        "/frontend/settings",
        "/health",
        "/metrics",
    }
    assert {path for path in answering if not path.endswith((".js", ".css"))} == public
    assert len(asked) > 40


@pytest.mark.parametrize(
    ("headers", "new", "old"),
    [
        ({"Origin": "https://other.example"}, 403, 403),
        ({"Origin": "null"}, 403, 403),
        ({"Origin": "https://tool.example"}, 200, 200),
        ({"Host": "other.example"}, 403, 200),
        ({"Host": "proxy.example:443", "Origin": "https://proxy.example:443"}, 200, 200),
        ({"Origin": "https://behind.example", "Sec-Fetch-Site": "same-origin"}, 200, 200),
    ],
)
def test_a_page_elsewhere_cannot_call(server, headers, new, old):
    answer = call(server, "translate", headers=WITH_KEY | headers, json=MORNING)
    predicted = call(
        server, "v1/models/en_de:predict", headers=WITH_KEY | headers, json={"inputs": ["a"]}
    )
    assert (answer.status_code, predicted.status_code) == (new, old)
    is_allowed = headers.get("Origin") == "https://tool.example"
    assert ("access-control-allow-origin" in answer.headers) == is_allowed


def test_a_model_of_several_directions_offers_them_all(tmp_path):
    with serving(make_t5(tmp_path / "t5"), hidden=NO_TENSORFLOW) as server:
        assert call(server, "languages", "GET").json()[1]["targets"] == ["de", "fr"]
        # By the scores, as a random model's text fails the checks in any direction.
        sent = [{"text": "Good morning!", "source": "en", "target": x} for x in ("de", "fr")]
        german, french = (call(server, "page/alternatives", json=each).json() for each in sent)
        assert german["scores"] != french["scores"]
        assert (
            "--target_lang" in server.ask("/v1/models/t5:predict", {"inputs": ["a"]}).json["error"]
        )


def test_uploads_go_stalls_end_and_the_log_has_no_text_or_key(start):
    with start("--keep_files_minutes=0.001", "--timeout_seconds=2") as server:
        file = {"file": ("private.txt", "private words")}
        url = call(server, "translate_file", data=MORNING, files=file).json()["translatedFileUrl"]
        wait_until(lambda: call(server, url.removeprefix(server.url), "GET").status_code == 404)
        call(server, f"v2/translate?text=private&target_lang=DE&auth_key={KEY}", "GET", {})
        metrics = call(server, "metrics", "GET").text
        assert 't2t_requests_total{route="/v2/translate",status="200"} 1.0' in metrics
        half = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nq="
        for closes in (False, True):
            with socket.create_connection(server.address) as stalled:
                stalled.sendall(half)
                if closes:
                    time.sleep(0.2)
                    server.process.send_signal(signal.SIGTERM)
                assert stalled.recv(12) == b"HTTP/1.1 408"
        log = server.process.stderr.read()
    assert re.search(r"127.0.0.1 GET /v2/translate 200 \d+ ms", log)
    assert "private" not in log + metrics and KEY not in log + metrics


def test_named_hosts_are_the_only_ones_off_loopback_too():
    access = Access(ServerConfig(allow_host=("mt.example",)), is_loopback=False)
    access.check_host(Headers({"host": "mt.example:8501"}))
    with pytest.raises(ApiError, match="--allow_host"):
        access.check_host(Headers({"host": "other.example"}))
