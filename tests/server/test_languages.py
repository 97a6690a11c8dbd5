"""How the protocols list, name and detect languages."""

import asyncio

import pytest

from t2t_keras.server import language_detection

FRENCH = "Le chien dort dans le jardin depuis ce matin."
ENGLISH = "The dog has been sleeping in the garden since this morning."


def listed(server, resource):
    """The sources and the targets."""
    status, languages = server.ask("GET", f"/v3/languages?resource={resource}")
    assert status == 200
    sides = ("usable_as_source", "usable_as_target")
    return tuple(" ".join(each["lang"] for each in languages if each[side]) for side in sides)


def test_a_language_of_version_3_has_the_fields_that_deepl_requires(start):
    german, _ = start("en>de").ask("GET", "/v3/languages?resource=translate_text&include=beta")[1]
    stable = {"status": "stable"}
    assert german == {
        "lang": "de",
        "name": "German",
        "status": "stable",
        "usable_as_source": False,
        "usable_as_target": True,
        "features": {"auto_detection": stable, "glossary": stable, "tag_handling": stable},
    }


@pytest.mark.parametrize(
    ("directions", "resource", "expected"),
    [
        ("en>pt_BR de-AT>en", "translate_text", ("de en", "en en-GB en-US pt-BR")),
        ("en>pt_BR de-AT>en", "glossary", ("de en", "en pt")),
        ("en>zh zh>fr", "translate_document", ("en zh", "fr zh-Hans")),
        ("en>zh_TW", "translate_text", ("en", "zh-Hant")),
        (">de >fr", "translate_text", ("de en fr", "de fr")),
        ("en>de", "write", ("", "")),
    ],
)
def test_each_resource_lists_what_is_served(start, directions, resource, expected):
    assert listed(start(directions), resource) == expected


def test_every_resource_that_is_listed_can_be_asked_for_and_no_other(start):
    server = start()
    resources = {x["name"]: x for x in server.ask("GET", "/v3/languages/resources")[1]}
    offering = {name for name in resources if any(listed(server, name))}
    assert offering == {"translate_text", "translate_document", "glossary"}
    both = {"name": "glossary", "needs_source_support": True, "needs_target_support": True}
    assert both in resources["translate_text"]["features"]
    for query in ("", "?resource=poetry"):
        status, answer = server.ask("GET", f"/v3/languages{query}")
        assert status == 400 and "resource" in answer["message"]


@pytest.mark.parametrize(("name", "tag"), [("zt", "zh-Hant"), ("pb", "pt-BR"), ("zh", "zh")])
def test_libretranslates_own_names_pick_their_model(start, name, tag):
    server = start("en>pt en>pt_BR en>zh en>zh_Hant")
    assert server.correct("Dog", tag, name)[1]["target"] == tag
    assert server.translate("Dog", name) == tag


@pytest.mark.parametrize("directions", ["en>de", "en>de de>en"])
def test_french_is_not_taken_for_a_language_that_is_served(start, directions):
    server = start(directions)
    best = server.ask("POST", "/detect", {"q": FRENCH})[1][0]
    assert best["language"] == "fr" and best["confidence"] > 90
    sent = [{"q": text, "source": "auto", "target": "de"} for text in (FRENCH, ENGLISH)]
    french, english = (server.ask("POST", "/translate", x)[1]["detectedLanguage"] for x in sent)
    assert french["language"] == english["language"] == "en"
    assert french["confidence"] < 1 and english["confidence"] > 90


@pytest.mark.parametrize("text", ["", "12:30", "Save"])
def test_a_text_that_tells_little_gets_a_served_language_and_a_low_confidence(start, text):
    best = start("en>de").ask("POST", "/detect", {"q": text})[1][0]
    assert best["language"] in ("de", "en") and best["confidence"] < 20


def test_each_text_is_translated_from_its_own_language(start):
    texts = [FRENCH, "Hunden har sovet i hagen siden i morges, og den er ikke sulten.", ENGLISH]
    sent = {"text": texts, "target_lang": "DE"}
    answer = start("en>de nb>de fr>de").ask("POST", "/v2/translate", sent)[1]
    assert [x["detected_source_language"] for x in answer["translations"]] == ["FR", "NB", "EN"]


@pytest.mark.parametrize("path", ["/detect", "/translate", "/v2/translate", "/corrections"])
def test_detection_is_not_done_on_the_event_loop(start, monkeypatch, path):
    loops, identifier = [], language_detection._identifier
    monkeypatch.setattr(
        language_detection,
        "_identifier",
        lambda: loops.append(asyncio._get_running_loop()) or identifier(),
    )
    sent = {"q": FRENCH, "text": FRENCH, "translation": "Ja.", "source": "auto", "target": "de"}
    assert start("en>de fr>de").ask("POST", path, sent | {"target_lang": "DE"})[0] < 300
    assert set(loops) == {None}


def test_only_weblates_check_gets_an_answer_in_a_direction_that_is_not_served(start):
    def ask(server, text, agent):
        sent = {"q": [text], "source": "en", "target": "de"}
        status, answer = server.ask("POST", "/translate", sent, user_agent=agent)
        return answer.get("translatedText", status)

    french = start("en>fr")
    assert ask(french, "test", "Weblate/5.14") == [""]
    assert ask(french, "test", "curl/8.5") == ask(french, "tests", "Weblate/5.14") == 400
    assert ask(start("en>de"), "test", "Weblate/5.14") == ["TEST"]
