"""`serve` in a process of its own, and a SavedModel that shows what the server does."""

import contextlib
import http.client
import json
import re
import time
from typing import NamedTuple

import tensorflow as tf

from tests import tiny


class Answer(NamedTuple):
    status: int
    content_type: str
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    def __init__(self, process):
        self.process, self.log = process, ""
        for line in process.stderr:
            self.log += line
            if found := re.search(r"The page: (http://([\d.]+):(\d+)/)", line):
                self.url, self.address = found[1], (found[2], int(found[3]))
                return
        raise AssertionError(self.log)

    def ask(self, path, body=None, method=None, **options):
        body = json.dumps(body) if isinstance(body, dict) else body
        with contextlib.closing(http.client.HTTPConnection(*self.address, timeout=100)) as client:
            client.request(method or ("GET" if body is None else "POST"), path, body, **options)
            response = client.getresponse()
            return Answer(response.status, response.getheader("content-type"), response.read())


@contextlib.contextmanager
def serving(model_dir, *flags, hidden=()):
    process = tiny.start(["serve", f"--model_dir={model_dir}", "--port=0", *flags], hidden)
    try:
        yield Server(process)
    finally:
        process.kill()
        process.communicate()


def wait_until(condition):
    for _ in range(1000):
        if condition():
            return
        time.sleep(0.1)
    raise AssertionError("It never came true.")


def save_toy(folder, suffix=""):
    def upper(text):
        return tf.strings.upper(text) + suffix

    def picky(text):
        with tf.control_dependencies([tf.Assert(tf.reduce_all(text != "bad"), ["No bad text."])]):
            return {"x": upper(text)}

    def endless(text):
        """If a text says so."""
        wanted = tf.reduce_any(text == "endless")
        (turns,) = tf.while_loop(lambda turns: wanted & (turns >= 0), lambda t: [t + 1], [0.0])
        return {"x": tf.fill(tf.shape(text), turns)}

    functions = {
        "serving_default": lambda text: {
            "x": upper(text),
            "y": tf.cast(tf.strings.length(text), tf.float32) / 10,
        },
        "one": lambda text: {"x": upper(text)},
        "raw": lambda text: {"x_bytes": text},
        "odd": lambda text: {"x": tf.tile([[float("nan"), float("-inf")]], [tf.size(text), 1])},
        "scalar": lambda text: {"x": tf.size(text)},
        "uneven": lambda text: {"x": text, "y": tf.concat([text, text], 0)},
        "size": lambda text: {"x": text, "size": tf.fill(tf.shape(text), tf.size(text))},
        "picky": picky,
        "endless": endless,
    }
    text = [tf.TensorSpec([None], tf.string, "text")]
    signatures = {name: tf.function(f, text, autograph=False) for name, f in functions.items()}
    tf.saved_model.save(tf.Module(), str(folder), signatures)
