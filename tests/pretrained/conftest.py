import shutil

import pytest

from tests.corpus.loopback import forbid_other_hosts
from tests.pretrained import checkpoints, fake_hub, translators


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return checkpoints.make_bert(tmp_path_factory.mktemp("models") / "bert")


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return checkpoints.make_gpt2(tmp_path_factory.mktemp("models") / "gpt2")


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return translators.make_t5(tmp_path_factory.mktemp("models") / "t5")


@pytest.fixture(scope="module")
def marian(tmp_path_factory):
    return translators.make_marian(tmp_path_factory.mktemp("models") / "marian")


@pytest.fixture
def copy(tmp_path):
    return lambda folder: shutil.copytree(folder, tmp_path / folder.name)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A Hub on this machine, with empty caches."""
    forbid_other_hosts(monkeypatch)
    monkeypatch.setenv("T2T_KERAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "downloads"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with fake_hub.serving() as hub:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.url)
        files = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", files)
        yield hub
