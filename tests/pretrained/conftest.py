import pytest

from tests.pretrained import checkpoints


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return checkpoints.make_bert(tmp_path_factory.mktemp("models") / "bert")


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return checkpoints.make_gpt2(tmp_path_factory.mktemp("models") / "gpt2")
