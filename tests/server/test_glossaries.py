"""Clients' glossaries, on servers that share their folder."""

import resource
import sys
import weakref
from subprocess import PIPE, Popen

import filelock
import pytest

from t2t_keras.config.direction import Direction
from t2t_keras.server import glossaries, terms
from t2t_keras.server.glossaries import Glossaries, StoredGlossary

EN_DE = Direction("en", "de")


def dictionary(entries, target="de"):
    return {"source_lang": "en", "target_lang": target, "entries": entries}


def create(server, *dictionaries):
    sent = {"name": "pets", "dictionaries": dictionaries}
    status, answer = server.ask("POST", "/v3/glossaries", sent)
    assert status == 201, answer
    return answer["glossary_id"]


def add(server, glossary_id, entries):
    sent = {"dictionaries": [dictionary(entries)]}
    return server.ask("PATCH", f"/v3/glossaries/{glossary_id}", sent)


def entries(server, glossary_id, target="de"):
    address = f"/v3/glossaries/{glossary_id}/entries?source_lang=en&target_lang={target}"
    return server.ask("GET", address)[1]["dictionaries"][0]["entries"]


def translate(server, glossary_id, target="de"):
    sent = {"q": "a dog", "source": "en", "target": target, "glossary_id": glossary_id}
    answer = server.ask("POST", "/translate", sent)[1]
    return answer.get("translatedText") or answer["error"]


def test_a_direction_that_is_not_served_is_kept_for_a_server_that_has_it(start):
    german, spanish = start("en>de"), start("en>es")
    made = create(german, dictionary("dog\tKöter"), dictionary("dog\tchucho", "es"))
    assert translate(german, made) == "A KÖTER"
    assert translate(spanish, made, "es") == "A CHUCHO"
    assert "en to es is not supported" in translate(german, made, "es")


@pytest.mark.parametrize(("version", "target"), [("v2", "es"), ("v3", "nonsense")])
def test_a_glossary_that_could_never_be_used_is_refused(start, version, target):
    own = dictionary("a\tb", target)
    sent = {"name": "a", "dictionaries": [own]} | own
    status, answer = start().ask("POST", f"/{version}/glossaries", sent)
    assert status == 400 and f"en to {target} is not supported" in answer["message"]


def test_dictionaries_for_two_regions_are_joined(start):
    made = create(server := start(), dictionary("a\tb", "pt-BR"), dictionary("c\td", "pt-PT"))
    assert entries(server, made, "pt") == "a\tb\nc\td"


def test_two_servers_see_each_others_glossaries_and_terms(start):
    first, second = start(), start()
    made = create(first, dictionary("dog\tKöter"))
    assert translate(second, made) == "A KÖTER"
    add(first, made, "cat\tMieze")
    add(second, made, "cow\tKuh")
    add(first, made, "dog\tWauwau")
    assert entries(second, made) == "dog\tWauwau\ncat\tMieze\ncow\tKuh"
    assert translate(second, made) == "A WAUWAU"
    assert first.ask("DELETE", f"/v3/glossaries/{made}")[0] == 204
    assert add(second, made, "cat\tKater")[0] == 404
    assert second.ask("GET", "/v3/glossaries")[1] == {"glossaries": []}


ADD_TERMS = """
import dataclasses, sys
from concurrent.futures import ThreadPoolExecutor
from t2t_keras.server.glossaries import Glossaries

folder, glossary_id, name = sys.argv[1:]
store = Glossaries(folder)

def add(number):
    def edit(old):
        own = old.dictionaries["en>de"] | {f"{name}{number}": "x"}
        return dataclasses.replace(old, dictionaries={"en>de": own})
    store.change(glossary_id, edit)

print(flush=True)
sys.stdin.read()
list(ThreadPoolExecutor(3).map(add, range(30)))
"""


def test_terms_that_processes_and_threads_add_at_once_are_all_kept(tmp_path):
    store = Glossaries(str(tmp_path))
    made = store.add(StoredGlossary("pets", {"en>de": {}})).glossary_id
    command = [sys.executable, "-c", ADD_TERMS, tmp_path, made]
    servers = [Popen([*command, name], stdin=PIPE, stdout=PIPE) for name in "ab"]
    for each in servers:
        each.stdout.readline()
    for each in servers:  # Both are ready, and start together.
        each.stdin.close()
    assert [each.wait() for each in servers] == [0, 0]
    assert len(store.get(made).dictionaries["en>de"]) == 60


def test_adding_a_glossary_twice_keeps_the_first(tmp_path):
    store = Glossaries(str(tmp_path))
    first = store.add(StoredGlossary("pets", {"en>de": {"dog": "Köter"}}))
    store.add(StoredGlossary("other", {}, first.glossary_id))
    assert [each.dictionaries for each in store.listed()] == [first.dictionaries]


def test_a_damaged_file_is_named_once_and_left_as_it_is(start, tmp_path, caplog):
    made = create(server := start(), dictionary("dog\tKöter"))
    (path := tmp_path / "glossaries" / f"{made}.json").write_text("{")
    assert [add(server, made, "a\tb")[0], translate(server, made)] == [404, "Glossary not found."]
    assert caplog.text.count(path.name) == 1 and path.read_text() == "{"


def test_a_changed_or_deleted_glossary_is_freed(start):
    made = create(server := start(), dictionary("dog\tKöter"))

    def copies():
        translate(server, made)
        stored = server.service.glossaries.get(made)
        return weakref.ref(stored), weakref.ref(server.service.terms.glossary(EN_DE, stored))

    old = copies()
    add(server, made, "cat\tMieze")
    new = copies()
    assert [each() is None for each in old + new] == [True, True, False, False]
    server.ask("DELETE", f"/v3/glossaries/{made}")
    assert [each() for each in new] == [None, None]


def test_only_the_glossaries_that_were_used_last_are_kept_ready(monkeypatch):
    monkeypatch.setattr(terms, "KEPT_READY", 2)
    own = terms.Terms([])
    a, b, c = (StoredGlossary(name, {"en>de": {name: name}}) for name in "abc")
    made = [weakref.ref(own.glossary(EN_DE, each)) for each in (a, b, a, c)]
    assert [each() is not None for each in made] == [True, False, True, True]


def test_a_full_disk_is_named_and_loses_no_term(start, tmp_path):
    made = create(server := start(), dictionary("dog\tKöter"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        status, answer = add(server, made, "cat\tMieze")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 507 and "see that its disk has room" in answer["message"]
    assert entries(server, made) == "dog\tKöter"
    assert not list((tmp_path / "glossaries").glob("*.partial"))


def test_a_change_that_waits_too_long_for_another_server_says_so(start, tmp_path, monkeypatch):
    monkeypatch.setattr(glossaries, "WAIT_SECONDS", 0)
    made = create(server := start(), dictionary("dog\tKöter"))
    with filelock.FileLock(tmp_path / "glossaries" / ".lock"):
        status, answer = add(server, made, "cat\tMieze")
        assert translate(server, made) == "A KÖTER"
    assert status == 503 and "another server is writing" in answer["message"]
