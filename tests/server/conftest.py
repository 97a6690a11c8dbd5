import dataclasses

import pytest

from t2t_keras.export.ctranslate2 import export_ctranslate2
from t2t_keras.server import service, versions
from t2t_keras.storage.ctranslate2 import MODEL
from tests import tiny
from tests.server import in_process


@pytest.fixture(scope="session")
def fast_models(tmp_path_factory):
    """The shipped model for CTranslate2, and the same weights said to go the other way."""
    folder, shipped = tmp_path_factory.mktemp("fast"), tiny.load(tiny.SHIPPED)
    turned = dataclasses.replace(shipped.info, source_lang="de", target_lang="en")
    export_ctranslate2(shipped, folder / "en_de", "float32")
    export_ctranslate2(dataclasses.replace(shipped, info=turned), folder / "de_en", "float32")
    return folder / "en_de", folder / "de_en"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Makes a server in this process. All that a test makes share their folders."""
    monkeypatch.setattr(versions, "release_memory", lambda: None)  # It is most of the time.
    (tmp_path / "model" / "1").mkdir(parents=True)
    (tmp_path / "model" / "1" / MODEL).touch()

    def start(directions="en>de en>fr", **flags):
        monkeypatch.setattr(service, "ServedModel", in_process.shouting_model(directions))
        return in_process.Server(tmp_path, glossary_dir=str(tmp_path / "glossaries"), **flags)

    return start
