"""Weblate's own code against a server that translates only from German to English."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from benchmarks.environments import peer_python
from tests.export.served import serving

pytestmark = pytest.mark.slow

KEY = "a-secret-key"


@pytest.fixture(scope="module")
def server(fast_models, tmp_path_factory):
    """Its weights go from English to German, so the strings here are English all the same."""
    folder = tmp_path_factory.mktemp("weblate")
    (folder / "keys").write_text(KEY)
    flags = f"--api_keys_file={folder}/keys", f"--glossary_dir={folder}/glossaries"
    with serving(fast_models[1], *flags, hidden=["tensorflow", "keras"]) as server:
        yield server


def weblate(service, url, *strings, key=KEY):
    """Fills in the service's form, and then asks for suggestions."""
    done = subprocess.run(
        [peer_python("weblate"), "-I", Path(__file__).with_name("weblate_peer.py")],
        input=json.dumps([service, {"url": url, "key": key, "formality": "default"}, strings]),
        env=os.environ | {"no_proxy": "*"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize(("service", "path"), [("deepl", ""), ("deepl", "v2/"), ("libre", "")])
def test_the_form_is_saved_and_only_served_languages_get_suggestions(server, service, path):
    strings = [
        ("Good morning!", "de", "en"),
        ("Good morning!", "de_CH", "en_GB"),
        ("Good morning!", "de", "fr"),
    ]
    found = weblate(service, server.url + path, *strings, ("%(name)s has a dog.", "de", "en"))
    assert found["handled_errors"] == []
    assert found["suggestions"] == [
        ["Guten Morgen!"],
        ["Guten Morgen!"],
        [],
        ["%(name)s hat einen Hund."],
    ]


@pytest.mark.parametrize("service", ["deepl", "libre"])
def test_the_form_refuses_a_wrong_key(server, service):
    assert "403" in weblate(service, server.url, key="guess")["errors"]


def test_a_projects_glossary_is_used_and_is_updated_in_place(server):
    strings = [("I have a dog.", "de", "en", f"dog\t{term}") for term in ("Köter", "Wauwau")]
    (first,), (second,) = weblate("deepl", server.url, *strings)["suggestions"]
    assert "Köter" in first and "Wauwau" in second
    assert len(server.ask(f"/v3/glossaries?auth_key={KEY}").json["glossaries"]) == 1
