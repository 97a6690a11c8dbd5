"""The whole app in the test's own process, with a scripted engine as its model."""

import asyncio
import json
from types import SimpleNamespace
from urllib.parse import urlsplit

from t2t_keras.config.direction import Direction
from t2t_keras.config.server import ServerConfig
from t2t_keras.server import service
from t2t_keras.server.app import make_app
from t2t_keras.server.joining import Joiner
from tests import engines

LANGUAGES = {"source": "en", "target": "de"}


def shouting_model(directions):
    """In place of `ServedModel`. `directions` are such as "en>de en>fr"."""

    def load(path, version, config, scheduler):
        served = map(Direction.stored_as, directions.split())
        translators = {each: engines.translator(str.upper, each.target) for each in served}
        joiner = Joiner(SimpleNamespace(scheduler=scheduler, pieces=100, workers=1))
        return SimpleNamespace(version=version, translators=translators, joiner=joiner)

    return load


class Server:
    def __init__(self, folder, **flags):
        config = ServerConfig(correction_dir=str(folder / "corrections"), **flags)
        self.service = service.Service({"model": folder / "model"}, config)
        self.app, self.path = make_app(self.service), self.service.corrections.path
        asyncio.run(self.service.watchers[0].refresh())

    def ask(self, method, address, body=b"", **headers):
        """The status, and the answer as JSON if it is that."""
        body, sent = json.dumps(body).encode() if isinstance(body, dict) else body, []
        scope = {"type": "http", "method": method, "path": urlsplit(address).path}
        scope["query_string"] = urlsplit(address).query.encode()
        headers = {"host": "localhost", **headers}.items()
        scope["headers"] = [(k.replace("_", "-").encode(), v.encode()) for k, v in headers]
        (queue := asyncio.Queue()).put_nowait({"type": "http.request", "body": body})

        async def send(message):
            sent.append(message)

        asyncio.run(self.app(scope, queue.get, send))
        content = b"".join(message.get("body", b"") for message in sent)
        is_json = (b"content-type", b"application/json") in sent[0]["headers"]
        return sent[0]["status"], json.loads(content) if is_json else content

    def correct(self, text, translation, target="de", **headers):
        body = {"source": "en", "target": target, "text": text, "translation": translation}
        return self.ask("POST", "/corrections", body, **headers)

    def translate(self, text, target="de"):
        body = {"q": text, "source": "en", "target": target}
        return self.ask("POST", "/translate", body)[1]["translatedText"]

    def page(self, text):
        return self.ask("POST", "/page/translate", LANGUAGES | {"text": text})[1]

    def translate_file(self, name, text):
        head = f'--x\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        body, kind = f"{head}{text}\r\n--x--\r\n".encode(), "multipart/form-data; boundary=x"
        _, answer = self.ask("POST", "/translate_file?source=en&target=de", body, content_type=kind)
        return self.ask("GET", answer["translatedFileUrl"])[1].decode()

    def by_every_protocol(self, text):
        _, deepl = self.ask("POST", "/v2/translate", {"text": [text], "target_lang": "DE"})
        texts = {self.translate(text), deepl["translations"][0]["text"]}
        return texts | {self.page(text)["translation"], self.translate_file("a.md", text)}
