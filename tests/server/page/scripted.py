"""The whole server in a thread, with a scripted engine that shows how its text was cut."""

import asyncio
import contextlib
import re
import socket
import threading

import numpy as np
import requests
import uvicorn

from t2t_keras.config.server import ServerConfig
from t2t_keras.server.app import make_app
from t2t_keras.server.service import Service
from tests import engines

EN_DE = {"source": "en", "target": "de"}


def backwards(sentence):
    """The words in reverse order, and each with an ending: "My dog." gives "dogo Myo."."""
    words, stop = re.fullmatch(r"(.*?)([.!?]?)", sentence).groups()
    # Like a real model, it may word a sentence by the numbers of its masks, and make up syntax.
    endings = "iu" if "X3" in words else "oa"
    words = " ".join(reversed(words.replace("brace", "{brace").split()))
    return [re.sub(r"(?<=[a-z])\b", ending, words) + stop for ending in endings]


class Backwards(engines.Scripted):
    sampler = score = None

    def with_settings_of(self, trained):
        return self

    def align(self, pairs, all_layers=False):
        return super().align(pairs)

    def _align(self, source, target):
        """A word attends to the word that it was made of."""
        read, written = self._words(source), self._words(target)
        return np.array([[float(b in (a, a[:-1])) + 1e-3 for b in read] for a in written])


class Server:
    def __init__(self, url):
        self.url = url

    def ask(self, path, method="POST", **json):
        answer = requests.request(method, self.url + path, json=json or None, timeout=100)
        answer.raise_for_status()
        return answer.json() if answer.content else None

    def translate(self, text, **fields):
        return self.ask("translate", q=text, **EN_DE | fields)["translatedText"]

    def correct(self, text, translation):
        self.ask("corrections", text=text, translation=translation, **EN_DE)

    def add_glossary(self, name, entries):
        sent = {"name": name, "source_lang": "en", "target_lang": "de", "entries": entries}
        return self.ask("v2/glossaries", **sent)["glossary_id"]

    def glossaries(self):
        """Each one's name and sorted entries, as DeepL's routes give them."""
        found = []
        for each in self.ask("v2/glossaries", "GET")["glossaries"]:
            address = f"{self.url}v2/glossaries/{each['glossary_id']}/entries"
            found.append((each["name"], sorted(requests.get(address).text.splitlines())))
        return found


@contextlib.contextmanager
def serving(folder, monkeypatch, **flags):
    """From English to German and to French."""
    opened = "t2t_keras.server.model.open_model"
    monkeypatch.setattr(opened, lambda path: engines.translator(str, path.name).trained)
    monkeypatch.setattr("t2t_keras.server.model.open_engine", lambda _: Backwards(backwards))
    monkeypatch.setattr("t2t_keras.server.versions.release_memory", lambda: None)
    stored = {"glossary_dir": str(folder / "terms"), "correction_dir": str(folder / "corrections")}
    service = Service({x: folder / x for x in ("de", "fr")}, ServerConfig(**stored, **flags))
    settings = uvicorn.Config(make_app(service), log_config=None, lifespan="off")
    server, listener = uvicorn.Server(settings), socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    async def serve():
        for watcher in service.watchers:
            await watcher.refresh()
        await server.serve([listener])

    (thread := threading.Thread(target=asyncio.run, args=[serve()])).start()
    try:
        yield Server(f"http://127.0.0.1:{listener.getsockname()[1]}/")
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
