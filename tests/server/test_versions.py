"""A version answers only once it has translated, and /health says how things stand."""

import asyncio
import dataclasses
import errno
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from t2t_keras.base.errors import UserError
from t2t_keras.config.server import ServerConfig
from t2t_keras.corpus.datasets.builtin import generate
from t2t_keras.engines.ctranslate2 import CTranslate2Engine
from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.export.saved_model import export_saved_model
from t2t_keras.pretrained.loading import open_model
from t2t_keras.server import versions
from t2t_keras.server.errors import ApiError
from t2t_keras.server.health import Health
from t2t_keras.server.service import Service
from t2t_keras.storage.tokeniser_check import require_own_tokeniser
from t2t_keras.vocabulary.sentence_pieces import learn_vocabulary
from tests import tiny
from tests.pretrained.translators import make_marian

OK = {"status": "ok", "versions": {"m": 1}}
STORED = Path(__file__).parents[1] / "storage"


def other_tokeniser(size):
    learned = learn_vocabulary((source for source, _ in generate()[500:1000]), size)
    assert learned.size == size
    return learned.model


@pytest.fixture(scope="module")
def untrained():
    return tiny.untrained()


@pytest.fixture
def service(untrained, tmp_path):
    export_ctranslate2(untrained, tmp_path / "m", "float32")
    config = ServerConfig(glossary_dir=str(tmp_path), correction_dir=str(tmp_path))
    service = Service({"m": tmp_path / "m"}, config)
    asyncio.run(service.watchers[0].refresh())
    yield service
    service.uploads.close()


async def health_of(health):
    response = await health.answer(None)
    return response.status_code, json.loads(response.body)


async def until(condition):
    async with asyncio.timeout(100):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    ("size", "cause"), [(390, "has 390 tokens"), (410, "has 410 tokens"), (400, "other tokens")]
)
def test_a_version_with_another_tokeniser_is_refused_until_it_has_its_own(service, size, cause):
    (watcher,) = service.watchers
    new = shutil.copytree(watcher.path / "1", watcher.path / "2")
    (new / "sentencepiece.model").write_bytes(other_tokeniser(size))
    asyncio.run(watcher.refresh())
    assert cause in watcher.status("m", 2)[0]["status"]["error_message"]
    assert asyncio.run(health_of(Health(service))) == (200, OK | {"refused_versions": {"m": [2]}})
    shutil.copy(watcher.path / "1" / "sentencepiece.model", new)
    asyncio.run(watcher.refresh())
    assert asyncio.run(health_of(Health(service))) == (200, OK | {"versions": {"m": 2}})


def test_a_saved_model_shows_another_tokeniser_of_the_same_size(tmp_path):
    shutil.unpack_archive(STORED / "format_1.tar.xz", tmp_path)
    folder = tmp_path / "export" / "1"
    require_own_tokeniser(own := open_model(folder), folder)
    other = other_tokeniser(own.vocabularies.source.size)
    (folder / "assets.extra" / "sentencepiece.model").write_bytes(other)
    with pytest.raises(UserError, match="other tokens"):
        require_own_tokeniser(open_model(folder), folder)


def test_a_version_whose_weights_are_no_numbers_is_refused(service, untrained):
    (watcher,) = service.watchers
    weights = {name: value * np.nan for name, value in untrained.weights.items()}
    export_ctranslate2(dataclasses.replace(untrained, weights=weights), watcher.path, "float32")
    asyncio.run(watcher.refresh())
    assert (watcher.model.version, watcher.refused) == (1, [2])
    shutil.rmtree(watcher.path / "2")
    asyncio.run(watcher.refresh())
    assert asyncio.run(health_of(Health(service))) == (200, OK)


def test_a_version_that_only_v1_could_use_does_not_replace_one_that_all_routes_use(service):
    (watcher,) = service.watchers
    shutil.copytree(watcher.path / "1", watcher.path / "2")
    watcher.load = lambda folder, version: SimpleNamespace(translators={}, version=version)
    asyncio.run(watcher.refresh())
    assert watcher.model.version == 1 and "copy the whole export" in watcher.errors[2]


def test_no_error_ends_the_watcher_and_a_full_disk_is_waited_out(service, monkeypatch, caplog):
    (watcher,) = service.watchers
    monkeypatch.setattr(versions, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(versions, "RETRY_SECONDS", 0)
    errors = [KeyError("x"), StopIteration(), SystemExit(), OSError(errno.ENOSPC, "No space")]
    load = watcher.load

    def failing_load(folder, version):
        if errors:
            raise errors.pop(0)
        return load(folder, version)

    async def watch():
        watcher.load, watching = failing_load, asyncio.create_task(watcher.watch())
        with monkeypatch.context() as patch:
            patch.setattr(versions, "versions", None)
            await until(lambda: watcher.fault)
            assert await health_of(Health(service)) == (200, OK | {"not_watched": ["m"]})
        for version in (2, 3, 4, 5):
            shutil.copytree(watcher.path / "1", watcher.path / str(version))
        await until(lambda: watcher.model.version == 2)
        watching.cancel()

    asyncio.run(watch())
    assert watcher.refused == [3, 4, 5] and not watcher.fault
    assert "KeyError" in caplog.text and "No space" in caplog.text


def test_health_fails_for_as_long_as_the_model_does(service, monkeypatch):
    async def ask():
        health, (direction,) = Health(service), service.directions()
        with monkeypatch.context() as patch:
            patch.setattr(CTranslate2Engine, "search", None)
            with pytest.raises(ApiError, match="its log has the cause"):
                await service.translate(direction, ["Hello."])
            for _ in range(2):
                assert await health_of(health) == (
                    503,
                    OK | {"status": "failing", "failing": ["m"]},
                )
        assert await health_of(health) == (200, OK)

    asyncio.run(ask())


@pytest.mark.slow
def test_a_published_models_saved_model_shows_pieces_in_another_order(tmp_path):
    folder = export_saved_model(tiny.load(make_marian(tmp_path / "marian")), tmp_path / "exports")
    require_own_tokeniser(open_model(folder), folder)
    file = next((folder / "assets.extra").glob("*pieces.json"))
    settings = json.loads(file.read_text())
    settings["pieces"][10:20] = settings["pieces"][10:20][::-1]
    file.write_text(json.dumps(settings))
    with pytest.raises(UserError, match="other tokens"):
        require_own_tokeniser(open_model(folder), folder)
