"""A project in the current folder, and a model that shouts, so that its text can be told apart."""

import contextlib
import functools
import itertools
import os
from pathlib import Path

import pytest

import t2t_keras
from tests import engines


@functools.cache
def shouting(language, ending=""):
    made = engines.translator(lambda text: text.upper() + ending, language)
    made.tries_again = False
    return made


class Project:
    def __init__(self, *files, languages="de"):
        self.files, self.languages = files, languages

    def sync(self, ending="", **options):
        models = [shouting(language, ending) for language in self.languages.split(",")]
        for model in models:
            model.engine.asked.clear()
        own = {"files": self.files, "target_lang": self.languages, "model_dir": models}
        summary = t2t_keras.sync(**own | options)
        self.asked = [text for model in models for text in model.engine.asked]
        return summary

    def sync_again(self, **options):
        for path in Path(os.environ["T2T_KERAS_CACHE"], "sync").glob("*.json"):
            path.unlink()  # So that it reads the files.
        return t2t_keras.sync(files=self.files, target_lang=self.languages, **options)

    def settle(self, **options):
        """A run with no fault, after which another needs no model and changes no byte."""
        summary = self.sync(**options)
        assert not summary.errors, summary.errors
        before = snapshot()
        assert not self.sync_again().errors
        assert snapshot() == before
        assert not any("to be " in line for line in self.sync_again(check=True).pending)
        return summary


def write(path, text, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text.encode(encoding))


def read(path):
    return Path(path).read_bytes().decode()


def edit(path, old, new):
    assert old in read(path)
    write(path, read(path).replace(old, new, 1))


def snapshot():
    paths = (path for path in Path().rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.as_posix(): path.read_bytes() for path in paths}


class Killed(BaseException):
    pass


@contextlib.contextmanager
def killed_at(step):
    """As by kill -9, before or after a change on disk: whatever cleans up afterwards is undone."""
    steps, frozen = itertools.count(), []

    def stop():
        if next(steps) == step:
            frozen.append(snapshot())
            raise Killed

    def watched(function):
        return lambda *arguments: (stop(), function(*arguments), stop())

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(Killed):
        for name in ("replace", "rename", "remove"):
            patch.setattr(os, name, watched(getattr(os, name)))
        yield
    for files in frozen:
        for path in snapshot().keys() - files.keys():
            os.remove(path)
        for path, data in files.items():
            Path(path).write_bytes(data)
